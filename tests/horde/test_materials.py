import zipfile

import pytest

from footlight.assets.material import MaterialAsset
from footlight.assets.pipeline import Pipeline
from footlight.assets.program import Uniform
from footlight.core.render_state import Blend, RenderState, Stencil

SHADER = """[[FX]]
float4 tint = {1, 0, 0, 1};
sampler2D skin = sampler_state { Address = Clamp; Filter = Pixely; };
[[VS]]
#include "lib.glsl"
[[FS]]
uniform vec4 tint; uniform float snow_amount, modelScale;
"""


def context(shader="a.shader", state="a.state", **more):
    return {"shaders": {"SOLID": {"shader": shader, "state": state, **more}}}


def including(*names):
    return {"materials": {str(index): {"name": name} for index, name in enumerate(names)}}


@pytest.fixture
def mod(folder):
    return folder.write(
        {"a.shader": SHADER, "lib.glsl": "float one;", "a.state": "", "a.material.json": context()}
    )


def solid(folder, name="a.material.json"):
    return folder.library.get(MaterialAsset, name).contexts["SOLID"][0]


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("zenable = FALSE;", RenderState(depth_test="always", depth_write=False)),
        ("BlendMode = Add; BlendMode = Sub", RenderState(Blend("one", "one", "reverse_subtract"))),
        ("BlendMode = {DestColor, One};", RenderState(Blend("dst_color", "one"))),
        ("ColorWriteMask = ar; // why\nCullMode=None;", RenderState(color_write="RA", cull="none")),
        (
            "StencilOp = Keep_Keep_Dec; StencilRef = 2;",
            RenderState(stencil=Stencil(reference=2, passed="decrement")),
        ),
    ],
)
def test_states(mod, text, state):
    assert solid(mod.write({"a.state": text})).state == state


def test_game_values_are_settable_but_equal_names_bind_nothing(mod):
    mod.write({"b.material.json": context() | {"inputs": [{"name": "snow_amount"}]}})
    assert solid(mod).uniforms["snow_amount"].input == "snow_amount"
    assert solid(mod).uniforms["modelScale"].value == (1,)
    assert solid(mod, "b.material.json").uniforms["snow_amount"].input is None


def test_animated_sampler_keeps_the_shaders_filtering(mod):
    sampler = {"name": "skin", "map": "f_.png", "numAnimationFrames": 2, "frameRate": 4}
    mod.write(
        {"f_00.png": b"", "f_01.png": b"", "a.material.json": context() | {"samplers": [sampler]}}
    )
    (texture,) = solid(mod).textures
    assert (texture.frames, texture.frame_seconds) == (("f_00.png", "f_01.png"), 0.25)
    assert (texture.sampler.magnify, texture.sampler.wrap[0]) == ("nearest", "clamp")


def test_a_surface_is_inherited_and_rewired(folder):
    rewire = [{"name": "alpha", "bind_to_material_input": "ghost"}]
    glass = {"name": "materials/transparent_with_depth.material.json", "inputs": rewire}
    folder.write({"g.material.json": {"materials": {"GLASS": glass}}})
    depth, color = folder.library.get(MaterialAsset, "g.material.json").passes
    assert (depth.state.color_write, depth.state.depth_write) == ("", True)
    assert color.uniforms == {"alpha": Uniform((0, 0, 0, 0.5), "ghost")}


def test_the_base_library_is_clean(folder):
    names = [name for name in folder.library.files.builtin.files if name.endswith(".material.json")]
    assert len(names) >= 7
    assert all(folder.library.get(MaterialAsset, name) for name in names)
    assert folder.faults == []


def test_an_edit_rebuilds_its_dependants_alone(mod):
    other = SHADER.replace('#include "lib.glsl"', "")
    mod.write({"b.shader": other, "b.material.json": context("b.shader")})
    mod.write({"top.material.json": including("a.material.json")})
    untouched = mod.library.get(MaterialAsset, "b.material.json")
    assert solid(mod, "top.material.json").program is solid(mod).program
    mod.write({"lib.glsl": "float two;"}).library.reload()
    assert "float two" in solid(mod, "top.material.json").program.vertex.text
    assert mod.library.get(MaterialAsset, "b.material.json") is untouched


@pytest.mark.parametrize(
    ("name", "broken"),
    [
        ("a.state", "BlendMode = Screen;"),
        ("a.shader", "[[FX]]\nfloat"),
        ("a.shader", ""),
        ("lib.glsl", '#include "gone.glsl"'),
        ("lib.glsl", '#include "lib.glsl"'),
        ("a.material.json", '{"shaders": '),
        ("a.material.json", context("gone.shader")),
        ("a.material.json", including("a.material.json")),
    ],
)
def test_a_broken_edit_keeps_the_last_good_version(mod, name, broken):
    good = solid(mod)
    mod.write({name: broken}).library.reload()
    assert solid(mod) == good
    assert {d.file for d in mod.library.report.errors} == {name}


def test_creating_a_missing_file_heals(mod):
    mod.write({"a.material.json": context("new.shader")})
    assert mod.library.get(MaterialAsset, "a.material.json").contexts == {}
    mod.write({"new.shader": SHADER}).library.reload()
    assert solid(mod).program.name == "new.shader"
    assert mod.faults == []


def manifest(namespace, **overrides):
    table = {f"stonehearth/data/horde/materials/{k}.material.json": v for k, v in overrides.items()}
    return {"info": {"namespace": namespace}, "overrides": table}


def marked(number):
    return {"inputs": [{"name": "mark", "default": [number]}]}


def test_the_last_mod_by_name_overrides_every_look_up(folder):
    folder.write(
        {
            "1/manifest.json": manifest("zoo", voxel="file(v.json)"),
            "1/v.json": marked(1),
            "2/manifest.json": manifest("ant", voxel="ant/v.json"),
            "2/v.json": marked(2),
        }
    )
    names = "materials/voxel.material.json", "/stonehearth/data/horde/materials/voxel.material.json"
    assert [folder.library.get(MaterialAsset, name).inputs["mark"][0] for name in names] == [1, 1]
    assert folder.faults == [("warning", "1/manifest.json:6", "duplicate-name")]
    folder.write({"1/manifest.json": manifest("zoo")}).library.reload()
    assert folder.library.get(MaterialAsset, names[0]).inputs["mark"][0] == 2


def test_mods_in_separate_locations_and_zips_keep_their_own_files(tmp_path, open_folder):
    (tmp_path / "a").mkdir()
    first = open_folder(tmp_path / "a").write({"manifest.json": manifest("a"), "m.json": marked(1)})
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        archive.writestr("manifest.json", '{"info": {"namespace": "b"}}')
        archive.writestr("m.json", '{"inputs": [{"name": "mark", "default": [2]}]}')
    first.library.files.add(tmp_path / "b.zip")
    assert [first.library.get(MaterialAsset, f"/{m}/m.json").inputs["mark"][0] for m in "ab"] == [
        1,
        2,
    ]
    first.library.close()


def test_paths_may_have_backslashes_and_another_case(mod):
    mod.write(
        {
            "Sub Dir/É.state": "CullMode = Front;",
            "a.material.json": context(state="sub dir\\é.STATE"),
        }
    )
    assert solid(mod).state.cull == "front"


def test_a_path_relative_to_the_referrer_gets_the_right_one_as_its_fix(mod):
    mod.write({"lib/b.state": "", "lib/b.material.json": context(state="b.state")}).inspect()
    (fault,) = mod.library.report
    assert "'lib/b.state'" in fault.fix


@pytest.mark.parametrize("path", ["../a.state", "/m/../../a.state", "x\\..\\..\\a.state"])
def test_a_path_cannot_leave_its_location(mod, path):
    mod.write({"a.material.json": context(state=path)}).inspect()
    assert mod.faults == [("error", "a.material.json:5", "outside-location")]


def test_a_cycle_of_links_is_an_error_at_each(folder):
    link = '\n<Material link="{}.material.xml"/>'.format
    folder.write(
        {"a.material.xml": link("b"), "b.material.xml": link("a"), "c.material.xml": link("a")}
    )
    assert folder.lower_all() == [("error", f"{n}.material.xml:2", "cycle") for n in "ab"]


def test_an_endless_chain_of_includes_is_refused(folder):
    folder.write({f"{n}.material.json": including(f"{n + 1}.material.json") for n in range(200)})
    assert folder.library.get(MaterialAsset, "0.material.json") is None
    assert ("error", "0.material.json:4", "limit") in folder.faults


@pytest.mark.parametrize("depth", [100, 100_000])
def test_deep_json_is_refused(folder, depth):
    folder.write({"a.material.json": '{"inputs": ' + "[" * depth + "]" * depth + "}"})
    assert folder.lower_all() == [("error", "a.material.json:1", "limit")]


def test_a_child_mods_copy_does_not_stand_in_for_a_built_in(folder):
    stage = '<Stage link="materials/voxel.material.json"/>'
    folder.write(
        {
            "m/data/horde/materials/voxel.material.json": marked(1),
            "a.pipeline.xml": f"<Pipeline><CommandQueue>{stage}</CommandQueue></Pipeline>",
        }
    )
    link = folder.library.get(Pipeline, "a.pipeline.xml").stages[0].link
    assert list(folder.library.get(MaterialAsset, link).inputs) == ["glossy"]


def test_a_misspelled_sampler_is_reported(mod):
    samplers = {"samplers": [{"name": "Skin", "map": "lib.glsl"}]}
    mod.write({"a.material.json": context() | samplers})
    assert mod.lower_all() == [("warning", "a.material.json:11", "ignored")]
