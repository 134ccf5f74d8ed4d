"""From label-free data and a lesson to a predictor: pre-train, fit the parts and weigh them."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from graphpae.config.resolve import flatten
from graphpae.errors import SettingError
from graphpae.estimators.model import Model, level_of
from graphpae.estimators.stages import embed
from graphpae.evaluation.columns import among
from graphpae.finetuning.mixing import NETWORK, PROBE, TREES, mixing_shares
from graphpae.finetuning.predictor import Outputs, Predictor, columns_beside
from graphpae.finetuning.probe import Probe
from graphpae.finetuning.settings import FinetuneConfig, finetune_config, scratch_settings
from graphpae.finetuning.tasks import Lesson
from graphpae.finetuning.trees import Trees
from graphpae.finetuning.tuning import tune_network
from graphpae.kernels.machine import choose_device
from graphpae.methods.base import find_method
from graphpae.views.look import Look

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Start:
    """All that is known before any label is: the base model, and the valid rows' inputs and vectors."""

    base: Model
    look: Look
    vectors: np.ndarray


@dataclass(frozen=True)
class Recipe:
    """Attributes:
    embedder: A fitted one is the base model; otherwise a clone of it is pre-trained on the data.
    settings: Of the group `finetune`, without its name.
    from_scratch: Train only the network, from random weights.
    """

    embedder: Any
    settings: Mapping[str, Any] = field(default_factory=dict)
    from_scratch: bool = False
    ensemble: int = 1
    seed: int = 0

    @classmethod
    def of(
        cls, embedder: Any, settings: Mapping[str, Any], from_scratch: bool, ensemble: int, seed: int
    ) -> "Recipe":
        """Check the settings. A method that needs labels is trained from scratch, by its own preset."""
        if not hasattr(embedder, "model_"):
            config = embedder.resolved_config()
            if find_method(config.method, level_of(embedder.kind))[0].needs_labels:
                from_scratch, settings = True, {**scratch_settings(flatten(config.as_dict())), **settings}
            elif from_scratch:
                settings = {**scratch_settings(flatten(embedder.settings or {})), **settings}
        if not isinstance(ensemble, int | np.integer) or not 1 <= ensemble <= 100:
            raise SettingError(f"The ensemble must be a whole number from 1 to 100, not {ensemble!r}.")
        own = FinetuneConfig.of(settings)
        if not (own.epochs or own.probe or own.trees):
            raise SettingError(
                "With 0 epochs, no probe and no trees there is nothing to train. Raise --epochs."
            )
        return cls(embedder, settings, from_scratch, int(ensemble), seed)

    def refuse_columns(self, hidden: Sequence[str]) -> None:
        """Raise if the base model was trained with one of these columns as a feature."""
        if hasattr(self.embedder, "model_"):
            self.embedder.refuse_columns(among(self.embedder.feature_columns_, hidden))

    def start(self, data: Any) -> Start:
        """Pre-train on a Network, SMILES or a Collection without label columns, or apply the base model."""
        embedder = self.embedder
        if not hasattr(embedder, "model_"):
            embedder = clone(embedder)
            if self.from_scratch:
                own = FinetuneConfig.of(self.settings)
                embedder.set_params(epochs=0)
                if embedder.kind != "nodes" and not (own.beside or own.probe or own.trees):
                    embedder.set_params(readout__blend=False)  # Only a node's views feed its encoder.
            look, vectors = embedder.fit_look(data)
            if self.from_scratch and embedder.kind == "nodes":  # With no epochs, nothing chose to sample.
                planned = embedder.set_params(epochs=1).planned_config(
                    data, look.graph.features, streamed=True
                )
                embedder.model_.config = replace(planned, train=replace(planned.train, epochs=0))
        elif (
            embedder.kind == "molecules"
        ):  # The encoder transfers; the views are better fitted on these molecules.
            look, vectors = (embedder := clone(embedder)).fit_look(data, self.embedder.model_)
        else:
            look = embedder.look(data)
            vectors = embed(embedder.model_, look, choose_device(embedder.device))
        return Start(embedder.model_, look, vectors)

    def fit(self, start: Start, lesson: Lesson, use_validation: bool = False) -> tuple[Predictor, Outputs]:
        """Return the predictor, and its parts' outputs for the valid rows.

        Args:
            use_validation: Once the shares are chosen, fit the probe and the trees on those rows too.
                The outputs are from before that.
        """
        base, look, lesson = start.base, start.look, lesson.among(start.look.valid)
        own = finetune_config(base.kind, len(lesson.labels), len(lesson.train), self.settings)
        device = choose_device(self.embedder.device)
        members, beside = self._plain_parts(start, lesson, own), columns_beside(look, start.vectors, own)
        for member in range(self.ensemble if own.epochs else 0):
            how = "Training from scratch" if self.from_scratch else "Fine-tuning"
            log.info("%s%s.", how, f", network {member + 1} of {self.ensemble}" * (self.ensemble > 1))
            options = {"from_scratch": self.from_scratch, "verbose": self.embedder.verbose}
            network = tune_network(
                base, look.graph, beside, lesson, own, self._seed(member), device, **options
            )
            members.setdefault(NETWORK, {})[str(member)] = network
        if not members:
            raise SettingError(
                "These data have no columns for trees, and all else is left out. Raise --epochs."
            )
        predictor = Predictor(base, own, lesson.tasks, members, {}, self.ensemble)
        outputs = predictor.part_outputs(look, device, start.vectors)
        checked = {part: rows[:, lesson.validation].mean(axis=0) for part, rows in outputs.items()}
        shares = mixing_shares(checked, lesson)
        if use_validation:
            whole = replace(lesson, train=np.r_[lesson.train, lesson.validation], validation=lesson.train[:0])
            members = members | self._plain_parts(start, whole, own)
        return replace(predictor, members=members, shares=shares), outputs

    def _plain_parts(self, start: Start, lesson: Lesson, own: FinetuneConfig) -> dict[str, dict[str, Any]]:
        parts: dict[str, dict[str, Any]] = (
            {PROBE: {"0": Probe.fit(start.vectors, lesson)}} if own.probe else {}
        )
        for member in range(self.ensemble if own.trees else 0):
            if trees := Trees.fit(start.look.blocks, lesson, own.trees, self._seed(member)):
                parts.setdefault(TREES, {})[str(member)] = trees
        return parts

    def _seed(self, member: int) -> int:
        """Runs with neighbouring seeds share no member."""
        return int(np.random.default_rng([self.seed, member]).integers(2**32))
