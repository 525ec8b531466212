"""The spatially constrained similarity measure and its k-NN re-ranking (Shen 2014)."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from qe_demo.arrays import Array, unit
from qe_demo.rerank.knn_rerank import knn_votes
from qe_demo.rerank.method import FirstStage, Ranking, setting
from qe_demo.rerank.settings import Grid
from qe_demo.rerank.sharing import shared
from qe_demo.rerank.spatial import FeatureMethod
from qe_demo.search.asmk import SELECTIVITY, AsmkIndex, Matches
from qe_demo.search.features import extent, outline, within
from qe_demo.search.geometry import MAX_DISTANCE
from qe_demo.search.vocabulary import Signature

SCALES = np.geomspace(0.5, 2, 8, dtype=np.float32)
GRID = 16
TURN_STEP = np.pi / 6
TURN_DISTANCE = 40  # of 128 bits; only close matches are asked about the turn
_cells = np.indices((GRID, GRID)).reshape(2, -1).T
_steps = np.abs(_cells[:, None] - _cells)
SMOOTHING = (np.exp(-np.hypot(*_steps.T) / 2.5) * (_steps.max(axis=2) <= 2)).astype(np.float32)


class Located(NamedTuple):
    """Items by their best cell's votes, and for each the box (2, 2) that the cell implies."""

    ranking: Ranking
    boxes: Array


@dataclass(frozen=True)
class Scsm(FeatureMethod):
    """Matches vote for the object's centre; then the top results search with their own boxes."""

    grid: ClassVar[Grid] = {
        "k": (1, 2, 3, 5, 7, 10, 15, 20, 25, 35, 50, 75),
        "shortlist": (100, 300),
    }

    shortlist: int = setting(
        300, "Shortlist", "How many top results are examined.", low=1, high=300
    )
    k: int = setting(25, "Neighbours (k)", "How many top results search again.", low=1, high=100)

    def rerank(self, stage: FirstStage) -> Ranking:
        index = stage.features.index
        of_query = partial(locate, index, stage.features.query, stage.first.ids[: self.shortlist])
        first, boxes = shared(("located", self.space, self.shortlist), of_query)
        lists, query_ranks = [first.ids], []
        for item, score, box in zip(*first.top(self.k), boxes, strict=False):
            again = partial(self._search_again, index, item, box)
            if not score or not (found := shared((self.space, self.shortlist, item), again)):
                break
            lists.append(found.ids)
            query_ranks.append(1 + (found.without(stage.item).scores > score).sum())
        return knn_votes(stage, lists, np.array(query_ranks))

    def _search_again(self, index: AsmkIndex, item: int, box: Array) -> Ranking | None:
        features = index.item(item)
        view = features.only(within(features.points, box))
        if not len(view.words):
            return None
        return locate(index, view, index.search(view, self.shortlist).ids).ranking


def locate(index: AsmkIndex, query: Signature, items: Array) -> Located:
    slots = np.full(len(index), -1)
    slots[items] = np.arange(len(items))
    matches = index.matches(query)
    matches = matches.only((matches.distances <= MAX_DISTANCE) & (slots[matches.images] >= 0))
    weights = index.weights[query.words]
    votes = weights[matches.query_rows] * SELECTIVITY[matches.distances]
    votes /= index.normalisers(weights)[matches.images]

    region = extent(query.points)
    centre = region.mean(axis=0)
    turns = _turns(index, query, matches)
    offsets = _turned(query.points[matches.query_rows] - centre, turns[matches.images])
    centres = index.points[matches.entries] - SCALES[:, None, None] * offsets
    x, y = np.moveaxis((centres * GRID).astype(int).clip(0, GRID - 1), -1, 0)
    shape = (len(items), len(SCALES), GRID, GRID)
    bins = np.ravel_multi_index((slots[matches.images], np.c_[: len(SCALES)], x, y), shape)
    maps = np.bincount(bins.ravel(), np.tile(votes, len(SCALES)), np.prod(shape))
    maps = (maps.astype(np.float32).reshape(-1, GRID**2) @ SMOOTHING).reshape(len(items), -1)

    order = np.argsort(-maps.max(axis=1), kind="stable")
    scale, cell = np.divmod(maps.argmax(axis=1)[order], GRID**2)
    corners = _turned(outline(region) - centre, turns[items[order], None])
    around = np.stack([corners.min(axis=1), corners.max(axis=1)], axis=1)
    boxes = (_cells[cell, None] + 0.5) / GRID + SCALES[scale, None, None] * around
    return Located(Ranking(items[order], maps.max(axis=1)[order]), boxes)


def _turns(index: AsmkIndex, query: Signature, matches: Matches) -> Array:
    """Each photo's turn from the query, as a unit complex number. The paper tries every turn.

    The line between two true matches turns as the photo does. A photo counts as upright unless
    its n lines agree far better than chance, whose directions add up to a length near sqrt(n).
    """
    close = matches.only(matches.distances <= TURN_DISTANCE)
    close = close.only(np.argsort(close.images, kind="stable"))
    ours, theirs = (
        _complex(unit(np.diff(points.astype(np.float32), axis=0)))
        for points in (query.points[close.query_rows], index.points[close.entries])
    )
    same_photo = close.images[1:] == close.images[:-1]
    photos, totals = close.images[1:][same_photo], np.zeros(len(index), np.complex64)
    np.add.at(totals, photos, (theirs * ours.conj())[same_photo])
    is_clear = np.abs(totals) > 3 * np.sqrt(np.bincount(photos, minlength=len(index)))
    steps = np.rint(np.angle(totals) / TURN_STEP) * is_clear
    return np.exp(1j * TURN_STEP * steps)


def _turned(points: Array, turns: Array) -> Array:
    return (_complex(points) * turns)[..., None].view(np.float32)


def _complex(points: Array) -> Array:
    return points.view(np.complex64)[..., 0]
