"""Many arrays as one: the shards of a folder, or a small array for each item."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import numpy as np

from qe_demo.arrays import Array
from qe_demo.errors import UserError
from qe_demo.places import MANIFEST
from qe_demo.sources.formats.nested import UNNAMED
from qe_demo.sources.formats.stored import Archive, StoredArray
from qe_demo.sources.names import has_photo_suffix
from qe_demo.sources.photo_folders import housekeeping
from qe_demo.wording import some

SUFFIXES = (".npy", ".npz", ".parquet", ".arrow", ".feather", ".safetensors", ".h5", ".hdf5")
# What differs between the shards of one series: hashes, numbers, and partitions such as year=2020/.
SERIAL = re.compile(r"[^/]*=[^/]*/|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,}|\d+")


def files_in(folder: Path) -> Iterator[Path]:
    """At any depth, but neither hidden ones nor those of a collection."""
    for parent, folders, files in os.walk(folder):
        is_ours = MANIFEST in files or any(name.startswith("qe-demo.") for name in files)
        folders[:] = [f for f in folders if not (is_ours or f[0] in "._" or housekeeping(f))]
        yield from (Path(parent, name) for name in files if not is_ours and name[0] != ".")


def is_shard(path: Path) -> bool:
    # The datasets library leaves what it has computed beside a saved data set.
    return path.suffix.lower() in SUFFIXES and not path.match("cache-*.arrow")


def read_shards(folder: Path, read: Callable[[Path], Archive]) -> Archive:
    """Files whose paths differ only in their numbers are joined, in the order of those numbers."""
    names = (file.relative_to(folder).as_posix() for file in files_in(folder) if is_shard(file))
    shards = {name: read(folder / name) for name in sorted(names, key=_in_numeric_order)}
    shards = {name: arrays for name, arrays in shards.items() if arrays}
    if not shards:
        raise UserError(f"There are no vectors in {folder}.")
    if all(arrays.keys() == {UNNAMED} for arrays in shards.values()):
        by_item = {name.rpartition(".")[0]: arrays[UNNAMED] for name, arrays in shards.items()}
        if all(map(_is_one_vector, by_item.values())):
            return _stacked(by_item)
    series: dict[str, dict[str, Archive]] = defaultdict(dict)
    for name, arrays in shards.items():
        series[_series_of(name)][name] = arrays | _partitions(name, arrays)
    joined = {title: _joined(folder, members) for title, members in series.items()}
    if len(joined) == 1:
        return next(iter(joined.values()))
    uses = Counter(key for arrays in joined.values() for key in arrays)

    def distinct_key(title: str, key: str) -> str:
        if key == UNNAMED:
            return title
        return f"{title}/{key}" if uses[key] > 1 else key

    return {
        distinct_key(title, key): array
        for title, arrays in joined.items()
        for key, array in arrays.items()
    }


def stacked_by_item(arrays: Archive) -> Archive:
    """If the file has a vector under each item's name, a matrix and those names; else as it is."""
    vectors = {key: array for key, array in arrays.items() if _is_one_vector(array)}
    if len(vectors) < 2 or any(len(array.sides) > 1 for array in arrays.values()):
        return arrays
    by_leaf: dict[str, Archive] = defaultdict(dict)
    for key, array in vectors.items():
        item, _, leaf = key.rpartition("/")
        by_leaf[leaf][item] = array
    # hloc, for one, has a group for each photo: db/1.jpg/global_descriptor.
    first, *others = by_leaf.values()
    are_fields = not any(has_photo_suffix(leaf) or re.search(r"^\d|\d$", leaf) for leaf in by_leaf)
    if (
        len(first) > 1
        and (not others or are_fields)
        and all(o.keys() == first.keys() for o in others)
    ):
        return {"names": _names(first)} | {
            leaf: _stacked(of)[UNNAMED] for leaf, of in by_leaf.items()
        }
    return _stacked(vectors) if len(vectors) == len(arrays) else arrays


def _is_one_vector(array: StoredArray) -> bool:
    return array.kind == "floats" and len(array.sides) == 1 and not array.is_column


def _stacked(by_item: Archive) -> Archive:
    (first, like), *_ = by_item.items()
    if odd := next((item for item, array in by_item.items() if array.sides != like.sides), None):
        raise ValueError(
            f"{first!r} has {like.sides[0]} numbers, but {odd!r} has {by_item[odd].sides[0]}"
        )

    def rows() -> Iterator[Array]:
        return (np.array(array.load()).reshape(1, -1) for array in by_item.values())

    shape = len(by_item), *like.sides
    matrix = StoredArray(shape, "floats", lambda: np.concatenate(list(rows())), rows).in_rows()
    return {UNNAMED: matrix, "names": _names(by_item)}


def _names(by_item: Archive) -> StoredArray:
    return StoredArray.of(np.array(list(by_item)))


def _in_numeric_order(name: str) -> list[tuple[str, int]]:
    return [(text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d*)", name)]


def _series_of(name: str) -> str:
    """data/train-00001-of-00004.parquet belongs to data/train."""
    bare = SERIAL.sub("", re.sub(r"-of-\d+", "", name.rpartition(".")[0]))
    parts = (re.sub(r"[-_. ]+", "_", part).strip("_") for part in bare.split("/"))
    return "/".join(dict.fromkeys(filter(None, parts))) or UNNAMED


def _partitions(name: str, arrays: Archive) -> Archive:
    """A partitioned table keeps some columns in its folders' names, such as label=cat."""
    count = next((array.shape[0] for array in arrays.values() if array.is_column), 0)
    pairs = [part.split("=", 1) for part in PurePosixPath(name).parent.parts if "=" in part]
    cells = {key: unquote(value).removeprefix("__HIVE_DEFAULT_PARTITION__") for key, value in pairs}
    return {
        key: StoredArray((count,), "text", partial(np.full, count, cell, object), is_column=True)
        for key, cell in cells.items()
        if count
    }


def _joined(folder: Path, shards: dict[str, Archive]) -> Archive:
    (first, like), *others = shards.items()
    if not others:
        return like
    for name, arrays in others:
        if odd := like.keys() ^ arrays.keys():
            raise UserError(f"In {folder}, only one of {first} and {name} has {some(sorted(odd))}.")
    keys = (key for key, array in like.items() if array.shape)
    return {key: _end_to_end(folder, {n: a[key] for n, a in shards.items()}) for key in keys}


def _end_to_end(folder: Path, parts: Archive) -> StoredArray:
    # A column that is empty in one shard has no kind there.
    first, like = next(
        (p for p in parts.items() if p[1].kind != "other"), next(iter(parts.items()))
    )

    def blocks() -> Iterator[Array]:
        for name, part in parts.items():
            if _row_shape(part.shape) != _row_shape(like.shape):
                raise UserError(
                    f"In {folder}, {first} is {like.shape}, but {name} is {part.shape}."
                )
            yield from part.in_blocks()

    def load() -> Array:
        return np.concatenate([np.array(block) for block in blocks()])

    shape = sum(part.shape[0] for part in parts.values()), *like.shape[1:]
    remark = _about_joining(list(parts))
    return StoredArray(shape, like.kind, load, blocks, like.is_column, remark=remark).in_rows()


def _about_joining(names: list[str]) -> str:
    said = f"The vectors are joined from {len(names):,} shards, {names[0]} to {names[-1]}."
    bare = [re.sub(r"-of-\d+.*|\.\w+$", "", name) for name in names]
    numbers = [int(found[1]) for name in bare if (found := re.search(r"(\d+)$", name))]
    steps = set(np.diff(numbers).tolist())
    total = re.search(r"-of-(\d+)", names[0])
    has_gaps = (1 in steps and max(steps) > 1) or (total and int(total[1]) > len(names))
    return said + (" By their numbers, some are missing." if has_gaps else "")


def _row_shape(shape: Sequence[int]) -> list[int]:
    return [side for side in shape[1:] if side != 1]
