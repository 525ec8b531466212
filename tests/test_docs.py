"""The docs' examples run, their links lead somewhere, and what they name exists."""

import re
import shlex

import numpy as np
import pytest
from helpers import clustered, run

from qe_demo.cli import cli
from qe_demo.places import HOME
from qe_demo.rerank.methods import BUILT_IN

README, DOCS = HOME / "README.md", HOME / "docs"
PAGES = [README, *sorted(DOCS.glob("*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.DOTALL)


def pages_with(language):
    pages = [page for page in PAGES if examples(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def links(page):
    """The file and the heading, if any, of each link within the project."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.fixture
def a_users_files(photo_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows, labels = clustered(50)
    np.save("vectors.npy", rows)
    np.save("labels.npy", labels)
    (tmp_path / "names.txt").write_text("".join(f"item {row}\n" for row in range(50)))
    (tmp_path / "labels.csv").write_text(
        "".join(f"item {r},{label}\n" for r, label in enumerate(labels))
    )
    (tmp_path / "mine.py").write_text(examples(DOCS / "add-a-method.md", "python")[0])


@pages_with("python")
def test_python_examples(page, a_users_files, capsys):
    exec("\n".join(examples(page, "python")), {"__name__": __name__})
    assert capsys.readouterr().out


@pages_with("sh")
def test_shell_examples(page, a_users_files):
    for line in "".join(examples(page, "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        finished = run(*arguments)
        assert (program, finished.returncode) == ("qe-demo", 0), finished.stderr


def test_the_commands_that_are_not_run_have_the_options_that_they_are_given():
    for page in PAGES:
        for name, rest in re.findall(r"(?:^|`)qe-demo ([a-z]+) ([^`#\n]*)", text_of(page), re.M):
            if name in cli.commands:
                offered = {option for each in cli.commands[name].params for option in each.opts}
                assert set(re.findall(r"--[a-z-]+", rest)) <= offered, f"{page.name}: {name} {rest}"


def test_links_lead_somewhere():
    for page in [*PAGES, HOME / "CHANGELOG.md"]:
        for file, anchor in links(page):
            assert file.exists(), f"{page.name} links to {file.name}"
            assert not anchor or anchor in anchors(file), f"{page.name} links to #{anchor}"


def test_the_readme_leads_to_every_page():
    assert {page.resolve() for page in PAGES[1:]} <= {file for file, _ in links(README)}


def test_every_command_and_method_is_described():
    commands = text_of(DOCS / "command-line.md")
    assert [name for name in cli.commands if f"`qe-demo {name}" not in commands] == []
    manual = "".join(map(text_of, PAGES))
    assert [name for name in BUILT_IN if f"`{name}`" not in manual] == []
