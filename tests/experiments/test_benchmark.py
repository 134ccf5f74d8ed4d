import json
import os
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import psutil
import pytest
from joblib import Parallel, delayed

from graphpae import NodeEmbedder, benchmark, evaluate
from graphpae.errors import SettingError, TrainingError
from graphpae.experiments import benchmark as module
from graphpae.experiments.benchmark_plan import entrants_for
from graphpae.experiments.isolation import Isolator, peak_bytes
from graphpae.methods.base import known_methods

SMALL = {"epochs": 2, "settings": {"encoder.width": 16}}


@pytest.fixture(scope="module")
def isolator():
    with Isolator() as shared:
        yield shared


@pytest.fixture
def jobs(isolator, monkeypatch):
    """Share one server among the tests, and list the jobs that reach it."""
    started = []

    class Shared(Isolator):
        def run(self, job, preload=None):
            started.append(job)
            return isolator.run(job, preload)

    monkeypatch.setattr(module, "Isolator", Shared)
    return started


@pytest.fixture
def compare(planted, jobs):
    edges, nodes, classes = planted

    def run(labels=classes, nodes=nodes, **options):
        return benchmark(edges, labels, nodes=nodes, **{"repeats": 2, "baselines": False, **SMALL, **options})

    return run


def test_scores_equal_those_of_evaluate(planted, compare):
    edges, nodes, classes = planted
    table = compare(methods=["dgi", "supervised"], seeds=2, baselines=True).set_index("row")
    embedder = NodeEmbedder(method="dgi", **SMALL)
    ours, *baselines, _ = evaluate(edges, classes, nodes=nodes, embedder=embedder, seeds=2, repeats=2).rows
    for name, row in [("dgi", ours), *((row.name, row) for row in baselines)]:
        assert list(table.loc[name, ["mean", "std", "runs"]]) == pytest.approx(
            [row.mean, row.std, len(row.scores)]
        )
    assert list(table["group"][:3]) == ["label-free", "uses labels", "baseline"]
    assert list(table.loc[["dgi", "untrained encoder"], "epochs"]) == [2, 0]
    assert (table["error"] == "").all() and table.loc["supervised", "runs"] == 4


def test_a_run_is_reused_only_for_the_same_question(planted, compare, jobs, tmp_path):
    _, nodes, classes = planted
    same = {"methods": "dgi", "folder": tmp_path}
    first = compare(**same)
    pd.testing.assert_frame_equal(compare(**same), first)
    assert len(jobs) == 1
    changes = [
        {"labels": np.roll(classes, 1)},
        {"nodes": nodes.assign(a=nodes["a"][::-1].to_numpy())},
        {"repeats": 3},
        {"probe": "paper"},
        {"budget": 100},
        {"epochs": 1},
        {"seeds": 2},  # only the second seed is new
    ]
    for count, change in enumerate(changes, start=2):
        compare(**same, **change)
        assert len(jobs) == count, change
    for path in (tmp_path / "runs").iterdir():
        path.write_text("[1")
    assert compare(**same)["mean"].equals(first["mean"])


def test_a_budget_ends_a_long_training(compare):
    line = compare(methods="dgi", epochs=10**7, budget=0.05).iloc[0]
    assert 1 <= line["epochs"] < line["planned_epochs"] == 10**7


def test_a_failing_method_is_named_and_not_kept(compare, jobs, tmp_path):
    wild = NodeEmbedder(method="vgae", settings={"train.lr": 1e30})
    methods = {"wild": wild, "dgi": NodeEmbedder(method="dgi")}
    table = compare(methods=methods, folder=tmp_path, epochs=5)
    assert "train.lr" in table["error"][0] and np.isnan(table["mean"][0]) and table["mean"][1] > 0.4
    assert len(list((tmp_path / "runs").iterdir())) == 1


@pytest.mark.parametrize("task", ["links", "clusters"])
def test_links_and_clusters_leave_out_what_needs_labels(compare, task):
    table = compare(methods=["supervised", "dgi"], task=task)
    assert set(table["row"]) == {"dgi"}
    assert list(table["metric"]) == {"links": ["roc_auc"], "clusters": ["nmi", "ari"]}[task]


@pytest.mark.parametrize(("kind", "level"), [("nodes", "node"), ("molecules", "graph")])
def test_all_means_the_methods_of_the_level(kind, level):
    names = [entrant.name for entrant in entrants_for(kind, "all", None, {})]
    assert sorted(names) == [name for name, method in known_methods().items() if level in method.levels]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"methods": ["dgi", "bgr"]}, "Did you mean 'bgrl'"),
        ({"methods": "infograph"}, "None of these methods suits"),
        ({"settings": {"method.mask_ratio": 0.3}, "methods": ["graphmae", "dgi"]}, "For dgi"),
        ({"budget": 0}, "above 0"),
        ({"epoch": 3}, "Did you mean 'epochs'"),
    ],
)
def test_mistakes_are_refused_before_any_training(compare, jobs, options, words):
    with pytest.raises(SettingError, match=words):
        compare(**options)
    assert not jobs


def test_the_command_writes_its_tables(graphpae, jobs, molecules, tmp_path):
    frame = pd.DataFrame({"smiles": molecules, "=size": [len(one) + 0.5 for one in molecules]})
    frame.to_csv(tmp_path / "table.csv", index=False)
    command = ("benchmark", tmp_path / "table.csv", "--label", "=size", "--split", "random", "--repeats", 1)
    command += (
        "--method",
        "graphmae",
        "--method",
        "dgi",
        "--epochs",
        1,
        "--no-baselines",
        "-o",
        tmp_path / "out",
    )
    code, printed, _ = graphpae(*command, "--json")
    (row,) = json.loads(printed)["rows"]
    assert code == 0 and (row["row"], row["metric"], row["label"]) == ("graphmae", "rmse", "=size")
    assert pd.read_csv(tmp_path / "out/benchmark.csv")["label"][0] == "'=size"
    for text in (
        graphpae(*command)[1],
        *((tmp_path / f"out/benchmark.{end}").read_text() for end in ("md", "tex")),
    ):
        assert f"{row['mean']:.3f}" in text
    assert len(jobs) == 1
    assert "is no folder" in graphpae(*command, "-o", tmp_path / "table.csv")[2]


def test_methods_are_listed_with_their_levels(graphpae):
    listed = {one["name"]: one for one in json.loads(graphpae("methods", "--json")[1])}
    assert listed["dgi"]["levels"] == ["node"] and listed["supervised"]["needs_labels"]
    assert "structmae" in graphpae("methods")[1]


def test_peak_memory_is_each_jobs_own(isolator):
    large = isolator.run(lambda: (np.ones(300 << 20, np.uint8).size, peak_bytes()))[1]
    assert large - isolator.run(lambda: peak_bytes()) > 200 << 20


def test_a_job_may_start_workers_and_leaves_none_behind(isolator):
    workers = isolator.run(lambda: Parallel(2)(delayed(os.getpid)() for _ in range(2)))
    assert not (isolator.forks and any(map(psutil.pid_exists, workers)))


def test_a_killed_job_does_not_stop_the_next(isolator):
    with pytest.raises(TrainingError, match="crashed or was killed"):
        isolator.run(lambda: os.kill(os.getpid(), signal.SIGTERM))
    with pytest.raises(TrainingError, match="ZeroDivisionError"):
        isolator.run(lambda: 1 / 0)
    assert isolator.run(lambda: 7) == 7


def test_without_forks_each_job_has_a_new_process():
    with Isolator() as isolator:
        isolator.forks = False
        with pytest.raises(TrainingError, match="crashed or was killed"):
            isolator.run(lambda: os._exit(1))
        assert len({os.getpid(), isolator.run(os.getpid)}) == 2


SCRIPT = """
import sys, graphpae
from graphpae.methods.base import Method, register

@register("shrink")
class Shrink(Method):
    def forward(self, batch, step):
        return {"size": self.encoder(batch, step)[-1].float().square().mean()}

print("started")
table = graphpae.benchmark(
    sys.argv[1], "churned", nodes=sys.argv[2], methods="shrink", epochs=3, baselines=False, threads=2
)
print(table["row"][0], table["epochs"][0], repr(table["error"][0]))
"""


def test_a_script_needs_no_main_guard_and_may_define_its_method(examples, tmp_path):
    (tmp_path / "mine.py").write_text(SCRIPT)
    command = [sys.executable, tmp_path / "mine.py", examples / "edges.csv", examples / "nodes.csv"]
    assert subprocess.check_output(command, text=True).splitlines() == ["started", "shrink 3.0 ''"]
