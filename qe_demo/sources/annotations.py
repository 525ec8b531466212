"""Reading ground truth of any kind, and matching it to a source's names."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from qe_demo.errors import UserError
from qe_demo.sources.benchmarks import is_indexed_truth, read_indexed_truth, read_text_truth
from qe_demo.sources.label_files import label_readings, read_label_file
from qe_demo.sources.labels import labels_from_folders
from qe_demo.sources.names import NameIndex
from qe_demo.sources.truth import Annotations

FOLDERS = "folders"  # in place of a path: take the labels from the sub-folders' names
NO_TRUTH = "none"  # in place of a path: do without


def read_annotations(
    truth: str | Path | None,
    names: Sequence[str],
    label_column: str | None = None,
    level: int | None = None,
) -> Annotations:
    """Ground truth in which every item that can be found goes by its name in `names`."""
    if truth is None or truth == NO_TRUTH:
        return Annotations()
    if truth == FOLDERS:
        return labels_from_folders(names, level)
    path, index = Path(truth).expanduser(), NameIndex(names)
    if path.is_dir():
        return _respelled(read_text_truth(path), index, path)
    if is_indexed_truth(path):
        return _respelled(read_indexed_truth(path)[0], index, path)
    return read_label_file(path, label_readings(path), index, label_column)


def _respelled(annotations: Annotations, index: NameIndex, path: Path) -> Annotations:
    known = cache(index.spelling_of)
    topics = [
        replace(
            topic,
            source=known(topic.source),
            grades={grade: list(map(known, names)) for grade, names in topic.grades.items()},
        )
        for topic in annotations.topics
    ]
    if {name for topic in topics for name in topic.graded(topic.grades)}.isdisjoint(index.names):
        raise UserError(
            f"{path} names none of the items, which have names such as {index.names[0]!r}. "
            "Ground truth is matched by name; vectors get their names from --names."
        )
    return replace(annotations, topics=topics)
