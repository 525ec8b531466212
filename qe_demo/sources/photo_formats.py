"""Opening each kind of photo file, so that only damage to its pixels can refuse it.

A decoder is handed the file without its metadata, which it might choke on or warn about; what tells
the orientation comes back unparsed in `info`. `Image.open` is avoided, because its limits can only
be changed for the whole process, and they belong to the program that imports us.
"""

import os
import re
import struct
import subprocess
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from PIL import Image
from PIL.AvifImagePlugin import AvifImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.PpmImagePlugin import PpmImageFile
from PIL.TiffImagePlugin import IMAGELENGTH, IMAGEWIDTH, XMP, TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile

from qe_demo.errors import UserError
from qe_demo.sources.orientation import PNG_XMP, RAW_EXIF, Directory

MAX_PIXELS = 250_000_000
MAX_TEXT = 2**24  # bytes of a PNG's compressed XMP or EXIF that are searched for the orientation

JPEG_SEGMENT = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)
JPEG_FRAME_SIZE = re.compile(rb"\xff[\xc0-\xc3\xc5-\xc7\xc9-\xcb\xcd-\xcf]...(....)", re.DOTALL)
JPEG_COLOUR_SEGMENT = re.compile(rb"\xff\xe0..JFIF.{10}|\xff\xee..Adobe.{7}", re.DOTALL)
# The entry of an item whose type is none of the pictures'.
HEIF_METADATA_ITEM = re.compile(
    rb"(\0\0..infe(?:\x02.{7}|\x03.{9}))(?!hvc1|av01|jpeg|unci|grid|iden|iovl|tmap)....",
    re.DOTALL,
)
TIFF_PIXEL_TAGS = frozenset(
    {256, 257, 258, 262, 266, 277, 284, 320, 332, 338, 339, 529, 530, 531, 532}  # size and colours
    | {273, 278, 279, 322, 323, 324, 325}  # strips and tiles
    | {259, 292, 293, 317, 347, *range(512, 522)}  # compression
)


class UnreadablePhotoError(UserError):
    """The message is the reason alone, so that the caller can say which photo it was."""


class OverPillowsLimitError(Exception):
    """The photo is within our limit, but in this process Pillow would refuse it or warn."""


def open_photo(data: bytes) -> Image.Image:
    """The first picture in a file, as it is stored. Most formats decode it on first use."""
    for signature, opener in OPENERS.items():
        if re.match(signature, data, re.DOTALL):
            image = opener(data)
            _check_size(*image.size)
            return image
    raise UnreadablePhotoError("it is not an image" if data else "the file is empty")


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UnreadablePhotoError(f"it is over the limit of {MAX_PIXELS // 10**6} megapixels")


def _check_both_limits(width: int, height: int) -> None:
    """For the formats whose decoders apply Pillow's limit by themselves."""
    _check_size(width, height)
    _check_pillows_limit(width * height)


def _check_pillows_limit(pixels: int) -> None:
    if Image.MAX_IMAGE_PIXELS is not None and pixels > Image.MAX_IMAGE_PIXELS:
        raise OverPillowsLimitError


def run_decoder(program: str, argument: int, data: bytes) -> subprocess.CompletedProcess[bytes]:
    """Run one of the programs beside this file, with the modules that this process has."""
    return subprocess.run(
        [sys.executable, "-P", Path(__file__).with_name(program), str(argument)],
        input=data,
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
    )


def _with_info(image: Image.Image, metadata: dict[str, bytes]) -> Image.Image:
    image.info.update(metadata.items())
    return image


def _jpeg(data: bytes) -> Image.Image:
    kept, metadata, end = [data[:2]], {"exif": b"", "xmp": b""}, 2
    while (found := JPEG_SEGMENT.search(data, end)) and found[1] != b"\xda":  # the scan's start
        end = found.end(1) + int.from_bytes(found[2])
        segment = data[found.start() : end]
        if size := JPEG_FRAME_SIZE.match(segment):
            _check_both_limits(*struct.unpack(">HH", size[1]))
        if found[1] < b"\xe0" or JPEG_COLOUR_SEGMENT.match(segment):
            kept.append(segment)
        elif segment.startswith(b"Exif\0", 4):
            metadata["exif"] += segment[10:]
        elif segment.startswith(b"http://ns.adobe.com/xap/", 4):
            metadata["xmp"] = segment
    return _with_info(JpegImageFile(BytesIO(b"".join([*kept, data[end:]]))), metadata)


def _png(data: bytes) -> Image.Image:
    kept, texts, metadata, start = [data[:8]], {}, {}, 8
    while start + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, start)
        chunk = data[start : start + length + 12]
        start += length + 12
        if kind in (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND"):
            kept.append(chunk)
        elif kind == b"eXIf":
            metadata["exif"] = chunk[8:-4]
        elif kind in (b"tEXt", b"zTXt", b"iTXt"):
            keyword, _, text = chunk[8:-4].partition(b"\0")
            texts[keyword.decode("latin-1")] = kind, text
    metadata |= {key: _png_text(*texts[key]) for key in texts.keys() & {"exif", RAW_EXIF, PNG_XMP}}
    return _with_info(PngImageFile(BytesIO(b"".join(kept))), metadata)


def _png_text(kind: bytes, content: bytes) -> bytes:
    if kind == b"tEXt":
        return content
    text = content[1:] if kind == b"zTXt" else content[2:].split(b"\0", 2)[-1]
    with suppress(zlib.error):  # an iTXt need not be compressed
        text = zlib.decompressobj().decompress(text, MAX_TEXT)
    return text


def _webp(data: bytes) -> Image.Image:
    _check_both_limits(*_webp_size(data))
    kept, metadata, start = [b"WEBP"], {}, 12
    while start + 8 <= len(data):
        kind, length = struct.unpack_from("<4sI", data, start)
        chunk = data[start : start + 8 + length + length % 2]
        start += len(chunk)
        if kind.startswith((b"VP8", b"ALPH", b"ANIM", b"ANMF")):
            kept.append(chunk)
        elif kind in (b"EXIF", b"XMP "):
            metadata[kind.decode().strip().lower()] = chunk[8:]
    bare = b"".join([b"RIFF", struct.pack("<I", sum(map(len, kept))), *kept])
    return _with_info(WebPImageFile(BytesIO(bare)), metadata)


def _webp_size(data: bytes) -> tuple[int, int]:
    def bits(offset: int, count: int) -> int:
        return int.from_bytes(data[20:30], "little") >> offset & (2**count - 1)

    if data[12:16] == b"VP8X":
        return bits(32, 24) + 1, bits(56, 24) + 1
    if data[12:16] == b"VP8L":
        return bits(8, 14) + 1, bits(22, 14) + 1
    return bits(48, 14), bits(64, 14)


def _tiff(data: bytes) -> Image.Image:
    directory = Directory(data)
    sides = {t.number: t for t in directory.tags if t.number in (IMAGEWIDTH, IMAGELENGTH)}
    if len(sides) == 2:
        _check_both_limits(*(int(directory.number(tag)) for tag in sides.values()))
    image = TiffImageFile(BytesIO(directory.with_only(TIFF_PIXEL_TAGS)))
    image.load()  # before it has an orientation, which Pillow would act on
    xmp = next((directory.content(tag) for tag in directory.tags if tag.number == XMP), b"")
    return _with_info(image, {"exif": data, "xmp": xmp})


def _gif(data: bytes) -> Image.Image:
    _check_both_limits(*struct.unpack_from("<HH", data, 6))
    return GifImageFile(BytesIO(data))


def _avif(data: bytes) -> Image.Image:
    image = AvifImageFile(BytesIO(_without_metadata_items(data)))
    _check_size(*image.size)
    _check_pillows_limit(2 * image.width * image.height)  # this decoder allows half as many
    return image


def _heif(data: bytes) -> Image.Image:
    decoder = run_decoder("heif_decoder.py", MAX_PIXELS, _without_metadata_items(data))
    if decoder.returncode:
        raise OSError("its pixels cannot be decoded")
    header, pixels = decoder.stdout.split(b"\n", 1)
    mode, width, height = header.decode().split()
    _check_size(int(width), int(height))
    return Image.frombytes(mode, (int(width), int(height)), pixels)


def _without_metadata_items(data: bytes) -> bytes:
    """HEIF and AVIF hold the orientation apart from EXIF, and skip items of an unknown type.

    pi-heif crashes on a type that is not UTF-8, so no odd one may reach it.
    """
    return HEIF_METADATA_ITEM.sub(rb"\1skip", data)


OPENERS: dict[bytes, Callable[[bytes], Image.Image]] = {
    rb"\xff\xd8\xff": _jpeg,
    rb"\x89PNG\r\n\x1a\n": _png,
    rb"RIFF....WEBPVP8": _webp,
    rb"(II|MM)([*+]\0|\0[*+])": _tiff,
    rb"GIF8[79]a": _gif,
    rb"....ftyp(....){0,8}avi[fs]": _avif,
    rb"....ftyp(he[iv].|m[is]f1)": _heif,
    rb"BM": lambda data: BmpImageFile(BytesIO(data)),
    rb"P[1-6f]\s": lambda data: PpmImageFile(BytesIO(data)),
}
