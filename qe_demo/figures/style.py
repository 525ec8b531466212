"""One colour per meaning, legible on light and dark and to colour-blind eyes."""

from typing import Any

from qe_demo.metrics.verdicts import Verdict

COLOURS = {
    "query": "#1f7ad6",
    "relevant": "#009e73",
    "wrong": "#d5500a",
    "neutral": "#8b8b96",  # ignored, unlabelled, and the baseline
    "expansion": "#8266e0",
    "selected": "#e6a800",
}
VERDICT_NAMES = {verdict: verdict.name.lower() for verdict in Verdict} | {None: ""}
VERDICT_COLOURS = {v: COLOURS.get(name, COLOURS["neutral"]) for v, name in VERDICT_NAMES.items()}
AFFINITY_TITLES = {"gaussian": "Gaussian affinity", "mutual-rank": "Mutual rank"}
PEER_COLOURS = (
    "#56b4e9",
    "#cc79a7",
    "#a6761d",
    "#0f8b9b",
    "#b5b520",
    "#a0455e",
    "#6a8caf",
    "#e08f62",
)
PEER_DASHES = ("dash", "dot", "dashdot", "longdash", "solid")

Spec = dict[str, Any]  # a part of a figure
Figure = dict[str, Any]  # Plotly's JSON: data and layout


def percent(precision: float | None) -> str:
    """As the poster prints it: 2.4, 98.5, 100."""
    return "" if precision is None else f"{round(precision, 1):g}"


def faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity:.2f})"


def scatter(x: Any, y: Any, mode: str = "markers", **spec: Any) -> Spec:
    x, y = (values.tolist() if hasattr(values, "tolist") else list(values) for values in (x, y))
    defaults = {
        "hoverinfo": "text" if "hovertext" in spec else "skip",
        "showlegend": "name" in spec,
    }
    return {"type": "scatter", "x": x, "y": y, "mode": mode, **defaults, **spec}


def paths(shapes: Any, **spec: Any) -> Spec:
    """Many polylines, each (points, 2), as one trace."""
    points = [p for shape in shapes for p in [*shape.round(3).tolist(), (None, None)]]
    return scatter([x for x, _ in points], [y for _, y in points], "lines", **spec)


def circle(centre: Any, radius: float, **spec: Any) -> Spec:
    (x, y), r = map(float, centre), float(radius)
    return {"type": "circle", "x0": x - r, "x1": x + r, "y0": y - r, "y1": y + r, **spec}


def axis(title: str = "", **spec: Any) -> Spec:
    return {
        "title": {"text": title},
        "fixedrange": True,
        "zeroline": False,
        "automargin": True,
        **spec,
    }


def plane(low: Any, high: Any) -> Spec:
    """Hidden axes of equal scale around a region."""
    x, y = (
        {"visible": False, "fixedrange": True, "range": [float(a), float(b)]}
        for a, b in zip(low, high, strict=True)
    )
    return {"xaxis": x, "yaxis": {**y, "scaleanchor": "x"}}


def figure(traces: list[Spec], height: int, **layout: Any) -> Figure:
    defaults = {
        "height": height,
        "margin": {"l": 4, "r": 8, "t": 8, "b": 4},
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1,
            "yanchor": "bottom",
            "itemclick": False,
            "itemdoubleclick": False,
        },
        "hovermode": "closest",
        "dragmode": False,
    }
    # Plotly's Python classes would take longer than the search; the tests validate with them.
    return {"data": traces, "layout": defaults | layout}
