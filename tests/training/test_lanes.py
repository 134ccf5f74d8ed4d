import copy

import numpy as np
import pytest
import torch

from graphpae import MoleculeEmbedder
from graphpae.chem.graphs import featurise
from graphpae.config.resolve import resolve
from graphpae.estimators.stages import make_loader, new_method
from graphpae.kernels.machine import using_threads
from graphpae.nn.aside import second_lane
from graphpae.nn.step import Step


@pytest.mark.parametrize("factor", [1.0, 3.0])
def test_a_second_thread_gives_the_same_losses_gradients_and_statistics(factor, molecules):
    config = resolve("molecules", "paper/molecules", {"encoder.width": 24})
    loader = make_loader(featurise(molecules).graph, config, torch.device("cpu"))
    [batch], methods, results = loader.in_order(), [new_method("molecules", loader, config)], []
    methods.append(copy.deepcopy(methods[0]))
    for method, wanted in zip(methods, (False, True), strict=True):
        with using_threads(2), second_lane(wanted) as helper:
            assert (helper is not None) == wanted
            losses = method(batch, Step(rng=torch.Generator().manual_seed(0), helper=helper))
            (losses["feature"] + factor * losses["position"]).backward()
        gradients = {name: own.grad for name, own in method.named_parameters() if own.grad is not None}
        results.append((losses, gradients, method.state_dict()))
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-4)


def test_two_threads_give_one_result_and_are_handed_back(molecules):
    settings = {"encoder.width": 24, "train.batch_size": 5}
    with using_threads(2):
        first, second = (
            MoleculeEmbedder("paper/bace", epochs=4, settings=settings).fit_transform(molecules)
            for _ in range(2)
        )
        assert torch.get_num_threads() == 2
    np.testing.assert_array_equal(first, second)
