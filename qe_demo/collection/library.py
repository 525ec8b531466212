"""The collections that a user manages, whole or not: finding, naming, renaming and deleting."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from qe_demo import places
from qe_demo.collection import dropped, orders
from qe_demo.collection.orders import Order
from qe_demo.errors import UserError
from qe_demo.sources.downloads import DATASETS
from qe_demo.storage import belongings, store
from qe_demo.storage.contents import Recipe

LONGEST_NAME = 80
FORBIDDEN = r'[\0-\x1f/\\:*?"<>|]'


@dataclass(frozen=True)
class Entry:
    folder: Path
    recipe: Recipe | None  # None until a build has finished
    order: Order | None  # of a build that has not

    @property
    def recipes(self) -> list[Recipe]:
        """How it was made, and how it is being made."""
        return [each for each in (self.recipe, self.order and self.order.recipe) if each]

    @property
    def dataset(self) -> str | None:
        """The data set that it was downloaded as."""
        if not self.recipe:
            return self.order.dataset if self.order else None
        files = self.recipe.source, self.recipe.truth
        names = (n for n, d in DATASETS.items() if d.files(places.downloads() / d.folder) == files)
        return next(names, None)

    @property
    def copies(self) -> set[Path]:
        """The folders of dropped files that it uses."""
        return dropped.copies_used_by(self.recipes)

    @property
    def source(self) -> Path | None:
        return self.recipes[0].source if self.recipes else None


def entries(named: Iterable[Path] = ()) -> list[Entry]:
    """Those of the library, after the `named` ones, which may lie anywhere."""
    unfinished = orders.unfinished()
    folders = [path.resolve() for path in (*named, *places.in_the_library())]
    folders += [folder for folder in unfinished if folder.parent == places.library().resolve()]
    return [
        Entry(folder, store.salvaged_recipe(folder), unfinished.get(folder))
        for folder in dict.fromkeys(folders)
        if folder in unfinished or (folder / places.MANIFEST).is_file()
    ]


def checked_name(name: str) -> str:
    """One that every system takes for a folder, and no command for an option."""
    is_bad = re.search(rf"{FORBIDDEN}|^[-. ]|[. ]$", name) or len(name) > LONGEST_NAME
    if is_bad or not name:
        raise UserError(
            f"A name has 1 to {LONGEST_NAME} characters. It cannot start with a dot or a dash, "
            'end in a dot, or hold any of / \\ : * ? " < > |'
        )
    return name


def free_name(source: Path, taken: Iterable[str]) -> str:
    """The source's own, made fit to be a name and numbered if need be."""
    name = re.sub(FORBIDDEN, " ", source.name if source.is_dir() else source.stem)
    name = name[: LONGEST_NAME - 5].strip("-. ") or "Collection"
    used = {each.casefold() for each in (*taken, *(p.name for p in places.library().glob("*")))}
    names = (f"{name} {number}" if number > 1 else name for number in count(1))
    return next(each for each in names if each.casefold() not in used)


def rename(entry: Entry, name: str) -> Path:
    target = entry.folder.with_name(checked_name(name))
    # On some disks a change of letter case alone finds the folder itself.
    is_taken = target.exists() and not (entry.folder.exists() and target.samefile(entry.folder))
    if is_taken or (target != entry.folder and target in orders.unfinished()):
        raise UserError(f"The name {name} is taken.")
    if target.name != entry.folder.name:
        if entry.folder.exists():
            belongings.move(entry.folder, target)
        if entry.order:
            orders.note_down(target, entry.order)
            orders.forget(entry.folder)
    return target


def delete(entry: Entry, everyone: Sequence[Entry]) -> None:
    if (entry.folder / places.MANIFEST).is_file():
        belongings.remove(entry.folder)
    orders.forget(entry.folder)
    dropped.remove_copies(own_copies(entry, everyone))


def give_up_build(entry: Entry, everyone: Sequence[Entry]) -> None:
    """The collection stays as it was before that build."""
    orders.forget(entry.folder)
    dropped.remove_copies(own_copies(entry, everyone) - dropped.copies_used_by([entry.recipe]))


def own_copies(entry: Entry, everyone: Sequence[Entry]) -> set[Path]:
    """The dropped files that no other collection uses."""
    return entry.copies.difference(*(e.copies for e in everyone if e.folder != entry.folder))
