"""The CPU time of a frame (`step` and `draw`) with a large tile map, many sprites or many texts."""

import sys
from collections.abc import Callable

import numpy as np
from measuring import cpu_seconds, interleaved, steady, verdict

import footlight as fl

CHASE_MS = 9.0
"""Panda3D's frame in the `chase` workload of play_entities.py."""
RANDOM = np.random.default_rng(0)
ATLAS = fl.Image.from_array(RANDOM.integers(0, 256, (128, 128, 3)))
Frame = Callable[[], None]


def started(scene: fl.Scene, change: Callable[[], object], size=(320, 180)) -> Frame:
    game = fl.Engine(scene)

    def frame() -> None:
        change()
        game.step()
        game.draw(*size)

    return frame


def staged(height: int = 180, **camera) -> fl.Scene:
    scene = fl.Scene(background="black")
    scene.add(fl.Camera(pipeline="classic", camera2d=fl.Camera2D(height=height, **camera)))
    return scene


def tile_map(size=(320, 180), *, digging=False, running=False) -> Frame:
    """Every cell has a tile. The camera follows an object at 12 cells a second."""
    tiles = RANDOM.integers(1, 64, (1000, 1000))
    tiles[500:] = 0
    body = fl.Body2D("character", size=(1, 1)) if running else None
    hero = fl.Object(position=(20, -499.5, 0), body2d=body)
    scene = staged(size[1], target=hero)
    level = scene.add(fl.TileMap(tiles, tileset=ATLAS, solid=[0] * running))
    scene.add(hero)

    def change() -> None:
        if running:
            hero.body2d.walk(12)
        else:
            hero.x += 0.2
        if digging:
            level.set_tile(int(hero.x), 502, int(RANDOM.integers(0, 2)))

    return started(scene, change, size)


def whole_map() -> Frame:
    scene = fl.Scene(background="black")
    scene.add(fl.TileMap(RANDOM.integers(0, 64, (1000, 1000)), tileset=ATLAS))
    camera = scene.add(fl.Camera(position=(500, -500, 10), size=1000, pipeline="classic"))
    return started(scene, lambda: setattr(camera, "x", camera.x + 0.2))


def sprites(count: int) -> Frame:
    """All are in view and animated."""
    scene = staged()
    for x, y, fps in RANDOM.uniform((-9, -5, 8), (9, 5, 16), (count, 3)).tolist():
        run = {"run": fl.SpriteAnimation(fps=fps)}
        scene.add(fl.Sprite3D(ATLAS, x=x, y=y, columns=8, rows=8, animations=run, playing="run"))
    return started(scene, lambda: None)


def texts(count: int, changing: int) -> Frame:
    scene, numbers = staged(), iter(range(10**9))
    places = RANDOM.uniform((-9, -5, -5), (9, 5, 5), (count, 3))
    tags = [scene.add(fl.Text3D("HP 100", position=p, billboard="camera")) for p in places]

    def change() -> None:
        for tag in tags[:changing]:
            tag.text = f"HP {next(numbers)}"

    return started(scene, change)


def main() -> int:
    steady()
    frames = {
        "1000×1000 tiles": tile_map(),
        "... with a character on them": tile_map(running=True),
        "... who digs in every frame": tile_map(running=True, digging=True),
        "... 8,100 in view at 1920×1080": tile_map((1920, 1080)),
        "... all in view": whole_map(),
        "5,000 animated sprites": sprites(5000),
        "200 name tags": texts(200, 0),
        "... which all change": texts(200, 200),
    }
    times = [seconds * 1000 for seconds in interleaved(list(frames.values()), times=40, rounds=5)]
    for name, ms in zip(frames, times, strict=True):
        print(f"{name:32} {ms:6.2f} ms")
    print(f"{'making and drawing the map':32} {cpu_seconds(lambda: tile_map()()) * 1000:6.0f} ms")
    return not verdict(f"tile map under {CHASE_MS / 5:g} ms", times[0] < CHASE_MS / 5)


if __name__ == "__main__":
    sys.exit(main())
