"""The fused operations, each sent to its kernel on a CPU or a CUDA device, and to its twin elsewhere."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any, ParamSpec

from torch import Tensor

from graphpae.kernels import reference
from graphpae.kernels.backend import backend_for, forced
from graphpae.kernels.cpu import activation, aggregation, cosine, distances, gates, readout, softmax
from graphpae.kernels.gpu.guard import Guarded
from graphpae.kernels.gpu.trials import Role

P = ParamSpec("P")
ON_GPU: dict[str, Guarded] = {}


def twins_only() -> AbstractContextManager[None]:
    """Use the plain-torch twins, to compare a whole model with its definition."""
    return forced("twins")


def _dispatch(twin: Callable[P, Tensor], on_cpu: Any, roles: str) -> Callable[P, Tensor]:
    """The GPU kernel has the CPU kernel's module and name. Its trial needs the arguments' `roles`."""
    on_gpu = f"{on_cpu.__module__.replace('.cpu.', '.gpu.')}:{on_cpu.__name__}"
    on_cpu = getattr(on_cpu, "apply", on_cpu)
    guarded = ON_GPU[twin.__name__] = Guarded(twin, on_gpu, [Role[name.upper()] for name in roles.split()])

    @wraps(twin)
    def operation(*args: Any) -> Tensor:
        backend = backend_for(args[0])
        if backend == "twins":
            return twin(*args)  # type: ignore[call-arg]
        kernel = on_cpu if backend == "numba" else guarded
        return kernel(*(arg.contiguous() if isinstance(arg, Tensor) else arg for arg in args))

    return operation  # type: ignore[return-value]


activate = _dispatch(reference.activate, activation.Activate, "nodes weight option mask")
aggregate = _dispatch(reference.aggregate, aggregation.Aggregate, "edges nodes graph option")
edge_softmax = _dispatch(reference.edge_softmax, softmax.EdgeSoftmax, "edges graph")
edge_sum = _dispatch(reference.edge_sum, aggregation.EdgeSum, "edges nodes nodes graph")
gated_mean = _dispatch(reference.gated_mean, gates.GatedMean, "edges nodes graph")
gaussians = _dispatch(reference.gaussians, distances.Gaussians, "nodes weight spread option")
interpolate = _dispatch(reference.interpolate, distances.Interpolate, "weight places")
moved_distances = _dispatch(reference.moved_distances, distances.moved_distances, "edges nodes nodes graph")
normed_readout = _dispatch(reference.normed_readout, readout.NormedReadout, "nodes weight weight weight")
row_cosine = _dispatch(reference.row_cosine, cosine.RowCosine, "nodes nodes")
