"""Saved games and settings in the user's folder."""

import errno
import json
import os
import subprocess
import sys
from datetime import UTC, datetime

import numpy as np
import pytest

import footlight as fl

from support import faults, write

HERO = """
    from typing import Annotated
    import footlight as fl

    class Hero(fl.Object):
        gold: int = 0

        def on_update(self, dt):
            self.gold += 1
"""
SCENE = "entities: [{name: Hero, transform: {}, scripts: [hero.py]}]"


@pytest.fixture
def start(tmp_path):
    root = write(tmp_path / "game", {"hero.py": HERO, "main.scene.yaml": SCENE})
    return lambda: fl.Engine(root, user_data=tmp_path / "user", on_diagnostic=None)


def gold_in(game, slot):
    game.scene.load_game(slot)
    game.step()
    assert game.diagnostics == []
    return game.scene.find("Hero").gold


def test_slots_are_listed_newest_first_and_load_in_a_later_run(start):
    before = datetime.now(UTC)
    with start() as game:
        for slot in "Quick", 2, "洞窟 v1.2", "quick":
            game.step(30)
            game.scene.save_game(slot, label=f"at\n{slot}")
    with start() as game:
        slots = game.scene.saved_games()
        assert slots == ["Quick", "洞窟 v1.2", "2"]
        assert (slots[0].label, slots[0].play_time) == ("at\nquick", pytest.approx(2))
        assert before <= slots[2].time < slots[1].time < slots[0].time <= datetime.now(UTC)
        assert [gold_in(game, slot) for slot in slots] == [120, 90, 60]
        game.scene.delete_game("QUICK")
        with pytest.raises(LookupError, match="no saved game is named 'Quick'"):
            game.scene.load_game("Quick")


def test_a_slot_loads_after_fields_are_added_and_renamed(start, tmp_path):
    with start() as game:
        game.step(5)
        game.scene.save_game("a")
    fields = 'coins: Annotated[int, fl.Formerly("gold")] = 0\n        lives: int = 3'
    edited = HERO.replace("gold: int = 0", fields).replace("self.gold", "self.coins")
    write(tmp_path / "game", {"hero.py": edited})
    with start() as game:
        game.scene.load_game("a")
        game.step()
        hero = game.scene.find("Hero")
        assert (hero.coins, hero.lives, game.diagnostics) == (5, 3, [])


@pytest.mark.parametrize(
    "slot",
    [
        "../x",
        "a/b",
        "a\\b",
        "/x",
        "C:x",
        "CON",
        "nul.txt",
        "com1",
        "",
        ".",
        "a.",
        "a\0",
        "x" * 51,
        None,
    ],
)
def test_a_name_that_is_no_file_name_everywhere_is_refused(start, tmp_path, slot):
    with start() as game:
        for call in game.scene.save_game, game.scene.load_game, game.scene.delete_game:
            with pytest.raises(ValueError, match="cannot name a saved game"):
                call(slot)
    assert os.listdir(tmp_path) == ["game"]


def test_a_file_that_is_cut_off_anywhere_is_refused_and_kept(start, tmp_path):
    with start() as game:
        game.step()
        game.scene.save_game("old")
        game.scene.save_game("cut")
        whole = (file := tmp_path / "user/saves/cut.save").read_bytes()
        lines = [n + 1 for n, byte in enumerate(whole[:-1]) if byte == 10]
        for length in 0, *lines, len(whole) - 3:
            file.write_bytes(whole[:length])
            with pytest.raises(fl.ContentError, match=r"cut.save:\d+.*cut off"):
                game.scene.load_game("cut")
            assert file.read_bytes() == whole[:length]
        assert [(s, s.damaged) for s in game.scene.saved_games()] == [("old", False), ("cut", True)]


def test_a_full_disk_loses_nothing(start, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with start() as game:
        game.scene.user_settings["a"] = 1
        game.step(3)
        game.scene.save_game("a")
        with monkeypatch.context() as disk:
            disk.setattr(os, "fsync", full)
            game.scene.user_settings["a"] = 2
            game.step()
            assert [code for *_, code in faults(game)] == ["unwritable-file"]
            with pytest.raises(fl.ContentError, match="not saved: No space"):
                game.scene.save_game("a")
        assert json.loads((tmp_path / "user/settings.json").read_text("utf-8")) == {"a": 1}
    with start() as game:
        assert (gold_in(game, "a"), game.scene.user_settings["a"]) == (3, 2)
    assert os.listdir(tmp_path / "user/saves") == ["a.save"]


KILLED = """
import os, sys
import footlight as fl

with fl.Engine("game", user_data="user") as game:
    game.step(9)
    for step in range(int(sys.argv[1])):
        if not os.fork():
            calls = []
            def counted(call):
                return lambda *given: os._exit(0) if len(calls) == step else calls.append(call(*given))
            os.fsync, os.replace = counted(os.fsync), counted(os.replace)
            game.scene.save_game(str(step))
            os._exit(1)
        assert os.wait()[1] == 0
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
def test_a_kill_at_each_step_of_saving_leaves_the_old_game_or_the_new(start, tmp_path):
    with start() as game:
        game.step(3)
        for slot in "012":
            game.scene.save_game(slot)
        subprocess.run([sys.executable, "-c", KILLED, "3"], cwd=tmp_path, check=True, timeout=60)
        assert [gold_in(game, slot) for slot in sorted(game.scene.saved_games())] == [3, 3, 9]
        for file in (folder := tmp_path / "user/saves").glob(".*"):
            os.utime(file, (0, 0))
        game.scene.save_game("0")
        assert sorted(os.listdir(folder)) == ["0.save", "1.save", "2.save"]


def test_settings_last_and_no_saved_game_changes_them(start):
    with start() as game:
        hero, settings = game.scene.find("Hero"), game.scene.user_settings
        settings.update(volume=np.float32(0.5), size=(640, 360), aim=fl.Vec3(1, 2, 3), gone=1)
        game.scene.save_game("a")
        hero.held = settings, game.scene.bus("music"), game.scene.window, game.scene.saved_games()
        game.step()
        game.scene.save_game("a")
        settings.setdefault("scores", []).append(7)
        del settings["gone"]
        gold_in(game, "a")
        held = game.scene.find("Hero").held
        assert held[:3] == (settings, game.scene.bus("music"), game.scene.window)
        assert held[3] == ["a"] and held[3][0].time == hero.held[3][0].time
        for bad in object(), {1: 2}, float("nan"):
            with pytest.raises((TypeError, ValueError), match="a setting"):
                settings["volume"] = bad
    with start() as game:
        wanted = {"volume": 0.5, "size": [640, 360], "aim": [1, 2, 3], "scores": [7]}
        assert dict(game.scene.user_settings) == wanted


def test_two_running_copies_keep_each_others_settings(start):
    with start() as one, start() as other:
        one.scene.user_settings["a"] = other.scene.user_settings["b"] = 1
    with start() as game:
        assert dict(game.scene.user_settings) == {"a": 1, "b": 1}


def test_a_replay_finds_what_its_run_found_and_changes_nothing(start, tmp_path, monkeypatch, capfd):
    menu = """
        import footlight as fl

        class Menu(fl.ScriptBase):
            def on_start(self):
                self.scene.user_settings["runs"] += 1
                self.scene.load_game("a")
                self.scene.save_game("b")
                print(self.scene.user_settings["runs"], *self.scene.saved_games())
    """
    with start() as game:
        game.scene.user_settings["runs"] = 4
        game.scene.save_game("a")
    root = write(
        tmp_path / "game", {"menu.py": menu, "m.scene.yaml": "entities: [{scripts: [menu.py]}]"}
    )
    monkeypatch.setenv("FOOTLIGHT_USER_DATA", str(tmp_path / "user"))
    assert fl.run(root / "m.scene.yaml", headless=True, frames=3, record=tmp_path / "run")
    (tmp_path / "user/saves/a.save").unlink()
    assert fl.run(root / "m.scene.yaml", headless=True, replay=tmp_path / "run")
    assert capfd.readouterr().out == "5 b a\n" * 2
    assert json.loads((tmp_path / "user/settings.json").read_text("utf-8")) == {"runs": 5}


def test_loading_in_a_second_engine_leaves_the_programs_variables(tmp_path):
    program = """
        import footlight as fl

        class Hero(fl.Object):
            pass

        scene, results = fl.Scene(), []
        hero = scene.add(Hero(name="Hero"))
        first = fl.Engine(scene)
        results.append(1)
        scene.save_game("a")
        scene.save("a.scene.yaml")
        results.append(2)
        second = fl.Engine("a.scene.yaml")
        assert results == [1, 2]
        second.scene.load_game("a")
        second.step()
        assert scene is first.scene and hero.scene is scene
        first.load("a.scene.yaml")
        assert scene is first.scene and hero.scene is scene
    """
    write(tmp_path, {"main.py": program})
    subprocess.run([sys.executable, "main.py"], cwd=tmp_path, check=True, timeout=60)


def test_what_game_loaded_changes_stays_and_a_new_game_does_not_call_it(tmp_path):
    eye = """
        import footlight as fl

        class Eye(fl.Camera):
            def on_start(self):
                self.loads = []

            def on_game_loaded(self):
                self.loads.append(self.fov)
                self.fov = self.scene.user_settings["fov"]
    """
    lua = """
        local S = {}
        function S:init() RegisterEngineEvent(self, "onGameLoaded") end
        function S:onGameLoaded() Object(self.scene, self.entity).position = Vector3(7, 0, 0) end
        return S
    """
    scene = "entities: [{name: Eye, transform: {}, camera: {fov: 40}, scripts: [eye.py, s.lua]}]"
    write(tmp_path, {"eye.py": eye, "s.lua": lua, "main.scene.yaml": scene})
    with fl.Engine(tmp_path / "main.scene.yaml") as game:
        game.scene.find("Eye").fov = 60
        game.scene.save_game("a")
        game.scene.user_settings["fov"] = 80
        assert game.scene.find("Eye").loads == [] and game.scene.find("Eye").x == 0
        game.scene.load_game("a")
        game.step(2)
        eye = game.scene.find("Eye")
        assert (eye.loads, eye.fov, eye.x) == ([60], 80, 7) and not game.diagnostics


def test_a_script_keeps_the_theme_and_the_records_of_2d(tmp_path):
    class Menu(fl.Object):
        def open(self):
            self.look, self.brush = self.scene.theme, fl.Tile(3, solid=True)
            self.move = fl.SpriteAnimation((1, 2), loop=False)
            self.look.radius = 0
            self.scene.tween(self.look, radius=10, seconds=1)

    with fl.Engine(root=tmp_path) as game:
        game.scene.add(Menu(name="Menu")).open()
        game.step(30)
        game.scene.save_game(1)
        game.scene.load_game(1)
        game.step(40)
        menu = game.scene.find("Menu")
        assert game.diagnostics == [] and menu.look.radius == game.scene.theme.radius == 10
        assert menu.brush == fl.Tile(3, solid=True)
        assert menu.move == fl.SpriteAnimation((1, 2), loop=False)
