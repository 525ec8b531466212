"""Work ahead of the first visitor: their first screen, and then compiling the search loops."""

import threading
import time
from contextlib import suppress
from functools import cache

from qe_demo.collection.collection import Collection
from qe_demo.compiled import interpreted
from qe_demo.errors import UserError
from qe_demo.places import BUNDLED
from qe_demo.ui import catalogue, hosts, query_strip
from qe_demo.ui.explore import opening
from qe_demo.ui.photos import picture_of

is_compiled = threading.Event()


def first_screen() -> None:
    folder = next(iter(hosts.named_collections()), BUNDLED.resolve())
    with interpreted(), suppress(UserError):  # the page will say what is wrong
        collection = catalogue.opened(folder)
        opening.search(collection, collection.default_method)
        picture_of(collection, query_strip.opening_query(collection))


@cache
def start_compiling() -> None:
    """Called once the first screen is out. Until the loops are compiled, pages interpret them."""
    threading.Thread(target=_compile_loops, daemon=True).start()


def _compile_loops() -> None:
    time.sleep(1)  # the browser is still drawing
    Collection.open(BUNDLED).search(0)
    is_compiled.set()
