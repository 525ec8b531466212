"""Embeddings as other projects save them, each written with its own library."""

import json
import os
import pickle
import sys
import tracemalloc
from collections import OrderedDict, deque
from importlib.util import find_spec
from pathlib import Path
from subprocess import run

import faiss
import h5py
import hdf5storage
import ml_dtypes
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import clustered, encoded
from PIL import Image
from safetensors.numpy import save_file
from scipy.io import savemat
from scipy.sparse import csc_array

import qe_demo
from qe_demo import Collection, UserError
from qe_demo.arrays import unit
from qe_demo.errors import ChoiceNeeded
from qe_demo.sources.formats import tensor_files
from qe_demo.sources.vector_files import holds_vectors, read_vector_source

ROWS, LABELS = clustered(24, classes=3, length=8)
NAMES = [f"pets/José {row}.jpg" for row in range(24)]
NUMBERS, CLASSES = [*map(str, range(24))], [*map(str, LABELS)]
FRAME = pd.DataFrame({"image_path": NAMES, "label": LABELS, "emb": list(ROWS)})
PARTS = {"feats": ROWS, "paths": NAMES, "labels": LABELS}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(path, **options):
    return read_vector_source(Path(path), **options)


def assert_holds(source, names=NAMES, labels=CLASSES, within=1e-6):
    assert source.rows == pytest.approx(unit(ROWS), abs=within)
    assert source.names == names
    assert list(source.annotations.labels.values()) == labels


def write_stream(path, table):
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=5)


def write_hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        for key, array in arrays.items():
            file[key] = array


def write_pickle(path, content, protocol=None):
    Path(path).write_bytes(pickle.dumps(content, protocol))


def with_vectors(cells):
    return pa.table({"file_name": NAMES, "class_id": LABELS, "vector": cells})


def in_columns(path, save, **options):
    save(path, {"X": ROWS.T, "names": np.array(NAMES, object), "labels": 1.0 * LABELS}, **options)


WHOLE_FILES = {
    "pandas.parquet": FRAME.to_parquet,
    "indexed.parquet": lambda p: FRAME.set_index("image_path").rename_axis(None).to_parquet(p),
    "filtered.parquet": lambda p: FRAME.set_axis([*range(1, 24), 0]).to_parquet(p),
    "wide.parquet": lambda p: (
        pd.DataFrame(ROWS).add_prefix("f").assign(id=NAMES, label=LABELS).to_parquet(p)
    ),
    "nested.parquet": lambda p: pq.write_table(with_vectors(ROWS[:, None].tolist()), p),
    "tensor.parquet": lambda p: pq.write_table(
        with_vectors(pa.FixedShapeTensorArray.from_numpy_ndarray(ROWS)), p
    ),
    "bytes.parquet": FRAME.assign(image_path=[name.encode() for name in NAMES]).to_parquet,
    "pandas.feather": FRAME.astype({"label": "category"}).to_feather,
    "stream.arrow": lambda p: write_stream(p, with_vectors(list(ROWS))),
    "flat.h5": lambda p: write_hdf5(p, PARTS),
    "group.hdf5": lambda p: write_hdf5(p, {f"train/{key}": a for key, a in PARTS.items()}),
    "new.mat": lambda p: in_columns(p, hdf5storage.savemat, store_python_metadata=False),
    "old.mat": lambda p: in_columns(p, savemat),
    "struct.mat": lambda p: savemat(p, {"data": PARTS}),
    "named.safetensors": lambda p: save_file(
        {"x": ROWS, "y": LABELS}, p, {"names": json.dumps(NAMES)}
    ),
    "pooled.npz": lambda p: np.savez_compressed(p, **PARTS | {"feats": ROWS[..., None, None]}),
    "columns.npz": lambda p: np.savez(p, **{key: FRAME[key].to_numpy() for key in FRAME}),
    "dict.npy": lambda p: np.save(p, PARTS),
    "dict.pkl": lambda p: write_pickle(p, OrderedDict(PARTS, paths=[*map(Path, NAMES)]), 2),
    "records.pkl": lambda p: write_pickle(p, FRAME.to_dict("records"), 5),
}


@pytest.mark.parametrize("path", WHOLE_FILES)
def test_a_file_brings_its_vectors_names_and_labels(path):
    WHOLE_FILES[path](path)
    saved = Path(path).read_bytes()
    assert holds_vectors(Path(path))
    assert_holds(read(path))
    assert Path(path).read_bytes() == saved


def write_faiss(path, index, ids=None):
    index.add(ROWS) if ids is None else index.add_with_ids(ROWS, ids)
    faiss.write_index(index, path)


BY_NAME = dict(zip(NAMES, ROWS, strict=True))
UNLABELLED = {
    "column.npy": (lambda p: np.save(p, FRAME.emb.to_numpy()), NUMBERS),
    "flat.faiss": (lambda p: write_faiss(p, faiss.IndexFlatL2(8)), NUMBERS),
    "ids.index": (
        lambda p: write_faiss(p, faiss.index_factory(8, "IDMap2,Flat"), np.arange(24, 0, -1)),
        [*map(str, range(24, 0, -1))],
    ),
    "projector.tsv": (lambda p: np.savetxt(p, ROWS, delimiter="\t", newline="\t\r\n"), NUMBERS),
    "signed.tsv": (lambda p: np.savetxt(p, ROWS, '"%+.8E" ', "\t"), NUMBERS),
    "pandas.tsv": (lambda p: pd.DataFrame(ROWS).to_csv(p, sep="\t"), NUMBERS),
    "named.tsv": (lambda p: pd.DataFrame(ROWS, NAMES).to_csv(p, sep="\t", header=False), NAMES),
    "ids.tsv": (
        lambda p: pd.DataFrame(ROWS, range(50, 74)).to_csv(p, sep="\t", header=False),
        [*map(str, range(50, 74))],
    ),
    "by_name.pkl": (lambda p: write_pickle(p, BY_NAME), NAMES),
    "pairs.pkl": (lambda p: write_pickle(p, list(BY_NAME.items())), NAMES),
    "batches.pkl": (lambda p: write_pickle(p, np.split(ROWS, [10, 20])), NUMBERS),
}


@pytest.mark.parametrize("path", UNLABELLED)
def test_files_without_labels(path):
    write, names = UNLABELLED[path]
    write(path)
    assert_holds(read(path), names, [])


def test_a_group_for_each_photo():
    write_hdf5(
        "hloc.h5",
        {f"{name}/global_descriptor": row for name, row in BY_NAME.items()}
        | {f"{name}/image_size": [4, 3] for name in NAMES},
    )
    source = read("hloc.h5")
    assert sorted(source.names) == sorted(NAMES)
    assert source.rows == pytest.approx(
        unit(np.array([BY_NAME[n] for n in source.names])), abs=1e-6
    )


def test_bfloat16():
    save_file({"x": ROWS.astype(ml_dtypes.bfloat16)}, "half.safetensors")
    assert_holds(read("half.safetensors"), NUMBERS, [], within=0.01)


def test_a_frame_with_a_column_of_arrays():
    assert Collection.from_vectors(FRAME[["emb"]]).index.vectors == pytest.approx(
        unit(ROWS), abs=1e-6
    )


def test_numbered_shards_are_joined_in_numeric_order():
    for folder in ("set/img_emb", "set/text_emb", "set/metadata"):
        Path(folder).mkdir(parents=True)
    for n in range(12):
        np.save(f"set/img_emb/img_emb_{n}.npy", ROWS[2 * n : 2 * n + 2])
        np.save(f"set/text_emb/text_emb_{n}.npy", -ROWS[2 * n : 2 * n + 2])
        FRAME[2 * n : 2 * n + 2].drop(columns="emb").to_parquet(
            f"set/metadata/metadata_{n}.parquet"
        )
    assert_holds(read("set/img_emb"), NUMBERS, [])
    assert_holds(read("set", array="img_emb"))
    with pytest.raises(ChoiceNeeded) as asked:
        read("set")
    assert asked.value.choices == ["img_emb", "text_emb"]
    assert "missing" not in read("set/img_emb").remarks[0]
    Path("set/img_emb/img_emb_5.npy").unlink()
    assert "some are missing" in read("set/img_emb").remarks[0]
    np.save("set/img_emb/img_emb_12.npy", ROWS[:, :4])
    with pytest.raises(UserError, match=r"img_emb_12.npy is \(24, 4\)"):
        read("set/img_emb")


def test_a_folder_with_a_file_for_each_item_and_one_with_photos():
    Path("set").mkdir()
    for row, vector in enumerate(ROWS):
        np.save(f"set/im{row}.npy", vector)
    for _ in range(2):  # the collection's own arrays are no shards
        assert qe_demo.index("set", "set/out").names == [f"im{row}" for row in range(24)]
    Path("set/im0.jpg").touch()
    assert not holds_vectors(Path("set"))


def test_a_partitioned_table_gets_its_column_back():
    FRAME.to_parquet("set", partition_cols=["label"])
    assert read("set").annotations.labels == dict(zip(NAMES, CLASSES, strict=True))


def test_hugging_faces_layout_with_the_pictures_inside():
    pictures = [encoded(Image.new("RGB", (40 + row, 30)), "PNG") for row in range(23)] + [None]
    images = [{"bytes": data, "path": name} for data, name in zip(pictures, NAMES, strict=True)]
    features = {"label": {"names": ["cat", "dog", "eel"], "_type": "ClassLabel"}}
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    table = pa.table({"image": images, "label": LABELS, "embedding": list(ROWS)}, metadata=about)
    Path("set/data").mkdir(parents=True)
    pq.write_table(table[:10], "set/data/train-00000-of-00002-0f3a9c1b2d4e5f60.parquet")
    pq.write_table(table[10:], "set/data/train-00001-of-00002-9b1c7d2e3f405a6b.parquet")
    pq.write_table(table[:3], "set/data/test-00000-of-00001.parquet")
    collection = qe_demo.index("set", "out", array="data/train/embedding")
    assert collection.names == NAMES
    assert collection.truth.label_names == ["cat", "dog", "eel"]
    assert collection.album.picture(NAMES[12], 500).size == (52, 30)
    assert "no readable picture for 1 item" in collection.notes[-1]


def test_a_choice_is_asked_for_and_remembered_and_brings_its_own_lists():
    cameras = np.arange(24) % 2
    gallery = {"gallery_f": ROWS, "gallery_label": LABELS, "gallery_cam": cameras}
    query = {"query_f": ROWS[:2] + 0.1, "query_label": LABELS[:2], "query_cam": [0, 0]}
    savemat("result.mat", gallery | query)
    with pytest.raises(ChoiceNeeded, match="--array: 'gallery_f', 'query_f'") as asked:
        qe_demo.index("result.mat", "out")
    assert (asked.value.option, asked.value.choices) == ("array", ["gallery_f", "query_f"])
    qe_demo.index("result.mat", "out", array="gallery_f", query_array="query_f")
    truth = qe_demo.index("result.mat", "out").truth
    assert truth.judge(truth.topics[0]).relevant.tolist() == [3, 9, 15, 21]


def test_splits_of_one_size_keep_their_own_labels():
    np.savez("both.npz", X_train=-ROWS, y_train=LABELS[::-1], X_test=ROWS, y_test=LABELS)
    assert_holds(read("both.npz", array="X_test"), NUMBERS)


def test_a_table_of_queries_brings_its_names_and_labels():
    FRAME[2:].to_parquet("gallery.parquet")
    FRAME[:2].to_parquet("query.parquet")
    topics = read("gallery.parquet", queries_file=Path("query.parquet")).annotations.topics
    assert [(topic.name, topic.label) for topic in topics] == [(NAMES[0], "0"), (NAMES[1], "1")]


def write_packed_faiss(path):
    index = faiss.index_factory(8, "SQ8")
    index.train(ROWS)
    write_faiss(path, index)


FAULTS = {
    "gap.parquet": (
        lambda p: pq.write_table(with_vectors([*ROWS[:23], None]), p),
        "row 23 .* has no numbers",
    ),
    "ragged.parquet": (
        lambda p: pq.write_table(with_vectors([*ROWS[:22], ROWS[0, :7], np.ones(9, "f4")]), p),
        "row 22 .* has 7 numbers",
    ),
    "bare.parquet": (FRAME.drop(columns="emb").to_parquet, "It has: image_path"),
    "patches.npy": (lambda p: np.save(p, ROWS.reshape(24, 2, 4)), "pool them"),
    "patches.parquet": (
        lambda p: pq.write_table(with_vectors(ROWS.reshape(24, 2, 4).tolist()), p),
        "pool them",
    ),
    "sparse.mat": (lambda p: savemat(p, {"fea": csc_array(ROWS), "gnd": LABELS}), "fea .* else"),
    "packed.faiss": (write_packed_faiss, "only a flat index"),
    "short.tsv": (lambda p: Path(p).write_text("1.5\t2\t3\n4\t5\n"), "line 2 has 2 cells"),
    "dirty.tsv": (
        lambda p: Path(p).write_text("n/a\t1\t2\n.5\t3\t4\n.2\t5\t6"),
        "line 1: 'n/a' is not a",
    ),
    "commas.tsv": (lambda p: Path(p).write_text("a b,1,2\nc,3,4\nd,5,6"), "with tabs between"),
    "late.tsv": (
        lambda p: Path(p).write_text("name\tx\ty\n\na\t1\t2\nb\t3\t4,5\nc\t6\t7"),
        "line 4: '4,5' is not a number",
    ),
    "pointer.h5": (lambda p: Path(p).write_text("version https://git-lfs.github.com"), "lfs pull"),
}


@pytest.mark.parametrize("path", FAULTS)
def test_a_fault_is_named(path):
    write, message = FAULTS[path]
    write(path)
    with pytest.raises(UserError, match=message):
        read(path)


@pytest.mark.parametrize("path", WHOLE_FILES)
def test_half_a_file_is_refused(path):
    WHOLE_FILES[path](path)
    Path(path).write_bytes(Path(path).read_bytes()[:-200])
    with pytest.raises(UserError, match=path):
        read(path)


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("made",)


@pytest.mark.parametrize("path", ["code.pkl", "code.npy", "code.npz"])
def test_a_pickles_code_is_never_run(path):
    save = {".pkl": write_pickle, ".npy": np.save, ".npz": np.savez}[Path(path).suffix]
    save(path, np.array([MakesAFolder()]))
    with pytest.raises(UserError, match="these two lines"):
        read(path)
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("content", "plain"), [(FRAME, "parquet"), (PARTS | {"paths": deque(NAMES)}, "npz")]
)
def test_the_two_lines_convert_the_file(content, plain):
    write_pickle("it's {mine}.pkl", content)
    with pytest.raises(UserError) as refusal:
        read("it's {mine}.pkl")
    _, first, second = str(refusal.value).split("\n")
    exec(f"{first}\n{second}", {})
    assert_holds(read(f"it's {{mine}}-plain.{plain}"))


def test_torch_files_are_read_in_a_worker_and_only_as_weights(need):
    need(find_spec("torch"), "the deep extra is not installed")
    write_pickle("parts.pkl", PARTS)
    script = """if True:
        import os, pickle, torch
        parts = pickle.load(open("parts.pkl", "rb"))
        feats = torch.tensor(parts["feats"], requires_grad=True).bfloat16()
        torch.save(parts | {"feats": list(feats), "labels": torch.tensor(parts["labels"])}, "a.pt")
        torch.save(type("Code", (), {"__reduce__": lambda _: (os.mkdir, ("made",))})(), "code.pt")
    """
    run([sys.executable, "-c", script], check=True)
    assert_holds(read("a.pt"), within=0.01)
    with pytest.raises(UserError, match="these two lines"):
        read("code.pt")
    assert not Path("made").exists()


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    monkeypatch.setattr(tensor_files, "find_spec", lambda name: None)
    for path, extra in (("a.h5", "hdf5"), ("a.pt", "deep")):
        Path(path).touch()
        with pytest.raises(UserError, match=rf'pip install "\.\[{extra}\]"'):
            read(path)


@pytest.mark.parametrize("path", ["large.h5", "large.npz"])
def test_a_large_file_is_held_only_once(path):
    rows = np.ones((10_000, 1024), np.float32)
    write_hdf5(path, {"x": rows}) if path == "large.h5" else np.savez(path, rows)
    tracemalloc.start()
    try:
        read(path)
        assert tracemalloc.get_traced_memory()[1] < 1.5 * rows.nbytes
    finally:
        tracemalloc.stop()
