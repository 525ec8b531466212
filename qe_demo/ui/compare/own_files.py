"""A visitor's own runs and qrels. They stay in that visitor's tab."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from qe_demo.collection.collection import Collection
from qe_demo.errors import UserError
from qe_demo.evaluation.contenders import ByQuery
from qe_demo.evaluation.trec_input import judged_by, read_run
from qe_demo.ui import drawing, hosts
from qe_demo.ui.visitor import remembered

MAX_RUNS = 10


def choose(collection: Collection) -> tuple[Collection, dict[str, ByQuery]]:
    """The collection under the qrels, if any; and the runs by name."""
    # Kept apart from the uploaders, which forget their files on another view.
    runs: dict[str, ByQuery] = remembered("own runs", collection, dict)
    qrels: dict[str, Collection] = remembered("own qrels", collection, dict)
    with st.popover("Your files", key="own-files"), st.container(width=320):
        _uploader(
            "A TREC run, to see beside ours", runs, MAX_RUNS, partial(read_run, collection.contents)
        )
        _uploader("Your relevance judgements (qrels)", qrels, 1, partial(judged_by, collection))
    named = {f"{PurePath(file).stem} (run)": run for file, run in runs.items()}
    return next(iter(qrels.values()), collection), named


def _uploader(label: str, kept: dict[str, Any], most: int, read: Callable[[str, str], Any]) -> None:
    def take() -> None:
        file: UploadedFile | None = st.session_state[label]
        try:
            if file:
                kept[file.name] = read(file.getvalue().decode("utf-8-sig"), file.name)
        except UnicodeDecodeError:
            st.session_state[f"{label} failed"] = "This is not UTF-8 text."
        except UserError as error:
            st.session_state[f"{label} failed"] = str(error)
        for name in list(kept)[:-most]:
            del kept[name]

    st.file_uploader(label, key=label, on_change=take, max_upload_size=hosts.VISITOR_UPLOAD_MB)
    message = st.container()
    if failure := st.session_state.pop(f"{label} failed", None):
        message.error(drawing.plain(failure))
    for name in kept:
        st.button(
            drawing.plain(f"Remove {name}"), f"{label} {name}", on_click=kept.pop, args=[name]
        )
