"""The product's name, and links that lead back to each page as the visitor left it."""

import streamlit as st

from qe_demo.views import links
from qe_demo.views.explore import TAGLINE

SHARE_THE_QUERY = ("Explore", "Compare")


def masthead(current: str) -> None:
    views: dict[str, dict[str, str]] = st.session_state.setdefault("views", {})
    views[current] = st.query_params.to_dict()
    if current in SHARE_THE_QUERY:
        for other in SHARE_THE_QUERY:
            views[other] = _following(views.get(other, {}), views[current])
    with st.container(key="masthead", horizontal=True, vertical_alignment="center", gap="small"):
        st.html(f"<h1>qe-demo</h1><p>{TAGLINE}</p>")
        for title, page in st.session_state["pages"].items():
            view = views.get(title, {})
            if title == "Learn":
                view = _without(view, "collection") | _only(views.get("Explore", {}), "collection")
            with st.container(key="here" if title == current else None, width="content"):
                st.page_link(page, query_params=view)


def _following(view: dict[str, str], leader: dict[str, str]) -> dict[str, str]:
    """A page's own settings, on the collection and query that the visitor looks at now."""
    subject = "collection", *links.QUERY
    if _only(view, *subject) == _only(leader, *subject):
        return view
    return _without(view, *subject, *links.OF_A_QUERY) | _only(leader, *subject)


def _only(view: dict[str, str], *names: str) -> dict[str, str]:
    return {name: value for name, value in view.items() if name in names}


def _without(view: dict[str, str], *names: str) -> dict[str, str]:
    return {name: value for name, value in view.items() if name not in names}
