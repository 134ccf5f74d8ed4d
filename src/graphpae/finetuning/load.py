"""Opening a saved model of any kind."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from graphpae.estimators.load import embedder_class
from graphpae.estimators.model import Model
from graphpae.io.model_folder import read_model


def load(folder: str | os.PathLike[str], **params: Any) -> Any:
    """Open a saved model as a fitted estimator. `params` are such as `threads` and `device`.

    A fine-tuned model becomes a classifier, a regressor or, with labels of both sorts, a predictor.
    """
    description, arrays = read_model(Path(folder))
    if "predictor" not in description:
        model = Model.of_state(description, arrays, Path(folder))
        return embedder_class(model.kind).of_model(model, str(folder), **params)

    from graphpae.finetuning.estimators import finetuner_class
    from graphpae.finetuning.predictor import Predictor

    predictor = Predictor.of_state(description, arrays, Path(folder))
    sorts = {"classification" if task.classes else "regression" for task in predictor.tasks}
    own: dict[str, Any] = {"settings": {"finetune": asdict(predictor.config)}, "ensemble": predictor.ensemble}
    estimator = finetuner_class(predictor.base.kind, sorts.pop() if len(sorts) == 1 else "auto")(
        **own | params
    )
    estimator.predictor_ = predictor
    return estimator
