"""Joints, in 3D and 2D. A hinge's axis is Z unless it is a door's."""

import math
from itertools import cycle

import numpy as np
import pytest
from pytest import approx
from saved_games import Saved

import footlight as fl

Z, G = (0, 0, 1), 9.81


@pytest.fixture
def add(scene, key):
    def add(joint=None, body="dynamic", **keywords):
        return scene.add(fl.Mesh(joint=joint, **{key: body}, **keywords))

    return add


def breaks(entity):
    heard = []
    entity.event("joint_break").add(lambda: heard.append(entity))
    return heard


def trace(game, read, steps):
    return np.array([(game.step(), read())[1] for _ in range(steps)])


def test_a_pendulum_has_its_period(game, add):
    angle = math.radians(8)
    bob = add(x=2 * math.sin(angle), y=-2 * math.cos(angle), scale=0.1)
    bob.joint = fl.Joint("ball", anchor=-bob.position * 10)
    x = trace(game, lambda: bob.x, 200)
    assert (np.argmax(x[100:]) + 101) / 60 == approx(math.tau * math.sqrt(2 / G), abs=0.03)
    assert bob.position.length() == approx(2, abs=0.002) and x[100:].max() > 0.9 * x[0]


@pytest.mark.parametrize("limits", [(-30, 60), (-10, 250), (-300, -20)])
def test_a_motor_turns_a_hinge_at_its_speed_to_each_limit(game, add, limits):
    joint = fl.Joint("hinge", anchor=(-0.5, 0), axis=Z, limits=limits, motor=0)
    arm = add(joint, scale=(2, 0.2, 0.2), rotation=(0, 0, 170))
    game.step(30)
    for speed, end in (180, limits[1]), (-180, limits[0]):
        arm.joint.motor = speed
        game.step(120)
        assert arm.joint.position == approx(end, abs=0.5)
        assert math.remainder(arm.rotation.z - 170 - end, 360) == approx(0, abs=0.5)
    arm.joint.motor = 90
    game.step(30)
    assert arm.joint.position == approx(limits[0] + 45, abs=2)


def test_gravity_swings_a_hinge_to_its_limit_unless_the_motor_is_strong_enough(game, add):
    arms = [
        add(
            fl.Joint("hinge", anchor=(-0.5, 0), axis=Z, limits=(-40, 0), motor=0, motor_force=most),
            {"mass": 1},
            scale=(2, 0.2, 0.2),
            y=most,
        )
        for most in (0.5 * G, 1.2 * G)
    ]
    game.step(120)
    assert [arm.joint.position for arm in arms] == approx([-40, 0], abs=0.5)


def test_a_motor_can_change_in_every_frame(game, scene, add):
    wheel = add(fl.Joint("hinge", axis=Z, motor=0))
    scene.events.update.add(lambda dt: setattr(wheel.joint, "motor", 60 * scene.time))
    for _, dt in zip(range(100), cycle((0.004, 0.036))):
        game.advance(dt)
    assert wheel.joint.position == approx(120, abs=5)


def test_a_lift_carries_a_load_between_its_limits(game, add):
    lift = add(fl.Joint("slider", limits=(0, 3), motor=2), scale=(3, 0.2, 3))
    load = add(body={"mass": 5}, x=0.8, y=0.6)
    game.step(60)
    assert lift.y == approx(2, abs=0.06) and lift.joint.position == approx(lift.y, abs=1e-3)
    game.step(60)
    assert (*lift.position, lift.rotation.z, load.y) == approx((0, 3, 0, 0, 3.6), abs=0.03)
    lift.joint.motor = None
    game.step(120)
    assert lift.y == approx(0, abs=0.02)


@pytest.mark.parametrize(("type", "axis", "target"), [("hinge", Z, 50), ("slider", (1, 1, 0), 2)])
def test_a_spring_settles_on_its_target(game, add, type, axis, target):
    body = add(fl.Joint(type, axis=axis, stiffness=40), {"gravity_scale": 0}, rotation=(0, 0, 30))
    game.step()
    body.joint.target = target
    positions = trace(game, lambda: body.joint.position, 120)
    assert positions[-1] == approx(target, rel=0.01) and positions.max() < 1.02 * target
    assert positions[1] < target / 3


def test_a_spring_stretches_by_hookes_law(game, add):
    hook = add(body="static", y=3)
    weight = add(fl.Joint("spring", hook, stiffness=40, damping=8), {"mass": 2})
    game.step(300)
    assert weight.joint.position == approx(3 + 2 * G / 40, abs=0.01)
    assert weight.joint.force == approx(2 * G, rel=0.05)


def test_a_rope_is_slack_until_its_length_and_can_be_wound_in(game, add):
    weight = add(fl.Joint("rope", other_anchor=(0, 1), length=3))
    game.step(30)
    assert weight.y == approx(-G / 8, abs=0.05)
    game.step(60)
    assert weight.y == approx(-2, abs=0.02)
    for _ in range(100):
        weight.joint.length -= 0.02
        game.step()
    game.step(60)
    assert weight.y == approx(0, abs=0.03)


def test_a_fixed_joint_follows_a_kinematic_body_that_it_overlaps(game, add, listen):
    arm = add(body="kinematic", scale=3)
    held = add(fl.Joint("fixed", arm), x=1.5, rotation=(0, 0, 20))
    heard = listen(held)
    game.step()
    for _ in range(60):
        arm.rotate(z=1.5)
        game.step()
    game.step(20)
    assert (*held.position, held.rotation.z) == approx((0, 1.5, 0, 110), abs=0.05) and not heard


@pytest.mark.parametrize("collide", [False, True])
def test_jointed_bodies_collide_only_if_told(game, add, key, collide):
    floor = add(body="static", scale=(9, 0.2, 9))
    box = add(fl.Joint("slider", floor, collide=collide), y=20)
    game.step(150)
    assert (box.y > 0) == collide


def test_a_chain_holds_a_heavy_weight(game, add):
    links = [None]
    for n in range(12):
        joint = fl.Joint("ball", links[-1], anchor=(-0.5, 0))
        mass = {"mass": 10 if n == 11 else 1}
        links.append(add(joint, mass, x=0.25 + n / 2, scale=(0.5, 0.1, 0.1)))
    reach = trace(game, lambda: links[-1].position.length(), 180)
    assert reach.max() < 5.75 * 1.03


def test_a_bridge_bears_a_walking_character(game, scene, add, key):
    banks = [add(body="static", x=x, y=-0.5, scale=(4, 1, 4)) for x in (-2, 10)]
    planks = [banks[0]]
    for n in range(8):
        joint = fl.Joint("hinge", planks[-1], anchor=(-0.5, 0), axis=Z)
        planks.append(add(joint, x=n + 0.5, y=-0.1, scale=(1, 0.2, 2)))
    last = fl.Joint("hinge", banks[1], anchor=(0.5, 0), axis=Z)
    scene.add(fl.Object(parent=planks[-1], joint=last))
    hero = add(body="character", x=-1, y=0.5)
    game.step(30)
    getattr(hero, key).walk((3, 0, 0))
    heights = trace(game, lambda: hero.y, 220)
    assert hero.x > 9 and heights.min() > 0 and heights.max() < 0.7


@pytest.mark.parametrize("framed", [False, True])
def test_a_character_pushes_a_door_open_and_it_swings_shut(game, scene, floor, framed):
    walls = [scene.add(fl.Mesh(x=x, y=1, scale=(3, 2, 0.2), body="static")) for x in (-2.2, 2.2)]
    hinge = fl.Joint("hinge", walls[0] if framed else None, (-0.5, 0, 0), limits=(-100, 100))
    door = scene.add(fl.Mesh(y=1.02, scale=(1.3, 2, 0.1), body="dynamic", joint=hinge))
    door.joint.stiffness = 3
    hero = scene.add(fl.Mesh(z=2, y=0.9, scale=(0.6, 1.8, 0.6), body="character"))
    game.step(90)
    hero.body.walk((0, 0, -3))
    angles = trace(game, lambda: door.joint.position, 240)
    assert hero.z < -7 and 45 < angles.max() < 101 and abs(angles[-1]) < 1
    assert door.position == approx((0, 1.02, 0), abs=0.02)


def test_a_ragdoll_falls_in_one_piece_and_comes_to_rest(game, scene, floor):
    def part(other, x, y, size, **joint):
        joint = other and fl.Joint(other=other, anchor=(0, 0.5, 0), **joint)
        return scene.add(fl.Mesh(x=x, y=y, scale=size, body="dynamic", joint=joint))

    parts = [torso := part(None, 0, 3, (0.5, 0.8, 0.3))]
    for x, y in (-0.15, 2.35), (0.15, 2.35), (-0.36, 3.1), (0.36, 3.1):
        parts.append(upper := part(torso, x, y, (0.15, 0.5, 0.15), type="ball", limits=(-50, 50)))
        parts.append(part(upper, x, y - 0.5, (0.14, 0.5, 0.14), axis=(1, 0, 0), limits=(0, 130)))
    torso.body.apply_impulse((0.1, 0, 0.3), (0, 3.3, 0))
    game.step(420)
    for upper, lower in zip(parts[1::2], parts[2::2], strict=True):
        knees = upper.position - upper.up * 0.25, lower.position + lower.up * 0.25
        assert knees[0] == approx(knees[1], abs=0.01) and -1 < lower.joint.position < 131
        assert upper.up.dot(torso.up) > 0.2
    assert max(it.body.velocity.length() for it in parts) < 0.15 and torso.y < 0.6


def test_a_cart_drives_on_motorised_wheels(game, add, key):
    add(body="static", y=-0.5, scale=(90, 1, 9))
    cart = add(y=0.6, scale=(3, 0.4, 1))
    shape = {"shape": "sphere" if key == "body" else "circle", "friction": 2}
    for x, z in [(-1.2, 0), (1.2, 0)] if key == "body2d" else [(-1.2, 1), (-1.2, -1), (1.2, 0)]:
        add(fl.Joint("hinge", cart, axis=Z, motor=-360), shape, position=(x, 0.5, z))
    game.step(120)
    assert getattr(cart, key).velocity.x == approx(math.pi, rel=0.03)


@pytest.mark.parametrize("type", ["fixed", "hinge", "ball", "rope"])
@pytest.mark.parametrize("strength", [0.9, 1.3])
def test_it_breaks_under_a_greater_load(game, add, type, strength):
    far = (0, 2) if type == "rope" else None
    joint = fl.Joint(type, anchor=(0, 0.5), other_anchor=far, break_force=strength * 3 * G)
    heard = breaks(weight := add(joint, {"mass": 3}))
    game.step(60)
    assert (bool(weight.joint), len(heard), weight.y < -1) == (strength > 1, *[strength < 1] * 2)
    if weight.joint:
        assert weight.joint.force == approx(3 * G, rel=0.02) and abs(weight.y) < 0.005


@pytest.mark.parametrize("strength", [0.8, 1.3])
def test_it_breaks_under_a_greater_torque(game, add, strength):
    joint = fl.Joint("fixed", anchor=(-0.5, 0), break_torque=strength * G)
    shelf = add(joint, {"mass": 1}, scale=(2, 0.2, 1))
    game.step(60)
    assert bool(shelf.joint) == (strength > 1)
    assert not shelf.joint or (shelf.joint.torque, shelf.rotation.z) == approx((G, 0), abs=0.3)


@pytest.mark.parametrize(("speed", "holds"), [(1, True), (20, False)])
def test_a_blow_breaks_it(game, add, speed, holds, key):
    target = add(fl.Joint("fixed", break_force=200), {"mass": 1})
    ball = add(body={"mass": 1, "gravity_scale": 0}, x=-1.3)
    getattr(ball, key).velocity = speed, 0
    game.step(40)
    assert bool(target.joint) == holds and (target.x > 2) != holds


@pytest.mark.parametrize(("slack", "holds"), [(0.01, True), (2, False)])
def test_a_fall_snaps_a_rope(game, add, slack, holds):
    joint = fl.Joint("rope", other_anchor=(0, 1), length=1 + slack, break_force=12 * G)
    weight = add(joint, {"mass": 1})
    game.step(60)
    assert bool(weight.joint) == holds


@pytest.mark.parametrize("frames", [0, 5])
def test_destroying_the_other_end_breaks_it(game, add, frames):
    hook = add(body="static", y=2)
    heard = breaks(weight := add(fl.Joint("rope", hook)))
    game.step(frames)
    hook.destroy()
    game.step(40)
    assert heard == [weight] and not weight.joint and weight.y < -1


def test_bodies_can_change_or_go_under_their_joints(game, scene, add, key):
    hook = add(fl.Joint("fixed"), y=2)
    weight = add(fl.Joint("hinge", hook, anchor=(0, 2), axis=Z, motor=0))
    for body, name, values in [
        (getattr(weight, key), "type", ("static", "kinematic", "character", "trigger", "dynamic")),
        (getattr(hook, key), "type", ("kinematic", "dynamic")),
        (getattr(weight, key), "lock_rotation", (key == "body2d" or "z", key == "body" and ())),
        (weight, "enabled", (False, True)),
        (scene, "paused", (True, False)),
    ]:
        for value in values:
            setattr(body, name, value)
            game.step(5)
            assert weight.position == approx((0, 0, 0), abs=0.02)
    weight.destroy()
    hook.joint = None
    game.step(40)
    assert hook.y < 1


def test_disabling_the_joints_own_entity_lets_go(game, scene, add):
    weight = add()
    pin = scene.add(fl.Object(parent=weight, joint="fixed"))
    game.step(10)
    pin.enabled = False
    game.step(10)
    assert weight.y < -0.1
    pin.enabled = True
    game.step(60)
    assert weight.y == approx(0, abs=0.01)


def test_a_character_swings_on_a_rope(game, add):
    hero = add(fl.Joint("rope", other_anchor=(0, 0)), "character", x=-3, y=-3)
    x = trace(game, lambda: hero.x, 140)
    assert x.max() > 2.3 and hero.position.length() == approx(math.hypot(3, 3), abs=0.05)


def test_a_saved_game_keeps_its_zero_and_what_has_broken(game, add):
    post = add(body="static", name="Post", x=-3)
    add(fl.Joint("hinge", post, (-0.5, 0), Z, (0, 80), 60), name="Arm", scale=(2, 0.2, 0.2))
    add(fl.Joint("fixed", break_force=1), name="Weak", x=5)
    add(fl.Joint("rope", post), name="Held", x=-3, y=-2)
    add(fl.Joint("rope", gone := add(body="static", x=9)), name="Freed", x=9, y=-2)
    game.step(40)
    gone.destroy()
    scene = Saved(game).load()
    assert scene.find("Arm").joint.position == approx(40, abs=1)
    game.step(90)
    assert (scene.find("Arm").rotation.z, scene.find("Held").y) == approx((80, -2), abs=0.5)
    assert not scene.find("Weak").joint and not scene.find("Freed").joint


LAMP = """
entities:
  - name: Lamp
    transform: {}
    children:
      - {id: 2, name: Hook, transform: {}, mesh: {}, body: static}
      - name: Bulb
        transform: {position: [0, -2, 0]}
        mesh: {}
        body: dynamic
        joint: {type: rope, other: {entity: 2}}
"""


def test_each_copy_of_a_prefab_has_its_own_joints(game, scene):
    (game.root / "lamp.prefab.yaml").write_text(LAMP, "utf-8")
    lamps = [scene.add(fl.Object(prefab="lamp.prefab.yaml", x=x, y=x)) for x in (0, 5)]
    game.step(10)
    lamps.append(lamps[1].duplicate())
    lamps[2].position = 10, 10, 0
    game.step(30)
    for lamp in lamps:
        bulb = lamp.find("Bulb")
        assert bulb.joint.other == lamp.find("Hook")
        assert bulb.position == approx((0, -2, 0), abs=0.01)
    lamps[1].find("Hook").destroy()
    Saved(game).load()
    game.step(30)
    assert [it.y < -3 for it in game.scene if it.name == "Bulb"] == [False, True, False]


def test_a_reload_moves_and_changes_a_joint(tmp_path):
    text = "entities:\n- {{id: 1, name: Door, transform: {{position: [{}, 0, 0]}}, mesh: {{}}, "
    text += "body: dynamic, joint: {{motor: 90, limits: [0, {}]}}}}\n"
    (file := tmp_path / "main.scene.yaml").write_text(text.format(0, 30), "utf-8")
    with fl.Engine(tmp_path) as game:
        game.step(40)
        file.write_text(text.format(0, 60.0), "utf-8")
        game.reload()
        game.step(40)
        assert game.scene.find("Door").rotation.y == approx(60, abs=0.5)
        file.write_text(text.format(4.25, 60.0), "utf-8")
        game.reload()
        game.step(40)
        assert game.scene.find("Door").position == approx((4.25, 0, 0), abs=0.01)
        assert game.diagnostics == []


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (lambda scene, own: fl.Mesh(body="static"), "never added"),
        (lambda scene, own: fl.Scene().add(fl.Mesh()), "another scene"),
        (lambda scene, own: scene.add(fl.Mesh(name="Ghost")), "'Ghost', has no body"),
        (lambda scene, own: scene.add(fl.Mesh(body2d="static")), "3D body to a 2D"),
        (lambda scene, own: own, "itself"),
        (lambda scene, own: {"entity": 99}, "id 99"),
    ],
)
def test_a_joint_to_nothing_is_a_located_error_until_it_is_mended(game, scene, other, message):
    own = scene.add(fl.Mesh(body="dynamic"))
    own.joint = fl.Joint("fixed", other(scene, own))
    game.step(3)
    [fault] = game.diagnostics
    assert message in fault.message and fault.file.endswith("test_joints.py") and fault.fix
    own.joint.other = None
    game.step(30)
    assert own.y > -0.1


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"axis": (0, 0, 0)}, "not zero"),
        ({"limits": (9, 1)}, "lesser"),
        ({"type": "weld"}, "hinge"),
    ],
)
def test_bad_fields(fields, message):
    with pytest.raises(ValueError, match=message):
        fl.Mesh(joint=fl.Joint(**fields))


def test_the_gizmo_shows_a_hinges_limits(game, scene):
    joint = fl.Joint("hinge", anchor=(-0.5, 0, 0), limits=(0, 90))
    door = scene.add(fl.Mesh(scale=(2, 2, 0.1), body="dynamic", joint=joint))
    arc = game.draw_gizmos(door).lines[-1][0]
    assert arc[[0, 1, -2]] == approx(np.array([(-1, 0, 0), (0.5, 0, 0), (-1, 0, -1.5)]), abs=1e-5)
