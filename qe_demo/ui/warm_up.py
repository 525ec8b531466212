"""Compiling the search loops while the visitor reads the first screen."""

import threading
import time
from functools import cache

import qe_demo
from qe_demo.places import BUNDLED

is_compiled = threading.Event()


@cache
def start() -> None:
    """Called once the first screen is out. Until the loops are compiled, pages interpret them."""
    threading.Thread(target=_compile_loops, daemon=True).start()


def _compile_loops() -> None:
    time.sleep(1)  # the browser is still drawing
    qe_demo.Collection.open(BUNDLED).search(0)
    is_compiled.set()
