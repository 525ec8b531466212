"""Methods, runs and judgements from outside."""

import json
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from helpers import run

from qe_demo import Method, UserError, check_method, evaluate, setting
from qe_demo.rerank import methods
from qe_demo.rerank.method import Ranking

SOURCE = '''
from dataclasses import dataclass
from qe_demo import Method, setting

@dataclass(frozen=True)
class Mine(Method):
    """Turn the first results around."""
    count: int = setting(1, "Count", "How many are turned.", low=1, high=8)

    def rerank(self, stage):
        first = stage.first.top(self.count)
        return first.rescored(-first.scores)
'''


@pytest.fixture(autouse=True)
def own_table(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield
    for name in methods.METHODS.keys() - methods.BUILT_IN:
        del methods.METHODS[name]


def test_a_class_in_a_file_is_scored_and_tuned(vectors, tmp_path):
    (tmp_path / "my method.py").write_text(SOURCE)
    vectors.save(tmp_path / "c")
    options = ["--tune", "--json", "--max-queries", 96, "--metric", "ap"]
    mine = f"{tmp_path}/my method.py:Mine:count=8"
    rows = json.loads(run("evaluate", tmp_path / "c", "--method", mine, *options).stdout)["methods"]
    tuning = rows["Mine:count=8"]["tuning"]
    assert tuning["tried"] == 4  # 8, and an eighth, a quarter and half of it
    assert tuning["method"] in ("Mine", "Mine:count=2")


def test_a_class_in_a_file_can_be_drawn(vectors, tmp_path):
    (tmp_path / "mine.py").write_text(SOURCE)
    vectors.save(tmp_path / "c")
    options = ["--query", vectors.names[0], "--method", f"{tmp_path}/mine.py:Mine"]
    run("figure", "rankings", tmp_path / "c", *options, "--out", tmp_path / "f.html", check=True)
    assert "Mine" in (tmp_path / "f.html").read_text()


def test_only_load_reads_a_file(vectors, tmp_path):
    (tmp_path / "mine.py").write_text(SOURCE)
    with pytest.raises(UserError, match="There is no method"):
        vectors.search(0, f"{tmp_path}/mine.py:Mine")
    assert methods.load(f"{tmp_path}/mine.py:Mine") in vectors.method_names()
    assert methods.METHODS["Mine"].summary == "Turn the first results around"
    assert len(check_method("Mine")) == 8


def test_an_entry_point_is_loaded_when_it_is_named(vectors, tmp_path, monkeypatch):
    (tmp_path / "theirs_module.py").write_text(SOURCE)
    (about := tmp_path / "theirs-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: theirs\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[qe_demo.methods]\ntheirs = theirs_module:Mine\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert "theirs" not in vectors.method_names()
    first = vectors.search(0, "baseline").ids
    assert vectors.search(0, "theirs:count=2").ids[:3].tolist() == first[[1, 0, 2]].tolist()


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        (SOURCE, ":Other", "has no Other"),
        (SOURCE, "", "Name the class too"),
        ("Mine = 3", ":Mine", "not a subclass"),
        ("\nimport absent_module", ":Mine", "line 2, cannot be loaded: ModuleNotFoundError"),
        ("def", ":Mine", "SyntaxError"),
    ],
)
def test_a_bad_file_gets_one_line(tmp_path, source, name, message):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(UserError, match=message):
        methods.load(f"{tmp_path}/mine.py{name}")


def shuffled(first):
    return first.rescored(np.random.default_rng().random(len(first.ids)))


FAULTS = {
    "an item twice": lambda first: Ranking(first.ids[[0, 0]], first.scores[:2]),
    "scores rise": lambda first: Ranking(first.ids[:9], -first.scores[:9]),
    "NaN": lambda first: Ranking(first.ids[:1], np.array([np.nan])),
    "another order": shuffled,
    "changed stage.first": lambda first: first.scores.fill(0) or first,
    "its `depth`": lambda first: first.rescored(-first.scores),
    "tiny collections.*IndexError": lambda first: first.only(np.arange(3)),
}


@dataclass(frozen=True)
class Faulty(Method):
    fault: str = setting("NaN", "Fault", "", choices=tuple(FAULTS))

    def rerank(self, stage):
        return FAULTS[self.fault](stage.first)


@pytest.mark.parametrize("fault", FAULTS)
def test_the_check_names_each_fault(fault):
    with pytest.raises(UserError, match=fault):
        check_method(Faulty(fault))


def test_an_item_cannot_score_twice(vectors):
    with pytest.raises(UserError, match="an item twice"):
        evaluate(vectors, Faulty("an item twice"))


def test_our_own_runs_and_qrels_come_back_with_the_same_scores(bundled, tmp_path):
    ours = evaluate(bundled, "aqe:k=3", max_queries=10)
    ours.write_trec(tmp_path / "t")
    back = evaluate(bundled, [], runs=tmp_path.glob("t/aqe*.run"), qrels=tmp_path / "t/qrels.txt")
    [_, row] = back.rows.values()
    assert row.per_query == pytest.approx(ours.rows["aqe:k=3"].per_query)
    assert row.milliseconds is None


def test_a_run_is_ordered_by_score_and_gets_no_help(vectors, tmp_path):
    lines = ["0 Q0 12 1 0.5 x", "0 Q0 0 2 9 x", "0 Q0 7 3 0.7 x", "0\tQ0\t5\t4\t0.6\tx", ""]
    (tmp_path / "theirs.txt").write_text("\r\n".join(lines))
    (tmp_path / "qrels").write_text("0 0 12 2\n0 0 24 1\n0 0 5 -1\n0 0 7 0\n1 0 13 1\nq 0 1 1\n")
    report = evaluate(
        vectors, [], runs=tmp_path / "theirs.txt", qrels=tmp_path / "qrels", metrics="ap"
    )
    assert report.rows["theirs"].per_query == {"0": 25, "1": 0}
    for note in ("1 queries are not in theirs", "Every grade above 0", "lacks, such as q"):
        assert note in str(report)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 Q0 1 1 0.5", "line 1: expected 6 fields"),
        ("0 Q0 1 1 0,5 x", "the score '0,5' is no number"),
        ("0 Q0 nobody 1 1 x", "no item is 'nobody'"),
        ("0 Q0 1 1 1 x\n0 Q0 1 2 0 x", "line 2: line 1 has this pair too"),
        ("", "names none of the collection's queries"),
    ],
)
def test_a_bad_run_gets_one_line(vectors, tmp_path, text, message):
    (tmp_path / "run").write_text(text)
    with pytest.raises(UserError, match=message):
        evaluate(vectors, [], runs=tmp_path / "run")
