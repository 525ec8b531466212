"""From a photo's bytes to its description. Workers import this, so it must not import faiss."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qe_demo.arrays import Array, Box
from qe_demo.errors import NothingToMatchError
from qe_demo.search.deep import DINOV2, DeepDescriber
from qe_demo.search.features import ASMK, MAX_FEATURES, SiftDescriber
from qe_demo.sources.photos import THUMBNAIL_SIDE, Photo, read_photo

Describer = SiftDescriber | DeepDescriber
MIN_CONTRAST = 4  # grey levels


class Described(NamedTuple):
    description: Array
    thumbnail: Array  # the bytes of a WebP file
    size: Array


def describer_named(name: str) -> Describer:
    if local := re.fullmatch(rf"{ASMK}(?::([1-9]\d*))?", name):
        return SiftDescriber(int(local[1] or MAX_FEATURES))
    if name == "dinov2":
        return DeepDescriber(DINOV2)
    folder = Path(name).expanduser()
    return DeepDescriber(str(folder.resolve()) if folder.is_dir() else name)


def describe(describer: Describer | None, data: bytes, box: Box | None) -> Described:
    """Without a describer, only the thumbnail is made."""
    photo = read_photo(data, describer.side if describer else THUMBNAIL_SIDE)
    thumbnail = np.frombuffer(photo.encoded(THUMBNAIL_SIDE), np.uint8)
    description = describer(photo, box) if describer else np.empty(0)
    return Described(description, thumbnail, np.array(photo.size))


def describe_query(describer: Describer, photo: Photo, box: Box | None) -> Array:
    if np.ptp(np.asarray(photo.cropped(box).convert("L"))) < MIN_CONTRAST:
        raise NothingToMatchError
    return describer.workers().submit(describer, photo, box).result()
