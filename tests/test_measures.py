"""Each field's measures and protocols, by hand and against trec_eval."""

import numpy as np
import pytest
import pytrec_eval
from helpers import clustered

import qe_demo
from qe_demo import Collection, UserError, evaluate
from qe_demo.metrics.measures import Found, metric_named


@pytest.mark.parametrize(
    ("name", "total", "expected"),
    [  # the relevant items are at ranks 2, 3 and 6
        ("ap", 3, (1 / 2 + 2 / 3 + 3 / 6) / 3),
        ("ap", 4, (1 / 2 + 2 / 3 + 3 / 6) / 4),
        ("map", 3, (0 + 1 / 2 + 1 / 2 + 2 / 3 + 2 / 5 + 3 / 6) / 6),
        ("MAP@R", 3, (1 / 2 + 2 / 3) / 3),
        ("minp", 3, 3 / 6),
        ("minp", 4, 0),
        ("recall@1", 3, 0),
        ("recall@2", 3, 1),
        ("precision@10", 3, 3 / 10),
        ("mp@10", 3, 3 / 6),
        ("mp@2", 3, 1 / 2),
        ("ndcg@2", 3, 1 / (np.log2(3) + 1)),
    ],
)
def test_by_hand(name, total, expected):
    assert metric_named(name).of(Found(np.array([1, 2, 5]), total)) == pytest.approx(100 * expected)
    assert metric_named(name).of(Found(np.array([], int), total)) == 0


@pytest.mark.parametrize("name", ["recall", "recall@0", "recall@-1", "ndcg@x", "map@5", ""])
def test_an_unknown_metric_lists_the_known(name):
    with pytest.raises(UserError, match="Choose from map, ap"):
        metric_named(name)


def test_against_trec_eval(bundled):
    theirs = {
        "ap": "map",
        "precision@10": "P_10",
        "ndcg@20": "ndcg_cut_20",
        "recall@1": "success_1",
    }
    report = evaluate(bundled, "dp-lc-mr", metrics=theirs)
    files = {name: text.splitlines() for name, text in report.to_trec().items()}
    judge = pytrec_eval.RelevanceEvaluator(
        pytrec_eval.parse_qrel(files["qrels.txt"]), set(theirs.values())
    )
    by_query = judge.evaluate(pytrec_eval.parse_run(files["dp-lc-mr.run"]))
    ours = report.to_dict()["methods"]["dp-lc-mr"]
    for name, their_name in theirs.items():
        assert ours[name] == pytest.approx(
            100 * np.mean([q[their_name] for q in by_query.values()])
        )
    assert ours["per_query"] == pytest.approx({q: 100 * of["map"] for q, of in by_query.items()})
    assert ours["map"] < ours["ap"]


def on_a_circle(*degrees):
    return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def indexed(folder, rows, table, **options):
    np.savez(folder / "v.npz", vectors=rows, names=list("abcdef"[: len(rows)]))
    (folder / "truth.csv").write_text(table)
    return qe_demo.index(folder / "v.npz", folder / "out", truth=folder / "truth.csv", **options)


def test_reidentification_ignores_the_same_camera_and_junk(tmp_path):
    # From a: its own camera's b, the junk c, the stranger d, the unlabelled e, and only then f.
    table = "name,pid,Camera ID\na,7,1\nb,7,1\nc,-1,2\nd,8,1\ne,,2\nf,7,2\n"
    report = evaluate(indexed(tmp_path, on_a_circle(0, 5, 11, 18, 26, 35), table), [])
    assert report.rows["baseline"].per_query["a"] == pytest.approx(100 / 3)
    assert list(report.rows["baseline"].scores)[:2] == ["ap", "recall@1"]
    assert "Items labelled -1 (1) are junk for every query." in report.notes


def test_reidentification_with_separate_queries(tmp_path):
    parts = {
        "queries": on_a_circle(0, 1),
        "labels": [7, -1, 8, 7],
        "cameras": [1, 2, 1, 2],
        "query_labels": [7, 7],
        "query_cameras": [1, 3],
    }
    rows = on_a_circle(5, 11, 18, 35)
    np.savez(tmp_path / "market.npz", database=rows, **parts)
    for source in (tmp_path / "market.npz", Collection.from_vectors(rows, **parts)):
        scores = evaluate(source, []).rows["baseline"].per_query
        assert scores == pytest.approx({"query-0": 50, "query-1": 100 * (1 + 2 / 3) / 2})


def test_places_within_a_radius_that_an_update_keeps(tmp_path):
    # b is 22 m north of a, and c 34 m east of it.
    table = "name,lat,lon\na,51.75,-1.25\nb,51.7502,-1.25\nc,51.75,-1.2495\nd,48.85,2.29\n"
    rows = on_a_circle(0, 30, 10, 80)
    report = evaluate(indexed(tmp_path, rows, table), [])
    assert report.title == "Place recognition, within 25 m: 2 queries, 4 items"
    assert report.rows["baseline"].per_query == {"a": 0, "b": 0}
    indexed(tmp_path, rows, table, radius=36)
    updated = qe_demo.index(tmp_path / "v.npz", tmp_path / "out")
    assert evaluate(updated, []).rows["baseline"].per_query == {"a": 100, "b": 0, "c": 100}


def test_degrees_may_have_decimal_commas_or_be_missing(tmp_path):
    table = "name;lat;lon\na;51,75;-1\nb;51,7502;-1\nc;NA;NA\nd;51,76;-1\n"
    collection = indexed(tmp_path, on_a_circle(0, 30, 10, 80), table)
    assert collection.truth.items_with_a_match.tolist() == [0, 1]
    assert any("no coordinates" in note for note in collection.notes)


def test_places_with_separate_queries():
    collection = Collection.from_vectors(
        on_a_circle(5, 20, 50),
        coordinates=[[0, 11], [6, 8], [100, 0]],
        queries=on_a_circle(0, 60, 70),
        query_coordinates=[[0, 0], [95, 0], [500, 0]],
        radius=10,
    )
    assert evaluate(collection, []).rows["baseline"].per_query == {"query-0": 0, "query-1": 100}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("name;x;y\na;1,5;2\n", "line 2: '1,5' and '2' are not two numbers"),
        ("name,lat,lon\na,51.75,\n", "has 'lat', but not the other coordinate"),
        ("name,lat,lon\na,5712345,2\n", "not a latitude"),
        ("name,label,camera\na,1,1\nb,1,\n", "'b' has a label but no camera"),
    ],
)
def test_bad_sightings_get_one_line(tmp_path, table, message):
    with pytest.raises(UserError, match=message):
        indexed(tmp_path, clustered(3)[0], table)
