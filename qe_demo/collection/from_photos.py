"""Building a collection's contents from photos, reusing what a previous build described."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from qe_demo.arrays import Array, Ragged
from qe_demo.collection.contents import Contents
from qe_demo.collection.photo_batch import Job, PhotoBatch
from qe_demo.errors import UserError
from qe_demo.progress import track
from qe_demo.search.asmk import AsmkIndex
from qe_demo.search.dense import CentredIndex
from qe_demo.search.features import SiftDescriber
from qe_demo.search.table import NeighbourTable
from qe_demo.search.threads import in_parallel
from qe_demo.search.vocabulary import Signature, Vocabulary, scaled_to
from qe_demo.sources.truth import Annotations

GROWTH = 0.5  # the share of new photos that words learned without them can still serve well


def photo_contents(
    batch: PhotoBatch, annotations: Annotations, previous: Contents | None
) -> tuple[dict[str, Any], int]:
    """The contents, and how many more photos their vocabulary can take before it is retrained."""
    held_out, uses_words = annotations.held_out, isinstance(batch.describer, SiftDescriber)
    kept = _unchanged_items(batch, previous)
    topics = {t.name: Job(t.source, t.box) for t in annotations.topics if t.source in batch.stamps}
    queries = _unchanged_topics(batch, previous)

    def items() -> list[str]:
        return [file for file in batch.stamps if file not in held_out]

    batch.describe(
        [Job(file) for file in items() if file not in kept]
        + [Job(file) for file in batch.stamps if not batch.is_unchanged(file)]
        + [job for job in topics.values() if job not in queries]
    )
    if not items():
        raise UserError("Every photo is a query, so the database would be empty.")
    added = sum(file not in kept for file in items())
    allowance = previous.origin.photos_until_retraining - added if previous else 0
    if uses_words and (allowance <= 0 or added == len(items())):
        batch.describe([Job(file) for file in items()])
        kept, previous, allowance = {}, None, math.ceil(GROWTH * len(items()))

    names = items()
    index = (_asmk_index if uses_words else _deep_index)(batch, names, kept, previous)
    truth = annotations.resolve(names, {t for t, j in topics.items() if j.file in batch.stamps})
    jobs = [topics[topic.name] for topic in truth.topics]
    descriptions = [queries[j] if j in queries else batch.result(j).description for j in jobs]
    contents = {
        "names": names,
        "index": index,
        "table": NeighbourTable.of(index),
        "truth": truth,
        "topic_descriptions": Ragged.of(descriptions),
        "album": batch.album({file: file for file in batch.stamps}),
    }
    return contents, max(allowance, 0)


def _unchanged_items(batch: PhotoBatch, previous: Contents | None) -> dict[str, int]:
    names = previous.names if previous else ()
    return {name: item for item, name in enumerate(names) if batch.is_unchanged(name)}


def _unchanged_topics(batch: PhotoBatch, previous: Contents | None) -> dict[Job, Array]:
    if previous is None:
        return {}
    return {
        Job(topic.source, topic.box): previous.topic_descriptions[row]
        for row, topic in enumerate(previous.truth.topics)
        if batch.is_unchanged(topic.source)
    }


def _asmk_index(
    batch: PhotoBatch, names: Sequence[str], kept: dict[str, int], previous: Any
) -> AsmkIndex:
    vocabulary = previous.index.vocabulary if previous else _train(batch, names)

    def signature(name: str) -> Signature:
        if name in kept:
            return previous.index.item(kept[name])
        return vocabulary.encode(batch.result(Job(name)).description)

    signatures = track(in_parallel(signature, names), "Encoding features", len(names), "photo")
    return AsmkIndex.build(vocabulary, list(signatures))


def _deep_index(
    batch: PhotoBatch, names: Sequence[str], kept: dict[str, int], previous: Any
) -> CentredIndex:
    vectors = [
        previous.index.originals[kept[n]] if n in kept else batch.result(Job(n)).description
        for n in names
    ]
    return CentredIndex.build(np.array(vectors))


def _train(batch: PhotoBatch, names: Sequence[str]) -> Vocabulary:
    """Two passes, so that only the sample is ever in memory."""

    def descriptors(name: str) -> Array:
        return batch.result(Job(name)).description["sift"]

    counts = [len(descriptors(name)) for name in track(names, "Counting features", unit="photo")]
    words, samples = scaled_to(sum(counts))
    share, random = samples / max(sum(counts), 1), np.random.default_rng(0)
    sample = [
        descriptors(name)[random.random(count) < share]
        for name, count in zip(track(names, "Sampling features", unit="photo"), counts, strict=True)
    ]
    return Vocabulary.train(np.concatenate(sample), words)
