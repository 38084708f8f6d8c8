"""Hooks, and saved files reaching the picture."""

import gc
import io
import tracemalloc

import numpy as np
import pytest
from PIL import Image

import footlight as fl
from footlight.app.banner import Banner
from footlight.core.diagnostics import Location

from support import assert_close, faults, flat_scene, picture, quad, to_display, write

OGRE = "material Paint { technique { pass {\n lighting off\n texture_unit {\n texture paint.png\n } } } }"
SHADER = """
    [[FX]]
    [[VS]]
    uniform mat4 viewProjMat;
    uniform mat4 worldMat;
    in vec3 vertPos;
    void main() { gl_Position = viewProjMat * worldMat * vec4(vertPos, 1.0); }
    [[FS]]
    #include "tone.glsl"
    void main() { gl_FragColor = tone(); }
"""
COMPOSED = '{"shaders": {"OPAQUE": {"shader": "a.shader", "state": "states/voxel/replace.state"}}}'


def tone(red):
    return f"\nvec4 tone() {{ return vec4({red}, 0.0, 0.0, 1.0); }}".encode()


def png(red):
    Image.new("RGB", (2, 2), (red, 0, 0)).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


@pytest.fixture
def game(tmp_path):
    files = {"a.material": OGRE, "paint.png": png(10), "a.shader": SHADER, "tone.glsl": tone(0.2)}
    write(tmp_path, {**files, "a.material.json": COMPOSED})
    scene = flat_scene(quad(material="Paint", x=-1), quad(material="a.material.json", x=1))
    with fl.Engine(scene, root=tmp_path, on_diagnostic=None) as engine:
        yield engine


def saved(game, files):
    write(game.root, files)
    game.reload()
    return game.render(2, 1)[0, :, 0].tolist()


def test_textures_and_includes_reload_and_a_broken_edit_keeps_the_last_picture(game):
    assert saved(game, {}) == [10, 51]
    assert saved(game, {"paint.png": png(20), "tone.glsl": tone(0.4)}) == [20, 102]
    assert saved(game, {"paint.png": png(30)[:40], "tone.glsl": tone("oops")}) == [20, 102]
    assert sorted(fault[:2] for fault in faults(game)) == [("paint.png", 0), ("tone.glsl", 2)]
    assert saved(game, {"paint.png": png(40), "tone.glsl": tone(0.6)}) == [40, 153]
    assert faults(game) == []


def test_an_edited_pipeline_takes_over(game):
    saved(game, {})
    blank = '<Pipeline><CommandQueue><Stage><ClearTarget colBuf0="true" col_R="1"/></Stage></CommandQueue></Pipeline>'
    assert saved(game, {"pipelines/classic.pipeline.xml": blank}) == [255, 255]
    assert saved(game, {"pipelines/classic.pipeline.xml": blank[:30]}) == [255, 255]
    assert faults(game) == [("pipelines/classic.pipeline.xml", 1, "syntax")]


def test_many_reloads_leave_gl_objects_and_memory_flat(game):
    def edit(numbers):
        for n in numbers:
            files = {
                "paint.png": png(n),
                "tone.glsl": tone(n / 255),
                "a.material": OGRE.encode() + b" " * n,
            }
            saved(game, {name: data[: 30 if n % 3 == 1 else None] for name, data in files.items()})
        gc.collect()
        game.draw(2, 1)
        return len(game.renderer.device.objects), tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        (objects, before), (objects_after, after) = edit(range(30)), edit(range(30, 90))
    finally:
        tracemalloc.stop()
    assert (objects_after, faults(game)) == (objects, [])
    assert after - before < 100_000


HOOK = """
    uniform vec3 paint;
    uniform float lift;
    void vertex(inout Vertex v) { v.position.y += lift; }
    void fragment(inout Fragment f) {
        if (f.uv.x > 0.5) discard;
        f.color.rgb = paint;
    }
"""


def test_a_hook_keeps_its_lighting_and_shapes_its_shadow(tmp_path):
    write(tmp_path, {"hook.glsl": HOOK})
    hooked = fl.Material(
        shading="blinn", hook="hook.glsl", inputs={"paint": (0.5, 0, 0), "lift": 0.5}
    )
    front = quad(material=hooked, z=1, scale=1, inputs={"paint": (0, 0.5, 0)})
    sun = fl.Light(type="directional", direction=(0, -1, -1))
    wall = quad(material=fl.Material(shading="blinn"))
    pixels = picture(flat_scene(front, wall, sun, pipeline="forward"), root=tmp_path)
    lit = 0.5**0.5
    assert_close(pixels[8, 12], to_display(np.array([0, 0.5, 0]) * lit))
    assert_close(pixels[24, 12], 0)
    assert_close(pixels[[8, 24], 20], to_display(lit))


def test_a_hook_may_define_the_usual_brdf_names(tmp_path):
    names = "D_GGX", "V_SmithGGXCorrelated", "F_Schlick", "attenuation"
    functions = "".join(f"float {name}(float a, float b) {{ return a; }}\n" for name in names)
    write(tmp_path, {"hook.glsl": functions + HOOK})
    scene = flat_scene(quad(material=fl.Material(hook="hook.glsl")), pipeline="forward")
    with fl.Engine(scene, root=tmp_path) as engine:
        engine.draw(8, 8)
        assert faults(engine) == []


def test_a_fault_in_a_hook_names_its_own_line(tmp_path):
    write(tmp_path, {"hook.glsl": HOOK.replace("= paint", "= pain")})
    with fl.Engine(
        flat_scene(quad(material=fl.Material(hook="hook.glsl"))), root=tmp_path
    ) as engine:
        assert engine.render(8, 8)[0, :, 0].max() == 255
        assert faults(engine) == [("hook.glsl", 6, "shader")]


def test_a_users_shader_is_instanced_and_picked_as_it_is_drawn(game):
    squashed = SHADER.replace("vec4(vertPos, 1.0)", "vec4(vertPos.x, vertPos.y * 0.5, 0.0, 1.0)")
    saved(game, {"a.shader": squashed})
    first = game.scene.find_all(fl.Mesh)[1]
    second = game.scene.add(quad(material="a.material.json", x=-0.5, z=1, scale=0.5))
    view = game.view(32, 32)
    game.draw(32, 32)
    assert (game.stats.draw_calls, game.stats.instances) == (2, 3)
    assert [game.pick(x, y, view) for x, y in ((24, 16), (24, 4), (8, 16))] == [first, None, second]
    game.renderer.outlined = [game.scene.row_of(first)]
    assert game.render(32, 32)[4:10, 24, 0].tolist() == [0, 0, 255, 255, 51, 51]


@pytest.mark.parametrize(
    ("old", "new", "line", "fix"),
    [
        ("inout Fragment", "Fragment", 4, "write void fragment(inout Fragment f)"),
        ("void ", "void my_", 1, "define void vertex"),
        ("lift", "lifted", None, "did you mean 'lifted'?"),
        ("f.color.rgb", "f.emission", 6, "did you mean 'emissive'?"),
    ],
)
def test_a_mistake_in_a_hook_gets_its_fix_until_it_is_mended(tmp_path, old, new, line, fix):
    scene = flat_scene(quad(material=fl.Material(hook="hook.glsl", inputs={"lift": 0})))
    with fl.Engine(scene, root=write(tmp_path, {"hook.glsl": HOOK.replace(old, new)})) as engine:
        engine.draw(4, 4)
        [fault] = engine.diagnostics
        assert fault.fix.startswith(fix)
        assert (fault.file, fault.line) == ("hook.glsl", line) if line else fault.file == __file__
        saved(engine, {"hook.glsl": HOOK})
        assert engine.diagnostics == []


def test_the_banner_takes_a_third_of_the_picture_and_can_be_dismissed():
    with fl.Engine(flat_scene(), on_diagnostic=None) as engine:
        engine.scene.world.render.overlays[Banner] = banner = Banner(engine.report)

        def covered():
            return (engine.render(400, 300)[:, 2, 0] > 0).mean()

        for number in range(40):
            engine.report.error(Location("a", number), "syntax", "long " * 15, fix="mend it")
        assert 0.2 < covered() <= 0.4
        banner.dismiss()
        assert covered() == 0
        engine.report.error(Location("b", 1), "syntax", "new")
        assert covered() > 0
