"""What the editor's panels cost per frame, with 100 entities and with 10,000.

    python benchmarks/editor.py        # needs a display; without one, put xvfb-run before it

The figure is the main thread's CPU time in laying out all panels, less the drawing of the scene
itself: the median over interleaved rounds of each round's mean. Exits with 1 if a ratio exceeds 2.
"""

import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from measuring import steady, verdict

from footlight.editor import commands, sections
from footlight.editor.session import Editor
from footlight.editor.window.app import App
from footlight.engine.engine import Engine

COUNTS = 100, 10_000
ROUNDS, FRAMES = 5, 40
spent = defaultdict(float)


def timed(owner, name, account):
    function = getattr(owner, name)

    def timing(*arguments):
        start = time.thread_time()
        function(*arguments)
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


def main():
    steady()
    timed(Engine, "submit", "scene")
    costs, whole = defaultdict(list), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for count in COUNTS:
            (Path(folder) / f"{count}.scene.yaml").write_text(scene_text(count))
        with Editor(Path(folder)) as editor, closing(App(editor, (1280, 800))) as app:
            timed(app.workspace, "draw", "workspace")
            app.run(20)
            for count in COUNTS * ROUNDS:
                for name, command in ("open", editor.open), ("save", editor.save):
                    start = time.thread_time()
                    command(Path(f"{count}.scene.yaml"))
                    whole[name, count].append(time.thread_time() - start)
                    commands.rename(editor, 2, f"{editor.tree.name(2)}x")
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
    print(f"{'ms':<10}{COUNTS[0]:>10,}{COUNTS[1]:>10,}{'ratio':>8}")
    ratios = {}
    for table in costs, whole:
        for name in dict.fromkeys(name for name, _ in table):
            small, large = (statistics.median(table[name, count]) * 1000 for count in COUNTS)
            ratios[name] = large / small
            print(f"{name:<10}{small:>10.2f}{large:>10.2f}{ratios[name]:>8.2f}")
    worst = max(ratios[name] for name, _ in costs)
    return not verdict(f"panels: {worst:.2f} times, target at most 2", worst <= 2)


if __name__ == "__main__":
    sys.exit(main())
