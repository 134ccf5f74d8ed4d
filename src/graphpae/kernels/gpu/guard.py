"""Using a Triton kernel only once it has agreed with its twin on the device at hand."""

import logging
import os
import pkgutil
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any

from torch import Tensor

from graphpae.kernels.gpu.trials import Role, agrees, form_of

log = logging.getLogger(__name__)
Operation = Callable[..., Tensor]


class Guarded:
    """An operation on a GPU. `kernel` is "module:name", imported on first use."""

    def __init__(self, twin: Operation, kernel: str, roles: Sequence[Role]) -> None:
        self.twin, self.kernel, self.roles = twin, kernel, roles
        self.chosen: dict[Hashable, Operation] = {}

    def __call__(self, *args: Any) -> Tensor:
        form = form_of(self.roles, args)
        if form not in self.chosen:
            self.chosen[form] = self._choose(args)
        return self.chosen[form](*args)

    def load(self) -> Operation:
        kernel = pkgutil.resolve_name(self.kernel)
        return getattr(kernel, "apply", kernel)

    def _choose(self, args: Sequence[Any]) -> Operation:
        if os.environ.get("GRAPHPAE_TRITON") == "0":
            return self.twin
        if not find_spec("triton"):
            _warn("Triton is not installed")
            return self.twin
        try:
            if agrees(kernel := self.load(), self.twin, self.roles, args):
                return kernel
            _warn(f"The GPU kernel {self.twin.__name__!r} failed its check")
        except Exception as error:  # Compilers and drivers fail in many ways, and the twin needs neither.
            log.debug("Trying %s:", self.kernel, exc_info=True)
            last_line = str(error).strip().rpartition("\n")[2].rstrip(".")
            _warn(f"Triton cannot run a kernel ({type(error).__name__}: {last_line})")
        return self.twin


@cache
def _warn(reason: str) -> None:
    log.warning("%s. Using plain torch in its place, which is slower and needs more GPU memory.", reason)
