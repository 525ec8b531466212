"""Spatial verification: do a photo's matches with the query agree on one affine map?"""

from dataclasses import dataclass

import cv2
import numpy as np

from qe_demo.arrays import Array
from qe_demo.search.asmk import AsmkIndex, Matches
from qe_demo.search.vocabulary import Signature

MAX_DISTANCE = 48  # of 128 bits, for two codes to match at all
CLOSE_DISTANCE = 40  # for a match to be worth RANSAC's time
TOLERANCE = 0.015  # of the photo's longer side
MIN_INLIERS = 10


@dataclass(frozen=True, eq=False)
class Alignment:
    """Matched points of the query and of one item, in units of each photo's longer side."""

    item: int
    query_points: Array
    item_points: Array
    inliers: Array  # one flag per match
    transform: Array | None  # (2, 3), from the query to the item

    @property
    def inlier_count(self) -> int:
        return int(self.inliers.sum())

    @property
    def is_verified(self) -> bool:
        return self.inlier_count >= MIN_INLIERS

    def to_item(self, points: Array) -> Array:
        assert self.transform is not None
        return points @ self.transform[:, :2].T + self.transform[:, 2]

    def to_query(self, points: Array) -> Array:
        assert self.transform is not None
        return (points - self.transform[:, 2]) @ np.linalg.inv(self.transform[:, :2]).T


def align(index: AsmkIndex, query: Signature, items: Array) -> list[Alignment]:
    matches = index.matches(query)
    matches = matches.only(matches.distances <= CLOSE_DISTANCE)
    matches = matches.only(np.argsort(matches.distances, kind="stable"))
    return [_align(index, query, int(i), matches.only(matches.images == i)) for i in items]


def _align(index: AsmkIndex, query: Signature, item: int, matches: Matches) -> Alignment:
    sources, targets = query.points[matches.query_rows], index.points[matches.entries]
    # A query feature sits in several words; only its closest match may count.
    closest = np.sort(np.unique(sources.view(np.uint32), return_index=True)[1])
    return fit(item, sources[closest].astype(np.float32), targets[closest].astype(np.float32))


def fit(item: int, sources: Array, targets: Array) -> Alignment:
    """RANSAC on matches that are sorted best first."""
    if len(sources) >= 4:
        transform, inliers = cv2.estimateAffine2D(
            sources, targets, method=cv2.USAC_PROSAC, ransacReprojThreshold=TOLERANCE, maxIters=1000
        )
        if transform is not None and _could_be_a_view(transform):
            return Alignment(item, sources, targets, inliers.ravel() > 0, transform)
    return Alignment(item, sources, targets, np.zeros(len(sources), bool), None)


def _could_be_a_view(transform: Array) -> bool:
    """A camera neither mirrors a facade nor squeezes it onto a line or a point."""
    if not np.isfinite(transform).all():
        return False
    longest, shortest = np.linalg.svd(transform[:, :2], compute_uv=False)
    return bool(np.linalg.det(transform[:, :2]) > 0 and shortest > max(longest / 4, 0.1))


def within_query(query: Signature, points: Array) -> Array:
    """Which points fall in the region that the query's features span."""
    low, high = query.points.min(axis=0), query.points.max(axis=0)
    return ((points >= low) & (points <= high)).all(axis=1)


def seen_in_query(index: AsmkIndex, query: Signature, alignment: Alignment) -> Signature:
    """A verified item's features that project back into the query's region."""
    features = index.item(alignment.item)
    return features.only(within_query(query, alignment.to_query(features.points)))
