"""Loops that Numba compiles on first use, and that are also plain Python.

Loading Numba costs as much as a few interpreted queries, and compiling costs seconds once per
installation. So a lone search, and the app's first screen, run the same source uncompiled.
"""

import inspect
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property, partial, update_wrapper
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, Generic, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

# What Numba raises if it has nowhere to store machine code, the disk is full, or a file is damaged.
CACHE_ERRORS = (RuntimeError, OSError, EOFError, UnpicklingError)
NO_WRAPPERS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}  # Python never calls these

_is_interpreted = ContextVar("is_interpreted", default=False)


class Callee:
    """Something that a compiled loop may call."""

    _inner: Any  # Numba's own function
    _function: Callable[..., Any]

    @property
    def _numba_type_(self) -> Any:
        """What Numba takes this object for, when it meets it inside a loop."""
        from numba import typeof

        return typeof(self._inner)

    @cached_property
    def _sources(self) -> set[Path]:
        """The files that its machine code is made from."""
        used = inspect.getclosurevars(self._function).globals.values()
        theirs = (each._sources for each in used if isinstance(each, Callee))
        return {Path(inspect.getfile(self._function))}.union(*theirs)


class Loop(Callee, Generic[P, T]):
    """A function that runs as machine code, without the GIL. One loop may call another."""

    def __init__(
        self,
        function: Callable[P, T],
        plain: Callable[P, T] | None = None,
        fastmath: tuple[str, ...] = (),
    ) -> None:
        update_wrapper(self, function)
        self._function, self._plain, self._is_stored = function, plain or function, True
        self._options = {"nogil": True, "error_model": "numpy", "fastmath": set(fastmath)}

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T:
        if _is_interpreted.get():
            return self._plain(*args, **kwargs)
        if self._is_stored:
            try:
                return self._stored(*args, **kwargs)
            except CACHE_ERRORS:
                self._is_stored = False  # so each process compiles for itself
        return self._unstored(*args, **kwargs)

    @cached_property
    def _stored(self) -> Callable[P, T]:
        from numba import njit

        # Numba stores code under this name, and would miss a change to a loop in another file.
        checksum = zlib.crc32(b"".join(path.read_bytes() for path in sorted(self._sources)))
        self._function.__qualname__ = f"{self._function.__name__}_{checksum:x}"
        return njit(self._function, cache=True, **self._options)

    @cached_property
    def _unstored(self) -> Callable[P, T]:
        from numba import njit

        return njit(self._function, **self._options)

    @cached_property
    def _inner(self) -> Callable[P, T]:
        from numba import njit

        return njit(self._function, **NO_WRAPPERS, **self._options)


def compiled(function: Callable[P, T]) -> Loop[P, T]:
    return Loop(function)


def compiled_loosely(function: Callable[P, T]) -> Loop[P, T]:
    """Sums may be taken in any order, which lets them vectorise."""
    return Loop(function, fastmath=("reassoc", "contract"))


def compiled_form_of(plain: Callable[P, T]) -> Callable[[Callable[P, T]], Loop[P, T]]:
    """For a loop that is too long to interpret. `plain` gives the same result with NumPy."""
    return partial(Loop, plain=plain)


@contextmanager
def interpreted(enabled: bool = True) -> Iterator[None]:
    token = _is_interpreted.set(enabled)
    try:
        yield
    finally:
        _is_interpreted.reset(token)


def is_interpreted() -> bool:
    return _is_interpreted.get()
