"""Values handed over in Python: arrays, frames, tensors and lists, read as their owner means."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from numbers import Real
from typing import Any

import numpy as np

from qe_demo.arrays import Array
from qe_demo.errors import UserError


def as_array(values: Any, what: str) -> Array:
    """An array of the values, without a copy where NumPy can see them as they are."""
    if isinstance(values, str | bytes | Mapping | Set):
        raise UserError(f"The {what} must be a list or an array, not a {type(values).__name__}.")
    if hasattr(values, "detach"):  # a torch tensor, perhaps with gradients or in bfloat16
        tensor = values.detach().cpu()
        return (tensor.float() if "bfloat" in str(tensor.dtype) else tensor).numpy()
    if isinstance(values, np.ma.MaskedArray) and values.mask.any():
        return np.where(values.mask, np.array(None), values.data)
    if isinstance(values, Iterable) and not hasattr(values, "__array__"):
        values = [as_array(value, what) if hasattr(value, "detach") else value for value in values]
    try:
        return np.asarray(values)
    except ValueError as error:
        raise UserError(f"The rows of the {what} differ in length.") from error


def as_numbers(values: Any, what: str) -> Array:
    """An array of real numbers, with NaN for those that are missing."""
    array = as_array(values, what)
    if array.dtype == object and array.ndim:  # a column of arrays, or pandas' nullable numbers
        cells = [np.nan if is_missing(cell) else cell for cell in array.ravel()]
        numbers = as_array(cells, what)
        array = numbers.reshape(array.shape + numbers.shape[1:])
    if array.itemsize == 2 and array.dtype.name == "bfloat16":
        array = array.astype(np.float32)
    if array.dtype.kind not in "fiub":
        held = "text" if array.dtype.kind in "SU" else array.dtype
        raise UserError(f"The {what} must hold real numbers, not {held}.")
    return array


def as_column(values: Any, what: str) -> list[Any]:
    """One plain value for each item, from a list or from an array with one row or column."""
    if isinstance(values, list | tuple) and _are_single_values(values):
        return list(values)  # NumPy would turn mixed values into text, and large ids into floats
    array = as_array(values, what)
    if array.squeeze().ndim > 1:
        raise UserError(f"The {what} must be one for each item, not a table of {array.shape}.")
    cells = array.ravel().tolist()
    if array.dtype == object and not _are_single_values(cells) and any(map(np.ndim, cells)):
        raise UserError(f"The {what} must be one for each item, but some items have a list.")
    return cells


def as_selection(items: Any, count: int, what: str) -> Array:
    """A boolean mask over `count` items, or else a row of ids or names. One alone will do."""
    if isinstance(items, Mapping):
        raise UserError(f"{what} takes ids, names or a boolean mask, not a dict.")
    if isinstance(items, bool | np.bool_):
        return np.full(count, items)
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        items = [items]
    if not hasattr(items, "__array__"):
        items = as_column(list(items), f"items in {what}")
        is_mixed = len(set(map(type, items))) > 1
        items = np.array(items, object if is_mixed else None)
    chosen = as_array(items, f"items in {what}")
    if chosen.squeeze().ndim > 1:
        raise UserError(f"{what} takes one row of ids, names or booleans, not {chosen.shape}.")
    chosen = chosen.ravel()
    if chosen.dtype == object and all(isinstance(cell, bool | np.bool_) for cell in chosen):
        chosen = chosen.astype(bool)
    # So many ids could not all be 0 and 1.
    if len(chosen) == count > 2 and chosen.dtype.kind in "iuf" and np.isin(chosen, (0, 1)).all():
        chosen = chosen.astype(bool)
    if chosen.dtype == bool and len(chosen) != count:
        raise UserError(f"The mask for {what} has {len(chosen):,} entries, for {count:,} items.")
    return chosen


def is_missing(value: object) -> bool:
    """None, NaN, and pandas' NA and NaT."""
    if isinstance(value, Real):
        return value != value
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def as_text(value: object) -> str:
    """A name or label that any file or page can hold. Bytes that are not UTF-8 become %XX."""
    if isinstance(value, bytes):
        value = value.decode(errors="surrogateescape")
    if isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)  # pandas turns whole numbers into floats beside a gap
    text = str(value)
    if text.isascii():
        return text
    return re.sub("[\ud800-\udfff]", lambda stray: f"%{ord(stray[0]) & 0xFF:02X}", text)


def checked_names(names: Any, count: int, prefix: str = "") -> list[str]:
    """One distinct name per row; row numbers if there are none."""
    if names is None:
        return [f"{prefix}{row}" for row in range(count)]
    cells = as_column(list(names) if _is_dict_view(names) else names, "names")
    if len(cells) != count:
        raise UserError(f"There are {len(cells)} names for {count} vectors.")
    texts = list(map(cell_text, cells))
    if "" in texts:
        raise UserError(f"Row {texts.index('')} (counting from 0) has no name.")
    if len(set(texts)) != count:
        name, times = Counter(texts).most_common(1)[0]
        raise UserError(f"The name {name!r} is given {times} times. Each row needs its own.")
    return texts


def row_names(values: Any) -> list[Any] | None:
    """The index of a pandas frame or series, if it names the rows and does not just count them."""
    index = getattr(values, "index", None)
    if not hasattr(index, "dtype"):
        return None
    return None if index.dtype.kind in "iu" and index.name is None else list(index)  # type: ignore[union-attr, arg-type]


def cell_text(value: object) -> str:
    """Empty for a missing value."""
    if type(value) is str and value.isascii():  # nearly every cell of a table with millions
        return value
    return "" if is_missing(value) else as_text(value)


def _are_single_values(values: Iterable[object]) -> bool:
    one_of_each_type = {type(value): value for value in values}.values()
    return all(np.isscalar(value) or value is None for value in one_of_each_type)


def _is_dict_view(values: object) -> bool:
    """Unlike other sets, a dict's keys have an order."""
    return isinstance(values, type({}.keys()))
