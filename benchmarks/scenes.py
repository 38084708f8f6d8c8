"""Loading, saving and reloading scenes of 50,000 entities, and files of 1,000 materials.

    python benchmarks/scenes.py [WORD...]      # only the scenes whose names have these words

Times are process CPU. A reload is `Engine.reload` after the file was written, and each edit is
made in the file as the one before left it.
"""

import gc
import json
import random
import re
import sys
import tempfile
import time
from collections import deque
from functools import partial
from pathlib import Path

from measuring import cpu_seconds, steady, verdict

import footlight as fl
from footlight.editor import commands
from footlight.editor.outliner import Outliner
from footlight.editor.session import Editor

COUNT, MATERIALS = 50_000, 1000
WHOLE_SECONDS, RELOAD_SECONDS, PAUSE_SECONDS = 5 / 3, 0.3, 0.008
SCENE, PREFAB = "main.scene.yaml", "tree.prefab.yaml"


def entity(number, ids=True):
    chance = random.Random(number)
    data = {"name": f"Rock {number}", "id": number + 1} if ids else {"name": f"Rock {number}"}
    position = [round(chance.uniform(-500, 500), 2), 0, round(chance.uniform(-500, 500), 2)]
    data["transform"] = {"position": position, "rotation": [0, chance.randrange(1, 360), 0]}
    return data | {"mesh": {"source": "builtin:sphere", "color": [number % 9 / 8, 0.5, 0.25]}}


def flow(data):
    return re.sub(r'"([^"]*)"|\.0\b', r"\1", json.dumps(data)).replace(
        "builtin:sphere", '"builtin:sphere"'
    )


def block(data, depth=0):
    lines = "".join(f"{'    ' * depth}    {key}: {flow(item)}\n" for key, item in data.items())
    return f"{'    ' * depth}  - {lines.lstrip()}"


def usual():
    return "format: 1\nentities:\n" + "".join(block(entity(n)) for n in range(COUNT))


def by_hand():
    """In flow style, with comments, no ids, CRLF and a byte order mark."""
    lines = (
        f"  # Number {n}.\n" * (n % 10 == 0) + f"  - {flow(entity(n, False))}\n"
        for n in range(COUNT)
    )
    return ("\ufeffentities:\n" + "".join(lines)).replace("\n", "\r\n")


def deep():
    """One tree, in which each entity has up to three children."""

    def tree(number, depth):
        children = [tree(n, depth + 1) for n in range(3 * number + 1, min(3 * number + 4, COUNT))]
        below = f"{'    ' * depth}    children:\n{''.join(children)}" if children else ""
        return block(entity(number), depth) + below

    return "# The world.\nentities:\n" + tree(0, 0)


def forest():
    """5,000 uses of a prefab with nine parts."""
    uses = (
        {"name": f"Rock {n}", "transform": entity(n)["transform"], "prefab": PREFAB}
        for n in range(COUNT // 10)
    )
    return "entities:\n" + "".join(map(block, uses))


def find(text, number):
    """Return the span of the lines of an entity, which must have no children."""
    start = text.rindex("\n", 0, re.search(rf"Rock {number}\b", text).start()) + 1
    following = re.compile(r"^ *[-#] |\Z", re.MULTILINE).search(text, text.index("\n", start))
    return start, following.start()


def changed(number, old, new):
    def edit(text):
        start, end = find(text, number)
        return text[:start] + text[start:end].replace(old, new, 1) + text[end:]

    return edit


def deleted(number):
    return lambda text: text[: find(text, number)[0]] + text[find(text, number)[1] :]


def placed(number, before, *, copy):
    def edit(text):
        lines = text[slice(*find(text, number))]
        if copy:
            lines = re.sub(r"id: \d+", "id: 99999", lines).replace(f"Rock {number}", "New")
        text = text if copy else text.replace(lines, "")
        start = find(text, before)[0]
        return text[:start] + lines + text[start:]

    return edit


def edits(low, high):
    """Both entities, and those that follow them, have no children and lie equally deep."""
    return {
        "rename": changed(low, "Rock", "Stone"),
        "a value": changed(high, ", 0, ", ", 7, "),
        "a line at the top": lambda text: text.replace("entities:", "# New.\nentities:", 1),
        "insert": placed(low + 1, high, copy=True),
        "delete": deleted(low + 2),
        "move": placed(low + 3, high + 1, copy=False),
        "two far apart": lambda text: deleted(high + 2)(changed(low + 4, "Rock", "Gem")(text)),
        "break": changed(low + 5, "]", ""),
        "mend": changed(low + 5, ", rotation", "], rotation"),
    }


PREFAB_EDITS = {
    "prefab: a comment": lambda text: f"# New.\n{text}",
    "prefab: a value": changed(3, "0.25]", "1]"),
    "prefab: insert": placed(1, 5, copy=True),
    "prefab: delete": deleted(6),
}
SCENES = {
    "as saved": (usual, edits(100, 49_000)),
    "by hand": (by_hand, edits(100, 49_000)),
    "deep": (deep, edits(30_001, 49_001)),
    "prefabs": (forest, edits(100, 4_000)),
}


def row(scene, what, seconds, target):
    return verdict(f"{scene:<10}{what:<24}{seconds * 1e3:>8,.0f} ms", seconds < target)


def timed(work):
    gc.collect()
    return cpu_seconds(work)


def measure(name, folder):
    make, scene_edits = SCENES[name]
    path, engines = folder / SCENE, []
    path.write_bytes(make().encode())
    parts = "".join(block(entity(n, False)) for n in range(9))
    (folder / PREFAB).write_text(f"entities:\n{parts}")
    yield row(
        name,
        "load",
        timed(lambda: engines.append(fl.Engine(path, on_diagnostic=None))),
        WHOLE_SECONDS,
    )
    with engines[0] as game:
        assert len(game.scene) == COUNT
        for what, edit in (scene_edits | (PREFAB_EDITS if name == "prefabs" else {})).items():
            file = folder / PREFAB if what in PREFAB_EDITS else path
            file.write_bytes(edit(file.read_bytes().decode()).encode())
            yield row(name, f"reload: {what}", timed(game.reload), RELOAD_SECONDS)
            assert bool(game.diagnostics) == (what == "break"), game.diagnostics
        game.scene.find("Gem " + str(30_005 if name == "deep" else 104)).y = 3
        if name == "as saved":
            path.write_text(usual())
            game.reload()
        yield row(name, "save", timed(lambda: game.scene.save(path)), WHOLE_SECONDS)


def made_in_python(folder):
    scene = fl.Scene()
    for data in map(entity, range(COUNT)):
        scene.add(fl.Mesh(name=data["name"], **data["transform"], **data["mesh"]))
    yield row("python", "save", timed(lambda: scene.save(folder / SCENE)), WHOLE_SECONDS)


def collecting(folder):
    """Ten seconds of tinting, shooting and changing labels, among the entities of a file."""
    (folder / SCENE).write_text(usual())
    with fl.Engine(folder / SCENE) as game:
        scene, bullets, pauses = game.scene, deque(), []
        rocks = list(scene)[:2000]
        labels = [scene.add(fl.Text("")) for _ in range(200)]

        def note(phase, details):
            pauses.append(time.process_time() - (pauses.pop() if phase == "stop" else 0))

        gc.collect()
        gc.callbacks.append(note)
        for frame in range(600):
            for number, rock in enumerate(rocks):
                rock.color = (frame + number) % 100 / 100, 0, 0
            for number, label in enumerate(labels):
                label.text = str(frame * number)
            bullets += (
                scene.add(fl.Mesh(position=(2 * n, 0, 0), body="dynamic")) for n in range(10)
            )
            while len(bullets) > 300:
                bullets.popleft().destroy()
            game.step()
            game.draw(320, 180)
        gc.callbacks.remove(note)
        yield row(
            "garbage", f"longest of {len(pauses)} pauses", max(pauses, default=0), PAUSE_SECONDS
        )
        whole, walked = timed(gc.collect), len(gc.get_objects())
        print(f"A whole collection would walk {walked:,} objects in {whole * 1e3:.0f} ms")


def editing(folder):
    """One entity is renamed before each step."""
    for name in "as saved", "by hand":
        (folder / SCENE).write_bytes(SCENES[name][0]().encode())
        with Editor(folder) as editor:
            outliner, searching = Outliner(), Outliner()
            searching.search = "rock 49"
            for what, work in {
                "list": partial(outliner.rows, editor.tree),
                "search": partial(searching.rows, editor.tree),
                "autosave": editor.autosave,
                "save": editor.save,
            }.items():
                commands.rename(editor, 100, what)
                limit = RELOAD_SECONDS if name == "as saved" else WHOLE_SECONDS / 3
                yield row(name, f"editor: {what}", timed(work), limit)


def listed(template, start="", end="", between=""):
    def text(red):
        reds = (red if number == 5 else number / MATERIALS for number in range(MATERIALS))
        return start + between.join(template % pair for pair in enumerate(reds)) + end

    return text


MATERIAL_FILES = {
    "a.material": (
        "M%d",
        listed("material M%d\n{\n technique\n {\n  pass\n  {\n   diffuse %f 0.5 0\n  }\n }\n}\n"),
    ),
    "a.mtl": ("a.mtl#M%d", listed("newmtl M%d\nKd %f 0.5 0\nKs 0 0 0\nNs 10\n")),
    "a.gltf": (
        "a.gltf#M%d",
        listed(
            '{"name": "M%d", "pbrMetallicRoughness": {"baseColorFactor": [%f, 0.5, 0, 1]}}',
            '{"asset": {"version": "2.0"}, "materials": [\n',
            "]}",
            ",\n",
        ),
    ),
    "a.cslib": (
        "M%d",
        listed(
            '<material name="M%d"><color red="%f" green="0.5" blue="0"/></material>\n',
            "<library><materials>\n",
            "</materials></library>",
        ),
    ),
}


def materials(folder):
    """One of 1,000 in a file is edited, and all are on the screen. The next frame counts too."""
    for file, (name, text) in MATERIAL_FILES.items():
        (root := folder / file.replace(".", "")).mkdir()
        (root / file).write_text(text(0))
        scene = fl.Scene()
        for number in range(MATERIALS):
            scene.add(fl.Mesh(material=name % number, x=number % 40, y=number // 40))
        with fl.Engine(scene, root=root) as game:
            game.draw(320, 180)
            for what, edited in ("value", text(0.5)), ("line", text(0.5).replace("\n", "\n\n", 1)):
                (root / file).write_text(edited)
                seconds = timed(lambda: (game.reload(), game.draw(320, 180)))
                yield row("materials", f"{file}: a {what}", seconds, RELOAD_SECONDS)


OTHERS = {
    "editor": editing,
    "materials": materials,
    "python": made_in_python,
    "garbage": collecting,
}


def main():
    steady()
    met = []
    for name in (*SCENES, *OTHERS):
        if any(word in name for word in sys.argv[1:] or [""]):
            with tempfile.TemporaryDirectory() as folder:
                met += OTHERS.get(name, partial(measure, name))(Path(folder))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
