"""The processes that share one job under torchrun. Outside `joined` the team is this process alone.

All members run the same code, so they reach these calls in the same order.
"""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from importlib import import_module
from typing import Any, TypeVar

import torch
import torch.distributed as dist

from graphpae.config.torchrun import under_torchrun
from graphpae.errors import GraphPAEError

T = TypeVar("T")
_PATIENCE = timedelta(hours=12)  # the others wait while the leader solves for positions


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def share(self, count: int, rank: int | None = None) -> slice:
        """A member's part of `count` items, by default this one's. Parts differ by one item at most."""
        rank = self.rank if rank is None else rank
        return slice(count * rank // self.size, count * (rank + 1) // self.size)


_teams = [Team()]


def team() -> Team:
    return _teams[-1]


@contextmanager
def working_as(members: Team) -> Iterator[Team]:
    _teams.append(members)
    try:
        yield members
    finally:
        _teams.pop()


@contextmanager
def joined() -> Iterator[Team]:
    """Work together with the other processes that torchrun started, if there are any."""
    if not under_torchrun():
        yield team()
        return
    # The group's threads must end before Python does, or the process aborts at exit. They end only when
    # nothing holds the group, and this module would if an optimiser imported it later.
    import_module("torch._dynamo")
    backend = "gloo"
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
        backend = "cpu:gloo,cuda:nccl" if dist.is_nccl_available() else backend
    store, rank, size = next(dist.rendezvous("env://", timeout=_PATIENCE))
    # After a restart torchrun's store still holds the addresses of the dead workers.
    store = dist.PrefixStore(os.environ["TORCHELASTIC_RESTART_COUNT"], store)
    dist.init_process_group(backend, store=store, rank=rank, world_size=size, timeout=_PATIENCE)
    try:
        with working_as(Team(rank, size)) as members:
            yield members
    finally:
        gc.collect()
        dist.destroy_process_group()


def once(compute: Callable[..., T], *inputs: Any) -> T:
    """Let the leader compute alone, and give every member its result, or its refusal."""
    if team().size == 1:
        return compute(*inputs)
    outcome = [_alone(compute, *inputs) if team().leads else None]
    dist.broadcast_object_list(outcome)
    return _unless_refused(outcome[0])


def each(compute: Callable[..., T], *inputs: Any) -> list[T]:
    """Let every member compute alone, and give each all the results, in order of rank."""
    if team().size == 1:
        return [compute(*inputs)]
    outcomes = [None] * team().size
    dist.all_gather_object(outcomes, _alone(compute, *inputs))
    return list(map(_unless_refused, outcomes))


def averaged(values: torch.Tensor) -> torch.Tensor:
    """The mean over the members. It passes gradients."""
    return values if team().size == 1 else _Average.apply(values)


class _Average(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: torch.Tensor) -> torch.Tensor:
        shares = values.contiguous() / dist.get_world_size()
        dist.all_reduce(shares)
        return shares

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> torch.Tensor:
        return _Average.apply(gradient)


def _alone(compute: Callable[..., Any], *inputs: Any) -> Any:
    try:
        with working_as(Team()):
            return compute(*inputs)
    except GraphPAEError as error:
        return error


def _unless_refused(outcome: Any) -> Any:
    if isinstance(outcome, GraphPAEError):
        raise outcome
    return outcome
