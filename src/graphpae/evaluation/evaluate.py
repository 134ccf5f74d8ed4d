"""Train without labels, or take a model or ready vectors, and score them beside baselines."""

from collections.abc import Sequence
from contextlib import nullcontext
from os import PathLike
from typing import Any

import joblib
import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from graphpae.errors import InputError, SettingError
from graphpae.evaluation.columns import among, feature_columns, with_labels
from graphpae.evaluation.compare import baseline_rows
from graphpae.evaluation.joining import join_vectors
from graphpae.evaluation.notes import Notes, repeats_silenced
from graphpae.evaluation.prepare import check_counts, prepare
from graphpae.evaluation.problem import Problem, pool
from graphpae.evaluation.results import Evaluation, Row
from graphpae.evaluation.subject import as_subject
from graphpae.features.encoder import LABEL_NAMES
from graphpae.graph.table import listed_names, some

Names = str | Sequence[str] | None


def evaluate(
    data: Any,
    labels: Any = None,
    *,
    nodes: Any = None,
    embedder: Any = None,
    model: Any = None,
    embeddings: Any = None,
    task: str = "auto",
    metric: str | None = None,
    probe: str = "ridge",
    split: Any = None,
    repeats: int | None = None,
    seeds: int = 1,
    seed: int | None = None,
    ignore: Names = None,
    directed: bool | None = None,
    baselines: bool = True,
    threads: int | None = None,
) -> Evaluation:
    """Measure how much an embedding says about labels or links. No choice depends on test labels.

    Args:
        data, nodes: A data set's name, a file, or what an embedder takes.
        labels: Column names, or values with a row for each item. They never reach the features.
        embedder: An estimator to clone and train; by default, the usual one for the data.
        model: A fitted estimator or a model folder, used as it is.
        embeddings: Ready vectors: a file or DataFrame with ids, or a matrix in the items' order.
        task: "auto", "classification", "regression", "links" or "clusters".
        metric: "accuracy", "roc_auc", "ap", "rmse" or "mae", for the labels that it suits.
        probe: "ridge", or "paper" for the published protocols.
        split: "own", "random", "scaffold", a column's name, a tuple of training, validation and test rows,
            or a list of such tuples. By default the set's own, else scaffold for molecules, else random.
        repeats: How many splits; by default all of a set's own, 3 by scaffold or 5 at random.
        seeds: How many trainings, each scored on every split. Without training it stands for `repeats`.
        seed: Seeds the splits and the first training; by default the embedder's, or 0.
        ignore: More columns to keep out of the features, baselines included.
        directed: Whether edges' direction counts; None decides from the data.
    """
    if sum(given is not None for given in (embedder, model, embeddings)) > 1:
        raise SettingError("Give only one of an embedder, a model and embeddings.")
    check_counts(seeds=seeds, repeats=repeats, threads=threads)
    if isinstance(model, str | PathLike):
        from graphpae.estimators.load import load

        model = load(model, threads=threads)
    estimator, is_trained_here = embedder or model, model is None and embeddings is None
    subject = as_subject(data, nodes, getattr(estimator, "kind", None))
    if estimator is not None and estimator.kind != subject.kind:
        raise InputError(f"A model of {estimator.kind} cannot embed {subject.kind}. Train one for them.")
    own = estimator.get_params() if estimator is not None else {}
    subject = with_labels(subject, own.get("label") if labels is None else labels)
    seed = (embedder.resolved_config().train.seed if embedder else 0) if seed is None else seed
    directed = own.get("directed") if directed is None else directed
    threads = threads or own.get("threads")
    ignored = listed_names(ignore, own.get("ignore"), own.get("label"))

    notes, vectors = Notes(), None
    if embeddings is not None:
        if task == "links":
            raise InputError("Edges cannot be hidden from ready vectors. Leave out --embeddings, to train.")
        vectors = join_vectors(embeddings, subject, notes)
        if seen := among(feature_columns(subject.data), set(subject.labels) - set(LABEL_NAMES)):
            notes.add(f"If {some(seen)} was a feature when the vectors were made, they score too well.")
    if model is not None:  # The baselines get the columns that the model gets, and no others.
        used = set(among(columns := feature_columns(subject.data), model.feature_columns_))
        ignored = listed_names(ignore) + [name for name in columns if name not in used]
    problem = prepare(
        subject,
        task=task,
        metric=metric,
        probe=probe,
        split=split,
        repeats=repeats or (seeds if seeds > 1 and not is_trained_here else None),
        seed=seed,
        ignore=ignored,
        present=None if vectors is None else np.isfinite(vectors).all(axis=1),
        notes=notes,
    )
    if model is not None:
        model.refuse_columns(among(model.feature_columns_, [*problem.hidden, *listed_names(ignore)]))
        if task == "links":
            notes.add(
                "If the model was trained on this graph it has seen the hidden edges, and scores too well."
            )
        vectors = model.transform(problem.data)

    starts = range(seed, seed + (seeds if is_trained_here else 1))
    with threadpool_limits(threads):
        if is_trained_here or baselines:
            recipe = _recipe(estimator, subject.kind, threads, directed)
        if vectors is None:
            rows, vectors, model = train_and_score(problem, recipe, starts)
        else:
            rows = problem.score(vectors)
        columns_of_rows = [rows]
        if baselines:
            with repeats_silenced() if is_trained_here else nullcontext():
                columns_of_rows += baseline_rows(problem, threads or joblib.cpu_count(), directed)
            with repeats_silenced():
                untrained = recipe.set_params(epochs=0, verbose=False)
                columns_of_rows.append(train_and_score(problem, untrained, starts, "untrained encoder")[0])
    return Evaluation(
        subject.name,
        subject.kind,
        [row for alike in zip(*columns_of_rows, strict=True) for row in alike],
        problem.protocol | {"seeds": list(starts)},
        list(notes),
        vectors,
        None if problem.pairs else next(iter(problem.targets.values()))[0],
        *((model.history_, model.eigenvalues_, model.config_.as_dict()) if model is not None else ()),
    )


def train_and_score(
    problem: Problem, embedder: Any, seeds: Sequence[int], name: str = "embedding"
) -> tuple[list[Row], np.ndarray, Any]:
    """Train a clone for each seed. Returns the pooled rows, and the first seed's vectors and estimator."""
    first = clone(embedder).set_params(seed=seeds[0])
    vectors = first.fit_transform(problem.data)
    trainings = [problem.score(vectors, name)]
    with repeats_silenced():
        for seed in seeds[1:]:
            trainings.append(
                problem.score(clone(embedder).set_params(seed=seed).fit_transform(problem.data), name)
            )
    return pool(trainings), vectors, first


def _recipe(estimator: Any, kind: Any, threads: int | None, directed: bool | None) -> Any:
    """Copy the estimator, or make the usual one, for data from which the hidden columns are gone."""
    from graphpae.estimators.load import embedder_class

    recipe = embedder_class(kind)() if estimator is None else clone(estimator)
    wanted = {"label": None, "ignore": None, "directed": directed, "threads": threads}
    return recipe.set_params(**{name: value for name, value in wanted.items() if name in recipe.get_params()})
