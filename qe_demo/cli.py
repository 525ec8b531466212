"""The `qe-demo` command. Each command imports what it needs, so that all start quickly."""

import gc
import json
import sys
from pathlib import Path
from typing import Any

import click
from click import argument, option

import qe_demo
from qe_demo.cli_options import COLLECTION, METHOD_HELP, PATH, json_option
from qe_demo.errors import UserError
from qe_demo.evaluation.commands import COMMANDS
from qe_demo.publishing.commands import COMMANDS as PUBLISHING_COMMANDS

replace_option = option("--replace", is_flag=True, help="Replace a collection of something else.")
descriptor_option = option(
    "--descriptor",
    help="asmk (default), dinov2, siglip, a model's name or folder, or two joined by +.",
)


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="qe-demo")
@click.pass_context
def cli(context: click.Context) -> None:
    """See, learn and compare query expansion. Without a command, opens the app."""
    if context.invoked_subcommand is None:
        context.invoke(app, collections=(), methods=())


@cli.command()
@argument("collections", nargs=-1, type=PATH)
@option("--port", type=click.IntRange(1, 65535), help="By default 8501, or the next free one.")
@option("--host", default="127.0.0.1", help="Other machines see only COLLECTIONS.")
@option("--shared", is_flag=True, help="Everyone sees only COLLECTIONS. Use it behind a proxy.")
@option("--no-browser", is_flag=True, help="Do not open a browser.")
@option("--method", "methods", multiple=True, help="Offer FILE.py:CLASS, or an installed method.")
def app(
    collections: tuple[Path, ...],
    port: int | None,
    host: str,
    shared: bool,
    no_browser: bool,
    methods: tuple[str, ...],
) -> None:
    """Open the app, on COLLECTIONS if any are named: folders, or names in your library."""
    from qe_demo.ui.launch import launch
    from qe_demo.ui.server import offer_methods

    offer_methods(methods)
    launch(collections, host, port, open_browser=not no_browser, shared=shared)


@cli.command()
@argument("source", type=PATH)
@option("--out", type=PATH, required=True, help="The collection to make, resume or update.")
@option("--truth", help="An Oxford-style folder, gnd file, table of labels, 'folders' or 'none'.")
@descriptor_option
@option("--names", type=PATH, help="The vectors' names, one on each line.")
@option("--photos", type=PATH, help="A folder of photos to show for the vectors.")
@option("--queries", type=PATH, help="Separate query vectors, or a CSV of texts and labels.")
@option("--query-names", type=PATH, help="Their names, one on each line.")
@option("--array", metavar="NAME", help="The array or column that holds the vectors.")
@option("--query-array", metavar="NAME", help="The one that holds separate queries.")
@option("--label-column", metavar="NAME", help="The column that holds the labels, or 'none'.")
@option("--level", type=int, help="With --truth folders, which folder is the label; 1 is the top.")
@option("--radius", type=float, help="Metres within which a place is the same; 25 by default.")
@option("--scheduler", metavar="ADDRESS", help="Describe the photos on this Dask cluster.")
@option("--prune", is_flag=True, help="Drop photos whose folder is empty or cannot be reached.")
@replace_option
def index(source: Path, out: Path, **options: Any) -> None:
    """Index a folder of photos, a file of vectors, or a folder of its shards."""
    _announce(qe_demo.index(source, out, **options), out)


@cli.command()
@argument("collection", type=COLLECTION)
@argument("query", required=False)
@option("--text", help="Search with these words, in place of QUERY.")
@option("--box", metavar="X1,Y1,X2,Y2", help="A part of the query, in pixels of the upright photo.")
@option("--method", help=f"{METHOD_HELP} By default the collection's, or mutual-rank.")
@option("--top", default=10, show_default=True, help="How many results to print.")
@option("--where", multiple=True, metavar="COLUMN=VALUE", help="Return only items that have it.")
@json_option
def search(
    collection: Path,
    query: str | None,
    text: str | None,
    box: str | None,
    method: str | None,
    top: int,
    where: tuple[str, ...],
    as_json: bool,
) -> None:
    """Search with a photo file, or the name of an item or benchmark query."""
    from qe_demo.compiled import interpreted
    from qe_demo.rerank.methods import load
    from qe_demo.sources.columns import conditions_in

    if (query is None) == (text is None):
        raise UserError("Give a query or --text, but not both.")
    opened, method = qe_demo.Collection.open(collection), method and load(method)
    allowed = opened.where(conditions_in(where, opened.columns)) if where else None
    with interpreted():
        asked = query if text is None else qe_demo.Text(text)
        result = opened.search(asked, method, top, box=box, allowed=allowed)
    found = list(zip(result.names, result.scores.tolist(), strict=True))
    if as_json:
        print(json.dumps({"results": [{"name": name, "score": score} for name, score in found]}))
    else:
        for rank, (name, score) in enumerate(found, 1):
            print(f"{rank:4}  {score:9.5f}  {name}")


@cli.command()
@argument("name")
@option("--out", type=PATH, help="By default, where the app finds it.")
@descriptor_option
@option("--yes", is_flag=True, help="Do not ask before downloading.")
@replace_option
def fetch(name: str, out: Path | None, descriptor: str | None, yes: bool, replace: bool) -> None:
    """Download and index grocery (real photos), oxford5k, paris6k, roxford5k or rparis6k."""
    from qe_demo.places import library
    from qe_demo.sources.downloads import dataset_named

    print(dataset_named(name).terms, flush=True)
    if not yes and sys.stdin.isatty():
        click.confirm("Download it?", default=True, abort=True)
    _announce(qe_demo.fetch(name, out, descriptor, replace=replace), out or library() / name)


@cli.command()
@argument("collection", type=COLLECTION)
def upgrade(collection: Path) -> None:
    """Bring a collection up to date, without its photos or vector file."""
    _announce(qe_demo.upgrade(collection), collection)


for command in (*COMMANDS, *PUBLISHING_COMMANDS):
    cli.add_command(command)


def _announce(collection: "qe_demo.Collection", folder: Path) -> None:
    from qe_demo.evaluation.gains import cached_gains

    cached_gains(collection)
    for file, reason in collection.origin.skipped.items():
        print(f"Skipped {file}: {reason}.")
    changes = f" This update: {collection.origin.changes}." if collection.origin.changes else ""
    print(f"Indexed {len(collection):,} items.{changes}", *collection.notes, sep="\n")
    print(f'See them with: qe-demo app "{folder}"')


def main() -> None:
    gc.set_threshold(100_000)  # imports make many objects and no garbage; this starts faster
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        cli(prog_name="qe-demo")
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
