"""Setting up the server's process before the first visitor, however the app was started."""

import os
import socket
import sys
import threading
from argparse import ArgumentParser
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from starlette.formparsers import MultiPartParser
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from streamlit import cli_util, config, env_util, net_util

from qe_demo.places import collection_at
from qe_demo.ui import hosts
from qe_demo.views.plotly_script import plotly_script

EVERY_INTERFACE = ("0.0.0.0", "::")
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def prepare(arguments: Sequence[str]) -> None:
    # By default OpenBLAS's idle threads spin for 0.1 s after each use, on the browser's cores.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    hosts.options = _parse(arguments)
    if _is_private():
        refuse_foreign_names(_address())
    MultiPartParser.spool_max_size = 0  # never; by default an upload over 1 MB goes to a file
    # Or a connection from another site would make Streamlit ask the internet for our address.
    net_util.get_external_ip = net_util.get_internal_ip = cache(lambda: None)
    sys.setswitchinterval(0.0005)  # or a busy page would starve the thread that serves files
    _skip_needless_searches()


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    threading.Thread(target=_greet, daemon=True).start()
    yield


def offer_methods(texts: Sequence[str]) -> None:
    """Load those that the command line names. Nothing else in the app ever loads code."""
    for text in texts:
        import_module("qe_demo.rerank.methods").load(text)


def refuse_foreign_names(address: str) -> None:
    """Or any site could read the app, by pointing a name of its own at this machine."""

    def restrict() -> None:
        if not config.get_option("server.allowedHosts"):
            config.set_option("server.allowedHosts", [*LOOPBACK_NAMES, address])

    restrict()
    config.on_config_parsed(restrict, force_connect=True)  # editing a config.toml resets them all


def routes() -> list[Route]:
    """Plotly's script, beside the pages."""

    def plotly(request: Request) -> Response:
        headers = {"Cache-Control": "max-age=86400"}
        if request.client and hosts.is_loopback(request.client.host):
            headers["Content-Encoding"] = "identity"  # compressing takes longer than sending
        return Response(plotly_script(), headers=headers, media_type="text/javascript")

    base = config.get_option("server.baseUrlPath").strip("/")
    return [Route(f"/{base}/qe-demo-plotly.js".replace("//", "/"), plotly)]


def show() -> None:
    """The pages are imported late, so that the server answers at once."""
    import_module("qe_demo.ui.main").main()


def _parse(arguments: Sequence[str]) -> hosts.Options:
    parser = ArgumentParser(prog="streamlit run app.py --", allow_abbrev=False)
    parser.add_argument("collections", nargs="*", type=Path)
    parser.add_argument("--shared", action="store_true")
    parser.add_argument("--method", action="append", default=[])
    parsed = parser.parse_intermixed_args(arguments)
    offer_methods(parsed.method)
    folders = tuple(collection_at(given).resolve() for given in parsed.collections)
    return hosts.Options(folders, parsed.shared)


def _skip_needless_searches() -> None:
    """Streamlit reads each installed package for components, and each loaded module for a REPL."""
    env_util.is_repl = lambda: False
    with suppress(ImportError):  # if Streamlit moves this module, the start is only slower
        scanner: Any = import_module("streamlit.components.v2.manifest_scanner")
        scanner.scan_component_manifests = list


def _address() -> str:
    return config.get_option("server.address") or "0.0.0.0"


def _is_private() -> bool:
    return hosts.is_loopback(_address()) and not hosts.options.shared


def _greet() -> None:
    """Say where the app is, and get its first screen ready while the browser loads."""
    address = _address()
    is_everywhere = address in EVERY_INTERFACE
    if not config.get_option("server.headless"):
        cli_util.open_browser(_url("localhost" if is_everywhere else address))
    import_module("qe_demo.ui.main")
    import_module("qe_demo.ui.explore.page")
    url = _url(socket.gethostname() if is_everywhere else address)
    audience = "" if _is_private() else ", for anyone who can reach it"
    print(f"qe-demo is at {url}{audience}. Ctrl-C stops it.", flush=True)
    import_module("qe_demo.ui.warm_up").first_screen()


def _url(name: str) -> str:
    scheme = "https" if config.get_option("server.sslCertFile") else "http"
    host = f"[{name}]" if ":" in name else name
    path = config.get_option("server.baseUrlPath").strip("/")
    return f"{scheme}://{host}:{config.get_option('server.port')}/{path}".rstrip("/")
