import os
import sys
from contextlib import closing
from pathlib import Path

import pytest

from footlight.app import watcher as module
from footlight.app.watcher import Watcher, watching_wanted
from footlight.assets.library import Library

from support import eventually, faults, write

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify and names of any bytes")


@pytest.fixture
def watch(monkeypatch):
    monkeypatch.setattr(module, "RETRY_SECONDS", 0.05)
    return lambda *paths: closing(Watcher(paths))


def settle(watcher):
    assert watcher.changed(30)
    eventually(lambda: not watcher.changed(0.4))


def test_saves_are_seen_in_folders_made_and_renamed_later(tmp_path, watch):
    with watch(tmp_path) as watcher:
        settle(watcher)
        (tmp_path / "new/deep").mkdir(parents=True)
        settle(watcher)
        write(tmp_path, {"new/deep/a.py": "1"})
        settle(watcher)
        (tmp_path / "new").rename(tmp_path / "moved")
        settle(watcher)
        write(tmp_path, {"moved/deep/a.py": "22"})
        assert watcher.changed(30)


@linux
def test_a_name_that_is_not_utf8_does_not_end_watching(tmp_path, watch):
    with watch(tmp_path) as watcher:
        settle(watcher)
        write(tmp_path, {os.fsdecode(b"caf\xe9.txt"): "x"})
        settle(watcher)
        write(tmp_path, {"a.py": "1"})
        assert watcher.changed(30)


@linux
def test_a_folder_that_cannot_be_watched_is_polled(tmp_path, watch):
    write(tmp_path, {os.fsdecode(b"caf\xe9/a.py"): "x"})
    with watch(tmp_path) as watcher:
        assert all(watcher.changed(30) for _ in range(3))


@linux
def test_environments_and_hidden_folders_take_no_watches(tmp_path, watch):
    write(tmp_path, dict.fromkeys([".venv/a/b", "env/pyvenv.cfg", "env/lib/c", "art/d.png"], ""))
    with watch(tmp_path) as watcher:
        settle(watcher)
        held = "".join(
            p.read_text("utf-8") for p in Path("/proc/self/fdinfo").iterdir() if p.exists()
        )
        folders = [p for p in tmp_path.rglob("*") if f" ino:{p.stat().st_ino:x} " in held]
        assert folders == [tmp_path / "art"]


@pytest.mark.parametrize(("setting", "wanted"), [("false", False), ("true", True)])
def test_user_settings_decide_on_watching(tmp_path, setting, wanted):
    write(tmp_path, {"user_settings.json": f'{{"enable_renderer_file_watcher": {setting}}}'})
    (library := Library()).files.add(tmp_path)
    assert watching_wanted(library) is wanted


@pytest.mark.parametrize("text", ["{,", "[" * 10_000, "1" * 10_000], ids=["comma", "deep", "long"])
def test_broken_user_settings_are_reported_and_leave_watching_on(tmp_path, text):
    write(tmp_path, {"user_settings.json": text})
    (library := Library()).files.add(tmp_path)
    assert watching_wanted(library)
    assert faults(library.report) == [("user_settings.json", 1, "syntax")]


def test_watching_begins_again_if_python_fails_to_import_its_library(tmp_path, watch, monkeypatch):
    failures, usual = [SystemError("AST constructor recursion depth mismatch")], Watcher._watch

    def fail_once(watcher, paths):
        if failures:
            raise failures.pop()
        usual(watcher, paths)

    monkeypatch.setattr(Watcher, "_watch", fail_once)
    with watch(tmp_path) as watcher:
        settle(watcher)
        (tmp_path / "a.txt").write_text("a", "utf-8")
        assert watcher.changed(30)
