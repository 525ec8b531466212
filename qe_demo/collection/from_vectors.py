"""Building a collection's contents from vectors, and from ground truth given as arrays."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qe_demo.arrays import Array, Ragged
from qe_demo.errors import UserError
from qe_demo.search.dense import DenseIndex
from qe_demo.search.table import NeighbourTable
from qe_demo.sources.truth import Annotations, Topic
from qe_demo.sources.vectors import checked_names, unit_rows


def vector_contents(
    rows: Array, names: list[str], annotations: Annotations, queries: Mapping[str, Array]
) -> dict[str, Any]:
    """`queries` holds the vectors of the topics that do not come from a row."""
    if wrong := [len(query) for query in queries.values() if len(query) != rows.shape[1]]:
        raise UserError(f"The queries have {wrong[0]} numbers, but the vectors {rows.shape[1]}.")
    row_of = {name: row for row, name in enumerate(names)} if annotations.topics else {}
    own = {t.name: rows[row_of[t.source]].copy() for t in annotations.topics if t.source in row_of}
    if held_out := [row_of[name] for name in annotations.held_out if name in row_of]:
        rows, names = np.delete(rows, held_out, 0), np.delete(names, held_out).tolist()
    vectors = {**own, **queries}
    truth, index = annotations.resolve(names, set(vectors)), DenseIndex.build(rows)
    return {
        "names": names,
        "index": index,
        "table": NeighbourTable.of(index),
        "truth": truth,
        "topic_descriptions": Ragged.of([vectors[topic.name] for topic in truth.topics]),
    }


def annotate_arrays(
    names: list[str],
    labels: Iterable[object] | None,
    queries: ArrayLike | None,
    relevant: ArrayLike | None,
    ignored: ArrayLike | None,
) -> tuple[Annotations, dict[str, Array]]:
    if labels is not None:
        if queries is not None or relevant is not None:
            raise UserError("Give labels, or queries with relevant, but not both.")
        texts = ["" if label is None or label != label else str(label) for label in labels]
        if len(texts) != len(names):
            raise UserError(f"There are {len(texts)} labels for {len(names)} vectors.")
        return Annotations("labels", labels=dict(zip(names, texts, strict=True))), {}
    if queries is None:
        if relevant is not None or ignored is not None:
            raise UserError("relevant and ignored need queries.")
        return Annotations(), {}
    rows = unit_rows(queries, "queries")
    masks = {g: np.asarray(m) for g, m in (("good", relevant), ("junk", ignored)) if m is not None}
    if any(m.shape != (len(rows), len(names)) or m.dtype != bool for m in masks.values()):
        raise UserError(f"relevant and ignored must be {len(rows)} x {len(names)} booleans.")
    vectors = dict(zip(checked_names(None, len(rows), "query-"), rows, strict=True))
    topics = [
        Topic(
            name,
            name,
            grades={g: [names[i] for i in m[row].nonzero()[0]] for g, m in masks.items()},
        )
        for row, name in enumerate(vectors)
    ]
    return Annotations("queries" if "good" in masks else "none", topics), vectors
