"""The match view: the features that made the first stage believe in a result."""

import numpy as np

from qe_demo.arrays import Array
from qe_demo.explain.selection import FeatureMatches
from qe_demo.figures.pictures import Picture
from qe_demo.views import blocks
from qe_demo.views.blocks import Block

GAP = 0.03
MAX_LINES = 80  # of each kind


def dialog(matches: FeatureMatches, left: Picture, right: Picture, name: str) -> Block:
    """Both photos are drawn 1 high, side by side."""
    left_width, right_width = (width / height for width, height in (left.size, right.size))

    def on_left(points: Array) -> Array:
        return points * max(left_width, 1)

    def on_right(points: Array) -> Array:
        return points * max(right_width, 1) + (left_width + GAP, 0)

    ends = np.hstack([on_left(matches.query_points), on_right(matches.item_points)]).round(4)
    lines = [
        {"ends": line, "style": style}
        for style, chosen in (("outlier", ~matches.agree), ("inlier", matches.agree))
        for line in ends[chosen][:MAX_LINES].tolist()
    ]
    outlines = [on_left(matches.query_outline)]
    verdict = "Too few of them line up to confirm that both photos show the same thing."
    if matches.item_outline is not None:
        outlines.append(on_right(matches.item_outline))
        verdict = (
            f"{matches.agree.sum()} of them line up (solid gold). They put the query's box at "
            "the outline on the right."
        )
    drawing = {
        "kind": "matches",
        "photos": [
            {"src": left.source, "x": 0, "width": left_width},
            {"src": right.source, "x": left_width + GAP, "width": right_width},
        ],
        "lines": lines,
        "outlines": [outline.tolist() for outline in outlines],
        "width": left_width + GAP + right_width,
    }
    content = [
        drawing,
        blocks.text(f"{len(ends)} features of the query match {name}. {verdict}", "body"),
        blocks.text(
            "The first search counts every match, also those that do not line up (dashed). "
            f"Up to {MAX_LINES} of each kind are drawn."
        ),
    ]
    return {
        "kind": "dialog",
        "title": "Matched features",
        "blocks": content,
        "go": {"matches": None},
    }
