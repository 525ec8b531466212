"""The forms that start a build. Each shows what it understands before any work is done."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from qe_demo.collection import preview
from qe_demo.collection.dropped import Drop
from qe_demo.collection.preview import Preview
from qe_demo.errors import ChoiceNeeded, UserError
from qe_demo.sources.annotations import FOLDERS
from qe_demo.sources.label_files import label_columns
from qe_demo.sources.names import has_photo_suffix
from qe_demo.sources.vector_files import SUFFIXES
from qe_demo.storage.contents import Recipe
from qe_demo.ui.collections import descriptors, display, downloads
from qe_demo.ui.collections.draft import Draft
from qe_demo.ui.collections.fields import LABELS
from qe_demo.wording import some

TRUTH_HELP = (
    "What says which results are right: a table of names and labels, a folder of Oxford-style "
    "files, or a gnd .pkl or .mat."
)
LABEL_HELP = "Items match if they agree in it."


@st.fragment
def show() -> None:
    forms = {"Photos": _photos, "Embeddings": _embeddings, "Download": downloads.form}
    for tab, form in zip(st.tabs(list(forms)), forms.values(), strict=True):
        with tab, display.mistakes():
            form()


def _photos() -> None:
    draft = Draft("photos", "photo-folder", Drop.as_photos)
    source = draft.source(
        "Photo folder",
        "Sub-folders are included. The same folder again updates its collection.",
        "Or drop photos or their folder here, with any table of their labels",
    )
    if not source:
        st.button("Index the photos", key="index-photos", type="primary", disabled=True)
        return
    if source.is_file():
        raise UserError(f"{source} is a file. Choose a folder, or the Embeddings tab for vectors.")
    if not (inventory := draft.photos()):
        return
    if earlier := draft.fill_in():
        st.session_state["by-folder"] = earlier.truth == FOLDERS
    shown = st.container()
    levels = draft.read("levels", Recipe(source), lambda: preview.folder_levels(inventory.photos))
    if levels and st.checkbox("Take the labels from the sub-folders' names", key="by-folder"):
        draft.options["truth"] = FOLDERS
        if len(levels) > 1:
            _level(draft, levels)
    else:
        draft.path("truth", TRUTH_HELP, _is_no_photo)
        _choice(draft, "label_column", _columns(draft), LABEL_HELP)
    draft.options["descriptor"] = descriptors.choose("photos", bool(draft.earlier_name))
    ending = st.container()
    with st.expander("Text queries and places"):
        draft.path("queries", "A CSV of texts and the labels that they should find.", _is_no_photo)
        _radius(draft)
    with ending:
        _finish(draft, shown, "Index the photos", partial(preview.of_photos, inventory))


def _embeddings() -> None:
    draft = Draft("embeddings", "vector-file", Drop.as_embeddings)
    source = draft.source(
        "Vector file",
        f"{', '.join(SUFFIXES)}, or a folder of shards, with a row for each item.",
        "Or drop it here, with its names, labels and pictures if you have them",
        lambda name: name.lower().endswith(SUFFIXES),
    )
    if not source:
        st.button("Index the vectors", key="index-embeddings", type="primary", disabled=True)
        return
    if (earlier := draft.fill_in()) and isinstance(earlier.truth, str):
        st.session_state[draft.key("truth")] = earlier.truth
    shown, array = st.container(), st.session_state.get(draft.key("array"))
    inside = draft.read(
        "choices", Recipe(source, array=array), lambda: preview.choices_in(source, array)
    )
    arrays = inside.get("array", [])
    with st.container(horizontal=True):
        _choice(draft, "array", arrays, "The one that holds the items' vectors.")
        _choice(draft, "query_array", arrays, "The one that holds separate queries, if any does.")
    left, right = st.columns(2)
    with left:
        draft.path("names", "One name on each line, in the rows' order.", _is_no_photo)
    with right:
        draft.path("truth", TRUTH_HELP, _is_no_photo)
    truth = draft.options["truth"]
    columns = _columns(draft) if truth else inside.get("label_column", [])
    _choice(draft, "label_column", columns, LABEL_HELP, fewest=2 if truth else 1)
    ending = st.container()
    with st.expander("Pictures, separate queries and places"):
        draft.path("photos", "Pictures are found by the items' names.", None)
        draft.path("queries", "Query vectors, or a CSV of texts and labels.", _is_no_photo)
        draft.path("query_names", "One name on each line.", _is_no_photo)
        model = st.text_input(
            LABELS["descriptor"],
            placeholder="Optional",
            help="The model that made the vectors. Then photos and words can be queries.",
        )
        draft.options["descriptor"] = model.strip() or None
        _radius(draft)
    with ending:
        _finish(draft, shown, "Index the vectors", preview.of_vectors)


def _finish(
    draft: Draft, shown: DeltaGenerator, action: str, look: Callable[[Recipe], Preview]
) -> None:
    """The preview goes into `shown`, above the fields that it answers."""
    row = st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall")
    name, order = draft.destination(row)
    recipe, seen = replace(order.recipe, descriptor=None), None
    with shown, display.mistakes(draft.drop):
        try:
            seen = draft.read("preview", recipe, lambda: look(recipe))
        except ChoiceNeeded as needed:
            if _lists(draft).get(needed.option) != needed.choices:
                _lists(draft)[needed.option] = needed.choices
                st.rerun()
            problem = draft.drop.by_name(needed.problem) if draft.drop else needed.problem
            st.info(display.words(f"{problem} Choose under “{LABELS[needed.option]}”."))
        else:
            unused = draft.drop.unused(recipe) if draft.drop else []
            notes = [
                *seen.remarks,
                *([f"Dropped, but not used: {some(unused)}."] if unused else []),
            ]
            with st.container(border=True):
                display.overview(f"form {draft.form}", seen.facts, seen.samples, notes)
    if row.button(action, key=f"index-{draft.form}", type="primary", disabled=not seen) and seen:
        draft.submit(name, order)
        display.go_on(to_card=name)


def _lists(draft: Draft) -> dict[str, list[str]]:
    """The choices that the readers have asked for so far, by option."""
    return st.session_state[draft.key("lists")]


def _level(draft: Draft, levels: dict[int, str]) -> None:
    key = draft.key("level")
    if st.session_state.get(key) not in levels:
        st.session_state[key] = next(iter(levels))
    help = "Which folder of a photo's path is its label. Level 1 is the top."
    level = st.selectbox(
        LABELS["level"], levels, format_func=levels.__getitem__, key=key, help=help
    )
    draft.options["level"] = level or None


def _choice(draft: Draft, option: str, found: list[str], help: str, fewest: int = 2) -> None:
    """A list is shown only where there is something to choose."""
    asked_for = _lists(draft).get(option)
    draft.choice(option, asked_for or (found if len(found) >= fewest else []), help)


def _columns(draft: Draft) -> list[str]:
    table = draft.options["truth"]

    def columns() -> list[str]:
        with suppress(UserError):  # it is no table, or the preview says what is wrong with it
            return label_columns(table) if isinstance(table, Path) else []
        return []

    return draft.read("columns", Recipe(truth=table), columns)


def _radius(draft: Draft) -> None:
    draft.options["radius"] = st.number_input(
        LABELS["radius"],
        min_value=0.0,
        value=None,
        key=draft.key("radius"),
        placeholder="25",
        help="For ground truth with coordinates: how near a photo of the same place is.",
    )


def _is_no_photo(name: str) -> bool:
    return not has_photo_suffix(name)
