"""Time and score `graphpae finetune` beside `chemprop train`, both with their defaults, on the same files.

python benchmarks/chemprop_peer.py PATH/TO/chemprop [DATASET ...]

chemprop lives in an environment of its own. Each time is a whole command's: reading, training, saving the
model and predicting the test rows. One seed.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score, root_mean_squared_error

from graphpae.datasets.load import load_dataset


def timed(*command: object) -> tuple[float, bytes]:
    started = time.monotonic()
    done = subprocess.run(list(map(str, command)), capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode()[-2000:])
    return time.monotonic() - started, done.stdout


def compare(chemprop: str, name: str, folder: Path) -> str:
    dataset, path = load_dataset(name), folder / "table.csv"
    table = pd.DataFrame({"smiles": dataset.data, "y": dataset.labels.iloc[:, 0], "part": ""})
    for part, rows in zip(("train", "val", "test"), dataset.splits[0], strict=True):
        table.loc[rows, "part"] = part
    table[table["part"] != ""].to_csv(path, index=False)

    options = ("--label", "y", "--split", "part", "--no-baselines", "--json", "--save-model", folder / "ours")
    our_seconds, output = timed(sys.executable, "-m", "graphpae", "finetune", path, *options)
    ours = json.loads(output)["rows"][0]["mean"]

    columns = ("--smiles-columns", "smiles", "--target-columns", "y", "--splits-column", "part")
    options = ("--task-type", dataset.task, "--pytorch-seed", 0, "--output-dir", folder / "theirs")
    their_seconds, _ = timed(chemprop, "train", "--data-path", path, *columns, *options)
    predicted, test = (
        pd.read_csv(folder / "theirs/model_0/test_predictions.csv"),
        table[table["part"] == "test"],
    )
    assert list(predicted["smiles"]) == list(test["smiles"])
    theirs = (root_mean_squared_error if dataset.metric == "rmse" else roc_auc_score)(
        test["y"], predicted["y"]
    )
    return (
        f"{name} ({dataset.metric}): graphpae {ours:.3f} in {our_seconds:.1f} s, "
        f"chemprop {theirs:.3f} in {their_seconds:.1f} s ({their_seconds / our_seconds:.1f}x)"
    )


def main() -> None:
    chemprop, *names = sys.argv[1:]
    for name in names or ("esol", "bace", "lipo"):
        with tempfile.TemporaryDirectory() as folder:
            print(compare(chemprop, name, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
