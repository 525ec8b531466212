"""Loops that Numba compiles on first use, and that are also plain Python.

Loading Numba costs as much as a few interpreted queries, and compiling costs seconds once per
installation. So a lone search, and the app's first screen, run the same source uncompiled.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_is_interpreted = ContextVar("is_interpreted", default=False)


def compiled(function: Callable[P, T]) -> Callable[P, T]:
    @cache
    def machine_code() -> Callable[P, T]:
        from numba import njit

        return njit(cache=True, nogil=True, error_model="numpy")(function)

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        return (function if _is_interpreted.get() else machine_code())(*args, **kwargs)

    return call


@contextmanager
def interpreted(enabled: bool = True) -> Iterator[None]:
    token = _is_interpreted.set(enabled)
    try:
        yield
    finally:
        _is_interpreted.reset(token)
