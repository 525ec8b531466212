"""Downloading a benchmark and indexing it."""

from pathlib import Path

from qe_demo.collection import store
from qe_demo.collection.collection import Collection
from qe_demo.collection.indexing import PathLike, index
from qe_demo.places import data_folder, library
from qe_demo.sources.downloads import dataset_named, download_dataset


def fetch(name: str, out: PathLike | None = None, descriptor: str | None = None) -> Collection:
    """Download oxford5k, paris6k, roxford5k or rparis6k, and index it into `out` or the library."""
    dataset, out = dataset_named(name), Path(out or library() / name).expanduser()
    with store.writing(out):  # refuses a bad folder now, not after gigabytes
        photos, truth = download_dataset(dataset, data_folder() / "downloads")
    return index(photos, out, truth=truth, descriptor=descriptor)
