"""Vectors: a query, a batch and a build against faiss, and the way to a million items."""

from functools import partial
from pathlib import Path
from unittest.mock import patch

import faiss
import numpy as np
from timing import command, each, in_turns, report, seconds

from qe_demo import Collection, evaluate
from qe_demo.arrays import Array, unit
from qe_demo.rerank.mutual_rank import MutualRank
from qe_demo.search import dense


def load(data: Path, name: str) -> tuple[Array, dict[str, Array]]:
    arrays = dict(np.load(data / "quality" / f"{name}.npz"))
    arrays["queries"] = unit(arrays["queries"].astype(np.float32))
    return unit(arrays.pop("database").astype(np.float32)), arrays


def query_and_build(data: Path, work: Path) -> None:
    for name in ("oxford5k-resnet50", "oxford5k-fc7", "eth80-pixels"):
        rows, truth = load(data, name)
        flat = faiss.IndexFlatIP(rows.shape[1])
        flat.add(rows)
        build, search_all = (
            partial(seconds, Collection.from_vectors, rows),
            partial(seconds, flat.search, rows, 200),
        )
        if name == "oxford5k-resnet50":
            report("The first build of a process, which loads Numba", build())
        ours, theirs = in_turns(build, search_all)
        report(f"{name}, build", ours, "faiss, 200 neighbours of all", theirs)
        collection, queries = Collection.from_vectors(rows), truth["queries"]
        exact = each(partial(flat.search, k=100), queries[:, None])
        for method in ("mutual-rank", "k-reciprocal", "cas")[: 3 if "resnet" in name else 1]:
            ours, theirs = in_turns(each(partial(collection.search, method=method), queries), exact)
            report(f"{name}, {method} query", ours, "one IndexFlatIP search", theirs)


def batches(data: Path, work: Path) -> None:
    """Each query is a blend of two items. The larger set is projected, and mostly synthetic."""
    rows, random = load(data, "oxford5k-resnet50")[0], np.random.default_rng(0)
    projected = unit(rows @ random.standard_normal((rows.shape[1], 512), np.float32))
    for items in (rows, unit(with_distractors(projected, 30_000))):
        queries = unit(random.choice(items, 1000) + 0.3 * random.choice(items, 1000))
        collection, flat = Collection.from_vectors(items), faiss.IndexFlatIP(items.shape[1])
        flat.add(items)
        ours, theirs = in_turns(
            partial(seconds, collection.search_batch, queries),
            partial(seconds, flat.search, queries, 100),
        )
        report(f"1,000 queries on {items.shape}", ours, "faiss's batch search", theirs)


def with_distractors(rows: Array, count: int) -> Array:
    """Synthetic rows from a Gaussian with the real rows' mean and covariance."""
    noise = np.random.default_rng(0).standard_normal((count - len(rows), rows.shape[1]), np.float32)
    variances, axes = np.linalg.eigh(np.cov(rows.T))
    return np.vstack(
        [rows, noise @ (axes * np.sqrt(variances.clip(0))).T.astype("f4") + rows.mean(0)]
    )


def distractors(data: Path, work: Path) -> None:
    rows, truth = load(data, "oxford5k-fc7")
    rows = with_distractors(rows, 250_000)
    for mask in ("relevant", "ignored"):
        truth[mask] = np.pad(truth[mask], [(0, 0), (0, len(rows) - truth[mask].shape[1])])
    for kind, limit in (("approximate", dense.MAX_EXACT_ITEMS), ("exact", len(rows))):
        with patch.object(dense, "MAX_EXACT_ITEMS", limit):
            scores = evaluate(Collection.from_vectors(rows, **truth), ["mutual-rank"]).rows
        means = ", ".join(f"{name} {row.map:.2f}" for name, row in scores.items())
        print(f"250,000 items, most of them synthetic, {kind}: {means} mAP", flush=True)


def million(data: Path, work: Path) -> None:
    rows, truth = load(data, "oxford5k-fc7")
    np.save(work / "million.npy", with_distractors(rows, 1_000_000))
    duration, gigabytes = command("index", work / "million.npy", "--out", work / "million")
    report(f"1,000,000 mostly synthetic items, build in {gigabytes:.1f} GB", duration)
    report(
        "Open, and a first search",
        seconds(lambda: Collection.open(work / "million").search(0, "baseline")),
    )
    report("qe-demo search", command("search", work / "million", "17")[0])
    large, small, queries = (
        Collection.open(work / "million"),
        Collection.from_vectors(rows),
        truth["queries"],
    )
    report("Expanded query", *in_turns(each(large.search, queries)))
    steps = (
        each(partial(MutualRank().rank, top=100), [c.first_stage(q, 300) for q in queries])
        for c in (large, small)
    )
    ours, theirs = in_turns(*steps, turns=15)
    report("Re-ranking step", ours, "at 5,063 items", theirs)
