"""Times each kind of change followed at once by each kind of query, in a small and a large scene.

python benchmarks/interleaving.py [PATTERN]

A cache that a change drops and a query rebuilds is quick in a loop of either alone. In a loop of
both it costs by the scene, and a frame by its square. It prints the pairs that grow with the scene.
"""

import re
import sys
from itertools import product

from measuring import cpu_seconds, steady, verdict

import footlight as fl

SIZES, MEMBERS, STEEP_GROWTH, NEGLIGIBLE = (500, 5000), 200, 3, 10e-6
KINDS = {
    "plain": {},
    **{kind: {"body": kind} for kind in ("static", "dynamic", "kinematic", "trigger", "character")},
    **{f"{kind} 2d": {"body2d": kind} for kind in ("static", "dynamic", "trigger")},
}
CHANGES = {
    "move": "it.x += 0.01",
    "turn": "it.rotate(z=1)",
    "resize": "it.scale *= 1.001",
    "toggle": "it.enabled = not it.enabled",
    "reparent": "it.parent = None if it.parent else group",
    "rename": "it.name += 'a'",
    "add": "made.append(scene.add(fl.Mesh(position=it.position + (0, 0, 9), **kind)))",
}
QUERIES = {
    "raycast": "scene.raycast(it.position[:axes], (0, -1, 0)[:axes], 9, ignore=it)",
    "raycast triggers": "scene.raycast(it.position[:axes], (0, -1, 0)[:axes], 9, triggers=True)",
    "overlap": "scene.overlap(it.position[:axes], 1, triggers=True)",
    "shapecast": "scene.shapecast(0.3, it.position[:axes], (0, -1, 0)[:axes], 9, ignore=it)",
    "touching": "kind and (it.body or it.body2d).touching",
    "bounds": "it.bounds, it.world_position",
    "find": "scene.find('Group'), scene.find_all(fl.Light)",
    "project": "scene.camera.project(it.position)",
}


def costs(kind, size, pairs):
    """Return the seconds that each pair takes for one entity."""
    with fl.Engine(fl.Scene(gravity=(0, 0, 0))) as game:
        scene = game.scene
        scene.add(fl.Camera(z=50))
        names = {"fl": fl, "scene": scene, "group": scene.add(fl.Object(name="Group"))}
        names |= {"kind": kind, "axes": 2 if "body2d" in kind else 3, "made": []}
        places = [(n % 100 * 3, n // 100 * 3, 0) for n in range(size)]
        names["members"] = list(scene.spawn(fl.Mesh(**kind), places[:MEMBERS]))
        scene.spawn(fl.Mesh(**dict.fromkeys(kind, "static")), places[MEMBERS:])
        found = []
        for change, query in pairs:
            loop = compile(f"for it in members: {CHANGES[change]}; {QUERIES[query]}", "", "exec")
            runs = []
            for _ in range(2):
                game.step()
                runs.append(cpu_seconds(lambda loop=loop: exec(loop, names)))
                while names["made"]:
                    names["made"].pop().destroy()
            found.append(min(runs) / MEMBERS)
    return found


def main(pattern=""):
    rows = []
    for name, kind in KINDS.items():
        labels = {f"{name}: {a}, {b}": (a, b) for a, b in product(CHANGES, QUERIES)}
        if chosen := {label: pair for label, pair in labels.items() if re.search(pattern, label)}:
            rows += zip(chosen, *(costs(kind, n, chosen.values()) for n in SIZES), strict=True)
    steep = [row for row in rows if row[2] > STEEP_GROWTH * row[1] + NEGLIGIBLE]
    for label, small, large in steep or sorted(rows, key=lambda row: -row[2])[:10]:
        print(f"{label:44} {small * 1e6:7.1f} µs {large * 1e6:7.1f} µs")
    return verdict(f"{len(steep)} of {len(rows)} pairs grow with the scene", not steep)


if __name__ == "__main__":
    steady()
    sys.exit(not main(*sys.argv[1:]))
