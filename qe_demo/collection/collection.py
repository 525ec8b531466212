"""A searchable collection of photos or vectors."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from qe_demo.arrays import Box
from qe_demo.collection.contents import Contents
from qe_demo.collection.from_vectors import annotate_arrays, vector_contents
from qe_demo.errors import NothingToMatchError, UserError
from qe_demo.rerank.method import Method, Query, Result, checked_ids, checked_top
from qe_demo.rerank.methods import DEFAULT, METHODS, choose
from qe_demo.search.asmk import AsmkIndex
from qe_demo.search.describing import Describer, describe_query, describer_named
from qe_demo.search.features import region_of, within
from qe_demo.sources.files import reading
from qe_demo.sources.names import NameIndex
from qe_demo.sources.photos import (
    Photo,
    UnreadablePhotoError,
    checked_box,
    read_photo,
    upright_photo,
)
from qe_demo.sources.truth import Topic
from qe_demo.sources.vectors import checked_names, unit_rows

# An item's id or name, a benchmark query or its name, a photo in some form, or a vector.
QueryLike = int | str | Topic[int] | Path | bytes | Image.Image | Photo | ArrayLike


class Collection(Contents):
    """Get one from `Collection.open`, `Collection.from_vectors` or `qe_demo.index`."""

    @classmethod
    def from_vectors(
        cls,
        vectors: ArrayLike,
        names: Iterable[str] | None = None,
        *,
        labels: Iterable[object] | None = None,
        queries: ArrayLike | None = None,
        relevant: ArrayLike | None = None,
        ignored: ArrayLike | None = None,
    ) -> Self:
        """Rows are items, compared by cosine.

        For evaluation give `labels`, one per item; or `queries`, with `relevant` and optionally
        `ignored` as boolean matrices of queries x items.
        """
        rows = unit_rows(vectors)
        names = checked_names(names, len(rows))
        annotations, topics = annotate_arrays(names, labels, queries, relevant, ignored)
        return cls(**vector_contents(rows, names, annotations, topics))

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<Collection of {len(self):,} {'photos' if self.origin.descriptor else 'vectors'}>"

    def search(
        self,
        query: QueryLike,
        method: str | Method = DEFAULT,
        top: int | None = 100,
        *,
        box: str | Sequence[float] | None = None,
        right: Iterable[int | str] = (),
        wrong: Iterable[int | str] = (),
        **settings: Any,
    ) -> Result:
        """The best `top` items, or all of them for None. An item never finds itself.

        `right` and `wrong` are feedback on items; `settings` change the method's defaults.
        """
        chosen, top = choose(method, **settings), checked_top(top)
        depth = top and max(top, chosen.depth)
        return chosen.rank(self.first_stage(query, depth, box, right, wrong), top)

    def search_batch(self, queries: Iterable[QueryLike], *args: Any, **kwargs: Any) -> list[Result]:
        """`search` for each query on its own; the rows of a matrix will do."""
        if isinstance(queries, np.ndarray) and queries.ndim == 1 and queries.dtype.kind == "f":
            raise UserError("search_batch takes many queries. For one vector, use search.")
        return [self.search(query, *args, **kwargs) for query in queries]

    def first_stage(
        self,
        query: QueryLike,
        depth: int | None = None,
        box: str | Sequence[float] | None = None,
        right: Iterable[int | str] = (),
        wrong: Iterable[int | str] = (),
    ) -> Query:
        """Search without expansion, ready for any method's `rank`."""
        query = self._resolve(query) if isinstance(query, str) else query
        item = self.item_id(int(query)) if isinstance(query, Integral) else None
        corners = None if box is None else checked_box(box)
        descriptor: Any
        if item is None:
            descriptor = self.index.encode(self._describe(query, corners))
        else:
            descriptor = self._stored_descriptor(item, corners)
        if isinstance(self.index, AsmkIndex) and not len(descriptor.words):
            raise NothingToMatchError
        first = self.index.search(descriptor, depth and depth + 1).without(item).top(depth)
        feedback = (tuple(dict.fromkeys(map(self.item_id, marks))) for marks in (right, wrong))
        return Query(first, self.table, item, self.index, descriptor, *feedback)

    def item_id(self, item: int | str) -> int:
        found = self._name_index.find(item) if isinstance(item, str) else item
        if found is None:
            raise UserError(f"No item is named {item!r}. Names look like {self.names[0]!r}.")
        return checked_ids([found], len(self))[0]

    def topic(self, name: str) -> Topic[int]:
        """One of the ground truth's queries, such as all_souls_1."""
        if name not in self.topic_rows:
            raise UserError(f"The ground truth has no query named {name!r}.")
        return self.truth.topics[self.topic_rows[name]]

    def name_of(self, query: Topic[int] | int) -> str:
        return query.name if isinstance(query, Topic) else self.names[query]

    def method_names(self) -> list[str]:
        return [name for name, entry in METHODS.items() if self.supports(entry.method)]

    def supports(self, method: Method) -> bool:
        return isinstance(self.index, AsmkIndex) or not method.needs_local_features

    @cached_property
    def topic_rows(self) -> dict[str, int]:
        return {topic.name: row for row, topic in enumerate(self.truth.topics)}

    @cached_property
    def _name_index(self) -> NameIndex:
        return NameIndex(self.names)

    def _resolve(self, text: str) -> int | Topic[int] | Path:
        """A file that exists wins over a name, unless it is that very item's photo."""
        is_file = os.path.isfile(text)  # noqa: PTH113 - unlike Path's, it takes any text
        if is_file and self.album and self.origin.descriptor:
            is_item = text in self.album.rows and self.album.path(text) == Path(text).resolve()
            if not is_item:
                return Path(text)
        if text in self.topic_rows and text not in self.names:
            return self.topic(text)
        if (item := self._name_index.find(text)) is not None:
            return item
        if is_file:
            return Path(text)
        raise UserError(f"{text!r} is not a photo file, nor an item such as {self.names[0]!r}.")

    def _stored_descriptor(self, item: int, box: Box | None) -> Any:
        if box is None:
            return self.index.item(item)
        side, name = self._describer().side, self.names[item]
        assert self.album
        if isinstance(self.index, AsmkIndex):
            signature = self.index.item(item)
            return signature.only(within(signature.points, region_of(box, self.album.size(name))))
        return self.index.encode(self._describe(self.album.original(name, side), box))

    def _describe(self, query: QueryLike, box: Box | None) -> Any:
        if isinstance(query, Path | bytes | Image.Image | Photo):
            describer = self._describer()
            return describe_query(describer, _as_photo(query, describer.side), box)
        if box is not None:
            raise UserError("A box needs a photo, or an item of a photo collection, as the query.")
        if isinstance(query, Topic):
            return self.topic_descriptions[self.topic_rows[query.name]]
        if isinstance(self.index, AsmkIndex):
            raise UserError("This collection holds local features: query it with a photo or item.")
        return query

    def _describer(self) -> Describer:
        if self.origin.descriptor is None:
            raise UserError(
                "This collection holds imported vectors, so it cannot describe a photo or a box. "
                "Query it with a vector or an item's name."
            )
        return describer_named(self.origin.descriptor)


def _as_photo(query: Path | bytes | Image.Image | Photo, side: int) -> Photo:
    if isinstance(query, Photo):
        return query
    if isinstance(query, Image.Image):
        return upright_photo(query.copy(), side)
    try:
        if isinstance(query, bytes):
            return read_photo(query, side)
        with reading(query, "a photo"):
            return read_photo(query.expanduser().read_bytes(), side)
    except UnreadablePhotoError as error:
        name = query if isinstance(query, Path) else "The query"
        raise UserError(f"{name} cannot be read as a photo: {error}.") from error
