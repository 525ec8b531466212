"""Choosing the method, and taking a search away."""

import streamlit as st

from qe_demo.collection.collection import Collection
from qe_demo.explain.explanation import Explanation
from qe_demo.rerank.method import Method
from qe_demo.rerank.methods import METHODS, choose, name_of, with_group
from qe_demo.sources.queries import ItemQuery, PhotoQuery, Query, Text, Topic
from qe_demo.ui import url
from qe_demo.ui.explore.filtering import Conditions
from qe_demo.ui.hosts import is_shared
from qe_demo.ui.query_choice import last_upload

ALL_SETTINGS = sorted({name for entry in METHODS.values() for name in entry.method.settings})


def choose_method(collection: Collection) -> Method:
    usual = name_of(collection.default_method).partition(":")[0]
    with st.popover("Method"), st.container(width=320, gap="xxsmall"):
        name = url.choice(
            st.selectbox,
            "method",
            "Method",
            collection.method_names(),
            usual,
            [*ALL_SETTINGS, "round"],
            format_func=with_group,
            label_visibility="collapsed",
        )
        st.caption(METHODS[name].summary)
        st.space("small")
        start = collection.default_method if name == usual else choose(name)
        method = url.method_settings(start, scope=name, has_a_space=bool(collection.contents.space))
        if method != start:
            st.space("small")
            st.button(
                "Back to the defaults", on_click=lambda: url.update(**dict.fromkeys(ALL_SETTINGS))
            )
    return method


def take_away(
    collection: Collection, query: Query, explanation: Explanation, conditions: Conditions
) -> None:
    with (popover := st.popover("Export", key="export", on_change="rerun")):
        if popover.open:
            from qe_demo.publishing.files import PARTS, explanation_file
            from qe_demo.ui import saving

            parts = [part for part in PARTS if part != "graphs" or explanation.graphs]
            part = st.selectbox("Save a figure", parts, format_func=PARTS.__getitem__)
            stem = f"{explanation.query.name} {part}"
            saving.buttons(stem, lambda kind: explanation_file(explanation, kind, part))
            st.caption("The same search in Python")
            st.code(_python_call(collection, query, explanation, conditions), wrap_lines=True)


def _python_call(
    collection: Collection, query: Query, explanation: Explanation, conditions: Conditions
) -> str:
    assert collection.version
    folder = collection.version.folder.name if is_shared() else str(collection.version.folder)
    lines = ["from qe_demo import Collection", "", f"collection = Collection.open({folder!r})"]
    spelt = repr(explanation.query.name)
    if isinstance(query, Text):
        lines[0], spelt = f"{lines[0]}, Text", f"Text({spelt})"
    elif isinstance(query, Topic):
        spelt = f"collection.topic({spelt})"
    elif isinstance(query, PhotoQuery) and (upload := last_upload()):
        lines.append(f"photo = {upload.name!r}  # the file that you uploaded; add its folder")
        spelt = "photo"
    options = {
        "method": explanation.method,
        "box": query.box if isinstance(query, ItemQuery | PhotoQuery) else None,
        "right": [item.name for item in explanation.right],
        "wrong": [item.name for item in explanation.wrong],
    }
    arguments = [spelt, *(f"{key}={value!r}" for key, value in options.items() if value)]
    if conditions:
        lines.append(f"allowed = collection.where({conditions!r})")
        arguments.append("allowed=allowed")
    lines += [f"result = collection.search({', '.join(arguments)})", "print(result.names[:10])"]
    return "\n".join(lines)
