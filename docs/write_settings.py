"""Rewrite the table at the end of settings.md from the code."""

import json
from dataclasses import fields
from pathlib import Path

from graphpae import MoleculeEmbedder, NodeEmbedder
from graphpae.methods.graphpae import GraphPAEConfig

PAGE = Path(__file__).with_name("settings.md")
HEADER = "| Setting | Default: nodes | Default: molecules, graphs | Meaning |\n|---|---|---|---|\n"


def page() -> str:
    nodes, molecules = (estimator().resolved_config() for estimator in (NodeEmbedder, MoleculeEmbedder))
    text = PAGE.read_text(encoding="utf-8").partition(HEADER)[0] + HEADER
    for group in fields(nodes):
        for setting in fields(GraphPAEConfig if group.name == "method" else group.type):
            values = (json.dumps(config.as_dict()[group.name][setting.name]) for config in (nodes, molecules))
            meaning = f"{setting.metadata['meaning']} ({setting.metadata['rule'][0]})"
            text += f"| `{group.name}.{setting.name}` | {' | '.join(values)} | {meaning} |\n"
    return text


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
