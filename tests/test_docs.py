import re
import runpy
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from typer.main import get_command

from graphpae.cli.main import app
from graphpae.methods import base

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("benchmarks/*.md")])


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def command_lines(page):
    """The words after `graphpae` in each line of code and each span of code."""
    text = re.sub(r"```python.*?```", "", page.read_text("utf-8"), flags=re.DOTALL).replace("\\\n", " ")
    lines = re.findall(r"^(?: {4}|\$ )(?:.* -m |\w+=\S+ )?graphpae (.*)", text, re.MULTILINE)
    lines += re.findall(r"`(?:[^`\n]* -m )?graphpae ([^`]+)`", text)
    return [shlex.split(line.split(" | ")[0], comments=True) for line in lines]


def options_of(command):
    return {"-h", "--help"}.union(*(option.opts + option.secondary_opts for option in command.params))


def by_name(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.relative_to(ROOT).as_posix())


@by_name([page for page in PAGES if python_blocks(page)])
def test_the_examples_run(page, examples, tmp_path, monkeypatch, request):
    """A page's examples run in order, as one script, in a folder that holds `examples`."""
    script = "\n".join(python_blocks(page))
    if re.search(r"load_dataset\(|datasets?=", script):
        request.getfixturevalue("data")
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(base, "_registry", base.known_methods())
    exec(compile(script, page.name, "exec"), {"__name__": __name__})


@by_name([page for page in PAGES if command_lines(page)])
def test_command_lines_name_real_commands_and_options(page):
    root = get_command(app)
    for name, *words in command_lines(page):
        assert name in root.commands or name in options_of(root), name
        given = {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)}
        assert not given - options_of(root.commands.get(name, root)), (name, words)


@by_name([page for page in PAGES if page.parent.name != "benchmarks"])
def test_options_named_in_the_text_exist(page):
    root = get_command(app)
    known = options_of(root).union(*map(options_of, root.commands.values()))
    for script in ROOT.glob("benchmarks/*.py"):
        known.update(re.findall(r'"(--[a-z-]+)"', script.read_text("utf-8")))
    assert not set(re.findall(r"`(--[a-z-]+)", page.read_text("utf-8"))) - known


def test_the_example_method_trains(planted, monkeypatch):
    from graphpae import NodeEmbedder

    monkeypatch.setattr(base, "_registry", base.known_methods())
    example = next(block for page in PAGES for block in python_blocks(page) if "@register(" in block)
    exec(example, {"__name__": __name__})
    name = re.findall(r'@register\("(.+)"\)', example)[0]
    history = NodeEmbedder(method=name, epochs=10).fit(planted[:2]).history_
    losses = np.sum(list(history.values()), axis=0)
    assert losses[-1] < losses[0]


@pytest.mark.parametrize("name", ["settings", "commands"])
def test_the_generated_pages_are_current(name):
    script = runpy.run_path(ROOT / f"docs/write_{name}.py")
    assert script["page"]() == script["PAGE"].read_text(encoding="utf-8")


def test_links_lead_to_files():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    ]
    assert links
    assert [f"{page.name}: {link}" for page, link in links if not (page.parent / link).exists()] == []
