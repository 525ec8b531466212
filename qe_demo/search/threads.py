"""Many small faiss calls run best one to a thread: OpenMP's teams stall on a busy machine."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

import faiss

T = TypeVar("T")
U = TypeVar("U")

CORES = os.cpu_count() or 1
AT_ONCE = 16 * CORES  # pieces of work whose results may be waiting in memory


@contextmanager
def one_thread() -> Iterator[None]:
    """OpenMP keeps this setting per thread, so other threads' work is not affected."""
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)


def in_parallel(work: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """`map` on every core, a batch at a time, so that it is quick to cancel."""
    remaining = iter(items)
    with ThreadPoolExecutor(CORES) as workers:
        while batch := list(islice(remaining, AT_ONCE)):
            yield from workers.map(one_thread()(work), batch)


def first_alone(work: Callable[[T], U], items: Iterable[T], parallel: bool) -> Iterator[U]:
    """`map`, on every core if `parallel`, but for the first item.

    That one makes what all need, in the thread whose progress is watched and can be cancelled.
    """
    remaining = iter(items)
    yield from map(work, islice(remaining, 1))
    yield from (in_parallel if parallel else map)(work, remaining)
