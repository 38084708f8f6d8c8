"""CPU for a frame of the voxel example in which a block beside the player is dug or placed."""

import gc
import statistics
import sys
from itertools import product
from pathlib import Path

from measuring import cpu_seconds, steady, verdict

import footlight as fl

FRAME_MS = 1000 / 60


def main() -> bool:
    with fl.Engine(Path(__file__).parent.parent / "examples/voxel", seed=1) as game:
        world, player = game.scene.find("World"), game.scene.find("Player")

        def frame(*edit: object) -> float:
            def work() -> None:
                if edit:
                    world.set_block(*edit)
                game.step()
                game.draw(320, 180)

            return 1000 * cpu_seconds(work)

        player.position = 66.5, world.blocks[66, :, 66].nonzero()[0][-1] + 3, 66.5
        idle = [frame() for _ in range(120)][60:]
        gc.collect()  # As a game in a window does once it has loaded.
        edits = [
            frame((x, world.blocks[x, :, z].nonzero()[0][-1] + kind, z), kind)
            for x, z, kind in product(range(64, 72), range(64, 72), (0, 1))
        ]
    print(f"no edit: {statistics.median(idle):.1f} ms")
    text = f"an edit: {statistics.median(edits):.1f} ms, and at most {max(edits):.1f} ms"
    return verdict(text, statistics.median(edits) < FRAME_MS)


if __name__ == "__main__":
    steady()
    sys.exit(not main())
