"""What the editor's panels cost per frame, with 100 entities and with 10,000.

    python benchmarks/editor.py        # needs a display; without one, put xvfb-run before it

The figure is the main thread's CPU time in laying out all panels, less the drawing of the scene
itself: the median over interleaved rounds of each round's mean. Exits with 1 if a ratio exceeds 2,
or if any frame of a gizmo drag with all entities selected costs over 10 times an idle one.
"""

import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from imgui_bundle import imgui
from imgui_bundle.imguizmo import im_guizmo
from measuring import cpu_seconds, steady, verdict

from footlight.editor import commands, sections
from footlight.editor.session import Editor
from footlight.editor.window.app import App
from footlight.editor.window.gizmo import TOOLS
from footlight.engine.engine import Engine

COUNTS = 100, 10_000
ROUNDS, FRAMES = 5, 40
spent = defaultdict(float)


def timed(owner, name, account):
    function = getattr(owner, name)

    def timing(*arguments, **keywords):
        start = time.thread_time()
        function(*arguments, **keywords)
        spent[account] += time.thread_time() - start

    setattr(owner, name, timing)


def scene_text(count):
    # All are at the top of the tree, so that Structure lists every one.
    entities = (
        f"  - {{name: Cube {n}, id: {n}, mesh: {{}},"
        f" transform: {{position: [{n % 100}, 0, {n // 100}]}}}}\n"
        for n in range(2, count + 1)
    )
    return "entities:\n  - {id: 1, camera: {pipeline: classic}}\n" + "".join(entities)


def idle(editor, frame):
    pass


def selecting(editor, frame):
    editor.select([2 + frame * 7919 % (len(editor.tree) - 1)])


def dragging(editor, frame):
    sections.change(editor, sections.Part("transform"), "position", (frame, 0, 0), merge="drag")


def playing(editor, frame):
    editor.play()


def gizmo_drag(app, tool):
    """Drag the gizmo as a mouse would. Return the seconds of each frame, release and undo."""
    editor, viewport, io = app.editor, app.workspace.viewport, imgui.get_io()
    editor.select(range(2, len(editor.tree) + 1))
    viewport.gizmo.tool = tool
    app.run(3)
    viewport.frame(editor.selection[-1:])
    app.run(3)
    x, y = viewport.corner + viewport.area.size / 2

    def frame(right, down):
        io.add_mouse_pos_event(x + right, y + down)
        spent.clear()
        app.frame()
        return spent["workspace"] + spent["commands"] - spent["scene"]

    reach = next(n for n in range(120, -1, -2) if frame(n, 0) and im_guizmo.is_over())
    io.add_mouse_button_event(0, True)
    frames = [frame(reach + n, 2 * n) for n in range(FRAMES)]
    steps = len(editor.history.done)
    io.add_mouse_button_event(0, False)
    # Properties reads the selection again in the frame after.
    release = sum(frame(reach + FRAMES - 1, 2 * FRAMES - 2) for _ in range(2))
    assert [step.name for step in editor.history.done[steps:]] == [tool]
    return frames, release, cpu_seconds(editor.undo)


def main():
    steady()
    timed(Engine, "submit", "scene")
    costs, whole, drags = defaultdict(list), defaultdict(list), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for count in COUNTS:
            (Path(folder) / f"{count}.scene.yaml").write_text(scene_text(count))
        with Editor(Path(folder)) as editor, closing(App(editor, (1280, 800))) as app:
            timed(app.workspace, "draw", "workspace")
            timed(app.shell, "run_deferred", "commands")
            app.run(20)
            for count in COUNTS * ROUNDS:
                for name, command in ("open", editor.open), ("save", editor.save):
                    start = time.thread_time()
                    command(Path(f"{count}.scene.yaml"))
                    whole[name, count].append(time.thread_time() - start)
                    commands.rename(editor, 2, f"{editor.tree.name(2)}x")
                for tool in TOOLS:
                    frames, release, undo = gizmo_drag(app, tool)
                    drags[tool, count].append(statistics.mean(frames))
                    drags[f"{tool}, worst", count].append(max(frames))
                    whole[f"{tool}, release", count].append(release)
                    whole[f"{tool}, undo", count].append(undo)
                editor.select([50])
                for activity in idle, selecting, dragging, playing:
                    for frame in range(-3, FRAMES):
                        if frame == 0:
                            spent.clear()
                        activity(editor, frame)
                        app.frame()
                    costs[activity.__name__, count].append(
                        (spent["workspace"] - spent["scene"]) / FRAMES
                    )
    print(f"{'ms':<16}{COUNTS[0]:>10,}{COUNTS[1]:>10,}{'ratio':>8}")
    ratios = {}
    for table in costs, drags, whole:
        for name in dict.fromkeys(name for name, _ in table):
            small, large = (statistics.median(table[name, count]) * 1000 for count in COUNTS)
            ratios[name] = large / small
            print(f"{name:<16}{small:>10.2f}{large:>10.2f}{ratios[name]:>8.2f}")
    worst = max(ratios[name] for name, _ in costs)
    slowest = max(map(statistics.median, drags.values()))
    drag = slowest / statistics.median(costs["idle", COUNTS[1]])
    met = [
        verdict(f"panels: {worst:.2f} times, target at most 2", worst <= 2),
        verdict(f"a drag's worst frame: {drag:.1f} idle ones, target at most 10", drag <= 10),
    ]
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
