"""What the process of one benchmark cell does, and measures."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from logging.handlers import BufferingHandler
from typing import Any

import joblib
import numpy as np
import psutil
from scipy import sparse
from sklearn.base import clone

from graphpae.datasets.dataset import Split
from graphpae.evaluation.compare import baseline_rows
from graphpae.evaluation.problem import Problem
from graphpae.evaluation.results import Row
from graphpae.experiments.isolation import peak_bytes
from graphpae.graph.network import Collection, Network
from graphpae.kernels.machine import using_threads
from graphpae.methods.base import Method, register

_REHEARSED_ITEMS = 48


@dataclass(frozen=True)
class Training:
    """One training of one method. The class travels along, as the caller's script may have defined it."""

    problem: Problem
    embedder: Any
    method: tuple[str, type[Method]]

    def __call__(self) -> dict[str, Any]:
        self.rehearse()
        with _messages() as messages, using_threads(self.embedder.threads):
            held, started = psutil.Process().memory_info().rss, time.perf_counter()
            outcome = self._train(self.problem, self.embedder)
            cost = {"seconds": time.perf_counter() - started, "peak_mib": (peak_bytes() - held) / 2**20}
            rows = outcome if isinstance(outcome, list) else self.problem.score(outcome)
        if not isinstance(outcome, list):
            cost["epochs"] = max(map(len, self.embedder.history_.values()), default=0)
        return {"rows": list(map(asdict, rows)), **cost, "messages": messages}

    def rehearse(self, threads: int | None = None) -> None:
        """Take a step on a few items, so that loading libraries and kernels is charged to no method."""
        name, method = self.method
        register(name)(method)
        epochs = min(self.embedder.resolved_config().train.epochs, 1)
        embedder = clone(self.embedder).set_params(epochs=epochs, threads=threads or self.embedder.threads)
        with _messages(), suppress(Exception):  # the few items may be too few; the real run will tell
            self._train(_few_of(self.problem), embedder)

    def _train(self, problem: Problem, embedder: Any) -> np.ndarray | list[Row]:
        if not self.method[1].needs_labels:
            return embedder.fit_transform(problem.data)
        from graphpae.finetuning.supervised import supervised_rows

        return supervised_rows(problem, embedder)


def score_baselines(problem: Problem, threads: int | None, directed: bool | None) -> dict[str, Any]:
    with _messages() as messages, using_threads(threads):
        scored = baseline_rows(problem, threads or joblib.cpu_count(), directed)
        return {"rows": [asdict(row) for rows in scored for row in rows], "messages": messages}


@contextmanager
def _messages() -> Iterator[list[tuple[int, str]]]:
    """Collect the warnings, and how the columns and edges were read, for the parent to show once."""
    logger, handler = logging.getLogger("graphpae"), BufferingHandler(10**6)
    messages: list[tuple[int, str]] = []
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield messages
    finally:
        logger.removeHandler(handler)
    messages += [
        (record.levelno, record.getMessage())
        for record in handler.buffer
        if record.levelno >= logging.WARNING
        or record.name.startswith(("graphpae.features", "graphpae.graph"))
    ]


def _few_of(problem: Problem) -> Problem:
    """Keep the first items, with made-up labels; the nodes of one graph are linked in a chain."""
    data = problem.data
    count = min(len(getattr(data, "ids", data)), _REHEARSED_ITEMS)
    if isinstance(data, Network):
        chain = sparse.eye_array(count, k=1, dtype=np.float32, format="csr")
        data = replace(data, ids=data.ids[:count], adjacency=chain, attributes=_first(data.attributes, count))
    elif isinstance(data, Collection):
        whole, size = data.network, data.offsets[count]
        network = Network(whole.ids[:size], whole.adjacency[:size, :size], _first(whole.attributes, size))
        edges = _first(data.edge_attributes, network.adjacency.nnz)
        data = Collection(data.ids[:count], data.offsets[: count + 1], network, edges)
    else:
        data = data[:count]
    rows = np.arange(count)
    targets = {
        metric: [replace(target, values=rows % 2.0) for target in own]
        for metric, own in problem.targets.items()
    }
    return replace(problem, data=data, targets=targets, rows=rows, splits=[Split(*np.array_split(rows, 3))])


def _first(attributes: Any, count: int) -> Any:
    return None if attributes is None else attributes[:count]
