"""Older formats, each rewritten in memory as the next one. Nothing on disk changes."""

from collections.abc import Callable
from typing import Any

from qe_demo.arrays import Arrays
from qe_demo.sources.values import as_text
from qe_demo.storage.layout import Json


def upgraded(format_number: int, content: Json, arrays: Arrays) -> tuple[Json, Arrays]:
    for step in STEPS[format_number - 1 :]:
        content, arrays = step(content, arrays)
    return content, arrays


def _from_1_to_2(tagged: Json, arrays: Arrays) -> tuple[Json, Arrays]:
    """Format 1 wrapped each value in a tag, kept each path one way, and had no recipe."""
    old = {key: _untagged(entry) for key, entry in tagged.items()}
    origin, album, truth = old["origin"], old["album"], old["truth"]
    is_of_photos = origin["descriptor"] is not None
    content = {
        "names": _texts(old["names"]),
        "index": {"kind": tagged["index"]["part"]},
        "truth": {
            "kind": truth["kind"],
            "topics": [t | {"source": as_text(t["source"])} for t in truth["topics"]],
            "label_names": _texts(truth["label_names"]),
            "missing": _texts(truth["missing"]),
            "remarks": [],
        },
        "album": album and {"names": _texts(album["names"]), "files": album["files"]},
        "recipe": {
            "source": album["folder"] if is_of_photos else None,
            "descriptor": _renamed(origin["descriptor"]) if is_of_photos else None,
            "truth": "folders" if origin["labels_from_folders"] else origin["truth"],
            "names": None,
            "photos": album["folder"] if album and not is_of_photos else None,
            "queries": None,
            "query_names": None,
            "a_photo": "",
        },
        "origin": {
            "skipped": {as_text(file): reason for file, reason in origin["skipped"].items()},
            "remarks": [],
            "changes": None,
            "photos_until_retraining": origin["photos_until_retraining"],
            "simulated": origin["simulated"],
        },
    }
    return content, {key.replace("topic_descriptions.", "topics."): a for key, a in arrays.items()}


def _renamed(descriptor: str) -> str:
    """In format 1, "asmk" stood for upright features alone, and a model saw whole pictures."""
    key, colon, count = descriptor.partition(":")
    if key == "asmk":
        return f"asmk-upright{colon}{count}"
    return "dinov2" if descriptor == "facebook/dinov2-small" else f"whole:{descriptor}"


def _untagged(entry: Json) -> Any:
    match entry:
        case {"of": parts}:
            return {key: _untagged(part) for key, part in parts.items()}
        case {"path": path}:
            return {"relative": path, "absolute": None}  # an absolute one resolves to itself
    [value] = entry.values()
    return value


def _texts(names: list[str]) -> list[str]:
    """Format 1 could hold bytes of file names that are not UTF-8."""
    return names if "".join(names).isascii() else list(map(as_text, names))


STEPS: list[Callable[[Json, Arrays], tuple[Json, Arrays]]] = [_from_1_to_2]
