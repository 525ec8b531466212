"""A file as rows of text cells, whatever its format."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from qe_demo.errors import UserError
from qe_demo.sources import archives
from qe_demo.sources.files import MAX_TEXT_MEGABYTES, check_size, read_text, reading
from qe_demo.sources.formats.nested import UNNAMED
from qe_demo.sources.headings import is_known
from qe_demo.sources.labels import one_per_row
from qe_demo.sources.values import as_column, cell_text

DELIMITERS = ",;\t|"
MAX_COLUMNS, MAX_CELLS = 200, 50_000_000

Rows = dict[int, list[str]]  # line number: cells, as many in every row
Lines = Iterable[tuple[int, Sequence[str]]]


def read_tables(path: Path) -> list[Rows]:
    """Each way in which the file could be a table. The caller knows which makes sense."""
    with reading(path, "a table"):
        return [rows for rows in _reader(path)(path) if rows]


def is_plain_text(path: Path) -> bool:
    return _reader(path) is _text_tables


def is_typed_by_hand(path: Path) -> bool:
    """Whether a label may be spelt in several ways. Arrays come from programs."""
    return _reader(path) is not _array_tables


def _reader(path: Path) -> Callable[[Path], list[Rows]]:
    suffix = path.suffix.lower()
    if suffix in (".json", ".jsonl", ".ndjson"):
        return _json_tables
    if suffix in (".xlsx", ".xlsm"):
        return _sheet_tables
    if suffix in (".xls", ".ods", ".numbers"):
        raise UserError(f"{path} cannot be read. Save it as .xlsx or as CSV.")
    return _array_tables if suffix in archives.READERS and suffix != ".tsv" else _text_tables


def _text_tables(path: Path) -> list[Rows]:
    """Under each delimiter that it has, then with spaces between columns, then as one column."""
    text, tables = read_text(path), []
    lines = {n: line for n, line in enumerate(text.split("\n"), 1) if line.strip()}
    first = next(iter(lines.values()), "")
    for delimiter in filter(text.__contains__, DELIMITERS):
        try:
            tables.append(_rows(_split(text, delimiter)))
        except (ValueError, csv.Error):
            # Under the wrong delimiter a sound file can fail too.
            is_likeliest = first.count(delimiter) == max(map(first.count, DELIMITERS)) > 0
            if is_likeliest and delimiter == "\t":  # many such files know no quoting
                tables.append(_rows((n, line.split("\t")) for n, line in lines.items()))
            elif is_likeliest:
                raise
    if not any(all(delimiter in line for line in lines.values()) for delimiter in DELIMITERS):
        with suppress(ValueError, csv.Error):
            tables += _spaced_tables(text)
        tables.append(_rows((n, [unquoted(line.strip())]) for n, line in lines.items()))
    return tables


def _split(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    parse = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    reader, lines, start = parse(io.StringIO(text)), text.split("\n"), 1
    try:
        for row in reader:
            # A cell may hold line breaks, but a stray quotation mark must not swallow rows.
            if reader.line_num > start or (row and "\n" in row[-1]):
                list(parse(lines[start - 1 : reader.line_num], strict=True))
            yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        fault = "a quotation mark is not closed" if '"' in lines[start - 1] else error
        raise csv.Error(f"line {start}: {fault}") from error


def _spaced_tables(text: str) -> list[Rows]:
    """Where a line has more words than the table has columns, either end may hold spaces."""
    split = _split(text.replace("\t", " "), " ")
    lines = {n: words for n, row in split if (words := list(filter(None, row)))}
    rows = [words for words in lines.values() if len(words) > 1]
    if not rows:
        return []
    headed = (len(words) for words in rows[:3] if sum(map(is_known, words)) > 1)
    width = next(headed, min(map(len, rows[1:] or rows)))

    def cut(words: list[str], long_one: int, width: int) -> list[str]:
        end = long_one + 1 + max(0, len(words) - width)
        return [*words[:long_one], " ".join(words[long_one:end]), *words[end:]]

    ways = [(width - 1, width)]  # the column that may hold spaces, and the number of columns
    if any(len(words) > width for words in rows):
        ways.append((0, width))
    if width > 2:
        ways.append((0, 2))
    return [_rows((n, cut(words, *way)) for n, words in lines.items()) for way in ways]


def unquoted(line: str) -> str:
    is_quoted = len(line) > 1 and line[0] == line[-1] == '"'
    return line[1:-1].replace('""', '"') if is_quoted else line


def _json_tables(path: Path) -> list[Rows]:
    """A record on each line, a list of records or of labels, or a label under each name."""
    text, decoder, values, end = read_text(path).strip(), json.JSONDecoder(), [], 0
    while end < len(text):
        value, end = decoder.raw_decode(text, end)
        values.append(value)
        while text[end : end + 1].isspace():
            end += 1
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    elif len(values) == 1 and isinstance(values[0], dict) and path.suffix.lower() == ".json":
        values = [_named_record(name, value) for name, value in values[0].items()]
    if values and all(isinstance(value, list) for value in values):
        return [_rows(enumerate(([*map(_json_text, value)] for value in values), 1))]
    records = [_flat(value if isinstance(value, dict) else {"label": value}) for value in values]
    headings = list(dict.fromkeys(chain.from_iterable(records)))
    return [_headed(headings, ([record.get(h, "") for h in headings] for record in records))]


def _named_record(name: str, value: Any) -> dict[str, Any]:
    fields = value if isinstance(value, dict) else {"label": value}
    return {"name": name} | {key: cell for key, cell in fields.items() if key != "name"}


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, str]:
    cells: dict[str, str] = {}
    for key, value in record.items():
        is_nested = isinstance(value, dict)
        cells |= _flat(value, f"{prefix}{key}.") if is_nested else {prefix + key: _json_text(value)}
    return cells


def _json_text(value: Any) -> str:
    if isinstance(value, list) and len(value) < 2:
        return _json_text(value[0]) if value else ""
    is_nested = isinstance(value, list | dict)
    return cell_text(json.dumps(value, ensure_ascii=False) if is_nested else value)


def _sheet_tables(path: Path) -> list[Rows]:
    """Each sheet. Those that start alike, such as train and test, are one table."""
    from openpyxl import load_workbook

    check_size(path, MAX_TEXT_MEGABYTES)
    tables: dict[tuple[str, ...], Rows] = {}
    with closing(load_workbook(path, read_only=True, data_only=True)) as book:
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs state them wrongly
            rows = _rows(enumerate(([*map(cell_text, row)] for row in sheet.values), 1))
            table = tables.setdefault(tuple(next(iter(rows.values()), ())), {})
            end = max(table, default=0)
            table |= {end + line: row for line, row in rows.items()}
    return list(tables.values())


def _array_tables(path: Path) -> list[Rows]:
    arrays = archives.open_archive(path)
    if len(arrays) > 1 and not any(array.shape for array in arrays.values()):
        pairs = ([name, cell_text(array.load().item())] for name, array in arrays.items())
        return [_headed(["name", "label"], pairs)]
    if len(arrays) == 1 and not (only := next(iter(arrays.values()))).is_column:
        if only.kind == "text" and len(only.sides) == 2:
            return [_rows(enumerate(([*map(cell_text, row)] for row in only.load().tolist()), 1))]
        columns = {"label": one_per_row(only.load())}
    else:
        lists = {k: a for k, a in arrays.items() if len(a.sides) == 1 or a.shape == (1,)}
        longest = max((max(array.shape) for array in lists.values()), default=0)
        columns = {
            "label" if key == UNNAMED else key: as_column(array.load(), key)
            for key, array in lists.items()
            if max(array.shape) == longest and array.kind not in ("pictures", "other")
        }
    rows = ([*map(cell_text, row)] for row in zip(*columns.values(), strict=True))
    return [_headed(list(columns), rows)]


def _headed(headings: list[str], body: Iterable[Sequence[str]]) -> Rows:
    """The headings are line 0, which no text has. An empty record still counts as a row."""
    return _rows(enumerate(chain([headings], body)), keeps_empty=True) if headings else {}


def _rows(lines: Lines, keeps_empty: bool = False) -> Rows:
    rows: Rows = {}
    width = 0
    for line, row in lines:
        cells = [cell.strip("\0").strip() for cell in row]
        while cells and not cells[-1]:  # a spreadsheet pads every row out to its widest
            cells.pop()
        width = max(width, len(cells))
        if width > MAX_COLUMNS or width * len(rows) > MAX_CELLS:
            raise ValueError(
                f"it is over the limit of {MAX_COLUMNS} columns or {MAX_CELLS:,} cells"
            )
        if cells or keeps_empty:
            rows[line] = cells
    for cells in rows.values():
        cells += [""] * (width - len(cells))
    return rows
