"""Starting the Streamlit server from the command line."""

import socket
import sys
import threading
import time
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from streamlit import runtime
from streamlit.web.cli import main as streamlit

from qe_demo.places import HOME, MANIFEST
from qe_demo.ui.hosts import is_loopback


def launch(collections: Sequence[Path], host: str, port: int | None, open_browser: bool) -> None:
    for folder in collections:
        if not (folder / MANIFEST).is_file():
            import_module("qe_demo.collection.store").version(folder)  # says what is wrong with it
    options = [f"--server.address={host}", f"--server.headless={not open_browser}"]
    if is_loopback(host):
        options += [f"--server.allowedHosts={name}" for name in {"localhost", "127.0.0.1", host}]
    else:
        # Streamlit's own greeting would ask a server on the internet for this machine's address.
        options += ["--server.allowedHosts=*", "--logger.hideWelcomeMessage=true"]
        port, name = port or 8501, socket.gethostname() if host in ("0.0.0.0", "::") else host
        print(f"Sharing at http://{name}:{port} with anyone who can reach it.", flush=True)
    if port:
        options.append(f"--server.port={port}")
    sys.setswitchinterval(0.0005)  # or a busy page would starve the thread that serves files
    threading.Thread(target=_import_while_the_browser_loads, daemon=True).start()
    streamlit(["run", str(HOME / "app.py"), *options, "--", *map(str, collections)])


def _import_while_the_browser_loads() -> None:
    while not runtime.exists() or runtime.get_instance().state is runtime.RuntimeState.INITIAL:
        time.sleep(0.01)
    time.sleep(0.03)  # the server starts to listen just after that
    import_module("qe_demo.ui.main")
    import_module("qe_demo.ui.explore.page")
