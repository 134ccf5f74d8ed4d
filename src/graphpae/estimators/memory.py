"""How much memory a run needs, and how much it may have."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from graphpae.config.settings import Config
from graphpae.errors import SettingError
from graphpae.kernels.team import team
from graphpae.loaders.sampled import read_fanout
from graphpae.methods.base import known_methods
from graphpae.spectral.iterative import block_size

_LIBRARIES = 550 << 20
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@dataclass(frozen=True)
class Load:
    """The size of a job. The bytes for each node and entry below were fitted to measured peaks.

    Attributes:
        entries: Both directions of every edge.
        feature_bytes: Of the feature matrix, dense or sparse.
        kept_vectors: How many vectors are held at once.
    """

    nodes: int
    entries: int
    features: int
    feature_bytes: int
    kept_vectors: int = 0

    @property
    def held(self) -> int:
        """What is in memory by the time that the job is planned."""
        return _LIBRARIES + 3 * self.feature_bytes + 100 * self.nodes + 4 * self.entries

    def peak(self, config: Config, training: bool) -> int:
        stages = [
            self._positions(config),
            self.inference(config),
            config.readout.blend * self._blending(config),
        ]
        if training and config.train.epochs:
            stages.append(self.training(config))
        return self.held + self._views(config) + 30 * self.entries + max(stages)

    def _code_width(self, config: Config) -> int:
        return min(self.features or 256, 256) if config.readout.blend else self.features or 64

    def _views(self, config: Config) -> int:
        if not config.readout.blend:
            return self.feature_bytes
        code = self._code_width(config)
        return self.feature_bytes + 4 * self.nodes * (code + 4 * min(code, 128) + 100)

    def _positions(self, config: Config) -> int:
        rough = 0 < config.positions.rough_above < self.nodes
        return self.nodes * block_size(config.positions.count) * (20 if rough else 40) + 40 * self.entries

    def training(self, config: Config) -> int:
        encoder, nodes, entries = config.encoder, self.nodes, self.entries
        if fanout := read_fanout(config.train.fanout):
            links = int(config.train.batch_size * np.cumprod(fanout, dtype=float).sum())
            nodes, entries = min(nodes, config.train.batch_size + links), min(entries, 2 * links)
        per_node = 12 * encoder.width * (encoder.layers + 1) + 10 * self._code_width(config)
        # The first layer's and the decoder's weights, each with its gradient and Adam's two moments.
        weights = 36 * encoder.width * (self._code_width(config) + encoder.width * encoder.layers)
        per_entry = 60 + 24 * encoder.layers * self._edge_width(config)
        per_entry += 2400 * (encoder.kind == "gated")  # its distances are encoded one by one
        passes = known_methods()[config.method["name"]].passes
        return weights + int(passes * nodes * per_node) + entries * per_entry

    def inference(self, config: Config) -> int:
        encoder = config.encoder
        in_chunks = encoder.kind == "attention"
        states = 4 * self.nodes * encoder.width * (encoder.layers + (0.5 if in_chunks else 3))
        return int(states) + self.entries * self._edge_width(config) * (4 if in_chunks else 20)

    def _blending(self, config: Config) -> int:
        """The states, and beside them first a few copies of the blend's scores and axes, then the vectors."""
        fitting = 4 * min(self.nodes, 50_000) + 5 * (min(self.nodes, 30_000) + self.features)
        states = self.nodes * config.encoder.width * config.encoder.layers
        return 4 * (states + config.readout.dimensions * max(fitting, self.kept_vectors))

    def _edge_width(self, config: Config) -> int:
        return {"gated": config.encoder.width, "gcn": 1, "gin": 1}.get(
            config.encoder.kind, config.encoder.heads
        )


def parse_size(size: str | float) -> int:
    """Read '8G', '1.5 GiB' or '500mb'. Units count in 1,024s. A bare number is GiB or, if huge, bytes."""
    found = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(?:i?b)?)?\s*", str(size).lower())
    if not found or not float(found[1]):
        raise SettingError(f"The most memory must be a size such as 8G or 500M, not {size!r}.")
    number = float(found[1])
    unit = found[2] or ("g" if number < 2**20 else "b")
    return int(number * 1024 ** "bkmgt".index(unit))


def free_bytes() -> int:
    """What this process can still take, within a container's and its own limits."""
    process = psutil.Process()
    used, free = process.memory_info(), [psutil.virtual_memory().available]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            free.append(int(Path(path).read_text()) - used.rss)
    sharing = int(os.environ.get("LOCAL_WORLD_SIZE", 1)) if team().size > 1 else 1
    free = [amount // sharing for amount in free]
    with suppress(AttributeError):  # only some systems have these
        limits = {psutil.RLIMIT_AS: used.vms, psutil.RLIMIT_DATA: used.rss}
        free += [most - taken for kind, taken in limits.items() if (most := process.rlimit(kind)[0]) > 0]
    return min(free)
