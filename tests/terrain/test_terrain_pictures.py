"""What a terrain draws."""

import numpy as np
import pytest
from pytest import approx

import footlight as fl
from footlight.gpu.context import headless_context

from support import assert_close, to_display, to_linear

PLAIN = [fl.TerrainLayer(variation=0)]
FROM_ABOVE = {"position": (0, 90, 0), "rotation": (-90, 0, 0), "pipeline": "classic"}


def seen_points(game, camera, side):
    """Return the point of the world that each pixel shows, and whether it shows any."""
    depth, view = (
        game.buffers(side, side, camera=camera).depth,
        game.view(side, side, camera=camera),
    )
    down, across = (np.mgrid[:side, :side] + 0.5) * 2 / side - 1
    slopes = np.dstack(
        [across / view.projection[0, 0], -down / view.projection[1, 1], -1 + 0 * down]
    )
    return (slopes @ view.matrix[:3, :3] * depth[..., None] + view.eye)[np.isfinite(depth)]


def test_the_nearest_triangles_are_at_height_at_before_and_after_an_edit(start, bumps):
    land = fl.Terrain(bumps(300, 270), size=(200, 9, 200), rotation=(0, 25, 0), layers=PLAIN)
    camera = fl.Camera(position=(4, 16, 9), target=(0, 0, 0), pipeline="classic")
    game = start(land, camera)
    for _ in range(2):
        x, y, z = seen_points(game, camera, 48).T
        assert len(y) == 48 * 48 and y == approx(land.height_at(x, z), abs=0.02)
        land.sculpt(1, 2, 4, 2)
    assert game.pick(640, 360) == land and land.children == [] and len(game.scene) == 2
    assert {*game.buffers(8, 8).entity.flat} == {land.id} and not game.diagnostics


def test_split_screens_and_a_minimap_show_no_cracks_and_each_has_its_detail(start, bumps):
    land = fl.Terrain(bumps(700, 650, 0.3), size=(700, 9, 700), layers=PLAIN)
    lens = {"pipeline": "classic", "fov": 30, "lod_error": 50}
    players = [
        fl.Camera(
            position=(x, 25, 0), target=(x * 0.8, 0, x * 0.1), viewport=(n / 3, 0, 1 / 3, 1), **lens
        )
        for n, x in enumerate((-320, 320))
    ]
    above = fl.Camera(size=690, viewport=(2 / 3, 0, 1 / 3, 1), **FROM_ABOVE)
    game = start(land, *players, above)
    together = game.buffers(384, 128)
    assert (together.entity == land.id).all()
    assert game.stats.triangles < 700 * 650 * 2 / 2
    for number, camera in enumerate(players):
        alone = game.buffers(128, 128, camera=camera).depth
        assert together.depth[96:, 128 * number :][:, :128] == approx(alone[96:], rel=1e-4)


def test_distant_ground_is_within_its_error_in_pixels(start, bumps):
    land = fl.Terrain(bumps(513, 513, 0), size=(512, 30, 512), layers=PLAIN)
    camera = fl.Camera(position=(0, 70, 300), target=(0, 0, 0), pipeline="classic")
    game = start(land, camera)
    x, y, z = (points := seen_points(game, camera, 128)).T
    pixels = abs(y - land.height_at(x, z)) / np.linalg.norm(points - camera.position, axis=1) * 137
    assert 0.05 < pixels.max() < 3 and game.stats.triangles < 512 * 512 * 2 / 3


def test_layers_show_their_colours_textures_and_paint(start):
    halves = fl.Image.from_array(np.repeat([[[200, 160, 90], [90, 160, 200]]], 32, axis=1))
    layers = [fl.TerrainLayer(str(n), (0.3 + 0.1 * n, 0.5, 0.4), variation=0) for n in range(7)]
    layers.append(fl.TerrainLayer("tiled", (1, 0.5, 1), halves, tile=16, variation=0))
    land = fl.Terrain(np.zeros((65, 65)), size=(64, 1, 64), layers=layers)
    dark = fl.Light("directional", intensity=0, shadows=False)
    game = start(land, dark, fl.Camera(size=64, **FROM_ABOVE), ambient=(1, 1, 1))
    assert_close(game.render(64, 64)[..., :3] / 255, (0.3, 0.5, 0.4), 5)
    land.paint(-16, -16, 9, "6")
    land.paint(16, 16, 12, "tiled", hardness=1)
    land.paint(16, -16, 9, "6", strength=0.5)
    pixels = game.render(64, 64)[..., :3] / 255
    assert_close(pixels[16, 16], (0.9, 0.5, 0.4), 5)
    assert_close(pixels[16, 48], (to_display(to_linear([0.3, 0.9]).mean()), 0.5, 0.4), 5)
    green = to_display(to_linear(160 / 255) * to_linear(0.5))
    assert_close(pixels[48, [52, 44]], [(0.784, green, 0.353), (0.353, green, 0.784)], 5)
    assert not game.diagnostics


@pytest.mark.parametrize("casts", [True, False])
def test_a_ridge_shades_the_ground_behind_it(start, casts):
    heights = np.zeros((129, 129))
    heights[:, 62:67] = 1
    land = fl.Terrain(heights, size=(128, 20, 128), layers=PLAIN, cast_shadows=casts)
    camera = fl.Camera(size=128, **FROM_ABOVE | {"pipeline": "forward"})
    sun = fl.Light("directional", direction=(1, -1, 0))
    grey = start(land, camera, sun, ambient=(0, 0, 0)).render(64, 64)[2:-2, :, 1].astype(int)
    lit = np.hstack([grey[:, 2:28], grey[:, 46:-2]])
    assert lit.min() > 150 and np.ptp(lit) <= 4, "no seam shows"
    assert grey[:, 36:41].max() < 10 if casts else grey[:, 36:41].min() > 150


def test_its_shadows_and_layer_change_during_play(start):
    heights = np.zeros((129, 129))
    heights[:, 62:67] = 1
    posts = fl.Scatter("builtin:cube", 0.01, distance=500, scale=3, cast_shadows=False)
    land = fl.Terrain(heights, size=(128, 20, 128), layers=PLAIN, scatter=[posts])
    camera = fl.Camera(size=128, **FROM_ABOVE | {"pipeline": "forward"})
    game = start(land, camera, fl.Light("directional", direction=(1, -1, 0)), ambient=(0, 0, 0))
    shaded = game.render(64, 64)
    land.cast_shadows = False
    assert np.median(shaded[:, 36:41, 1]) < 10 < 150 < np.median(game.render(64, 64)[:, 36:41, 1])
    land.layer = "hidden"
    assert not game.buffers(64, 64).entity.any()
    land.cast_shadows, land.layer = True, "default"
    assert (game.render(64, 64) == shaded).all()


def test_plants_are_drawn_near_cameras_only_and_go_with_their_terrain(start):
    red = fl.Material(color="red", shading="unlit")
    posts = fl.Scatter("builtin:cube", 0.2, material=red, distance=30, clumping=0, scale=1)
    land = fl.Terrain(np.zeros((2, 2)), size=(2000, 1, 2000), scatter=[posts], layers=PLAIN)
    camera = fl.Camera(fov=90, **FROM_ABOVE | {"position": (500, 8, 0)})
    game = start(land, camera)

    def reds():
        pixels = game.render(64, 64).astype(int)
        return pixels[..., 0] > pixels[..., 1] + 100

    for land.x, camera.x in (0, 500), (40, -300):
        shown, view = reds(), game.view(64, 64)
        feet = [view.project(at) for at in land.scattered(0, camera.x, 0, 7)]
        assert len(feet) > 20 and all(shown[int(y), int(x)] for x, y in feet)
        assert shown.mean() < 0.4 and game.stats.draw_calls <= 3
    camera.y = 40
    assert not reds().any()
    camera.y, land.enabled = 8, False
    assert not reds().any()
    land.enabled = True
    assert reds().any()
    land.destroy()
    assert not reds().any() and game.scene.add(fl.Mesh()).children == []


def test_an_edit_rebuilds_only_the_chunks_that_it_touches(start, bumps):
    land = fl.Terrain(bumps(257, 257), size=(256, 9, 256), layers=PLAIN)
    game = start(land, fl.Camera(**FROM_ABOVE | {"position": (0, 12, 0)}))
    renderables = game.scene.world.renderables.by_id.values()
    game.draw(64, 64)
    before = {each for each in renderables if each.users}
    land.sculpt(16, 16, 4, 1)
    game.draw(64, 64)
    assert len(before) >= 16 and len({each for each in renderables if each.users} - before) == 1


def test_in_real_time_detail_arrives_gradually_with_no_holes_meanwhile(start, bumps):
    land = fl.Terrain(bumps(600, 600), size=(600, 9, 600), layers=PLAIN)
    camera = fl.Camera(**FROM_ABOVE | {"position": (-250, 15, -250)})
    game = start(land, camera)
    game.draw(16, 16)
    game.library.workers.real_time, camera.position, errors = True, (250, 15, 250), []
    for _ in range(17):
        x, y, z = seen_points(game, camera, 16).T
        assert len(y) == 256
        errors.append(abs(y - land.height_at(x, z)).max())
    assert errors[0] > 0.2 and errors[-1] < 0.02


def test_one_added_during_play_arrives_over_frames_unless_a_picture_needs_it(start, bumps):
    def triangles():
        game.submit((16, 16))
        return game.stats.triangles

    def add():
        return game.scene.add(fl.Terrain(bumps(300, 300), size=(300, 9, 300), layers=PLAIN))

    game = start(first := fl.Terrain(layers=PLAIN), fl.Camera(**FROM_ABOVE))
    game.context = headless_context()
    assert triangles()  # A scene's first frame has all.
    first.enabled, land = False, add()
    assert not triangles() and [triangles() for _ in range(16)][-1]
    land.size = 300, 12, 300
    assert triangles()
    land.destroy()
    land = add()
    assert not triangles() and (game.buffers(16, 16).entity == land.id).all()
    game.close()
    game.context.close()


def test_the_default_camera_frames_it(start):
    game = start(land := fl.Terrain(y=500))
    assert land.bounds == (approx((-100, 500, -100)), approx((100, 530, 100)))
    shown = game.buffers(48, 32).entity == land.id
    assert shown.mean() > 0.15 and not (shown[0].any() or shown[:, [0, -1]].any())


def test_grass_sways_unless_the_scene_is_paused(start):
    land = fl.Terrain(np.zeros((2, 2)), size=(4, 1, 4), scatter=[fl.Scatter(clumping=0)])
    game = start(land, fl.Camera(position=(0, 0.4, 2), pipeline="classic"))
    for game.scene.paused in True, False:
        before = game.render(48, 48)
        game.step(20)
        assert np.array_equal(game.render(48, 48), before) == game.scene.paused
