"""Loss terms that methods share."""

import torch.nn.functional as F
from torch import Tensor

from graphpae.kernels import ops
from graphpae.nn.step import Step


def scaled_cosine_error(rebuilt: Tensor, target: Tensor, gamma: float) -> Tensor:
    """The mean of (1 - cosine) ** gamma over rows (Hou et al., GraphMAE, KDD 2022)."""
    # Rounding can put a cosine above 1, and a fractional power of that is NaN.
    return (1 - ops.row_cosine(rebuilt, target)).clamp_min(1e-12).pow(gamma).mean()


def mean_or_zero(values: Tensor) -> Tensor:
    """A graph may have no link to rebuild, and a batch no second graph to contrast."""
    return values.sum() / max(values.numel(), 1)


def jensen_shannon(positive: Tensor, negative: Tensor) -> Tensor:
    """The mean cross-entropy of logits that should be high, plus that of logits that should be low."""
    return mean_or_zero(F.softplus(-positive.float())) + mean_or_zero(F.softplus(negative.float()))


def dot_products(left: Tensor, right: Tensor, step: Step) -> Tensor:
    """Of all rows with all rows: [A, D], [B, D] -> float32 [A, B]."""
    # A bfloat16 product is compiled for each shape, and `Step` rounds only the left side's.
    return step.linear(left, right).float() if step.steady else left.float() @ right.float().T


def cosines(left: Tensor, right: Tensor, step: Step) -> Tensor:
    return dot_products(F.normalize(left.float()), F.normalize(right.float()), step)


def info_nce(logits: Tensor) -> Tensor:
    """The mean cross-entropy of row i's column i, among [A, A or more] logits."""
    return mean_or_zero(logits.logsumexp(1) - logits.diagonal())


def local_global_loss(nodes: Tensor, graphs: Tensor, graph_of_node: Tensor) -> Tensor:
    """Tell each node's own graph from the batch's others by dot products: [N, D], [G, D], [N]."""
    scores, own = nodes.float() @ graphs.float().T, graph_of_node[:, None]
    others = F.softplus(scores).scatter(1, own, 0).sum() / max(scores.numel() - len(nodes), 1)
    return mean_or_zero(F.softplus(-scores.gather(1, own))) + others


def reversed_gradient(values: Tensor) -> Tensor:
    """The same values. What made them climbs the loss that everything after them descends."""
    return 2 * values.detach() - values
