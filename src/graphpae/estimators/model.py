"""Everything that fitting learns, and how it is saved."""

from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch

from graphpae.config.settings import Config, Kind
from graphpae.errors import InputError
from graphpae.features.encoder import FeatureEncoder
from graphpae.io.model_folder import read_model, write_model
from graphpae.methods.base import Method
from graphpae.methods.build import build_method
from graphpae.nn.encoder import Shape


def level_of(kind: Kind) -> str:
    return "node" if kind == "nodes" else "graph"


@dataclass
class Model:
    """A fitted model.

    Attributes:
        columns: The encodings of the "node" and "edge" columns, where there are any.
        history: Each loss term, by epoch.
        eigenvalues: The lowest of the largest component that it was fitted on.
    """

    kind: Kind
    config: Config
    method: Method
    columns: dict[str, FeatureEncoder] = field(default_factory=dict)
    history: dict[str, list[float]] = field(default_factory=dict)
    eigenvalues: np.ndarray = field(default_factory=lambda: np.zeros(0))

    def save(self, folder: Path) -> None:
        groups = {"method": {name: value.cpu().numpy() for name, value in self.method.state_dict().items()}}
        columns = {}
        for name, encoder in self.columns.items():
            columns[name], groups[f"{name}_columns"] = encoder.state()
        description = {
            "written_by": f"graphpae {version('graphpae')}",
            "kind": self.kind,
            "config": self.config.as_dict(),
            "shape": asdict(self.method.encoder.shape),
            "columns": columns,
            "history": self.history,
            "eigenvalues": self.eigenvalues.tolist(),
        }
        arrays = {f"{group}/{name}": array for group, own in groups.items() for name, array in own.items()}
        write_model(folder, description, arrays)

    @classmethod
    def load(cls, folder: Path) -> "Model":
        description, arrays = read_model(folder)

        def group(prefix: str) -> dict[str, Any]:
            return {
                key.partition("/")[2]: value for key, value in arrays.items() if key.startswith(f"{prefix}/")
            }

        try:
            kind, config = description["kind"], Config.of(description["config"])
            method = build_method(config, Shape(**description["shape"]), level_of(kind))
            method.load_state_dict({name: torch.tensor(array) for name, array in group("method").items()})
            columns = {
                name: FeatureEncoder.from_state(state, group(f"{name}_columns"))
                for name, state in description["columns"].items()
            }
            return cls(
                kind, config, method, columns, description["history"], np.array(description["eigenvalues"])
            )
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"The model in {folder} cannot be opened: {error}") from error
