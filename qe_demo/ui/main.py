"""The frame around every page."""

from collections.abc import Callable
from importlib import import_module

import streamlit as st

from qe_demo.compiled import interpreted
from qe_demo.errors import UserError
from qe_demo.ui import drawing, hosts, navigation, warm_up
from qe_demo.views import blocks

PAGES = {"explore": "Explore", "learn": "Learn", "compare": "Compare", "collections": "Collections"}


def main() -> None:
    st.set_page_config(page_title="qe-demo", page_icon=drawing.WEB / "icon.svg", layout="wide")
    page_styles = (drawing.WEB / "page.css").read_text(encoding="utf-8")
    st.html(f"<style>{page_styles}{blocks.styles()}</style>")
    pages = [
        st.Page(_page(name), title=title, url_path=name, default=name == "explore")
        for name, title in PAGES.items()
        if name != "collections" or not hosts.is_shared()
    ]
    st.session_state["pages"] = {page.title: page for page in pages}
    current = st.navigation(pages, position="hidden")
    navigation.masthead(current.title)
    try:
        with interpreted(not warm_up.is_compiled.is_set()):
            current.run()
    except UserError as error:
        st.error(drawing.plain(hosts.fit_to_show(error)))
    warm_up.start_compiling()


def _page(name: str) -> Callable[[], None]:
    """A page's modules are imported when it is first visited."""
    return lambda: import_module(f"qe_demo.ui.{name}.page").show()
