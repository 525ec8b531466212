"""Finding an item by a name as someone else wrote it."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from qe_demo.errors import UserError
from qe_demo.sources.photos import SUFFIXES


class NameIndex:
    """Forgives letter case, backslashes, a missing extension and missing or extra folders."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self._exact = {name: position for position, name in enumerate(names)}

    def find(self, name: str) -> int | None:
        found = self.candidates(name)
        if len(found) > 1:
            first, second = (self.names[position] for position in found[:2])
            raise UserError(f"{name!r} could be {first!r} or {second!r}. Write its full name.")
        return found[0] if found else None

    def candidates(self, name: str) -> list[int]:
        if name in self._exact:
            return [self._exact[name]]
        path = folded(name).replace("\\", "/")
        whole, tails = self._loose
        for spelling in (path, _without_suffix(path)):
            # Only whole names may end a longer path: cats/1.jpg must never find dogs/1.jpg.
            matches = [whole.get(spelling), tails.get(spelling), *map(whole.get, _tails(spelling))]
            if found := next(filter(None, matches), None):
                return found
        return []

    @cached_property
    def _loose(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        whole, tails = defaultdict(list), defaultdict(list)
        for position, name in enumerate(self.names):
            path = folded(name).replace("\\", "/")
            for spelling in {path, _without_suffix(path)}:
                whole[spelling].append(position)
                for tail in _tails(spelling):
                    tails[tail].append(position)
        return whole, tails


def folded(text: str) -> str:
    """One spelling for texts that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def _without_suffix(path: str) -> str:
    stem, _, suffix = path.rpartition(".")
    return stem if stem and f".{suffix}" in SUFFIXES else path


def _tails(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(1, len(parts))]
