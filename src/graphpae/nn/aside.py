"""Working out one loss term and its gradient on a second thread, beside the other terms.

The operations of a small batch are too brief to gain from several cores, but two whole passes are not.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

import torch
from torch import Tensor, nn

from graphpae.nn.batch_norm import postponing_updates
from graphpae.nn.step import Step


@contextmanager
def second_lane(wanted: bool) -> Iterator[Executor | None]:
    """Give half of torch's threads to a helper, if it is wanted and there are some to give."""
    threads = torch.get_num_threads()
    if not wanted or threads < 2:
        yield None
        return
    torch.set_num_threads(threads // 2)
    try:
        # A new thread takes torch's setting only once it asks for it.
        with ThreadPoolExecutor(1, "graphpae-aside", torch.get_num_threads) as helper:
            yield helper
    finally:
        torch.set_num_threads(threads)


def aside(term: Callable[[Step], Tensor], module: nn.Module, step: Step) -> Callable[[], Tensor]:
    """Start on a term of the module's parameters, and return a function that gives it.

    Without a helper in the step, that function computes it.
    """
    if step.helper is None:
        return lambda: term(step)
    parameters = [parameter for parameter in module.parameters() if parameter.requires_grad]
    rng = torch.Generator().manual_seed(int(torch.randint(2**62, (), generator=step.rng)))

    def forward() -> tuple[Tensor, Callable[[], None]]:
        with postponing_updates() as update:
            return term(Step(step.dtype, rng, step.steady, step.progress)), update

    def backward() -> tuple[Tensor | None, ...]:
        return torch.autograd.grad(value.result()[0], parameters, allow_unused=True)

    def finish() -> Tensor:
        loss, update = value.result()
        update()
        return zero + loss.detach()

    value = step.helper.submit(copy_context().run, forward)
    # Autograd visits the oldest node last, so it waits for the helper only when all else is done.
    zero = _WithGradients.apply(step.helper.submit(backward), *parameters)
    return finish


class _WithGradients(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, gradients: Future, *parameters: Tensor) -> Tensor:
        ctx.gradients = gradients
        return torch.zeros(())

    @staticmethod
    def backward(ctx: Any, factor: Tensor) -> tuple[Tensor | None, ...]:
        gradients = ctx.gradients.result()
        if factor == 1:
            return None, *gradients
        return None, *(None if own is None else own * factor for own in gradients)
