import unicodedata

import pytest

from qe_demo import UserError
from qe_demo.sources.annotations import read_annotations
from qe_demo.sources.names import NameIndex

NAMES = ["cats/1.jpg", "cats/José.jpg", "dogs/1.jpg", "dogs/a, b.jpg"]
LABELS = dict(zip(NAMES, ["cat", "cat", "dog", "dog"], strict=True))
CLEAN = 'name,label\ncats/1.jpg,cat\ncats/José.jpg,cat\ndogs/1.jpg,dog\n"dogs/a, b.jpg",dog\n'


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return read_annotations(tmp_path / "labels.csv", NAMES)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "".join(f"{name};{label}\n" for name, label in LABELS.items()),
        "".join(f"{label}\t{name}\n" for name, label in LABELS.items()),
        "My pets, 2026\n\n" + CLEAN.replace("cat\n", "cat\n,\n\n"),
        "sep=,\n" + CLEAN,
        CLEAN.replace("name,label", "File Name , LABEL")
        .replace("cats/", "CATS/")
        .replace("jpg", "JPG"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("cats/", "C:\\Users\\me\\cats\\").replace("dogs/", "./dogs/"),
        CLEAN.replace(".jpg", ""),
        unicodedata.normalize("NFD", CLEAN),
        "id,path,class,note\n" + "".join(f'7,"{n}",{label},x\n' for n, label in LABELS.items()),
    ],
)
def test_files_as_people_save_them(read, text):
    assert read(text).labels == LABELS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "names none of the items"),
        ("a.jpg,cat\n", "names none of the items"),
        ("cats/1.jpg,cat,tabby\n", "exactly one column of labels"),
        ("name,label\ncats/1.jpg,cat,tabby\n", "more cells than headings"),
        ("cats/1.jpg,cat\ncats/1.jpg,dog\n", "line 2: 'cats/1.jpg' already has the label 'cat'"),
        ("1.jpg,cat\n", "could be 'cats/1.jpg' or 'dogs/1.jpg'"),
        ('cats/1.jpg,"cat\ndogs/1.jpg,dog\n', "line 1: a quotation mark is not closed"),
    ],
)
def test_ambiguous_files_say_why(read, text, message):
    with pytest.raises(UserError, match=message):
        read(text)


def test_another_encoding_is_named(read):
    with pytest.raises(UserError, match="not UTF-8"):
        read(CLEAN, "cp1252")


def test_labels_ignore_case_and_absent_photos_are_counted(read):
    truth = read("birds/1.jpg,bird\ncats/1.jpg,Cat\ncats/José.jpg,CAT\n").resolve(NAMES, set())
    assert truth.labels.tolist() == [0, 0, -1, -1]
    assert truth.missing == ["birds/1.jpg"]


def test_a_name_in_another_folder_is_another_photo():
    assert NameIndex(["cats/7.jpg"]).find("dogs/7.jpg") is None
