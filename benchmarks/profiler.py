"""What the profiler adds to a frame's CPU time: measuring, writing a trace, and its panel.

python benchmarks/profiler.py
"""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from measuring import cpu_seconds, interleaved, steady

import footlight as fl
from footlight.profiling import painter

SIZE = 1280, 720
LANTERNS = Path(__file__).parent.parent / "examples/lanterns/level.scene.yaml"


class Mover(fl.Mesh):
    def on_update(self, dt):
        self.x += dt


class Riser(fl.Mesh):
    def on_update(self, dt):
        self.y += dt


def scripts(*classes):
    scene = fl.Scene()
    for number in range(2000):
        scene.add(classes[number % len(classes)]())
    return scene


SCENES = {
    "Lanterns": lambda: LANTERNS,
    "2,000 scripts of one class": lambda: scripts(Mover),
    "2,000 of two, alternating": lambda: scripts(Mover, Riser),
}


def frame_of(game):
    return lambda: (game.step(), game.draw(*SIZE))


def panel_seconds(game):
    """Return the time to draw the panel's graph anew, and all of it."""
    panel = painter.PanelPainter(game.renderer)
    times = []
    game.renderer.device.software = False
    for painter.GRAPH_SECONDS, painter.TEXT_SECONDS in (0, 0), (0, 0), (0, 60):
        times.append(cpu_seconds(lambda: panel.paint(game.scene.profile, SIZE, 1), 50))
    return times[2], times[1]


def measure(name, folder):
    with ExitStack() as stack:
        games = [stack.enter_context(fl.Engine(SCENES[name]())) for _ in range(3)]
        games[1].scene.profile.enabled = True
        stack.enter_context(games[2].scene.profile.trace(path := folder / "trace.json"))
        off, on, traced = (s * 1e3 for s in interleaved([*map(frame_of, games)], 21, 10))
        # Between a game's frames the other games run, which its profile counts as `other`.
        # A profile is in real time, so the lower quartile leaves out what other programs add.
        frames = games[1].scene.profile.frames
        reported = sorted(f.cpu_seconds - f.engine["other"] for f in frames)[len(frames) // 4] * 1e3
        graph, whole = (s * 1e3 for s in panel_seconds(games[1]))
        print(
            f"{name:27} off {off:.2f} ms, reported as {reported:.2f}; "
            f"measuring +{on - off:.2f}; tracing +{traced - off:.2f}, "
            f"{path.stat().st_size / games[2].runtime.frame / 1000:.1f} kB a frame; "
            f"panel {graph:.2f}, with new text {whole:.2f}"
        )


if __name__ == "__main__":
    steady()
    with tempfile.TemporaryDirectory() as temporary:
        for scene in SCENES:
            measure(scene, Path(temporary))
