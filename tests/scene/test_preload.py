"""`scene.preload`: headless, in real time, and in recordings."""

import subprocess
import sys
from contextlib import closing

import pytest
from render.test_streaming import GREEN, SQUARE, colour, frame, picture, playing, until
from saved_games import save_and_load

import footlight as fl
from footlight.app.play import Options, play
from footlight.app.recording import Recorder, read_recording
from footlight.assets.library import Library
from footlight.gpu.textures import GpuTexture
from footlight.render import programs, sky
from footlight.render.meshes import GpuMesh
from footlight.render.textures import TextureCache

from support import faults, flat_scene, write

FILES = {
    "square.obj": SQUARE,
    "sign.prefab.yaml": """
        entities:
        - transform: {}
          mesh: {source: square.obj, material: {texture: green.png, shading: unlit}}
    """,
    "level.scene.yaml": """
        environment: {sky: sky.png, fog: {mode: linear, start: 50}}
        entities:
        - {transform: {position: [0, 0, 5]}, camera: {size: 2, pipeline: classic}}
        - {transform: {}, prefab: sign.prefab.yaml}
    """,
    "main.scene.yaml": "entities: [{name: Bar, transform: {}, scripts: [{path: bar.py}]}]",
    "bar.py": """
        import footlight as fl

        class Bar(fl.Object):
            async def on_start(self):
                self.loading = self.scene.preload("level.scene.yaml")
                await self.loading
                self.y = self.scene.time

            def on_update(self, dt):
                self.x += self.loading.progress
    """,
}
NAMED = {"level.scene.yaml", "sign.prefab.yaml", "square.obj", "green.png", "sky.png"}


@pytest.fixture
def folder(tmp_path):
    picture(tmp_path, "green.png", GREEN, 300)
    picture(tmp_path, "sky.png", (0, 0, 99), 300)
    return write(tmp_path, FILES)


def calls(monkeypatch, owner, name):
    made, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a: made.append(a[1]) or function(*a))
    return made


def test_without_a_window_it_is_done_in_the_next_frame(folder, monkeypatch):
    with fl.Engine(fl.Scene(), root=folder) as game:
        read, loading = calls(monkeypatch, Library, "read"), game.scene.preload("level.scene.yaml")
        assert (loading.progress, loading.done) == (0, False)
        game.step()
        assert (loading.progress, loading.done) == (1, True)
        assert {file.name for file in read} >= NAMED


def test_a_preloaded_prefab_is_drawn_at_once_with_nothing_left_to_do(folder, monkeypatch):
    with playing(flat_scene(), folder) as game:
        loading, seen = game.scene.preload(["sign.prefab.yaml"]), []
        until(lambda: frame(game).any() or seen.append(loading.progress) or loading.done)
        assert seen == sorted(seen) and seen[0] < 1 == seen[-1]
        game.reload()
        work = (
            (Library, "read"),
            (GpuTexture, "__init__"),
            (GpuMesh, "__init__"),
            (programs, "link"),
        )
        done = [calls(monkeypatch, *each) for each in work]
        monkeypatch.setattr("footlight.render.streaming.BUDGET_SECONDS", 60)
        game.scene.instantiate("sign.prefab.yaml")
        assert colour(game) == GREEN
        assert done == [[]] * 4


def test_a_preloaded_scene_has_the_programs_for_its_own_fog_and_sky(folder, monkeypatch):
    with playing(flat_scene(), folder) as game:
        loading = game.scene.preload("level.scene.yaml")
        until(lambda: frame(game).any() or loading.done)
        work = (TextureCache, "_decoded"), (GpuMesh, "__init__"), (programs, "_link_first")
        done = [calls(monkeypatch, *each) for each in (*work, (sky, "prefilter"))]
        game.load("level.scene.yaml")
        assert colour(game) == GREEN
        assert done == [[]] * 4


def test_assets_are_kept_through_the_next_scene_or_until_released(folder, monkeypatch):
    def is_kept(name):
        game.step()
        game.library.collect()
        read.clear()
        game.library.peek(fl.Image, name)
        return not read

    with fl.Engine(fl.Scene(), root=folder) as game:
        read = calls(monkeypatch, Library, "read")
        game.scene.preload("green.png")
        sky = game.scene.preload("sky.png")
        game.step()
        game.load(fl.Scene())
        assert is_kept("green.png") and is_kept("sky.png")
        sky.release()
        assert not is_kept("sky.png")
        game.load(fl.Scene())
        assert not is_kept("green.png")


def test_a_missing_name_is_reported_at_its_line_and_ends_the_wait(folder):
    write(folder, {"bar.py": FILES["bar.py"].replace("level.scene", "levl.scene")})
    with fl.Engine(folder, on_diagnostic=None) as game:
        game.step(2)
        assert game.scene.find("Bar").y > 0
        assert faults(game) == [(str(folder / "bar.py"), 5, "missing-asset")]
        assert game.diagnostics[0].fix == "did you mean 'level.scene.yaml'?"


def test_a_replay_has_the_progress_of_the_recorded_run(folder):
    log = folder / "run.log"
    with fl.Engine(folder) as game, closing(Recorder(log, 0, (16, 16))) as recorder:
        game.library.workers.real_time = True
        game.stepped.add(recorder)
        bar = game.scene.find("Bar")
        until(lambda: frame(game) is None or bar.y)
        ended, frames = bar.position, game.runtime.frame
    assert frames > 3
    with fl.Engine(folder) as game:
        play(game, Options(headless=True, replay=read_recording(log)))
        assert game.scene.find("Bar").position == ended


def test_a_game_saved_while_it_waits_goes_on(folder):
    with fl.Engine(folder) as game:
        scene = save_and_load(game)
        game.step(2)
        assert scene.find("Bar").y > 0 and scene.find("Bar").x == 2


def test_a_missing_files_fault_goes_when_it_is_made(tmp_path):
    with fl.Engine(root=tmp_path, on_diagnostic=None) as game:
        game.scene.preload("late.obj")
        game.step()
        assert len(game.diagnostics) == 1
        (tmp_path / "late.obj").write_text("v 0 0 0\n")
        game.reload()
        assert game.diagnostics == []


@pytest.mark.parametrize("names", [["all.prefab.yaml"], ["parts.prefab.yaml", "idle.lua"]])
def test_it_imports_the_libraries_of_bodies_text_and_lua(tmp_path, names):
    program = f"""
        import sys, time
        import footlight as fl
        from footlight.gpu.context import headless_context

        with fl.Engine(fl.Scene()) as game:
            game.context = headless_context()
            loading = game.scene.preload({names})
            while not loading.done:
                game.step()
                time.sleep(0.01)
            before = set(sys.modules)
            game.scene.instantiate("all.prefab.yaml")
            game.step(2)
            print(sorted(set(sys.modules) - before), game.diagnostics)
    """
    parts = """
        entities:
        - {transform: {}, mesh: {}, body: dynamic}
        - {transform: {}, mesh: {}, body2d: dynamic}
        - {text: "Größe, élan"}
    """
    whole = "entities: [{transform: {}, prefab: parts.prefab.yaml, scripts: [{path: idle.lua}]}]"
    files = {"parts.prefab.yaml": parts, "all.prefab.yaml": whole, "idle.lua": "return {}"}
    write(tmp_path, {**files, "main.py": program})
    done = subprocess.run([sys.executable, tmp_path / "main.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[] []\n", "")
