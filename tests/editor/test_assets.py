"""Creating, importing, moving and deleting files, and shared materials."""

import codecs
import json
import struct
from pathlib import Path

import pytest
from editor.street import files, png

import footlight as fl
from footlight.core.data import resolved
from footlight.core.fields import Nested
from footlight.editor import asset_commands as assets
from footlight.editor import commands, journal, materials
from footlight.editor.asset_import import import_files
from footlight.editor.effective import own_copy
from footlight.editor.sections import Part
from footlight.editor.tree import CommandError

from support import write


def glb(uri):
    text = json.dumps({"asset": {"version": "2.0"}, "images": [{"uri": uri}]}).encode()
    text += b" " * (-len(text) % 4)
    rest = struct.pack("<I4s", 4, b"BIN\0") + b"\1\2\3\4"
    head = struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text) + len(rest), len(text), b"JSON")
    return head + text + rest


def text(editor, name):
    return (editor.root / name).read_bytes().decode()


LEVEL = """\
# art/wood.png is for the crates
format: 1
entities:
  - name: art/wood.png
    mesh: {material: {texture:   'art/wood.png'}}   # é
  - name: Sign
    text3d: art/wood.png
  - name: Use
    prefab:
      source: box.prefab.yaml
      overrides: {1: {mesh: {material: {texture: &w "ART/Wood.png"}}}}
    scripts: [{path: scripts/spin.py, properties: {picture: wood.png}}]
"""
ART = {
    "art/wood.png": png(),
    "level.scene.yaml": codecs.BOM_UTF8 + LEVEL.replace("\n", "\r\n").encode(),
    "box.prefab.yaml": "entities:\n  - {id: 1, mesh: {material: art/oak.material.yaml}}\n",
    "art/oak.material.yaml": "texture: art/wood.png  # grain\n",
}


def test_a_rename_changes_only_the_names(opened):
    editor = opened(ART)
    before = files(editor.root)
    assets.rename(editor, "art/wood.png", "art/it's é.png")
    wanted = (
        LEVEL.replace("'art/wood.png'", "'art/it''s é.png'")
        .replace("ART/Wood.png", "art/it's é.png")
        .replace("picture: wood.png", 'picture: "it\'s é.png"')
    )
    assert text(editor, "level.scene.yaml") == "\ufeff" + wanted.replace("\n", "\r\n")
    assert text(editor, "art/oak.material.yaml") == 'texture: "art/it\'s é.png"  # grain\n'
    assert not editor.dirty
    editor.undo()
    assert files(editor.root) == before


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("m/a.gltf", '{"images": [{"uri": "../art/wood.png"}]}', "../new/big%20oak.png"),
        ("m/a.mtl", "newmtl a\r\nmap_Kd -s 2 2 ../art/wood.png\r\n", "../new/big oak.png"),
        ("m/a.tsx", '<tileset><image source="../art/wood.png"/></tileset>', "../new/big oak.png"),
        ("m/a.tmj", '{"tilesets": [{"image": "../art/wood.png"}]}', "../new/big oak.png"),
        (
            "m/a.dae",
            "<image><init_from>../art/wood.png</init_from></image>",
            "../new/big%20oak.png",
        ),
        ("m/a.material.xml", '<Sampler name="a" map="art/wood.png"/>', "new/big oak.png"),
        ("m/a.material.json", '{"value": "art/wood.png"}', "new/big oak.png"),
        ("m/a.material", "texture_unit {\n texture art/wood.png 2d\n}", '"new/big oak.png"'),
    ],
)
def test_other_formats_keep_their_references(opened, name, old, new):
    editor = opened({"art/wood.png": png(), name: old.encode()})
    assets.rename(editor, "art/wood.png", "new/big oak.png")
    written = "../art/wood.png" if ".." in old else "art/wood.png"
    assert text(editor, name) == old.replace(written, new)


def test_a_drawn_scene_looks_the_same_after_a_rename(opened):
    editor = opened(ART)
    commands.apply_material(editor, 3, "art/oak.material.yaml")
    before = editor.editing.render(32, 24)
    editor.tick()
    assets.rename(editor, "art/wood.png", "oak.png")
    assert (editor.editing.render(32, 24) == before).all()
    editor.tick()
    assert editor.diagnostics == []


def test_a_file_that_moves_keeps_what_it_names(opened):
    editor = opened({"m/a.glb": glb("t/a.png"), "m/t/a.png": png()})
    assets.rename(editor, "m/a.glb", "x/y/a.glb")
    data = (editor.root / "x/y/a.glb").read_bytes()
    _, _, total, length, _ = struct.unpack_from("<4sIII4s", data)
    assert total == len(data) and length % 4 == 0 and data.endswith(b"BIN\0\1\2\3\4")
    assert json.loads(data[20 : 20 + length])["images"] == [{"uri": "../../m/t/a.png"}]
    editor.undo()
    assets.rename(editor, "m", "models")
    assert (editor.root / "models/a.glb").read_bytes() == glb("t/a.png")


def test_a_bare_name_is_made_whole_before_it_becomes_ambiguous(opened, tmp_path):
    editor = opened({"art/wood.png": png(), "a.material.yaml": "texture: wood.png\n"})
    write(tmp_path, {"wood.png": png("blue")})
    import_files(editor, [tmp_path / "wood.png"])
    assert text(editor, "a.material.yaml") == "texture: art/wood.png\n"


def test_the_project_file_and_tabs_follow_scenes_and_scripts(editor):
    commands.create(editor, "Unsaved", {})
    assets.rename(editor, "main.scene.yaml", "levels/first.scene.yaml")
    assets.rename(editor, "scripts", "code")
    assert 'scene = "first.scene.yaml"' in text(editor, "footlight.toml")
    assert editor.name == "levels/first.scene.yaml" and editor.dirty and not editor.changed_on_disk
    assert "code/spin.py" in (saved := text(editor, editor.name)) and "Unsaved" not in saved
    assert editor.diagnostics == []
    editor.save()
    assert "scripts/" not in (saved := text(editor, editor.name)) and "Unsaved" in saved
    editor.play()
    editor.advance(1 / 60)
    assert editor.diagnostics == []


def test_a_module_and_its_draft_follow(opened):
    editor = opened(
        {
            "scripts/player.py": "import footlight as fl\nclass Player(fl.Mesh):\n speed: int\n score: int"
        }
    )
    draft = editor.texts.open("properties.py")
    draft.text += "# draft\n"
    assets.rename(editor, "properties.py", "kinds.py")
    assert 'modules = ["kinds.py"]' in text(editor, "footlight.toml")
    assert editor.diagnostics == [] and "pick" in editor.property_types()
    draft.save()
    assert text(editor, "kinds.py").endswith("# draft\n")
    editor.undo()
    assert draft.name == "properties.py" and editor.diagnostics == []


@pytest.mark.parametrize(("old", "new"), [("a.glsl", "lib/b.glsl"), ("s/a.glsl", "s/lib/b.glsl")])
@pytest.mark.parametrize("user", ["s/use.glsl", "s/use.gs", "s/use.inc"])
def test_an_include_keeps_its_starting_point(opened, user, old, new):
    editor = opened({"s/a.glsl": "", user: f'#include "{old}"\n'})
    assets.rename(editor, "s/a.glsl", "s/lib/b.glsl")
    assert text(editor, user) == f'#include "{new}"\n'


def test_what_cannot_be_rewritten_is_listed(opened):
    script = '# "art/wood.png"\nimport helper\nA = "art/wood.png"\nB = f"art/{n}.png"\n'
    editor = opened(
        {**ART, "game.py": script, "helper.py": "", "a.lua": "-- 'wood.png'\nx = 'wood.png'"}
    )

    def listed(moves):
        return {(r.where.file, r.where.line) for r in assets.consequences(editor, moves).broken}

    moved = listed(assets.moves_into(editor, ["art/wood.png"], "other"))
    assert moved == {("game.py", 3), ("game.py", 4), ("level.scene.yaml", 7)}
    assert listed(assets.renames(editor, "helper.py", "aid.py")) == {("game.py", 2)}
    deleted = listed(assets.deletions(editor, ["art"]))
    assert {("a.lua", 2), ("box.prefab.yaml", 2), ("level.scene.yaml", 5)} <= deleted
    assert not any(name.startswith("art/") for name, _ in deleted)


def test_unsaved_references_are_listed_before_a_delete(opened):
    editor = opened({"a.png": png()})
    commands.apply_material(editor, 3, {"texture": "a.png"})
    [reference] = assets.consequences(editor, assets.deletions(editor, ["a.png"])).broken
    assert reference.where.file == "main.scene.yaml"


def test_deleting_loses_nothing(opened):
    editor = opened(ART)
    before = files(editor.root)
    assets.delete(editor, "art", "art/wood.png")
    [kept] = editor.root.glob(".footlight/trash/*/art/wood.png")
    assert kept.read_bytes() == png() and not (editor.root / "art").exists()
    write(editor.root, {"art": "in the way"})
    with pytest.raises(CommandError, match="exists already"):
        editor.undo()
    (editor.root / "art").unlink()
    editor.undo()
    assert files(editor.root) == before


def test_undoing_a_rename_keeps_what_was_saved_since(opened):
    editor = opened(ART)
    first = editor.tab
    assets.rename(editor, "art/wood.png", "art/oak.png")
    editor.open(Path("level.scene.yaml"))
    commands.create(editor, "Later", {"sprite3d": "art/oak.png"})
    editor.save()
    editor.switch(first)
    editor.undo()
    saved = text(editor, "level.scene.yaml")
    assert "Later" in saved and "oak.png" not in saved
    assert not any(tab.dirty or tab.changed_on_disk for tab in editor.tabs)


@pytest.mark.parametrize("failing", range(5))
def test_a_failure_at_any_step_changes_nothing(opened, monkeypatch, failing):
    editor, calls = opened(ART), iter(range(100))
    before = files(editor.root)

    def unreliable(function):
        def call(*arguments):
            if next(calls) == failing:
                raise OSError("The disk is full")
            function(*arguments)

        return call

    for name in "write_atomically", "_move":
        monkeypatch.setattr(journal, name, unreliable(getattr(journal, name)))
    with pytest.raises(OSError, match="full"):
        assets.move(editor, "Move", assets.moves_into(editor, ["art/wood.png", "scripts"], "a/b"))
    assert files(editor.root) == before and not editor.to_undo.done


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("art/wood.png", "../wood.png", "within the project"),
        ("art/wood.png", "art/wood.jpg", "end in .png"),
        ("art/wood.png", ".hidden/wood.png", "dot"),
        ("art/wood.png", "a#b.png", "'#'"),
        ("art/wood.png", "nul.png", "reserved"),
        ("art/wood.png", "footlight.toml/a.png", "not a folder"),
        ("level.scene.yaml", "MAIN.scene.yaml", "exists"),
        ("art", "art/inner", "itself"),
        ("footlight.toml", "other.toml", "must stay"),
        ("../game", "other", "no file"),
    ],
)
def test_refused_names(opened, old, new, cause):
    with pytest.raises(CommandError, match=cause):
        assets.rename(opened(ART), old, new)


def test_each_new_kind_is_sound_and_can_be_undone(editor):
    before = files(editor.root)
    made = {
        kind: assets.create(editor, kind, f"new/{kind[0]}{len(kind)}") for kind in assets.NEW_KINDS
    }
    materials.change(editor, made["Material"], "hook", made["Shader"])
    scripts = [made["Python Script"], made["Lua Script"]]
    use = {"mesh": {"material": made["Material"]}, "prefab": made["Prefab"], "scripts": scripts}
    commands.create(editor, "Use", use)
    editor.editing.render(8, 8)
    assert editor.diagnostics == []
    with pytest.raises(CommandError, match="exists"):
        assets.create(editor, "Scene", made["Scene"])
    while editor.to_undo.done:
        editor.undo()
    assert files(editor.root) == before


def test_undo_spares_a_new_file_that_has_been_edited_or_saved_into_a_scene(editor):
    scene, prefab = (assets.create(editor, kind, "a") for kind in ("Scene", "Prefab"))
    write(editor.root, {scene: f"entities: [{{prefab: {prefab}}}]"})
    editor.undo()
    editor.undo()
    assert (editor.root / scene).exists() and (editor.root / prefab).exists()


MODEL = {
    "in/models/hut.obj": "mtllib hut.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl a\nf 1 2 3\n",
    "in/models/hut.mtl": "newmtl a\nmap_Kd ../skins/Wood.PNG\nmap_Ke C:\\me\\glow.png\nbump ../key.pem\n",
    "in/skins/wood.png": png("blue"),
    "in/models/glow.png": png("green"),
    "in/key.pem": "secret",
}


def test_an_import_brings_what_a_model_needs_and_overwrites_nothing(opened, tmp_path):
    editor = opened(ART)
    before = files(editor.root)
    write(tmp_path, MODEL)
    assert import_files(editor, [tmp_path / "in/models/hut.obj"], "art") == ["art/hut.obj"]
    added = files(editor.root).keys() - before.keys()
    assert added == {"art/hut.obj", "art/hut.mtl", "art/wood_2.png", "art/glow.png"}
    assert "map_Kd wood_2.png\nmap_Ke glow.png\n" in text(editor, "art/hut.mtl")
    import_files(editor, [tmp_path / "in/models/hut.obj"], "art")
    assert len(editor.project_history.done) == 1
    editor.undo()
    assert files(editor.root) == before
    editor.redo()
    assert files(editor.root).keys() - before.keys() == added


def test_a_binary_model_brings_its_images(editor, tmp_path):
    fbx = b"Kaydara FBX Binary  \0S\x13\0\0\0C:\\art\\old wood.png\xff\1"
    write(tmp_path, {"a.fbx": fbx, "textures/old wood.png": png()})
    import_files(editor, [tmp_path / "a.fbx"])
    assert (editor.root / "textures/old wood.png").exists()
    moves = assets.renames(editor, "textures/old wood.png", "new.png")
    assert [each.where.file for each in assets.consequences(editor, moves).broken] == ["a.fbx"]


def test_importing_a_folder(editor, tmp_path):
    write(
        tmp_path,
        {"scripts/a.gltf": '{"uri": "b%20c.bin", "uri": "gone.bin"}', "scripts/b c.bin": ""},
    )
    assert import_files(editor, [tmp_path / "scripts"]) == ["scripts_2"]
    assert (editor.root / "scripts_2/b c.bin").exists() and "gone.bin" in editor.notice
    with pytest.raises(CommandError, match="holds this project"):
        import_files(editor, [tmp_path])


def test_a_shared_material_looks_the_same_and_follows_its_file(editor):
    commands.apply_material(editor, 3, {"color": "red", "roughness": 0.9})
    own = editor.editing.render(32, 24)
    name = materials.share(editor, Part("mesh"), "material", "materials/clay")
    assert resolved(editor.tree.components(3))["mesh"]["material"] == name
    assert (editor.editing.render(32, 24) == own).all()
    assert own_copy(editor, name, Nested(fl.Material)).roughness == 0.9
    for blue in 0.5, 1:
        materials.change(editor, name, "color", (0, 0, blue), merge="drag")
    red, _, blue = editor.editing.render(32, 24)[15, 10, :3]
    assert blue > 2 * int(red)
    editor.undo()
    assert (editor.editing.render(32, 24) == own).all()
    editor.undo()
    assert not (editor.root / name).exists()


def test_editing_a_material_keeps_its_layout_and_faults_name_their_line(opened):
    written = b"# Bricks\r\ncolor:  gold  # warm\r\nroughness: 0.50\r\nshiny: 3\r\n"
    editor = opened({"a.material.yaml": written})
    commands.apply_material(editor, 3, "a.material.yaml")
    editor.editing.render(8, 8)
    assert [(fault.file, fault.line) for fault in editor.diagnostics] == [("a.material.yaml", 4)]
    materials.change(editor, "a.material.yaml", "roughness", 0.25)
    assert text(editor, "a.material.yaml") == written.decode().replace("0.50", "0.25")
    write(editor.root, {"a.material.yaml": "color: blue\n"})
    editor.undo()
    assert text(editor, "a.material.yaml") == "color: blue\n"


def test_a_deleted_prefab_is_no_longer_drawn(opened):
    editor = opened(ART)
    use = commands.create(editor, "Box", {"prefab": "box.prefab.yaml"})
    assets.delete(editor, "box.prefab.yaml")
    assert not editor.tree.children(use)
    editor.undo()
    assert editor.tree.children(use) and editor.diagnostics == []


def test_a_tab_that_is_opened_after_a_move_follows_its_undo_and_redo(opened):
    editor = opened(ART)
    assets.rename(editor, "art/wood.png", "art/oak.png")
    renamed = (tab := editor.open(Path("level.scene.yaml"))).document.text()
    for go, wanted in (editor.undo, LEVEL), (editor.undo, LEVEL), (editor.redo, renamed):
        go()
        assert tab.document.text() == wanted and not tab.dirty


def test_no_tab_can_redo_the_references_of_a_move_that_cannot_be_redone(opened):
    editor = opened(ART)
    main, level = editor.tab, editor.open(Path("level.scene.yaml"))
    assets.rename(editor, "art/wood.png", "art/oak.png")
    editor.undo()
    editor.switch(main)
    commands.create(editor, "Other", {})
    editor.switch(level)
    editor.redo()
    assert level.document.text() == LEVEL


def test_a_sprites_fault_goes_once_with_its_cause(opened):
    editor = opened(ART)
    commands.create(editor, "Sign", {"sprite3d": {"source": "art/wood.png", "columns": 3}})
    assert [fault.code for fault in editor.diagnostics] == ["bad-value"]
    editor.undo()
    assert editor.diagnostics == []
