"""Run with `pytest`. A game needs no display to be tested."""

from itertools import cycle
from pathlib import Path

import pytest

import footlight as fl

EVEN, UNEVEN = [1 / 60], [1 / 144, 1 / 50, 1 / 90, 1 / 35]


class Player:
    """Plays by looking at the scene and pressing keys."""

    def __init__(self, game, frames=EVEN):
        self.game, self.frames = game, cycle(frames)
        self.press("enter")
        self.hero, self.level = game.scene.find("Hero"), game.scene.find("Level")
        self.wait(0.1)

    def until(self, done):
        deadline = self.game.input.clock + 15
        while not done():
            assert self.game.input.clock < deadline, f"stuck at {self.hero.position}"
            self.game.advance(next(self.frames))

    def wait(self, seconds):
        end = self.game.input.clock + seconds
        self.until(lambda: self.game.input.clock >= end)

    def press(self, key):
        self.game.step()
        self.game.input.tap(key)
        self.game.step(2)

    def run(self, x):
        self.game.input.hold("right")
        self.until(lambda: self.hero.x > x or self.level.over)
        self.game.input.release("right")

    def jump(self, x=None):
        self.game.input.hold("space")
        self.until(lambda: not self.hero.body2d.grounded)
        if x:
            self.run(x)
        self.until(lambda: self.hero.body2d.grounded)
        self.game.input.release("space")
        self.wait(0.05)

    def stomp(self):
        """Wait for the next snail, and come down on it."""
        hero = self.hero
        snail = min(self.game.scene.find_all(fl.Sprite3D, "Snail"), key=hero.distance)
        self.until(lambda: snail.flip_x and 1 < snail.x - hero.x < 1.2)
        self.jump()
        self.until(lambda: not snail.alive and hero.body2d.grounded)


@pytest.fixture
def game():
    with fl.Engine(Path(__file__).parent) as game:
        yield game
        assert not game.diagnostics


def heading(game):
    return game.scene.find("Menu").enabled and game.scene.find("Heading").text


@pytest.mark.parametrize("frames", [EVEN, UNEVEN], ids=["even", "uneven"])
def test_the_level_can_be_won_unhurt(game, frames):
    player = Player(game, frames)
    hero, ferry, lift = player.hero, game.scene.find("Ferry"), game.scene.find("Lift")
    player.run(20)  # Over the hill.
    player.run(23)
    player.stomp()
    for edge, landing in (31, 35), (40.5, 45.2):  # Over the brook and the spikes.
        player.run(edge)
        player.jump(landing)
    while hero.y < -5:  # Up through the planks.
        player.jump()
    player.run(49)
    player.stomp()
    player.run(58)
    assert game.scene.find("Checkpoint").playing == "wave"
    player.until(lambda: ferry.x < 61.1)
    player.run(60)
    player.until(lambda: ferry.x > 70.3)
    assert hero.body2d.ground.parent == ferry
    player.jump(73.5)
    player.run(81)
    player.stomp()
    player.run(87.7)
    player.jump(91.2)
    player.run(94.3)
    player.jump(97.3)
    player.until(lambda: lift.y < -10.6)
    player.jump(101)
    player.until(lambda: lift.y > -5.6)
    player.jump(104.2)
    player.stomp()
    player.run(120)
    player.until(lambda: game.scene.paused)
    assert heading(game) == "Lunch at last!" and hero.hearts == 3 and player.level.coins >= 12
    player.press("enter")
    assert game.scene.find("Score").text == "0/30" and not heading(game)


def test_a_tap_hops_and_a_held_button_jumps_high(game):
    player, tops = Player(game), []
    floor = player.hero.y
    for frames in 3, 50:
        game.input.hold("jump")
        heights = []
        for frame in range(55):
            if frame == frames:
                game.input.release("jump")
            game.step()
            heights.append(player.hero.y - floor)
        tops.append(max(heights))
    assert tops[0] < 2 and tops[1] == pytest.approx(player.hero.jump_height, abs=0.05)


def test_a_press_just_before_landing_jumps_again(game):
    player = Player(game)
    floor, hero = player.hero.y, player.hero
    player.press("space")
    player.until(lambda: hero.body2d.velocity.y < 0 and hero.y < floor + 0.6)
    game.input.hold("space")
    player.until(lambda: hero.y > floor + 3)


def test_down_and_jump_drop_through_a_plank(game):
    player = Player(game)
    player.hero.position = 26.5, -6, 0
    player.wait(0.2)
    game.input.hold("down")
    player.press("space")
    player.wait(0.6)
    assert player.hero.y == pytest.approx(-8.25, abs=0.05)


def test_water_leads_back_to_the_checkpoint_until_the_hearts_are_gone(game):
    player = Player(game)
    player.hero.position = 55.5, -4, 0
    game.input.hold("right")
    player.until(lambda: player.hero.hearts == 2)
    assert player.hero.distance(game.scene.find("Checkpoint")) < 0.5
    game.scene.find("Ferry").enabled = False
    player.until(lambda: game.scene.paused)
    assert heading(game) == "Game over"


@pytest.mark.parametrize("start", [(22, -10), (40, -10)], ids=["snail", "spikes"])
def test_a_hazard_takes_one_heart(game, start):
    player = Player(game)
    player.hero.position = *start, 0
    game.input.hold("right")
    player.until(lambda: player.hero.hearts < 3)
    player.wait(0.5)
    assert [heart.frame for heart in game.scene.find("Hearts").children] == [1, 1, 0]


def test_pausing_stops_the_world(game):
    player, ferry = Player(game), game.scene.find("Ferry")
    player.press("escape")
    x = ferry.x
    player.wait(0.5)
    assert heading(game) == "Paused" and ferry.x == x
    player.press("space")
    player.wait(0.1)
    assert not heading(game) and ferry.x > x and player.hero.body2d.grounded


def test_the_edge_of_the_map_is_a_wall(game):
    player = Player(game)
    game.input.hold("left")
    player.wait(1)
    assert 0 < player.hero.x < 0.5
