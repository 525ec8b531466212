"""Ground truth: the queries of a collection, and which items each one should find."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qe_demo.arrays import Array
from qe_demo.errors import UserError
from qe_demo.sources.columns import Column, NamedColumns
from qe_demo.sources.queries import ItemQuery, Query, Topic
from qe_demo.sources.sightings import PLACES, REID, Sightings

NO_LABEL = -1


class Protocol(NamedTuple):
    title: str
    relevant: tuple[str, ...] = ("good", "ok")
    ignored: tuple[str, ...] = ("junk",)


# For each kind of ground truth, its protocols; the first is the default.
PROTOCOLS = {
    "none": {},
    "oxford": {"classic": Protocol("Oxford/Paris classic")},
    "revisited": {
        "medium": Protocol("Revisited Medium", ("easy", "hard"), ("junk",)),
        "easy": Protocol("Revisited Easy", ("easy",), ("junk", "hard")),
        "hard": Protocol("Revisited Hard", ("hard",), ("junk", "easy")),
    },
    "labels": {"labels": Protocol("Class labels, leave-one-out")},
    "queries": {"queries": Protocol("Separate queries")},
    REID: {REID: Protocol("Re-identification, across cameras")},
}


class Judgement(NamedTuple):
    relevant: Array
    ignored: Array


@dataclass(frozen=True, eq=False)
class Truth:
    """Ground truth by item id. `labels` holds each item's position in `label_names`."""

    kind: str
    topics: Sequence[Topic[int]]
    labels: Array
    label_names: Sequence[str] = ()
    missing: Sequence[str] = ()
    remarks: Sequence[str] = ()  # what was guessed, merged or left unused when it was read
    preferred: str = ""  # the protocol that is used where none is named, if not the first
    sightings: Sightings | None = None
    columns: Mapping[str, Column] = field(default_factory=dict)  # the label table's other ones

    @property
    def protocols(self) -> dict[str, Protocol]:
        if self.sightings and self.kind == PLACES:
            return {PLACES: Protocol(f"Place recognition, within {self.sightings.radius:g} m")}
        return PROTOCOLS[self.kind]

    @cached_property
    def can_score(self) -> bool:
        return (
            any(map(self.judge, self.topics)) if self.topics else len(self.items_with_a_match) > 0
        )

    @cached_property
    def topic_rows(self) -> dict[str, int]:
        return {topic.name: row for row, topic in enumerate(self.topics)}

    def topic(self, name: str) -> Topic[int]:
        if name not in self.topic_rows:
            raise UserError(f"The ground truth has no query named {name!r}.")
        return self.topics[self.topic_rows[name]]

    def protocol(self, name: str | None = None) -> Protocol:
        if not self.protocols:
            raise UserError(
                "This collection has no ground truth. Index it again with --truth, or compare two "
                "methods without labels under Compare, Judge by eye."
            )
        if name is not None and name not in self.protocols:
            raise UserError(f"No protocol {name!r} here. Choose from {', '.join(self.protocols)}.")
        return self.protocols[name or self.preferred or next(iter(self.protocols))]

    def label(self, item: int) -> str:
        return "" if self.labels[item] == NO_LABEL else self.label_names[self.labels[item]]

    @cached_property
    def items_with_a_match(self) -> Array:
        """The queries of leave-one-out: items that share their label with another."""
        if self.sightings and self.kind == PLACES:
            return self.sightings.with_a_neighbour(len(self.labels))
        class_sizes = np.bincount(self.labels + 1)
        return np.flatnonzero((self.labels != NO_LABEL) & (class_sizes[self.labels + 1] > 1))

    def judge(self, query: Query, protocol: str | None = None) -> Judgement | None:
        """What a topic, or an item by its label, should find; None if nothing is relevant."""
        if not self.protocols:
            return None
        rule = self.protocol(protocol)
        if self.sightings and isinstance(query, ItemQuery | Topic):
            return self._judge_by(self.sightings, query)
        if isinstance(query, Topic):
            relevant, ignored = np.array(query.graded(rule.relevant)), query.graded(rule.ignored)
        elif not isinstance(query, ItemQuery) or self.labels[query.item] == NO_LABEL:
            return None
        else:
            relevant = np.flatnonzero(self.labels == self.labels[query.item])
            relevant = relevant[relevant != query.item]
            related = [topic for topic in self.topics if topic.label == self.label(query.item)]
            ignored = [item for topic in related for item in topic.graded(["junk"])]
        if not len(relevant):
            return None
        return Judgement(relevant, np.array(sorted(set(ignored).difference(relevant)), int))

    def _judge_by(self, sightings: Sightings, query: ItemQuery | Topic[int]) -> Judgement | None:
        count = len(self.labels)
        if isinstance(query, Topic):
            row, own = count + self.topic_rows[query.name], query.graded(["junk"])
            same_label = np.array(query.graded(["good"]), int)
        else:
            row, own = query.item, [query.item]
            same_label = np.flatnonzero(
                (self.labels == self.labels[row]) & (self.labels != NO_LABEL)
            )
        relevant, ignored = sightings.judge(row, count, same_label)
        relevant = np.setdiff1d(relevant, own)
        return Judgement(relevant, np.union1d(ignored, own).astype(int)) if len(relevant) else None

    def by_name(self, names: Sequence[str]) -> "Annotations":
        """As it was read, so that it can be applied to the items of an update."""
        topics = []
        for topic in self.topics:
            grades = {grade: [names[item] for item in ids] for grade, ids in topic.grades.items()}
            topics.append(
                Topic(topic.name, topic.source, topic.label, topic.box, grades, topic.is_text)
            )
        labels = {name: label for item, name in enumerate(names) if (label := self.label(item))}
        columns = NamedColumns(names, self.columns)
        return Annotations(self.kind, topics, labels, self.remarks, self.sightings, columns=columns)


@dataclass(frozen=True)
class Annotations:
    """Ground truth as it was read, by name."""

    kind: str = "none"
    topics: Sequence[Topic[str]] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    remarks: Sequence[str] = ()
    sightings: Sightings | None = None
    junk: Sequence[str] = ()  # what was labelled -1, which matters only once there are cameras
    columns: NamedColumns = field(default_factory=NamedColumns)

    @property
    def held_out(self) -> set[str]:
        """The revisited protocol keeps its query photos out of the database."""
        return {topic.source for topic in self.topics} if self.kind == "revisited" else set()

    def database(self, names: Sequence[str]) -> list[str]:
        """The names that are not held out."""
        held_out = self.held_out
        if not (items := [name for name in names if name not in held_out]):
            raise UserError("Every item is a query, so the database would be empty.")
        return items

    def members(self, names: Sequence[str]) -> dict[str, list[str]]:
        """For each label, those of the names that have it."""
        members: dict[str, list[str]] = {}
        for name in filter(self.labels.get, names):
            members.setdefault(self.labels[name], []).append(name)
        return members

    def resolve(self, names: Sequence[str], answerable: set[str]) -> Truth:
        """Turn names into ids. Topics that are not `answerable` count as missing."""
        ids = {name: item for item, name in enumerate(names)}
        labels = dict(self.labels)
        missing = set(labels) - set(ids)
        topics = []
        for topic in self.topics:
            missing |= {name for name in topic.graded(topic.grades) if name not in ids}
            for name in topic.graded(["good", "ok", "easy", "hard"]):
                labels.setdefault(name, topic.label)
            if topic.name in answerable:
                grades = {g: [ids[n] for n in of if n in ids] for g, of in topic.grades.items()}
                topics.append(
                    Topic(topic.name, topic.source, topic.label, topic.box, grades, topic.is_text)
                )
            else:
                missing.add(topic.source)
        codes, label_names = encode_labels([labels.get(name, "") for name in names])
        missing -= self.held_out & {topic.source for topic in topics}
        sightings = self.sightings and self.sightings.in_order([*names, *(t.name for t in topics)])
        return Truth(
            self.kind,
            topics,
            codes,
            label_names,
            sorted(missing),
            self.remarks,
            sightings=sightings,
            columns=self.columns.for_items(names),
        )


def encode_labels(labels: Sequence[str]) -> tuple[Array, list[str]]:
    """A number for each label, and the label of each number."""
    numbers = {label: number for number, label in enumerate(filter(None, dict.fromkeys(labels)))}
    return np.array([numbers.get(label, NO_LABEL) for label in labels], np.int32), list(numbers)
