import io
import subprocess
import sys
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import numpy as np

from qe_demo import Collection
from qe_demo.places import HOME

PHOTOS = HOME / "assets" / "photos"
FIXTURES = Path(__file__).with_name("fixtures")
FEW_FEATURES = "asmk:200"  # a quick descriptor, for tests that are not about how well it ranks
COMMAND = [sys.executable, "-m", "qe_demo"]


def clustered(count, classes=12, length=16, seed=0):
    """Classes of different spread, so that densities differ."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % classes
    spread = np.linspace(0.5, 1.0, classes)[labels, None]
    rows = random.normal(size=(classes, length))[labels] + spread * random.normal(
        size=(count, length)
    )
    return rows.astype(np.float32), labels


def encoded(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def run(*arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, encoding="utf-8", stdin=subprocess.DEVNULL, **options
    )


def assert_same(first, second):
    """Every array and value of two collections, or of two parts of them."""
    if isinstance(first, Collection):
        # What the last update changed is its history, and no part of what it holds.
        first, second = (
            replace(c.contents, origin=replace(c.origin, changes=None)) for c in (first, second)
        )
    if is_dataclass(first):
        for field in (field for field in fields(first) if field.compare):
            assert_same(getattr(first, field.name), getattr(second, field.name))
    elif isinstance(first, np.ndarray):
        assert np.array_equal(first, second)
    elif isinstance(first, list | tuple):
        assert len(first) == len(second)
        for pair in zip(first, second, strict=True):
            assert_same(*pair)
    else:
        assert first == second


def stretched(count, length=40):
    """Classes under a few loud axes that say nothing of them, as lighting is to pixels."""
    random = np.random.default_rng(0)
    labels = np.arange(count) % (count // 12)
    rows = random.normal(size=(count, length))[labels] + 0.5 * random.normal(size=(count, length))
    rows[:, :4] = 6 * random.normal(size=(count, 4))
    return rows.astype(np.float32), labels
