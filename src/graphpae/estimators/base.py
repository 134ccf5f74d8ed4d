"""What the three estimators share."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from graphpae.config.resolve import flatten, resolve
from graphpae.config.settings import Config, Kind
from graphpae.errors import InputError, SettingError
from graphpae.estimators.model import Model, level_of
from graphpae.graph.table import find_name
from graphpae.kernels.machine import choose_device, using_threads
from graphpae.methods.base import find_method
from graphpae.training.progress import showing_messages
from graphpae.training.retention import one_job


class Embedder(BaseEstimator):
    """Learns vectors without labels. Parameters are stored as given, and checked in `fit`.

    Args:
        preset: Such as "paper/chameleon"; None is the default recipe.
        method: A registered method's name.
        epochs: Passes over the data; 0 leaves the encoder untrained.
        seed: The same seed, input and machine give the same vectors. None is the preset's, 0.
        settings: Overrides, such as {"train.lr": 0.01}. `set_params(train__lr=0.01)` adds to them.
        threads: None leaves it to torch, which takes every core.
        max_memory: Such as "8G", for the whole process; None takes what is free.
        device: "auto", "cpu" or "cuda".
        verbose: Print what was found, and progress.
    """

    kind: ClassVar[Kind]
    model_: Model

    def __init__(
        self,
        preset: str | None = None,
        *,
        method: str | None = None,
        epochs: int | None = None,
        seed: int | None = None,
        settings: Mapping[str, Any] | None = None,
        threads: int | None = None,
        device: str = "auto",
        max_memory: str | float | None = None,
        verbose: bool = False,
    ) -> None:
        self.preset, self.method, self.epochs, self.seed, self.settings = (
            preset,
            method,
            epochs,
            seed,
            settings,
        )
        self.threads, self.device, self.max_memory, self.verbose = threads, device, max_memory, verbose

    def set_params(self, **params: Any) -> Self:
        """Also take settings as `group__name`, so that a grid search can vary them."""
        nested = {key.replace("__", "."): params.pop(key) for key in list(params) if "__" in key}
        super().set_params(**params)
        if nested:
            self.settings = flatten(self.settings or {}) | nested
        return self

    def resolved_config(self) -> Config:
        """Merge and check all settings, as `fit` will."""
        if not isinstance(self.settings or {}, Mapping):
            raise SettingError(
                f"settings must be a dict such as {{'train.lr': 0.01}}, not {self.settings!r}."
            )
        flags = {"method.name": self.method, "train.epochs": self.epochs, "train.seed": self.seed}
        given = {key: value for key, value in flags.items() if value is not None}
        config = resolve(self.kind, self.preset, flatten(self.settings or {}) | given)
        _, own = find_method(config.method, level_of(self.kind))
        return replace(config, method={"name": config.method["name"].lower(), **asdict(own)})

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the fitted model to a new folder, or over an earlier model."""
        self._fitted().save(Path(folder))

    @classmethod
    def load(cls, folder: str | os.PathLike[str], **params: Any) -> Self:
        """Open a saved model. `params` are such as `threads` and `device`."""
        return cls.of_model(Model.load(Path(folder)), str(folder), **params)

    @classmethod
    def of_model(cls, model: Model, name: str, **params: Any) -> Self:
        if model.kind != cls.kind:
            raise InputError(
                f"{name} is a model of {model.kind}, so it cannot embed {cls.kind}. Train one for them."
            )
        embedder = cls(settings=flatten(model.config.as_dict()), **params)
        embedder.model_ = model
        return embedder

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array([f"dim_{index}" for index in range(self._fitted().width)], object)

    @property
    def config_(self) -> Config:
        return self.model_.config

    @property
    def history_(self) -> dict[str, list[float]]:
        """Each loss term, by epoch."""
        return self.model_.history

    @property
    def eigenvalues_(self) -> np.ndarray:
        """The lowest Laplacian eigenvalues of the largest component."""
        return self.model_.eigenvalues

    @property
    def feature_columns_(self) -> list[str]:
        """The names of the user's columns that feed the model."""
        return [column.name for encoder in self.model_.columns.values() for column in encoder.columns or []]

    def refuse_columns(self, names: Iterable[str]) -> None:
        """Raise if the fitted model takes any of these columns as a feature."""
        if used := find_name(names, self.feature_columns_):
            raise InputError(
                f"The model uses the column {used!r} as a feature. Train again with --label {used}."
            )

    def _fitted(self) -> Model:
        check_is_fitted(self, "model_")
        return self.model_

    @contextmanager
    def _running(self) -> Iterator[torch.device]:
        with using_threads(self.threads), showing_messages(self.verbose), one_job():
            yield choose_device(self.device)
