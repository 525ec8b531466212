"""The match view: the features that made the first stage believe in a result."""

import numpy as np
import streamlit as st

from qe_demo.arrays import Array
from qe_demo.rerank.spatial import index_of
from qe_demo.search.features import outline, region_of
from qe_demo.search.geometry import MIN_INLIERS, align
from qe_demo.ui import blocks, url
from qe_demo.ui.explore.view import View

GAP = 0.03
MAX_LINES = 80  # of each kind


@st.dialog("Matched features", width="large", on_dismiss=lambda: url.update(matches=None))
def show(view: View, item: int) -> None:
    left, right = view.asked.picture(), view.asked.opened.picture(item)
    assert left and right
    [alignment] = align(index_of(view.query), view.query.descriptor, np.array([item]))
    # Both photos are drawn 1 high, side by side.
    (left_width, right_width), (left_zoom, right_zoom) = zip(
        *((width / height, max(width, height) / height) for _, (width, height) in (left, right)),
        strict=True,
    )

    def on_right(points: Array) -> Array:
        return points * right_zoom + (left_width + GAP, 0)

    ends = np.hstack([alignment.query_points * left_zoom, on_right(alignment.item_points)]).round(4)
    agree = alignment.inliers & alignment.is_verified
    lines = [
        {"ends": line, "style": style}
        for style, chosen in (("outlier", ~agree), ("inlier", agree))
        for line in ends[chosen][:MAX_LINES].tolist()
    ]
    box = outline(region_of(view.asked.shown_box or (0, 0, *left[1]), left[1]))
    outlines = [
        box * left_zoom,
        *([on_right(alignment.to_item(box))] if alignment.is_verified else []),
    ]
    photos = [
        {"src": left[0], "x": 0, "width": left_width},
        {"src": right[0], "x": left_width + GAP, "width": right_width},
    ]
    verdict = (
        f"{alignment.inlier_count} of them agree on one mapping (solid gold), which carries "
        "the query's box to the outline on the right."
        if alignment.is_verified
        else f"Fewer than {MIN_INLIERS} agree on one mapping, so geometry does not confirm it."
    )
    blocks.show(
        "match-view",
        {
            "kind": "matches",
            "photos": photos,
            "lines": lines,
            "outlines": [o.tolist() for o in outlines],
            "width": left_width + GAP + right_width,
        },
        blocks.text(
            f"{len(ends)} features of the query match {view.asked.opened.name(item)}. {verdict}",
            "body",
        ),
        blocks.text(
            f"The first stage counts a match wherever it lies. Up to {MAX_LINES} of each are drawn."
        ),
    )
