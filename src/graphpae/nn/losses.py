"""Loss terms that methods share."""

from torch import Tensor

from graphpae.kernels import ops


def scaled_cosine_error(rebuilt: Tensor, target: Tensor, gamma: float) -> Tensor:
    """The mean of (1 - cosine) ** gamma over rows (Hou et al., GraphMAE, KDD 2022)."""
    # Rounding can put a cosine above 1, and a fractional power of that is NaN.
    return (1 - ops.row_cosine(rebuilt, target)).clamp_min(1e-12).pow(gamma).mean()
