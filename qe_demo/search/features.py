"""Local features: SIFT, both upright and turned to each patch's own orientation."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import cv2
import numpy as np

from qe_demo.arrays import Array, Box
from qe_demo.errors import UserError
from qe_demo.search.cores import standing_threads
from qe_demo.sources.photos import Photo

# `point` is (x, y) in units of the photo's longer side.
FEATURE = np.dtype([("point", np.float16, 2), ("sift", np.uint8, 128)])
ASMK, ASMK_UPRIGHT = "asmk", "asmk-upright"
CONTRAST = 0.01
SUPPORT = 1.6  # describe a wider patch than SIFT's own, which tells similar windows apart


@dataclass(frozen=True)
class SiftDescriber:
    """Two upright features, which tell more apart, to each oriented one, which survives a turn."""

    max_features: int = 4500
    key = ASMK
    blur = 1.0  # of the pyramid that patches are read from; see _coarser
    side = 720
    has_local_features = True
    reads_text = False

    @classmethod
    def with_option(cls, count: str) -> "SiftDescriber":
        if count and not (count.isdecimal() and int(count)):
            raise UserError(f"{cls.key}: takes a number of features, such as {cls.key}:1000.")
        return cls(int(count)) if count else cls()

    @property
    def name(self) -> str:
        return self.key if self == type(self)() else f"{self.key}:{self.max_features}"

    def __call__(self, photo: Photo, box: Box | None = None) -> Array:
        """The strongest features of the whole photo, and of those the ones inside the box."""
        grey = np.asarray(photo.image.convert("L"))
        detected = cv2.SIFT_create(contrastThreshold=CONTRAST).detect(grey, None)
        patches = self._patches(sorted(detected, key=lambda p: (-p.response, p.pt)))
        features = np.empty(len(patches), FEATURE)
        if patches:
            patches, features["sift"] = cv2.SIFT_create(sigma=self.blur).compute(grey, patches)
            features["point"] = cv2.KeyPoint_convert(patches) / max(grey.shape)
        if box is None:
            return features
        return features[within(features["point"], region_of(box, photo.size))]

    def _patches(self, detected: Sequence[cv2.KeyPoint]) -> list[cv2.KeyPoint]:
        upright = _one_per_place(detected)[: self.max_features - self.max_features // 3]
        oriented = detected[: min(len(upright) // 2, self.max_features // 3)]
        # With its main gradient vertical, an oriented patch is mirrored as an upright one is.
        return [_patch(p, 0, _coarser(p.octave)) for p in upright] + [
            _patch(p, (p.angle + 90) % 360, _coarser(p.octave)) for p in oriented
        ]

    @staticmethod
    def workers() -> Executor:
        return standing_threads()  # OpenCV and Pillow release the GIL


@dataclass(frozen=True)
class UprightSiftDescriber(SiftDescriber):
    """Upright features only, exactly as collections of format 1 hold them."""

    max_features: int = 4000
    key = ASMK_UPRIGHT
    blur = 1.6  # SIFT's own

    def _patches(self, detected: Sequence[cv2.KeyPoint]) -> list[cv2.KeyPoint]:
        return [_patch(p, 0, p.octave) for p in _one_per_place(detected)[: self.max_features]]


def _one_per_place(detected: Sequence[cv2.KeyPoint]) -> list[cv2.KeyPoint]:
    """SIFT repeats a point for each of its orientations; upright, they are all the same."""
    return list({point.pt: point for point in detected}.values())


def _patch(point: cv2.KeyPoint, angle: float, level: int) -> cv2.KeyPoint:
    return cv2.KeyPoint(*point.pt, point.size * SUPPORT, angle, octave=level)


def _coarser(level: int) -> int:
    """Two layers up, which in a pyramid of blur 1.0 is as sharp, with a quarter of the pixels.

    OpenCV packs the octave, from -1, into the low byte, and the layer, 1 to 3, into the next.
    """
    octave, layer = level & 255, level >> 8 & 255
    return (octave + 1) & 255 | (layer - 1) << 8


def mirrored(sift: Array) -> Array:
    """The descriptors (n, 128) that the same patches would have with left and right swapped."""
    rows, columns, directions = np.indices((4, 4, 8)).reshape(3, -1)
    return sift[:, np.ravel_multi_index((rows, 3 - columns, (4 - directions) % 8), (4, 4, 8))]


def extent(points: Array) -> Array:
    """The smallest region around the points, as [[x1, y1], [x2, y2]]."""
    return np.array([points.min(axis=0), points.max(axis=0)], np.float32)


def region_of(box: Box, photo_size: Sequence[int]) -> Array:
    return np.reshape(box, (2, 2)) / max(photo_size)


def outline(region: Array) -> Array:
    (x1, y1), (x2, y2) = region
    return np.array([[x1, y1], [x2, y1], [x2, y2], [x1, y2]])


def within(points: Array, region: Array) -> Array:
    return ((points >= region[0]) & (points <= region[1])).all(axis=1)
