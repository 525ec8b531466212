"""Pick a query, and see what expansion does to it."""

from dataclasses import replace

import streamlit as st

from qe_demo.collection.notes import notes
from qe_demo.errors import NothingToMatchError
from qe_demo.evaluation.outcome import Outcome, movers
from qe_demo.figures.style import figure
from qe_demo.rerank.method import Baseline
from qe_demo.rerank.methods import METHODS
from qe_demo.ui import asking, blocks, url
from qe_demo.ui.asking import Asked
from qe_demo.ui.explore import controls, inspector, matches
from qe_demo.ui.explore.view import View
from qe_demo.ui.shelf import choose_collection
from qe_demo.ui.tiles import LEGEND, Tiles, percent, selected_item

PAGE_SIZE, MOVERS = 20, 5


def show() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        opened = choose_collection()
        name, method = controls.choose_method(opened)
        upload = controls.choose_other_query(opened)
        asked = Asked.from_url(opened, asking.showcase(opened), upload)
        controls.python_call(asked, name, method)
        st.caption(asking.strip_note(opened), text_alignment="right")
        order = asking.choose_order(opened)
    with st.container():
        asking.query_strip(asked, order, name)
    side, main = st.columns([1, 3.3], gap="medium")
    side = side.container(key="side")

    try:
        query = asked.with_feedback() if method.takes_feedback else asked.first_stage()
    except NothingToMatchError as error:
        with side:
            blocks.show("query", asked.picture_block(draggable=True))
        main.info(str(error))
        return
    before = Outcome.of(Baseline(), replace(query, right=(), wrong=()), asked.judgement)
    after = Outcome.of(method, query, asked.judgement)
    view = View(asked, query, method, before, after, Tiles(opened, before, selected_item(after)))

    with side:
        if view.selected is None:
            _query_panel(view)
        else:
            inspector.show(view, view.selected)
    with main:
        _rankings(view, name)
        _graphs(view)
    if url.get("matches") and view.selected is not None and view.has_local_features:
        matches.show(view, view.selected)


def _query_panel(view: View) -> None:
    asked, before, after = view.asked, view.before.average_precision, view.after.average_precision
    picture = asked.picture_block(draggable=True)
    shown = [blocks.text(f"Query: {asked.name}", "title"), picture]
    if before is not None and after is not None:
        change = "with your feedback" if view.has_feedback else "with expansion"
        shown.append(blocks.text(f"AP {before:.1f} → {after:.1f}", "headline"))
        shown.append(blocks.text(f"Average precision, before and {change}. {asked.protocol}."))
    hints = ["Click a result to see why it moved."]
    if picture and picture["drag"]:
        hints.append("Drag on the query to search for a part of it.")
    shown.append(blocks.text(" ".join(hints), "body"))
    remarks = [LEGEND] if view.after.marked else []
    blocks.show("query", *shown, *map(blocks.text, remarks + notes(asked.opened.collection)))
    st.page_link(st.session_state["pages"]["Learn"], label="New to query expansion? Start here →")
    if view.has_feedback:
        st.button("Clear feedback", on_click=lambda: url.update(right=None, wrong=None))


def _rankings(view: View, name: str) -> None:
    tiles, before, after = view.tiles, view.before, view.after
    title = "Expanded, with your feedback" if view.has_feedback else "Expanded"
    blocks.show(
        "rankings",
        tiles.ranking("Baseline", before, after, PAGE_SIZE, note="The query alone"),
        tiles.ranking(title, after, before, PAGE_SIZE, note=METHODS[name].summary),
        *_movers(view),
    )


def _graphs(view: View) -> None:
    """The rankings go out first. Then the browser loads Plotly while we load networkx."""
    hidden = st.container(key="preload").empty()
    if view.round_number and "drawn" not in st.session_state:
        hidden.plotly_chart(figure([], 10))
    from qe_demo.ui.explore import graphs

    graphs.show(view)
    hidden.empty()


def _movers(view: View) -> list[blocks.Block]:
    before, after = view.before, view.after

    def tile(item: int) -> blocks.Block:
        if view.is_relevant(item):
            return view.tiles.tile(
                item, caption=f"{percent(before, item)} → {percent(after, item)}"
            )
        return view.tiles.tile(item, caption=f"#{before.ranks[item]} → #{after.ranks[item]}")

    titles = ("Rescued", "Made worse") if after.marked else ("Moved up", "Moved down")
    note = "precision before → after" if after.marked else "rank before → after"
    return [
        {
            "kind": "gallery",
            "layout": "few",
            "half": True,
            "title": title,
            "note": note + (", or a wrong image's rank" if title == "Made worse" else ""),
            "tiles": [tile(item) for item in items[:MOVERS]],
            "empty": "Nothing.",
        }
        for title, items in zip(titles, movers(before, after), strict=True)
    ]
