import numpy as np
import pytest
import torch

from graphpae.kernels import ops
from graphpae.kernels.gpu import guard


@pytest.fixture
def triton_device():
    """Where Triton kernels run: on a GPU or, in Triton's interpreter, on the CPU."""
    interpreted = pytest.importorskip("triton").knobs.runtime.interpret
    if not interpreted and not torch.cuda.is_available():
        pytest.skip("needs a GPU or TRITON_INTERPRET=1")
    with np.errstate(all="ignore"):  # The interpreter also computes the cells that are masked out.
        yield torch.device("cpu" if interpreted else "cuda")


@pytest.fixture(autouse=True)
def no_verdicts_yet(monkeypatch):
    for guarded in ops.ON_GPU.values():
        monkeypatch.setattr(guarded, "chosen", {})
    guard._warn.cache_clear()
