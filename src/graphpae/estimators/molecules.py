"""Vectors for molecules."""

import logging
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import TransformerMixin

from graphpae.chem.graphs import Featurised, featurise
from graphpae.errors import InputError
from graphpae.estimators.base import Embedder
from graphpae.estimators.stages import Prepared, embed, fit_model, prepare
from graphpae.graph.table import find_name, some

log = logging.getLogger(__name__)
CHUNK = 10_000  # molecules held as graphs at once, when embedding


class MoleculeEmbedder(TransformerMixin, Embedder):
    """Learns a vector for each molecule. See `Embedder` for the parameters.

    Molecules are SMILES or RDKit molecules: a list, an array, a Series, or a DataFrame with one column or
    a `smiles` column. Under one model a vector depends neither on the spelling nor on the other rows.
    An invalid molecule's row is NaN, and a warning says why.
    """

    kind = "molecules"

    def fit(self, molecules: Any, y: Any = None) -> Self:
        """Train without labels; `y` is there for pipelines and is not used."""
        with self._running() as device:
            self._fit(_items(molecules), device)
        return self

    def fit_transform(self, molecules: Any, y: Any = None) -> np.ndarray:
        return _reported(*self.embed_rows(molecules, fit=True))

    def transform(self, molecules: Any) -> np.ndarray:
        """Return float32 [molecules, D]."""
        return _reported(*self.embed_rows(molecules))

    def embed_rows(self, molecules: Any, fit: bool = False) -> tuple[np.ndarray, dict[int, str]]:
        """Return the vectors, and the reason for each invalid row by its index. With `fit`, train first."""
        items = _items(molecules)
        with self._running() as device:
            if fit:
                featurised, prepared = self._fit(items, device)
                return self._rows(featurised, prepared), featurised.problems
            vectors, problems = np.empty((len(items), len(self.get_feature_names_out())), np.float32), {}
            for start in range(0, len(items), CHUNK):
                featurised = featurise(items[start : start + CHUNK], torch.get_num_threads())
                vectors[start : start + CHUNK] = self._rows(
                    featurised, prepare(featurised.graph, self.config_, device)
                )
                problems |= {start + index: reason for index, reason in featurised.problems.items()}
            return vectors, problems

    def _fit(self, items: list[Any], device: torch.device) -> tuple[Featurised, Prepared]:
        config = self.resolved_config()
        featurised = featurise(items, torch.get_num_threads())
        if not featurised.valid.any():
            reason = f" The first: {featurised.problems[0]}" if items else ""
            raise InputError(f"There is no valid molecule to learn from.{reason}")
        prepared = prepare(featurised.graph, config, device)
        self.model_ = fit_model(self.kind, prepared, config, self.verbose)
        return featurised, prepared

    def _rows(self, featurised: Featurised, prepared: Prepared) -> np.ndarray:
        vectors = np.full((len(featurised.valid), len(self.get_feature_names_out())), np.nan, np.float32)
        if featurised.valid.any():
            vectors[featurised.valid] = embed(self.model_, prepared)
        return vectors


def _items(molecules: Any) -> list[Any]:
    if isinstance(molecules, pd.DataFrame) and (column := find_name(["smiles"], map(str, molecules.columns))):
        molecules = molecules[column]
    if getattr(molecules, "ndim", 1) == 2 and molecules.shape[1] == 1:
        molecules = np.asarray(molecules)[:, 0]
    if isinstance(molecules, str | bytes) or getattr(molecules, "ndim", 1) != 1 or not np.iterable(molecules):
        raise InputError("Give the molecules as a list or one column, such as ['CCO'] or table['smiles'].")
    return list(molecules)


def _reported(vectors: np.ndarray, problems: dict[int, str]) -> np.ndarray:
    if problems:
        reasons = some(f"row {index}: {reason}" for index, reason in problems.items())
        log.warning(
            "%d of %d rows hold no valid molecule and are NaN: %s", len(problems), len(vectors), reasons
        )
    return vectors
