"""`MeshData.from_voxels`, and chunks as colliders."""

import gc
import weakref
from itertools import product

import numpy as np
import pytest

import footlight as fl
from footlight.physics.dim3 import seams
from footlight.physics.system import Physics

voxels = fl.MeshData.from_voxels
BLOCKS = np.random.default_rng(0).integers(0, 3, (6, 4, 5))


def vertices(*meshes):
    rows = (np.hstack([m.positions, m.normals, m.colors, m.uvs]) for m in meshes)
    return sorted(map(tuple, np.concatenate(list(rows)).tolist()))


def test_the_faces_enclose_the_blocks_and_none_is_hidden():
    mesh = voxels(BLOCKS)
    a, b, c = mesh.positions[mesh.triangles.T]
    assert (a * np.cross(b, c)).sum() / 6 == np.count_nonzero(BLOCKS)
    assert (np.cross(b - a, c - a) == mesh.normals[mesh.triangles[:, 0]]).all()
    solid = np.pad(BLOCKS != 0, 1)
    assert len(mesh.triangles) == 2 * sum(np.diff(solid, axis=axis).sum() for axis in range(3))


@pytest.mark.parametrize("order", "CF")
def test_chunks_add_up_to_the_whole(order):
    blocks, colors = np.array(BLOCKS, order=order), ["red", (0, 0, 1)]
    regions = (np.s_[x : x + 4, :, z : z + 2] for x, z in product((0, 4, 8), (0, 2, 4)))
    chunks = [voxels(blocks, colors, region=region) for region in regions]
    assert vertices(*chunks) == vertices(voxels(BLOCKS, colors))


def test_corners_darken_by_their_neighbours():
    blocks = np.ones((2, 2, 2), bool)
    blocks[1, 1, 1] = False
    mesh = voxels(blocks, ["lime"], occlusion=0.6)
    floor = (mesh.normals[:, 1] == 1) & (mesh.positions[:, 1] == 1)
    green = {
        (x, z): g
        for (x, _, z), g in zip(mesh.positions[floor].tolist(), mesh.colors[floor, 1], strict=True)
    }
    assert green == pytest.approx({(1, 1): 0.4, (1, 2): 0.8, (2, 1): 0.8, (2, 2): 1})
    assert (mesh.colors[:, [0, 2, 3]] == (0, 0, 1)).all()


def test_tiles_stand_upright_on_their_faces():
    mesh = voxels([[[2]]], tiles=[0, (1, 6, 3)], atlas=(4, 2))
    for up, corner in (1, (1, 0)), (0, (2, 1)), (-1, (3, 0)):
        cells = mesh.uvs[mesh.normals[:, 1] == up] * (4, 2) - corner
        assert {*map(tuple, cells.tolist())} == {*product((0, 1), repeat=2)}
    front = mesh.normals[:, 2] == 1
    assert (mesh.uvs[front] * (4, 2) == mesh.positions[front, :2] * (1, -1) + (2, 2)).all()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"blocks": np.ones((2, 2), int)}, "shape \\(x, y, z\\)"),
        ({"blocks": np.ones((2, 2, 2))}, "whole numbers"),
        ({"colors": ["red"]}, "blocks 1 to 1, but there is a 2"),
        ({"blocks": -BLOCKS, "colors": ["red", "red"]}, "there is a -"),
        ({"tiles": [0, 4], "atlas": (2, 2)}, "tile 4 is outside the 2×2 atlas"),
        ({"tiles": [0, (0, 0)]}, "top, side, bottom"),
        ({"region": np.s_[::2]}, "region needs slices"),
        ({"region": (0, 0, 0)}, "region needs slices"),
        ({"occlusion": np.nan}, "from 0 to 1"),
    ],
)
def test_bad_arguments_are_named(arguments, words):
    with pytest.raises(ValueError, match=words):
        voxels(**{"blocks": BLOCKS} | arguments)


@pytest.mark.parametrize("key", ["body", "body2d"])
def test_an_empty_chunk_stops_nothing_until_it_is_filled(key):
    axes, empty = 3 if key == "body" else 2, np.zeros((1, 1, 1), int)
    with fl.Engine() as game:
        chunk = game.scene.add(fl.Mesh(voxels(empty), **{key: "static"}))
        ray = (0.2, 5, 0.2)[:axes], (0, -1, 0)[:axes]
        for _ in range(2):
            game.step()
            assert game.scene.raycast(*ray) is None
            chunk.source = voxels(empty + 1)
            assert game.scene.raycast(*ray).distance == pytest.approx(4, abs=1e-3)
            chunk.source.update(
                **dict.fromkeys(["normal", "uv", "color"]), positions=[], triangles=[]
            )
        game.draw(8, 8)
        assert not game.diagnostics


def test_an_edit_tests_only_its_own_seams_and_leaves_no_old_shape(monkeypatch):
    blocks, tested, original = np.zeros((24, 4, 24), int), [], seams.may_bury
    blocks[:, :2] = blocks[:, 3] = 1
    monkeypatch.setattr(seams, "may_bury", lambda *pair: tested.append(1) or original(*pair))

    def mesh(x, z):
        return voxels(blocks, region=np.s_[x : x + 8, :, z : z + 8])

    with fl.Engine() as game:
        places = product((0, 8, 16), repeat=2)
        middle = [game.scene.add(fl.Mesh(mesh(*at), body="static")) for at in places][4]
        box = game.scene.add(fl.Mesh(position=(12.5, 2.4, 12.5), scale=0.8, body="dynamic"))
        game.step(120)
        old = weakref.ref(game.scene.world.system(Physics).body(middle._row).fitted)
        tested.clear()
        blocks[12, 1, 12] = 0
        middle.source = mesh(8, 8)
        game.step(60)
        assert len(tested) == 2 * 8 and box.y == pytest.approx(1.4, abs=0.02)
        for _ in range(40):
            middle.source = mesh(8, 8)
            game.step()
        gc.collect()
        assert old() is None
