"""One report on several methods: their quality, its certainty, and their cost."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np

from qe_demo.collection.collection import Collection
from qe_demo.collection.notes import notes
from qe_demo.errors import UserError
from qe_demo.evaluation import renderers, trec
from qe_demo.evaluation.metrics import CUTOFFS
from qe_demo.evaluation.runs import QuerySet, Run
from qe_demo.evaluation.significance import bootstrap_interval, holm, paired_p_value
from qe_demo.rerank.method import Method
from qe_demo.rerank.methods import BASELINE, DEFAULT, parse

USUAL_METHODS = (DEFAULT, "dp-lc-mr")
TIE = 0.01  # points of AP


@dataclass(frozen=True)
class Row:
    """Scores are percentages. Gain, test and wins are against the report's reference."""

    map: float
    precision_at: dict[int, float]
    gain: float
    interval: tuple[float, float]
    p_value: float | None
    wins: int
    ties: int
    losses: int
    milliseconds: float
    per_query: dict[str, float]


@dataclass(frozen=True, eq=False)
class Report:
    queries: QuerySet
    runs: Mapping[str, Run]
    protocol: str
    reference: str = BASELINE

    def __post_init__(self) -> None:
        if not self.runs[self.reference].scores[self.protocol]:
            raise UserError(
                "No query has a relevant item in the collection, so none can be scored."
            )

    @cached_property
    def rows(self) -> dict[str, Row]:
        rows = {name: self._row(run) for name, run in self.runs.items()}
        tested = [name for name in rows if name != self.reference]
        corrected = dict(zip(tested, holm([rows[n].p_value or 1 for n in tested]), strict=True))
        return {name: replace(row, p_value=corrected.get(name)) for name, row in rows.items()}

    @property
    def protocol_title(self) -> str:
        return self.queries.collection.truth.protocol(self.protocol).title

    @cached_property
    def title(self) -> str:
        return self.queries.title(self.protocol)

    @property
    def notes(self) -> list[str]:
        rankings = zip(self.queries.names, self.runs[self.reference].rankings, strict=True)
        blank = [name for name, ids in rankings if not len(ids)]
        unmatched = (
            [f"{len(blank)} queries have nothing to match and score 0, such as {blank[0]}."]
            if blank
            else []
        )
        return notes(self.queries.collection) + unmatched

    def under(self, protocol: str) -> "Report":
        self.queries.collection.truth.protocol(protocol)
        return replace(self, protocol=protocol)

    def __str__(self) -> str:
        return renderers.as_text(self)

    def to_json(self) -> str:
        return renderers.as_json(self)

    def to_csv(self, per_query: bool = False) -> str:
        return renderers.as_per_query_csv(self) if per_query else renderers.as_csv(self)

    def to_latex(self) -> str:
        return renderers.as_latex(self)

    def write_trec(self, folder: str | PathLike[str]) -> None:
        trec.write(trec.files(self), Path(folder).expanduser())

    def _row(self, run: Run) -> Row:
        scores = 100 * np.array(list(run.scores[self.protocol].values()))
        reference = self.runs[self.reference].average_precisions(self.protocol)
        gains, names = scores[:, 0] - list(reference.values()), self.queries.names
        return Row(
            map=float(scores[:, 0].mean()),
            precision_at=dict(zip(CUTOFFS, scores[:, 1:].mean(axis=0).tolist(), strict=True)),
            gain=float(gains.mean()),
            interval=bootstrap_interval(gains),
            p_value=paired_p_value(gains),
            wins=int((gains > TIE).sum()),
            ties=int((abs(gains) <= TIE).sum()),
            losses=int((gains < -TIE).sum()),
            milliseconds=run.milliseconds,
            per_query={names[q]: ap for q, ap in run.average_precisions(self.protocol).items()},
        )


def evaluate(
    collection: Collection,
    methods: Iterable[str] | Mapping[str, Method] = USUAL_METHODS,
    *,
    protocol: str | None = None,
    reference: str = BASELINE,
    max_queries: int | None = None,
) -> Report:
    """Score methods, written as NAME, NAME:m=50,k=8 or "all". The baseline is always included."""
    collection.truth.protocol(protocol)
    chosen = {BASELINE: parse(BASELINE)}
    if isinstance(methods, Mapping):
        chosen |= methods
    else:
        offered = collection.method_names()
        for text in [methods] if isinstance(methods, str) else methods:
            chosen |= {name: parse(name) for name in (offered if text == "all" else [text])}
    if reference not in chosen:
        chosen[reference] = parse(reference)
    queries = QuerySet.of(collection, max_queries)
    runs = dict(zip(chosen, queries.run(list(chosen.values())), strict=True))
    for name, run in runs.items():
        run.milliseconds = queries.time(chosen[name])
    return Report(queries, runs, protocol or next(iter(collection.truth.protocols)), reference)
