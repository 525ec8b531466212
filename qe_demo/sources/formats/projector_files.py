"""The Embedding Projector's vectors: a line of numbers for each, with tabs between."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from qe_demo.arrays import Array, Scratch
from qe_demo.sources.files import reading
from qe_demo.sources.formats.nested import UNNAMED
from qe_demo.sources.formats.stored import Archive, StoredArray, rows_per_block
from qe_demo.sources.headings import heads_names, heads_row_numbers, is_known

NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE | re.ASCII)
NOT_NUMBERS = "its lines must be numbers with tabs between them"


def read_tsv(path: Path) -> Archive:
    """Also with a line of headings, and with names or row numbers in the first column."""
    _, first_line = next(_lines(path), (0, ""))
    if len(first := _cells(first_line)) < 2:
        raise ValueError(NOT_NUMBERS if first else "it is empty")
    headings = first if _are_headings(first) else []
    if misplaced := [heading for heading in headings[1:] if is_known(heading)]:
        raise ValueError(f"its column {misplaced[0]!r} is no part of a vector")

    def body() -> Iterator[tuple[int, str]]:
        return islice(_lines(path), bool(headings), None)

    starts = [_cells(line, splits=1)[0] for _, line in body()]
    if not starts:
        raise ValueError(NOT_NUMBERS)
    is_headed = bool(headings) and (heads_row_numbers(headings[0]) or is_known(headings[0]))
    has_names = is_headed or _are_names(starts, [] if headings else first[1:])
    if len(first) - has_names < 2:
        raise ValueError(NOT_NUMBERS)
    vectors, lines = np.empty((len(starts), len(first) - has_names), np.float32), body()
    step = rows_per_block(vectors.shape)
    for row in range(0, len(vectors), step):
        vectors[row : row + step] = _numbers(dict(islice(lines, step)), len(first), has_names)
    arrays = {UNNAMED: StoredArray.of(vectors.view(Scratch)).in_rows()}
    if has_names:
        is_label = headings and is_known(headings[0]) and not heads_names(headings[0])
        key = headings[0] if is_label else "names"
        arrays[key] = StoredArray.of(np.array(starts))
    return arrays


def starts_with_numbers(path: Path) -> bool:
    """Whether a .tsv file holds vectors, and not a table of texts or labels."""
    with reading(path, "text"):
        rows = [_cells(line)[1:] for _, line in islice(_lines(path), 2)]
    return bool(rows) and len(rows[-1]) > 1 and all(map(NUMBER.fullmatch, rows[-1]))


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """Those that hold something, by their numbers, and with tabs between their cells."""
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            if not line.isspace():
                yield number, line.rstrip() if "\t" in line else "\t".join(line.split())


def _cells(line: str, splits: int = -1) -> list[str]:
    return [cell.strip(' "') for cell in line.split("\t", splits)] if line else []


def _numbers(lines: dict[int, str], width: int, has_names: bool) -> Array:
    """A row for each line. Arrow parses numbers several times faster than Python or NumPy."""
    import pyarrow as pa
    import pyarrow.compute as pc

    for number, line in lines.items():
        if (count := line.count("\t") + 1) != width:
            raise ValueError(f"line {number} has {count} cells, and the first has {width}")
    texts = [line.partition("\t")[2] if has_names else line for line in lines.values()]
    cells = pc.ascii_trim(pc.split_pattern(texts, "\t").flatten(), ' "')
    try:
        return cells.cast(pa.float32()).to_numpy().reshape(len(lines), -1)
    except pa.ArrowInvalid as error:
        for number, text in zip(lines, texts, strict=True):
            if odd := [cell for cell in _cells(text) if not NUMBER.fullmatch(cell)]:
                problem = f"line {number}: {odd[0][:60]!r} is not a number such as -0.25"
                raise ValueError(problem) from error
        raise


def _are_names(starts: list[str], beside: list[str]) -> bool:
    """Words are, and distinct whole numbers that count the rows or stand beside fractions."""
    if all(map(str.isdecimal, starts)) and len(set(starts)) == len(starts) > 1:
        return max(map(int, starts)) <= len(starts) or any("." in cell for cell in beside)
    return 2 * sum(not NUMBER.fullmatch(start) for start in starts) > len(starts)


def _are_headings(cells: list[str]) -> bool:
    """pandas heads the columns of a bare matrix 0, 1, ..."""
    counted = [*map(str, range(len(cells)))]
    return cells == counted or cells[1:] == counted[:-1] or not any(map(NUMBER.fullmatch, cells))
