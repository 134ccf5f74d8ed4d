"""`graphpae finetune`."""

import json
import logging
import time
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from graphpae.cli import evaluate, options
from graphpae.cli.groups import Files, Training, with_groups
from graphpae.config.resolve import parse_settings, read_settings
from graphpae.errors import InputError, SettingError, suggest

log = logging.getLogger(__name__)
_TASKS = ("auto", "classification", "regression")


@with_groups()
def finetune(
    *,
    files: Files,
    dataset: options.DatasetName = None,
    label: evaluate.Labels = None,
    save_model: Annotated[Path | None, Option(metavar="DIR", help="Save the model, for `predict`.")] = None,
    model: Annotated[
        Path | None,
        Option(metavar="DIR", help="Start from a model that `embed` saved, without pre-training."),
    ] = None,
    from_scratch: Annotated[
        bool, Option("--from-scratch", help="Pre-train nothing, and train only the network.")
    ] = False,
    ensemble: Annotated[
        int, Option(metavar="N", min=1, max=100, help="Train N times, and give each prediction a spread.")
    ] = 1,
    epochs: Annotated[
        int | None, Option(help="The most passes over the labels. Pre-training's are --set train.epochs=N.")
    ] = None,
    task: Annotated[str, Option(metavar="|".join(_TASKS), help="By default each column decides.")] = "auto",
    metric: evaluate.Metric = None,
    split: evaluate.SplitChoice = None,
    refit: Annotated[
        bool, Option("--refit", help="After scoring, train again with the test rows too, and save that.")
    ] = False,
    baselines: evaluate.Baselines = True,
    ignore: options.Ignore = None,
    training: Training,
    as_json: options.Json = False,
) -> None:
    """Learn to predict labels, and score that on held-out rows beside simple baselines."""
    started, data = time.monotonic(), files.or_dataset(dataset)
    if task not in _TASKS:
        raise SettingError(f"Unknown task {task!r}. {suggest(task, _TASKS)}")
    _check_output(save_model, model, refit)

    from graphpae.evaluation.columns import with_labels
    from graphpae.finetuning.estimators import finetuner_class
    from graphpae.finetuning.trial import Trial
    from graphpae.report.table import print_scores

    chosen: dict[str, Any] = vars(training) | {"epochs": epochs, "model": model, "from_scratch": from_scratch}
    config = chosen.pop("config")
    chosen["settings"] = (read_settings(config) if config else {}) | parse_settings(training.settings or ())
    estimator = finetuner_class(data.kind)(**chosen, ensemble=ensemble, verbose=True)
    with estimator.running():
        recipe, subject = estimator.recipe(), with_labels(evaluate.read_subject(data), label or None)
        trial = Trial.run(recipe, subject, ignore or (), task=task, metric=metric, split=split)
        _log_parts(trial)
        if save_model is not None:
            (trial.refitted() if refit else trial.predictor).save(save_model)
            log.info("Saved the model in %s, after %.1f s.", save_model, time.monotonic() - started)
        evaluation = trial.evaluation(baselines)
    if as_json:
        run = {"model": save_model and str(save_model), "seconds": round(time.monotonic() - started, 3)}
        print(json.dumps(evaluation.as_dict() | run))
    else:
        print_scores(evaluation)


def _check_output(save_model: Path | None, model: Path | None, refit: bool) -> None:
    from graphpae.io.model_folder import check_model_path

    if save_model is None:
        if refit:
            raise InputError("--refit changes only the saved model. Add --save-model DIR, or leave it out.")
    elif model is not None and model.resolve() == save_model.resolve():
        raise InputError(f"Saving in {save_model} would replace the base model. Choose another name.")
    else:
        check_model_path(save_model)


def _log_parts(trial: Any) -> None:
    from graphpae.evaluation.metrics import METRICS
    from graphpae.evaluation.results import shown
    from graphpae.graph.table import some

    for part, rows in trial.parts.items() if len(trial.parts) > 1 else ():
        scores = some((f"{METRICS[row.metric].title} {shown(row.mean)} ({row.label})" for row in rows), 4)
        log.info(
            "The share of the %s is %.0f%%; alone: %s.", part, 100 * trial.predictor.shares[part], scores
        )
