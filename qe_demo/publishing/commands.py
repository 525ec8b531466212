"""The commands that take work out of the app. Each imports what it needs, to start quickly."""

import sys
from pathlib import Path

import click
from click import argument, option

from qe_demo.cli_options import COLLECTION, METHOD_HELP, PATH
from qe_demo.places import BUNDLED
from qe_demo.wording import counted

methods_option = option("--method", "methods", multiple=True, help=f"{METHOD_HELP} Repeat it.")


@click.command()
@argument("collection", type=COLLECTION, default=BUNDLED)
@option("--out", type=PATH, required=True, help="A new folder, or an earlier export.")
@methods_option
@option("--yes", is_flag=True, help="Do not ask before writing.")
def export(collection: Path, out: Path, methods: tuple[str, ...], yes: bool) -> None:
    """Write a site that needs no server, from COLLECTION or the bundled one."""
    from qe_demo.collection.collection import Collection
    from qe_demo.publishing.export import earlier_files, write
    from qe_demo.publishing.site import METHODS, Site
    from qe_demo.rerank.methods import load

    out, opened = out.expanduser(), Collection.open(collection)
    earlier_files(out)
    site = Site.of(opened, list(map(load, methods)) or METHODS)
    print(*site.photos, sep="\n")
    shown = (
        f"thumbnails of the {counted(len(site.photos), 'photo')} above"
        if site.photos
        else "no photo of yours"
    )
    print(f"The site will publish the items' names and labels, and {shown}.", flush=True)
    if not yes and sys.stdin.isatty():
        click.confirm("Write it?", default=True, abort=True)
    write(site, out)
    print(f"Open {out / 'index.html'}, or put {out} on any static host.")


@click.command()
@argument("name")
@argument("collection", type=COLLECTION, default=BUNDLED)
@option("--out", type=PATH, required=True, help="A .svg, .pdf, .png or .html file.")
@option("--query", help="As for search. By default, the one that the app opens on.")
@methods_option
@option("--set", "controls", multiple=True, metavar="NAME=VALUE", help="A lesson's control.")
@option("--inches", type=float, help="The width. By default, one or two columns of a paper.")
def figure(
    name: str,
    collection: Path,
    out: Path,
    query: str | None,
    methods: tuple[str, ...],
    controls: tuple[str, ...],
    inches: float | None,
) -> None:
    """Save a figure: story, rankings, rescued, graphs, compare/CHART or learn/STEP.

    The charts are precision-recall, quality-against-time, METHOD-by-query, ablation, and
    setting-m, -k, -b and -alpha.
    """
    from qe_demo.collection.collection import Collection
    from qe_demo.publishing import files
    from qe_demo.publishing.named_figures import figure_file
    from qe_demo.rerank.methods import load

    kind, values = files.kind_of(out), dict(each.partition("=")[::2] for each in controls)
    opened, loaded = Collection.open(collection), list(map(load, methods))
    files.write(out, figure_file(name, kind, opened, query, loaded, values, inches))


@click.command()
@argument("collection", type=COLLECTION)
@option("--out", type=PATH, required=True, help="A .csv or .parquet file.")
@option("--method", help=f"{METHOD_HELP} By default the collection's, or mutual-rank.")
@option("--top", default=10, show_default=True, help="How many for each item.")
@option("--replace", is_flag=True, help="Write over the file if it exists.")
def related(collection: Path, out: Path, method: str | None, top: int, replace: bool) -> None:
    """Write every item's related items to a table: item, rank, related and score."""
    from qe_demo.collection.collection import Collection
    from qe_demo.publishing.related import write_related
    from qe_demo.rerank.methods import load

    opened = Collection.open(collection)
    write_related(opened, out.expanduser(), method and load(method), top, replace)
    print(f"Wrote the related items of {counted(len(opened), 'item')} to {out}.")


COMMANDS = (export, figure, related)
