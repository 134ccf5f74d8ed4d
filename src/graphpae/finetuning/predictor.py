"""A fitted predictor: the frozen base model, and the parts whose outputs are averaged."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from graphpae.estimators.model import Model, opening
from graphpae.estimators.stages import embed, make_loader
from graphpae.finetuning.forest import Forest
from graphpae.finetuning.mixing import NETWORK, PROBE, TREES
from graphpae.finetuning.network import SavedNetwork
from graphpae.finetuning.probe import Probe
from graphpae.finetuning.settings import FinetuneConfig
from graphpae.finetuning.tasks import Task
from graphpae.finetuning.trees import Trees
from graphpae.finetuning.tuning import with_labels
from graphpae.graph.graph import dense
from graphpae.io.model_folder import write_model
from graphpae.io.packing import pack, unpack
from graphpae.views.look import Look

_RECORDS = (Forest, Probe, SavedNetwork, Trees)
Outputs = dict[str, np.ndarray]  # by part, [members, rows, C]


@dataclass(frozen=True)
class Predictor:
    """Attributes:
    base: Reads the input, and gives the frozen vectors. It has seen no label.
    members: For each part, its ensemble members by their number. The probe has no chance in it, and so one.
    shares: What each part counts; they sum to 1.
    ensemble: How many members were asked for.
    """

    base: Model
    config: FinetuneConfig
    tasks: list[Task]
    members: dict[str, dict[str, Any]]
    shares: dict[str, float]
    ensemble: int

    def part_outputs(self, look: Look, device: torch.device, vectors: np.ndarray | None = None) -> Outputs:
        """Run every member on all the look's rows. `vectors` are their frozen vectors, if at hand."""
        outputs, loader = {}, make_loader(look.graph, self.base.config, device, training=False)
        if vectors is None and (PROBE in self.members or self.config.beside):
            vectors = embed(self.base, look, device, loader)
        if networks := self.members.get(NETWORK):
            beside = columns_beside(look, vectors, self.config)
            labels = np.full((len(beside), len(self.tasks)), np.nan, np.float32)
            loader = with_labels(loader, labels, beside)
            like = self.base.method.encoder
            outputs[NETWORK] = [
                one.network(like, self.config, self.tasks).outputs(loader) for one in networks.values()
            ]
        if probes := self.members.get(PROBE):
            outputs[PROBE] = [one.outputs(self.tasks, vectors) for one in probes.values()]
        if trees := self.members.get(TREES):
            rows = np.arange(look.row_count)
            outputs[TREES] = [one.outputs(self.tasks, look.blocks, rows) for one in trees.values()]
        return {part: np.stack(own) for part, own in outputs.items()}

    def mixed(self, outputs: Outputs) -> tuple[np.ndarray, np.ndarray]:
        """Give the mean and the standard deviation of all members' outputs, each weighed by its share."""
        mean = np.sum([share * outputs[part].mean(axis=0) for part, share in self.shares.items()], axis=0)
        squares = [
            share * np.square(outputs[part] - mean).mean(axis=0) for part, share in self.shares.items()
        ]
        return mean, np.sqrt(np.sum(squares, axis=0))

    def save(self, folder: Path) -> None:
        description, arrays = self.base.state()
        description["predictor"] = {
            "config": asdict(self.config),
            "tasks": [asdict(task) for task in self.tasks],
            "shares": self.shares,
            "ensemble": self.ensemble,
            "members": pack(self.members, arrays, "predictor"),
        }
        write_model(folder, description, arrays)

    @classmethod
    def of_state(
        cls, description: dict[str, Any], arrays: dict[str, np.ndarray], folder: Path
    ) -> "Predictor":
        """Undo `save`, from what `read_model` gives."""
        base, own = Model.of_state(description, arrays, folder), description["predictor"]
        with opening(folder):
            config, tasks = FinetuneConfig.of(own["config"]), [Task(**task) for task in own["tasks"]]
            members = unpack(own["members"], arrays, _RECORDS)
            for saved in members.get(NETWORK, {}).values():
                saved.network(base.method.encoder, config, tasks)  # refuses weights that do not fit
            return cls(base, config, tasks, members, own["shares"], own["ensemble"])


def columns_beside(look: Look, vectors: np.ndarray | None, config: FinetuneConfig) -> np.ndarray:
    """What a network's head sees beside the encoder's states, at about their scale: float32 [rows, any]."""
    if not config.beside or vectors is None:
        return np.zeros((look.row_count, 0), np.float32)
    if "descriptors" in look.blocks:
        return dense(look.blocks["descriptors"])
    return vectors * np.float32(vectors.shape[1] ** 0.5)
