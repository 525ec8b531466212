"""A card for each collection: what it is, and what can be done with it in its present state."""

from pathlib import Path
from typing import Any

import streamlit as st

from qe_demo.collection import facts, library
from qe_demo.collection.collection import Collection
from qe_demo.collection.library import Entry
from qe_demo.collection.orders import Order
from qe_demo.errors import UserError
from qe_demo.places import BUNDLED
from qe_demo.sources.downloads import DATASETS, REAL_PHOTOS
from qe_demo.storage.contents import Recipe
from qe_demo.ui import drawing
from qe_demo.ui.catalogue import BUNDLED_TITLE, opened
from qe_demo.ui.collections import builds, display, downloads, managing
from qe_demo.ui.jobs import Job
from qe_demo.views import blocks
from qe_demo.wording import counted

MAX_SKIPPED_ROWS = 500
STOPPED = "Indexing stopped before it had finished."
UPDATE_HELP = "Read its source again. To change its labels or descriptor, add that source again."


def of_the_bundled() -> None:
    _whole(BUNDLED_TITLE, opened(BUNDLED), [])
    with st.container(horizontal=True, gap="xsmall"):
        is_wanted = not downloads.name_of(REAL_PHOTOS)
        if is_wanted and st.button("Get real photos", type="primary"):
            downloads.real_photos()
        _share(BUNDLED_TITLE, BUNDLED.resolve())


def of(title: str, entry: Entry) -> None:
    if job := builds.running(title):
        _progress(title, job)
        return
    problem, is_whole = _problem(title, entry), True
    try:
        collection = opened(entry.folder)
    except UserError as error:
        problem, is_whole = problem or str(error), False
        st.markdown(f"#### {drawing.plain(title)}")
        if entry.source:
            display.overview(title, {"Source": facts.source_of(entry.recipes[0])})
    else:
        _whole(title, collection, [DATASETS[entry.dataset].credit] if entry.dataset else [])
    if problem:
        kept = " The collection is as it was before." if is_whole else ""
        st.warning(display.words(problem + kept))
    _actions(title, entry, is_whole)


def _problem(title: str, entry: Entry) -> str | None:
    job = builds.by_name().get(title)
    return str((job and job.error) or STOPPED) if entry.order else None


@st.fragment(run_every=0.4)
def _progress(title: str, job: Job) -> None:
    if job.finished.is_set():
        st.rerun()
    st.markdown(f"#### {drawing.plain(title)}")
    st.progress(job.share, drawing.plain(job.status))
    st.button("Cancel", key=f"cancel-{title}", on_click=job.cancel)


def _whole(title: str, collection: Collection, credits: list[str]) -> None:
    contents, skipped = collection.contents, collection.origin.skipped
    size = counted(len(collection), "vector" if collection.origin.imported else "photo")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(f"#### {drawing.plain(title)} :gray[:small[{size}]]", width="stretch")
        links = st.container(horizontal=True, gap="xsmall", width="content", wrap=False)
        for page in ("Explore", "Compare"):
            links.page_link(
                st.session_state["pages"][page],
                label=f"{page} →",
                query_params={"collection": title},
            )
    notes = credits + collection.notes
    display.overview(title, facts.facts_of(contents), facts.samples_of(contents), notes)
    if skipped:
        with st.expander(f"Skipped files: {len(skipped):,}"):
            rows = [["File", "Reason"], *map(list, list(skipped.items())[:MAX_SKIPPED_ROWS])]
            drawing.show(f"skipped-{title.encode().hex()}", blocks.table(rows, words=True))


def _actions(title: str, entry: Entry, is_whole: bool) -> None:
    row = st.container(horizontal=True, gap="xsmall")

    def is_clicked(label: str, help: str | None = None, **look: Any) -> bool:
        return row.button(label, key=f"{label}-{title}", help=help, **look)

    if entry.order:
        if is_clicked("Resume", type="primary"):
            _start(title, entry.order)
        if entry.recipe and is_clicked("Dismiss"):
            builds.forget(title)
            library.give_up_build(entry, list(builds.entries().values()))
            st.rerun()
    elif entry.source and is_clicked("Update" if is_whole else "Repair", UPDATE_HELP):
        _start(
            title, Order(dataset=entry.dataset) if entry.dataset else Order(Recipe(entry.source))
        )
    if is_clicked("Rename"):
        managing.rename(title, entry)
    if is_whole:
        with row:
            _share(title, entry.folder)
    if is_clicked("Delete"):
        managing.delete(title, entry)


def _start(title: str, order: Order) -> None:
    builds.place(title, order)
    st.rerun()


def _share(title: str, folder: Path) -> None:
    if st.button("Share", key=f"Share-{title}"):
        managing.share(title, folder)
