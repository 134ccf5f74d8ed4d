"""Share work on many molecules among processes."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from graphpae.errors import InputError

Result = TypeVar("Result")


def map_chunks(
    function: Callable[[list[Any]], Result], items: Iterable[Any], workers: int = 1, chunk_size: int = 1000
) -> list[Result]:
    """Apply a function to successive chunks of the items, and return its results in order.

    There is always at least one chunk. A few chunks are done in this process: starting others would take
    longer. Processes stay for the next call, and import only the function's module.
    """
    if isinstance(items, str):
        raise InputError("Expected a list of molecules, not one string. Put it in a list.")
    # Unpickling pandas' own gap would import pandas in the worker.
    items = [None if type(item).__name__ == "NAType" else item for item in items]
    chunks = [items[start : start + chunk_size] for start in range(0, len(items) or 1, chunk_size)]
    if workers <= 1 or len(chunks) < 4:
        return list(map(function, chunks))
    from joblib import Parallel, delayed

    return Parallel(n_jobs=workers, backend="loky", batch_size=1)(map(delayed(function), chunks))
