"""Which photos a folder holds now, and what has become of those that a collection has from it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from qe_demo.errors import UserError
from qe_demo.sources.names import NameIndex
from qe_demo.sources.photo_folders import list_photos
from qe_demo.sources.values import as_text
from qe_demo.storage.album import Album, Stamp, stamp
from qe_demo.wording import counted, some


@dataclass
class Inventory:
    """Photos go by their path under the folder, spelt as text that any page or file can hold."""

    folder: Path
    files: dict[str, str]  # photo: its path as the file system spells it
    stamps: dict[str, Stamp]
    skipped: dict[str, str]  # file or folder: reason
    previous: Album | None = None
    previous_rows: dict[str, int] = field(default_factory=dict)
    out_of_reach: set[str] = field(default_factory=set)  # kept as the previous album has them
    prune: bool = False

    @classmethod
    def of(cls, folder: Path) -> "Inventory":
        if not folder.is_dir():
            raise UserError(f"There is no folder {folder}.")
        found, skipped = list_photos(folder)
        inventory = cls(folder, {}, {}, {as_text(file): why for file, why in skipped.items()})
        for file in found:
            photo = as_text(file)
            try:
                if photo in inventory.files:
                    raise UserError(f"Two files in {folder} would be named {photo}. Rename one.")
                inventory.stamps[photo], inventory.files[photo] = stamp(folder / file), file
            except OSError as error:
                inventory.skipped[photo] = f"it cannot be opened ({error.strerror})"
        if not inventory.files:
            reason = f": {skipped['.']}" if "." in skipped else ""
            raise UserError(f"There are no photos in {folder}{reason}.")
        return inventory

    @property
    def photos(self) -> list[str]:
        return sorted(self.files)

    def photos_named(self, names: Iterable[str]) -> dict[str, str]:
        """The photo of each name that has one, however the name is spelt."""
        index = NameIndex(self.photos)
        return {name: index.names[row] for name in names if (row := index.find(name)) is not None}

    def lacks_names_like(self, name: str) -> UserError:
        return UserError(f"No photo in {self.folder} has an item's name, such as {name!r}.")

    def follow(self, previous: Album, prune: bool) -> None:
        """Start from an earlier album. Unless `prune`, its photos that are out of reach stay."""
        self.previous, self.prune = previous, prune
        self.previous_rows = {as_text(file): row for row, file in enumerate(previous.files)}
        for photo, row in self.previous_rows.items():
            if photo not in self.files and _is_out_of_reach(self.folder, previous.files[row]):
                self.keep_as_it_was(photo)

    def keep_as_it_was(self, photo: str) -> bool:
        """For a photo that cannot be opened now. Says whether there was one to keep."""
        if self.prune or not self.previous or photo not in self.previous_rows:
            return False
        row = self.previous_rows[photo]
        self.files[photo], self.stamps[photo] = self.previous.files[row], self.previous.stamp(row)
        self.out_of_reach.add(photo)
        return True

    def skip(self, photo: str, reason: str) -> None:
        self.skipped[photo] = reason
        self.files.pop(photo, None)

    def is_unchanged(self, photo: str) -> bool:
        """Whether the previous album holds this very photo."""
        if not self.previous or photo not in self.previous_rows or photo not in self.files:
            return False
        return self.previous.stamp(self.previous_rows[photo]) == self.stamps[photo]

    def remarks(self) -> list[str]:
        if not self.out_of_reach:
            return []
        folders = sorted({str(PurePosixPath(photo).parent) for photo in self.out_of_reach})
        return [
            f"Kept {counted(len(self.out_of_reach), 'photo')} that cannot be reached now, in "
            f"{some(folders)}: an empty, unreadable or unlinked place may be a drive that is not "
            "mounted. --prune drops them."
        ]


def _is_out_of_reach(root: Path, file: str) -> bool:
    """Whether a photo that is not listed may still exist. If its folder lacks it, it is gone."""
    folder = root
    for part in PurePosixPath(file).parts:
        try:
            entries = os.listdir(folder)  # noqa: PTH208
        except NotADirectoryError:
            return False
        except OSError:
            return True
        if part not in entries:
            return all(entry.startswith(".") for entry in entries)  # a bare mount point
        folder /= part
    return not os.path.exists(folder)  # noqa: PTH110 - unlike Path's, it never raises
