"""Verification by weak tests on pairs of matches, in place of one mapping (Wu and Kashino 2018).

A pair passes if its two matches are neighbours in the query, and neighbours in the photo, and the
line between them turns, and grows, about as most such lines of that photo do.
Points are complex numbers here, so that a quotient of two lines is their turn and zoom.
"""

from dataclasses import dataclass

import numpy as np

from qe_demo.arrays import Array
from qe_demo.search.asmk import SELECTIVITY, AsmkIndex
from qe_demo.search.geometry import Alignment
from qe_demo.search.vocabulary import Signature

MAX_DISTANCE = 50  # of 128 bits
MATCHES = 64  # the closest of each photo
NEIGHBOURS = 10
TURN_STEPS, ZOOM_STEPS, MAX_ZOOM = 36, 24, 8
MIN_PAIRS = 3  # that a match must pass in, to be believed


@dataclass(frozen=True, eq=False)
class Related:
    """Arrays are (items, MATCHES). A row has its closest match first, and is padded with NaN."""

    items: Array
    sources: Array
    targets: Array
    votes: Array  # each match's share of the ASMK* score; 0 for the padding
    pairs: Array  # how many passing pairs each match is in

    @classmethod
    def of(cls, index: AsmkIndex, query: Signature, items: Array) -> "Related":
        sources, targets, votes = _closest_matches(index, query, items)
        return cls(items, sources, targets, votes, _passing_pairs(sources, targets))

    def added_to(self, scores: Array) -> Array:
        """Every item's ASMK* score, to which each passing pair adds its two matches' votes."""
        return scores + np.bincount(self.items, (self.votes * self.pairs).sum(axis=1), len(scores))

    def alignment(self, row: int) -> Alignment:
        """The believed matches, and the shift, turn and zoom that fit them best."""
        is_match = ~np.isnan(self.sources[row])
        sources, targets = self.sources[row, is_match], self.targets[row, is_match]
        believed = self.pairs[row, is_match] >= MIN_PAIRS
        transform = _fitted(sources[believed], targets[believed]) if believed.any() else None
        believed &= transform is not None
        ours, theirs = (np.column_stack([z.real, z.imag]) for z in (sources, targets))
        return Alignment(int(self.items[row]), ours, theirs, believed, transform)


def _closest_matches(
    index: AsmkIndex, query: Signature, items: Array
) -> tuple[Array, Array, Array]:
    row_of = np.full(len(index), -1)
    row_of[items] = np.arange(len(items))
    matches = index.matches(query)
    matches = matches.only(np.flatnonzero(matches.distances <= MAX_DISTANCE))
    matches = matches.only(np.flatnonzero(row_of[matches.images] >= 0))
    matches = matches.only(np.argsort(matches.distances, kind="stable"))
    # A query feature sits in several words; only its closest match with a photo may count.
    places = query.points.view(np.uint32)[matches.query_rows, 0]
    closest = np.unique(row_of[matches.images] << 32 | places, return_index=True)[1]
    matches = matches.only(closest[np.lexsort((closest, row_of[matches.images[closest]]))])
    rows = row_of[matches.images]
    columns = np.arange(len(rows)) - np.searchsorted(rows, rows)
    kept = columns < MATCHES
    matches, slots = matches.only(kept), (rows[kept], columns[kept])

    sources, targets = np.full((2, len(items), MATCHES), np.nan, np.complex64)
    sources[slots] = query.points[matches.query_rows] @ (1, 1j)
    targets[slots] = index.points[matches.entries] @ (1, 1j)
    weights, votes = index.weights[query.words], np.zeros(sources.shape)
    votes[slots] = weights[matches.query_rows] * SELECTIVITY[matches.distances]
    return sources, targets, votes / index.normalisers(weights)[items, None]


def _passing_pairs(sources: Array, targets: Array) -> Array:
    rows, ones, others = (_neighbours(sources) & _neighbours(targets)).nonzero()
    lines = [points[rows, ones] - points[rows, others] for points in (sources, targets)]
    changes = np.log(lines[1] / lines[0])
    turns = np.rint(changes.imag / (2 * np.pi) * TURN_STEPS).astype(int) % TURN_STEPS
    zooms = np.rint((changes.real / np.log(MAX_ZOOM) + 1) / 2 * ZOOM_STEPS).astype(int)
    passes = (zooms > 1) & (zooms < ZOOM_STEPS - 1)
    passes[passes] = _near_the_mode(rows[passes], turns[passes], zooms[passes], len(sources))
    slots = np.ravel_multi_index((rows[passes], ones[passes]), sources.shape)
    return np.bincount(slots, minlength=sources.size).reshape(sources.shape)


def _neighbours(points: Array) -> Array:
    """(items, MATCHES, MATCHES) flags: is either match among the other's nearest?"""
    gaps = np.abs(points[:, :, None] - points[:, None])
    gaps[~(gaps > 0)] = np.inf  # the padding, and points that no line joins
    is_near = gaps < np.sort(gaps, axis=2)[:, :, NEIGHBOURS, None]
    return is_near | is_near.mT


def _near_the_mode(rows: Array, turns: Array, zooms: Array, items: int) -> Array:
    """A flag for each pair within a step of its photo's commonest turn and zoom."""
    counts = np.zeros((items, TURN_STEPS, ZOOM_STEPS), np.int16)
    np.add.at(counts, (rows, turns, zooms), 1)
    for axis in (1, 2):
        counts = counts + np.roll(counts, 1, axis) + np.roll(counts, -1, axis)
    turn, zoom = np.divmod(counts.reshape(items, -1).argmax(axis=1), ZOOM_STEPS)
    return ((turns - turn[rows] + 1) % TURN_STEPS <= 2) & (np.abs(zooms - zoom[rows]) <= 1)


def _fitted(sources: Array, targets: Array) -> Array | None:
    """By least squares; None if the points of either side are all one."""
    ours, theirs = sources - sources.mean(), targets - targets.mean()
    if not (agreement := np.vdot(ours, theirs)):
        return None
    turn = agreement / np.vdot(ours, ours)
    shift = targets.mean() - turn * sources.mean()
    rows = [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]]
    return np.vstack([rows, [0, 0, 1]])
