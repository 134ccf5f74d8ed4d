"""What each part of the default recipes adds, on validation data only.

python benchmarks/recipe_ablation.py DATASET ... [--pretrained MODEL]

A part is left out of the blend of one trained model; the other rows train again.
With --pretrained, the only other row takes a saved molecule model's encoder, frozen, in place of training.
"""

import argparse
from dataclasses import replace
from unittest.mock import patch

import numpy as np

import graphpae
from graphpae.chem.scaffolds import murcko_scaffolds, split_by_scaffold
from graphpae.datasets.dataset import Split
from graphpae.estimators import stages
from graphpae.estimators.load import embedder_class
from graphpae.experiments.cells import Cell, problem_of
from graphpae.views.blend import fit_blend

RETRAINED = {
    "training": {"train.epochs": 0},
    "position loss": {"method.position_loss_weight": 0, "method.noise": 0},
}


def validation_problem(name):
    """A molecule set's one validation set is tiny, so its non-test molecules are split again, five times."""
    problem = problem_of(name, "ridge", 10 if name == "texas" else 3)
    splits = problem.splits
    if isinstance(problem.data, np.ndarray):
        rows = np.concatenate(splits[0][:2])
        scaffolds = murcko_scaffolds(problem.data[rows], 1)
        parts = (split_by_scaffold(scaffolds, (0.7, 0.15, 0.15), seed) for seed in range(5))
        splits = [Split(rows[train], rows[np.concatenate(rest)], rows[:0]) for train, *rest in parts]
    return replace(problem, splits=[split._replace(test=split.test[:0]) for split in splits])


def ablate(name, pretrained):
    problem, estimator = validation_problem(name), embedder_class(Cell("", name, None).kind)

    def score(vectors):
        return problem.score(vectors)[0].validation

    with patch.object(stages, "fit_blend", wraps=fit_blend) as watched:
        yield "nothing", score(estimator().fit_transform(problem.data))
    if pretrained:
        look, valid = estimator().fit_look(problem.data, start=graphpae.load(pretrained).model_)
        yield "its own encoder", score(look.with_gaps(valid))
        return
    blocks, weights, config = watched.call_args.args
    parts = dict.fromkeys(block.partition("/")[0] for block in blocks)
    for part in filter(vars(config.blend).__contains__, parts):
        without = replace(config, blend=replace(config.blend, **{part: 0}))
        yield part, score(fit_blend(blocks, weights, without).apply(blocks))
    for part, settings in RETRAINED.items():
        yield part, score(estimator(settings=settings).fit_transform(problem.data))


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("datasets", nargs="+")
parser.add_argument("--pretrained")
args = parser.parse_args()
for dataset in args.datasets:
    scores = (f"{part} {score:.4f}" for part, score in ablate(dataset, args.pretrained))
    print(dataset, "without", ", ".join(scores), flush=True)
