"""The app's own figures as SVG, PDF or PNG, with text that stays text.

Plotly needs a browser to save a figure. So this draws its JSON with Matplotlib instead.
"""

import io
import textwrap
import threading
import warnings
from base64 import b64decode
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import matplotlib.style
import numpy as np
from matplotlib import patches, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure as Page
from PIL import Image, ImageOps

from qe_demo.figures.style import Figure, Spec
from qe_demo.publishing import paper_traces as traces
from qe_demo.publishing.paper_traces import POINTS_PER_PIXEL, colour, lettering, stroke, words

STYLE: dict[Any, Any] = {
    "font.size": 8,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "image.composite_image": False,
    "hatch.linewidth": 0.4,
    "savefig.dpi": 300,
}
_STYLING = threading.Lock()  # Matplotlib's settings belong to the process


def rendered(rows: Sequence[Sequence[Figure]], kind: str, inches: float, key: str) -> bytes:
    """A file of this kind and width, with the figures of each row side by side, over a key."""
    heights = [max(_height(figure, inches / len(row)) for figure in row) for row in rows]
    with _STYLING, mpl.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        lines = textwrap.wrap(key, round(19 * inches))
        page = Page((inches, sum(heights) + 0.13 * len(lines)), layout="constrained")
        if lines:
            page.supxlabel("\n".join(lines), x=0.01, ha="left", fontsize=traces.SMALLEST_TEXT)
        bands = page.subfigures(len(rows), squeeze=False, height_ratios=heights, hspace=0)
        for [band], row in zip(bands, rows, strict=True):
            for axes, figure in zip(band.subplots(1, len(row), squeeze=False)[0], row, strict=True):
                _draw(axes, figure)
        page.savefig(file := io.BytesIO(), format=kind, bbox_inches="tight", pad_inches=0.03)
    return file.getvalue()


def _height(figure: Figure, inches: float) -> float:
    layout = figure["layout"]
    if "width" in layout:
        return inches * layout["height"] / layout["width"] + (0.4 if "title" in layout else 0.1)
    return max(layout["height"] * POINTS_PER_PIXEL / 72, 2.0)


def _draw(axes: Axes, figure: Figure) -> None:
    layout = figure["layout"]
    xaxis, yaxis = layout.get("xaxis", {}), layout.get("yaxis", {})
    stacked: list[Any] | None = [] if layout.get("barmode") == "stack" else None
    categories: dict[str, dict[Any, int]] = {"x": {}, "y": {}}
    for trace in figure["data"]:
        x, y = (
            _placed(trace[key], spec, categories[key]) for key, spec in (("x", xaxis), ("y", yaxis))
        )
        if trace["type"] == "bar":
            traces.draw_bars(axes, trace, x, y, stacked)
        elif trace["type"] == "heatmap":
            traces.draw_heatmap(axes, trace, x, y)
        else:
            traces.draw_scatter(axes, trace, x, y)
    for shape in layout.get("shapes", ()):
        _shape(axes, shape)
    for note in layout.get("annotations", ()):
        _annotation(axes, note)
    _axis(axes, axes.xaxis, xaxis, list(categories["x"]))
    _axis(axes, axes.yaxis, yaxis, list(categories["y"]))
    limits = axes.axis()
    for image in layout.get("images", ()):
        _image(axes, image)
    axes.axis(limits)
    if "scaleanchor" in yaxis or "width" in layout:
        axes.set_aspect("equal")
    if xaxis.get("visible") is False and yaxis.get("visible") is False:
        axes.set_axis_off()
    if "title" in layout:
        axes.set_title(words(layout["title"]["text"]), loc="left", fontsize=8, pad=3)
    if names := axes.get_legend_handles_labels()[1]:
        columns = max(
            1, round(14 * axes.figure.bbox.width / axes.figure.dpi) // (6 + max(map(len, names)))
        )
        look = {"frameon": False, "fontsize": 7, "columnspacing": 1, "borderaxespad": 0.1}
        legend = axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, **look)
        for handle in legend.legend_handles:
            if isinstance(handle, mpl.lines.Line2D):
                handle.set_markersize(min(handle.get_markersize(), 7))


def _placed(values: Sequence[Any], axis: Spec, categories: dict[Any, int]) -> Any:
    """Numbers along an axis. A category gets the next free one, and a gap is NaN."""
    if axis.get("type") == "category" or any(isinstance(value, str) for value in values):
        values = [categories.setdefault(value, len(categories)) for value in values]
    return np.array(values, float)


def _axis(axes: Axes, axis: Axis, spec: Spec, categories: list[Any]) -> None:
    name, is_log = axis.axis_name, spec.get("type") == "log"
    if is_log:
        axes.set(**{f"{name}scale": "log"})
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(ticker.NullFormatter())
    if categories:
        axis.set_ticks(range(len(categories)), list(map(words, categories)))
    elif "tickvals" in spec:
        texts = spec.get("ticktext") or [f"{value:g}" for value in spec["tickvals"]]
        axis.set_ticks(spec["tickvals"], list(map(words, texts)))
    elif isinstance(spec.get("dtick"), int | float):
        axis.set_major_locator(ticker.MultipleLocator(spec["dtick"]))
    if "range" in spec:
        axes.set(**{f"{name}lim": [10**end if is_log else end for end in spec["range"]]})
    if spec.get("autorange") == "reversed":
        axis.set_inverted(True)
    if spec.get("visible") is False:
        axis.set_ticks([])
    axis.set_label_text(words(spec.get("title", {}).get("text", "")))
    axis.set_tick_params(labelsize=7)
    if spec.get("showgrid", True):
        axis.grid(True, color="0.9", linewidth=0.5)


def _shape(axes: Axes, shape: Spec) -> None:
    x0, x1, y0, y1 = (shape[key] for key in ("x0", "x1", "y0", "y1"))
    line, opacity = shape.get("line", {}), shape.get("opacity", 1)
    *fill, fill_opacity = colour(shape.get("fillcolor"), "none")
    look = {
        "edgecolor": (colour(line.get("color")), opacity * colour(line.get("color"))[3]),
        "facecolor": (*fill, opacity * fill_opacity),
        "zorder": 1 if shape.get("layer") == "below" else 4,
        **stroke(line),
    }
    if shape["type"] == "circle":
        axes.add_patch(patches.Ellipse(((x0 + x1) / 2, (y0 + y1) / 2), x1 - x0, y1 - y0, **look))
    else:
        axes.add_patch(patches.Rectangle((x0, y0), x1 - x0, y1 - y0, **look))


def _annotation(axes: Axes, note: Spec) -> None:
    at = note["x"], note["y"]
    if note.get("showarrow", True):
        look = {
            "color": colour(note.get("arrowcolor")),
            "shrinkB": POINTS_PER_PIXEL * note.get("standoff", 0),
        }
        axes.annotate(
            "",
            at,
            (note["ax"], note["ay"]),
            arrowprops={"arrowstyle": "-|>", "linewidth": 0.9, **look},
        )
        return
    box = {"facecolor": colour(note.get("bgcolor"), "none"), "linewidth": 0, "pad": 0.8}
    axes.annotate(
        words(note["text"]),
        at,
        ha=note.get("xanchor", "center"),
        va=note.get("yanchor", "center").replace("middle", "center"),
        fontweight="bold" if note["text"].startswith("<b>") else "normal",
        bbox=box,
        annotation_clip=False,
        zorder=5,
        **lettering(note.get("font", {})),
    )


def _image(axes: Axes, image: Spec) -> None:
    """Filled into its box as it appears on the page, whatever the axes' scales."""
    picture = Image.open(io.BytesIO(b64decode(image["source"].partition(",")[2]))).convert("RGB")
    width, height = image["sizex"], image["sizey"]
    left = image["x"] - width * {"left": 0, "center": 0.5, "right": 1}[image.get("xanchor", "left")]
    top = image["y"] + height * {"top": 0, "middle": 0.5, "bottom": 1}[image.get("yanchor", "top")]
    if image.get("sizing") == "fill":
        left_end, right_end = axes.get_xlim()
        pixels = min(max(round(3 * axes.bbox.width * width / (right_end - left_end)), 24), 192)
        picture = ImageOps.fit(picture, (pixels, round(pixels * height / width)))
    extent = left, left + width, top - height, top
    look = {"alpha": image.get("opacity", 1), "zorder": 3, "interpolation": "none"}
    axes.imshow(picture, extent=extent, aspect="auto", **look)
