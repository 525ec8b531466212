"""Downloads, against a loopback server with archives laid out like the real ones."""

import io
import pickle
import tarfile
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from click.testing import CliRunner
from helpers import PHOTOS, encoded
from PIL import Image

from qe_demo import Collection, UserError, evaluate, fetch
from qe_demo.cli import cli
from qe_demo.places import library
from qe_demo.sources import downloads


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


@pytest.fixture
def server(monkeypatch):
    corrupt = {f"paris/louvre/paris_louvre_{n}.jpg": b"<html>Gone</html>" for n in range(20)}
    padding = {"readme.bin": np.random.default_rng(0).bytes(3 * 2**20)}
    files = {
        "oxbuild_images-v1.tgz": archive(
            jpegs("college", "souls_{}.jpg") | jpegs("park", "oxford_{}.jpg") | padding
        ),
        "gt_files_170407.tgz": text_truth("oxc1_souls_0", ["souls_0", "souls_1"]),
        "gnd_roxford5k.pkl": revisited_truth("souls_0", ["souls_1", "souls_2"]),
        "paris_1-v1.tgz": archive(jpegs("notre_dame", "paris/notredame/paris_notredame_{}.jpg")),
        "paris_2-v1.tgz": archive(jpegs("park", "paris/general/paris_general_{}.jpg") | corrupt),
        "paris_120310.tgz": text_truth(
            "paris_notredame_0", ["paris_notredame_0", "paris_notredame_1"]
        ),
        "gnd_rparis6k.pkl": revisited_truth(
            "paris_notredame_0", ["paris_notredame_1", "paris_notredame_2"]
        ),
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name, start = self.path[1:], int(self.headers["Range"][6:-1])
            httpd.requests.append((name, start))
            fault = httpd.faults.pop(0) if name.startswith("oxbuild") and httpd.faults else None
            if name not in files or fault == "busy":
                return self.send_error(503 if fault else 404)
            body = files[name][start:]
            self.send_response(206)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

        def log_message(self, *_):
            pass

    def local(url):
        return f"http://127.0.0.1:{httpd.server_port}/{url.rpartition('/')[2]}"

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.files, httpd.requests, httpd.faults = files, [], []
        for name, dataset in downloads.DATASETS.items():
            moved = replace(
                dataset, photos=tuple(map(local, dataset.photos)), truth=local(dataset.truth)
            )
            monkeypatch.setitem(downloads.DATASETS, name, moved)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield httpd
        httpd.shutdown()


@pytest.mark.parametrize(("name", "corrupt"), [("oxford5k", 0), ("paris6k", 20)])
def test_both_versions_share_one_download(server, name, corrupt):
    output = CliRunner().invoke(cli, ["fetch", name], catch_exceptions=False).output
    assert output.startswith("The download is about")
    classic, downloaded = Collection.open(library() / name), len(server.requests)
    assert (len(classic), len(classic.origin.skipped)) == (6, corrupt)
    assert evaluate(classic).rows["baseline"].map > 75
    revisited = fetch(f"r{name}")
    assert (len(revisited), len(server.requests)) == (5, downloaded + 1)
    assert evaluate(revisited).title.startswith("Revisited Medium")


def test_a_broken_download_goes_on_where_it_stopped(server):
    server.faults = ["busy", "cut"]
    assert len(fetch("oxford5k")) == 6
    assert [start for name, start in server.requests if name.startswith("oxbuild")] == [0, 0, 2**20]


def test_nothing_is_unpacked_outside_its_folder(server, tmp_path):
    names = ["../../../up.jpg", str(tmp_path / "absolute.jpg")]
    members = dict.fromkeys(names, b"x") | {"link.jpg": str(tmp_path)}
    server.files["oxbuild_images-v1.tgz"] = archive(members | jpegs("college", "souls_{}.jpg"))
    folder = fetch("oxford5k").album.folder
    assert {path.parent for path in tmp_path.rglob("*.jpg")} == {folder}
    assert not (folder / "link.jpg").exists()


@pytest.mark.parametrize(
    ("content", "message"), [(None, "404"), (b"<html>", "not a whole archive")]
)
def test_a_failed_download_is_explained(server, content, message):
    del server.files["gt_files_170407.tgz"]
    if content:
        server.files["gt_files_170407.tgz"] = content
    with pytest.raises(UserError, match=message):
        fetch("oxford5k")
