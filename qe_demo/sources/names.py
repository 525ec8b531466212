"""Finding items by their ids, or by their names as someone else wrote them."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from numbers import Integral

import numpy as np

from qe_demo.arrays import Array
from qe_demo.errors import UserError
from qe_demo.sources.photos import SUFFIXES
from qe_demo.sources.values import as_selection, as_text

MAX_FOLDERS = 32  # of a path, counted from its end, that can take part in a match


class NameIndex:
    """Forgives letter case, backslashes, a missing extension and missing or extra folders."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names

    def __contains__(self, name: str) -> bool:
        return name in self._exact

    def one(self, item: object) -> int:
        """The id of an item that is given by its id or name."""
        if isinstance(item, str | bytes):
            if (found := self.find(as_text(item))) is None:
                raise UserError(f"No item is named {item!r}. Names look like {self.names[0]!r}.")
            return found
        if (
            not isinstance(item, Integral)
            or isinstance(item, bool)
            or not 0 <= int(item) < len(self.names)
        ):
            raise UserError(f"There is no item {item!r}: ids run from 0 to {len(self.names) - 1}.")
        return int(item)

    def many(self, items: object, what: str) -> Array:
        """The ids of one item, of several, or of those that a boolean mask picks."""
        chosen = as_selection(items, len(self.names), what)
        if chosen.dtype == bool:
            return np.flatnonzero(chosen)
        if chosen.dtype.kind in "iu" and ((chosen >= 0) & (chosen < len(self.names))).all():
            return chosen.astype(np.int64)
        return np.array([self.one(item) for item in chosen.tolist()], np.int64)

    def find(self, name: str) -> int | None:
        found = self.candidates(name)
        if len(found) > 1:
            first, second = (self.names[position] for position in found[:2])
            raise UserError(f"{name!r} could be {first!r} or {second!r}. Write its full name.")
        return found[0] if found else None

    def spelling_of(self, name: str) -> str:
        """The item's own name. One that fits no item stays as it is, to be reported."""
        item = self.find(name)
        return name if item is None else self.names[item]

    def candidates(self, name: str) -> list[int]:
        if name in self._exact:
            return [self._exact[name]]
        if name.endswith(".0") and name[:-2] in self._exact:  # an id that was saved as a float
            return [self._exact[name[:-2]]]
        path = _as_path(name)
        if _stem(path) not in self._stems:  # such as a label, which spares us the larger tables
            return []
        whole, tails = self._loose
        for spelling in (path, _without_suffix(path)):
            # Only whole names may end a longer path: cats/1.jpg must never find dogs/1.jpg.
            matches = [whole.get(spelling), tails.get(spelling), *map(whole.get, _tails(spelling))]
            if found := next(filter(None, matches), None):
                return found
        return []

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def _stems(self) -> set[str]:
        return {_stem(_as_path(name)) for name in self.names}

    @cached_property
    def _loose(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        whole, tails = defaultdict(list), defaultdict(list)
        for position, name in enumerate(self.names):
            path = _as_path(name)
            for spelling in {path, _without_suffix(path)}:
                whole[spelling].append(position)
                for tail in _tails(spelling):
                    tails[tail].append(position)
        return whole, tails


def folded(text: str) -> str:
    """One spelling for texts that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def has_photo_suffix(name: str) -> bool:
    stem, _, suffix = name.rpartition(".")
    return bool(stem) and f".{suffix.lower()}" in SUFFIXES


def _as_path(name: str) -> str:
    return folded(name).replace("\\", "/")


def _stem(path: str) -> str:
    """The part that all spellings of a name share."""
    return path.rpartition("/")[2].partition(".")[0]


def _without_suffix(path: str) -> str:
    return path.rpartition(".")[0] if has_photo_suffix(path) else path


def _tails(path: str) -> list[str]:
    parts = path.rsplit("/", MAX_FOLDERS)
    return ["/".join(parts[start:]) for start in range(1, len(parts))]
