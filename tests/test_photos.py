import io
import re
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from helpers import FEW_FEATURES, FIXTURES, PHOTOS, encoded
from PIL import Image, ImageOps

import qe_demo
from qe_demo import UserError
from qe_demo.search.features import extent
from qe_demo.sources.photos import UnreadablePhotoError, read_photo

COLOUR = Image.open(PHOTOS / "notre_dame_001.webp").convert("RGB")
GREY = COLOUR.convert("L")
SMALL = COLOUR.resize((40, 30))
HEIC = (FIXTURES / "sideways.heic").read_bytes()  # COLOUR at 160 x 120, stored on its side
TURNED = (274, 3, 1, b"\6")  # the EXIF tag of a photo that lies on its side

# A photo is no reason for Pillow to warn, and a program may have made warnings errors.
pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def difference(photo, expected):
    return np.abs(np.asarray(photo.image, int) - np.asarray(expected.convert("RGB"))).mean()


def sideways(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    options = {} if kind == "TIFF" else {"quality": 95}
    return encoded(COLOUR.rotate(90, expand=True), kind, exif=exif.tobytes(), **options)


def png_chunk(body):
    return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))


def png_header(width, height):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + png_chunk(header) + png_chunk(b"IDAT")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_a_photo_is_turned_upright_once(kind):
    photo = read_photo(sideways(kind), 720)
    assert photo.size == (480, 360)
    assert difference(photo, COLOUR) < 6
    assert read_photo(photo.encoded(100, kind="JPEG"), 720).size == (100, 75)


def test_a_box_is_in_upright_full_size_pixels(photos):
    box, large = np.array([200, 80, 420, 300]), COLOUR.resize((1920, 1440))
    for query, corners in ((COLOUR, box), (sideways("PNG"), box), (large, 4 * box)):
        points = photos.first_stage(query, box=corners).descriptor.points
        assert 480 * extent(points).ravel() == pytest.approx(box, abs=8)
    upright, turned = (photos.search(query, box=box) for query in (COLOUR, sideways("PNG")))
    assert turned.scores.tolist() == upright.scores.tolist()


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize("white", [65535, 4095])
def test_sixteen_bit_grey_is_rescaled(kind, white):
    deep = Image.fromarray((np.asarray(GREY) / 255 * white).astype(np.uint16))
    assert difference(read_photo(encoded(deep, kind), 720), GREY) < 1


@pytest.mark.parametrize(
    "data",
    [
        encoded(COLOUR.convert("CMYK"), "JPEG", quality=95),
        encoded(COLOUR.quantize(), "PNG"),
        encoded(COLOUR.convert("RGBA"), "PNG"),
        encoded(COLOUR, "GIF", save_all=True, append_images=[GREY]),
        encoded(COLOUR, "MPO", save_all=True, append_images=[COLOUR.rotate(180)], quality=95),
    ],
    ids=["cmyk", "palette", "alpha", "animated", "phone"],
)
def test_other_modes_read_like_any_photo(data):
    assert difference(read_photo(data, 720), COLOUR) < 6


def test_transparency_is_white():
    assert (
        read_photo(encoded(Image.new("RGBA", (4, 4)), "PNG"), 720).image.getpixel((0, 0))
        == (255,) * 3
    )


def test_a_heic_is_turned_upright_once_whatever_its_exif():
    damage = {b"MM\0*": b"junk", b"\0Exif\0": b"\0E\xffif\0"}  # the second can crash the decoder
    assert all(part in HEIC for part in damage)
    for data in (HEIC, *(HEIC.replace(*change, 1) for change in damage.items())):
        photo = read_photo(data, 720)
        assert photo.size == (160, 120)
        assert difference(photo, COLOUR.resize((160, 120), Image.Resampling.LANCZOS)) < 6


def test_a_heic_that_crashes_its_decoder_is_only_damaged(tmp_path, monkeypatch):
    with pytest.raises(UnreadablePhotoError, match="damaged"):
        read_photo(HEIC[: len(HEIC) // 2], 720)
    (tmp_path / "pi_heif.py").write_text("import os; os.abort()")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(UnreadablePhotoError, match="damaged"):
        read_photo(HEIC, 720)


def test_the_limit_holds_for_a_heic(monkeypatch):
    monkeypatch.setattr("qe_demo.sources.photo_formats.MAX_PIXELS", 160 * 120 - 1)
    with pytest.raises(UnreadablePhotoError, match="over the limit"):
        read_photo(HEIC, 720)


def exif_of(*tags):
    entries = b"".join(struct.pack("<HHI4s", *tag) for tag in tags)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4)


def assert_upright(data, bare):
    """`bare` is the same sideways picture without metadata."""
    photo = read_photo(data, 720)
    assert photo.size == (30, 40)
    assert difference(photo, read_photo(bare, 720).image.rotate(-90, expand=True)) == 0


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("turn", range(1, 9))
def test_every_orientation_gives_pillows_pixels(kind, turn):
    data = encoded(SMALL, kind, exif=exif_of((274, 3, 1, bytes([turn]))))
    expected, photo = ImageOps.exif_transpose(Image.open(io.BytesIO(data))), read_photo(data, 720)
    assert (photo.size, difference(photo, expected)) == (expected.size, 0)


ODD_EXIF = {
    "resolution as text": exif_of(TURNED, (282, 2, 3, b"72")),
    "resolution as a byte": exif_of(TURNED, (282, 7, 1, b"7"), (296, 3, 1, b"\2")),
    "a value beyond the end": exif_of((271, 2, 99, b"\xff\xff"), TURNED),
    "a directory beyond the end": exif_of(TURNED, (34665, 4, 1, b"\xff\xff")),
    "an unknown type": exif_of((270, 99, 1, b""), TURNED),
    "cut short": exif_of(TURNED, (282, 3, 1, b"H"))[:-9],
    "two markers": b"Exif\0\0" + exif_of(TURNED),
    "orientation as a byte": exif_of((274, 1, 1, b"\6")),
    "orientation as text": exif_of((274, 2, 2, b"6")),
    "orientation twice": exif_of((274, 3, 2, b"\6\0\6\0")),
    "orientation as a fraction": exif_of((274, 5, 1, b"\x1a")) + struct.pack("<II", 12, 2),
}


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("exif", ODD_EXIF.values(), ids=ODD_EXIF)
def test_odd_exif_does_not_keep_a_photo_from_being_upright(kind, exif):
    assert_upright(encoded(SMALL, kind, exif=exif), encoded(SMALL, kind))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("exif", [b"Exif\0\0junk", exif_of((274, 3, 1, b"c")), exif_of()[:11]])
def test_a_photo_without_a_readable_orientation_stays_as_it_is(kind, exif):
    photo = read_photo(encoded(SMALL, kind, exif=exif), 720)
    assert difference(photo, Image.open(io.BytesIO(encoded(SMALL, kind)))) == 0


def test_damaged_metadata_in_other_places():
    jpeg, webp = encoded(SMALL, "JPEG"), encoded(SMALL, "WEBP")
    turned = encoded(SMALL, "JPEG", exif=exif_of(TURNED))
    for segment in (b"\xe2\0\x0eICC_PROFILE\0", b"\xe2\0\x08MPF\0II", b"\xe0\0\x06JFIF"):
        assert_upright(turned[:2] + b"\xff" + segment + turned[2:], jpeg)
    assert_upright(encoded(SMALL, "WEBP", exif=exif_of(TURNED), xmp=b"x" * 99)[:-50], webp)

    avif = encoded(SMALL, "AVIF", exif=exif_of((271, 2, 2, b"a"), TURNED))
    assert_upright(re.sub(rb"II\*\0|MM\0\*", b"junk", avif), encoded(SMALL, "AVIF"))

    tiff = encoded(SMALL, "TIFF", tiffinfo={274: 6, 282: 72, 283: 72, 296: 3})
    as_text = tiff.replace(struct.pack("<HH", 282, 5), struct.pack("<HH", 282, 2))
    assert_upright(as_text, encoded(SMALL, "TIFF"))


XMP = b'<x tiff:Orientation="6"/>'
PADDED = zlib.compress(b" " * 2**21 + XMP)
RAW_EXIF = b"\nexif\n32\n" + exif_of(TURNED).hex("\n", 8).encode()


@pytest.mark.parametrize("position", [33, -12], ids=["before the pixels", "after them"])
@pytest.mark.parametrize(
    "chunks",
    [
        png_chunk(b"iTXtXML:com.adobe.xmp\0\1\0\0\0" + PADDED),
        png_chunk(b"iTXtXML:com.adobe.xmp\0\0\0\0\0" + XMP) + png_chunk(b"iCCPa\0\0" + PADDED),
        png_chunk(b"zTXtRaw profile type exif\0\0" + zlib.compress(RAW_EXIF)),
        png_chunk(b"zTXtworkflow\0\0" + PADDED) + png_chunk(b"eXIf" + exif_of(TURNED)[6:]),
        png_chunk(b"pHYs") + png_chunk(b"eXIf" + exif_of(TURNED)[6:])[:-4] + b"sum?",
    ],
    ids=["large xmp", "large profile", "hexadecimal exif", "large text", "damaged"],
)
def test_a_png_with_large_or_damaged_metadata(chunks, position):
    bare = encoded(SMALL, "PNG")
    assert_upright(bare[:position] + chunks + bare[position:], bare)


@pytest.mark.parametrize("kind", ["JPEG", "WEBP", "TIFF"])
def test_xmp_tells_the_orientation_if_exif_does_not(kind):
    data = encoded(SMALL, kind, xmp=XMP, tiffinfo={700: XMP})
    assert_upright(data, encoded(SMALL, kind))
    exif = exif_of((274, 3, 1, b"\1"))
    assert read_photo(encoded(SMALL, kind, xmp=XMP, exif=exif), 720).size == (40, 30)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "GIF", "BMP"])
def test_a_damaged_file_is_read_or_refused_with_a_reason(kind, random):
    data = encoded(SMALL, kind, exif=exif_of(TURNED))
    reasons = []
    for _ in range(60):
        mutant = np.frombuffer(data, np.uint8).copy()
        places = random.integers(min(len(data), random.choice([40, 1000])), size=3)
        mutant[places] = random.integers(256, size=3)
        try:
            assert read_photo(mutant.tobytes(), 720).image.mode == "RGB"
        except UnreadablePhotoError as error:
            reasons.append(str(error))
    assert any(reason.startswith("it is damaged") for reason in reasons)


def test_two_hundred_megapixels_are_within_the_limit():
    assert read_photo(encoded(Image.new("L", (16320, 12240)), "JPEG"), 720).size == (16320, 12240)


@pytest.mark.parametrize(
    "header",
    [
        png_header(15812, 15812),
        b"P5 15812 15812 255 ",
        b"GIF89a\xc4=\xc4=\0\0\0!\xf9\4\x08\0\0\0\0,\0\0\0\0\xc4=\xc4=\0\x08",
        b"RIFF\0\0\0\0WEBPVP8X\n\0\0\0\0\0\0\0\xc4=\0\xc4=\0",
        b"RIFF\0\0\0\0WEBPVP8L\n\0\0\0/\xff\xff\xff\x0f",
        b"RIFF\0\0\0\0WEBPVP8 \n\0\0\0\0\0\0\x9d\1*\xc4=\xc4=",
        exif_of((256, 3, 1, b"\xc4="), (257, 3, 1, b"\xc4="), (273, 4, 1, b""))[6:],
    ],
    ids=["png", "pgm", "gif", "webp", "lossless webp", "lossy webp", "tiff"],
)
def test_a_photo_just_over_the_limit_is_refused_by_its_header(header):
    with pytest.raises(UnreadablePhotoError, match="limit of 250 megapixels"):
        read_photo(header, 720)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "GIF", "BMP", "PPM"])
def test_the_limit_of_the_program_around_us_does_not_apply(kind, monkeypatch):
    data = encoded(SMALL, kind, disposal=2, exif=exif_of(TURNED))
    expected = read_photo(data, 20)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 2000 if kind == "AVIF" else 1000)
    photo = read_photo(data, 20)
    assert (photo.size, difference(photo, expected.image)) == (expected.size, 0)


def test_a_damaged_photo_over_that_limit_still_gets_its_reason(monkeypatch):
    data = encoded(COLOUR, "JPEG")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    with pytest.raises(UnreadablePhotoError, match=r"^it is damaged \(image file is truncated"):
        read_photo(data[: len(data) // 2], 720)


WATCHED_READING = """
import sys, warnings
import cv2, numpy
from PIL import Image, ImageFile, PngImagePlugin as Png

def state():
    limits = Image.MAX_IMAGE_PIXELS, Png.MAX_TEXT_CHUNK, Png.MAX_TEXT_MEMORY
    return limits, ImageFile.LOAD_TRUNCATED_IMAGES, list(warnings.filters), "HEIF" in Image.OPEN

before, seen = state(), []
from qe_demo.sources.photos import read_photo
sys.setprofile(lambda *event: seen.append(state() == before))  # what any other thread could see
for path in sys.argv[1:]:
    read_photo(open(path, "rb").read(), 720)
sys.setprofile(None)
print(set(seen))
"""


def test_pillows_settings_are_not_changed_even_for_a_moment(tmp_path):
    for kind in ("jpeg", "png", "tiff", "webp"):
        SMALL.save(tmp_path / f"photo.{kind}")
    files = [*tmp_path.glob("photo.*"), FIXTURES / "sideways.heic"]
    assert subprocess.check_output([sys.executable, "-c", WATCHED_READING, *files]).split() == [
        b"{True}"
    ]


def test_a_folder_as_it_comes_off_a_phone(tmp_path):
    folder, jpeg = tmp_path / "José 写真", encoded(GREY, "JPEG")
    sources = iter(sorted(PHOTOS.glob("*_001.webp")))
    kinds = {
        "a b/IMG_1.JPG": "JPEG",
        "c/IMG_1.JPG": "JPEG",
        "x.webp": "WEBP",
        "y.AVIF": "AVIF",
    }
    good = {name: encoded(Image.open(next(sources)), kind) for name, kind in kinds.items()}
    good["IMG_1.HEIC"] = HEIC
    bad = {
        "half.jpg": (jpeg[: len(jpeg) // 2], "damaged"),
        "empty.jpg": (b"", "empty"),
        "page.jpg": (b"<html>Not found</html>", "not an image"),
        "huge.png": (png_header(20000, 20000), "limit of 250 megapixels"),
        "huger.png": (png_header(90000, 90000), "limit of 250 megapixels"),
        "clip.MOV": (b"moov", "not a kind of photo"),
    }
    hidden = {"._IMG_1.JPG": b"fork", ".trash/old.jpg": jpeg}
    for name, data in (good | hidden | {name: data for name, (data, _) in bad.items()}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    (folder / "c" / "loop").symlink_to(folder)

    collection = qe_demo.index(folder, tmp_path / "índice", descriptor=FEW_FEATURES)
    assert collection.names == sorted(good)
    assert collection.origin.skipped.keys() == bad.keys()
    for name, (_, reason) in bad.items():
        assert reason in collection.origin.skipped[name]
    for name, data in good.items():
        assert collection.names[collection.search(folder / name, "baseline").ids[0]] == name
        thumbnail = Image.open(io.BytesIO(collection.album.thumbnail(name)))
        assert difference(read_photo(data, 192), thumbnail) < 12


@pytest.mark.parametrize("with_others", [True, False])
def test_a_flat_photo_is_indexed_but_has_nothing_to_match(photo_folder, tmp_path, with_others):
    (photo_folder / "flat").mkdir()
    Image.new("L", (300, 200), 128).save(photo_folder / "flat" / "grey.png")
    Image.new("L", (1, 1)).save(photo_folder / "flat" / "pixel.png")
    collection = qe_demo.index(
        photo_folder if with_others else photo_folder / "flat",
        tmp_path / "out",
        descriptor=FEW_FEATURES,
    )
    assert collection.item_id("grey.png") in collection.search(COLOUR, top=None).ids
    for query in ("grey.png", photo_folder / "flat" / "grey.png"):
        with pytest.raises(UserError, match="nothing to match"):
            collection.search(query)


@pytest.mark.parametrize(
    ("box", "message"),
    [("1,2,3", "four numbers"), ("9,9,1,1", "X1 < X2"), ("900,900,999,999", "nothing to match")],
)
def test_bad_boxes(photos, box, message):
    for query in (0, COLOUR):
        with pytest.raises(UserError, match=message):
            photos.search(query, box=box)
