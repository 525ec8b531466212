"""Plotly's script, as the browser gets it."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

FACTORY_START, FACTORY_END = b"this, () => {", b"}));"


@cache
def plotly_script() -> bytes:
    package = find_spec("plotly")  # importing it would take longer
    assert package and package.origin
    bundle = Path(package.origin).with_name("package_data") / "plotly.min.js"
    return _without_stack_traces(_parsed_once(bundle.read_bytes().rstrip()))


def _parsed_once(script: bytes) -> bytes:
    """Browsers skim a function and parse it again when it is called, unless it is in brackets.

    All of Plotly is one function, so this saves 0.15 s. A bundle of another shape stays as it is.
    """
    if FACTORY_START not in script[:1000] or not script.endswith(FACTORY_END):
        return script
    return script.replace(FACTORY_START, b"this, (() => {", 1).removesuffix(FACTORY_END) + b"})));"


def _without_stack_traces(script: bytes) -> bytes:
    """Plotly makes an Error as it loads. With a debugger attached, its trace takes 0.4 s."""
    before = b"var usualTraceLimit = Error.stackTraceLimit; Error.stackTraceLimit = undefined;"
    return b"\n".join([before, script, b";Error.stackTraceLimit = usualTraceLimit;"])
