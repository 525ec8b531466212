"""The toolbar of the Explore page."""

import streamlit as st

from qe_demo.rerank.method import Method
from qe_demo.rerank.methods import DEFAULT, METHODS, changed_settings, choose
from qe_demo.search.describing import describer_named
from qe_demo.sources.photos import Photo, UnreadablePhotoError, read_photo
from qe_demo.sources.truth import Topic
from qe_demo.ui import blocks, url
from qe_demo.ui.asking import Asked, new_query
from qe_demo.ui.hosts import is_shared
from qe_demo.ui.shelf import Opened
from qe_demo.ui.visitor import remembered

ALL_SETTINGS = sorted({name for entry in METHODS.values() for name in entry.method.knobs})


def choose_method(opened: Opened) -> tuple[str, Method]:
    names = opened.collection.method_names()
    name = url.choice(
        st.selectbox,
        "method",
        "Method",
        names,
        DEFAULT,
        [*ALL_SETTINGS, "round"],
        label_visibility="collapsed",
        width=150,
    )
    default = choose(name)
    with st.popover("Settings", disabled=not default.knobs), st.container(width=300, gap=None):
        settings = {
            key: url.knob(key, knob, getattr(default, key), name)
            for key, knob in default.knobs.items()
        }
        st.space("small")
        st.button(
            "Back to the defaults", on_click=lambda: url.update(**dict.fromkeys(ALL_SETTINGS))
        )
    return name, choose(name, **settings)


def choose_other_query(opened: Opened) -> Photo | None:
    """Any item by its name, or the visitor's own photo, which is returned."""
    descriptor = opened.collection.origin.descriptor
    with st.popover("Your photo" if descriptor else "Find an item"):
        file = descriptor and st.file_uploader(
            "Search with a photo",
            key="upload",
            on_change=_use_upload,
            help="It stays in this tab's connection and is not stored.",
        )
        label = (
            "Or with any item, by its name" if descriptor else "Search with an item, by its name"
        )
        st.text_input(
            label, key="find", placeholder=opened.collection.names[0], on_change=_use_name
        )
    if not (descriptor and file):
        for slot in ("decoded", "encoded"):
            st.session_state.pop(slot, None)
        return None
    side = describer_named(descriptor).side
    try:
        return remembered(
            "decoded", (file.file_id, side), lambda: read_photo(file.getvalue(), side)
        )
    except UnreadablePhotoError as error:
        if url.get("upload"):
            message = f"{file.name} cannot be read as a photo: {error}."
            st.toast(blocks.plain(message), duration="long")
            url.update(upload=None)
        return None


def python_call(asked: Asked, name: str, method: Method) -> None:
    folder = asked.opened.folder.name if is_shared() else str(asked.opened.folder)
    query = repr("your_photo.jpg" if isinstance(asked.subject, Photo) else asked.name)
    if isinstance(asked.subject, Topic):
        query = f"collection.topic({query})"
    options = {"method": name, **changed_settings(name, method), "box": asked.box}
    if method.takes_feedback:
        options |= {"right": url.wholes("right"), "wrong": url.wholes("wrong")}
    arguments = [query, *(f"{k}={v!r}" for k, v in options.items() if v not in (None, []))]
    lines = [
        "from qe_demo import Collection",
        "",
        f"collection = Collection.open({folder!r})",
        f"result = collection.search({', '.join(arguments)})",
        "print([collection.names[item] for item in result.ids[:10]])",
    ]
    with (popover := st.popover("Python", key="python", on_change="rerun")):
        if popover.open:
            st.code("\n".join(lines), wrap_lines=True)


def _use_upload() -> None:
    url.update(**new_query(upload=1 if st.session_state["upload"] else None))


def _use_name() -> None:
    url.update(**new_query(item=st.session_state["find"].strip()))
