"""Splitting nested records into what JSON holds and what safetensors holds."""

from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from scipy import sparse


def pack(value: Any, arrays: dict[str, np.ndarray], path: str) -> Any:
    """Describe a value, and put its arrays into `arrays` under names that begin with `path`."""
    if isinstance(value, np.ndarray):
        arrays[path] = value
        return {"array": path}
    if sparse.issparse(value):
        parts = {
            "data": value.data,
            "indices": value.indices,
            "indptr": value.indptr,
            "shape": list(value.shape),
        }
        return {"sparse": pack(parts, arrays, path)}
    if is_dataclass(value):
        own = {field.name: getattr(value, field.name) for field in fields(value)}
        return {"record": type(value).__name__, "fields": pack(own, arrays, path)}
    if isinstance(value, dict):
        return {"dict": {key: pack(item, arrays, f"{path}/{key}") for key, item in value.items()}}
    return value


def unpack(packed: Any, arrays: dict[str, np.ndarray], records: Iterable[type]) -> Any:
    """Undo `pack`. Only the given `records` can be made."""
    match packed:
        case {"array": path}:
            return arrays[path]
        case {"sparse": parts}:
            own = unpack(parts, arrays, records)
            matrix = sparse.csr_array((own["data"], own["indices"], own["indptr"]), tuple(own["shape"]))
            matrix.check_format()  # kernels do not check indices
            return matrix
        case {"record": name, "fields": own}:
            return {record.__name__: record for record in records}[name](**unpack(own, arrays, records))
        case {"dict": items}:
            return {key: unpack(item, arrays, records) for key, item in items.items()}
    return packed
