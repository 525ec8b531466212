"""The query of a page: the strip to pick it from, and what the URL says that it is."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial

import streamlit as st

from qe_demo.arrays import Box
from qe_demo.compiled import interpreted
from qe_demo.evaluation.overview import Glance, offered_queries, overview, stored_overview
from qe_demo.evaluation.runs import Subject
from qe_demo.rerank.method import Query
from qe_demo.rerank.methods import BASELINE, DEFAULT, choose
from qe_demo.sources.photos import Photo, checked_box
from qe_demo.sources.truth import Judgement, Topic
from qe_demo.ui import blocks, jobs, url
from qe_demo.ui.shelf import Opened, shown
from qe_demo.ui.visitor import remembered

# What a change of query makes meaningless.
QUERY_STATE = ("query", "item", "upload", "box", "page", "select", "right", "wrong", "matches")
ORDERS = {
    "gain": lambda glance: -glance.gain,
    "loss": lambda glance: glance.gain,
}


@dataclass(frozen=True, eq=False)
class Asked:
    opened: Opened
    subject: Subject | Photo
    box: Box | None
    judgement: Judgement | None

    @classmethod
    def from_url(cls, opened: Opened, fallback: Subject, upload: Photo | None = None) -> "Asked":
        collection, box = opened.collection, checked_box(url.get("box")) if url.get("box") else None
        if upload and url.get("upload"):
            return cls(opened, upload, box, None)
        subject = fallback
        if url.get("query") in collection.topic_rows:
            subject = collection.topic(url.get("query"))
        elif name := url.get("item") or url.get("query"):
            subject = collection.item_id(name)  # a name, and never a path on the server
        elif url.get("upload"):
            st.toast("An uploaded photo stays in the tab that sent it, so another query is shown.")
            url.update(**new_query())
        box = None if isinstance(subject, Topic) or not url.get("box") else box
        return cls(opened, subject, box, collection.truth.judge(subject))

    @property
    def name(self) -> str:
        return "Your photo" if isinstance(self.subject, Photo) else self.opened.name(self.subject)

    @property
    def shown_box(self) -> Box | None:
        """A benchmark's box counts only where the query was described from the photo."""
        if isinstance(self.subject, Topic) and self.opened.collection.origin.descriptor:
            return self.subject.box
        return self.box

    @property
    def protocol(self) -> str:
        truth = self.opened.collection.truth
        if isinstance(self.subject, Topic) or truth.kind == "labels":
            return truth.protocol().title
        return "Not a benchmark query: every photo of its landmark or class counts as relevant"

    def picture(self) -> tuple[str, tuple[int, int]] | None:
        if isinstance(self.subject, Photo):
            return remembered("encoded", self.subject, partial(shown, self.subject))
        return self.opened.picture(self.subject)

    def picture_block(self, draggable: bool = False) -> blocks.Block | None:
        if not (picture := self.picture()):
            return None
        src, size = picture
        drag = self._drag() if draggable and self.opened.collection.origin.descriptor else None
        return {
            "kind": "picture",
            "src": src,
            "size": size,
            "box": self.shown_box,
            "drag": drag,
            "alt": self.name,
        }

    def first_stage(self) -> Query:
        search = partial(self.opened.collection.first_stage, self.subject, box=self.box)
        return remembered("searched", (self.opened, self.subject, self.box), search)

    def with_feedback(self) -> Query:
        count, wrong = len(self.opened.collection), dict.fromkeys(url.wholes("wrong"))
        right = [item for item in dict.fromkeys(url.wholes("right")) if item not in wrong]
        marks = [tuple(item for item in items if item < count) for items in (right, wrong)]
        return replace(self.first_stage(), right=marks[0], wrong=marks[1])

    def _drag(self) -> dict[str, object] | None:
        if isinstance(self.subject, Photo):
            return new_query(upload=1)
        name = self.opened.photo_name(self.subject)
        is_item = not isinstance(self.subject, Topic) or name in self.opened.collection.names
        return new_query(item=name) if is_item else None


def new_query(**parameters: object) -> dict[str, object]:
    """The change to the URL that forgets the last query, and sets these."""
    return dict.fromkeys(QUERY_STATE) | parameters


def ask_for(opened: Opened, subject: Subject) -> dict[str, object]:
    """The change to the URL that makes this the query."""
    parameter = "query" if isinstance(subject, Topic) else "item"
    return new_query(**{parameter: opened.name(subject)})


@lru_cache(16)
def default_glances(opened: Opened) -> list[Glance]:
    with interpreted(False):  # if it must be computed, compiling first is quicker
        return stored_overview(opened.collection, opened.folder)


def showcase(opened: Opened) -> Subject:
    """The query that the default method helps most, by gain and by where it ends up."""
    return max(default_glances(opened), key=lambda g: g.gain * (g.after or 0)).subject


def choose_order(opened: Opened) -> str:
    truth = opened.collection.truth
    if not truth.can_score:
        return "name"
    orders = [*ORDERS, "label" if truth.kind in ("labels", "queries") else "landmark"]
    return url.choice(
        st.segmented_control,
        "order",
        "Order the queries by",
        orders,
        format_func="By {}".format,
        label_visibility="collapsed",
    )


def query_strip(asked: Asked, order: str, method: str = DEFAULT) -> None:
    opened, glances = asked.opened, default_glances(asked.opened)
    if method not in (BASELINE, DEFAULT) and opened.collection.truth.can_score:
        job = jobs.shared(
            "overview", (opened, method), lambda: overview(opened.collection, choose(method))
        )
        is_done = jobs.are_done([job])
        glances = job.result() if is_done else [Glance(glance.subject) for glance in glances]
    ordered = sorted(glances, key=ORDERS.get(order, lambda glance: opened.label(glance.subject)))
    tiles = [
        {
            "name": opened.name(glance.subject),
            "label": opened.label(glance.subject),
            "src": opened.thumbnail(glance.subject),
            "badge": glance.after is not None and f"{glance.gain:+.0f}".replace("-", "−"),
            "about": glance.after is not None and f"AP {glance.before:.1f} → {glance.after:.1f}",
            "selected": glance.subject == asked.subject,
            "go": ask_for(opened, glance.subject),
        }
        for glance in ordered
    ]
    blocks.show("queries", {"kind": "gallery", "layout": "strip", "tiles": tiles})


@lru_cache(16)
def strip_note(opened: Opened) -> str:
    queries = offered_queries(opened.collection)
    sample = (
        f" from this sample of {len(queries.subjects)}"
        if len(queries.subjects) < queries.available
        else ""
    )
    gains = " Each shows its gain in AP." if opened.collection.truth.can_score else ""
    return f"Pick a query{sample}.{gains}"
