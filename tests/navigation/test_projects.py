"""Navigation in files, saved games and the editor, and over terrain."""

import numpy as np
import pytest
from navigation.levels import all_arrived, ground, person, samples, seconds_until
from saved_games import Saved

import footlight as fl
from footlight.editor import commands
from footlight.editor.session import Editor
from footlight.engine.checking import check

LEVEL = """entities:
  - {id: 1, transform: {position: [0, -0.5, 0], scale: [20, 1, 20]}, mesh: {}, body: static}
  - {id: 2, transform: {position: [0, 1, 0], scale: [0.3, 2, 8]}, mesh: {}, body: static}
  - {id: 3, name: Flag, transform: {position: [5, 0, 0]}}
  - id: 4
    name: Runner
    transform: {position: [-5, 0.5, 0]}
    mesh: {}
    nav_agent: {target: {entity: 3}, speed: 4, face: +z}
"""
PATROL = """
import footlight as fl

class Guard(fl.Object):
    async def on_start(self):
        self.navigation, self.log = self.scene.navigation, []
        for x in 5, -5, 50:
            self.walk = self.body.walk_to((x, 0, 1), 5)
            self.log.append(await self.walk)
        self.log.append(await self.body.walk_to((-8, 0, 8)))
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "main.scene.yaml").write_text(LEVEL, "utf-8")
    return tmp_path


def test_an_agent_in_a_file_follows_edits(folder):
    with fl.Engine(folder) as game:
        runner = game.scene.find("Runner")
        game.step(30)
        assert runner.body.velocity.length() == pytest.approx(4, abs=0.01)
        edited = LEVEL.replace("speed: 4", "speed: 6").replace("[0.3, 2, 8]", "[0.3, 2, 0.1]")
        (folder / "main.scene.yaml").write_text(edited.replace("[5, 0, 0]", "[5, 0, 1]"), "utf-8")
        game.reload()
        game.step(30)
        assert runner.body.velocity.length() == pytest.approx(6, abs=0.01)
        assert runner.body.path == [pytest.approx((5, 0, 1), abs=1e-3)] and not game.diagnostics


@pytest.mark.parametrize("frames", [0, 41, 200, 400])
def test_a_saved_game_goes_on_alike(folder, frames):
    (folder / "guard.py").write_text(PATROL, "utf-8")
    guard = "  - {name: Guard, transform: {position: [-7, 0.5, 3]}, body: character, scripts: [guard.py]}\n"
    (folder / "main.scene.yaml").write_text(LEVEL + guard, "utf-8")

    def outcome(game):
        game.step(600 - frames)
        walkers = [game.scene.find(name) for name in ("Runner", "Guard")]
        assert walkers[1].log == [True, True, False, True] and all_arrived(walkers)()
        return [tuple(it.position) for it in walkers]

    with fl.Engine(folder) as game:
        game.step(frames)
        saved = Saved(game)
        game.step(20)
        soon = game.scene.find("Runner").position
        expected = outcome(game)
        scene = saved.load()
        game.step(20)
        assert scene.find("Runner").position == pytest.approx(soon, abs=1e-3)
        assert np.allclose(outcome(game), expected, atol=0.05)


def test_a_game_saved_on_a_hillside_goes_on_alike(tmp_path):
    z, x = np.mgrid[-16:17, -16:17]
    scene = fl.Scene()
    land = scene.add(fl.Terrain(0.5 + np.sin(x / 5) * np.cos(z / 6) / 2, size=(32, 4, 32)))
    hero = person(scene, -6, 1, y=land.height_at(-6, 1), name="Hero")
    with fl.Engine(scene, root=tmp_path) as game:
        hero.body.walk_to((12, land.height_at(12, 1), 1), 3)
        game.step(60)
        saved = Saved(game)
        game.step(90)
        expected, hero = hero.position, saved.load().find("Hero")
        for _ in range(90):
            game.step()
            assert len(hero.body.touching) == 1
        assert hero.position == pytest.approx(expected, abs=2e-3)


def test_a_crowd_does_the_same_in_every_run():
    def run():
        walkers = [person(scene := ground(), -5, 0)] + [person(scene, 5, z) for z in range(-2, 3)]
        with fl.Engine(scene, seed=3) as game:
            for it in walkers:
                it.body.walk_to(scene.navigation.random_point((-it.x, 0, 0), 2))
            game.step(150)
            return [it.position for it in walkers]

    assert run() == run()


def test_a_loop_of_walks_that_end_at_once_takes_a_frame_for_each():
    class Idler(fl.Mesh):
        body, turns = "character", 0

        async def on_start(self):
            while self.turns < 1000:
                await self.body.walk_to((99, 0, 0))
                self.turns += 1

    idler = (scene := ground()).add(Idler(y=0.5))
    with fl.Engine(scene) as game:
        game.step(20)
        assert 5 < idler.turns <= 20


def test_check_locates_faults(tmp_path):
    lines = (
        "body: dynamic, nav_agent: {}",
        "nav_agent: {target: {entity: 99}}",
        "nav_agent: {target: {entity: 3}}",
        "nav_agent: -1",
        "nav_mesh: {radius: 0}",
        "nav_mesh: {}",
    )
    text = "".join(
        f"  - {{id: {n + 1}, transform: {{}}, {line}}}\n" for n, line in enumerate(lines)
    )
    (tmp_path / "bad.scene.yaml").write_text("entities:\n" + text, "utf-8")
    with fl.Engine(fl.Scene(), root=tmp_path) as game:
        check(game, [game.library.find("bad.scene.yaml")])
        codes = ["bad-value", "missing-entity", "bad-value", "bad-value", "bad-value", "ignored"]
        assert sorted((it.line, it.code) for it in game.diagnostics) == list(enumerate(codes, 2))
    with fl.Engine(tmp_path / "bad.scene.yaml") as game:
        game.step(10)
        assert {2, 4} <= {it.line for it in game.diagnostics}


def test_the_editor_draws_the_mesh_and_an_agents_way(folder):
    with Editor(folder) as editor:
        [preset] = [it for it in commands.presets(editor) if it[1] == "Navigation Mesh"]
        corners = editor.gizmos(commands.create_preset(editor, *preset, 0)).lines[0][0]
        assert 9.5 < abs(corners).max() < 9.7
        [(way, _)] = editor.gizmos(4).lines
        assert abs(way[:, 2]).max() > 4.3
        editor.select([2])
        commands.delete(editor)
        assert len(editor.gizmos(4).lines[0][0]) == 2
        assert not editor.editing.scene.by_id(4).body and editor.diagnostics == []


def test_debug_draws_the_mesh_and_paths_until_it_is_switched_off(folder):
    with fl.Engine(folder) as game:
        navigation = game.scene.navigation
        navigation.debug = True
        game.step(10)
        ends, path = game.scene.debug.segments, game.scene.find("Runner").body.path
        assert np.allclose(ends[-len(path) :, 1], np.array(path) + (0, 0.05, 0))
        sides = ends[(abs(ends[..., ::2]) > 9.5).all(axis=1).any(axis=1)]
        assert np.linalg.norm(sides[:, 1] - sides[:, 0], axis=1).sum() == pytest.approx(77, abs=0.5)
        navigation.debug = False
        game.step(2)
        assert not len(game.scene.debug.segments)


def test_terrain_is_crossed_by_its_pass():
    z, x = np.mgrid[-32:33, -32:33] / 2
    ridge = np.exp(-(x**2) / 4) * (1 - np.exp(-((z - 8) ** 2) / 12))
    scene = fl.Scene()
    land = scene.add(fl.Terrain(0.9 * ridge + 0.02 * (1 + np.sin(x) * np.cos(z)), size=(32, 6, 32)))
    hero = person(scene, -8, -4, y=1)
    with fl.Engine(scene) as game:
        goal = 8, land.height_at(8, -4), -4
        points = samples(scene.navigation.path(hero, goal), 0.2)
        assert points[:, 2].max() > 5
        assert max(abs(land.height_at(x, z) - y) for x, y, z in points) < 0.35
        hero.body.walk_to(goal, 5)
        seconds_until(game, all_arrived([hero]), 9)
