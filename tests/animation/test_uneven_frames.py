"""Tweens and timers give the same in frames of any length."""

from frames import FRAMES, split
from hypothesis import given
from pytest import approx

import footlight as fl


def run(game, seconds, frames):
    for frame in split(seconds, frames):
        game.advance(frame)


@given(frames=FRAMES)
def test_timers_are_called_once_each_and_in_order(frames):
    with fl.Engine() as game:
        scene, calls = game.scene, []
        scene.every(0.7, lambda: calls.append("every"))
        scene.after(1, lambda: scene.after(0.5, lambda: calls.append("chained")))
        alarm = scene.add(fl.Object(alarm={"seconds": 1.2, "loop": True}))
        alarm.event("alarm").add(lambda: calls.append("alarm"))
        run(game, 2.5, frames)
        assert calls == ["every", "alarm", "every", "chained", "every", "alarm"]


@given(frames=FRAMES)
def test_tweens_loop_wait_and_end_once(frames):
    with fl.Engine() as game:
        box, ends = game.scene.add(fl.Object()), []
        box.tween(x=4, seconds=0.4, yoyo=True, loop=True)
        box.tween(y=5, seconds=4, delay=0.3)
        box.tween(z=1, seconds=0.1).then(lambda: ends.append(1))
        run(game, 2.3, frames)
        assert (box.position, ends) == (approx((1, 2.5, 1), abs=1e-4), [1])
