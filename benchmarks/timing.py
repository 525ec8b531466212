"""What the speed benchmarks share."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def each(work: Callable[[Any], Any], inputs: Iterable[Any]) -> Callable[[], float]:
    """A measurement: the median seconds of `work` over the inputs."""
    inputs = list(inputs)
    return lambda: float(np.median([seconds(work, one) for one in inputs]))


def in_turns(*measurements: Callable[[], float], turns: int = 5) -> list[float]:
    """Each one's median. Taking turns exposes all to the same noise."""
    return np.median([[measure() for measure in measurements] for _ in range(turns)], 0).tolist()


def command(*arguments: Any) -> tuple[float, float]:
    """The seconds and the peak gigabytes of a qe-demo command, on Linux."""
    start = time.perf_counter()
    line = [
        sys.executable,
        "-c",
        PEAK_MEMORY,
        sys.executable,
        "-m",
        "qe_demo",
        *map(str, arguments),
    ]
    kilobytes = int(subprocess.run(line, check=True, capture_output=True).stdout)
    return time.perf_counter() - start, kilobytes / 1e6


def report(work: str, ours: float, reference: str = "", theirs: float = 0) -> None:
    beside = f"; {reference}: {_spell(theirs)}; ratio {ours / theirs:.2g}" if reference else ""
    print(f"{work}: {_spell(ours)}{beside}", flush=True)


def _spell(duration: float) -> str:
    return f"{duration:.4g} s" if duration >= 1 else f"{1000 * duration:.3g} ms"
