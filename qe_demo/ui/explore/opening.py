"""The search that a collection opens with. It is worked out once, for all visitors."""

import threading
from functools import lru_cache
from typing import NamedTuple

from qe_demo.collection.collection import Collection
from qe_demo.explain.explanation import Explanation, View
from qe_demo.figures.graph_layout import GraphLayout
from qe_demo.rerank.method import Method
from qe_demo.ui.query_strip import opening_query
from qe_demo.views.explore import PAGE_SIZE

_lock = threading.Lock()  # the first visitor may come while the server is still working on it


class Search(NamedTuple):
    explanation: Explanation
    layout: GraphLayout | None
    has_matches: bool


def search(collection: Collection, method: Method) -> Search:
    with _lock:
        return _search(collection, method)


@lru_cache(16)
def _search(collection: Collection, method: Method) -> Search:
    query = opening_query(collection)
    stage = collection.first_stage(query)
    explanation = collection.explain(query, method, view=View(page_size=PAGE_SIZE), stage=stage)
    layout = GraphLayout.of(explanation.graphs) if explanation.graphs else None
    return Search(explanation, layout, stage.has_features)
