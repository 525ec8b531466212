"""Files that go by the vectors' order: a list of their names, or labels without names."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePath

from qe_demo.errors import UserError
from qe_demo.sources.files import read_lines
from qe_demo.sources.headings import heads_names, is_known, label_rank
from qe_demo.sources.label_files import annotations_of
from qe_demo.sources.label_tables import NO_HEADING, TITLE_LINES, Cells, Table, heading_line
from qe_demo.sources.names import NameIndex, has_photo_suffix
from qe_demo.sources.tables import Rows, is_plain_text, read_tables, unquoted
from qe_demo.sources.truth import Annotations
from qe_demo.wording import counted

NO_NAMES = NameIndex([])


def read_names(path: Path, counts: Collection[int], has_labels: bool = False) -> list[str]:
    """A name on each line, or the names in a table. `counts` are how many there could be."""
    lines = read_lines(path) if is_plain_text(path) else []
    if len(lines) in counts and not has_labels and not all(map(_has_more_than_a_name, lines)):
        return _without_line_numbers(list(map(unquoted, lines)))
    table = table_of(path, read_tables(path), counts)
    if not table and lines:
        return lines  # whoever asked says that their count is wrong
    if table and (names := names_in(table) or (len(table.columns) == 1 and table.columns[0])):
        return names.cells
    raise UserError(f"{path} needs a column with a name of its own for each vector.")


def _without_line_numbers(lines: list[str]) -> list[str]:
    """CUB's images.txt has a number before each path."""
    paths = []
    for number, line in enumerate(lines, 1):
        start, _, path = line.partition(" ")
        if start != str(number) or "/" not in path:
            return lines
        paths.append(path.lstrip())
    return paths


def _has_more_than_a_name(line: str) -> bool:
    """Such as `cats/1.jpg 7`."""
    start = re.split(r"[\s,;]", line)[0]
    return "\t" in line or (has_photo_suffix(start) and not has_photo_suffix(line))


def table_of(path: Path, readings: list[Rows], counts: Collection[int]) -> Table | None:
    """The reading of the file that has a row for each vector, if there is one."""
    return next((table for table in _tables(path, readings) if len(table.lines) in counts), None)


def names_in(table: Table) -> Cells | None:
    """The column that could name the rows, if any."""
    distinct = [c for c in table.columns if c.is_distinct and label_rank(c.heading or "") is None]
    headed = [column for column in distinct if heads_names(column.heading or "")]
    texts = [column for column in distinct if not column.holds_numbers]
    likeliest = [c for c in distinct if c.holds_photos] or [c for c in headed if c in texts]
    return next(iter(likeliest or headed or texts), None)


def has_names(table: Table, names: Sequence[str] | None) -> bool:
    """Whether its rows say whom they are about, and so need not be in the vectors' order."""
    most = len(table.lines) * (0.9 if len(table.columns) == 1 else 1 / 3)

    def is_names(column: Cells) -> bool:
        if column.counts_rows:
            if names is None:
                return False
            # Beside numbers for names, even a saved index could be names.
            return not column.is_saved_index or any(PurePath(n).stem.isdecimal() for n in names)
        if label_rank(column.heading or "") is not None:
            return False
        if any(map(has_photo_suffix, re.split(r"[\s,;|]", column.cells[-1]))):
            return True
        return len(set(column.cells)) > most and (
            len(table.columns) == 1 or not column.holds_fractions
        )

    return any(map(is_names, table.columns))


def labels_in_row_order(
    path: Path, table: Table, names: list[str], label_column: str | None
) -> Annotations:
    others = [column for column in table.columns if column.cells != names]
    if not others:  # the Projector's metadata may be names alone
        return Annotations()
    named = Cells(-1, "name", names, NameIndex(names))
    annotations = annotations_of(path, table, named, others, label_column)
    said = f"The rows of {path.name} are taken to be in the order of the vectors."
    return replace(annotations, remarks=[said, *annotations.remarks])


def check_count(path: Path, readings: list[Rows], count: int, names: Sequence[str] | None) -> None:
    """Say so if the file has labels without names, but not as many as there are vectors."""
    table = next(_tables(path, readings), None)
    if table and table.columns and not has_names(table, names):
        raise UserError(
            f"{path} has {counted(len(table.lines), 'label')} and no names, "
            f"but there are {count:,} vectors."
        )


def _tables(path: Path, readings: list[Rows]) -> Iterator[Table]:
    if is_plain_text(path):
        is_meant_as_one = path.suffix.lower() != ".txt"
        readings = [rows for rows in readings if _is_a_table(rows, is_meant_as_one)][:1]
    for rows in readings:
        yield from (Table.of(rows, NO_NAMES, line) for line in _heading_lines(rows))


def _is_a_table(rows: Rows, is_meant_as_one: bool) -> bool:
    """Spaces and commas also occur inside labels, which does not make columns of them."""
    first = list(islice(rows.values(), TITLE_LINES))
    if len(first[0]) == 1 or any(
        any(map(is_known, row)) and _stands_out(row, rows) for row in first
    ):
        return True
    if not all(row[1] for row in rows.values()):
        return False
    has_a_key = any(2 * len(set(cells)) > len(rows) for cells in zip(*rows.values(), strict=True))
    return has_a_key or (is_meant_as_one and _stands_out(first[0], rows))


def _stands_out(row: list[str], rows: Rows) -> bool:
    """Headings do: no column has its heading as a value."""
    others = (other for other in rows.values() if other is not row)
    return all(row[1:]) and not any(
        a == b != "" for o in others for a, b in zip(row, o, strict=True)
    )


def _heading_lines(rows: Rows) -> list[int]:
    """Where the headings could be. Only the count of the vectors can settle it."""
    (line, first), *body = rows.items()
    if line == 0:
        return [0]
    if len(first) > 1:
        guess = heading_line(rows, NO_NAMES)
        return [guess, line] if guess == NO_HEADING and _stands_out(first, rows) else [guess]
    counts = Counter(row[0] for row in rows.values())
    top = body[:TITLE_LINES]
    below_a_title = [later for later, [cell] in top if is_known(cell) and counts[cell] == 1][:1]
    if counts[first[0]] > 1 or first[0].lstrip("-").isdecimal():
        # pandas heads a nameless series 0.
        is_pandas = first == ["0"] and body and not body[0][1][0].isdecimal()
        return [line if is_pandas else NO_HEADING, *below_a_title]
    is_alone = sum(count == 1 for count in counts.values()) == 1
    return ([line] if is_known(first[0]) or is_alone else [NO_HEADING, line]) + below_a_title
