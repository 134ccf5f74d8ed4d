"""The experiments of the GraphPAE paper, as cells of tables."""

from collections.abc import Iterator, Sequence
from typing import Any

from graphpae.config.resolve import preset_names
from graphpae.datasets.catalogue import find_entry
from graphpae.errors import SettingError, suggest
from graphpae.experiments.cells import Cell

DATASETS = {
    "nodes": ("chameleon", "squirrel", "actor", "blogcatalog", "cornell5"),
    "molecules": ("esol", "freesolv", "bbbp", "clintox", "lipo", "tox21", "bace"),
    "ablation": ("blogcatalog", "squirrel", "bace", "bbbp", "freesolv"),
    "sweeps": ("chameleon", "esol"),
}
# The published scores of GraphPAE. Those of nodes come from scoring that pools the splits' test nodes.
PUBLISHED = {
    **{"blogcatalog": 0.8576, "chameleon": 0.8051, "squirrel": 0.7205, "actor": 0.3855},
    **{"arxiv-year": 0.4185, "penn94": 0.7179, "esol": 1.015, "lipo": 0.810, "freesolv": 2.058},
    **{"bace": 0.8111, "bbbp": 0.6856, "clintox": 0.8269, "tox21": 0.7446},
}
ABLATIONS: dict[str, dict[str, Any]] = {
    "a: positions corrupted": {"encoder.positions": "nodes", "method.position_loss_weight": 0},
    "b: corrupted and rebuilt": {"encoder.positions": "nodes"},
    "c: dual path only": {"method.noise": 0, "method.position_loss_weight": 0},
    "d: GraphPAE": {},
}
_ALPHAS = (0.001, 0.01, 0.1, 1.0)
_COUNTS = {"nodes": (10, 25, 50, 100), "molecules": (2, 4, 8, 16)}
_FACEBOOK100 = ("reed98", "amherst41", "cornell5")


def cells_of(experiment: str, datasets: Sequence[str] = ()) -> Iterator[Cell]:
    if experiment not in DATASETS:
        raise SettingError(
            f"Unknown experiment {experiment!r}. {suggest(experiment, [*DATASETS, 'transfer'])}"
        )
    for entry in map(find_entry, datasets or DATASETS[experiment]):
        name, preset = entry.name, f"paper/{'penn94' if entry.name in _FACEBOOK100 else entry.name}"
        if preset not in preset_names():
            raise SettingError(f"The paper has no settings for {name}. {suggest(name, PUBLISHED)}")
        if experiment == "ablation":
            yield from (Cell(row, name, preset, settings) for row, settings in ABLATIONS.items())
        elif experiment == "sweeps":
            yield from (
                Cell(f"alpha {x:g}", name, preset, {"method.position_loss_weight": x}) for x in _ALPHAS
            )
            yield from (Cell(f"K {x}", name, preset, {"positions.count": x}) for x in _COUNTS[entry.kind])
        else:
            yield Cell("untrained", name, preset, {"train.epochs": 0})
            yield Cell("GraphPAE", name, preset, keeps_vectors=entry.kind == "nodes")
