"""Whole training steps as a GPU takes them.

Tensors on torch's "meta" device have shapes but no values, so whatever would wait for a GPU fails on them.
"""

import os
import subprocess
import sys
import threading
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy import sparse
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from graphpae.config.resolve import resolve
from graphpae.estimators.stages import embed, fit_model, make_loader, new_method
from graphpae.graph.edges import adjacency_from_edges, symmetrise
from graphpae.graph.graph import Graph
from graphpae.kernels import ops
from graphpae.kernels.backend import forced
from graphpae.kernels.edges import Edges, as_tensor
from graphpae.loaders.prefetch import prefetched
from graphpae.methods.base import known_methods
from graphpae.nn.step import Step
from graphpae.views.look import Look

CPU, META = torch.device("cpu"), torch.device("meta")
DROPOUT = {"encoder.dropout": 0.3, "encoder.edge_dropout": 0.3, "method.replace_ratio": 0.2}
MODELS = {
    "attention": ("nodes", None, {}),
    "attention, sparse features": ("nodes", "paper/nodes", DROPOUT),
    "attention, positions as inputs": ("nodes", None, {"encoder.positions": "nodes"}),
    "attention, sampled": ("nodes", None, {"train.fanout": "3,2"}),
    "gated": ("molecules", None, {}),
    "gated, dropout": ("molecules", "paper/molecules", DROPOUT),
}
models = pytest.mark.parametrize("model", MODELS)
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def problem(model, **sizes):
    """A kind, a graph and settings. Nodes get so many edges that distances are read from a table."""
    (kind, preset, settings), rng = MODELS[model], np.random.default_rng(0)
    count, links = (200, 5000) if kind == "nodes" else (40, 30)
    ends = rng.integers(count, size=(2, links))
    ends[1] = ends[1] if kind == "nodes" else ends[0] // 10 * 10 + ends[1] % 10
    adjacency = symmetrise(adjacency_from_edges(*ends, count))

    def columns(rows, width):
        return (rng.random((rows, width)) < 0.4).astype(np.float32)

    graph = Graph(adjacency, columns(count, 12), context=columns(count, 5))
    if kind == "molecules":
        offsets, bonds = np.arange(0, count + 1, 10), columns(adjacency.nnz, 3)
        graph = Graph(adjacency, graph.features, offsets, bonds, maskable=7, context=columns(4, 5))
    elif preset:
        graph = replace(graph, features=sparse.csr_array(graph.features))
    small = {"positions.count": 4, "method.position_loss_weight": 1.0}
    return kind, graph, resolve(kind, preset, settings, small, {"encoder": sizes, "train.epochs": 20})


def build(model, device, **sizes):
    kind, graph, config = problem(model, **sizes)
    loader = make_loader(graph, config, device)
    return new_method(kind, loader, config), next(iter(loader.shuffled(np.random.default_rng(0))))


def take_step(method, batch, dtype, rng):
    loss = sum(method(batch, Step(dtype, rng)).values())
    return loss, *torch.autograd.grad(loss, [*method.parameters()], materialize_grads=True)


class OnlyOnDevice(TorchDispatchMode):
    """Refuse the host's tensors, but for plain numbers, and chance that is not the step's."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **(kwargs or {}))
        tensors = [part for part in tree_leaves((args, kwargs, result)) if torch.is_tensor(part)]
        assert all(tensor.is_meta or not tensor.ndim for tensor in tensors), operation
        if torch.Tag.nondeterministic_seeded in operation.tags:
            assert kwargs.get("generator") is not None, operation
        return result


@pytest.fixture
def unguarded(monkeypatch):
    pytest.importorskip("triton")
    monkeypatch.setattr("graphpae.kernels.gpu.guard.agrees", lambda *_: True)


@models
@pytest.mark.parametrize("backend", ["triton", "twins"])
def test_a_step_needs_nothing_from_the_host(model, backend, request, monkeypatch):
    if backend == "triton":
        request.getfixturevalue("unguarded")

        def launch(kernel, grid, *args):
            tensors = [arg for arg in tree_leaves(args) if torch.is_tensor(arg)]
            assert all(tensor.is_meta and tensor.is_contiguous() for tensor in tensors)

        monkeypatch.setattr("graphpae.kernels.gpu.tiles.launch", launch)
    with forced(backend):
        take_step(*build(model, META), torch.bfloat16, torch.Generator())  # uploads the pools of dropout
        method, batch = build(model, META)
        with OnlyOnDevice():
            take_step(method, batch, torch.bfloat16, torch.Generator())


@pytest.mark.parametrize(
    ("name", "level"),
    [
        (name, level)
        for name, own in known_methods().items()
        if not own.needs_labels
        for level in sorted(own.levels)
    ],
)
def test_every_method_makes_its_tensors_where_the_batch_is(name, level, monkeypatch):
    monkeypatch.setenv("GRAPHPAE_TRITON", "0")
    kind, graph, _ = problem("attention" if level == "node" else "gated")
    small = {"method.name": name, "encoder.width": 16, "encoder.hidden": 0, "positions.count": 4}
    config = resolve(kind, None, small)
    loader = make_loader(graph, config, CPU)
    method, batch = new_method(kind, loader, config), next(iter(loader.in_order()))
    results = []
    for default_device in (CPU, META):  # A tensor that is given no device lands apart from the batch.
        with forced("triton"):
            own, rng = deepcopy(method), torch.Generator()
            with default_device:
                losses = own(replace(batch), Step(torch.bfloat16, rng, progress=0.5))
                results.append([*losses.values(), *own.eval().embed(replace(batch), Step()).values()])
    torch.testing.assert_close(*results)


@models
def test_a_step_in_fixed_shapes_is_the_same_step(model, monkeypatch):
    monkeypatch.setenv("GRAPHPAE_TRITON", "0")
    results = []
    for backend in (nullcontext(), forced("triton")):
        with backend:
            results.append(take_step(*build(model, CPU, width=16), torch.float32, torch.Generator()))
    for wanted, got in zip(*results, strict=True):
        assert (got - wanted).norm() <= 1e-3 * wanted.norm() + 1e-5


@pytest.mark.parametrize("model", ["attention", "gated"])
def test_kernels_and_twins_take_the_same_step(model, triton_device, unguarded, monkeypatch):
    if triton_device == CPU:
        monkeypatch.setattr("graphpae.kernels.gpu.tiles.TILE", 1 << 16)  # far fewer tiles to interpret
    results = []
    for backend in ("twins", "triton"):
        with forced(backend):
            built = build(model, triton_device, width=16, layers=2)
            results.append(take_step(*built, torch.float32, torch.Generator(triton_device)))
    for wanted, got in zip(*results, strict=True):
        assert (got - wanted).norm() <= 1e-3 * wanted.norm() + 1e-5


@models
@needs_gpu
def test_a_model_learns_on_a_real_gpu_and_embeds_alike_on_the_cpu(model, caplog):
    kind, graph, config = problem(model, width=64)
    config, look = replace(config, readout=replace(config.readout, blend=False)), Look(graph, {})
    fitted, vectors = fit_model(kind, look, None, config, torch.device("cuda"), verbose=False)
    assert fitted.history["feature"][-1] < fitted.history["feature"][0]
    np.testing.assert_allclose(embed(fitted, look, CPU), vectors.whole(), atol=1e-3)
    assert "Using plain torch" not in caplog.text


@models
@needs_gpu
def test_a_step_never_waits_for_a_real_gpu(model, caplog):
    device = torch.device("cuda")
    take_step(*build(model, device), torch.bfloat16, torch.Generator(device))  # the trials do wait
    method, batch = build(model, device)
    torch.cuda.set_sync_debug_mode("error")
    try:
        take_step(method, batch, torch.bfloat16, torch.Generator(device))
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert "Using plain torch" not in caplog.text


def test_every_kernel_of_the_default_models_compiles_for_hopper(unguarded, request, monkeypatch, tmp_path):
    import triton
    from triton.backends.compiler import GPUTarget

    if triton.knobs.runtime.interpret:  # Triton reads that once, as it is imported.
        command = [sys.executable, "-m", "pytest", "--confcutdir", request.path.parent, request.node.nodeid]
        environment = os.environ | {"TRITON_INTERPRET": "0"}
        child = subprocess.run(
            command, cwd=request.config.rootpath, env=environment, capture_output=True, text=True, check=False
        )
        assert "1 passed" in child.stdout, child.stdout + child.stderr
        return
    compiled = set()

    def compile_only(kernel, grid, *args):
        assert kernel.run(*args, grid=grid, warmup=True).asm["cubin"]
        compiled.update(id(part) for part in (kernel, *args))

    hopper = SimpleNamespace(
        get_current_device=lambda: "hopper",
        get_current_stream=lambda device: 0,
        get_current_target=lambda: GPUTarget("cuda", 90, 32),
    )
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(triton.runtime.driver, "_active", hopper)
    monkeypatch.setattr("graphpae.kernels.gpu.tiles.launch", compile_only)
    with forced("triton"):
        for model in ("attention", "gated"):
            take_step(*build(model, META), torch.bfloat16, torch.Generator())
    assert compiled and all(guarded.load() in guarded.chosen.values() for guarded in ops.ON_GPU.values())


@pytest.mark.parametrize("shape", [(0, 3), (1, 1), (7, 40), (40, 7)])
def test_edges_are_reversed_and_rows_made_dense_alike_in_fixed_shapes(shape):
    matrix = sparse.random_array(shape, density=0.3, format="csr", dtype=np.float32, rng=0)
    rows = torch.arange(shape[0]).flip(0)[::2].repeat(2)
    with forced("triton"):
        (flipped, order), dense = Edges.of(matrix).reversed, as_tensor(matrix).dense_rows(rows)
    wanted = matrix.T.tocsr()
    assert flipped.indptr.tolist() == wanted.indptr.tolist()
    assert flipped.sources.tolist() == wanted.indices.tolist()
    assert np.array_equal(matrix.data[order.numpy()], wanted.data)
    assert np.array_equal(dense.numpy(), matrix.toarray()[rows.numpy()])


def test_batches_for_a_gpu_are_made_one_ahead_and_errors_reach_the_caller(monkeypatch):
    gpus, second_is_made = {}, threading.Event()
    monkeypatch.setattr(torch.cuda, "set_device", lambda gpu: gpus.update({threading.get_ident(): gpu}))

    def batches():
        yield gpus[threading.get_ident()]
        second_is_made.set()
        yield "second"
        raise MemoryError

    ahead = prefetched(batches(), torch.device("cuda:3"))
    assert next(ahead) == 3 and second_is_made.wait(60) and next(ahead) == "second"
    with pytest.raises(MemoryError):
        next(ahead)
    assert [*prefetched([0, 1, 2], torch.device("cuda:3"))] == [0, 1, 2]
