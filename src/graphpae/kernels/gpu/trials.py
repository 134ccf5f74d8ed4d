"""Comparing a kernel with its twin on small inputs of the same form as a call's.

Triton compiles a kernel anew for each width and type, so each of them gets a trial of its own.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from graphpae.kernels.dropout import DropoutMask
from graphpae.kernels.edges import Edges

_NODES = 67
_HUB = 900  # edges, enough for several pieces
_TOLERANCE, _ROUNDED_TOLERANCE = 1e-4, 3e-2  # of the largest value


class Role(Enum):
    """What an argument holds, and so what a trial puts in its place."""

    EDGES = auto()  # a row for each edge
    NODES = auto()  # a row for each node, or just any rows
    WEIGHT = auto()  # a tensor of fixed shape, or None
    SPREAD = auto()  # a weight that must be positive
    PLACES = auto()  # in the table that is the first argument
    GRAPH = auto()
    MASK = auto()
    OPTION = auto()


def form_of(roles: Sequence[Role], args: Sequence[Any]) -> Hashable:
    """All that decides which compiled code a call runs."""
    return torch.is_grad_enabled(), *map(_form, roles, args)


def _form(role: Role, arg: Any) -> Hashable:
    if isinstance(arg, Tensor):
        fixed = role in (Role.WEIGHT, Role.SPREAD)
        return arg.shape if fixed else arg.shape[1:], arg.dtype, arg.device, arg.requires_grad
    return arg if role is Role.OPTION else arg is None


def agrees(
    kernel: Callable[..., Tensor], twin: Callable[..., Tensor], roles: Sequence[Role], args: Sequence[Any]
) -> bool:
    """Compare values and the gradients that the call needs. The caller's random state is not touched."""
    learning, rng = torch.is_grad_enabled(), np.random.default_rng(0)
    with torch.inference_mode(False), torch.set_grad_enabled(learning):
        small = _stand_ins(roles, args, rng)
        exact = [_in_float32(arg) for arg in small]
        got, wanted = kernel(*small), twin(*exact)
        if got.shape != wanted.shape:
            return False
        pairs, upstream = [(got, wanted)], _random(got.shape, got, rng)
        if wanted.requires_grad:
            pairs += zip(_gradients(got, small, upstream), _gradients(wanted, exact, upstream), strict=True)
    rounded = any(getattr(arg, "dtype", None) == torch.bfloat16 for arg in (got, *small))
    tolerance = _ROUNDED_TOLERANCE if rounded else _TOLERANCE
    return all(
        (own - other).abs().max() <= tolerance * other.abs().max() + _TOLERANCE for own, other in pairs
    )


def _stand_ins(roles: Sequence[Role], args: Sequence[Any], rng: np.random.Generator) -> list[Any]:
    edges = _awkward_graph(rng, args[0].device)
    rows = {Role.EDGES: (len(edges),), Role.NODES: (_NODES,), Role.PLACES: (len(edges),)}

    def stand_in(role: Role, arg: Any) -> Any:
        if isinstance(arg, DropoutMask):
            return replace(arg, starts=torch.arange(0, 7 * _NODES, 7, device=arg.starts.device))
        if not isinstance(arg, Tensor):
            return edges if role is Role.GRAPH else arg
        values = _random(rows[role] + arg.shape[1:] if role in rows else arg.shape, arg, rng)
        if role is Role.SPREAD:
            values = values.abs() + 0.1
        elif role is Role.PLACES:  # crowded at the start, as distances are
            values = values.abs().clamp(max=1).pow(20) * (len(args[0]) - 1)
        return values.requires_grad_(arg.requires_grad)

    return list(map(stand_in, roles, args))


def _awkward_graph(rng: np.random.Generator, device: torch.device) -> Edges:
    """With empty rows, a row that is a hub and a source that is one."""
    degrees = rng.integers(20, size=_NODES)
    degrees[[0, -1]], degrees[_NODES // 2] = 0, _HUB
    sources = rng.integers(-_NODES, _NODES - 1, degrees.sum()).clip(0)
    parts = (np.ones(len(sources)), sources, np.append(0, degrees.cumsum()))
    return Edges.of(sparse.csr_array(parts, shape=(_NODES, _NODES)), device)


def _random(shape: Sequence[int], like: Tensor, rng: np.random.Generator) -> Tensor:
    return torch.tensor(rng.standard_normal(shape, np.float32)).to(like.device, like.dtype)


def _in_float32(arg: Any) -> Any:
    return arg.detach().float().requires_grad_(arg.requires_grad) if isinstance(arg, Tensor) else arg


def _gradients(result: Tensor, args: Sequence[Any], upstream: Tensor) -> Sequence[Tensor]:
    leaves = [arg for arg in args if isinstance(arg, Tensor) and arg.requires_grad]
    return torch.autograd.grad(result, leaves, upstream.to(result.dtype))
