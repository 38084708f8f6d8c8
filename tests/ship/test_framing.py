"""What `render` makes of a model when it is given no camera."""

import numpy as np
import pytest
from models.support import Gltf
from PIL import Image

SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)])


def red_model(*positions):
    gltf = Gltf()
    red = {"baseColorFactor": [1, 0, 0, 1]}
    material = gltf.add(
        "materials", pbrMetallicRoughness=red, extensions={"KHR_materials_unlit": {}}
    )
    for points in positions:
        gltf.add("nodes", mesh=gltf.mesh(points, material=material))
    return gltf


def reds(path):
    pixels = np.asarray(Image.open(path), int)
    return pixels[..., 0] > pixels[..., 2] + 100


def test_a_playing_model_is_framed_for_the_frames_that_are_drawn(cli, tmp_path):
    gltf = red_model(np.c_[SQUARE, [0] * 6])
    gltf.clip("Slide", (0, "translation", [0, 1], [(20, 0, 0), (23, 0, 0)]))
    (tmp_path / "a.glb").write_bytes(gltf.binary())
    cli("render", "a.glb", "--size", "40x40", "--frames", "30", "-o", "still.png")
    assert reds(tmp_path / "still.png").sum() == 36 * 36
    cli("render", "a.glb", "--size", "40x40", "--frames", "0:60:59", "-o", "f##.png")
    first, last = (np.flatnonzero(reds(tmp_path / n).any(axis=0)) for n in ("f00.png", "f59.png"))
    assert (first[0], len(first), last[-1], len(last)) == (2, 9, 37, 9)


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("axis", [1, 2])
def test_a_sheet_is_seen_from_its_front(cli, tmp_path, axis, turned):
    points = np.insert(SQUARE, axis, 0, axis=1)
    (tmp_path / "a.glb").write_bytes(red_model(points[::-1] if turned else points).binary())
    cli("render", "a.glb", "--size", "40x40", "-o", "a.png")
    assert reds(tmp_path / "a.png").sum() > 100


@pytest.mark.parametrize("turn", [(1, 1, 1), (-1, 1, -1)])
def test_a_sheet_with_a_plain_back_is_seen_from_its_detailed_side(cli, tmp_path, turn):
    tiles = [np.c_[SQUARE * 0.475 + (x, y), [0] * 6] for x in (0, 0.475) for y in (0, 0.475)]
    back = np.c_[SQUARE, [-0.01] * 6][::-1]
    (tmp_path / "a.glb").write_bytes(red_model(*(p * turn for p in (*tiles, back))).binary())
    cli("render", "a.glb", "--size", "40x40", "-o", "a.png")
    assert reds(tmp_path / "a.png").sum() == 34 * 34


def test_a_model_with_no_mesh_says_so(cli, tmp_path):
    (tmp_path / "a.glb").write_bytes(Gltf(nodes=[{}]).binary())
    assert "a.glb: warning: holds no mesh" in cli("render", "a.glb", "-o", "a.png").stderr
