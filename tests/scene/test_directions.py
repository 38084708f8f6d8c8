"""Directions under parents that stretch, shear and mirror."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import footlight as fl

ANGLES = st.tuples(*[st.integers(-180, 180)] * 3)
SCALES = st.tuples(*[st.sampled_from([1, 3, 0.25, -1, -2])] * 3)
PARENTS = st.lists(st.tuples(ANGLES, SCALES), min_size=1, max_size=2)
TARGET = fl.Vec3(3, 1, -4)


def under(parents, new):
    scene, parent = fl.Scene(), None
    for rotation, scale in parents:
        parent = scene.add(fl.Object(rotation=rotation, scale=scale), parent)
    return scene.add(new, parent)


def near(vector):
    return approx(tuple(fl.Vec3(*vector).normalized()), abs=1e-4)


@given(PARENTS)
def test_it_faces_moves_and_is_drawn_toward_what_it_looks_at(parents):
    turret = under(parents, fl.Object())
    turret.look_at(TARGET)
    assert turret.forward == near(TARGET)
    assert turret.world_orientation * (0, 0, -1) == near(TARGET)
    assert turret.forward == near(-turret.world_matrix[:3, 2])
    turret.translate(0, 0, -1, local=True)
    assert turret.forward == near(turret.world_position)


@given(PARENTS, ANGLES)
def test_its_directions_are_square_and_on_the_side_of_its_own_axes(parents, rotation):
    turret = under(parents, fl.Object(rotation=rotation))
    axes = np.array([turret.right, turret.up, -turret.forward])
    assert axes @ axes.T == approx(np.eye(3), abs=1e-6)
    assert ((axes @ turret.world_matrix[:3, :3]).diagonal() > 0).all()


def test_a_mirrored_parent_turns_right_into_left():
    gun = under([((0, 0, 0), (-1, 1, 1))], fl.Object())
    gun.translate(1, 0, 0, local=True)
    assert gun.right == near(gun.world_position) and gun.world_position == approx((-1, 0, 0))


def test_a_flattened_parent_still_turns_its_children():
    assert under([((0, 90, 0), (1, 1, 0))], fl.Object()).forward == near((-1, 0, 0))


@given(PARENTS, ANGLES, st.sampled_from([None, TARGET]))
def test_a_cameras_directions_are_those_of_its_picture(parents, rotation, target):
    camera = under(parents, fl.Camera(rotation=rotation, target=target))
    with fl.Engine(camera.scene) as game:
        view = game.view(64, 64).matrix[:3, :3]
    assert np.array([camera.right, camera.up, -camera.forward]) == approx(view, abs=1e-4)


@given(PARENTS)
def test_a_rig_looks_upright_at_its_target(parents):
    camera = under(parents, fl.Camera(follow=fl.Follow(offset=TARGET, aim=(0, 0, 0))))
    with fl.Engine(camera.scene):
        assert camera.world_position == approx(TARGET, abs=1e-3)
        assert (camera.forward, camera.right) == (near(-TARGET), near((-4, 0, -3)))


def test_bounds_follow_a_rebuilt_mesh():
    data = fl.MeshData([(0, 0, 0), (1, 0, 0), (0, 1, 0)])
    with fl.Engine(fl.Scene()) as game:
        mesh = game.scene.add(fl.Mesh(data))
        assert mesh.bounds[1] == (1, 1, 0)
        data.positions = [(0, 0, 0), (0, 0, 2), (3, 0, 0)]
        assert mesh.bounds[1] == (3, 0, 2)
        assert data.normals.tolist() == [[0, 1, 0]] * 3
