"""Learn how to turn a table or a matrix of attributes into features, and do it again on new rows."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from graphpae.errors import InputError, suggest
from graphpae.features.columns import NUMERIC_KINDS, UNUSED_KINDS, Column, classify
from graphpae.features.matrices import (
    Commonest,
    Filling,
    apply_matrix,
    fit_matrix,
    matrix_width,
    stack_vectors,
)
from graphpae.features.numbers import Scaling, column_chunks, side_by_side
from graphpae.features.summary import log_columns
from graphpae.features.vocabulary import Vocabulary
from graphpae.graph.graph import Matrix
from graphpae.graph.network import Attributes
from graphpae.graph.table import clean_names, find_name, listed_names, name_key, some

logger = logging.getLogger(__name__)
LABEL_NAMES = ("label", "class", "target", "y")
_RECIPES: dict[str, Any] = {recipe.__name__: recipe for recipe in (Commonest, Filling, Scaling, Vocabulary)}
_WHOLE = ""  # No column has this name: it stands for all the numeric ones, or for a matrix.
_MAX_SPARSE_DENSITY = 0.25


@dataclass
class FeatureEncoder:
    """The fitted encoding. A row's features never depend on the other rows given to `transform`.

    Attributes:
        columns: How each used column is read, sorted by name; None if fitted on a matrix.
        recipes: What was learnt, by column name.
    """

    columns: list[Column] | None = field(default_factory=list)
    recipes: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def fit(cls, attributes: Attributes, exclude: Sequence[str] = ()) -> "FeatureEncoder":
        """Learn the encoding and log it. Columns in `exclude` or `LABEL_NAMES` are never looked at."""
        encoder = cls()
        if isinstance(attributes, pd.DataFrame):
            encoder._fit_table(_with_clean_names(attributes), exclude)
        elif exclude:
            raise InputError(
                f"There is no column {exclude[0]!r}, as the nodes have no table. Give one that has it."
            )
        elif attributes is not None and attributes.shape[1]:
            encoder = cls(None, {_WHOLE: fit_matrix(attributes, "Features")})
        if not encoder.recipes:
            logger.info("There are no usable features, so only structure is used.")
        return encoder

    def transform(self, attributes: Attributes, row_count: int) -> Matrix:
        """Give finite float32 features, [row_count, F]; CSR if they are mostly zeros. F may be 0."""
        blocks = self._blocks(attributes) if self.recipes else []
        if blocks and blocks[0].shape[0] != row_count:
            raise InputError(f"There are {row_count:,} nodes but {blocks[0].shape[0]:,} rows of features.")
        filled = sum(int((block != 0).sum()) for block in blocks)
        cells = row_count * sum(block.shape[1] for block in blocks)
        return side_by_side(blocks, row_count, bool(filled < _MAX_SPARSE_DENSITY * cells))

    def state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Give what `from_state` needs: a dict that JSON can hold, and arrays of numbers."""
        recipes, arrays = [], {}
        for index, (name, recipe) in enumerate(self.recipes.items()):
            own = {key: value for key, value in vars(recipe).items() if isinstance(value, np.ndarray)}
            arrays.update({f"{index}.{key}": np.ascontiguousarray(value) for key, value in own.items()})
            values = {key: value for key, value in vars(recipe).items() if key not in own}
            recipes.append(
                {"column": name, "type": type(recipe).__name__, "values": values, "arrays": list(own)}
            )
        columns = None if self.columns is None else [asdict(column) for column in self.columns]
        return {"columns": columns, "recipes": recipes}, arrays

    @classmethod
    def from_state(cls, settings: dict[str, Any], arrays: dict[str, np.ndarray]) -> "FeatureEncoder":
        """Undo `state`."""
        try:
            columns = None if settings["columns"] is None else [Column(**c) for c in settings["columns"]]
            recipes = {
                saved["column"]: _RECIPES[saved["type"]](
                    **saved["values"],
                    **{key: np.asarray(arrays[f"{index}.{key}"]) for key in saved["arrays"]},
                )
                for index, saved in enumerate(settings["recipes"])
            }
        except (KeyError, TypeError) as error:
            raise InputError(
                f"The saved feature encoding is damaged ({error}). Fit the model again."
            ) from error
        return cls(columns, recipes)

    def _fit_table(self, frame: pd.DataFrame, exclude: Sequence[str]) -> None:
        hidden = _hidden_columns(list(frame.columns), exclude)
        by_name = [name for name in hidden if not find_name(listed_names(exclude), [name])]
        if find_name(["y"], by_name) and find_name(["x"], frame.columns):
            logger.warning("The column 'y' is left out as a label. If it is a coordinate, rename it.")
        frame = frame.drop(columns=hidden)
        # Nodes without a row must not make a constant column look as if it varied.
        listed = frame.notna().to_numpy(bool).any(axis=1)
        rows = frame if frame.shape[1] == 1 or listed.all() else frame[listed]
        found = [classify(name, cells) for name, cells in rows.items()]
        # In order of name, so that the order of the columns has no effect. `f2` comes before `f10`.
        found.sort(key=lambda column: re.sub(r"\d+", lambda n: n[0].zfill(12), name_key(column.name)))
        for index, column in enumerate(found):
            if column.kind == "vector":
                self.recipes[column.name] = fit_matrix(
                    stack_vectors(frame[column.name]), f"Column {column.name!r}"
                )
            elif column.kind in ("category", "text", "tags"):
                if (vocabulary := Vocabulary.fit(column, frame[column.name])).words:
                    self.recipes[column.name] = vocabulary
                else:
                    found[index] = Column(column.name, "unique ids")
        self.columns = [column for column in found if column.kind not in UNUSED_KINDS]
        gaps: dict[str, int] = {}
        if any(column.kind in NUMERIC_KINDS for column in found):
            self.recipes[_WHOLE] = Scaling.fit(self._numbers(frame, gaps))
        log_columns([*found, *(Column(name, "label or ignored") for name in hidden)], self.recipes, gaps)

    def _numbers(self, frame: pd.DataFrame, gaps: dict[str, int] | None = None) -> Iterator[np.ndarray]:
        """Yield runs of numeric columns, [N, c]. Count their `gaps` if asked, else warn of dirty cells."""
        numeric = [column for column in self.columns or [] if column.kind in NUMERIC_KINDS]
        for run in column_chunks(len(frame), len(numeric)):
            chunk = np.empty((len(frame), len(numeric[run])), order="F")
            for index, column in enumerate(numeric[run]):
                cells = frame[column.name]
                chunk[:, index] = column.numbers(cells)
                if gaps is not None:
                    gaps[column.name] = len(frame) - int(np.isfinite(chunk[:, index]).sum())
                elif cells.dtype.kind == "O":
                    column.warn_of_unreadable(cells, chunk[:, index])
            yield chunk

    def _blocks(self, attributes: Attributes) -> list[Matrix]:
        if self.columns is None:
            if attributes is None or isinstance(attributes, pd.DataFrame):
                raise InputError(
                    "The model was fitted on a matrix of features. Give one with the same columns."
                )
            return apply_matrix(self.recipes[_WHOLE], attributes, "Features")
        frame = _used_columns(attributes, [column.name for column in self.columns])
        blocks = self.recipes[_WHOLE].apply(self._numbers(frame)) if _WHOLE in self.recipes else []
        for column in self.columns:
            recipe = self.recipes.get(column.name)
            if isinstance(recipe, Vocabulary):
                blocks.append(recipe.apply(column, frame[column.name]))
            elif recipe is not None:
                vectors = stack_vectors(frame[column.name], matrix_width(recipe))
                blocks += apply_matrix(recipe, vectors, f"Column {column.name!r}")
        return blocks


def _with_clean_names(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.set_axis(clean_names(frame.columns), axis=1)


def _hidden_columns(names: list[str], exclude: Sequence[str]) -> list[str]:
    """Find every spelling of the excluded and label names, and their repeats such as `label.1`."""
    keys = {name: {name_key(name), name_key(re.sub(r"\.\d+$", "", name))} for name in names}
    wanted = [exclude] if isinstance(exclude, str) else clean_names(dict.fromkeys(exclude))
    for name in wanted:
        if not any(name_key(name) in own for own in keys.values()):
            raise InputError(f"The node table has no column {name!r} beside its ids. {suggest(name, names)}")
    hidden = {*map(name_key, wanted), *LABEL_NAMES}
    return [name for name in names if keys[name] & hidden]


def _used_columns(attributes: Attributes, used: list[str]) -> pd.DataFrame:
    """Pick the fitted columns, under their fitted names."""
    frame = _with_clean_names(attributes) if isinstance(attributes, pd.DataFrame) else pd.DataFrame()
    spelled = {name_key(name): name for name in frame.columns} | {name: name for name in frame.columns}
    found = [name if name in frame.columns else spelled.get(name_key(name)) for name in used]
    if lacking := [name for name, match in zip(used, found, strict=True) if match is None]:
        raise InputError(
            f"The model needs a node table with the columns {some(lacking)}. Add them; cells may be empty."
        )
    return frame[found].set_axis(used, axis=1)
