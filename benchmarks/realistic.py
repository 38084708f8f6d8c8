"""What `realistic` adds to the CPU of a frame of Lanterns, with the no-op driver."""

import math
import sys
from pathlib import Path

from measuring import interleaved, steady, verdict

import footlight as fl

LANTERNS = Path(__file__).parent.parent / "examples" / "lanterns"
TARGET = 4 / 3


def playing(scene, pipeline):
    """Return a function that runs a frame in which the player runs in circles."""
    game = fl.Engine(LANTERNS / f"{scene}.scene.yaml")
    game.pipeline = pipeline

    def frame():
        game.input.hold("move", (math.sin(game.scene.time), math.cos(game.scene.time)))
        game.step()
        game.draw(320, 180)

    for _ in range(60):
        frame()
    return frame


def measure(scene):
    forward, realistic = interleaved([playing(scene, "forward"), playing(scene, "realistic")], 21)
    figures = f"{forward * 1e3:.2f} ms in forward, {realistic * 1e3:.2f} in realistic"
    return verdict(
        f"{scene}: {figures}, {realistic / forward:.2f} times", realistic < forward * TARGET
    )


if __name__ == "__main__":
    steady()
    sys.exit(not all([measure("level"), measure("menu")]))
