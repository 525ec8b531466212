"""Pick a query, and see what expansion does to it."""

from typing import Any

import streamlit as st

from qe_demo.collection.collection import Collection
from qe_demo.errors import UserError
from qe_demo.explain.explanation import Explanation
from qe_demo.figures.graph_layout import GraphLayout
from qe_demo.rerank.method import Method
from qe_demo.sources.queries import ItemQuery, PhotoQuery, Query
from qe_demo.ui import drawing, hosts, query_choice, query_strip, url
from qe_demo.ui.catalogue import choose_collection
from qe_demo.ui.explore import controls, filtering, opening, other_queries
from qe_demo.ui.photos import picture_of
from qe_demo.ui.visitor import remembered
from qe_demo.views import blocks, explore, links, tiles

WANTS_REAL_PHOTOS = "wants real photos"


def show() -> None:
    if st.session_state.pop(WANTS_REAL_PHOTOS, False) and not hosts.is_shared():
        st.switch_page(st.session_state["pages"]["Collections"])
    toolbar = st.container(
        key="toolbar", horizontal=True, vertical_alignment="center", gap="xsmall"
    )
    with toolbar:
        collection = choose_collection()
        strip = st.container()
        other_queries.words(collection)
        other_queries.show(collection)
        method = controls.choose_method(collection)
        conditions = filtering.choose(collection)
    with strip:
        query_strip.show(collection, method)
    query = query_choice.query_in_url(collection, query_strip.opening_query(collection))
    try:
        with toolbar, st.spinner("Searching"):  # it shows only while a model loads
            if st.query_params.keys() <= {"collection"}:
                search = opening.search(collection, method)
            else:
                search = _search_in_url(collection, query, method, conditions)
    except UserError as error:  # nothing to match, or too many words
        _show_the_query_alone(collection, query, hosts.fit_to_show(error))
        return
    explanation = search.explanation
    live = _live(collection, query, explanation, search.has_matches)
    page = explore.page(explanation, search.layout, live, url.get("list"))
    drawing.show("explore", *page, follow=_follow)
    with toolbar:
        controls.take_away(collection, query, explanation, conditions)


def _search_in_url(
    collection: Collection, query: Query, method: Method, conditions: filtering.Conditions
) -> opening.Search:
    right, wrong = query_choice.marks_in_url(collection) if method.takes_feedback else ([], [])
    stage = query_choice.first_stage(collection, query)
    view = query_choice.view_in_url(collection, explore.PAGE_SIZE)
    allowed = collection.where(conditions) if conditions else None
    explanation = collection.explain(
        query, method, allowed=allowed, right=right, wrong=wrong, view=view, stage=stage
    )
    layout = None
    if graphs := explanation.graphs:
        asked = collection, query, method, right, wrong, graphs.round, conditions
        layout = remembered("laid out", asked, lambda: GraphLayout.of(graphs))
    return opening.Search(explanation, layout, stage.has_features)


def _follow(real_photos: bool = False, **go: Any) -> None:
    st.session_state[WANTS_REAL_PHOTOS] = real_photos
    url.update(**go)


def _live(
    collection: Collection, query: Query, explanation: Explanation, has_matches: bool
) -> explore.Live:
    selection = explanation.selection
    return explore.Live(
        query_picture=picture_of(collection, query),
        selected_picture=picture_of(collection, ItemQuery(selection.item.id))
        if selection
        else None,
        drag=_link_for_a_box(collection, query),
        has_own_box=isinstance(query, ItemQuery | PhotoQuery) and query.box is not None,
        has_matches=has_matches,
        offers_real_photos=collection.origin.simulated and not hosts.is_shared(),
    )


def _link_for_a_box(collection: Collection, query: Query) -> blocks.Link | None:
    if isinstance(query, PhotoQuery):
        return links.new_query(upload=url.get("upload"))
    contents = collection.contents
    name = contents.photo_of(query)
    is_item = contents.describer and name and name in contents.ids
    return links.new_query(item=name) if is_item else None


def _show_the_query_alone(collection: Collection, query: Query, message: str) -> None:
    picture, box = picture_of(collection, query), getattr(query, "box", None)
    side = blocks.group(
        "side",
        blocks.text(f"Query: {collection.contents.name_of(query)}", "title"),
        picture and tiles.photo(picture, "The query", box, _link_for_a_box(collection, query)),
        blocks.button("Clear the box", {"box": None}, "quiet") if url.get("box") else None,
    )
    drawing.show("explore", blocks.group("explore", side, blocks.text(message, "lead")))
