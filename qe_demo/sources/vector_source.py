"""Vectors together with their names, separate queries and ground truth."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from qe_demo.arrays import Array
from qe_demo.errors import UserError
from qe_demo.sources.columns import NamedColumns
from qe_demo.sources.labels import labels_from_values
from qe_demo.sources.names import NameIndex
from qe_demo.sources.queries import Topic
from qe_demo.sources.sighting_input import SightingArrays
from qe_demo.sources.sightings import PLACES
from qe_demo.sources.truth import Annotations
from qe_demo.sources.values import as_numbers, checked_names, row_names
from qe_demo.sources.vectors import unit_rows

SAME_VECTOR = 0.9999  # the cosine of two copies, of which one was saved in half precision


@dataclass(frozen=True, eq=False)
class VectorSource:
    rows: Array  # of unit length
    names: list[str]
    queries: Mapping[str, Array] = field(default_factory=dict)  # by name, or by topic once judged
    annotations: Annotations = field(default_factory=Annotations)
    remarks: Sequence[str] = ()  # what was guessed or left unused
    columns: NamedColumns = field(default_factory=NamedColumns)
    pictures: Callable[[], Iterable[bytes | None]] | None = None  # a file for each row

    @classmethod
    def of(
        cls,
        vectors: Any,
        names: Any = None,
        *,
        labels: Any = None,
        queries: Any = None,
        query_names: Any = None,
        query_labels: Any = None,
        relevant: Any = None,
        ignored: Any = None,
        **sightings: Any,
    ) -> "VectorSource":
        """Check arrays from Python or from a file. Labels, or else the masks, are the truth."""
        rows, seen = unit_rows(vectors), SightingArrays(**sightings)
        names = checked_names(row_names(vectors) if names is None else names, len(rows))
        if queries is None:
            if any(part is not None for part in (query_names, query_labels, relevant, ignored)):
                raise UserError("Query names, query labels, relevant and ignored need queries.")
            annotations = Annotations() if labels is None else labels_from_values(labels, names)
            return cls(rows, names, annotations=seen.added_to(annotations, names))

        matrix = unit_rows(queries, "queries")
        if matrix.shape[1] != rows.shape[1]:
            raise UserError(
                f"The queries have {matrix.shape[1]} numbers, but the vectors {rows.shape[1]}."
            )
        topic_names = checked_names(query_names, len(matrix), "query-")
        source = cls(rows, names, dict(zip(topic_names, matrix, strict=True)))
        if labels is None and query_labels is None:
            if seen.is_given and (relevant is not None or ignored is not None):
                raise UserError("relevant says it all, so give no cameras or coordinates with it.")
            if seen.is_given:
                return source._with_labels(seen.added_to(Annotations(), names, topic_names), {})
            return source._with_masks(relevant, ignored)
        if labels is None or query_labels is None or relevant is not None or ignored is not None:
            raise UserError(
                "With queries, give either relevant, or both labels and query_labels, but not both."
            )
        of_queries = labels_from_values(query_labels, topic_names).labels
        of_items = seen.added_to(labels_from_values(labels, names), names, topic_names)
        return source._with_labels(of_items, of_queries)

    def judged_by(self, annotations: Annotations) -> Self:
        """With ground truth that goes by the names of the items and the queries."""
        if not self.queries:
            return replace(self, annotations=annotations)
        if not annotations.topics:
            outside = self.queries.keys() - set(self.names)
            of_items = {n: label for n, label in annotations.labels.items() if n not in outside}
            return self._with_labels(replace(annotations, labels=of_items), annotations.labels)
        index, vectors, paired = NameIndex(list(self.queries)), list(self.queries.values()), {}
        for topic in annotations.topics:
            found = [index.find(name) for name in (topic.name, topic.source)]
            if (row := next((row for row in found if row is not None), None)) is None:
                raise UserError(f"No query vector is named {topic.name!r} or {topic.source!r}.")
            paired[topic.name] = vectors[row]
        return replace(self, annotations=annotations, queries=paired)

    def _with_masks(self, relevant: Any, ignored: Any) -> Self:
        """The masks are obeyed as they are: Oxford's, for one, count a query's own photo."""
        if relevant is None and ignored is not None:
            raise UserError("ignored needs relevant.")
        good, junk = (self._mask(mask) for mask in (relevant, ignored))
        names, remarks = np.array(self.names, object), []
        topics = [
            Topic(name, name, grades={"good": [*names[good[row]]], "junk": [*names[junk[row]]]})
            for row, name in enumerate(self.queries)
        ]
        if both := int((good & junk).sum()):
            remarks.append(
                f"Where an item is both relevant and ignored ({both:,}), it is relevant."
            )
        if finders := sum(bool(good[row, items].any()) for row, items in enumerate(self._copies())):
            remarks.append(
                f"Some queries ({finders:,}) equal an item that is marked relevant, and so get "
                "their first result for free. Mark it ignored, unless the protocol wants that."
            )
        kind = "none" if relevant is None else "queries"
        return replace(self, annotations=Annotations(kind, topics, remarks=remarks))

    def _mask(self, given: Any) -> Array:
        shape = len(self.queries), len(self.names)
        if given is None:
            return np.broadcast_to(False, shape)
        mask = as_numbers(given, "relevant and ignored")
        if mask.shape != shape or (mask.dtype != bool and not np.isin(mask, (0, 1)).all()):
            raise UserError(f"relevant and ignored must be {shape[0]} x {shape[1]} booleans.")
        return mask.astype(bool, copy=False)

    def _with_labels(self, items: Annotations, query_labels: Mapping[str, str]) -> Self:
        """A query should find its class, except itself if it is an item too."""
        members = items.members(self.names)
        topics, row_of = [], {name: row for row, name in enumerate(self.names)}
        for (name, vector), copies in zip(self.queries.items(), self._copies(), strict=True):
            if name in row_of and self.rows[row_of[name]] @ vector < SAME_VECTOR:
                raise UserError(
                    f"The query {name!r} has an item's name but another vector. If it is that "
                    "item, give it the item's vector; if not, give it a name of its own."
                )
            own = [name] if name in row_of else [self.names[row] for row in copies]
            label = query_labels.get(name, "")
            good = [member for member in members.get(label, ()) if member not in own]
            topics.append(Topic(name, name, label, grades={"good": good, "junk": own}))
        remarks = list(items.remarks)
        if inside := sum(bool(topic.grades["junk"]) for topic in topics):
            remarks.append(
                f"Queries that are also items ({inside:,}) do not count as their own result."
            )
        if items.kind != PLACES and (unlabelled := sum(not t.grades["good"] for t in topics)):
            remarks.append(
                f"Queries whose label no other item has ({unlabelled:,}) are not scored."
            )
        kind = items.kind if items.sightings else "queries"
        return replace(self, annotations=replace(items, kind=kind, topics=topics, remarks=remarks))

    def _copies(self) -> list[list[int]]:
        """For each query, the rows that hold the very same vector."""
        fingerprints = [query.tobytes() for query in self.queries.values()]
        probe = int(np.abs(self.rows[0]).argmax())
        alike = np.isin(self.rows[:, probe], [query[probe] for query in self.queries.values()])
        rows_with = defaultdict(list)
        for row in np.flatnonzero(alike).tolist():
            rows_with[self.rows[row].tobytes()].append(row)
        return [rows_with.get(fingerprint, []) for fingerprint in fingerprints]
