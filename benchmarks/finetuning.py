"""Score default `graphpae finetune` on test data, beside its parts and the baselines.

python benchmarks/finetuning.py results/ [DATASET ...]

Finished runs are kept in the folder and not run again. Molecule sets get three seeds, others one.
"""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd

from graphpae.datasets.catalogue import find_entry
from graphpae.evaluation.metrics import METRICS
from graphpae.report.grid import as_markdown

# The paper's "Supervised" row.
SUPERVISED = {
    **{"esol": 1.173, "freesolv": 2.755, "lipo": 0.757},
    **{"bace": 0.8042, "bbbp": 0.6817, "clintox": 0.8814, "tox21": 0.7491},
}


def run(folder: Path, dataset: str, seed: int) -> dict:
    """The baselines have no seed, so only the first run scores them."""
    if not (path := folder / f"finetune-{dataset}-{seed}.json").exists():
        options = ["--dataset", dataset, "--seed", str(seed), "--json", *["--no-baselines"] * (seed > 0)]
        path.write_bytes(subprocess.check_output([sys.executable, "-m", "graphpae", "finetune", *options]))
    return json.loads(path.read_bytes())


def scores(folder: Path, dataset: str) -> list[dict]:
    runs = [run(folder, dataset, seed) for seed in range(3 if find_entry(dataset).kind == "molecules" else 1)]
    rows = [row for one in runs for row in (one["rows"][0], *(part["rows"][0] for part in one["parts"]))]
    metric = METRICS[rows[0]["metric"]]
    plain = [row for row in runs[0]["rows"][1:] if row["name"] != "untrained encoder"]
    best = max(plain, key=lambda row: metric.merit(row["mean"]))
    print(
        f"{dataset}: the best baseline is {best['name']}; seconds:",
        *(one["seconds"] for one in runs),
        flush=True,
    )
    rows.append(best | {"name": "best baseline"})
    if dataset in SUPERVISED:
        rows.append({"name": "supervised, published", "mean": SUPERVISED[dataset]})
    table = pd.DataFrame(rows).groupby("name", sort=False)["mean"].agg(["mean", "std"])
    return table.reset_index(names="row").assign(dataset=dataset, metric=metric.name).to_dict("records")


def main() -> None:
    folder, *datasets = sys.argv[1:]
    Path(folder).mkdir(parents=True, exist_ok=True)
    print(
        as_markdown(
            pd.DataFrame([row for name in datasets or SUPERVISED for row in scores(Path(folder), name)])
        )
    )


if __name__ == "__main__":
    main()
