"""Compare eigensolvers for the default recipe's 17 lowest eigenpairs, all on the threaded sparse product.

python benchmarks/eigensolvers.py [NODES] [SECONDS]

Each takes the place of graphpae's own within `compute_positions`, and is stopped after SECONDS.
"""

import sys
import time
import warnings
from unittest.mock import patch

import numpy as np
import torch
from generated import component_edges, grid_edges, planted_edges
from scipy.sparse import linalg

from graphpae.config.settings import PositionConfig
from graphpae.graph.edges import adjacency_from_edges, symmetrise
from graphpae.kernels import ops
from graphpae.kernels.edges import Edges
from graphpae.spectral import iterative, positions

NODES, SECONDS = (int(text) for text in [*sys.argv[1:], *["50000", "20"][len(sys.argv) - 1 :]])


def operator(walk, tolerance, deadline):
    dtype = np.float32 if tolerance >= 1e-4 else np.float64
    edges, weights = Edges.of(walk), torch.from_numpy(walk.data[:, None].astype(dtype))

    def multiply(block):
        if time.perf_counter() > deadline:
            raise TimeoutError
        columns = torch.from_numpy(np.ascontiguousarray(block, dtype).reshape(len(block), -1))
        return ops.aggregate(weights, columns, edges, weights.dtype).numpy()

    return linalg.LinearOperator(walk.shape, multiply, matmat=multiply, dtype=dtype)


def arpack(walk, count, tolerance, deadline):
    start = np.random.default_rng(0).normal(size=walk.shape[0])
    values, vectors = linalg.eigsh(
        operator(walk, tolerance, deadline), count, which="LA", tol=tolerance, v0=start
    )
    return 1 - values[::-1], vectors[:, ::-1]


def lobpcg(walk, count, tolerance, deadline):
    product = operator(walk, tolerance, deadline)
    start = np.random.default_rng(0).normal(size=(walk.shape[0], count)).astype(product.dtype)
    values, vectors = linalg.lobpcg(product, start, tol=tolerance, maxiter=5000)
    return 1 - values, vectors


def filtered(walk, count, tolerance, deadline, solve=iterative.lowest_eigenpairs):
    return solve(walk, count, tolerance)


def measure(adjacency, solver, tolerance):
    solved, started = [], time.perf_counter()

    def solve(walk, count, tolerance):
        solved.append((walk, *solver(walk, count, tolerance, started + SECONDS)))
        return solved[-1][1:]

    try:
        with patch.object(positions, "lowest_eigenpairs", solve):
            positions.compute_positions(adjacency, PositionConfig(count=16, tolerance=tolerance))
    except TimeoutError:
        return f"over {SECONDS} s"
    seconds = time.perf_counter() - started
    residual = max(np.linalg.norm(walk @ v - v * (1 - w), axis=0).max() for walk, w, v in solved)
    total = sum(values.sum() for _, values, _ in solved)  # a missed eigenvalue raises it
    return f"{seconds:6.1f} s  residual {residual:.0e}  sum of eigenvalues {total:.4f}"


warnings.simplefilter("ignore")
for name, make in (("power law", planted_edges), ("grid", grid_edges), ("components", component_edges)):
    sources, targets, *_ = make(NODES)
    graph = symmetrise(adjacency_from_edges(sources, targets, max(sources.max(), targets.max()) + 1))
    for wanted in (1e-3, 1e-6):
        for contestant in (filtered, arpack, lobpcg):
            print(
                f"{name:11} {wanted:.0e} {contestant.__name__:9} {measure(graph, contestant, wanted)}",
                flush=True,
            )
