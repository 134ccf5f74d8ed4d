"""All settings but a method's own. Their plain values are the published node model's."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, Self

from graphpae.config.section import (
    NOT_NEGATIVE,
    POSITIVE,
    RATE,
    SWITCH,
    Rule,
    Section,
    between,
    one_of,
    setting,
)
from graphpae.errors import SettingError, suggest

Kind = Literal["nodes", "molecules", "graphs"]
DUAL_PATH_ENCODERS, PLAIN_ENCODERS = ("attention", "gated"), ("gcn", "gat", "gin")
_COUNTS: Rule = ("text such as '20,10,5'", lambda text: bool(re.fullmatch(r"([1-9]\d{0,3}(, ?|$))*", text)))


@dataclass(frozen=True)
class FeatureConfig(Section):
    section = "features"
    scaling: str = setting("sum", one_of("none", "sum"), "Scale each row so that its sizes sum to 1, or not.")
    degrees: bool = setting(
        False, SWITCH, "Add binned degrees to the features. A graph with none always gets them."
    )


@dataclass(frozen=True)
class PositionConfig(Section):
    section = "positions"
    count: int = setting(50, between(1, 1024), "K, the eigenvectors for each component.")
    trivial: bool = setting(True, SWITCH, "Count the eigenvector of eigenvalue 0 among them.")
    relative: bool = setting(False, SWITCH, "Scale positions to a mean square of 1 in each component.")
    tolerance: float = setting(1e-7, between(1e-12, 1e-2), "Largest residual of an iterative eigensolve.")
    rough_above: int = setting(
        0, NOT_NEGATIVE, "Solve components of more nodes than this only to a residual of 0.001; 0 never does."
    )


@dataclass(frozen=True)
class EncoderConfig(Section):
    section = "encoder"
    kind: str = setting(
        "attention",
        one_of(*DUAL_PATH_ENCODERS, *PLAIN_ENCODERS),
        "The dual-path encoder in its GAT or GatedGCN form, or a plain GCN, GAT or GIN.",
    )
    width: int = setting(1024, between(1, 16384), "Columns of a node's state.")
    layers: int = setting(2, between(1, 64), "Layers.")
    heads: int = setting(4, between(1, 256), "Attention heads; they divide the width.")
    dropout: float = setting(0.0, RATE, "Dropout on node states.")
    edge_dropout: float = setting(0.0, RATE, "Dropout on edge states ('gated') or on attention ('gat').")
    positions: str = setting(
        "edges",
        one_of("edges", "nodes"),
        "Positions enter as edge distances (the dual path) or as node inputs.",
    )
    gaussian_span: float = setting(0.1, POSITIVE, "The Gaussians' means and widths start below this.")
    hidden: int = setting(0, between(0, 16384), "Plain: columns before the last layer; 0 takes the width.")
    activation: str = setting("relu", one_of("relu", "elu", "gelu", "prelu"), "Plain: after each layer.")
    norm: bool = setting(False, SWITCH, "Plain: batch normalisation before each activation.")
    activate_last: bool = setting(True, SWITCH, "Plain: normalise and activate the last layer too.")
    input_dropout: float = setting(0.0, RATE, "Plain: dropout on the features.")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in {"attention": ["width"], "gat": ["width", "hidden"]}.get(self.kind, []):
            if (columns := getattr(self, name)) % self.heads:
                raise SettingError(
                    f"'encoder.heads' ({self.heads}) must divide 'encoder.{name}' ({columns})."
                )


@dataclass(frozen=True)
class TrainConfig(Section):
    section = "train"
    epochs: int = setting(1000, NOT_NEGATIVE, "Passes over the data; 0 leaves the encoder untrained.")
    lr: float = setting(1e-3, POSITIVE, "Adam's learning rate.")
    weight_decay: float = setting(0.0, NOT_NEGATIVE, "Adam's L2 penalty.")
    clip: float = setting(0.0, NOT_NEGATIVE, "The largest norm of a step's gradient; 0 sets no limit.")
    seconds: float = setting(0.0, NOT_NEGATIVE, "Shorten the training to this time; 0 sets no limit.")
    schedule: str = setting("cosine", one_of("cosine", "constant"), "Whether the rate decays to 0.")
    batch_size: int = setting(32, POSITIVE, "Graphs, molecules or sampled seed nodes in a step.")
    fanout: str = setting("", _COUNTS, "Neighbours sampled at each hop; empty trains on the whole graph.")
    epoch_steps: int = setting(0, NOT_NEGATIVE, "End an epoch after this many batches; 0 takes them all.")
    sample: int = setting(0, NOT_NEGATIVE, "Learn from at most this many molecules; 0 takes them all.")
    precision: str = setting(
        "auto",
        one_of("auto", "float32", "bfloat16"),
        "Of training; 'auto' is bfloat16 where the hardware has it.",
    )
    seed: int = setting(0, between(0, 2**32 - 1), "Seeds the weights, batches and corruptions.")


@dataclass(frozen=True)
class ReadoutConfig(Section):
    section = "readout"
    blend: bool = setting(
        False, SWITCH, "Blend all layers with views that bypass the encoder, or take the last layer."
    )
    dimensions: int = setting(1024, between(1, 4096), "The most columns of a blended vector.")
    pooling: str = setting(
        "mean", one_of("mean", "sum", "max"), "How the last layer's states become a graph's vector."
    )


@dataclass(frozen=True)
class BlendConfig(Section):
    """Factors on the shares that a recipe chooses; 0 leaves a part out."""

    section = "blend"
    encoder: float = setting(1.0, NOT_NEGATIVE, "The encoder's layers.")
    context: float = setting(1.0, NOT_NEGATIVE, "The neighbourhood that a node's own features predict.")
    features: float = setting(1.0, NOT_NEGATIVE, "A node's own features, or a graph's pooled ones.")
    hops: float = setting(1.0, NOT_NEGATIVE, "The features one, two and three hops away.")
    neighbours: float = setting(1.0, NOT_NEGATIVE, "Who the neighbours are.")
    communities: float = setting(1.0, NOT_NEGATIVE, "The large groups that a node lies in.")
    twins: float = setting(1.0, NOT_NEGATIVE, "Which nodes have nearly the same neighbours.")
    degrees: float = setting(1.0, NOT_NEGATIVE, "How many neighbours there are.")
    descriptors: float = setting(1.0, NOT_NEGATIVE, "A molecule's RDKit descriptors.")
    nearness: float = setting(1.0, NOT_NEGATIVE, "How near a molecule comes to the fitted ones.")


@dataclass(frozen=True)
class Config:
    features: FeatureConfig
    positions: PositionConfig
    encoder: EncoderConfig
    train: TrainConfig
    readout: ReadoutConfig
    blend: BlendConfig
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
