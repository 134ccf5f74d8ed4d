"""A GPU kernel serves only after its trial."""

import subprocess
import sys
from contextlib import nullcontext

import pytest
import torch
from scipy import sparse

from graphpae.kernels import ops, reference
from graphpae.kernels.backend import forced
from graphpae.kernels.dropout import draw_mask
from graphpae.kernels.edges import Edges
from graphpae.kernels.gpu import guard
from graphpae.kernels.reference import Activation


def calls(device="cpu", dtype=torch.float32):
    """Arguments for each operation."""
    edges, rng = (
        Edges.of(sparse.csr_array([[0, 1, 1], [1, 0, 0], [1, 1, 1]]), device),
        torch.Generator(device),
    )

    def table(*shape, dtype=torch.float32, learnt=True):
        return torch.rand(shape, generator=rng, device=device).to(dtype).requires_grad_(learnt)

    states, links, fixed = table(3, 6, dtype=dtype), table(6, 6, dtype=dtype), table(3, 6, learnt=False)
    points = table(6, learnt=False)
    return {
        "activate": (states, table(6), Activation.GELU, draw_mask(states, 0.5, rng)),
        "aggregate": (table(6, 2), states, edges, dtype),
        "edge_softmax": (table(6, 2), edges),
        "edge_sum": (links, states, states, edges),
        "gated_mean": (links, states, edges),
        "gaussians": (points, table(5), table(5), dtype),
        "interpolate": (table(9, 2), points),
        "moved_distances": (points, fixed, fixed, edges),
        "normed_readout": (table(6, 2), table(2, 7), table(7), table(7)),
        "row_cosine": (states, fixed),
    }


@pytest.fixture
def serve(monkeypatch):
    """Put a kernel in the place of `aggregate`'s, call it twice, and check that the results are right."""

    def call(kernel, dtype=torch.float32):
        guarded, args = ops.ON_GPU["aggregate"], calls(dtype=dtype)["aggregate"]
        monkeypatch.setattr(guard, "find_spec", lambda name: kernel is not None)
        monkeypatch.setattr(guarded, "load", lambda: kernel)
        for _ in range(2):
            with forced("triton"):
                assert torch.equal(ops.aggregate(*args), reference.aggregate(*args))
        return [*guarded.chosen.values()]

    return call


@pytest.mark.parametrize("name", ops.ON_GPU)
def test_every_kernel_passes_its_trial(name, triton_device, caplog):
    with forced("triton"):
        getattr(ops, name)(*calls(triton_device, torch.bfloat16)[name])
    assert [*ops.ON_GPU[name].chosen.values()] == [ops.ON_GPU[name].load()] and not caplog.text


def test_a_kernel_that_loses_the_pieces_of_a_hub_fails_its_trial(triton_device, monkeypatch, caplog):
    from graphpae.kernels.gpu import tiles

    def launch(kernel, grid, *args, real=tiles.launch):
        real(kernel, grid, *args)
        if args[4] is None:
            args[5].zero_()

    monkeypatch.setattr(tiles, "launch", launch)
    with forced("triton"), torch.no_grad():
        ops.aggregate(*calls(triton_device)["aggregate"])
    assert "'aggregate' failed its check" in caplog.text


def wrong_values(*args):
    return reference.aggregate(*args) * 1.1


def wrong_gradient(weights, *rest):
    return reference.aggregate(weights + (weights - weights.detach()) / 10, *rest)


def one_nan(*args):
    return reference.aggregate(*args).index_put(
        (torch.tensor(0), torch.tensor(0)), torch.tensor(torch.nan).to(args[3])
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("kernel", [wrong_values, wrong_gradient, one_nan])
def test_the_twin_serves_in_place_of_a_wrong_kernel(kernel, dtype, serve, caplog):
    assert serve(kernel, dtype) == [reference.aggregate]
    assert len(caplog.records) == 1 and "'aggregate' failed its check. Using plain torch" in caplog.text


def test_the_twin_serves_where_a_kernel_cannot_be_built(serve, caplog):
    def kernel(*args):
        raise RuntimeError("Failed to find C compiler.")

    assert serve(kernel) == [reference.aggregate] and "Failed to find C compiler). Using" in caplog.text


def test_the_twin_serves_without_triton(serve, caplog):
    assert serve(None) == [reference.aggregate] and "Triton is not installed" in caplog.text


def test_the_kernels_can_be_turned_off(serve, monkeypatch, caplog):
    monkeypatch.setenv("GRAPHPAE_TRITON", "0")
    assert serve(wrong_values) == [reference.aggregate] and not caplog.text


@pytest.mark.parametrize("mode", [nullcontext, torch.no_grad, torch.inference_mode])
def test_a_right_kernel_is_tried_once_for_each_type_and_draws_no_random_number(mode, serve, caplog):
    rows, before = [], torch.get_rng_state()

    def kernel(*args):
        rows.append(args[2].row_count)
        return reference.aggregate(*args)

    with mode():
        serve(kernel)
        assert serve(kernel, torch.bfloat16) == [kernel, kernel]
    assert [count > 3 for count in rows] == [True, False, False] * 2
    assert torch.equal(torch.get_rng_state(), before) and not caplog.text


def test_the_operations_do_not_import_triton():
    code = "import sys, graphpae.kernels.ops; sys.exit('triton' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
