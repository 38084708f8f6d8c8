import threading
from dataclasses import replace

import numpy as np
import pytest
from heavy_meshes import rock, sheet, unwelded

import footlight as fl
from footlight.assets.model import Joint, Level, Model, Part, Skeleton
from footlight.gpu.context import headless_context
from footlight.render import lod_builder
from footlight.render.lod_builder import SETTLE_FRAMES

from support import flat_scene, write

ROCK = rock()
FULL = len(ROCK.triangles)
SIZE = 96


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FOOTLIGHT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "lod"


@pytest.fixture
def simplified(monkeypatch):
    """The triangle counts of what has been simplified."""
    calls, simplify = [], lod_builder.simplify

    def counted(attributes, triangles, *more):
        calls.append(len(triangles))
        return simplify(attributes, triangles, *more)

    monkeypatch.setattr(lod_builder, "simplify", counted)
    return calls


def staged(*entities, distance=30, shadows=False, **camera):
    scene = fl.Scene()
    scene.add(fl.Camera(name="Eye", position=(0, 0, distance), **camera))
    scene.add(fl.Light("directional", direction=(-1, -1, -1), shadows=shadows))
    for entity in entities:
        scene.add(entity)
    return scene


def triangles(game, size=SIZE):
    game.draw(size, size)
    assert game.diagnostics == []
    return game.stats.triangles


def drawn(*entities, size=SIZE, root=None, **options):
    with fl.Engine(staged(*entities, **options), root=root) as game:
        return triangles(game, size)


def test_the_level_follows_the_size_on_screen():
    def count(scale=1, **options):
        return drawn(fl.Mesh(source=ROCK, scale=scale), **options)

    usual = count(distance=8)
    assert FULL == count(distance=0.7) > count(distance=3) > usual > count(distance=40)
    assert count(distance=800, scale=100) == usual
    assert count(distance=8, size=4 * SIZE) > usual
    assert count(distance=8, fov=10) > usual
    assert (
        0 < count(distance=8, lod_error=1e30, scale=1e-3) <= count(distance=8, lod_error=4) < usual
    )
    assert count(distance=8, scale=(1, -5, 1)) > usual


def test_an_orthographic_camera_goes_by_its_size():
    counts = []
    with fl.Engine(staged(fl.Mesh(source=ROCK))) as game:
        eye = game.scene.find("Eye")
        for eye.size, eye.z in ((2, 5), (2, 500), (40, 5)):
            counts.append(triangles(game))
    assert counts[0] == counts[1] > 4 * counts[2]


def test_a_nodes_scale_counts():
    large = Model((Part(ROCK, node=0),), Skeleton((Joint(scale=(10, 10, 10)),)))
    assert drawn(fl.Mesh(source=large)) == drawn(fl.Mesh(source=ROCK, scale=10))


def test_with_no_error_allowed_nothing_is_simplified(simplified):
    assert (drawn(fl.Mesh(source=ROCK), lod_error=0), simplified) == (FULL, [])


@pytest.mark.parametrize("mesh", [ROCK, unwelded(ROCK)], ids=["smooth", "faceted"])
def test_a_switch_of_level_shows_less_than_moving_half_a_pixel(mesh):
    """The camera stands still while `lod_error` crosses each switch, so only the level changes."""
    thing = fl.Mesh(source=mesh, color="tan")
    with fl.Engine(staged(thing, shadows=True, fov=10)) as game:
        eye, switches = game.scene.find("Eye"), 0

        def frame(lod_error):
            eye.lod_error = lod_error
            return game.render(SIZE, SIZE)[..., :3].astype(float), game.stats.triangles

        for eye.z in 6 * 1.25 ** np.arange(12):
            # A step of 1.25 in the tolerance is the same as one in the distance.
            (before, finer), (after, coarser) = frame(1 / 1.25), frame(1)
            thing.x = 0.5 * 2 * np.tan(np.radians(5)) * eye.z / SIZE
            moved, thing.x = frame(1)[0], 0
            switches += coarser < finer
            assert np.abs(after - before).sum() <= 0.6 * np.abs(after - moved).sum()
    assert switches >= 3


def test_a_field_draws_few_triangles_in_few_calls_and_looks_the_same():
    scene = staged(distance=4, shadows=True)
    x, z = np.mgrid[-8:8:8j, -30:0:15j].reshape(2, -1)
    scene.spawn(fl.Mesh(source=ROCK), np.column_stack([x, 0 * x - 1.5, z]))
    with fl.Engine(scene) as game:
        reduced, stats = game.render(SIZE, SIZE).astype(float), game.stats
        scene.find("Eye").lod_error = 0
        assert np.abs(game.render(SIZE, SIZE) - reduced).mean() < 1
        assert stats.instances == game.stats.instances
        assert stats.triangles < game.stats.triangles / 10
        assert stats.draw_calls <= 6 * game.stats.draw_calls


def test_chunks_at_different_levels_leave_no_gap():
    chunk = sheet(40, hills=0.0, colors=lambda x, z: np.column_stack([1 + 0 * x, np.sin(9 * x) ** 2, np.cos(9 * z) ** 2]))  # fmt: skip
    wavy = chunk.positions + (0, 0.04, 0) * np.sin(2 * np.pi * chunk.positions[:, ::2]).sum(1)[:, None]  # fmt: skip
    chunk.positions = wavy
    scene = fl.Scene(background=(0, 0, 0))
    scene.add(
        fl.Camera(position=(0, 2, 0), target=(0, 0, -3), fov=30, pipeline="classic", lod_error=8)
    )
    x, z = np.mgrid[-4:5, -12:0].reshape(2, -1)
    material = fl.Material(shading="unlit")
    scene.spawn(fl.Mesh(source=chunk, material=material), np.column_stack([x, 0 * x, z]))
    with fl.Engine(scene) as game:
        assert game.render(256, 256)[..., 0].min() == 255
        assert game.stats.draw_calls > 1


def test_each_run_of_a_mesh_keeps_its_material():
    red, blue = (fl.Material(color=c, shading="unlit").lower() for c in ("red", "blue"))
    half = FULL // 2
    model = Model((Part(ROCK, red, range(half)), Part(ROCK, blue, range(half, FULL))))
    with fl.Engine(flat_scene(fl.Mesh(source=model, scale=2))) as game:
        pixels = game.render(16, 16)
        assert game.stats.triangles < FULL / 4
    assert (pixels[2:8, 8, :3] == (255, 0, 0)).all()
    assert (pixels[8:14, 8, :3] == (0, 0, 255)).all()


def test_a_pick_finds_a_simplified_model():
    thing = fl.Mesh(source=ROCK)
    with fl.Engine(staged(thing, distance=10), size=(SIZE, SIZE)) as game:
        assert game.pick(SIZE / 2, SIZE / 2) == thing


WAVES = "void vertex(inout Vertex v) { v.position.y += 0.2 * sin(20.0 * v.position.x); }"
TINT = "void fragment(inout Fragment f) { f.color.r = 0.0; }"


def test_only_a_vertex_hook_keeps_every_triangle(tmp_path):
    write(tmp_path, {"hook.glsl": TINT})
    thing = fl.Mesh(source=sheet(), material=fl.Material(hook="hook.glsl"))
    with fl.Engine(staged(thing), root=tmp_path) as game:
        assert triangles(game) < 300
        write(tmp_path, {"hook.glsl": WAVES})
        game.reload()
        assert triangles(game) == 5000


def test_wireframes_and_sorted_triangles_stay_whole():
    plain = fl.Material().lower()
    wired = replace(plain.passes[0], state=replace(plain.passes[0].state, polygons="wireframe"))
    assert drawn(fl.Mesh(source=ROCK, material=replace(plain, passes=(wired,)))) == FULL
    assert drawn(fl.Mesh(source=Model((Part(ROCK, order=lambda eye: ROCK.triangles),)))) == FULL


def test_a_floor_that_is_lit_by_vertex_keeps_its_pool_of_light():
    floor = fl.Mesh(
        source=sheet(), material=fl.Material(shading="vertex"), rotation=(90, 0, 0), scale=2
    )
    scene = flat_scene(floor, fl.Light("point", position=(0.2, 0.1, 0.1), range=0.5))
    with fl.Engine(scene) as game:
        pixels = game.render(SIZE, SIZE)
        scene.find("Eye").lod_error = 0
        assert pixels[..., 0].max() > 100
        assert np.array_equal(pixels, game.render(SIZE, SIZE))
    assert drawn(fl.Mesh(source=ROCK, material=fl.Material(shading="vertex"))) < FULL / 4


def test_a_mesh_that_changes_is_drawn_whole_until_it_settles(simplified, cache):
    mesh = rock()
    with fl.Engine(staged(fl.Mesh(source=mesh))) as game:
        assert triangles(game, 16) < FULL
        for _ in range(SETTLE_FRAMES + 2):
            mesh.positions = mesh.positions * 1.001
            assert triangles(game, 16) == FULL
        counts = [triangles(game, 16) for _ in range(SETTLE_FRAMES)]
    assert counts[-2] == FULL > counts[-1]
    assert (simplified, len(list(cache.iterdir()))) == ([FULL, FULL], 1)


def test_a_mesh_that_changes_now_and_then_is_not_simplified_each_time(simplified):
    mesh = rock()
    with fl.Engine(staged(fl.Mesh(source=mesh), pipeline="classic")) as game:
        for _ in range(4):
            for _ in range(SETTLE_FRAMES + 2):
                game.draw(4, 4)
            mesh.positions = mesh.positions * 1.001
    assert simplified == [FULL, FULL]


def test_meshes_that_are_made_anew_each_frame_are_not_simplified(simplified):
    thing = fl.Mesh()
    with fl.Engine(staged(thing)) as game:
        for frame in range(SETTLE_FRAMES + 5):
            thing.source = fl.MeshData(ROCK.positions * (1 + frame / 99), ROCK.triangles)
            game.draw(4, 4)
        assert simplified == [FULL]
        assert [triangles(game, 4) for _ in range(SETTLE_FRAMES)][-1] < FULL


def test_a_mesh_that_is_added_later_gets_levels_at_once_and_only_once(simplified):
    with fl.Engine(staged()) as game:
        game.draw(SIZE, SIZE)
        for number, color in enumerate(("red", "green"), 1):
            game.scene.add(fl.Mesh(source=ROCK, material=fl.Material(color=color)))
            assert 0 < triangles(game) < number * FULL / 4
    assert simplified == [FULL]


def test_the_picture_is_the_same_from_the_cache(cache):
    pictures = []
    for _ in range(2):
        with fl.Engine(staged(fl.Mesh(source=rock()), distance=5)) as game:
            pictures.append(game.render(SIZE, SIZE))
        assert len(list(cache.iterdir())) == 1
    assert np.array_equal(*pictures)


def test_a_window_draws_the_whole_mesh_while_it_is_being_simplified(monkeypatch):
    allowed, simplify = threading.Event(), lod_builder.simplify
    monkeypatch.setattr(lod_builder, "simplify", lambda *a: allowed.wait(30) and simplify(*a))
    with fl.Engine(staged(fl.Mesh(source=ROCK))) as game:
        game.context = headless_context()  # A context that is given is taken for a window's.
        assert [triangles(game, 8), triangles(game, 8)] == [FULL, FULL]
        allowed.set()
        assert any(triangles(game, 8) < FULL for _ in range(100_000))
    game.context.close()


def card(color):
    corners = [(-9, -9, 0), (9, -9, 0), (9, 9, 0), (-9, 9, 0)]
    material = fl.Material(color=color, shading="unlit").lower()
    return Part(fl.MeshData(corners, [(0, 1, 2), (0, 2, 3)]), material)


def test_a_models_own_levels_switch_at_their_distances():
    lower_right = np.array([(0, 1, 2)], np.uint32)
    levels = Level((lower_right,), distance=10), Level(parts=(card("blue"),), distance=20), Level(distance=30)  # fmt: skip
    scene = staged(fl.Mesh(source=Model((card("red"),), levels=levels)), pipeline="classic", fov=10)
    scene.background, seen = (0, 0, 0), []
    with fl.Engine(scene) as game:
        for scene.find("Eye").z in (9.9, 10.1, 19.9, 20.1, 30.1):
            pixels = game.render(8, 8)[..., :3]
            seen.append((tuple(pixels[1, 1]), tuple(pixels[6, 6])))
    red, blue, black = (255, 0, 0), (0, 0, 255), (0, 0, 0)
    assert seen == [(red, red), (black, red), (black, red), (blue, blue), (black, black)]


def test_a_models_own_levels_replace_automatic_ones_and_may_go_by_pixels(simplified):
    model = Model((Part(ROCK),), levels=(Level((ROCK.triangles[:7],), pixel_size=2 / 40),))
    with fl.Engine(flat_scene(fl.Mesh(source=model))) as game:
        assert ([triangles(game, 41), triangles(game, 39)], simplified) == ([FULL, 7], [])
