"""Time an epoch of each paper preset beside the same model in PyG and DGL, and print the ratios.

python benchmarks/training.py [DATASET ...] [--compile]

Each contestant runs alone, in a process of its own. See README.md for DGL.
"""

import argparse
import importlib.util
import json
import os
import resource
import statistics
import subprocess
import sys
import time
from itertools import islice, pairwise

import torch

from graphpae.datasets import load_dataset
from graphpae.kernels.machine import choose_dtype, using_threads

os.environ["GRAPHPAE_CHECKPOINT_SECONDS"] = "never"  # these runs are cut short, and must not resume
DATASETS = ("chameleon", "actor", "squirrel", "bace", "bbbp", "esol")
MEMORY_CAP = 9 << 30
CPU = torch.device("cpu")
DTYPE = choose_dtype("auto", CPU)


def our_epochs(dataset):
    from graphpae.chem.graphs import featurise
    from graphpae.config.resolve import resolve
    from graphpae.estimators.stages import make_loader, new_method
    from graphpae.graph.edges import symmetrise
    from graphpae.graph.graph import Graph
    from graphpae.training.loop import train

    config, data = resolve(dataset.kind, f"paper/{dataset.name}"), dataset.data
    graph = (
        Graph(symmetrise(data.adjacency), data.attributes)
        if dataset.kind == "nodes"
        else featurise(data).graph
    )
    loader = make_loader(graph, config, CPU)
    return train(new_method(dataset.kind, loader, config), loader, config.train)


def peer_epochs(dataset, contestant):
    import peers

    preset, (backend, *options) = peers.PRESETS[dataset.name], contestant.split("+")
    if dataset.kind == "nodes":
        job = peers.node_job(dataset.data, preset, backend)
    else:
        job = peers.molecule_job(dataset.data, preset)
    return peers.train(*job, bf16="bf16" in options, compiled="compile" in options)


def median_seconds(steps, warm_up, count):
    list(islice(steps, warm_up))
    times = [time.perf_counter(), *(time.perf_counter() for _ in islice(steps, count))]
    return statistics.median(b - a for a, b in pairwise(times))


def product_floor(dataset):
    """The seconds that an epoch's matrix products would take at this machine's best rate."""
    from torch.utils.flop_counter import FlopCounterMode

    with using_threads(1), FlopCounterMode(display=False) as counter:  # it sees only this thread
        next(our_epochs(dataset))
    square = torch.randn(2048, 2048).to(DTYPE)
    return (
        counter.get_total_flops()
        * median_seconds((square @ square for _ in range(12)), 2, 10)
        / (2 * 2048**3)
    )


def measure(name, contestant):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    dataset, ours = load_dataset(name), contestant == "graphpae"
    epochs = our_epochs(dataset) if ours else peer_epochs(dataset, contestant)
    seconds = median_seconds(
        epochs, *((5, 25) if ours and dataset.kind == "nodes" else (2 if ours else 1, 3))
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    epochs.close()
    print(json.dumps({"seconds": seconds, "GiB": peak, "floor": product_floor(dataset) if ours else None}))


def peers_for(name, compiled):
    best = "+bf16" if torch.bfloat16 == DTYPE else ""  # without it, float32 meets float32
    pyg = ["pyg", *[f"pyg{best}+compile"] * compiled]
    if name not in DATASETS[:3]:
        return list(dict.fromkeys([*pyg, f"pyg{best}"]))
    dgl = [f"dgl{best}"] if importlib.util.find_spec("dgl") else []
    return dgl if name == "squirrel" else pyg + dgl  # PyG's messages on Squirrel take over 13 GB


def compare(name, compiled):
    results = {}
    for contestant in ["graphpae", *peers_for(name, compiled)]:
        command = [sys.executable, __file__, name, "--only", contestant]
        own = results[contestant] = json.loads(
            subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1]
        )
        ratio = own["seconds"] / results["graphpae"]["seconds"]
        note = f"products alone {own['floor']:.3f} s" if own["floor"] else f"{ratio:.1f}x as long"
        print(f"{name:10} {contestant:18} {own['seconds']:7.3f} s {own['GiB']:5.2f} GiB  {note}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("datasets", nargs="*", default=DATASETS)
    parser.add_argument("--compile", action="store_true", help="also time PyG under torch.compile")
    parser.add_argument("--only", help=argparse.SUPPRESS)
    args = parser.parse_args()
    for dataset_name in args.datasets:
        measure(dataset_name, args.only) if args.only else compare(dataset_name, args.compile)
