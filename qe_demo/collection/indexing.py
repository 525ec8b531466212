"""Indexing a photo folder or a vector file into a stored collection, or updating one."""

import dataclasses
import os
from functools import partial
from pathlib import Path
from typing import Any

from qe_demo.collection import same_source
from qe_demo.collection.collection import Collection
from qe_demo.collection.from_photos import photo_contents
from qe_demo.collection.from_vectors import (
    vector_changes,
    vector_contents,
    with_own_pictures,
    with_pictures,
)
from qe_demo.collection.inventory import Inventory
from qe_demo.collection.photo_batch import PhotoBatch
from qe_demo.errors import BrokenCollectionError, UserError
from qe_demo.search.deep import cannot_read_text
from qe_demo.search.describing import DEFAULT_DESCRIBER, describers_named, name_of_all
from qe_demo.sources.annotations import FOLDERS, NO_TRUTH, read_annotations
from qe_demo.sources.headings import NO_COLUMN
from qe_demo.sources.labels import checked_level
from qe_demo.sources.sighting_input import checked_radius, with_radius
from qe_demo.sources.text_queries import holds_texts, with_text_queries
from qe_demo.sources.vector_files import holds_vectors, read_vector_source
from qe_demo.sources.vector_source import VectorSource
from qe_demo.storage import store
from qe_demo.storage.contents import Contents, Recipe

PathLike = str | os.PathLike[str]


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
    array: str | None = None,
    query_array: str | None = None,
    label_column: str | None = None,
    level: int | None = None,
    radius: float | None = None,
    scheduler: str | None = None,
    prune: bool = False,
    replace: bool = False,
) -> Collection:
    """Build, resume or update a collection. On an update, what is not given stays as it was.

    Args:
        source: A folder of photos, a file of vectors, or a folder of shards. It is only read.
        out: The collection's folder: new, empty, or made from this source before.
        truth: A label file, Oxford-style ground truth, "folders" or "none".
        descriptor: How photos are described: "asmk" by default, "dinov2", "siglip", a model,
            or two joined by "+". For vectors, the model that made them.
        names: A text file that names the vectors, one on each line.
        photos: A folder of pictures to show for the vectors.
        queries: A file of separate query vectors, or a CSV of texts and labels.
        query_names: A text file that names those.
        array: The array or column that holds the vectors, where the source has several.
        query_array: The one that holds separate queries, in `queries` or else in the source.
        label_column: The column of `truth`, or else of the source, that holds the labels. With
            "none", a table only gives its other columns.
        level: With truth="folders", which folder of a path is the label: 1 is the top one.
            By default, and with 0, it is the whole path.
        radius: For ground truth with coordinates, the metres within which a photo is relevant.
        scheduler: The address of a Dask cluster that is to describe the photos.
        prune: Drop photos whose folder is empty, unreadable or a dangling link.
        replace: Build anew, whatever collection `out` holds.

    Returns:
        The collection. Its `origin` says what was skipped, guessed and changed.

    Example:
        >>> album = qe_demo.index("photos", "album", truth="folders")
    """
    source, out = _path(source), _path(out)
    asked = Recipe(
        source,
        descriptor,
        truth=str(truth) if truth in (FOLDERS, NO_TRUTH) else _path(truth) if truth else None,
        names=_path(names) if names else None,
        photos=_path(photos) if photos else None,
        queries=_path(queries) if queries else None,
        query_names=_path(query_names) if query_names else None,
        radius=checked_radius(radius),
        array=array,
        query_array=query_array,
        label_column=None if label_column is None else str(label_column),
        level=checked_level(level),
    )
    if not source.exists():
        raise UserError(f"{source} does not exist.")
    is_photos = source.is_dir() and not holds_vectors(source)
    has_query_vectors = query_names or query_array or (queries and not holds_texts(asked.queries))
    if is_photos and (names or photos or array or has_query_vectors):
        raise UserError(
            f"--names, --photos, --array and query vectors are for vector files, and {source} "
            "is taken as a folder of photos."
        )
    with store.writing(out):
        previous, remembered = (None, None) if replace else _earlier(out)
        update = Update(out, asked, previous, remembered, scheduler, prune)
        store.write(out, update.of_photos(source) if is_photos else update.of_vectors(source))
        return Collection.open(out)


@dataclasses.dataclass(frozen=True)
class Update:
    """One run of `index`. A damaged collection leaves its recipe, but no contents."""

    out: Path
    asked: Recipe
    previous: Contents | None
    remembered: Recipe | None
    scheduler: str | None
    prune: bool

    def of_photos(self, folder: Path) -> Contents:
        inventory, previous = Inventory.of(folder), self.previous
        if previous and not same_source.has_same_photos(previous, inventory):
            raise same_source.refusal(self.out, previous.origin.recipe)
        if previous and previous.album:
            inventory.follow(previous.album, self.prune)
        recipe = self._recipe()
        if self.asked.label_column and not recipe.truth:
            raise UserError("--label-column picks a column of a table, so give that with --truth.")
        describers = describers_named(recipe.descriptor or DEFAULT_DESCRIBER)
        if previous and self._is_gone(recipe.truth):
            annotations = previous.truth.by_name(previous.names)
        else:
            annotations = read_annotations(
                recipe.truth, inventory.photos, recipe.label_column, recipe.level
            )
            if recipe.queries and recipe.truth != NO_TRUTH:
                if not any(describer.reads_text for describer in describers):
                    raise cannot_read_text(name_of_all(describers))
                annotations = with_text_queries(annotations, inventory.photos, recipe.queries)
        work = self.out / store.WORK
        batches = [PhotoBatch(inventory, work, self.scheduler, each) for each in describers]
        contents = photo_contents(batches, annotations, previous)
        return self._finished(
            contents, dataclasses.replace(recipe, descriptor=name_of_all(describers))
        )

    def of_vectors(self, file: Path) -> Contents:
        previous, recipe = self.previous, self._recipe()
        if previous and not self._is_the_same_source(previous, file, recipe):
            raise same_source.refusal(self.out, previous.origin.recipe)
        is_gone = previous and self._is_gone(recipe.truth)
        without_truth = dataclasses.replace(recipe, truth=NO_TRUTH)
        source = read_vectors(file, without_truth if is_gone else recipe)
        is_dropped = recipe.truth == NO_TRUTH or recipe.label_column == NO_COLUMN
        if previous and source.annotations.kind == "none" and (is_gone or not is_dropped):
            source = _with_stored_truth(source, previous)
        contents = vector_contents(source, previous, recipe.descriptor)
        recipe = dataclasses.replace(recipe, descriptor=contents.origin.recipe.descriptor)
        if recipe.photos:
            inventory = Inventory.of(recipe.photos)
            if previous and previous.album and previous.origin.recipe.photos:
                inventory.follow(previous.album, self.prune)
            batch = PhotoBatch(inventory, self.out / store.WORK, self.scheduler)
            contents = with_pictures(contents, batch)
        elif source.pictures:
            contents = with_own_pictures(contents, source, file)
        return self._finished(contents, recipe)

    def _recipe(self) -> Recipe:
        """What was asked for, and for the rest what is remembered."""
        before, source = self.remembered or Recipe(), self.asked.source
        assert source
        if not self.previous and before.source not in (None, source):
            raise same_source.refusal(self.out, before)
        given = {name: value for name, value in vars(self.asked).items() if value is not None}
        followed: dict[str, Any] = {
            name: _moved_along(value, before.source, source)
            for name, value in vars(before).items()
            if isinstance(value, Path) and before.source
        }
        recipe = dataclasses.replace(before, **followed | given)
        if self.asked.level and recipe.truth != FOLDERS:
            raise UserError("--level picks the folder that is the label, so give --truth folders.")
        return recipe

    def _is_gone(self, truth: Path | str | None) -> bool:
        return isinstance(truth, Path) and not self.asked.truth and not truth.exists()

    def _is_the_same_source(self, previous: Contents, file: Path, recipe: Recipe) -> bool:
        if not previous.origin.imported:
            return False
        if previous.origin.recipe.source == file:
            return True
        try:
            truth, column = self.asked.truth, self.asked.label_column
            rows = read_vectors(
                file, dataclasses.replace(recipe, truth=truth, label_column=column)
            ).rows
        except UserError:  # the remembered files do not fit, so let the file speak for itself
            rows = read_vectors(file, self.asked).rows
        return same_source.has_same_vectors(previous, rows)

    def _finished(self, contents: Contents, recipe: Recipe) -> Contents:
        remarks = list(contents.origin.remarks)
        if self._is_gone(recipe.truth):
            remarks.append(
                f"{Path(str(recipe.truth)).name} is gone, so the ground truth is kept as it was."
            )
        origin = dataclasses.replace(contents.origin, recipe=recipe, remarks=remarks)
        truth = with_radius(contents.truth, recipe.radius)
        return dataclasses.replace(contents, origin=origin, truth=truth)


def _earlier(out: Path) -> tuple[Contents | None, Recipe | None]:
    try:
        contents, _ = store.read(out)
    except BrokenCollectionError:
        return None, store.salvaged_recipe(out)
    return contents, contents.origin.recipe


def read_vectors(file: Path, recipe: Recipe) -> VectorSource:
    read = partial(
        read_vector_source,
        file,
        recipe.truth,
        recipe.names,
        array=recipe.array,
        query_array=recipe.query_array,
        label_column=recipe.label_column,
        level=recipe.level,
    )
    if not (recipe.queries and holds_texts(recipe.queries)):
        return read(recipe.queries, recipe.query_names)
    source = read()
    if source.annotations.kind == "none" and recipe.truth == NO_TRUTH:
        return source
    annotations = with_text_queries(source.annotations, source.names, recipe.queries)
    return dataclasses.replace(source, annotations=annotations, queries={})


def _with_stored_truth(source: VectorSource, previous: Contents) -> VectorSource:
    """For ground truth whose file is gone, or was never known: it came from Python, say."""
    truth = previous.truth
    if truth.kind == "none" and not truth.topics and not truth.columns:
        return source
    changes = vector_changes(previous, source)
    are_numbered = source.names[0] == "0" and source.names[-1] == str(len(source.names) - 1)
    if changes.removed == len(previous.names) or (
        changes.changed and (are_numbered or truth.topics)
    ):
        raise UserError(
            "The collection's ground truth does not fit these names and vectors. "
            "Give --names and --truth again, or drop it with --truth none."
        )
    queries = {
        t.name: previous.parts[0].topic_descriptors[row] for row, t in enumerate(truth.topics)
    }
    return dataclasses.replace(source, annotations=truth.by_name(previous.names), queries=queries)


def _moved_along(path: Path, old_source: Path, new_source: Path) -> Path:
    """Where a remembered file is now, if it lay inside or beside a source that has moved."""
    for old, new in ((old_source, new_source), (old_source.parent, new_source.parent)):
        if path.is_relative_to(old) and (moved := new / path.relative_to(old)).exists():
            return moved if old is old_source or not path.exists() else path
    return path


def _path(path: PathLike) -> Path:
    return Path(path).expanduser().resolve()
