"""Vectors for molecules."""

import logging
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import TransformerMixin

from graphpae.chem.graphs import featurise
from graphpae.errors import InputError
from graphpae.estimators.base import Embedder
from graphpae.estimators.stages import embed, fit_model
from graphpae.graph.table import find_name, some
from graphpae.views.look import Look
from graphpae.views.molecules import Described, MoleculeViews

log = logging.getLogger(__name__)
Rows = tuple[np.ndarray, dict[int, str]]
_CHUNK = 10_000  # molecules held as graphs at once, when embedding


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

    def embed_rows(self, molecules: Any, fit: bool = False) -> Rows:
        """Return the vectors, and the reason for each invalid row by its index. With `fit`, train first."""
        items = _items(molecules)
        with self._running() as device:
            if fit and (rows := self._fit(items, device)):
                return rows
            model = self._fitted()
            vectors = np.full((len(items), model.width), np.nan, np.float32)
            problems: dict[int, str] = {}
            for start in range(0, len(items), _CHUNK):
                chunk = items[start : start + _CHUNK]
                found = featurise(chunk, torch.get_num_threads())
                problems |= {start + index: reason for index, reason in found.problems.items()}
                if found.valid.any():
                    look = Look(found.graph)
                    if model.views:
                        look = model.views.look(
                            found.graph, Described.of([*compress(chunk, found.valid)], model.views.names)
                        )
                    vectors[start + np.flatnonzero(found.valid)] = embed(model, look, device)
            return vectors, problems

    def _fit(self, items: list[Any], device: torch.device) -> Rows | None:
        """Train. Returns the rows too, unless it learnt from only a sample of them."""
        config, count = self.resolved_config(), len(items)
        if 0 < config.train.sample < count:
            log.info(f"Learning from a sample of {config.train.sample:,} of the {count:,} rows.")
            chosen = np.random.default_rng(config.train.seed).choice(
                count, config.train.sample, replace=False
            )
            items = [items[index] for index in np.sort(chosen)]
        found, views = featurise(items, torch.get_num_threads()), None
        if not found.valid.any():
            reason = f" The first: {found.problems[0]}." if items else ""
            raise InputError(f"There is no valid molecule to learn from.{reason}")
        look = Look(found.graph)
        if config.readout.blend:
            views = MoleculeViews.fit(described := Described.of([*compress(items, found.valid)]))
            look = views.look(found.graph, described, for_training=True)
        self.model_, valid_vectors = fit_model(self.kind, look, views, config, device, self.verbose)
        if len(items) < count:
            return None
        vectors = np.full((count, self.model_.width), np.nan, np.float32)
        vectors[found.valid] = valid_vectors
        return vectors, found.problems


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
        reasons = some(f"index {index}: {reason}" for index, reason in problems.items())
        log.warning(
            "%d of %d rows hold no valid molecule and are NaN: %s", len(problems), len(vectors), reasons
        )
    return vectors
