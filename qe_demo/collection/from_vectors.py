"""Building a collection's contents from vectors."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from qe_demo.arrays import Array, Ragged
from qe_demo.collection.photo_batch import Crop, PhotoBatch
from qe_demo.errors import UserError
from qe_demo.progress import track
from qe_demo.search.dense import DenseIndex
from qe_demo.search.describing import (
    Described,
    Describer,
    describe,
    describe_query,
    describe_texts,
    describers_named,
)
from qe_demo.search.space import table_and_space
from qe_demo.search.threads import in_parallel
from qe_demo.sources.photos import Photo
from qe_demo.sources.vector_source import VectorSource
from qe_demo.storage.album import Album
from qe_demo.storage.contents import Changes, Contents, Origin, Recipe
from qe_demo.wording import counted


def vector_contents(
    source: VectorSource, previous: Contents | None = None, model: str | None = None
) -> Contents:
    """`model` names the describer that made the vectors."""
    describer = _checked_model(model, source.rows) if model else None
    rows, names, annotations = source.rows, source.names, source.annotations
    row_of = {name: row for row, name in enumerate(names)} if annotations.topics else {}
    of_items = (t for t in annotations.topics if t.source in row_of and not t.is_text)
    own = {topic.name: rows[row_of[topic.source]].copy() for topic in of_items}
    if held_out := [row_of[name] for name in annotations.held_out if name in row_of]:
        rows, names = np.delete(rows, held_out, 0), np.delete(names, held_out).tolist()
    if not names:
        raise UserError("Every vector is a query, so the database would be empty.")
    remarks = list(source.remarks)
    if any(t.box and t.name not in source.queries for t in annotations.topics):
        remarks.append("The queries' boxes are not applied: each is its whole photo's vector.")
    queries = {**own, **source.queries}
    if texts := [t.name for t in annotations.topics if t.is_text and t.name not in queries]:
        if not describer:
            raise UserError("Text queries need the model that made the vectors: give --descriptor.")
        queries |= zip(texts, describe_texts(describer, texts), strict=True)
    truth, index = annotations.resolve(names, set(queries)), DenseIndex.build(rows)
    changes = vector_changes(previous, VectorSource(rows, names)) if previous else None
    table, space = table_and_space(index)
    return Contents(
        names,
        index,
        table,
        truth,
        [Ragged.of([queries[topic.name] for topic in truth.topics])],
        origin=Origin(
            Recipe(descriptor=describer.name if describer else None),
            remarks=remarks,
            changes=changes,
            imported=True,
        ),
        space=space,
        source_columns=source.columns.for_items(names),
    )


def _checked_model(name: str, rows: Array) -> Describer:
    [describer, *others] = describers_named(name)
    if others or describer.has_local_features:
        raise UserError(
            f"For vectors, --descriptor names the one model that made them, not {name}."
        )
    probe = Photo(Image.linear_gradient("L").convert("RGB"), (256, 256))
    if (length := len(describe_query(describer, probe, None))) != rows.shape[1]:
        raise UserError(
            f"{name} makes vectors of {length} numbers, but these have {rows.shape[1]}."
        )
    return describer


def vector_changes(previous: Contents, source: VectorSource) -> Changes:
    before, old_row = previous.imported_vectors, {name: i for i, name in enumerate(previous.names)}
    assert before is not None
    pairs = [(old_row[name], row) for row, name in enumerate(source.names) if name in old_row]
    changed = sum(before[old].tobytes() != source.rows[new].tobytes() for old, new in pairs)
    return Changes(len(source.names) - len(pairs), changed, len(old_row) - len(pairs))


def with_pictures(contents: Contents, batch: PhotoBatch) -> Contents:
    """Give items and queries the photos of their names."""
    inventory = batch.inventory
    wanted = [*contents.names, *(topic.source for topic in contents.truth.topics)]
    found = inventory.photos_named(wanted)
    batch.describe([Crop(photo) for photo in found.values() if not inventory.is_unchanged(photo)])
    found = {name: photo for name, photo in found.items() if photo in inventory.files}
    if not found:
        raise inventory.lacks_names_like(contents.names[0])
    remarks = [*contents.origin.remarks, *inventory.remarks()]
    if bare := [name for name in contents.names if name not in found]:
        remarks.append(f"There is no picture for {counted(len(bare), 'item')}, such as {bare[0]}.")
    origin = replace(contents.origin, skipped=inventory.skipped, remarks=remarks)
    return replace(contents, album=batch.album(found), origin=origin)


def with_own_pictures(contents: Contents, source: VectorSource, file: Path) -> Contents:
    """Keep thumbnails of the pictures that a table holds. They have no files to go back to."""
    assert source.pictures
    outcomes = in_parallel(lambda data: describe(None, [(data or b"", None)])[0], source.pictures())
    outcomes = track(outcomes, "Reading pictures", len(source.names), "photo")
    pairs = zip(source.names, outcomes, strict=True)
    found = {name: outcome for name, outcome in pairs if isinstance(outcome, Described)}
    remarks = list(contents.origin.remarks)
    if bare := [name for name in source.names if name not in found]:
        count = counted(len(bare), "item")
        remarks.append(f"{file.name} has no readable picture for {count}, such as {bare[0]}.")
    album = Album(
        file,
        names=list(found),
        files=[""] * len(found),
        stamps=np.full((len(found), 2), -1),
        sizes=np.array([outcome.size for outcome in found.values()]),
        thumbnails=Ragged.of([outcome.thumbnail for outcome in found.values()]),
    )
    origin = replace(contents.origin, remarks=remarks)
    return replace(contents, album=album if found else None, origin=origin)
