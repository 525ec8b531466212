"""Many small faiss calls run best one to a thread: OpenMP's teams stall on a busy machine."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import islice
from typing import TypeVar

import faiss
from threadpoolctl import ThreadpoolController

from qe_demo.search.cores import CORES, standing_threads

T = TypeVar("T")
U = TypeVar("U")

AT_ONCE = 16 * CORES  # pieces of work whose results may be waiting in memory
_LIMITING_BLAS = threading.Lock()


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
    if not parallel:
        yield from map(work, remaining)
        return
    with _one_blas_thread():
        yield from in_parallel(work, remaining)


def at_once(work: Callable[[T], U], parts: Sequence[T]) -> list[U]:
    """`map` for a few parts of a millisecond each, for which new threads would come too late."""
    first, *rest = parts
    waiting = [(part, standing_threads().submit(work, part)) for part in rest]
    # The threads may be busy with an index, so take back whatever they have not begun.
    return [work(first), *(work(part) if job.cancel() else job.result() for part, job in waiting)]


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """NumPy's own threads would fight ours over the cores. Its setting holds for the process."""
    with ExitStack() as undo:
        if _LIMITING_BLAS.acquire(blocking=False):  # a second limit would later restore the first
            undo.callback(_LIMITING_BLAS.release)
            undo.enter_context(_blas().limit(limits=1))
        yield


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas").select(threading_layer="pthreads")
