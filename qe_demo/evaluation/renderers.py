"""A report as a terminal table, JSON, CSV or LaTeX."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from qe_demo.evaluation.metrics import CUTOFFS

if TYPE_CHECKING:
    from qe_demo.evaluation.report import Report

LATEX_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def cells(report: "Report") -> list[list[str]]:
    """The table as people read it, headings first."""
    headings = ["Method", "mAP", "Gain", "95% interval", "p", "W/T/L"]
    table = [[*headings, *(f"mP@{k}" for k in CUTOFFS), "ms/query"]]
    for name, row in report.rows.items():
        comparison = ["", "", "", ""]
        if row.p_value is not None:
            comparison = [
                f"{row.gain:+.1f}",
                "{:+.1f} to {:+.1f}".format(*row.interval),
                "<0.001" if row.p_value < 0.001 else f"{row.p_value:.3f}",
                f"{row.wins}/{row.ties}/{row.losses}",
            ]
        precisions = [f"{precision:.1f}" for precision in row.precision_at.values()]
        table.append([name, f"{row.map:.1f}", *comparison, *precisions, f"{row.milliseconds:.1f}"])
    return table


def legend(report: "Report") -> str:
    return (
        f"Gain, its bootstrap interval and wins/ties/losses are against {report.reference}; "
        "p is from a paired randomisation test, Holm-corrected."
    )


def as_text(report: "Report") -> str:
    table = cells(report)
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    lines = ["  ".join([name.ljust(first), *map(str.rjust, row, widths)]) for name, *row in table]
    return "\n".join([report.title, "", *lines, "", legend(report), *report.notes])


def as_json(report: "Report") -> str:
    def means(name: str) -> dict[str, float]:
        run = report.runs[name]
        return {protocol: run.mean(protocol) for protocol, scored in run.scores.items() if scored}

    methods = {n: {**asdict(row), "map_by_protocol": means(n)} for n, row in report.rows.items()}
    about = {"protocol": report.protocol_title, "title": report.title, "notes": report.notes}
    missing = list(report.queries.collection.truth.missing)
    content = {**about, "reference": report.reference, "missing": missing, "methods": methods}
    return json.dumps(content, indent=1)


def as_csv(report: "Report") -> str:
    headings = ["method", "map", "gain", "gain_low", "gain_high", "p_holm", "wins", "ties"]
    headings += ["losses", *(f"mp@{k}" for k in CUTOFFS), "ms", "reference", "protocol", "notes"]
    about = [report.reference, report.title, " ".join(report.notes)]
    rows = [
        [
            *(name, row.map, row.gain, *row.interval, row.p_value, row.wins, row.ties, row.losses),
            *(*row.precision_at.values(), row.milliseconds, *about),
        ]
        for name, row in report.rows.items()
    ]
    return _csv([headings, *rows])


def as_per_query_csv(report: "Report") -> str:
    rows = [
        [query, *(row.per_query[query] for row in report.rows.values()), report.protocol_title]
        for query in report.rows[report.reference].per_query
    ]
    return _csv([["query", *report.rows, "protocol"], *rows])


def as_latex(report: "Report") -> str:
    headings, *rows = (
        " & ".join(cell.translate(LATEX_ESCAPES) for cell in row) + r" \\" for row in cells(report)
    )
    caption = " ".join([f"{report.title}.", legend(report), *report.notes])
    lines = [
        r"% \usepackage{booktabs}",
        r"\begin{table*}",
        r"\centering\small",
        rf"\caption{{{caption.translate(LATEX_ESCAPES)}}}",
        rf"\begin{{tabular}}{{l{'r' * headings.count('&')}}}",
        *(r"\toprule", headings, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _csv(rows: Iterable[Sequence[object]]) -> str:
    def inert(cell: object) -> object:
        """A spreadsheet would run text that starts like a formula."""
        is_formula = isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r"))
        return f"'{cell}" if is_formula else cell

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(inert, row) for row in rows)
    return text.getvalue()
