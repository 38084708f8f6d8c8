import subprocess
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from footlight.assets.prefab import Prefab
from footlight.cli import footlight
from footlight.core.diagnostics import ContentError
from footlight.editor import commands, sections, texts
from footlight.editor.asset_index import MAX_THUMBNAIL_BYTES, AssetEntry, AssetIndex
from footlight.editor.sections import Part
from footlight.editor.session import Editor
from footlight.editor.tree import ChangedOnDisk, CommandError
from footlight.scripting.cpp.build import find_compiler

from support import WINDOWS


def test_a_new_project_passes_its_own_test_and_replaces_nothing(tmp_path):
    folder = tmp_path / ("Anne's game é" if WINDOWS else 'my "first" game é')
    assert CliRunner().invoke(footlight, ["new", str(folder)]).exit_code == 0
    assert tomllib.loads((folder / "footlight.toml").read_text("utf-8"))["name"] == folder.name
    namespace = {"__file__": str(folder / "test_game.py")}
    exec((folder / "test_game.py").read_text("utf-8"), namespace)
    namespace["test_walking_right_collects_a_coin"]()
    assert ".footlight" in (folder / ".gitignore").read_text("utf-8")
    assert (folder / ".luarc.json").exists() and (folder / ".footlight/footlight.lua").exists()
    (folder / "main.scene.yaml").unlink()
    again = CliRunner().invoke(footlight, ["new", str(folder)])
    assert again.exit_code == 2 and not (folder / "main.scene.yaml").exists()


def test_the_template_is_saved_as_it_is(editor):
    assert editor.document.text() == editor.path.read_text("utf-8") and not editor.diagnostics


def test_stopping_restores_the_scene_the_selection_and_the_history(editor):
    commands.rename(editor, 3, "Floor")
    editor.select([6])
    text = editor.document.text()
    editor.play()
    editor.engine.input.hold("move", (1, 0))
    for _ in range(40):
        editor.advance(1 / 60)
    assert 6 not in editor.tree and not editor.selection
    assert [line.text for line in editor.output.lines] == ["Score: 1"]
    editor.select([4])
    sections.change(editor, Part("scripts", 0), "speed", 2)
    player = editor.engine.scene.find("Player")
    assert (player.speed, player.score) == (2, 1)
    commands.delete(editor)
    editor.undo()
    assert editor.engine.scene.find("Player").speed == 2
    editor.stop()
    assert editor.document.text() == text and editor.selection == (6,)
    assert editor.engine.scene.find("Player").x == 0
    assert [step.name for step in editor.history.done] == ["Rename"]


def test_a_paused_game_moves_only_by_steps(editor):
    editor.step()
    editor.advance(1.0)
    editor.step()
    assert editor.engine.runtime.frame == 2
    editor.play()
    editor.advance(1 / 60)
    assert editor.engine.runtime.frame == 3


def script(body):
    head = (
        "import sys, footlight as fl\nclass Spin(fl.Object):\n    degrees_per_second: float = 0\n"
    )
    return f"{head}    def on_update(self, dt):\n        {body}\n"


@pytest.mark.parametrize("body", ["self.scene.quit()", "sys.exit()"])
def test_a_game_that_ends_itself_leaves_the_editor_running(opened, body):
    editor = opened({"scripts/spin.py": script(body)})
    editor.step()
    assert editor.game is None


def test_the_panels_follow_a_switch_of_scene(opened):
    files = {"scripts/spin.py": script("self.scene.switch('b.scene.yaml')")}
    editor = opened(files | {"b.scene.yaml": "entities: [{name: Other}]"})
    editor.step()
    assert [editor.tree.name(id) for id in editor.tree.walk()] == ["Other"]


def test_scripts_reload_during_play_and_their_faults_outlast_it(opened):
    editor = opened({"scripts/spin.py": script("print('old')")})
    editor.step()
    (editor.root / "scripts/spin.py").write_text(script("print('new'); 1 / 0"), "utf-8")
    editor.reload()
    editor.step()
    editor.stop()
    assert list(editor.output.lines) == [("old", 3), ("new", 3)]
    assert [str(fault.where) for fault in editor.diagnostics] == ["scripts/spin.py:5"]


def test_a_file_changed_on_disk_is_taken_only_if_nothing_is_unsaved(editor):
    original = editor.path.read_text("utf-8")
    editor.path.write_text(original.replace("Ground", "Floor"), "utf-8")
    editor.reload()
    assert editor.tree.name(3) == "Floor" and not editor.dirty and "on disk" in editor.notice
    commands.rename(editor, 4, "Hero")
    editor.path.write_text(original, "utf-8")
    editor.reload()
    assert editor.changed_on_disk and editor.tree.name(4) == "Hero"
    with pytest.raises(ChangedOnDisk):
        editor.save()
    editor.revert()
    assert editor.document.text() == original
    editor.undo()
    assert editor.tree.name(4) == "Hero" and editor.dirty


def test_a_broken_file_on_disk_leaves_the_scene_until_the_user_decides(editor):
    editor.path.write_text("entities: [")
    editor.reload()
    assert editor.changed_on_disk and len(editor.tree) == 8
    editor.keep_mine()
    assert editor.dirty
    editor.save()
    assert "Player" in editor.path.read_text("utf-8")


def test_saving_elsewhere_asks_before_replacing_and_stays_in_the_project(editor):
    (editor.root / "b.scene.yaml").write_text("entities: []")
    editor.new()
    commands.create(editor, "Only", {})
    for path, problem in [
        (None, "no file yet"),
        (Path("main.scene.yaml"), "open in another tab"),
        (Path("b.scene.yaml"), "exists already"),
        (Path("../out.scene.yaml"), "outside the project"),
        (Path("properties.py"), "not a scene"),
    ]:
        with pytest.raises(CommandError, match=problem):
            editor.save(path)
    editor.save(Path("levels/é 2.scene.yaml"))
    assert editor.name == "levels/é 2.scene.yaml" and not editor.dirty


def test_a_scene_that_cannot_be_read_whole_is_not_opened(editor):
    for data in b"format: 2\n", b"entities: [{name: caf\xe9}]":
        (editor.root / "bad.scene.yaml").write_bytes(data)
        with pytest.raises(ContentError, match=r"bad\.scene\.yaml:1"):
            editor.open(Path("bad.scene.yaml"))
    assert editor.name == "main.scene.yaml"


def test_a_byte_order_mark_and_crlf_change_nothing(opened, editor):
    text = "# é\n" + editor.document.text().replace("id: 3", "id: 3  # ü")
    untidy = opened({"main.scene.yaml": "\ufeff" + text.replace("\n", "\r\n")})
    assert untidy.document.text() == text


def test_faults_point_at_their_lines_after_saving(opened):
    editor = opened({"main.scene.yaml": "entities:\n- id: 1\n  mesh: gone.obj\n  odd: 1"})
    commands.rename(editor, 1, "A line more")
    editor.save()
    editor.live.world.renderables.resolve()
    editor.tick()
    lines = editor.path.read_text("utf-8").split("\n")
    assert sorted(lines[fault.line - 1].split()[0] for fault in editor.diagnostics) == [
        "mesh:",
        "odd:",
    ]


def test_the_fault_of_a_missing_asset_goes_when_another_is_chosen(opened):
    editor = opened({"main.scene.yaml": "entities: [{id: 1, mesh: gone.obj}]"})
    editor.live.world.renderables.resolve()
    assert [fault.code for fault in editor.diagnostics] == ["missing-asset"]
    editor.select([1])
    sections.change(editor, Part("mesh"), "source", "builtin:sphere")
    editor.tick()
    assert not editor.diagnostics


CRASH = """\
import os, pathlib, sys
from footlight.editor import commands, scripts
from footlight.editor.session import Editor
from footlight.scripting.cpp.build import find_compiler

editor = Editor(pathlib.Path(sys.argv[1]))
commands.create(editor, "Unsaved", {})
if sys.argv[2] == "cpp":
    source = editor.root / scripts.new_script(editor, "cpp", "Crash")[1]
    body = "::onUpdate() {"
    # The engine outlives a script's bad pointer, but nothing outlives this.
    ending = source.read_text("utf-8").replace(body, body + "_Exit(70);")
    source.write_text("#include <cstdlib>\\n" + ending)
print(editor.document.text(), end="", flush=True)
editor.tick() if sys.argv[2] == "editing" else editor.step()
os._exit(9)
"""


@pytest.mark.parametrize("moment", ["editing", "playing", "cpp"])
def test_a_crash_loses_nothing(project, opened, moment):
    if moment == "cpp" and not find_compiler():
        pytest.skip("no C++ compiler")
    on_disk = (project / "main.scene.yaml").read_text("utf-8")
    command = [sys.executable, "-c", CRASH, project, moment]
    crashed = subprocess.run(command, capture_output=True, text=True)
    assert crashed.returncode == (70 if moment == "cpp" else 9), crashed.stderr
    editor = opened()
    [recovery] = editor.leftovers
    editor.restore(recovery)
    assert editor.document.text() == crashed.stdout and "Unsaved" in crashed.stdout
    assert editor.dirty and editor.path.read_text("utf-8") == on_disk
    assert len(list(project.glob(".footlight/recovery-*.yaml"))) == 1
    editor.save()
    assert not list(project.glob(".footlight/recovery-*"))


def test_work_is_left_for_recovery_by_an_exception_but_not_by_an_orderly_end(project, opened):
    with Editor(project) as editor:
        commands.create(editor, "Dropped", {})
        editor.autosave()
    with pytest.raises(KeyboardInterrupt), Editor(project) as editor:
        editor.new()
        commands.create(editor, "Kept", {})
        raise KeyboardInterrupt
    with Editor(project) as editor:
        commands.create(editor, "Later work does not replace it", {})
        editor.autosave()
    editor = opened()
    [recovery] = editor.leftovers
    editor.restore(recovery)
    assert editor.path is None and [editor.tree.name(id) for id in editor.tree.walk()] == ["Kept"]


def test_a_text_file_keeps_its_form_and_never_replaces_a_newer_one(tmp_path):
    (path := tmp_path / "a.py").write_bytes(b"\xef\xbb\xbfa\r\nb\r\n")
    (file := texts.TextFile(path, "a.py")).read()
    file.text += "c\n"
    file.save()
    assert path.read_bytes() == b"\xef\xbb\xbfa\r\nb\r\nc\r\n"
    path.write_bytes(b"\xff")
    with pytest.raises(ChangedOnDisk):
        file.save()
    with pytest.raises(CommandError, match="not UTF-8"):
        file.read()


def test_the_asset_index_lists_assets_and_keeps_unused_files_faults_out_of_the_console(opened):
    editor = opened({"broken.gltf": "{", "tri.obj": "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"})
    asset_index = AssetIndex(editor.editing)
    while asset_index.scan(0):
        pass
    assert {"tri.obj", "scripts/spin.py", "builtin:cube"} <= {
        item.name for item in asset_index.items
    }
    (editor.root / "later.lua").write_text("return {}")
    assert asset_index.reload() and not asset_index.scan(60)
    assert "later.lua" in [item.name for item in asset_index.items] and not editor.diagnostics
    asset_index.close()


def test_undo_keeps_the_file_of_a_prefab_that_the_saved_scene_needs(editor):
    editor.select([5])
    file = editor.root / commands.make_prefab(editor, "Coins")
    editor.save()
    editor.undo()
    assert editor.tree.children(5) and "Coin 3" in file.read_text("utf-8")


def test_saving_keeps_the_files_line_endings_and_byte_order_mark(opened, editor):
    data = ("\ufeff" + editor.document.text().replace("\n", "\r\n")).encode()
    untidy = opened({"main.scene.yaml": data})
    commands.rename(untidy, 3, "Floor")
    untidy.save()
    assert untidy.path.read_bytes() == data.replace(b"Ground", b"Floor")


def test_the_work_of_an_editor_that_still_runs_is_not_offered(editor, opened):
    commands.create(editor, "Busy", {})
    editor.autosave()
    assert not opened().leftovers


def test_a_scene_kept_against_a_broken_file_is_recoverable(project, opened):
    with pytest.raises(KeyboardInterrupt), Editor(project) as editor:
        good = editor.path.read_text("utf-8")
        editor.path.write_text("entities: [")
        editor.reload()
        editor.keep_mine()
        raise KeyboardInterrupt
    editor.path.write_text("entities: []")
    assert [recovery.text for recovery in opened().leftovers] == [good]


def test_unsaved_code_is_recovered_and_does_not_replace_a_newer_file(project, opened):
    with pytest.raises(KeyboardInterrupt), Editor(project) as editor:
        for name in "scripts/spin.py", "scripts/player.py", "properties.py":
            editor.texts.open(name).text = f"# {name}"
        commands.rename(editor, 3, "Floor")
        editor.save()
        raise KeyboardInterrupt
    (project / "scripts/player.py").write_text("# newer")
    (project / "properties.py").unlink()
    editor = opened()
    editor.restore(editor.leftovers[0])
    spin, player, gone = editor.texts.unsaved()
    assert not editor.dirty
    for file in spin, gone:
        file.save()
        assert file.path.read_text("utf-8") == f"# {file.name}"
    with pytest.raises(ChangedOnDisk):
        player.save()


def test_the_asset_index_offers_the_meshes_of_a_library_that_places_none(opened):
    corners = '<v x="0" y="0" z="0"/><v x="1" y="0" z="0"/><v x="0" y="1" z="0"/>'
    mesh = f'<plugin>genmeshfact</plugin><params>{corners}<t v1="0" v2="1" v3="2"/></params>'
    editor = opened({"gems.xml": f'<library><meshfact name="ruby">{mesh}</meshfact></library>'})
    asset_index = AssetIndex(editor.editing)
    asset_index.scan(60)
    assert [item.name for item in asset_index.top_level() if "gems" in item.name] == [
        "gems.xml#ruby"
    ]
    asset_index.close()


def test_a_large_scene_gets_no_thumbnail_also_through_its_prefabs(opened):
    rock = f"# {'x' * (MAX_THUMBNAIL_BYTES // 10)}\nentities: [{{mesh: {{}}}}]"
    uses = {f"{n}.scene.yaml": f"entities: [{'{prefab: a.prefab.yaml}, ' * n}]" for n in (2, 11)}
    editor = opened(
        uses | {"a.prefab.yaml": rock, "b.scene.yaml": "entities: [{prefab: b.scene.yaml}]"}
    )
    with closing(AssetIndex(editor.editing)) as asset_index:
        names = *uses, "b.scene.yaml"
        pictures = [asset_index.thumbnail(AssetEntry(Prefab, name), 8) for name in names]
    assert [picture is not None for picture in pictures] == [True, False, True]
