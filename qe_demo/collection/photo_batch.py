"""Describing many photos in parallel. Each result goes to disk, so a stopped run can resume."""

import hashlib
import zipfile
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qe_demo.arrays import Box, Ragged
from qe_demo.collection.inventory import Inventory
from qe_demo.errors import UserError, missing_extra
from qe_demo.progress import track
from qe_demo.search.describing import Described, Describer, batch_size, describe
from qe_demo.search.features import SiftDescriber
from qe_demo.sources.photos import UnreadablePhotoError
from qe_demo.storage.album import Album

LOCAL_QUEUE = 24  # photos in flight, which bounds the memory

Outcome = Described | UnreadablePhotoError


class Crop(NamedTuple):
    """A photo of the inventory, or the part of it in a box."""

    photo: str
    box: Box | None = None


@dataclass(frozen=True)
class PhotoBatch:
    inventory: Inventory
    work: Path
    scheduler: str | None = None
    describer: Describer | None = None  # without one, only thumbnails are made

    def describe(self, crops: Sequence[Crop]) -> None:
        """Describe those that are not on disk yet. A photo that cannot be read is skipped."""
        inventory = self.inventory
        self.work.mkdir(exist_ok=True)
        if todo := [crop for crop in dict.fromkeys(crops) if not self.has(crop)]:
            with (
                self._workers() as (workers, queue),
                closing(self._outcomes(todo, workers, queue)) as outcomes,
            ):
                for crop, outcome in track(outcomes, "Describing photos", len(todo), "photo"):
                    self._keep(crop, outcome)
        if not inventory.files:
            file, reason = next(iter(inventory.skipped.items()))
            raise UserError(f"No photo in {inventory.folder} can be read. {file}: {reason}.")

    def has(self, crop: Crop) -> bool:
        return zipfile.is_zipfile(self._path(crop))

    def result(self, crop: Crop) -> Described:
        if crop.photo in self.inventory.out_of_reach and not self.has(crop):
            raise UserError(
                f"This update must read {crop.photo} again, which cannot be reached now. "
                "Connect its drive, or drop such photos with --prune."
            )
        with np.load(self._path(crop)) as stored:
            return Described(**stored)

    def album(self, photos: dict[str, str]) -> Album:
        """`photos` maps names to photos that are described or unchanged."""
        inventory, sizes, thumbnails = self.inventory, [], []
        for photo in photos.values():
            if inventory.previous and inventory.is_unchanged(photo):
                row = inventory.previous_rows[photo]
                thumbnail, size = inventory.previous.thumbnails[row], inventory.previous.sizes[row]
            else:
                _, thumbnail, size = self.result(Crop(photo))
            sizes.append(size)
            thumbnails.append(thumbnail)
        return Album(
            inventory.folder,
            names=list(photos),
            files=[inventory.files[photo] for photo in photos.values()],
            stamps=np.array([inventory.stamps[photo] for photo in photos.values()]),
            sizes=np.array(sizes),
            thumbnails=Ragged.of(thumbnails),
        )

    def _path(self, crop: Crop) -> Path:
        identity = ascii((self.describer, crop, self.inventory.stamps[crop.photo]))
        return self.work / f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}.npz"

    def _outcomes(
        self, crops: Sequence[Crop], workers: Executor, queue: int
    ) -> Generator[tuple[Crop, Outcome], None, None]:
        """In order, with at most `queue` batches in flight."""
        # We read the files, because workers need not see our disk.
        files = ((crop, data) for crop in crops if (data := self._read(crop.photo)))
        running: deque[tuple[list[Crop], Future[list[Outcome]]]] = deque()
        try:
            while batch := dict(islice(files, batch_size(self.describer))):
                job = [(data, crop.box) for crop, data in batch.items()]
                running.append((list(batch), workers.submit(describe, self.describer, job)))
                if len(running) >= queue:
                    yield from _finished(*running.popleft())
            while running:
                yield from _finished(*running.popleft())
        finally:
            for _, future in running:
                future.cancel()

    def _read(self, photo: str) -> bytes:
        """The file, or nothing for one that has to be skipped or kept as it was."""
        inventory = self.inventory
        if photo not in inventory.files:
            return b""
        try:
            if not (data := (inventory.folder / inventory.files[photo]).read_bytes()):
                inventory.skip(photo, "the file is empty")
            return data
        except OSError as error:
            if not inventory.keep_as_it_was(photo):
                inventory.skip(photo, f"it cannot be opened ({error.strerror})")
            return b""

    def _keep(self, crop: Crop, outcome: Outcome) -> None:
        if isinstance(outcome, UnreadablePhotoError):
            self.inventory.skip(crop.photo, str(outcome))
            return
        draft = self.work / "draft.npz"
        np.savez(draft, **outcome._asdict())
        draft.replace(self._path(crop))

    @contextmanager
    def _workers(self) -> Iterator[tuple[Executor, int]]:
        """Where to describe, and how many batches keep it busy."""
        queue = LOCAL_QUEUE // batch_size(self.describer)
        if self.scheduler is None:
            yield (self.describer or SiftDescriber()).workers(), queue
            return
        try:
            from distributed import Client

            client = Client(self.scheduler, timeout=10, set_as_default=False)
        except ImportError as error:
            raise missing_extra("cluster", "--scheduler") from error
        except (OSError, ValueError) as error:
            raise UserError(f"No Dask scheduler answers at {self.scheduler}: {error}") from error
        with client:
            yield client.get_executor(pure=False), queue + 3 * sum(client.nthreads().values())


def _finished(crops: list[Crop], future: Future[list[Outcome]]) -> Iterator[tuple[Crop, Outcome]]:
    try:
        return zip(crops, future.result(), strict=True)
    except BrokenExecutor as error:
        photos = " or ".join(dict.fromkeys(crop.photo for crop in crops))
        raise UserError(f"The worker died at {photos}. Run again to go on.") from error
