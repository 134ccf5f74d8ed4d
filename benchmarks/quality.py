"""Score the default recipes on test data, beside the untrained recipe and the training-free baselines.

python benchmarks/quality.py results/ [DATASET ...]

Finished data sets are kept in the folder and not run again.
"""

import json
import sys
from pathlib import Path

import pandas as pd
import torch

from graphpae.evaluation.baselines import molecule_baselines, node_baselines
from graphpae.evaluation.metrics import METRICS
from graphpae.experiments.cells import Cell, Runner, problem_of
from graphpae.report.grid import as_markdown

GRAPHS = (
    "chameleon squirrel actor chameleon_filtered squirrel_filtered texas wisconsin minesweeper blogcatalog "
    "amherst41 cornell5 cora citeseer"
)
MOLECULES = "esol freesolv bace bbbp lipo clintox tox21"
SPLITS = 5


def best_baseline(cell: Cell) -> dict:
    """The baseline with the best test score: the hardest one to beat."""
    problem = problem_of(cell.dataset, "ridge", SPLITS)
    if cell.kind == "nodes":
        named = node_baselines(problem.data, problem.data.directed)
    else:
        named = molecule_baselines(problem.data, torch.get_num_threads())
    rows = [problem.score(vectors, name)[0] for name, vectors in named]
    best = max(rows, key=lambda row: METRICS[row.metric].merit(row.mean))
    return {"row": "best baseline", "dataset": cell.dataset, **best.as_dict()}


def score(folder: Path, dataset: str) -> list[dict]:
    cells = Cell("default", dataset, None), Cell("untrained", dataset, None, {"train.epochs": 0})
    rows = [Runner(folder, "ridge", repeats=SPLITS).summarise(cell, 1) for cell in cells]
    if not (path := folder / f"baseline-{dataset}.json").exists():
        path.write_text(json.dumps(best_baseline(cells[0])))
    return [*rows, json.loads(path.read_text())]


def main() -> None:
    folder, *datasets = sys.argv[1:]
    for dataset in datasets or f"{GRAPHS} {MOLECULES}".split():
        rows = score(Path(folder), dataset)
        print(
            as_markdown(pd.DataFrame(rows)), f"The best baseline is {rows[-1]['name']}.\n", sep="", flush=True
        )


if __name__ == "__main__":
    main()
