"""A caller's data and labels as a subject, and the columns that would give those labels away."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from graphpae.errors import InputError, suggest
from graphpae.evaluation.columns import among, feature_columns, with_labels
from graphpae.evaluation.subject import Subject, as_subject

log = logging.getLogger(__name__)


def subject_of_kind(data: Any, nodes: Any, kind: str) -> Subject:
    if kind == "molecules" and isinstance(data, np.ndarray) and data.shape[1:] == (1,):
        data = data[:, 0]  # as a ColumnTransformer passes them
    subject = as_subject(data, nodes, kind)
    if subject.kind != kind:
        raise InputError(
            f"{subject.name} holds {subject.kind}, but this model is for {kind}. Give it {kind}."
        )
    return subject


def labelled_subject(
    data: Any, y: Any, nodes: Any, kind: str, ignore: Sequence[str]
) -> tuple[Subject, list[str]]:
    """Return the subject, and the columns beside its labels that must stay out of the features.

    Those are the ignored ones, and any that the values in `y` were taken from.
    """
    plain = subject_of_kind(data, nodes, kind)
    subject, features = with_labels(plain, y), feature_columns(plain.data)
    known = [*plain.table.frame.columns, *features]
    if not subject.labels:
        raise InputError("There are no labels. Pass them as y, or name their column.")
    for name in ignore:
        if not among(known, [name]):
            raise InputError(f"{subject.name} has no column {name!r} to ignore. {suggest(name, known)}")
    hidden, frame = list(ignore), subject.table.frame
    for label in set(subject.labels) - set(known) if kind == "nodes" else ():
        for name in set(features) - set(hidden):
            if _tell_the_same(frame[label], frame[name]):
                log.warning("The column %r holds the labels, so it is not used as a feature.", name)
                hidden.append(name)
    return subject, hidden


def _tell_the_same(labels: pd.Series, cells: pd.Series) -> bool:
    """Whether the labels equal the cells, or are classes that only rename them."""
    labels, cells = labels.dropna(), cells[labels.notna()]
    if (
        labels.dtype.kind in "biuf"
        and cells.dtype.kind in "biuf"
        and np.allclose(labels, cells.astype(float), 1e-6, 0)
    ):
        return True
    if cells.dtype == object:  # may hold lists
        cells = cells.astype("str")
    return 2 * labels.nunique() < len(labels) and np.array_equal(labels.factorize()[0], cells.factorize()[0])
