"""Handlers that make, change and destroy bodies at random, from inside each other."""

from random import Random

import pytest

import footlight as fl


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("key", ["body", "body2d"])
def test_no_deed_breaks_the_engine(tmp_path, key, seed):
    chance, scene, depth, met = Random(seed), fl.Scene(), [], []
    types = ["static", "dynamic", "dynamic", "kinematic", "trigger"]
    types += ["character"] * (key == "body")

    def add(parent):
        if len(scene) < 8:
            place = chance.uniform(-1, 1), chance.uniform(0, 2), 0
            scene.add(Meddler(position=place, **{key: chance.choice(types)}), parent)

    deeds = [
        *[lambda it, body: add(None)] * 3,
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
        on_destroy = meddle

    scene.events.update.add(meddle)
    scene.events.fixed_update.add(meddle)
    with fl.Engine(scene, root=tmp_path, on_diagnostic=None) as game:
        scene.filter_contacts((lambda *_: meddle() or chance.random() < 0.8) if seed % 2 else None)
        for _ in range(80):
            game.advance(chance.choice([1 / 144, 1 / 60, 1 / 25]))
        assert [str(f) for f in game.diagnostics if "can only read" not in f.message] == []
    assert met
