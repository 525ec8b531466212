"""Long work runs behind the page, reports its progress, and is remembered for all visitors."""

import logging
import threading
import time
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import streamlit as st

from qe_demo.errors import UserError
from qe_demo.progress import watching
from qe_demo.ui.blocks import plain

REMEMBERED = 128

_jobs: OrderedDict[Hashable, "Job"] = OrderedDict()
_jobs_lock = threading.Lock()
_lanes: dict[str, threading.Lock] = defaultdict(threading.Lock)


class Job:
    """Jobs of one lane take turns, so that they do not swamp the server or skew its timings."""

    def __init__(self, lane: str, work: Callable[[], Any]) -> None:
        self.value: Any = None
        self.error: UserError | None = None
        self.finished, self._cancelled = threading.Event(), False
        self._stage, self._done, self._total, self._since = "Starting", 0, 0, 0.0
        # A daemon, so that Ctrl-C stops the server; indexing is safe to kill.
        threading.Thread(target=self._run, args=(_lanes[lane], work), daemon=True).start()

    def cancel(self) -> None:
        self._cancelled = True

    def result(self) -> Any:
        if self.error:
            raise self.error
        return self.value

    @property
    def share(self) -> float:
        return 1 if self.finished.is_set() else min(1, self._done / (self._total or float("inf")))

    @property
    def status(self) -> str:
        done, total = self._done, self._total
        if self._cancelled:
            return "Stopping"
        if not done or not total:
            return self._stage
        seconds = (time.monotonic() - self._since) * (total - done) / done
        left = f"{seconds / 60:.0f} min" if seconds > 90 else f"{seconds:.0f} s"
        return f"{self._stage}: {done:,} of {total:,}, about {left} left"

    def _run(self, lane: threading.Lock, work: Callable[[], Any]) -> None:
        try:
            with lane, watching(self._watch):
                self.value = work()
        except (UserError, OSError) as error:
            self.error = UserError(str(error))
        except Exception:
            logging.getLogger(__name__).exception("Background work failed")
            self.error = UserError("The work failed unexpectedly. The terminal has the details.")
        finally:
            self.finished.set()

    def _watch(self, stage: str, done: int, total: int) -> None:
        if self._cancelled:
            raise UserError("Cancelled. Start it again to go on from where it stopped.")
        if not done:
            self._since = time.monotonic()
        self._stage, self._done, self._total = stage, done, total


def shared(lane: str, key: Hashable, work: Callable[[], Any]) -> Job:
    with _jobs_lock:
        if (lane, key) not in _jobs:
            _jobs[lane, key] = Job(lane, work)
        _jobs.move_to_end((lane, key))
        if len(_jobs) > REMEMBERED:
            _jobs.popitem(last=False)[1].cancel()
        return _jobs[lane, key]


def are_done(jobs: Sequence[Job]) -> bool:
    """If they are not, show their progress."""
    if all(job.finished.is_set() for job in jobs):
        return True
    wait_for(jobs)
    return False


@st.fragment(run_every=0.3)
def wait_for(jobs: Sequence[Job]) -> None:
    """Show their progress, and draw the page again when all are done."""
    if not (running := [job for job in jobs if not job.finished.is_set()]):
        st.rerun()
    status = max(running, key=lambda job: job.share).status
    st.progress(sum(job.share for job in jobs) / len(jobs), plain(status))
