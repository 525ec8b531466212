"""Queries in words, each with the label that it should find, from a CSV file."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from qe_demo.errors import UserError
from qe_demo.sources.formats.projector_files import starts_with_numbers
from qe_demo.sources.headings import heads_labels
from qe_demo.sources.names import folded
from qe_demo.sources.queries import Topic
from qe_demo.sources.tables import Rows, read_tables
from qe_demo.sources.truth import Annotations
from qe_demo.wording import some

SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".xlsx")
TEXT_HEADINGS = {"text", "query", "caption", "prompt", "description", "sentence"}


def holds_texts(path: Path | None) -> bool:
    if path is None or path.suffix.lower() not in SUFFIXES:
        return False
    return not (path.suffix.lower() == ".tsv" and starts_with_numbers(path))


def with_text_queries(items: Annotations, names: Sequence[str], path: Path) -> Annotations:
    """`items` has the labels of the items, which are `names`."""
    members = items.members(names)
    if not members:
        raise UserError("Text queries need the items' labels: give --truth too.")
    spellings = {folded(label): label for label in members} | {label: label for label in members}
    pairs = next(filter(None, map(_texts_and_labels, read_tables(path))), None)
    if not pairs:
        raise UserError(f"{path} needs a column headed 'text' and one headed 'label'.")

    labels_of = defaultdict(list)
    unknown: dict[str, None] = {}
    for text, written in pairs:
        if label := spellings.get(written) or spellings.get(folded(written)):
            labels_of[text].append(label)
        else:
            unknown[repr(written)] = None
    if not labels_of:
        raise UserError(f"No item has a label of {path}. Theirs are like {min(members)!r}.")
    topics = [
        Topic(
            text,
            text,
            labels[0],
            grades={"good": [n for each in labels for n in members[each]]},
            is_text=True,
        )
        for text, labels in labels_of.items()
    ]
    remarks = list(items.remarks)
    if unknown:
        remarks.append(
            f"In {path.name}, no item has the labels {some(unknown)}, "
            "so their queries are left out."
        )
    return replace(items, kind="queries", topics=topics, remarks=remarks)


def _texts_and_labels(rows: Rows) -> list[tuple[str, str]]:
    lines = iter(rows.values())
    for headings in lines:
        texts = [column for column, cell in enumerate(headings) if cell.casefold() in TEXT_HEADINGS]
        labels = [column for column, cell in enumerate(headings) if heads_labels(cell)]
        if len(texts) == len(labels) == 1:
            body = (row for row in lines if row != headings and row[texts[0]])
            return [(" ".join(row[texts[0]].split()), row[labels[0]]) for row in body]
    return []
