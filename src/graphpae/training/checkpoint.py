"""Saving a long training now and then, so that the same run picks it up."""

import inspect
import json
import logging
import math
import os
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import joblib
import numpy as np
import torch
from torch import Tensor

from graphpae.errors import SettingError
from graphpae.io.array_cache import CacheEntry
from graphpae.kernels.team import once, team
from graphpae.methods.base import Method
from graphpae.training.retention import when_job_is_done

log = logging.getLogger(__name__)
_LAYOUT = 1
_LARGEST_OVERHEAD = 0.03


@dataclass
class Progress:
    """Attributes:
    history: The mean loss terms of each finished epoch.
    steps, sums: How many steps of the next epoch are done, and the sums of their loss terms.
    """

    history: list[dict[str, float]] = field(default_factory=list)
    steps: int = 0
    sums: dict[str, Any] = field(default_factory=dict)
    finished: bool = False


class Checkpoint:
    """Filed under a hash of the untrained method and of all else that decides the run's result."""

    def __init__(self, method: Method, optimiser: torch.optim.Optimizer, run: Any, wanted: bool) -> None:
        self.method, self.optimiser, self.exists = method, optimiser, False
        self.interval = _interval() if wanted else math.inf
        self.entry = None
        if self.interval < math.inf and team().leads:
            source = ""
            with suppress(OSError, TypeError):  # a class typed at a prompt has none
                source = inspect.getsource(inspect.getmodule(type(method)) or type(method))
            described = (type(method).__qualname__, source, repr(method.config), repr(method.encoder.config))
            key = joblib.hash((_LAYOUT, described, self._arrays(), run, team().size), "sha1")
            self.entry = CacheEntry("checkpoints", key)
        self.due = time.monotonic() + self.interval

    def restore(self) -> Progress:
        arrays = once(lambda: self.entry and self.entry.read())
        if not arrays:
            return Progress()
        progress, self.exists = Progress(**json.loads(str(arrays.pop("progress")))), True
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, array in arrays.items():
            group, _, name = key.partition("/")
            groups[group][name] = torch.tensor(array)
        self.method.load_state_dict(groups.pop("method"))
        moments = {int(index): state for index, state in groups.items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
        log.info("Resuming from a checkpoint, with %d epochs done.", len(progress.history))
        return progress

    def save_if_due(self, progress: Progress) -> None:
        if time.monotonic() >= self.due:
            self._save(progress)

    def finish(self, progress: Progress) -> None:
        if self.entry and self.exists:
            self._save(progress)
            when_job_is_done(self.entry.remove)

    def _save(self, progress: Progress) -> None:
        if self.entry is None:
            return
        started, sums = time.monotonic(), {name: float(total) for name, total in progress.sums.items()}
        if self.entry.write(
            self._arrays() | {"progress": np.array(json.dumps(vars(progress) | {"sums": sums}))}
        ):
            self.exists, now = True, time.monotonic()
            self.due = now + max(self.interval, (now - started) / _LARGEST_OVERHEAD)
        else:
            log.warning("Cannot write to %s, so this run cannot be resumed.", self.entry.path.parent)
            self.due = math.inf

    def _arrays(self) -> dict[str, np.ndarray]:
        groups = {"method": self.method.state_dict(), **self.optimiser.state_dict()["state"]}
        return {
            f"{group}/{name}": value.cpu().numpy()
            for group, own in groups.items()
            for name, value in own.items()
        }


def _interval() -> float:
    text = os.environ.get("GRAPHPAE_CHECKPOINT_SECONDS") or "5"
    try:
        return math.inf if text == "never" else float(text)
    except ValueError:
        raise SettingError(
            f"GRAPHPAE_CHECKPOINT_SECONDS must be a number or 'never', not {text!r}."
        ) from None
