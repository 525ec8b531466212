"""Every figure of the app, by the name that the command line gives it."""

from collections.abc import Mapping, Sequence

from qe_demo.collection.collection import Collection
from qe_demo.errors import UserError
from qe_demo.evaluation.evaluating import USUAL_METHODS, evaluate
from qe_demo.evaluation.gains import cached_gains, showcase
from qe_demo.figures import charts
from qe_demo.figures.style import Figure
from qe_demo.publishing import files
from qe_demo.rerank.methods import BASELINE
from qe_demo.views.lessons import LESSONS


def figure_file(
    name: str,
    kind: str,
    collection: Collection,
    query: object,
    methods: Sequence[str],
    controls: Mapping[str, str],
    inches: float | None,
) -> bytes:
    """`name` is a part of an explanation, compare/CHART or learn/STEP/CHART."""
    page, _, rest = name.partition("/")
    methods = methods or USUAL_METHODS
    if name in files.PARTS or name == "compare/precision-recall":
        query = showcase(cached_gains(collection)) if query is None else query
    if name in files.PARTS:
        return files.explanation_file(collection.explain(query, methods[0]), kind, name, inches)
    if name == "compare/precision-recall":
        figures = charts.of_query(
            {each: collection.explain(query, each) for each in (BASELINE, *methods)}
        )
    elif page == "compare":
        is_study = rest == "ablation" or rest.startswith("setting-")
        figures = charts.of_report(evaluate(collection, methods, max_queries=200), is_study)
    elif page == "learn" and (lesson := LESSONS.get(rest.partition("/")[0])):
        if unknown := controls.keys() - {control.name for control in lesson.controls}:
            raise UserError(f"This lesson has no control {min(unknown)!r}.")
        figures = dict(lesson.figures(lesson.values(controls), collection))
        rest = rest.partition("/")[2]
    else:
        raise UserError(
            f"There is no figure {name!r}. Choose {', '.join(files.PARTS)}, compare/CHART, or "
            f"learn/STEP with one of {', '.join(LESSONS)}."
        )
    return files.chart_file(_chosen(figures, rest, name), kind, name, inches)


def _chosen(figures: Mapping[str, Figure], chart: str, name: str) -> Figure:
    if not figures:
        raise UserError(f"There is nothing to draw for {name} here: it needs ground truth.")
    if chart in figures or (not chart and len(figures) == 1):
        return figures.get(chart) or next(iter(figures.values()))
    start = name.removesuffix(chart).rstrip("/")
    raise UserError(f"Say which chart: {', '.join(f'{start}/{each}' for each in figures)}.")
