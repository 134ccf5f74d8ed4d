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


class Tuning(Network):
    """Keeps a moving average of its weights, and ends as the latest one that was not clearly worse.

    On a few validation rows the least error often falls early, by luck. So a later average is kept unless
    its error exceeds the least by more than chance would explain.

    Args:
        judge: Gives a network's error on each of the `judged` validation rows.
    """

    steps_between_checks = 5  # at least; a whole graph's epoch is one step
    steps: Tensor
    checked_at: Tensor
    least_errors: Tensor
    progress: Tensor  # now, and when `best` was kept

    def __init__(
        self,
        encoder: Encoder,
        config: FinetuneConfig,
        tasks: Sequence[Task],
        beside: int,
        judge: Callable[[Network], np.ndarray],
        judged: int,
    ) -> None:
        super().__init__(encoder, config, tasks, beside)
        self.judge, self.average, self.best = judge, self.twin(), self.twin()
        self.register_buffer("steps", torch.tensor(0))
        self.register_buffer("checked_at", torch.tensor(0))
        self.register_buffer("least_errors", torch.zeros(judged))
        self.register_buffer("progress", torch.zeros(2))

    def after_step(self, progress: float) -> None:
        torch._foreach_lerp_(self.average.tensors, self.tensors, 1 / (1 + _AVERAGED_SHARE * int(self.steps)))
        self.steps += 1
        self.progress[0] = progress

    def after_epoch(self, losses: dict[str, float]) -> bool:
        if self.steps - self.checked_at >= self.steps_between_checks:
            self._check()
        return bool(
            self.checked_at == self.steps and self.progress[0] - self.progress[1] > self.config.patience
        )

    def after_training(self) -> None:
        if self.steps > self.checked_at:
            self._check()
        torch._foreach_copy_(self.tensors, self.best.tensors)

    def _check(self) -> None:
        if len(self.least_errors) < 2 or self._is_good(
            torch.tensor(self.judge(self.average)).to(self.least_errors)
        ):
            self.progress[1] = self.progress[0]
            torch._foreach_copy_(self.best.tensors, self.average.tensors)
        self.checked_at.copy_(self.steps)

    def _is_good(self, errors: Tensor) -> bool:
        excess = errors - self.least_errors
        if not self.checked_at or excess.mean() <= 0:
            self.least_errors.copy_(errors)
            return True
        return bool(excess.mean() <= self.config.doubt * excess.std() / len(excess) ** 0.5)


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

    def judge(network: Network) -> np.ndarray:
        wrong = errors(lesson.tasks, network.outputs(checker, rows), checked)
        return np.sum([np.square(own).sum(axis=1) / max(count, 1) for own, count in wrong], axis=0)

    encoder = build_method(config, base.method.encoder.shape).encoder
    if not from_scratch:
        encoder.load_state_dict(base.method.encoder.state_dict())
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(config.train.seed)
        tuning = Tuning(encoder, own, lesson.tasks, beside.shape[1], judge, len(checked)).to(device)
    # A checkpoint is filed under the untrained state, which must so hold all that decides the result.
    tuning.register_buffer("answers", torch.tensor(np.c_[lesson.validation, checked], device=device))
    if graph.offsets is not None:
        tuning.head.usual_size.fill_(max(np.diff(graph.offsets)[lesson.train].mean(), 1))
    elif not loader.steady:  # A check passes over the whole graph, and a step only over a sample.
        tuning.steps_between_checks = max(tuning.steps_between_checks, own.epochs // 4)
    epochs = sum(1 for _ in with_progress(train(tuning, loader, config.train), own.epochs, "Epochs", verbose))
    if epochs < own.epochs:
        log.info("The network stopped after %d of %d epochs.", epochs, own.epochs)
    return SavedNetwork.of(tuning)
