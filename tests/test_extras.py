"""Deep descriptors and the Dask cluster."""

import subprocess
import sys
from importlib.util import find_spec

import pytest
from helpers import PHOTOS, assert_same
from PIL import Image

import qe_demo
from qe_demo import UserError, watching
from qe_demo.search import deep

TINY_MODEL = """
import sys, torch, transformers
torch.manual_seed(0)
config = transformers.Dinov2Config(hidden_size=32, num_hidden_layers=1, num_attention_heads=2)
transformers.Dinov2Model(config).save_pretrained(sys.argv[1])
"""


def test_a_local_model_runs_in_a_process_of_its_own(need, photo_folder, tmp_path):
    need(find_spec("torch") and find_spec("loky"), "the deep extra is not installed")
    subprocess.run([sys.executable, "-c", TINY_MODEL, tmp_path / "model"], check=True)
    qe_demo.index(photo_folder, tmp_path / "out", descriptor=str(tmp_path / "model"))
    (photo_folder / "college/0.webp").unlink()
    collection = qe_demo.index(photo_folder, tmp_path / "out")
    assert collection.index.vectors.shape == (8, 32)

    result = collection.search(photo_folder / "college/1.webp", "baseline")
    assert (collection.names[result.ids[0]], result.scores[0]) == (
        "college/1.webp",
        pytest.approx(1),
    )
    assert (
        collection.search(photo_folder / "college/1.webp", "baseline", box=(0, 0, 99, 99)).scores[0]
        < 0.99
    )
    with pytest.raises(UserError, match="nothing to match"):
        collection.search(Image.new("L", (50, 50), 128))
    with pytest.raises(UserError, match="not asmk, dinov2 or a model that loads"):
        qe_demo.index(photo_folder, tmp_path / "other", descriptor=str(PHOTOS))

    assert "torch" not in sys.modules
    loaded = deep.DeepDescriber.workers().submit(eval, "list(__import__('sys').modules)").result()
    assert "torch" in loaded
    assert "faiss" not in loaded


@pytest.mark.parametrize(
    ("option", "extra"),
    [({"descriptor": "dinov2"}, "deep"), ({"scheduler": "127.0.0.1:1"}, "cluster")],
)
def test_a_missing_extra_gives_the_install_command(
    monkeypatch, photo_folder, tmp_path, option, extra
):
    monkeypatch.setattr(deep, "find_spec", lambda name: None)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UserError, match=rf'pip install "\.\[{extra}\]"'):
        qe_demo.index(photo_folder, tmp_path / "out", **option)


def test_a_cluster_that_loses_a_worker_builds_the_same_collection(need, photo_folder, tmp_path):
    need(find_spec("distributed"), "the cluster extra is not installed")
    import psutil
    from distributed import LocalCluster

    for path in sorted(PHOTOS.glob("eiffel*")):
        (photo_folder / path.name).write_bytes(path.read_bytes())
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with LocalCluster(dashboard_address="127.0.0.1:0", **settings) as cluster:
        victim = psutil.Process(next(iter(cluster.workers.values())).pid)
        with watching(lambda *step: step[:2] == ("Describing photos", 5) and victim.kill()):
            remote = qe_demo.index(
                photo_folder, tmp_path / "remote", scheduler=cluster.scheduler_address
            )
        assert not victim.is_running()
        assert cluster.scheduler.n_tasks >= len(remote)
    assert_same(remote, qe_demo.index(photo_folder, tmp_path / "local"))
