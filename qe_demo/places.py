"""Where things are kept."""

import os
from pathlib import Path

from platformdirs import user_data_path

MANIFEST = "qe-demo.json"  # the file that makes a folder a collection

_package = Path(__file__).parent
HOME = _package / "home" if (_package / "home").is_dir() else _package.parent  # wheel or checkout
BUNDLED = HOME / "assets" / "collection"


def data_folder() -> Path:
    return Path(os.environ.get("QE_DEMO_DATA") or user_data_path("qe-demo", appauthor=False))


def library() -> Path:
    """The collections that the app offers without being told."""
    return data_folder() / "collections"


def downloads() -> Path:
    return (data_folder() / "downloads").resolve()


def in_the_library() -> list[Path]:
    return sorted(manifest.parent for manifest in library().glob(f"*/{MANIFEST}"))


def collection_at(given: Path) -> Path:
    """A bare name may be one in the library, unless a file or collection here has that name."""
    named = library() / given.name
    is_a_name = len(given.parts) == 1 and (named / MANIFEST).is_file()
    is_here = given.is_file() or (given / MANIFEST).is_file()
    return named if is_a_name and not is_here else given
