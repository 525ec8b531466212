"""Parquet and Arrow tables. Each column is an array, and a column of lists is a matrix."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from qe_demo.arrays import Array
from qe_demo.sources.formats.stored import Archive, Kind, StoredArray
from qe_demo.sources.headings import PANDAS_INDEX, heads_names

BATCH = 1024  # rows
FEWEST_NUMBERED = 4  # columns such as f0, f1, ... that are taken for one vector

Batches = Callable[[list[str]], Iterator[pa.RecordBatch]]  # of the columns with these names


def read_parquet(path: Path) -> Archive:
    def batches(columns: list[str]) -> Iterator[pa.RecordBatch]:
        # Unbuffered, a whole row group is read at once, and that is often the whole file.
        with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            yield from file.iter_batches(BATCH, columns=columns, use_threads=False)

    with pq.ParquetFile(path) as file:
        schema, count = file.schema_arrow, file.metadata.num_rows
    return _Table(schema, count, batches).arrays()


def read_arrow(path: Path) -> Archive:
    """Feather is Arrow's file format, and Hugging Face saves its stream format."""

    def batches(columns: list[str]) -> Iterator[pa.RecordBatch]:
        for batch in _ipc_batches(path):
            for start in range(0, len(batch), BATCH):
                yield batch.select(columns).slice(start, BATCH)

    sizes = [(batch.schema, len(batch)) for batch in _ipc_batches(path)]
    return _Table(sizes[0][0], sum(n for _, n in sizes), batches).arrays() if sizes else {}


def _ipc_batches(path: Path) -> Iterator[pa.RecordBatch]:
    with pa.memory_map(str(path)) as file:
        if file.read_at(6, 0) == b"ARROW1":
            reader = pa.ipc.open_file(file)
            yield from map(reader.get_batch, range(reader.num_record_batches))
        else:
            yield from pa.ipc.open_stream(file)


@dataclass(frozen=True)
class _Table:
    schema: pa.Schema
    count: int
    batches: Batches

    def arrays(self) -> Archive:
        if not self.count:
            return {}
        if len(set(self.schema.names)) < len(self.schema):
            raise ValueError("two of its columns have the same heading")
        arrays, numbered = {}, self._numbered_columns()
        for key, columns in numbered.items():
            arrays[key] = self._matrix(len(columns), "floats", partial(self._side_by_side, columns))
        taken = {column for columns in numbered.values() for column in columns}
        for field in self.schema:
            is_row_number = field.name == PANDAS_INDEX and pa.types.is_integer(field.type)
            if field.name not in taken and not is_row_number:
                for fields, data_type in _leaves(field):
                    arrays[".".join(fields)] = self._column(fields, data_type)
        return arrays

    def _numbered_columns(self) -> dict[str, list[str]]:
        """A frame that was made from a matrix has a column for each of the vectors' numbers."""
        series = defaultdict(list)
        for field in self.schema:
            if pa.types.is_floating(field.type) and re.fullmatch(r"\D*\d+", field.name):
                series[re.sub(r"\d+", "", field.name)].append(field.name)
        return {f"{s[0]}..{s[-1]}": s for s in series.values() if len(s) >= FEWEST_NUMBERED}

    def _column(self, fields: Sequence[str], data_type: pa.DataType) -> StoredArray:
        inner = _innermost(data_type)
        kind = _kind(inner)
        if inner != _plain(data_type) and kind in ("floats", "integers"):
            filled = (cells.drop_null() for cells in self._cells(fields))
            first = next(filter(len, filled), None)
            if width := 0 if first is None else len(_flattened(first[:1])):
                return self._matrix(width, kind, partial(self._rows, fields, width), _axes(first))
        if inner != _plain(data_type):
            kind = "other" if kind == "pictures" else "text"
        elif kind == "pictures" and heads_names(fields[-1]) and self._starts_with_text(fields):
            kind = "text"  # some writers do not mark it as that
        blocks = partial(self._values, fields)
        whole = partial(_concatenated, blocks)
        return StoredArray((self.count,), kind, whole, blocks, is_column=True)

    def _matrix(
        self,
        width: int,
        kind: Kind,
        blocks: Callable[[], Iterator[Array]],
        axes: Sequence[int] = (),
    ) -> StoredArray:
        shape = self.count, *(axes or [width])
        return StoredArray(shape, kind, partial(_concatenated, blocks), blocks, is_column=True)

    def _starts_with_text(self, fields: Sequence[str]) -> bool:
        first = next(self._cells(fields))[0].as_py()
        return bool(first) and b"\0" not in first

    def _cells(self, fields: Sequence[str]) -> Iterator[pa.Array]:
        for batch in self.batches([fields[0]]):
            cells = batch.column(fields[0])
            yield _unwrapped(pc.struct_field(cells, list(fields[1:])) if fields[1:] else cells)

    def _values(self, fields: Sequence[str]) -> Iterator[Array]:
        """As Python's values, since NumPy would turn large ids beside a gap into floats."""
        classes = self._class_names(fields[0])
        for cells in self._cells(fields):
            if pa.types.is_temporal(cells.type) or pa.types.is_float32(cells.type):
                cells = cells.cast(pa.string())  # 0.1, and not 0.10000000149
            values = cells.to_pylist()
            if classes:
                values = [classes.get(value, value) for value in values]
            if _is_list(cells.type):
                values = list(map(_list_as_text, values))
            yield np.fromiter(values, object, len(values))

    def _rows(self, fields: Sequence[str], width: int) -> Iterator[Array]:
        done = 0
        for cells in self._cells(fields):
            lengths = pc.list_value_length(cells).fill_null(0).to_numpy()
            numbers = _flattened(cells).to_numpy(zero_copy_only=False)
            if np.ptp(lengths) or len(numbers) != width * len(cells):
                sizes = (len(_flattened(cells[row : row + 1])) for row in range(len(cells)))
                row, size = next((row, size) for row, size in enumerate(sizes) if size != width)
                raise ValueError(
                    f"row {done + row} (counting from 0) of {'.'.join(fields)!r} has "
                    f"{size or 'no'} numbers, and others have {width}"
                )
            done += len(cells)
            yield numbers.reshape(len(cells), width)

    def _side_by_side(self, columns: list[str]) -> Iterator[Array]:
        for batch in self.batches(columns):
            yield np.column_stack([batch[c].to_numpy(zero_copy_only=False) for c in columns])

    def _class_names(self, column: str) -> dict[int, str]:
        """Hugging Face keeps a ClassLabel as a number, and its names in the schema."""
        about = json.loads((self.schema.metadata or {}).get(b"huggingface", "{}"))
        feature = (about.get("info", {}).get("features") or {}).get(column)
        names = feature.get("names") or [] if isinstance(feature, dict) else []
        # ImageNet calls two classes "crane", and they must stay two.
        return dict(enumerate(names)) if len(set(names)) == len(names) else {}


def _leaves(field: pa.Field) -> Iterator[tuple[list[str], pa.DataType]]:
    """Each part of a column of structs: the names of the fields that lead to it, and its type."""
    if not pa.types.is_struct(field.type):
        yield [field.name], field.type
        return
    for part in field.type:
        yield from (([field.name, *fields], data_type) for fields, data_type in _leaves(part))


def _kind(data_type: pa.DataType) -> Kind:
    if pa.types.is_floating(data_type):
        return "floats"
    if pa.types.is_integer(data_type) or pa.types.is_boolean(data_type):
        return "integers"
    if (
        pa.types.is_binary(data_type)
        or pa.types.is_large_binary(data_type)
        or pa.types.is_binary_view(data_type)
    ):
        return "pictures"
    return "other" if pa.types.is_nested(data_type) or pa.types.is_null(data_type) else "text"


def _is_list(data_type: pa.DataType) -> bool:
    return isinstance(data_type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _plain(data_type: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(data_type):
        return data_type.value_type
    return getattr(data_type, "storage_type", data_type)


def _innermost(data_type: pa.DataType) -> pa.DataType:
    data_type = _plain(data_type)
    return _innermost(data_type.value_type) if _is_list(data_type) else data_type


def _unwrapped(cells: pa.Array) -> pa.Array:
    is_tensor = hasattr(cells, "storage") and _is_list(cells.storage.type)
    return cells.storage if is_tensor else cells


def _flattened(cells: pa.Array) -> pa.Array:
    return _flattened(cells.flatten()) if _is_list(cells.type) else cells


def _axes(cells: pa.Array) -> list[int]:
    """The shape of the first cell."""
    if not _is_list(cells.type):
        return []
    inner = cells[:1].flatten()
    return [len(inner), *_axes(inner)]


def _list_as_text(values: list[Any] | None) -> Any:
    if not values or len(values) == 1:
        return values[0] if values else None
    return json.dumps(values, ensure_ascii=False, default=str)


def _concatenated(blocks: Callable[[], Iterator[Array]]) -> Array:
    return np.concatenate(list(blocks()))
