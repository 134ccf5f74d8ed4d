"""Run the GPU tests, then time the paper's models beside plain and compiled PyG, on generated data.

python benchmarks/gpu.py [WORKLOAD ...] [--no-tests] [--cpu]

It runs from a checkout, and needs neither an installed graphpae, nor RDKit, nor any data.
"""

import argparse
import gc
import os
import subprocess
import sys
import tempfile
import traceback
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "src"))

import numpy as np
import peers
import torch
from generated import planted_edges
from scipy import sparse
from torch_geometric.data import Data
from training import median_seconds

from graphpae.config.resolve import resolve
from graphpae.estimators.stages import make_loader, new_method
from graphpae.graph.edges import adjacency_from_edges, symmetrise
from graphpae.graph.graph import Graph
from graphpae.kernels.machine import choose_dtype
from graphpae.training.loop import train

ROOT = Path(__file__).resolve().parents[1]
# nodes or molecules, and the molecules in a batch
WORKLOADS = {
    "small-graph": (5_000, None),
    "large-graph": (40_000, None),
    "molecules-32": (1_600, 32),
    "molecules-1024": (10_240, 1024),
}
CPU_SHRINKING = 100


def social_graph(nodes):
    """About ten links a node, one node that neighbours half of all, and 256 features."""
    sources, targets, _ = planted_edges(nodes, hub=nodes // 2)
    features = np.random.default_rng(0).random((nodes, 256), np.float32)
    return Graph(symmetrise(adjacency_from_edges(sources, targets, nodes)), features)


def molecule_graphs(count):
    """Branched chains of 15 to 50 atoms with a few rings. Also returns the atoms' and the bonds' codes."""
    rng = np.random.default_rng(0)
    sizes = rng.integers(15, 51, count)
    offsets = np.append(0, sizes.cumsum())
    atoms, first = np.arange(offsets[-1]), np.repeat(offsets[:-1], sizes)
    closers = atoms[rng.random(len(atoms)) < 0.1]
    sources = np.r_[atoms, closers]
    targets = np.maximum(np.r_[atoms - rng.choice([1, 1, 1, 2], len(atoms)), closers - 5], first[sources])
    adjacency = symmetrise(adjacency_from_edges(sources, targets, len(atoms)))
    atom_codes, features = random_fields(peers.x_map, len(atoms), rng)
    bond_codes, bonds = random_fields(peers.e_map, adjacency.nnz, rng)
    return Graph(adjacency, features, offsets, bonds, peers.ELEMENTS), atom_codes, bond_codes


def random_fields(fields, count, rng):
    """The same values as codes, for PyG, and as multi-hot rows."""
    sizes = np.array([len(values) for values in fields.values()])
    codes = rng.integers(sizes, size=(count, len(sizes)))
    cells = (np.arange(count).repeat(len(sizes)), (codes + sizes.cumsum() - sizes).ravel())
    return torch.tensor(codes), sparse.csr_array(
        (np.ones(codes.size, np.float32), cells), (count, sizes.sum())
    )


def edge_index(adjacency):
    return torch.tensor(np.stack(adjacency.nonzero()), dtype=torch.int64)


def graph_peer(loader, device):
    parts = (torch.tensor(loader.graph.features), edge_index(loader.graph.adjacency))
    inputs = [part.to(device) for part in (*parts, torch.tensor(loader.positions.vectors))]
    return peers.graph_job(*inputs, peers.PRESETS["chameleon"], "pyg")


def molecule_peer(atom_codes, bond_codes, loader, device):
    adjacency, positions, graphs = loader.graph.adjacency, torch.tensor(loader.positions.vectors), []
    edges = edge_index(adjacency)
    for start, stop in pairwise(loader.graph.offsets.tolist()):
        atoms, bonds = slice(start, stop), slice(adjacency.indptr[start], adjacency.indptr[stop])
        scale = torch.full((stop - start, 1), (stop - start) ** -0.5)
        graphs.append(
            Data(
                atom_codes[atoms],
                edges[:, bonds] - start,
                bond_codes[bonds],
                pos=positions[atoms],
                scale=scale,
            )
        )
    return peers.collection_job(graphs, peers.PRESETS["bace"], loader.batch_size, device.type)


def contestants(workload, device):
    """Map each name to a function that starts its endless epochs. All get the same graph and positions."""
    size, batch_size = WORKLOADS[workload]
    size //= CPU_SHRINKING if device.type == "cpu" else 1
    if batch_size:
        graph, *codes = molecule_graphs(size)
        kind, peer = "molecules", partial(molecule_peer, *codes)
        config = resolve(kind, "paper/bace", {"train.batch_size": batch_size})
    else:
        kind, graph, peer = "nodes", social_graph(size), graph_peer
        config = resolve(kind, "paper/chameleon", {"positions.tolerance": 1e-3})
    loader, bf16 = make_loader(graph, config, device), choose_dtype("auto", device) == torch.bfloat16

    def ours():
        own = replace(loader)  # so that the batch that it keeps is freed after the run
        return train(new_method(kind, own, config), own, config.train)

    starts = {
        "graphpae": ours,
        "PyG": lambda: peers.train(*peer(loader, device), bf16=False, compiled=False),
    }
    if device.type == "cuda":
        starts["PyG compiled"] = lambda: peers.train(*peer(loader, device), bf16=bf16, compiled=True)
    return starts


def measure(start, device):
    """Return the median seconds of an epoch, and the peak bytes of tensors on the GPU after warming up."""
    if device.type == "cpu":
        return median_seconds(start(), 1, 1), np.nan
    gc.collect()
    before, epochs = torch.cuda.memory_allocated(), start()
    median_seconds(epochs, 2, 1)
    torch.cuda.reset_peak_memory_stats()
    return median_seconds(epochs, 0, 7), torch.cuda.max_memory_allocated() - before


def compare(workload, device):
    """Return the lines of the table, and whether all contestants finished."""
    lines, results = [], {}
    for name, start in (starts := contestants(workload, device)).items():
        try:
            seconds, peak = results[name] = measure(start, device)
        except Exception as error:  # such as PyG running out of memory; the others' figures still count
            traceback.print_exc()
            lines.append(f"{workload:15} {name:13} failed: {type(error).__name__}")
            continue
        time, memory = np.divide(results[name], results.get("graphpae", np.nan))
        lines.append(
            f"{workload:15} {name:13} {1e3 * seconds:9.1f} {peak / 2**30:7.2f} {time:6.1f} {memory:6.1f}"
        )
    return lines, len(results) == len(starts)


def tests_pass(device):
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(ROOT / "src"), *filter(None, [os.environ.get("PYTHONPATH")])]),
        "TRITON_INTERPRET": str(int(device.type == "cpu")),
    }
    # The folder above has fixtures that need RDKit.
    command = [
        "pytest",
        "tests/kernels",
        "--confcutdir=tests/kernels",
        "-k",
        "not numba",
        "--tb=short",
        "-rs",
    ]
    return (
        subprocess.run([sys.executable, "-m", *command], cwd=ROOT, env=environment, check=False).returncode
        == 0
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workloads", nargs="*", default=WORKLOADS, help=", ".join(WORKLOADS))
    parser.add_argument("--no-tests", action="store_true")
    parser.add_argument("--cpu", action="store_true", help="try this script on tiny inputs, without a GPU")
    args = parser.parse_args()
    if unknown := set(args.workloads) - set(WORKLOADS):
        parser.error(f"unknown workload: {', '.join(unknown)}")
    if not args.cpu and not torch.cuda.is_available():
        parser.error("this torch sees no CUDA device; --cpu tries the script without one")
    device = torch.device("cpu" if args.cpu else "cuda")
    print("CPU" if args.cpu else torch.cuda.get_device_name(), "with torch", torch.__version__, flush=True)
    fine = args.no_tests or tests_pass(device)
    print("Tests:", "not run" if args.no_tests else "passed" if fine else "FAILED")
    print(f"{'':29} {'ms/epoch':>9} {'GiB':>7} {'x time':>6} {'x GiB':>6}", flush=True)
    for workload in args.workloads:
        lines, finished = compare(workload, device)
        print(*lines, sep="\n", flush=True)
        fine &= finished
    return int(not fine)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ |= {"GRAPHPAE_CACHE": cache, "GRAPHPAE_CHECKPOINT_SECONDS": "never"}
        sys.exit(main())
