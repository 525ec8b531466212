"""The user's collections, and forms that add to them. A shared app does not have this page."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import streamlit as st

from qe_demo.collection.library import Entry
from qe_demo.places import library
from qe_demo.ui import drawing
from qe_demo.ui.collections import builds, cards, display, forms


def show() -> None:
    adding, listing = st.columns([1, 1.2], gap="large")
    with listing:  # first, since a preview may take a while
        st.header("Your collections")
        entries = builds.entries()
        for title in _newest_first(entries):
            with _card(title):
                cards.of(title, entries[title])
        with _card(""):
            cards.of_the_bundled()
    with adding:
        st.header("Add a collection")
        forms.show()
        st.caption(f"Your files are only read. Collections are kept in {drawing.plain(library())}")
    script = (drawing.WEB / "dropping.js").read_text(encoding="utf-8")
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
    display.tell_the_news()


def _newest_first(entries: Mapping[str, Entry]) -> list[str]:
    """Those that need attention lead at first. After that, no card moves under the pointer."""
    before = [title for title in st.session_state.get("cards", ()) if title in entries]
    new = sorted(
        (title for title in entries if title not in before), key=lambda t: not entries[t].order
    )
    st.session_state["cards"] = new + before
    return new + before


@contextmanager
def _card(title: str) -> Iterator[None]:
    with (
        st.container(border=True, gap="small", key=display.card_key(title)),
        display.mistakes(),
    ):
        yield
