"""Choosing between the whole graph and samples of it, and refusing at once what cannot fit."""

import logging
import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import sparse

from graphpae.config.settings import Config
from graphpae.errors import InputError
from graphpae.estimators.memory import Load, free_bytes, parse_size
from graphpae.graph.graph import Graph, Matrix
from graphpae.kernels.team import once, team

log = logging.getLogger(__name__)
_FANOUT = (10, 5, 2)
_SEEDS = (512, 128, 32)
_GPU_SHARE = 0.6  # the estimates are of a CPU's step, which skips more work
_NARROWER = "train a narrower model (--set encoder.width=64 --set readout.dimensions=128)"
_ENTRIES_A_NODE = 50  # that many cost a step as much time as one node
_LARGE = 80_000  # nodes; beyond them a sample is several times quicker than the whole


@dataclass(frozen=True)
class Plan:
    """Attributes:
    limit: Bytes for the whole process.
    gpu_limit: Bytes for the states, where they are on a GPU.
    """

    load: Load
    limit: int
    gpu_limit: float = math.inf

    @classmethod
    def of(
        cls,
        adjacency: sparse.csr_array,
        features: Matrix,
        max_memory: str | float | None,
        streamed: bool,
        device: torch.device,
    ) -> "Plan":
        size = features.nbytes if isinstance(features, np.ndarray) else 8 * features.nnz
        nodes = adjacency.shape[0]
        load = Load(nodes, 2 * adjacency.nnz, features.shape[1], size, 0 if streamed else nodes)
        limit = load.held + free_bytes() if max_memory is None else parse_size(max_memory)
        gpu_limit = _GPU_SHARE * torch.cuda.mem_get_info()[0] if device.type == "cuda" else math.inf
        return once(cls, load, limit, gpu_limit)  # all members must choose alike

    def for_training(self, config: Config, may_sample: bool, hurry: bool) -> Config:
        """Return the settings to train with.

        Args:
            may_sample: The user has not said whether to sample.
            hurry: Sample where that saves much time, and not only where memory is short.
        """
        load, choices = self.load, [config]
        if may_sample and config.train.epochs and not config.train.fanout:
            large = hurry and load.nodes + load.entries / _ENTRIES_A_NODE > _LARGE
            choices = [*choices * (not large and team().size == 1), *(_sampled(config, n) for n in _SEEDS)]
        chosen = next((own for own in choices if self._fits(own)), choices[-1])
        self.check(chosen, training=True)
        if chosen is not config:
            log.info(
                f"Each epoch trains on a sample: {chosen.train.fanout} neighbours around "
                f"{chosen.train.batch_size} nodes. The run needs about {_gib(load.peak(chosen, True))}."
            )
        return chosen

    def _fits(self, config: Config) -> bool:
        return self.load.peak(config, True) <= self.limit and self.load.training(config) <= self.gpu_limit

    def check(self, config: Config, training: bool = False) -> None:
        if (
            needed := max(self.load.inference(config), training * self.load.training(config))
        ) > self.gpu_limit:
            raise InputError(
                f"This run needs about {_gib(needed)} on the GPU, but {_gib(self.gpu_limit)} may be used. "
                f"Use --device cpu, or {_NARROWER}."
            )
        needed = self.load.peak(config, training)
        if needed <= self.limit:
            return
        ways = []
        if replace(self.load, kept_vectors=0).peak(config, training) <= self.limit:
            ways.append("take the vectors in chunks (iter_vectors)")
        if training and self.load.peak(_sampled(config, _SEEDS[0]), True) <= self.limit:
            ways.append("train on samples (--set train.fanout=10,5 --set train.batch_size=512)")
        raise _refusal(needed, self.limit, [*ways, _NARROWER])


def check_collection(graph: Graph, config: Config, max_memory: str | float | None) -> None:
    """A collection is held as numbers and trained on in batches, the largest of which must fit."""
    assert graph.offsets is not None
    plan = Plan.of(graph.adjacency, graph.features, max_memory, True, torch.device("cpu"))
    nodes, entries = (
        int(max(sizes.max(), sizes.mean() * min(config.train.batch_size, len(sizes))))
        for sizes in (np.diff(graph.offsets), np.diff(graph.adjacency.indptr[graph.offsets]))
    )
    batch = replace(plan.load, nodes=nodes, entries=entries)
    needed = plan.load.held + batch.training(config) + 8 * config.positions.count * graph.node_count
    if needed > plan.limit:
        raise _refusal(needed, plan.limit, ["use smaller batches (--set train.batch_size=4)", _NARROWER])


def _refusal(needed: int, limit: int, ways: list[str]) -> InputError:
    return InputError(
        f"This run needs about {_gib(needed)} of memory, but only {_gib(limit)} may be used. "
        f"Free or allow more (--max-memory), or {', or '.join(ways)}."
    )


def _sampled(config: Config, seeds: int) -> Config:
    """One sampled step stands for one step on the whole graph."""
    fanout = ",".join(map(str, _FANOUT[: config.encoder.layers]))
    return replace(config, train=replace(config.train, fanout=fanout, batch_size=seeds, epoch_steps=1))


def _gib(size: float) -> str:
    return f"{size / 2**30:.1f} GiB"
