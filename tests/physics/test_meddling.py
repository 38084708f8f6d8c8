"""Handlers that make, change and destroy bodies at random, from inside each other."""

from random import Random

import pytest

import footlight as fl


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("key", ["body", "body2d"])
def test_no_deed_breaks_the_engine(tmp_path, key, seed):
    chance, scene, depth, met = Random(seed), fl.Scene(), [], []
    types = ["static", "dynamic", "dynamic", "kinematic", "trigger", "character"]
    joints = ["hinge", "fixed", "ball", "slider", "spring", "rope"]

    def add(parent):
        if len(scene) < 8:
            place = chance.uniform(-1, 1), chance.uniform(0, 2), 0
            scene.add(Meddler(position=place, **{key: chance.choice(types)}), parent)

    def join(it, body):
        other, most = chance.choice([None, *scene]), chance.choice([None, 20])
        it.joint = fl.Joint(chance.choice(joints), other, break_force=most)

    deeds = [
        join,
        join,
        lambda it, body: it.joint and (it.joint.position, it.joint.force),
        lambda it, body: it.joint and setattr(it.joint, "motor", chance.choice([0, 2])),
        lambda it, body: setattr(it, "joint", None),
        lambda it, body: setattr(it, "enabled", chance.random() < 0.7),
        lambda it, body: setattr(it, "vehicle", {} if key == "body" and not it.vehicle else None),
        lambda it, body: it.remove(fl.Wheel) if it.get(fl.Wheel) else it.set(fl.Wheel()),
        lambda it, body: body and key == "body2d" and setattr(body, "one_way", not body.one_way),
        *[lambda it, body: add(None)] * 6,
        lambda it, body: add(it),
        lambda it, body: it.destroy(),
        lambda it, body: setattr(it, key, chance.choice([None, *types])),
        lambda it, body: setattr(it, "x", chance.uniform(-1, 1)),
        lambda it, body: setattr(it, "position", (chance.randint(-1, 1), 0, 0)),  # As a tile.
        lambda it, body: body and body.type == "dynamic" and body.apply_impulse((0, -300)),
        lambda it, body: setattr(it, "parent", None),
        lambda it, body: body and setattr(body, "enabled", chance.random() < 0.6),
        lambda it, body: body and (body.touching, body.contacts),
        lambda it, body: body and body.type == "kinematic" and setattr(body, "velocity", (1, 0)),
    ]

    def meddle(*_):
        if len(depth) < 3 and chance.random() < 0.6:
            depth.append(it := chance.choice([*scene] or [None]))
            try:
                chance.choice(deeds)(it, getattr(it, key)) if it else add(None)
            finally:
                depth.pop()

    class Meddler(fl.Mesh):
        def on_contact_begin(self, other):
            met.append(other.id)
            meddle()

        on_contact_end = on_trigger_enter = on_trigger_exit = on_contact_begin
        on_destroy = on_joint_break = meddle

    scene.events.update.add(meddle)
    scene.events.fixed_update.add(meddle)
    with fl.Engine(scene, root=tmp_path, on_diagnostic=None) as game:
        scene.filter_contacts((lambda *_: meddle() or chance.random() < 0.8) if seed % 2 else None)
        for _ in range(80):
            game.advance(chance.choice([1 / 144, 1 / 60, 1 / 25]))
        faults = (it for it in game.diagnostics if it.code in ("script", "internal"))
        assert [str(it) for it in faults if "can only read" not in it.message] == []
    assert met
