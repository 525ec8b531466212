"""The ground-truth formats of the Oxford and Paris benchmarks."""

import pickle
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from qe_demo.errors import UserError
from qe_demo.sources.files import read_lines, reading
from qe_demo.sources.photos import checked_box
from qe_demo.sources.truth import Annotations, Topic

GRADES = ("good", "ok", "easy", "hard", "junk")


class _DataOnlyUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it asks for {module}.{name}, and only plain data is loaded")


def read_text_truth(folder: Path) -> Annotations:
    """A folder of <landmark>_<number>_{query,good,ok,junk}.txt."""
    paths = sorted(folder.glob("[!.]*_query.txt"))
    if not paths:
        raise UserError(f"{folder} holds no ground truth: there is no *_query.txt file in it.")
    return Annotations("oxford", [_read_text_topic(path) for path in paths])


def _read_text_topic(path: Path) -> Topic[str]:
    name = path.name.removesuffix("_query.txt")
    source, *corners = " ".join(read_lines(path)).rsplit(maxsplit=4) or [""]
    try:
        box = checked_box(corners)
    except UserError as error:
        raise UserError(f"{path} must hold a name and a box. {error}") from error
    grades = {g: read_lines(path.with_name(f"{name}_{g}.txt")) for g in ("good", "ok", "junk")}
    return Topic(name, source.removeprefix("oxc1_"), _landmark(name), box, grades)


def read_indexed_truth(path: Path) -> tuple[Annotations, list[str]]:
    """A gnd_*.pkl or gnd_*.mat file, and its list of database names."""
    with reading(path, "ground truth with imlist, qimlist and gnd"):
        content, first_id = _load(path)
        database = [str(name) for name in np.atleast_1d(content["imlist"])]
        name_of = dict(enumerate(database, first_id))
        topics: list[Topic[str]] = []
        entries = zip(np.atleast_1d(content["qimlist"]), np.atleast_1d(content["gnd"]), strict=True)
        for source, entry in entries:
            grades = {
                grade: [name_of[int(i)] for i in np.ravel(entry[grade])]
                for grade in GRADES
                if grade in entry
            }
            box = checked_box(entry["bbx"]) if entry.get("bbx") is not None else None
            repeats = sum(topic.source == source for topic in topics)
            name = f"{source}_{repeats + 1}" if repeats else str(source)
            label = _shared_landmark(grades, topics) or _landmark(str(source))
            topics.append(Topic(name, str(source), label, box, grades))
        return Annotations(
            "revisited" if "hard" in topics[0].grades else "oxford", topics
        ), database


def _load(path: Path) -> tuple[dict[str, Any], int]:
    """The file's content, and the id that it gives its first photo."""
    with path.open("rb") as file:
        if path.suffix.lower() == ".pkl":
            return _DataOnlyUnpickler(file).load(), 0
        from scipy.io import loadmat

        return loadmat(file, simplify_cells=True), 1


def _landmark(name: str) -> str:
    return re.sub(r"_\d+$", "", name)


def _shared_landmark(grades: dict[str, list[str]], earlier: Sequence[Topic[str]]) -> str | None:
    """These files name no landmarks, but queries of one landmark share most of their photos."""
    photos = {name for names in grades.values() for name in names}
    alike = (t for t in earlier if 2 * len(photos.intersection(t.graded(GRADES))) > len(photos))
    return next((topic.label for topic in alike), None)
