import itertools
import struct
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from footlight.assets.model import Model
from footlight.assets.voxel_model import voxel_model
from footlight.core.diagnostics import NOWHERE, Diagnostics
from footlight.formats.horde.qubicle import parse_qubicle

RED, GREEN = 0xC81020, 0x20A040
GRIDS = arrays(
    int,
    array_shapes(min_dims=3, max_dims=3, max_side=4),
    elements=st.sampled_from([0, RED, GREEN]),
    fill=st.nothing(),
)


def qubicle(grid, position=(0, 0, 0), bgra=False, right=True, packed=False):
    grid = np.asarray(grid)
    data = struct.pack("<6I", 257, bgra, right, packed, 1, 1)
    data += b"\x04body" + struct.pack("<3I3i", *grid.shape, *position)
    for layer in grid.T:
        for color, run in itertools.groupby(layer.ravel().tolist()):
            voxel = color.to_bytes(3, "little" if bgra else "big") + (b"\x2a" if color else b"\0")
            count = len(list(run))
            data += struct.pack("<2I", 2, count) + voxel if packed and count > 1 else voxel * count
        data += struct.pack("<I", 6) * packed
    return data


def unit_faces(mesh):
    """Count each unit square that a mesh covers as (its voxel, its normal, its colour)."""
    faces = Counter()
    for first in range(0, len(mesh.positions), 4):
        corners, normal = mesh.positions[first : first + 4], mesh.normals[first]
        low = corners.min(axis=0) - np.maximum(normal, 0)
        high = corners.max(axis=0) - np.minimum(normal, 0)
        color = int.from_bytes(bytes(np.rint(mesh.colors[first] * 255).astype(np.uint8)), "big")
        cells = itertools.product(*map(range, low.astype(int), high.astype(int)))
        faces.update((cell, tuple(normal.astype(int)), color) for cell in cells)
    return faces


@given(GRIDS, st.booleans(), st.booleans(), st.booleans())
def test_the_mesh_is_exactly_the_visible_faces(grid, bgra, right, packed):
    data = qubicle(grid, (3, -2, 5), bgra, right, packed)
    model = voxel_model(parse_qubicle(data, NOWHERE, Diagnostics()), None, scale=1)
    solid = {
        (x + 3, y - 2, z + 5 if right else -z - 6): grid[x, y, z] for x, y, z in np.argwhere(grid)
    }
    directions = np.r_[np.eye(3, dtype=int), -np.eye(3, dtype=int)]
    want = Counter(
        (cell, tuple(normal), color)
        for cell, color in solid.items()
        for normal in directions
        if tuple(cell + normal) not in solid
    )
    assert sum((unit_faces(part.mesh) for part in model.parts), Counter()) == want
    for part in model.parts:
        a, b, c = part.mesh.positions[part.mesh.triangles.T]
        assert (
            np.sign(np.cross(b - a, c - a)) == part.mesh.normals[part.mesh.triangles[:, 0]]
        ).all()


def test_a_solid_box_is_six_rectangles_of_a_tenth_a_voxel(folder):
    model = folder.write({"a.qb": qubicle(np.full((9, 5, 7), RED))}).library.get(Model, "a.qb")
    assert len(model.parts[0].mesh.triangles) == 12
    assert model.bounds() == pytest.approx(np.array([[0, 0, 0], [0.9, 0.5, 0.7]]))
    assert folder.library.get(Model, "a.qb#body") and not folder.library.get(Model, "a.qb#leg")


@pytest.mark.parametrize(
    ("tail", "code"),
    [
        (struct.pack("<3I3i", 4000, 4000, 4000, 0, 0, 0), "limit"),
        (struct.pack("<3I3i", 0, 1, 2**32 - 1, 0, 0, 0), "limit"),
        (struct.pack("<3I3i3I", 2, 2, 2, 0, 0, 0, 2, 2**32 - 1, 9), "bad-value"),
        (struct.pack("<3I3i2I", 2, 2, 2, 0, 0, 0, 2, 4), "truncated"),
    ],
)
def test_absurd_files_are_refused(folder, tail, code):
    folder.write({"a.qb": struct.pack("<6IB", 257, 0, 1, 1, 0, 1, 0) + tail})
    assert folder.lower_all() == [("error", "a.qb", code)]


def test_an_entity_recolours_and_gives_a_colour_its_own_material(folder):
    glass = "materials/transparent_with_depth.material.json"
    one_of = {"type": "one_of", "items": ["file(blue.json)", "/m/lamp/white.json"]}
    info = {"scale": 1, "color_map": "m:colors", "material_maps": [one_of, "file(/glass.json)"]}
    folder.write(
        {
            "manifest.json": {"info": {"namespace": "m"}, "aliases": {"colors": "file(c.json)"}},
            "c.json": {"#c81020": "post", "#20A040": "pane"},
            "glass.json": {"pane": {"render_material": glass}},
            "lamp/blue.json": {"post": {"color": "#0000FF"}},
            "lamp/white.json": {"post": {"color": "#FFFFFF"}},
            "lamp/lamp.qb": qubicle([[[RED]], [[GREEN]]]),
            "lamp/ghost.json": {
                "components": {"model_variants": {"default": {"models": ["file(lamp.qb)"]}}}
            },
            "lamp/lamp.json": {"mixins": "file(ghost.json)", "components": {"render_info": info}},
        }
    )
    post, pane = folder.library.get(Model, "lamp/lamp.json").parts
    assert (post.material, pane.material) == ("materials/voxel.material.json", glass)
    # The post shows through the pane, and the two never fight over one square.
    assert ((0, 0, 0), (1, 0, 0), 0x0000FF) in unit_faces(post.mesh)
    assert len(unit_faces(pane.mesh)) == 5
    assert (folder.library.get(Model, "lamp/lamp.json#1").parts[0].mesh.colors == 1).all()
    folder.write({"lamp/blue.json": {"post": {"color": "#000000"}}}).library.reload()
    assert not folder.library.get(Model, "lamp/lamp.json").parts[0].mesh.colors.any()
    assert folder.faults == []


def test_too_restless_a_surface_is_refused(folder, monkeypatch):
    monkeypatch.setattr("footlight.assets.voxel_model.MAX_STRIPS", 100)
    folder.write({"a.qb": qubicle(np.indices((4, 4, 4)).sum(axis=0) % 2 * RED)})
    assert ("error", "a.qb", "limit") in folder.lower_all()
