"""An array in a file: known from its header, and loaded only when it is asked for."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from qe_demo.arrays import Array, Scratch

MAX_GIGABYTES = 16
MAX_SWELLING, HARMLESS_BYTES = 100, 10**8  # real embeddings hardly compress
BLOCK = 2**20  # numbers that are read at a time

Kind = Literal["floats", "integers", "text", "pictures", "other"]
NUMPY_KINDS: dict[str, Kind] = {
    "f": "floats",
    **dict.fromkeys("iub", "integers"),
    **dict.fromkeys("SU", "text"),
}


@dataclass(frozen=True)
class StoredArray:
    shape: tuple[int, ...]
    kind: Kind
    load: Callable[[], Array]
    blocks: Callable[[], Iterable[Array]] | None = None  # the same, a few rows at a time
    is_column: bool = False  # of a table
    is_in_rows: bool = False  # whether the format rules out that the items are its columns
    remark: str = ""  # for whoever takes it as vectors

    @classmethod
    def of(cls, array: Array) -> Self:
        return cls(array.shape, kind_of(array.dtype), lambda: array)

    @classmethod
    def sliced(cls, shape: tuple[int, ...], kind: Kind, rows: Callable[[slice], Array]) -> Self:
        """From a function that reads any run of rows."""

        def blocks() -> Iterator[Array]:
            step = rows_per_block(shape)
            for start in range(0, shape[0], step):
                yield rows(slice(start, min(start + step, shape[0])))

        return cls(shape, kind, lambda: rows(slice(None)), blocks)

    def in_rows(self) -> Self:
        return replace(self, is_in_rows=True)

    @property
    def holds_numbers(self) -> bool:
        return self.kind in ("floats", "integers")

    @property
    def sides(self) -> tuple[int, ...]:
        """The shape without its axes of length 1."""
        return tuple(side for side in self.shape if side != 1)

    def in_blocks(self) -> Iterable[Array]:
        return self.blocks() if self.blocks else [self.load()]

    def vectors(self) -> Array:
        """The numbers, mapped or else gathered into the one copy that a collection needs."""
        if not self.blocks:
            return self.load()
        gathered, end = np.empty(self.shape, np.float32), 0
        for block in self.blocks():
            end += len(block)
            gathered[end - len(block) : end] = block.reshape(len(block), *self.shape[1:])
        if end != len(gathered):
            raise ValueError("it is cut short")
        return gathered.view(Scratch)


Archive = dict[str, StoredArray]


def kind_of(dtype: np.dtype[Any]) -> Kind:
    return NUMPY_KINDS.get(dtype.kind, "other")


def rows_per_block(shape: tuple[int, ...]) -> int:
    return max(1, BLOCK // max(1, math.prod(shape[1:])))


def check_unpacked_size(key: str, size: int, stored_size: int, dtype_kind: str) -> None:
    if size > MAX_GIGABYTES * 10**9:
        raise ValueError(f"its {key!r} is over the limit of {MAX_GIGABYTES} GB")
    swelling = MAX_SWELLING * (1 if dtype_kind == "f" else 10)
    if dtype_kind != "b" and size > max(HARMLESS_BYTES, swelling * stored_size):
        raise ValueError(
            f"its {key!r} unpacks to over {swelling} times its size, which is the limit"
        )
