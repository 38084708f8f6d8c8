"""Sprites: pixels, order, batching and animations."""

import random

import numpy as np
import pytest
from pixel_art import drawn, enlarged, noise, png, shot, stage
from saved_games import save_and_load

import footlight as fl

from support import faults, flat_scene, write

ART = noise(8, 8)
RED, GREEN, BLUE = [255, 0, 0], [0, 255, 0], [0, 0, 255]


def sprite(pixels=ART, kind=fl.Sprite3D, **keywords):
    return kind(fl.Image.from_array(pixels), pixels_per_unit=4, **keywords)


@pytest.mark.parametrize("pipeline", ["classic", "forward"])
def test_it_shows_its_exact_pixels_wherever_it_is(pipeline):
    art = noise(5, 7)
    with fl.Engine(stage(it := sprite(art), pipeline=pipeline)) as game:
        for it.x in 0, 0.013, 0.5 / 12, -0.31:
            pixels = shot(game, 51, 50)
            rows, columns = np.nonzero(pixels.any(axis=2))
            part = pixels[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
            assert np.array_equal(part, enlarged(art, 3))


def test_flips_are_about_the_pivot():
    pixels = drawn(stage(sprite(pivot=(0, 0)), sprite(pivot=(0, 0), flip_x=True, flip_y=True)))
    assert np.array_equal(pixels[:8, 8:], ART) and np.array_equal(pixels[8:, :8], ART[::-1, ::-1])
    assert not pixels[:8, :8].any()


def test_a_cell_is_found_by_region_margin_and_spacing():
    sheet = noise(40, 30)
    it = sprite(sheet, region=(3, 2, 18, 12), columns=3, rows=2, margin=1, spacing=2, frame=5)
    assert np.array_equal(drawn(stage(it))[6:10, 6:10], sheet[9:13, 16:20])


@pytest.mark.parametrize("eye", [(0, 0, 6), (5, 2, 3), (-4, -1, -3)])
def test_order_decides_within_a_plane_from_any_side(eye):
    scene = fl.Scene(background="black")
    scene.add(fl.Camera(position=eye, target=(0, 0, 0), tone_map="none"))
    scene.add(fl.Sprite3D(color="red", order=2))
    scene.add(fl.Sprite3D(color="lime", order=1, x=0.9, scale=4))
    scene.add(fl.Sprite3D(color="blue", x=-0.9, scale=(-40, 40, 1)))
    pixels = drawn(scene, 33)
    assert (pixels[15:18, 16] == RED).all() and (pixels == GREEN).all(axis=2).sum() > 100


def test_depth_then_order_then_height_then_age():
    a, b = sprite(np.full((8, 8, 3), RED)), sprite(np.full((8, 8, 3), GREEN), y=0.25)
    with fl.Engine(stage(a, b)) as game:
        assert shot(game)[8, 8].tolist() == GREEN
        a.y_sort = b.y_sort = True
        assert shot(game)[8, 8].tolist() == RED
        b.order = 1
        assert shot(game)[8, 8].tolist() == GREEN
        a.z = 0.001
        assert shot(game)[8, 8].tolist() == RED


def test_it_is_sorted_with_translucent_meshes_and_hidden_by_solid_ones():
    glass = fl.Material(color=(0, 1, 0, 0.5), shading="unlit")
    back, front = fl.Sprite3D(color="red", z=-1), fl.Sprite3D(color=(0, 0, 1, 0.5), z=1)
    scene = stage(front, back, pane := fl.Mesh("builtin:quad", material=glass))
    with fl.Engine(scene) as game:
        assert shot(game)[8, 8] == pytest.approx((64, 64, 128), abs=2)
        pane.material, pane.z = fl.Material(color="lime", shading="unlit"), 2
        assert shot(game)[8, 8].tolist() == GREEN
        back.on_top = True
        assert shot(game)[8, 8].tolist() == RED


def test_a_billboard_faces_each_camera():
    scene = fl.Scene(background="black")
    for left, eye in (0, (0, 0, 5)), (0.5, (3, 4, 0)):
        view = {"viewport": (left, 0, 0.5, 1), "size": 4, "pipeline": "classic"}
        scene.add(fl.Camera(position=eye, target=(0, 0, 0), **view))
    it = scene.add(sprite(billboard="camera"))
    with fl.Engine(scene) as game:
        pixels = shot(game, 32, 16)
        assert np.array_equal(pixels[4:12, 4:12], ART) and np.array_equal(pixels[4:12, 20:28], ART)
        it.billboard = "upright"
        shown = shot(game, 32, 16)[:, 16:].any(axis=2)
        assert (shown.any(axis=0).sum(), shown.any(axis=1).sum()) == (8, round(8 * 3 / 5))


def test_light_reaches_only_a_lit_one():
    grey = np.full((4, 4, 3), 180)
    scene = stage(sprite(grey, x=-1, lit=True, flip_x=True), sprite(grey, x=1), pipeline="forward")
    scene.ambient = "black"
    sun = scene.add(fl.Light("directional", color="red", shadows=False))
    with fl.Engine(scene) as game:
        assert shot(game)[8, [4, 12]] == pytest.approx(np.array([(180, 0, 0), [180] * 3]), abs=4)
        sun.intensity = 0
        assert shot(game)[8, [4, 12], 0].tolist() == [0, 180]


def test_only_its_solid_pixels_cast_a_shadow_even_from_outside_the_view():
    half = np.dstack([ART, np.tile([0] * 4 + [255] * 4, (8, 1))])
    scene = fl.Scene(ambient="black")
    scene.add(fl.Camera(position=(0, 0, 5), size=4))
    scene.add(fl.Mesh("builtin:quad", scale=9))
    scene.add(fl.Light("directional", direction=(0, -2, -1)))
    scene.add(sprite(half, y=4, z=2, cast_shadows=True))
    pixels = drawn(scene, 32)
    assert pixels[16, 20].max() < 10 and pixels[16, 12].min() > 100


def test_each_is_picked_by_its_own_visible_pixels():
    half = np.dstack([ART, np.tile([0] * 4 + [255] * 4, (8, 1))])
    with fl.Engine(stage(back := sprite(half[:, ::-1]), front := sprite(half))) as game:
        assert game.buffers(16, 16).entity[8, [1, 5, 10]].tolist() == [0, back.id, front.id]
        front.enabled = False
        assert game.buffers(16, 16).entity[8, 10] == 0


@pytest.mark.parametrize("oblique", [False, True])
def test_of_those_in_one_plane_the_one_that_shows_is_picked(oblique):
    level = fl.TileMap(np.zeros((9, 9), int), position=(-4.5, 4.5, 0))
    things = [sprite(ART), sprite(ART[::-1]), level]
    with fl.Engine(stage(*things), size=(16, 16)) as game:
        if oblique:
            game.scene.camera.destroy()
            game.scene.add(fl.Camera(position=(2, 1, 3), target=(0, 0, 0)))
        for order, front in enumerate(things * 2, 1):
            front.order = order
            assert game.pick(8, 8) == front
            assert (game.buffers(16, 16).entity[6:10, 6:10] == front.id).all()
        wall = game.scene.add(fl.Mesh(z=0.1))
        assert game.pick(8, 8) == wall


def test_many_are_drawn_together_and_frames_replan_nothing():
    image, scene = fl.Image.from_array(ART), stage()
    for n in range(500):
        run = {"run": {"fps": 60}}
        scene.add(
            fl.Sprite3D(
                image,
                pixels_per_unit=4,
                columns=4,
                x=n / 500,
                order=n % 7,
                animations=run,
                playing="run",
            )
        )
    with fl.Engine(scene) as game:
        before = shot(game)
        revision = (planner := game.renderer.geometry.planner).revision
        game.step()
        assert not np.array_equal(shot(game), before)
        assert (game.stats.draw_calls, planner.revision) == (2, revision)


def test_a_body_is_fitted_to_its_cell():
    hero = sprite(noise(8, 12), columns=2, pivot=(0.5, 0), y=1, body2d="character")
    with fl.Engine(stage(hero, fl.Sprite3D(y=-0.5, body2d="static"))) as game:
        game.step(60)
        top = game.scene.raycast((0.4, 9), (0, -1)).point.y
        assert (hero.y, top) == pytest.approx((0, 3), abs=0.03)
        late = game.scene.add(sprite(x=9, body2d="static"))
        assert game.scene.raycast((9.9, 9), (0, -1)).entity == late


class Actor(fl.Sprite3D):
    ended: list[str]

    def on_animation_end(self, name):
        self.ended.append(name)


ANIMATIONS = {"walk": [1, 2], "die": fl.SpriteAnimation((3, 0, 2), fps=10, loop=False)}


@pytest.mark.parametrize("steps", [[0.05] * 5, [0.013, 0.2, 0.037]])
def test_an_animation_ends_once_at_any_frame_rate(steps):
    with fl.Engine(stage(it := sprite(kind=Actor, columns=4, animations=ANIMATIONS))) as game:
        it.play("die")
        assert it.frame == 3
        for seconds in steps:
            game.advance(seconds)
            it.play("die")
        assert (it.frame, it.finished, it.ended) == (2, False, [])
        game.step(3)
        assert (it.frame, it.finished, it.ended) == (2, True, ["die"])
        game.step(30)
        it.play("die", restart=True)
        assert (it.frame, it.finished, it.ended) == (3, False, ["die"])
        with pytest.raises(ValueError, match="did you mean 'walk'"):
            it.play("wlak")


def test_it_waits_while_paused_or_disabled_and_is_saved(tmp_path):
    write(tmp_path, {"a.png": png(ART)})
    it = fl.Sprite3D("a.png", name="It", columns=4, animations=ANIMATIONS, playing="die")
    with fl.Engine(stage(it), root=tmp_path) as game:
        game.step(9)
        game.scene.paused = True
        game.step(30)
        game.scene.paused = it.enabled = False
        game.step(30)
        it.enabled = True
        it = save_and_load(game).find("It")
        game.step(2)
        assert it.frame == 0
        game.step()
        assert it.frame == 2


def test_its_image_reloads_and_faults_come_and_go(tmp_path):
    text = "entities:\n  - {transform: {}, camera: {}, camera2d: 16}\n  - transform: {}\n    sprite3d: {source: a.png, frame: 2}\n"
    write(tmp_path, {"a.png": png(ART), "main.scene.yaml": text})
    with fl.Engine(tmp_path) as game:
        assert np.array_equal(shot(game)[4:12, 4:12], ART)
        assert faults(game) == [("main.scene.yaml", 4, "bad-value")]
        write(
            tmp_path,
            {"a.png": png(ART[:4]), "main.scene.yaml": text.replace("frame: 2", "frame: 0")},
        )
        game.reload()
        assert np.array_equal(shot(game)[6:10, 4:12], ART[:4]) and faults(game) == []


FIELD_VALUES = {
    fl.Sprite3D: {
        "source": [None, fl.Image.from_array(ART), fl.Image.from_array(noise(12, 4)), "gone.png"],
        "columns": [1, 2, 50],
        "frame": [0, 1, 60],
        "playing": ["", "idle", "absent"],
        "flip_x": [False, True],
        "size": [None, (1, 2)],
        "pixels_per_unit": [4, 8],
    },
    fl.Text3D: {
        "text": ["", "A", "bc"],
        "size": [2, 3],
        "outline": [0, 0.1],
        "outline_color": ["blue", (1, 0, 0, 0.5)],
    },
}
SHARED_VALUES = {"color": ["white", (0, 1, 0, 0.5)], "order": [-1, 1], "pivot": [(0, 0), (1, 1)]}


@pytest.mark.parametrize("kind", FIELD_VALUES)
def test_after_any_changes_it_looks_and_is_reported_as_a_new_one(kind, tmp_path):
    choose, fields = random.Random(1).choice, FIELD_VALUES[kind] | SHARED_VALUES
    it = kind(**{"animations": {"idle": [1]}} if kind is fl.Sprite3D else {})
    scenes = (
        stage(fl.Sprite3D(color="gray", scale=3), it),
        stage(fl.Sprite3D(color="gray", scale=3)),
    )
    game, fresh = (fl.Engine(scene, root=tmp_path, on_diagnostic=None) for scene in scenes)
    with game, fresh:
        for _ in range(60):
            setattr(it, name := choose(list(fields)), choose(fields[name]))
            twin = fresh.scene.add(kind(**{it.__component__.key: it.get(it.__component__)}))
            assert np.array_equal(shot(game, 16, 16), shot(fresh, 16, 16)), name
            ours, theirs = (
                {fault.message for fault in each.diagnostics if fault.code == "bad-value"}
                for each in (game, fresh)
            )
            assert ours == theirs and it.bounds == twin.bounds
            twin.destroy()


def test_sprites_texts_and_tile_maps_in_view_count_as_visible():
    image = fl.Image.from_array(np.full((8, 8), 255))
    shown = fl.Sprite3D(image), fl.Text3D("Two", outline=0.1), fl.Mesh(scale=0.1)
    tiles = fl.TileMap(tileset=image, tile_size=8, rows=["##"], legend={"#": 0})
    with fl.Engine(flat_scene(*shown, tiles, fl.Sprite3D(image, x=50))) as game:
        game.draw(16, 16)
        assert game.stats.visible == 4
