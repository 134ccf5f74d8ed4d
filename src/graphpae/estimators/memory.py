"""Refusing at once a graph that would exhaust the memory later."""

from contextlib import suppress
from pathlib import Path

import psutil
from scipy import sparse

from graphpae.config.settings import Config
from graphpae.errors import InputError
from graphpae.graph.graph import Matrix


def check_memory(adjacency: sparse.csr_array, features: Matrix, config: Config) -> None:
    needed, present = (
        estimate_bytes(adjacency.shape[0], 2 * adjacency.nnz, features.shape[1], config),
        memory_bytes(),
    )
    if needed > present:
        raise InputError(
            f"This graph needs about {needed / 2**30:.0f} GiB, but there are {present / 2**30:.0f} GiB. "
            "Use fewer columns (--set encoder.width=64 --set readout.dimensions=128) or more memory."
        )


def estimate_bytes(nodes: int, entries: int, features: int, config: Config) -> int:
    """Estimate the peak from below, so that nothing that would fit is refused."""
    encoder, readout = config.encoder, config.readout
    per_node = 4 * encoder.width * (encoder.layers + 2) + 4 * config.positions.count
    if readout.blend:
        per_node += 4 * (1024 + readout.dimensions)  # the views, and the vectors
    elif not config.train.fanout:
        per_node += int(
            8 * features * config.method.get("mask_ratio", 0)
        )  # dense targets, and their gradient
    per_entry = 40 + 12 * encoder.layers * (encoder.heads if encoder.kind == "attention" else encoder.width)
    return nodes * per_node + entries * per_entry


def memory_bytes() -> int:
    """The machine's memory, or a container's limit if that is lower."""
    present = psutil.virtual_memory().total
    with suppress(OSError, ValueError):
        present = min(present, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return present
