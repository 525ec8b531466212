"""Plotly's script, as the browser gets it: a quarter of the bundle in the Python package."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

# The bundle defines one module after another, each after those that it needs. The module that
# offers heat maps follows that of bars, and the last one of all registers every kind of trace.
BARS = b'moduleType:"trace",name:"bar"'
HEAT_MAPS = re.compile(rb'moduleType:"trace",name:"heatmap"[^;]*;var ([\w$]+)=[^;]*;[^;]*\}\);')
REGISTRATION = re.compile(
    rb"(var [\w$]+=[^;]*;[\w$]+\.register\(\[)([\w$(),]+)(\]\);.*)", re.DOTALL
)


@cache
def plotly_script() -> bytes:
    package = find_spec("plotly")  # importing it would take longer
    assert package and package.origin
    bundle = Path(package.origin).with_name("package_data") / "plotly.min.js"
    return _up_to_heat_maps(bundle.read_bytes())


def _up_to_heat_maps(bundle: bytes) -> bytes:
    """Our figures have only scatters, bars and heat maps. A bundle of another shape stays whole."""
    heat_maps = HEAT_MAPS.search(bundle)
    registration = REGISTRATION.search(bundle, bundle.rfind(b".register([") - 100)
    if not (heat_maps and registration and BARS in bundle[: heat_maps.start()]):
        return bundle
    opening, listed, ending = registration.groups()
    modules, last_needed = listed.split(b","), heat_maps[1] + b"()"
    if last_needed not in modules:
        return bundle
    needed = modules[: modules.index(last_needed) + 1]
    return bundle[: heat_maps.end()] + opening + b",".join(needed) + ending
