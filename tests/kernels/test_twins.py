"""Every kernel against its twin, in values and gradients."""

from dataclasses import fields, is_dataclass, replace

import numpy as np
import pytest
import torch
from scipy import sparse

from graphpae.kernels import ops, reference
from graphpae.kernels.backend import forced
from graphpae.kernels.cpu import launch
from graphpae.kernels.dropout import draw_mask
from graphpae.kernels.edges import Edges
from graphpae.kernels.reference import Activation

# rows, sources, heads, columns a head; the last is large enough to run on several threads
SHAPES = [(1, 1, 1, 1), (7, 5, 3, 5), (6, 8, 1, 4), (9, 9, 2, 64), (4, 5, 2, 140), (300, 211, 4, 75)]
DTYPES = [torch.float32, torch.bfloat16]
shapes = pytest.mark.parametrize(("rows", "sources", "heads", "width"), SHAPES)
dtypes = pytest.mark.parametrize("dtype", DTYPES)


@pytest.fixture(autouse=True)
def seeded_and_threaded(monkeypatch):
    monkeypatch.setattr(launch, "_SMALL_JOB", 1000)
    torch.manual_seed(0)


def random_edges(rows, sources):
    """The first and last rows have no edge, the second is a hub, and the last source is unused."""
    present = np.random.default_rng(0).random((rows, sources)) < 0.3
    present[1:2] = True
    present[[0, -1]] = present[:, -1] = False
    return Edges.of(sparse.csr_array(present))


def leaf(*shape, dtype=torch.float32, scale=1.0):
    return (torch.randn(shape) * scale).to(dtype).requires_grad_()


def moved(arg, device):
    if isinstance(arg, torch.Tensor):
        return arg.detach().to(device).requires_grad_(arg.requires_grad)
    if is_dataclass(arg):
        return replace(arg, **{part.name: moved(getattr(arg, part.name), device) for part in fields(arg)})
    return arg


def learnt(args):
    return [arg for arg in args if isinstance(arg, torch.Tensor) and arg.requires_grad]


@pytest.fixture(params=["numba", "triton"])
def run(request, monkeypatch):
    """Call an operation's kernel on its device. Returns the result, and the arguments that it got."""
    device = "cpu" if request.param == "numba" else request.getfixturevalue("triton_device")

    def call(name, *args):
        args = [moved(arg, device) for arg in args]
        if request.param == "numba":
            return getattr(ops, name)(*args), args
        if device.type == "cpu" and sum(arg.numel() for arg in args if torch.is_tensor(arg)) > 2000:
            # The interpreter's time goes by the number of tiles. The trials keep the real sizes.
            for name_of_size, size in {
                "tiles.TILE": 1 << 17,
                "rows.PIECE": 32,
                "readout.PROGRAMS": 1,
            }.items():
                monkeypatch.setattr(f"graphpae.kernels.gpu.{name_of_size}", size)
        with forced("triton"):  # Past the guard, which would hide a wrong kernel behind its twin.
            return ops.ON_GPU[name].load()(*args), args

    return call


@pytest.fixture
def assert_twins(run):
    def compare(name, *args):
        (fused, own), plain = run(name, *args), getattr(reference, name)(*args)
        pairs = [(fused, plain)]
        if learnt(args):
            upstream = torch.randn_like(plain)
            found = torch.autograd.grad(fused, learnt(own), upstream.to(fused.device))
            pairs += zip(found, torch.autograd.grad(plain, learnt(args), upstream), strict=True)
        rounded = any(tensor.dtype == torch.bfloat16 for tensor in [plain, *learnt(args)])
        for got, wanted in pairs:
            size = float(wanted.detach().abs().max()) if wanted.numel() else 0.0
            tolerance = (3e-2 if rounded else 2e-5) * size + 1e-6
            torch.testing.assert_close(got.cpu(), wanted, rtol=0, atol=tolerance)

    return compare


@shapes
@dtypes
def test_aggregate(assert_twins, rows, sources, heads, width, dtype):
    edges = random_edges(rows, sources)
    assert_twins(
        "aggregate", leaf(len(edges), heads), leaf(sources, heads * width, dtype=dtype), edges, dtype
    )


@shapes
@dtypes
def test_edge_sum(assert_twins, rows, sources, heads, width, dtype):
    edges = random_edges(rows, sources)
    assert_twins("edge_sum", *(leaf(n, width, dtype=dtype) for n in (len(edges), sources, rows)), edges)


@shapes
@pytest.mark.parametrize("scale", [1.0, 300.0])
def test_edge_softmax(assert_twins, rows, sources, heads, width, scale):
    edges = random_edges(rows, sources)
    for columns in (heads, width):
        assert_twins("edge_softmax", leaf(len(edges), columns, scale=scale), edges)


@shapes
@dtypes
def test_gated_mean(assert_twins, rows, sources, heads, width, dtype):
    edges = random_edges(rows, sources)
    assert_twins(
        "gated_mean", leaf(len(edges), width, dtype=dtype, scale=3), leaf(sources, width, dtype=dtype), edges
    )


@shapes
@dtypes
@pytest.mark.parametrize("kind", Activation)
@pytest.mark.parametrize("rate", [0.0, 0.6])
def test_activate(assert_twins, rows, sources, heads, width, dtype, kind, rate):
    states = leaf(rows, heads * width, dtype=dtype, scale=3)
    mask = draw_mask(states, rate, torch.Generator())
    assert_twins("activate", states, leaf(heads * width) if rate else None, kind, mask)


@shapes
@dtypes
def test_row_cosine_with_a_zero_target(assert_twins, rows, sources, heads, width, dtype):
    target = torch.randn(rows, heads * width)
    target[0] = 0
    assert_twins("row_cosine", leaf(rows, heads * width, dtype=dtype), target)


@shapes
@dtypes
def test_gaussians(assert_twins, rows, sources, heads, width, dtype):
    widths = (torch.rand(width) + 0.01).requires_grad_()
    assert_twins("gaussians", torch.rand(rows * 9), leaf(width), widths, dtype)


@shapes
def test_interpolate_up_to_both_ends(assert_twins, rows, sources, heads, width):
    places = torch.cat([torch.rand(rows * 99), torch.tensor([0.0, 1.0])]) * sources
    assert_twins("interpolate", leaf(sources + 1, heads), places)


@shapes
def test_normed_readout(assert_twins, rows, sources, heads, width):
    assert_twins(
        "normed_readout", leaf(rows * 5, heads), leaf(heads, width + 9), leaf(width + 9), leaf(width + 9)
    )


@shapes
def test_moved_distances_are_those_between_moved_positions(assert_twins, rows, sources, heads, width):
    edges, positions, offsets = random_edges(rows, rows), torch.randn(rows, width), torch.randn(rows, width)
    before, after = (
        (at[edges.targets] - at[edges.sources]).norm(dim=1) for at in (positions, positions + offsets)
    )
    assert_twins("moved_distances", before, positions, offsets, edges)
    torch.testing.assert_close(
        ops.moved_distances(before, positions, offsets, edges), after, rtol=1e-4, atol=1e-4
    )


@pytest.mark.parametrize("run", ["triton"], indirect=True)
def test_a_source_past_two_billion_numbers_is_read(run, triton_device):
    values = torch.empty(2**24 + 1, 128, dtype=torch.bfloat16, device=triton_device)  # never touched
    values[-1] = torch.arange(128)
    edges = Edges(torch.tensor([0, 1]), torch.tensor([2**24]), len(values))
    assert run("aggregate", torch.ones(1, 1), values, edges, torch.float32)[0].tolist() == [[*range(128)]]


@pytest.mark.parametrize("run", ["numba"], indirect=True)
def test_the_thread_pool_serves_where_openmp_cannot_be_borrowed(assert_twins, monkeypatch):
    monkeypatch.setattr(launch, "_openmp", lambda: None)
    test_aggregate(assert_twins, *SHAPES[-1], torch.float32)


def test_an_error_on_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        launch.launch(lambda part, parts: 1 / part, 2)


def test_dropout_drops_its_share_of_every_column_and_keeps_the_mean():
    ones = torch.ones(20_000, 40)
    dropped = ops.activate(ones, None, Activation.NONE, draw_mask(ones, 0.6, torch.Generator()))
    assert ((dropped == 0).float().mean(0) - 0.6).abs().max() < 0.02
    assert dropped.mean() == pytest.approx(1, abs=0.01)
    assert (torch.corrcoef(dropped.T) - torch.eye(40)).abs().max() < 0.05


@pytest.mark.parametrize("kind", Activation)
@dtypes
def test_nan_is_not_hidden(run, kind, dtype):
    assert run("activate", torch.full((1, 3), torch.nan, dtype=dtype), None, kind, None)[0].isnan().all()
