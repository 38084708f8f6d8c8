"""Scenes with many lights, against a sum over every light that is computed here."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import footlight as fl
from footlight.assets.material import MaterialAsset, Pass, Repeat, Surface
from footlight.assets.program import AutoUniform, Program, ShaderSource
from footlight.core.render_state import Blend, RenderState
from footlight.gpu.buffers import Heap
from footlight.render.sources import LIGHT_BYTES, MAX_FEW_LIGHTS
from footlight.scene.view import View

from support import assert_close, faults, flat_scene, picture, quad, to_display, to_linear, write

MANY = MAX_FEW_LIGHTS + 4
OPAQUE, ADD = RenderState(), RenderState(Blend("one", "one"))


def summed(lights, points, normal=(0, 1, 0), decode=to_linear):
    """Return the light that falls on a plane's points."""
    total = np.zeros_like(points, float)
    for light in lights:
        axis = light.scene.world.matrix(light.scene.world.rows[light.id])[:3, :3] @ light.direction
        axis /= np.linalg.norm(axis)
        toward, share = np.broadcast_to(-axis, points.shape), 1.0
        if light.type != "directional":
            distance = np.linalg.norm(light.world_position - points, axis=-1)
            toward = (light.world_position - points) / distance[..., None]
            share = np.maximum(1 - (distance / light.range) ** 2, 0) ** 2
        if light.type == "spot":
            inner, outer = np.cos(np.radians([light.inner_angle, light.outer_angle]))
            share *= np.clip((toward @ -axis - outer) / (inner - outer), 0, 1) ** 2
        share = share * np.maximum(toward @ normal, 0) * light.intensity
        total += share[..., None] * decode(light.color[:3])
    return total


def assert_floor_is_lit_by(lights, pixels, view):
    rays = [[view.ray(x + 0.5, y + 0.5) for x in range(view.size[0])] for y in range(view.size[1])]
    starts, directions = np.moveaxis(np.array(rays), 2, 0)
    points = starts - directions * starts[..., 1:2] / directions[..., 1:2]
    assert_close(pixels[..., :3] / 255, to_display(np.minimum(summed(lights, points), 1)), 3)


def floor_scene(pipeline="classic", at=(0, 0, 0)):
    scene, at = fl.Scene(background="black", ambient="black"), fl.Vec3(*at)
    material = fl.Material(shading="blinn")
    scene.add(fl.Mesh(source="builtin:plane", scale=200, material=material, position=at))
    scene.add(fl.Camera(position=at + (0, 12, 5), target=at, pipeline=pipeline))
    return scene


def scatter(scene, random, count, ranges=(1.5, 4), spread=8, parent=None):
    return [
        scene.add(
            fl.Light(
                type=str(random.choice(["point", "spot"])),
                position=random.uniform((-spread, 0.7, -spread), (spread, 1.4, spread)),
                direction=random.normal((0, -1.5, 0)),
                range=float(np.exp(random.uniform(*np.log(ranges)))),
                outer_angle=random.uniform(30, 130),
                color=random.random(3),
                intensity=min(1.0, 20 / count),
            ),
            parent=parent,
        )
        for _ in range(count)
    ]


def assert_lit_by(lights, game, size=(24, 16)):
    assert_floor_is_lit_by(lights, game.render(*size), game.view(*size))
    assert faults(game) == []


@pytest.fixture(scope="module")
def stage():
    with fl.Engine(floor_scene()) as game:
        yield game


@settings(max_examples=30)
@given(
    seed=st.integers(0, 999),
    count=st.sampled_from([1, MAX_FEW_LIGHTS, MAX_FEW_LIGHTS + 1, 150]),
    ranges=st.sampled_from([(1.5, 4), (0.01, 30), (20, 1e9)]),
    spread=st.sampled_from([0, 8, 40]),
    size=st.sampled_from([(1, 1), (3, 17), (23, 13)]),
    lens=st.sampled_from([(None, 1e6), (None, 100), (14, 100)]),
)
def test_the_picture_is_the_sum_over_all_lights(stage, seed, count, ranges, spread, size, lens):
    stage.scene.camera.size, stage.scene.camera.far = lens
    lights = scatter(stage.scene, np.random.default_rng(seed), count, ranges, spread)
    try:
        assert_lit_by(lights, stage, size)
    finally:
        stage.scene.crowd(lights).destroy()


def test_the_picture_follows_every_kind_of_edit():
    scene, random = floor_scene(), np.random.default_rng(1)
    rig = scene.add(fl.Object())
    own, carried = scatter(scene, random, 60), scatter(scene, random, 10, parent=rig)
    with fl.Engine(scene) as game:
        assert_lit_by(own + carried, game)
        rig.position, rig.rotation = (1, 0.2, -2), (0, 70, 0)
        scene.crowd(own).positions += (0.9, 0, 0.4)
        assert_lit_by(own + carried, game)
        own[3].color, own[40].intensity, own[7].range = "red", 2, 9
        own[9].type, own[9].shadows, own[9].intensity = "directional", False, 0.05
        assert_lit_by(own + carried, game)
        rig.visible = own[0].visible = False
        assert_lit_by(own[1:], game)
        rig.visible = True
        for left in (55, 20, 2):  # Slots empty, close up, and are few.
            while len(own) > left:
                own.pop().destroy()
            own += scatter(scene, random, 1)  # It takes over a destroyed one's row.
            assert_lit_by(own[1:] + carried, game)
        own += scatter(scene, random, 200)
        assert_lit_by(own[1:] + carried, game)


def test_the_default_sun_goes_with_the_first_light_and_returns_after_the_last():
    with fl.Engine(floor_scene()) as game:
        sunny = game.render(8, 8)
        assert sunny[..., :3].min() > 100
        lights = scatter(game.scene, np.random.default_rng(1), 40)
        assert_lit_by(lights, game)
        game.scene.crowd(lights).destroy()
        assert (game.render(8, 8) == sunny).all()


def test_two_hundred_lamps():
    scene = fl.Scene(background="black", ambient="black")
    scene.add(fl.Mesh(scale=(99, 99, 1), z=-1))
    scene.add(fl.Camera(z=50, size=44))
    places = [(n % 20 * 2 - 19, n // 20 * 2 - 9) for n in range(200)]
    for x, y in [*places, (90, 0)]:
        scene.add(fl.Light(position=(x, y, 0), range=1))
    with fl.Engine(scene, size=(132, 132)) as game:
        pixels = game.render(132, 132)
        assert game.stats.lights == 200
    assert sum(pixels[66 - y * 3, 66 + x * 3, 0] > 30 for x, y in places) == 200


def test_thousands_of_lamps_in_one_spot_all_count():
    scene = floor_scene()
    lights = [scene.add(fl.Light(y=2, range=30, intensity=0.0002)) for _ in range(3000)]
    with fl.Engine(scene) as game:
        pixels = game.render(4, 4)
        lights[0].intensity *= 3000
        assert_floor_is_lit_by(lights[:1], pixels, game.view(4, 4))


def test_a_changed_colour_uploads_that_light_alone(monkeypatch):
    scene, written, write = floor_scene(), [], Heap.write
    lights = scatter(scene, np.random.default_rng(1), 300)
    with fl.Engine(scene) as game:
        game.draw(4, 4)
        game.draw(4, 4)
        monkeypatch.setattr(Heap, "write", lambda *a: (written.append(a[2].nbytes), write(*a)))
        scene.camera.x += 1
        lights[5].color, lights[250].intensity = "red", 3
        assert_lit_by(lights, game)
    assert written == [LIGHT_BYTES] * 2


def test_a_command_that_draws_from_elsewhere_gets_the_lights_there(tmp_path):
    commands = '<ClearTarget depthBuf="true" colBuf0="true"/><Elsewhere/>'
    pipeline = f"<Pipeline><CommandQueue><Stage id='a'>{commands}</Stage></CommandQueue></Pipeline>"
    scene = floor_scene("other.pipeline.xml")
    rig = scene.add(fl.Object(x=60))
    lights = scatter(scene, np.random.default_rng(1), MANY, parent=rig)
    with fl.Engine(scene, root=write(tmp_path, {"other.pipeline.xml": pipeline})) as game:
        lens = game.view(24, 16).camera
        view = View.look_to(lens, fl.Vec3(60, 10, 2), fl.Vec3(0, -5, -1), (24, 16))
        game.add_command("Elsewhere", lambda f, _: f.draw(f.selection("OPAQUE"), view=view))
        assert_floor_is_lit_by(lights, game.render(24, 16), view)


@pytest.mark.parametrize(("texels", "lit"), [(400, 40), (190, 30)])
def test_a_small_buffer_texture_loses_lights_only_with_an_error(texels, lit):
    scene = floor_scene()
    lights = scatter(scene, np.random.default_rng(1), 40)
    with fl.Engine(scene, on_diagnostic=None) as game:
        game.renderer.device.max_buffer_texels = texels
        assert_floor_is_lit_by(lights[:lit], game.render(24, 16), game.view(24, 16))
        assert sum("lights" in fault.message for fault in game.diagnostics) == (lit < 40)
        scene.crowd(lights[:20]).destroy()
        assert_floor_is_lit_by(lights[20:], game.render(24, 16), game.view(24, 16))
        assert not any("lights" in fault.message for fault in game.diagnostics)


def far_lamps(count=MANY):
    return [fl.Light(position=(500 + n, 0, 0), range=1) for n in range(count)]


def surface(state=OPAQUE, repeat=None, **keywords):
    return MaterialAsset((Pass(Surface("vertex", **keywords), state, repeat=repeat),))


@pytest.mark.parametrize("others", [0, MANY])
def test_vertices_out_of_view_are_lit_by_lamps_out_of_view(others):
    corners = [fl.Light(position=(x, y, 1), range=2) for x in (-20, 20) for y in (-20, 20)]
    scene = flat_scene(quad(material=surface(), scale=40), *corners, *far_lamps(others))
    assert_close(picture(scene, 4), (1 - 0.5**2) ** 2)


@pytest.mark.parametrize("others", [0, MANY])
@pytest.mark.parametrize("scale", [0.5, 1, 40])
def test_ranges_in_object_space_grow_with_the_object(scale, others):
    lamp = fl.Light(z=2 * scale, range=4)
    wall = quad(material=surface(light_space="object_origin"), scale=scale)
    assert_close(picture(flat_scene(wall, lamp, *far_lamps(others)), 8)[4, 4], (1 - 0.5**2) ** 2)


def colored_lamps():
    """Return lamps of very different ranges that light a quad fully, after 300 that do not."""
    colors, ranges = np.eye(3) * 0.6, (1e4, 1e7, 1e3)
    lit = [fl.Light(z=20, color=c, range=r) for c, r in zip(colors, ranges, strict=True)]
    return *far_lamps(300), *lit


def test_fixed_function_passes_count_lights_in_the_order_added():
    scene = flat_scene(quad(material=surface(light_range=(1, 1))), *colored_lamps())
    assert_close(picture(scene, 4), (0, 0.6, 0))


def test_a_pass_is_repeated_for_the_lamps_that_reach_its_object():
    scene = flat_scene(quad(material=surface(ADD, Repeat(lights=1))), *colored_lamps())
    with fl.Engine(scene) as game:
        assert_close(game.render(4, 4)[..., :3] / 255, 0.6)
        assert game.stats.draw_calls == 3


def reading(auto, *arguments, declared="vec4 value", shown="value", **keywords):
    """Return a material whose program shows an auto uniform."""
    vertex = "in vec4 position; uniform mat4 m; void main() { gl_Position = m * position; }"
    fragment = f"uniform {declared}; out vec4 color; void main() {{ color = {shown}; }}"
    autos = {
        "m": AutoUniform("world_view_projection_matrix"),
        "value": AutoUniform(auto, arguments),
    }
    stages = [ShaderSource(f"#version 330 core\n{text}") for text in (vertex, fragment)]
    program = Program(name="own", vertex=stages[0], fragment=stages[1], auto_uniforms=autos)
    return MaterialAsset((Pass(program=program, **keywords),))


def halves(material):
    return [quad(material=material, x=x, scale=(1, 2, 1)) for x in (-0.5, 0.5)]


def test_a_program_gets_the_nearest_lamps_once_it_has_no_room_for_all():
    material = reading("light_diffuse_color", 0)
    scene = flat_scene(*halves(material), fl.Light(x=-2, color="red"))
    with fl.Engine(scene) as game:

        def seen():
            return game.render(2, 2)[0, :, :3].tolist(), game.stats.draw_calls

        assert seen() == ([[255, 0, 0]] * 2, 1)
        blue = scene.add(fl.Light(x=2, color=(0, 0, 1)))
        assert seen() == ([[255, 0, 0], [0, 0, 255]], 2)
        blue.range = 0.01
        assert seen() == ([[255, 0, 0]] * 2, 2)
        scene.add(fl.Light(type="directional", color=(0, 1, 0)))
        assert seen() == ([[0, 255, 0]] * 2, 1)


def test_a_program_with_room_for_every_light_stays_instanced():
    material = reading("light_diffuse_color_array", 4, declared="vec4 value[4]", shown="value[1]")
    lights = fl.Light(x=-2, color="red"), fl.Light(x=2, color=(0, 0, 1))
    with fl.Engine(flat_scene(*halves(material), *lights)) as game:
        assert game.render(2, 2)[0, :, :3].tolist() == [[0, 0, 255]] * 2
        assert game.stats.draw_calls == 1


def test_a_program_is_repeated_for_any_number_of_lights():
    material = reading("light_diffuse_color", 0, state=ADD, repeat=Repeat(lights=1))
    dark = [fl.Light(z=1, color="black") for _ in range(300)]
    scene = flat_scene(quad(material=material), *dark, fl.Light(z=3, color="red"), *far_lamps())
    assert_close(picture(scene, 2), (1, 0, 0))


def shadow_picture(kind, others, away=0.0):
    at = fl.Vec3(away, 0, -away)
    scene = floor_scene("forward", at)
    scene.add(fl.Mesh(position=at + (0, 1.5, 0), scale=(2, 0.2, 2)))
    light = {"direction": (-1, -2, 0), "range": 14, "outer_angle": 50, "shadows": True}
    for lamp in far_lamps(others):
        scene.add(lamp).shadows = True
    scene.add(fl.Light(type=kind, position=at + (2.03, 4, 0.01), **light))
    with fl.Engine(scene) as game:
        pixels, view = game.render(64, 64)[..., 0] / 255, game.view(64, 64)
    shaded, lit = (view.project(at + (x, 0, 0.4)) for x in (-1.5, 2))
    assert pixels[int(shaded.y), int(shaded.x)] == 0 < 0.7 < pixels[int(lit.y), int(lit.x)]
    return pixels


@pytest.mark.parametrize("kind", ["directional", "spot", "point"])
def test_lights_and_shadows_look_the_same_at_100_km_and_among_many(kind):
    near = shadow_picture(kind, 0)
    # A sun's texels are snapped to the world, so its shadow's edge may move by a part of one.
    differ = abs(shadow_picture(kind, MANY, away=100_000.3) - near) > 2 / 255
    assert differ.mean() <= (0.02 if kind == "directional" else 0)


def test_shadow_maps_go_to_the_nearest_lamps_as_the_camera_moves():
    scene, places = floor_scene("forward"), range(0, 24 * 8, 8)
    for x in places:
        scene.add(fl.Mesh(position=(x - 90, 1, 0), scale=(0.5, 0.1, 0.5)))
        scene.add(fl.Light(position=(x - 90, 2, 0), range=3.5, shadows=True))
    with fl.Engine(scene) as game:
        for x in (-90, 6, 86, -90):
            scene.camera.position, scene.camera.target = (x, 4, 4), (x, 0, 0)
            pixels, view = game.render(48, 48)[..., 0], game.view(48, 48)
            shaded, lit = (view.project((x + aside, 0, 0)) for aside in (0, 1))
            assert pixels[int(shaded.y), int(shaded.x)] == 0 < pixels[int(lit.y), int(lit.x)]


def test_a_suns_shadow_keeps_still_as_the_camera_creeps_at_100_km():
    scene = floor_scene("forward", at := fl.Vec3(1e5, 0, 1e5))
    scene.add(fl.Mesh(position=at + (0, 1.5, 0), rotation=(0, 30, 0), scale=(2, 0.2, 2)))
    scene.add(fl.Light(type="directional", direction=(-1, -2, 0.3)))
    with fl.Engine(scene) as game:
        # The camera moves by whole pixels, so that the pictures can be laid over each other.
        lens, forward = replace(game.view(64, 64).camera, size=6.4), fl.Vec3(0, -1, 0)
        first, *others = (
            game.render(64, 64, View.look_to(lens, at + (0.1 * n, 9, 0), forward, (64, 64)))
            for n in range(3)
        )
    assert first[..., 0].min() == 0
    for n, moved in enumerate(others, 1):
        assert_close(moved[:, :-n] / 255, first[:, n:] / 255, 4)


def test_viewports_100_km_apart_each_get_their_own_lamps():
    scene, random = floor_scene(), np.random.default_rng(1)
    rig, material = scene.add(fl.Object(x=1e5)), fl.Material(shading="blinn")
    scene.add(fl.Mesh(source="builtin:plane", scale=200, material=material), parent=rig)
    near, far = scatter(scene, random, MANY), scatter(scene, random, MANY, parent=rig)
    aim = {"position": (1e5, 12, 5), "target": (1e5, 0, 0), "pipeline": "classic"}
    inset = scene.add(fl.Camera(viewport=(0, 0, 0.5, 1), **aim))
    with fl.Engine(scene) as game:
        for _ in range(2):
            pixels, view = game.render(32, 16), game.view(32, 16)
            eye = inset.position
            far_view = View.look_to(view.camera, eye, inset.target - eye, (16, 16))
            assert_floor_is_lit_by(far, pixels[:, :16], far_view)
            inset.viewport = (0.5, 0, 0.5, 1)
            pixels[:, :16] = game.render(32, 16)[:, :16]
            assert_floor_is_lit_by(near, pixels, view)
            inset.viewport = (0, 0, 0.5, 1)


def test_a_crowds_colours_are_its_lights():
    scene = fl.Scene()
    lamps = scene.spawn(fl.Light(), np.zeros((3, 3)), colors=["red", "lime", "blue"])
    mixed = scene.crowd([scene.add(fl.Mesh(color="red")), *lamps])
    lamps[0].color = "white"
    mixed.colors[:, 2] = 0.5
    wanted = [(1, 0, 0.5, 1), (1, 1, 0.5, 1), (0, 1, 0.5, 1), (0, 0, 0.5, 1)]
    assert [member.color for member in mixed] == wanted == list(map(tuple, mixed.colors))
