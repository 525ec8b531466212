"""See, learn and compare query expansion for image retrieval."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qe_demo.collection.collection import Collection as Collection
    from qe_demo.collection.fetch import fetch as fetch
    from qe_demo.collection.indexing import index as index
    from qe_demo.errors import UserError as UserError
    from qe_demo.evaluation.report import evaluate as evaluate
    from qe_demo.progress import watching as watching
    from qe_demo.rerank.outside import Reranker as Reranker

# Imported on first use: the worker process that runs torch must never load faiss.
_HOMES = {
    "Collection": "collection.collection",
    "Reranker": "rerank.outside",
    "UserError": "errors",
    "evaluate": "evaluation.report",
    "fetch": "collection.fetch",
    "index": "collection.indexing",
    "watching": "progress",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'qe_demo' has no attribute {name!r}")
    return getattr(import_module(f"qe_demo.{_HOMES[name]}"), name)
