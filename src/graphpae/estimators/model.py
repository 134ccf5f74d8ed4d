"""Everything that fitting learns, and how it is saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from graphpae.config.settings import Config, Kind
from graphpae.config.version import VERSION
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
        write_model(folder, *self.state())

    def state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Give what `of_state` needs: a dict that JSON can hold, and arrays of numbers."""
        groups = {"method": {name: value.cpu().numpy() for name, value in self.method.state_dict().items()}}
        columns = {}
        for name, encoder in self.columns.items():
            columns[name], groups[f"{name}_columns"] = encoder.state()
        description: dict[str, Any] = {
            "written_by": f"graphpae {VERSION}",
            "kind": self.kind,
            "config": self.config.as_dict(),
            "shape": asdict(self.method.encoder.shape),
            "columns": columns,
            "history": self.history,
            "eigenvalues": self.eigenvalues.tolist(),
        }
        arrays = {f"{group}/{name}": array for group, own in groups.items() for name, array in own.items()}
        description["blend"] = pack({"views": self.views, "projection": self.projection}, arrays, "blend")
        return description, arrays

    @classmethod
    def load(cls, folder: Path) -> "Model":
        description, arrays = read_model(folder)
        if "predictor" in description:
            raise InputError(
                f"{folder} is a fine-tuned model: it predicts labels, with `graphpae predict`. "
                "Here give a model that `graphpae embed --save-model` or an embedder saved."
            )
        return cls.of_state(description, arrays, folder)

    @classmethod
    def of_state(cls, description: dict[str, Any], arrays: dict[str, np.ndarray], folder: Path) -> "Model":
        def group(prefix: str) -> dict[str, Any]:
            return {
                key.partition("/")[2]: value for key, value in arrays.items() if key.startswith(f"{prefix}/")
            }

        with opening(folder):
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


@contextmanager
def opening(folder: Path) -> Iterator[None]:
    """Turn whatever a saved description gets wrong into a refusal."""
    try:
        yield
    except (AttributeError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"The model in {folder} cannot be opened: {error}") from error
