"""The whole collection: the report, quality against time, and query by query."""

import io
import zipfile
from collections.abc import Callable
from functools import lru_cache, partial

import streamlit as st

from qe_demo.evaluation import renderers, trec
from qe_demo.evaluation.report import Report
from qe_demo.evaluation.runs import QuerySet, Run
from qe_demo.figures.charts import per_query_scatter, quality_against_time
from qe_demo.rerank.method import Method
from qe_demo.ui import blocks, jobs, url
from qe_demo.ui.asking import ask_for
from qe_demo.ui.compare.choices import choose_methods, choose_protocol, scored_queries
from qe_demo.ui.shelf import Opened


def show(opened: Opened) -> None:
    queries = scored_queries(opened)
    with st.container(horizontal=True):
        methods = choose_methods(opened)
        protocol = choose_protocol(opened)
    work = {
        name: jobs.shared("report", (opened, method), partial(_run, queries, name, method))
        for name, method in methods.items()
    }
    # Methods that are ready are shown while the slow ones run.
    runs = {name: job.result() for name, job in work.items() if job.finished.is_set()}
    with st.container():
        if waiting := [job for name, job in work.items() if name not in runs]:
            jobs.wait_for(waiting)
    if next(iter(methods)) not in runs:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        heading = st.container(key="report-title")
        reference = url.choice(
            st.selectbox,
            "against",
            "Test against",
            list(runs),
            width=210,
            format_func="Against {}".format,
            label_visibility="collapsed",
        )
        report = _report(queries, tuple(runs.items()), protocol, reference)
        heading.subheader(report.title)
        _downloads(report)
    blocks.show(
        "report", blocks.table(renderers.cells(report)), blocks.text(renderers.legend(report))
    )

    left, right = st.columns(2, gap="large")
    with left:
        st.markdown("#### Quality against time")
        blocks.chart(quality_against_time(report), "speed", "mAP against milliseconds per query")
    with right:
        _scatter(opened, report)


def _run(queries: QuerySet, name: str, method: Method) -> Run:
    [run] = queries.run([method], f"Scoring {name}")
    run.milliseconds = queries.time(method)
    return run


@lru_cache(32)
def _report(
    queries: QuerySet, runs: tuple[tuple[str, Run], ...], protocol: str, reference: str
) -> Report:
    return Report(queries, dict(runs), protocol, reference)


def _scatter(opened: Opened, report: Report) -> None:
    names = list(report.runs)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("#### Query by query", width="stretch")
        select = partial(
            url.choice, st.selectbox, options=names, label_visibility="collapsed", width=150
        )
        up = select(name="up", label="Method on the vertical axis", default=names[:2][-1])
        across = select(name="across", label="Method on the horizontal axis")

    def open_query() -> None:
        if (position := blocks.clicked_point("scatter").get("customdata")) is not None:
            url.update(view=None, **ask_for(opened, report.queries.subjects[position]))

    figure = per_query_scatter(report, across, up)
    blocks.chart(
        figure,
        "scatter",
        "AP of each query under two methods",
        on_select=open_query,
        selection_mode="points",
    )
    st.caption("Click a point to open its query.")


def _downloads(report: Report) -> None:
    files: dict[str, tuple[str, Callable[[], str | bytes]]] = {
        "JSON": ("report.json", report.to_json),
        "CSV": ("report.csv", report.to_csv),
        "CSV, query by query": ("per-query.csv", partial(report.to_csv, per_query=True)),
        "LaTeX": ("report.tex", report.to_latex),
        "TREC runs": ("trec.zip", partial(_zipped_runs, report)),
    }
    with st.popover("Download"):
        for label, (file, content) in files.items():
            st.download_button(label, content, file, on_click="ignore", width="stretch")


def _zipped_runs(report: Report) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in trec.files(report).items():
            archive.writestr(name, text)
    return file.getvalue()
