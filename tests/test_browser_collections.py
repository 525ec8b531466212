"""The Collections page, in Chromium."""

import re

from browsing import settle
from helpers import PHOTOS, clustered
from playwright.sync_api import expect
from visiting import PHONE, section

from qe_demo import Collection

pytest_plugins = ["visiting"]


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def card(page, title):
    return page.locator(f".st-key-card-{title.encode().hex()}")


def enter(page, label, text):
    field = page.get_by_role("textbox", name=label, exact=True)
    field.fill(str(text))
    field.press("Enter")


def delete(page, title):
    button(card(page, title), "Delete").click()
    button(page, "Delete it").click()
    expect(card(page, title)).to_have_count(0)


def test_a_cancelled_build_can_be_resumed_or_deleted(visit, app_data):
    page = visit("collections", **PHONE)
    enter(page, "Photo folder", PHOTOS)
    button(page, "Index the photos").click()
    expect(page.get_by_text(re.compile("Describing photos: .* left"))).to_be_in_viewport()
    button(page, "Cancel").click()
    expect(card(page, "photos")).to_contain_text("Cancelled")
    expect(button(card(page, "photos"), "Resume")).to_be_visible()
    delete(page, "photos")
    expect(page.get_by_text("Cancelled")).to_have_count(0)
    assert not (app_data / "collections" / "photos").exists()


def test_a_folder_from_browsing_to_deleting(visit, photo_folder, app_data):
    source = photo_folder.rename(photo_folder.with_name("*mine* [x](y)"))
    (source / "empty.jpg").touch()
    page = visit("collections")
    enter(page, "Photo folder", source.parent / "mistyped")
    expect(page.get_by_text("mistyped does not exist")).to_be_visible()
    button(page, "Browse…").click()
    page.get_by_role("button", name=source.name).click()
    expect(page.get_by_text("1 photo and 3 folders")).to_be_visible()
    button(page, "Use this folder").click()
    page.get_by_text("Take the labels").click()
    expect(page.get_by_text("3 classes on 9 of 10 items")).to_be_visible()
    button(page, "Index the photos").click()
    page.get_by_text("Skipped files: 1").click()
    expect(page.get_by_text("the file is empty")).to_be_visible()
    button(card(page, "mine  [x](y)"), "Rename").click()
    enter(page, "New name", "ours")
    button(card(page, "ours"), "Share").click()
    expect(page.get_by_text("qe-demo app ours --host 0.0.0.0")).to_be_visible()
    page.keyboard.press("Escape")
    delete(page, "ours")
    assert not (app_data / "collections" / "ours").exists()
    assert len(list(source.rglob("*.*"))) == 10


def test_dropped_photos_are_previewed_and_can_be_explored(visit, app_data):
    page, photos = visit("collections"), sorted(PHOTOS.glob("college_*"))[:3]
    files = {f"{n}.webp": path.read_bytes() for n, path in enumerate(photos)}
    files["labels.csv"] = b"name,label\n0.webp,<b>x</b>\n1.webp,<b>x</b>\n"
    page.locator(".st-key-photos-files input").set_input_files(
        [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    )
    expect(page.get_by_text("1 class on 2 of 3 items: <b>x</b>")).to_be_visible()
    assert not (app_data / "dropped").exists()
    button(page, "Index the photos").click()
    explore = card(page, "Dropped photos").get_by_role("link", name="Explore →")
    expect(explore).to_be_visible()
    settle(page)
    explore.click()
    expect(section(page, "The query alone").locator(".tile img")).to_have_count(2)


def test_a_dropped_folder_keeps_its_sub_folders(visit, photo_folder):
    page = visit("collections")
    zone = page.locator(".st-key-photos-files").get_by_test_id("stFileUploaderDropzone")
    expect(zone).to_be_visible()
    settle(page)
    box, pointer = zone.bounding_box(), page.context.new_cdp_session(page)
    place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
    held = {"items": [], "files": [str(photo_folder)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        pointer.send("Input.dispatchDragEvent", {"type": step, "data": held, **place})
    page.get_by_text("Take the labels").click()
    expect(page.get_by_text("3 classes on all items: college,")).to_be_visible()


def test_a_tile_shows_the_end_of_a_long_name(visit, app_data):
    names = [f"a/long/way/down/{'W' * 30}_{row}.jpg" for row in range(20)]
    Collection.from_vectors(clustered(20)[0], names).save(app_data / "collections" / "long")
    plate = visit("?collection=long").locator(".strip .nameplate b").first
    expect(plate).to_have_text(re.compile(r"^…W+_\d+\.jpg$"))
    window, text = plate.bounding_box(), plate.locator("span").bounding_box()
    assert text["y"] < window["y"]
    assert abs(text["y"] + text["height"] - window["y"] - window["height"]) < 1
