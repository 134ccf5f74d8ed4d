"""From a command's file or --dataset to loaded data."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from graphpae.config.settings import Kind
from graphpae.errors import InputError


@dataclass(frozen=True)
class Source:
    """Where a command's data come from. The fields are the options of the same names."""

    path: Path | None = None
    dataset: str | None = None
    nodes: Path | None = None
    features: Path | None = None
    source: str | None = None
    target: str | None = None
    id_column: str | None = None
    weight: str | None = None
    smiles_column: str | None = None
    graph_column: str | None = None
    keep: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if (self.path is None) == (self.dataset is None):
            raise InputError("Give either a file or --dataset NAME.")
        for path in self.files:
            if not path.exists():
                raise InputError(f"There is no file {path}. Check its name and the folder you are in.")
        network = ("nodes", "features", "source", "target", "id_column", "weight")
        usable = {
            "nodes": network,
            "molecules": ("smiles_column", "keep"),
            "graphs": ("graph_column", "nodes", "source", "target", "id_column") if self.graph_column else (),
        }
        for name in (*network, "smiles_column", "graph_column", "keep"):
            if getattr(self, name) and (self.dataset or name not in usable[self.kind]):
                what = "--dataset" if self.dataset else f"{self.path}, which is read as {self.kind}"
                raise InputError(f"--{name.replace('_', '-')} does not apply to {what}. Leave it out.")

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.path, self.nodes, self.features) if path is not None]

    @cached_property
    def kind(self) -> Kind:
        if self.path is None:
            from graphpae.datasets.catalogue import find_entry

            return find_entry(str(self.dataset)).kind  # type: ignore[return-value]
        from graphpae.io.collections import is_tu
        from graphpae.io.molecules import holds_molecules

        if self.graph_column or is_tu(self.path):
            return "graphs"
        if self.nodes or self.features or self.source or self.target:
            return "nodes"
        return "molecules" if self.smiles_column or holds_molecules(self.path) else "nodes"

    def read(self) -> Any:
        """Return a Dataset for --dataset, and else a Network, a MoleculeTable or a Collection."""
        from graphpae.io import collections, molecules, network

        if self.path is None:
            from graphpae.datasets.load import load_dataset

            return load_dataset(str(self.dataset))
        if self.kind == "molecules":
            return molecules.read_molecules(self.path, self.smiles_column, self.keep)
        columns = {"source": self.source, "target": self.target, "id_column": self.id_column}
        if self.graph_column:
            return collections.read_grouped_edges(self.path, self.nodes, self.graph_column, **columns)
        if self.kind == "graphs":
            return collections.read_tu(self.path)[0]
        return network.read_network(
            self.path, self.nodes, features=self.features, weight=self.weight, **columns
        )
