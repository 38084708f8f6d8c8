import io

import numpy as np
import pytest
from models.support import library_of
from PIL import Image as Picture
from PIL import ImageFont

from footlight.assets import pipeline as steps
from footlight.assets.font import Font, FontReader
from footlight.assets.material import SHADOW, MaterialAsset, Repeat
from footlight.assets.particles import ParticleEffect
from footlight.assets.pipeline import Pipeline
from footlight.assets.prefab import Prefab
from footlight.assets.program import AutoUniform, Uniform
from footlight.core.render_state import Blend
from footlight.formats.ogre import materials, textures
from footlight.formats.ogre.values import rules

PROGRAMS = {
    "v.vert": "void main() {}",
    "f.frag": "void main() {}",
    "p.program": """
    shared_params Globals { param_named wind float2 3 4 }
    vertex_program Cg cg { source v.cg }
    vertex_program V glsl { source v.vert
        default_params { param_named gain float 1
            param_named bias float 2
            param_named_auto wvp WorldViewProj_Matrix } }
    vertex_program Any unified { delegate Cg
        delegate Any
        delegate V }
    fragment_program F glsl { source f.frag }
    """,
}


def png(color):
    Picture.new("RGB", (2, 2), color).save(data := io.BytesIO(), "png")
    return data.getvalue()


def faults(project):
    return [(fault.line, fault.severity, fault.code) for fault in project.check()]


def test_state_is_lowered(project):
    state = project.lower(
        "separate_scene_blend dest_colour zero one one\nscene_blend_op max\ndepth_check off\n"
        "cull_hardware anticlockwise\ncolour_write on off on off"
    ).state
    assert state.blend == Blend("dst_color", "zero", "max")
    assert state.alpha_blend == Blend("one", "one", "max")
    assert (state.depth_test, state.depth_write) == ("always", False)
    assert (state.cull, state.color_write) == ("front", "RB")


def test_lights_and_iterations(project):
    lowered = project.lower("iteration 2 per_n_lights 3 spot\nstart_light 1\nmax_lights 6")
    assert (lowered.repeat, lowered.surface.light_range) == (Repeat(2, 3, "spot"), (1, 6))


def test_steady_animations_move_the_coordinates_backwards(project):
    scrolled, turned = (
        project.lower(f"texture_unit {{ {line} }}").surface.stages[0].texture
        for line in ("scroll_anim 0.25 0", "rotate_anim 0.25")
    )
    assert scrolled.uv_matrix(1.0) == pytest.approx((1, 0, 0.75, 0, 1, 0))
    assert turned.uv_matrix(1.0) == pytest.approx((0, 1, 0, -1, 0, 1))


def test_a_cube_is_joined_from_six_files(project):
    sides = ["rt", "lf", "up", "dn", "fr", "bk"]
    project.save({f"sky_{side}.png": png((n, 0, 0)) for n, side in enumerate(sides)})
    listed = " ".join(f"sky_{side}.png" for side in ("fr", "bk", "lf", "rt", "up", "dn"))
    for line in ("texture sky.png cubic", f"cubic_texture {listed} combinedUVW"):
        cube = project.lower(f"texture_unit {{ {line} }}").surface.stages[0].texture.image
        assert np.array_equal(cube.pixels[:, 0, 0, 0], range(6))


def test_techniques_fall_back_by_scheme_and_level_of_detail(project):
    text = """material M { lod_values 10 20
        technique { pass { vertex_program_ref Cg {} } }
        technique { shadow_caster_material M
            pass { point_size 2 } }
        technique { pass { point_size 3 } }
        technique { scheme Glow
            pass { point_size 4 } }
        technique { lod_index 2
            pass { point_size 5 } } }"""
    material = project.save(PROGRAMS | {"a.material": text}).material()
    ((distance, far),) = material.distant
    chosen = material.passes, material.contexts[SHADOW], far.contexts["Glow"], far.passes
    assert [passes[0].surface.point_size for passes in chosen] == [2, 2, 4, 5]
    assert distance == 20
    assert faults(project) == []


def test_a_material_with_no_usable_technique_says_why(project):
    assert project.save(PROGRAMS).lower("vertex_program_ref Cg {}").program is None
    (fault,) = project.check()
    assert (fault.severity, fault.code) == ("warning", "unsupported")
    assert "'Cg' is written only in cg" in fault.message


def test_parameters_layer_from_defaults_to_the_reference(project):
    lowered = project.save(PROGRAMS).lower(
        "vertex_program_ref Any { param_named gain float 5\nshared_params_ref Globals }\n"
        "fragment_program_ref F { param_named_auto tint custom 7\nparam_named_auto t time_0_x 9 }"
    )
    assert lowered.uniforms == {
        "gain": Uniform((5,)),
        "bias": Uniform((2,)),
        "wind": Uniform((3, 4)),
        "tint": Uniform((0,), "custom7"),
    }
    assert lowered.program.auto_uniforms["wvp"] == AutoUniform("world_view_projection_matrix")
    assert lowered.program.auto_uniforms["t"] == AutoUniform("time_0_x", (9,))


def test_a_misspelt_auto_parameter_is_located(project):
    project.save(PROGRAMS)
    project.lower("vertex_program_ref V {\nparam_named_auto x camera_positon }")
    (fault,) = project.check()
    assert (fault.line, fault.fix) == (3, "did you mean 'camera_position'?")


def test_saving_an_include_changes_the_program(project):
    project.save(PROGRAMS | {"v.vert": '\n#include "inc.glsl"', "inc.glsl": "\n\nfloat old;"})
    project.lower("vertex_program_ref V {}")
    source = project.save({"inc.glsl": "\n\nfloat new;"}).material().passes[0].program.vertex
    assert source.locate(source.text.split("\n").index("float new;") + 1)[:2] == ("inc.glsl", 3)


# A value other than the default for every attribute, or what it needs around it to matter.
IN_PASS = """
    ambient 0 1 0|diffuse 0 1 0|specular 0 1 0 2|emissive 0 1 0|scene_blend add|depth_check off
    |separate_scene_blend add modulate|scene_blend_op min|separate_scene_blend_op add min
    |depth_write off|depth_func less|depth_bias 1|iteration_depth_bias 1|alpha_rejection less 3
    |alpha_to_coverage on|cull_hardware none|cull_software none|lighting off|shading flat
    |polygon_mode points|colour_write off|transparent_sorting force|fog_override true
    |illumination_stage decal|max_lights 1|start_light 1|light_mask 1|light_scissor on
    |light_clip_planes on|iteration 2|point_size 2|point_sprites on|point_size_attenuation on
    |point_size_min 1|point_size_max 9|line_width 2
"""
IN_UNIT = """
    tex_address_mode clamp|tex_border_colour 1 0 0|filtering none|max_anisotropy 2|mipmap_bias 1
    |compare_test on|texture a.png|cubic_texture a.png combinedUVW|anim_texture a.png 2 1
    |tex_coord_set 1|colour_op add|colour_op_ex add src_texture src_diffuse|scroll 1 1|scale 2 2
    |alpha_op_ex add src_texture src_diffuse|colour_op_multipass_fallback add|rotate 1
    |scroll_anim 1 1|rotate_anim 1|wave_xform rotate sine 1 1 1 1|env_map planar|content_type shadow
    |transform 2 0 0 0 0 2 0 0 0 0 1 0 0 0 0 1|unordered_access_mip 0
"""
# These hold always, or act only together with another attribute.
ELSEWHERE = {
    *("normalise_normals", "polygon_mode_overrideable"),
    *("comp_func", "compare_func", "sampler_ref", "texture_alias"),
}


@pytest.mark.parametrize(
    ("kind", "lines", "around"),
    [
        (materials.PassDefinition, IN_PASS, "{}"),
        (textures.TextureUnit, IN_UNIT, "texture_unit {{ {} }}"),
    ],
    ids=["pass", "unit"],
)
def test_every_attribute_is_drawn_or_reported_as_ignored(project, kind, lines, around):
    lines = [line.strip() for line in lines.split("|")]
    assert {line.split()[0] for line in lines} == rules(kind).keys() - ELSEWHERE
    project.lower(around.format(""))
    plain = project.material()
    for line in lines:
        project.lower(around.format(line))
        reported = (2, "warning", "ignored") in faults(project)
        assert not project.library.report.errors, line
        assert project.material() != plain or reported, line


COMPOSITOR = """
compositor Base { technique {
    texture both target_width_scaled 0.5 64 PF_FLOAT16_RGB PF_DEPTH16 chain_scope
    target both { only_initial on
        material_scheme Glow
        pass render_scene { first_render_queue 60 } } } }
compositor C { technique {
    texture_ref seen Base both
    target_output { pass render_quad { material BaseWhite
        input 2 seen 1 } } } }
"""


def test_compositors_share_textures_and_bind_depth(project):
    project.save({"a.compositor": COMPOSITOR})
    base, effect = (project.library.get(Pipeline, name) for name in ("Base", "C"))
    target = effect.targets["Base/both"]
    assert target == base.targets["Base/both"]
    assert (target.colors, target.size, target.scale) == (("RGBA16F",), (0, 64), (0.5, 1))
    draw, bind = base.stages[0].steps[-1], effect.stages[0].steps[1]
    assert (base.stages[0].once, draw.context, draw.priorities) == (True, "Glow", (10, 45))
    assert (bind.sampler, bind.target, bind.buffer) == (2, "Base/both", steps.DEPTH_BUFFER)
    assert faults(project) == []


@pytest.mark.parametrize(
    ("old", "new", "line", "fix"),
    [
        ("2 seen", "2 sen", 10, "did you mean 'seen'?"),
        ("seen 1", "seen 2", 10, "use a number below 2"),
        (" chain_scope", "", 8, "add chain_scope at a.compositor:3"),
        ("Base both", "Base boht", 8, "did you mean 'both'?"),
    ],
)
def test_a_compositors_wrong_texture_is_located(project, old, new, line, fix):
    (fault,) = project.save({"a.compositor": COMPOSITOR.replace(old, new)}).check()
    assert (fault.line, fault.fix) == (line, fix)


def test_a_file_stands_for_its_first_or_named_asset(project):
    project.save({"a.material": "material A {}\nmaterial B {}"})
    assert project.library.get(MaterialAsset, "a.material").name == "A"
    assert project.library.get(MaterialAsset, "a.material#B").name == "B"


def test_a_compositor_that_would_fill_the_gpu_is_refused_at_its_largest_texture(project):
    text = "compositor C { technique {\ntexture t 16000 16000 PF_FLOAT32_RGBA\ntarget_output {} } }"
    [fault] = project.save({"a.compositor": text}).check()
    assert (fault.line, fault.code) == (2, "limit")


def test_only_a_custom_pass_has_a_name_after_its_type(project):
    text = "compositor C { technique { target_output { pass render_quad last { material BaseWhite"
    project.save({"a.compositor": text + "} } } }"})
    kinds = [type(step) for step in project.library.get(Pipeline, "C").stages[0].steps]
    assert steps.DrawQuad in kinds
    assert faults(project) == []


def test_an_attached_program_that_cannot_be_used_is_reported(project):
    text = "vertex_program A glsl { source v.vert\nattach Cg\n}\n"
    text += "vertex_program B glsl { source v.vert\nattach Nothing\n}"
    project.save(PROGRAMS | {"q.program": text})
    for name, line, code in (("A", 2, "ignored"), ("B", 5, "missing-asset")):
        project.lower(f"vertex_program_ref {name} {{}}")
        assert (line, "warning", code) in faults(project)


@pytest.mark.parametrize("other", ["scale 2 2", "scroll 1 0", "rotate 9", "rotate_anim 1"])
def test_a_transform_beside_another_says_which_is_ignored(project, other):
    project.lower(f"texture_unit {{ transform 2 0 0 0 0 2 0 0 0 0 1 0 0 0 0 1\n{other} }}")
    assert faults(project) == [(2 if "anim" in other else 3, "warning", "ignored")]


def test_particles_read_their_sheet_at_every_distance(project):
    text = """material M { lod_values 10
        technique { pass {} }
        technique { lod_index 1
            pass {} } }
    particle_system P { material M
        texture_sheet_size 2 2 }"""
    material = project.save({"a.particle": text}).library.get(ParticleEffect, "P").material
    assert [bool(drawing.surface.hook) for drawing in material.every_pass()] == [True, True]


def test_a_face_that_is_merged_many_times_is_kept_once(project):
    text = "font F0 { source a.ttf }\n" + "".join(
        f"font F{n + 1} {{ source a.ttf\nmerge_fonts F{n} F{n} }}\n" for n in range(5)
    )
    project.library.register(FontReader)
    project.save({"a.fontdef": text, "a.ttf": ImageFont.load_default(9).font_bytes})
    assert len(project.library.get(Font, "F5").faces) == 1


def test_what_a_template_brings_is_checked_with_its_copy_and_not_again(project):
    text = "overlay_element T Panel { overlay_element in Panel {} }\noverlay_element C Panel : T {}"
    [file] = project.save({"a.overlay": text}).files()
    assert [name for _, name in project.scripts.contents(file)] == ["T", "in", "C"]
    for name in ("C/in", "a.overlay#C/in"):
        assert [node.name for node in project.library.get(Prefab, name).walk()] == ["C/in"]


def test_each_attach_line_adds_its_programs_once(project):
    text = "".join(f"vertex_program {n} glsl {{ source {n}.vert }}\n" for n in "ab")
    text += "vertex_program A glsl { source v.vert\nattach a\nattach b\nattach b }"
    project.save(PROGRAMS | {"q.program": text, "a.vert": "float one;", "b.vert": "float two;"})
    source = project.lower("vertex_program_ref A {}").program.vertex.text
    assert (source.count("float one;"), source.count("float two;")) == (1, 1)


@pytest.mark.parametrize(
    ("option", "reported"), [("PF_L8", True), ("3", True), ("0", False), ("unlimited", False)]
)
def test_texture_options_without_effect_are_reported(project, option, reported):
    project.lower(f"texture_unit {{ texture a.png 2d {option}\n}}")
    assert ((2, "warning", "ignored") in faults(project)) == reported


def test_a_caster_of_another_scheme_is_reported(project):
    text = "material M { technique { pass {} }\ntechnique { scheme Glow\nshadow_caster_material M\npass {} } }"
    project.save({"a.material": text}).material()
    assert faults(project) == [(3, "warning", "ignored")]


def test_a_definition_that_cannot_be_built_is_not_called_missing(tmp_path):
    library = library_of(tmp_path, {"a.fontdef": "font Frame {}"})
    assert library.require(Font, "Frame") is None
    assert [fault.message for fault in library.report] == [
        "font 'Frame' has no source",
        "font 'Frame' cannot be built",
    ]
