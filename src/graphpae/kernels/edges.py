"""Edges grouped by the node they lead to, and sparse matrices built on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from graphpae.graph.graph import Matrix
from graphpae.kernels.backend import on_host
from graphpae.kernels.machine import to_device


@dataclass(frozen=True)
class Edges:
    """Row r receives the edges from indptr[r] up to indptr[r + 1]; edge e comes from sources[e]."""

    indptr: Tensor
    sources: Tensor
    source_count: int

    @classmethod
    def of(cls, matrix: sparse.csr_array, device: torch.device | str = "cpu") -> "Edges":
        return cls(_indices(matrix.indptr, device), _indices(matrix.indices, device), matrix.shape[1])

    def __len__(self) -> int:
        return len(self.sources)

    @property
    def row_count(self) -> int:
        return len(self.indptr) - 1

    @cached_property
    def targets(self) -> Tensor:
        """Each edge's row, [E]."""
        return torch.repeat_interleave(self.indptr.diff(), output_size=len(self))

    @cached_property
    def reversed(self) -> tuple["Edges", Tensor]:
        """The edges grouped by source, and each one's place in the present order."""
        if not on_host(self.sources):
            indptr, order = grouped(self.sources, self.source_count)
            return Edges(indptr, self.targets.index_select(0, order), self.row_count), order
        parts = (np.arange(len(self)), self.sources.numpy(), self.indptr.numpy())
        flipped = sparse.csc_array(parts, shape=(self.source_count, self.row_count)).tocsr()
        return Edges.of(flipped), _indices(flipped.data, "cpu")

    @cached_property
    def pairs(self) -> Tensor:
        """The places of each link's two directions, [2, links]. For symmetric edges with sorted sources."""
        upward = (self.sources > self.targets).nonzero()[:, 0]
        return torch.stack([upward, self.reversed[1].index_select(0, upward)])

    def into(self, rows: Tensor) -> tuple["Edges", Tensor]:
        """Keep some rows, in the order given. Also returns the kept edges' places."""
        starts = self.indptr[rows]
        counts = self.indptr[rows + 1] - starts
        indptr = torch.nn.functional.pad(counts.cumsum(0), (1, 0))
        kept = torch.repeat_interleave(starts - indptr[:-1], counts)
        kept += torch.arange(len(kept), device=kept.device)
        return Edges(indptr, self.sources.index_select(0, kept), self.source_count), kept

    def repeated(self, times: int) -> "Edges":
        """Stack copies of all rows."""
        shifts = torch.arange(times, device=self.indptr.device)[:, None] * len(self)
        indptr = torch.cat([self.indptr[:1], (self.indptr[1:] + shifts).flatten()])
        return Edges(indptr, self.sources.repeat(times), self.source_count)


@dataclass(frozen=True)
class SparseRows:
    """A sparse matrix: `entries` says where its `values`, [E, 1], stand."""

    entries: Edges
    values: Tensor

    def transposed(self) -> "SparseRows":
        entries, order = self.entries.reversed
        return SparseRows(entries, self.values[order])

    def dense_rows(self, rows: Tensor) -> Tensor:
        if not on_host(rows):
            return self._dense_from_every_entry(rows)
        entries, kept = self.entries.into(rows)
        dense = self.values.new_zeros(len(rows), entries.source_count)
        dense[entries.targets, entries.sources] = self.values[kept, 0]
        return dense

    def _dense_from_every_entry(self, rows: Tensor) -> Tensor:
        entries, spare = self.entries, len(rows)  # the row that takes the entries which are not wanted
        slots = rows.new_full((entries.row_count,), spare)
        slots[rows] = torch.arange(spare, device=rows.device)
        dense = self.values.new_zeros(spare + 1, entries.source_count)
        dense[slots[entries.targets], entries.sources] = self.values[:, 0]
        return dense[slots[rows]]


def grouped(keys: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Sort keys from 0 to count - 1. Returns where each key's run starts, [count + 1], and the order."""
    # A GPU sorts digit by digit, so narrow keys take half the time.
    keys, order = (keys.int() if count < 2**31 - 1 else keys).sort(stable=True)
    return torch.searchsorted(keys, torch.arange(count + 1, dtype=keys.dtype, device=keys.device)), order


def as_tensor(matrix: Matrix, device: torch.device | str = "cpu") -> Tensor | SparseRows:
    if isinstance(matrix, np.ndarray):
        return to_device(matrix, device)
    return SparseRows(Edges.of(matrix, device), to_device(matrix.data[:, None], device))


def _indices(array: np.ndarray, device: torch.device | str) -> Tensor:
    return to_device(array.astype(np.int64), device)
