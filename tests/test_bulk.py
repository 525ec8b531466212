"""Many queries at once: `search_batch`, and the table of related items."""

import multiprocessing
import os
import pickle
import shutil
import threading
import time

import numpy as np
import pandas as pd
import pytest
from helpers import clustered, run
from PIL import Image

import qe_demo
from qe_demo import Collection, UserError
from qe_demo.evaluation import scoring
from qe_demo.evaluation.scoring import QuerySet
from qe_demo.publishing import related
from qe_demo.rerank.methods import choose
from qe_demo.search import cores, dense, threads
from qe_demo.search.features import SiftDescriber

ROWS = np.vstack([clustered(1500)[0]] * 2)[:1600]  # enough for a first pass, and 100 duplicates


@pytest.mark.parametrize("max_exact", [len(ROWS), 0], ids=["exact", "approximate"])
def test_a_batch_gives_exactly_what_single_searches_give(monkeypatch, max_exact):
    monkeypatch.setattr(dense, "MAX_EXACT_ITEMS", max_exact)
    monkeypatch.setattr(dense, "APPROXIMATE_DEPTH", 320)
    collection = Collection.from_vectors(ROWS)
    queries = [*clustered(40, seed=1)[0], *ROWS[:20], *range(20)]
    allowed = np.arange(len(ROWS)) % 3 == 0
    for options in ({}, {"method": "baseline", "top": 3}, {"allowed": allowed, "wrong": [7]}):
        for query, result in zip(queries, collection.search_batch(queries, **options), strict=True):
            single = collection.search(query, **options)
            assert (result.names, [*result.scores]) == (single.names, [*single.scores])


@pytest.mark.parametrize(("file", "read"), [("r.csv", pd.read_csv), ("r.parquet", pd.read_parquet)])
def test_related_items_are_each_items_own_search(tmp_path, monkeypatch, file, read):
    monkeypatch.setattr(related, "BLOCK_ITEMS", 7)
    collection = Collection.from_vectors(ROWS[:30], ["=1+1", *(f'é, "{i}"' for i in range(29))])
    collection.save(tmp_path / "c")
    run("related", tmp_path / "c", "--out", tmp_path / file, "--top", "3", "--method", "aqe")
    table = read(tmp_path / file)
    assert table["rank"].tolist() == [1, 2, 3] * 30
    assert table["item"][0] == ("'=1+1" if file == "r.csv" else "=1+1")
    last, expected = table[table["item"] == collection.names[29]], collection.search(29, "aqe", 3)
    assert last["related"].str.lstrip("'").tolist() == expected.names
    assert last["score"].tolist() == pytest.approx(expected.scores.tolist())


def test_a_photo_without_texture_has_no_related_items(photo_folder, tmp_path):
    shutil.rmtree(photo_folder / "college")
    Image.new("L", (200, 200), 128).save(photo_folder / "notre_dame" / "grey.png")
    album = qe_demo.index(photo_folder, tmp_path / "album")
    searched = []

    class Noting(qe_demo.Method):
        def rerank(self, stage):
            searched.append(stage.item)
            return stage.first

    related.write_related(album, tmp_path / "r.csv", Noting(), 2)
    assert len(searched) == len(set(searched)) == 6
    assert set(album.names) - set(pd.read_csv(tmp_path / "r.csv")["item"]) == {
        "notre_dame/grey.png"
    }


def test_a_file_is_neither_written_over_nor_left_half_done(vectors, tmp_path):
    (out := tmp_path / "labels.csv").write_text("mine")
    with pytest.raises(UserError, match="exists"):
        related.write_related(vectors, out, None, 3)
    with pytest.raises(UserError, match="local features"):
        related.write_related(vectors, out, "hqe", 3, replace=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_methods_scored_one_after_another_share_the_first_stage(vectors, monkeypatch):
    searched, search = [], scoring.first_stages

    def noted(contents, queries, depth):
        searched.extend(queries)
        return search(contents, queries, depth)

    monkeypatch.setattr(scoring, "first_stages", noted)
    queries = QuerySet.of(vectors, 5)
    for method in ("aqe", "gnn"):
        queries.score([choose(method)])
    assert searched == queries.queries


def test_a_report_ranks_each_query_as_a_lone_search_does(vectors, monkeypatch):
    monkeypatch.setattr(scoring, "KEPT_STAGES", 17)
    queries = QuerySet.of(vectors, 40)
    for method in map(choose, ("baseline", "mutual-rank")):
        [scores] = queries.score([method])
        for query, ids in zip(queries.queries, scores.rankings, strict=True):
            assert ids.tolist() == vectors.search(query, method, None).ids[: len(ids)].tolist()


def test_a_users_method_stays_in_the_callers_thread(vectors):
    callers = set()

    class Noting(qe_demo.Method):
        def rerank(self, stage):
            callers.add(threading.current_thread())
            return stage.first

    vectors.search_batch(range(20), Noting())
    QuerySet.of(vectors, 20).score([Noting()])
    assert callers == {threading.current_thread()}


def test_peers_that_read_only_vectors_build_no_table():
    collection = Collection.from_vectors(ROWS[:600])
    assert collection.contents.space
    for method in ("aqe", "k-reciprocal", "gnn"):
        collection.search(0, method)
    assert "_plain_table" not in vars(collection.contents)


def test_a_collection_that_has_searched_can_go_to_another_process(vectors):
    results = {name: vectors.search(3, name).ids.tolist() for name in ("mutual-rank", "diffusion")}
    copy = pickle.loads(pickle.dumps(vectors))
    assert {name: copy.search(3, name).ids.tolist() for name in results} == results


def test_a_short_job_does_not_wait_for_busy_threads():
    done = threading.Event()
    busy = [cores.standing_threads().submit(done.wait, 20) for _ in range(cores.MOST_STANDING)]
    assert threads.at_once(abs, [-1, -2, -3]) == [1, 2, 3]
    assert not any(job.done() for job in busy)
    done.set()


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_can_describe_photos():
    list(SiftDescriber.workers().map(time.sleep, [0.01] * cores.MOST_STANDING))
    child = multiprocessing.get_context("fork").Process(
        target=lambda: SiftDescriber.workers().submit(abs, 1).result(timeout=5)
    )
    child.start()
    child.join()
    assert child.exitcode == 0


def test_numpy_gets_its_threads_back_after_batches_that_overlap():
    def numpys_threads(_):
        return [each["num_threads"] for each in threads._blas().info()]

    with threads._blas().limit(limits=2):
        one, other = (threads.first_alone(numpys_threads, range(2), True) for _ in range(2))
        seen = [next(one), next(one), next(other), next(other), *one, *other, numpys_threads(0)]
    assert seen == [[count] * len(seen[0]) for count in (2, 1, 1, 1, 2)]
