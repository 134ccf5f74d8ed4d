"""Trees on the columns that bypass the encoder: bagged for classes, and boosted for numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from graphpae.finetuning.forest import Forest
from graphpae.finetuning.tasks import Lesson, Task, spans
from graphpae.graph.graph import dense
from graphpae.views.projection import Blocks

# The most columns taken from each block of these parts; those that vary most come first.
_COLUMNS = {
    "descriptors": 256,
    "fingerprints": 512,
    "features": 256,
    "hops": 32,
    "degrees": 32,
    "communities": 32,
}
_MOST_ROWS = 50_000
_ROWS_A_TREE = 10_000
_FEWEST_TREES = 16
_BOOSTED_STEPS = 12  # the learning rate times the trees
_MOST_CLASSES = 50  # Every leaf holds a number for each class.
_ROWS_AT_ONCE = 8192
_GRID = 2.0**-12  # Trees must not tell apart values that differ only by their rounding.


@dataclass(frozen=True)
class Trees:
    """Attributes:
    columns: Those taken from each block.
    forests: By task.
    """

    columns: dict[str, np.ndarray]
    forests: dict[str, Forest]

    @classmethod
    def fit(cls, blocks: Blocks, lesson: Lesson, count: int, seed: int) -> "Trees | None":
        """Grow `count` trees for one task, fewer each for many. None if trees cannot serve here."""
        rng, forests = np.random.default_rng(seed), {}
        train = rng.permutation(lesson.train)
        columns = _choose_columns(blocks, train[:_ROWS_A_TREE])
        if not columns or max(task.width for task in lesson.tasks) > _MOST_CLASSES:
            return None
        count = max(round(count / len(lesson.tasks) ** 0.5), min(count, _FEWEST_TREES))
        for task, labels in zip(lesson.tasks, lesson.labels.T, strict=True):
            rows = train[~np.isnan(labels[train])][:_MOST_ROWS]
            inputs = np.asfortranarray(np.round(_inputs(blocks, columns, rows) / _GRID) * _GRID)
            grow = _bagged if task.classes else _boosted
            forests[task.name] = grow(inputs, labels[rows], task, count, int(rng.integers(2**31)))
        return cls(columns, forests)

    def outputs(self, tasks: Sequence[Task], blocks: Blocks, rows: np.ndarray) -> np.ndarray:
        outputs = np.empty((len(rows), sum(task.width for task in tasks)), np.float32)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            inputs = _inputs(blocks, self.columns, rows[part])
            for task, columns in spans(tasks):
                own = self.forests[task.name].outputs(inputs)
                outputs[part, columns] = own / own.sum(axis=1, keepdims=True) if task.classes else own
        return outputs


def _bagged(inputs: np.ndarray, labels: np.ndarray, task: Task, count: int, seed: int) -> Forest:
    """Half a random forest and half extremely randomised trees: neither is the better on all tables."""
    from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

    options = {"criterion": "entropy", "n_jobs": torch.get_num_threads(), "random_state": seed}
    if len(labels) > _ROWS_A_TREE:
        options |= {"bootstrap": True, "max_samples": _ROWS_A_TREE}
    half, classes = (count + 1) // 2, labels.astype(int)
    models = (
        RandomForestClassifier(half, **options),
        ExtraTreesClassifier(half, min_samples_leaf=2, **options),
    )
    trees = [tree for model in models for tree in model.fit(inputs, classes).estimators_]
    return Forest.of(trees, np.unique(classes), task.width)


def _boosted(inputs: np.ndarray, labels: np.ndarray, task: Task, count: int, seed: int) -> Forest:
    """A sum of shallow trees reaches values that no training row has; an average of deep ones cannot."""
    from sklearn.ensemble import GradientBoostingRegressor

    rate = min(_BOOSTED_STEPS / count, 0.5)
    model = GradientBoostingRegressor(
        n_estimators=count,
        learning_rate=rate,
        init="zero",
        max_depth=5,
        min_samples_leaf=5,
        max_features=min(inputs.shape[1], round(2 * inputs.shape[1] ** 0.5)),
        subsample=min(0.6, _ROWS_A_TREE / 2 / len(labels)) if len(labels) > 10 else 1.0,
        random_state=seed,
    )
    return Forest.of(model.fit(inputs, labels).estimators_[:, 0], np.arange(1), 1, rate * count)


def _choose_columns(blocks: Blocks, rows: np.ndarray) -> dict[str, np.ndarray]:
    chosen = {}
    for name, block in blocks.items():
        if limit := _COLUMNS.get(name.partition("/")[0]):
            own = block[rows].astype(np.float64)
            variances = (own * own).mean(axis=0) - own.mean(axis=0) ** 2
            if len(varying := np.argsort(-variances, kind="stable")[: min(limit, (variances > 1e-12).sum())]):
                chosen[name] = np.sort(varying)
    return chosen


def _inputs(blocks: Blocks, columns: dict[str, np.ndarray], rows: np.ndarray) -> np.ndarray:
    taken = [dense(blocks[name][rows][:, own]) for name, own in columns.items()]
    return np.ascontiguousarray(np.hstack(taken), np.float32)
