"""The settings of fine-tuning. All other groups shape the encoder and its pre-training."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from graphpae.config.section import NOT_NEGATIVE, POSITIVE, RATE, SWITCH, Section, between, one_of, setting
from graphpae.config.settings import Config, Kind

# A collection gets the usual epochs, more if they make few steps, and fewer if they show many examples.
_FEWEST_EPOCHS, _MOST_EPOCHS = 12, 40
_STEPS, _EXAMPLES = 360, 100_000
_ROWS_FOR_BESIDE = 2000  # With fewer, a head that sees descriptors only repeats the probe's errors.
_MOST_NODES_BESIDE = 200_000  # The head takes three more copies of their vectors.
# Where labels follow, a longer pre-training on a collection adds time and little else.
SHORT_PRETRAINING = {"train.epochs": 8}
_OF_NODES = {"lr": 5e-3, "weight_decay": 5e-4, "dropout": 0.5, "head_dropout": 0.5, "epochs": 150}
# Where nothing is pre-trained, these ordinary settings speak of the training with labels.
_TWINS = {
    "train.epochs": "epochs",
    "train.lr": "lr",
    "train.weight_decay": "weight_decay",
    "train.batch_size": "batch_size",
    "train.seconds": "seconds",
    "encoder.dropout": "dropout",
}


@dataclass(frozen=True)
class FinetuneConfig(Section):
    section = "finetune"
    epochs: int = setting(25, NOT_NEGATIVE, "The most passes over the labels; 0 leaves the network out.")
    lr: float = setting(1.5e-3, POSITIVE, "Adam's learning rate, which decays to 0.")
    weight_decay: float = setting(0.0, NOT_NEGATIVE, "Adam's L2 penalty.")
    batch_size: int = setting(64, POSITIVE, "Graphs or molecules in a step.")
    seconds: float = setting(0.0, NOT_NEGATIVE, "Shorten each network's training to this; 0 sets no limit.")
    patience: float = setting(0.4, POSITIVE, "Stop after this share of the epochs without one to keep.")
    doubt: float = setting(
        2.0, NOT_NEGATIVE, "Standard errors by which an epoch may miss the best, and be kept."
    )
    dropout: float = setting(0.0, RATE, "Dropout in the encoder.")
    head_dropout: float = setting(0.2, RATE, "Dropout in the head.")
    hidden: int = setting(256, between(1, 16384), "Columns of the head's hidden layer.")
    pooling: str = setting("both", one_of("both", "mean", "sum"), "How a graph's states reach the head.")
    loss: str = setting("squared", one_of("squared", "absolute"), "The error of numeric labels.")
    beside: bool = setting(
        True, SWITCH, "The head also sees a molecule's descriptors, or the frozen vectors."
    )
    probe: bool = setting(True, SWITCH, "Average in a linear probe on the frozen vectors.")
    trees: int = setting(
        300, between(0, 10_000), "Trees for one label, fewer each for many; 0 leaves them out."
    )


def split_settings(settings: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Part flat settings into the embedder's, and those of fine-tuning without their group's name."""
    prefix = f"{FinetuneConfig.section}."
    own = {key.removeprefix(prefix): value for key, value in settings.items() if key.startswith(prefix)}
    return {key: value for key, value in settings.items() if not key.startswith(prefix)}, own


def scratch_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Give what training from scratch means: the network alone, trained as these flat settings say."""
    twins = {own: settings[key] for key, own in _TWINS.items() if key in settings}
    return {"beside": False, "probe": False, "trees": 0, **twins}


def finetune_config(kind: Kind, items: int, rows: int, given: Mapping[str, Any]) -> FinetuneConfig:
    """Apply settings to the defaults for this kind of data, this many items and this many training rows."""
    if kind == "nodes":
        return FinetuneConfig.of({**_OF_NODES, "beside": items <= _MOST_NODES_BESIDE, **given})
    steps = math.ceil(rows / min(max(rows // 10, 16), FinetuneConfig.batch_size))
    epochs = min(max(FinetuneConfig.epochs, _STEPS // steps), _EXAMPLES // rows)
    usual = {
        "epochs": min(max(epochs, _FEWEST_EPOCHS), _MOST_EPOCHS),
        "batch_size": math.ceil(rows / steps),  # A small last batch would upset the batch statistics.
        "beside": rows >= _ROWS_FOR_BESIDE,
    }
    return FinetuneConfig.of({**usual, **given})


def training_config(base: Config, own: FinetuneConfig, seed: int) -> Config:
    """Give the base model's settings with fine-tuning in place of its pre-training."""
    shared: dict[str, Any] = {
        name: getattr(own, name) for name in ("epochs", "lr", "weight_decay", "seconds")
    }
    if not base.train.fanout:  # Otherwise a batch counts seed nodes, and was chosen for the graph's size.
        shared |= {"batch_size": own.batch_size, "epoch_steps": 0}
    return replace(
        base,
        train=replace(base.train, schedule="cosine", seed=seed % 2**32, **shared),
        encoder=replace(base.encoder, dropout=own.dropout, edge_dropout=0.0),
    )
