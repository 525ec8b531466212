"""Putting blocks on a Streamlit page, and following the clicks on them."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from qe_demo.ui import url
from qe_demo.views import blocks
from qe_demo.views.blocks import Block

WEB = Path(__file__).with_name("web")


@st.cache_resource(show_spinner=False)
def _component() -> Any:
    """Not in a shadow root, since Plotly keeps its styles in the document's head."""
    script = blocks.script() + (WEB / "component.js").read_text(encoding="utf-8")
    return st.components.v2.component("blocks", js=script, isolate_styles=False)


def show(key: str, *shown: Block | None, follow: Callable[..., None] = url.update) -> None:
    """`follow` gets a click's `go` as keywords. What is not a view must stay out of the URL."""

    def follow_click() -> None:
        follow(**(st.session_state[key].get("go") or {}))

    packed, pictures = blocks.packed(shown)
    # As bytes: Streamlit imports pandas to inspect any other data, which would delay the launch.
    data = f"{packed}\n{json.dumps(pictures)}".encode()
    state = _component()(key=key, data=data, on_go_change=follow_click, on_save_change=lambda: None)
    if (alt := state.get("save")) and (figure := _figure_of(shown, alt)):
        from qe_demo.ui.saving import chart_dialog

        chart_dialog(figure, alt)


def _figure_of(part: Any, alt: str) -> Any:
    """That of the chart with this description, however deep it lies."""
    if isinstance(part, dict) and part.get("kind") in ("chart", "save"):
        return part["figure"] if part["alt"] == alt else None
    inner = (
        part.values() if isinstance(part, dict) else part if isinstance(part, list | tuple) else ()
    )
    return next(filter(None, (_figure_of(each, alt) for each in inner)), None)


def plain(words: object) -> str:
    """Text that Markdown leaves alone."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(words))
