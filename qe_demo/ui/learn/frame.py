"""The shape that every step shares: words and controls on the left, the figure on the right."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from qe_demo.evaluation.outcome import Outcome
from qe_demo.places import BUNDLED
from qe_demo.rerank.method import Method
from qe_demo.ui.asking import Asked, showcase
from qe_demo.ui.shelf import Opened


class Step:
    def __init__(self, title: str) -> None:
        words, self.figure = st.columns([1, 2.05], gap="medium")
        self.words = words.container(key="lesson")
        self.words.header(title)

    @contextmanager
    def controls(self, explanation: str, suggestion: str) -> Iterator[None]:
        with self.words:
            st.markdown(explanation)
            st.markdown(f"**Try:** {suggestion}")
            yield

    def conclude(self, what_happened: str, *formulas: str) -> None:
        self.figure.container(border=True, key="happened").markdown(what_happened)
        for formula in formulas:
            self.words.latex(formula)


def bundled_query(name: str | None = None) -> Asked:
    opened = Opened.at(BUNDLED.resolve())
    topic = opened.collection.topic(name) if name else showcase(opened)
    return Asked(opened, topic, None, opened.collection.truth.judge(topic))


def outcome_of(asked: Asked, method: Method) -> Outcome:
    return Outcome.of(method, asked.first_stage(), asked.judgement)
