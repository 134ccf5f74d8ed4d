"""Time reading an edge table and mapping its ids, beside pyarrow's CSV reader plus `pandas.factorize`.

python benchmarks/reading.py [NODES]

There are ten edges a node. `read_network` is timed too: it also builds the adjacency matrix.
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
from generated import planted_edges
from pyarrow import csv

from graphpae.io.network import _read_edges, read_network


def floor(path):
    frame = csv.read_csv(path).to_pandas()
    return pd.factorize(pd.concat([frame["source"], frame["target"]]))


def best_seconds(readers, path, repeats=3):
    seconds = {name: [] for name in readers}
    for _ in range(repeats):
        for name, read in readers.items():
            start = time.perf_counter()
            read(path)
            seconds[name].append(time.perf_counter() - start)
    return {name: min(times) for name, times in seconds.items()}


def main(nodes=1_000_000):
    numbers = pd.DataFrame(dict(zip(("source", "target"), planted_edges(nodes), strict=False)))
    tables = {"small": numbers, "large": numbers * 7919 + 10**11, "text": "user_" + numbers.astype("str")}
    edge_list = partial(_read_edges, source=None, target=None, weight=None)
    readers = {"pyarrow + factorize": floor, "graphpae": edge_list, "with the adjacency": read_network}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "edges.csv")
        for ids, table in tables.items():
            csv.write_csv(pa.table(table), path, csv.WriteOptions(quoting_style="none"))
            seconds = best_seconds(readers, path)
            least = seconds["pyarrow + factorize"]
            print(f"{ids} ids:", ", ".join(f"{n} {s:.2f} s ({s / least:.1f}x)" for n, s in seconds.items()))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
