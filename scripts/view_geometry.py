"""Where a simulated camera looks, and how much of a queried region each view shows."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

WIDTH, HEIGHT = 480, 360
GOOD_SHARE, OK_SHARE = 0.75, 0.25

Box = tuple[float, float, float, float]
Grade = Literal["good", "ok", "junk"]


@dataclass(frozen=True)
class Pose:
    """A camera aimed at the source pixel (x, y), taking in `span` pixels across.

    Angles are in degrees. The source photo is treated as a flat wall.
    """

    x: float
    y: float
    span: float
    yaw: float = 0
    pitch: float = 0
    roll: float = 0


@dataclass(frozen=True)
class View:
    """A 3 x 3 map from view pixels to source pixels, and the view pixels that are covered up."""

    to_source: np.ndarray
    hidden: np.ndarray


def transform(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    """Map (n, 2) points through a homography."""
    mapped = np.column_stack([points, np.ones(len(points))]) @ homography.T
    return mapped[:, :2] / mapped[:, 2:]


def corners(box: Box) -> np.ndarray:
    left, top, right, bottom = box
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float32)


def frame(pose: Pose, source_width: int, source_height: int) -> np.ndarray:
    """The view-to-source homography of a pose, moved and zoomed to stay inside the source."""
    rotation, _ = cv2.Rodrigues(np.radians([pose.pitch, pose.yaw, pose.roll]))
    distance = 2.2 * WIDTH  # A long lens keeps the far edge of an oblique view from shrinking away.
    wall_to_view = np.column_stack([rotation[:, :2], [0, 0, distance]])
    wall_to_view[2] /= distance
    view = corners((0, 0, WIDTH, HEIGHT))
    outline = transform(view - view.mean(axis=0), np.linalg.inv(wall_to_view))

    margin = 3  # Interpolation reads a little beyond the outline.
    room = np.array([source_width, source_height]) - 2 * margin
    extent = np.ptp(outline, axis=0)
    outline *= min(pose.span / WIDTH, *(room / extent))
    lowest, highest = margin - outline.min(axis=0), margin + room - outline.max(axis=0)
    outline += np.clip([pose.x, pose.y], lowest, highest)
    return cv2.getPerspectiveTransform(view, outline.astype(np.float32))


def visible_share(query: View, box: Box, other: View) -> float:
    """The share of the queried region that `other` shows, both views being of one source.

    The region is what the query itself sees of the source inside `box`: foreground objects
    are no part of it. A point counts if it is inside `other` and not hidden there.
    """
    left, top, right, bottom = (round(edge) for edge in box)
    rows, columns = np.nonzero(~query.hidden[top:bottom, left:right])
    centres = np.column_stack([columns + left, rows + top]) + 0.5
    landed = transform(centres, np.linalg.inv(other.to_source) @ query.to_source)
    x, y = np.floor(landed).astype(int).T
    height, width = other.hidden.shape
    inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    return float(np.sum(~other.hidden[y[inside], x[inside]]) / len(centres))


def grade(share: float) -> Grade:
    """Oxford's grades: good and ok are relevant, junk is ignored."""
    if share >= GOOD_SHARE:
        return "good"
    return "ok" if share >= OK_SHARE else "junk"
