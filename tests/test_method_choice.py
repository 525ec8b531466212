"""The choosers' groups, and the poster's table beside our own figures."""

import pytest
from test_pages import blocks, visit  # noqa: F401

from qe_demo import evaluate
from qe_demo.rerank.methods import BASELINE, BUILT_IN, METHODS, grouped


@pytest.fixture
def open_on(visit, tmp_path):  # noqa: F811
    def open_on(page, collection, **parameters):
        collection.save(tmp_path / "collection")
        return visit(page, tmp_path / "collection", **parameters)

    return open_on


def published_rows(app):
    [[headings, *rows]] = [block["rows"] for block in blocks(app) if block["kind"] == "table"]
    return {row[-1]: dict(zip(headings, row, strict=True)) for row in rows}


def test_each_published_row_has_our_measurement_beside_it(open_on, photos):
    app = open_on("compare", photos, view="published")
    rows = published_rows(app)
    assert rows["qin"]["Paris6K, published"] == "85.5" and len(rows) == 9
    report = evaluate(photos, ["qin", "dp-lc-mr:m=25"])
    for name, row in report.rows.items():
        assert rows[name]["Measured here"] == f"{row.map:.1f}"
    assert all(float(row["Measured here"]) > 0 for row in rows.values())
    assert any("differs in its data" in str(block) for block in blocks(app))


def test_on_vectors_the_published_view_says_what_it_cannot_measure(open_on, vectors):
    rows = published_rows(open_on("compare", vectors, view="published"))
    assert rows["qin"]["Measured here"] == "needs local features"
    assert rows["dp-lc-mr"]["Measured here"] != rows[BASELINE]["Measured here"]


def test_the_local_feature_group_holds_exactly_the_methods_that_need_them():
    local = {name for name in BUILT_IN if METHODS[name].method.needs_local_features}
    assert set(grouped(BUILT_IN)["Local features"]) == local
    assert "Your own" not in grouped(BUILT_IN)


def test_a_choice_in_one_group_keeps_the_other_groups(open_on, vectors):
    app = open_on("compare", vectors, methods="gnn aqe:k=3")
    groups = {each.label: each for each in app.pills}
    assert groups["Averaging"].value == ["aqe:k=3"] and "Local features" not in groups
    groups["Averaging"].set_value(["dba"]).run()
    assert app.query_params["methods"] in ("gnn dba", ["gnn dba"])


def test_explore_names_each_methods_group(open_on, vectors):
    [chooser] = [each for each in open_on("explore", vectors).selectbox if each.label == "Method"]
    assert {"Averaging: aqe", "Neighbour graphs: gnn"} <= set(chooser.options)
