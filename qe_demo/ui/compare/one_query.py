"""One query: the rankings of several methods, stacked."""

import streamlit as st

from qe_demo.evaluation.outcome import Outcome
from qe_demo.figures.charts import precision_recall
from qe_demo.rerank.methods import BASELINE, METHODS
from qe_demo.ui import asking, blocks
from qe_demo.ui.asking import Asked
from qe_demo.ui.compare.choices import choose_methods
from qe_demo.ui.shelf import Opened
from qe_demo.ui.tiles import LEGEND, Tiles, selected_item

PAGE_SIZE = 10


def show(opened: Opened) -> None:
    with st.container(horizontal=True):
        methods = choose_methods(opened)
        order = asking.choose_order(opened)
    asked = Asked.from_url(opened, asking.showcase(opened))
    asking.query_strip(asked, order)
    query = asked.first_stage()
    outcomes = {
        name: Outcome.of(method, query, asked.judgement) for name, method in methods.items()
    }
    baseline = outcomes[BASELINE]
    tiles = Tiles(opened, baseline, selected_item(baseline))

    side, main = st.columns([1, 3.3], gap="medium")
    with side, st.container(key="side"):
        blocks.show("query", blocks.text(f"Query: {asked.name}", "title"), asked.picture_block())
        if marked := {name: outcome.marked for name, outcome in outcomes.items() if outcome.marked}:
            blocks.chart(precision_recall(marked), "curves", "Precision against recall")
            st.caption(f"{asked.protocol}. {LEGEND}")
    with main:
        rows = [
            tiles.ranking(name, outcome, baseline, PAGE_SIZE, note=_note(name, outcome, tiles))
            for name, outcome in outcomes.items()
        ]
        blocks.show("rankings", *rows)
        st.caption("Point at an image to find it in every row. Click it to see its rank in each.")


def _note(name: str, outcome: Outcome, tiles: Tiles) -> str:
    if tiles.selected is None:
        return METHODS[name.partition(":")[0]].summary
    return f"{tiles.opened.name(tiles.selected)} is at rank {outcome.ranks[tiles.selected]:,}"
