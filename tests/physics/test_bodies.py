import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import footlight as fl
from footlight.core._native import split_matrix
from footlight.core.matrices import compose
from footlight.physics.system import Physics

DOWN = (0, -1, 0)
WEDGE = [(0, 0, -1), (0, 0, 1), (2, 0, -1), (2, 0, 1), (2, 1, -1), (2, 1, 1)]
WEDGE_FACES = [
    (0, 1, 5),
    (0, 5, 4),
    (0, 2, 3),
    (0, 3, 1),
    (2, 4, 5),
    (2, 5, 3),
    (0, 4, 2),
    (1, 3, 5),
]


def height_at(scene, x, z=0):
    hit = scene.raycast((x, 50, z), DOWN)
    return hit and hit.point.y


def test_a_body_falls_by_the_scenes_gravity(game, scene):
    scene.gravity = (2, -4, 0)
    ball = scene.add(fl.Mesh(body="dynamic"))
    slow = scene.add(fl.Mesh(z=5, body=fl.Body(gravity_scale=0.5)))
    game.step(60)
    assert ball.body.velocity == approx((2, -4, 0), abs=1e-3)
    assert ball.position == approx((1, -2, 0), abs=0.02)
    assert slow.y == approx(-1, abs=0.02)


@pytest.mark.parametrize("source", ["cube", "sphere", "cylinder", "capsule"])
@pytest.mark.parametrize("scale", [(1, 1, 1), (3, 0.5, 2), (-2, 2, 2)])
def test_a_shape_rests_where_its_mesh_meets_the_floor(game, scene, floor, source, scale):
    body = fl.Body(lock_rotation=list("xyz"))
    thing = scene.add(fl.Mesh(source=f"builtin:{source}", y=2.5, scale=scale, body=body))
    game.step(90)
    assert thing.bounds[0].y == approx(0, abs=0.01)


@pytest.mark.parametrize(
    ("shape", "height"), [("auto", 0.25), ("mesh", 0.25), ("hull", 0.25), ("box", 1)]
)
def test_shapes_fit_an_off_centre_mesh(scene, shape, height):
    scene.add(fl.Mesh(source=fl.MeshData(WEDGE, WEDGE_FACES), body=fl.Body("static", shape=shape)))
    assert height_at(scene, 0.5) == approx(height, abs=1e-4)
    assert height_at(scene, -0.1) is None


def test_a_shape_takes_the_shear_of_its_ancestors(scene):
    parent = scene.add(fl.Object(position=(10, 0, 0), scale=(4, 1, 1)))
    scene.add(fl.Mesh(rotation=(0, 0, 45), body="static"), parent)
    assert height_at(scene, 12) == approx(math.sqrt(0.5) - 0.5, abs=1e-4)


def test_a_body_without_a_mesh_fits_its_descendants(scene):
    level = scene.add(fl.Object(y=1, scale=2, body="static"))
    block = scene.add(fl.Mesh(x=3), scene.add(fl.Object(y=1), level))
    own = scene.add(fl.Mesh(x=-3, body="static"), level)
    assert height_at(scene, 6) == approx(4)
    assert scene.raycast((6, 50, 0), DOWN).entity == level
    assert scene.raycast((-6, 50, 0), DOWN).entity == own
    assert height_at(scene, 0) is None
    scene.add(fl.Mesh(), level)
    block.destroy()
    assert (height_at(scene, 0), height_at(scene, 6)) == (approx(2), None)


def test_given_and_compound_shapes(scene):
    scene.add(fl.Object(scale=2, body=fl.Body("static", shape="sphere", size=3, center=(0, 1, 0))))
    pieces = [fl.Shape(center=(2, 0, 0)), {"shape": "capsule", "size": (1, 4, 1)}]
    scene.add(fl.Object(x=20, body=fl.Body("static", shapes=pieces)))
    assert [height_at(scene, x) for x in (0, 20, 21, 22)] == [approx(5), approx(2), None, 0.5]


def test_a_shape_follows_its_scale_its_mesh_and_its_file(game, scene, tmp_path):
    thing = scene.add(fl.Mesh(body="static"))
    assert height_at(scene, 0) == approx(0.5)
    thing.scale = 4
    assert height_at(scene, 0) == approx(2)
    thing.scale, thing.source = 1, fl.MeshData(WEDGE, WEDGE_FACES)
    assert height_at(scene, 1) == approx(0.5)
    thing.source.positions = thing.source.positions * (1, 3, 1)
    assert height_at(scene, 1) == approx(1.5)
    for y in (7, 9):
        (tmp_path / "roof.obj").write_text(f"v -5 {y} 5\nv 5 {y} 5\nv 0 {y} -5\nf 1 2 3\n")
        game.reload()
        thing.source = "roof.obj"
        assert height_at(scene, 0) == approx(y)


@pytest.mark.parametrize("type", ["static", "kinematic", "dynamic", "trigger", "character"])
@pytest.mark.parametrize("scale", [0, (1, 0, 1), 1e-20, 1e9])
def test_shapes_without_volume_or_measure_are_survived(game, scene, floor, type, scale):
    for source in ("builtin:plane", "builtin:sphere", fl.MeshData(WEDGE, WEDGE_FACES)):
        thing = scene.add(fl.Mesh(source=source, y=1, scale=scale, body=type))
        game.step(3)
        assert np.isfinite(thing.position).all()
        thing.destroy()


def test_a_fast_body_stops_at_a_thin_floor(game, scene):
    scene.add(fl.Mesh(source="builtin:plane", scale=10, body="static"))
    shot = scene.add(fl.Mesh(y=9, scale=0.2, body=fl.Body(velocity=(0, -120, 0))))
    game.step(60)
    assert shot.y > 0


def test_mass_impulses_and_forces(game, scene):
    scene.gravity = (0, 0, 0)
    box = scene.add(fl.Mesh(scale=(2, 1, 1), body=fl.Body(density=3, angular_damping=0)))
    assert box.body.mass == approx(6)
    box.body.mass = 2
    box.body.apply_impulse((4, 0, 0))
    assert box.body.velocity == approx((2, 0, 0))
    box.body.apply_force((0, 120, 0))
    game.step(10)
    assert box.body.velocity == approx((2, 1, 0), abs=1e-4)
    box.body.apply_impulse((0, 1, 0), at=box.position + (1, 0, 0))
    assert box.body.angular_velocity.z == approx(math.degrees(12 / (2 * 5)), rel=1e-3)


@pytest.mark.parametrize("rate", [30, 60, 144])
@pytest.mark.parametrize("event", ["update", "fixed_update"])
def test_a_steady_force_does_the_same_at_any_frame_rate(game, scene, rate, event):
    box = scene.add(fl.Mesh(body=fl.Body(gravity_scale=0)))
    getattr(scene.events, event).add(lambda dt: box.body.apply_force((3, 0, 0)))
    for _ in range(rate * 2):
        game.advance(1 / rate)
    assert box.body.velocity.x == approx(6, rel=0.02)


def test_friction_and_bounce(game, scene, floor):
    ice = scene.add(fl.Mesh(y=0.5, body=fl.Body(friction=0, velocity=(4, 0, 0))))
    wood = scene.add(fl.Mesh(y=0.5, z=3, body=fl.Body(velocity=(4, 0, 0))))
    ball = scene.add(fl.Mesh(source="builtin:sphere", y=2.5, z=6, body=fl.Body(bounce=0.8)))
    game.step(45)
    heights = [game.step() or ball.y for _ in range(45)]
    assert ice.body.velocity.x == approx(4, abs=0.01)
    assert wood.x == approx(4**2 / (2 * 0.5 * 9.81), rel=0.1)
    assert max(heights) - 0.5 == approx(2 * 0.8**2, rel=0.1)


def test_a_kinematic_body_carries_what_lies_on_it(game, scene):
    moved = scene.add(fl.Mesh(scale=(4, 1, 4), body="kinematic"))
    driven = scene.add(fl.Mesh(z=9, scale=(4, 1, 4), body="kinematic"))
    riders = [scene.add(fl.Mesh(y=1, z=z, body="dynamic")) for z in (0, 9)]
    game.step(200)
    moved.tween(x=3, seconds=3)
    driven.body.velocity = (1, 0, 0)
    game.step(180)
    assert driven.x == approx(3, abs=1e-3)
    assert [rider.x for rider in riders] == approx([2.9, 2.9], abs=0.1)


def test_a_sleeping_body_falls_when_its_support_goes(game, scene):
    supports = [scene.add(fl.Mesh(x=x, body="static")) for x in (0, 5, 10)]
    boxes = [scene.add(fl.Mesh(x=x, y=1, body="dynamic")) for x in (0, 5, 10, 10)][:3]
    game.step(300)
    supports[0].destroy()
    supports[1].z = 20
    supports[2].body.enabled = False
    game.step(60)
    assert all(box.y < -2 for box in boxes)


def test_a_moving_body_under_a_turned_parent_moves_in_the_world(game, scene):
    parent = scene.add(fl.Object(position=(1, 2, 3), rotation=(20, 50, 80), scale=2))
    body = fl.Body(angular_velocity=(0, 90, 0), angular_damping=0)
    child = scene.add(fl.Mesh(x=1, body=body), parent)
    start, turn = child.world_position, child.world_orientation
    game.step(60)
    assert child.world_position - start == approx((0, -9.81 / 2, 0), abs=0.03)
    assert child.forward == approx(fl.Quat.about((0, 1, 0), 90) * turn * (0, 0, -1), abs=1e-3)
    parent.x += 10
    game.step()
    assert child.world_position.x == approx(start.x + 10, abs=1e-3)


def test_frames_between_steps_show_even_motion(game, scene):
    box = scene.add(fl.Mesh(body=fl.Body(gravity_scale=0, velocity=(6, 0, 0))))
    drawn, stepped = [], []
    scene.events.update.add(lambda dt: drawn.append(box.x))
    scene.events.fixed_update.add(lambda dt: stepped.append(box.x))
    for _ in range(100):
        game.advance(1 / 144)
    assert np.diff(drawn[3:]) == approx(6 / 144, abs=1e-4)
    assert np.diff(stepped) == approx(6 / 60, abs=1e-4)


@pytest.mark.parametrize("frame", range(5))
def test_a_teleport_between_steps_stands_and_leaves_the_other_axes(game, scene, frame):
    box, twin = (scene.add(fl.Mesh(z=z, body="dynamic")) for z in (0, 5))
    for _ in range(30 + frame):
        game.advance(1 / 144)
    box.x = 100
    for _ in range(10):
        game.advance(1 / 144)
        assert (box.x, box.y) == (100, approx(twin.y, abs=1e-6))


def test_the_same_scene_gives_the_same_state_at_any_frame_rate():
    def pile(rate):
        scene = fl.Scene()
        scene.add(fl.Mesh(y=-1, scale=(30, 1, 30), body="static"))
        places = np.random.default_rng(3).uniform(0, 4, (60, 3))
        crowd, states = scene.spawn(fl.Mesh(body="dynamic"), places), []
        scene.events.fixed_update.add(lambda dt: states.append(crowd.positions.tobytes()))
        with fl.Engine(scene) as game:
            while len(states) < 80:
                game.advance(1 / rate)
        return states[:80]

    assert pile(60) == pile(60) == pile(97)
    assert len(set(pile(60))) == 80


def test_rays_and_overlaps(scene, floor):
    enemy = scene.add(fl.Mesh(y=2, body=fl.Body("kinematic", layer="enemy")))
    zone = scene.add(fl.Mesh(y=5, body="trigger"))
    assert scene.raycast((0, 9, 0), (0, -3, 0)) == fl.Hit(
        enemy, fl.Vec3(0, 2.5, 0), fl.Vec3(0, 1, 0), 6.5
    )
    assert scene.raycast((0, 9, 0), DOWN, 6) is None
    assert scene.raycast((0, 9, 0), DOWN, triggers=True).entity == zone
    assert scene.raycast((0, 9, 0), DOWN, ignore=enemy).entity == floor
    assert scene.raycast((0, 9, 0), DOWN, layers="default").entity == floor
    assert scene.raycast((0, 9, 0), DOWN, layers=["ghost"]) is None
    assert scene.overlap((0, 1, 0), 1.2) == [floor, enemy]
    assert scene.overlap((0, 4, 0), 1, triggers=True) == [zone]


def test_layers(game, scene, floor):
    ghost = scene.add(fl.Mesh(y=1, body=fl.Body(ignores="default")))
    picky = scene.add(fl.Mesh(x=2, y=1, body=fl.Body(collides_with="walls")))
    plain = scene.add(fl.Mesh(x=4, y=1, body=fl.Body(layer="debris")))
    game.step(60)
    assert (ghost.y < -2, picky.y < -2, plain.y) == (True, True, approx(0.5, abs=0.01))


def test_the_type_can_change_while_it_runs(game, scene):
    box = scene.add(fl.Mesh(body="static"))
    game.step(5)
    for type, falls in [("dynamic", 1), ("kinematic", 0), ("character", 1), ("trigger", 0)]:
        box.body.type, before = type, box.y
        game.step(20)
        assert (box.y < before - 0.3) == falls
    box.body = None
    game.step()
    assert not box.body


def test_mistakes_say_what_to_do(scene):
    wall, plain = scene.add(fl.Mesh(body="static")), scene.add(fl.Mesh())
    with pytest.raises(ValueError, match="needs a dynamic or character body"):
        wall.body.apply_force((1, 0, 0))
    with pytest.raises(AttributeError, match="did you mean 'velocity'"):
        wall.body.velocty = 1
    with pytest.raises(LookupError, match="has no body"):
        plain.body.jump()
    with pytest.raises(ValueError, match="did you mean 'static'"):
        fl.Mesh(body="statik")
    with pytest.raises(ValueError, match="finite"):
        scene.add(fl.Mesh(body="dynamic")).body.velocity = (math.nan, 0, 0)


def test_bodies_save_and_load(tmp_path):
    scene, body = fl.Scene(), fl.Body("character", mass=2, shapes=["sphere"], ignores="a")
    hero = scene.add(fl.Mesh(name="Hero", body=body))
    scene.save(tmp_path / "a.scene.yaml")
    assert fl.Scene.load(tmp_path / "a.scene.yaml").find("Hero").get(fl.Body) == hero.get(fl.Body)


def test_a_scene_without_bodies_or_sound_loads_none_of_their_libraries():
    program = (
        "import sys, footlight as fl; fl.Engine(fl.Scene(), recurse=False).step(2);"
        "print({'rapier3d', 'pymunk', 'miniaudio'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


angles = st.floats(-180, 180)
scales = st.floats(0.01, 50) | st.floats(-50, -0.01)


@given(st.tuples(angles, angles, angles), st.tuples(scales, scales, scales))
def test_a_split_matrix_multiplies_back(rotation, scale):
    matrix = compose((1, 2, 3), fl.Quat.from_euler(*rotation), scale)
    pose, stretch = split_matrix(matrix[:3].ravel())
    stretch = np.reshape(stretch, (3, 3))
    assert compose(pose[:3], pose[3:], (1, 1, 1))[:3, :3] @ stretch == approx(
        matrix[:3, :3], abs=1e-9
    )
    assert np.abs(stretch) == approx(np.diag(np.abs(scale)), abs=1e-6)


def test_contacts_with_a_mesh_can_be_read(game, scene):
    scene.add(fl.Mesh(source=fl.MeshData(WEDGE, WEDGE_FACES), scale=4, body="static"))
    ball = scene.add(fl.Mesh(source="builtin:sphere", position=(6, 3.6, 0), body="dynamic"))
    game.step(20)
    [contact] = ball.body.contacts
    assert contact.normal == approx(fl.Vec3(-1, 2, 0).normalized(), abs=1e-3)
    assert contact.point == approx(ball.position - contact.normal / 2, abs=0.03)


@pytest.mark.parametrize("kind", ["character", "dynamic"])
def test_a_body_at_the_end_of_the_numbers_does_not_stop_the_others(kind):
    scene = fl.Scene()
    scene.add(fl.Mesh(y=1e30, body=kind))
    falling = scene.add(fl.Mesh(body="dynamic"))
    with fl.Engine(scene) as game:
        game.step(30)
    assert falling.y == pytest.approx(-9.81 / 8, rel=0.05)


def lathe(profile, sides=32):
    """Return the mesh of a line of (radius, height) points turned about Y."""
    turns = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    points = [(r * np.cos(turn), y, r * np.sin(turn)) for r, y in profile for turn in turns]
    quads = [(n, n - n % sides + (n + 1) % sides) for n in range(len(points) - sides)]
    faces = [f for a, b in quads for f in ((a, a + sides, b), (b, a + sides, b + sides))]
    return fl.MeshData(points, faces)


@pytest.mark.parametrize(
    "profile",
    [
        [(0, -1), (2, -1), (3, 0), (3, 1), (2.8, 1), (2.8, 0), (1, 0), (0, 0)],
        [(0, -3), (2, -3), (3, -1), (3, 0.3), (2.5, 0.3), (2, 0), (1, 0), (0, 0)],
        [(0, -0.1), (3, -0.1), (3, 3), (0, 3), (0, 2.9), (2.9, 2.9), (2.9, 0), (0, 0)],
    ],
    ids=["boat", "dish", "closed cabin"],
)
def test_a_detailed_kinematic_model_keeps_its_hollows(game, scene, profile):
    scene.add(fl.Mesh(lathe(profile), body=fl.Body("kinematic", velocity=(0.5, 0, 0))))
    crate = scene.add(fl.Mesh(y=0.6, body="dynamic"))
    game.step(60)
    assert crate.position == approx((0.47, 0.5, 0), abs=0.1)


def test_two_overlapping_foxes_make_few_contacts():
    models, scene = Path(__file__).parents[2] / "examples/lanterns/models", fl.Scene()
    fox = scene.add(fl.Mesh("fox.glb", body="kinematic"))
    scene.add(fl.Mesh("fox.glb", x=0.2, body="dynamic"))
    with fl.Engine(scene, root=models) as game:
        game.step()
        [pair] = scene.world.system(Physics).space().world.narrow_phase.contact_pairs()
        assert 0 < len(pair.manifolds) <= 7  # One for each part, and not for each triangle.
        assert scene.raycast((0, 9, 0), DOWN, ignore=fox.body.touching[0]).entity == fox


def test_a_concave_model_is_coarse_only_for_models_of_its_own_size(game, scene):
    turns = np.linspace(0, 2 * np.pi, 41)
    torus = lathe(np.column_stack([2 + 0.5 * np.cos(turns), 0.5 * np.sin(turns)]), sides=96)
    ring = scene.add(fl.Mesh(torus, body="kinematic"))
    other = scene.add(fl.Mesh(torus, x=0.2, y=0.6, body="dynamic"))
    game.step()
    physics = scene.world.system(Physics)
    [pair] = physics.space().world.narrow_phase.contact_pairs()
    assert 0 < len(pair.manifolds) <= 16
    hull = physics.body(scene.row_of(other)).fitted.shape.as_convex_polyhedron()
    assert len(hull.points) <= 520 < 96 * 21
    game.step(90)
    assert (other.y, other.body.touching) == (approx(1, abs=0.02), [ring])
    scene.add(fl.Mesh(y=-1, scale=0.1, body="dynamic"))
    game.step()
    ways = [(np.cos(turn), 0, np.sin(turn)) for turn in turns]
    assert [scene.raycast((0, 0, 0), way).distance for way in ways] == approx([1.5] * 41, abs=0.002)
