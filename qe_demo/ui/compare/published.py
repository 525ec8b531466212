"""The poster's table, beside our measurement of each of its rows on the chosen collection."""

from streamlit.delta_generator import DeltaGenerator

from qe_demo.collection.collection import Collection
from qe_demo.evaluation.published import DATA_SETS, PUBLISHED, SYSTEM_HEADINGS
from qe_demo.evaluation.report import Report
from qe_demo.rerank.methods import choose
from qe_demo.ui import drawing
from qe_demo.ui.compare import choices, reports
from qe_demo.views import blocks

CAVEAT = (
    "The published mAP is the poster's, on the full data sets, and we did not measure it. Ours "
    "differs in its data, its features and its vocabulary, and each method is our reading of a "
    "paper. So compare the rows within a column, and never one column with another."
)


def show(collection: Collection, toolbar: DeltaGenerator) -> None:
    report, notes = None, [CAVEAT]
    if reports.can_score(collection):
        with toolbar:
            protocol = choices.choose_protocol(collection)
            [queries] = choices.choose_queries(collection)
        methods = {name: choose(name) for name in PUBLISHED}
        report = reports.so_far({queries: protocol}, methods, ("map",), tune=False).get(queries)
        notes.append(f"Measured here: {queries.title(protocol)}.")
    published = [f"{data_set}, published" for data_set in DATA_SETS]
    system, *traits = SYSTEM_HEADINGS
    rows = [[system, "Measured here", *published, *traits, "Our reading"]]
    for name, (system, *cells) in PUBLISHED.items():
        scores = [_measured(collection, report, name), *cells[len(traits) :]]
        rows.append([system, *scores, *cells[: len(traits)], name])
    title = blocks.text("The poster's figures, and ours", "title")
    page = blocks.group("column report", title, blocks.table(rows), *map(blocks.text, notes))
    drawing.show("published", page)


def _measured(collection: Collection, report: Report | None, name: str) -> str:
    if not collection.supports(choose(name)):
        return "needs local features"
    return f"{report.rows[name].map:.1f}" if report and name in report.rows else ""
