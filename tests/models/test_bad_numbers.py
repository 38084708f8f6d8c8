"""One bad number costs what uses it, and what exporters plainly mean is drawn as meant."""

import math

import numpy as np
import pytest
from models.support import TRIANGLE, Gltf, faults, picture, read, surface_of, triangles_of

import footlight as fl

from support import flat_scene, write
from support import picture as drawn

BAD = [math.nan, math.inf, -1e30]


def warned_once(library):
    (fault,) = library.report
    assert (fault.severity, fault.code) == ("warning", "bad-value")
    return fault


@pytest.mark.parametrize("bad", BAD)
@pytest.mark.parametrize(
    ("key", "good", "replaced"),
    [
        ("TANGENT", (0, 1, 0, 1), (1, 0, 0, 1)),
        ("NORMAL", (1, 0, 0), (0, 0, 1)),
        ("TEXCOORD_0", (1, 1), (0, 0)),
        ("COLOR_0", (1, 0, 0), (1, 1, 1)),
    ],
)
def test_a_gltf_attribute_is_replaced(tmp_path, bad, key, good, replaced):
    gltf = Gltf(nodes=[{"mesh": 0}])
    given = {"NORMAL": [(0, 0, 1)] * 3, key: [good, good, (bad, *good[1:])]}
    gltf.mesh(attributes={name: gltf.accessor(rows) for name, rows in given.items()})
    model, library = read(tmp_path, "a.gltf", gltf.text())
    name = {"TEXCOORD_0": "uv", "COLOR_0": "color"}.get(key, key.lower())
    assert np.allclose(model.parts[0].mesh.attributes[name], [good, good, replaced])
    assert warned_once(library).line


@pytest.mark.parametrize(("corner", "index"), [(math.nan, 3), (1, 9)])
def test_a_gltf_position_or_index_costs_its_triangle(tmp_path, corner, index):
    gltf = Gltf(nodes=[{"mesh": 0}])
    gltf.mesh([*TRIANGLE, (corner, 1, 0)], indices=gltf.accessor([0, 1, 2, 2, 1, index], "u1"))
    model, library = read(tmp_path, "a.glb", gltf.binary())
    assert triangles_of(model).tolist() == [TRIANGLE]
    warned_once(library)


@pytest.mark.parametrize("bad", [*BAD, None])
def test_a_number_in_json_gets_its_default(tmp_path, bad):
    gltf = Gltf(nodes=[{"mesh": 0, "scale": [2, bad, 1]}])
    gltf.mesh()
    model, library = read(tmp_path, "a.gltf", gltf.text())
    assert model.bounds()[1].tolist() == [2, 1, 0]
    assert "nodes[0].scale[1]" in warned_once(library).message


def test_keys_morphs_and_skins_keep_their_good_numbers(tmp_path):
    gltf = Gltf(nodes=[{"mesh": 0, "skin": 0}, {"translation": [5, 0, 0]}])
    skin = {"JOINTS_0": gltf.accessor([[0] * 4] * 3, "u1")}
    skin["WEIGHTS_0"] = gltf.accessor([[math.nan, 0, 0, 0]] + [[1, 0, 0, 0]] * 2)
    gltf.mesh(attributes=skin, targets=[{"POSITION": gltf.accessor([[math.nan, 2, 0]] * 3)}])
    gltf.add("skins", joints=[1], inverseBindMatrices=gltf.accessor([[math.nan] * 16]))
    gltf.clip("go", (1, "translation", [0, 1, 2], [[0, 0, 0], [math.inf, 0, 0], [4, 0, 0]]))
    model, library = read(tmp_path, "a.glb", gltf.binary())
    assert np.allclose(triangles_of(model), [TRIANGLE])
    assert model.parts[0].mesh.morphs[0].positions[0].tolist() == [0, 2, 0]
    assert model.skeleton.clips[0].tracks[0].times.tolist() == [0, 2]
    assert [fault.severity for fault in library.report] == ["warning"] * 4


@pytest.mark.parametrize(
    ("old", "new", "line", "faces"),
    [
        ("v 9 9 0", "v 1.#QNAN 9 0", 4, 1),
        ("v 9 9 0", "v 9 9", 4, 1),
        ("v 9 9 0", "v 9 9 0 nan 0 0", 4, 2),
        ("vn 0 0 1", "vn -nan(ind) 0 1", 5, 2),
        ("4//1", "5//1", 7, 1),
        ("4//1", "4//2", 7, 2),
        ("4//1", "x", 7, 1),
    ],
)
def test_obj(tmp_path, old, new, line, faces):
    text = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 9 9 0\nvn 0 0 1\nf 1 2 3\nf 3//1 2//1 4//1"
    model, library = read(tmp_path, "a.obj", text.replace(old, new))
    assert (len(triangles_of(model)), warned_once(library).line) == (faces, line)
    assert model.bounds().max() == (1, 9)[faces - 1]
    assert np.allclose(model.parts[0].mesh.normals, (0, 0, 1))


def test_an_obj_with_no_good_face_is_an_error(tmp_path):
    model, library = read(tmp_path, "a.obj", "v 0,5 0 0\n" * 99 + "f 1 2 3")
    assert (model, len(library.report.errors), len(faults(library))) == (None, 1, 6)


def test_ogre_xml(tmp_path):
    vertices = "".join(
        f'\n<vertex><position x="{x}" y="{y}" z="0"/></vertex>'
        for x, y, _ in [*TRIANGLE, ("nan", 1, 0)]
    )
    faces = '<faces><face v1="0" v2="1" v3="2"/><face v1="2" v2="1" v3="3"/></faces>'
    geometry = f"<geometry><vertexbuffer>{vertices}</vertexbuffer></geometry>"
    text = f"<mesh><submeshes><submesh>{faces}{geometry}</submesh></submeshes></mesh>"
    model, library = read(tmp_path, "a.mesh.xml", text)
    assert (triangles_of(model).tolist(), warned_once(library).line) == ([TRIANGLE], 5)


@pytest.mark.parametrize("red", ["1", "255"])
def test_an_obj_of_vertices_alone_is_a_point_cloud(tmp_path, red):
    write(tmp_path, {"a.obj": "".join(f"v {x} 0 0 {red} 0 0\n" for x in (-0.5, 0.5))})
    pixels = drawn(flat_scene(fl.Mesh("a.obj")), assets=[tmp_path])
    assert np.argwhere(pixels[..., 0] > 0.9)[:, 1].tolist() == [7, 8, 23, 24] * 2
    assert not pixels[..., 1:].any()


@pytest.mark.parametrize(
    ("values", "color"),
    [
        ("Kd 0 0 0\nmap_Kd a.png", (1, 1, 1, 1)),
        ("d 0\nmap_Kd a.png", (1, 1, 1, 1)),
        ("Tr 1\nmap_d a.png", (1, 1, 1, 1)),
        ("Kd 0.5 0 0\nd 0.25\nmap_Kd a.png", (0.5, 0, 0, 0.25)),
        ("Kd 0 0 0\nd 0", (0, 0, 0, 0)),
    ],
)
def test_black_or_clear_beside_a_map_means_the_map(tmp_path, values, color):
    others = {"a.mtl": f"newmtl paint\n{values}", "a.png": picture([[(220, 0, 0)]])}
    text = "mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl paint\nf 1 2 3"
    assert tuple(surface_of(read(tmp_path, "a.obj", text, **others)[0]).color) == color
