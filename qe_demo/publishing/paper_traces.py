"""Plotly's traces, drawn by Matplotlib. Only what our figures use is understood."""

import re
from collections.abc import Sequence
from html import unescape
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba

from qe_demo.figures.style import COLOURS, Spec

POINTS_PER_PIXEL = 0.62  # a page is read from closer than a screen
SMALLEST_TEXT = 6.5  # points
INK = "#23222a"
DASHES = {"dash": (5, 2.5), "dot": (1, 1.7), "dashdot": (5, 2, 1, 2), "longdash": (9, 3)}
SYMBOLS = {"circle": "o", "square": "s", "diamond": "D", "star": "*"}
HATCHES = ("", "////", "....", "xxxx", "\\\\\\\\", "----", "oo")  # so that a stack reads in grey


def colour(value: str | None, default: str = INK) -> tuple[float, float, float, float]:
    if value and (parts := re.fullmatch(r"rgba?\((.*)\)", value)):
        red, green, blue, *opacity = map(float, parts[1].split(","))
        return red / 255, green / 255, blue / 255, opacity[0] if opacity else 1
    return to_rgba(value or default)


def stroke(line: Spec, default_width: float = 2) -> dict[str, Any]:
    dashes = DASHES.get(line.get("dash", ""))
    width = POINTS_PER_PIXEL * line.get("width", default_width)
    return {"linewidth": width, "linestyle": (0, dashes) if dashes else "-"}


def words(markup: object) -> str:
    """Plotly's text is a little HTML, in which users' names are escaped."""
    return unescape(re.sub(r"<[^>]*>", "", str(markup).replace("<br>", "\n")))


def lettering(font: Spec) -> dict[str, Any]:
    size = max(POINTS_PER_PIXEL * font.get("size", 13), SMALLEST_TEXT)
    return {"fontsize": size, "color": colour(font.get("color"))}


def draw_scatter(axes: Axes, trace: Spec, x: Any, y: Any) -> None:
    mode, line, marker = trace["mode"], trace.get("line", {}), trace.get("marker", {})
    label = words(trace["name"]) if trace.get("showlegend") else None
    ink = colour(line.get("color"), COLOURS["neutral"])
    if "lines" in mode:
        axes.plot(x, y, color=ink, label=label, zorder=2, **stroke(line))
    if "markers" in mode:
        looks = [
            _each(marker.get(key, usual), len(x))
            for key, usual in (("symbol", "circle"), ("size", 6), ("color", line.get("color")))
        ]
        for point, (symbol, size, fill) in enumerate(zip(*looks, strict=True)):
            is_open = symbol.endswith("-open")
            axes.plot(
                x[point],
                y[point],
                marker=SYMBOLS[symbol.removesuffix("-open")],
                markersize=POINTS_PER_PIXEL * size,
                color=colour(fill),
                fillstyle="none" if is_open else "full",
                markeredgewidth=1 if is_open else 0,
                alpha=marker.get("opacity"),
                linestyle="",
                label=label if not point and "lines" not in mode else None,
                clip_on=False,
                zorder=2,
            )
    if "text" in mode:
        texts = _each(trace["text"], len(x))
        places = _each(trace.get("textposition", "middle center"), len(x))
        for at, text, place in zip(zip(x, y, strict=True), texts, places, strict=True):
            _label(axes, at, text, place)


def draw_bars(axes: Axes, trace: Spec, x: Any, y: Any, stacked: list[Any] | None) -> None:
    """`stacked` holds the lengths of the bars below, and gains these."""
    is_lying = trace.get("orientation") == "h"
    places, lengths = (y, x) if is_lying else (x, y)
    base = sum(stacked or (), np.zeros(len(places))) + trace.get("base", 0)
    fills = [colour(each) for each in _each(trace.get("marker", {}).get("color"), len(places))]
    look = {"color": fills, "edgecolor": "white", "linewidth": 0.3}
    look["hatch"] = HATCHES[len(stacked or ()) % len(HATCHES)]
    look["label"] = (
        words(trace["name"]) if "name" in trace and trace.get("showlegend", True) else ""
    )
    bars = (axes.barh if is_lying else axes.bar)(places, lengths, 0.8, base, **look)
    if "text" in trace:
        axes.bar_label(bars, list(map(words, trace["text"])), padding=2, **lettering({}))
    if stacked is not None:
        stacked.append(lengths)


def draw_heatmap(axes: Axes, trace: Spec, x: Any, y: Any) -> None:
    colours = LinearSegmentedColormap.from_list(
        "", [(at, colour(c)) for at, c in trace["colorscale"]]
    )
    limits = {"vmin": trace.get("zmin"), "vmax": trace.get("zmax")}
    cells = axes.pcolormesh(
        x, y, trace["z"], cmap=colours, edgecolors="white", linewidth=0.5, **limits
    )
    if shown := re.search(r"%\{z:(.*)\}", trace.get("texttemplate", "")):
        for (row, column), value in np.ndenumerate(trace["z"]):
            is_dark = np.mean(cells.to_rgba(value)[:3]) < 0.55
            look = {"fontsize": SMALLEST_TEXT, "color": "white" if is_dark else INK}
            axes.text(x[column], y[row], format(value, shown[1]), ha="center", va="center", **look)


def _label(axes: Axes, at: tuple[float, float], text: str, place: str) -> None:
    upright, across = place.split()
    va, up = {"top": ("bottom", 5), "middle": ("center", 0), "bottom": ("top", -5)}[upright]
    ha, right = {"left": ("right", -5), "center": ("center", 0), "right": ("left", 5)}[across]
    where = {"xytext": (right, up), "textcoords": "offset points", "ha": ha, "va": va}
    axes.annotate(words(text), at, annotation_clip=False, **where, **lettering({}))


def _each(value: Any, count: int) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else [value] * count
