"""What a build would make of its files, found by the same readers but without describing."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from qe_demo.collection import facts, indexing
from qe_demo.collection.facts import Sample
from qe_demo.collection.inventory import Inventory
from qe_demo.errors import ChoiceNeeded, UserError
from qe_demo.sources.annotations import read_annotations
from qe_demo.sources.labels import labels_from_folders
from qe_demo.sources.photos import THUMBNAIL_SIDE, read_photo
from qe_demo.sources.truth import Annotations, Truth
from qe_demo.sources.vector_parts import VectorFile
from qe_demo.storage.contents import Recipe
from qe_demo.wording import counted, some


@dataclass(frozen=True)
class Preview:
    facts: dict[str, str]
    samples: list[Sample]
    remarks: list[str]


def of_photos(inventory: Inventory, recipe: Recipe) -> Preview:
    annotations = read_annotations(
        recipe.truth, inventory.photos, recipe.label_column, recipe.level
    )
    names, truth = _judged(inventory.photos, annotations)
    found = {"Found": counted(len(names), "photo"), "Labels": facts.labels_of(truth, recipe)}
    if skipped := [f"{file}: {reason}" for file, reason in inventory.skipped.items()]:
        found["Left out"] = some(skipped, 1)
    paths = {name: inventory.folder / file for name, file in inventory.files.items()}
    return Preview(found, _samples(names, truth, paths), _remarks(truth))


def of_vectors(recipe: Recipe) -> Preview:
    assert recipe.source
    source = indexing.read_vectors(recipe.source, recipe)
    names, truth = _judged(source.names, source.annotations)
    paths = _photos_of(names, recipe.photos) if recipe.photos else {}
    found = {
        "Found": f"{counted(len(names), 'vector')} of {source.rows.shape[1]:,} numbers",
        "Names": some(names, 2),
        "Labels": facts.labels_of(truth, recipe),
        "Pictures": facts.coverage(len(paths), len(names)),
    }
    if source.pictures and not paths:
        found["Pictures"] = "Those inside the file"
    samples = _samples(names, truth, paths) if paths else []
    return Preview(found, samples, [*source.remarks, *_remarks(truth)])


def choices_in(source: Path, array: str | None) -> dict[str, list[str]]:
    """What `array` and `label_column` can be. The reader lists them when it is asked for none."""
    choices = {}
    with suppress(UserError):  # the preview says what is wrong
        file = VectorFile.open(source)
        for ask in (
            lambda: file.matrix("vectors", ""),
            lambda: file.matrix("vectors", array).labels_key(""),
        ):
            try:
                ask()
            except ChoiceNeeded as needed:
                choices[needed.option] = needed.choices
    return choices


def folder_levels(photos: Sequence[str]) -> dict[int, str]:
    """Each way to take labels from the folders, and what it gives. Level 0 is the whole path."""
    depth = max(photo.count("/") for photo in photos)
    levels = {}
    for level in range(depth + 1 if depth > 1 else depth):
        with suppress(UserError):
            labels = list(dict.fromkeys(labels_from_folders(photos, level).labels.values()))
            title = f"Level {level}" if level else "The whole path"
            levels[level] = f"{title}: {some(labels, 3)}"
    return levels


def _judged(names: Sequence[str], annotations: Annotations) -> tuple[list[str], Truth]:
    items = annotations.database(names)
    return items, annotations.resolve(items, {topic.name for topic in annotations.topics})


def _photos_of(names: Sequence[str], folder: Path) -> dict[str, Path]:
    inventory = Inventory.of(folder)
    if not (photos := inventory.photos_named(names)):
        raise inventory.lacks_names_like(names[0])
    return {name: folder / inventory.files[photo] for name, photo in photos.items()}


def _samples(names: Sequence[str], truth: Truth, paths: Mapping[str, Path]) -> list[Sample]:
    return [
        Sample(names[item], truth.label(item), _thumbnail(paths.get(names[item])))
        for item in facts.spread(len(names))
    ]


def _thumbnail(path: Path | None) -> bytes | None:
    if path:
        with suppress(OSError, UserError):  # the build lists it, with the reason
            return read_photo(path.read_bytes(), THUMBNAIL_SIDE).encoded(THUMBNAIL_SIDE)
    return None


def _remarks(truth: Truth) -> list[str]:
    if not truth.missing:
        return list(truth.remarks)
    absent = counted(len(truth.missing), "item")
    return [*truth.remarks, f"Labelled but not found: {absent}, such as {truth.missing[0]}."]
