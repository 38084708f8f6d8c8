"""A minute of Lanterns in real time while heavy assets arrive: how long do its worst frames take?

The frames are those of a window, at 60 a second, on a driver that draws nothing. Each row gives
the worst from one event to the next of: the main thread's CPU time in a frame; its time asleep,
waiting for the GIL or a lock; wall time, which adds waiting for a core; and garbage collection,
which stops the game on whichever thread it runs. The target is on CPU time: at most three times
the median frame. Other programs lengthen wall time, and also sleep, by delaying the GIL's holder.
"""

import gc
import io
import json
import struct
import sys
import tempfile
import time
import wave
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from measuring import steady, verdict

import footlight as fl
from footlight.assets.workers import short_time_slices
from footlight.gpu.context import headless_context

LANTERNS = Path(__file__).parent.parent / "examples" / "lanterns"
SECONDS, SIZE, TARGET = 60, (1280, 720), 3
COLUMNS = "CPU", "asleep", "wall", "gc"
RANDOM = np.random.default_rng(0)


def picture(width: int, height: int, format: str) -> bytes:
    blotches = PIL.Image.fromarray(RANDOM.integers(0, 256, (height // 8, width // 8, 3), np.uint8))
    blotches.resize((width, height)).save(data := io.BytesIO(), format, compress_level=1)
    return data.getvalue()


def hills(side: int) -> tuple[Any, Any, Any]:
    """Return a grid's positions, texture coordinates and triangles."""
    uvs = np.indices((side, side)).reshape(2, -1).T / (side - 1)
    u, v = uvs.T
    positions = np.column_stack([u - 0.5, np.sin(20 * u) * np.cos(14 * v) / 20, v - 0.5])
    corners = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    return positions, uvs, (corners + np.array([0, 1, side, 1, side + 1, side])).reshape(-1, 3)


def write_obj(path: Path, side: int) -> None:
    positions, uvs, triangles = hills(side)
    with path.open("w") as file:
        np.savetxt(file, positions, "v %.6f %.6f %.6f")
        np.savetxt(file, uvs, "vt %.6f %.6f")
        np.savetxt(file, triangles.repeat(2, axis=1) + 1, "f %d/%d %d/%d %d/%d")


def write_glb(path: Path, side: int, nodes: int) -> None:
    """Write a mesh with a 2048² picture, which so many nodes show."""
    positions, uvs, triangles = hills(side)
    arrays = positions.astype("<f4"), uvs.astype("<f4"), triangles.astype("<u4").ravel()
    blobs = [*(array.tobytes() for array in arrays), picture(2048, 2048, "JPEG")]
    starts = np.cumsum([0, *map(len, blobs)]).tolist()
    kinds = (5126, "VEC3"), (5126, "VEC2"), (5125, "SCALAR")
    primitive = {"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "indices": 2, "material": 0}
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": list(range(nodes))}],
        "nodes": [{"mesh": 0, "translation": [n % 5, 0, -(n // 5)]} for n in range(nodes)],
        "meshes": [{"primitives": [primitive]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"bufferView": 3, "mimeType": "image/jpeg"}],
        "accessors": [
            {"bufferView": n, "componentType": code, "type": kind, "count": len(arrays[n])}
            for n, (code, kind) in enumerate(kinds)
        ],
        "bufferViews": [
            {"buffer": 0, "byteOffset": starts[n], "byteLength": len(blob)}
            for n, blob in enumerate(blobs)
        ],
        "buffers": [{"byteLength": starts[-1]}],
    }
    body, text = b"", json.dumps(document).encode()
    for name, data, pad in (b"JSON", text, b" "), (b"BIN\0", b"".join(blobs), b"\0"):
        padded = data + pad * (-len(data) % 4)
        body += struct.pack("<I", len(padded)) + name + padded
    path.write_bytes(b"glTF" + struct.pack("<2I", 2, 12 + len(body)) + body)


def write_assets(folder: Path) -> None:
    (folder / "mural.png").write_bytes(picture(4096, 4096, "PNG"))
    (folder / "night.jpg").write_bytes(picture(4096, 2048, "JPEG"))
    write_obj(folder / "hills.obj", 400)
    write_glb(folder / "fields.glb", 100, 20)
    with wave.open(str(folder / "theme.wav"), "wb") as sound:
        sound.setparams((2, 2, 48_000, 0, "NONE", ""))
        sound.writeframes(RANDOM.integers(-999, 999, 48_000 * 2 * 180, np.int16).tobytes())
    (folder / "camp.prefab.yaml").write_text(
        "entities:\n- {mesh: {source: tent.obj, material: {texture: canvas.png}}, transform: {}}\n"
    )
    write_obj(folder / "tent.obj", 200)
    (folder / "canvas.png").write_bytes(picture(2048, 2048, "PNG"))


def events(scene: Any) -> dict[str, Callable[[], object]]:
    """Take the level's fog and lamps away, so that they can come first; return what happens."""
    fog = scene.fog
    scene.fog = None
    for entity in list(scene.find_all(fl.Light)):
        if entity.type != "directional":
            entity.destroy()

    def lights(count: int, **options: object) -> None:
        for n in range(count):
            scene.add(fl.Light("point", position=(n - 8, 2, -3), range=4, **options))

    async def camp() -> None:
        await scene.preload("camp.prefab.yaml")
        scene.instantiate("camp.prefab.yaml", position=(-3, 1, 0))

    mural = {"material": fl.Material(texture="mural.png"), "position": (3, 3, -4), "scale": 4}
    return {
        "nothing": lambda: None,
        "a 4096² picture": lambda: scene.add(fl.Mesh(source="builtin:quad", **mural)),
        "an OBJ of 318,000 triangles": lambda: scene.add(fl.Mesh(source="hills.obj", y=1, scale=5)),
        "a textured glTF of 20 parts": lambda: scene.add(fl.Mesh(source="fields.glb", y=2)),
        "a sound of 3 minutes": lambda: scene.play_sound("theme.wav"),
        "a first point light": lambda: lights(1),
        "a 17th light": lambda: lights(16),
        "a first shadowed lamp": lambda: lights(1, shadows=True),
        "fog": lambda: setattr(scene, "fog", fog),
        "a 4096×2048 sky": lambda: setattr(scene, "sky", "night.jpg"),
        "a preloaded prefab": lambda: scene.start_task(camp()),
    }  # fmt: skip


def seconds_queued() -> float:
    """Return how long this thread has waited for a core."""
    return int(Path("/proc/thread-self/schedstat").read_bytes().split()[1]) / 1e9


class Clocks:
    def __init__(self) -> None:
        self._collecting = 0.0
        gc.callbacks.append(self._notice)

    def read(self) -> Any:
        """Return the seconds so far of each of `COLUMNS`."""
        while True:
            queued, cpu, wall = seconds_queued(), time.thread_time(), time.perf_counter()
            if seconds_queued() == queued:
                return np.array([cpu, wall - cpu - queued, wall, self._collecting])

    def _notice(self, phase: str, details: object) -> None:
        if phase == "start":
            self._start = time.thread_time()
        else:
            self._collecting += time.thread_time() - self._start


def play(game: fl.Engine, clocks: Clocks, frames: int, event: Callable[[], object]) -> Any:
    """Return a row of milliseconds for each frame. The fox runs in circles."""
    times = []
    for frame in range(frames):
        start = clocks.read()
        if not frame:
            event()
        game.input.hold("move", (np.cos(6 * game.scene.time), np.sin(6 * game.scene.time)))
        game.step()
        game.submit(SIZE)
        times.append(clocks.read() - start)
        time.sleep(max(1 / 60 - times[-1][COLUMNS.index("wall")], 0))
    return np.array(times) * 1e3


def main(seconds: float = SECONDS) -> bool:
    with tempfile.TemporaryDirectory() as folder, short_time_slices():
        write_assets(Path(folder))
        with fl.Engine(LANTERNS / "level.scene.yaml", assets=folder) as game:
            game.context = headless_context()  # As with a window's, the engine runs in real time.
            schedule, clocks = events(game.scene), Clocks()
            play(game, clocks, 1, lambda: None)  # A first frame waits for all that it shows.
            frames = round(seconds * 60 / len(schedule))
            times = {name: play(game, clocks, frames, event) for name, event in schedule.items()}
            assert not game.diagnostics
            assert not any(each.fresh for each in game.scene.world.renderables.by_id.values())
    median = np.median(np.concatenate(list(times.values())), axis=0)
    print(f"{'milliseconds':30}", *(f"{name:>6}" for name in COLUMNS))
    print(f"{'median frame':30}", *(f"{each:6.1f}" for each in median))
    met = []
    for name, samples in times.items():
        worst = samples.max(axis=0)
        row = " ".join([f"{name:30}", *(f"{each:6.1f}" for each in worst)])
        met.append(verdict(f"{row} {worst[0] / median[0]:4.1f}×", worst[0] <= TARGET * median[0]))
    return all(met)


if __name__ == "__main__":
    steady()
    sys.exit(not main(*map(float, sys.argv[1:])))
