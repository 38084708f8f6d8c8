"""In real time, frames go on while files are read, uploaded and compiled for."""

import gc
import threading
import time
import weakref
from contextlib import contextmanager
from random import Random

import numpy as np
import PIL.Image
import pytest

import footlight as fl
from footlight.assets.library import Library
from footlight.gpu.context import headless_context
from footlight.gpu.textures import GpuTexture
from footlight.render import programs, streaming
from footlight.render.draw_items import ItemBuilder
from footlight.render.mipmaps import smaller_levels
from footlight.scene.renderables import MAX_IDLE

from support import assert_close, eventually, faults, flat_scene, quad, to_display, to_linear, write

RED, GREEN, BLUE, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 255), (0, 0, 0)
SQUARE = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n"


class Gate:
    """Holds worker threads back until it is opened, and lists what the game's thread did itself."""

    def __init__(self):
        self.opened, self.on_main = threading.Event(), []

    def guard(self, function):
        def guarded(*arguments):
            if threading.current_thread() is threading.main_thread():
                self.on_main.append(arguments[-1])
            else:
                assert self.opened.wait(30)
            return function(*arguments)

        return guarded


@pytest.fixture
def disk(monkeypatch):
    monkeypatch.setattr(Library, "read", (gate := Gate()).guard(Library.read))
    yield gate
    gate.opened.set()


@pytest.fixture
def compiler(monkeypatch):
    monkeypatch.setattr(programs, "link", (gate := Gate()).guard(programs.link))
    yield gate
    gate.opened.set()


@contextmanager
def playing(scene, folder=(), **options):
    """Yield an engine as a window runs it, after its first frame."""
    with fl.Engine(scene, assets=folder, **options) as game:
        game.context = headless_context()
        frame(game)
        yield game
    game.context.close()


def frame(game, size=16):
    game.step()
    game.submit((size, size))
    return game.renderer.read()[..., :3]


def colour(game):
    return tuple(frame(game)[8, 8].tolist())


def until(ready):
    end = time.monotonic() + 60
    while not ready():
        assert time.monotonic() < end, "it never arrived"


def colours_until(game, last):
    """Return each colour that the middle of the picture has, in turn."""
    seen = {}
    until(lambda: seen.setdefault(colour(game)) or last in seen)
    return list(seen)


def picture(folder, name, color, side=4):
    PIL.Image.new("RGB", (side, side), color).save(folder / name)


def textured(name):
    return fl.Material(texture=name, shading="unlit")


def names(gate):
    return [file.name for file in gate.on_main if file.name.endswith((".png", ".obj"))]


def test_an_entity_keeps_its_look_until_its_new_texture_is_ready(tmp_path, disk):
    picture(tmp_path, "red.png", RED)
    picture(tmp_path, "green.png", GREEN, 600)
    with playing(flat_scene(wall := quad(material=textured("red.png"))), tmp_path) as game:
        wall.material = textured("green.png")
        assert [colour(game) for _ in range(3)] == [RED] * 3
        disk.opened.set()
        assert colours_until(game, GREEN) == [RED, GREEN]
        assert names(disk) == ["red.png"]


def test_the_old_look_outlasts_any_number_of_discarded_meshes(tmp_path, disk):
    picture(tmp_path, "red.png", RED)
    picture(tmp_path, "green.png", GREEN)
    scene = flat_scene(wall := quad(material=textured("red.png")), trail := quad(x=9))
    with playing(scene, tmp_path) as game:
        wall.material = textured("green.png")
        for _ in range(3):
            for _ in range(40):
                trail.source = fl.MeshData(np.eye(3))
            assert colour(game) == RED
        disk.opened.set()
        assert colours_until(game, GREEN)[-1] == GREEN
        for _ in range(5):
            trail.source = fl.MeshData(np.eye(3))
        assert len(scene.world.renderables.by_id) <= MAX_IDLE + 2


def test_meshes_made_in_every_frame_leave_the_budget_to_files(tmp_path, monkeypatch):
    picture(tmp_path, "red.png", RED, 600)
    clock, writes, item, write = [0.0], [], ItemBuilder._item, GpuTexture.write

    def slow(*arguments):
        clock[0] += 1
        return item(*arguments)

    with playing(flat_scene(trail := quad(x=9)), tmp_path) as game:
        monkeypatch.setattr(streaming, "perf_counter", lambda: clock[0])
        monkeypatch.setattr(ItemBuilder, "_item", slow)
        monkeypatch.setattr(GpuTexture, "write", lambda *a: (writes.append(clock[0]), write(*a)))
        game.scene.add(quad(material=textured("red.png")))

        def arrived():
            trail.source = fl.MeshData(np.eye(3))
            return colour(game) == RED

        until(arrived)
    assert len(writes) > 5 and len(set(writes)) == 1


def test_a_new_entity_is_not_drawn_in_another_ones_old_look(tmp_path, disk):
    picture(tmp_path, "red.png", RED)
    picture(tmp_path, "green.png", GREEN)
    with playing(flat_scene(wall := quad(material=textured("red.png"), x=9)), tmp_path) as game:
        wall.material = green = textured("green.png")
        frame(game)
        game.scene.add(quad(material=green))
        assert colour(game) == BLACK
        disk.opened.set()
        assert colours_until(game, GREEN) in ([BLACK, GREEN], [GREEN])


def test_a_model_appears_when_it_has_been_read(tmp_path, disk):
    (tmp_path / "square.obj").write_text(SQUARE, "utf-8")
    with playing(flat_scene(), tmp_path) as game:
        game.scene.add(quad("blue", source="square.obj"))
        assert [colour(game) for _ in range(3)] == [BLACK] * 3
        disk.opened.set()
        assert colours_until(game, BLUE)[:-1] in ([], [BLACK])
        assert names(disk) == []


def test_the_old_sky_stays_until_the_new_one_is_ready(tmp_path, disk):
    picture(tmp_path, "red.png", RED)
    picture(tmp_path, "blue.png", BLUE, 300)
    with playing(flat_scene(background=None, sky="red.png"), tmp_path) as game:
        game.scene.sky = "blue.png"
        assert colour(game) == RED
        disk.opened.set()
        assert colours_until(game, BLUE) == [RED, BLUE]
        assert names(disk) == ["red.png"]


def test_render_and_a_scenes_first_frame_are_whole(tmp_path):
    picture(tmp_path, "red.png", RED, 600)
    picture(tmp_path, "green.png", GREEN, 600)
    (tmp_path / "square.obj").write_text(SQUARE, "utf-8")
    with playing(flat_scene(), tmp_path) as game:
        game.scene.add(quad(material=textured("red.png")))
        frame(game)
        assert tuple(game.render(16, 16)[8, 8, :3]) == colour(game) == RED
        game.load(flat_scene(quad("blue", source="square.obj"), quad(material=textured("green.png"), z=1, x=1.5)))  # fmt: skip
        for _ in range(2):
            assert frame(game)[8, [4, 15]].tolist() == [list(BLUE), list(GREEN)]


def test_scripts_and_physics_get_the_answers_of_a_headless_run(tmp_path):
    (tmp_path / "wedge.obj").write_text(
        "v -2 0 -2\nv 2 0 -2\nv 2 1 2\nv -2 1 2\nv 0 -1 0\nf 4 3 2 1\nf 1 2 5\nf 3 4 5\n"
    )
    (tmp_path / "square.obj").write_text(SQUARE, "utf-8")
    (tmp_path / "other.obj").write_text(SQUARE, "utf-8")

    def run(game, step):
        game.scene.add(fl.Mesh(source="wedge.obj", body="static"))
        body = fl.Body(size=1, shape="sphere")
        ball = game.scene.add(fl.Mesh(source="square.obj", y=1.5, body=body))
        seen = []
        for _ in range(30):
            step()
            seen.append(ball.position)
        game.scene.add(quad(source="other.obj", z=4, name="Near"))
        return [*seen, game.pick(640, 360).name]

    with fl.Engine(flat_scene(), assets=tmp_path) as game:
        game.step()
        wanted = run(game, game.step)
    with playing(flat_scene(), tmp_path) as game:
        assert run(game, lambda: frame(game)) == wanted
    assert wanted[-1] == "Near"
    assert wanted[-2].z < 0


def test_faults_found_on_a_worker_are_told_once_on_the_games_thread(tmp_path):
    (tmp_path / "odd.obj").write_text(f"{SQUARE}wobble 1\n")
    (tmp_path / "torn.png").write_text("no picture")
    told = []
    listen = {"on_diagnostic": lambda d: told.append((d.file, threading.current_thread()))}
    with playing(flat_scene(), tmp_path, **listen) as game:
        game.scene.add(quad(source="odd.obj", material=textured("torn.png")))
        until(lambda: frame(game).any())
        assert faults(game) == [("odd.obj", 6, "unknown-key"), ("torn.png", 0, "syntax")]
        assert told == [(name, threading.main_thread()) for name in ("odd.obj", "torn.png")]
        (tmp_path / "odd.obj").write_text(SQUARE, "utf-8")
        picture(tmp_path, "torn.png", GREEN)
        game.reload()
        assert colour(game) == GREEN
        assert faults(game) == []


def test_a_large_picture_is_uploaded_over_several_frames(tmp_path, monkeypatch):
    noise = np.random.default_rng(1).integers(0, 256, (64, 64, 3), np.uint8)
    PIL.Image.fromarray(noise.repeat(16, 0).repeat(16, 1)).save(tmp_path / "noise.png")
    written, write = [], GpuTexture.write

    def write_slowly(*arguments):
        written.append(game.scene.time)
        time.sleep(2 * streaming.BUDGET_SECONDS)
        write(*arguments)

    with playing(flat_scene(), tmp_path) as game:
        monkeypatch.setattr(streaming, "MAX_BUDGETS", 1)
        monkeypatch.setattr(GpuTexture, "write", write_slowly)
        game.scene.add(quad(material=textured("noise.png")))
        until(lambda: frame(game).any())
        assert_close(frame(game, 64) / 255, noise / 255, 1)
    assert len(set(written)) == len(written) >= 4 * 1024**2 / streaming.STEP_BYTES


def test_what_has_waited_for_a_program_joins_within_the_budget(compiler, monkeypatch):
    with playing(flat_scene()) as game:
        game.scene.add(quad("red"))
        assert colour(game) == BLACK
        compiler.opened.set()
        until(lambda: not game.renderer.geometry.passes.programs.busy)
        with monkeypatch.context() as patch:
            patch.setattr(streaming, "BUDGET_SECONDS", 0)
            assert colour(game) == BLACK
        until(lambda: colour(game) == RED)


def test_a_large_model_arrives_whole_and_then_gains_levels_of_detail(tmp_path):
    x, y = np.indices((121, 121)).reshape(2, -1) / 60 - 1
    corners = np.arange(1, 121 * 121 + 1).reshape(121, 121)[:-1, :-1].ravel()
    lines = [f"v {a} {b} 0" for a, b in zip(x, y, strict=True)]
    lines += (f"f {n} {n + 121} {n + 122} {n + 1}" for n in corners)
    (tmp_path / "grid.obj").write_text("\n".join(lines), "utf-8")
    with playing(flat_scene(), tmp_path) as game:
        game.scene.add(quad("blue", source="grid.obj", scale=1))
        until(lambda: frame(game).any())
        until(lambda: (frame(game) == BLUE).all() and game.stats.triangles < 28_800)
        assert (frame(game) == BLUE).all()


def test_mipmaps_are_averaged_in_linear_light():
    pixels = np.random.default_rng(2).integers(0, 256, (1, 6, 4, 4), np.uint8)
    blocks = (pixels / 255).reshape(3, 2, 2, 2, 4)
    first, *rest = smaller_levels(pixels, srgb=True)
    assert_close(first[0, ..., :3] / 255, to_display(to_linear(blocks).mean((1, 3)))[..., :3], 0.6)
    assert_close(first[0, ..., 3] / 255, blocks.mean((1, 3))[..., 3], 0.6)
    assert [level.shape for level in rest] == [(1, 1, 1, 4)]


def lit_scene():
    floor = fl.Mesh(source="builtin:quad", scale=2, color=(0.8, 0.8, 0.8))
    block = fl.Mesh(source="builtin:cube", z=0.5, scale=0.3)
    return flat_scene(floor, block, fl.Light("point", z=2, x=1), pipeline="forward")


def add_features(scene):
    for number in range(17):
        scene.add(fl.Light("point", position=(number / 8 - 1, 0.8, 0.2), range=0.4))
    scene.fog = {"mode": "linear", "color": "blue", "start": 0, "end": 20}


@pytest.fixture(scope="module")
def with_features():
    add_features(scene := lit_scene())
    with fl.Engine(scene) as game:
        return game.render(16, 16)[..., :3]


def test_the_last_programs_draw_until_those_for_new_features_are_compiled(compiler, with_features):
    with playing(lit_scene()) as game:
        before, _ = frame(game), compiler.on_main.clear()
        add_features(game.scene)
        for _ in range(3):
            assert np.array_equal(frame(game)[10:], before[10:])
        compiler.opened.set()
        until(lambda: np.array_equal(frame(game), with_features))
        assert compiler.on_main == []
        assert game.renderer.device.error() == 0


def test_a_gpu_has_programs_for_every_feature_ready_beforehand(compiler, with_features):
    compiler.opened.set()
    with playing(lit_scene()) as game:
        game.renderer.device.software = False
        for _ in range(10):
            frame(game)
            until(lambda: not game.renderer.passes.programs.busy)
        compiler.opened.clear()
        compiler.on_main.clear()
        add_features(game.scene)
        assert_close(frame(game) / 255, with_features / 255, 1)
        game.scene.fog = None
        assert_close(frame(game)[10:, :, 2] / 255, frame(game)[10:, :, 0] / 255, 1)
        assert compiler.on_main == []
        compiler.opened.set()


def test_a_gpu_has_the_programs_for_picks_and_clicks_ready_beforehand(compiler):
    compiler.opened.set()
    sprite = fl.Sprite3D(fl.Image.from_array(np.full((100, 100), 255)), z=1)
    with playing(flat_scene(quad(), sprite)) as game:
        sprite.event("click").add((clicked := []).append)
        game.renderer.device.software = False
        for _ in range(20):
            frame(game)
            until(lambda: not game.renderer.passes.programs.busy)
        compiler.on_main.clear()
        game.input.click(640, 360)
        game.step(2)
        assert game.pick(640, 360) == sprite and [hit.entity for hit in clicked] == [sprite]
        assert compiler.on_main == []


def test_a_pick_compiles_nothing_for_the_meshes_elsewhere(compiler):
    compiler.opened.set()
    cutout = fl.Material(texture=fl.Image.from_array(np.ones((2, 2))), blend="cutout")
    middle, aside = quad(scale=0.2), quad(x=0.8, scale=0.2, material=cutout)
    with playing(flat_scene(middle, aside), size=(16, 16)) as game:
        compiler.on_main.clear()
        assert game.pick(8, 8) == middle and len(compiler.on_main) == 1
        assert game.pick(*game.scene.camera.project(aside.position)[:2]) == aside
        assert len(compiler.on_main) == 2


@pytest.mark.parametrize("row", [3, 0xFFFFFF])
def test_a_pixel_that_names_no_entity_picks_nothing(monkeypatch, row):
    with playing(flat_scene(quad())) as game:
        game.scene.add(quad()).destroy()
        pixel = np.frombuffer(row.to_bytes(4, "little"), np.uint8).reshape(1, 1, 4)
        monkeypatch.setattr(game.renderer.device, "read", lambda *_: pixel)
        assert game.pick(640, 360) is None


@pytest.mark.parametrize("seed", range(2))
def test_after_any_changes_the_picture_becomes_that_of_a_headless_run(tmp_path, seed):
    for name, color in {"red.png": RED, "green.png": GREEN, "blue.png": BLUE}.items():
        picture(tmp_path, name, color, 200)
    for name in "a.obj", "b.obj":
        (tmp_path / name).write_text(SQUARE, "utf-8")
    sources = "a.obj", "b.obj", "builtin:cube"
    materials = None, fl.Material(color="orange"), textured("red.png"), textured("green.png")

    def run(game, step):
        random, scene, picks = Random(seed), game.scene, []
        things = [scene.add(fl.Mesh(x=x / 2, scale=0.2)) for x in (-1, 0, 1)]
        changes = (
            lambda: setattr(random.choice(things), "source", random.choice(sources)),
            lambda: setattr(random.choice(things), "material", random.choice(materials)),
            lambda: setattr(random.choice(things), "color", (1, 1, 1, random.choice((0.5, 1)))),
            lambda: setattr(scene, "sky", random.choice((None, "blue.png", "red.png"))),
            lambda: scene.add(fl.Light("point", z=2, intensity=0.2, shadows=random.random() < 0.2)),
            lambda: picks.extend(getattr(game.pick(x, 360), "x", None) for x in (460, 640, 820)),
            game.reload,
        )
        for _ in range(40):
            random.choice(changes)()
            if random.random() < 0.6:
                step()
        return picks

    with fl.Engine(flat_scene(), assets=tmp_path) as game:
        picked = run(game, game.step)
        wanted = game.render(16, 16)[..., :3]
    with playing(flat_scene(), tmp_path) as game:
        game.renderer.device.software = seed % 2 == 0
        assert picked and run(game, lambda: frame(game)) == picked
        until(lambda: np.array_equal(frame(game), wanted))
        assert game.diagnostics == [] and game.renderer.device.error() == 0


def test_collections_in_play_leave_out_what_a_scene_began_with_until_it_ends():
    with playing(flat_scene()) as game:
        game.load(flat_scene(quad()))
        frame(game)
        assert len(gc.get_objects()) < gc.get_freeze_count() / 20
        first = weakref.ref(game.scene.world)
        game.load(flat_scene())
        frame(game)
        assert first() is None and len(gc.get_objects()) < gc.get_freeze_count() / 20
    assert len(gc.get_objects()) > gc.get_freeze_count() * 20


def test_what_the_program_has_frozen_stays_so_and_nothing_joins_it():
    gc.collect()
    gc.freeze()
    try:
        frozen = gc.get_freeze_count()
        with playing(flat_scene()) as game:
            game.load(flat_scene(quad()))
            frame(game)
            second = weakref.ref(game.scene.world)
            game.load(flat_scene())
            frame(game)
            assert second() is None
        assert frozen * 0.9 < gc.get_freeze_count() <= frozen
    finally:
        gc.unfreeze()


def test_switching_scenes_leaves_no_gl_objects_behind():
    counts = []
    with playing(flat_scene()) as game:
        for shade in range(6):
            image = fl.Image.from_array(np.full((2, 2), shade))
            game.load(flat_scene(quad(material=fl.Material(texture=image)), fl.Sprite3D(image)))
            frame(game)
            frame(game)
            counts.append(len(game.renderer.device.objects))
    assert counts[-1] == counts[2]


def test_a_preloaded_tiled_map_is_read_by_a_worker(tmp_path, disk):
    disk.opened.set()
    layer = '<layer width="1" height="1"><data encoding="csv">0</data></layer>'
    text = f'<map width="1" height="1" tilewidth="8" tileheight="8">{layer}</map>'
    (tmp_path / "level.tmx").write_text(text, "utf-8")
    with playing(flat_scene(), tmp_path) as game:
        disk.on_main.clear()
        loading = game.scene.preload("level.tmx")
        until(lambda: frame(game) is not None and loading.done)
        game.scene.add(fl.TileMap("level.tmx"))
        frame(game)
        assert disk.on_main == [] and game.diagnostics == []


def test_an_edit_reaches_the_objects_that_collections_leave_out(tmp_path):
    script = """
        import footlight as fl

        class Gun:
            def power(self):
                return {}

        class Tank(fl.Object):
            def on_start(self):
                self.gun = Gun()
    """
    scene = "entities: [{name: Tank, transform: {}, scripts: [{path: tank.py}]}]"
    write(tmp_path, {"tank.py": script.format(1), "main.scene.yaml": scene})
    with playing(tmp_path / "main.scene.yaml") as game:
        write(tmp_path, {"tank.py": script.format(22)})
        assert game.reload() and game.scene.find("Tank").gun.power() == 22


def test_translucent_things_keep_their_sorted_order_until_peeling_is_compiled(compiler):
    red = quad((1, 0, 0, 0.5), rotation=(0, 30, 0))
    blue = quad((0, 0, 1, 0.5), rotation=(0, -30, 0), position=(0, 0, 3))
    with playing(flat_scene(red, blue, pipeline="forward")) as game:
        blue.position = (0, 0, 0.01)
        compiler.on_main.clear()
        for _ in range(3):
            assert_close(frame(game)[8, 4] / 255, to_display((0.25, 0, 0.5)))
        compiler.opened.set()
        eventually(lambda: frame(game)[8, 4, 0] > 150)
        assert_close(frame(game)[8, [4, 12]] / 255, to_display([(0.5, 0, 0.25), (0.25, 0, 0.5)]))
        assert compiler.on_main == []


def test_the_first_glass_compiles_nothing_on_the_games_thread(compiler):
    def add_glass(scene):
        glass = fl.Material(transmission=1, roughness=0)
        return scene.add(fl.Mesh("builtin:sphere", z=2, material=glass))

    compiler.opened.set()
    add_glass(whole := lit_scene())
    with fl.Engine(whole) as game:
        wanted = game.render(16, 16)[..., :3]
    with playing(lit_scene()) as game:
        compiler.on_main.clear()
        add_glass(game.scene)
        until(lambda: np.array_equal(frame(game), wanted))
        assert compiler.on_main == []


@pytest.mark.parametrize(("frame", "budget"), [(1 / 60, 0.002), (1, 0.04), (60, 0.1)])
@pytest.mark.parametrize("loading", [False, True])
def test_a_slow_frame_has_a_larger_budget_unless_it_was_loading(
    monkeypatch, frame, budget, loading
):
    clock, budget = [0.0], streaming.BUDGET_SECONDS if loading else budget
    monkeypatch.setattr(streaming, "perf_counter", lambda: clock[0])
    work = streaming.Streaming(None)
    work.begin_frame(not loading)
    clock[0] = frame
    work.begin_frame(True)
    with work.deferred():
        clock[0] += 0.99 * budget
        assert work.has_time
        clock[0] += 0.02 * budget
        assert not work.has_time
