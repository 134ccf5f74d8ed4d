"""Vectors for molecules."""

import logging
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import TransformerMixin

from graphpae.chem.graphs import featurise
from graphpae.errors import InputError
from graphpae.estimators.base import Embedder
from graphpae.estimators.model import Model
from graphpae.estimators.plan import check_collection
from graphpae.estimators.stages import embed, fit_model
from graphpae.estimators.vectors import Vectors
from graphpae.graph.table import find_name, some
from graphpae.kernels.team import each, once, team
from graphpae.views.look import Look
from graphpae.views.molecules import Described, MoleculeViews, quick_descriptors

log = logging.getLogger(__name__)
Rows = tuple[np.ndarray, dict[int, str]]
_CHUNK = 10_000  # molecules held as graphs at once, when embedding


class NoMoleculeError(InputError):
    """Not one of the rows to learn from holds a molecule."""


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
            if fit and (fitted := self._fit(items, device)):
                look, valid_vectors = fitted
                return look.with_gaps(valid_vectors.whole()), look.problems
            share = team().share(len(items))
            parts = each(self._rows, items[share], share.start, device)
            vectors = parts[0][0] if len(parts) == 1 else np.vstack([vectors for vectors, _ in parts])
            return vectors, {index: reason for _, problems in parts for index, reason in problems.items()}

    def look(self, molecules: Any) -> Look:
        """Return the fitted model's inputs, for the valid molecules."""
        items, views = _items(molecules), self._fitted().views
        found = featurise(items, torch.get_num_threads(), views and views.names)
        look = Look(found.graph)
        if found.description and found.valid.any():
            look = views.look(found.graph, Described.of(views.names, *found.description))
        return replace(look, problems=found.problems)

    def fit_look(self, molecules: Any, start: Model | None = None) -> tuple[Look, np.ndarray]:
        """Train, and return the model's inputs and the vectors, both for the valid molecules.

        Args:
            start: A model whose settings and encoder are taken as they are; only the blend is fitted.
        """
        items = _items(molecules)
        with self._running() as device:
            if fitted := self._fit(items, device, start):
                return fitted[0], fitted[1].whole()
            look = self.look(items)
            return look, embed(self.model_, look, device)

    def _rows(self, items: list[Any], first: int, device: torch.device) -> Rows:
        model = self._fitted()
        problems: dict[int, str] = {}
        vectors = np.full((len(items), model.width), np.nan, np.float32)
        for start in range(0, len(items), _CHUNK):
            look, rows = self.look(items[start : start + _CHUNK]), vectors[start : start + _CHUNK]
            problems |= {first + start + index: reason for index, reason in look.problems.items()}
            if look.row_count:
                rows[look.valid] = embed(model, look, device)
        return vectors, problems

    def _fit(
        self, items: list[Any], device: torch.device, start: Model | None = None
    ) -> tuple[Look, Vectors] | None:
        """Train. Returns the inputs and vectors too, unless it learnt from only a sample of the rows."""
        config, count = start.config if start else self.resolved_config(), len(items)
        if 0 < config.train.sample < count:
            log.info(f"Learning from a sample of {config.train.sample:,} of the {count:,} rows.")
            rng = np.random.default_rng(config.train.seed)
            items = [items[index] for index in np.sort(rng.choice(count, config.train.sample, replace=False))]
        look, views = once(_fit_views, items, config.readout.blend)
        check_collection(look.graph, config, self.max_memory)
        trained = start.method if start else None
        self.model_, vectors = fit_model(self.kind, look, views, config, device, self.verbose, trained)
        return (look, vectors) if len(items) == count else None


def _fit_views(items: list[Any], blend: bool) -> tuple[Look, MoleculeViews | None]:
    names = quick_descriptors() if blend else None
    found, views = featurise(items, torch.get_num_threads(), names), None
    if not found.valid.any():
        reason = f" The first: {found.problems[0]}." if items else ""
        raise NoMoleculeError(f"There is no valid molecule to learn from.{reason}")
    look = Look(found.graph)
    if names and found.description:
        views = MoleculeViews.fit(described := Described.of(names, *found.description))
        look = views.look(found.graph, described, for_training=True)
    return replace(look, problems=found.problems), views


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
