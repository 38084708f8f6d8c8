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
from editor import street
from editor.street import choose, find

from footlight.editor import applying, commands, materials, sections
from footlight.editor import asset_commands as assets
from footlight.editor.project_settings import SettingsDraft
from footlight.editor.recovery import newest_of_each
from footlight.editor.session import Editor

from support import write

FILES = "a.scene.yaml", "b.prefab.yaml"
DISK_CALLS = {"open", "write", "flush", "fsync", "__exit__"}
DISK_CALLS |= {"replace", "rename", "unlink", "chmod", "mkdir", "rmdir"}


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


def left_by_kills(folder, work, promised=tuple):
    """Yield a copy of a project as it is before each disk call, and what was promised by then."""
    moments = {}

    def snapshot():
        paths = (p for p in folder.rglob("*") if p.is_file() and p.suffix != ".lock")
        held = {str(path.relative_to(folder)): path.read_bytes() for path in paths}
        moments[frozenset(held.items())] = promised()

    with before_each_disk_call(snapshot):
        work()
    snapshot()
    for number, (held, promise) in enumerate(moments.items()):
        yield write(folder.with_name(str(number)), dict(held)), promise


def test_a_kill_at_every_step_of_saving_and_autosaving(tmp_path):
    folder, saved, secured = start(tmp_path / "game"), {}, {}
    with Editor(folder) as editor:
        moments = [
            *left_by_kills(
                folder, lambda: work(editor, saved, secured), lambda: (dict(saved), dict(secured))
            )
        ]
    assert len(moments) > 30
    for copy, promised in moments:
        check(copy, *promised)


def apply_a_color(editor):
    choose(editor, "Door")
    sections.change(editor, sections.Part("mesh"), "color", "blue")
    return lambda: applying.apply_all(editor, 2)


def change_settings(editor):
    (draft := SettingsDraft(editor.root)).bind("jump", "k")
    return lambda: draft.save(editor)


def undo_a_move(editor):
    assets.rename(editor, "lamp.prefab.yaml", "a/light.prefab.yaml")
    return editor.undo


def save_a_reordered_prefab(editor):
    editor.open(Path("house.prefab.yaml"))
    commands.rename(editor, find(editor, "Walls"), "Sides")
    return editor.save


def command(function, *arguments):
    return lambda editor: lambda: function(editor, *arguments)


def move_several(editor):
    names = "main.scene.yaml", "switch.py", "art"
    return lambda: assets.move(editor, "Move", assets.moves_into(editor, names, "a/b"))


CHANGES = {
    "move": move_several,
    "undo": undo_a_move,
    "delete": command(assets.delete, "art", "lamp.prefab.yaml"),
    "new": command(assets.create, "C++ Script", "code/Door"),
    "apply": apply_a_color,
    "material": command(materials.change, "art/oak.material.yaml", "roughness", 0.25),
    "settings": change_settings,
    "prefab": save_a_reordered_prefab,
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_kill_leaves_all_of_a_change_or_none_and_the_unsaved_work_to_match(opened, change):
    use = "{source: house.prefab.yaml, overrides: {Walls/Bell: {name: Gong}}}"
    editor = opened(
        street.FILES
        | {
            "main.scene.yaml": f"{street.STREET}  - {{prefab: {use}, sprite3d: art/wood.png}}\n",
            "art/wood.png": street.png(),
            "art/oak.material.yaml": "texture: art/wood.png\n",
        }
    )
    commands.rename(editor, 1, "Unsaved")
    action = CHANGES[change](editor)
    editor.autosave()

    def saved(root):
        found = street.files(root).items()
        return {name: data for name, data in found if data and not name.endswith(".tmp")}

    before, name, text = saved(editor.root), editor.tabs[0].name, editor.tabs[0].document.text()
    copies = [copy for copy, _ in left_by_kills(editor.root, action)]
    after, ends = saved(editor.root), set()
    assert after != before
    for copy in copies:
        with Editor(copy) as again:
            found = saved(copy)
            assert found in (before, after)
            ends.add(found == after)
            for recovery in newest_of_each(again.leftovers):
                again.restore(recovery)
            tab = again.find_tab(Path(editor.tabs[0].name if found == after else name))
            # An override that was being applied may stay, with the value that the prefab has.
            texts = [editor.tabs[0].document.text()] if found == after else [text]
            assert tab.document.text() in texts + [text] * (change == "apply")
            assert not any(each.changed_on_disk for each in again.tabs)
    assert ends == {False, True}


def test_mending_a_killed_move_spares_a_file_that_was_edited_since(opened):
    editor = opened(street.FILES)
    kills = left_by_kills(editor.root, lambda: assets.rename(editor, "switch.py", "lever.py"))
    copy = next(copy for copy, _ in kills if (copy / "lever.py").exists())
    write(copy, {"lamp.prefab.yaml": "entities: []"})
    with Editor(copy) as again:
        assert "taken back" in again.notice and (copy / "switch.py").exists()
    assert (copy / "lamp.prefab.yaml").read_text("utf-8") == "entities: []"
    assert (copy / "main.scene.yaml").read_text("utf-8") == street.STREET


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
    arguments = [sys.executable, "-c", WORKER, start(tmp_path)]
    with subprocess.Popen(arguments, stdin=-1, stdout=-1, text=True) as worker:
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
