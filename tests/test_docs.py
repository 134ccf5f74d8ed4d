import re
import runpy
import shutil
from pathlib import Path

import pytest

from graphpae.methods import base

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("benchmarks/*.md")]


def python_blocks(name):
    return re.findall(r"```python\n(.*?)```", (ROOT / name).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("name", ["README.md", "docs/graphs.md", "docs/molecules.md"])
def test_the_examples_run(name, examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(python_blocks(name)), names)
    assert names["vectors"].ndim == 2


def test_the_example_method_trains(planted, monkeypatch):
    from graphpae import NodeEmbedder

    monkeypatch.setattr(base, "_registry", base.known_methods())
    exec(python_blocks("CONTRIBUTING.md")[0], {})
    losses = NodeEmbedder(method="masked", epochs=10).fit(planted[:2]).history_["feature"]
    assert losses[-1] < losses[0]


def test_the_table_of_settings_is_current():
    script = runpy.run_path(ROOT / "docs/write_settings.py")
    assert script["page"]() == script["PAGE"].read_text(encoding="utf-8")


def test_links_lead_to_files():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    ]
    assert links and not [(page.name, link) for page, link in links if not (page.parent / link).exists()]
