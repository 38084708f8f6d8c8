"""A system that a scene does not use is never called."""

import sys

import pytest

import footlight as fl
from footlight.scene.world import System
from footlight.timing.scheduler import Scheduler


def systems_called(work):
    called = set()

    def note(frame, event, _):
        if event == "call" and isinstance(system := frame.f_locals.get("self"), System):
            called.add(type(system))

    sys.setprofile(note)
    try:
        work()
    finally:
        sys.setprofile(None)
    return called


def test_a_scene_of_meshes_calls_no_feature():
    """A feature's `System` must name its `components`."""
    scene = fl.Scene()
    scene.add(fl.Mesh())
    with fl.Engine(scene) as game:
        assert systems_called(lambda: (game.advance(0.04), game.draw(8, 8))) == {Scheduler}


def test_a_system_that_wakes_runs_in_the_same_phase():
    with fl.Engine() as game:
        made = []

        def shoot(scene, dt):
            made.append(scene.add(fl.Mesh(body=fl.Body(velocity=(60, 0, 0), damping=0))))

        game.add_system(shoot, before="physics", fixed=True)
        game.step()
        assert [mesh.x for mesh in made] == [pytest.approx(1)]


@pytest.mark.parametrize(("event", "seconds"), [("update", 0.05), ("fixed_update", 1 / 60)])
def test_the_first_body_is_pushed_for_as_long_as_its_handler_stands_for(event, seconds):
    with fl.Engine() as game:
        scene, made = game.scene, []

        def push(dt):
            if not made:
                made.append(scene.add(fl.Mesh(body=fl.Body(mass=1, damping=0))))
                made[0].body.apply_force((60, 0, 0))

        getattr(scene.events, event).add(push)
        for _ in range(5):
            game.advance(0.05)
        assert made[0].body.velocity.x == pytest.approx(60 * seconds, rel=1e-3)
