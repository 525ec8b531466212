"""Indexing a photo folder or a vector file into a stored collection."""

import os
from pathlib import Path
from typing import Any

from qe_demo.collection import store
from qe_demo.collection.collection import Collection
from qe_demo.collection.contents import Origin
from qe_demo.collection.darkroom import Darkroom, Job
from qe_demo.collection.from_photos import photo_contents
from qe_demo.collection.from_vectors import read_vector_source, vector_contents
from qe_demo.errors import UserError
from qe_demo.places import MANIFEST
from qe_demo.search.describing import describer_named
from qe_demo.search.features import ASMK
from qe_demo.sources.annotations import FOLDERS, read_annotations
from qe_demo.sources.names import NameIndex

PathLike = str | os.PathLike[str]
NO_TRUTH = "none"


def index(
    source: PathLike,
    out: PathLike,
    *,
    truth: PathLike | None = None,
    descriptor: str | None = None,
    names: PathLike | None = None,
    photos: PathLike | None = None,
    queries: PathLike | None = None,
    query_names: PathLike | None = None,
    scheduler: str | None = None,
) -> Collection:
    """Build, resume or update the collection in `out`. The options are those of `qe-demo index`."""
    source, out = _path(source), _path(out)
    if truth and truth not in (FOLDERS, NO_TRUTH):
        truth = _path(truth)
    if not source.exists():
        raise UserError(f"{source} does not exist.")
    if not source.is_dir():
        if descriptor:
            raise UserError("--descriptor is for photo folders; vectors are used as they are.")
        files = [file and _path(file) for file in (names, queries, query_names, photos)]
        _index_vectors(source, out, None if truth == NO_TRUTH else truth, *files, scheduler)  # type: ignore[arg-type, call-arg]
    elif names or photos or queries or query_names:
        raise UserError("--names, --photos and --queries are for vector files, not photo folders.")
    else:
        _index_photos(source, out, truth, descriptor, scheduler)
    return Collection.open(out)


def _index_photos(
    source: Path, out: Path, truth: Any, descriptor: str | None, scheduler: str | None
) -> None:
    darkroom = Darkroom(source, out / store.WORK, None, scheduler=scheduler)
    previous = _previous(out)
    if previous and darkroom.stamps.keys().isdisjoint(previous.names):
        previous = None
    before = previous.origin if previous else Origin()
    truth = truth or (FOLDERS if before.labels_from_folders else before.truth)
    annotations = read_annotations(None if truth == NO_TRUTH else truth, list(darkroom.stamps))
    darkroom.describer = describer_named(descriptor or before.descriptor or ASMK)
    if before.descriptor != darkroom.describer.name:
        previous = None
    darkroom.previous = previous.album if previous else None
    with store.writing(out):
        contents, allowance = photo_contents(darkroom, annotations, previous)
        origin = Origin(
            descriptor=darkroom.describer.name,
            truth=truth if isinstance(truth, Path) else None,
            labels_from_folders=truth == FOLDERS,
            photos_until_retraining=allowance,
            skipped=dict(sorted(darkroom.skipped.items())),
        )
        Collection(**contents, origin=origin).write(out)


def _index_vectors(
    source: Path,
    out: Path,
    truth: Path | str | None,
    names: Path | None,
    queries: Path | None,
    query_names: Path | None,
    photos: Path | None,
    scheduler: str | None,
) -> None:
    rows, row_names, annotations, vectors = read_vector_source(
        source, truth, names, queries, query_names
    )
    wanted = [*row_names, *(topic.source for topic in annotations.topics)]
    darkroom = Darkroom(photos, out / store.WORK, None, scheduler=scheduler) if photos else None
    files = _photo_files(darkroom, wanted) if darkroom else {}
    with store.writing(out):
        contents = vector_contents(rows, row_names, annotations, vectors)
        if darkroom:
            darkroom.develop([Job(file) for file in files.values()])
            album = darkroom.album({n: f for n, f in files.items() if f in darkroom.stamps})
            contents |= {"album": album, "origin": Origin(skipped=darkroom.skipped)}
        Collection(**contents).write(out)


def _photo_files(darkroom: Darkroom, names: list[str]) -> dict[str, str]:
    files = NameIndex(list(darkroom.stamps))
    found = {name: files.names[row] for name in names if (row := files.find(name)) is not None}
    if not found:
        raise UserError(f"No photo in {darkroom.folder} has an item's name, such as {names[0]!r}.")
    return found


def _previous(out: Path) -> Collection | None:
    try:
        return Collection.open(out) if (out / MANIFEST).is_file() else None
    except store.BrokenCollectionError:
        return None


def _path(path: PathLike) -> Path:
    return Path(path).expanduser().resolve()
