"""Starting the app and a browser, for the tests, the benchmarks and the screenshot."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from playwright.sync_api import Browser, sync_playwright

APP = (sys.executable, "-m", "qe_demo", "app", "--no-browser")
STREAMLIT = (sys.executable, "-m", "streamlit")
CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@contextmanager
def serving(*command: Any, port_option: str = "--port", **options: Any) -> Iterator[str]:
    """Run a server on a free port, and give its address once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | options.pop("env", {})
    arguments = [*map(str, command), f"{port_option}={port}"]
    with subprocess.Popen(
        arguments, env=environment, stdout=subprocess.DEVNULL, **options
    ) as server:
        try:
            deadline = time.monotonic() + 60
            while not _listens(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{arguments} did not start")
                time.sleep(0.01)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def _listens(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
