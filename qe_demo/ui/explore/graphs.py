"""Why the ranking changed: the pivot graphs, round by round, and the drift gauge."""

from functools import partial

import streamlit as st

from qe_demo.figures.pivots import MAX_PIVOTS, RINGED, Drawing, Dressing, pivot_figure
from qe_demo.figures.style import AFFINITY_TITLES
from qe_demo.sources.photos import Photo
from qe_demo.ui import blocks, url
from qe_demo.ui.explore.view import View
from qe_demo.ui.visitor import remembered


def show(view: View) -> None:
    if not view.round_number:
        st.caption(
            "Choose mutual-rank or dp-lc-mr to see the pivot graphs and each result's votes."
        )
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Which pivots were trusted?", width="stretch")
        numbers = [str(number + 1) for number in range(len(view.after.result.rounds))]
        if len(numbers) > 1:
            url.choice(
                st.segmented_control,
                "round",
                "Round",
                numbers,
                numbers[-1],
                format_func="Round {}".format,
                label_visibility="collapsed",
            )
        with_thumbnails = bool(view.asked.opened.collection.album) and url.toggle(
            "thumbnails", "Thumbnails", True, "Show the likeliest pivots' pictures."
        )
    st.caption(_caption(view))

    def thumbnail(node: int) -> str | None:
        subject = view.item_of(node) if node else view.asked.subject
        return (
            view.asked.opened.icon(subject)
            if with_thumbnails and not isinstance(subject, Photo)
            else None
        )

    dressing = Dressing(
        name=view.node_name,
        mark=lambda node: view.after.mark(view.item_of(node)),
        thumbnail=thumbnail,
        votes=None if view.selected is None else view.round.votes_for(view.selected),
        selected=view.node_of(view.selected),
    )
    drawing = _drawing(view)
    for column, (affinity, title) in zip(st.columns(2), AFFINITY_TITLES.items(), strict=True):
        with column:
            in_use = view.under_each_affinity[affinity] is view.round
            heading = blocks.text(f"{title} graph{' (in use)' if in_use else ''}", "title")
            blocks.show(f"gauge-{affinity}", heading, _drift_gauge(view, affinity))
            figure, key = (
                pivot_figure(view.under_each_affinity, affinity, drawing, dressing),
                f"graph-{affinity}",
            )
            blocks.chart(
                figure,
                key,
                f"{title} graph of the pivots",
                on_select=partial(_select, view, key),
                selection_mode="points",
            )


def _drawing(view: View) -> Drawing:
    """Selecting a node does not move any, so the last layout is kept."""
    asked, feedback = view.asked, (view.query.right, view.query.wrong)
    key = asked.opened, asked.subject, asked.box, view.method, view.round_number, feedback
    return remembered("drawn", key, lambda: Drawing.of(view.under_each_affinity))


def _caption(view: View) -> str:
    count = len(view.round.pivots)
    shown = f"The likeliest {MAX_PIVOTS} of {count}" if count > MAX_PIVOTS else f"All {count}"
    return (
        f"Pivots are top results that search again. {shown} are drawn, with their strongest links. "
        "A node's size is its learned probability, and a link's width its affinity. "
        f"Dotted rings mark the {RINGED} that differ most between the graphs. "
        + ("Wrong pivots are red diamonds, or carry a ✗. " if view.after.marked else "")
        + (
            "Gold ones are the selected image's main voters."
            if view.selected is not None
            else "Click one."
        )
    )


def _drift_gauge(view: View, affinity: str) -> blocks.Block | None:
    if not view.after.marked:
        return None
    shares = view.after.false_shares(view.under_each_affinity[affinity])
    texts = "Probability on wrong pivots, before diffusion", "After diffusion"
    rows = [
        {"text": text, "value": f"{share:.1%}", "share": share, "colour": "wrong"}
        for text, share in zip(texts, shares, strict=True)
    ]
    return {"kind": "bars", "rows": rows}


def _select(view: View, key: str) -> None:
    if node := blocks.clicked_point(key).get("customdata"):
        url.update(select=view.item_of(node), matches=None)
