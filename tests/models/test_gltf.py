import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from models.support import (
    TRIANGLE,
    Gltf,
    assert_read_or_refused,
    damaged,
    faults,
    library_of,
    picture,
)

import footlight as fl
from footlight.assets.image import Image
from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model
from footlight.assets.prefab import Prefab
from footlight.core.render_state import ALPHA, Sampler

from support import assert_close, flat_scene, quad, to_display, to_linear

QUARTER_TURN_Z = [0, 0, math.sqrt(0.5), math.sqrt(0.5)]
SQUARE = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]]


def load(folder, gltf, kind=Model, part=""):
    if "nodes" not in gltf.json and "meshes" in gltf.json:
        gltf.add("nodes", mesh=0)
    library = library_of(folder, {"a.gltf": gltf.text()})
    return library.require(kind, "a.gltf" + part), library


def everything():
    """A file that uses most of the format."""
    gltf = Gltf(extensions={"KHR_lights_punctual": {"lights": [{"type": "spot", "spot": {}}]}})
    gltf.add("images", bufferView=gltf.view(picture([[(255, 0, 0)]])))
    gltf.add("textures", source=0, sampler=gltf.add("samplers", wrapS=33071, minFilter=9728))
    moved = {"index": 0, "extensions": {"KHR_texture_transform": {"scale": [2, 2]}}}
    pbr = {"baseColorTexture": moved, "baseColorFactor": [1, 1, 1, 0.5]}
    gltf.add("materials", name="Skin", pbrMetallicRoughness=pbr, alphaMode="MASK")
    attributes = {
        "TEXCOORD_0": gltf.accessor([[0, 0]] * 3),
        "JOINTS_0": gltf.accessor([[0, 1, 0, 0]] * 3, "u1"),
        "WEIGHTS_0": gltf.accessor([[2, 0, 0, 0], [1, 1, 0, 0], [0, 1, 0, 0]]),
    }
    targets = [{"POSITION": gltf.accessor([[0, 0, 1]] * 3)}]
    indices = gltf.accessor([0, 1, 2], "u2")
    gltf.mesh(attributes=attributes, material=0, targets=targets, indices=indices, mode=4)
    gltf.add("nodes", name="Body", mesh=0, skin=0, translation=[50, 0, 0], weights=[0.5])
    gltf.add("nodes", name="Tip", translation=[0, 4, 0], scale=[1, 1, 1])
    gltf.add("nodes", name="Root", children=[1], rotation=[0, 0, 0, 1])
    gltf.add("cameras", type="perspective", perspective={"yfov": math.pi / 3, "znear": 0.5})
    lit = {"KHR_lights_punctual": {"light": 0}}
    gltf.add("nodes", name="Eye", camera=0, extensions=lit, matrix=np.eye(4).ravel().tolist())
    binds = gltf.accessor([np.eye(4).ravel()] * 2)
    gltf.add("skins", joints=[2, 1], inverseBindMatrices=binds)
    gltf.json["scene"] = gltf.add("scenes", nodes=[0, 2, 3])
    gltf.clip("Bend", (1, "rotation", [0, 2], [[0, 0, 0, 1], QUARTER_TURN_Z]))
    gltf.clip("", (0, "weights", [0, 1], [0, 0, 0, 0, 1, 0], "CUBICSPLINE"))
    return gltf


def test_nodes_place_parts_and_share_meshes(tmp_path):
    gltf = Gltf()
    gltf.add("nodes", mesh=gltf.mesh(), translation=[1, 0, 0])
    gltf.add("nodes", children=[0], rotation=QUARTER_TURN_Z, scale=[2, 2, 2])
    gltf.add("nodes", mesh=0, matrix=[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 7, 1])
    gltf.add("nodes", mesh=0, name="in no scene")
    gltf.add("scenes", nodes=[1, 2])
    model, _ = load(tmp_path, gltf)
    turned, moved = model.parts
    assert turned.mesh is moved.mesh
    assert np.allclose(model.rest_positions(turned), [[0, 2, 0], [0, 4, 0], [-2, 2, 0]])
    assert np.allclose(model.rest_positions(moved), np.add(TRIANGLE, (0, 0, 7)))


@pytest.mark.parametrize("name", ["a.gltf", "a.glb"])
def test_a_skin_is_placed_by_its_joints_alone(tmp_path, name):
    library = library_of(tmp_path, {"a.gltf": everything().text(), "a.glb": everything().binary()})
    model = library.require(Model, name)
    assert np.allclose(
        model.rest_positions(model.parts[0]), [[0, 0, 0.5], [1, 2, 0.5], [0, 5, 0.5]]
    )
    bend, unnamed = model.skeleton.clips
    assert (bend.name, bend.seconds, unnamed.name) == ("Bend", 2, "clip1")
    assert model.skeleton.joints[bend.tracks[0].node].name == "Tip"
    assert (unnamed.tracks[0].interpolation, unnamed.tracks[0].values.shape) == ("cubic", (6, 1))
    assert not faults(library)


def test_normals_are_flat_where_none_are_given(tmp_path):
    gltf = Gltf()
    gltf.mesh([*TRIANGLE, [0, 0, 1]], indices=gltf.accessor([0, 1, 2, 0, 2, 3], "u1"))
    normals = load(tmp_path, gltf)[0].parts[0].mesh.normals
    assert normals.tolist() == [[0, 0, 1]] * 3 + [[1, 0, 0]] * 3


@pytest.mark.parametrize(
    ("mode", "corners"),
    [
        (0, [[0], [1], [2], [3]]),
        (1, [[0, 1], [2, 3]]),
        (2, [[0, 1], [1, 2], [2, 3], [3, 0]]),
        (3, [[0, 1], [1, 2], [2, 3]]),
        (5, [[0, 1, 2], [1, 3, 2]]),
        (6, [[1, 2, 0], [2, 3, 0]]),
    ],
)
def test_modes(tmp_path, mode, corners):
    gltf = Gltf()
    gltf.mesh(SQUARE, mode=mode)
    (part,) = load(tmp_path, gltf)[0].parts
    assert np.array_equal(part.mesh.positions[part.mesh.triangles], np.array(SQUARE)[corners])
    assert part.material.passes[0].surface.shading == ("unlit" if mode < 4 else "pbr")


def test_interleaved_sparse_and_normalised_accessors(tmp_path):
    gltf = Gltf()
    rows = np.hstack([TRIANGLE, [[0, 0, 2]] * 3]).astype("f4")
    shared = {"componentType": 5126, "type": "VEC3", "count": 3}
    shared["bufferView"] = gltf.view(rows.tobytes(), byteStride=24)
    sparse = {
        "count": 1,
        "indices": {"bufferView": gltf.view(b"\2"), "componentType": 5121},
        "values": {"bufferView": gltf.view(np.array([0, 9, 0], "f4").tobytes())},
    }
    attributes = {
        "POSITION": gltf.add("accessors", **shared, sparse=sparse),
        "NORMAL": gltf.add("accessors", **shared, byteOffset=12),
        "COLOR_0": gltf.accessor([[255, 51, 0, 255]] * 3, "u1", normalized=True),
        "TEXCOORD_1": gltf.accessor([[-32768, 32767]] * 3, "i2", normalized=True),
    }
    gltf.add("meshes", primitives=[{"attributes": attributes}])
    mesh = load(tmp_path, gltf)[0].parts[0].mesh
    assert mesh.positions.tolist() == [[0, 0, 0], [1, 0, 0], [0, 9, 0]]
    assert mesh.normals.tolist() == [[0, 0, 1]] * 3
    assert np.allclose(mesh.colors, (1, 0.2, 0, 1))
    assert mesh.attributes["uv1"].tolist() == [[-1, 1]] * 3


def test_a_material_in_full(tmp_path):
    gltf = Gltf()
    gltf.add("images", uri="my%20maps/a.png")
    sampler = gltf.add("samplers", wrapS=33071, wrapT=33648, minFilter=9728, magFilter=9728)
    gltf.add("textures", source=0, sampler=sampler)
    moved = {"offset": [0.5, 0], "rotation": math.pi / 2, "scale": [2, 3], "texCoord": 1}
    gltf.add(
        "materials",
        name="Glass",
        pbrMetallicRoughness={
            "baseColorFactor": [0.214, 0, 1, 0.25],
            "baseColorTexture": {"index": 0, "extensions": {"KHR_texture_transform": moved}},
            "roughnessFactor": 0.3,
        },
        normalTexture={"index": 0, "scale": 2},
        occlusionTexture={"index": 0, "strength": 0.5, "texCoord": 1},
        emissiveFactor=[0.214, 0, 0],
        extensions={"KHR_materials_emissive_strength": {"emissiveStrength": 5}},
        alphaMode="BLEND",
        doubleSided=True,
    )
    (only,) = load(tmp_path, gltf, MaterialAsset, "#Glass")[0].passes
    surface, base = only.surface, only.surface.stages[0].texture
    assert (only.state.blend, only.state.cull, only.state.depth_write) == (ALPHA, "none", False)
    assert np.allclose(tuple(surface.color), (0.5, 0, 1, 0.25), atol=1e-3)
    assert (surface.emissive.r, surface.emissive_strength) == (pytest.approx(0.5, abs=1e-3), 5)
    assert (surface.metallic, surface.roughness, surface.two_sided) == (1, 0.3, True)
    assert (surface.normal_scale, surface.occlusion_strength) == (2, 0.5)
    assert (base.image, base.coordinates) == ("my maps/a.png", "uv1")
    assert (surface.normal_map.coordinates, surface.occlusion_map.coordinates) == ("uv", "uv1")
    assert base.sampler == Sampler(("clamp", "mirror", "repeat"), "nearest", "nearest", None)
    assert np.allclose(base.uv_matrix(0), (0, 3, 0.5, -2, 0, 0))


def test_an_embedded_image_is_decoded_only_when_asked_for(tmp_path):
    gltf = everything()
    gltf.add("images", uri="data:image/png;base64,AAAA")
    model, library = load(tmp_path, gltf)
    name = model.parts[0].material.passes[0].surface.stages[0].texture.image
    assert name == "a.gltf#image0"
    assert library.require(Image, name).pixels.ravel().tolist() == [255, 0, 0, 255]
    assert not faults(library)
    assert library.require(Image, "a.gltf#image1") is None
    assert "images[1]" in library.report.errors[0].message


def test_the_prefab_has_cameras_lights_and_meshes_by_name(tmp_path):
    prefab, library = load(tmp_path, everything(), Prefab)
    root, eye, body = prefab.entities
    assert (root.name, root.children[0].components["transform"]["position"]) == ("Root", (0, 4, 0))
    assert eye.components["camera"]["fov"] == pytest.approx(60)
    assert eye.components["light"]["outer_angle"] == pytest.approx(45)
    assert body.components["transform"] == {}
    skinned = library.require(Model, body.components["mesh"]["source"])
    assert np.allclose(skinned.bounds(), library.require(Model, "a.gltf").bounds())
    assert np.allclose(library.require(Model, "a.gltf#mesh0").bounds(), [[0, 0, 0], [1, 1, 0]])


def test_inspect(tmp_path):
    _, library = load(tmp_path, everything())
    file = library.find("a.gltf")
    summary = library.reader_of(file).inspect([file])["models"]["a.gltf"]
    expected = {"triangles": 1, "joints": 2, "materials": ["Skin"], "cameras": 1, "lights": 1}
    assert summary.items() >= {**expected, "clips": {"Bend": 2, "clip1": 1}}.items()


def test_a_buffer_file_reloads_and_heals(tmp_path):
    gltf = Gltf(buffers=[{"uri": "data\\A.bin", "byteLength": 36}])
    gltf.mesh()
    model, library = load(tmp_path, gltf)
    assert (model, faults(library)[0][0]) == (None, "missing-asset")
    for scale in (1, 3):
        library_of(tmp_path, {"data/a.bin": (np.array(TRIANGLE, "f4") * scale).tobytes()})
        library.reload()
        assert library.require(Model, "a.gltf").bounds().max() == scale
    assert not faults(library)


def test_extensions(tmp_path):
    gltf = Gltf(extensionsUsed=["KHR_materials_unlit", "KHR_materials_iridescence"])
    gltf.mesh(material=gltf.add("materials", extensions={"KHR_materials_unlit": {}}))
    model, library = load(tmp_path, gltf)
    assert model.parts[0].material.passes[0].surface.shading == "unlit"
    assert [(f.code, "iridescence" in f.message) for f in library.report] == [("ignored", True)]
    gltf.json["extensionsRequired"] = ["KHR_materials_iridescence"]
    model, library = load(tmp_path, gltf)
    assert (model, "without that extension" in library.report.errors[0].fix) == (None, True)


def warnings(gltf, library):
    """Each warning's message, with the text of the line that it points at."""
    assert not library.report.errors
    lines = gltf.text().split("\n")
    return [(fault.message, lines[fault.line - 1].strip()) for fault in library.report]


@pytest.mark.parametrize(
    ("asset", "refused"),
    [
        ({"version": "2.1", "minVersion": "2.0"}, False),
        ({"version": "2.1", "minVersion": "2.1"}, True),
        ({"version": "1.0"}, True),
        ({"version": 1}, True),
    ],
)
def test_versions(tmp_path, asset, refused):
    model, library = load(tmp_path, Gltf(asset=asset))
    assert (model is None) == refused
    assert [fault.fix for fault in library.report] == ["export it as glTF 2.0"] * refused


def test_lines_without_normals_add_the_emissive_colour(tmp_path):
    gltf = Gltf()
    pbr = {"baseColorFactor": [0.25, 0, 0.125, 0.5]}
    gltf.add("materials", pbrMetallicRoughness=pbr, emissiveFactor=[0.5, 1, 0], alphaMode="BLEND")
    gltf.mesh(mode=3, material=0)
    surface = load(tmp_path, gltf)[0].parts[0].material.passes[0].surface
    assert np.allclose(surface.color.linear(), (0.75, 1, 0.125, 0.5))


def test_textures_that_cannot_show_are_reported(tmp_path):
    gltf = Gltf(images=[{"uri": "a.png"}], textures=[{"source": 0}, {"name": "bare"}])
    gltf.add(
        "materials",
        pbrMetallicRoughness={"baseColorTexture": {"index": 0}},
        occlusionTexture={"index": 0, "texCoord": 1},
        normalTexture={"index": 1},
    )
    gltf.mesh(attributes={"TEXCOORD_0": gltf.accessor([[0, 0]] * 3)}, material=0)
    (bare, _), (unmapped, line) = warnings(gltf, load(tmp_path, gltf)[1])
    assert "textures[1] has no source" in bare
    assert ("TEXCOORD_1 is missing" in unmapped, line) == (True, '"attributes": {')


def test_a_default_scene_without_the_meshes_is_reported(tmp_path):
    gltf = Gltf(scenes=[{"nodes": [0]}, {"nodes": [1]}], scene=1, nodes=[{"mesh": 0}, {}])
    gltf.mesh()
    ((message, line),) = warnings(gltf, load(tmp_path, gltf)[1])
    assert ("default scene lacks 1 of" in message, line) == (True, "{")
    assert not faults(load(tmp_path, gltf, part="#mesh0")[1])
    assert not faults(load(tmp_path, Gltf(nodes=[{}]))[1])


@pytest.mark.parametrize(("lean", "count"), [(0.5, 1), (1e-4, 0)])
def test_shear_is_reported(tmp_path, lean, count):
    matrix = np.diag([-100.0, 1, 0.01, 1])
    matrix[0, 1] = lean
    gltf = Gltf(nodes=[{"matrix": matrix.T.ravel().tolist()}])
    expected = ("the shear of nodes[0].matrix is ignored", '"matrix": [')
    assert warnings(gltf, load(tmp_path, gltf)[1]) == [expected] * count


def test_a_fault_names_its_line_and_the_rest_is_read(tmp_path):
    gltf = everything()
    gltf.json["materials"][0]["alphaMode"] = "BLEMD"
    model, library = load(tmp_path, gltf)
    (fault,) = library.report
    assert "BLEMD" in gltf.text().split("\n")[fault.line - 1]
    assert "materials[0].alphaMode" in fault.message
    assert (fault.fix, len(model.parts)) == ("did you mean 'BLEND'?", 1)
    (tmp_path / "a.gltf").write_text("\ufeff" + everything().text(), "utf-8", newline="\r\n")
    library.reload()
    assert not faults(library)


@pytest.mark.parametrize(
    ("collection", "change", "code"),
    [
        ("accessors", {"count": 10**11}, "truncated"),
        ("accessors", {"count": 10**11, "bufferView": None}, "limit"),
        ("bufferViews", {"byteOffset": 10**9}, "truncated"),
        ("nodes", {"children": [0]}, "cycle"),
        ("nodes", {"mesh": 5}, "bad-value"),
    ],
)
def test_absurd_values(tmp_path, collection, change, code):
    gltf = Gltf()
    gltf.add("nodes", mesh=gltf.mesh(indices=1))
    gltf.accessor([0, 1, 2], "u1")
    gltf.json[collection][-1].update(change)
    assert [fault.code for fault in load(tmp_path, gltf)[1].report.errors] == [code]


def test_deep_nesting(tmp_path):
    gltf = Gltf(nodes=[{"children": [n + 1]} for n in range(1500)] + [{}])
    model, library = load(tmp_path, gltf)
    assert len(model.skeleton.joints) == 1501
    assert (library.require(Prefab, "a.gltf"), faults(library)[0][0]) == (None, "limit")
    library = library_of(tmp_path, {"a.gltf": "[" * 100_000})
    assert (library.require(Model, "a.gltf"), faults(library)) == (None, [("limit", "a.gltf")])


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


ODD = [None, -1, 0, 1, 2, 3, 0.5, 10**11, 10**400, math.inf, True, "", "\ud800", [], {}, [0], [[]]]


@settings(max_examples=300)
@given(st.data())
def test_any_value_anywhere(tmp_path, data):
    document = json.loads(everything().text())
    places = list(slots(document))
    owner, key = places[data.draw(st.sampled_from(range(len(places))))]
    owner[key] = data.draw(st.sampled_from(ODD))
    assert_read_or_refused(tmp_path, {"a.gltf": json.dumps(document)}, "a.gltf")


@given(damaged(everything().binary()))
def test_damaged_files(tmp_path, data):
    assert_read_or_refused(tmp_path, {"a.glb": data}, "a.glb")


def test_glass_varnish_and_cloth(tmp_path):
    extensions = {
        "transmission": {"transmissionFactor": 0.9, "transmissionTexture": {"index": 0}},
        "volume": {"thicknessFactor": 2, "attenuationDistance": 3, "attenuationColor": [1, 0, 0]},
        "ior": {"ior": 1.33},
        "specular": {"specularFactor": 0.5, "specularColorFactor": [4, 0, 0]},
        "clearcoat": {"clearcoatFactor": 1, "clearcoatNormalTexture": {"index": 0, "scale": 2}},
        "sheen": {"sheenColorFactor": [0, 1, 0], "sheenRoughnessTexture": {"index": 0}},
    }
    extensions = {f"KHR_materials_{name}": value for name, value in extensions.items()}
    gltf = Gltf(extensionsUsed=list(extensions), extensionsRequired=list(extensions))
    gltf.add("textures", source=gltf.add("images", uri="a.png"))
    gltf.add("materials", name="All", extensions=extensions, doubleSided=True)
    unlimited = {"KHR_materials_volume": {"attenuationColor": [1, 0, 0]}}
    gltf.add("materials", name="Plain", extensions=unlimited)
    material, library = load(tmp_path, gltf, MaterialAsset, "#All")
    s = material.passes[0].surface
    assert (s.transmission, s.thickness, s.attenuation_distance, s.ior) == (0.9, 2, 3, 1.33)
    assert (s.specular_strength, s.clearcoat, s.clearcoat_normal_scale) == (0.5, 1, 2)
    colors = [color.linear()[:3] for color in (s.attenuation_color, s.specular_tint, s.sheen)]
    assert np.allclose(colors, [(1, 0, 0), (4, 0, 0), (0, 1, 0)])
    assert list(s.maps()) == ["transmission_map", "clearcoat_normal_map", "sheen_roughness_map"]
    assert (material.passes[0].state.cull, faults(library)) == ("back", [])
    plain = library.require(MaterialAsset, "a.gltf#Plain").passes[0].surface
    assert (plain.thickness, plain.attenuation_color) == (0, (1, 1, 1, 1))


def test_what_is_behind_a_window_shows(tmp_path):
    gltf = Gltf()
    clear = {"KHR_materials_transmission": {"transmissionFactor": 1}}
    smooth = {"metallicFactor": 0, "roughnessFactor": 0}
    material = gltf.add("materials", pbrMetallicRoughness=smooth, extensions=clear)
    gltf.add("nodes", mesh=gltf.mesh(material=material), translation=[-1, -1, 1], scale=[4, 4, 4])
    (tmp_path / "pane.gltf").write_text(gltf.text(), "utf-8")
    things = fl.Mesh("pane.gltf"), quad((0.8, 0, 0)), fl.Light(intensity=0)
    with fl.Engine(flat_scene(*things, pipeline="forward"), assets=[tmp_path]) as game:
        assert_close(game.render(8, 8)[4, 4, :3] / 255, to_display(to_linear((0.8, 0, 0)) * 0.96))
