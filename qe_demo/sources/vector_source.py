"""A vector file together with its names, separate queries and ground truth."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from qe_demo.arrays import Array
from qe_demo.errors import UserError
from qe_demo.sources.annotations import INDEXED_SUFFIXES, read_annotations
from qe_demo.sources.benchmarks import read_indexed_truth
from qe_demo.sources.files import read_lines
from qe_demo.sources.names import NameIndex, folded
from qe_demo.sources.truth import Annotations, Topic
from qe_demo.sources.vectors import checked_names, items_in_rows, read_vectors, unit_rows


class VectorSource(NamedTuple):
    rows: Array
    names: list[str]
    annotations: Annotations
    queries: dict[str, Array]  # by topic, where they do not come from a row


def read_vector_source(
    source: Path,
    truth: Path | str | None,
    names_file: Path | None,
    queries_file: Path | None,
    query_names_file: Path | None,
) -> VectorSource:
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
        return VectorSource(rows, names, read_annotations(truth, names), {})
    if truth and query_names is None:
        raise UserError("Ground truth is matched by name, never by row order: give --query-names.")
    lies_sideways = matrix.shape[1] != rows.shape[1] == matrix.shape[0]
    matrix = unit_rows(matrix.T if lies_sideways else matrix, "queries")
    queries = dict(zip(checked_names(query_names, len(matrix), "query-"), matrix, strict=True))
    annotations = read_annotations(truth, list(dict.fromkeys([*names, *queries])))
    return VectorSource(rows, names, *_pair_queries(annotations, names, queries))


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
