"""Cameras and coordinates as users give them: columns of a label file, or arrays."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from qe_demo.errors import UserError
from qe_demo.sources.labels import MINUS_ONE
from qe_demo.sources.sightings import PLACES, REID, USUAL_RADIUS, Sightings
from qe_demo.sources.truth import Annotations, Truth
from qe_demo.sources.values import as_column, as_numbers, as_text, is_missing

EARTH_RADIUS = 6_371_000  # metres
IDENTITY_HEADINGS = {"label", "labels", "class", "identity", "pid", "personid", "vehicleid"}
CAMERA_HEADINGS = {"camera", "cam", "camid", "cameraid"}
GEOGRAPHIC = ({"latitude", "lat"}, {"longitude", "lon", "lng", "long"})
FLAT = ({"easting", "utmeast", "x"}, {"northing", "utmnorth", "y"})


def with_cameras(annotations: Annotations, cameras: Mapping[str, str]) -> Annotations:
    of_minus_one = tuple(map(repr, MINUS_ONE))  # which here is more than no label
    remarks = [remark for remark in annotations.remarks if not remark.startswith(of_minus_one)]
    if annotations.junk:
        remarks.append(f"Items labelled -1 ({len(annotations.junk):,}) are junk for every query.")
    if unknown := [name for name in annotations.labels if not cameras.get(name)]:
        raise UserError(f"{unknown[0]!r} has a label but no camera.")
    values = [camera.removesuffix(".0").casefold() or None for camera in cameras.values()]
    sightings = Sightings(list(cameras), values, annotations.junk)
    return replace(annotations, kind=REID, sightings=sightings, remarks=remarks)


def of_places(points: Mapping[str, Sequence[float]], radius: float | None = None) -> Annotations:
    sightings = Sightings(list(points), list(points.values()), (), radius or USUAL_RADIUS)
    return Annotations(PLACES, sightings=sightings)


def with_radius(truth: Truth, radius: float | None) -> Truth:
    """With another radius, if one is given."""
    if radius is None:
        return truth
    if truth.kind != PLACES or not truth.sightings:
        unused = "The radius is not used: it needs ground truth with coordinates and no labels."
        return replace(truth, remarks=[*dict.fromkeys([*truth.remarks, unused])])
    return replace(truth, sightings=replace(truth.sightings, radius=radius))


def checked_radius(radius: object) -> float | None:
    if radius is None:
        return None
    if not isinstance(radius, Real) or not 0 < float(radius) < math.inf:
        raise UserError(f"The radius must be a number of metres above 0, not {radius!r}.")
    return float(radius)


def position_of(words: set[str], headings: Iterable[str | None]) -> int | None:
    """Of the first heading that is one of the words, whatever its case and punctuation."""
    plain = ("".join(filter(str.isalnum, heading or "")).casefold() for heading in headings)
    return next((place for place, heading in enumerate(plain) if heading in words), None)


def point(cells: Sequence[str], is_geographic: bool) -> list[float]:
    """In metres. Raises ValueError, with what is wrong."""
    # Degrees have no thousands, so a comma in them can only be a decimal one.
    plain = str.maketrans({"−": "-", ",": "." if is_geographic else ","})
    try:
        first, second = (float(cell.translate(plain)) for cell in cells)
    except ValueError:
        first = second = math.nan
    if not math.isfinite(first + second):
        raise ValueError(f"{cells[0]!r} and {cells[1]!r} are not two numbers such as 51.75")
    if not is_geographic:
        return [first, second]
    if abs(first) > 90 or abs(second) > 360:
        raise ValueError(f"{first:g} and {second:g} are not a latitude and a longitude in degrees")
    north, east = math.radians(first), math.radians(second)
    ring = EARTH_RADIUS * math.cos(north)
    return [ring * math.cos(east), ring * math.sin(east), EARTH_RADIUS * math.sin(north)]


class SightingArrays(NamedTuple):
    """Cameras or coordinates from Python, in the order of the items' and the queries' rows."""

    cameras: Any = None
    query_cameras: Any = None
    coordinates: Any = None
    query_coordinates: Any = None
    radius: float | None = None

    @property
    def is_given(self) -> bool:
        return any(part is not None for part in self)

    def added_to(
        self, labels: Annotations, names: Sequence[str], query_names: Sequence[str] = ()
    ) -> Annotations:
        if not self.is_given:
            return labels
        has_cameras = self.cameras is not None or self.query_cameras is not None
        has_places = any(
            part is not None for part in (self.coordinates, self.query_coordinates, self.radius)
        )
        if has_cameras == has_places or has_cameras != (labels.kind == "labels"):
            raise UserError("Give either labels with cameras, or coordinates without labels.")
        part = "cameras" if has_cameras else "coordinates"
        found: dict[str, Any] = {}
        for what, keys in ((part, names), (f"query_{part}", query_names)):
            given = getattr(self, what)
            values = [] if given is None else (_cameras if has_cameras else _points)(given, what)
            if len(values) != len(keys):
                raise UserError(f"There are {len(values)} {what} for {len(keys)} rows.")
            found |= dict(zip(keys, values, strict=True))
        if has_cameras:
            return with_cameras(labels, found)
        if len(set(map(len, found.values()))) > 1:
            raise UserError("coordinates and query_coordinates need the same number of columns.")
        return of_places(found, checked_radius(self.radius))


def _cameras(given: Any, what: str) -> list[Any]:
    return ["" if is_missing(camera) else as_text(camera) for camera in as_column(given, what)]


def _points(given: Any, what: str) -> list[Any]:
    points = as_numbers(given, what).astype(float)
    if points.ndim != 2 or not 1 <= points.shape[1] <= 3 or not np.isfinite(points).all():
        raise UserError(f"{what} must have a row of up to three numbers, in metres, for each.")
    return points.tolist()
