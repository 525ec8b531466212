"""Local features: upright SIFT."""

from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from os import cpu_count

import cv2
import numpy as np

from qe_demo.arrays import Array, Box
from qe_demo.sources.photos import Photo

# `point` is (x, y) in units of the photo's longer side.
FEATURE = np.dtype([("point", np.float16, 2), ("sift", np.uint8, 128)])
MAX_FEATURES = 4000
PIXELS_PER_FEATURE = 90  # a small photo has no more real detail than this
CONTRAST = 0.01
SUPPORT = 1.6  # describe a wider patch than SIFT's own, which tells similar windows apart


@dataclass(frozen=True)
class SiftDescriber:
    name = "asmk"
    side = 720

    def __call__(self, photo: Photo, box: Box | None = None) -> Array:
        """The strongest features of the whole photo, and of those the ones inside the box."""
        grey = np.asarray(photo.image.convert("L"))
        sift = cv2.SIFT_create(contrastThreshold=CONTRAST)
        # SIFT repeats a point for each of its orientations; upright, they are all the same.
        points = {point.pt: point for point in sift.detect(grey, None)}.values()
        limit = min(MAX_FEATURES, max(grey.size // PIXELS_PER_FEATURE, 100))
        strongest = sorted(points, key=lambda point: (-point.response, point.pt))[:limit]
        for point in strongest:
            point.angle, point.size = 0, point.size * SUPPORT
        features = np.empty(len(strongest), FEATURE)
        if strongest:
            strongest, features["sift"] = sift.compute(grey, strongest)
            features["point"] = cv2.KeyPoint_convert(strongest) / max(grey.shape)
        return features if box is None else features[inside(features["point"], box, photo.size)]

    @staticmethod
    @cache
    def workers() -> Executor:
        return ThreadPoolExecutor(min(cpu_count() or 1, 12))  # OpenCV and Pillow release the GIL


def inside(points: Array, box: Box, photo_size: Sequence[int]) -> Array:
    low, high = np.reshape(box, (2, 2)) / max(photo_size)
    return ((points > low) & (points < high)).all(axis=1)
