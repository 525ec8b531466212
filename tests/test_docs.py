"""The docs' examples run, and their links lead somewhere."""

import re
import shlex

import numpy as np
import pytest
from helpers import clustered, run

from qe_demo.places import HOME

PAGES = [HOME / "README.md", *sorted((HOME / "docs").glob("*.md"))]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def pages_with(language):
    pages = [page for page in PAGES if examples(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def a_users_files(photo_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows, labels = clustered(50)
    np.save("vectors.npy", rows)
    (tmp_path / "names.txt").write_text("".join(f"item {row}\n" for row in range(50)))
    (tmp_path / "labels.csv").write_text(
        "".join(f"item {r},{label}\n" for r, label in enumerate(labels))
    )


@pages_with("python")
def test_python_examples(page, capsys):
    exec("\n".join(examples(page, "python")), {"__name__": __name__})
    assert capsys.readouterr().out


@pages_with("sh")
def test_shell_examples(page):
    for line in "".join(examples(page, "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        finished = run(*arguments)
        assert (program, finished.returncode) == ("qe-demo", 0), finished.stderr


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
