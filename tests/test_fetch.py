"""Downloads, against a loopback server with archives laid out like the real ones."""

import io
import pickle
import shutil
import tarfile
import threading
import zlib
from collections import defaultdict, namedtuple
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from browsing import free_port
from click.testing import CliRunner
from helpers import FEW_FEATURES, PHOTOS, encoded
from PIL import Image

from qe_demo import Collection, UserError, evaluate, fetch
from qe_demo.cli import cli
from qe_demo.places import data_folder, library
from qe_demo.progress import watching
from qe_demo.sources import downloads, transfer
from qe_demo.sources.grocery import COMMIT, Grocery

IMAGES, PICKLE = "oxbuild_images-v1.tgz", "gnd_roxford5k.pkl"
PAGE = b"\n<!DOCTYPE html><title>Log in to this network</title>"
DATE = "Mon, 01 Jan 2024 00:00:00 GMT"
CUT = 1000  # the bytes that arrive before a connection drops
Request = namedtuple("Request", "address name start version")


def archive(members):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as tar:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            if isinstance(data, str):
                member.type, member.linkname, data = tarfile.SYMTYPE, data, b""
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return file.getvalue()


def jpegs(landmark, pattern):
    paths = sorted(PHOTOS.glob(f"{landmark}_*"))[:3]
    return {pattern.format(n): encoded(Image.open(path), "JPEG") for n, path in enumerate(paths)}


def text_truth(query, good):
    lists = {"query": f"{query} 0 0 480 360", "good": "\n".join(good), "ok": "", "junk": ""}
    return archive({f"site_1_{grade}.txt": text.encode() for grade, text in lists.items()})


def revisited_truth(query, database):
    entry = {"easy": [0], "hard": [1], "junk": [], "bbx": [0, 0, 480, 360]}
    return pickle.dumps({"imlist": database, "qimlist": [query], "gnd": [entry]})


def etag(body):
    return f'"{zlib.crc32(body)}"'


class Handler(BaseHTTPRequestHandler):
    """Serves ranges as a web server does, but for the faults queued for a file."""

    def do_GET(self):
        _, address, name = self.path.split("/")
        start, version = int(self.headers["Range"][6:-1]), self.headers["If-Range"]
        self.server.requests.append(Request(address, name, start, version))
        fault = self.server.faults[name].pop(0) if self.server.faults[name] else None
        if name not in self.server.files or fault in ("busy", "gone"):
            return self.send_error(503 if fault == "busy" else 404)
        if fault == "page":
            return self.answer(200, {}, PAGE)
        body = self.server.files[name]
        headers = self.server.version_headers(body)
        if fault == "no length":  # as GitHub sends an archive that it makes on the spot
            self.send_response(200)
            self.end_headers()
            return self.wfile.write(body)
        if fault == "no ranges" or version not in (None, *headers.values()):
            return self.answer(200, headers, body, CUT if fault else None)
        if start >= len(body):
            return self.answer(416, {"Content-Range": f"bytes */{len(body)}"}, b"")
        start += fault == "shifted"
        end = start + CUT if fault == "short" else len(body)
        headers["Content-Range"] = f"bytes {start}-{end - 1}/{len(body)}"
        return self.answer(206, headers, body[start:end], CUT if fault == "cut" else None)

    def answer(self, status, headers, body, cut=None):
        self.send_response(status)
        for header in (headers | {"Content-Length": len(body)}).items():
            self.send_header(*header)
        self.end_headers()
        with suppress(ConnectionError):  # the client hangs up on an answer that it cannot use
            self.wfile.write(body[:cut])

    def log_message(self, *_):
        pass


OXFORD = jpegs("college", "souls_{}.jpg") | jpegs("park", "oxford_{}.jpg")
BENCHMARKS = {name: each for name, each in downloads.DATASETS.items() if name != "grocery"}
GROCERY = f"{COMMIT}.tar.gz"


def grocery(extra=()):
    """Two products, whose file names recur in each split."""
    files = {
        "LICENSE": b"MIT License",
        "dataset/classes.csv": b"Class Name (str),Class ID (int),Coarse\nLime,0,a\nOat-Milk,1,b\n",
        "dataset/iconic-images-and-descriptions/Fruit/Lime/Lime_Iconic.jpg": OXFORD["souls_0.jpg"],
        "sample_images/natural/Lime.jpg": OXFORD["souls_0.jpg"],
    }
    for number, split in enumerate(("train", "val", "test")):
        lime, milk = f"{split}/Fruit/Lime/Lime_001.jpg", f"{split}/Packages/Milk/Oat/Oat_001.jpg"
        files[f"dataset/{lime}"] = OXFORD[f"souls_{number}.jpg"]
        files[f"dataset/{milk}"] = OXFORD[f"oxford_{number}.jpg"]
        files[f"dataset/{split}.txt"] = f"{lime}, 0, 0\n{milk}, 1, 7\n".encode()
    files |= dict(extra)
    return archive({f"GroceryStoreDataset-{COMMIT}/{name}": data for name, data in files.items()})


@pytest.fixture
def server(monkeypatch):
    corrupt = {f"paris/louvre/paris_louvre_{n}.jpg": b"<html>Gone</html>" for n in range(20)}
    files = {
        GROCERY: grocery(),
        IMAGES: archive(OXFORD),
        "gt_files_170407.tgz": text_truth("oxc1_souls_0", ["souls_0", "souls_1"]),
        PICKLE: revisited_truth("souls_0", ["souls_1", "souls_2"]),
        "paris_1-v1.tgz": archive(jpegs("notre_dame", "paris/notredame/paris_notredame_{}.jpg")),
        "paris_2-v1.tgz": archive(jpegs("park", "paris/general/paris_general_{}.jpg") | corrupt),
        "paris_120310.tgz": text_truth(
            "paris_notredame_0", ["paris_notredame_0", "paris_notredame_1"]
        ),
        "gnd_rparis6k.pkl": revisited_truth(
            "paris_notredame_0", ["paris_notredame_1", "paris_notredame_2"]
        ),
    }

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.files, httpd.requests, httpd.faults = files, [], defaultdict(list)
        httpd.version_headers = lambda body: {"ETag": etag(body)}
        here = f"http://127.0.0.1:{httpd.server_port}"

        def local(url):
            return f"{here}/first/{url.rpartition('/')[2]}"

        for name, dataset in BENCHMARKS.items():
            moved = replace(
                dataset, photos=tuple(map(local, dataset.photos)), truth=local(dataset.truth)
            )
            monkeypatch.setitem(downloads.DATASETS, name, moved)
        monkeypatch.setitem(downloads.DATASETS, "grocery", Grocery(local(Grocery().archive)))
        monkeypatch.setattr(downloads, "SECOND_ADDRESSES", {f"{here}/first": f"{here}/second"})
        monkeypatch.setattr(transfer, "PAUSE", 0)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.shutdown()


@pytest.fixture
def download(server, tmp_path):
    """Without indexing. It gives the unpacked photos, by name."""

    def download(name="oxford5k"):
        photos, _ = downloads.download_dataset(downloads.DATASETS[name], tmp_path)
        return {path.name: path.read_bytes() for path in photos.iterdir()}

    (tmp_path / "oxford").mkdir()
    return download


def asked(server, name=IMAGES):
    return [request for request in server.requests if request.name == name]


def starts(server):
    return [request.start for request in asked(server)]


def break_off(server, download):
    """Leave the first CUT bytes of the photos behind."""
    server.faults[IMAGES] = ["cut", "gone", "gone"]
    with pytest.raises(UserError):
        download()
    server.requests.clear()


@pytest.mark.parametrize(("name", "corrupt"), [("oxford5k", 0), ("paris6k", 20)])
def test_both_versions_share_one_download(server, name, corrupt):
    output = (
        CliRunner()
        .invoke(cli, ["fetch", name, "--descriptor", FEW_FEATURES], catch_exceptions=False)
        .output
    )
    assert output.startswith("The download is about")
    assert "faces are blurred" in output
    classic, downloaded = Collection.open(library() / name), len(server.requests)
    assert (len(classic), len(classic.origin.skipped)) == (6, corrupt)
    assert evaluate(classic).rows["baseline"].map > 75
    revisited = fetch(f"r{name}", descriptor=FEW_FEATURES)
    assert (len(revisited), len(server.requests)) == (5, downloaded + 1)
    assert evaluate(revisited).title.startswith("Revisited Medium")


def test_the_real_addresses_are_https_and_the_archives_have_a_second():
    for dataset in BENCHMARKS.values():
        assert all(url.startswith("https://") for url in (*dataset.photos, dataset.truth))
    assert [downloads.addresses(url)[1] for url in (downloads.OXFORD[0], downloads.PARIS[1])] == [
        "https://thor.robots.ox.ac.uk/oxbuildings/oxbuild_images-v1.tgz",
        "https://thor.robots.ox.ac.uk/parisbuildings/paris_2-v1.tgz",
    ]


@pytest.mark.parametrize("fault", ["cut", "short"])
def test_a_download_goes_on_for_as_long_as_it_makes_progress(server, download, fault):
    server.faults[IMAGES] = [fault, "busy"] * 12
    assert download() == OXFORD
    assert starts(server) == [0, *sorted(2 * [CUT * n for n in range(1, 13)])]
    assert {request.address for request in server.requests} == {"first"}


@pytest.mark.parametrize(("fault", "tries"), [("busy", 5), ("no ranges", 6), ("gone", 1)])
def test_a_download_that_gets_no_further_ends(server, download, tmp_path, fault, tries):
    server.faults[IMAGES] = [fault] * 50
    with pytest.raises(UserError, match=r"/first/.* or .*/second/") as failure:
        download()
    assert [request.address for request in asked(server)] == ["first"] * tries + ["second"] * tries
    assert str(failure.value).endswith(f"by hand and save it as {tmp_path / 'oxford' / IMAGES}.")


@pytest.mark.parametrize(
    ("headers", "version"),
    [
        ({"ETag": '"a"', "Last-Modified": DATE}, '"a"'),
        ({"ETag": 'W/"weak"', "Last-Modified": DATE}, DATE),
        ({}, None),
    ],
)
def test_a_later_run_asks_for_the_rest_of_the_same_version(server, download, headers, version):
    server.version_headers = lambda _: dict(headers)
    break_off(server, download)
    assert download() == OXFORD
    assert server.requests == [Request("first", IMAGES, CUT, version)]


def test_a_file_that_changed_meanwhile_is_not_spliced(server, download):
    break_off(server, download)
    photos = jpegs("library", "new_{}.jpg")
    server.files[IMAGES] = archive(photos)
    assert download() == photos
    assert starts(server) == [CUT]


def test_a_part_that_does_not_fit_is_not_appended(server, download):
    server.faults[IMAGES] = ["cut", "shifted"]
    assert download() == OXFORD
    assert [(r.address, r.start) for r in asked(server)] == [("first", n) for n in (0, CUT, 0)]


def test_a_part_longer_than_the_file_is_dropped(server, download, tmp_path):
    (tmp_path / "oxford" / f"{IMAGES}.part").write_bytes(bytes(10**6))
    assert download() == OXFORD
    assert [(r.address, r.start) for r in asked(server)] == [("first", 10**6), ("first", 0)]


def test_a_web_page_does_not_cost_what_has_arrived(server, download):
    server.faults[IMAGES] = ["cut", "page"]
    assert download() == OXFORD
    assert [(r.address, r.start) for r in asked(server)][1:] == [("first", CUT), ("second", CUT)]


def test_cancelling_while_unpacking_keeps_the_download(server, download):
    def cancel(stage, *_):
        if stage == f"Unpacking {IMAGES}":
            raise KeyboardInterrupt

    with watching(cancel), pytest.raises(KeyboardInterrupt):
        download()
    assert download() == OXFORD
    assert starts(server) == [0, len(server.files[IMAGES])]


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        (PICKLE, lambda _: PAGE, "a web page came"),
        (PICKLE, lambda _: b"Not found", "not a whole ground-truth file"),
        (PICKLE, lambda body: body[:-9], "not a whole ground-truth file"),
        (IMAGES, lambda _: PAGE, "a web page came"),
        (IMAGES, lambda body: body[:-CUT], "not a whole archive"),
        (IMAGES, lambda body: body[:-8] + bytes(4) + body[-4:], "CRC check failed"),
        (IMAGES, lambda _: archive({"moved.txt": b"Sorry"}), "without .jpg files"),
    ],
)
def test_the_wrong_content_is_explained_and_not_kept(
    server, download, tmp_path, name, spoil, message
):
    good = server.files[name]
    server.files[name] = spoil(good)
    with pytest.raises(UserError, match=message):
        download("roxford5k")
    assert list(tmp_path.glob(f"oxford/{name}*")) == []
    server.files[name] = good
    assert download("roxford5k") == OXFORD


def test_a_web_page_saved_as_ground_truth_is_replaced(server, download, tmp_path):
    (path := tmp_path / "oxford" / PICKLE).write_bytes(PAGE)
    download("roxford5k")
    assert path.read_bytes() == server.files[PICKLE]


def test_files_fetched_by_hand_are_used_and_kept(server):
    (folder := data_folder() / "downloads" / "oxford").mkdir(parents=True)
    for name in (IMAGES, PICKLE):
        (folder / name).write_bytes(server.files[name])
    assert len(fetch("roxford5k", descriptor=FEW_FEATURES)) == 5
    assert server.requests == []
    assert (folder / IMAGES).read_bytes() == server.files[IMAGES]


def test_a_damaged_file_fetched_by_hand_is_named_and_kept(server, download, tmp_path):
    (path := tmp_path / "oxford" / IMAGES).write_bytes(server.files[IMAGES][:CUT])
    with pytest.raises(UserError, match=f"{IMAGES} is not a whole archive"):
        download()
    assert path.stat().st_size == CUT


def test_deleted_photos_come_back_from_every_archive(download, tmp_path):
    photos = download("paris6k")
    assert list(tmp_path.glob("paris/*.tgz")) == []
    shutil.rmtree(tmp_path / "paris" / "photos")
    assert download("paris6k") == photos


def test_two_downloads_do_not_write_the_same_files(download):
    def start_another(*_):
        download("roxford5k")

    with watching(start_another), pytest.raises(UserError, match="being downloaded already"):
        download("oxford5k")


def test_nothing_is_unpacked_outside_its_folder(server, tmp_path):
    names = ["../../../up.jpg", str(tmp_path / "absolute.jpg")]
    members = dict.fromkeys(names, b"x") | {"link.jpg": str(tmp_path)}
    server.files[IMAGES] = archive(members | jpegs("college", "souls_{}.jpg"))
    folder = fetch("oxford5k", descriptor=FEW_FEATURES).album.folder
    assert {path.parent for path in tmp_path.rglob("*.jpg")} == {folder}
    assert not (folder / "link.jpg").exists()


def test_grocery_is_credited_and_labelled_by_product(server):
    output = (
        CliRunner()
        .invoke(cli, ["fetch", "grocery", "--descriptor", FEW_FEATURES], catch_exceptions=False)
        .output
    )
    assert all(word in output for word in ("125 MB", "Klasson", "Kjellström", "MIT licence"))
    shop = Collection.open(library() / "grocery")
    labels = {name: shop.truth.label(item) for item, name in enumerate(shop.names)}
    assert sorted(labels.values()) == ["Lime"] * 3 + ["Oat-Milk"] * 3
    assert labels["val/Packages/Milk/Oat/Oat_001.jpg"] == "Oat-Milk"
    assert (shop.notes, shop.origin.skipped) == ([], {})
    assert (shop.album.folder.parent / "LICENSE").read_text() == "MIT License"
    assert (fetch("grocery", descriptor=FEW_FEATURES).origin.changes, len(server.requests)) == (
        (0, 0, 0),
        1,
    )


def test_grocerys_folders_stay_inside_its_own(server, tmp_path):
    server.files[GROCERY] = grocery({"dataset/val/../../../../up.jpg": b"x"})
    photos, _ = downloads.download_dataset(downloads.DATASETS["grocery"], tmp_path / "a" / "b")
    assert list(tmp_path.rglob("up.jpg")) == [photos / "val" / "up.jpg"]


def test_a_list_with_an_unknown_product_is_explained(server):
    server.files[GROCERY] = grocery({"dataset/val.txt": b"val/Fruit/Lime/Lime_001.jpg, 9, 0"})
    with pytest.raises(UserError, match="lists of the Grocery Store"):
        fetch("grocery", descriptor=FEW_FEATURES)


def test_a_download_of_untold_size_still_shows_progress(server, tmp_path):
    server.faults[GROCERY], totals = ["no length"], {}
    with watching(lambda stage, _, total: totals.update({stage: total})):
        downloads.download_dataset(downloads.DATASETS["grocery"], tmp_path)
    assert totals["Downloading grocery.tar.gz"] == 125


def test_a_server_out_of_reach_is_said_in_plain_words(server, tmp_path):
    with pytest.raises(UserError, match=r"a.tar.gz \(it cannot be reached; check the network\)"):
        downloads.download_dataset(Grocery(f"http://127.0.0.1:{free_port()}/a.tar.gz"), tmp_path)
