"""Scores as stacks of weighted votes."""

from collections.abc import Sequence

import numpy as np

from qe_demo.arrays import Array
from qe_demo.figures.style import COLOURS, Figure, axis, faded, figure
from qe_demo.lessons.marginalisation import PartialCount

NAMED_PIVOTS = 2
LONGEST = 2.5  # times the median


def vote_stacks(
    count: PartialCount, labels: Sequence[str], pictures: Sequence[str | None], full: Array
) -> Figure:
    """A row for each of the leaders. `full` has their scores once every vote is counted.

    A bar that would dwarf the others is cut off, and labelled with its score.
    """
    ceiling = 1.15 * float(full[full <= LONGEST * np.median(full)].max())
    own, rest = count.parts[:, : 1 + NAMED_PIVOTS].T, count.parts[:, 1 + NAMED_PIVOTS :]
    layers = {"Query": (own[0], COLOURS["query"])}
    for number, votes in enumerate(own[1:]):
        layers[f"Pivot {number + 1}"] = (votes, faded(COLOURS["expansion"], 0.75 - 0.35 * number))
    if rest.size:
        layers[f"{rest.shape[1]} more"] = (rest.sum(axis=1), faded(COLOURS["neutral"], 0.7))
    places = list(range(1, len(count.items) + 1))
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "x": votes.tolist(),
            "y": places,
            "name": name,
            "marker": {"color": colour},
            "hovertemplate": "%{x:.4f}",
        }
        for name, (votes, colour) in layers.items()
    ]
    gutter = 0.13 * ceiling
    beside = {"xref": "x", "yref": "y", "xanchor": "right", "yanchor": "middle"}
    images = [
        {
            "source": source,
            "x": -0.05 * gutter,
            "y": place,
            "sizex": gutter,
            "sizey": 0.94,
            **beside,
        }
        for place, source in zip(places, pictures, strict=True)
    ]
    look = {"showarrow": False, "xanchor": "right", "bgcolor": COLOURS["query"]}
    cut_off = [
        {
            "text": f"runs on to {score:.2g} → ",
            "x": ceiling,
            "y": place,
            "font": {"color": "#ffffff"},
            **look,
        }
        for place, score in zip(places, count.parts.sum(axis=1), strict=True)
        if score > ceiling
    ]
    drawn = figure(
        bars,
        480,
        barmode="stack",
        images=images,
        annotations=cut_off,
        xaxis=axis("Score", range=[-1.05 * gutter, ceiling], nticks=5),
        yaxis=axis(
            tickvals=places,
            ticktext=[f"{label} " for label in labels],
            range=[len(places) + 0.5, 0.5],
        ),
        showlegend=True,
    )
    drawn["layout"]["legend"]["traceorder"] = "normal"
    return drawn
