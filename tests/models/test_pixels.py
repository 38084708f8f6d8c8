"""Models and images as they are drawn, against values computed here."""

import math
import struct

import numpy as np
import PIL.Image
import pytest
from models.support import Gltf
from models.support import picture as encoded

import footlight as fl

from support import assert_close, flat_scene, picture, quad, to_display, write

COVER = [(-1, -1, 0), (3, -1, 0), (-1, 3, 0)]
CORNERS = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 255)]])
UPRIGHT = {
    1: CORNERS,
    2: CORNERS[:, ::-1],
    3: np.rot90(CORNERS, 2),
    6: np.rot90(CORNERS, -1),
    8: np.rot90(CORNERS),
}


def photo(orientation, format="PNG"):
    exif = PIL.Image.Exif()
    exif[0x112] = orientation
    pixels = CORNERS.repeat(16, 0).repeat(16, 1)
    return encoded(pixels, format, exif=exif, quality=100, subsampling=0)


def grey_profile(gamma):
    """An ICC profile with that tone curve."""
    white = struct.pack(">3i", 63190, 65536, 54061)
    curve = struct.pack(">4s4xIH2x", b"curv", 1, round(gamma * 256))
    tags = struct.pack(">I4sII4sII", 2, b"kTRC", 156, 16, b"wtpt", 172, 20)
    head = struct.pack(">I4xI12s12x4s28x12s48x", 192, 2 << 24, b"mntrGRAYXYZ ", b"acsp", white)
    return head + tags + curve + b"XYZ \0\0\0\0" + white


def textured(folder, data):
    scene = flat_scene(quad(material=fl.Material(texture="a.png", shading="unlit")))
    return picture(scene, root=write(folder, {"a.png": data}))


@pytest.mark.parametrize(("orientation", "format"), [*((n, "JPEG") for n in UPRIGHT), (6, "PNG")])
def test_a_photograph_stands_upright(tmp_path, orientation, format):
    pixels = textured(tmp_path, photo(orientation, format))
    assert_close(pixels[8::16, 8::16], UPRIGHT[orientation] / 255)


def test_a_models_uvs_mean_the_stored_pixels(tmp_path):
    corners = "v -1 -1 0\nv 3 -1 0\nv -1 3 0\nvt 0 0\nvt 2 0\nvt 0 2\n"
    files = {
        "a.obj": f"mtllib a.mtl\n{corners}usemtl A\nf 1/1 2/2 3/3\n",
        "a.mtl": "newmtl A\nillum 0\nmap_Kd a.png\n",
        "a.png": photo(6),
    }
    pixels = picture(flat_scene(fl.Mesh("a.obj")), root=write(tmp_path, files))
    assert_close(pixels[8::16, 8::16], CORNERS / 255)


@pytest.mark.parametrize("gamma", [1.0, 1.8])
def test_a_colour_profile_is_applied(tmp_path, gamma):
    pixels = textured(tmp_path, encoded([[102]], icc_profile=grey_profile(gamma)))
    assert_close(pixels, to_display(0.4**gamma))


@pytest.mark.parametrize("damage", [{"icc_profile": b"nonsense"}, {"exif": b"Exif\0\0nonsense"}])
def test_damaged_metadata_does_not_cost_the_picture(tmp_path, damage):
    assert_close(textured(tmp_path, encoded([[102]], **damage)), 0.4)


@pytest.mark.parametrize("blue", [230, 128, 0])
def test_a_normal_map_needs_no_third_channel(blue):
    material = fl.Material(shading="blinn", normal_map=fl.Image.from_array([[(204, 128, blue)]]))
    scene = flat_scene(quad(material=material), fl.Light(type="directional", direction=(0, 0, -1)))
    assert_close(picture(scene), to_display(0.8))


@pytest.mark.parametrize("weight", [0, 0.5, 1])
def test_a_morph_turns_tangents(tmp_path, weight):
    gltf = Gltf(images=[{"uri": "n.png"}], textures=[{"source": 0}], nodes=[{"mesh": 0}])
    gltf.add("materials", normalTexture={"index": 0})
    arrays = {"NORMAL": (0, 0, 1), "TANGENT": (1, 0, 0, 1), "TEXCOORD_0": (0, 0)}
    attributes = {name: gltf.accessor([row] * 3) for name, row in arrays.items()}
    targets = [{"POSITION": gltf.accessor(COVER)}, {"TANGENT": gltf.accessor([(-1, 1, 0)] * 3)}]
    gltf.mesh(COVER, attributes, material=0, targets=targets)
    gltf.json["meshes"][0]["weights"] = [0, weight]
    write(tmp_path, {"a.gltf": gltf.text(), "n.png": encoded([[(204, 128, 230)]])})
    material = fl.Material(shading="blinn", normal_map="n.png")
    light = fl.Light(type="directional", direction=(0, -0.6, -0.8))
    pixels = picture(flat_scene(fl.Mesh("a.gltf", material=material), light), root=tmp_path)
    upward = weight / math.hypot(1 - weight, weight)
    assert_close(pixels, to_display(0.6 * upward * 0.6 + 0.8 * 0.8))


@pytest.mark.parametrize("lumens_per_watt", [683, 1], ids=["standard", "unitless"])
@pytest.mark.parametrize(("kind", "watts"), [("directional", 1.3), ("point", 1000), ("spot", 7.7)])
def test_blenders_lights_are_as_bright_as_there(tmp_path, kind, watts, lumens_per_watt):
    watts = float(np.float32(watts))
    radiant = watts if kind == "directional" else watts / (4 * math.pi)
    light = {"type": kind, "intensity": radiant * lumens_per_watt, "spot": {}}
    gltf = Gltf(extensions={"KHR_lights_punctual": {"lights": [light]}})
    gltf.json["asset"]["generator"] = "Khronos glTF Blender I/O v4.2.57"
    gltf.add("nodes", extensions={"KHR_lights_punctual": {"light": 0}}, name="Lamp")
    write(tmp_path, {"a.gltf": gltf.text()})
    with fl.Engine(tmp_path / "a.gltf") as game:
        assert game.scene.find("Lamp", fl.Light).intensity == pytest.approx(radiant / math.pi)


def test_the_first_uv_set_reaches_a_shader_whole(tmp_path):
    vertices = "".join(
        f'<vertex><position x="{x}" y="{y}" z="0"/><texcoord u="0" v="0" w="0" x="0.4"/></vertex>'
        for x, y, _ in COVER
    )
    files = {
        "a.mesh.xml": f"""<mesh><submeshes><submesh usesharedvertices="false">
            <geometry vertexcount="3"><vertexbuffer positions="true" texture_coords="1"
            texture_coord_dimensions_0="4">{vertices}</vertexbuffer></geometry>
            </submesh></submeshes></mesh>""",
        "hook.glsl": "void vertex(inout Vertex v) { v.color.rgb = vec3(a_uv.w); }",
    }
    mesh = fl.Mesh("a.mesh.xml", material=fl.Material(shading="unlit", hook="hook.glsl"))
    assert_close(picture(flat_scene(mesh), root=write(tmp_path, files)), 0.4)
