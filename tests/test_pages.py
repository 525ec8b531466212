"""Every page on every kind of collection, without a browser."""

import json
import subprocess
import sys
from itertools import combinations

import numpy as np
import plotly.graph_objects as go
import pytest
from helpers import clustered
from streamlit.testing.v1 import AppTest

from qe_demo import Collection
from qe_demo.figures.graph_layout import GraphLayout
from qe_demo.places import BUNDLED
from qe_demo.rerank.methods import METHODS, choose
from qe_demo.ui import hosts, jobs, warm_up
from qe_demo.views.blocks import packed


def script(name):
    from importlib import import_module

    import streamlit as st

    st.session_state["pages"] = {
        title: st.Page(print, url_path=title) for title in ("Explore", "Learn")
    }
    st.navigation(list(st.session_state["pages"].values()))
    import_module(f"qe_demo.ui.{name}.page").show()


@pytest.fixture
def visit(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # Streamlit replaces it
    monkeypatch.setattr(hosts, "is_direct", lambda *_: True)  # these visits have no connection

    def visit(page, folder=BUNDLED, /, **parameters):
        monkeypatch.setattr(hosts, "options", hosts.Options((folder.resolve(),)))
        app = AppTest.from_function(script, args=(page,), default_timeout=90)
        app.query_params.update({name: str(value) for name, value in parameters.items()})
        app.run()
        if app.get("progress"):
            assert all(job.finished.wait(90) for job in [*jobs.lane("compare").jobs.values()])
            app.run()
        assert not app.exception
        for figure in figures(app):
            figure["layout"].pop("images", None)  # their sources are keys here
            go.Figure(figure)  # raises on a misspelt or invalid property
        return app

    return visit


def blocks(app):
    """Every block on the page, however deep in groups."""

    def flat(some):
        for block in filter(None, some):
            yield block
            yield from flat(block.get("blocks", ()))

    parts = (json.loads(part.proto.bytes.partition(b"\n")[0]) for part in app.get("bidi_component"))
    return [block for part in parts for block in flat(part)]


def figures(app):
    return [block["figure"] for block in blocks(app) if "figure" in block]


def texts(app):
    return ["".join(map(str, block["spans"])) for block in blocks(app) if block["kind"] == "text"]


def gallery(app, title):
    return next(block for block in blocks(app) if block.get("title") == title)


@pytest.fixture(scope="module")
def folders(tmp_path_factory, photos):
    root, (rows, labels) = tmp_path_factory.mktemp("kinds"), clustered(60)
    made = {
        "labelled": Collection.from_vectors(rows, labels=labels),
        "unlabelled": Collection.from_vectors(rows),
        "separate queries": Collection.from_vectors(
            rows, queries=rows[:3], relevant=labels[:3, None] == labels
        ),
        "one": Collection.from_vectors(rows[:1], labels=["a"]),
        "two": Collection.from_vectors(rows[:2], labels=["a", "a"]),
        "photos": photos,
    }
    for name, collection in made.items():
        collection.save(root / name)
    return root


@pytest.mark.parametrize(
    "kind", ["labelled", "unlabelled", "separate queries", "one", "two", "photos"]
)
def test_every_view_of_every_kind_of_collection(visit, folders, kind):
    explore = visit("explore", folders / kind, select=1)
    assert ("score" in gallery(explore, "The query alone")) == (kind not in ("unlabelled", "one"))
    assert len(figures(explore)) == (0 if kind == "one" else 2)
    assert gallery(visit("compare", folders / kind), "aqe")
    for view, charts in (("collection", 2), ("parameters", 4), ("ablation", 1)):
        compare = visit("compare", folders / kind, view=view)
        if kind in ("unlabelled", "one"):
            assert "ground truth" in compare.info[0].value
        else:
            assert len(figures(compare)) == charts


@pytest.mark.parametrize("name", METHODS)
def test_explore_shows_what_the_method_returns(visit, photos, folders, name):
    app = visit(
        "explore", folders / "photos", method=name, item="college/1.webp", select="college/0.webp"
    )
    expected = [photos.names[item] for item in photos.search("college/1.webp", name, 12).ids]
    assert [tile["name"] for tile in gallery(app, "With expansion")["tiles"]] == expected


def test_the_url_holds_settings_page_and_feedback(visit, bundled):
    app = visit(
        "explore",
        query="college_2",
        m=25,
        b=-1,
        affinity="gaussian",
        page=2,
        ignored="shown",
        wrong=bundled.names[41],
    )
    result = bundled.search("college_2", m=25, b=-1.0, affinity="gaussian", wrong=[41])
    tiles = gallery(app, "With expansion and your marks")["tiles"]
    assert [tile["name"] for tile in tiles] == [bundled.names[item] for item in result.ids[12:24]]


def test_the_first_screen_is_worked_out_before_the_first_visit(
    visit, vectors, tmp_path, monkeypatch
):
    vectors.save(tmp_path / "c")
    monkeypatch.setattr(hosts, "options", hosts.Options((tmp_path / "c",)))
    warm_up.first_screen()
    with monkeypatch.context() as patch:
        patch.delattr(Collection, "explain")
        opening = visit("explore", tmp_path / "c")
    searched = visit("explore", tmp_path / "c", page=1)
    assert texts(opening) == texts(searched)
    assert gallery(opening, "With expansion") == gallery(searched, "With expansion")


def test_the_app_starts_without_plotlys_python_half():
    program = "import sys, qe_demo.ui.launch; assert 'plotly' not in sys.modules; import plotly"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_name_that_looks_like_a_picture_survives_packing():
    picture, name = "data:image/png;base64,AAAA", 'data:image/png;base64,"\\'
    spelt, pictures = packed([picture, name, picture])
    [key] = pictures
    assert json.loads(spelt) == [{"$picture": key}, name, {"$picture": key}]


def test_nonsense_in_the_url_falls_back(visit):
    nonsense = {
        "m": "nan",
        "k": -5,
        "alpha": 7,
        "method": "x",
        "page": 10**9,
        "select": 10**6,
        "round": 0,
    }
    app = visit("explore", **nonsense, wrong="1,1,x,99999", right="1", order="?")
    assert gallery(app, "The query alone")["pager"]["next"] is False


@pytest.mark.parametrize("pivots", [1, 25, 200])
@pytest.mark.parametrize("name", ["mutual-rank", "dp-lc-mr"])
def test_no_two_nodes_of_a_graph_overlap(bundled, name, pivots):
    method = choose(name, m=pivots)
    for topic in bundled.truth.topics[::7]:
        layout = GraphLayout.of(graphs := bundled.explain(topic, method).graphs)
        for halves in (layout.halves(each.probabilities) for each in graphs.learned.values()):
            for i, j in combinations(range(len(halves)), 2):
                assert np.abs(layout.centres[i] - layout.centres[j]).max() > halves[i] + halves[j]


def test_a_link_keeps_pointing_at_the_same_items_after_an_update(visit, tmp_path):
    rows, names = clustered(30)[0], [f"{row}, 50%" for row in range(30)]
    Collection.from_vectors(rows[5:], names[5:]).save(tmp_path / "c")
    tiles = gallery(visit("explore", tmp_path / "c", item=names[9]), "The query alone")["tiles"]
    link = {"item": names[9], "select": tiles[0]["go"]["select"], "wrong": tiles[0]["go"]["select"]}
    Collection.from_vectors(rows, names).save(tmp_path / "c")
    shown = texts(visit("explore", tmp_path / "c", **link))
    assert tiles[0]["name"] in shown
    assert "It gets no votes, so it follows those that do, in baseline order." in shown


def test_the_strip_shows_gains_only_where_they_are_the_methods_own(visit):
    def badges(page, **parameters):
        [strip] = [block for block in blocks(visit(page, **parameters)) if block["kind"] == "strip"]
        return {tile["badge"] for tile in strip["tiles"]} - {False}

    assert badges("explore")
    assert not badges("explore", method="baseline") | badges("explore", m=3) | badges("compare")
