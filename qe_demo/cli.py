"""The `qe-demo` command. Each command imports what it needs, so that all start quickly."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import qe_demo
from qe_demo.errors import UserError

cli = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

Folder = Annotated[Path, Argument(help="A folder made by `qe-demo index`.")]
Json = Annotated[bool, Option("--json", help="Print JSON and nothing else.")]
Descriptor = Annotated[
    str | None, Option(help="asmk (the default), dinov2, or a model's name or folder.")
]
METHOD_HELP = "NAME, or NAME:m=50,k=8 to change settings. `qe-demo methods` lists them."


@cli.callback(invoke_without_command=True)
def default(context: typer.Context) -> None:
    """See, learn and compare query expansion. Without a command, opens the app."""
    if context.invoked_subcommand is None:
        app()


@cli.command()
def app(
    collections: Annotated[list[Path] | None, Argument(help="Collections to offer.")] = None,
    port: Annotated[int | None, Option(min=1, max=65535, help="8501, or the next free.")] = None,
    host: Annotated[str, Option(help="Beyond loopback, visitors can only search.")] = "127.0.0.1",
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open a browser.")] = False,
) -> None:
    """Open the app."""
    from qe_demo.ui.launch import launch

    launch(collections or [], host, port, open_browser=not no_browser)


@cli.command()
def index(
    source: Annotated[Path, Argument(help="A photo folder, or a .npy, .npz, .fvecs or .mat file.")],
    out: Annotated[Path, Option(help="The collection to make, resume or update.")],
    truth: Annotated[
        str | None,
        Option(help="An Oxford-style folder, gnd .pkl or .mat, label CSV, 'folders' or 'none'."),
    ] = None,
    descriptor: Descriptor = None,
    names: Annotated[Path | None, Option(help="The vectors' names, one per line.")] = None,
    photos: Annotated[Path | None, Option(help="Photos to show for the vectors.")] = None,
    queries: Annotated[Path | None, Option(help="A file of separate query vectors.")] = None,
    query_names: Annotated[Path | None, Option(help="Their names, one per line.")] = None,
    scheduler: Annotated[str | None, Option(help="Describe photos on this Dask cluster.")] = None,
) -> None:
    """Index photos or embeddings."""
    files = {"names": names, "photos": photos, "queries": queries, "query_names": query_names}
    built = qe_demo.index(
        source, out, truth=truth, descriptor=descriptor, scheduler=scheduler, **files
    )
    _announce(built, out)


@cli.command()
def search(
    collection: Folder,
    query: Annotated[str, Argument(help="A photo file, or the name of an item or query.")],
    box: Annotated[str | None, Option(help="X1,Y1,X2,Y2 in pixels of the upright photo.")] = None,
    method: Annotated[str, Option(help=METHOD_HELP)] = "mutual-rank",
    top: Annotated[int, Option(help="How many results to print.")] = 10,
    as_json: Json = False,
) -> None:
    """Search a collection."""
    from qe_demo.compiled import interpreted
    from qe_demo.rerank.methods import parse

    opened = qe_demo.Collection.open(collection)
    with interpreted():
        result = opened.search(query, parse(method), top, box=box)
    found = [(opened.names[i], float(s)) for i, s in zip(result.ids, result.scores, strict=True)]
    if as_json:
        print(json.dumps({"results": [{"name": name, "score": score} for name, score in found]}))
    else:
        for rank, (name, score) in enumerate(found, 1):
            print(f"{rank:4}  {score:9.5f}  {name}")


@cli.command()
def evaluate(
    collection: Folder,
    method: Annotated[list[str] | None, Option(help=f"{METHOD_HELP} Or 'all'.")] = None,
    protocol: Annotated[str | None, Option(help="easy, medium or hard, if revisited.")] = None,
    reference: Annotated[str, Option(help="The method to test the others against.")] = "baseline",
    max_queries: Annotated[int | None, Option(help="Score a random sample this large.")] = None,
    as_json: Json = False,
    csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    latex: Annotated[bool, Option("--latex", help="Print a LaTeX table.")] = False,
    trec: Annotated[Path | None, Option(help="Write TREC runs into this new folder.")] = None,
) -> None:
    """Score methods against the ground truth."""
    from qe_demo.evaluation.report import USUAL_METHODS
    from qe_demo.evaluation.trec import check_vacant

    if as_json + csv + latex > 1:
        raise UserError("Choose one of --json, --csv and --latex.")
    if trec:
        check_vacant(trec)
    opened, methods = qe_demo.Collection.open(collection), method or USUAL_METHODS
    report = qe_demo.evaluate(
        opened, methods, protocol=protocol, reference=reference, max_queries=max_queries
    )
    if trec:
        report.write_trec(trec)
    if as_json or csv or latex:
        print((report.to_json if as_json else report.to_csv if csv else report.to_latex)().strip())
    else:
        shown = (
            [protocol] if protocol else [p for p, s in report.runs[reference].scores.items() if s]
        )
        print(*map(report.under, shown), sep="\n\n")


@cli.command()
def fetch(
    name: Annotated[str, Argument(help="oxford5k, paris6k, roxford5k or rparis6k.")],
    out: Annotated[Path | None, Option(help="By default, where the app finds it.")] = None,
    descriptor: Descriptor = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask before downloading.")] = False,
) -> None:
    """Download a benchmark and index it."""
    from qe_demo.places import library
    from qe_demo.sources.downloads import dataset_named

    print(dataset_named(name).terms, flush=True)
    if not yes and sys.stdin.isatty():
        typer.confirm("Download it?", default=True, abort=True)
    _announce(qe_demo.fetch(name, out, descriptor), out or library() / name)


@cli.command()
def methods() -> None:
    """List the methods and their settings."""
    from qe_demo.rerank.methods import METHODS

    for name, (method, summary) in METHODS.items():
        print(f"{name:14}{summary}")
        if method.knobs:
            print(" " * 14 + ",".join(f"{key}={getattr(method, key)}" for key in method.knobs))


def _announce(collection: "qe_demo.Collection", folder: Path) -> None:
    from qe_demo.collection.notes import notes
    from qe_demo.evaluation.overview import stored_overview

    stored_overview(collection, folder.expanduser())
    for file, reason in collection.origin.skipped.items():
        print(f"Skipped {file}: {reason}.")
    print(f"Indexed {len(collection):,} items.", *notes(collection), sep="\n")
    print(f'See them with: qe-demo app "{folder}"')


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        cli(prog_name="qe-demo")
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
