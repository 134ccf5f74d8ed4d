"""The one training loop."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

from graphpae.config.settings import TrainConfig
from graphpae.errors import TrainingError
from graphpae.kernels.batch import Batch
from graphpae.kernels.machine import choose_dtype, reusing_memory
from graphpae.kernels.team import averaged, once, team
from graphpae.loaders.prefetch import prefetched
from graphpae.loaders.whole import WholeLoader
from graphpae.methods.base import Method
from graphpae.nn.aside import second_lane
from graphpae.nn.step import Step
from graphpae.training.checkpoint import Checkpoint, Progress


def train(method: Method, loader: WholeLoader, config: TrainConfig) -> Iterator[dict[str, float]]:
    """Train in place, yielding each epoch's mean loss terms. An interrupted run resumes by itself."""
    if not config.epochs:
        return
    trainer = Trainer(method, loader, config)
    data = (loader.graph, loader.positions.vectors, loader.positions.distances)
    run = (config, data, type(loader).__name__, str(trainer.dtype), loader.device.type)
    # A run against the clock has no one result to resume to.
    checkpoint = Checkpoint(method, trainer.optimiser, run, wanted=not config.seconds)
    progress = checkpoint.restore()
    yield from list(progress.history)
    in_lanes = method.works_aside and loader.graph.offsets is not None and loader.device.type == "cpu"
    with reusing_memory(), second_lane(in_lanes and team().size == 1) as helper:
        while not progress.finished:
            for _ in trainer.steps(progress, helper):
                checkpoint.save_if_due(progress)
            yield trainer.end_epoch(progress)
    checkpoint.finish(progress)
    with torch.no_grad():
        method.after_training()
    if team().size > 1:
        for buffer in method.buffers():
            torch.distributed.broadcast(buffer, 0)


class Trainer:
    def __init__(self, method: Method, loader: WholeLoader, config: TrainConfig) -> None:
        self.method, self.loader, self.config = method, loader, config
        self.dtype, self.rng = choose_dtype(config.precision, loader.device), torch.Generator(loader.device)
        self.optimiser = torch.optim.Adam(
            method.parameter_groups(), config.lr, weight_decay=config.weight_decay, fused=True
        )
        self.model: nn.Module = method
        if team().size > 1:
            self.model = nn.parallel.DistributedDataParallel(method, find_unused_parameters=True)
        self.started = time.monotonic()

    def steps(self, progress: Progress, helper: Executor | None) -> Iterator[None]:
        """Take the steps that are left of the present epoch, yielding after each."""
        config, loader, epoch = self.config, self.loader, len(progress.history)
        count = min(len(loader), config.epoch_steps or len(loader))
        shuffler = np.random.default_rng([config.seed, epoch])
        seed = int(shuffler.integers(2**62)) + team().rank
        self.method.train()
        for batch in prefetched(islice(loader.shuffled(shuffler), progress.steps, count), loader.device):
            spent = self._share_of_time()
            done = min(max((epoch + progress.steps / count) / config.epochs, spent), 1)
            self.rng.manual_seed(seed + progress.steps * team().size)
            losses = self.gradients(batch, Step(self.dtype, self.rng, loader.steady, done, helper))
            self._update(done)
            progress.sums = {
                name: loss.detach() + progress.sums.get(name, 0) for name, loss in losses.items()
            }
            progress.steps += 1
            yield
            if spent >= 1:
                break

    def gradients(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        """Leave the gradients, averaged over the team, in the parameters. Returns the loss terms."""
        with torch.enable_grad():
            losses = self.model(batch, step)
            torch.stack(list(losses.values())).sum().backward()
        return losses

    @torch.no_grad()
    def end_epoch(self, progress: Progress) -> dict[str, float]:
        config, sums = self.config, averaged(torch.tensor(list(map(float, progress.sums.values()))))
        means = {
            name: total / progress.steps for name, total in zip(progress.sums, sums.tolist(), strict=True)
        }
        progress.history.append(means)
        progress.steps, progress.sums = 0, {}
        if not math.isfinite(sum(means.values())):
            raise TrainingError(
                f"The loss diverged in epoch {len(progress.history)}. Lower 'train.lr' from {config.lr:g}."
            )
        enough = self.method.after_epoch(means)
        progress.finished = enough or len(progress.history) == config.epochs or self._share_of_time() >= 1
        return means

    @torch.no_grad()
    def _update(self, done: float) -> None:
        config = self.config
        decay = (1 + math.cos(math.pi * done)) / 2 if config.schedule == "cosine" else 1
        for group in self.optimiser.param_groups:
            group["lr"] = config.lr * decay * group.get("lr_factor", 1)
        if config.clip:
            nn.utils.clip_grad_norm_(self.method.parameters(), config.clip)
        self.optimiser.step()
        self.optimiser.zero_grad()
        self.method.after_step(done)

    def _share_of_time(self) -> float:
        seconds = self.config.seconds
        return once(lambda: (time.monotonic() - self.started) / seconds) if seconds else 0
