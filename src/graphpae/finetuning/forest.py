"""Decision trees as plain arrays, which are saved without pickle and run without scikit-learn."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphpae.errors import InputError
from graphpae.kernels.cpu.launch import kernel, launch, parts_for, share


@dataclass(frozen=True)
class Forest:
    """One task's trees, their nodes in depth-first order: a node's left child is the next node.

    Attributes:
        roots: [trees].
        columns: What each node tests; -1 in a leaf.
        thresholds: Rows above it go right.
        links: A node's right child, or a leaf's row of `leaves`.
        leaves: Float16 outputs, [leaves, width].
    """

    roots: np.ndarray
    columns: np.ndarray
    thresholds: np.ndarray
    links: np.ndarray
    leaves: np.ndarray

    @classmethod
    def of(
        cls, estimators: Sequence[Any], columns_of_outputs: np.ndarray, width: int, factor: float = 1
    ) -> "Forest":
        """Take over scikit-learn's trees, whose values times `factor` fill some columns of the outputs."""
        trees = [estimator.tree_ for estimator in estimators]
        counts = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *counts[:-1]])
        columns, exact, right, values = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("feature", "threshold", "children_right", "value")
        )
        is_leaf, rounded = right < 0, exact.astype(np.float32)
        leaves = np.zeros((is_leaf.sum(), width), np.float16)
        leaves[:, columns_of_outputs] = factor * values[is_leaf, 0]
        return cls(
            roots,
            np.where(is_leaf, -1, columns).astype(np.int16),
            np.where(rounded > exact, np.nextafter(rounded, np.float32(-np.inf)), rounded),
            np.where(is_leaf, is_leaf.cumsum() - 1, right + np.repeat(roots, counts)).astype(np.int32),
            leaves,
        )

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        """Average the trees over float32 inputs, [n, columns] -> [n, width]."""
        self._check(inputs.shape[1])
        sums = np.zeros((len(inputs), self.leaves.shape[1]), np.float32)
        nodes = (self.roots, self.columns, self.thresholds, self.links, self.leaves.astype(np.float32))
        launch(_descend, parts_for(16 * len(inputs) * len(self.roots)), *nodes, inputs, sums)
        return sums / len(self.roots)

    def _check(self, inputs: int) -> None:
        """The kernel checks no index, and a saved model may come from anyone."""
        count, inner = len(self.columns), self.columns >= 0
        lowest, ends = np.where(inner, np.arange(count) + 2, 0), np.where(inner, count, len(self.leaves))
        if not (
            self.columns.shape == self.thresholds.shape == self.links.shape == (count,)
            and ((self.links >= lowest) & (self.links < ends) & (self.columns < inputs)).all()
            and ((self.roots >= 0) & (self.roots < count)).all()
        ):
            raise InputError("The model's trees are damaged. Restore it from a copy, or train again.")


@kernel
def _descend(
    part: int,
    parts: int,
    roots: np.ndarray,
    columns: np.ndarray,
    thresholds: np.ndarray,
    links: np.ndarray,
    leaves: np.ndarray,
    inputs: np.ndarray,
    sums: np.ndarray,
) -> None:
    for row in share(part, parts, len(inputs)):
        for root in roots:
            node = root
            while columns[node] >= 0:
                node = links[node] if inputs[row, columns[node]] > thresholds[node] else node + 1
            for index in range(leaves.shape[1]):
                sums[row, index] += leaves[links[node], index]
