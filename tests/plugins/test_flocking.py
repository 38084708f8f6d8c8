"""The example plug-in, as an installed package."""

import re
import shutil

import numpy as np
import pytest
from saved_games import save_and_load

import footlight as fl

from support import FLOCKING, install_flocking


@pytest.fixture
def game(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(install_flocking(tmp_path / "site"))
    with fl.Engine(shutil.copytree(FLOCKING / "game", tmp_path / "game"), seed=1) as game:
        yield game
        assert game.diagnostics == []


def headings(game):
    return np.array([tuple(bird.forward) for bird in game.scene.find_all(fl.Mesh, "Bird")])


def test_the_birds_come_to_fly_one_way(game):
    assert np.linalg.norm(headings(game).mean(axis=0)) < 0.25
    for _ in range(150):
        game.advance(1 / 15)
    assert np.linalg.norm(headings(game).mean(axis=0)) > 0.5


def test_a_saved_flock_flies_on_the_same(game):
    game.step(5)
    game.scene.save("first.scene.yaml")
    game.step(10)
    expected = headings(game)
    game.load("first.scene.yaml")
    save_and_load(game)
    game.step(10)
    np.testing.assert_allclose(headings(game), expected, atol=1e-6)


def test_its_gizmo_shows_how_far_a_boid_sees(game):
    circles = game.draw_gizmos(game.scene.find("Leader")).lines[:3]
    assert [
        np.linalg.norm(points - (2, 0, 0), axis=1).mean() for points, _ in circles
    ] == pytest.approx([2] * 3)


def test_lua_reads_and_writes_a_boid(game):
    game.step(30)
    leader = game.scene.find("Leader")
    assert leader.boid.sight == pytest.approx(2 * (1 + 0.3 * np.sin(1.5)), abs=1e-4)
    assert leader.scale.x == pytest.approx(leader.boid.sight / 4)


def test_it_uses_only_public_names():
    source = (FLOCKING / "footlight_flocking" / "__init__.py").read_text("utf-8")
    assert re.findall(r"^.*\bfootlight\b.*$", source, re.M) == ["import footlight as fl"]
    assert set(re.findall(r"\bfl\.(\w+)", source)) <= set(fl.__all__)
