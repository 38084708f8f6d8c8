"""`line_width` and `point_size`, and large clouds of points."""

import numpy as np
import pytest

import footlight as fl
from footlight.render.point_clouds import MIN_POINTS, AttributeBuffer

from support import assert_close, flat_scene, picture

# The centres of the pixels of a flat scene's picture, in pixels from its middle.
X, Y = np.meshgrid(np.arange(32) - 15.5, 15.5 - np.arange(32))


def drawn(primitive, points, indices=None, colors=None, **material):
    points = np.array([(*point, 0)[:3] for point in points], float)
    mesh = fl.MeshData(points, indices, colors=colors, primitive=primitive)
    return fl.Mesh(mesh, material=fl.Material(shading="unlit", **material), name="It")


def distance_to(path):
    place, found = np.stack([X, Y], axis=-1), []
    for a, b in zip(path[:-1] * 16, path[1:] * 16, strict=True):
        along = np.clip((place - a) @ (b - a) / ((b - a) @ (b - a)), 0, 1)[..., None]
        found.append(np.linalg.norm(place - a - along * (b - a), axis=-1))
    return np.min(found, axis=0)


@pytest.mark.parametrize("alpha", [1, 0.5])
@pytest.mark.parametrize(
    "path",
    [
        [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5), (-0.5, -0.5)],
        [(-0.7, -0.6), (-0.2, 0.7), (0.2, -0.6), (0.8, 0.1)],
        [(0.6 * np.cos(t), 0.6 * np.sin(t)) for t in np.linspace(0, 4, 60)],
    ],
)
def test_a_wide_line_covers_each_pixel_near_its_path_once(path, alpha):
    path = np.array(path)
    ends = np.stack([path[:-1], path[1:]], axis=1).reshape(-1, 2)
    pixels = picture(flat_scene(drawn("lines", ends, line_width=6, color=(1, 1, 1, alpha))))[..., 0]
    assert_close(pixels[distance_to(path) < 2.9], alpha)
    assert not pixels[distance_to(path) > 3.1].any()


@pytest.mark.parametrize("pipeline", ["classic", "forward", "realistic"])
def test_a_line_from_behind_the_eye_keeps_its_width_and_is_picked_across_it(pipeline):
    scene = fl.Scene(background=(0, 0, 0))
    scene.add(fl.Camera(y=1, fov=90, pipeline=pipeline))
    scene.add(drawn("lines", [(0, 0, 9), (0, 0, -4), (-1, 1, 3), (1, 1, 2)], line_width=8))
    with fl.Engine(scene, size=(32, 32)) as game:
        lit = game.render(32, 32)[..., 0] > 160
        assert (lit[20:] == (abs(X[20:]) < 4)).all() and not lit[:15].any()
        assert game.pick(12, 26).name == "It" and game.pick(11, 26) is None
        assert game.diagnostics == []


@pytest.mark.parametrize(("turn", "two_sided"), [(0, False), (180, False), (180, True)])
def test_a_wide_wireframe_leaves_out_back_faces(turn, two_sided):
    path = np.array([(-0.7, -0.6), (0.7, -0.6), (0, 0.7), (-0.7, -0.6)])
    mesh = drawn("triangles", path[:3], line_width=4, wireframe=True, two_sided=two_sided)
    mesh.rotation = 0, turn, 0
    pixels = picture(flat_scene(mesh))[..., 0]
    assert_close(pixels[distance_to(path) < 1.9], two_sided or not turn)
    assert not pixels[distance_to(path) > 2.1].any()


@pytest.mark.parametrize("shape", ["square", "round"])
@pytest.mark.parametrize(("size", "units"), [(12, "pixels"), (0.75, "world")])
def test_points_have_their_size_shape_and_colour_even_past_the_edge(shape, size, units):
    look = {"point_size": size, "point_units": units, "point_shape": shape}
    scene = flat_scene(
        drawn("points", [(0, 0)], colors=[(1, 0, 0)], **look),
        drawn("points", [(1.125, 1.0625)], colors=[(0, 1, 0)], **look),
    )
    with fl.Engine(scene, size=(32, 32)) as game:
        pixels = game.render(32, 32)
        for channel, (x, y) in enumerate([(X, Y), (X - 18, Y - 17)]):
            reach = np.hypot(x, y) if shape == "round" else np.maximum(abs(x), abs(y))
            assert ((pixels[..., channel] == 255) == (reach < 6)).all()
        assert game.pick(11, 16).name == "It" and game.pick(9, 16) is None
        assert (game.pick(10, 10) is None) == (shape == "round")


def test_points_in_the_world_shrink_with_distance_but_never_vanish():
    scene = fl.Scene(background=(0, 0, 0))
    scene.add(fl.Camera(fov=90, pipeline="classic"))
    points = [(-1, 0, -2), (2, 0, -4), (0.3, 40.3, -90)]
    scene.add(drawn("points", points, colors=np.eye(3), point_size=1, point_units="world"))
    assert picture(scene).sum(axis=(0, 1)).tolist() == [64, 16, 1]


def test_moving_a_large_cloud_sends_only_its_positions(monkeypatch):
    sent, send = [], AttributeBuffer.replace
    monkeypatch.setattr(AttributeBuffer, "replace", lambda s, a: (sent.append(a), send(s, a)))
    points = np.zeros((MIN_POINTS + 5, 3))
    cloud = drawn("points", points, colors=points + (0, 1, 0), point_size=2)
    with fl.Engine(flat_scene(cloud)) as game:
        assert game.render(32, 32)[15:17, 15:17, 1].all()
        sent.clear()
        points[:-1], points[-1] = (9, 9, 0), (0.5, 0.5, 0)
        cloud.source.positions = points
        assert np.argwhere(game.render(32, 32)[..., 1]).tolist()[::3] == [[7, 23], [8, 24]]
        assert [a is cloud.source.positions for a in sent if not isinstance(a, bytes)] == [True]


@pytest.mark.parametrize("count", range(1, 10))
def test_new_positions_are_copied_measured_and_checked_to_the_last(count):
    points = np.random.default_rng(count).normal(size=(count, 3)).astype(np.float32) + 9
    cloud = fl.MeshData(points, primitive="points")
    assert cloud.box.tolist() == [points.min(axis=0).tolist(), points.max(axis=0).tolist()]
    kept = points.copy()
    for bad in np.nan, np.inf:
        points[-1, 2] = bad
        with pytest.raises(ValueError, match=f"NaN or infinity in row {count - 1}"):
            cloud.positions = points
    assert (cloud.positions == kept).all()
