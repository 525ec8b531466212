"""Resuming, updating, and never losing a collection."""

import errno
import json
import shutil
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from conftest import copy_photos
from helpers import FEW_FEATURES, PHOTOS, assert_same

import qe_demo
from qe_demo import Collection, UserError, watching
from qe_demo.storage import store

index = partial(qe_demo.index, descriptor=FEW_FEATURES)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(scope="module")
def built_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    index(copy_photos(folder / "photos", 3), folder / "out")
    return folder


@pytest.fixture
def before(built_once, photo_folder, out):
    """The collection of `photo_folder` in `out`. A copy is quicker than a build."""
    shutil.copytree(built_once, out.parent, dirs_exist_ok=True)
    return Collection.open(out)


def described(*arguments, **options):
    """Index, and count the photos that had to be described."""
    steps = []
    with watching(
        lambda stage, done, total: steps.append(stage == "Describing photos" and done > 0)
    ):
        return index(*arguments, **options), sum(steps)


def add_photos(folder, count):
    (folder / "more").mkdir(exist_ok=True)
    for path in sorted(PHOTOS.glob("eiffel*"))[:count]:
        shutil.copy2(path, folder / "more")


def test_an_update_describes_only_what_changed(photo_folder, out):
    first, count = described(photo_folder, out, truth="folders")
    assert count == 9
    again, count = described(photo_folder, out)
    assert count == 0
    assert_same(first, again)

    add_photos(photo_folder, 2)
    (photo_folder / "college/0.webp").unlink()
    shutil.copy(PHOTOS / "library_001.webp", photo_folder / "college/1.webp")
    updated, count = described(photo_folder, out)
    assert count == 3
    assert "college/0.webp" not in updated.names
    assert updated.truth.label(updated.item_id("eiffel_tower_001")) == "more"
    assert_same(updated.index.vocabulary, first.index.vocabulary)
    for name in updated.names:
        assert updated.names[updated.search(photo_folder / name, "baseline").ids[0]] == name


def test_the_vocabulary_is_retrained_when_the_collection_has_grown_by_half(
    before, photo_folder, out, tmp_path
):
    add_photos(photo_folder, 4)
    assert_same(index(photo_folder, out).index.vocabulary, before.index.vocabulary)
    add_photos(photo_folder, 5)
    assert_same(index(photo_folder, out), index(photo_folder, tmp_path / "fresh"))


KILLER = """
import os, signal, sys, qe_demo
from qe_demo.storage import store

def die(*_):
    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

source, out, descriptor, moment = sys.argv[1:]
if moment == "publishing":
    store._publish = die
with qe_demo.watching(lambda stage, done, total: (stage, done) == (moment, 2) and die()):
    qe_demo.index(source, out, descriptor=descriptor)
"""


def killed(source, out, moment):
    return subprocess.run(
        [sys.executable, "-c", KILLER, source, out, FEW_FEATURES, moment]
    ).returncode


@pytest.mark.parametrize(
    ("moment", "left"), [("Describing photos", 2), ("Finding neighbours", 0), ("publishing", 0)]
)
def test_a_killed_update_leaves_the_collection_whole_and_resumes(
    before, photo_folder, out, moment, left
):
    add_photos(photo_folder, 4)
    assert killed(photo_folder, out, moment)
    assert_same(Collection.open(out), before)
    resumed, count = described(photo_folder, out)
    assert (len(resumed), count) == (13, left)
    assert len(list(out.glob("data-*"))) == 1
    assert not (out / store.WORK).exists()


def test_a_killed_first_build_says_so_and_resumes(photo_folder, out, tmp_path):
    assert killed(photo_folder, out, "Describing photos")
    with pytest.raises(UserError, match="has not finished"):
        Collection.open(out)
    resumed, count = described(photo_folder, out)
    assert count == 7
    assert_same(resumed, index(photo_folder, tmp_path / "fresh"))


def test_a_full_disk_leaves_the_collection_whole(before, photo_folder, out, monkeypatch):
    def no_space(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    add_photos(photo_folder, 2)
    with monkeypatch.context() as patch, pytest.raises(UserError, match="No space left"):
        patch.setattr(np, "save", no_space)
        index(photo_folder, out)
    assert_same(Collection.open(out), before)
    assert len(list(out.glob("data-*"))) == 1
    assert described(photo_folder, out)[1] == 0


def test_a_second_writer_is_turned_away(photo_folder, out):
    with store.writing(out), pytest.raises(UserError, match="Another program is writing"):
        index(photo_folder, out)


def test_other_folders_are_never_written_to(photo_folder):
    before = sorted(photo_folder.rglob("*"))
    for out in (photo_folder, photo_folder / "college", photo_folder / "college/0.webp"):
        with pytest.raises(UserError, match="is not a collection"):
            index(photo_folder, out)
    assert sorted(photo_folder.rglob("*")) == before


@pytest.mark.usefixtures("before")
def test_an_emptied_source_does_not_empty_the_collection(photo_folder, out):
    shutil.rmtree(photo_folder)
    photo_folder.mkdir()
    with pytest.raises(UserError, match="no photos"):
        index(photo_folder, out)
    assert len(Collection.open(out)) == 9


@pytest.mark.parametrize("file", ["qe-demo.json", "data-*/content.json", "data-*/table.ids.npy"])
@pytest.mark.parametrize("harm", [lambda data: data[:-9], lambda data: data[:-1] + b"\x7f"])
@pytest.mark.usefixtures("before")
def test_damage_is_reported_and_indexing_mends_it(photo_folder, out, file, harm):
    [path] = out.glob(file)
    path.write_bytes(harm(path.read_bytes()))
    with pytest.raises(UserError, match="is damaged"):
        Collection.open(out)
    assert len(index(photo_folder, out)) == 9


def test_a_newer_format_is_neither_read_nor_replaced(photo_folder, out, vectors):
    out.mkdir()
    (out / "qe-demo.json").write_text(json.dumps({"format": 99}))
    for attempt in (Collection.open, vectors.save, lambda out: index(photo_folder, out)):
        with pytest.raises(UserError, match="newer format"):
            attempt(out)


def test_search_and_thumbnails_outlive_the_photos(photo_folder, out, tmp_path):
    expected = index(photo_folder, out).search("college/1.webp", box=(0, 0, 300, 300))
    shutil.rmtree(photo_folder)
    shutil.copytree(out, tmp_path / "moved")
    moved = Collection.open(tmp_path / "moved")
    assert (
        moved.search("college/1.webp", box=(0, 0, 300, 300)).ids.tolist() == expected.ids.tolist()
    )
    picture = moved.album.picture("college/1.webp", 720)
    assert (picture.image.size, picture.size) == ((192, 144), (480, 360))


def test_a_file_wins_over_an_item_of_the_same_name(photos, tmp_path, monkeypatch):
    monkeypatch.chdir(photos.album.folder)
    assert photos.item_id("college/0.webp") not in photos.search("college/0.webp").ids
    monkeypatch.chdir(tmp_path)
    (tmp_path / "college").mkdir()
    shutil.copy(PHOTOS / "notre_dame_001.webp", "college/0.webp")
    assert photos.names[photos.search("college/0.webp", "baseline").ids[0]] == "notre_dame/0.webp"


def test_saving_loses_nothing(vectors, photos, tmp_path):
    for name, collection in (("vectors", vectors), ("photos", photos)):
        collection.save(tmp_path / name)
        assert_same(Collection.open(tmp_path / name), collection)
    # The table was built before the index was stored, so it tells if a weight got lost.
    assert photos.search(0, "baseline").scores == pytest.approx(photos.table.scores[0])
