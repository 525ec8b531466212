"""The forms that start a build."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from qe_demo.collection.collection import Collection
from qe_demo.collection.fetch import fetch
from qe_demo.collection.indexing import index
from qe_demo.errors import UserError
from qe_demo.evaluation.overview import stored_overview
from qe_demo.places import library
from qe_demo.sources.annotations import FOLDERS
from qe_demo.sources.downloads import DATASETS
from qe_demo.ui import blocks
from qe_demo.ui.jobs import Job
from qe_demo.ui.shelf import Opened

TRUTH_HELP = "A CSV of names and labels, a folder of Oxford-style files, or a gnd .pkl or .mat."
DESCRIPTORS = {"asmk": "Local features (ASMK*)", "dinov2": "DINOv2, with the deep extra"}

builds: dict[str, Job] = {}  # by name; they outlive the tab that started them


def show() -> None:
    forms = {"Photos": _photos_form, "Embeddings": _embeddings_form, "Benchmark": _benchmark_form}
    for tab, form in zip(st.tabs(list(forms)), forms.values(), strict=True):
        with tab:
            try:
                form()
            except UserError as error:
                st.error(blocks.plain(error))


def _photos_form() -> None:
    with st.form("photos", border=False):
        source = _path(
            "Photo folder",
            "Sub-folders are included. The same folder again updates its collection.",
        )
        truth = _path("Ground truth (optional)", TRUTH_HELP)
        by_folder = st.checkbox("Take the labels from the sub-folders' names")
        descriptor = _descriptor()
        name = st.text_input("Name (optional)", help="By default, that of the folder.")
        if st.form_submit_button("Index the photos", type="primary"):
            if truth and by_folder:
                raise UserError("Give ground truth or take labels from the sub-folders, not both.")
            _index(source, name, truth=FOLDERS if by_folder else truth, descriptor=descriptor)


def _embeddings_form() -> None:
    with st.form("embeddings", border=False):
        source = _path("Vector file", ".npy, .npz, .fvecs or .mat, with a row for each item.")
        files = {
            "names": _path("Names file (optional)", "One name on each line, in the rows' order.")
        }
        files["truth"] = _path("Ground truth (optional)", TRUTH_HELP)
        with st.expander("Pictures and separate queries"):
            files["photos"] = _path(
                "Photo folder for thumbnails", "Photos are found by the items' names."
            )
            files["queries"] = _path("Query vector file", "Queries that are not among the items.")
            files["query_names"] = _path("Query names file", "One name on each line.")
        name = st.text_input("Name (optional)", help="By default, that of the file.")
        if st.form_submit_button("Index the vectors", type="primary"):
            _index(source, name, **files)


def _benchmark_form() -> None:
    name = st.selectbox(
        "Benchmark", list(DATASETS), help="Those with an r are the revisited versions."
    )
    descriptor = _descriptor("benchmark-descriptor")
    st.markdown(DATASETS[name].terms)
    if st.button("Download and index", type="primary"):
        _start(name, lambda folder: fetch(name, folder, descriptor))


def _descriptor(key: str | None = None) -> str:
    return st.selectbox(
        "Descriptor",
        list(DESCRIPTORS),
        format_func=lambda name: DESCRIPTORS.get(name, name),
        key=key,
        accept_new_options=True,
        help="Or type the name or folder of another model.",
    )


def _path(label: str, help: str) -> str | None:
    """File managers put quotes around a copied path."""
    return st.text_input(label, help=help).strip().strip("\"'") or None


def _index(source: str | None, name: str, **options: Any) -> None:
    if not source:
        raise UserError("Say which folder or file to index.")
    path = Path(source).expanduser().resolve()
    if not (name := name.strip()):
        name = path.name if path.is_dir() else path.stem
        if (library() / name).exists() and not _was_made_from(library() / name, path):
            raise UserError(
                f"There is a collection named {name}. Type that name to replace it, or another."
            )
    _start(name, lambda folder: index(path, folder, **options))


def _was_made_from(folder: Path, source: Path) -> bool:
    try:
        album = Opened.at(folder).collection.album
    except UserError:  # unfinished or damaged, so there is nothing to lose
        return True
    return album is not None and album.folder == source


def _start(name: str, build: Callable[[Path], Collection]) -> None:
    if not re.fullmatch(r'[^./\\:*?"<>|][^/\\:*?"<>|]{0,99}', name):
        raise UserError(
            'A name has up to 100 characters, no leading dot, and none of / \\ : * ? " < > |'
        )
    if name in builds and not builds[name].finished.is_set():
        raise UserError(f"{name} is being indexed already.")
    folder = library() / name
    builds[name] = Job("indexing", lambda: stored_overview(build(folder), folder))
