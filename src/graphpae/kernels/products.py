"""Dense products, by the quickest library that torch brings."""

import torch
import torch.nn.functional as F
from torch import Tensor

# Torch gives float32 to MKL, which leaves AVX-512 unused on AMD's processors. oneDNN uses it on all.
_WIDE_VECTORS = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
_FLOAT_PRODUCT = getattr(torch.ops.mkldnn, "_linear_pointwise", None) if _WIDE_VECTORS else None


def compiles_each_shape(states: Tensor, dtype: torch.dtype) -> bool:
    """Tell whether oneDNN will run the product. It compiles one anew for each shape."""
    return states.is_cpu and (dtype == torch.bfloat16 or _is_direct(states))


def linear(states: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if _FLOAT_PRODUCT and _is_direct(states) and states.dtype == torch.float32:
        return _FLOAT_PRODUCT(states.contiguous(), weight.contiguous(), bias, "none", [], "")
    return F.linear(states, weight, bias)


def _is_direct(states: Tensor) -> bool:
    """That entry to oneDNN has no gradient, and takes no empty tensor."""
    return bool(_FLOAT_PRODUCT) and states.is_cpu and not torch.is_grad_enabled() and states.numel() > 0
