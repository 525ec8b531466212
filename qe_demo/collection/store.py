"""A folder of arrays and JSON that changes atomically.

The manifest names one data-* folder. A writer fills a new one and then replaces the manifest,
so at every moment the manifest describes a whole collection.
"""

import json
import os
import secrets
import shutil
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from filelock import FileLock, Timeout

from qe_demo.arrays import Array
from qe_demo.errors import UserError
from qe_demo.places import MANIFEST

FORMAT = 1
LOCK, DRAFT, CONTENT, WORK = "qe-demo.lock", "qe-demo.draft", "content.json", "qe-demo.work"
MAX_CHECKSUM_BYTES = 2**26  # a larger file is checked by its size, so that opening stays quick


class BrokenCollectionError(UserError):
    """The folder is ours, but cannot be opened. Indexing again mends it."""


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Be the only writer of a folder that is new, empty or a collection already."""
    is_ours = (folder / MANIFEST).is_file()
    if folder.exists() and not is_ours and not _is_vacant(folder):
        raise UserError(f"{folder} exists and is not a collection, so it is left as it is.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / LOCK, timeout=0):
            if not (folder / MANIFEST).exists():
                _publish(folder, {"format": FORMAT, "data": None})
            _sweep(folder)
            try:
                yield
            finally:
                _sweep(folder)
    except Timeout as error:
        raise UserError(f"Another program is writing {folder}. Wait for it to finish.") from error
    except OSError as error:
        raise UserError(
            f"Could not write {folder}: {error.strerror or error}. What was there is unchanged; "
            "run the same command again to go on."
        ) from error


def write(folder: Path, content: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    """Call this inside `writing`."""
    data = folder / f"data-{secrets.token_hex(4)}"
    data.mkdir()
    with _durable(data / CONTENT) as file:
        file.write(json.dumps(content, separators=(",", ":")).encode())
    for name, array in arrays.items():
        with _durable(data / f"{name}.npy") as file:
            np.save(file, array, allow_pickle=False)
    files = {path.name: _fingerprint(path) for path in sorted(data.iterdir())}
    _publish(folder, {"format": FORMAT, "data": data.name, "files": files})
    shutil.rmtree(folder / WORK, ignore_errors=True)


def read(folder: Path) -> tuple[dict[str, Any], dict[str, Array]]:
    """The content and the memory-mapped arrays."""
    manifest = _manifest(folder)
    if manifest["data"] is None:
        raise BrokenCollectionError(f"Indexing of {folder} has not finished. Run it again.")
    try:
        data = folder / manifest["data"]
        for name, fingerprint in manifest["files"].items():
            if _fingerprint(data / name) != fingerprint:
                raise ValueError(f"{name} has changed")
        paths = [data / name for name in manifest["files"] if name != CONTENT]
        arrays = {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in paths}
        return json.loads((data / CONTENT).read_bytes()), arrays
    except (OSError, ValueError, KeyError, TypeError) as error:
        if _manifest(folder) != manifest:  # a writer has just replaced it
            return read(folder)
        raise damaged(folder, error) from error


def version(folder: Path) -> str | None:
    """A text that changes whenever the collection does; None until its first build is done."""
    return _manifest(folder)["data"]


def damaged(folder: Path, error: Exception) -> BrokenCollectionError:
    return BrokenCollectionError(f"The collection {folder} is damaged ({error}). Index it again.")


def _manifest(folder: Path) -> dict[str, Any]:
    if not folder.exists():
        raise UserError(f"{folder} does not exist.")
    if not (folder / MANIFEST).is_file():
        raise UserError(f"{folder} is not a collection. Make one with: qe-demo index")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise UserError(
                f"{folder} is in a newer format ({manifest['format']}) than this qe-demo reads "
                f"({FORMAT}). Upgrade qe-demo."
            )
        return {**manifest, "data": manifest["data"]}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damaged(folder, error) from error


def _is_vacant(folder: Path) -> bool:
    return folder.is_dir() and {path.name for path in folder.iterdir()} <= {LOCK, DRAFT}


def _publish(folder: Path, manifest: dict[str, Any]) -> None:
    with _durable(folder / DRAFT) as file:
        file.write(json.dumps(manifest, indent=1).encode())
    (folder / DRAFT).replace(folder / MANIFEST)


def _sweep(folder: Path) -> None:
    """Remove older and half-written data. Windows keeps what a reader has open until next time."""
    try:
        current = _manifest(folder)["data"]
    except BrokenCollectionError:
        return
    for data in folder.glob("data-" + "[0-9a-f]" * 8):
        if data.name != current:
            shutil.rmtree(data, ignore_errors=True)


@contextmanager
def _durable(path: Path) -> Iterator[IO[bytes]]:
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def _fingerprint(path: Path) -> str:
    size = path.stat().st_size
    checksum = zlib.crc32(path.read_bytes()) if size <= MAX_CHECKSUM_BYTES else 0
    return f"{size} bytes, crc32 {checksum:08x}"
