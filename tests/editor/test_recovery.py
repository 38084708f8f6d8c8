"""Wherever the editor is killed, each file is whole and unsaved work is offered again."""

import errno
import io
import os
import random
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from footlight.editor import commands
from footlight.editor.recovery import newest_of_each
from footlight.editor.session import Editor

from support import write

FILES = "a.scene.yaml", "b.prefab.yaml"
DISK_CALLS = {"open", "write", "flush", "fsync", "replace", "unlink", "chmod", "mkdir", "__exit__"}


def scene(version):
    return f"# Kept.\nentities:\n- {{name: v{version}, id: 1}}\n"


def start(folder):
    folder.mkdir(exist_ok=True)
    write(folder, {"footlight.toml": f'scene = "{FILES[0]}"'} | dict.fromkeys(FILES, scene(0)))
    return folder


def version_in(text):
    [version] = [number for number in range(2000) if text == scene(number)]
    return version


def work(editor, saved, secured):
    """Edit, autosave and save two tabs, noting the versions that the user may count on."""
    for version, saving in enumerate([None, FILES[0], FILES[1], None], 1):
        for name in FILES:
            editor.open(Path(name))
            commands.rename(editor, 1, f"v{version}")
        editor.autosave()
        secured.update(dict.fromkeys(FILES, version))
        if saving:
            editor.save(tab=editor.find_tab(Path(saving)))
            saved[saving] = version


def check(folder, saved, secured):
    on_disk = {name: version_in((folder / name).read_text("utf-8")) for name in FILES}
    assert all(on_disk[name] >= version for name, version in saved.items())
    with Editor(folder) as editor:
        for recovery in newest_of_each(editor.leftovers):
            editor.restore(recovery)
        assert not editor.leftovers
        for name in FILES:
            tab = editor.open(Path(name))
            assert version_in(tab.document.text()) >= max(secured.get(name, 0), on_disk[name])
            assert not tab.changed_on_disk
            assert tab.dirty == (tab.document.text() != (folder / name).read_text("utf-8"))


@contextmanager
def before_each_disk_call(action):
    def profile(frame, event, function):
        if event == "c_call" and function.__name__ in DISK_CALLS:
            owner = function.__self__
            if isinstance(owner, io.IOBase) or owner in (sys.modules[os.name], sys.modules["_io"]):
                action()

    sys.setprofile(profile)
    try:
        yield
    finally:
        sys.setprofile(None)


def test_a_kill_at_every_step_of_saving_and_autosaving(tmp_path):
    folder, saved, secured, moments = start(tmp_path / "game"), {}, {}, {}

    def snapshot():
        paths = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
        files = {str(path.relative_to(folder)): path.read_bytes() for path in paths}
        moments[frozenset(files.items())] = dict(saved), dict(secured)

    with Editor(folder) as editor, before_each_disk_call(snapshot):
        work(editor, saved, secured)
    assert len(moments) > 30
    for number, (files, promised) in enumerate(moments.items()):
        check(write(tmp_path / str(number), dict(files)), *promised)


@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_a_full_disk_at_every_step(tmp_path, monkeypatch, call):
    real = getattr(os, call)

    def failing(*arguments):
        nonlocal left
        if (left := left - 1) == -1:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(*arguments)

    monkeypatch.setattr(os, call, failing)
    for step in range(100):
        folder, saved, secured, left = start(tmp_path / str(step)), {}, {}, step
        with suppress(OSError), Editor(folder) as editor:
            work(editor, saved, secured)
        if left >= 0:
            break
        check(folder, saved, secured)
    assert 8 < step < 99


WORKER = f"""
import itertools, pathlib, sys
from footlight.editor import commands
from footlight.editor.session import Editor

editor = Editor(pathlib.Path(sys.argv[1]))
for version, name in zip(range(1, 2000), itertools.cycle({FILES})):
    editor.open(pathlib.Path(name))
    commands.rename(editor, 1, f"v{{version}}")
    editor.autosave()
    print("secured", name, version, flush=True)
    if version % 3 == 0:
        editor.save()
        print("saved", name, version, flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize("lines", random.Random(1).sample(range(3, 40), 2))
def test_a_real_kill(tmp_path, lines):
    command = [sys.executable, "-c", WORKER, start(tmp_path)]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as worker:
        said = [worker.stdout.readline() for _ in range(lines)]
        worker.kill()
        said += worker.stdout.readlines()
    promised = {"saved": {}, "secured": {}}
    for kind, name, version in (line.split() for line in said if line.endswith("\n")):
        promised[kind][name] = int(version)
    assert len(promised["secured"]) == 2
    check(tmp_path, **promised)


def test_new_scenes_and_code_are_recovered_with_the_rest(project, opened):
    with suppress(KeyboardInterrupt), Editor(project) as editor:
        for name in "First", "Second", "Third":
            commands.create(editor, name, {})
            editor.new()
        editor.texts.open("properties.py").text = "# Mine"
        raise KeyboardInterrupt
    editor = opened()
    for recovery in newest_of_each(editor.leftovers):
        editor.restore(recovery)
    last = {tab.document.name(tab.document.children(0)[-1]): tab.name for tab in editor.tabs}
    assert last == {"First": "main.scene.yaml", "Second": "", "Third": ""}
    assert [file.text for file in editor.texts.unsaved()] == ["# Mine"]
