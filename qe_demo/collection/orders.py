"""What a build was asked to do. It is noted down until the build ends well, so it can resume."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from qe_demo.collection import dropped
from qe_demo.collection.collection import Collection
from qe_demo.collection.fetch import fetch
from qe_demo.collection.indexing import index
from qe_demo.errors import UserError
from qe_demo.places import data_folder, in_the_library
from qe_demo.storage import store
from qe_demo.storage.contents import Recipe


@dataclass(frozen=True)
class Order:
    recipe: Recipe = field(default_factory=Recipe)  # what it leaves out stays as it was
    dataset: str | None = None  # to download, in place of the recipe's source
    prune: bool = False
    replace: bool = False

    def carry_out(self, folder: Path) -> Collection:
        with _freeing_copies(folder):
            if self.dataset:
                built = fetch(self.dataset, folder, self.recipe.descriptor, replace=self.replace)
            else:
                options = vars(self.recipe)
                built = index(out=folder, prune=self.prune, replace=self.replace, **options)
            forget(folder)
        return built


def unfinished() -> dict[Path, Order]:
    """By the collection's folder, which need not exist yet."""
    orders = {}
    for path in sorted(_notes().glob("*.json")):
        with suppress(*store.PARSING_ERRORS):
            note = json.loads(path.read_bytes(), object_hook=_with_paths)
            if note["version"] == _version(note["folder"]):  # else another build has overtaken it
                order = note["order"] | {"recipe": Recipe(**note["order"]["recipe"])}
                orders[note["folder"]] = Order(**order)
    return orders


def forget(folder: Path) -> None:
    _note_of(folder).unlink(missing_ok=True)


def note_down(folder: Path, order: Order) -> None:
    """Not in the folder itself: a first build that fails early leaves none."""
    note = {"folder": folder.resolve(), "version": _version(folder), "order": asdict(order)}
    _notes().mkdir(parents=True, exist_ok=True)
    with _freeing_copies(folder):
        _note_of(folder).write_text(json.dumps(note, default=lambda path: {"$path": str(path)}))


@contextmanager
def _freeing_copies(folder: Path) -> Iterator[None]:
    """Remove the dropped files that this collection gives up, unless another one uses them."""
    before = _copies_of([folder.resolve()])
    yield
    if before:
        dropped.remove_copies(before - _copies_of([folder, *in_the_library(), *unfinished()]))


def _copies_of(folders: list[Path]) -> set[Path]:
    ordered = [order.recipe for folder, order in unfinished().items() if folder in folders]
    return dropped.copies_used_by([*map(store.salvaged_recipe, folders), *ordered])


def _with_paths(value: dict[str, str]) -> object:
    return Path(value["$path"]) if "$path" in value else value


def _version(folder: Path) -> str | None:
    with suppress(UserError):
        return store.current_version(folder).data
    return None


def _note_of(folder: Path) -> Path:
    return _notes() / f"{hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]}.json"


def _notes() -> Path:
    return data_folder() / "unfinished"
