"""What each process does in test_team.py. A failed assertion ends torchrun with an error."""

import copy
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from graphpae import MoleculeEmbedder, NodeEmbedder
from graphpae.chem.graphs import featurise
from graphpae.config.resolve import resolve
from graphpae.estimators.stages import make_loader, new_method
from graphpae.graph.convert import as_network
from graphpae.graph.edges import symmetrise
from graphpae.graph.graph import Graph
from graphpae.kernels.team import Team, each, joined, working_as
from graphpae.methods.base import Method
from graphpae.nn import chunks
from graphpae.nn.rows import pool
from graphpae.nn.step import Step
from graphpae.training.loop import Trainer

CPU, EXAMPLES = torch.device("cpu"), Path(__file__).parents[2] / "examples"
SMALL = {"encoder.width": 16, "train.precision": "float32"}
SMILES = list(pd.read_csv(EXAMPLES / "molecules.csv")["smiles"])
NETWORK = as_network(pd.read_csv(EXAMPLES / "edges.csv"), None)


class Shrink(Method):
    """A loss with no chance in it, which is a mean over the molecules."""

    def forward(self, batch, step):
        return {"size": pool(self.encoder(batch, step)[-1], batch.graph_sizes, "sum").sin().mean()}


def first_batch(loader):
    return next(iter(loader.shuffled(np.random.default_rng(0))))


def assert_same_gradients(shared, single):
    pairs = [(a.grad, b.grad) for a, b in zip(shared.parameters(), single.parameters(), strict=True)]
    assert [a is None for a, _ in pairs] == [b is None for _, b in pairs]
    ours, theirs = (
        torch.cat([pair[side].flatten() for pair in pairs if pair[0] is not None]) for side in (0, 1)
    )
    assert (ours - theirs).norm() < 1e-3 * theirs.norm()


def molecule_gradients_are_those_of_the_joined_batch(team):
    config = resolve("molecules", "paper/molecules", SMALL | {"train.batch_size": 12})
    loader = make_loader(featurise(SMILES).graph, config, CPU)
    shared = Shrink(new_method("molecules", loader, config).encoder, None)
    single = copy.deepcopy(shared)
    assert len(first_batch(loader).graph_sizes) == 6
    Trainer(shared, loader, config.train).gradients(first_batch(loader), Step())
    with working_as(Team()):
        Trainer(single, loader, config.train).gradients(first_batch(loader), Step())
    assert_same_gradients(shared, single)
    torch.testing.assert_close(shared.state_dict(), single.state_dict(), atol=1e-4, rtol=1e-4)


def node_gradients_are_those_of_both_samples(team):
    config = resolve("nodes", "paper/nodes", SMALL | {"train.fanout": "3,2", "train.batch_size": 20})
    loader = make_loader(Graph(symmetrise(NETWORK.adjacency), np.zeros((len(NETWORK.ids), 0))), config, CPU)
    shared = new_method("nodes", loader, config)
    single, step = copy.deepcopy(shared), Step(rng=torch.Generator().manual_seed(team.rank))
    Trainer(shared, loader, config.train).gradients(first_batch(loader), step)
    batches = each(lambda own: own, first_batch(loader))
    assert not torch.equal(batches[0].positions[:5], batches[1].positions[:5])
    losses = [single(own, Step(rng=torch.Generator().manual_seed(rank))) for rank, own in enumerate(batches)]
    (sum(sum(own.values()) for own in losses) / team.size).backward()
    assert_same_gradients(shared, single)


def uneven_shares_end_with_one_model_and_its_vectors(team):
    chunks.CHUNK_WORK = 2000
    jobs = [(NodeEmbedder(epochs=2, settings=SMALL), NETWORK), (NodeEmbedder(epochs=2), NETWORK)]
    for rows in (SMILES[:1], SMILES[:9], [*SMILES[:14], "not one", "CC"]):
        jobs.append((MoleculeEmbedder(epochs=2, settings=SMALL | {"train.batch_size": 4}), rows))
    for embedder, data in jobs:
        fitted, again = embedder.fit_transform(data), embedder.transform(data)
        for alone in each(embedder.transform, data):
            np.testing.assert_allclose(fitted, alone, atol=1e-4)
            np.testing.assert_allclose(again, alone, atol=1e-4)


def die_in_the_fifth_step():
    gradients, steps = Trainer.gradients, []

    def counted(*args):
        steps.append(1)
        if len(steps) == 5:
            os.kill(os.getpid(), 9)
        return gradients(*args)

    Trainer.gradients = counted


if sys.argv[1:]:
    from graphpae.cli.main import main
    from graphpae.training import checkpoint

    checkpoint._LARGEST_OVERHEAD = np.inf
    if sys.argv[1] == "dying" and (os.environ["RANK"], os.environ["TORCHELASTIC_RESTART_COUNT"]) == (
        "1",
        "0",
    ):
        die_in_the_fifth_step()
    main(sys.argv[2:])
with joined() as members:
    assert members.size == 2
    molecule_gradients_are_those_of_the_joined_batch(members)
    node_gradients_are_those_of_both_samples(members)
    uneven_shares_end_with_one_model_and_its_vectors(members)
threads = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
assert not [name for name in threads if "gloo" in name], threads  # they could abort the process at exit
print("agreed")
