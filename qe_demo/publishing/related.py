"""Every item's related items, written a block at a time, so that memory stays small."""

import csv
import secrets
from collections.abc import Callable, Iterable, Iterator
from itertools import count, repeat
from pathlib import Path

from qe_demo.collection.collection import Collection
from qe_demo.errors import NothingToMatchError, UserError
from qe_demo.evaluation.sheets import inert_cells
from qe_demo.progress import track
from qe_demo.rerank.method import Method, Result, checked_top
from qe_demo.rerank.methods import choose
from qe_demo.search.threads import first_alone

HEADINGS = ("item", "rank", "related", "score")
BLOCK_ITEMS, BLOCK_ROWS = 2048, 200_000  # the most that are held at a time

Row = tuple[str, int, str, float]


def write_related(
    collection: Collection, out: Path, method: str | Method | None, top: int, replace: bool = False
) -> None:
    """The file appears only once it is whole."""
    writer = WRITERS.get(out.suffix.lower())
    if not writer:
        raise UserError(f"{out.name} must end in {' or '.join(WRITERS)}.")
    if out.exists() and not replace:
        raise UserError(f"{out} exists. Choose another name, or add --replace.")
    if not out.parent.is_dir():
        raise UserError(f"The folder {out.parent} does not exist.")
    checked_top(top)
    draft = out.with_name(f".{out.name}.{secrets.token_hex(4)}")
    try:
        writer(draft, _blocks(collection, choose(method or collection.default_method), top))
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)


def _blocks(collection: Collection, method: Method, top: int) -> Iterator[list[Row]]:
    size = max(min(BLOCK_ITEMS, BLOCK_ROWS // top), 1)
    for start in track(range(0, len(collection), size), "Finding related items", unit="block"):
        items = range(len(collection))[start : start + size]
        yield [
            row
            for item, result in _results(collection, items, method, top)
            for row in zip(
                repeat(collection.names[item]), count(1), result.names, result.scores.tolist()
            )
        ]


def _results(
    collection: Collection, items: range, method: Method, top: int
) -> Iterable[tuple[int, Result]]:
    """A photo without features has no related items. It would fail a batch, so each goes alone."""
    if not collection.index.has_local_features:
        return zip(items, collection.search_batch(items, method, top), strict=True)

    def searched(item: int) -> tuple[int, Result] | None:
        try:
            return item, collection.search(item, method, top)
        except NothingToMatchError:
            return None

    return filter(None, first_alone(searched, items, method.is_thread_safe))


def _write_csv(path: Path, blocks: Iterable[list[Row]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(HEADINGS)
        for rows in blocks:
            table.writerows(map(inert_cells, rows))


def _write_parquet(path: Path, blocks: Iterable[list[Row]]) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    schema = pa.schema(zip(HEADINGS, ("string", "int32", "string", "float64"), strict=True))
    with parquet.ParquetWriter(path, schema) as file:
        for rows in filter(None, blocks):
            file.write_table(pa.table(list(zip(*rows, strict=True)), schema=schema))


WRITERS: dict[str, Callable[[Path, Iterable[list[Row]]], None]] = {
    ".csv": _write_csv,
    ".parquet": _write_parquet,
}
