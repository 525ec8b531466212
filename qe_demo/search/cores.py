"""The processor's cores. Workers import this, so it must not import faiss."""

import os
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import cache

# In a container or a cluster's job, a process may have only a few of the machine's.
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
MOST_STANDING = 12  # each may hold a large photo


@cache
def standing_threads() -> Executor:
    """For work that releases the GIL, and that waits for no other work of theirs."""
    return ThreadPoolExecutor(min(CORES, MOST_STANDING))


if hasattr(os, "register_at_fork"):  # a forked process has none of these threads
    os.register_at_fork(after_in_child=standing_threads.cache_clear)
