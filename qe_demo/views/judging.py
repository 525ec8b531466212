"""The question that a blind judge is asked, and what the answers say so far."""

from collections.abc import Sequence
from typing import NamedTuple

from qe_demo.evaluation.blind import Question
from qe_demo.evaluation.running_interval import SMALL, Estimate, Finding
from qe_demo.explain.items import searched_box
from qe_demo.figures.charts import running_difference
from qe_demo.figures.pictures import Picture
from qe_demo.sources.queries import StoredQuery
from qe_demo.storage.contents import Contents
from qe_demo.views import blocks, tiles
from qe_demo.views.blocks import Block
from qe_demo.wording import counted


class Shown(NamedTuple):
    name: str
    picture: Picture | None
    box: object

    @classmethod
    def of(cls, contents: Contents, query: StoredQuery, picture: Picture | None) -> "Shown":
        return cls(contents.name_of(query), picture, searched_box(contents, query))


def page(asked: Block | None, result: Block) -> Block:
    return blocks.group("judging", asked, result)


def question(due: Question | None, shown: Sequence[Shown], last: Question | None) -> Block:
    """`shown` is the query and the result. Nothing here tells which method returned it."""
    undo = last and _answer("Undo", "u", last, None)
    if not due:
        return blocks.group("column", blocks.text("There is nothing left to judge.", "lead"), undo)
    sides = [
        blocks.group(
            "column",
            blocks.text(title, "title"),
            picture and tiles.photo(picture, title, box),
            blocks.text(name, "note" if picture else "lead"),
        )
        for title, (name, picture, box) in zip(("The query", "A result"), shown, strict=True)
    ]
    return blocks.group(
        "column",
        blocks.text("Is this result what the query is looking for?", "lead"),
        blocks.group("sides", *sides),
        blocks.group("row", _answer("Yes", "y", due, True), _answer("No", "n", due, False), undo),
        blocks.text("It is in the top ten of only one of the methods, and you are not told which."),
    )


def so_far(estimates: Sequence[Estimate], first: str, second: str, is_open: bool) -> Block:
    now = estimates[-1]
    verdict = {
        Finding.OPEN: "Not clear yet.",
        Finding.FIRST: f"Clear: {first} is better.",
        Finding.SECOND: f"Clear: {second} is better.",
        Finding.ALIKE: f"They hardly differ: by less than {SMALL:g} points.",
    }[now.finding]
    advice = "Keep judging." if now.finding is Finding.OPEN else "You can stop."
    lead, low, high = (f"{x:+.1f}".replace("-", "−") for x in (now.difference, now.low, now.high))
    numbers = (
        f"After {counted(2 * now.pairs, 'judgement')}, {second} is {lead} points from {first}, "
        f"in the percentage of right results among the first ten. The true difference probably "
        f"lies between {low} and {high} (90% interval)."
    )
    if not now.pairs:
        numbers = "As you answer, the chart shows which method has more right in its first ten."
    return blocks.group(
        "column finding",
        blocks.text(f"{verdict} {advice}" if is_open else verdict, "lead"),
        blocks.text(numbers, "body"),
        blocks.chart(running_difference(estimates), "The difference as judgements come in"),
        blocks.text(
            "You may stop as soon as it is clear. Judgements are saved with the collection."
            if is_open
            else "Only whoever runs this app can add judgements."
        ),
    )


def _answer(label: str, key: str, about: Question, relevant: bool | None) -> Block:
    go = {**about._asdict(), "relevant": relevant}
    return {"kind": "answer", "label": label, "key": key, "go": go}
