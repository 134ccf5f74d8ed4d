"""The views of a molecule: its descriptors, and how near it comes to some fitted molecules."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import sparse

from graphpae.graph.graph import Graph, Matrix
from graphpae.views.look import Look
from graphpae.views.projection import Projection, product

# Together these take longer than all the others, and add little to them.
_SLOW_DESCRIPTORS = (
    "qed",
    "BCUT2D",
    "Ipc",
    "AvgIpc",
    "BertzCT",
    "Chi3",
    "Chi4",
    "Kappa3",
    "SPS",
    "FpDensity",
)
_LANDMARKS = 2048
_NEARNESS_WIDTH = 1024
_CONTEXT_WIDTH = 128
_LIMIT = 6.0  # standard deviations
_ROWS_AT_ONCE = 2048


def quick_descriptors() -> list[str]:
    from graphpae.chem.descriptors import DESCRIPTOR_NAMES

    return [name for name in DESCRIPTOR_NAMES if not name.startswith(_SLOW_DESCRIPTORS)]


@dataclass(frozen=True)
class Described:
    """RDKit's account of some valid molecules: descriptors with NaN for gaps, and log ECFP counts."""

    names: list[str]
    descriptors: np.ndarray
    fingerprints: sparse.csr_array

    @classmethod
    def of(cls, names: list[str], values: np.ndarray, counts: sparse.csr_array) -> "Described":
        return cls(names, values, counts.log1p())

    @property
    def plain_and_logs(self) -> np.ndarray:
        return np.hstack([self.descriptors, np.sign(self.descriptors) * np.log1p(np.abs(self.descriptors))])


@dataclass(frozen=True)
class MoleculeViews:
    """Attributes:
    means, spreads: Of the descriptors, then of their logarithms.
    landmark_fingerprints, landmark_logs: Of the fitted molecules that others are compared with.
    whitener: Turns nearness to them into coordinates whose dot products are nearness (Nystroem's method).
    """

    names: list[str]
    means: np.ndarray
    spreads: np.ndarray
    landmark_fingerprints: sparse.csr_array
    landmark_logs: np.ndarray
    whitener: np.ndarray

    @classmethod
    def fit(cls, described: Described) -> "MoleculeViews":
        values = np.ma.masked_invalid(described.plain_and_logs)
        means, spreads = values.mean(axis=0).filled(0), values.std(axis=0).filled(0)
        spreads = np.where(spreads > 1e-6 * (1 + np.abs(means)), spreads, 1 + np.abs(means))
        chosen = np.random.default_rng(0).permutation(len(values))[:_LANDMARKS]
        views = cls(described.names, means, spreads, described.fingerprints[chosen], np.empty(0), np.empty(0))
        views = replace(views, landmark_logs=views._standardised(described)[1][chosen])
        nearness = views._nearness(views.landmark_fingerprints, views.landmark_logs)
        sizes, axes = (part.numpy() for part in torch.linalg.eigh(torch.from_numpy(nearness)))
        kept = np.flatnonzero(sizes > 1e-2)[-_NEARNESS_WIDTH:]
        return replace(views, whitener=(axes[:, kept] / np.sqrt(sizes[kept])).astype(np.float16))

    def look(self, graph: Graph, described: Described, for_training: bool = False) -> Look:
        plain, logs = self._standardised(described)
        whitener = torch.tensor(self.whitener).float().numpy()
        parts = [slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(logs), _ROWS_AT_ONCE)]
        near = [product(self._nearness(described.fingerprints[part], logs[part]), whitener) for part in parts]
        if for_training:
            targets: dict[str, Matrix] = {"descriptors": logs, "fingerprints": described.fingerprints}
            context = Projection.fit(targets, dict.fromkeys(targets, 1.0), _CONTEXT_WIDTH).apply(targets)
            graph = replace(graph, context=context)
        blocks = {"descriptors": plain, "nearness": np.vstack(near), "fingerprints": described.fingerprints}
        return Look(graph, blocks)

    def weigh(self, look: Look) -> dict[str, float]:
        # Most of the encoder's variance lies along a few directions, such as size, so it needs a large share.
        return {"descriptors": 1.0, "nearness": 2.5, "encoder": 10.0}

    def _standardised(self, described: Described) -> list[np.ndarray]:
        scores = np.nan_to_num((described.plain_and_logs - self.means) / self.spreads).clip(-_LIMIT, _LIMIT)
        return np.hsplit(scores.astype(np.float32), 2)

    def _nearness(self, fingerprints: sparse.csr_array, logs: np.ndarray) -> np.ndarray:
        """Tanimoto similarity of the fingerprints plus a Gaussian of the descriptors: [n, landmarks]."""
        marks = self.landmark_fingerprints
        shared = torch.from_numpy(product(fingerprints, marks.T.toarray()))
        own, other = (torch.from_numpy((rows * rows).sum(axis=1)) for rows in (fingerprints, marks))
        tanimoto = shared / (own[:, None] + other - shared).clamp_min_(1e-6)
        apart = torch.cdist(torch.tensor(logs).double(), torch.tensor(self.landmark_logs).double()).float()
        return tanimoto.add_(apart.square_().mul_(-0.5 / logs.shape[1]).exp_()).numpy()
