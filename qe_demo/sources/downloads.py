"""Downloading the Oxford and Paris benchmarks, and unpacking them safely."""

import math
import tarfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import requests
from tenacity import retry, retry_if_exception, stop_after_attempt, wait_exponential

from qe_demo.errors import UserError
from qe_demo.progress import track

VGG = "https://www.robots.ox.ac.uk/~vgg/data"
REVISITED = "http://cmp.felk.cvut.cz/revisitop/data/datasets"
OXFORD = (f"{VGG}/oxbuildings/oxbuild_images-v1.tgz",)
PARIS = (f"{VGG}/parisbuildings/paris_1-v1.tgz", f"{VGG}/parisbuildings/paris_2-v1.tgz")
MEGABYTE = 2**20
MAX_MEMBER_BYTES = 100 * MEGABYTE


@dataclass(frozen=True)
class Dataset:
    city: str  # the classic and the revisited version share their photos
    size: str
    photos: tuple[str, ...]
    truth: str

    @property
    def terms(self) -> str:
        return (
            f"The download is about {self.size}. The photos come from Flickr and belong to their "
            f"owners; Flickr's terms of use and those on the data set's page, "
            f"{self.photos[0].rpartition('/')[0]}/, apply."
        )


DATASETS = {
    "oxford5k": Dataset("oxford", "2 GB", OXFORD, f"{VGG}/oxbuildings/gt_files_170407.tgz"),
    "paris6k": Dataset("paris", "2.5 GB", PARIS, f"{VGG}/parisbuildings/paris_120310.tgz"),
    "roxford5k": Dataset("oxford", "2 GB", OXFORD, f"{REVISITED}/roxford5k/gnd_roxford5k.pkl"),
    "rparis6k": Dataset("paris", "2.5 GB", PARIS, f"{REVISITED}/rparis6k/gnd_rparis6k.pkl"),
}


def dataset_named(name: str) -> Dataset:
    if name not in DATASETS:
        raise UserError(f"There is no benchmark {name!r}. Choose from {', '.join(DATASETS)}.")
    return DATASETS[name]


def download_dataset(dataset: Dataset, folder: Path) -> tuple[Path, Path]:
    """The photo folder and the ground truth. What has already arrived is not fetched again."""
    folder = folder / dataset.city
    if dataset.truth.endswith(".tgz"):
        truth = _unpacked(dataset.truth, folder / "groundtruth", ".txt")
    else:
        truth = _download(dataset.truth, folder)
    for url in dataset.photos:
        _unpacked(url, folder / "photos", ".jpg")
    return folder / "photos", truth


def _unpacked(url: str, target: Path, suffix: str) -> Path:
    finished = target.parent / f"{PurePosixPath(url).name}.unpacked"
    if finished.exists() and target.is_dir():
        return target
    archive = _download(url, target.parent)
    target.mkdir(exist_ok=True)
    try:
        with tarfile.open(archive, "r:gz") as members:
            for member in track(members, f"Unpacking {archive.name}"):
                # Only the last part of a name is used, so no member can land outside the target.
                name = member.name.replace("\\", "/").replace(":", "/").rpartition("/")[2]
                is_wanted = name.endswith(suffix) and member.size <= MAX_MEMBER_BYTES
                if is_wanted and member.isfile() and (content := members.extractfile(member)):
                    (target / name).write_bytes(content.read())
    except (tarfile.TarError, EOFError, zlib.error) as error:
        archive.unlink()
        raise UserError(f"{url} is not a whole archive ({error}). Try again.") from error
    finished.touch()
    archive.unlink()
    return target


def _download(url: str, folder: Path) -> Path:
    path = folder / PurePosixPath(url).name
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{path.name}.part")
        try:
            _continue_download(url, partial)
        except requests.RequestException as error:
            raise UserError(f"Could not download {url}: {error}") from error
        partial.replace(path)
    return path


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError):
        return error.response.status_code >= 500 or error.response.status_code == 429
    return isinstance(error, requests.RequestException)


@retry(
    retry=retry_if_exception(_may_pass),
    stop=stop_after_attempt(5),
    wait=wait_exponential(multiplier=0.5),
    reraise=True,
)
def _continue_download(url: str, partial: Path) -> None:
    have = partial.stat().st_size if partial.exists() else 0
    headers = {"Range": f"bytes={have}-", "Accept-Encoding": "identity"}
    with requests.get(url, headers=headers, stream=True, timeout=30) as response:
        if have and response.status_code == 416:  # nothing is left to fetch
            return
        response.raise_for_status()
        total = math.ceil(int(response.headers.get("Content-Length", 0)) / MEGABYTE)
        stage = f"Downloading {partial.stem}"
        with partial.open("ab" if response.status_code == 206 else "wb") as file:
            file.writelines(track(response.iter_content(MEGABYTE), stage, total, "MB"))
