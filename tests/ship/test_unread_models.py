"""`check` does not pass a model that could not then be drawn."""

import pytest
from models.support import Gltf

from support import write

WEDGE = "solid\nfacet\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid"


def test_check_and_render_agree_on_a_model_that_is_read(cli, tmp_path):
    write(tmp_path, {"wedge.stl": WEDGE})
    assert cli("render", "wedge.stl", "-o", "out.png", "--size", "32x32").exit_code == 0
    assert cli("check", "--strict", "wedge.stl").exit_code == 0
    assert "triangles: 1" in cli("inspect", "wedge.stl").stdout


@pytest.mark.parametrize(("name", "tool"), [("a.3DS", "assimp export"), ("a.blend", "Blender")])
def test_a_named_model_in_another_format_is_told_how_to_convert(cli, tmp_path, name, tool):
    write(tmp_path, {name: "", "a.scene.yaml": f"entities: [{{mesh: {name}}}]"})
    for checked in name, "a.scene.yaml":
        result = cli("check", checked)
        assert (result.exit_code, tool in result.stdout) == (1, True)


def test_in_a_folder_the_sources_of_other_models_pass(check):
    files = {"a.3ds": "", "art/b.3ds": "", "b.stl": WEDGE, "c.blend": ""}
    assert check(files) == [("a.3ds", 0, "unsupported")]


def test_meshes_outside_the_default_scene_are_reported_and_read(check):
    gltf = Gltf(scenes=[{"nodes": [0]}], nodes=[{"mesh": 0}, {"mesh": 1}])
    gltf.mesh(), gltf.mesh(mode=9)
    assert sorted(code for *_, code in check({"a.glb": gltf.binary()})) == [
        "ignored",
        "unknown-value",
    ]


@pytest.mark.parametrize("name", ["a.stl", "a.ply", "a.dae", "a.fbx", "a.vox"])
def test_an_empty_model_is_an_error(cli, tmp_path, name):
    empty = {"a.stl": "solid\nendsolid", "a.ply": "ply\nend_header\n", "a.dae": "<COLLADA/>"}
    write(tmp_path, {name: (empty | {"a.vox": b"VOX \x96\0\0\0"}).get(name, "")})
    assert cli("check", name).exit_code == 1


def test_a_material_variant_that_the_model_lacks(check):
    files = {
        "a.stl": WEDGE,
        "a.scene.yaml": "entities:\n- mesh: {source: a.stl, material_variant: red}",
    }
    assert check(files) == [("a.scene.yaml", 2, "unknown-value")]
