"""The example game, played by input alone."""

from itertools import cycle
from pathlib import Path
from random import Random

import pytest

import footlight as fl

PROJECT = Path(__file__).parent.parent / "examples" / "lanterns"


class Gamer:
    """Watches the scene as a player would, and touches nothing but the controls."""

    def __init__(self, game, frames=(1 / 60,)):
        self.game, self.input, self.frames = game, game.input, cycle(frames)

    def run(self, seconds=0.0, each_frame=lambda: None):
        """Let so much time pass, and at least one frame."""
        end = self.game.scene.time + seconds - 1e-6
        while True:
            each_frame()
            self.game.advance(next(self.frames))
            if self.game.scene.time >= end:
                return

    def find(self, name):
        return self.game.scene.find(name)

    def wait(self, ready, seconds=15):
        end = self.game.scene.time + seconds
        while self.game.scene.time < end:
            if ready():
                return
            self.run()
        pytest.fail(f"stuck, with the fox at {self.find('Fox').position}")

    def click(self, name):
        self.input.click(*self.find(name).rect.center)
        self.game.step(2)

    def steer(self, x, z):
        """Push the stick toward a place; tell whether the fox stands there."""
        fox = self.find("Fox")
        way = fl.Vec2(x - fox.x, fox.z - z)
        self.input.hold("move", way.normalized() * min(1, way.length() * 1.5))
        return way.length() < 0.35 and fox.body.grounded

    def go(self, *places):
        for place in places:
            self.wait(lambda place=place: self.steer(*place))
        self.input.release("move")

    def leap(self, x, z, twice=True):
        for _ in range(1 + twice):
            self.input.tap("jump")
            self.run(1 / 3, lambda: self.steer(x, z))
        self.go((x, z))

    def board(self, name, x):
        """Wait for a ferry to reach x, and jump on."""
        ferry = self.find(name)
        self.wait(lambda: abs(ferry.x - x) > 1)
        self.wait(lambda: abs(ferry.x - x) < 0.1)
        self.leap(ferry.x, ferry.z, twice=False)
        assert self.find("Fox").body.ground == ferry
        return ferry


def first_half(me):
    me.go((2.6, 1), (2.6, -1.6), (-2, 1), (-0.8, -2.6), (1.6, -5.4))
    assert me.find("Lanterns lit").text == "1 / 5"
    me.leap(2.6, -9)
    me.leap(5, -13)
    me.leap(7, -16.8)
    # Follow the bramble round.
    bramble = me.find("Bramble")
    me.wait(lambda: abs(bramble.right.dot((0.77, 0, 0.64))) > 0.998)
    me.go((9, -18.6))
    me.leap(12, -21.5)
    me.leap(10.4, -25.4)
    me.leap(9, -24.4)
    me.leap(6, -21.5)
    me.leap(3.7, -21.7)
    me.board("Ferry", 1.2)
    me.wait(lambda: me.find("Ferry").x < -2)


def second_half(me):
    me.wait(lambda: me.find("Ferry").x < -6)
    me.leap(-9, -21.5)
    me.leap(-11, -20)
    me.leap(-14.4, -22.4)
    me.go((-13.4, -24.6))
    me.wait(lambda: me.steer(-12.4, -26.6) or me.find("Fox").y > 5)
    me.go((-11.5, -32), (-10.2, -35), (-7.6, -35.2))
    me.leap(-4, -35.5)
    ferry = me.board("High ferry", -0.8)
    me.wait(lambda: ferry.x > 3)
    me.leap(5, -42)
    me.go((7, -41.5), (5, -42), (4.6, -44), (6.4, -44.8))
    me.wait(lambda: me.steer(8, -45.6) or me.find("Beacon").visible)


@pytest.fixture
def me():
    with fl.Engine(PROJECT, seed=1) as game:
        game.step()
        yield Gamer(game)
        assert game.diagnostics == []


def test_it_can_be_won_from_the_menu_to_the_ending(me):
    me.click("Play")
    first_half(me)
    second_half(me)
    me.game.step(180)
    assert me.find("Headline").text == "The way is lit"
    assert me.find("Lanterns lit").text == "5 / 5"
    assert {sound.source for sound in me.game.scene.sounds} == {"music.ogg", "won.ogg"}
    me.click("Quit")
    assert me.game.runtime.quit


def test_it_can_be_won_in_uneven_frames_with_a_save_and_load_halfway(tmp_path):
    chance, slot = Random(3), tmp_path / "slot.scene.yaml"
    frames = [
        chance.choice([1 / 240, 1 / 144, 1 / 75, 1 / 59.9, 1 / 40, 1 / 30]) for _ in range(97)
    ]

    def seen(me):
        fox, texts = me.find("Fox"), me.game.scene.find_all(fl.Text)
        names = [entity.name for entity in me.game.scene]
        return names, fox.hearts, fox.home, fox.playing(), [text.text for text in texts]

    with fl.Engine(PROJECT, seed=1) as game:
        me = Gamer(game, frames)
        me.run()
        me.click("Play")
        first_half(me)
        game.scene.save(slot)
        before, picture = seen(me), game.render(192, 108).astype(float)
        place = me.find("Fox").position
        assert game.diagnostics == []
    with fl.Engine(PROJECT, seed=2) as game:
        me = Gamer(game, frames)
        game.scene.switch(slot)
        me.run()
        assert seen(me) == before
        assert me.find("Fox").position.distance(place) < 0.1  # It was drawn between two steps.
        assert me.find("Fox").body.ground == me.find("Ferry")
        assert abs(game.render(192, 108) - picture).mean() < 1
        second_half(me)
        me.run(3)
        assert me.find("Headline").text == "The way is lit"
        assert me.find("Lanterns lit").text == "5 / 5"
        assert game.diagnostics == []


def test_three_falls_lose_it_and_it_can_begin_again(me):
    me.input.tap("confirm")
    me.game.step(3)
    me.input.hold("move", (0, -1))
    me.wait(lambda: me.game.scene.find_all(fl.Text, "Headline"))
    assert me.find("Headline").text == "Your flame went out"
    me.input.release("move")
    me.click("Play")
    assert me.find("Fox").hearts == 3


def test_a_lantern_stays_dark_without_embers(me):
    me.click("Play")
    me.go((-0.8, -2.6))
    assert me.find("Lanterns lit").text == "0 / 5"
    assert "needs 3 embers" in me.find("Hint").text


def test_the_same_seed_and_input_give_the_same_pixels():
    def picture(seed):
        with fl.Engine(PROJECT / "level.scene.yaml", seed=seed) as game:
            Gamer(game).go((2.6, 1))
            game.input.tap("jump")
            game.step(12)
            return game.scene.find("Fox").position, game.render(192, 108).tobytes()

    assert picture(1) == picture(1) != picture(2)
