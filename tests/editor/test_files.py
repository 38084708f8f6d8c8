"""The editor replaces a file only with a later version of it."""

import json
from contextlib import suppress

import pytest
from click.testing import CliRunner

from footlight.cli import footlight
from footlight.editor import commands, scripts
from footlight.editor.session import Editor
from footlight.editor.tree import ChangedOnDisk, CommandError

from support import needs_symlinks, write

CASTLE = "# Keep the gate shut.\nentities:\n- {name: Castle}\n"
PULLED = CASTLE + "# From a friend.\n- {name: Pulled}\n"


@pytest.fixture
def scene(project):
    return write(project, {"main.scene.yaml": CASTLE}) / "main.scene.yaml"


def crash(project, name="Mine"):
    with suppress(RuntimeError), Editor(project) as editor:
        commands.create(editor, name, {})
        raise RuntimeError("a crash")


def test_recovered_work_does_not_replace_newer_work_and_is_kept_until_saved(project, scene):
    crash(project)
    scene.write_text(PULLED, "utf-8")
    for _ in range(2):
        with Editor(project) as editor:
            [recovery] = editor.leftovers
            editor.restore(recovery)
            editor.reload()
            assert editor.changed_on_disk and "Mine" in editor.document.text()
            with pytest.raises(ChangedOnDisk):
                editor.save()
    with Editor(project) as editor:
        editor.restore(editor.leftovers[0])
        editor.save(project / "mine.scene.yaml")
        commands.create(editor, "Dropped", {})
    assert scene.read_text("utf-8") == PULLED and "Mine" in (project / "mine.scene.yaml").read_text(
        "utf-8"
    )
    assert not list(project.glob(".footlight/recovery-*"))


def test_work_on_a_scene_with_no_file_does_not_replace_one_made_since(project, scene, opened):
    scene.unlink()
    crash(project)
    editor = opened({"main.scene.yaml": PULLED})
    editor.restore(editor.leftovers[0])
    with pytest.raises(ChangedOnDisk):
        editor.save()


def test_work_that_does_not_say_which_version_it_is_of_asks_first(project, scene, opened):
    header = json.dumps({"scene": scene.name, "drafts": {}})
    editor = opened({".footlight/recovery-0.yaml": f"# Unsaved work: {header}\nentities: []"})
    editor.restore(editor.leftovers[0])
    with pytest.raises(ChangedOnDisk):
        editor.save()


def test_undoing_a_recovery_returns_to_the_file_as_it_is(project, scene, opened):
    crash(project)
    editor = opened({"main.scene.yaml": PULLED})
    editor.restore(editor.leftovers[0])
    editor.undo()
    editor.save()
    assert scene.read_text("utf-8") == PULLED and not editor.changed_on_disk
    editor.redo()
    with pytest.raises(ChangedOnDisk):
        editor.save()


def test_a_recovery_with_no_conflict_saves_and_undoes_without_a_question(project, scene, opened):
    crash(project)
    (editor := opened()).restore(editor.leftovers[0])
    editor.save()
    assert "Mine" in scene.read_text("utf-8")
    editor.undo()
    editor.save()
    assert scene.read_text("utf-8") == CASTLE


def test_one_recovery_does_not_replace_another(project, scene, opened):
    crash(project, "First")
    crash(project, "Second")
    (editor := opened()).restore(editor.leftovers[0])
    with pytest.raises(CommandError, match="Save first"):
        editor.restore(editor.leftovers[0])
    assert len(list(project.glob(".footlight/recovery-*.yaml"))) == 2


def test_undoing_past_a_reload_does_not_replace_the_newer_file(scene, editor):
    scene.write_text(PULLED, "utf-8")
    editor.reload()
    editor.undo()
    assert editor.changed_on_disk
    with pytest.raises(ChangedOnDisk):
        editor.save()
    editor.redo()
    editor.save()
    assert scene.read_text("utf-8") == PULLED


def test_read_only_files_are_not_saved_over_and_the_work_stays(scene, editor):
    commands.create(editor, "Mine", {})
    (script := editor.texts.open("scripts/spin.py")).text = "# Mine"
    for path, save in (scene, editor.save), (script.path, script.save):
        path.chmod(0o444)
        with pytest.raises(PermissionError, match="read-only"):
            save(overwrite=True)
        assert "Mine" not in path.read_text("utf-8")
    assert editor.dirty and script.dirty


def test_redo_does_not_put_another_file_in_place_of_a_prefab(editor):
    editor.select([5])
    file = editor.root / commands.make_prefab(editor, "Coins")
    editor.undo()
    file.parent.mkdir()
    file.write_text(CASTLE, "utf-8")
    with pytest.raises(CommandError, match="exists now"):
        editor.redo()
    assert file.read_text("utf-8") == CASTLE and editor.tree.children(5)


def test_undo_and_redo_leave_a_script_that_was_edited(editor):
    editor.select([4])
    file = editor.root / scripts.new_script(editor, "lua", "Mine")[0]
    file.write_text("return {}")
    for go in editor.undo, editor.redo, editor.undo:
        go()
        assert file.read_text("utf-8") == "return {}"


@pytest.mark.parametrize("name", ["Coins", pytest.param("Link", marks=needs_symlinks)])
def test_a_prefab_takes_no_name_that_is_there_in_another_case_or_as_a_link(opened, name):
    editor = opened({"prefabs/coins.prefab.yaml": CASTLE})
    if name == "Link":
        (editor.root / "prefabs/Link.prefab.yaml").symlink_to("nowhere")
    editor.select([5])
    with pytest.raises(CommandError, match="exists already"):
        commands.make_prefab(editor, name)


@pytest.mark.parametrize(
    ("name", "status"),
    [("Main.Scene.yaml", 2), ("scripts", 2), (".gitignore", 0), (".footlight/footlight.lua", 0)],
)
def test_a_new_project_replaces_nothing(tmp_path, name, status):
    write(tmp_path, {name: "mine"})
    assert CliRunner().invoke(footlight, ["new", str(tmp_path)]).exit_code == status
    assert (tmp_path / name).read_text("utf-8") == "mine"
    assert (tmp_path / "footlight.toml").exists() == (status == 0)


def test_faults_follow_their_lines_through_saves_in_the_same_world(opened):
    text = """\
format: 1
entities:
  - name: A
    id: 1
  - name: B
    id: 2
    mesh: lost.obj
    mseh: {}
  - name: C
    id: 3
    light: {intensity: much}
    prefab: lost.prefab.yaml
"""
    editor = opened({"main.scene.yaml": text})
    world = editor.live.world

    def saved_faults():
        editor.save()
        editor.live.world.renderables.resolve()
        with Editor(editor.path) as fresh:
            fresh.live.world.renderables.resolve()
            assert sorted(map(str, editor.diagnostics)) == sorted(map(str, fresh.diagnostics))
        return len(editor.diagnostics)

    editor.select([1])
    for edit in commands.duplicate, commands.duplicate, commands.delete:
        edit(editor)
        assert saved_faults() == 4 and editor.live.world is world
    commands.reparent(editor, [3], 0, before=1)
    assert saved_faults() == 4 and editor.live.world is world
    editor.select([2])
    for edit in commands.delete, Editor.undo, commands.duplicate:
        edit(editor)
        assert saved_faults() >= 2
