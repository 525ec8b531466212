"""Reading photos upright as 8-bit RGB."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from qe_demo.arrays import Box
from qe_demo.errors import UserError
from qe_demo.sources.orientation import orientation
from qe_demo.sources.photo_formats import (
    OverPillowsLimitError,
    UnreadablePhotoError,
    open_photo,
    run_decoder,
)

SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".avif", ".heic", ".heif", ".hif"}
    | {".tif", ".tiff", ".bmp", ".gif", ".ppm", ".pgm"}
)
THUMBNAIL_SIDE = 192
TURNS = {  # by EXIF orientation; from 5 on, the photo lies on its side
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True, eq=False)
class Photo:
    """A reduced, upright picture and the size of the full one, which boxes refer to."""

    image: Image.Image
    size: tuple[int, int]

    def cropped(self, box: Box | None) -> Image.Image:
        if box is None:
            return self.image
        corners = np.reshape(box, (2, 2)).clip(0, self.size) * self.image.size / self.size
        x1, y1, x2, y2 = corners.round().ravel()
        return self.image.crop((x1, y1, max(x2, x1 + 1), max(y2, y1 + 1)))

    def encoded(self, side: int, quality: int = 65, kind: str = "WEBP") -> bytes:
        small, file = self.image.copy(), io.BytesIO()
        small.thumbnail((side, side), Image.Resampling.LANCZOS)
        small.save(file, kind, quality=quality)
        return file.getvalue()


def read_photo(data: bytes, side: int) -> Photo:
    """Decode a photo so that its longer side is at most `side` pixels."""
    try:
        return upright_photo(open_photo(data), side)
    except OverPillowsLimitError:
        return _read_in_another_process(data, side)
    except UnreadablePhotoError:
        raise
    except MemoryError as error:
        raise UnreadablePhotoError("there is not enough memory to decode it") from error
    except Exception as error:  # on damaged input, decoders raise errors of every kind
        raise UnreadablePhotoError(f"it is damaged ({' '.join(str(error).split())})") from error


def _read_in_another_process(data: bytes, side: int) -> Photo:
    decoder = run_decoder("large_decoder.py", side, data)
    if decoder.returncode:
        reason = decoder.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise UnreadablePhotoError(reason or "there is not enough memory to decode it")
    header, pixels = decoder.stdout.split(b"\n", 1)
    full_width, full_height, width, height = map(int, header.split())
    return Photo(Image.frombytes("RGB", (width, height), pixels), (full_width, full_height))


def upright_photo(image: Image.Image, side: int) -> Photo:
    (width, height), full_side, turn = image.size, max(image.size), orientation(image.info)
    image.draft("RGB", (width * side // full_side + 1, height * side // full_side + 1))
    image = _as_rgb(image.transpose(TURNS[turn]) if turn in TURNS else image)
    image.thumbnail((side, side), Image.Resampling.LANCZOS)
    image.info.clear()
    return Photo(image, (height, width) if turn >= 5 else (width, height))


def _as_rgb(image: Image.Image) -> Image.Image:
    image.load()  # which may settle its mode
    if image.mode[0] in "IF":
        levels = np.nan_to_num(np.asarray(image, np.float32)).clip(0)
        white = 2 ** math.ceil(math.log2(max(float(levels.max()), 1) + 1)) - 1  # the bits in use
        image = Image.fromarray(np.rint(levels * (255 / white)).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def checked_box(corners: str | Sequence[float | str]) -> Box:
    try:
        x1, y1, x2, y2 = map(float, corners.split(",") if isinstance(corners, str) else corners)
    except (TypeError, ValueError) as error:
        raise UserError(f"A box is four numbers, X1,Y1,X2,Y2, not {corners!r}.") from error
    if not (x1 < x2 and y1 < y2 and math.isfinite(x1 + y1 + x2 + y2)):
        raise UserError(f"A box needs X1 < X2 and Y1 < Y2, not {x1:g},{y1:g},{x2:g},{y2:g}.")
    return x1, y1, x2, y2
