"""Building a collection's contents from photos, reusing what a previous build described."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from qe_demo.arrays import Array, Ragged
from qe_demo.collection.inventory import Inventory
from qe_demo.collection.photo_batch import Crop, PhotoBatch
from qe_demo.progress import track
from qe_demo.search.asmk import AsmkIndex
from qe_demo.search.dense import CentredIndex
from qe_demo.search.describing import describe_texts
from qe_demo.search.fusion import FusedIndex
from qe_demo.search.index import SingleIndex
from qe_demo.search.space import table_and_space
from qe_demo.search.threads import in_parallel
from qe_demo.search.training import train_vocabulary
from qe_demo.search.vocabulary import Signature
from qe_demo.sources.queries import Topic
from qe_demo.sources.truth import Annotations
from qe_demo.storage.contents import Changes, Contents, Origin, Part

GROWTH = 0.5  # the share of new photos that words learned without them can still serve well


def photo_contents(
    batches: Sequence[PhotoBatch], annotations: Annotations, previous: Contents | None
) -> Contents:
    """A batch for each describer; they share one inventory."""
    inventory = batches[0].inventory
    builders = [_PartBuilder(batch, annotations, previous) for batch in batches]
    for builder in builders:
        builder.describe()
    names = builders[0].items()
    answerable = {t.name for t in annotations.topics if t.is_text or t.source in inventory.files}
    truth = annotations.resolve(names, answerable)
    indexes = [builder.index(names) for builder in builders]
    descriptors = [builder.topic_descriptors(truth.topics) for builder in builders]
    origin = Origin(
        skipped=dict(sorted(inventory.skipped.items())),
        remarks=inventory.remarks(),
        changes=_changes(inventory, previous.names, names) if previous else None,
        photos_until_retraining=max(0, *(builder.allowance for builder in builders)),
    )
    album = batches[0].album({photo: photo for photo in inventory.photos})
    index = FusedIndex.build(indexes) if len(indexes) > 1 else indexes[0]
    table, space = table_and_space(index)
    return Contents(names, index, table, truth, descriptors, album, origin, space)


@dataclass
class _PartBuilder:
    """One describer's share of a build."""

    batch: PhotoBatch
    annotations: Annotations
    previous: Contents | None
    allowance: int = 0  # photos that its vocabulary can still take
    retrains: bool = False
    reused: Part | None = field(init=False)

    def __post_init__(self) -> None:
        parts = self.previous.parts if self.previous else ()
        self.reused = next((p for p in parts if p.describer == self.batch.describer), None)

    def items(self) -> list[str]:
        return self.annotations.database(self.batch.inventory.photos)

    def describe(self) -> None:
        batch, inventory = self.batch, self.batch.inventory
        kept, kept_topics = self._unchanged_items(), self._unchanged_topics()
        topics = (
            t for t in self.annotations.topics if not t.is_text and t.source in inventory.files
        )
        batch.describe(
            [Crop(photo) for photo in self.items() if photo not in kept]
            + [Crop(photo) for photo in inventory.photos if not inventory.is_unchanged(photo)]
            + [crop for t in topics if (crop := Crop(t.source, t.box)) not in kept_topics]
        )
        if not (batch.describer and batch.describer.has_local_features):
            return
        kept, items = self._unchanged_items(), self.items()  # some may have been unreadable
        added = sum(photo not in kept for photo in items)
        if self.previous and self.reused:
            self.allowance = self.previous.origin.photos_until_retraining - added
        if self.allowance <= 0 or added == len(items):
            batch.describe([Crop(photo) for photo in items])
            if not (self.reused and inventory.out_of_reach):  # else the retraining waits for them
                self.retrains, self.allowance = True, math.ceil(GROWTH * len(items))

    def index(self, names: Sequence[str]) -> SingleIndex:
        old = self.reused.index if self.reused and not self.retrains else None
        kept = self._unchanged_items() if old else {}
        if self.batch.describer and self.batch.describer.has_local_features:
            return self._asmk_index(names, kept, old if isinstance(old, AsmkIndex) else None)
        vectors = [
            old.originals[kept[name]]
            if isinstance(old, CentredIndex) and name in kept
            else self._descriptor(Crop(name))
            for name in names
        ]
        return CentredIndex.build(np.array(vectors))

    def topic_descriptors(self, topics: Sequence[Topic[int]]) -> Ragged:
        describer = self.batch.describer
        if topics and topics[0].is_text:
            if not (describer and describer.reads_text):
                return Ragged.of([np.empty(0)] * len(topics))
            return Ragged.of(list(describe_texts(describer, [topic.source for topic in topics])))
        kept, crops = self._unchanged_topics(), [Crop(topic.source, topic.box) for topic in topics]
        return Ragged.of([kept[crop] if crop in kept else self._descriptor(crop) for crop in crops])

    def _asmk_index(
        self, names: Sequence[str], kept: dict[str, int], old: AsmkIndex | None
    ) -> AsmkIndex:
        def features(name: str) -> Array:
            return self._descriptor(Crop(name))

        vocabulary = old.vocabulary if old else train_vocabulary(names, features)

        def signature(name: str) -> Signature:
            return (
                old.item(kept[name]) if old and name in kept else vocabulary.encode(features(name))
            )

        signatures = track(in_parallel(signature, names), "Encoding features", len(names), "photo")
        return AsmkIndex.build(vocabulary, list(signatures))

    def _descriptor(self, crop: Crop) -> Array:
        return self.batch.result(crop).descriptor

    def _unchanged_items(self) -> dict[str, int]:
        names = self.previous.names if self.previous and self.reused else ()
        return {
            name: id_ for id_, name in enumerate(names) if self.batch.inventory.is_unchanged(name)
        }

    def _unchanged_topics(self) -> dict[Crop, Array]:
        if not (self.previous and self.reused):
            return {}
        return {
            Crop(topic.source, topic.box): self.reused.topic_descriptors[row]
            for row, topic in enumerate(self.previous.truth.topics)
            if not topic.is_text and self.batch.inventory.is_unchanged(topic.source)
        }


def _changes(inventory: Inventory, before: Sequence[str], after: Sequence[str]) -> Changes:
    both = set(before).intersection(after)
    changed = sum(not inventory.is_unchanged(photo) for photo in both)
    return Changes(len(after) - len(both), changed, len(before) - len(both))
