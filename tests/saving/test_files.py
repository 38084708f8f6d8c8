"""Which file a name means, and what `Scene.save` may replace."""

import codecs
import re
import shutil

import pytest
from saved_games import SLOT

import footlight as fl

from support import faults, write

HERO = {"main.scene.yaml": "entities: [{name: Hero, transform: {}}]"}
CASTLE = """\
# Keep the gate shut.
environment: {background: navy}
entities:
- name: Castle  # The old one.
  mesh: keep.glb
  light: {color: tan, range: 10.0}

# Behind it.
- {name: Moat, transform: {scale: 2}}
"""


@pytest.mark.parametrize(
    "name",
    [
        "slot.scene.yaml",
        "saves/one.scene.yaml",
        "slot.sav",
        "../beside.scene.yaml",
        "main.scene.yaml",
    ],
)
def test_the_latest_save_is_loaded_from_any_working_folder(tmp_path, monkeypatch, name):
    monkeypatch.chdir(write(tmp_path, {"elsewhere/a": ""}) / "elsewhere")
    with fl.Engine(write(tmp_path / "game", HERO)) as game:
        for x in 1, 2, 3:
            game.scene.find("Hero").x = x
            game.scene.save(name)
            game.scene.find("Hero").x = 9
            game.scene.switch(name)
            game.step()
            assert (game.scene.find("Hero").x, faults(game)) == (x, [])
    assert (tmp_path / "game" / name).is_file()


def test_a_bare_name_is_the_file_that_was_loaded_by_it(start):
    game = start(HERO | {"levels/Cave.scene.yaml": "entities: [{name: Bat}]"})
    game.load("cave.scene.yaml")
    game.scene.find("Bat").name = "Owl"
    game.scene.save("cave.scene.yaml")
    assert "Owl" in (game.root / "levels/Cave.scene.yaml").read_text("utf-8")


def test_a_slot_that_was_missing_or_was_written_by_another_is_loaded_as_it_is_now(start):
    game, other = start(HERO), start()
    game.load("slot.scene.yaml")
    assert [code for _, _, code in faults(game)] == ["missing-asset"]
    for x in 1, 2:
        other.scene.find("Hero").x = x
        other.step()
        other.scene.save("slot.scene.yaml")
        game.load("slot.scene.yaml")
        assert (game.scene.find("Hero").x, faults(game)) == (x, [])
        game.scene.save("slot.scene.yaml")


def test_saving_takes_up_no_other_file(start):
    files = {"main.scene.yaml": "entities: [{prefab: a.prefab.yaml}]"}
    game = start(files | {"a.prefab.yaml": "entities: [{name: Old}]"})
    write(game.root, {"a.prefab.yaml": "entities: [{name: New}]"})
    game.scene.save("slot.scene.yaml")
    assert game.scene.instantiate("a.prefab.yaml").name == "Old"
    assert game.reload() and game.scene.find("New")


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("main.scene.yaml", CASTLE.encode() + b"- {name: B\n"),
        ("main.scene.yaml", b"format: 99\n"),
        ("main.scene.yaml", "entities: [{name: Café}]".encode("latin-1")),
        ("player.py", b"import footlight\n"),
        ("notes.yaml", b"todo: much\n"),
    ],
)
def test_what_is_no_readable_scene_is_not_saved_over(start, name, data):
    game = start(HERO | {name: data})
    with pytest.raises(fl.ContentError, match=f"{name}.*not saved over"):
        game.scene.save(name)
    assert (game.root / name).read_bytes() == data


@pytest.mark.parametrize("first", ["entities: [", CASTLE])
def test_a_change_on_disk_is_not_saved_over_until_it_is_taken_up(start, first):
    game = start({"main.scene.yaml": first})
    write(game.root, {"main.scene.yaml": (later := CASTLE + "- {name: Pulled}\n")})
    with pytest.raises(fl.ContentError, match="changed on disk"):
        game.scene.save("main.scene.yaml")
    assert (game.root / "main.scene.yaml").read_text("utf-8") == later
    game.reload()
    game.scene.save("main.scene.yaml")
    assert (game.root / "main.scene.yaml").read_text("utf-8") == later


@pytest.mark.parametrize(
    "spelled", [str.encode, lambda t: codecs.BOM_UTF8 + t.replace("\n", "\r\n").encode()]
)
def test_only_what_changed_is_rewritten(tmp_path, spelled):
    path = write(tmp_path, {"a.scene.yaml": spelled(CASTLE)}) / "a.scene.yaml"
    scene = fl.Scene.load(path)
    scene.find("Castle").name = "Keep"
    scene.find("Keep", fl.Light).range = 4
    scene.save(path)
    assert path.read_bytes() == spelled(CASTLE.replace("Castle", "Keep").replace("10.0", "4"))


def test_ids_are_written_once_loading_would_give_others(tmp_path):
    path = write(tmp_path, {"a.scene.yaml": CASTLE}) / "a.scene.yaml"
    scene = fl.Scene.load(path)
    scene.add(fl.Object(name="Tower"))
    scene.save(path)
    assert [(e.id, e.name) for e in fl.Scene.load(path)] == [(e.id, e.name) for e in scene]
    assert path.read_text("utf-8").count("#") == 3


def test_a_running_game_keeps_the_comments_of_its_own_file(start):
    game = start({"main.scene.yaml": CASTLE.replace("keep.glb", "builtin:cube")})
    for _ in range(2):
        game.step(30)
        game.scene.save("main.scene.yaml")
    assert (game.root / "main.scene.yaml").read_text("utf-8").count("# ") == 3
    assert start().scene.time == pytest.approx(1)


def test_a_saved_game_survives_being_loaded_and_saved_by_a_tool(start, tmp_path):
    game = start(HERO)
    game.step(30)
    game.scene.save("slot.scene.yaml")
    shutil.copy(tmp_path / "slot.scene.yaml", tmp_path / "before")
    scene = fl.Scene.load(tmp_path / "slot.scene.yaml")
    scene.save(tmp_path / "slot.scene.yaml")
    assert not scene.diagnostics
    assert (tmp_path / "slot.scene.yaml").read_text("utf-8") == (tmp_path / "before").read_text(
        "utf-8"
    )


USUAL = "format: 1\nentities: []\n"


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("forest.scene.yaml", {"levels/forest.scene.yaml": USUAL}),
        ("castle.scene.yaml", {"castle.scene.yaml": CASTLE}),
        (
            "first.scene.yaml",
            {"first.scene.yaml": USUAL, "footlight.toml": 'scene = "first.scene.yaml"'},
        ),
        (
            "a.scene.yaml",
            {"a.scene.yaml": USUAL, "main.scene.yaml": "entities: [{prefab: a.scene.yaml}]"},
        ),
    ],
    ids=["in another folder", "written by hand", "the start scene", "a prefab in use"],
)
def test_a_saved_game_does_not_replace_the_games_own_files(start, name, files):
    game = start(HERO | files)
    game.step()
    with pytest.raises(fl.ContentError, match="part of the game"):
        game.scene.save(name)
    assert {path: (game.root / path).read_text("utf-8") for path in files} == files


def test_a_slot_gives_way_though_it_has_no_state_or_is_damaged(start):
    game = start(HERO | {"old.scene.yaml": USUAL, "saves/cut.scene.yaml": USUAL + "state:\n  a: ["})
    game.step()
    for name in "old.scene.yaml", "cut.scene.yaml":
        game.scene.save(name)
        game.load(name)
        assert game.scene.find("Hero")


def test_a_reload_does_not_take_a_later_save_for_an_edit(start):
    game = start(HERO)
    game.step()
    game.scene.save("slot.scene.yaml")
    game.load("slot.scene.yaml")
    game.scene.add(fl.Object(name="Pet", x=1))
    game.scene.save("slot.scene.yaml")
    game.scene.find("Pet").x = 2
    game.reload()
    assert [pet.x for pet in game.scene.find_all(fl.Object, "Pet")] == [2]


@pytest.mark.parametrize("highest", [2**31 - 1, 2**30 - 1, 2**30 + 1])
@pytest.mark.parametrize("where", ["id", "next_id"])
def test_a_game_goes_on_after_the_highest_ids(start, where, highest):
    ids = [2**30, highest] if where == "id" else [1, 2]
    game = start({"main.scene.yaml": f"entities: [{{}}, {{id: {ids[0]}}}, {{id: {ids[1]}}}]"})
    game.step()
    game.scene.save(SLOT)
    if where == "next_id":
        text = (game.root / SLOT).read_text("utf-8")
        game = start({SLOT: re.sub(r"next_id: \d+", f"next_id: {highest}", text)}, SLOT)
    for _ in range(2):
        ids += [game.scene.add(fl.Object()).id for _ in range(3)]
        game.scene.save(SLOT)
        game = start(scene=SLOT)
        assert game.diagnostics == []
    assert len(set(ids)) == 8 and set(ids) < game.scene.world.rows.keys()


def test_an_unsaved_field_that_its_component_no_longer_has_is_passed_over(start):
    scene = "entities: [{name: Hero, id: 1, mesh: {color: red}}]"
    (game := start({"main.scene.yaml": scene})).step()
    game.scene.save(SLOT)
    text = (game.root / SLOT).read_text("utf-8")
    game = start({SLOT: text.replace("state:", 'state:\n  unsaved: {"1": [mesh.gone]}')}, SLOT)
    assert game.scene.find("Hero").color == (1, 0, 0, 1) and game.diagnostics == []
