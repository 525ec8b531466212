"""Methods side by side: on one query, and in a report."""

from collections.abc import Mapping

from qe_demo.evaluation.exports import Exports
from qe_demo.evaluation.report import Report
from qe_demo.explain.explanation import Explanation
from qe_demo.figures import charts
from qe_demo.rerank.methods import BASELINE, METHODS, name_of
from qe_demo.views import blocks, explore, links, tiles
from qe_demo.views.blocks import Block, Link

# Of a table's headings. K stands for the number after the @.
MEANINGS = {
    "mAP": "Mean average precision: 100 if each query ranks all its matches first.",
    "Gain": "How many points more than the method that it is tested against.",
    "95% interval": "Where the gain would probably lie with other queries of this kind.",
    "p": "How often luck alone would give so large a difference. Under 0.05 counts as clear.",
    "W/T/L": "The number of queries on which it wins, ties and loses.",
    "mP@K": "The percentage of matches in the first K results, or down to the last match if "
    "that comes sooner.",
    "Recall@K": "The percentage of queries that have a match in their first K results.",
    "ms/query": "The milliseconds that one search takes on this machine.",
}


def one_query(
    explanations: Mapping[str, Explanation], live: explore.Live | None = None
) -> list[Block]:
    """Each method's ranking under its name. The baseline must be among them."""
    baseline = explanations[BASELINE]
    curves = charts.of_query(explanations).values()
    side = blocks.group(
        "column",
        *explore.query_panel(baseline, live),
        blocks.text(baseline.query.protocol),
        *(blocks.chart(figure, "Precision against recall") for figure in curves),
        blocks.text("Point at an image to find it in every row. Click it to see its rank in each."),
    )
    rows = [
        tiles.ranking(e, e.before if name == BASELINE else e.after, name, _note(name, e))
        for name, e in explanations.items()
    ]
    body = blocks.group("stacked", side, blocks.group("column rows", *rows))
    return [body, tiles.spotlight(baseline)]


def tables(report: Exports) -> list[Block]:
    """A report's title, table, legend and notes, for one collection or several."""
    return [
        blocks.group(
            "column report",
            blocks.text(sheet.title, "title"),
            blocks.table(sheet.cells, meanings=list(map(_meaning, sheet.cells[0]))),
            *map(blocks.text, [sheet.legend, *sheet.notes]),
        )
        for sheet in report.sheets
    ]


def query_by_query(report: Report, across: str, up: str, go: Link) -> Block:
    """A click on a point opens its query with the settings that scored it, and makes `go` too."""
    x, y = (report.rows[name].per_query for name in (across, up))
    queries, contents = report.query_set, report.query_set.collection.contents
    targets = [
        (x[name], y[name], links.to_query(contents, query) | go | _as_scored(report, position))
        for position, (name, query) in enumerate(zip(queries.names, queries.queries, strict=True))
        if name in x
    ]
    figure = charts.per_query_scatter(report, across, up)
    return blocks.chart(figure, "Each query's score under two methods", targets)


def _meaning(heading: str) -> str:
    name, _, depth = heading.partition("@")
    return MEANINGS.get(f"{name}@K" if depth else name, "").replace(" K ", f" {depth} ")


def _as_scored(report: Report, query: int) -> Link:
    tunings = [scores.tuning for scores in report.scores.values() if scores.tuning]
    if not tunings:
        return {}
    held_out = (name_of(tuning.by_fold[tuning.folds[query]]) for tuning in tunings)
    return {"methods": " ".join(held_out)}


def _note(name: str, explanation: Explanation) -> str:
    if explanation.selection is None:
        entry = METHODS.get(name.partition(":")[0])
        return entry.summary if entry else ""
    item = explanation.selection.item
    return f"{item.name} is at rank {item.rank_after:,}"
