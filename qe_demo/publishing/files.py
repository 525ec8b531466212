"""Figures and explanations as files: SVG, PDF, PNG, or one page that needs nothing else."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from qe_demo.errors import UserError
from qe_demo.explain.explanation import Explanation
from qe_demo.figures.graph_layout import GraphLayout
from qe_demo.figures.pivots import pivot_figure
from qe_demo.figures.strips import ranking_strip, rescued_strip
from qe_demo.figures.style import AFFINITY_TITLES, Figure
from qe_demo.publishing import static
from qe_demo.views import blocks, explore

KINDS = ("svg", "pdf", "png", "html")
PARTS = {
    "story": "The rankings and the graphs",
    "rankings": "Before and after, with badges",
    "rescued": "The rescued images",
    "graphs": "The pair of graphs",
}
COLUMN, FULL_WIDTH = 3.4, 7.0  # inches, of a two-column paper
Rows = Sequence[Sequence[Figure]]


def kind_of(path: str | os.PathLike[str]) -> str:
    if (kind := Path(path).suffix.lower()[1:]) not in KINDS:
        raise UserError(f"{path} must end in one of .{', .'.join(KINDS)}.")
    return kind


def write(path: str | os.PathLike[str], content: bytes) -> None:
    try:
        Path(path).expanduser().write_bytes(content)
    except OSError as error:
        raise UserError(f"Could not write {path}: {error.strerror}.") from error


def chart_file(figure: Figure, kind: str, title: str, inches: float | None = None) -> bytes:
    """A chart is one column wide, unless it has photos, long labels or a wide scene."""
    layout = figure["layout"]
    is_wide = "images" in layout or any(trace.get("orientation") == "h" for trace in figure["data"])
    if "scaleanchor" in layout.get("yaxis", {}):
        width, height = (np.ptp(layout[axis]["range"]) for axis in ("xaxis", "yaxis"))
        is_wide |= width > 2 * height
    return _file([[figure]], kind, title, inches or (FULL_WIDTH if is_wide else COLUMN))


def explanation_file(
    explanation: Explanation, kind: str, part: str = "story", inches: float | None = None
) -> bytes:
    if part not in PARTS:
        raise UserError(f"There is no part {part!r}. Choose from {', '.join(PARTS)}.")
    if part == "graphs" and not explanation.graphs:
        raise UserError(f"{explanation.method} has no pivot graphs.")
    layout = GraphLayout.of(explanation.graphs) if explanation.graphs else None
    title = f"{explanation.query.name}, {explanation.method}"
    if (kind, part) == ("html", "story"):
        page = blocks.group("column", *explore.page(explanation, layout))
        return static.single_page(static.without_links(page), title)
    rows: list[list[Figure]] = []
    if part in ("story", "rankings"):
        rows.append([ranking_strip(explanation)])
    if part == "rescued":
        rows.append([rescued_strip(explanation)])
    if layout and part in ("story", "graphs"):
        rows.append([_titled_graph(explanation, name, layout) for name in AFFINITY_TITLES])
    key = _key(explanation, with_graphs=len(rows[-1]) > 1)
    return _file(rows, kind, title, inches or FULL_WIDTH, key)


def _key(explanation: Explanation, with_graphs: bool) -> str:
    """What a reader needs to be told once the figure has left the app."""
    is_judged = explanation.after.average_precision is not None
    said = ["✓ a match, ✗ wrong. A percentage is the precision down to that place."] * is_judged
    if with_graphs:
        said += ["Larger pivots are trusted more.", *["Thin frames are ignored."] * is_judged]
    return " ".join([*said, *(note for note in explanation.notes if note.startswith("Simulated"))])


def _titled_graph(explanation: Explanation, affinity: str, layout: GraphLayout) -> Figure:
    assert explanation.graphs
    figure = pivot_figure(explanation, affinity, layout)
    learned = explanation.graphs.learned[affinity]
    title = f"{AFFINITY_TITLES[affinity]}, k = {learned.k}"
    if learned.average_precision is not None:
        title += f": AP {learned.average_precision:.1f}"
    return figure | {"layout": figure["layout"] | {"title": {"text": title}}}


def _file(rows: Rows, kind: str, title: str, inches: float, key: str = "") -> bytes:
    if kind == "html":
        charts = [blocks.group("row", *(blocks.chart(each, title) for each in row)) for row in rows]
        return static.single_page(blocks.group("column charts", *charts, blocks.text(key)), title)
    if not 1 <= inches <= 40:
        raise UserError(f"The width must be from 1 to 40 inches, not {inches}.")
    from qe_demo.publishing.paper import rendered  # Matplotlib is slow to import

    return rendered(rows, kind, inches, key)
