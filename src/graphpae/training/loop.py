"""The one training loop."""

import math
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Protocol

import numpy as np
import torch

from graphpae.config.settings import TrainConfig
from graphpae.errors import TrainingError
from graphpae.kernels.batch import Batch
from graphpae.kernels.machine import choose_dtype, reusing_memory
from graphpae.methods.base import Method
from graphpae.nn.step import Step


class Loader(Protocol):
    @property
    def device(self) -> torch.device: ...

    @property
    def steady(self) -> bool: ...

    def __len__(self) -> int: ...

    def shuffled(self, rng: np.random.Generator) -> Iterable[Batch]: ...


def train(method: Method, loader: Loader, config: TrainConfig) -> Iterator[dict[str, float]]:
    """Train in place, yielding each epoch's mean loss terms."""
    if not config.epochs:
        return
    device, dtype = loader.device, choose_dtype(config.precision, loader.device)
    optimiser = torch.optim.Adam(
        method.parameter_groups(), config.lr, weight_decay=config.weight_decay, fused=True
    )
    steps, started = min(len(loader), config.epoch_steps or len(loader)), time.monotonic()
    with reusing_memory():
        for epoch in range(config.epochs):
            shuffler = np.random.default_rng([config.seed, epoch])
            rng = torch.Generator(device).manual_seed(int(shuffler.integers(2**62)))
            sums: dict[str, torch.Tensor] = {}
            method.train()
            for index, batch in enumerate(islice(loader.shuffled(shuffler), steps)):
                spent = (time.monotonic() - started) / config.seconds if config.seconds else 0
                progress = min(max((epoch + index / steps) / config.epochs, spent), 1)
                decay = (1 + math.cos(math.pi * progress)) / 2 if config.schedule == "cosine" else 1
                for group in optimiser.param_groups:
                    group["lr"] = config.lr * decay * group.get("lr_factor", 1)
                with torch.enable_grad():
                    losses = method(batch, Step(dtype, rng, loader.steady, progress))
                    torch.stack(list(losses.values())).sum().backward()
                if config.clip:
                    torch.nn.utils.clip_grad_norm_(method.parameters(), config.clip)
                optimiser.step()
                optimiser.zero_grad()
                with torch.no_grad():
                    method.after_step(progress)
                sums = {name: loss.detach() + sums.get(name, 0) for name, loss in losses.items()}
                if spent >= 1:
                    break
            means = {name: float(total) / (index + 1) for name, total in sums.items()}
            if not math.isfinite(sum(means.values())):
                raise TrainingError(
                    f"The loss diverged in epoch {epoch + 1}. Lower 'train.lr' from {config.lr:g}."
                )
            with torch.no_grad():
                enough = method.after_epoch(means)
            yield means
            if enough or spent >= 1:
                break
    with torch.no_grad():
        method.after_training()
