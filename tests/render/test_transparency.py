"""What `blend="auto"` makes of a texture's alpha."""

import numpy as np
import pytest
from models.support import picture as encoded

import footlight as fl

from support import assert_close, flat_scene, picture, quad, write

BLUE = (0, 0, 1)
DISTANCE = np.hypot(*(np.mgrid[:64, :64] - 31.5))
WINDOW = np.pad(np.full((16, 16), 0.3), 24, constant_values=1)


def red(alpha):
    return np.rint(255 * np.dstack([alpha * 0 + 1, alpha * 0, alpha * 0, alpha])).astype("u1")


def sheet(texture, **keywords):
    return quad(material=fl.Material(texture=texture, shading="unlit", **keywords))


def over_blue(alpha):
    return np.dstack([alpha, alpha * 0, 1 - alpha])


@pytest.mark.parametrize(
    "alpha",
    [np.full((64, 64), 0.4), np.full((64, 64), 0.7), (1 - DISTANCE / 30).clip(0), WINDOW],
    ids=["thin", "thick", "smoke", "window"],
)
def test_translucent_areas_are_blended(alpha):
    scene = flat_scene(sheet(fl.Image.from_array(red(alpha))), background=BLUE)
    assert_close(picture(scene, 64), over_blue(alpha))


def test_a_shape_with_a_soft_edge_is_cut_out():
    alpha = ((20 - DISTANCE) / 2).clip(0, 1)
    scene = flat_scene(sheet(fl.Image.from_array(red(alpha))), background=BLUE)
    assert_close(picture(scene, 64), over_blue(1.0 * (red(alpha)[..., 3] >= 128)))


def test_cutout_is_kept_where_it_is_asked_for():
    scene = flat_scene(sheet(fl.Image.from_array(red(WINDOW)), blend="cutout"), background=BLUE)
    assert_close(picture(scene, 64), over_blue(1.0 * (WINDOW == 1)))


def test_the_solid_part_hides_the_rest_of_its_mesh():
    corners = np.array([(-1, -1, 0), (3, -1, 0), (-1, 3, 0)])
    near_then_far = fl.MeshData(
        np.vstack([corners, corners - (0, 0, 1)]),
        uvs=np.full((6, 2), 0.1),
        colors=[(1, 1, 1)] * 3 + [(0, 0, 0)] * 3,
    )
    material = fl.Material(texture=fl.Image.from_array(red(WINDOW)), shading="unlit")
    assert_close(picture(flat_scene(fl.Mesh(near_then_far, material=material))), (1, 0, 0))


def test_the_choice_follows_the_file(tmp_path):
    write(tmp_path, {"a.png": encoded(red(np.ones((2, 2))))})
    with fl.Engine(flat_scene(sheet("a.png"), background=BLUE), root=tmp_path) as game:
        for side, alpha in enumerate((1, 0.4, 0, 0.6), 2):
            write(tmp_path, {"a.png": encoded(red(np.full((side, side), alpha)))})
            game.reload()
            assert_close(game.render(8, 8)[..., :3] / 255, (alpha, 0, 1 - alpha))


def test_an_opacity_map_of_an_obj_is_blended(tmp_path):
    files = {
        "a.obj": "mtllib a.mtl\nv -1 -1 0\nv 3 -1 0\nv -1 3 0\nvt 0 0\nusemtl A\nf 1/1 2/1 3/1\n",
        "a.mtl": "newmtl A\nillum 0\nKd 1 0 0\nmap_d a.png\n",
        "a.png": encoded([[102]]),
    }
    scene = flat_scene(fl.Mesh("a.obj"), background=BLUE)
    assert_close(picture(scene, root=write(tmp_path, files)), (0.4, 0, 0.6))
