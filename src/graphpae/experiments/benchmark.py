"""Many methods on the same splits and probe, beside the baselines, with what each costs."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from graphpae.datasets.catalogue import find_entry
from graphpae.errors import InputError, SettingError, TrainingError, suggest
from graphpae.evaluation.columns import with_labels
from graphpae.evaluation.prepare import check_counts, prepare
from graphpae.evaluation.problem import Problem, pool
from graphpae.evaluation.results import Row, shown
from graphpae.evaluation.subject import as_subject
from graphpae.experiments.benchmark_jobs import Training, score_baselines
from graphpae.experiments.benchmark_plan import Entrant, Methods, entrants_for, untrained
from graphpae.experiments.isolation import Isolator, Job, Preload
from graphpae.experiments.records import Record
from graphpae.graph.table import listed_names
from graphpae.kernels.machine import choose_device

log = logging.getLogger(__name__)
COLUMNS = (
    *("dataset", "kind", "label", "metric", "row", "group", "mean", "std", "runs", "validation"),
    *("seconds", "peak_mib", "epochs", "planned_epochs", "budget", "error"),
)
_SHARED = ("settings", "epochs", "directed", "threads", "device", "max_memory")


def benchmark(
    data: Any = None,
    labels: Any = None,
    *,
    nodes: Any = None,
    datasets: str | Sequence[str] = (),
    methods: Methods = "all",
    seeds: int = 1,
    seed: int = 0,
    budget: float | None = None,
    folder: str | PathLike[str] | None = None,
    task: str = "auto",
    metric: str | None = None,
    probe: str = "ridge",
    split: Any = None,
    repeats: int | None = None,
    ignore: str | Sequence[str] | None = None,
    baselines: bool = True,
    **params: Any,
) -> pd.DataFrame:
    """Train and score each method on each data set. Arguments not named here are those of `evaluate`.

    Each training runs in a process of its own. One that fails leaves its reason in the table.

    Args:
        datasets: The names of public data sets, in place of `data` or beside it.
        methods: Names of methods or presets, "all", or unfitted estimators by the names of their rows.
            A data set gets those that suit its kind.
        budget: The most seconds of a training; one that would take longer is shortened to fit.
        folder: Keeps finished runs. They are reused for the same data, labels, splits, settings and budget.
        params: For every estimator: `settings`, `epochs`, `directed`, `threads`, `device`, `max_memory`.

    Returns:
        A line for each data set, score and method or baseline, with the COLUMNS.
    """
    check_counts(seeds=seeds, repeats=repeats, threads=params.get("threads"))
    if budget is not None and not 0 < budget < np.inf:
        raise SettingError(f"The budget must be a number of seconds above 0, not {budget!r}.")
    for name in params.keys() - _SHARED:
        raise SettingError(f"Unknown argument {name!r}. {suggest(name, _SHARED)}")
    params = {name: value for name, value in params.items() if value is not None}
    choose_device(params.get("device", "auto"))
    names = dict.fromkeys(find_entry(name).name for name in listed_names(datasets))
    subjects = [*([] if data is None else [as_subject(data, nodes)]), *map(as_subject, names)]
    if not subjects:
        raise InputError("Give data, or the names of data sets.")
    given = [one.get_params() for one in methods.values()] if isinstance(methods, Mapping) else []
    hidden = listed_names(ignore, *(own.get(name) for own in given for name in ("label", "ignore")))
    protocol: dict[str, Any] = {"task": task, "metric": metric, "probe": probe, "split": split, "seed": seed}

    contests = []  # whatever can be refused is refused before any training
    for subject in subjects:
        entrants = entrants_for(subject.kind, methods, budget, params | {"seed": seed})
        if task in ("links", "clusters"):
            entrants = [entrant for entrant in entrants if entrant.group == "label-free"]
        if not entrants:
            raise SettingError(
                f"None of these methods suits {subject.name} and the task. `graphpae methods` lists them all."
            )
        entrants += [untrained(subject.kind, params)] if baselines else []
        problem = prepare(with_labels(subject, labels), repeats=repeats, ignore=hidden, **protocol)
        contests.append((Contest(subject.name, subject.kind, problem, folder and Path(folder)), entrants))
    lines: list[dict[str, Any]] = []
    with Isolator() as isolator:
        for contest, entrants in contests:
            for entrant in entrants:
                lines += contest.train(isolator, entrant, range(seed, seed + seeds))
            if baselines:
                lines += contest.score_baselines(isolator, params.get("threads"), params.get("directed"))
    return pd.DataFrame(lines, columns=COLUMNS)


@dataclass
class Contest:
    """The runs on one data set. Its methods yield lines of the table."""

    name: str
    kind: str
    problem: Problem
    folder: Any
    said: set[str] = field(default_factory=set)

    def train(self, isolator: Isolator, entrant: Entrant, seeds: range) -> Iterator[dict[str, Any]]:
        runs, plan = [], entrant.embedder.resolved_config().train
        for seed in seeds:
            job = Training(self.problem, clone(entrant.embedder).set_params(seed=seed), entrant.method)
            preload = (self.name, entrant.name), partial(job.rehearse, threads=1)
            what = f"{entrant.name}, seed {seed}"
            runs.append(self._run(isolator, what, entrant.key(job.embedder), job, preload))
            if "error" in runs[-1]:  # a mean of the seeds that survive would flatter the method
                yield from self._failed(entrant.name, entrant.group, runs[-1]["error"])
                return
        costs = pd.DataFrame(runs, columns=["seconds", "peak_mib", "epochs"])
        cost = {**costs.mean(), "peak_mib": costs["peak_mib"].max()}
        cost |= {"planned_epochs": plan.epochs, "budget": plan.seconds or np.nan}
        for row in pool([[Row(**row) for row in run["rows"]] for run in runs]):
            yield self._line(replace(row, name=entrant.name), entrant.group) | cost

    def score_baselines(
        self, isolator: Isolator, threads: int | None, directed: bool | None
    ) -> Iterator[dict[str, Any]]:
        job = partial(score_baselines, self.problem, threads, directed)
        run = self._run(isolator, "baselines", {"directed": directed}, job)
        if "error" in run:
            yield from self._failed("baselines", "baseline", run["error"])
        yield from (self._line(Row(**row), "baseline") for row in run.get("rows", ()))

    def _run(
        self, isolator: Isolator, what: str, key: dict[str, Any], job: Job, preload: Preload | None = None
    ) -> dict[str, Any]:
        asked = {"problem": self.problem.digest, "protocol": self.problem.protocol}
        record = Record(self.folder, f"{self.name}-{what}", asked | key)
        if is_new := (run := record.read()) is None:
            try:
                run = record.write(isolator.run(job, preload))
            except TrainingError as error:
                log.warning("%s, %s failed. %s", self.name, what, error)
                return {"error": str(error)}
        assert run is not None
        for level, message in run["messages"]:
            if message not in self.said:
                self.said.add(message)
                log.log(level, "%s", message)
        first, outcome = Row(**run["rows"][0]), "done"
        if "seconds" in run:
            outcome = f"{first.metric} {shown(first.mean)} in {run['seconds']:.1f} s"
        log.info("%s, %s: %s.", self.name, what, outcome if is_new else "kept from an earlier run")
        return run

    def _line(self, row: Row, group: str) -> dict[str, Any]:
        place = {"dataset": self.name, "kind": self.kind, "label": row.label, "metric": row.metric}
        scores = {"mean": row.mean, "std": row.std if row.scores else np.nan, "runs": len(row.scores)}
        return place | {"row": row.name, "group": group, **scores, "validation": row.validation, "error": ""}

    def _failed(self, name: str, group: str, error: str) -> Iterator[dict[str, Any]]:
        for metric, label in self.problem.headings:
            yield self._line(Row(name, metric, label, ()), group) | {"error": error}
