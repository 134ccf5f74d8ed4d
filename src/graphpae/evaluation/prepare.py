"""Set a problem up. Whatever can be refused is refused here, before any training."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphpae.datasets.dataset import Split
from graphpae.errors import InputError, SettingError, suggest
from graphpae.evaluation import paper, probes
from graphpae.evaluation.columns import among, feature_columns, with_column, without_columns
from graphpae.evaluation.joining import identities
from graphpae.evaluation.labels import read_targets
from graphpae.evaluation.links import hide_edges
from graphpae.evaluation.metrics import METRICS, USUAL_METRIC, find_metric
from graphpae.evaluation.notes import Notes
from graphpae.evaluation.problem import Problem
from graphpae.evaluation.splits import REPEATS, choose_splits, random_split
from graphpae.evaluation.subject import Subject
from graphpae.evaluation.targets import Target
from graphpae.graph.table import counted, some

logger = logging.getLogger(__name__)
TASKS = ("auto", "classification", "regression", "links", "clusters")
PROBES = ("ridge", "paper")
SPLITS = ("own", "random", "scaffold")


def prepare(
    subject: Subject,
    *,
    task: str = "auto",
    metric: str | None = None,
    probe: str = "ridge",
    split: Any = None,
    repeats: int | None = None,
    seed: int = 0,
    ignore: Sequence[str] = (),
    present: np.ndarray | None = None,
    notes: Notes | None = None,
) -> Problem:
    """Read the labels, draw the splits and hide from the input all that an embedder must not see.

    The options are those of `evaluate`.

    Args:
        ignore: More columns to keep out of the features.
        present: Which items have a vector, [n] of bool; the others take no part, in baselines either.
        notes: Receives the warnings.
    """
    for what, value, known in (("task", task, TASKS), ("probe", probe, PROBES)):
        if value not in known:
            raise SettingError(f"Unknown {what} {value!r}. {suggest(str(value), known)}")
    notes = Notes() if notes is None else notes
    hidden = subject.labels
    if isinstance(split, str) and split not in SPLITS:
        subject, hidden = with_column(subject, split), (*hidden, split)
    known_columns = [*subject.table.frame.columns, *feature_columns(subject.data)]
    for name in set(ignore) - set(known_columns):
        if not among(known_columns, [name]):
            raise InputError(
                f"{subject.name} has no column {name!r} to ignore. {suggest(name, known_columns)}"
            )
    data = without_columns(subject.data, [*hidden, *ignore])
    fitter = probes.ridge
    if probe == "paper":
        fitter = paper.node_probe if subject.kind == "nodes" else paper.molecule_probe
    if task in ("links", "clusters") and split is not None:
        raise SettingError(f"--split does not apply to --task {task}. Leave it out.")
    pairs = None
    if task == "links":
        if subject.kind != "nodes":
            raise InputError(f"Link prediction needs one graph, not {subject.kind}. Score a --label instead.")
        data, pairs = hide_edges(data, seed)
        targets, rows = [pairs.target], np.arange(pairs.ends.shape[1])
        how = f"random, of {len(rows) // 2:,} hidden edges and as many unlinked pairs"
        splits = [random_split(targets, rows, rows, seed + n) for n in range(repeats or REPEATS)]
    else:
        targets = _targets(subject, task, notes)
        numbers, rows = _usable_rows(subject, targets, present, notes)
        how, splits = "none", []
        if task != "clusters":
            how, splits = choose_splits(subject, targets, rows, numbers, split, repeats, seed, notes)
    protocol: dict[str, Any] = {"task": task, "probe": probe if splits else "k-means", "split": how}
    grouped = {"nmi": targets}
    if splits:
        usual = None if task == "links" or task not in ("auto", subject.task) else subject.metric
        grouped = _scorable(_by_metric(targets, metric or usual), splits, notes)
        protocol["sizes"] = {part: [len(getattr(one, part)) for one in splits] for part in Split._fields}
        logger.info("Split: %s. %s", how, _sizes(splits))
        if (fewest := min(len(one.test) for one in splits)) < 20:
            notes.add(f"With only {counted(fewest, 'test row')}, the scores say little.")
    return Problem(
        data, hidden, grouped, rows, splits, len(splits) or repeats or REPEATS, fitter, protocol, pairs
    )


def check_counts(**counts: Any) -> None:
    for name, count in counts.items():
        if count is not None and (not isinstance(count, int | np.integer) or count < 1):
            raise SettingError(f"{name} must be a whole number from 1 up, not {count!r}.")


def _targets(subject: Subject, task: str, notes: Notes) -> list[Target]:
    if not subject.labels:
        columns = subject.table.frame.columns
        choices = f" (one of {some(columns, 12)})" if len(columns) else ""
        links = ", or pass --task links" if subject.kind == "nodes" else ""
        raise InputError(
            f"{subject.name} has no labels to score. Name a column with --label{choices}{links}."
        )
    reading = subject.task if task in ("auto", "clusters") else task
    targets = read_targets(subject.table, list(subject.labels), reading, notes)
    if task == "clusters" and (numeric := [target.name for target in targets if not target.classes]):
        raise InputError(
            f"Clusters are compared with classes, but {numeric[0]!r} holds numbers. Choose another."
        )
    return targets


def _usable_rows(
    subject: Subject, targets: list[Target], present: np.ndarray | None, notes: Notes
) -> tuple[np.ndarray, np.ndarray]:
    """Return every item's identity, and the rows that are labelled, valid and have a vector."""
    numbers = identities(subject.data) if subject.kind == "molecules" else np.arange(len(subject.ids))
    usable = np.any([~np.isnan(target.values) for target in targets], axis=0)
    if len(invalid := np.flatnonzero(usable & (numbers < 0))):
        lines = some(subject.table.line(row) for row in invalid.tolist())
        notes.add(f"{subject.table.name}: no valid molecule at {subject.table.unit} {lines}; left out.")
    usable &= numbers >= 0
    if present is not None:
        if len(lacking := subject.ids[usable & ~present]):
            notes.add(
                f"{len(lacking):,} of {usable.sum():,} labelled {subject.kind} have no complete vector "
                f"({some(lacking, 3)}). They are left out of every score."
            )
        usable &= present
    if usable.sum() < 5:
        raise InputError(
            f"Only {usable.sum()} labelled {subject.kind} can be used. Scoring needs at least 5."
        )
    return numbers, np.flatnonzero(usable)


def _by_metric(targets: list[Target], metric: str | None) -> dict[str, list[Target]]:
    """Give each target the chosen metric if that suits it, and else the usual one."""
    kinds = find_metric(metric).kinds if metric else ()
    grouped: dict[str, list[Target]] = {}
    for target in targets:
        grouped.setdefault(
            metric if metric and target.kind in kinds else USUAL_METRIC[target.kind], []
        ).append(target)
    if metric and metric not in grouped:
        suitable = [name for name, one in METRICS.items() if targets[0].kind in one.kinds]
        raise SettingError(f"{metric} cannot score {targets[0].name!r}. Choose from: {', '.join(suitable)}.")
    if "ap" in grouped:  # the one metric that treats the two classes differently
        grouped["ap"] = [target.with_positive_last() for target in grouped["ap"]]
        logger.info("Average precision is that of %s.", some(repr(one.classes[1]) for one in grouped["ap"]))
    return grouped


def _scorable(
    grouped: dict[str, list[Target]], splits: Sequence[Split], notes: Notes
) -> dict[str, list[Target]]:
    """Drop the targets that no split can score."""
    kept: dict[str, list[Target]] = {}
    flaws = []
    for metric, targets in grouped.items():
        for target in targets:
            failures = sum(not probes.can_score(target, split, metric) for split in splits)
            if failures < len(splits):
                kept.setdefault(metric, []).append(target)
            if failures:
                where = f" in {failures} of {len(splits)} splits" if failures < len(splits) else ""
                why = "its training or test rows have no labels, or only one value"
                flaws.append(f"{target.name!r} cannot be scored{where}: {why}.")
    if not kept:
        raise InputError(f"{' '.join(flaws[:8])} Give more labels, or try --split random.")
    for flaw in flaws:
        notes.add(flaw)
    return kept


def _sizes(splits: Sequence[Split]) -> str:
    ranges = [sorted({min(map(len, parts)), max(map(len, parts))}) for parts in zip(*splits, strict=True)]
    train, validation, test = ("-".join(f"{size:,}" for size in sizes) for sizes in ranges)
    return f"{len(splits)} x {train} training, {validation} validation and {test} test rows."
