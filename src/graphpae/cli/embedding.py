"""Feeding a command's data through an estimator, a chunk at a time."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from operator import add
from typing import Any

import numpy as np
import pandas as pd

from graphpae.cli.sources import Source
from graphpae.errors import InputError
from graphpae.io.molecules import MoleculeTable, iter_molecules

log = logging.getLogger(__name__)
Chunk = tuple[pd.DataFrame, np.ndarray]
_MOLECULES_AT_ONCE = 20_000
_REPORTED_LINES = 1000


@dataclass
class Embedding:
    """Attributes:
    invalid: The place of each row that holds no molecule, and the reason.
    """

    source: Source
    embedder: Any
    invalid: list[dict[str, str]] = field(default_factory=list)
    _ready: Iterable[Chunk] | None = None

    def train(self) -> None:
        if self.source.kind == "molecules":
            self._train_on_molecules(self._read())
        else:
            self._ready = self._by_id(fit=True)

    def chunks(self) -> Iterator[Chunk]:
        """Yield the leading columns and the vectors of successive rows."""
        if self._ready is not None:
            yield from self._ready
        elif self.source.kind != "molecules":
            yield from self._by_id(fit=False)
        else:
            done = 0
            for table in self._molecule_tables():
                yield self._molecule_chunk(table, fit=False)
                done += len(table.frame)
                if done % (5 * _MOLECULES_AT_ONCE) == 0:
                    log.info(f"Embedded {done:,} rows.")
            if len(self.invalid) == done:
                raise InputError(
                    f"{table.name} holds no valid molecule. Name the right column with --smiles-column."
                )
        if self.invalid:
            log.warning(f"Rows without a valid molecule were left empty: {len(self.invalid):,}.")

    def assist(self) -> None:
        """Do this process's share of `chunks` for another, which writes them."""
        if self._ready is None and self.source.kind == "molecules":
            deque(self.chunks(), maxlen=0)
        elif self._ready is None:
            self._by_id(fit=False)

    def _by_id(self, fit: bool) -> Iterator[Chunk]:
        ids = []

        def read() -> Any:
            ids.append((data := self._read()).ids)
            return data

        if self.source.kind == "nodes":
            chunks = self.embedder.iter_vectors(read, fit=fit)
        else:
            chunks = [(self.embedder.fit_transform if fit else self.embedder.transform)(read())]
        return _with_ids(ids[0], chunks)

    def _read(self) -> Any:
        data = self.source.read()
        if self.source.dataset is None:
            return data
        if data.kind != "molecules":
            return data.data
        return MoleculeTable(pd.DataFrame({"smiles": data.data}), data.name)

    def _molecule_tables(self) -> Iterator[MoleculeTable]:
        source = self.source
        if source.path is not None:
            yield from iter_molecules(source.path, _MOLECULES_AT_ONCE, source.smiles_column, source.keep)
            return
        whole = self._read()
        for start in range(0, len(whole.frame), _MOLECULES_AT_ONCE):
            part = whole.frame.iloc[start : start + _MOLECULES_AT_ONCE]
            yield MoleculeTable(part, whole.name, partial(add, start + 1))

    def _train_on_molecules(self, table: MoleculeTable) -> None:
        from graphpae.estimators.molecules import NoMoleculeError

        try:
            if len(table.frame) <= _MOLECULES_AT_ONCE:
                self._ready = [self._molecule_chunk(table, fit=True)]
            else:
                self.embedder.fit(table.smiles)
        except NoMoleculeError as error:
            raise InputError(
                f"{table.place(0)}: {error} Name the right column with --smiles-column."
            ) from error

    def _molecule_chunk(self, table: MoleculeTable, fit: bool) -> Chunk:
        vectors, problems = self.embedder.embed_rows(table.smiles, fit=fit)
        for row, reason in (problems | table.problems).items():
            self.invalid.append({"place": table.place(row), "reason": reason})
            if len(self.invalid) <= _REPORTED_LINES:
                log.warning("%s: %s", table.place(row), reason)
        return table.frame[[table.frame.columns[0], *table.kept]], vectors


def _with_ids(ids: np.ndarray, chunks: Iterable[np.ndarray]) -> Iterator[Chunk]:
    done = 0
    for vectors in chunks:
        yield pd.DataFrame({"id": ids[done : done + len(vectors)]}), vectors
        done += len(vectors)
