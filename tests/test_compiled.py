import errno
import importlib.util
import sys

import pytest
from numba import config
from numba.core.caching import IndexDataCacheFile

LOOP = """
from qe_demo.compiled import compiled

@compiled
def successor(number):
    return number + 1
"""
LARGEST = 2**63 - 1  # only machine code wraps around here


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Imports the loop anew, as the next process would."""
    monkeypatch.setattr(config, "CACHE_DIR", "")
    (tmp_path / "loop.py").write_text(LOOP)

    def successor():
        spec = importlib.util.spec_from_file_location("loop", tmp_path / "loop.py")
        monkeypatch.setitem(sys.modules, "loop", importlib.util.module_from_spec(spec))
        spec.loader.exec_module(sys.modules["loop"])
        return sys.modules["loop"].successor

    return successor


def test_a_read_only_install_without_a_home_still_compiles(load, tmp_path, monkeypatch):
    # Unlike permissions, a file in a folder's place also stops an administrator.
    (tmp_path / "__pycache__").touch()
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "__pycache__"))
    assert load()(LARGEST) == -(2**63)


def test_a_full_disk_still_compiles(load, monkeypatch):
    def save(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "save", save)
    assert load()(LARGEST) == -(2**63)


@pytest.mark.parametrize("length", [0, 40])
def test_machine_code_is_stored_and_damage_to_it_is_survived(load, tmp_path, length):
    assert load()(1) == 2
    [stored] = tmp_path.glob("__pycache__/*.nbc")
    stored.write_bytes(stored.read_bytes()[:length])
    assert load()(LARGEST) == -(2**63)


def test_stored_code_is_not_used_once_a_loop_that_it_calls_has_changed(load, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    outer = LOOP.replace("number + 1", "step(number)") + "\nfrom inner import step\n"
    (tmp_path / "loop.py").write_text(outer)
    for step in (1, 20):
        inner = LOOP.replace("successor", "step").replace("+ 1", f"+ {step}")
        (tmp_path / "inner.py").write_text(inner)
        assert load()(1) == 1 + step
        del sys.modules["inner"]
