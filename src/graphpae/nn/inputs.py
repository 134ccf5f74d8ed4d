"""An encoder's first product, of dense or sparse features of which some may be masked."""

import torch
from torch import Tensor

from graphpae.kernels import ops
from graphpae.kernels.batch import Batch
from graphpae.kernels.edges import SparseRows
from graphpae.nn.corruptions import NodeMask
from graphpae.nn.step import Step


def project(features: Tensor | SparseRows, weight: Tensor, step: Step, dropout: float = 0.0) -> Tensor:
    """Drop some features out, then apply a weight of shape [inputs, outputs]."""
    if isinstance(features, SparseRows):
        values = step.activate(features.values, dropout=dropout)
        return ops.aggregate(values, step.cast(weight), features.entries, step.dtype)
    return step.product(step.activate(step.cast(features), dropout=dropout), weight)


def project_masked(
    batch: Batch, weight: Tensor, token: Tensor, step: Step, dropout: float, mask: NodeMask | None
) -> Tensor:
    """Project what each node shows: its features, a donor's, or the token, [1, maskable]."""
    if dropout:
        states = project(batch.features, weight, step, dropout)
    else:
        states = step.once(project, batch.features, weight, step, 0.0)
    if mask is None:
        return states
    shown, count = token, len(mask.blanked)
    if batch.maskable is not None:
        visible = batch.feature_rows(mask.blanked)[:, batch.maskable :]
        shown = torch.cat([shown.expand(count, -1), visible], dim=1)
    elif dropout:
        shown = shown.to(step.dtype).expand(count, -1)
    blanks = project(shown, weight, step, dropout).expand(count, -1)
    return states.index_copy(
        0, mask.rows, torch.cat([states.index_select(0, mask.donors), blanks]) if len(mask.donors) else blanks
    )
