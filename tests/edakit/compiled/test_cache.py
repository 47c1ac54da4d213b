"""Kernels on disk, each launch in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import edakit
from edakit.compiled import cache_key, disk, kernel, kernels

HEADER = "import os\nimport numpy as np\nfrom edakit.compiled import inner, kernel\n"
CALLEES = {
    "code": "@kernel\ndef one(): return {}",
    "pair": "PAIR = ({}, 0)\n@inner\ndef one(): return PAIR[0]",
    "table": "TABLE = np.array([{}])\n@kernel\ndef one(): return TABLE[0]",
    "dotted": "from own import limits\n@inner\ndef one(): return limits.LIMIT",
    "setting": "PAIR = (int(os.environ['VALUE']), 0)\n@inner\ndef one(): return PAIR[0]",
}


# Makes edakit take the modules in the folder for its own.
ADOPT = """
from edakit.compiled import cache_key, disk, kernels
for module in (cache_key, disk, kernels):
    module.is_own = lambda name: name.split(".")[0] in ("edakit", "own", "caller", "callee")
"""


def launch(folder, script, is_own=True, **variables):
    root = str(Path(edakit.__file__).parents[1])
    environment = os.environ | {"PYTHONPATH": root} | variables
    command = [sys.executable, "-Bc", ADOPT + script if is_own else script]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).split()


@pytest.fixture(autouse=True)
def _adopt(monkeypatch):
    monkeypatch.setattr(kernels, "is_own", lambda _: True)
    monkeypatch.setattr(disk, "cache_key", lambda _: "key")


def test_a_kernel_is_compiled_again_only_when_what_it_is_built_from_changes(tmp_path):
    (package := tmp_path / "own").mkdir()
    script = f"""
import importlib
for name in {list(CALLEES)}:
    two = importlib.import_module(f"own.calls_{{name}}").two
    print(f"{{two()}}/{{len(two.stats.cache_hits)}}")
"""

    def run(value, unrelated):
        (package / "unrelated.py").write_text(f"OTHER = {unrelated}")
        (package / "__init__.py").write_text("")
        (package / "limits.py").write_text(f"LIMIT = {value}")
        for name, callee in CALLEES.items():
            (package / f"{name}.py").write_text(HEADER + callee.format(value))
            caller = f"from own.{name} import one\n@kernel\ndef two(): return one() + 1"
            (package / f"calls_{name}.py").write_text(HEADER + caller)
        return launch(tmp_path, f"import own.unrelated\n{script}", VALUE=str(value))

    assert run(1, unrelated=1) == ["2/0"] * len(CALLEES)
    assert run(1, unrelated=2) == ["2/1"] * len(CALLEES)
    assert run(10, unrelated=2) == ["11/0"] * len(CALLEES)


def test_a_users_kernel_never_gives_the_answers_of_an_earlier_launch(tmp_path):
    module = """
import enum, types
MODE = os.environ["VALUE"]
Level = enum.IntEnum("Level", {"TOP": int(MODE)})
settings = types.ModuleType("settings")
settings.limit = int(MODE)
@kernel
def by_text(): return 1 if MODE == "1" else 5
@kernel
def by_member(): return Level.TOP.value
@kernel
def by_attribute(): return settings.limit
@kernel
def by_later_array(): return LATER[0]
LATER = np.array([int(MODE)])
"""
    (tmp_path / "mine.py").write_text(HEADER + module)
    script = "from mine import *; print(by_text(), by_member(), by_attribute(), by_later_array())"
    for value in "15":
        assert launch(tmp_path, script, is_own=False, VALUE=value) == [value] * 4


@pytest.mark.parametrize("module", ["mine", "callee"])
def test_a_kernel_follows_an_implementation_that_it_does_not_import(tmp_path, module):
    ours = """
from edakit.compiled import generic
@generic
def size(shape): return 0
@kernel
def first_size(shapes): return size(shapes[0])
"""
    (tmp_path / "own.py").write_text(HEADER + ours)
    script = """
import collections, os, own
from edakit.compiled import implements
Shape, SIZE = collections.namedtuple("Shape", "side"), int(os.environ["VALUE"])
implements(own.size, Shape)(lambda shape: SIZE)
print(own.first_size((Shape(1),)))
"""
    (tmp_path / f"{module}.py").write_text(script)
    for value in "15":
        assert launch(tmp_path, f"import {module}", VALUE=value) == [value]


def test_an_edit_under_a_running_process_leaves_no_old_code_on_disk(tmp_path):
    (tmp_path / "callee.py").write_text(HEADER + CALLEES["code"].format(1))
    (tmp_path / "edited.txt").write_text(HEADER + CALLEES["code"].format(10))
    caller = "from callee import one\n@kernel\ndef two(): return one() + 1"
    (tmp_path / "caller.py").write_text(HEADER + caller)
    edit = "import callee, shutil; shutil.copyfile('edited.txt', 'callee.py'); "
    call = "import caller; print(caller.two())"
    assert launch(tmp_path, edit + call) + launch(tmp_path, call) == ["2", "11"]


def test_the_clock_leaves_out_compiling_and_loading(tmp_path):
    (tmp_path / "own.py").write_text(HEADER + CALLEES["code"].format(1))
    script = """
from numba.core import event
from edakit.compiled import clock
from own import one

class Reader(event.Listener):
    def on_start(self, _): readings.append(clock())
    def on_end(self, _): readings.append(clock())

readings = []
with event.install_listener("numba:llvm_lock", Reader()):
    one()
print(len(readings) > 1, len(set(readings)), len(one.stats.cache_hits), clock() > readings[0])
"""
    assert launch(tmp_path, script) == ["True", "1", "0", "True"]
    assert launch(tmp_path, script) == ["True", "1", "1", "True"]


def plain():
    return 1


def test_the_users_cache_folder_is_used_and_not_filled(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    for edition in range(6):
        monkeypatch.setattr(disk, "cache_key", lambda _, key=f"key{edition}": key)
        assert kernel(plain)() == 1
    assert len(list(tmp_path.rglob("key?"))) == disk.MAX_EDITIONS
    assert list(tmp_path.rglob("key5"))


def double(number):
    return 2 * number


def test_writers_of_other_types_and_processors_never_share_a_file(tmp_path, monkeypatch):
    """Each writes into an empty folder, as it would if all wrote in the same instant."""
    codegen = type(numba.core.registry.cpu_target.target_context.codegen())
    names = []
    for index, (number, processor) in enumerate([(1, "one"), (1.5, "one"), (1, "other")]):
        monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / str(index)))
        monkeypatch.setattr(codegen, "magic_tuple", lambda _, name=processor: name)
        assert kernel(double)(number) == 2 * number
        names += [path.name for path in (tmp_path / str(index)).rglob("*") if path.is_file()]
    assert len(set(names)) == len(names) == 3


def test_a_damaged_file_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    kernel(double)(1)
    (file,) = tmp_path.rglob("*.nbc")
    file.write_bytes(file.read_bytes()[:100])
    for hits in (0, 1):
        compiled = kernel(double)
        assert (compiled(4), len(compiled.stats.cache_hits)) == (8, hits)


def test_code_is_read_from_any_folder_and_written_to_the_first_that_takes_it(tmp_path, monkeypatch):
    (blocked := tmp_path / "a file").touch()
    for folders, hits in [
        ([blocked / "key"], 0),
        ([blocked / "key", tmp_path / "home" / "key"], 0),
        ([tmp_path / "empty" / "key", tmp_path / "home" / "key"], 1),
    ]:
        monkeypatch.setattr(disk.DiskCache, "folders", folders)
        compiled = kernel(double)
        assert (compiled(4), len(compiled.stats.cache_hits)) == (8, hits)


@pytest.mark.parametrize("module", ["absent", "builtins"])
def test_a_kernel_with_no_source_file_is_not_kept(module):
    assert cache_key.cache_key(module) is None
