"""Reading a vector file, with the files that name its rows and give its queries and truth."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from qe_demo.arrays import Array
from qe_demo.errors import UserError
from qe_demo.sources import row_order
from qe_demo.sources.annotations import NO_TRUTH, read_annotations
from qe_demo.sources.archives import READERS
from qe_demo.sources.benchmarks import is_indexed_truth, read_indexed_truth
from qe_demo.sources.columns import NamedColumns
from qe_demo.sources.formats.projector_files import starts_with_numbers
from qe_demo.sources.formats.shards import files_in, is_shard
from qe_demo.sources.headings import is_known
from qe_demo.sources.label_files import label_readings, read_label_file
from qe_demo.sources.label_tables import Table
from qe_demo.sources.names import NameIndex, has_photo_suffix
from qe_demo.sources.tables import Rows
from qe_demo.sources.values import as_column, as_text
from qe_demo.sources.vector_parts import Matrix, VectorFile
from qe_demo.sources.vector_source import VectorSource

LONGEST_USUAL_VECTOR = 4096
SUFFIXES = tuple(READERS)
BY_NAME = "Ground truth with names is matched by name, never by row order"


def holds_vectors(path: Path) -> bool:
    """Whether it is a file of a kind that holds vectors, or a folder of shards without photos."""
    if not path.is_dir():
        suffix = path.suffix.lower()
        return path.is_file() and suffix in SUFFIXES and (suffix != ".tsv" or _is_numbers(path))
    has_shards = False
    for file in files_in(path):
        if has_photo_suffix(file.name):
            return False
        has_shards = has_shards or is_shard(file)
    return has_shards


def read_vector_source(
    source: Path,
    truth: Path | str | None = None,
    names_file: Path | None = None,
    queries_file: Path | None = None,
    query_names_file: Path | None = None,
    *,
    array: str | None = None,
    query_array: str | None = None,
    label_column: str | None = None,
    level: int | None = None,
) -> VectorSource:
    """The options win over what the file itself holds."""
    file = VectorFile.open(source)
    items = file.matrix("vectors", array, other_than=None if queries_file else query_array)
    queries = _query_matrix(items, queries_file, query_array)
    labels_key = None if truth else items.labels_key(label_column)
    own_truth = {} if truth else _own_truth(items, queries, labels_key)
    truth = None if truth == NO_TRUTH else truth
    names: Any = (
        row_order.read_names(names_file, items.counts, has_labels=names_file == truth)
        if names_file
        else items.names()
    )
    query_names: Any = None
    if query_names_file:
        query_names = row_order.read_names(query_names_file, queries.counts if queries else ())
    elif queries:
        query_names = queries.names()

    ordered_table, readings = None, None
    if isinstance(truth, Path) and is_indexed_truth(truth):
        names, query_names = _benchmark_names(truth, items, queries, names, query_names)
    elif isinstance(truth, Path) and not truth.is_dir():
        readings = label_readings(truth)
        ordered_table, names = _in_row_order(truth, readings, items, names)
    if truth and names is None and not ordered_table:
        hint = " That can be the same table, if its rows are in the vectors' order."
        raise UserError(f"{BY_NAME}: give --names.{hint if readings else ''}")
    if ordered_table and queries:
        raise UserError(f"{truth} has no names, so it cannot give the queries their labels.")
    if truth and queries and query_names is None:
        raise UserError(f"{BY_NAME}: give --query-names.")

    labels = ordered_table.lines if ordered_table else own_truth.get("labels")
    vectors, query_rows = _in_rows(items, queries, names, labels)
    read = VectorSource.of(vectors, names, queries=query_rows, query_names=query_names, **own_truth)
    if ordered_table:
        assert isinstance(truth, Path)
        read = read.judged_by(
            row_order.labels_in_row_order(truth, ordered_table, read.names, label_column)
        )
    elif truth:
        known = [*dict.fromkeys([*read.names, *read.queries])]
        if isinstance(truth, Path) and readings:  # a large table is read only once
            read = read.judged_by(read_label_file(truth, readings, NameIndex(known), label_column))
        else:
            read = read.judged_by(read_annotations(truth, known, label_column, level))
    columns, pictures = NamedColumns(read.names, items.columns(labels_key)), items.pictures()
    remarks = file.remarks() + (queries.file.remarks() if queries and queries_file else [])
    return replace(read, remarks=remarks, columns=columns, pictures=pictures)


def _is_numbers(path: Path) -> bool:
    try:
        return starts_with_numbers(path)
    except UserError:
        return False


def _query_matrix(items: Matrix, queries_file: Path | None, asked: str | None) -> Matrix | None:
    file = VectorFile.open(queries_file) if queries_file else items.file
    if not (queries_file or asked or file.key("queries") not in (None, items.key)):
        return None
    if queries_file and not asked and not file.key("queries") and items.key in file.arrays:
        asked = items.key
    found = file.matrix("queries", asked, other_than=None if queries_file else items.key)
    is_beside_items = not queries_file or file.key("queries") or file.key("query_names")
    return replace(found, prefix="query_" if is_beside_items else "")


def _own_truth(items: Matrix, queries: Matrix | None, labels_key: str | None) -> dict[str, Any]:
    """Masks, or labels with or without cameras, or else coordinates."""
    file = items.file
    if queries and file.key("relevant"):
        return {part: file.take(file.key(part)) for part in ("relevant", "ignored")}
    keys = {"labels": labels_key, "cameras": items.cameras_key()}
    of_queries = {}
    if queries and labels_key:
        for part, key in keys.items():
            own = (key and queries.like(items, key)) or queries.file.key(f"query_{part}")
            found = queries.file.take(own) if own else file.take(file.key(f"query_{part}"))
            of_queries[f"query_{part}"] = found
    if not labels_key or (queries and of_queries["query_labels"] is None):
        parts = ["coordinates", "query_coordinates"] if queries else ["coordinates"]
        return {part: file.take(file.key(part)) for part in parts}
    return {part: file.take(key) for part, key in keys.items()} | of_queries


def _benchmark_names(
    truth: Path, items: Matrix, queries: Matrix | None, names: Any, query_names: Any
) -> tuple[Any, Any]:
    """A gnd file numbers its photos, and vectors without names go by those numbers."""
    benchmark, database = read_indexed_truth(truth)
    topics = [topic.name for topic in benchmark.topics]
    if names is None and len(database) in items.counts and (queries or not benchmark.held_out):
        names = database
        if not (items.file.is_matlab and items.key == "X"):  # revisitop's format defines that
            items.file.guesses.append(f"The vectors are taken to be in the order of {truth.name}.")
    if query_names is None and queries and len(topics) in queries.counts:
        query_names = topics if names is database or queries.key == "Q" else None
    return names, query_names


def _in_row_order(
    truth: Path, readings: list[Rows], items: Matrix, names: Any
) -> tuple[Table | None, Any]:
    """The label table, if it goes by the vectors' order; and the names, which it may bring."""
    if all(_has_only_headings(rows) for rows in readings):
        raise UserError(f"{truth} holds no labels: it is empty, or has only headings.")
    counts = items.counts if names is None else [_count(names)]
    listed = None if names is None else [*map(as_text, as_column(names, "names"))]
    table = row_order.table_of(truth, readings, counts)
    if not table:
        row_order.check_count(truth, readings, counts[0], listed)
        return None, names
    is_the_projectors = truth.suffix.lower() == ".tsv" and (
        "meta" in truth.stem.lower() or items.file.path.suffix.lower() == ".tsv"
    )
    if is_the_projectors and names is None:
        named = row_order.names_in(table)
        return table, named and named.cells
    return None if row_order.has_names(table, listed) else table, names


def _has_only_headings(rows: Rows) -> bool:
    return len(rows) == 1 and all(any(map(is_known, row)) for row in rows.values())


def _in_rows(
    items: Matrix, queries: Matrix | None, names: Any, labels: Any
) -> tuple[Array, Array | None]:
    """The vectors and the queries, each in a row."""

    def turned(file: VectorFile, matrix: Array, what: str) -> Array:
        rows, columns = matrix.shape
        file.guesses.append(
            f"The {what} in {file.path.name} are {rows:,} x {columns:,}, and were transposed: "
            f"each of the {columns:,} columns is one."
        )
        return matrix.T

    vectors, query_rows = items.load(), queries.load() if queries else None
    if is_in_columns := _is_in_columns(items, vectors, query_rows, names, labels):
        vectors = turned(items.file, vectors, "items")
    if queries and query_rows is not None and len(queries.counts) == 2:
        fits_rows, fits_columns = (side == vectors.shape[1] for side in query_rows.shape[::-1])
        if fits_columns and (is_in_columns or not fits_rows):
            query_rows = turned(queries.file, query_rows, "queries")
    return vectors, query_rows


def _is_in_columns(
    items: Matrix, vectors: Array, queries: Array | None, names: Any, labels: Any
) -> bool:
    """MATLAB keeps items in columns. A count of names or labels, or the queries, can tell."""
    (rows, columns), file, path = vectors.shape, items.file, items.file.path
    what, listed = ("labels", labels) if names is None else ("names", names)
    count = None if listed is None else _count(listed)
    if count is not None and count not in items.counts:
        raise UserError(f"There are {count} {what}, but {path} is {rows} x {columns}.")
    if len(items.counts) == 1:
        return False
    if count is not None and rows != columns:
        return count == columns
    if queries is not None:
        agree_in_rows, agree_in_columns = columns == queries.shape[1], rows == len(queries)
        if agree_in_rows or agree_in_columns:
            return agree_in_columns and (file.is_matlab or not agree_in_rows)
    if columns > max(rows, LONGEST_USUAL_VECTOR):
        raise UserError(
            f"{path} is {rows} x {columns}, so its items may be in columns. "
            "Give --names, whose count settles it."
        )
    if columns > rows or (columns == rows and file.is_matlab):
        file.guesses.append(
            f"{path.name} is {rows:,} x {columns:,}, and each row is taken as an item."
        )
    return False


def _count(listed: Any) -> int:
    """Of a list, of a row or a column of an array, or of the rows of a one-hot table."""
    return len(listed) if isinstance(listed, list) else len(np.atleast_1d(listed.squeeze()))
