"""Other columns: kept with a collection, shown, and used as a filter."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from helpers import FEW_FEATURES, clustered
from test_pages import visit  # noqa: F401

import qe_demo
from qe_demo import Collection, UserError
from qe_demo.cli import cli
from qe_demo.publishing.anonymous import without_paths
from qe_demo.views import explore

ROWS, LABELS = clustered(60, classes=3)
NAMES = [f"im{row}.jpg" for row in range(60)]
SHOPS = ["<b>José</b>", "a=b, c", None, "north"] * 15
FRAME = pd.DataFrame(
    {"name": NAMES, "label": LABELS, "shop": SHOPS, "year": [2020, 2021, None] * 20}
).assign(embedding=list(ROWS))


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shops")
    FRAME.to_parquet(folder / "shops.parquet")
    return qe_demo.index(folder / "shops.parquet", folder / "out")


def test_conditions_pick_items_by_text(stored):
    assert list(stored.columns) == ["label", "shop", "year"]
    assert [stored.columns["year"][item] for item in range(3)] == ["2020", "2021", ""]
    assert np.flatnonzero(stored.where(shop="NORTH", year=2020)).tolist() == [*range(3, 60, 12)]
    assert stored.where({"shop": ["north", None]}).tolist() == [False, False, True, True] * 15
    assert stored.where(label=1).tolist() == (LABELS == 1).tolist()
    with pytest.raises(UserError, match="No item has 'south' in 'shop'"):
        stored.where(shop="south")
    with pytest.raises(UserError, match="has 'label', 'shop', 'year'"):
        stored.where(colour="red")


def test_columns_can_be_given_in_python():
    collection = Collection.from_vectors(ROWS, columns=FRAME[["shop"]])
    assert collection.where(shop="north").tolist() == [False, False, False, True] * 15


def test_a_tables_column_can_be_its_labels(stored, tmp_path):
    collection = qe_demo.index(stored.origin.recipe.source, tmp_path / "out", label_column="shop")
    assert collection.truth.label_names == ["<b>José</b>", "a=b, c", "north"]
    assert collection.where(shop="north").sum() == 15


def test_a_label_tables_columns_follow_their_photos_through_updates(photo_folder, tmp_path):
    table, out = tmp_path / "table.csv", tmp_path / "out"
    table.write_text("name,label,side\nwhite_church/1,a,east\ncollege/0,b,west\nlost,b,south\n")
    qe_demo.index(photo_folder, out, truth=table, descriptor=FEW_FEATURES)
    table.unlink()
    Path(photo_folder, "college/1.webp").unlink()
    collection = qe_demo.index(photo_folder, out)
    assert sorted(collection.columns["side"].values) == ["east", "west"]
    assert collection.columns["side"][collection.item_id("white_church/1")] == "east"
    assert not qe_demo.index(photo_folder, out, truth="none").columns


def test_a_table_without_labels_gives_only_columns(tmp_path):
    np.savez(tmp_path / "rows.npz", vectors=ROWS, names=NAMES)
    FRAME[["name", "shop"]][::-1].to_csv(tmp_path / "shops.csv")
    options = {"truth": tmp_path / "shops.csv", "label_column": "none"}
    collection = qe_demo.index(tmp_path / "rows.npz", tmp_path / "out", **options)
    assert (collection.truth.kind, collection.columns["shop"][3]) == ("none", "north")


def test_an_explanation_ranks_and_scores_only_what_is_allowed(stored):
    allowed = stored.where(shop="north")
    explanation = stored.explain(0, allowed=allowed, select=4)
    found = stored.search(0, top=12, allowed=allowed).names
    assert [item.name for item in explanation.after.items] == found
    assert [item.rank_after for item in explanation.after.items] == [*range(1, 13)]
    assert (explanation.before.length, explanation.before.relevant_count) == (15, 5)
    assert not explanation.selection.item.is_allowed
    assert explanation.selection.votes is not None
    nothing = stored.explain(0, allowed=False)
    assert (nothing.after.items, nothing.after.average_precision) == ([], None)


def test_the_inspector_shows_columns_and_an_export_has_none(stored):
    side = json.dumps(explore.side(stored.explain(1, select=0)), ensure_ascii=False)
    assert '["shop: <b>José</b>"]' in side
    assert list(without_paths(stored.contents).columns) == ["label"]


def test_the_command_filters(stored):
    where = ["--where", "shop=a=b, c", "--where", "shop=north", "--where", "year=2021"]
    said = CliRunner().invoke(cli, ["search", str(stored.version.folder), "im0", "--json", *where])
    names = {result["name"] for result in json.loads(said.stdout)["results"]}
    assert names == {*NAMES[1::12], *NAMES[7::12]}


def test_explore_keeps_its_filter_in_the_url(stored, visit):  # noqa: F811
    app = visit("explore", stored.version.folder, item="im0.jpg", where="year=2021,shop=gone")
    assert "No item has" in app.toast[0].value
    next(box for box in app.selectbox if box.label == "Column").select("shop").run()
    app.multiselect[0].select("a=b, c").run()
    assert not app.exception
    assert app.query_params["where"] in ("year=2021,shop=a=b%2C c", ["year=2021,shop=a=b%2C c"])
    assert "The filter allows 5 of 60" in str([each.proto for each in app.get("bidi_component")])
