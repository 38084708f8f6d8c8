"""Run with `pytest`. A game needs no display to be tested."""

from pathlib import Path

import numpy as np
import pytest

import footlight as fl


@pytest.fixture
def game():
    with fl.Engine(Path(__file__).parent, seed=1) as game:
        game.step(60)
        yield game
        assert not game.diagnostics


def press(game, control, frames=2):
    game.input.tap(control)
    game.step(frames)


def test_walking_and_jumping_lead_inland_and_uphill(game):
    player = game.scene.find("Player")
    start = player.position
    game.input.hold("move", (0, 1))
    for _ in range(8):
        press(game, "jump", 45)
    assert player.z < start.z - 8 and player.y > start.y + 1


def test_digging_down_and_building_back_up(game):
    player, world = game.scene.find("Player"), game.scene.find("World")
    height, before = player.y, world.blocks.copy()
    player.rotation = -89, 0, 0
    for depth in 1, 2:
        press(game, "mouse_left", 45)
        assert player.y == pytest.approx(height - depth, abs=0.05)
    press(game, "mouse_right")  # The player is in the way.
    assert np.count_nonzero(before) - np.count_nonzero(world.blocks) == 2
    press(game, "e")
    for _ in range(2):
        press(game, "jump", 28)
        press(game, "mouse_right", 30)
    assert player.y == pytest.approx(height, abs=0.05)
    assert world.blocks[world.blocks != before].tolist() == [world.held] * 2


def test_the_click_that_captures_the_pointer_again_digs_nothing(game):
    game.scene.find("Player").rotation = -89, 0, 0
    before = game.scene.find("World").blocks.copy()
    press(game, "escape")
    press(game, "mouse_left")
    assert game.input.mouse_locked and (game.scene.find("World").blocks == before).all()


def test_a_block_at_the_corner_of_a_chunk_opens_the_walls_of_the_next_ones(game):
    game.scene.find("World").set_block((64.5, 3.5, 64.5), 0)
    for way in (1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1):
        assert game.scene.raycast((64.5, 3.5, 64.5), way).distance == pytest.approx(0.5)


def test_a_placed_block_shows(game):
    player = game.scene.find("Player")
    player.rotation = -30, 0, 0
    before = game.render(64, 36)[15, 32].astype(int)
    press(game, "mouse_right")
    red, green, _, _ = game.render(64, 36)[15, 32].astype(int)
    assert red - green > before[0] - before[1] + 15, "brick is redder than sand and grass"
