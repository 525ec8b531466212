"""Class labels, from a CSV file or from the names of sub-folders."""

import csv
import io
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from qe_demo.errors import UserError
from qe_demo.sources.files import read_text, reading
from qe_demo.sources.names import NameIndex, folded

NAME_HEADINGS = {"name", "file", "filename", "file name", "file_name", "path", "image", "photo"}
LABEL_HEADINGS = {"label", "labels", "class", "category", "landmark"}

Rows = dict[int, list[str]]  # line number: cells


def labels_from_folders(names: Sequence[str]) -> dict[str, str]:
    labels = {name: name.rpartition("/")[0] for name in names if "/" in name}
    if not labels:
        raise UserError("There are no sub-folders to take labels from.")
    return labels


def read_labels(path: Path, index: NameIndex) -> dict[str, str]:
    """Each name's label. Names that the index lacks are kept as written, to be reported."""
    rows, name_column = _find_names(path, index)
    above = list(takewhile(lambda n: not index.candidates(rows[n][name_column]), rows))
    heading_line = next((n for n in above if _is_heading(rows[n])), 0)
    rows, headings = {n: rows[n] for n in rows if n > heading_line}, rows.get(heading_line, [])
    named = [row for row in rows.values() if index.candidates(row[name_column])]
    label_column = _label_column(path, named, headings, name_column)

    labels: dict[str, str] = {}
    for line, row in rows.items():
        if "\n" in row[name_column] + row[label_column]:
            raise UserError(f"{path}, line {line}: a quotation mark is not closed.")
        name, label = row[name_column], " ".join(row[label_column].split())
        if not name or not label or row == headings:
            continue
        item = index.find(name)
        name = name if item is None else index.names[item]
        if folded(labels.setdefault(name, label)) != folded(label):
            raise UserError(
                f"{path}, line {line}: {name!r} already has the label {labels[name]!r}."
            )
    return labels


def _find_names(path: Path, index: NameIndex) -> tuple[Rows, int]:
    """The delimiter and column that find the most items, so that neither has to be guessed."""
    text = read_text(path)
    with reading(path, "CSV"):
        tables = [_rows(text, delimiter) for delimiter in ",;\t|" if delimiter in text]

    def found(choice: tuple[Rows, int]) -> int:
        rows, column = choice
        return len({item for row in rows.values() for item in index.candidates(row[column])})

    columns = [(rows, c) for rows in tables for c in range(max(map(len, rows.values()), default=0))]
    headed = [c for c in columns if any(_heads_names(row, c[1]) for row in c[0].values())]
    best = max(headed or columns, key=found, default=None)
    if best is None or not found(best):
        raise UserError(
            f"{path} names none of the items. It needs a column of names such as "
            f"{index.names[0]!r} and a column of labels."
        )
    return best


def _rows(text: str, delimiter: str) -> Rows:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = {line: [cell.strip() for cell in row] for line, row in enumerate(reader, 1)}
    width = max(map(len, rows.values()))
    return {line: row + [""] * (width - len(row)) for line, row in rows.items() if any(row)}


def _is_heading(row: list[str]) -> bool:
    words = {folded(cell) for cell in row if cell}
    return len(words) > 1 and bool(words & (NAME_HEADINGS | LABEL_HEADINGS))


def _heads_names(row: list[str], column: int) -> bool:
    return folded(row[column]) in NAME_HEADINGS and any(folded(c) in LABEL_HEADINGS for c in row)


def _label_column(path: Path, rows: list[list[str]], headings: list[str], name_column: int) -> int:
    filled = [c for c in range(len(rows[0])) if c != name_column and any(row[c] for row in rows)]
    if headings and (unheaded := [c for c in filled if c > name_column and not headings[c]]):
        row = next(row for row in rows if row[unheaded[0]])
        raise UserError(f"{path}: the row of {row[name_column]!r} has more cells than headings.")
    headed = [c for c in filled if headings and folded(headings[c]) in LABEL_HEADINGS]
    if len(headed or filled) != 1:
        raise UserError(f"{path} needs exactly one column of labels. Head it 'label'.")
    return (headed or filled)[0]
