"""The cone, the torus and the grid."""

import numpy as np
import pytest

import footlight as fl
from footlight.assets.shapes import SHAPES


@pytest.mark.parametrize(
    ("name", "height", "volume"),
    [("cone", 1, np.pi / 12), ("torus", 0.25, 2 * np.pi**2 * 0.375 / 64), ("grid", 0, 0)],
)
def test_a_shape_faces_outward_and_has_its_size(name, height, volume):
    mesh = SHAPES[f"builtin:{name}"]()
    a, b, c = mesh.positions[mesh.triangles].transpose(1, 0, 2)
    faces = np.cross(b - a, c - a)
    assert (a * faces).sum() / 6 == pytest.approx(volume, rel=0.02)
    faces /= np.linalg.norm(faces, axis=1, keepdims=True)
    assert (mesh.normals[mesh.triangles] * faces[:, None]).sum(axis=2).min() > 0.98
    assert mesh.positions.max(axis=0) == pytest.approx((0.5, height / 2, 0.5))
    # The texture covers it once, and is not mirrored: v runs down.
    u, v, w = mesh.uvs[mesh.triangles].transpose(1, 2, 0)
    assert ((v - u)[0] * (w - u)[1] < (v - u)[1] * (w - u)[0]).all()
    assert (*mesh.uvs.min(axis=0), *mesh.uvs.max(axis=0)) == (0, 0, 1, 1)


def test_a_ring_falls_over_a_cone_that_stands_on_a_grid():
    scene = fl.Scene()
    scene.add(fl.Mesh("builtin:grid", scale=9, body="static"))
    cone = scene.add(fl.Mesh("builtin:cone", y=0.6, body="dynamic"))
    ring = scene.add(fl.Mesh("builtin:torus", y=1.2, body="dynamic"))
    with fl.Engine(scene) as game:
        game.step(90)
        # The middle of its tube is then the tube's radius from the cone's side.
        assert ring.y == pytest.approx(1 - 2 * 0.375 + 0.125 * 5**0.5, abs=0.04)
        assert cone.y == pytest.approx(0.5, abs=0.02) and game.diagnostics == []
