"""From a typed query to the first stage: each kind of query, as the index compares it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import cast

import numpy as np

from qe_demo.arrays import Array
from qe_demo.errors import NothingToMatchError, UserError
from qe_demo.rerank.first_stage import FirstStage, Learned
from qe_demo.search.dense import DenseIndex
from qe_demo.search.describing import Describer, describe_query, describe_texts
from qe_demo.search.features import region_of
from qe_demo.search.ranking import Ranking
from qe_demo.sources.queries import ItemQuery, PhotoQuery, Query, Text, Topic, VectorQuery
from qe_demo.storage.contents import Contents, Part

UNSEARCHED = Ranking(np.empty(0), np.empty(0))


def first_stage(contents: Contents, query: Query, depth: int | None) -> FirstStage:
    return _unsearched(contents, query).searched(depth)


def first_stages(
    contents: Contents, queries: Sequence[Query], depth: int | None
) -> list[FirstStage | None]:
    """`first_stage` for each, or None if it has nothing to match. Vectors are searched together."""
    index, stages = contents.index, [_if_matchable(contents, query) for query in queries]
    vectors = [cast(Array, stage.descriptor) for stage in stages if stage and stage.index is index]
    if not (isinstance(index, DenseIndex) and vectors and len(vectors) == len(stages)):
        return [stage and stage.searched(depth) for stage in stages]
    rankings = zip(stages, index.search_each(vectors, depth and depth + 1), strict=True)
    return [stage and stage.having_found(found, depth) for stage, found in rankings]


def _if_matchable(contents: Contents, query: Query) -> FirstStage | None:
    try:
        return _unsearched(contents, query)
    except NothingToMatchError:
        return None


def _unsearched(contents: Contents, query: Query) -> FirstStage:
    if isinstance(query, Text) or (isinstance(query, Topic) and query.is_text):
        return _text_stage(contents, query)
    item = query.item if isinstance(query, ItemQuery) else None
    learned = Learned(contents.space, contents.table) if contents.space else None
    descriptor = _encoded(contents, query)
    table, prepared = contents.plain_table, contents.prepared.get
    return FirstStage(
        UNSEARCHED, table, item, contents.index, descriptor, learned=learned, prepared=prepared
    )


def _text_stage(contents: Contents, query: Text | Topic[int]) -> FirstStage:
    """Words are compared with the pictures as the model sees them: no centre or space that was
    learned from pictures fits them. The pivots are pictures, and use the table as ever."""
    if not (part := contents.text_part):
        raise UserError(
            "This collection cannot be searched with words. Index it with --descriptor siglip, "
            "or another CLIP or SigLIP model."
        )
    assert part.describer
    if isinstance(query, Topic):
        vector = _stored(contents, part, query)
    else:
        [vector] = describe_texts(part.describer, [query.text])
    index, learned = part.text_index, Learned(None, contents.table) if contents.space else None
    return FirstStage(
        UNSEARCHED, contents.plain_table, None, index, index.encode(vector), learned=learned
    )


def _encoded(contents: Contents, query: Query) -> object:
    if isinstance(query, VectorQuery) and (
        contents.index.has_local_features or len(contents.parts) > 1
    ):
        raise UserError(
            "No one vector describes this collection's items: query it with a photo or item."
        )
    if len(contents.parts) == 1:
        return _encoded_by(contents, contents.parts[0], query)
    encodings: list[object] = [None] * len(contents.parts)
    for position, part in enumerate(contents.parts):
        with suppress(NothingToMatchError):  # a photo without texture still has its other vector
            encodings[position] = _encoded_by(contents, part, query)
    return tuple(encodings)


def _encoded_by(contents: Contents, part: Part, query: Query) -> object:
    index = part.index
    match query:
        case VectorQuery(vector):
            return index.encode(vector)
        case Topic():
            return index.encode(_stored(contents, part, query))
        case PhotoQuery(box=box):
            describer = _describer(part)
            return index.encode(describe_query(describer, query.read(describer.side), box))
        case ItemQuery(item, None):
            return index.item_query(item, None)
    assert isinstance(query, ItemQuery) and query.box
    describer, album, name = _describer(part), contents.album, contents.photo_of(query)
    if not (album and name):
        raise UserError(f"A box needs a photo, and {contents.name_of(query)} has none.")
    stored = index.item_query(query.item, region_of(query.box, album.size(name)))
    if stored is not None:
        return stored
    return _encoded_by(contents, part, PhotoQuery(album.original(name, describer.side), query.box))


def _stored(contents: Contents, part: Part, topic: Topic[int]) -> Array:
    contents.truth.topic(topic.name)  # says so if it is another collection's
    return part.topic_descriptors[contents.truth.topic_rows[topic.name]]


def _describer(part: Part) -> Describer:
    if part.describer is None:
        raise UserError(
            "This collection holds imported vectors, so it cannot describe a photo or a box. "
            "Query it with a vector or an item's name, or name their model with --descriptor."
        )
    return part.describer
