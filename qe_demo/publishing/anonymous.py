"""A collection as it may be published: without any path from its owner's disk."""

import re
from collections.abc import Iterable
from dataclasses import replace

from qe_demo.storage.contents import Contents

ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:[/\\]|file:")
MAX_FOLDERS = 1  # any more could be the owner's own


def without_paths(contents: Contents) -> Contents:
    """Names that are absolute paths keep only as much of their end as tells them apart."""
    truth, album = contents.truth, contents.album
    topics = [text for topic in truth.topics for text in (topic.name, topic.source)]
    everything = [*contents.names, *topics, *truth.missing, *truth.label_names]
    short = _shortened(list(dict.fromkeys(everything)))

    def shortened(name: str) -> str:
        return short.get(name, name)

    def renamed(names: Iterable[str]) -> list[str]:
        return list(map(shortened, names))

    truth = replace(
        truth,
        topics=[
            replace(t, name=shortened(t.name), source=shortened(t.source), label=shortened(t.label))
            for t in truth.topics
        ],
        missing=renamed(truth.missing),
        label_names=renamed(truth.label_names),
        remarks=(),
        columns={},
    )
    return replace(
        contents,
        names=renamed(contents.names),
        truth=truth,
        source_columns={},  # they may hold paths, and anything else
        album=album and replace(album, names=renamed(album.names)),
        origin=replace(contents.origin, remarks=(), predates_spaces=False),
    )


def _shortened(names: list[str]) -> dict[str, str]:
    parts = {name: re.split(r"[/\\]", name) for name in names if ABSOLUTE.match(name)}
    others = set(names) - parts.keys()
    for depth in range(1, MAX_FOLDERS + 2):
        ends = {name: "/".join(each[-depth:]) for name, each in parts.items()}
        if len({*ends.values(), *others}) == len(names):
            return ends
    return {name: f"{number}-{each[-1]}" for number, (name, each) in enumerate(parts.items())}
