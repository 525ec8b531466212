import numpy as np
import pytest
from helpers import PHOTOS, clustered

from qe_demo import Collection, UserError
from qe_demo.arrays import unit
from qe_demo.search import cell_neighbours, dense
from qe_demo.search.asmk import AsmkIndex
from qe_demo.search.features import SiftDescriber
from qe_demo.search.ranking import best
from qe_demo.search.vocabulary import _project, _root_sift
from qe_demo.sources.photos import read_photo


def test_ties_go_to_the_lower_id(random):
    scores = random.integers(0, 5, 200).astype(float)
    for top in (1, 17, 200, None):
        assert best(scores, top).ids.tolist() == sorted(range(200), key=lambda i: -scores[i])[:top]


def test_asmk_scores_equal_a_plain_double_loop(photos):
    index = AsmkIndex.build(photos.index.vocabulary, list(map(photos.index.item, range(15))))
    images = [dict(zip(s.words.tolist(), s.codes, strict=True)) for s in map(index.item, range(15))]

    def hamming(x, y):
        return sum(int(half).bit_count() for half in x ^ y)

    def distinct(word):
        codes = [image[word] for image in images if word in image]
        return sum(all(hamming(x, y) > 40 for y in codes[:i]) for i, x in enumerate(codes))

    weight = {word: np.log(16 / distinct(word)) ** 2 for word in set().union(*images)}

    def score(x, y):
        total = 0
        for word in x.keys() & y.keys():
            total += weight[word] * max(1 - hamming(x[word], y[word]) / 64, 0) ** 3
        return total / np.sqrt(sum(map(weight.get, x)) * sum(map(weight.get, y)))

    assert index.scores(index.item(2)) == pytest.approx(
        [score(images[2], y) for y in images], rel=1e-5
    )


def test_a_code_is_the_sign_of_its_words_summed_residuals(photos):
    vocabulary = photos.index.vocabulary
    features = SiftDescriber()(read_photo((PHOTOS / "college_009.webp").read_bytes(), 720))
    points = _project(_root_sift(features["sift"]) - vocabulary.mean, vocabulary.projection)
    assigned = vocabulary._finder.nearest(points.astype(np.int16), 3)
    signature = vocabulary.encode(features, 3)
    assert signature.words.tolist() == np.unique(assigned).tolist()
    for word, code in zip(signature.words, signature.codes, strict=True):
        residual = (points[(assigned == word).any(axis=1)] - vocabulary.centres[word]).sum(axis=0)
        assert np.unpackbits(code.view(np.uint8)).tolist() == (residual > 0).tolist()
    nearest = [np.square(vocabulary.centres - point).sum(axis=1).argmin() for point in points]
    assert (assigned[:, 0] == nearest).mean() > 0.8


@pytest.mark.parametrize("noise", [1, 3e-3])
def test_the_compact_first_pass_loses_nothing(random, noise):
    """With little noise and one outlier per axis, 8 bits cannot tell the rows apart."""
    rows = np.vstack([1 + noise * random.normal(size=(2000, 24)), np.eye(24), -np.eye(24)])
    collection = Collection.from_vectors(rows)
    for query in rows[:5] + noise * random.normal(size=(5, 24)):
        exact = collection.search(query, "baseline", top=None)
        assert (
            collection.search(query, "baseline", top=300).ids.tolist() == exact.ids[:300].tolist()
        )
        cosines = rows @ query / np.linalg.norm(rows, axis=1) / np.linalg.norm(query)
        assert exact.scores == pytest.approx(cosines[exact.ids], abs=1e-6)


def test_a_first_pass_that_may_have_missed_an_item_is_widened(random, monkeypatch):
    """Half of each row is 0, which 8 bits round the same way every time."""
    index = dense.DenseIndex.build(unit(random.normal(size=(8000, 512)).clip(0)).astype("f4"))
    expected = [index.search(query, None).ids[:300].tolist() for query in index.vectors[:8]]
    counts, candidates = [], dense.candidates
    monkeypatch.setattr(dense, "candidates", lambda *a: counts.append(a[2]) or candidates(*a))
    monkeypatch.delattr(dense.DenseIndex, "_scan_each")
    assert [found.ids.tolist() for found in index.search_each(index.vectors[:8], 300)] == expected
    assert counts == [369, 1107]


def test_the_table_leaves_out_the_item_and_not_its_duplicate():
    table = Collection.from_vectors([[1, 0], [1, 0], [1, 0], [0, 1]]).table
    assert table.ids.tolist() == [[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]]


def test_large_collections_turn_approximate_and_say_so(monkeypatch, tmp_path):
    rows, _ = clustered(7000, classes=40)
    exact = Collection.from_vectors(rows)
    monkeypatch.setattr(dense, "MAX_EXACT_ITEMS", 5000)
    monkeypatch.setattr(cell_neighbours, "SHARED_CELLS", 40)  # of 166
    Collection.from_vectors(rows).save(tmp_path / "large")
    large = Collection.open(tmp_path / "large")
    assert "approximate" in large.notes[0]
    assert not exact.notes
    assert (large.table.ids[:, :20, None] == exact.table.ids[:, None, :20]).any(2).mean() > 0.97
    everything = large.search(3, top=None)
    assert sorted(everything.ids.tolist()) == [item for item in range(7000) if item != 3]
    for top in (100, 400, 600):
        assert everything.ids[:top].tolist() == large.search(3, top=top).ids.tolist()


def test_cells_too_small_for_a_row_are_joined_by_more(monkeypatch):
    monkeypatch.setattr(dense, "MAX_EXACT_ITEMS", 0)
    monkeypatch.setattr(cell_neighbours, "SHARED_CELLS", 1)
    table = Collection.from_vectors(clustered(1003)[0]).table
    assert all(len({item, *row}) == 201 for item, row in enumerate(table.ids.tolist()))


@pytest.mark.parametrize("form", ["float64", "float16", "fortran", "strided", "memory map", "huge"])
def test_any_array_works_and_is_left_untouched(tmp_path, form):
    rows = clustered(40)[0].astype(np.float16).astype(np.float32)
    np.save(tmp_path / "rows.npy", rows)
    given = {
        "float64": rows.astype(float),
        "float16": rows.astype(np.float16),
        "fortran": np.asfortranarray(rows),
        "strided": rows.repeat(2, axis=1)[:, ::2],
        "memory map": np.load(tmp_path / "rows.npy", mmap_mode="r"),
        "huge": rows * np.float32(2**100),
    }[form]
    before = given.copy()
    found = Collection.from_vectors(given).search(given[3])
    assert found.ids.tolist() == Collection.from_vectors(rows).search(rows[3]).ids.tolist()
    assert np.array_equal(given, before)


@pytest.mark.parametrize(
    ("value", "fault"), [(np.nan, "NaN"), (np.inf, "infinity"), (0, "all zeros")]
)
def test_a_bad_row_is_named(value, fault):
    rows = np.ones((5, 3))
    rows[3] = value
    with pytest.raises(UserError, match=f"Row 3 .*{fault}"):
        Collection.from_vectors(rows)


def test_a_query_of_the_wrong_length_names_both(vectors):
    with pytest.raises(UserError, match=r"has 5 numbers.*have 16"):
        vectors.search(np.ones(5))


def test_a_batch_is_its_queries_one_by_one(vectors):
    queries = clustered(3, seed=1)[0]
    results = vectors.search_batch(queries, "aqe", top=5)
    assert [r.ids.tolist() for r in results] == [
        vectors.search(q, "aqe", 5).ids.tolist() for q in queries
    ]
