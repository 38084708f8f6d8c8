"""Compression, instances, variants and specular-glossiness."""

import struct

import meshopt
import numpy as np
import pytest
from models.support import (
    TRIANGLE,
    Gltf,
    draco_gltf,
    faults,
    library_of,
    picture,
    read,
    triangles_of,
)

import footlight as fl
from footlight.assets import decoder_process, decoders, ktx2
from footlight.assets.image import Image
from footlight.assets.model import Model

from support import assert_close, flat_scene, to_linear, write
from support import picture as drawn

WIDE = [[-1, -1, 0], [3, -1, 0], [-1, 3, 0]]
MESHOPT = "EXT_meshopt_compression"


def unlit(gltf, *rgb):
    pbr = {"baseColorFactor": [*rgb, 1]}
    return gltf.add("materials", pbrMetallicRoughness=pbr, extensions={"KHR_materials_unlit": {}})


def test_draco_attributes_stay_with_their_vertices(tmp_path):
    square = np.array([[0, 0, 0], [2, 0, 0], [0, 1, 0], [2, 1, 0]])
    gltf = draco_gltf(square, [(0, 1, 2), (2, 1, 3)], TEXCOORD_0=square[:, :2] / 4)
    model, library = read(tmp_path, "a.glb", gltf.binary())
    mesh = model.parts[0].mesh
    assert (faults(library), len(mesh.triangles), model.bounds().max()) == ([], 2, 2)
    assert np.allclose(mesh.uvs, mesh.positions[:, :2] / 4, atol=1e-3)
    assert np.allclose(mesh.normals, (0, 0, 1))


def test_damaged_draco_is_an_error(tmp_path):
    gltf = draco_gltf(TRIANGLE, [(0, 1, 2)])
    gltf.json["bufferViews"][0]["byteLength"] = 20
    (fault,) = read(tmp_path, "a.gltf", gltf.text())[1].report.errors
    assert "KHR_draco" in gltf.text().split("\n")[fault.line - 1]


@pytest.mark.parametrize("end", ["os._exit(9)", "time.sleep(600)"])
def test_a_decoder_that_crashes_or_hangs_costs_only_its_file(tmp_path, monkeypatch, end):
    script = write(tmp_path, {"crash.py": f"import os, time\n{end}"}) / "crash.py"
    data = draco_gltf(TRIANGLE, [(0, 1, 2)]).binary()
    with monkeypatch.context() as patch:
        patch.setattr(decoder_process, "__file__", str(script))
        patch.setattr(decoders, "MAX_SECONDS", 0.2)
        _, library = read(tmp_path, "a.glb", data, **{"b.glb": data})
    assert ["crashed" in fault.message for fault in library.report.errors] == [True]
    assert len(library.get(Model, "b.glb").parts) == 1


def meshopt_gltf():
    gltf = Gltf(extensionsRequired=[MESHOPT, "KHR_mesh_quantization"], nodes=[{"mesh": 0}])

    def packed(rows, mode, filter="NONE", **accessor):
        data, stride = meshopt.encode_gltf_buffer(rows, mode), rows.nbytes // len(rows)
        view = gltf.view(data)
        how = {"count": len(rows), "byteStride": stride, "mode": mode, "filter": filter}
        gltf.json["bufferViews"][view] = {
            "buffer": 1,
            "byteStride": stride,
            "byteLength": rows.nbytes,
            "extensions": {MESHOPT: gltf.json["bufferViews"][view] | how},
        }
        return gltf.add("accessors", bufferView=view, count=len(rows), **accessor)

    positions = np.pad(np.array(TRIANGLE, "u2") * 7, ((0, 0), (0, 1)))
    normals = meshopt.encode_filter_oct(np.array([(1, 0, 0, 0)] * 3), 4, 8)
    attributes = {
        "POSITION": packed(positions, "ATTRIBUTES", componentType=5123, type="VEC3"),
        "NORMAL": packed(
            normals, "ATTRIBUTES", "OCTAHEDRAL", componentType=5120, type="VEC3", normalized=True
        ),
    }
    indices = packed(np.arange(3, dtype="u2"), "TRIANGLES", componentType=5123, type="SCALAR")
    gltf.add("meshes", primitives=[{"attributes": attributes, "indices": indices}])
    fallback = {"uri": "absent.bin", "byteLength": 99, "extensions": {MESHOPT: {"fallback": True}}}
    gltf.json["buffers"] = [{"uri": "a.bin", "byteLength": len(gltf.data)}, fallback]
    return gltf


def test_meshopt_with_filters_and_quantization(tmp_path):
    gltf = meshopt_gltf()
    model, library = read(tmp_path, "a.gltf", gltf.text(), **{"a.bin": gltf.data})
    assert (faults(library), (triangles_of(model) / 7).tolist()) == ([], [TRIANGLE])
    assert np.allclose(model.parts[0].mesh.normals, (1, 0, 0), atol=0.02)


def test_a_missing_library_is_named_with_its_command(tmp_path, monkeypatch):
    monkeypatch.setattr(decoders, "find_spec", lambda name: None)
    gltf = meshopt_gltf()
    (fault,) = read(tmp_path, "a.gltf", gltf.text(), **{"a.bin": gltf.data})[1].report.errors
    assert (fault.code, "pip install meshopt" in fault.fix) == ("missing-module", True)
    assert MESHOPT in gltf.text().split("\n")[fault.line - 1]


def ktx(rgba, basis=True):
    """A 4×4 image of one colour. In UASTC, that is one block of mode 8."""
    block = (0x17 | int.from_bytes(bytes(rgba), "little") << 5).to_bytes(16, "little")
    data = block if basis else bytes(rgba) * 16
    layout = struct.pack("<2I2H8B8s", 44, 0, 2, 40, 166, 1, 2, 0, 3, 3, 0, 0, b"\x10")
    layout += struct.pack("<H2B4x2I", 0, 127, 3, 0, 0xFFFFFFFF)
    header = struct.pack("<13I2Q", 0 if basis else 43, 1, 4, 4, 0, 0, 1, 1, 0, 104, 44, 0, 0, 0, 0)
    level = struct.pack("<3Q", 160, len(data), len(data))
    return (ktx2.MAGIC + header + level + layout).ljust(160, b"\0") + data


@pytest.mark.parametrize("basis", [True, False])
def test_ktx2_files(tmp_path, basis):
    whole = ktx((200, 100, 50, 128), basis)
    library = library_of(tmp_path, {"a.ktx2": whole, "b.ktx2": whole[:-3], "c.ktx2": whole[:50]})
    assert library.get(Image, "a.ktx2").pixels.tolist() == [[[[200, 100, 50, 128]] * 4] * 4]
    assert [library.get(Image, name) for name in ("b.ktx2", "c.ktx2")] == [None, None]
    assert len(library.report.errors) == 2


def ktx2_gltf():
    gltf = Gltf(extensionsRequired=["KHR_texture_basisu"], nodes=[{"mesh": 0}])
    gltf.add("images", bufferView=gltf.view(ktx((200, 100, 50, 255))))
    gltf.add("textures", extensions={"KHR_texture_basisu": {"source": 0}})
    gltf.mesh(WIDE, {"TEXCOORD_0": gltf.accessor([[0, 0]] * 3)}, material=unlit(gltf, 1, 1, 1))
    gltf.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = {"index": 0}
    return gltf


def test_an_embedded_ktx2_texture_is_drawn(tmp_path):
    write(tmp_path, {"a.glb": ktx2_gltf().binary()})
    assert_close(
        drawn(flat_scene(fl.Mesh("a.glb")), assets=[tmp_path]), np.array([200, 100, 50]) / 255
    )


def instanced_gltf():
    gltf = Gltf(extensionsRequired=["EXT_mesh_gpu_instancing"])
    gltf.mesh([(-1, -1, 0), (1, -1, 0), (0, 1, 0)], material=unlit(gltf, 1, 0, 0))
    poses = {"TRANSLATION": gltf.accessor([(-3, 0, 0), (3, 0, 0)])}
    poses["SCALE"] = gltf.accessor([(1, 1, 1), (-1, 1, 1)])
    copies = {"EXT_mesh_gpu_instancing": {"attributes": poses}}
    gltf.add("nodes", mesh=0, scale=[0.25] * 3, extensions=copies, children=[1])
    gltf.add("nodes", mesh=0, translation=[0, 3, 0])
    return gltf


@pytest.mark.parametrize("key", ["mesh", "prefab"])
def test_instances_are_drawn_in_place_of_their_node(tmp_path, key):
    write(tmp_path, {"a.glb": instanced_gltf().binary()})
    red = drawn(flat_scene(fl.Object(**{key: "a.glb"})), assets=[tmp_path])[..., 0]
    assert red[[4, 16]][:, [4, 16, 28]].round().tolist() == [[0, 1, 0], [1, 0, 1]]


def variants_gltf():
    name = "KHR_materials_variants"
    variants = {"variants": [{"name": "moss"}, {"name": "plain"}]}
    gltf = Gltf(extensionsUsed=[name], extensions={name: variants}, nodes=[{"mesh": 0}])
    mappings = {"mappings": [{"material": unlit(gltf, 0, 1, 0), "variants": [0]}]}
    gltf.mesh(WIDE, material=unlit(gltf, 1, 0, 0), extensions={name: mappings})
    return gltf


def test_a_material_variant_is_chosen_saved_and_checked(tmp_path):
    write(tmp_path, {"a.glb": variants_gltf().binary()})
    scene = flat_scene(mesh := fl.Mesh("a.glb", material_variant="moss"))
    with fl.Engine(scene, assets=[tmp_path], on_diagnostic=None) as game:
        assert game.render(8, 8)[4, 4].tolist() == [0, 255, 0, 255]
        scene.save(tmp_path / "a.scene.yaml")
        mesh.material_variant = "mos"
        game.render(8, 8)
        assert [fault.fix for fault in game.diagnostics] == ["did you mean 'moss'?"]
        mesh.material_variant = "plain"
        assert game.render(8, 8)[4, 4].tolist() == [255, 0, 0, 255]
    assert_close(drawn(tmp_path / "a.scene.yaml"), (0, 1, 0))


@pytest.mark.parametrize("metal", [True, False])
def test_specular_glossiness_looks_like_its_metallic_roughness_twin(tmp_path, metal):
    color = 230, 180, 90
    linear = to_linear(np.array(color) / 255).tolist()
    texel = (*(color if metal else (255, 255, 255)), 204)
    glossy = {
        "diffuseFactor": [0, 0, 0, 1] if metal else [*linear, 1],
        "specularFactor": [1 if metal else 0.04] * 3,
        "glossinessFactor": 0.75,
        "specularGlossinessTexture": {"index": 0},
    }
    twin = {"baseColorFactor": [*linear, 1], "metallicFactor": 1 * metal, "roughnessFactor": 0.4}
    gltf = Gltf(textures=[{"source": 0}])
    gltf.add("images", bufferView=gltf.view(picture([[texel]])))
    gltf.add("materials", extensions={"KHR_materials_pbrSpecularGlossiness": glossy})
    gltf.add("materials", pbrMetallicRoughness=twin)
    write(tmp_path, {"a.glb": gltf.binary()})
    first, second = (
        drawn(
            flat_scene(
                fl.Mesh("builtin:sphere", material=f"a.glb#material{n}", scale=2),
                fl.Light(type="directional", direction=(0, -1, -2)),
                pipeline="forward",
            ),
            assets=[tmp_path],
        )
        for n in range(2)
    )
    assert second.max() > 0.5
    assert_close(first, second)
