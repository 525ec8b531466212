"""The commands that compare methods. Each imports what it needs, so that all start quickly."""

from pathlib import Path
from typing import Any

import click
from click import argument, option

from qe_demo.cli_options import COLLECTION, METHOD_HELP, PATH, json_option
from qe_demo.errors import UserError

METRIC_HELP = (
    "map, ap, recall@K, precision@K, mp@K, map@r, ndcg@K or minp. Repeat it; the first is "
    "tested and tuned for."
)


@click.command()
@argument("collections", nargs=-1, required=True, type=COLLECTION)
@option("--method", "names", multiple=True, help=f"{METHOD_HELP} Repeat it, or say 'all'.")
@option("--metric", "metrics", multiple=True, help=METRIC_HELP)
@option("--tune", is_flag=True, help="Choose settings by cross-validation; scores are held out.")
@option("--remember", is_flag=True, help="Make the winner each collection's default method.")
@option("--protocol", help="easy, medium or hard, for revisited ground truth.")
@option("--reference", default="baseline", help="The row to test the others against.")
@option("--max-queries", type=int, help="Score a random sample of this many.")
@option("--run", "runs", multiple=True, type=PATH, help="A TREC run to score too. Repeat it.")
@option("--qrels", type=PATH, help="Judgements to use in place of the collection's own.")
@json_option
@option("--csv", is_flag=True, help="Print CSV.")
@option("--latex", is_flag=True, help="Print a LaTeX table.")
@option("--markdown", is_flag=True, help="Print a Markdown table.")
@option("--trec", type=PATH, help="Also write TREC runs into this new folder.")
def evaluate(
    collections: tuple[Path, ...],
    names: tuple[str, ...],
    reference: str,
    remember: bool,
    trec: Path | None,
    **options: Any,
) -> None:
    """Score methods on collections, or on .npz files with queries and what is relevant."""
    from qe_demo.evaluation import evaluating
    from qe_demo.evaluation.report import Report
    from qe_demo.evaluation.trec import ON_AP, check_vacant
    from qe_demo.rerank.methods import IN_A_FILE, load, name_of

    forms = [form for form in ("as_json", "csv", "latex", "markdown") if options.pop(form)]
    if len(forms) > 1:
        raise UserError("Choose one of --json, --csv, --latex and --markdown.")
    if remember and any(path.is_file() for path in collections):
        raise UserError("Only a collection can remember a method. Index the file first.")
    if trec:
        check_vacant(trec)
    methods = [name if name.partition(":")[0] == "all" else load(name) for name in names]
    result = evaluating.evaluate(
        collections if len(collections) > 1 else collections[0],
        methods or evaluating.USUAL_METHODS,
        reference=load(reference) if IN_A_FILE.fullmatch(reference) else reference,
        **options,
    )
    if forms:
        print(getattr(result, f"to_{forms[0].removeprefix('as_')}")().strip())
    elif isinstance(result, Report) and not options["protocol"]:
        scored = result.scores[result.reference].by_protocol
        print(*(result.under(protocol) for protocol in scored if scored[protocol]), sep="\n\n")
    else:
        print(result)
    if trec:
        result.write_trec(trec)
        click.echo(ON_AP, err=True)
    if remember:
        for report in [result] if isinstance(result, Report) else result.reports.values():
            report.query_set.collection.remember(report.winner)
            click.echo(f"The default is now {name_of(report.winner)}.", err=True)


@click.command()
def methods() -> None:
    """List the methods and their settings."""
    from qe_demo.rerank.methods import METHODS, grouped
    from qe_demo.rerank.plugins import installed

    for group, names in grouped(METHODS).items():
        print(group)
        for name in names:
            method, summary, _ = METHODS[name]
            print(f"  {name:16} {summary}")
            if method.settings:
                print(" " * 18, ",".join(f"{k}={getattr(method, k)}" for k in method.settings))
    for name, point in installed().items():
        if name not in METHODS:
            print(f"  {name:16} Installed, from {point.module}; --method {name} loads it")


@click.command()
@argument("method")
def check(method: str) -> None:
    """Check that a METHOD of your own, such as FILE.py:CLASS, keeps the contract."""
    from qe_demo.evaluation.checks import check_method
    from qe_demo.rerank.methods import load

    print(*(f"Passed: {passed}" for passed in check_method(load(method))), sep="\n")


@click.command()
@argument("collection", type=COLLECTION)
def judgements(collection: Path) -> None:
    """Print the judgements that were made in the app, as qrels."""
    from qe_demo.collection.collection import Collection
    from qe_demo.evaluation.judgements import Judgements

    print(Judgements(Collection.open(collection)).to_qrels(), end="")


COMMANDS = (evaluate, methods, check, judgements)
