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
from graphpae.io.packing import pack, unpack
from graphpae.methods.base import Method
from graphpae.methods.build import build_method
from graphpae.nn.encoder import Shape
from graphpae.views.graphs import GraphViews
from graphpae.views.molecules import MoleculeViews
from graphpae.views.neighbours import Neighbours
from graphpae.views.nodes import NodeViews
from graphpae.views.projection import Projection

_RECORDS = (GraphViews, MoleculeViews, Neighbours, NodeViews, Projection)


def level_of(kind: Kind) -> str:
    return "node" if kind == "nodes" else "graph"


@dataclass
class Model:
    """A fitted model.

    Attributes:
        columns: The encodings of the "node" and "edge" columns, where there are any.
        views, projection: What a blended vector is made of; None where the last layer is the vector.
        history: Each loss term, by epoch.
        eigenvalues: The lowest of the largest component that it was fitted on.
    """

    kind: Kind
    config: Config
    method: Method
    columns: dict[str, FeatureEncoder] = field(default_factory=dict)
    views: Any = None
    projection: Projection | None = None
    history: dict[str, list[float]] = field(default_factory=dict)
    eigenvalues: np.ndarray = field(default_factory=lambda: np.zeros(0))

    @property
    def width(self) -> int:
        return self.projection.width if self.projection else self.method.width

    def save(self, folder: Path) -> None:
        groups = {"method": {name: value.cpu().numpy() for name, value in self.method.state_dict().items()}}
        columns = {}
        for name, encoder in self.columns.items():
            columns[name], groups[f"{name}_columns"] = encoder.state()
        description: dict[str, Any] = {
            "written_by": f"graphpae {version('graphpae')}",
            "kind": self.kind,
            "config": self.config.as_dict(),
            "shape": asdict(self.method.encoder.shape),
            "columns": columns,
            "history": self.history,
            "eigenvalues": self.eigenvalues.tolist(),
        }
        arrays = {f"{group}/{name}": array for group, own in groups.items() for name, array in own.items()}
        description["blend"] = pack({"views": self.views, "projection": self.projection}, arrays, "blend")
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
            method = build_method(config, Shape(**description["shape"]))
            method.load_state_dict({name: torch.tensor(array) for name, array in group("method").items()})
            columns = {
                name: FeatureEncoder.from_state(state, group(f"{name}_columns"))
                for name, state in description["columns"].items()
            }
            blend = unpack(description["blend"], arrays, _RECORDS)
            history, eigenvalues = description["history"], np.array(description["eigenvalues"])
            return cls(kind, config, method, columns, **blend, history=history, eigenvalues=eigenvalues)
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"The model in {folder} cannot be opened: {error}") from error
