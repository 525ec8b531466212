"""Ground truth as other projects save it."""

import json
import pickle
from pathlib import Path

import hdf5storage
import numpy as np
import pandas as pd
import pytest
from helpers import clustered
from scipy.io import savemat

import qe_demo
from qe_demo import UserError
from qe_demo.errors import ChoiceNeeded
from qe_demo.sources.annotations import read_annotations
from qe_demo.sources.label_files import label_columns
from qe_demo.sources.vector_files import read_vector_source

ROWS, LABELS = clustered(12, classes=3, length=4)
NAMES = [f"img/{label}/im{row}.jpg" for row, label in enumerate(LABELS)]
NUMBERS = [*map(str, LABELS)]
WORDS = [["tench, Tinca", "photo", "ankle boot"][label] for label in LABELS]
FRAME = pd.DataFrame({"file_name": NAMES, "label": LABELS})


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("rows.npy", ROWS)
    Path("names.txt").write_text("\n".join(NAMES))


def lines(pattern, top=""):
    """A writer of one line for each item."""
    items = enumerate(zip(NAMES, LABELS, WORDS, strict=True), 1)
    body = "".join(pattern.format(n=n, name=a, label=b, word=c) + "\n" for n, (a, b, c) in items)
    return lambda path: Path(path).write_text(top + body)


def labels_in(path, names=NAMES, **options):
    labels = read_annotations(path, names, **options).labels
    return [labels.get(name) for name in names]


def write_cub(path):
    lines("{n} {name}")("images.txt")
    lines("{n} {label}")(path)


def write_sheets(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Pets"]}).to_excel(book, sheet_name="notes")
        FRAME[:5].to_excel(book, sheet_name="train", startrow=2, index=False)
        FRAME[5:].to_excel(book, sheet_name="test", startrow=2, index=False)


WITH_NAMES = {
    "list.txt": lines("{name} {label}"),
    "Ebay_test.txt": lines("{n} {label} 1 {name}", "image_id class_id super_class_id path\n"),
    "list_eval_partition.txt": lines(
        "{name}    {label} train", "12\nimage_name item_id evaluation_status\n"
    ),
    "image_class_labels.txt": write_cub,
    "train.csv": lines("{name},http://a.b/{n}.jpg,{label}", "id,url,landmark_id\n"),
    "captions.csv": lines('{name},"A photo,\n\nof ""{n}"",",{label}', "name,caption,label\n"),
    "metadata.jsonl": lambda p: FRAME.to_json(p, orient="records", lines=True),
    "records.json": lambda p: FRAME.to_json(p, orient="records", indent=2),
    "by_name.json": lambda p: Path(p).write_text(json.dumps(dict(FRAME.to_numpy().tolist()))),
    "by_name.pkl": lambda p: Path(p).write_bytes(pickle.dumps(dict(FRAME.to_numpy().tolist()))),
    "book.xlsx": write_sheets,
    "pairs.npy": lambda p: np.save(p, np.c_[NAMES, LABELS]),
    "shuffled.parquet": FRAME.sample(frac=1, random_state=0).to_parquet,
}


@pytest.mark.parametrize("path", WITH_NAMES)
def test_tables_with_names(path):
    WITH_NAMES[path](path)
    assert labels_in(path) == NUMBERS


def test_either_end_of_a_list_may_hold_spaces():
    lines("{name} {word}")("words.txt")
    assert labels_in("words.txt") == WORDS
    lines("my photo {n}.jpg {label}")("spaces.txt")
    assert labels_in("spaces.txt", [f"my photo {n}.jpg" for n in range(1, 13)]) == NUMBERS


def test_any_column_can_be_the_label_and_an_update_remembers_it():
    lines('{name},"{word}",{n}', "file,species,age\n")("pets.csv")
    options = {"names": "names.txt", "truth": "pets.csv"}
    with pytest.raises(ChoiceNeeded, match="--label-column") as asked:
        qe_demo.index("rows.npy", "out", **options)
    assert asked.value.choices == label_columns(Path("pets.csv")) == ["species", "age"]
    qe_demo.index("rows.npy", "out", label_column="Species", **options)
    assert qe_demo.index("rows.npy", "out").truth.label_names == WORDS[:3]
    with pytest.raises(ChoiceNeeded, match="no labels under 'breed'"):
        labels_in("pets.csv", label_column="breed")


def test_a_column_without_a_heading_goes_by_its_place():
    lines("{name} 7 {label}")("list.txt")
    assert label_columns(Path("list.txt")) == ["column 2", "column 3"]
    assert labels_in("list.txt", label_column="3") == NUMBERS


def test_an_empty_label_column_is_not_replaced_by_another():
    lines("{name},,{label}", "name,label,shop\n")("empty.csv")
    with pytest.raises(ChoiceNeeded, match="'label' is empty"):
        labels_in("empty.csv")


def test_several_labels_in_a_cell_are_no_class():
    FRAME.assign(label=[[1, 2]] * 12).to_json("several.jsonl", orient="records", lines=True)
    with pytest.raises(UserError, match="one label"):
        labels_in("several.jsonl")


def test_a_level_picks_the_folder():
    np.savez("named.npz", vectors=ROWS, names=NAMES)
    qe_demo.index("named.npz", "out", truth="folders", level=2)
    assert qe_demo.index("named.npz", "out").truth.label_names == ["0", "1", "2"]
    with pytest.raises(UserError, match="only 2 deep"):
        qe_demo.index("named.npz", "out", level=3)


IN_ROW_ORDER = {
    "labels.npy": (lambda p: np.save(p, LABELS[:, None]), NUMBERS),
    "one_hot.npy": (lambda p: np.save(p, np.eye(3)[LABELS]), NUMBERS),
    "objects.npy": (lambda p: np.save(p, np.array(WORDS, object)), WORDS),
    "labels.mat": (lambda p: savemat(p, {"gt": 1.0 * LABELS}), NUMBERS),
    "savetxt.txt": (lambda p: np.savetxt(p, LABELS), NUMBERS),
    "words.txt": (lines("{word}"), WORDS),
    "classes.txt": (lines("class {label}"), [f"class {label}" for label in LABELS]),
    "series.csv": (pd.Series(WORDS).to_csv, WORDS),
    "species.csv": (lambda p: pd.DataFrame({"species": WORDS}).to_csv(p, index=False), WORDS),
    "metadata.tsv": (lines("{word}"), WORDS),
    "titled.csv": (lines("{label}", "sep=,\nPets, May 2024\n\nLabel\n"), NUMBERS),
    "two.tsv": (lines("{word}\tred", "Label\tColour\n"), WORDS),
    "few_words.txt": (
        lambda p: Path(p).write_text("a b\nc d\n" + "e\n" * 10),
        ["a b", "c d", *"e" * 10],
    ),
    "list.json": (lambda p: Path(p).write_text(json.dumps(WORDS)), WORDS),
}


@pytest.mark.parametrize("names", [None, Path("names.txt")])
@pytest.mark.parametrize("path", IN_ROW_ORDER)
def test_labels_in_row_order(path, names):
    write, expected = IN_ROW_ORDER[path]
    write(path)
    source = read_vector_source(Path("rows.npy"), Path(path), names)
    assert [source.annotations.labels[name] for name in source.names] == expected
    assert "order of the vectors" in source.annotations.remarks[0]


def test_one_table_can_give_the_names_and_the_labels():
    lines("item {n};{label}")("both.csv")
    source = read_vector_source(Path("rows.npy"), Path("both.csv"), Path("both.csv"))
    assert source.annotations.labels == {f"item {n}": c for n, c in enumerate(NUMBERS, 1)}


def test_the_projectors_metadata_names_the_rows():
    np.savetxt("tensors.tsv", ROWS, delimiter="\t")
    lines('{name}\t{label}\t"{n} inch', "name\tlabel\tsize\n")("metadata.tsv")
    source = read_vector_source(Path("tensors.tsv"), Path("metadata.tsv"))
    assert source.annotations.labels == dict(zip(NAMES, NUMBERS, strict=True))


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda p: np.savetxt(p, LABELS[1:], "%d"), "11 labels and no names, but there are 12"),
        (lambda p: np.savetxt(p, [0, *LABELS], "%d"), "13 labels and no names"),
        (lambda p: np.savetxt(p, LABELS[1:], "%d", header="species", comments=""), "11 labels"),
        (lambda p: Path(p).write_text(""), "holds no labels: it is empty"),
        (lambda p: Path(p).write_text("name,label\n"), "has only headings"),
        (lines("{name},{label}"), "never by row order"),
        (lambda p: Path(p).write_text("a.jpg cat\nb.jpg dog\n" * 6), "never by row order"),
        (FRAME[["label"]][::-1].to_csv, "never by row order"),
    ],
)
def test_row_order_is_not_assumed_where_it_could_be_wrong(write, message):
    write("labels.csv")
    with pytest.raises(UserError, match=message):
        read_vector_source(Path("rows.npy"), Path("labels.csv"))


@pytest.mark.parametrize(
    ("path", "write"),
    [
        ("images.txt", lines("{n} {name}")),
        ("list.txt", lines("{name} {label}")),
        ("table.csv", FRAME.to_csv),
        ("quoted.txt", lines('"{name}"')),
        ("titled.csv", lines("{name}", "Pets of May\n\nFile name\n")),
        ("names.npy", lambda p: np.save(p, NAMES)),
        ("names.json", lambda p: Path(p).write_text(json.dumps(NAMES))),
    ],
)
def test_names_may_come_from_a_table(path, write):
    write(path)
    assert read_vector_source(Path("rows.npy"), None, Path(path)).names == NAMES


@pytest.mark.parametrize("path", ["gnd_old.mat", "gnd_new.mat", "gnd_2.pkl", "gnd_5.pkl"])
def test_a_classic_gnd_file_takes_its_queries_from_the_database(path):
    first = int(path.endswith(".mat"))
    entries = [
        (np.array([3, 6]) + first, np.array([9]) + first, np.array([1, 2, 30, 40.5])),
        (np.array([4]) + first, np.array([]), np.array([])),
    ]
    gnd = np.array(entries, [("ok", object), ("junk", object), ("bbx", object)])
    content = {"imlist": np.array(NAMES, object), "qidx": np.array([0, 1]) + first, "gnd": gnd}
    if path == "gnd_new.mat":
        hdf5storage.savemat(path, content, store_python_metadata=False)
    elif path == "gnd_old.mat":
        savemat(path, content)
    else:
        content["gnd"] = [dict(zip(gnd.dtype.names, entry, strict=True)) for entry in entries]
        Path(path).write_bytes(pickle.dumps(content, int(path[4])))
    collection = qe_demo.index("rows.npy", "out", truth=path)
    topics, judge = collection.truth.topics, collection.truth.judge
    assert collection.names == NAMES
    assert [(topic.source, topic.box) for topic in topics] == [
        (NAMES[0], (1, 2, 30, 40.5)),
        (NAMES[1], None),
    ]
    assert [[ids.tolist() for ids in judge(t)] for t in topics] == [[[3, 6], [9]], [[4], []]]
