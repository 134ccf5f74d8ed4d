"""Take generated graphs from files to vectors with default settings, and score the vectors.

python benchmarks/scale.py [NODES ...] [--csv] [--hub] [-- options of embed]

A million nodes need 5 GB of temporary files, or 12 GB with --csv.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from commands import graphpae
from generated import planted_tables
from pyarrow import csv, dataset
from sklearn.linear_model import RidgeClassifierCV

from graphpae.evaluation.baselines import node_baselines
from graphpae.graph.convert import as_network

SCORED = 30_000  # nodes: half fit the probe and half test it


def accuracy(vectors, classes):
    half = len(vectors) // 2
    vectors = vectors / vectors.std()
    probe = RidgeClassifierCV(np.logspace(0, 6, 7)).fit(vectors[:half], classes[:half])
    return 100 * probe.score(vectors[half:], classes[half:])


def run(count, as_csv, hub, options, folder):
    suffix = "csv" if as_csv else "parquet"
    edges, nodes, output = (folder / f"{name}.{suffix}" for name in ("edges", "nodes", "vectors"))
    edge_table, node_table = planted_tables(count, count // 2 * hub)
    for table, path in ((edge_table, edges), (node_table, nodes)):
        if as_csv:
            csv.write_csv(pa.table(table), path)
        else:
            table.to_parquet(path)
    classes = node_table.pop("label").to_numpy()[:SCORED]
    for name, vectors in node_baselines(as_network(edge_table, node_table), directed=False):
        print(f"{name:52} {accuracy(vectors[:SCORED], classes):7.1f} %", flush=True)
        if name == "propagated features":
            break
    del edge_table, node_table, vectors
    command = "embed", edges, "--nodes", nodes, "--label", "label", "-o", output, *options
    graphpae(f"{count:,} nodes, {suffix}", *command, show=True)
    head = dataset.dataset(output, format=suffix).head(SCORED, batch_readahead=0).to_pandas()
    print(f"{'graphpae':52} {accuracy(head.filter(like='dim_').to_numpy(), classes):7.1f} %", flush=True)


if __name__ == "__main__":
    own = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("nodes", nargs="*", type=int, default=[100_000, 1_000_000])
    parser.add_argument("--csv", action="store_true", help="read and write CSV, not Parquet")
    parser.add_argument("--hub", action="store_true", help="link one node to half of the others")
    args = parser.parse_args(sys.argv[1:own])
    for size in args.nodes:
        with tempfile.TemporaryDirectory() as temporary:
            run(size, args.csv, args.hub, sys.argv[own + 1 :], Path(temporary))
