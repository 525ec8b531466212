"""Progress of long work: a bar in the terminal, unless someone else is watching."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")
Watcher = Callable[[str, int, int], None]  # stage, steps done, steps in all

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Send this thread's progress to `watcher`, which can cancel the work by raising."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def track(steps: Iterable[T], stage: str, total: int = 0, unit: str = "it") -> Iterator[T]:
    total = len(steps) if isinstance(steps, Sized) else total
    watcher = _watcher.get()
    if watcher is None:
        yield from tqdm(steps, stage, total, leave=False, delay=1, mininterval=0.5, unit=unit)
        return
    watcher(stage, 0, total)
    for done, step in enumerate(steps, 1):
        yield step
        watcher(stage, done, total)
