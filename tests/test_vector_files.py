import os
import pickle
import shutil
import zipfile

import numpy as np
import pytest
from helpers import clustered
from scipy.io import savemat

import qe_demo
from qe_demo import Collection, UserError, evaluate
from qe_demo.arrays import unit

ROWS, LABELS = clustered(30, classes=3, length=8)
NAMES = [f"photo {row}" for row in range(30)]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("rows.npy", ROWS)
    (tmp_path / "names.txt").write_text("\ufeff" + " \r\n".join(NAMES) + "\n\n", encoding="utf-8")


def as_fvecs(rows):
    return np.insert(rows.view("<i4"), 0, rows.shape[1], axis=1).tobytes()


@pytest.mark.parametrize(
    "file", ["rows.npy", "columns.npy", "rows.npz", "rows.fvecs", "columns.mat"]
)
def test_every_format_gives_the_same_collection(tmp_path, file):
    np.save("columns.npy", ROWS.T)
    np.savez("rows.npz", anything=ROWS, ids=np.arange(30))
    (tmp_path / "rows.fvecs").write_bytes(as_fvecs(ROWS))
    savemat("columns.mat", {"X": ROWS.T})
    collection = qe_demo.index(file, "out", names="names.txt")
    assert collection.names == NAMES
    assert collection.index.vectors == pytest.approx(unit(ROWS), abs=1e-6)


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ("cut.fvecs", {}, "cut short"),
        ("text.npy", {}, "cannot be read as a .npy file"),
        ("two.npz", {}, "must hold one matrix"),
        ("pickled.npz", {}, "must hold one matrix"),
        ("names.txt", {}, "neither a folder nor a vector file"),
        ("absent.npy", {}, "does not exist"),
        ("wide.npy", {}, "may be in columns"),
        ("wide.npy", {"names": "names.txt"}, "30 names, but .* is 4 x 5000"),
        ("rows.npy", {"names": "same.txt"}, "'x' is given 30 times"),
        ("rows.npy", {"truth": "names.txt"}, "never by row order"),
        ("rows.npy", {"queries": "short.npy"}, "queries have 5 numbers, but the vectors 8"),
    ],
)
def test_bad_files_are_explained(tmp_path, file, options, message):
    (tmp_path / "cut.fvecs").write_bytes(as_fvecs(ROWS)[:-8])
    (tmp_path / "text.npy").write_text("1 2 3")
    (tmp_path / "same.txt").write_text("x\n" * 30)
    np.savez("two.npz", a=ROWS, b=ROWS)
    np.savez("pickled.npz", a=np.array([{}]))
    np.save("wide.npy", np.ones((4, 5000)))
    np.save("short.npy", np.ones((2, 5)))
    with pytest.raises(UserError, match=message):
        qe_demo.index(file, "out", **options)


def write_revisited(database, queries):
    """The rows of a query's class are in turn easy, hard and junk. The first has no easy ones."""
    entries = []
    for query in queries:
        same = [i for i, row in enumerate(database) if LABELS[row] == LABELS[query]]
        entries.append(
            {"easy": same[::3], "hard": same[1::3], "junk": same[2:3], "bbx": [0, 0, 9, 9]}
        )
    entries[0]["easy"] = []
    lists = {"imlist": [NAMES[r] for r in database], "qimlist": [NAMES[r] for r in queries]}
    with open("gnd.pkl", "wb") as file:  # noqa: PTH123
        pickle.dump({**lists, "gnd": entries}, file)
    from_one = [{k: np.add(v, k != "bbx") for k, v in entry.items()} for entry in entries]
    savemat("gnd.mat", {k: np.array(v, object) for k, v in {**lists, "gnd": from_one}.items()})
    return entries


@pytest.mark.parametrize("truth", ["gnd.pkl", "gnd.mat"])
@pytest.mark.parametrize("source", ["rows.npy", "revisitop.mat"])
def test_the_revisited_protocol(random, truth, source):
    database, queries = random.permutation(np.arange(3, 30)), [0, 1, 2]
    entries = write_revisited(database, queries)
    savemat("revisitop.mat", {"X": ROWS[database].T, "Q": ROWS[queries].T})
    collection = qe_demo.index(
        source, "out", truth=truth, names="names.txt" if source == "rows.npy" else None
    )
    assert sorted(collection.names) == sorted(NAMES[3:])
    assert not collection.truth.missing

    def mask(*grades):
        return np.array([np.isin(range(27), [i for g in grades for i in e[g]]) for e in entries])

    settings = {
        "easy": (mask("easy"), mask("junk", "hard")),
        "medium": (mask("easy", "hard"), mask("junk")),
        "hard": (mask("hard"), mask("junk", "easy")),
    }
    for protocol, (relevant, ignored) in settings.items():
        arrays = Collection.from_vectors(
            ROWS[database], queries=ROWS[queries], relevant=relevant, ignored=ignored
        )
        report = evaluate(collection, [], protocol=protocol)
        assert report.rows["baseline"].map == pytest.approx(
            evaluate(arrays, []).rows["baseline"].map
        )
        assert report.title.startswith(
            f"Revisited {protocol.title()}: {3 - (protocol == 'easy')} queries"
        )


def test_a_pickle_cannot_run_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, ("made",)

    (tmp_path / "gnd.pkl").write_bytes(pickle.dumps(MakesAFolder()))
    with pytest.raises(UserError, match="only plain data"):
        qe_demo.index("rows.npy", "out", names="names.txt", truth="gnd.pkl")
    assert not (tmp_path / "made").exists()


def test_oxford_truth_is_matched_by_name_and_absent_photos_are_reported(tmp_path):
    files = {
        "tower_1": ("oxc1_photo 3 1 2 30 40.5", "photo 3\nlost", "PHOTO 6", "photo 9"),
        "tower_2": ("gone 1 2 3 4", "photo 3", "", ""),
    }
    (tmp_path / "truth").mkdir()
    for name, texts in files.items():
        for grade, text in zip(("query", "good", "ok", "junk"), texts, strict=True):
            (tmp_path / "truth" / f"{name}_{grade}.txt").write_text(text)
    collection = qe_demo.index("rows.npy", "out", names="names.txt", truth="truth")
    [topic] = collection.truth.topics
    assert (topic.label, topic.box) == ("tower", (1, 2, 30, 40.5))
    assert [ids.tolist() for ids in collection.truth.judge(topic)] == [[3, 6], [9]]
    assert collection.search("tower_1", "baseline").ids[0] == 3
    assert "names 2 photos that the collection lacks" in str(evaluate(collection))


def test_separate_queries_with_labels(tmp_path):
    np.save("queries.npy", ROWS[:2] + 0.1)
    (tmp_path / "queries.txt").write_text("first\nsecond")
    rows = [*zip(NAMES, LABELS, strict=True), ("second", 1), ("first", 0)]
    (tmp_path / "labels.csv").write_text("".join(f"{name},{label}\n" for name, label in rows))
    files = {"names": "names.txt", "queries": "queries.npy", "query_names": "queries.txt"}
    truth = qe_demo.index("rows.npy", "out", truth="labels.csv", **files).truth
    assert [truth.judge(t).relevant.tolist() for t in truth.topics] == [
        [*range(c, 30, 3)] for c in (0, 1)
    ]
    assert not truth.missing


def test_vectors_get_their_pictures_by_name(photo_folder):
    np.savez("named.npz", vectors=ROWS[:3], names=["college/2", "unknown", "white_church/0.webp"])
    album = qe_demo.index("named.npz", "out", photos=photo_folder).album
    assert dict(zip(album.names, album.files, strict=True)) == {
        "college/2": "college/2.webp",
        "white_church/0.webp": "white_church/0.webp",
    }


def test_an_npz_brings_its_names_and_labels_and_says_what_it_leaves():
    paths = np.array([name.encode() for name in NAMES])
    extra = {"ids": np.arange(30), "camera": LABELS, "config": np.array([{}])}
    np.savez("all.npz", embeddings=ROWS, paths=paths, labels=LABELS, **extra)
    collection = qe_demo.index("all.npz", "out")
    assert collection.names == NAMES
    assert collection.truth.labels.tolist() == LABELS.tolist()
    assert collection.notes == ["In all.npz, not used: 'ids', 'camera', 'config'."]


def test_an_npz_with_queries_and_masks_is_a_whole_benchmark():
    masks = {"relevant": LABELS[:2, None] == LABELS, "ignored": np.eye(2, 30, 4, dtype=bool)}
    np.savez("set.npz", database=ROWS, queries=ROWS[:2] + 0.1, **masks)
    truth = qe_demo.index("set.npz", "out").truth
    assert [ids.tolist() for ids in truth.judge(truth.topics[1])] == [[*range(1, 30, 3)], [5]]


def test_a_mat_file_brings_its_names_and_a_transposition_is_said():
    savemat("named.mat", {"feats": ROWS.T, "names": np.array(NAMES, object)})
    collection = qe_demo.index("named.mat", "out")
    assert collection.names == NAMES
    assert "are 8 x 30, and were transposed" in collection.notes[0]


@pytest.mark.parametrize("query_names", [NAMES[:3], ["a", "b", "c"]])
def test_a_query_that_is_an_item_is_not_its_own_result(query_names):
    arrays = {"names": NAMES, "labels": LABELS, "query_labels": LABELS[:3]}
    np.savez("both.npz", vectors=ROWS, queries=ROWS[:3], query_names=query_names, **arrays)
    collection = qe_demo.index("both.npz", "out")
    relevant, ignored = collection.truth.judge(collection.truth.topics[1])
    assert (relevant.tolist(), ignored.tolist()) == ([*range(4, 30, 3)], [1])
    assert "also items (3)" in collection.notes[0]


def test_a_query_with_an_items_name_and_another_vector_is_asked_about():
    arrays = {"names": NAMES, "labels": LABELS, "query_labels": LABELS[:3]}
    np.savez("both.npz", vectors=ROWS, queries=ROWS[3:6], query_names=NAMES[:3], **arrays)
    with pytest.raises(UserError, match="an item's name but another vector"):
        qe_demo.index("both.npz", "out")
    assert not os.path.exists("out")  # noqa: PTH110


def test_masks_that_let_a_query_find_itself_are_obeyed_and_said():
    collection = Collection.from_vectors(ROWS, queries=ROWS[:2], relevant=np.eye(2, 30, dtype=int))
    assert evaluate(collection, []).rows["baseline"].map == 100
    assert "Some queries (2) equal an item" in collection.notes[0]


def nested(kind, levels=9):
    value = kind(["x"])
    for _ in range(levels):
        value = kind([value] * 10)
    return value


@pytest.mark.parametrize(
    "data",
    [
        pickle.dumps({"imlist": nested(list), "qimlist": [], "gnd": []}),
        pickle.dumps(nested(tuple), protocol=2),
        b"\x80\x02]r\xff\xff\xff\x7f.",  # a memo slot far out
    ],
    ids=["lists", "tuples", "memo"],
)
def test_a_small_pickle_cannot_fill_the_memory(tmp_path, data):
    (tmp_path / "gnd.pkl").write_bytes(data)
    with pytest.raises(UserError, match=r"over the limit|damaged"):
        qe_demo.index("rows.npy", "out", names="names.txt", truth="gnd.pkl")


def test_an_array_that_claims_to_be_huge_is_refused_from_its_header_or_left_alone():
    header = {"descr": "<f4", "fortran_order": False, "shape": (10**6, 1000)}
    for key in ("vectors", "unused"):
        np.savez(f"{key}.npz", **({} if key == "vectors" else {"vectors": ROWS}))
        with zipfile.ZipFile(f"{key}.npz", "a") as file, file.open(f"{key}.npy", "w") as member:
            np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(UserError, match="over 100 times its size"):
        qe_demo.index("vectors.npz", "out")
    assert len(qe_demo.index("unused.npz", "out")) == 30


def test_labels_of_another_length_are_left_alone_and_repeated_ids_are_asked_about():
    np.savez("classes.npz", vectors=ROWS, labels=["cat", "dog", "eel"])
    assert qe_demo.index("classes.npz", "out").notes == ["In classes.npz, not used: 'labels'."]
    np.savez("people.npz", vectors=ROWS, ids=LABELS)
    with pytest.raises(UserError, match="If it holds classes"):
        qe_demo.index("people.npz", "other")


def test_a_text_query_is_never_taken_for_the_item_of_that_name(tmp_path):
    (tmp_path / "labels.csv").write_text("".join(f"{name},cat\n" for name in NAMES))
    (tmp_path / "texts.csv").write_text(f"text,label\n{NAMES[0]},cat\n")
    with pytest.raises(UserError, match="Text queries need the model"):
        qe_demo.index("rows.npy", "out", names="names.txt", truth="labels.csv", queries="texts.csv")


def test_vectors_do_not_replace_the_photos_that_were_in_their_folder(photo_folder):
    qe_demo.index(photo_folder, "out", descriptor="asmk:50")
    shutil.rmtree(photo_folder)
    photo_folder.mkdir()
    np.save(photo_folder / "rows.npy", ROWS)
    with pytest.raises(UserError, match="which this would replace"):
        qe_demo.index(photo_folder, "out")
