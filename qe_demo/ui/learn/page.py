"""The way from step to step."""

import streamlit as st

from qe_demo.ui import url
from qe_demo.ui.learn import density, pivots, votes
from qe_demo.ui.learn.frame import Step

STEPS = {
    "expansion": ("Expansion", "Let the results search too", pivots.expansion),
    "drift": ("Drift", "Wrong pivots lead away", pivots.drift),
    "diffusion": ("Diffusion", "Let trust flow along links", pivots.diffusion),
    "density": ("Density", "Equally far is not equally close", density.toy_example),
    "b": ("What b does", "One number from two ranks", density.mean_of_ranks),
    "votes": ("Votes", "The votes add up", votes.marginalisation),
}


def show() -> None:
    names, settings = list(STEPS), [name for name in st.query_params if name != "step"]
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        name = url.choice(
            st.segmented_control,
            "step",
            "Step",
            names,
            resets=settings,
            label_visibility="collapsed",
            format_func=lambda name: f"{names.index(name) + 1} · {STEPS[name][0]}",
        )
        for following in names[names.index(name) + 1 :][:1]:
            go = dict.fromkeys(settings) | {"step": following}
            st.button(
                f"Next: {STEPS[following][0]}", type="primary", on_click=url.update, kwargs=go
            )
    _, title, draw = STEPS[name]
    draw(Step(title))
