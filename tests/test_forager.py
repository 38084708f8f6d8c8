"""The Gymnasium example, and the restarting that it relies on."""

import importlib
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import footlight as fl

from support import write


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "examples/forager")
    importlib.import_module("forager_env")


def test_it_passes_gymnasiums_checker():
    with gym.make("Forager-v0", size=16, render_mode="rgb_array") as env:
        check_env(env.unwrapped)


def test_an_episode_depends_on_its_seed_alone():
    with gym.make("Forager-v0", size=16) as used, gym.make("Forager-v0", size=16) as fresh:
        other, _ = used.reset(seed=1)
        for _ in range(7):
            used.step(1)
        first, _ = used.reset(seed=2)
        assert data_equivalence(first, fresh.reset(seed=2)[0], exact=True)
        assert not np.array_equal(first["depth"], other["depth"])
        for action in [0, 0, 1, 0, 2, 3] * 4:
            assert data_equivalence(used.step(action), fresh.step(action), exact=True)


def test_steering_by_the_picture_eats_all_the_ripe_fruit():
    with gym.make("Forager-v0", size=32) as env:
        (seen, _), rewards, terminated, truncated = env.reset(seed=0), [], False, False
        while not (terminated or truncated):
            red, green, _ = seen["color"].astype(int).transpose(2, 0, 1)
            distances = np.where(red > 2 * green + 20, seen["depth"], np.inf)
            ahead = distances[:, 13:19].min() < np.inf
            seen, reward, terminated, truncated, _ = env.step(0 if ahead else 1)
            rewards.append(reward)
        sour = 3 - len(env.unwrapped.game.scene.find_all(fl.Mesh, "Sour"))
        assert terminated and sum(rewards) == 5 - sour


def test_loading_with_a_seed_begins_as_a_new_engine_does(tmp_path):
    write(tmp_path, {"main.scene.yaml": "entities: [{name: A, transform: {}, body: dynamic}]"})

    def play(game):
        game.step(3)
        scene, down = game.scene, [*map(game.input.down, ("w", "move", "jump", "run"))]
        return scene.time, scene.random.random(), scene.find("A").y, down

    with fl.Engine(tmp_path, seed=5) as fresh, fl.Engine(tmp_path) as used:
        used.input.hold("w")
        used.input.hold("jump")
        used.advance(0.024)
        used.input.hold("run")
        used.scene.quit()
        used.load("main.scene.yaml", seed=5)
        assert play(used) == play(fresh)
