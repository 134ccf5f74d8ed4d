"""`graphpae methods`."""

import json
from typing import Any

from graphpae.cli import options


def methods(as_json: options.Json = False) -> None:
    """List the methods that --method accepts."""
    from graphpae.methods.base import known_methods

    found: list[dict[str, Any]] = [
        {
            "name": name,
            "levels": sorted(method.levels, reverse=True),
            "needs_labels": method.needs_labels,
            "title": method.title,
            "reference": method.reference,
        }
        for name, method in known_methods().items()
    ]
    if as_json:
        print(json.dumps(found))
        return
    from graphpae.report.terminal import print_table

    lines = [["Name", "Levels", "What it is", "Reference"]]
    for one in found:
        title = one["title"] + " (needs labels)" * one["needs_labels"]
        lines.append([one["name"], ", ".join(one["levels"]), title, one["reference"]])
    print_table(lines, left=4)
    print("Methods of the level 'graph' embed molecules too.")
