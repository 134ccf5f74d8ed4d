"""Searching settings on validation data, with Optuna."""

import json
import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from optuna.trial import TrialState
from sklearn.base import clone
from sqlalchemy.exc import SQLAlchemyError

from graphpae.config.resolve import flatten
from graphpae.config.settings import Config
from graphpae.datasets.dataset import Split
from graphpae.errors import InputError, SettingError, TrainingError
from graphpae.evaluation.metrics import METRICS
from graphpae.evaluation.notes import repeats_silenced
from graphpae.evaluation.problem import Problem

log = logging.getLogger(__name__)

_MOST_FAILURES = 50
_PARTS = {
    "nodes": ("encoder", "context", "features", "hops", "neighbours", "communities", "twins", "degrees"),
    "molecules": ("encoder", "descriptors", "nearness"),
    "graphs": ("encoder", "features", "degrees"),
}


def search_space(kind: str, config: Config, fixed: set[str]) -> dict[str, BaseDistribution]:
    """Ranges around the starting settings. Those that the user has set stay as they are."""
    start = flatten(config.as_dict())
    choices = {
        "encoder.layers": (1, 2, 3, 4),
        "encoder.dropout": (0.0, 0.3, 0.6),
        "method.mask_ratio": (0.25, 0.5, 0.75),
        "method.position_loss_weight": (0.001, 0.01, 0.1, 1.0),
    }
    space: dict[str, BaseDistribution] = {
        name: CategoricalDistribution(sorted({start[name], *own}))
        for name, own in choices.items()
        if name in start
    }
    scaled = ["train.lr", *(f"blend.{part}" for part in _PARTS[kind] if config.readout.blend)]
    for name in scaled:
        if start[name]:
            reach = 4 if name == "train.lr" else 10
            space[name] = FloatDistribution(start[name] / reach, start[name] * reach, log=True)
    return {name: own for name, own in space.items() if name not in fixed}


def tune(
    problem: Problem, embedder: Any, storage: Path, seconds: float, trials: int | None = None
) -> dict[str, Any]:
    """Search until the time or the trials run out, and return the best trial's settings and score.

    The first trial takes the starting settings. Trials are kept in `storage`, and count toward `trials`
    in a later search on the same data, labels, splits and starting settings.
    """
    deadline, config = time.monotonic() + seconds, embedder.resolved_config()
    problem = replace(problem, splits=_without_test_rows(problem.splits))
    start = flatten(config.as_dict())
    space = search_space(embedder.kind, config, set(given := flatten(embedder.settings or {})))
    if "train.fanout" not in given and not config.train.fanout:
        del start["train.fanout"]  # naming it would keep a large graph from being sampled
    asked = (problem.protocol, start, sorted(space), embedder.get_params().get("directed"))
    name = joblib.hash((problem.digest, asked))
    study = _open_study(storage, name)
    if not _finished(study):
        study.enqueue_trial({key: start[key] for key in space})
    longest, failures = 0.0, 0
    while not (done := _finished(study)) or (
        len(done) < (trials or np.inf) and time.monotonic() + longest < deadline
    ):
        study.sampler = optuna.samplers.TPESampler(seed=(config.train.seed + len(study.trials)) % 2**32)
        trial, began = study.ask(space), time.monotonic()
        candidate = clone(embedder).set_params(settings=start | trial.params, verbose=False)
        try:
            with repeats_silenced():
                rows = problem.score(candidate.fit_transform(problem.data))
        except (SettingError, TrainingError) as error:  # a method may refuse a depth, say
            if not done:
                raise
            study.tell(trial, state=TrialState.FAIL)
            log.info("A trial failed: %s", error)
            if (failures := failures + 1) == _MOST_FAILURES:
                break
            continue
        scores = [row for row in rows if np.isfinite(row.validation)]
        if not scores:
            raise InputError(
                "No label can be scored on the validation rows. Give more labels, or another --split."
            )
        trial.set_user_attr("scores", [[row.label, row.metric, row.validation] for row in scores])
        # Errors count by their ratios, so that no label's unit decides the search.
        merits = [
            r.validation if METRICS[r.metric].higher_is_better else -np.log(r.validation + 1e-12)
            for r in scores
        ]
        study.tell(trial, float(np.mean(merits)))
        longest = max(longest, time.monotonic() - began)
        shown = ", ".join(f"{row.metric} {row.validation:.4f}" for row in scores)
        log.info(
            "Trial %d: validation %s%s.",
            len(done) + 1,
            shown,
            " (best)" * (study.best_trial.number == trial.number),
        )
    best = study.best_trial
    scored = {"start": done[0].user_attrs["scores"], "best": best.user_attrs["scores"]}
    return {"trials": len(done), "validation": scored, "settings": start | best.params}


def _without_test_rows(splits: Sequence[Split]) -> list[Split]:
    """Keep the first split's test rows out of every split, so that they can judge the result."""
    held = splits[0].test
    return [
        Split(np.setdiff1d(own.train, held), np.setdiff1d(own.validation, held), held[:0]) for own in splits
    ]


def as_toml(settings: dict[str, Any]) -> str:
    return "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())


def _open_study(storage: Path, name: str) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        return optuna.create_study(
            storage=f"sqlite:///{storage.resolve()}",
            study_name=name,
            direction="maximize",
            load_if_exists=True,
        )
    except (SQLAlchemyError, optuna.exceptions.OptunaError) as error:
        raise InputError(
            f"{storage} does not hold a search that can be resumed. Delete it to start anew."
        ) from error


def _finished(study: optuna.Study) -> list[optuna.trial.FrozenTrial]:
    return study.get_trials(states=[TrialState.COMPLETE])
