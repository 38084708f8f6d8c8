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


@given(frames=FRAMES)
def test_a_tween_takes_over_from_where_the_other_was_then(frames):
    with fl.Engine() as game:
        box = game.scene.add(fl.Object())
        box.tween(x=10, seconds=1)
        box.tween(x=0, seconds=2, delay=0.6)
        run(game, 1.6, frames)
        assert box.x == approx(3, abs=1e-4)


@given(frames=FRAMES)
def test_a_tween_ends_in_order_with_timers(frames):
    with fl.Engine() as game:
        box, calls = game.scene.add(fl.Object()), []
        box.tween(x=10, seconds=0.6).then(lambda: calls.append("tween"))
        box.after(0.55, lambda: calls.append("timer"))
        box.after(0.65, lambda: calls.append("late"))
        run(game, 1, frames)
        assert calls == ["timer", "tween", "late"]


@given(frames=FRAMES)
def test_tweens_loop_wait_and_follow_each_other(frames):
    with fl.Engine() as game:
        box, ends = game.scene.add(fl.Object()), []
        box.tween(x=4, seconds=0.4, yoyo=True, loop=True)
        box.tween(y=1, seconds=0.5, delay=0.3).then(lambda: box.tween(y=3, seconds=2))
        box.tween(z=1, seconds=0.1).then(lambda: ends.append(1))
        run(game, 2.3, frames)
        assert (box.position, ends) == (approx((1, 2.5, 1), abs=1e-4), [1])
