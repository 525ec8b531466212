"""Make the bundled collection: simulated views of eleven landmarks, and their ground truth.

Usage: python scripts/make_views.py [OUT]

Needs the package mvtb-data 1.6.1. Writes OUT/photos and OUT/groundtruth; OUT defaults to assets.
"""

import argparse
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

import numpy as np
import view_rendering as rendering
from PIL import Image
from view_geometry import (
    HEIGHT,
    WIDTH,
    Box,
    Pose,
    View,
    corners,
    frame,
    grade,
    transform,
    visible_share,
)
from view_rendering import (
    Foreground,
    Light,
    with_bough,
    with_pink_tulips,
    with_sign,
    with_yellow_tulips,
)

Option = TypeVar("Option")

SEED = 1
WEBP_QUALITY = 66
LARGEST_ENLARGEMENT = 1.7  # Closer shots of a small source would look blurred.
LARGEST_ZOOM = 5
FOREGROUND_RATE = 0.4
VIEWS_PER_DISTRACTOR = 7

# An option listed twice is picked twice as often.
FAIR_LIGHTS = (rendering.DAY, rendering.DAY, rendering.GOLDEN, rendering.BRIGHT)
LIGHTS = (
    *FAIR_LIGHTS,
    rendering.DAY,
    rendering.GOLDEN,
    rendering.OVERCAST,
    rendering.MIST,
    rendering.DUSK,
    rendering.DUSK,
    rendering.MONOCHROME,
)
FOREGROUNDS = (with_sign, with_pink_tulips, with_yellow_tulips, with_bough)


@dataclass(frozen=True)
class Landmark:
    """One source photo, and its five queried regions in per cent of its width and height.

    Each region gets a query, near-duplicates of it, and a chain of views from close to wide.
    """

    name: str
    source: str
    regions: tuple[Box, ...]
    chain_length: int
    duplicates: int = 0
    foregrounds: tuple[Foreground, ...] = FOREGROUNDS


@dataclass(frozen=True)
class Shot:
    pose: Pose
    light: Light
    foreground: Foreground | None = None
    queried: Box | None = None  # In source pixels.
    defocus: float = 0  # Blur of the scene, when the camera focuses on the foreground.


# fmt: off
# One photo for each real building, so that no two landmarks, or distractors, show the same thing.
LANDMARKS = (
    Landmark("brick_cottage", "walls-l", chain_length=6, duplicates=1, regions=(
        (10, 4, 90, 62), (20, 5, 36, 18), (80, 11, 91, 26), (8, 26, 22, 44), (46, 24, 56, 39))),
    Landmark("college", "campus/P1070491", chain_length=5, regions=(
        (15, 6, 96, 82), (50, 5, 68, 26), (42, 22, 58, 40), (78, 24, 96, 48), (30, 64, 56, 82))),
    Landmark("eiffel_tower", "eiffel-1", chain_length=6, duplicates=2, regions=(
        (48, 3, 71, 80), (51, 62, 69, 78), (55, 26, 63, 48), (54, 46, 65, 63), (56, 2, 62, 22))),
    Landmark("government_house", "campus/P1070510", chain_length=5, regions=(
        (6, 12, 78, 92), (8, 16, 26, 46), (17, 54, 35, 78), (53, 62, 68, 86), (37, 50, 53, 76))),
    Landmark("lecture_hall", "campus/P1070500", chain_length=5, duplicates=1, regions=(
        (6, 6, 80, 84), (13, 26, 27, 56), (31, 32, 43, 58), (63, 14, 77, 38), (12, 60, 32, 84))),
    Landmark("library", "campus/P1070515", chain_length=3, regions=(
        (4, 6, 72, 90), (6, 4, 24, 30), (36, 16, 52, 42), (4, 70, 23, 92), (56, 42, 72, 68))),
    Landmark("notre_dame", "notre-dame", chain_length=6, duplicates=2, regions=(
        (12, 4, 88, 90), (44, 63, 62, 86), (22, 10, 37, 34), (60, 12, 75, 36), (18, 61, 34, 86))),
    Landmark("paris_apartments", "building2-3", chain_length=8, duplicates=2, regions=(
        (14, 5, 84, 84), (38, 4, 52, 22), (33, 42, 44, 60), (62, 32, 74, 50), (16, 18, 30, 36))),
    Landmark("paris_street", "street", chain_length=3, regions=(
        (10, 4, 80, 76), (10, 10, 24, 36), (31, 42, 44, 60), (45, 6, 61, 30), (58, 32, 71, 56))),
    Landmark("roof_turret", "roof", chain_length=3, foregrounds=(with_bough,), regions=(
        (50, 2, 84, 60), (56, 2, 78, 20), (57, 23, 77, 37), (56, 34, 77, 48), (25, 34, 42, 58))),
    Landmark("white_church", "church", chain_length=6, duplicates=1, regions=(
        (8, 3, 83, 90), (41, 6, 55, 36), (29, 62, 47, 88), (70, 38, 82, 64), (23, 42, 41, 60))),
)
# An object inside the query's box matches photos of other landmarks: the seed of drift.
OBSTRUCTED_QUERIES: dict[str, Foreground] = {
    "brick_cottage_4": with_pink_tulips, "college_1": with_sign, "college_5": with_sign,
    "eiffel_tower_2": with_pink_tulips, "eiffel_tower_5": with_bough,
    "government_house_3": with_sign, "government_house_4": with_yellow_tulips,
    "lecture_hall_1": with_pink_tulips, "lecture_hall_3": with_sign, "library_1": with_sign,
    "notre_dame_2": with_yellow_tulips, "notre_dame_4": with_bough,
    "paris_apartments_1": with_pink_tulips, "paris_street_1": with_sign,
    "white_church_1": with_pink_tulips, "white_church_3": with_sign,
}
DISTRACTORS = {
    "garden": ("flowers1", "flowers2", "flowers3", "flowers4", "flowers6", "flowers7"),
    "park": ("parks", "parks", "parks"),
    "outback": ("road",),
}
# fmt: on


def generator(name: str) -> np.random.Generator:
    """One stream for each subject, so that editing one leaves the others' files as they are."""
    return np.random.default_rng([SEED, zlib.crc32(name.encode())])


def pick(options: tuple[Option, ...], rng: np.random.Generator) -> Option:
    return options[rng.integers(len(options))]


def nudge(pose: Pose, amount: float, rng: np.random.Generator) -> Pose:
    """The pose as another visitor would take it: a small `amount` gives a near-duplicate."""
    x, y, zoom, yaw, pitch, roll = amount * rng.uniform(-1, 1, 6)
    return Pose(
        x=pose.x + 0.2 * pose.span * x,
        y=pose.y + 0.12 * pose.span * y,
        span=pose.span * (1 + 0.12 * zoom),
        yaw=pose.yaw + 8 * yaw,
        pitch=pose.pitch + 16 * pitch,
        roll=pose.roll + 5 * roll,
    )


def closest_span(source_width: int) -> float:
    return max(WIDTH / LARGEST_ENLARGEMENT, source_width / LARGEST_ZOOM)


def landmark_shots(landmark: Landmark, rng: np.random.Generator) -> Iterator[Shot]:
    height, width = rendering.load(landmark.source).shape[:2]
    closest = closest_span(width)
    for number, region in enumerate(landmark.regions, start=1):
        left, top, right, bottom = np.array(region) / 100 * [width, height, width, height]
        snug = max(right - left, (bottom - top) * WIDTH / HEIGHT)
        aim = Pose((left + right) / 2, (top + bottom) / 2, max(1.15 * snug, 1.1 * closest))
        side, lean = rng.choice([-1, 1], 2)

        pose = nudge(replace(aim, yaw=-12 * side, pitch=-10, roll=-3 * lean), 0.25, rng)
        foreground = OBSTRUCTED_QUERIES.get(f"{landmark.name}_{number}")
        query = Shot(pose, pick(FAIR_LIGHTS, rng), foreground, (left, top, right, bottom))
        yield query
        for _ in range(landmark.duplicates):
            yield replace(query, pose=nudge(pose, 0.6, rng), queried=None)

        # The camera backs away and walks round the landmark: neighbours match, the ends do not.
        for step in np.linspace(0, 1, landmark.chain_length) ** 0.5:
            span = closest * (1.1 * width / closest) ** step
            pose = replace(aim, span=span, yaw=side * (20 + 35 * step), roll=lean * 10 * step)
            foreground = pick(landmark.foregrounds, rng) if rng.random() < FOREGROUND_RATE else None
            defocus = rng.uniform(0.8, 2.2) if foreground else 0
            yield Shot(nudge(pose, 1, rng), pick(LIGHTS, rng), foreground, defocus=defocus)


def distractor_shots(source: str, rng: np.random.Generator) -> Iterator[Shot]:
    height, width = rendering.load(source).shape[:2]
    for span in np.geomspace(width, 1.3 * closest_span(width), VIEWS_PER_DISTRACTOR):
        pose = Pose(width * rng.uniform(0.15, 0.85), height * rng.uniform(0.25, 0.5), span)
        # Flower beds are close-ups: a signpost in front of them would be out of scale.
        foreground = None if source.startswith("flowers") else pick((*FOREGROUNDS, None), rng)
        yield Shot(nudge(pose, 1, rng), pick(FAIR_LIGHTS, rng), foreground)


def photograph(source: str, shot: Shot, path: Path, rng: np.random.Generator) -> View:
    """Write the shot to `path`, and return what it shows."""
    photo = rendering.load(source)
    to_source = frame(shot.pose, photo.shape[1], photo.shape[0])
    layer = shot.foreground(rng) if shot.foreground else np.zeros((HEIGHT, WIDTH, 4), np.float32)
    image = rendering.blur(rendering.warp(photo, to_source), shot.defocus)
    image = image * (1 - layer[..., 3:]) + layer[..., :3]

    # Tulips in colour before a black-and-white street would give the montage away.
    is_grey = np.array_equal(photo[..., 0], photo[..., 2])
    light = replace(shot.light, saturation=0, tint=(1, 1, 1)) if is_grey else shot.light
    image = rendering.relight(image, light, exposure=rng.uniform(0.95, 1.12))
    Image.fromarray((255 * image).round().astype(np.uint8)).save(path, quality=WEBP_QUALITY)
    return View(to_source, hidden=layer[..., 3] > 0.5)


def query_box(region: Box, view: View) -> Box:
    """The bounding box, in whole view pixels, of a region of the source."""
    outline = transform(corners(region), np.linalg.inv(view.to_source))
    outline = outline.clip(0, [WIDTH, HEIGHT]).round()
    (left, top), (right, bottom) = outline.min(axis=0), outline.max(axis=0)
    return left, top, right, bottom


def write_truth(prefix: Path, query: str, box: Box, views: dict[str, View]) -> None:
    lines: dict[str, list[str]] = {"good": [], "ok": [], "junk": []}
    for name, view in views.items():
        lines[grade(visible_share(views[query], box, view))].append(name)
    lines["query"] = [" ".join([query, *(f"{edge:.1f}" for edge in box)])]
    for kind, content in lines.items():
        Path(f"{prefix}_{kind}.txt").write_text("".join(f"{line}\n" for line in content))


def make_landmark(landmark: Landmark, photos: Path, truth: Path) -> None:
    rng = generator(landmark.name)
    shots = {
        f"{landmark.name}_{number:03}": shot
        for number, shot in enumerate(landmark_shots(landmark, rng), start=1)
    }
    views = {
        name: photograph(landmark.source, shot, photos / f"{name}.webp", rng)
        for name, shot in shots.items()
    }
    queries = {name: shot.queried for name, shot in shots.items() if shot.queried}
    for number, (name, region) in enumerate(queries.items(), start=1):
        box = query_box(region, views[name])
        write_truth(truth / f"{landmark.name}_{number}", name, box, views)


def make_distractors(name: str, sources: tuple[str, ...], photos: Path) -> None:
    rng = generator(name)
    shots = [(source, shot) for source in sources for shot in distractor_shots(source, rng)]
    for number, (source, shot) in enumerate(shots, start=1):
        photograph(source, shot, photos / f"{name}_{number:03}.webp", rng)


def main() -> None:
    parser = argparse.ArgumentParser(description="Make the bundled photos and their ground truth.")
    parser.add_argument("out", nargs="?", type=Path, default=Path(__file__).parents[1] / "assets")
    out = parser.parse_args().out
    if find_spec("mvtbdata") is None:
        parser.error("the source photos are missing: pip install mvtb-data==1.6.1")

    photos, truth = out / "photos", out / "groundtruth"
    # Views left over from other settings would be missing from the new ground truth.
    if photos.exists() or truth.exists():
        parser.error(f"remove {photos} and {truth} first, or choose another folder")
    photos.mkdir(parents=True)
    truth.mkdir()

    for landmark in LANDMARKS:
        make_landmark(landmark, photos, truth)
    for name, sources in DISTRACTORS.items():
        make_distractors(name, sources, photos)
    sizes = [path.stat().st_size for path in photos.iterdir()]
    print(f"Wrote {len(sizes)} photos ({sum(sizes) / 1e6:.1f} MB) to {photos}")


if __name__ == "__main__":
    main()
