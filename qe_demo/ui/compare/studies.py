"""The parameter investigation and the ablation."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from qe_demo.collection.collection import Collection
from qe_demo.evaluation.studies import ablation, sweep
from qe_demo.figures import charts
from qe_demo.rerank.methods import METHODS
from qe_demo.rerank.mutual_rank import MutualRank
from qe_demo.ui import drawing, url
from qe_demo.ui.compare import work
from qe_demo.ui.compare.choices import choose_protocol, choose_queries
from qe_demo.ui.compare.reports import can_score
from qe_demo.views import blocks

PIVOT_METHODS = {name: e.method for name, e in METHODS.items() if isinstance(e.method, MutualRank)}


def parameters(collection: Collection, toolbar: DeltaGenerator) -> None:
    if not can_score(collection):
        return
    with toolbar:
        name = url.choice(
            st.segmented_control,
            "method",
            "Method",
            list(PIVOT_METHODS),
            resets=["cancelled"],
            label_visibility="collapsed",
        )
        protocol, [queries] = choose_protocol(collection), choose_queries(collection)
    method = PIVOT_METHODS[name]
    about = (
        f"{queries.title(protocol)}. Each chart varies one setting, and the others stay at "
        f"m = {method.m}, b = {method.b:g}, α = {method.alpha:g} and each affinity's own k. "
        "The Gaussian has no b."
    )
    drawing.show("about", blocks.text("One setting at a time", "title"), blocks.text(about))
    job = {("sweep", queries, method, protocol): partial(sweep, queries, method, protocol)}
    for baseline, curves in work.results(job).values():
        figures = charts.of_sweep(method, baseline, curves)
        shown = [blocks.chart(figure, f"mAP against {key}") for key, figure in figures.items()]
        drawing.show("settings", blocks.group("two-up", *shown))


def ideas(collection: Collection, toolbar: DeltaGenerator) -> None:
    if not can_score(collection):
        return
    with toolbar:
        protocol, [queries] = choose_protocol(collection), choose_queries(collection)
    about = (
        f"{queries.title(protocol)}. Each row adds one idea to the row above. Down to mutual rank "
        "the ideas are the poster's, and below it ours. Some pay only together with later ones."
    )
    drawing.show("about", blocks.text("One idea at a time", "title"), blocks.text(about))
    job = {("ablation", queries, protocol): partial(ablation, queries, protocol)}
    for means in work.results(job).values():
        chart = blocks.chart(charts.ablation_steps(means), "mAP as each idea is added")
        drawing.show("ablation", chart)
