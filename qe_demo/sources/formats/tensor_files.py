"""Tensors as deep learning saves them: safetensors, and torch's own files."""

import json
import subprocess
import sys
import tempfile
import weakref
import zipfile
from contextlib import nullcontext, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from qe_demo.arrays import Array
from qe_demo.errors import missing_extra
from qe_demo.sources.formats import torch_worker
from qe_demo.sources.formats.conversion import needs_code
from qe_demo.sources.formats.nested import archive_of
from qe_demo.sources.formats.numpy_files import zipped_arrays
from qe_demo.sources.formats.stored import Archive, Kind, StoredArray


def read_safetensors(path: Path) -> Archive:
    import ml_dtypes  # noqa: F401 - it teaches NumPy bfloat16
    from safetensors import safe_open

    file = safe_open(path, "numpy")

    def rows(key: str, chosen: slice) -> Array:
        return file.get_slice(key)[chosen]

    arrays: Archive = {}
    # The format has no tensors of text, so names go into its metadata as JSON.
    for key, text in (file.metadata() or {}).items():
        with suppress(ValueError):
            if isinstance(values := json.loads(text), list):
                arrays |= archive_of(values, key)
    for key in file.keys():  # noqa: SIM118 - it is no dict
        tensor = file.get_slice(key)
        kind: Kind = "floats" if "F" in tensor.get_dtype() else "integers"
        if shape := tuple(tensor.get_shape()):
            arrays[key] = StoredArray.sliced(shape, kind, partial(rows, key))
    return arrays


def read_torch(path: Path) -> Archive:
    """torch cannot share a process with faiss on macOS, so a worker turns the file into an .npz."""
    if not find_spec("torch"):
        raise missing_extra("deep", f"Reading {path} with torch")
    copy = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the arrays that are in it
    command = [sys.executable, "-m", torch_worker.__name__, str(path.resolve())]
    # There it finds this very package, and no torch.py of the user's.
    beside_us = Path(__file__).parents[3]
    worker = subprocess.run(
        command, cwd=beside_us, stdin=subprocess.DEVNULL, stdout=copy, stderr=subprocess.PIPE
    )
    if worker.returncode:
        copy.close()
        reason = worker.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        if worker.returncode == torch_worker.NEEDS_CODE:
            raise needs_code(path, reason)
        raise ValueError(reason or "torch has crashed on it")
    archive = zipfile.ZipFile(copy)
    weakref.finalize(archive, copy.close)
    return zipped_arrays(path, lambda: nullcontext(archive))
