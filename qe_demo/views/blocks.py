"""The common kinds of block, and what a browser needs to draw any.

A block is a dict with a `kind`, which a script in web/ knows. Its `go` is the change to the URL
that a click on it makes. Every text is set as text, so names and labels need no escaping.
"""

import json
import re
import zlib
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from qe_demo.figures.style import COLOURS, Figure

WEB = Path(__file__).with_name("web")
Block = dict[str, Any]
Link = dict[str, object]  # a change to the URL; None removes a parameter

PICTURE = re.compile(r'"(?<=[:,\[]")(data:image/\w+;base64,[^"]*)"(?!:)')  # as a value in JSON
TERMS = {
    "AP": "Average precision: 100 if every relevant image comes before all the others, and less "
    "the further down they are.",
    "precision": "Of the results down to this place, the percentage that are relevant.",
    "pivots": "Top results that search again, on the query's behalf.",
    "diffusion": "Trust starts on the first results and flows along the links, so that it "
    "gathers on pivots that resemble each other.",
    "ignored": "The ground truth counts these neither for nor against, usually because they show "
    "too little of the object.",
}


def text(words: str, style: str = "note") -> Block:
    """Any text, as it is. The styles are note, body, title and lead."""
    return {"kind": "text", "spans": [words], "style": style}


def prose(ours: str, style: str = "body") -> Block:
    """Text of our own, in which **this** is bold and [[this]] is one of the TERMS."""
    spans: list[str | dict[str, str]] = []
    for part in re.split(r"(\*\*.+?\*\*|\[\[.+?\]\])", ours):
        inner = part[2:-2]
        if part.startswith("[["):
            spans.append({"term": inner, "help": TERMS.get(inner) or TERMS[inner.lower()]})
        else:
            spans.append({"bold": inner} if part.startswith("**") else part)
    return {"kind": "text", "spans": spans, "style": style}


def group(style: str, *blocks: Block | None) -> Block:
    """Blocks in a box that the style sheets lay out: row, column, or a page's own class."""
    return {"kind": "group", "style": style, "blocks": [block for block in blocks if block]}


def button(label: str, go: Link, style: str = "", help: str = "") -> Block:
    """The styles are primary, quiet and pressed."""
    return {"kind": "button", "label": label, "go": go, "style": style, "help": help}


def table(rows: Sequence[Sequence[str]], **extra: Any) -> Block:
    return {"kind": "table", "rows": rows, **extra}


def chart(figure: Figure, alt: str, targets: Iterable[tuple[float, float, Link]] = ()) -> Block:
    """A Plotly figure. A click or tap near one of the `targets`, given as x and y, follows it."""
    return {"kind": "chart", "figure": figure, "alt": alt, "targets": list(targets)}


def save_button(figure: Figure, alt: str) -> Block:
    """For numbers that the page draws itself, and that are saved as this figure."""
    return {"kind": "save", "figure": figure, "alt": alt}


def packed(blocks: Any) -> tuple[str, dict[str, str]]:
    """JSON in which each picture is a short key, and the data URI of each key."""
    pictures: dict[str, str] = {}

    def keyed(match: re.Match[str]) -> str:
        if "\\" in match[1]:  # a text that only starts like a picture
            return match[0]
        key = f"{zlib.crc32(match[1].encode()):08x}{len(match[1]):x}"
        pictures[key] = match[1]
        return f'{{"$picture":"{key}"}}'

    spelt = json.dumps(blocks, separators=(",", ":"), allow_nan=False)
    return PICTURE.sub(keyed, spelt), pictures


@cache
def script() -> str:
    """Defines `unpack(packed, pictures)` and `draw(parent, blocks, send)`."""
    return _joined("js")


@cache
def styles() -> str:
    colours = "".join(f"--{meaning}: {colour};" for meaning, colour in COLOURS.items())
    return f".blocks {{{colours}}}\n{_joined('css')}"


def _joined(suffix: str) -> str:
    paths = sorted(WEB.glob(f"*.{suffix}"), key=lambda path: (path.stem != "core", path.stem))
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)
