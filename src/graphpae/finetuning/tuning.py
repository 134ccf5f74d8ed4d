"""Training a network on labels, through the one loop."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from graphpae.estimators.model import Model
from graphpae.estimators.stages import make_loader
from graphpae.finetuning.network import Network, SavedNetwork
from graphpae.finetuning.settings import FinetuneConfig, training_config
from graphpae.finetuning.tasks import Lesson, Task, errors
from graphpae.graph.graph import Graph
from graphpae.graph.slicing import take_graphs
from graphpae.loaders.whole import WholeLoader
from graphpae.methods.build import build_method
from graphpae.nn.encoder import Encoder
from graphpae.training.loop import train
from graphpae.training.progress import with_progress

log = logging.getLogger(__name__)
_AVERAGED_SHARE = 0.1  # of the steps so far
_STEPS_BETWEEN_CHECKS = 5  # at least; a whole graph's epoch is one step


class Tuning(Network):
    """Keeps a moving average of its weights, and ends as the average that had the least validation error.

    A few validation rows judge single steps by their luck; averages differ less, and predict better.
    """

    steps: Tensor
    checked_at: Tensor
    least_error: Tensor
    progress: Tensor  # now, and when the error was least

    def __init__(
        self,
        encoder: Encoder,
        config: FinetuneConfig,
        tasks: Sequence[Task],
        beside: int,
        judge: Callable[[Network], float],
    ) -> None:
        super().__init__(encoder, config, tasks, beside)
        self.judge, self.average, self.best = judge, self.twin(), self.twin()
        self.register_buffer("steps", torch.tensor(0))
        self.register_buffer("checked_at", torch.tensor(0))
        self.register_buffer("least_error", torch.tensor(torch.inf))
        self.register_buffer("progress", torch.zeros(2))

    def after_step(self, progress: float) -> None:
        torch._foreach_lerp_(
            self.average.tensors(), self.tensors(), 1 / (1 + _AVERAGED_SHARE * int(self.steps))
        )
        self.steps += 1
        self.progress[0] = progress

    def after_epoch(self, losses: dict[str, float]) -> bool:
        if self.steps - self.checked_at >= _STEPS_BETWEEN_CHECKS:
            self._check()
        return bool(self.progress[0] - self.progress[1] > self.config.patience)

    def after_training(self) -> None:
        if self.steps > self.checked_at:
            self._check()
        torch._foreach_copy_(self.tensors(), self.best.tensors())

    def _check(self) -> None:
        self.checked_at.copy_(self.steps)
        # Without validation labels every error is 0, and the last average wins.
        if (error := self.judge(self.average)) <= self.least_error:
            self.least_error.fill_(error)
            self.progress[1] = self.progress[0]
            torch._foreach_copy_(self.best.tensors(), self.average.tensors())


def with_labels(loader: WholeLoader, labels: np.ndarray, beside: np.ndarray) -> WholeLoader:
    """Give a loader of the same graph and positions whose batches carry a network's context."""
    return replace(loader, graph=replace(loader.graph, context=np.hstack([labels, beside])))


def tune_network(
    base: Model,
    graph: Graph,
    beside: np.ndarray,
    lesson: Lesson,
    own: FinetuneConfig,
    seed: int,
    device: torch.device,
    *,
    from_scratch: bool = False,
    verbose: bool = False,
) -> SavedNetwork:
    """Train a copy of the base model's encoder, or a new one like it, under a new head.

    Args:
        beside: More inputs of the head: float32, a row for each node or graph and any number of columns.
    """
    config, checked, rows = training_config(base.config, own, seed), lesson.labels[lesson.validation], None
    load = partial(make_loader, config=config, device=device, training=False)
    if graph.offsets is None:
        taught = np.full_like(lesson.labels, np.nan)
        taught[lesson.train] = lesson.labels[lesson.train]
        loader = checker = with_labels(load(graph), taught, beside)
        rows = torch.tensor(lesson.validation, device=device)
    else:
        loader, checker = (
            with_labels(load(take_graphs(graph, part)[0]), lesson.labels[part], beside[part])
            for part in (lesson.train, lesson.validation if len(checked) else lesson.train[:1])
        )

    def judge(network: Network) -> float:
        wrong = errors(lesson.tasks, network.outputs(checker, rows), checked) if len(checked) else ()
        return float(sum(np.square(own).sum(axis=1).mean() for own in wrong))

    encoder = build_method(config, base.method.encoder.shape).encoder
    if not from_scratch:
        encoder.load_state_dict(base.method.encoder.state_dict())
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(config.train.seed)
        tuning = Tuning(encoder, own, lesson.tasks, beside.shape[1], judge).to(device)
    # A checkpoint is filed under the untrained state, which must so hold all that decides the result.
    tuning.register_buffer("answers", torch.tensor(np.c_[lesson.validation, checked], device=device))
    if graph.offsets is not None:
        tuning.head.usual_size.fill_(max(np.diff(graph.offsets)[lesson.train].mean(), 1))
    epochs = sum(1 for _ in with_progress(train(tuning, loader, config.train), own.epochs, "Epochs", verbose))
    if epochs < own.epochs:
        log.info("The network stopped after %d of %d epochs.", epochs, own.epochs)
    return SavedNetwork.of(tuning)
