"""Files that were dropped on the page. A browser gives their contents, and not where they lie."""

import hashlib
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from qe_demo.errors import UserError
from qe_demo.places import data_folder
from qe_demo.sources.names import has_photo_suffix
from qe_demo.sources.unpacking import plain_parts
from qe_demo.sources.values import as_text
from qe_demo.sources.vector_files import holds_vectors
from qe_demo.storage.contents import Recipe

PHOTOS, SHARDS = "Dropped photos", "Dropped shards"
TRUTH_SUFFIXES = (".csv", ".tsv", ".jsonl", ".xlsx", ".parquet", ".pkl", ".txt")
LONGEST_NAME = 200  # bytes; file systems take 255


class Drop:
    """Dropped files. Until they are `kept`, they lie in a temporary folder that goes with this."""

    def __init__(self, files: Iterable[tuple[str, bytes | memoryview]]) -> None:
        self._temporary = TemporaryDirectory(prefix="qe-demo-")
        self.folder = Path(self._temporary.name).resolve()
        files, fingerprints = list(files), []
        try:
            for (name, data), folders in zip(files, _sub_folders(files), strict=True):
                path = self._free_path(name, folders)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
                place = "/".join([*folders, path.name])
                fingerprints.append((place, hashlib.sha256(data).hexdigest()))
            self._gather_shards()
        except OSError as error:
            raise UserError(f"Could not store the files: {error.strerror or error}.") from error
        # Named by its contents, so that the same files again are the same source.
        self.home = _homes() / hashlib.sha256(ascii(sorted(fingerprints)).encode()).hexdigest()[:12]

    def as_photos(self) -> Recipe:
        """A guess at each file's part, for the user to correct."""
        return Recipe(self.named(PHOTOS), truth=_truth_among(self._others()))

    def as_embeddings(self) -> Recipe:
        files = self._others()
        largest = max(filter(holds_vectors, files), key=lambda p: p.stat().st_size, default=None)
        source = self.named(SHARDS) or largest
        others = [path for path in files if path != source]
        lists = (path for path in others if path.suffix.lower() == ".txt")
        names = next((path for path in lists if not _says_labels(path)), None)
        truth = _truth_among([path for path in others if path != names])
        return Recipe(source, truth=truth, names=names, photos=self.named(PHOTOS))

    def named(self, name: str) -> Path | None:
        return next((path for path in self.folder.iterdir() if path.name == name), None)

    def unused(self, recipe: Recipe) -> list[str]:
        used = paths_of(recipe).values()
        return sorted(path.name for path in self.folder.iterdir() if path not in used)

    def by_name(self, message: object) -> str:
        """Without the temporary folder, which means nothing to the user."""
        return str(message).replace(f"{self.folder}{os.sep}", "")

    def at_home(self, recipe: Recipe) -> Recipe:
        """With the paths that its files have once they are kept."""
        inside = {name: p for name, p in paths_of(recipe).items() if p.is_relative_to(self.folder)}
        moved = {name: self.home / path.relative_to(self.folder) for name, path in inside.items()}
        return replace(recipe, **moved)  # type: ignore[arg-type]

    def kept(self, recipe: Recipe) -> Recipe:
        if self.at_home(recipe) != recipe and not self.home.exists():
            draft = self.home.with_suffix(".draft")
            try:
                shutil.copytree(self.folder, draft, dirs_exist_ok=True)
                draft.rename(self.home)
            except OSError as error:
                shutil.rmtree(draft, ignore_errors=True)
                raise UserError(f"Could not copy the files to {_homes()}: {error}") from error
        return self.at_home(recipe)

    def _gather_shards(self) -> None:
        """Vector files whose names differ only in a number are one source."""
        series = defaultdict(list)
        for path in filter(holds_vectors, self._others()):
            series[re.sub(r"\d+", "0", path.name)].append(path)
        if len(shards := max(series.values(), key=len, default=[])) > 1:
            (self.folder / SHARDS).mkdir()
            for path in shards:
                path.rename(self.folder / SHARDS / path.name)

    def _others(self) -> list[Path]:
        return sorted(path for path in self.folder.iterdir() if path.is_file())

    def _free_path(self, name: str, folders: list[str]) -> Path:
        """Two cameras both have an IMG_1.JPG, and some disks take no notice of letter case."""
        *_, last = "file", *plain_parts(as_text(name))
        file = Path(_storable(last))
        stem = file.stem.encode()[:LONGEST_NAME].decode(errors="ignore")
        folder = (
            self.folder.joinpath(PHOTOS, *folders) if has_photo_suffix(file.name) else self.folder
        )
        stems = (f"{stem} ({number})" if number > 1 else stem for number in count(1))
        paths = (folder / f"{each}{file.suffix[:20]}" for each in stems)
        return next(
            path for path in paths if not path.exists() and path.name not in (PHOTOS, SHARDS)
        )


def paths_of(recipe: Recipe) -> dict[str, Path]:
    return {name: value for name, value in vars(recipe).items() if isinstance(value, Path)}


def home_of(path: Path) -> Path | None:
    """The folder of kept files that this lies in, if it does."""
    return next((folder for folder in path.parents if folder.parent == _homes()), None)


def copies_used_by(recipes: Iterable[Recipe | None]) -> set[Path]:
    """The folders of kept files that these recipes read."""
    paths = (path for recipe in recipes if recipe for path in paths_of(recipe).values())
    return set(filter(None, map(home_of, paths)))


def remove_copies(copies: Iterable[Path]) -> None:
    for folder in copies:
        shutil.rmtree(folder, ignore_errors=True)


def _sub_folders(files: list[tuple[str, bytes | memoryview]]) -> list[list[str]]:
    """Of each photo, below the folder that was dropped. Only a plain relative path has any."""
    photos = {name: name.split("/") for name, _ in files if has_photo_suffix(name)}
    folders = {name: parts[:-1] for name, parts in photos.items() if parts == plain_parts(name)}
    is_one_folder = len({tuple(parts[:1]) for parts in folders.values()}) == 1
    return [
        [_storable(as_text(part)) for part in folders.get(name, [])[is_one_folder:]]
        for name, _ in files
    ]


def _storable(name: str) -> str:
    return re.sub(r'[\0-\x1f*?"<>|]', "_", name)


def _homes() -> Path:
    return (data_folder() / "dropped").resolve()


def _truth_among(files: list[Path]) -> Path | None:
    tables = [path for path in files if path.suffix.lower() in TRUTH_SUFFIXES]
    return next(iter([*filter(_says_labels, files), *tables]), None)


def _says_labels(path: Path) -> bool:
    return bool(re.search("label|class|truth|gnd|metadata", path.stem, re.IGNORECASE))
