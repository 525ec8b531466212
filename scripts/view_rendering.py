"""Turn a source photo into a view: warp it, put an object in front, and change the light.

Images are float32 RGB in [0, 1]. Cut-outs have a fourth channel, their opacity.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import cv2
import numpy as np
from PIL import Image, ImageEnhance, ImageOps
from view_geometry import HEIGHT, WIDTH

Foreground = Callable[[np.random.Generator], np.ndarray]

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
LONGEST_SOURCE_SIDE = 1600  # Larger sources would alias in wide shots.
# The college's photo catches a corner of the library, which is another landmark.
CROPS = {"campus/P1070491": (0, 0, 522, 426)}
DULL_SOURCES = {"roof"}


@dataclass(frozen=True)
class Light:
    gamma: float = 1
    tint: tuple[float, float, float] = (1, 1, 1)
    saturation: float = 1
    haze: float = 0
    blur: float = 0


DAY = Light(gamma=0.9, saturation=1.1)
GOLDEN = Light(gamma=0.88, tint=(1.08, 0.99, 0.87), saturation=1.2)
BRIGHT = Light(gamma=0.72, saturation=1.25)
OVERCAST = Light(tint=(0.93, 0.96, 1), saturation=0.7, haze=0.08)
MIST = Light(saturation=0.85, haze=0.28, blur=1.1)
DUSK = Light(gamma=1.15, tint=(0.66, 0.71, 0.86), saturation=0.85, blur=1.1)
MONOCHROME = Light(saturation=0)


@cache
def load(name: str) -> np.ndarray:
    with (files("mvtbdata") / "images" / f"{name}.png").open("rb") as file:
        photo = Image.open(file).convert("RGB")
    photo = photo.crop(CROPS.get(name))
    photo.thumbnail((LONGEST_SOURCE_SIDE, LONGEST_SOURCE_SIDE), Image.Resampling.LANCZOS)
    if name in DULL_SOURCES:
        photo = ImageOps.autocontrast(photo, cutoff=0.1, preserve_tone=True)
        photo = ImageEnhance.Color(photo).enhance(1.7)
    return np.asarray(photo, np.float32) / 255


def warp(image: np.ndarray, to_image: np.ndarray) -> np.ndarray:
    """Render at twice the size and shrink, so that bricks and railings do not alias."""
    from_double = to_image @ np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    double = cv2.warpPerspective(image, from_double, (2 * WIDTH, 2 * HEIGHT), flags=flags)
    return cv2.resize(double, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA).clip(0, 1)


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma) if sigma else image


def relight(image: np.ndarray, light: Light, exposure: float) -> np.ndarray:
    grey = (image @ LUMA)[..., None]
    image = (grey + light.saturation * (image - grey)).clip(0, 1) ** light.gamma
    image = image * light.tint * exposure
    image = image + light.haze * (0.88 - image)
    return blur(image, light.blur).clip(0, 1)


def cut_out(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Premultiplied RGBA, with the edge drawn inwards so that no old background clings to it."""
    opacity = (2 * cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.8) - 1).clip(0, 1)
    return np.dstack([image * opacity[..., None], opacity])


def largest_part(mask: np.ndarray) -> np.ndarray:
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8), connectivity=4)
    return labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()


@cache
def yellow_tulips() -> np.ndarray:
    photo = load("flowers5")[:310, :480]
    yellow = photo @ np.array([0.5, 0.5, -0.45], np.float32) > 0.24
    solid = cv2.morphologyEx(yellow.astype(np.uint8), cv2.MORPH_OPEN, DISC)
    solid[300:] = 1  # Joins the stems, so that only blossoms without one are dropped.
    return cut_out(photo, largest_part(solid))[:300]


@cache
def pink_tulips() -> np.ndarray:
    """A bed whose far edge is a row of whole blossoms, with a ragged line of leaves between."""
    photo = load("flowers8")[:330]
    pink = (photo[..., 0] > 0.36).astype(np.uint8)
    pink[:77, :300] = 0  # Parts the front row from the blossoms that touch it from behind.
    pink = cv2.morphologyEx(pink, cv2.MORPH_OPEN, DISC)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(pink, connectivity=4)
    top, height = stats[:, cv2.CC_STAT_TOP], stats[:, cv2.CC_STAT_HEIGHT]
    in_front = (top > 60) & (top + height > 108)
    leaf_height = 110 * cv2.GaussianBlur(photo[..., 1], (0, 0), 1.2).clip(0, 0.3)
    leaves = np.arange(len(photo))[:, None] > 128 - leaf_height
    return cut_out(photo, largest_part(in_front[labels] | leaves))[60:]


@cache
def pine_bough() -> np.ndarray:
    photo = load("campus/P1070507")[:100, 40:400]
    return cut_out(photo, largest_part(photo @ LUMA < 0.5))


@cache
def signpost() -> np.ndarray:
    """The grey photo of a tourist sign, painted brown and put on two steel posts."""
    grey = cv2.resize(load("castle"), (640, 480), interpolation=cv2.INTER_AREA)
    brown, white = np.array([0.33, 0.17, 0.1]), np.array([0.95, 0.94, 0.9])
    sign = brown + (white - brown) * (grey - 0.3) / 0.62
    outline = np.array([(15, 148), (21, 142), (553, 137), (561, 143), (623, 247), (566, 360),
                        (556, 366), (18, 369), (10, 361)])  # fmt: skip
    plate = cv2.fillPoly(np.zeros((480, 640), np.uint8), [outline], (1,)) > 0

    image, mask = np.zeros((900, 640, 3), np.float32), np.zeros((900, 640), bool)
    steel = np.interp(np.arange(26), [0, 8, 25], [0.3, 0.62, 0.16])[:, None]
    for left in (110, 440):
        image[120:, left : left + 26], mask[120:, left : left + 26] = steel, True
    image[360:390] *= 0.55  # The plate's shadow.
    image[:480][plate], mask[:480][plate] = sign[plate], True
    return cut_out(image, mask)[110:]


def place(cutout: np.ndarray, width: float, left: float, top: float, tilt: float = 0) -> np.ndarray:
    """A view-sized layer with the cut-out at the given width and position, in view pixels."""
    scale = width / cutout.shape[1]
    cutout = cv2.resize(cutout, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    to_view = np.vstack([cv2.getRotationMatrix2D((0, 0), tilt, 1), [0, 0, 1]])
    to_view[:2, 2] = left, top
    return warp(cutout, np.linalg.inv(to_view))


def with_sign(rng: np.random.Generator) -> np.ndarray:
    width = WIDTH * rng.uniform(0.36, 0.54)
    left = rng.choice([rng.uniform(0, 30), WIDTH - width - rng.uniform(0, 30)])
    return place(signpost(), width, left, HEIGHT * rng.uniform(0.48, 0.64), rng.uniform(-3, 3))


def with_pink_tulips(rng: np.random.Generator) -> np.ndarray:
    width = WIDTH * rng.uniform(1.05, 1.3)
    left = rng.uniform(WIDTH - width + 4, -4)
    return place(pink_tulips(), width, left, HEIGHT * rng.uniform(0.56, 0.7))


def with_yellow_tulips(rng: np.random.Generator) -> np.ndarray:
    width = WIDTH * rng.uniform(0.5, 0.7)
    return place(yellow_tulips(), width, WIDTH - width + 4, HEIGHT - width * rng.uniform(0.54, 0.6))


def with_bough(rng: np.random.Generator) -> np.ndarray:
    width = WIDTH * rng.uniform(0.85, 1.1)
    return place(pine_bough(), width, WIDTH - width + rng.uniform(4, 40), rng.uniform(-15, -3))
