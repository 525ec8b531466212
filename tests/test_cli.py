import json

import pytest
from helpers import FEW_FEATURES, PHOTOS, run

from qe_demo import evaluate
from qe_demo.places import BUNDLED


def test_index_search_and_evaluate(photo_folder, tmp_path):
    (photo_folder / "broken.jpg").write_bytes(b"")
    indexed = run(
        "index",
        photo_folder,
        "--out",
        tmp_path / "out",
        "--truth",
        "folders",
        "--descriptor",
        FEW_FEATURES,
    )
    assert "Skipped broken.jpg: the file is empty." in indexed.stdout
    assert "Indexed 9 items." in indexed.stdout

    found = json.loads(
        run("search", tmp_path / "out", "college/0.webp", "--top", 2, "--json").stdout
    )
    assert {result["name"] for result in found["results"]} == {"college/1.webp", "college/2.webp"}
    scored = json.loads(run("evaluate", tmp_path / "out", "--method", "aqe:k=1", "--json").stdout)
    assert list(scored["methods"]) == ["baseline", "aqe:k=1"]
    assert scored["methods"]["baseline"]["map"] > 90


def test_the_command_gives_what_python_gives(bundled):
    photo, box = PHOTOS / "college_003.webp", "50,50,400,300"
    printed = json.loads(run("search", BUNDLED, photo, "--box", box, "--json").stdout)["results"]
    result = bundled.search(photo, top=10, box=box)
    assert [found["name"] for found in printed] == [bundled.names[item] for item in result.ids]
    assert [found["score"] for found in printed] == pytest.approx(result.scores)
    assert (
        f"{evaluate(bundled, 'mutual-rank').rows['mutual-rank'].map:.1f}"
        in run("evaluate", BUNDLED).stdout
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["index", "nowhere", "--out", "out"], "nowhere does not exist"),
        (["app", "."], "is not a collection"),
        (["search", "nowhere", "x"], "nowhere does not exist"),
        (["search", BUNDLED, "nothing.jpg"], "is not a photo file, nor an item"),
        (["search", BUNDLED, __file__], "it is not an image"),
        (["search", BUNDLED, "college_001", "--method", "aqe:k=x"], "k must be a whole number"),
        (["evaluate", BUNDLED, "--protocol", "hard"], "No protocol 'hard' here"),
        (["fetch", "mnist"], "no data set 'mnist'"),
    ],
)
def test_a_mistake_gets_one_line(arguments, message):
    finished = run(*arguments)
    assert (finished.returncode, finished.stdout) == (1, "")
    [line] = finished.stderr.splitlines()
    assert message in line


def test_commands_take_a_name_from_the_library(vectors, tmp_path, monkeypatch):
    monkeypatch.setenv("QE_DEMO_DATA", str(tmp_path))
    vectors.save(tmp_path / "collections" / "mine")
    assert vectors.search(3).names[0] in run("search", "mine", vectors.names[3]).stdout
    assert "mutual-rank" in run("evaluate", "mine", "--max-queries", 5).stdout
