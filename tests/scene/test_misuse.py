"""Ordinary use gives the promised result, and misuse a message where it happens."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import footlight as fl

TOWER = """import footlight as fl
class Mind(fl.ScriptBase):
    pass
with fl.Engine() as game:
    added = {game.scene.add(fl.Mesh(name=f"e{n}")) for n in range(300)}
    described = {fl.Mesh(name=f"d{n}") for n in range(300)}
    minds = {game.scene.add(Mind()) for n in range(300)}
    print([e.name for e in (*added, *described)], [mind.entity.id for mind in minds])
"""


def test_a_set_of_entities_has_one_order_in_every_run():
    assert len({subprocess.check_output([sys.executable, "-c", TOWER]) for _ in range(3)}) == 1


def test_an_entity_stays_in_a_set_when_it_is_added_and_destroyed():
    scene, box = fl.Scene(), fl.Mesh(name="Box", light="spot")
    held = {box}
    scene.add(box).x = 5
    assert scene.find("Box", fl.Light) in held
    box.destroy()
    assert box in held


def test_advance_takes_a_frame_of_any_length():
    with fl.Engine() as game:
        steps = []
        game.scene.events.fixed_update.add(steps.append)
        game.advance(2)
        assert (game.scene.time, len(steps)) == (2, 120)
        with pytest.raises(ValueError, match="from 0 seconds"):
            game.advance(float("inf"))


@pytest.mark.parametrize(
    "misuse",
    [
        lambda box: box.scene.add(fl.Mesh()),
        lambda box: box.scene.spawn(fl.Mesh(), [(0, 0, 0)]),
        lambda box: box.destroy(),
        lambda box: setattr(box, "color", "red"),
        lambda box: box.after(1, print),
        lambda box: box.scene.raycast((0, 0, 0), (1, 0, 0)),
        lambda box: box.scene.save("a.scene.yaml"),
    ],
)
def test_a_running_scene_refuses_another_thread_there(misuse, tmp_path):
    with fl.Engine(root=tmp_path) as game, ThreadPoolExecutor() as pool:
        box = game.scene.add(fl.Mesh())
        with pytest.raises(RuntimeError, match="thread"):
            pool.submit(misuse, box).result()
        assert list(game.scene) == [box]


def test_a_thread_may_build_a_scene_or_take_over_an_engine():
    with fl.Engine() as game, ThreadPoolExecutor() as pool:
        box = pool.submit(lambda: fl.Scene().add(fl.Mesh())).result()
        game.scene.switch(box.scene)
        pool.submit(game.step).result()
        game.step()
        box.destroy()


def test_a_duplicate_keeps_its_class_and_what_its_constructor_was_given():
    class Enemy(fl.Mesh):
        def __init__(self, health, loot=()):
            super().__init__(color="red")
            self.health, self.loot = health, list(loot)

    with fl.Engine() as game:
        first = game.scene.add(Enemy(3, ["key"]))
        twin = first.duplicate()
        first.loot.clear()
        assert (type(twin), twin.health, twin.loot, twin.color) == (Enemy, 3, ["key"], first.color)


def test_a_function_on_an_entitys_event_gets_an_entity():
    scene, names = fl.Scene(), []
    zone = scene.add(fl.Mesh(scale=4, body="trigger"))
    scene.add(fl.Mesh(name="Crate", body="dynamic"))
    zone.event("trigger_enter").add(lambda other: names.append(other.name))
    with fl.Engine(scene) as game:
        game.step(3)
        assert (names, game.diagnostics) == (["Crate"], [])
