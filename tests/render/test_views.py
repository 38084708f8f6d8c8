"""Viewports, layers, and what each view keeps to itself."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import footlight as fl
from footlight.scene.cameras import pixel_rect

from support import assert_close, faults, flat_scene, quad, to_display, to_linear, write

RED, GREEN, BLUE, YELLOW = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0)
QUARTERS = [(x, y, 0.5, 0.5) for y in (0, 0.5) for x in (0, 0.5)]


def booth(scene, number, color, **camera):
    """Add a camera that sees only a wall of one colour, away from the others."""
    scene.add(quad(color, x=100 * number, scale=50, name=f"Wall {number}"))
    camera = {"size": 2, "pipeline": "classic", **camera}
    return scene.add(fl.Camera(position=(100 * number, 0, 5), **camera))


def rgb(game, *size, **keywords):
    pixels = game.render(*size, **keywords)[..., :3] / 255
    assert game.renderer.device.error() == 0
    return pixels


@pytest.mark.parametrize("size", [(32, 32), (33, 17)])
def test_four_viewports_tile_the_picture(size):
    scene, colors = fl.Scene(), (RED, GREEN, BLUE, YELLOW)
    for number, (color, viewport) in enumerate(zip(colors, QUARTERS, strict=True)):
        booth(scene, number, color, viewport=viewport)
    x, y = (math.ceil(side / 2) for side in size)
    wanted = np.empty((size[1], size[0], 3))
    wanted[:y, :x], wanted[:y, x:], wanted[y:, :x], wanted[y:, x:] = colors
    with fl.Engine(scene) as game:
        assert_close(rgb(game, *size), wanted, 0)
        assert game.stats.views == 4


@given(st.integers(1, 2000), st.integers(1, 12))
def test_equal_columns_leave_no_gap_and_no_overlap(width, count):
    rects = [pixel_rect((n / count, 0, 1 / count, 1), (width, 1)) for n in range(count)]
    ends = [corner[0] + size[0] for corner, size in rects]
    assert [corner[0] for corner, _ in rects] == [0, *ends[:-1]] and ends[-1] == width


def test_an_inset_shows_whenever_it_was_added_and_the_rest_is_black():
    scene = fl.Scene()
    inset = booth(scene, 0, RED, viewport=(0, 0, 0.25, 1))
    main = booth(scene, 1, GREEN, viewport=(0, 0, 0.5, 1))
    with fl.Engine(scene) as game:
        assert scene.camera == main
        assert_close(rgb(game, 4, 1)[0], [RED, GREEN, (0, 0, 0), (0, 0, 0)], 0)
        inset.order = -1
        assert_close(rgb(game, 4, 1)[0, 0], GREEN, 0)
        main.viewport = inset.viewport = (0.5, 0, 0, 1)
        assert not rgb(game, 4, 1).any()


def test_choosing_the_main_camera_leaves_the_others_drawing():
    scene = fl.Scene()
    first, second = booth(scene, 0, RED), booth(scene, 1, GREEN)
    booth(scene, 2, BLUE, viewport=(0.5, 0, 0.5, 1))
    with fl.Engine(scene) as game:
        assert_close(rgb(game, 2, 1)[0], [RED, BLUE], 0)
        scene.camera = second
        assert_close(rgb(game, 2, 1)[0], [GREEN, BLUE], 0)
        assert_close(rgb(game, 2, 1, camera=first), RED, 0)


def test_a_viewport_in_pixels_is_refused_with_its_line(tmp_path):
    with pytest.raises(ValueError, match="from 0 to 1"):
        fl.Camera(viewport=(0, 0, 640, 360))
    text = "entities:\n  - transform: {}\n    camera: {viewport: [0.5, 0, 1, 1]}\n"
    with fl.Engine(write(tmp_path, {"main.scene.yaml": text}), on_diagnostic=None) as game:
        assert faults(game) == [("main.scene.yaml", 3, "bad-value")]


def test_rays_points_and_picks_follow_the_viewport():
    scene = fl.Scene()
    booth(scene, 0, RED, viewport=(0, 0, 0.5, 1))
    right = booth(scene, 1, GREEN, viewport=(0.5, 0.5, 0.5, 0.5))
    with fl.Engine(scene, size=(200, 100)) as game:
        assert right.project((100, 0.5, 0)) == pytest.approx((150, 62.5))
        assert tuple(right.ray(200, 50)[0])[:2] == pytest.approx((102, 1))
        picked = [game.pick(*point) for point in ((10, 10), (150, 75), (150, 25))]
        assert [entity and entity.name for entity in picked] == ["Wall 0", "Wall 1", None]
        game.input.move_mouse(150, 75)
        game.step()
        assert scene.mouse_ray()[0].x == pytest.approx(100)
        assert scene.pick().name == "Wall 1"


def test_the_mouse_turns_only_the_camera_where_its_drag_began():
    scene = fl.Scene()
    left, right = (
        scene.add(fl.Camera(viewport=(x, 0, 0.5, 1), orbit=fl.Orbit(lag=0))) for x in (0, 0.5)
    )
    with fl.Engine(scene, size=(200, 100)) as game:
        start = left.position
        game.input.move_mouse(150, 50)
        game.step()
        game.input.hold("mouse_left")
        game.step()
        game.input.move_mouse(50, 50)
        game.step()
        assert left.position == start
        assert right.position.x == pytest.approx(9 * math.cos(math.radians(25)) * 0.5)


TRAILS = {
    "trails.compositor": """
        compositor Trails { technique {
            texture scene target_width target_height PF_A8R8G8B8
            texture sum target_width target_height PF_A8R8G8B8
            target scene { input previous }
            target sum { only_initial on
                pass clear { colour_value 0 0 0.4 1 } }
            target sum { pass render_quad { material Half
                input 0 scene } }
            target_output { pass render_quad { material Whole
                input 0 sum } }
        } }
        """.replace("} }", "}\n}"),
    "trails.material": """
        material Whole { technique { pass { lighting off
            texture_unit { } } } }
        material Half { technique { pass { lighting off
            scene_blend alpha_blend
            texture_unit { alpha_op_ex source1 src_manual src_current 0.5
            } } } }
        """,
}


def test_each_view_has_its_own_history(tmp_path):
    scene = fl.Scene()
    left = booth(scene, 0, RED, viewport=(0, 0, 0.5, 1), effects=["Trails"])
    right = booth(scene, 1, GREEN, viewport=(0.5, 0, 0.5, 1), effects=["Trails"], active=False)

    def after(frames, color):
        return np.add(np.multiply(color, 1 - 0.5**frames), (0, 0, 0.4 * 0.5**frames))

    with fl.Engine(scene, root=write(tmp_path, TRAILS)) as game:
        assert_close(rgb(game, 8, 4)[:, :4], after(1, RED))
        for _ in range(12):
            shot = rgb(game, 4, 4, camera=left)
            game.pick(1, 1)
        assert_close(shot, RED)
        assert_close(rgb(game, 4, 4, camera=right), after(1, GREEN))
        right.active = True
        assert_close(rgb(game, 8, 4)[0, ::4], [after(2, RED), after(1, GREEN)])
        assert game.diagnostics == []


def test_a_global_target_of_a_fixed_size_is_one_for_all_views(tmp_path):
    def pipeline(size, first):
        return f"""<Pipeline><Setup><GlobalRenderTarget id="Map" {size}/></Setup><CommandQueue>
            <Stage>{first}<SwitchTarget target=""/><Copy sourceRT="Map"/></Stage>
            </CommandQueue></Pipeline>"""

    paint = '<SwitchTarget target="Map"/><ClearTarget colBuf0="true" col_G="1"/>'
    for size, wanted in ('width="4" height="4"', GREEN), ("", (0, 0, 0)):
        files = {"a.pipeline.xml": pipeline(size, paint), "b.pipeline.xml": pipeline(size, "")}
        scene = fl.Scene()
        for x, name in zip((0, 0.5), files, strict=True):
            scene.add(fl.Camera(viewport=(x, 0, 0.5, 1), pipeline=name))
        with fl.Engine(scene, root=write(tmp_path, files)) as game:
            assert_close(rgb(game, 2, 1)[0], [GREEN, wanted], 0)


def test_set_uniform_lasts_only_in_its_own_view(tmp_path):
    def pipeline(last):
        return f"""<Pipeline><CommandQueue><Stage>
            <DrawQuad material="fill.material.xml" context="FILL"/>{last}
            </Stage></CommandQueue></Pipeline>"""

    files = {
        "fill.shader": """
            [[FX]]
            float4 tint;
            context FILL { VertexShader = compile GLSL VS; PixelShader = compile GLSL FS; }
            [[VS]]
            #include "effects/quad.glsl"
            [[FS]]
            uniform vec4 tint;
            void main() { gl_FragColor = tint; }
            """,
        "fill.material.xml": '<Material><Shader source="fill.shader"/><Uniform name="tint" c="1"/></Material>',
        "a.pipeline.xml": pipeline(
            '<SetUniform material="fill.material.xml" uniform="tint" a="1"/>'
        ),
        "b.pipeline.xml": pipeline(""),
    }
    scene = fl.Scene()
    for x, name in (0, "a.pipeline.xml"), (0.5, "b.pipeline.xml"):
        scene.add(fl.Camera(viewport=(x, 0, 0.5, 1), pipeline=name))
    with fl.Engine(scene, root=write(tmp_path, files)) as game:
        assert_close(rgb(game, 2, 1)[0], [BLUE, BLUE], 0)
        assert_close(rgb(game, 2, 1)[0], [RED, BLUE], 0)


def test_the_targets_of_views_that_are_gone_are_freed():
    scene = flat_scene(quad(), pipeline="forward_postprocess")

    def settled():
        for _ in range(18):
            game.draw(16, 16)
        return len(game.renderer.device.objects)

    def add_views():
        inset = scene.add(fl.Camera(viewport=(0, 0, 0.5, 0.5), effects=["bloom"]))
        feed = scene.add(fl.Camera(output=fl.RenderTexture(8, 8)))
        game.draw(16, 16)
        game.buffers(16, 16, camera=inset)
        crowded = len(game.renderer.device.objects)
        inset.active = False
        feed.destroy()
        return crowded

    with fl.Engine(scene) as game:
        add_views()
        before = settled()
        assert add_views() > before + 30
        assert settled() == before


def test_a_viewport_that_keeps_growing_holds_few_targets():
    with fl.Engine(scene := flat_scene(quad())) as game:
        inset, counts = scene.add(fl.Camera()), []
        for pixels in range(1, 17):
            inset.viewport = 0, 0, pixels / 16, 1
            game.draw(16, 4)
            counts.append(len(game.renderer.device.objects))
        assert max(counts) == counts[2]


def test_a_scene_with_no_camera_shows_every_layer():
    scene = fl.Scene()
    gun = scene.add(fl.Mesh(layer="gun"))
    with fl.Engine(scene) as game:
        assert game.pick(640, 360) == gun


def armed(pipeline, gun_camera, *, parented=False, gun=None, **environment):
    """Return a scene with a wall, and behind it a gun that covers the right half of the view."""
    scene = flat_scene(quad((0.2, 0.4, 0.6), z=1, name="Wall"), pipeline=pipeline, **environment)
    scene.add(gun or quad((0.6, 0.2, 0), x=1, layer="gun", name="Gun"))
    place = {"parent": scene.camera} if parented else {"position": (0, 0, 5)}
    scene.add(fl.Camera(size=2, layers=["gun"], **place, **gun_camera))
    return scene


@pytest.mark.parametrize("pipeline", ["classic", "forward", "forward_postprocess"])
@pytest.mark.parametrize(
    ("gun_camera", "parented"),
    [({}, False), ({"viewport": (0, 0, 1, 1)}, False), ({"pipeline": "forward_postprocess"}, True)],
)
def test_a_gun_is_drawn_over_the_wall_that_it_is_in(pipeline, gun_camera, parented):
    scene = armed(pipeline, gun_camera, parented=parented, background=None)
    with fl.Engine(scene, size=(16, 16)) as game:
        pixels = rgb(game, 16, 16)
        assert_close(pixels[:, :7], (0.2, 0.4, 0.6), 1)
        assert_close(pixels[:, 9:], (0.6, 0.2, 0), 1)
        assert [game.pick(x, 8).name for x in (2, 12)] == ["Wall", "Gun"]
        assert game.buffers(16, 16).depth[8, [2, 12]] == pytest.approx([4, 5])
        assert game.diagnostics == []


@pytest.mark.parametrize(("blend", "kept"), [("alpha", 0.5), ("add", 1)])
def test_a_translucent_gun_blends_in_linear_light_and_is_exposed_once(blend, kept):
    glass = fl.Material(color=(0.6, 0.2, 0, 0.5), shading="unlit", blend=blend)
    scene = armed("forward", {}, gun=quad(material=glass, layer="gun"), exposure=1.5)
    light = to_linear((0.2, 0.4, 0.6)) * kept + to_linear((0.6, 0.2, 0)) / 2
    with fl.Engine(scene) as game:
        assert_close(rgb(game, 8, 8), to_display(light * 1.5), 1)


def test_a_guns_edge_is_anti_aliased_against_the_world_with_no_fringe():
    scene = armed("forward", {}, gun=quad((0.6, 0.2, 0), x=1 + 1 / 8, layer="gun"))
    with fl.Engine(scene) as game:
        mean = (to_linear((0.2, 0.4, 0.6)) + to_linear((0.6, 0.2, 0))) / 2
        assert_close(rgb(game, 8, 8)[:, 4], to_display(mean), 1)


@pytest.mark.parametrize("effects", [(["ssao", "bloom"], []), ([], ["bloom"])])
def test_a_glowing_gun_blooms_as_it_would_in_the_world(effects):
    def picture(layer, own, guns):
        glow = fl.Material(color=(0, 0, 0), emissive=RED, emissive_strength=20)
        scene = flat_scene(quad(material=glow, scale=0.25, layer=layer), pipeline="forward")
        scene.camera.effects = own
        scene.add(fl.Camera(size=2, layers=["gun"], effects=guns, parent=scene.camera))
        with fl.Engine(scene) as game:
            return rgb(game, 32, 32)

    wanted = picture("default", ["bloom"], [])
    assert wanted[16, 20, 0] > 0.2
    assert_close(picture("gun", *effects), wanted, 1)


def test_the_world_shades_a_gun_and_a_gun_casts_no_shadow():
    def middle(lit, blocker):
        sun = fl.Light("directional", direction=(-1, 0, -1))
        scene = flat_scene(sun, quad(material=fl.Material(), layer=lit), pipeline="forward")
        scene.add(fl.Mesh(position=(3, 0, 3), layer=blocker))
        scene.add(fl.Camera(size=2, layers=["gun"], parent=scene.camera))
        with fl.Engine(scene) as game:
            return rgb(game, 16, 16)[8, 8, 0]

    assert middle("gun", "default") == 0
    assert middle("gun", "unseen") == middle("default", "gun") > 0.7


def test_each_players_gun_keeps_to_its_viewport_and_a_wide_overlay_spans_them():
    scene = fl.Scene()
    left = booth(scene, 0, RED, viewport=(0, 0, 0.5, 1))
    booth(scene, 1, GREEN, viewport=(0.5, 0, 0.5, 1))
    scene.add(fl.Camera(size=2, layers=["gun"], parent=left))
    scene.add(quad(BLUE, position=(1, 1, -1), layer="gun"))
    scene.add(fl.Camera(size=2, z=5, layers=["banner"], viewport=(0, 0, 1, 1)))
    scene.add(quad(YELLOW, y=-1, layer="banner"))
    with fl.Engine(scene) as game:
        assert_close(rgb(game, 4, 2), [[RED, BLUE, GREEN, GREEN], [RED, YELLOW, YELLOW, GREEN]], 0)
        left.active = False
        assert not rgb(game, 4, 2)[0, :2].any()


def test_a_camera_with_nothing_below_it_draws_the_background():
    scene = fl.Scene(background=BLUE)
    scene.add(fl.Camera(z=5, size=2, layers=["map"], pipeline="classic"))
    scene.add(quad(RED, z=1))
    scene.add(quad(GREEN, x=1, layer="map"))
    with fl.Engine(scene) as game:
        assert_close(rgb(game, 2, 2)[0], [BLUE, GREEN], 0)


def test_particles_have_a_layer():
    sparks = fl.Particles(count=20, speed=0, size=4, color=RED, warm_up=0.1, layer="gun")
    with fl.Engine(scene := flat_scene(sparks)) as game:
        game.step()
        assert not rgb(game, 8, 8).any()
        scene.camera.layers = ["default", "gun"]
        assert rgb(game, 8, 8)[4, 4, 0] > 0.5


def test_a_misspelt_layer_is_reported_until_it_is_mended():
    scene = armed("classic", {})
    scene.add(quad(layer="hidden"))
    scene.add(fl.Camera(layers=["player1"], active=False))
    scene.add(quad(layer="player2"))
    gun = scene.add(quad(layer="guns"))
    with fl.Engine(scene, on_diagnostic=None) as game:
        game.draw(4, 4)
        [fault] = game.diagnostics
        assert (fault.file, fault.fix) == (__file__, "did you mean 'gun'?")
        gun.layer = "gun"
        game.draw(4, 4)
        assert game.diagnostics == []


def test_buffers_hold_depth_along_the_axis_world_normals_and_ids():
    scene = fl.Scene()
    camera = scene.add(fl.Camera(position=(6, 0, 0), target=(0, 0, 0), fov=40))
    scene.add(fl.Object()).destroy()
    box = scene.add(fl.Mesh(scale=2, y=1))
    with fl.Engine(scene) as game:
        buffers = game.buffers(32, 24)
        covered = buffers.entity == box.id
        assert covered[2:12, 12:20].all() and not buffers.entity[12:].any()
        assert (
            buffers.depth[covered] == pytest.approx(5) and np.isinf(buffers.depth[~covered]).all()
        )
        assert_close(buffers.normal, np.where(covered[..., None], (1, 0, 0), 0), 0.1)
        assert (buffers.color == game.render(32, 24)).all()
        camera.viewport = 0.5, 0, 0.5, 1
        assert (game.buffers(64, 24).entity == np.hstack([0 * covered, buffers.entity])).all()
        assert (game.buffers(32, 24, camera=camera).depth == buffers.depth).all()


@pytest.mark.parametrize("size", [None, 2])
def test_a_users_program_has_a_depth_and_a_normal_too(tmp_path, size):
    files = {
        "plain.shader": """
            [[FX]]
            context OPAQUE { VertexShader = compile GLSL VS; PixelShader = compile GLSL FS; }
            [[VS]]
            uniform mat4 viewProjMat, worldMat;
            attribute vec3 vertPos;
            void main() { gl_Position = viewProjMat * worldMat * vec4(vertPos, 1.0); }
            [[FS]]
            void main() { gl_FragColor = vec4(1.0); }
            """,
        "plain.material.xml": '<Material><Shader source="plain.shader"/></Material>',
    }
    scene = flat_scene(quad(material="plain.material.xml", rotation=(0, 30, 0), scale=20))
    scene.camera.size = size
    with fl.Engine(scene, root=write(tmp_path, files)) as game:
        buffers = game.buffers(9, 9)
    assert buffers.depth[:, 4] == pytest.approx(5, abs=1e-3)
    assert_close(buffers.normal, (0.5, 0, math.sqrt(0.75)), 1)
