"""Pictures, tiles and tables, drawn by one component. web/blocks.js lists the kinds of block.

A block's `go` is the change to the URL that a click on it makes. All text is set as text.
"""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from qe_demo.figures.style import COLOURS
from qe_demo.ui import url

WEB = Path(__file__).with_name("web")
Block = dict[str, Any]


@cache
def _component() -> Any:
    colours = "".join(f"--{meaning}: {colour};" for meaning, colour in COLOURS.items())
    css, js = ((WEB / f"blocks.{kind}").read_text(encoding="utf-8") for kind in ("css", "js"))
    return st.components.v2.component("blocks", css=f":host {{{colours}}}\n{css}", js=js)


def show(key: str, *blocks: Block | None) -> None:
    def follow_click() -> None:
        url.update(**(st.session_state[key].get("go") or {}))

    # As bytes: Streamlit imports pandas to inspect any other data, which would delay the launch.
    data = json.dumps([block for block in blocks if block]).encode()
    _component()(key=key, data=data, on_go_change=follow_click)


def text(words: str, style: str = "note") -> Block:
    return {"kind": "text", "text": words, "style": style}


def table(rows: list[list[str]], **extra: Any) -> Block:
    return {"kind": "table", "rows": rows, **extra}


def chart(figure: Any, key: str, alt: str, **extra: Any) -> Any:
    return st.plotly_chart(figure, key=key, alt=alt, config={"displayModeBar": False}, **extra)


def clicked_point(key: str) -> dict[str, Any]:
    return next(iter(st.session_state[key].selection.points), {})


def plain(words: object) -> str:
    """Text that Markdown leaves alone."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(words))
