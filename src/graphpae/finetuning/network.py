"""An encoder under a head that predicts the tasks."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from graphpae.finetuning.settings import FinetuneConfig
from graphpae.finetuning.tasks import Task
from graphpae.kernels.batch import Batch
from graphpae.loaders.whole import WholeLoader
from graphpae.methods.base import Method
from graphpae.nn.encoder import Encoder
from graphpae.nn.rows import pool, take
from graphpae.nn.step import Step


class Head(nn.Module):
    """Two layers on every encoder layer's states and on some columns beside them.

    Attributes:
        usual_size: Nodes in a training graph, which brings summed states to the scale of their means.
    """

    usual_size: Tensor

    def __init__(self, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.first, self.last = nn.Linear(inputs, hidden), nn.Linear(hidden, outputs)
        self.register_buffer("usual_size", torch.ones(()))

    def forward(self, inputs: Tensor, step: Step, dropout: float) -> Tensor:
        inputs = step.activate(inputs, dropout=dropout)
        hidden = F.silu(step.linear(inputs, self.first.weight, self.first.bias).float())
        return self.last(step.activate(hidden, dropout=dropout))


class Network(Method):
    """A batch's `context` holds a label for each task, and then the columns that the head sees beside."""

    config: FinetuneConfig

    def __init__(self, encoder: Encoder, config: FinetuneConfig, tasks: Sequence[Task], beside: int) -> None:
        super().__init__(encoder, config)
        self.tasks, self.beside, self.poolings = list(tasks), beside, ["mean", "sum"]
        if encoder.shape.level == "node" or config.pooling != "both":
            self.poolings = [config.pooling]
        states = sum(encoder.widths) * len(self.poolings)
        self.head = Head(states + beside, config.hidden, sum(task.width for task in tasks))

    def logits(self, batch: Batch, step: Step, rows: Tensor | None = None) -> Tensor:
        """Give [graphs, C] or, for some distinct nodes or all, [rows, C]."""
        assert batch.context is not None
        if self.encoder.shape.level == "node":
            *earlier, last = self.encoder(batch, step, rows=rows)
            inputs = [*(take(states, rows) for states in earlier), last]
        else:
            sums = torch.cat(
                [pool(states, batch.graph_sizes, "sum") for states in self.encoder(batch, step)], 1
            )
            divisors = {"mean": batch.graph_sizes.clamp_min(1)[:, None], "sum": self.head.usual_size}
            inputs = [sums / divisors[how] for how in self.poolings]
        inputs.append(take(batch.context, rows)[:, len(self.tasks) :])
        return self.head(
            torch.cat([part.to(step.dtype) for part in inputs], 1), step, self.config.head_dropout
        )

    def forward(self, batch: Batch, step: Step) -> dict[str, Tensor]:
        """Average each task's loss over the rows that have its label."""
        assert batch.context is not None
        labels, rows = batch.context[:, : len(self.tasks)], None
        if self.encoder.shape.level == "node":
            # Kernels want a row even where a sampled batch has no label; a gap adds no loss.
            rows = (~labels.isnan().all(1)).nonzero()[:, 0]
            rows = rows if len(rows) else rows.new_zeros(1)
        logits, labels = self.logits(batch, step, rows), take(labels, rows)
        known, labels, losses = ~labels.isnan(), labels.nan_to_num(), []
        error = F.mse_loss if self.config.loss == "squared" else F.l1_loss
        for own, task, truth in zip(self._by_task(logits), self.tasks, labels.T, strict=True):
            if task.classes:
                losses.append(F.cross_entropy(own, truth.long(), reduction="none"))
            else:
                losses.append(error(own[:, 0], truth, reduction="none"))
        return {"labels": ((torch.stack(losses, 1) * known).sum(0) / known.sum(0).clamp_min(1)).mean()}

    @torch.no_grad()
    def outputs(self, loader: WholeLoader, rows: Tensor | None = None) -> np.ndarray:
        """Predict all that the loader holds, or some of a graph's nodes. In float32, like every vector."""
        self.to(loader.device).eval()
        logits = torch.cat([self.logits(batch, Step(), rows) for batch in loader.in_order()])
        by_task = zip(self._by_task(logits), self.tasks, strict=True)
        return torch.cat([own.softmax(1) if task.classes else own for own, task in by_task], 1).cpu().numpy()

    @cached_property
    def tensors(self) -> list[Tensor]:
        """The weights and running statistics, not copied. They are kept, so move the network first."""
        values = (*self.encoder.state_dict().values(), *self.head.state_dict().values())
        return [value for value in values if value.is_floating_point()]

    def twin(self) -> "Network":
        """Copy the encoder and the head into a network that only predicts."""
        return SavedNetwork.of(self).network(self.encoder, self.config, self.tasks)

    def _by_task(self, logits: Tensor) -> Sequence[Tensor]:
        return logits.split([task.width for task in self.tasks], dim=1)


@dataclass(frozen=True)
class SavedNetwork:
    """A network's weights as plain arrays, and how many columns its head sees beside the states."""

    weights: dict[str, np.ndarray]
    beside: int

    @classmethod
    def of(cls, network: Network) -> "SavedNetwork":
        state = network.state_dict()
        own = (name for name in state if name.startswith(("encoder.", "head.")))
        return cls({name: state[name].cpu().numpy().copy() for name in own}, network.beside)

    def network(self, like: Encoder, config: FinetuneConfig, tasks: Sequence[Task]) -> Network:
        with torch.random.fork_rng(devices=[]):
            network = Network(deepcopy(like), config, tasks, self.beside)
        network.load_state_dict({name: torch.tensor(array) for name, array in self.weights.items()})
        return network.requires_grad_(False)
