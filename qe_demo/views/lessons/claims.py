"""The poster's claims, each beside a measurement on the chosen collection."""

from collections import Counter
from collections.abc import Mapping

from qe_demo.figures.findings import finding_bars, printed
from qe_demo.figures.style import Figure
from qe_demo.lessons.claims import CLAIMS, measured
from qe_demo.lessons.findings import WORTHWHILE, Finding, Outcome
from qe_demo.views import blocks
from qe_demo.views.blocks import Block
from qe_demo.views.lessons.controls import Values
from qe_demo.views.lessons.formulas import formula
from qe_demo.views.lessons.lesson import Context, Lesson, Sheet
from qe_demo.views.lessons.questions import choice

SIGNS = dict(zip(Outcome, "✓◐✗≈–", strict=True))
OBJECTIVE = (
    r"\frac{1}{2} \sum_{i,j} a_{ij} \left(\frac{w_i}{d_i} - \frac{w_j}{d_j}\right)^2"
    r" + \mu \sum_j \frac{(w_j - y_j)^2}{d_j}"
)


def sheet(values: Values, context: Context) -> Sheet:
    collection = context.collection
    findings = measured(collection) if context.findings is None else context.findings
    notes = list(map(blocks.text, collection.notes))
    figures = {key: finding_bars(finding) for key, finding in findings.items() if finding.numbers}
    savable = {} if context.static else figures
    rows = [_row(key, findings.get(key), savable.get(key)) for key in CLAIMS]
    return Sheet(
        figures,
        [],
        _tally(findings, len(collection)),
        _questions(findings),
        below=[blocks.group("column", *notes), *rows],
    )


def _tally(findings: Mapping[str, Finding], items: int) -> str:
    if len(findings) < len(CLAIMS):
        return f"Measuring on {items:,} items: **{len(findings)} of {len(CLAIMS)}** claims done."
    counts = Counter(finding.outcome for finding in findings.values())
    parts = [f"{each.value}: **{counts[each]}**." for each in Outcome if counts[each]]
    return f"{len(CLAIMS)} claims, on these {items:,} items. {' '.join(parts)}"


def _row(key: str, finding: Finding | None, figure: Figure | None) -> Block:
    claim = CLAIMS[key]
    said = blocks.group(
        "said",
        blocks.text(claim.title, "title"),
        blocks.text(claim.statement, "body"),
        formula(OBJECTIVE, "w is the trust, a the affinities, d their sums")
        if key == "objective"
        else None,
    )
    if finding is None:
        return blocks.group("claim", said, blocks.text("Measuring…"))
    longest = max(finding.numbers.values(), default=0) or 1
    longest = 100 if finding.unit in ("mAP", "% right") else longest
    rows = [
        {"text": name, "value": printed(value), "share": value / longest}
        for name, value in finding.numbers.items()
    ]
    outcome = finding.outcome
    verdict = blocks.text(f"{SIGNS[outcome]} {outcome.value}", f"outcome {outcome.name.lower()}")
    save = blocks.save_button(figure, claim.title) if figure else None
    found = blocks.group(
        "found",
        blocks.group("row", verdict, blocks.text(finding.unit, "note grow unit"), save),
        {"kind": "bars", "rows": rows},
        blocks.text(finding.reason),
    )
    return blocks.group("claim", said, found)


def _questions(findings: Mapping[str, Finding]) -> list[Block]:
    questions = [
        choice(
            "A claim does not hold on this collection. What follows?",
            ["The poster is wrong", "It depends on the data"],
            "It depends on the data",
            "The poster measured on Oxford and Paris. Measure on your own images too.",
            "The poster measured on other photos than these.",
        )
    ]
    finding = findings.get("mutual-rank")
    if finding and finding.numbers:
        question = choice(
            "Find the claim about the two affinities. Is mutual rank surely the better one here?",
            ["Yes", "No"],
            "Yes" if finding.outcome is Outcome.HOLDS else "No",
            finding.reason,
            "A gain is sure only if its whole interval lies above 0.",
        )
        questions.append(question)
    return questions


LESSON = Lesson(
    "claims",
    "Does the poster hold here?",
    [
        "These ideas come from a conference poster. Each of its claims stands here beside a "
        "measurement on one collection. Not all need hold there.",
        "The poster's method is our closest reading of it, dp-lc-mr, and not this app's default. "
        "**mAP** is the mean [[AP]] over queries.",
        "A claimed gain holds if its whole **95% interval** lies above 0, so that other queries "
        "would hardly turn it round. It does not hold if the interval rules out a gain of "
        f"{WORTHWHILE} point.",
    ],
    [],
    sheet,
)
