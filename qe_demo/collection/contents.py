"""What a collection holds, and how that maps to stored arrays and JSON."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, Self

from qe_demo.arrays import Array, Ragged
from qe_demo.collection import store
from qe_demo.collection.album import Album
from qe_demo.search.asmk import AsmkIndex
from qe_demo.search.dense import CentredIndex, DenseIndex
from qe_demo.search.table import NeighbourTable
from qe_demo.search.vocabulary import Vocabulary
from qe_demo.sources.truth import Topic, Truth


@dataclass(frozen=True)
class Origin:
    """How a collection was made. An update starts from this."""

    descriptor: str | None = None  # None for imported vectors
    truth: Path | None = None
    labels_from_folders: bool = False
    photos_until_retraining: int = 0
    skipped: Mapping[str, str] = field(default_factory=dict)  # file: reason
    simulated: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Contents:
    names: Sequence[str]
    index: DenseIndex | AsmkIndex
    table: NeighbourTable
    truth: Truth
    topic_descriptions: Ragged  # one for each of truth.topics
    album: Album | None = None
    origin: Origin = field(default_factory=Origin)

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> Self:
        folder = Path(folder).expanduser()
        content, arrays = store.read(folder)
        try:
            return cls(**_unpack(content, arrays, folder.resolve()))
        except (KeyError, TypeError) as error:
            raise store.damaged(folder, error) from error

    def save(self, folder: str | os.PathLike[str]) -> None:
        folder = Path(folder).expanduser()
        with store.writing(folder):
            self.write(folder)

    def write(self, folder: Path) -> None:
        """Save into a folder whose lock the caller holds."""
        arrays: dict[str, Array] = {}
        content = {f.name: getattr(self, f.name) for f in fields(self)}
        store.write(folder, _pack(content, "", arrays, folder.resolve()), arrays)


# Field names are the stored names. To rename one is to change the format.
_PARTS: dict[str, Any] = {
    "album": Album,
    "asmk": AsmkIndex,
    "centred": CentredIndex,
    "dense": DenseIndex,
    "origin": Origin,
    "ragged": Ragged,
    "table": NeighbourTable,
    "truth": Truth,
    "vocabulary": Vocabulary,
}
_KINDS = {part: kind for kind, part in _PARTS.items()}


def _pack(values: dict[str, Any], prefix: str, arrays: dict[str, Array], folder: Path) -> Any:
    """JSON for the values. Their arrays go into `arrays`, under dotted names."""

    def packed(name: str, value: Any) -> Any:
        if is_dataclass(value):
            inner = {f.name: getattr(value, f.name) for f in fields(value)}
            return {"part": _KINDS[type(value)], "of": _pack(inner, f"{name}.", arrays, folder)}
        if hasattr(value, "dtype"):
            arrays[name] = value
            return {"array": name}
        if isinstance(value, Path):
            # What lies beside the collection is likely to move with it.
            beside = value.is_relative_to(folder.parent) and folder.parent != Path(folder.anchor)
            return {"path": Path(os.path.relpath(value, folder) if beside else value).as_posix()}
        if name == "truth.topics":
            return {"topics": [asdict(topic) for topic in value]}
        return {"value": value}

    return {name: packed(prefix + name, value) for name, value in values.items()}


def _unpack(content: dict[str, Any], arrays: dict[str, Array], folder: Path) -> dict[str, Any]:
    def unpacked(entry: dict[str, Any]) -> Any:
        match entry:
            case {"part": kind, "of": inner}:
                return _PARTS[kind](**_unpack(inner, arrays, folder))
            case {"array": name}:
                return arrays[name]
            case {"path": path}:
                return (folder / path).resolve()
            case {"topics": topics}:
                return [Topic(**{**t, "box": t["box"] and tuple(t["box"])}) for t in topics]
        return entry["value"]

    return {name: unpacked(entry) for name, entry in content.items()}
