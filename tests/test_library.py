"""Managing collections, dropped files and previews, without a page."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import FIXTURES, PHOTOS, clustered

import qe_demo
from qe_demo import Collection, UserError, places
from qe_demo.cli import index as index_command
from qe_demo.collection import facts, library, orders, preview
from qe_demo.collection.dropped import Drop
from qe_demo.collection.inventory import Inventory
from qe_demo.collection.orders import Order
from qe_demo.evaluation import judgements
from qe_demo.evaluation.gains import cached_gains
from qe_demo.progress import watching
from qe_demo.sources.browsing import Listing, nearest_folder
from qe_demo.storage import additions, store
from qe_demo.storage.contents import Recipe
from qe_demo.ui import launch
from qe_demo.ui.collections.fields import LABELS, reworded
from qe_demo.ui.collections.managing import share_command

ROWS, CLASSES = clustered(24, classes=3)
PHOTO = (PHOTOS / "college_002.webp").read_bytes()


@pytest.fixture
def vector_file(tmp_path):
    np.savez(tmp_path / "v.npz", vectors=ROWS, labels=CLASSES)
    return tmp_path / "v.npz"


def built(name, source, **options):
    return qe_demo.index(source, places.library() / name, **options)


def entry(name):
    return next(each for each in library.entries() if each.folder.name == name)


def delete(name):
    library.delete(entry(name), library.entries())


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_deleting_removes_all_that_is_the_collections_own(vector_file):
    collection = built("a", vector_file)
    cached_gains(collection)
    qe_demo.collection.default_method.write(collection.version, collection.default_method)
    with additions.changing(collection.version.folder / judgements.FILE):
        pass
    shutil.copytree(FIXTURES / "format-1" / "vectors", places.library() / "old")
    delete("a")
    delete("old")
    assert list(places.library().iterdir()) == []
    assert vector_file.exists()


def test_deleting_leaves_the_users_files_even_inside_the_folder(vector_file, photo_folder):
    folder = built("a", vector_file).version.folder
    shutil.copy(vector_file, folder)
    shutil.copytree(photo_folder, folder / "data-20240101")
    (folder / store.WORK).symlink_to(photo_folder)
    theirs = files(folder / "data-20240101") | {folder / "v.npz": vector_file.read_bytes()}
    photos = files(photo_folder)
    with pytest.raises(UserError, match=r"also holds data-20240101, v\.npz"):
        library.rename(entry("a"), "b")
    delete("a")
    assert (files(folder), files(photo_folder), library.entries()) == (theirs, photos, [])


def test_a_collection_that_is_being_written_is_left_alone(vector_file):
    folder = built("a", vector_file).version.folder
    with store.writing(folder):
        for change in (lambda: delete("a"), lambda: library.rename(entry("a"), "b")):
            with pytest.raises(UserError, match="Another program is writing"):
                change()
    assert len(Collection.open(folder)) == 24


def test_a_renamed_collection_still_updates(vector_file):
    built("a", vector_file)
    built("b", vector_file)
    for name in ("b", "", "../c", ".c", "-c", "c.", "c" * 81):
        with pytest.raises(UserError, match="name"):
            library.rename(entry("a"), name)
    folder = library.rename(entry("a"), "José 写真")
    assert Order(Recipe(entry("José 写真").source)).carry_out(folder).origin.changes == (0, 0, 0)


def test_a_new_collections_name_is_its_sources_made_free_and_fit(tmp_path):
    assert library.free_name(tmp_path / "Birds.npy", ["birds", "Birds 2"]) == "Birds 3"
    assert library.checked_name(library.free_name(Path("-<b>x?.npy"), [])) == "b x"


def test_a_stopped_build_resumes_as_it_was_ordered_even_under_a_new_name(photo_folder):
    def stop_after(photos):
        def watch(stage, done, total):
            if stage == "Describing photos":
                totals.append(total)
                if done == photos:
                    raise UserError("Cancelled.")

        return watching(watch)

    totals, folder = [], places.library() / "a"
    order = Order(Recipe(photo_folder, "asmk:100", "folders"))
    orders.note_down(folder, order)
    with stop_after(4), pytest.raises(UserError):
        order.carry_out(folder)
    folder = library.rename(entry("a"), "b")
    assert [(each.folder.name, each.order) for each in library.entries()] == [("b", order)]
    with stop_after(None):
        assert entry("b").order.carry_out(folder).origin.recipe == order.recipe
    assert (totals[0], totals[-1], entry("b").order) == (9, 5, None)


def test_an_order_ends_when_it_is_deleted_or_another_build_overtakes_it(vector_file):
    for name in "ab":
        orders.note_down(places.library() / name, Order(dataset="grocery", replace=True))
    assert entry("a").dataset == "grocery"
    delete("a")
    built("b", vector_file)
    assert [(each.folder.name, each.order) for each in library.entries()] == [("b", None)]


def test_dropped_files_stay_inside_and_none_is_lost():
    names = ["../../up.webp", "/abs/up.webp", r"C:\up.webp", "<b>.webp", "é" * 300 + ".webp", ".."]
    drop = Drop((name, bytes([number])) for number, name in enumerate(names))
    assert sorted(files(drop.folder).values()) == [bytes([number]) for number in range(6)]
    assert {"up.webp", "up (2).webp", "up (3).webp"} < set(
        Inventory.of(drop.as_photos().source).files
    )
    folder = drop.folder
    del drop
    assert not folder.exists()
    assert not places.data_folder().exists()


def test_dropped_files_are_kept_once_and_go_with_the_last_collection_that_uses_them(vector_file):
    dropped = {
        "labels.txt": "".join(f"p{row},{row % 2}\n" for row in range(24)).encode(),
        "list.txt": "".join(f"p{row}\n" for row in range(24)).encode(),
        "p3.webp": PHOTO,
        "v.npz": vector_file.read_bytes(),
    }
    for name in "ab":
        drop = Drop(dropped.items())
        collection = Order(drop.kept(drop.as_embeddings())).carry_out(places.library() / name)
    shown = facts.facts_of(collection.contents)
    assert shown["Source"] == "v.npz, dropped on this page"
    assert shown["Labels"] == "2 classes on all items: 0, 1. From labels.txt"
    assert shown["Pictures"] == "None for 23 items"
    delete("a")
    assert len(files(drop.home)) == 4
    delete("b")
    assert list(drop.home.parent.iterdir()) == []


def test_replaced_dropped_files_go_unless_another_collection_uses_them(tmp_path):
    def ordered(name, rows):
        np.save(tmp_path / "v.npy", rows)
        drop = Drop([("v.npy", (tmp_path / "v.npy").read_bytes())])
        order = Order(drop.kept(drop.as_embeddings()), replace=True)
        orders.note_down(places.library() / name, order)
        return drop.home

    def kept_after_building(name):
        entry(name).order.carry_out(places.library() / name)
        return set(first.parent.iterdir())

    for name in "ab":
        first = ordered(name, ROWS)
        assert kept_after_building(name) == {first}
    second = ordered("a", ROWS[:12])
    assert kept_after_building("a") == {first, second}
    overtaken, third = ordered("b", ROWS[:10]), ordered("b", ROWS[:8])
    assert (first.exists(), overtaken.exists()) == (True, False)
    assert kept_after_building("b") == {second, third}


def test_dropped_shards_are_one_source_and_what_is_left_over_is_named(tmp_path):
    for name, rows in {"part-10": ROWS[20:], "part-9": ROWS[:20], "other": ROWS[:, :4]}.items():
        np.save(tmp_path / name, rows)
    drop = Drop((path.name, path.read_bytes()) for path in tmp_path.glob("*.npy"))
    assert preview.of_vectors(drop.as_embeddings()).facts["Found"] == "24 vectors of 16 numbers"
    assert drop.unused(drop.as_embeddings()) == ["other.npy"]


def test_a_files_arrays_and_columns_are_listed_even_where_none_must_be_chosen(tmp_path):
    np.savez(file := tmp_path / "v.npz", vectors=ROWS, early=ROWS, labels=CLASSES, shop=CLASSES)
    choices = {"array": ["vectors", "early"], "label_column": ["labels", "shop"]}
    assert preview.choices_in(file, None) == choices


def test_a_card_tells_of_missing_originals_and_a_missing_source(photo_folder):
    contents = built("a", photo_folder, descriptor="asmk:100").contents
    assert facts.facts_of(contents)["Pictures"] == "None missing"
    (photo_folder / "college" / "1.webp").unlink()
    assert "1 original missing, such as college/1.webp" in facts.facts_of(contents)["Pictures"]
    shutil.rmtree(photo_folder)
    assert facts.facts_of(contents)["Source"].endswith("(not found now)")
    assert facts.facts_of(contents)["Pictures"].startswith("9 originals missing")


def test_a_preview_shows_what_each_level_gives_and_writes_nothing(photo_folder, tmp_path):
    for split in ("train", "test"):
        shutil.copytree(photo_folder, tmp_path / "all" / split)
    (tmp_path / "all" / "notes.txt").touch()
    before, inventory = files(tmp_path), Inventory.of(tmp_path / "all")
    levels = preview.folder_levels(inventory.photos)
    assert (list(levels), levels[1]) == ([0, 1, 2], "Level 1: test, train")
    seen = preview.of_photos(inventory, Recipe(truth="folders", level=2))
    assert seen.facts["Found"] == "18 photos"
    assert seen.facts["Labels"].startswith("3 classes on all items: college, notre_dame, white")
    assert seen.facts["Left out"].startswith("notes.txt")
    assert all(each.thumbnail and each.label in each.name for each in seen.samples)
    assert files(tmp_path) == before


def test_a_preview_of_vectors_agrees_with_the_build(tmp_path):
    np.savez(source := tmp_path / "v.npz", X=ROWS.T, names=[f"p{row}" for row in range(24)])
    (truth := tmp_path / "t.csv").write_text("name,label\np0,a\np1,a\np99,b\n")
    seen, collection = (
        preview.of_vectors(Recipe(source, truth=truth)),
        built("a", source, truth=truth),
    )
    assert seen.facts["Found"] == "24 vectors of 16 numbers"
    assert seen.facts["Labels"] == facts.facts_of(collection.contents)["Labels"]
    assert "transposed" in seen.remarks[0]
    assert "such as p99" in seen.remarks[-1]


def test_a_listing_shows_folders_and_wanted_files(tmp_path):
    for name in ("b", "A", ".hidden", "@eaDir"):
        (tmp_path / name).mkdir()
    for name in ("v.npy", "x.JPG", "y.txt"):
        (tmp_path / name).touch()
    (tmp_path / "loop").symlink_to(tmp_path / "loop")
    assert Listing.of(tmp_path, lambda name: name.endswith("npy")) == Listing(
        ["A", "b"], ["v.npy"], 1
    )
    assert nearest_folder(tmp_path / "b" / "not" / "there") == tmp_path / "b"
    with pytest.raises(UserError, match="cannot be opened"):
        Listing.of(tmp_path / "gone", bool)


def test_messages_name_the_pages_fields():
    options = {parameter.name for parameter in index_command.params}
    assert options - LABELS.keys() == {"source", "out", "scheduler"}
    assert reworded("Give --query-names. Or (--replace, or replace=True in Python).") == (
        "Give “Query names file”. Or (“Replace it”)."
    )
    paths = "/a/--names and /b --names.txt or /c --truth/d are not --unknown."
    assert reworded(paths) == paths


def test_the_app_finds_a_collection_by_name_unless_a_path_is_one(
    vector_file, tmp_path, monkeypatch
):
    def launched(name, host="127.0.0.1", shared=False):
        launch.launch([Path(name)], host, None, open_browser=False, shared=shared)
        return commands.pop()

    commands = []
    monkeypatch.setattr(launch, "streamlit", lambda words, **_: commands.append(words))
    monkeypatch.chdir(tmp_path)
    folder = built("my birds", vector_file).version.folder
    Path("my birds").mkdir()
    assert launched("my birds")[-1] == str(folder)
    assert share_command(folder) == "qe-demo app 'my birds' --host 0.0.0.0"
    with pytest.raises(UserError, match=r"birds does not exist\. Your library has: my birds\."):
        launched("birds")
    here = qe_demo.index(vector_file, "my birds").version.folder
    assert launched("my birds")[-1] == str(here)
    assert share_command(here) == f"qe-demo app '{here}' --host 0.0.0.0"
    starts = launched(here), launched(here, host="0.0.0.0"), launched(here, shared=True)
    assert ["maxUploadSize" in " ".join(words) for words in starts] == [True, False, False]
