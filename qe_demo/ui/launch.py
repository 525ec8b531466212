"""Starting the Streamlit server from the command line."""

import socket
import sys
import threading
import time
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from streamlit import get_option, runtime
from streamlit.web.cli import main as streamlit

from qe_demo.places import HOME, MANIFEST
from qe_demo.ui.hosts import is_loopback


def launch(collections: Sequence[Path], host: str, port: int | None, open_browser: bool) -> None:
    for folder in collections:
        if not (folder / MANIFEST).is_file():
            import_module("qe_demo.collection.store").version(folder)  # says what is wrong with it
    options = [f"--server.address={host}", f"--server.headless={not open_browser}"]
    allowed = {"localhost", "127.0.0.1", host} if is_loopback(host) else {"*"}
    options += [f"--server.allowedHosts={name}" for name in allowed]
    if port:
        options.append(f"--server.port={port}")
    sys.setswitchinterval(0.0005)  # or a busy page would starve the thread that serves files
    threading.Thread(target=_get_ready, args=[host], daemon=True).start()
    streamlit(["run", str(HOME / "app.py"), *options, "--", *map(str, collections)])


def _get_ready(host: str) -> None:
    """Import the home page while the browser loads, and then say where it is."""
    while not runtime.exists() or runtime.get_instance().state is runtime.RuntimeState.INITIAL:
        time.sleep(0.01)
    time.sleep(0.03)  # the server starts to listen just after that
    import_module("qe_demo.ui.main")
    import_module("qe_demo.ui.explore.page")
    name = socket.gethostname() if host in ("0.0.0.0", "::") else host
    address = f"http://{f'[{name}]' if ':' in name else name}:{get_option('server.port')}"
    audience = "" if is_loopback(host) else ", for anyone who can reach it"
    print(f"qe-demo is at {address}{audience}. Ctrl-C stops it.", flush=True)
