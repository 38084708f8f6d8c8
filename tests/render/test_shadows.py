"""Shadows reach, stay whole and keep still, and their maps are kept and shared."""

from dataclasses import replace

import numpy as np
import pytest

import footlight as fl
from footlight.scene.view import View

from support import assert_close, faults, to_display, to_linear, write

MATTE = fl.Material(shading="blinn", specular="black")


def stage(*things, sun=(1, -1, 0), ground=200, intensity=1, **camera):
    scene = fl.Scene(background="black", ambient="black")
    scene.add(fl.Camera(**{"position": (0, 9, 3), "target": (0, 0, 0), **camera}))
    scene.add(box((0, -ground / 2000, 0), (ground, ground / 1000, ground)))
    if sun:
        scene.add(fl.Light("directional", direction=sun, intensity=intensity, name="Sun"))
    for thing in things:
        scene.add(thing)
    return scene


def box(position, scale=1, **keywords):
    return fl.Mesh(**{"position": position, "scale": scale, "material": MATTE, **keywords})


def brightness(game, *points, size=(128, 72)):
    pixels, view = game.render(*size), game.view(*size)
    return [int(pixels[int(y), int(x), 1]) for x, y in map(view.project, points)]


def shadow_draws(game):
    game.step()
    game.draw(32, 18)
    return sum(cost.draw_calls for cost in game.stats.stages if cost.stage == "Shadows")


@pytest.mark.parametrize("scale", [0.002, 1, 500])
@pytest.mark.parametrize(
    ("eye", "lens"),
    [
        ((0, 3, 6), {}),
        ((0, 60, 120), {"fov": 2.5}),
        ((50, 50, 50), {"size": 5}),
        ((0, 90, 0), {"size": 5}),
    ],
    ids=["near", "telephoto", "isometric", "top down"],
)
def test_an_edge_is_in_its_place_at_any_scale_and_with_any_lens(scale, eye, lens):
    lens = {**lens, "size": lens["size"] * scale} if "size" in lens else lens
    # The slab is far out of view, toward the sun, and shades x from -1 to 1.
    slab = box(np.array([-300, 300, 0]) * scale, np.array([2, 0.01, 2]) * scale)
    camera = {"position": np.array(eye) * scale, "near": 0.1 * scale, "far": 1000 * scale}
    with fl.Engine(stage(slab, ground=2000 * scale, **camera, **lens)) as game:
        points = np.array([(x, 0, 0) for x in (-1.25, -0.75, 0.75, 1.25)]) * scale
        assert_close(np.array(brightness(game, *points)) / 255, to_display([0.7071, 0, 0, 0.7071]))


def test_the_shadow_of_a_far_tower():
    tower = box((0, 200, -3000), (150, 400, 800))
    with fl.Engine(stage(tower, ground=9000, position=(0, 600, 0), target=(0, 0, -1500), far=9000)) as game:  # fmt: skip
        lit, shaded = brightness(game, (-275, 0, -3000), (275, 0, -3000))
    assert shaded == 0 and lit > 200


@pytest.mark.parametrize("reach", [5, 200, 1e6])
def test_a_shade_close_to_a_lamp_of_long_range(reach):
    lamp = fl.Light(y=1.2, range=reach, shadows=True)
    with fl.Engine(stage(box((0.1, 1.1, 0), (0.01, 0.4, 0.4)), lamp, sun=None)) as game:
        lit, shaded = brightness(game, (-2, 0, 0), (2, 0, 0))
    assert shaded == 0 and lit > 100


def test_each_sun_has_its_own_shadow_and_a_fifth_is_reported():
    other = fl.Light("directional", direction=(-1, -1, 0), intensity=0.25)
    scene = stage(box((0, 2, 0), (1, 0.1, 1)), other, intensity=0.5)
    with fl.Engine(scene, on_diagnostic=None) as game:
        got = np.array(brightness(game, (2, 0, 0), (-2, 0, 0), (4, 0, 0))) / 255
        assert_close(got, to_display(np.array([0.25, 0.5, 0.75]) * 0.7071))
        more = [scene.add(fl.Light("directional", direction=(0, -1, n))) for n in range(3)]
        game.draw(8, 8)
        assert [(file, code) for file, _, code in faults(game)] == [(__file__, "limit")]
        more[0].shadows = False
        game.draw(8, 8)
        assert faults(game) == []


@pytest.mark.parametrize("light", ["sun", "low sun", "lamp"])
def test_no_light_leaks_under_a_thin_wall_and_its_lit_side_is_clean(light):
    sun = {"sun": (1, -1.3, 0.4), "low sun": (1, -0.1, 0.4)}.get(light)
    lamps = [] if sun else [fl.Light(position=(-3, 1.5, 0), range=40, intensity=2, shadows=True)]
    wall = box((0, 4, 0), (0.002, 8, 60))
    scene = stage(wall, *lamps, sun=sun, intensity=2, position=(5, 1, 0), fov=15)
    with fl.Engine(scene) as game:
        assert not game.render(96, 96)[..., :3].any()
        scene.camera.x = -5
        shadowed = game.render(96, 96) / 255
        (lamps[0] if lamps else scene.find("Sun")).shadows = False
        assert_close(shadowed, game.render(96, 96) / 255, 3)


@pytest.mark.parametrize("sun", [(1, -1, -1), (1, -0.1, -0.2)])
def test_a_ball_does_not_shadow_itself(sun):
    scene = stage(fl.Mesh("builtin:sphere", y=50, material=MATTE), sun=sun, position=(0, 50, 1.5), target=(0, 50, 0))  # fmt: skip
    with fl.Engine(scene) as game:
        shadowed = to_linear(game.render(96, 96) / 255)
        scene.find("Sun").shadows = False
        assert abs(shadowed - to_linear(game.render(96, 96) / 255)).max() < 0.02


def fence():
    return [box((n * 0.37 - 3, 3, -2), (0.1, 0.02, 5), rotation=(0, 20, 0)) for n in range(9)]


def test_shadows_keep_still_while_other_things_move():
    scene = stage(*fence(), ground=12, position=(0, 2, 5))
    bird = scene.add(fl.Mesh(scale=1e-4, cast_shadows=False))
    with fl.Engine(scene) as game:
        first = game.render(96, 54)
        assert 0.05 < (first[20:30, 45:70, 0] < 100).mean() < 0.95
        for bird.position in (0, 1.9, 4.7), (3, 1, -40), (-90, 0, -700):
            game.step()
            assert np.array_equal(game.render(96, 54), first)


@pytest.mark.parametrize("motion", ["turn", "slide"])
def test_a_point_in_a_penumbra_keeps_its_light_as_the_camera_moves(motion):
    """The point stays at a pixel's centre: a turn puts it at another's, and a slide is toward it."""
    with fl.Engine(stage(*fence(), position=(0, 2.5, 8))) as game:
        view, seen = game.view(65, 65), []
        row = game.render(65, 65)[32, :, 0]
        column = int(np.argmin(abs(row - 130.0)))
        assert 40 < row[column] < 200

        def bearing(pixel):
            return np.arctan((pixel - 32) / 32.5 * np.tan(np.radians(25)))

        right = view.forward.cross((0, 1, 0)).normalized()
        up = right.cross(view.forward)
        ray = view.forward * np.cos(bearing(column)) + right * np.sin(bearing(column))
        for n in range(8):
            pixel, eye = (n * 9, view.eye) if motion == "turn" else (column, view.eye + ray * n / 2)
            angle = bearing(column) - bearing(pixel)
            forward = view.forward * np.cos(angle) + right * np.sin(angle)
            moved = View.look_to(view.camera, eye, forward, (65, 65), up)
            seen.append(int(game.render(65, 65, moved)[32, pixel, 0]))
    assert max(seen) - min(seen) <= 1


def test_cascades_fade_into_each_other():
    """Backing away along one ray, a point near a shadow's edge passes from one to the next."""
    slab, back = box((-30, 30, 0), (2, 0.001, 2)), fl.Vec3(0, 1, 0.5).normalized()
    with fl.Engine(stage(slab)) as game:
        lens, point = game.view(17, 9).camera, fl.Vec3(0.93, 0, 0)
        views = (
            View.look_to(lens, point + back * distance, -back, (17, 9))
            for distance in np.linspace(13, 17, 21)
        )
        light = to_linear([game.render(17, 9, view)[4, 8, 0] / 255 for view in views])
    assert np.ptp(light) > 0.03
    assert abs(np.diff(light)).max() < np.ptp(light) / 4


def test_maps_are_drawn_again_only_where_something_has_changed():
    lamp = fl.Light(position=(0, 3, 0), range=5, shadows=True)
    near, far, ghost = box((1, 1, 0)), box((40, 1, 0)), box((0, 1, 2), cast_shadows=False)
    scene = stage(lamp, near, far, ghost, sun=None)
    with fl.Engine(scene) as game:
        assert shadow_draws(game) > 0
        far.x, ghost.x, near.color, lamp.intensity, scene.camera.x = 41, 1, "red", 0.5, 1
        assert shadow_draws(game) == 0
        for thing, field, value in (near, "x", 2), (near, "visible", False), (lamp, "y", 2):
            setattr(thing, field, value)
            assert shadow_draws(game) > 0 == shadow_draws(game)


def test_neither_a_gun_camera_nor_jitter_has_cascades_drawn_again():
    scene = stage(*fence(), position=(0, 2, 5), target=(0, 2, 0))
    scene.add(fl.Camera(layers=["gun"], parent=scene.camera))
    scene.add(box((0, 0, -0.5), 0.1, layer="gun"), parent=scene.camera)
    with fl.Engine(scene) as game:
        game.add_render_pass(lambda frame: frame.jitter(frame.number % 2 - 0.5, 0.3), before="Shadows")  # fmt: skip
        assert shadow_draws(game) > 0
        assert len(game.renderer.shadows.drawn) == 1  # The gun's view has only the nearest.
        shadow_draws(game)  # The array has grown to hold both views' maps.
        assert [shadow_draws(game) for _ in range(3)] == [0, 0, 0]


@pytest.mark.parametrize("others", [0, 9000])
def test_a_kept_map_is_never_out_of_date(tmp_path, others):
    hook = "void vertex(inout Vertex v) { v.position.x += fl_time > 10.0 ? 9.0 : 0.0; }"
    write(tmp_path, {"drift.glsl": hook})
    corners = np.array([(-1, 0, -1), (-1, 0, 1), (1, 0, 1), (1, 0, -1)], float)
    mesh = fl.MeshData(corners, [(0, 1, 2), (0, 2, 3)])
    scene = stage(slab := fl.Mesh(mesh, y=2, x=-2))
    scene.spawn(box((0, 0, 0), 0.01), np.random.default_rng(0).uniform(-3, -2, (others, 3)))
    texture = fl.Image(np.full((1, 2, 2, 4), 255, np.uint8))
    changes = [
        (lambda: setattr(slab, "z", 5), False),
        (lambda: setattr(slab, "z", 0), True),
        (lambda: mesh.update(positions=corners + (0, 0, 5)), False),
        (lambda: mesh.update(positions=corners), True),
        (lambda: setattr(slab, "rotation", (180, 0, 0)), False),
        (lambda: setattr(slab, "rotation", (0, 0, 0)), True),
        (lambda: setattr(slab, "material", fl.Material(texture=texture, blend="cutout")), True),
        (lambda: texture.update(np.zeros((2, 2, 4), np.uint8)), False),
        (lambda: texture.update(np.full((2, 2, 4), 255, np.uint8)), True),
        (lambda: setattr(slab, "material", replace(slab.material, color=(1, 1, 1, 0.2))), False),
        (lambda: setattr(slab, "material", fl.Material(hook="drift.glsl")), True),
        (lambda: setattr(scene.world.runtime, "time", 11.0), False),
        (lambda: setattr(slab, "material", None), True),
        (slab.destroy, False),
    ]
    with fl.Engine(scene, assets=[tmp_path]) as game:
        assert brightness(game, (0, 0, 0), size=(32, 18)) == [0]
        for number, (change, shaded) in enumerate(changes):
            change()
            game.step()
            assert (brightness(game, (0, 0, 0), size=(32, 18)) == [0]) == shaded, number


def lamp_row(count):
    """Each lamp has a shade below it."""
    scene = stage(sun=None, position=(0, 20, 0), size=4)
    places = [(2 * n - count + 1, 0, 0) for n in range(count)]
    lamps = [scene.add(fl.Light(position=(x, 0.5, 0), range=1, shadows=True)) for x, _, _ in places]
    for x, _, _ in places:
        scene.add(box((x, 0.4, 0), (0.14, 0.01, 0.14)))
    return scene, lamps, np.array(places) + (0.2, 0, 0)


def test_sixteen_point_lights_all_have_shadows():
    scene, _, shaded = lamp_row(16)
    with fl.Engine(scene) as game:
        assert brightness(game, *shaded, size=(400, 40)) == [0] * 16
        assert min(brightness(game, *shaded + (0.35, 0, 0), size=(400, 40))) > 30
        assert faults(game) == []


def test_with_too_many_lamps_the_dimmest_goes_without_and_shadows_fade():
    scene, lamps, shaded = lamp_row(17)
    lamps[7].intensity = 0.01
    with fl.Engine(scene, on_diagnostic=None) as game:
        assert np.flatnonzero(brightness(game, *shaded, size=(400, 40))).tolist() == [7]
        assert [(file, code) for file, _, code in faults(game)] == [(__file__, "limit")]
        lamps[7].intensity, lamps[0].intensity, light = 1, 0.2, []
        for _ in range(42):
            game.step()
            light.append(brightness(game, shaded[0], shaded[7], size=(400, 40)))
        losing, gaining = to_linear(np.array(light).T / 255)
        assert losing[-1] > 0.05 and gaining[0] > 0.3 and gaining[-1] == 0
        assert max(abs(np.diff(each)).max() / each.max() for each in (losing, gaining)) < 0.1
        lamps[3].destroy()
        game.step()
        game.draw(8, 8)
        assert faults(game) == []


def test_a_mirror_shows_shadows_from_behind_the_camera():
    output = fl.RenderTexture(64, 64)
    scene = stage(box((-30, 30, 9), (2, 0.01, 14)), position=(0, 2, 0), target=(0, 1, -4))
    glass = fl.Material(texture=output, shading="unlit")
    mirror = scene.add(fl.Mesh("builtin:quad", position=(0, 2, -4), scale=4, material=glass))
    scene.add(fl.Camera(mirror=True, output=output), parent=mirror)
    with fl.Engine(scene) as game:
        shaded, lit = brightness(game, (0, 0, -14), (2.5, 0, -14))
    assert shaded == 0 and lit > 200
