"""From collections and methods, as a user names them, to a report."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, overload

from qe_demo.collection.collection import Collection
from qe_demo.collection.from_vectors import vector_contents
from qe_demo.errors import UserError
from qe_demo.evaluation.contenders import ByQuery
from qe_demo.evaluation.report import Report, usual_metrics
from qe_demo.evaluation.scoring import QuerySet
from qe_demo.evaluation.table import Table
from qe_demo.evaluation.trec_input import judged_by, read_run
from qe_demo.evaluation.tuning import tuned
from qe_demo.metrics.measures import metric_named
from qe_demo.rerank.method import Method
from qe_demo.rerank.methods import BASELINE, DEFAULT, choose, name_of
from qe_demo.sources.files import read_text
from qe_demo.sources.vector_files import read_vector_source

USUAL_METHODS = (DEFAULT, "dp-lc-mr")

File = str | PathLike[str]
Source = Collection | File
Methods = str | Method | Iterable[str | Method] | Mapping[str, str | Method]


@overload
def evaluate(collection: Source, methods: Methods = ..., **options: Any) -> Report: ...
@overload
def evaluate(
    collection: list[Any] | tuple[Any, ...] | Mapping[str, Source],
    methods: Methods = ...,
    **options: Any,
) -> Table: ...
def evaluate(  # type: ignore[misc]
    collection: Source | Iterable[Source] | Mapping[str, Source],
    methods: Methods = USUAL_METHODS,
    *,
    metrics: str | Iterable[str] = (),
    tune: bool = False,
    protocol: str | None = None,
    reference: str | Method = BASELINE,
    max_queries: int | None = None,
    runs: File | Iterable[File] = (),
    qrels: File | None = None,
) -> Report | Table:
    """Score methods against ground truth. The baseline is always included.

    Args:
        collection: One with labels or topics, its folder, or an .npz file with `queries` and
            `relevant`. Or several, in a list or in a dict by name.
        methods: Each as `search` takes it; "all" for every one that fits. A dict names the rows.
        metrics: map, ap, recall@K, precision@K, mp@K, map@r, ndcg@K or minp. The first is the one
            that is tested and tuned for.
        tune: Choose each method's settings by cross-validation, and give held-out scores.
        protocol: "easy", "medium" or "hard", for revisited ground truth.
        reference: The row that the others are tested against.
        max_queries: Score a seeded sample of this many.
        runs: TREC run files, each of which becomes a row under its file's name.
        qrels: A file of judgements to use in place of the collection's own.

    Returns:
        A `Report` with a row for each method; for several collections, a `Table` of reports.

    Example:
        >>> report = evaluate(collection, ["mutual-rank", "aqe"], metrics=["recall@10"], tune=True)
        >>> report.rows["aqe"].scores["recall@10"]
    """
    names = tuple(dict.fromkeys(metric_named(name).name for name in _listed(metrics)))
    methods, runs = methods if isinstance(methods, Mapping) else _listed(methods), _listed(runs)
    if isinstance(collection, Collection | str | PathLike):
        opened = _opened(collection)
        if qrels:
            opened = judged_by(opened, *_read(qrels))
        rows = _rows(opened, methods, reference, runs)
        return _report(opened, rows, name_of(reference), names, tune, protocol, max_queries)

    if runs or qrels:
        raise UserError("Runs and qrels are about one collection, so name only one.")
    collections, reports = {}, {}
    for name, source in _by_name(collection).items():  # so that a mistake shows before the wait
        collections[name] = _opened(source)
        with _naming(name):
            collections[name].truth.protocol()
    if not any(protocol in (None, *each.truth.protocols) for each in collections.values()):
        raise UserError(f"None of the collections has the protocol {protocol!r}.")
    names = names or _shared_metric(collections.values())
    for name, opened in collections.items():
        rows = _rows(opened, methods, reference, [])
        rows = {
            row: method
            for row, method in rows.items()
            if row == name_of(reference) or isinstance(method, ByQuery) or opened.supports(method)
        }
        own = protocol if protocol in opened.truth.protocols else None
        with _naming(name):
            reports[name] = _report(opened, rows, name_of(reference), names, tune, own, max_queries)
    return Table(reports)


def _shared_metric(collections: Iterable[Collection]) -> tuple[str]:
    """The main metric of their field, such as Recall@1 for places, if they have one field."""
    main = {usual_metrics(next(iter(each.truth.protocols)))[0] for each in collections}
    return (main.pop() if len(main) == 1 else "map",)


def _report(
    collection: Collection,
    rows: Mapping[str, Method | ByQuery],
    reference: str,
    metrics: tuple[str, ...],
    tune: bool,
    protocol: str | None,
    max_queries: int | None,
) -> Report:
    collection.truth.protocol(protocol)
    protocol = protocol or next(iter(collection.truth.protocols))
    query_set, scores = QuerySet.of(collection, max_queries), {}
    if tune:
        methods = {name: row for name, row in rows.items() if isinstance(row, Method)}
        aim = metric_named((metrics or usual_metrics(protocol))[0])
        scores = tuned(query_set, methods, protocol, aim)
    if others := {name: row for name, row in rows.items() if name not in scores}:
        scores |= zip(others, query_set.score_and_time(list(others.values())), strict=True)
    return Report(query_set, scores, protocol, reference, metrics)


def _rows(
    collection: Collection,
    methods: list[Any] | Mapping[str, str | Method],
    reference: str | Method,
    runs: list[File],
) -> dict[str, Method | ByQuery]:
    if not isinstance(methods, Mapping):
        listed = [each for method in methods for each in _spelt_out(collection, method)]
        methods = {name_of(m if isinstance(m, str) else choose(m)): m for m in listed}
    rows: dict[str, Method | ByQuery] = {BASELINE: choose(BASELINE)}
    rows |= {name: choose(method) for name, method in methods.items()}
    for run in runs:
        text, file = _read(run)
        name = next((n for n in (Path(file).stem, file, str(run)) if n not in rows), file)
        rows[name] = read_run(collection.contents, text, file)
    if name_of(reference) not in rows:
        rows[name_of(reference)] = choose(reference)
    return rows


def _spelt_out(collection: Collection, method: str | Method) -> list[str | Method]:
    """ "all", or "all:space=learned", stands for every method that fits."""
    name, colon, settings = method.partition(":") if isinstance(method, str) else ("", "", "")
    if name != "all":
        return [method]
    return [f"{each}{colon}{settings}" for each in collection.method_names()]


def _opened(source: Source) -> Collection:
    if isinstance(source, Collection):
        return source
    path = Path(source).expanduser()
    if not path.is_file():
        return Collection.open(path)
    return Collection(vector_contents(read_vector_source(path)))


def _by_name(sources: Iterable[Source] | Mapping[str, Source]) -> dict[str, Source]:
    """By their folders and files, with the folder above where two are alike."""
    if not (listed := list(sources)):
        raise UserError("Name at least one collection.")
    if isinstance(sources, Mapping):
        return {str(name): source for name, source in sources.items()}
    paths = [_path(source, number) for number, source in enumerate(listed, 1)]
    counts = Counter(path.name for path in paths)
    names = [p.name if counts[p.name] == 1 else f"{p.parent.name}/{p.name}" for p in paths]
    if len(set(names)) < len(names):
        raise UserError(f"Two of the collections are called {max(names, key=names.count)}.")
    return dict(zip(names, listed, strict=True))


def _path(source: Source, number: int) -> Path:
    if isinstance(source, Collection):
        return source.version.folder if source.version else Path(f"Collection {number}")
    if not isinstance(source, str | PathLike):
        raise UserError(f"A collection is a Collection or a path, not a {type(source).__name__}.")
    path = Path(source).expanduser().resolve()
    return path.with_suffix("") if path.is_file() else path


@contextmanager
def _naming(collection: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{collection}: {error}") from error


def _read(file: File) -> tuple[str, str]:
    return read_text(Path(file).expanduser()), Path(file).name


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
