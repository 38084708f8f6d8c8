"""STL, PLY, COLLADA, FBX and MagicaVoxel."""

import base64
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from models.support import (
    TRIANGLE,
    assert_read_or_refused,
    damaged,
    faults,
    picture,
    read,
    surface_of,
    triangles_of,
)

import footlight as fl

from support import assert_close, flat_scene, write
from support import picture as drawn

SECOND = [[0, 1, 0], [1, 0, 0], [1, 1, 0]]
RED = picture([[(255, 0, 0)]])


def area(model):
    a, b, c = triangles_of(model).transpose(1, 0, 2)
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2


def binary_stl(header=b"solid", color=0):
    facets = (struct.pack("<12fH", 0, 0, 0, *np.ravel(t), color) for t in (TRIANGLE, SECOND))
    return header.ljust(80) + struct.pack("<I", 2) + b"".join(facets)


def text_stl():
    loops = ("".join(f"  vertex {x} {y} {z}\n" for x, y, z in t) for t in (TRIANGLE, SECOND))
    facets = (f"facet normal 0 0 0\n outer loop\n{loop} endloop\nendfacet\n" for loop in loops)
    return f"solid vertex é\n{''.join(facets)}endsolid\n"


@pytest.mark.parametrize(
    "data",
    [binary_stl(), text_stl(), "\ufeff" + text_stl().upper().replace("\n", "\r\n")],
    ids=range(3),
)
def test_stl(tmp_path, data):
    model, library = read(tmp_path, "a.STL", data)
    assert (triangles_of(model).tolist(), faults(library)) == ([TRIANGLE, SECOND], [])
    assert np.allclose(model.parts[0].mesh.normals, (0, 0, 1))


@pytest.mark.parametrize(
    ("header", "word", "color"),
    [
        (b"", 0x801F, (0, 0, 1)),
        (b"COLOR=\0\xff\0\xff", 0x1F, (1, 0, 0)),
        (b"COLOR=\0\xff\0\xff", 0x8000, (0, 1, 0)),
    ],
)
def test_stl_colours(tmp_path, header, word, color):
    assert np.allclose(
        read(tmp_path, "a.stl", binary_stl(header, word))[0].parts[0].mesh.colors, color
    )


@pytest.mark.parametrize("words", ["1 nan 0", "1 1"])
def test_a_bad_stl_vertex_costs_its_facet(tmp_path, words):
    model, library = read(tmp_path, "a.stl", text_stl().replace("1 1 0", words))
    assert (triangles_of(model).tolist(), faults(library)) == (
        [TRIANGLE],
        [("bad-value", "a.stl:13")],
    )


ARROW = [(0, 0), (2, 1), (0, 2), (1, 1), (3, 0)]
"""A concave quad of area 1, and one more point."""


def ply(format="ascii", faces=((0, 1, 2, 3), (0, 4, 1))):
    header = f"ply\nformat {format} 1.0\nelement vertex 5\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    header += "".join(f"property uchar {name}\n" for name in ("red", "green", "blue"))
    header += f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    rows = [("3f3B", x, y, 0, 255, 51, 0) for x, y in ARROW]
    rows += [(f"B{len(face)}i", len(face), *face) for face in faces]
    if format == "ascii":
        return (header + "".join(" ".join(map(str, row[1:])) + "\n" for row in rows)).encode()
    order = "<" if "little" in format else ">"
    return header.encode() + b"".join(struct.pack(order + row[0], *row[1:]) for row in rows)


@pytest.mark.parametrize("format", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_ply_meshes_and_point_clouds(tmp_path, format):
    model, library = read(tmp_path, "a.ply", ply(format))
    assert (area(model), faults(library)) == (2.5, [])
    assert np.allclose(model.parts[0].mesh.colors, (1, 0.2, 0))
    cloud = read(tmp_path, "a.ply", ply(format, ()))[0]
    assert (cloud.parts[0].mesh.primitive, surface_of(cloud).shading) == ("points", "unlit")
    assert cloud.parts[0].mesh.positions[:, :2].tolist() == [*map(list, ARROW)]


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [(b"3 0 0 255", b"nan 0 0 255", 17), (b"3 0 4 1", b"3 0 7 1", 10), (b"3 0 4 1", b"3 0 4", 19)],
)
def test_a_bad_ply_number_costs_its_face(tmp_path, old, new, line):
    model, library = read(tmp_path, "a.ply", ply().replace(old, new))
    assert (area(model), faults(library)) == (1, [("bad-value", f"a.ply:{line}")])


def test_ply_rows_that_are_mostly_missing_are_refused(tmp_path):
    data = ply().replace(b"property uchar red\n", b"property uchar red\n" * 99)
    assert faults(read(tmp_path, "a.ply", data)[1]) == [("truncated", "a.ply:3")]


def test_ply_textures_by_corner(tmp_path):
    text = "ply\ncomment TextureFile my red.png\nelement vertex 3\n"
    text += "".join(f"property float {axis}\n" for axis in "xyz")
    text += (
        "element face 1\nproperty list uchar int vertex_index\nproperty list uchar float texcoord\n"
    )
    text += "end_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2 6 0 0 1 0 0 1\n"
    model, _ = read(tmp_path, "a.ply", text, **{"my red.png": RED})
    mesh = model.parts[0].mesh
    assert np.allclose(mesh.uvs, mesh.positions[:, :2] * (1, -1) + (0, 1))
    assert surface_of(model).stages[0].texture.image == "my red.png"


def test_missing_normals_are_smooth_except_at_creases(tmp_path):
    def normals(height):
        text = ply(faces=[(0, 1, 2), (0, 4, 1)]).replace(b"3 0 0 255", b"3 0 %g 255" % height)
        return len(np.unique(read(tmp_path, "a.ply", text)[0].parts[0].mesh.normals[:, 2].round(4)))

    assert (normals(0.2) > 2, normals(-90) <= 3) == (True, True)


DAE = """<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema">
<asset><unit meter="0.5"/><up_axis>Z_UP</up_axis></asset>
<library_images><image id="i"><init_from>file:///C:/me/my%20red.png</init_from></image></library_images>
<library_effects><effect id="e"><profile_COMMON>
<newparam sid="a"><surface><init_from>i</init_from></surface></newparam>
<newparam sid="b"><sampler2D><source>a</source></sampler2D></newparam>
<technique><lambert><diffuse><texture texture="b" texcoord="UV"/></diffuse>
<transparency><float>0</float></transparency></lambert></technique></profile_COMMON></effect></library_effects>
<library_materials><material id="m" name="Paint"><instance_effect url="#e"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array id="pa">0 0 0 2 0 0 2 0 2 0 0 2</float_array>
<technique_common><accessor source="#pa" stride="3"/></technique_common></source>
<source id="t"><float_array id="ta">0.5 0.25</float_array>
<technique_common><accessor source="#ta" stride="2"/></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<polylist material="s"><input semantic="VERTEX" source="#v"/><input semantic="TEXCOORD" source="#t" offset="1"/>
<vcount>4</vcount><p>0 0 1 0 2 0 3 0</p></polylist></mesh></geometry></library_geometries>
<library_nodes><node id="n"><instance_geometry url="#g"><instance_material symbol="s" target="#m"/></instance_geometry></node></library_nodes>
<library_visual_scenes><visual_scene id="s"><node><instance_node url="#n"/></node>
<node><translate>0 0 -2</translate><rotate>0 1 0 -90</rotate><instance_node url="#n"/></node>
</visual_scene></library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>"""


def test_collada_stands_upright_in_metres_with_its_texture(tmp_path):
    model, library = read(tmp_path, "a.dae", DAE, **{"maps/my red.png": RED})
    assert np.allclose(model.bounds(), [(-1, -1, 0), (1, 1, 0)]) and not faults(library)
    assert model.parts[0].mesh is model.parts[1].mesh
    assert np.allclose(model.parts[0].mesh.uvs, (0.5, 0.75))
    pixels = drawn(flat_scene(fl.Mesh("a.dae"), ambient=(1, 1, 1)), assets=[tmp_path])
    assert (pixels[8::16, 8::16, 0] > 0.9).tolist() == [[False, True], [True, False]]
    assert_close(pixels[8, 24], (1, 0, 0))


@pytest.mark.parametrize(
    ("old", "new", "fault", "left"),
    [
        ("2 0 0 2<", "2 0 NaN 2<", ("bad-value", "a.dae:16"), 1),
        ("0 0 -2", "0 1.#IND -2", ("bad-value", "a.dae:20"), 2),
        (
            '<node><instance_node url="#n"',
            '<node><instance_node url="#x"',
            ("missing-key", "a.dae:19"),
            1,
        ),
        (
            "<translate>0 0 -2</translate>",
            "<matrix>1 0 1 0 0 1 0 0 0 0 1 0 0 0 0 1</matrix>",
            None,
            2,
        ),
    ],
)
def test_collada_faults_cost_little(tmp_path, old, new, fault, left):
    model, library = read(tmp_path, "a.dae", DAE.replace(old, new))
    assert (area(model), faults(library)) == (pytest.approx(left), [fault] * bool(fault))


def test_a_collada_node_that_contains_itself(tmp_path):
    model, library = read(
        tmp_path, "a.dae", DAE.replace('<node id="n">', '<node id="n"><instance_node url="#n"/>')
    )
    assert (model, faults(library)) == (None, [("cycle", "a.dae:18")])


def test_collada_nodes_that_double_at_each_level(tmp_path):
    twice = (
        f'<node id="n{"x" * (n + 1)}">' + f'<instance_node url="#n{"x" * n}"/>' * 2
        for n in range(40)
    )
    text = DAE.replace('"#n"', f'"#n{"x" * 40}"', 1)
    text = text.replace("</library_nodes>", "</node>".join([*twice, "</library_nodes>"]))
    assert faults(read(tmp_path, "a.dae", text)[1]) == [("limit", "a.dae:18")]


def properties(**values):
    rows = ((name.replace("_", " "), np.atleast_1d(v).tolist()) for name, v in values.items())
    return "Properties70", [], [("P", [name, "", "", "", *v], []) for name, v in rows]


def fbx_records(*more):
    """A square of a metre with two materials, in a Z-up file, turned about its far corner."""
    materials = [
        ("MappingInformationType", ["ByPolygon"], []),
        ("Materials", [np.array([1, 0])], []),
    ]
    geometry = [
        ("Vertices", [np.array([0, 0, 0, 10, 0, 0, 0, 0, 10, 10, 0, 10.0])], []),
        ("PolygonVertexIndex", [np.array([0, 1, -3, 2, 1, -4])], []),
        ("LayerElementMaterial", [0], materials),
    ]
    pose = properties(Lcl_Rotation=(0.0, 180, 0), RotationPivot=(10.0, 0, 10))
    objects = [
        ("Model", [1, "Model::Card", "Mesh"], [pose]),
        ("Geometry", [2, "Geometry::", "Mesh"], geometry),
        (
            "Material",
            [3, "Material::Blue", ""],
            [properties(DiffuseColor=(0.0, 0, 1), Opacity=0.5)],
        ),
        ("Material", [4, "Material::Mapped", ""], []),
        ("Texture", [5, "Texture::", ""], []),
        (
            "Video",
            [6, "Video::", ""],
            [("RelativeFilename", ["a.png"], []), ("Content", [RED], [])],
        ),
        *more,
    ]
    links = [
        ("OO", 1, 0),
        ("OO", 2, 1),
        ("OO", 3, 1),
        ("OO", 4, 1),
        ("OP", 5, 4, "DiffuseColor"),
        ("OO", 6, 5),
    ]
    axes = properties(UpAxis=2, FrontAxis=1, FrontAxisSign=-1, UnitScaleFactor=10.0)
    return [
        ("GlobalSettings", [], [axes]),
        ("Objects", [], objects),
        ("Connections", [], [("C", link, []) for link in links]),
    ]


def text_fbx(records):
    def word(value):
        if isinstance(value, np.ndarray):
            return f"*{len(value)} {{\n a: {','.join(map(str, value))}\n}}"
        value = base64.b64encode(value).decode() if isinstance(value, bytes) else value
        return f'"{value}"' if isinstance(value, str) else str(value)

    return "".join(
        f"; a comment\n{name}: {', '.join(map(word, values))}"
        + f" {{\n{text_fbx(inner)}}}" * bool(inner)
        + "\n"
        for name, values, inner in records
    )


def binary_fbx(records, version):
    header = struct.Struct("<3QB" if version >= 7500 else "<3IB")

    def packed(value):
        if isinstance(value, np.ndarray):
            data = zlib.compress(
                value.astype("<f8" if value.dtype.kind == "f" else "<i4").tobytes()
            )
            return (
                struct.pack(
                    "<c3I", b"d" if value.dtype.kind == "f" else b"i", len(value), 1, len(data)
                )
                + data
            )
        if isinstance(value, int | float):
            return (
                struct.pack("<cq", b"L", value)
                if isinstance(value, int)
                else struct.pack("<cd", b"D", value)
            )
        code, data = (
            (b"R", value)
            if isinstance(value, bytes)
            else (b"S", "\0\1".join(value.split("::")[::-1]).encode())
        )
        return struct.pack("<cI", code, len(data)) + data

    def listed(records, start):
        data = b""
        for name, values, inner in records:
            body = name.encode() + (given := b"".join(map(packed, values)))
            body += listed(inner, start + len(data) + header.size + len(body)) if inner else b""
            end = start + len(data) + header.size + len(body)
            data += header.pack(end, len(values), len(given), len(name)) + body
        return data + bytes(header.size)

    return b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", version) + listed(records, 27)


@pytest.mark.parametrize("version", [None, 7400, 7500])
def test_fbx(tmp_path, version):
    data = binary_fbx(fbx_records(), version) if version else text_fbx(fbx_records())
    model, library = read(tmp_path, "a.fbx", data)
    assert np.allclose(model.bounds(), [(1, 1, 0), (2, 2, 0)]) and not faults(library)
    assert [part.material.name for part in model.parts] == ["Blue", "Mapped"]
    assert np.allclose(triangles_of(model)[0].min(axis=0), (1, 1, 0))
    assert tuple(surface_of(model).color) == (0, 0, 1, 0.5)
    assert surface_of(model, 1).stages[0].texture.image.pixels.tolist() == [[[[255, 0, 0, 255]]]]
    assert model.skeleton.joints[0].name == "Card"


def test_skinned_fbx_is_told_how_to_convert(tmp_path):
    text = text_fbx(fbx_records(("Deformer", [7, "Deformer::", "Skin"], [])))
    (fault,) = read(tmp_path, "a.fbx", text)[1].report.errors
    assert "Blender" in fault.fix and "Skin" in text.split("\n")[fault.line - 1]


def chunk(kind, *parts):
    def packed(part):
        if isinstance(part, dict):
            return packed(len(part)) + b"".join(
                packed(len(t)) + t.encode() for p in part.items() for t in p
            )
        return struct.pack("<i", part) if isinstance(part, int) else part

    body = b"".join(map(packed, parts))
    return kind + struct.pack("<2I", len(body), 0) + body


def vox(*more):
    """Two voxels along x, of the colours 1 and 2, in a box of 2×2×4."""
    body = (
        chunk(b"SIZE", 2, 2, 4)
        + chunk(b"XYZI", 2, bytes([0, 0, 3, 1, 1, 0, 3, 2]))
        + b"".join(more)
    )
    return b"VOX " + struct.pack("<I4s2I", 150, b"MAIN", 0, len(body)) + body


WORLD = (
    chunk(b"nGRP", 0, {}, 2, 1, 2),
    # A quarter turn about z.
    chunk(b"nTRN", 1, {"_name": "lamp"}, 3, -1, 0, 1, {"_t": "10 0 0", "_r": "17"}),
    chunk(b"nTRN", 2, {}, 3, -1, 1, 1, {"_t": "50 0 0"}),
    chunk(b"nSHP", 3, {}, 1, 0, {}),
    chunk(b"LAYR", 1, {"_hidden": "1"}, -1),
    chunk(b"RGBA", bytes([255, 0, 0, 255, 0, 0, 255, 255] * 128)),
    chunk(b"MATL", 2, {"_type": "_emit", "_emit": "0.5"}),
)


def test_a_vox_model_stands_on_the_origin_in_the_default_palette(tmp_path):
    model, _ = read(tmp_path, "a.vox", vox())
    assert np.allclose(model.bounds(), [(-0.1, 0.3, 0), (0.1, 0.4, 0.1)])
    assert np.allclose(np.unique(model.parts[0].mesh.colors, axis=0), [(1, 1, 0.8), (1, 1, 1)])
    assert area(model) == pytest.approx(0.1)


def test_a_voxel_outside_its_box_is_left_out(tmp_path):
    model, library = read(
        tmp_path, "a.vox", vox().replace(bytes([1, 0, 3, 2]), bytes([99, 0, 3, 2]))
    )
    assert (area(model), faults(library)) == (pytest.approx(0.06), [("bad-value", "a.vox")])


def test_a_vox_scene_with_layers_palette_and_materials(tmp_path):
    model, library = read(tmp_path, "a.vox", vox(*WORLD))
    assert np.allclose(model.bounds(), [(1, 0.1, -0.1), (1.1, 0.2, 0.1)]) and not faults(library)
    assert [part.mesh.colors[0].tolist() for part in model.parts] == [[1, 0, 0], [0, 0, 1]]
    assert model.rest_positions(model.parts[1])[:, 2].max() == pytest.approx(0)
    assert (surface_of(model, 1).emissive_strength, model.skeleton.joints[0].name) == (0.5, "lamp")


@pytest.mark.parametrize(
    ("chunks", "code"),
    [
        ([chunk(b"nGRP", 0, {}, 1, 0)], "cycle"),
        ([chunk(b"nGRP", n, {}, 2, n + 1, n + 1) for n in range(40)], "limit"),
        ([chunk(b"SIZE", 256, 256, 256), chunk(b"XYZI", 2, b"\0\0\0\1", -1)] * 60, "limit"),
    ],
)
def test_a_small_vox_file_that_asks_for_much_is_refused(tmp_path, chunks, code):
    assert faults(read(tmp_path, "a.vox", vox(*chunks))[1]) == [(code, "a.vox")]


def test_a_model_is_a_collider_and_reloads(tmp_path):
    write(tmp_path, {"a.vox": vox()})
    scene = flat_scene(fl.Mesh("a.vox", body="static"))
    with fl.Engine(scene, assets=[tmp_path]) as game:
        for x, top, data in (0.05, 0.4, vox()), (1.05, 0.2, vox(*WORLD)):
            write(tmp_path, {"a.vox": data})
            game.reload()
            game.step()
            assert scene.raycast((x, 5, 0.05), (0, -1, 0)).point.y == pytest.approx(top, abs=1e-4)


FILES = {
    "text.stl": text_stl().encode(),
    "binary.stl": binary_stl(),
    "text.ply": ply(),
    "binary.ply": ply("binary_little_endian"),
    "a.dae": DAE.encode(),
    "text.fbx": text_fbx(fbx_records()).encode(),
    "binary.fbx": binary_fbx(fbx_records(), 7400),
    "a.vox": vox(*WORLD),
}


@pytest.mark.parametrize("name", FILES)
@given(data=st.data())
def test_damaged_files(tmp_path, name, data):
    assert_read_or_refused(tmp_path, {name: data.draw(damaged(FILES[name]))}, name)
