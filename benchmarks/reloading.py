"""From a save to changed pixels in a project of 1,000 materials, and 1,000 reloads in a row.

python benchmarks/reloading.py
"""

import gc
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from measuring import resident_bytes, steady, verdict

import footlight as fl
from footlight.app.watcher import Watcher

COUNT, PER_SCRIPT = 1000, 10
SHADER = """[[FX]]
float4 paint;
[[VS]]
uniform mat4 viewProjMat;
uniform mat4 worldMat;
in vec3 vertPos;
void main() { gl_Position = viewProjMat * worldMat * vec4(vertPos, 1.0); }
[[FS]]
uniform vec4 paint;
void main() { gl_FragColor = paint + vec4(%f, 0.0, 0.0, 0.0); }
"""
COMPOSED = """{"shaders": {"OPAQUE": {"shader": "%s", "state": "states/voxel/replace.state",
  "inputs": [{"name": "paint", "default": [%f, 0, 0, 1]}]}}}
"""


def ogre(number, red):
    names = range(number * PER_SCRIPT, (number + 1) * PER_SCRIPT)
    body = (
        f"{{ technique {{ pass {{\n diffuse 0 0 0\n ambient 0 0 0\n emissive {red} 0 0\n }} }} }}"
    )
    return "\n".join(f"material M{name}\n{body}" for name in names)


EDITS = {
    "OGRE script": ("0.material", 0, lambda red: ogre(0, red)),
    "JSON material": ("500.material.json", 500, lambda red: COMPOSED % ("shared.shader", red)),
    "shader": ("own.shader", 501, lambda red: SHADER % red),
}


def project(folder):
    """Half are OGRE's and half Stonehearth's; material N fills pixel N of a 40x25 picture."""
    scene = fl.Scene()
    scene.add(fl.Camera(position=(19.5, -12, 5), size=25, pipeline="classic"))
    for name in ("shared", "own"):
        (folder / f"{name}.shader").write_text(SHADER % 0)
    for number in range(COUNT // 2 // PER_SCRIPT):
        (folder / f"{number}.material").write_text(ogre(number, 0))
    for number in range(COUNT):
        material = f"M{number}" if number < COUNT // 2 else f"{number}.material.json"
        if number >= COUNT // 2:
            shader = "own.shader" if number == 501 else "shared.shader"
            (folder / material).write_text(COMPOSED % (shader, 0))
        scene.add(
            fl.Mesh(source="builtin:quad", material=material, x=number % 40, y=-(number // 40))
        )
    return fl.Engine(scene, root=folder, on_diagnostic=None)


def latency(engine, watcher, kind):
    name, pixel, text = EDITS[kind]
    seconds = []
    for level in range(10, 250, 20):
        began = time.perf_counter()
        (engine.root / name).write_text(text(level / 255))
        assert watcher.changed(5)
        engine.reload()
        shown = engine.render(40, 25).reshape(-1, 4)[pixel, 0]
        seconds.append(time.perf_counter() - began)
        assert shown == level, (shown, level)
    median = statistics.median(seconds)
    return verdict(f"{kind}: {median * 1e3:.0f} ms from the save to the pixel", median < 0.1)


def endurance(engine):
    def edit(turns):
        for turn in turns:
            name, _, text = list(EDITS.values())[turn // 3 % len(EDITS)]
            whole = text(turn / 2000)
            (engine.root / name).write_text(
                whole[: len(whole) * 9 // 10] if turn % 3 == 1 else whole
            )
            engine.reload()
            engine.draw(40, 25)
        gc.collect()
        engine.draw(40, 25)
        return len(engine.renderer.device.objects), resident_bytes()

    (objects, before), (objects_after, after) = edit(range(99)), edit(range(99, 1101))
    text = f"1,002 reloads, a third broken: GL objects {objects} to {objects_after}, "
    text += f"memory {(after - before) / 1e6:+.1f} MB"
    return verdict(
        text, objects == objects_after and after - before < 5e6 and not engine.diagnostics
    )


def main():
    steady(rasterise=True)
    with tempfile.TemporaryDirectory() as folder, project(Path(folder)) as engine:
        engine.draw(40, 25)
        with closing(Watcher([engine.root])) as watcher:
            watcher.changed(5)
            # Files written in the last moments are read again by every reload; let these age.
            time.sleep(2)
            engine.reload()
            met = [latency(engine, watcher, kind) for kind in EDITS]
        return int(not all([*met, endurance(engine)]))


if __name__ == "__main__":
    sys.exit(main())
