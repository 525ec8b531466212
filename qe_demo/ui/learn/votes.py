"""Step 6: marginalisation."""

import streamlit as st

from qe_demo.evaluation.metrics import Marked
from qe_demo.evaluation.outcome import movers
from qe_demo.figures.votes import vote_stacks
from qe_demo.lessons.marginalisation import PartialCount
from qe_demo.rerank.method import Baseline, Knob
from qe_demo.rerank.mutual_rank import MutualRank
from qe_demo.ui import blocks, url
from qe_demo.ui.learn.frame import Step, bundled_query, outcome_of
from qe_demo.ui.shelf import BUNDLED_TITLE, offered

SIGNS = "✗✓–"  # by mark


def marginalisation(step: Step) -> None:
    asked, method = bundled_query(), MutualRank()
    with step.controls(
        "Each pivot votes for its own nearest images, and its votes count as much as the "
        "diffusion trusts it. An image's score is the sum. This is **marginalisation**: no one "
        "pivot has to be right.",
        "count no pivots, then the weightiest few, then all. The bars grow, and the order changes.",
    ):
        pivots = url.knob(
            "pivots",
            Knob("Pivots counted", "The weightiest come first.", 0, method.m),
            method.m,
            "votes",
        )
    before, after = outcome_of(asked, Baseline()), outcome_of(asked, method)
    count = PartialCount.of(after.result.rounds[-1], pivots)
    labels = [
        f"{SIGNS[after.mark(item) or 0]} {place}\nwas {before.ranks[item]}"
        for place, item in enumerate(count.items, 1)
    ]
    pictures = [asked.opened.icon(item) for item in count.items.tolist()]
    with step.figure:
        figure = vote_stacks(count, labels, pictures, 1.05 * float(after.result.scores[0]))
        blocks.chart(figure, "lesson-figure", "Scores as stacks of votes")
    assert asked.judgement
    average_precision = 100 * Marked.of(count.ranking, asked.judgement).average_precision
    parts = count.parts[0]
    step.conclude(
        f"With the query and {pivots} of its pivots counted, AP is **{average_precision:.0f}**. "
        f"The baseline has {before.average_precision:.0f}. These are simulated views.",
        r"\text{score}(x) = \sum_j u_j \, v(z_j, x)",
        rf"\small \text{{first bar: }} \underbrace{{{parts[0]:.4f}}}_{{\text{{query}}}} + "
        rf"\underbrace{{{parts[1:].sum():.4f}}}_{{\text{{pivots}}}} = {parts.sum():.4f}",
    )
    view = {"collection": BUNDLED_TITLE, "query": asked.name, "select": movers(before, after)[0][0]}
    step.words.page_link(
        st.session_state["pages"]["Explore"],
        label="**See this query rescue a photo, in Explore →**"
        if BUNDLED_TITLE in offered()
        else "**Go on to Explore →**",
        query_params={name: str(value) for name, value in view.items()}
        if BUNDLED_TITLE in offered()
        else None,
    )
