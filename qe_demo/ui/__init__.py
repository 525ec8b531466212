"""Streamlit pages: wiring only, no maths."""

import sys
from importlib import import_module


def _import_streamlit_without_plotly() -> None:
    """If it finds Plotly, it spends a third of its start on a theme that our charts never use."""
    if "plotly" not in sys.modules:
        sys.modules["plotly"] = None  # type: ignore[assignment]
        try:
            import_module("streamlit")
        finally:
            del sys.modules["plotly"]


_import_streamlit_without_plotly()
