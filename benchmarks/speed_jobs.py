"""Everyday jobs through Python and the command line, on synthetic sets that tuned nothing."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from timing import command, report, seconds

from qe_demo import Collection, Reranker, evaluate
from qe_demo.evaluation.blind import Disagreements

SHAPES = ((1000, 64), (100_000, 384))
CLASS_SIZE, SHOPS = 20, 50


def everyday_jobs(data: Path, work: Path) -> None:
    for count, length in SHAPES:
        print(f"{count:,} x {length}")
        random, labels = np.random.default_rng(0), np.arange(count) // CLASS_SIZE
        centres, noise = (random.normal(size=(count, length)) for _ in range(2))
        rows = (centres[labels] + 1.3 * noise) * np.arange(1, length + 1) ** -0.4
        np.savez(work / "jobs.npz", vectors=rows.astype(np.float32), labels=labels)
        _commands(work / "jobs.npz", work / "jobs")
        _calls(Collection.open(work / "jobs"), work)


def _commands(file: Path, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for line in (
        ("index", file, "--out", folder),
        ("search", folder, "17"),
        ("evaluate", folder, "--method", "mutual-rank", "--max-queries", "1000"),
        ("related", folder, "--out", folder.with_suffix(".parquet"), "--replace"),
    ):
        duration, gigabytes = command(*line)
        report(f"qe-demo {line[0]}, in {gigabytes:.1f} GB", duration)


def _calls(collection: Collection, work: Path) -> None:
    one_shop = np.arange(len(collection)) % SHOPS == 0
    engine = Reranker(collection.table.ids, collection.table.scores)
    found = [collection.search(item, "baseline", 300) for item in range(9)]
    quick: dict[str, Callable[[int], Any]] = {
        "A search": collection.search,
        "With 2% allowed": lambda item: collection.search(item, allowed=one_shop),
        "Another engine's results": lambda item: engine.rerank(found[item].ids, found[item].scores),
        "An explanation": collection.explain,
        "Saved as SVG": lambda item: collection.explain(item).save(work / "figure.svg"),
    }
    for name, job in quick.items():
        report(name, float(np.median([seconds(job, item) for item in range(len(found))])))
    report(
        "Tuning on 100 queries",
        seconds(lambda: evaluate(collection, "mutual-rank", tune=True, max_queries=100).rows),
    )
    report(
        "Questions for judging", seconds(Disagreements.of, collection, "baseline", "mutual-rank")
    )
