"""What a frame of a brush stroke costs on a terrain of 2048 × 2048 cells, all sculpted already.

    python benchmarks/brushes.py       # needs a display; without one, put xvfb-run before it

The mouse drags a brush with a radius of 16 cells, at 60 frames a second. The figures are the main
thread's CPU time in the panels and the stroke's commands, less the drawing of the scene, and beside
that the rebuilding of the chunks. Exits with 1 if a stroke's frames cost over 5 times idle ones.
"""

import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from editor import spent, timed
from imgui_bundle import imgui
from measuring import steady, verdict

from footlight import Vec3
from footlight.editor.brushes.terrain import EditedTerrain
from footlight.editor.handles import set_data
from footlight.editor.session import Editor
from footlight.editor.window.app import App
from footlight.engine.engine import Engine
from footlight.terrain.noise import fractal_noise
from footlight.terrain.system import TerrainSystem

SIDE, RADIUS, ROUNDS, FRAMES, LIMIT = 2048, 16, 3, 60, 5
SCENE = f"""
entities:
  - {{id: 1, transform: {{}}, terrain: {{heights: heights.npy, size: [{SIDE}, 200, {SIDE}]}}}}
  - {{id: 2, transform: {{}}, camera: {{pipeline: classic}}}}
"""
mouse = {"at": (0, 0), "down": False}


def script_the_mouse():
    new_frame = imgui.new_frame

    def scripted():
        io = imgui.get_io()
        io.clear_events_queue()
        io.add_mouse_pos_event(*mouse["at"])
        io.add_mouse_button_event(0, mouse["down"])
        io.delta_time, io.config_input_trickle_event_queue = 1 / 60, False
        new_frame()

    imgui.new_frame = scripted


def sculpt_everywhere(editor):
    ground, waves = EditedTerrain(editor, 1).ground, np.sin(np.arange(SIDE + 1) / 20)
    heights = ground.heights + np.outer(waves, waves) * 4 / 200
    patches = ground.with_heights(np.s_[0 : SIDE + 1, 0 : SIDE + 1], heights, exponent=-17)
    set_data(editor, "Sculpt", 1, "terrain", {"sculpted": patches}, None)


def frames(app, mode):
    """Yield each frame's cost, and that of its chunks."""
    viewport, steps = app.workspace.viewport, len(app.editor.history.done)
    viewport.gizmo.suspended = mode != "idle"
    viewport.brushes.chosen = "Paint" if mode == "paint" else "Sculpt"
    tool = viewport.brushes.brushes[viewport.brushes.chosen]
    tool.radius, tool.brush = RADIUS, replace(tool.brush, mode=mode.replace("idle", "raise"))
    middle = viewport.area.corner + viewport.area.size * 0.6
    for frame in range(-3, FRAMES + 1):
        mouse["at"] = middle.x + 2 * frame, middle.y + frame % 30
        mouse["down"] = mode != "idle" and 0 <= frame < FRAMES
        spent.clear()
        app.frame()
        if frame >= 0:
            yield spent["panels"] - spent["scene"], spent["chunks"]
    assert len(app.editor.history.done) == steps + (mode != "idle")


def seconds(function):
    start = time.thread_time()
    function()
    return time.thread_time() - start


def main():
    steady()
    timed(Engine, "submit", "scene")
    timed(TerrainSystem, "prepare", "chunks")
    script_the_mouse()
    costs = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "heights.npy", np.pad(fractal_noise(SIDE, 3, 2, seed=1), (0, 1), "wrap"))
        (scene := folder / "main.scene.yaml").write_text(SCENE)
        with Editor(folder) as editor, closing(App(editor, (1280, 800))) as app:
            timed(app.workspace, "draw", "panels")
            timed(app.shell, "run_deferred", "panels")
            sculpt_everywhere(editor)
            editor.select([1])
            app.run(5)
            camera, land = app.workspace.viewport.camera, editor.engine.scene.by_id(1)
            camera.pivot, camera.distance, camera.pitch = Vec3(0, land.height_at(0, 0), 0), 150, -45
            app.run(20)
            for mode in ["idle", "raise", "smooth", "flatten", "paint"] * ROUNDS:
                costs[mode] += frames(app, mode)
            saving = seconds(editor.save)
        opening = seconds(lambda: Editor(folder).close())
        print(
            f"{scene.stat().st_size / 1e6:.1f} MB; saving {saving:.2f} s, opening {opening:.2f} s"
        )
    idle, worst = statistics.median(cost for cost, _ in costs["idle"]), 0
    print(f"{'ms':<10}{'median':>8}{'99%':>8}{'ratio':>8}{'chunks':>8}")
    for mode, pairs in costs.items():
        own, chunks = np.transpose(pairs) * 1000
        high = np.percentile(own, 99)
        worst = max(worst, ratio := high / 1000 / idle)
        print(f"{mode:<10}{np.median(own):>8.2f}{high:>8.2f}{ratio:>8.2f}{chunks.mean():>8.2f}")
    return not verdict(f"a stroke: {worst:.2f} times, target at most {LIMIT}", worst <= LIMIT)


if __name__ == "__main__":
    sys.exit(main())
