"""All settings but a method's own. Their plain values are the published node model's."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, Self

from graphpae.config.section import (
    NOT_NEGATIVE,
    POSITIVE,
    RATE,
    SWITCH,
    Section,
    between,
    one_of,
    setting,
)
from graphpae.errors import SettingError, suggest

Kind = Literal["nodes", "molecules", "graphs"]


@dataclass(frozen=True)
class FeatureConfig(Section):
    section = "features"
    scaling: str = setting("sum", one_of("none", "sum"), "Scale each row so that its sizes sum to 1, or not.")


@dataclass(frozen=True)
class PositionConfig(Section):
    section = "positions"
    count: int = setting(50, between(1, 1024), "K, the eigenvectors for each component.")
    trivial: bool = setting(True, SWITCH, "Count the eigenvector of eigenvalue 0 among them.")
    relative: bool = setting(False, SWITCH, "Scale positions to a mean square of 1 in each component.")
    tolerance: float = setting(1e-7, between(1e-12, 1e-2), "Largest residual of an iterative eigensolve.")


@dataclass(frozen=True)
class EncoderConfig(Section):
    section = "encoder"
    kind: str = setting("attention", one_of("attention", "gated"), "The GAT form or the GatedGCN form.")
    width: int = setting(1024, between(1, 16384), "Columns of a node's state.")
    layers: int = setting(2, between(1, 64), "Layers.")
    heads: int = setting(4, between(1, 256), "Attention heads; they divide the width.")
    dropout: float = setting(0.0, RATE, "Dropout on node states.")
    edge_dropout: float = setting(0.0, RATE, "Dropout on edge states, in the gated form.")
    positions: str = setting(
        "edges",
        one_of("edges", "nodes"),
        "Positions enter as edge distances (the dual path) or as node inputs.",
    )
    gaussian_span: float = setting(0.1, POSITIVE, "The Gaussians' means and widths start below this.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.kind == "attention" and self.width % self.heads:
            raise SettingError(f"'encoder.heads' ({self.heads}) must divide 'encoder.width' ({self.width}).")


@dataclass(frozen=True)
class TrainConfig(Section):
    section = "train"
    epochs: int = setting(1000, NOT_NEGATIVE, "Passes over the data; 0 leaves the encoder untrained.")
    lr: float = setting(1e-3, POSITIVE, "Adam's learning rate.")
    weight_decay: float = setting(0.0, NOT_NEGATIVE, "Adam's L2 penalty.")
    schedule: str = setting("cosine", one_of("cosine", "constant"), "Whether the rate decays to 0.")
    batch_size: int = setting(32, POSITIVE, "Graphs or molecules in a step.")
    precision: str = setting(
        "auto",
        one_of("auto", "float32", "bfloat16"),
        "Of training; 'auto' is bfloat16 where the hardware has it.",
    )
    seed: int = setting(0, between(0, 2**32 - 1), "Seeds the weights, batches and corruptions.")


@dataclass(frozen=True)
class ReadoutConfig(Section):
    section = "readout"
    pooling: str = setting("mean", one_of("mean", "sum", "max"), "How node states become a graph's vector.")


@dataclass(frozen=True)
class Config:
    features: FeatureConfig
    positions: PositionConfig
    encoder: EncoderConfig
    train: TrainConfig
    readout: ReadoutConfig
    method: Mapping[str, Any]  # its `name`, and what that method's own Config will check

    @classmethod
    def of(cls, sections: Mapping[str, Mapping[str, Any]]) -> Self:
        kinds: dict[str, Any] = {spec.name: spec.type for spec in fields(cls)}
        for name in sections:
            if name not in kinds:
                raise SettingError(f"Unknown group of settings {name!r}. {suggest(name, kinds)}")
        checked = {name: kind.of(sections.get(name, {})) for name, kind in kinds.items() if name != "method"}
        return cls(**checked, method={"name": "graphpae", **sections.get("method", {})})

    def as_dict(self) -> dict[str, dict[str, Any]]:
        return asdict(self)
