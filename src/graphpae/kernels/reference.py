"""What each fused operation computes, in plain torch. These also serve devices without kernels.

Shapes: N sources, R receiving rows, E edges, H heads, D columns. States are float32 or bfloat16;
sums are always taken in float32.
"""

import math
from enum import IntEnum

import torch
import torch.nn.functional as F
from torch import Tensor

from graphpae.kernels.dropout import DropoutMask
from graphpae.kernels.edges import Edges

LEAKY_SLOPE = 0.2
GATE_EPSILON = 1e-6
NORM_EPSILON = 1e-5
COSINE_EPSILON = 1e-12


class Activation(IntEnum):
    NONE = 0
    RELU = 1
    ELU = 2
    GELU = 3


def _sum_rows(edges: Edges, per_edge: Tensor) -> Tensor:
    return per_edge.new_zeros(edges.row_count, *per_edge.shape[1:]).index_add(0, edges.targets, per_edge)


def aggregate(weights: Tensor, values: Tensor, edges: Edges, dtype: torch.dtype) -> Tensor:
    """Sum each row's sources, each head with its own weight: [E, H], [N, D] -> [R, D] of `dtype`.

    With one head this is the product of a sparse and a dense matrix.
    """
    heads = values.to(weights.dtype).unflatten(1, (weights.shape[1], -1))
    return _sum_rows(edges, heads[edges.sources] * weights[..., None]).flatten(1).to(dtype)


def edge_sum(base: Tensor, of_source: Tensor, of_target: Tensor, edges: Edges) -> Tensor:
    """Add a term of each end to every edge: [E, D], [N, D], [R, D] -> [E, D]."""
    return (base.float() + of_source[edges.sources] + of_target[edges.targets]).to(base.dtype)


def edge_softmax(logits: Tensor, edges: Edges) -> Tensor:
    """Softmax of LeakyReLU over each row's edges: [E, H] -> [E, H]."""
    logits = F.leaky_relu(logits, LEAKY_SLOPE)
    rows = edges.targets[:, None].expand_as(logits)
    highest = logits.new_full((edges.row_count, logits.shape[1]), -math.inf)
    weights = (logits - highest.scatter_reduce(0, rows, logits.detach(), "amax")[edges.targets]).exp()
    return weights / _sum_rows(edges, weights)[edges.targets]


def gated_mean(logits: Tensor, values: Tensor, edges: Edges) -> Tensor:
    """Average each row's sources, every column under its own sigmoid gate: [E, D], [N, D] -> [R, D]."""
    gates = logits.float().sigmoid()
    total = _sum_rows(edges, gates * values[edges.sources])
    return (total / (_sum_rows(edges, gates) + GATE_EPSILON)).to(values.dtype)


def activate(states: Tensor, bias: Tensor | None, kind: Activation, mask: DropoutMask | None) -> Tensor:
    """Add a bias, apply an activation, then drop out: [R, D] -> [R, D]."""
    result = states.float() if bias is None else states + bias
    if kind != Activation.NONE:
        result = getattr(F, kind.name.lower())(result)
    if mask is not None:
        result = result * mask.pool[0].unfold(0, states.shape[1], 1)[mask.starts]
    return result.to(states.dtype)


def gaussians(points: Tensor, means: Tensor, widths: Tensor, dtype: torch.dtype) -> Tensor:
    """Normal densities at each point: [P], [D], [D] -> [P, D] of `dtype`. Points get no gradient."""
    bumps = torch.exp(-0.5 * ((points[:, None] - means) / widths) ** 2)
    return (bumps / (widths * math.sqrt(2 * math.pi))).to(dtype)


def interpolate(table: Tensor, places: Tensor) -> Tensor:
    """Read a table between its rows: [G, H], [E] in 0..G-1 -> [E, H]. Places get no gradient."""
    lower = places.long().clamp(max=len(table) - 2)
    return torch.lerp(table[lower], table[lower + 1], (places - lower)[:, None])


def normed_readout(inputs: Tensor, weight: Tensor, bias: Tensor, readout: Tensor) -> Tensor:
    """Linear map, GELU, plain LayerNorm and a dot product: [E, H], [H, D], [D], [D] -> [E]."""
    return F.layer_norm(F.gelu(inputs @ weight + bias), readout.shape, eps=NORM_EPSILON) @ readout


def row_cosine(rebuilt: Tensor, target: Tensor) -> Tensor:
    """Cosine of each pair of rows, 0 beside a zero row: [R, D], [R, D] -> [R]. Targets get no gradient."""
    rebuilt = rebuilt.float()
    squares = (rebuilt.square().sum(1) + COSINE_EPSILON) * (target.square().sum(1) + COSINE_EPSILON)
    return (rebuilt * target).sum(1) * squares.rsqrt()


def moved_distances(distances: Tensor, positions: Tensor, offsets: Tensor, edges: Edges) -> Tensor:
    """Edge lengths once the nodes have moved by `offsets`: [E], [N, K], [N, K] -> [E]. No gradients.

    It corrects the given lengths, which may count more coordinates than the K that move.
    """
    apart, moved = (values[edges.targets] - values[edges.sources] for values in (positions, offsets))
    return (distances.square() + (moved * (2 * apart + moved)).sum(1)).clamp_min(0).sqrt()
