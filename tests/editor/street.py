"""A project with nested prefabs and odd data, and ways to compare what the editor makes of it."""

import io

from PIL import Image

from footlight.core.data import resolved, retarget
from footlight.editor.session import Editor
from footlight.editor.tree import TOP

SWITCH = """\
import footlight as fl

class Switch(fl.Object):
    target: fl.Object | None = None
    speed: float = 1.0
"""
LAMP = """\
# A lamp.
entities:
  - name: Post
    id: 1
    transform: {position: [0, 1.50, 0]}
    mesh: {source: "builtin:cylinder", color: gray}  # Iron.
    scripts: [{path: switch.py, properties: {target: {entity: 2}}}]
    children:
      - {name: Bulb, id: 2, transform: {}, light: {intensity: 2, color: yellow}}
"""
HOUSE = """\
entities:
  # The walls.
  - name: Walls
    transform: {}
    mesh: builtin:cube
    children:
      - {name: Door, id: 5, transform: {position: [1, 0, 0]}, mesh: {color: red}, properties: {pick: {points: 3}}}
      - {name: Bell, transform: {}, enabled: false, scripts: [{path: switch.py, properties: {target: {entity: 7}}}]}
  - name: Lamp
    id: 6
    transform: {position: [0, 0, 2]}
    prefab: {source: lamp.prefab.yaml, overrides: {2: {id: 7, light: {range: 4}, children: [{entity: 8}]}}}
    children:
      - {name: Moth, id: 8, transform: {}}
"""
STREET = """\
# A street.
entities:
  - {name: Switch, id: 1, transform: {}, scripts: [switch.py]}
  - name: First
    id: 2
    transform: {position: [5, 0, 0]}
    prefab: house.prefab.yaml  # As it is.
  - {name: Second, id: 3, transform: {rotation: [0, 90, 0]}, prefab: {source: house.prefab.yaml}}
"""
FILES = {
    "switch.py": SWITCH,
    "lamp.prefab.yaml": LAMP,
    "house.prefab.yaml": HOUSE,
    "main.scene.yaml": STREET,
}
ODD = """\
# A level.
format: 1
mood: [dark, 007]
entities:
  - name: No  # not a boolean
    id: 20
    transform: {position: [1.50, 0, 0], wobble: 3}
    # From a plug-in.
    teleporter: {to: {entity: 21}, far: {entity: 40}}
    properties: {zzzz: {a: 1}, pick: {points: many}}
    scripts: [gone.lua, {path: scripts/spin.py, class: Spin, properties: {old: 1}}]
    children:
      - {name: "#1", id: 21, transform: {scale: [-1, 2, 1]}, mesh: "builtin:sphere", light: spot}
      - {transform: 5, scripts: 3, properties: 4}
  - {name: Box, transform: {rotation: [0, 120, 0]}, mesh: {}}
# The end.
"""


FENCES = {
    "fence.prefab.yaml": """\
entities:
  - name: Fence
    children:
      - {mesh: "builtin:cube"}
      - {mesh: "builtin:sphere"}
      - {mesh: "builtin:cone"}
""",
    "yard.prefab.yaml": "entities: [{name: Edge, prefab: fence.prefab.yaml}]\n",
    "main.scene.yaml": """\
entities:
  - id: 1
    prefab:
      source: fence.prefab.yaml
      overrides:
        # The ball.
        Fence/#2: {mesh: {color: red}}  # Bright.
  - id: 2
    prefab:
      source: yard.prefab.yaml
      overrides:
        Edge: {prefab: {overrides: {Fence/#2: {mesh: {color: red}}}}}
""",
}


def painted(root):
    """Return the shapes of the red meshes in a project's saved scene."""
    with Editor(root) as editor:
        meshes = [components(editor, id).get("mesh", {}) for id in editor.tree.walk()]
    return [mesh.get("source") for mesh in meshes if mesh.get("color") == [1, 0, 0]]


def png(color="red"):
    Image.new("RGB", (2, 2), color).save(data := io.BytesIO(), "png")
    return data.getvalue()


def files(root):
    own = (p for p in root.rglob("*") if not {".footlight", "__pycache__"} & {*p.parts})
    return {p.relative_to(root).as_posix(): p.is_file() and p.read_bytes() for p in own}


def find(editor, path):
    """Return the entity at the end of some names, each of which lies anywhere under the last."""
    id = TOP
    for name in path.split():
        id = next(each for each in editor.tree.walk(id) if editor.tree.name(each) == name)
    return id


def choose(editor, *paths):
    editor.select([find(editor, path) for path in paths])
    return editor.selection[-1]


def world(editor):
    """Return what is drawn, with each reference as its target's place in the tree."""
    tree = editor.tree
    places = {id: place for place, id in enumerate(tree.walk(), 1)}
    assert len(places) == len(editor.live)
    return [
        (
            tree.name(id),
            places.get(tree.parent(id), 0),
            retarget(components(editor, id), lambda id: places.get(id, 0)),
        )
        for id in places
    ]


def components(editor, id):
    data = resolved(editor.live.components(id))
    if "prefab" in data:
        data["prefab"] = data["prefab"].get("source")
    for entry in data.get("scripts", ()):
        values = entry.get("properties", {})
        entry["properties"] = {k: v for k, v in values.items() if v not in (None, 1.0)}
        entry.pop("class", None)
    return {key: item for key, item in data.items() if item not in (True, [])}
