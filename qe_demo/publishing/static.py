"""Blocks in a page that needs no server. web/static.js is its other half.

Two more kinds of block stand for what the server would do. `cases` holds a block for each
value of some of the URL's parameters, and a `file` is a block that is loaded when first needed.
"""

import gzip
import json
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

from qe_demo.views import blocks
from qe_demo.views.blocks import Block, Link
from qe_demo.views.plotly_script import plotly_script

WEB = Path(__file__).with_name("web")
PLOTLY, ROOT = "plotly", "root"
LINK_KEYS = ("go", "undo", "drag", "previous", "next")
PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{styles}</style>
<main></main>
<noscript>This page is drawn by JavaScript.</noscript>
<script>{script}</script>
{files}
</html>
"""


def cases(on: Sequence[str], by_values: Mapping[Any, Block | None]) -> Block:
    """Keys are tuples of values, "" being an absent parameter. The first case is the fallback."""
    return {"kind": "cases", "on": on, "cases": [[key, block] for key, block in by_values.items()]}


def file(name: str) -> Block:
    return {"kind": "file", "name": name}


def without_links(block: Any, is_honoured: Callable[[Link], bool] = lambda link: False) -> Any:
    """A copy in which nothing offers a link that the page cannot follow."""
    if isinstance(block, list | tuple):
        return [each for part in block if (each := without_links(part, is_honoured)) or not part]
    if not isinstance(block, dict):
        return block
    if block.keys() >= {"label", "go"} and "name" not in block and not is_honoured(block["go"]):
        return None  # a button
    if "stripes" in block:
        pages = [page for page in range(1, 40) if is_honoured({"page": page})]
        block = block | {"stripes": block["stripes"] | {"pages": len(pages)}}

    def kept(key: str, value: Any) -> Any:
        if key in LINK_KEYS:
            return value if value and is_honoured(value) else None
        return (
            value if key in ("figure", "halves", "stripes") else without_links(value, is_honoured)
        )

    return {key: kept(key, value) for key, value in block.items()}


def data_file(
    name: str, block: Block, addresses: Callable[[dict[str, str]], dict[str, str]]
) -> str:
    """A script, since a page that is opened from disk may load nothing else.

    `addresses` turns the pictures' data URIs into what the page is to use.
    """
    packed, pictures = blocks.packed(block)
    return _script(name, f"{packed}\n{json.dumps(addresses(pictures))}".encode())


@cache
def plotly_file() -> str:
    return _script(PLOTLY, plotly_script())


def page(title: str, inline_files: Sequence[str]) -> bytes:
    own = {kind: (WEB / f"static.{kind}").read_text(encoding="utf-8") for kind in ("css", "js")}
    return PAGE.format(
        title=escape(title),
        styles=blocks.styles() + own["css"],
        script=blocks.script() + own["js"],
        files="\n".join(f"<script>{script}</script>" for script in inline_files),
    ).encode()


def single_page(block: Block, title: str) -> bytes:
    return page(title, [plotly_file(), data_file(ROOT, block, dict)])


def _script(name: str, content: bytes) -> str:
    """Compressed here, because neither a disk nor every host will do it."""
    return f'received("{name}", "{b64encode(gzip.compress(content, 6, mtime=0)).decode()}");'
