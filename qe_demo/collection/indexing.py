"""Indexing a photo folder or a vector file into a stored collection."""

import os
from pathlib import Path

from qe_demo.collection import store
from qe_demo.collection.collection import Collection
from qe_demo.collection.contents import Origin
from qe_demo.collection.from_photos import photo_contents
from qe_demo.collection.from_vectors import vector_contents
from qe_demo.collection.photo_batch import Job, PhotoBatch
from qe_demo.errors import UserError
from qe_demo.places import MANIFEST
from qe_demo.search.describing import describer_named
from qe_demo.search.features import ASMK
from qe_demo.sources.annotations import FOLDERS, read_annotations
from qe_demo.sources.names import NameIndex
from qe_demo.sources.vector_source import VectorSource, read_vector_source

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
    given = None if not truth else str(truth) if truth in (FOLDERS, NO_TRUTH) else _path(truth)
    if not source.exists():
        raise UserError(f"{source} does not exist.")
    if source.is_dir():
        if names or photos or queries or query_names:
            raise UserError("--names, --photos and --queries are for vector files, not folders.")
        _index_photos(PhotoBatch(source, out / store.WORK, scheduler), out, given, descriptor)
    else:
        if descriptor:
            raise UserError("--descriptor is for photo folders; vectors are used as they are.")
        files = (_path(file) if file else None for file in (names, queries, query_names))
        vectors = read_vector_source(source, None if given == NO_TRUTH else given, *files)
        pictures = PhotoBatch(_path(photos), out / store.WORK, scheduler) if photos else None
        _index_vectors(vectors, pictures, out)
    return Collection.open(out)


def _index_photos(
    batch: PhotoBatch, out: Path, truth: Path | str | None, descriptor: str | None
) -> None:
    """Options that are not given stay as they were, if these are the same photos as before."""
    previous = _previous(out)
    if previous and batch.stamps.keys().isdisjoint(previous.names):
        previous = None
    before = previous.origin if previous else Origin()
    truth = truth or (FOLDERS if before.labels_from_folders else before.truth)
    annotations = read_annotations(None if truth == NO_TRUTH else truth, list(batch.stamps))
    batch.describer = describer_named(descriptor or before.descriptor or ASMK)
    if before.descriptor != batch.describer.name:
        previous = None
    batch.previous = previous.album if previous else None
    with store.writing(out):
        contents, allowance = photo_contents(batch, annotations, previous)
        origin = Origin(
            descriptor=batch.describer.name,
            truth=truth if isinstance(truth, Path) else None,
            labels_from_folders=truth == FOLDERS,
            photos_until_retraining=allowance,
            skipped=dict(sorted(batch.skipped.items())),
        )
        Collection(**contents, origin=origin).write(out)


def _index_vectors(source: VectorSource, batch: PhotoBatch | None, out: Path) -> None:
    wanted = [*source.names, *(topic.source for topic in source.annotations.topics)]
    files = _photo_files(batch, wanted) if batch else {}
    with store.writing(out):
        contents = vector_contents(*source)
        if batch:
            batch.describe([Job(file) for file in files.values()])
            album = batch.album({n: f for n, f in files.items() if f in batch.stamps})
            contents |= {"album": album, "origin": Origin(skipped=batch.skipped)}
        Collection(**contents).write(out)


def _photo_files(batch: PhotoBatch, names: list[str]) -> dict[str, str]:
    files = NameIndex(list(batch.stamps))
    found = {name: files.names[row] for name in names if (row := files.find(name)) is not None}
    if not found:
        raise UserError(f"No photo in {batch.folder} has an item's name, such as {names[0]!r}.")
    return found


def _previous(out: Path) -> Collection | None:
    try:
        return Collection.open(out) if (out / MANIFEST).is_file() else None
    except store.BrokenCollectionError:
        return None


def _path(path: PathLike) -> Path:
    return Path(path).expanduser().resolve()
