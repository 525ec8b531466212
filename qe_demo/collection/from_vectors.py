"""Building a collection's contents from vectors, given as arrays or as files."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qe_demo.arrays import Array, Ragged
from qe_demo.errors import UserError
from qe_demo.search.dense import DenseIndex
from qe_demo.search.table import NeighbourTable
from qe_demo.sources.annotations import INDEXED_SUFFIXES, read_annotations
from qe_demo.sources.benchmarks import read_indexed_truth
from qe_demo.sources.files import read_lines
from qe_demo.sources.names import NameIndex, folded
from qe_demo.sources.truth import Annotations, Topic
from qe_demo.sources.vectors import checked_names, items_in_rows, read_vectors, unit_rows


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


def read_vector_source(
    source: Path,
    truth: Path | str | None,
    names_file: Path | None,
    queries_file: Path | None,
    query_names_file: Path | None,
) -> tuple[Array, list[str], Annotations, dict[str, Array]]:
    """The arguments of `vector_contents`."""
    file = read_vectors(source)
    names = read_lines(names_file) if names_file else file.names
    query_names = read_lines(query_names_file) if query_names_file else None
    if file.is_revisitop and isinstance(truth, Path) and truth.suffix.lower() in INDEXED_SUFFIXES:
        # In this format the ground truth's two lists are the names of X and Q.
        benchmark, database = read_indexed_truth(truth)
        names, query_names = names or database, query_names or [t.name for t in benchmark.topics]
    if truth and names is None:
        raise UserError("Ground truth is matched by name, never by row order: give --names.")
    rows = unit_rows(items_in_rows(file.vectors, names, source))
    names = checked_names(names, len(rows))

    matrix = read_vectors(queries_file).vectors if queries_file else file.queries
    if matrix is None:
        if query_names:
            raise UserError("There are query names but no query vectors: give --queries.")
        return rows, names, read_annotations(truth, names), {}
    if truth and query_names is None:
        raise UserError("Ground truth is matched by name, never by row order: give --query-names.")
    lies_sideways = matrix.shape[1] != rows.shape[1] == matrix.shape[0]
    matrix = unit_rows(matrix.T if lies_sideways else matrix, "queries")
    queries = dict(zip(checked_names(query_names, len(matrix), "query-"), matrix, strict=True))
    annotations = read_annotations(truth, list(dict.fromkeys([*names, *queries])))
    return rows, names, *_pair_queries(annotations, names, queries)


def _pair_queries(
    annotations: Annotations, names: Sequence[str], queries: dict[str, Array]
) -> tuple[Annotations, dict[str, Array]]:
    """Give a benchmark's topics their vectors; without a benchmark, each vector is a topic."""
    if annotations.topics:
        index, vectors, paired = NameIndex(list(queries)), list(queries.values()), {}
        for topic in annotations.topics:
            found = [index.find(name) for name in (topic.name, topic.source)]
            if (row := next((row for row in found if row is not None), None)) is None:
                raise UserError(f"No query vector is named {topic.name!r} or {topic.source!r}.")
            paired[topic.name] = vectors[row]
        return annotations, paired
    labels, members = annotations.labels, dict[str, list[str]]()
    for name in filter(labels.get, names):
        members.setdefault(folded(labels[name]), []).append(name)
    topics = []
    for name in queries:
        label = labels.get(name, "")
        topics.append(Topic(name, name, label, grades={"good": members.get(folded(label), [])}))
    outside = queries.keys() - set(names)
    kept = {name: label for name, label in labels.items() if name not in outside}
    return replace(
        annotations, kind="queries" if labels else "none", topics=topics, labels=kept
    ), queries
