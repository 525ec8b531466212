"""Ground truth from a table that someone typed or saved: labels, cameras or coordinates."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from qe_demo.errors import UserError
from qe_demo.sources import sighting_input
from qe_demo.sources.column_choice import check_filled, likeliest_labels, name_column, titled
from qe_demo.sources.columns import LABEL, Column, NamedColumns
from qe_demo.sources.files import read_lines
from qe_demo.sources.headings import NO_COLUMN, label_rank
from qe_demo.sources.label_tables import Cells, Table
from qe_demo.sources.labels import MINUS_ONE, NO_CLASS, check_one_each, label_annotations
from qe_demo.sources.names import NameIndex, folded
from qe_demo.sources.tables import Rows, is_typed_by_hand, read_tables
from qe_demo.sources.truth import Annotations
from qe_demo.sources.values import as_text
from qe_demo.wording import some

CUB_PATHS, CUB_LABELS = "images.txt", "image_class_labels.txt"
TYPED_BLANKS = NO_CLASS | {"NA", "N/A", "n/a", "#N/A", "NAN", "None", "null", "NULL"}
NO_NUMBER = TYPED_BLANKS.difference(MINUS_ONE)


def label_columns(path: Path) -> list[str]:
    """What `label_column` can be for this file, as far as that shows without the items' names."""
    tables = [Table.of(rows, NameIndex([])) for rows in label_readings(path)]

    def likelihood(table: Table) -> tuple[bool, bool, bool]:
        is_even = sum(all(column.cells) for column in table.columns) > 1
        return len(table.columns) > 1, any(c.holds_photos for c in table.columns), is_even

    columns = max(tables, key=likelihood).columns if tables else []
    return [c.title for c in columns if not (c.holds_photos or c.is_saved_index)]


def read_label_file(
    path: Path, readings: list[Rows], index: NameIndex, label_column: str | None = None
) -> Annotations:
    """Names that the index lacks are kept as written, to be reported."""
    tables = [Table.of(rows, index) for rows in readings]
    tables = [table for table in tables if len(table.columns) > 1] or tables
    # The reading that finds the most items, so that the delimiter need not be guessed.
    table = max(tables, key=lambda table: table.found, default=None)
    if table and label_column:
        candidates = [column for column in table.columns if column.title != label_column]
    else:
        candidates = table.columns if table else []
    names = name_column(path, candidates, index)
    if table and not names and (named := name_column(path, table.columns, index)):
        raise UserError(f"In {path}, {named} names the items, so it cannot hold the labels.")
    if not table or not names:
        first = next((row for row in zip(*(c.cells for c in candidates), strict=True)), ())
        seen = f" Its first row is {some(repr(cell[:60]) for cell in first)}." if first else ""
        raise UserError(
            f"{path} names none of the items. It needs a column of names such as "
            f"{index.names[0]!r} and a column of labels.{seen}"
        )
    others = [c for c in table.columns if c is not names and _is_filled_for_items(c, names)]
    return annotations_of(path, table, names, others, label_column)


def label_readings(path: Path) -> list[Rows]:
    """Each way in which the file could be a table."""
    # CUB and NABirds keep paths and labels in two files, which share the photos' ids.
    paths, labels = path.with_name(CUB_PATHS), path.with_name(CUB_LABELS)
    if path not in (paths, labels) or not (paths.is_file() and labels.is_file()):
        return read_tables(path)
    path_of = {line.split()[0]: line.split(maxsplit=1)[-1] for line in read_lines(paths)}
    pairs = enumerate(map(str.split, read_lines(labels)), 1)
    joined = {line: [path_of.get(id_, id_), " ".join(label)] for line, (id_, *label) in pairs}
    return [{0: ["path", "label"], **joined}, *read_tables(labels)]


def annotations_of(
    path: Path, table: Table, names: Cells, others: list[Cells], label_column: str | None
) -> Annotations:
    """The ground truth that `others` hold about `names`, and their other columns."""
    items = [names.index.spelling_of(name) if name else "" for name in names.cells]
    labels = None
    if label_column == NO_COLUMN and all(column.title != NO_COLUMN for column in others):
        annotations = Annotations()
    elif not label_column and (places := _places(path, table.lines, names, others)):
        annotations = places
    else:
        identities = _headed(sighting_input.IDENTITY_HEADINGS, others)
        cameras = identities and _headed(sighting_input.CAMERA_HEADINGS, others)
        check_filled(path, table, others, label_column)
        if label_column:
            labels = titled(path, others, label_column)
        else:
            labels = identities if identities and cameras else likeliest_labels(path, others, names)
        annotations = _labels(path, table, items, labels)
        if cameras and labels is identities:
            seen_by = dict(zip(items, cameras.cells, strict=True))
            annotations = sighting_input.with_cameras(annotations, seen_by)
            said = f"{cameras} holds cameras, so a match from the query's own is ignored"
            annotations = _saying(path, [said], annotations)
    kept = [column for column in others if not column.is_saved_index]
    is_headed_label = labels and labels.title.casefold() == LABEL
    if kept == [labels] or is_headed_label:  # the labels can be filtered by under that heading
        kept = [column for column in kept if column is not labels]
    remarks = list(table.remarks)
    if labels and (rest := [str(column) for column in kept if column is not labels]):
        remarks.append(f"the labels are in {labels}; other columns: {some(rest)}")
    columns = NamedColumns(items, {column.title: Column.of(column.cells) for column in kept})
    return replace(_saying(path, remarks, annotations), columns=columns)


def _labels(path: Path, table: Table, items: list[str], labels: Cells) -> Annotations:
    check_one_each(labels.cells, f"In {path}, {labels}")
    is_typed = is_typed_by_hand(path)
    spelling, merges = _one_spelling_each(labels.cells) if is_typed else ({}, [])
    by_name: dict[str, str] = {}
    for line, name, cell in zip(table.lines, items, labels.cells, strict=True):
        label = spelling.get(cell, cell)
        if is_typed and label.rfind('"') == 0 and label != '"':
            raise UserError(f"{path}, line {line}: a quotation mark is not closed.")
        if name and label and by_name.setdefault(name, label) != label:
            raise UserError(
                f"{path}, line {line}: {name!r} already has the label {by_name[name]!r}."
            )
    return _saying(path, merges, label_annotations(by_name, TYPED_BLANKS if is_typed else NO_CLASS))


def _saying(path: Path, remarks: list[str], annotations: Annotations) -> Annotations:
    said = [f"In {path.name}, {remark}." for remark in remarks]
    return replace(annotations, remarks=[*said, *annotations.remarks])


def _headed(words: set[str], columns: list[Cells]) -> Cells | None:
    position = sighting_input.position_of(words, (column.heading for column in columns))
    return None if position is None else columns[position]


def _places(path: Path, lines: list[int], names: Cells, others: list[Cells]) -> Annotations | None:
    """Coordinates are the ground truth, unless a column is headed as labels."""
    if any(label_rank(column.heading or "") is not None for column in others):
        return None
    for axes in (sighting_input.GEOGRAPHIC, sighting_input.FLAT):
        first, second = (_headed(words, others) for words in axes)
        if first and second:
            break
        if (first or second) and axes is sighting_input.GEOGRAPHIC:
            raise UserError(f"{path} has {first or second}, but not the other coordinate.")
    else:
        return None
    points: dict[str, list[float]] = {}
    for line, name, *cells in zip(lines, names.cells, first.cells, second.cells, strict=True):
        if name and any(cell and cell not in NO_NUMBER for cell in cells):
            try:
                point = sighting_input.point(cells, axes is sighting_input.GEOGRAPHIC)
            except ValueError as error:
                raise UserError(f"{path}, line {line}: {error}.") from error
            if points.setdefault(names.index.spelling_of(name), point) != point:
                raise UserError(f"{path}, line {line}: {name!r} already has other coordinates.")
    remarks = [f"In {path.name}, the coordinates are in {first} and {second}."]
    if unplaced := sum(name not in points for name in names.index.names):
        remarks.append(f"{unplaced:,} items have no coordinates, and are wrong for every query.")
    if unknown := [name for name in points if name not in names.index]:
        remarks.append(f"It names {len(unknown):,} that are not items, such as {unknown[0]}.")
    return replace(sighting_input.of_places(points), remarks=remarks)


def _is_filled_for_items(column: Cells, names: Cells) -> bool:
    return any(cell and items for cell, items in zip(column.cells, names.items, strict=True))


def _one_spelling_each(cells: list[str]) -> tuple[dict[str, str], list[str]]:
    """Typed labels that differ only in case, spacing or a trailing .0 become the first of them."""
    alike = defaultdict(list)
    for cell in dict.fromkeys(cells):
        key = cell if cell in TYPED_BLANKS else _plain(cell)
        alike[cell in TYPED_BLANKS, key].append(cell)
    spelling = {
        cell: _whole(" ".join(cells[0].split())) for cells in alike.values() for cell in cells
    }
    merges = [" = ".join(map(repr, cells)) for cells in alike.values() if len(cells) > 1]
    return spelling, [f"spellings count as one label: {some(merges, 20)}"] if merges else []


def _plain(cell: str) -> str:
    return re.sub(r"^(\d+)\.0+$", r"\1", folded(_whole(cell)))


def _whole(cell: str) -> str:
    """np.savetxt writes 7 as 7.000000000000000000e+00."""
    return as_text(float(cell)) if re.fullmatch(r"-?\d\.\d{18}e\+\d\d", cell) else cell
