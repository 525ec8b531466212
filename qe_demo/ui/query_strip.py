"""The strip of queries to pick from, each with what the chosen method gains on it."""

from functools import lru_cache, partial

import streamlit as st

from qe_demo.collection.collection import Collection
from qe_demo.compiled import interpreted
from qe_demo.evaluation.gains import QueryGain, cached_gains, offered_queries, query_gains, showcase
from qe_demo.rerank.method import Method
from qe_demo.rerank.methods import BASELINE, DEFAULT, METHODS, name_of
from qe_demo.sources.queries import StoredQuery
from qe_demo.ui import drawing, jobs, url
from qe_demo.views import tiles

ORDERS = {"gain": lambda each: -each.gain, "loss": lambda each: each.gain}


@lru_cache(16)
def default_gains(collection: Collection) -> list[QueryGain]:
    with interpreted(False):  # if they must be computed, compiling first is quicker
        return cached_gains(collection)


def opening_query(collection: Collection) -> StoredQuery:
    return showcase(default_gains(collection))


def choose_order(collection: Collection) -> None:
    offered = offered_queries(collection)
    if len(offered.queries) < offered.available:
        st.caption(f"The row offers {len(offered.queries)} of the {offered.available:,} queries.")
    if collection.truth.can_score:
        url.choice(
            st.segmented_control,
            "order",
            "Order the queries",
            [*ORDERS, "label"],
            format_func="By {}".format,
            help="Each query's badge is the AP that the method gains on it.",
        )


def show(collection: Collection, method: Method | None = None) -> None:
    """Gains are shown only where they are this very method's."""
    contents, gains = collection.contents, default_gains(collection)
    name = name_of(method) if method else BASELINE
    own = gains if name == DEFAULT else None
    if name in METHODS.keys() - {BASELINE, DEFAULT} and collection.truth.can_score:
        job = jobs.shared(
            "gains",
            (collection.version, name),
            partial(query_gains, collection, METHODS[name].method),
        )
        if job.finished.is_set():
            own = job.result()
        else:
            jobs.wait_for([job], quietly=True)
    key = ORDERS.get(url.get("order") or "gain", lambda each: contents.label_of(each.query))
    ordered = [each if own else QueryGain(each.query) for each in sorted(own or gains, key=key)]
    drawing.show("queries", tiles.query_strip(contents, ordered))
