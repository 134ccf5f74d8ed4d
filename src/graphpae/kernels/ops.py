"""The fused operations, each sent to its kernel on a CPU and to its twin elsewhere."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec

from torch import Tensor

from graphpae.kernels import reference
from graphpae.kernels.cpu import activation, aggregation, cosine, distances, gates, readout, softmax

P = ParamSpec("P")
_twins_only = ContextVar("twins_only", default=False)


@contextmanager
def twins_only() -> Iterator[None]:
    """Use the plain-torch twins on the CPU too, to compare a whole model with its definition."""
    token = _twins_only.set(True)
    try:
        yield
    finally:
        _twins_only.reset(token)


def _dispatch(twin: Callable[P, Tensor], on_cpu: Callable[..., Tensor]) -> Callable[P, Tensor]:
    @wraps(twin)
    def operation(*args: Any) -> Tensor:
        if not args[0].is_cpu or _twins_only.get():
            return twin(*args)  # type: ignore[call-arg]
        return on_cpu(*(arg.contiguous() if isinstance(arg, Tensor) else arg for arg in args))

    return operation  # type: ignore[return-value]


activate = _dispatch(reference.activate, activation.Activate.apply)
aggregate = _dispatch(reference.aggregate, aggregation.Aggregate.apply)
edge_softmax = _dispatch(reference.edge_softmax, softmax.EdgeSoftmax.apply)
edge_sum = _dispatch(reference.edge_sum, aggregation.EdgeSum.apply)
gated_mean = _dispatch(reference.gated_mean, gates.GatedMean.apply)
gaussians = _dispatch(reference.gaussians, distances.Gaussians.apply)
interpolate = _dispatch(reference.interpolate, distances.Interpolate.apply)
moved_distances = _dispatch(reference.moved_distances, distances.moved_distances)
normed_readout = _dispatch(reference.normed_readout, readout.NormedReadout.apply)
row_cosine = _dispatch(reference.row_cosine, cosine.RowCosine.apply)
