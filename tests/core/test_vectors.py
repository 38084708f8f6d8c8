import copy
import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from footlight import Color, Image, Quat, Vec2, Vec3
from footlight.core.matrices import affine_inverse, compose, decompose, look_to

angles = st.tuples(*[st.sampled_from([0, 90, -90, 180]) | st.floats(-360, 360)] * 3)


def about(axis, degrees):
    matrix, (i, j) = np.eye(3), [(1, 2), (2, 0), (0, 1)][axis]
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix[[i, i, j, j], [i, j, i, j]] = cos, -sin, sin, cos
    return matrix


def basis(rotation):
    return compose((0, 0, 0), rotation, (1, 1, 1))[:3, :3]


def test_vec3_arithmetic_takes_any_three_numbers():
    v = Vec3(1, 2, 3)
    assert (v + (1, 1, 1), [1, 1, 1] - v, 2 * v, v / 2, -v) == (
        *((2, 3, 4), (0, -1, -2), (2, 4, 6)),
        *((0.5, 1, 1.5), (-1, -2, -3)),
    )
    assert (v.dot(v), v.cross((0, 0, 1)), Vec3(3, 4, 0).length()) == (14, (2, -1, 0), 5)
    assert Vec3(0.1, 0.7, 0.3).cross((0.1, 0.7, 0.3)).length() == 0  # No fused multiply-add.
    assert (v.lerp((3, 2, 1), 0.5), v.replace(y=9), v[1:]) == ((2, 2, 2), (1, 9, 3), (2, 3))
    assert Vec3().normalized() == (0, 0, 0)
    assert list(v + np.ones(3)) == [2, 3, 4]


def test_vec3_is_a_value():
    v = Vec3(1, 2, 3)
    assert {v: 1}[1.0, 2.0, 3.0] == 1
    assert pickle.loads(pickle.dumps(v)) == copy.deepcopy(v) == v
    with pytest.raises(AttributeError, match="replace"):
        v.x = 5
    with pytest.raises(ZeroDivisionError):
        v / 0
    with pytest.raises(ValueError, match="3 numbers"):
        v + (1, 2)


def test_vec2_does_arithmetic_and_not_tuple_joining():
    assert (Vec2(1, 2) + (1, 1)) * 2 - (1, 0) == (3, 6)
    assert Vec2(0, 5).normalized() == (0, 1)


@given(angles)
def test_x_acts_first(euler):
    wanted = about(2, euler[2]) @ about(1, euler[1]) @ about(0, euler[0])
    turn = Quat.from_euler(*euler)
    np.testing.assert_allclose(basis(turn), wanted, atol=1e-9)
    np.testing.assert_allclose(turn * (1, 2, 3), wanted @ (1, 2, 3), atol=1e-9)
    np.testing.assert_allclose(basis(Quat.from_euler(*turn.euler())), wanted, atol=1e-6)


@given(angles, st.tuples(*[st.floats(0.1, 9) | st.floats(-9, -0.1) | st.just(0)] * 3))
def test_decompose_undoes_compose(euler, scale):
    matrix = compose((1, 2, 3), Quat.from_euler(*euler), scale)
    np.testing.assert_allclose(compose(*decompose(matrix)), matrix, atol=1e-9)


def test_slerp_takes_the_short_way():
    halfway = Quat.from_euler(y=170).slerp(Quat.from_euler(y=-170), 0.5)
    assert halfway * (1, 0, 0) == pytest.approx((-1, 0, 0))


@pytest.mark.parametrize("forward", [(1, 2, 3), (0, -1, 0), (0, 1, 0)])
def test_looking_is_a_rotation_even_along_up(forward):
    view = look_to((0, 0, 0), forward, (0, 1, 0))[:3, :3]
    np.testing.assert_allclose(view @ view.T, np.eye(3), atol=1e-12)
    np.testing.assert_allclose(view @ Vec3(*forward).normalized(), (0, 0, -1), atol=1e-12)


def test_colours_convert_by_the_srgb_curve():
    assert Color(0.5, 1, 0.02).linear() == pytest.approx((0.21404, 1, 0.02 / 12.92, 1), abs=1e-5)
    assert Color.from_linear(*Color(0.3, 0.6, 0.01).linear()) == pytest.approx((0.3, 0.6, 0.01, 1))


def test_pixels_are_not_wrapped_or_blackened():
    assert Image.from_array([[True]]).pixels.ravel().tolist() == [255] * 4
    with pytest.raises(ValueError, match="0 to 255"):
        Image.from_array([[256]])


def test_colours_mix():
    assert Color(1, 0, 0).lerp(Color(0, 0, 1, 0), 0.25) == (0.75, 0, 0.25, 0.75)


@pytest.mark.parametrize(
    "degrees", [*range(-1080, 1081, 45), 1e-9, 89.99, 12345.678, 3e9 + 10, 1e30]
)
def test_a_turn_has_the_sine_and_cosine_of_half_its_angle(degrees):
    half = math.radians(math.fmod(degrees, 720)) / 2
    expected = 0, math.sin(half), 0, math.cos(half)
    assert Quat.from_euler(0, degrees) == pytest.approx(expected, abs=1e-15)


def test_a_colour_is_made_from_whatever_a_colour_field_takes():
    orange = Color(1, 0.5, 0)
    assert Color(orange) == Color((1, 0.5, 0)) == Color(np.array([1, 0.5, 0])) == orange
    with pytest.raises(ValueError, match="color"):
        Color((1, 0.5))


@pytest.mark.parametrize("seed", range(20))
def test_one_matrix_is_inverted_and_decomposed_as_in_an_array(seed):
    random = np.random.default_rng(seed)
    turn = random.normal(size=4)
    scale = 10 ** random.uniform(-3, 3, 3) * random.choice([-1, 1, 1, 1, 0], 3)
    matrix = compose(random.uniform(-1e4, 1e4, 3), turn / np.linalg.norm(turn), scale)
    assert affine_inverse(matrix) == pytest.approx(affine_inverse(matrix[None])[0], rel=1e-6)
    assert compose(*decompose(matrix)) == pytest.approx(matrix, abs=1e-9)
