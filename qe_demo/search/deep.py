"""Deep descriptors: a model's vector for a photo or a text, computed in a worker process."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING

from PIL import Image

from qe_demo.arrays import Array, Box
from qe_demo.errors import UserError, missing_extra
from qe_demo.search.model_families import family_of
from qe_demo.search.model_files import read_config
from qe_demo.sources.photos import Photo

if TYPE_CHECKING:
    from qe_demo.search.models import Model

DINOV2, DINOV2_MODEL = "dinov2", "facebook/dinov2-small"
SIGLIP, SIGLIP_MODEL = "siglip", "google/siglip2-base-patch16-224"
WHOLE = "whole"  # "whole:MODEL" names a describer of whole pictures
# loky takes 300 MB of growth for a leak, and would restart a worker that has loaded a model.
WORKER_SETTINGS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
_LOADING = threading.Lock()  # the threads of a Dask worker share one copy of a model


def is_installed() -> bool:
    return all(map(find_spec, ("torch", "transformers", "loky", "psutil")))


def cannot_read_text(name: str) -> UserError:
    return UserError(f"{name!r} cannot read text. Use {SIGLIP}, or another CLIP or SigLIP model.")


@dataclass(frozen=True)
class DeepDescriber:
    """A model with its maker's preprocessing and pooled output.

    With `whole_picture`, it is the uncropped picture and the CLS token or mean feature instead.
    That is our `dinov2`, and how collections of format 1 used every model.
    """

    model: str  # its name on the Hugging Face hub, or its folder's absolute path
    whole_picture: bool = False
    side = 1024  # more than the model sees, so that a box still has pixels
    has_local_features = False

    @property
    def name(self) -> str:
        if not self.whole_picture:
            return self.model
        return DINOV2 if self.model == DINOV2_MODEL else f"{WHOLE}:{self.model}"

    @cached_property
    def reads_text(self) -> bool:
        """False too for a model that cannot be found."""
        if self.whole_picture:
            return False
        try:
            return (
                self.model == SIGLIP_MODEL
                or family_of(self.model, read_config(self.model)).reads_text
            )
        except UserError:
            return False

    def __call__(self, photo: Photo, box: Box | None = None) -> Array:
        return self.of_pictures([photo.cropped(box)])[0]

    def of_pictures(self, pictures: Sequence[Image.Image]) -> Array:
        return self._loaded().of_pictures(pictures)

    def of_texts(self, texts: Sequence[str]) -> Array:
        model = self._loaded()  # first, since it says why a model cannot be found
        if not self.reads_text:
            raise cannot_read_text(self.name)
        return model.of_texts(texts)

    @staticmethod
    def workers() -> Executor:
        """torch and faiss each bring an OpenMP runtime, and on macOS two in one process crash."""
        if not is_installed():
            raise missing_extra("deep", "A deep descriptor")
        from loky import get_reusable_executor

        return get_reusable_executor(
            max_workers=1, timeout=None, env=WORKER_SETTINGS, initializer=_end_with_parent
        )

    def _loaded(self) -> "Model":
        with _LOADING:
            from qe_demo.search.models import load

            return load(self.model, self.whole_picture)


def _end_with_parent() -> None:
    """The worker waits for ever, so it would outlive a program that is killed."""
    import psutil

    def watch(parent: psutil.Process) -> None:
        parent.wait()
        os._exit(0)

    threading.Thread(target=watch, args=[psutil.Process(os.getppid())], daemon=True).start()
