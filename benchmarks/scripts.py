"""Scripts in each language: 10,000 of them against Panda3D's, and loading and saving at scale.

python benchmarks/scripts.py [frames] [scale] [reloads]
"""

import argparse
import gc
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import cpu_seconds, interleaved, steady, verdict
from workloads import WORKLOADS, Footlight, Panda

import footlight as fl

TARGETS = {"Python": 6, "Lua": 1, "C++": 15}
PATHS = {"Python": "bob.py", "Lua": "Bob.lua", "C++": "Bob.cpp"}
FILES = {
    "bob.py": """
import math
import footlight as fl

class Bob(fl.Mesh):
    phase: float = 0.0

    def on_update(self, dt):
        self.phase += dt
        self.z = math.sin(self.phase)
""",
    "Bob.lua": """
local Bob = { properties = { { name = "phase", type = "float" } } }

function Bob:init()
    self.object = Object(self.scene, self.entity)
    self.home = self.object.position
    RegisterEngineEvent(self, "onUpdate")
end

function Bob:onUpdate()
    self.phase = self.phase + Engine.deltatime
    self.object:setPosition(self.home.x, self.home.y, math.sin(self.phase))
end

return Bob
""",
    "Bob.cpp": """
#include "Mesh.h"
using namespace doriax;

class Bob : public Mesh {
public:
    DPROPERTY("Phase")
    double phase = 0;

    Bob(Scene* scene, Entity entity) : Mesh(scene, entity) { REGISTER_ENGINE_EVENT(onUpdate); }

    void onUpdate() {
        phase += Engine::getDeltatime();
        Vector3 position = getPosition();
        setPosition(position.x, position.y, std::sin(phase));
    }
};
""",
}


def cube(language, index, **keywords):
    return fl.Mesh(scripts={"path": PATHS[language], "properties": {"phase": index}}, **keywords)


def frames(root):
    workload = WORKLOADS["scripted"]
    games = [
        Footlight(workload, lambda i, language=language, **k: cube(language, i, **k), root=root)
        for language in TARGETS
    ]
    theirs = Panda(workload)
    *own, other = interleaved([game.frame for game in (*games, theirs)])
    heights = [node.get_z() for node in theirs.nodes]
    met = []
    for (language, target), game, seconds in zip(TARGETS.items(), games, own, strict=True):
        moved = np.allclose(game.crowd.positions[:, 2], heights, atol=1e-4)
        text = (
            f"{language:6} {seconds * 1e3:5.2f} ms  Panda3D {other * 1e3:5.1f} ms  "
            f"{other / seconds:5.1f}x, target {target}x{'' if moved else ', BUT THE CUBES DIFFER'}"
        )
        met.append(verdict(text, moved and other / seconds >= target))
    return all(met)


def load_and_save(root, language, count):
    scene, path = fl.Scene(), root / "many.scene.yaml"
    for index in range(count):
        scene.add(cube(language, index, name=f"Cube {index}"))
    scene.save(path)
    gc.collect()
    start = time.process_time()
    with fl.Engine(path) as game:
        return time.process_time() - start, cpu_seconds(lambda: game.scene.save(path))


def scale(root):
    met = []
    for language in TARGETS:
        load_and_save(root, language, 10)
        small, large = (np.array(load_and_save(root, language, n)) for n in (2_500, 10_000))
        text = (
            f"{language:6} 10,000 entities load in {large[0]:.2f} s and save in {large[1]:.2f} s: "
            f"{large[0] / small[0]:.1f} and {large[1] / small[1]:.1f} times as long as 2,500"
        )
        met.append(verdict(text, (large / small).max() < 6))
    return all(met)


def resident_kilobytes():
    gc.collect()
    return int(Path("/proc/self/status").read_text().partition("VmRSS:")[2].split()[0])


def reloads(root):
    scene = fl.Scene()
    for index in range(30):
        scene.add(cube(list(TARGETS)[index % 3], index))
    scene.save(root / "few.scene.yaml")
    sizes = []
    with fl.Engine(root / "few.scene.yaml") as game:
        for count in (200, 1000):
            for _ in range(count):
                game.load("few.scene.yaml")
                game.step()
            sizes.append(resident_kilobytes())
    grown = sizes[1] - sizes[0]
    return verdict(f"1,000 loads of 30 scripts: the process grew by {grown} kB", grown < 500)


def main():
    jobs = {job.__name__: job for job in (frames, scale, reloads)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", default=list(jobs))
    names = parser.parse_args().names
    steady()
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            Path(folder, name).write_text(text)
        met = [jobs[name](Path(folder)) for name in names]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
