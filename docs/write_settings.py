"""Rewrite the tables at the end of settings.md from the code."""

import json
from collections.abc import Iterator
from dataclasses import Field, fields
from pathlib import Path

from graphpae import GraphEmbedder, MoleculeEmbedder, NodeEmbedder
from graphpae.estimators.model import level_of
from graphpae.methods.base import known_methods
from graphpae.methods.graphpae import GraphPAEConfig

PAGE = Path(__file__).with_name("settings.md")
HEADER = "| Setting | Default: nodes | Default: molecules, graphs | Meaning |\n|---|---|---|---|\n"
KINDS = ("nodes", "graphs", "molecules")
OTHERS = """
## The other methods' settings

Each belongs to the group `method`, as in `--set method.mask_ratio=0.3`.

| Method | Setting | Nodes | Graphs | Molecules | Meaning |
|---|---|---|---|---|---|
"""


def page() -> str:
    nodes, molecules = (estimator().resolved_config() for estimator in (NodeEmbedder, MoleculeEmbedder))
    text = PAGE.read_text(encoding="utf-8").partition(HEADER)[0] + HEADER
    for group in fields(nodes):
        for setting in fields(GraphPAEConfig if group.name == "method" else group.type):
            values = (json.dumps(config.as_dict()[group.name][setting.name]) for config in (nodes, molecules))
            text += f"| `{group.name}.{setting.name}` | {' | '.join(values)} | {meaning(setting)} |\n"
    return text + OTHERS + "".join(other_methods())


def other_methods() -> Iterator[str]:
    for name, method in known_methods().items():
        configs = {
            estimator.kind: estimator(method=name).resolved_config().method
            for estimator in (NodeEmbedder, GraphEmbedder, MoleculeEmbedder)
            if name != "graphpae" and level_of(estimator.kind) in method.levels
        }
        for setting in fields(method.Config) if configs else ():
            values = (json.dumps(configs[kind][setting.name]) if kind in configs else "" for kind in KINDS)
            yield f"| {name} | `{setting.name}` | {' | '.join(values)} | {meaning(setting)} |\n"


def meaning(setting: Field) -> str:
    return f"{setting.metadata['meaning']} ({setting.metadata['rule'][0]})"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
