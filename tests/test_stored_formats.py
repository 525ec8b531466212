"""Collections that each released format has stored. They are never rebuilt: they stand for what
users have on their disks. Their sources are gone, as a user's may be."""

import json
import shutil

import numpy as np
import pytest
from helpers import FIXTURES, PHOTOS

import qe_demo
from qe_demo import Collection, evaluate
from qe_demo.evaluation.judgements import Judgements
from qe_demo.rerank.methods import choose
from qe_demo.storage import store


@pytest.fixture
def stored(tmp_path):
    """Opens a copy, since searching may add to a collection's caches."""

    def open_copy(format_number, name):
        folder = FIXTURES / f"format-{format_number}" / name
        return Collection.open(shutil.copytree(folder, tmp_path / name))

    return open_copy


def baseline_map(collection):
    return evaluate(collection, ["baseline"]).rows["baseline"].map


def test_collections_of_format_1_still_open(stored):
    photos = stored(1, "photos")
    assert photos.names[photos.search(PHOTOS / "notre_dame_001.webp").ids[0]].startswith("notre")
    assert photos.album.picture(photos.names[0], 720).size == (480, 360)
    assert evaluate(photos).rows["baseline"].per_query == {"cathedral_1": 100}
    vectors = stored(1, "vectors")
    assert [vectors.names[item] for item in vectors.search("a", "baseline").ids] == ["b", "c", "d"]
    assert evaluate(vectors).rows["mutual-rank"].map == 100
    deep = stored(1, "deep")
    assert deep.origin.recipe.descriptor == "dinov2"
    assert deep.search(deep.index.originals[2], "baseline").scores[0] == pytest.approx(1)


def test_format_2_vectors_rank_as_they_did(stored):
    vectors = stored(2, "vectors")
    plain, expanded = vectors.search("p0", "baseline", 3), vectors.search("p0", top=3)
    assert plain.names == ["p23", "p40", "p29"]
    assert plain.scores == pytest.approx([0.8669, 0.8541, 0.7642], abs=1e-4)
    assert vectors.contents.space.transform.shape == (16, 16)
    assert expanded.names == ["p23", "p40", "p29"]
    assert expanded.scores == pytest.approx([0.3757, 0.3356, 0.0940], abs=1e-3)
    assert baseline_map(vectors) == pytest.approx(23.07, abs=0.01)


def test_format_2_keeps_columns_pictures_notes_and_additions(stored):
    vectors = stored(2, "vectors")
    assert vectors.names[-1] == "José 写真"
    assert np.flatnonzero(vectors.where(shop="north", year=2021, label="d")).tolist() == [3, 33]
    assert vectors.album.names == ["p0", "p1"]
    assert vectors.album.picture("p1", 100).image.getpixel((0, 0)) == pytest.approx(
        (0, 0, 255), abs=5
    )
    assert (vectors.origin.changes, vectors.truth.missing) == ((3, 0, 0), ["lost"])
    assert vectors.notes[-2:] == [
        "In labels.csv, the labels are in 'label'; other columns: 'year'.",
        "shop.parquet has no readable picture for 58 items, such as p2.",
    ]
    recipe = vectors.origin.recipe
    assert (recipe.source.name, recipe.array) == ("shop.parquet", "embedding")
    assert (recipe.truth.name, recipe.label_column) == ("labels.csv", "label")
    assert vectors.default_method == choose("mutual-rank:m=20")
    assert Judgements(vectors).answers == {"p0": {"p5": True, "p1": False}}


def test_format_2_keeps_cameras_and_places(stored):
    cameras, places = stored(2, "cameras"), stored(2, "places")
    relevant, ignored = cameras.truth.judge(cameras.topic("query-0"))
    assert (relevant.tolist(), ignored.tolist()) == ([3], [0, 1])  # its own camera's, and junk
    assert baseline_map(cameras) == pytest.approx((25 + 100) / 2)
    assert places.truth.protocol().title == "Place recognition, within 40 m"
    assert baseline_map(places) == pytest.approx((25 + 100 / 6) / 2)


def test_format_2_photos_keep_their_features_and_queries(stored):
    photos = stored(2, "photos")
    assert photos.search(0, "baseline").scores == pytest.approx([0.2884, 0.0023], abs=1e-4)
    assert photos.search(PHOTOS / "white_church_001.webp").names[0] == "white_church_001.webp"
    assert photos.topic("cathedral_1").box == (100, 60, 400, 300)
    assert photos.search(photos.topic("cathedral_1"), "baseline").ids.tolist() == [0, 1, 2]
    assert photos.album.picture(photos.names[0], 720).size == (480, 360)
    assert photos.origin.skipped == {"empty.jpg": "the file is empty"}


def test_format_2_fuses_descriptors_and_answers_its_texts_without_the_model(stored):
    fused = stored(2, "fused")
    assert fused.search(0, "baseline").scores == pytest.approx([0.4518, -1.3722], abs=1e-3)
    assert fused.search(fused.topic("a white church"), "baseline").ids[0] == 2
    assert baseline_map(fused) == 100


@pytest.mark.parametrize("name", ["vectors", "cameras", "places", "photos", "fused"])
def test_what_is_read_is_written_back_the_same(stored, name):
    """If this fails, something is lost on opening, or the format has changed without its number."""

    def written(folder, data, _):
        manifest = json.loads((folder / "qe-demo.json").read_bytes())
        content = json.loads((folder / data / "content.json").read_bytes())
        arrays = {
            file: np.load(folder / data / file) for file in manifest["files"] if ".npy" in file
        }
        content["recipe"] = {k: v for k, v in content["recipe"].items() if not isinstance(v, dict)}
        return content, {file: (a.dtype, a.shape, a.tobytes()) for file, a in arrays.items()}

    version = stored(store.FORMAT, name).version
    before = written(*version)
    assert written(*qe_demo.upgrade(version.folder).version) == before
