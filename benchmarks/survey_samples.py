"""The scenes, values and arguments that survey.py tries."""

import inspect
import json
import math
import wave
from functools import partial

import numpy as np
import PIL.Image

import footlight as fl
from footlight.core import kinds
from footlight.core.fields import Nested

NOT_PER_FRAME = {
    *("load", "save", "switch", "quit", "filter_contacts", "destroy", "under_mouse", "pick"),
    *("bind", "unbind", "wrap", "wrapper_class", "view_as", "row_of", "started", "use_registry"),
    *("with_registry", "require_running", "adopt_bindings", "forget_cursor", "dragging"),
    *("begin_frame", "begin_scene", "begin_step", "end_scene", "end_step"),
    *("save_game", "load_game", "delete_game", "adopt", "set_defaults", "read", "write"),
    "option_rect",
}
"""Members that end the scene, set it up, or are the engine's own. `destroy` is timed with `add`,
and `pick` needs a driver that rasterises."""
VALUES = fl.Vec2(1, 2), fl.Vec3(1, 2, 3), fl.Quat.from_euler(10, 20, 30), fl.Color(1, 0.5, 0)
STARTS = {
    "camera": {"active": False},
    "light": {"type": "point", "range": 2},
    "prefab": {"source": "a.prefab.yaml"},
    "animation": {"clip": "a"},
    "tween": {"rotation": (0, 90, 0), "seconds": 100},
    "alarm": {"seconds": 100},
    "body": {"type": "dynamic", "gravity_scale": 0},
    "body2d": {"type": "dynamic", "gravity_scale": 0},
    "sound": {"source": "a.wav", "loop": True, "autoplay": True},
    "sprite": {"source": "a.png", "columns": 2, "rows": 2},
    "picture": {"source": "a.png"},
    "sprite3d": {"source": "a.png", "columns": 2, "animations": {"a": [0, 1]}},
}
"""The fields that a component starts with, where its first preset will not do."""
BESIDES = {
    "animation": {"source": "a.gltf"},
    **{key: {"active": False} for key in ("follow", "orbit", "fly")},
}
"""Its entity's other keywords."""
CHARACTERS = {"ground", "grounded", "jump", "walk", "walk_to", "stop", "drop"}
"""The members that only a character has."""
PAIRS = {
    "mesh.inputs": ({"glow": 0.25}, {"glow": 0.5}),
    "material.inputs": ({"glow": 0.25}, {"glow": 0.5}),
    "animation.morphs": ({"a": 0.25}, {"a": 0.5}),
    "prefab.overrides": ({1: {"mesh": {"color": "red"}}}, {1: {"mesh": {"color": "blue"}}}),
    "camera.viewport": ((0, 0, 0.5, 1), (0, 0, 0.25, 1)),
    "camera.active": (False, False),
    "animation.blend": ({"a": 1, "b": 1}, {"a": 1, "b": 2}),
    "sprite3d.cells": ({"a": (0, 0, 4, 4)}, {"a": (4, 4, 4, 4)}),
    "sprite3d.animations": ({"a": [0, 1]}, {"a": [1, 0]}),
    "tilemap.tile_size": (8, 16),
    "tilemap.tiles": ([[0]], [[-1]]),
    "tilemap.extent": ((0, 0, 8, 3), (0, 0, 9, 3)),
    "tilemap.legend": ({"#": 0}, {"#": 0, "P": None}),
    "material.hook": ("a.glsl", "b.glsl"),
}
ASSETS = {
    "Model": ("builtin:cube", "builtin:sphere"),
    "MaterialAsset": (fl.Material(color="red"), fl.Material(color="blue")),
    "Image": ("a.png", "b.png"),
    "Pipeline": ("classic", "forward"),
    "Prefab": ("a.prefab.yaml", "b.prefab.yaml"),
    "Audio": ("a.wav", "b.wav"),
    "ParticleEffect": ("builtin:fire", "builtin:smoke"),
}
ARGUMENTS = {
    **dict.fromkeys(("target", "point", "center", "start", "axis", "forward"), "point"),
    **dict.fromkeys(("end", "goal", "normal", "size"), "(1.0, 1.0, 1.0)"),
    **dict.fromkeys(("z", "shape", "distance", "amount", "height"), "0.5"),
    **dict.fromkeys(("force", "impulse", "velocity"), "(0.01, 0.0, 0.0)"),
    **dict.fromkeys(("x", "y", "t", "r", "g", "b", "radius", "weight", "degrees"), "0.5"),
    **dict.fromkeys(("name", "clip", "text"), "'a'"),
    "direction": "(0, 0, -1)",
    "other": "it",
    "seconds": "100",
    "callback": "int",
    "id": "3",
    "kind": "Health",
    "component": "Health(points=k)",
    "event": "fl.Event()",
    "value": "k",
    "coroutine": "waiting()",
    "source": "'a.wav'",
    "prefab": "'a.prefab.yaml'",
    "new": "fl.Mesh()",
    "script": "Idle()",
    "members": "entities[:10]",
}
"""By a parameter's name."""
CALLS = {
    **dict.fromkeys(("object.rotate", "object.translate", "Quat.from_euler"), "0.0, 0.01, 0.0"),
    **dict.fromkeys(("body.apply_torque", "body.apply_angular_impulse"), "(0.0, 0.01, 0.0)"),
    **dict.fromkeys(("body2d.apply_torque", "body2d.apply_angular_impulse"), "0.01"),
    **dict.fromkeys(("tilemap.get_tile", "tilemap.tile_properties"), "1, 1"),
    "tilemap.set_tile": "1, 1, -int(k % 2)",
    "tilemap.set_tiles": "1, 0, [[-int(k % 2)] * 2] * 2",
    "tilemap.find_tiles": "0",
    "terrain.paint": "0.5, 0.5, 2, 0",
    "terrain.set_heights": "np.full((3, 3), 1 / k)",
    "debug.lines": "[point, (0, 0, 0)]",
    "object.blend": "{'a': 1, 'b': k}",
    "object.set_parent": "None if k % 2 else holder",
    "object.tween": "x=k",
    "object.find": "'a'",
    "object.script": "Idle",
    "scene.tween": "entities[0], x=k",
    "scene.find": "'entity'",
    "scene.find_all": "fl.Camera",
    "scene.each": "Health",
    "scene.preload": "['a.png']",
    "scene.raycasts": "[point] * 10, [(0, 0, -1)] * 10",
    "scene.spawn": "fl.Mesh(), [point]",
    "input.vector": "'move'",
    "input.axis": "'a'",
}
"""The arguments of the methods that their parameters' names say too little of."""
ASSIGNED = {
    **{f"object.{axis}": "k" for axis in "xyz"},
    "object.name": "str(k)",
    "scene.theme": "fl.Theme(radius=k)",
    "object.world_position": "it.world_position + (0.0, 0.01, 0.0)",
    "object.orientation": "turn",
    "object.parent": "None if k % 2 else holder",
    **{f"scene.{name}": "k" for name in ("exposure", "sky_intensity")},
    **{f"scene.{name}": "(0.1, 0.2, 1 / k)" for name in ("background", "ambient", "gravity")},
}
"""Other settable attributes are given what they have."""


class Health(fl.Component):
    key = "health"
    points: float = 10.0
    team: str = "red"
    home: fl.Vec3 = fl.Vec3()


class Loot(fl.Property, id="loot"):
    gold: int = 0


class Idle(fl.ScriptBase):
    pass


class Enemy(fl.Mesh):
    speed: float = 1.0

    def on_update(self, dt):
        pass


class Player(fl.Mesh):
    pass


async def waiting():
    await fl.wait(100)


async def ticking():
    while True:
        await fl.next_frame()


_WALL_2D = partial(fl.Sprite3D, body2d="static")
_LUA = """
local Script = {}
function Script:init()
    self.sprite = Sprite3D(self.scene, self.entity)
    RegisterEngineEvent(self, "onUpdate")
end
function Script:onUpdate()
    self.sprite.flipX = self.scene:findEntity("player") < 0
    self.sprite.scale = Vector3(1, 1, 1)
end
return Script
"""
IDIOMS = {
    "script idle": (Enemy, ""),
    "script add, destroy": (fl.Object, "scene.add(Enemy()).destroy()"),
    "find_all of one script": (Enemy, "scene.find_all(Player)"),
    "find by name and script": (Enemy, "scene.find('player', Player)"),
    "mesh.color = name": (fl.Mesh, "it.color = 'red' if k % 2 else '#00ff00'"),
    "mesh.color = fading": (fl.Mesh, "it.color = (1.0, 1.0, 1.0, 1 / k)"),
    "mesh.color = lerp": (fl.Mesh, "it.color = it.color.lerp(red, 0.1)"),
    "mesh.material = new": (fl.Mesh, "it.material = fl.Material(color=(1 / k, it.id / 1e6, 0))"),
    "property field +=": (fl.Object, "loot(it).gold += 1"),
    "orientation slerp": (fl.Mesh, "it.orientation = it.orientation.slerp(turn, 0.1)"),
    "Quat * Quat * Vec3": (fl.Object, "turn * turn * point"),
    "child forward": (fl.Mesh, "it.parent = it.parent or holder; it.forward; it.look_at(point)"),
    "tween of position running": (fl.Mesh, "k > 1 or it.tween(position=point, seconds=99)"),
    "tween of color running": (fl.Mesh, "k > 1 or it.tween(color='red', seconds=99)"),
    "tween of a field running": (fl.Light, "k > 1 or it.tween(intensity=0, seconds=99)"),
    "task waiting for each frame": (fl.Object, "k > 1 or it.start_task(ticking())"),
    "2D trigger moved": (partial(fl.Sprite3D, body2d="trigger"), "it.x += 0.1"),
    "2D trigger scaled": (partial(fl.Sprite3D, body2d="trigger"), "it.scale = 1 + 1 / k"),
    "2D kinematic moved": (partial(fl.Sprite3D, body2d="kinematic"), "it.x += 0.1"),
    "2D raycast": (_WALL_2D, "scene.raycast((it.x, it.y), (1, 0), 9, ignore=it)"),
    "2D overlap": (_WALL_2D, "scene.overlap((it.x, it.y), 1)"),
    "Lua script with three calls": (partial(fl.Sprite3D, scripts=["a.lua"]), ""),
    "Lua script add, destroy": (fl.Object, "scene.add(fl.Sprite3D(scripts=['a.lua'])).destroy()"),
    "timer running": (fl.Object, "k > 1 or it.every(1 / 60, int)"),
    "each of one component": (partial(fl.Mesh, health={}), "crowd; hurt_all(scene)"),
    **{
        f"crowd.{column} +=": (fl.Mesh, f"crowd.{column} += 0.001")
        for column in ("positions", "rotations", "orientations", "scales", "colors")
    },
}
"""What games do that is no single member. A statement that begins with `crowd` runs once."""


def loot(entity):
    return entity.properties.get(Loot) or entity.properties.add(Loot())


def hurt_all(scene):
    for _, health in scene.each(Health):
        health.points -= 1


def start(component):
    return STARTS.get(component.key) or next(iter((component.presets or {}).values()), {})


def actor():
    return fl.Mesh("a.gltf")


def obstacle():
    return fl.Mesh(body="static")


def stage():
    scene = fl.Scene()
    scene.add(fl.Camera(position=(0, 0, 150), pipeline="classic"))
    scene.add(fl.Light("directional", shadows=False))
    scene.add(Player(name="player", health={}))
    scene.input.bind("move", x=("a", "d"), y=("s", "w"))
    return scene


def placed(entity, number):
    entity.name = "entity"
    if isinstance(entity, fl.Object):
        entity.position = number % 40 * 3 - 60, number // 40 * 3 - 40, 0
    return entity


def names(scene, entities):
    """Return the variables that statements can use."""
    for entity in entities:
        if getattr(entity, "source", None) == "a.gltf":
            scene.add(fl.Object(name="a"), entity)
    return globals() | {
        "scene": scene,
        "entities": entities,
        "crowd": scene.crowd(entities),
        "holder": scene.add(fl.Object(rotation=(0, 5, 0), scale=(1, 1.1, 1))),
        "point": fl.Vec3(1, 2, 3),
        "turn": VALUES[2],
        "red": fl.Color("red"),
    }


def arguments(label, function):
    """Return the text of a call's arguments, or None if there is no sample for one."""
    if label in CALLS:
        return CALLS[label]
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # A native method of Vec3.
        sizes = {"length": "", "normalized": "", "lerp": "it, 0.5", "replace": "x=k"}
        return sizes.get(function.__name__, "it")
    needed = [p for p in parameters if p.default is p.empty and p.name != "self"]
    texts = [ARGUMENTS.get(p.name) for p in needed if p.kind <= p.POSITIONAL_OR_KEYWORD]
    return None if None in texts else ", ".join(texts)


def two_values(owner, field):
    """Return two values that the field takes, or None."""
    if pair := PAIRS.get(f"{owner}.{field.name}"):
        return pair
    for pair in _candidates(field.kind, field.default):
        try:
            for value in pair:
                field.kind.convert(value)
        except (ValueError, TypeError):
            continue
        return pair
    return None


def _candidates(kind, default):
    match kind:
        case kinds.Nullable():
            yield from _candidates(kind.item, default)
        case kinds.Number():
            low = default if isinstance(default, int | float) and math.isfinite(default) else 1
            steps = (1, -1) if kind.whole else (0.125, -0.125)
            yield from ((low + step, low) for step in steps)
        case kinds.Choice():
            yield tuple(kind.options)[:2]
        case kinds.Asset():
            yield from filter(None, [ASSETS.get(kind.type.__name__)])
            yield None, None
        case kinds.ListOf():
            yield from (([a], [b]) for a, b in _candidates(kind.item, None))
            yield (), ()
        case kinds.Reference():
            yield {"entity": 3}, {"entity": 2}
        case Nested():
            yield {}, {}
        case _:
            yield from [(True, False), (0.5, 0.75), ("a", "b")]
            yield from (((0.5,) * size, (0.75,) * size) for size in (3, 2, 4))


def write_assets(folder):
    for shade, name in enumerate("ab"):
        PIL.Image.new("RGB", (8, 8), (200 * shade, 99, 99)).save(folder / f"{name}.png")
        (folder / f"{name}.prefab.yaml").write_text("entities: [{id: 1, transform: {}, mesh: {}}]")
        (folder / f"{name}.glsl").write_text("void fragment(inout Fragment f) {}")
        with wave.open(str(folder / f"{name}.wav"), "wb") as sound:
            sound.setparams((1, 2, 22050, 0, "NONE", ""))
            sound.writeframes((np.sin(np.arange(22050) / 9) * 9000).astype("<i2").tobytes())
    (folder / "a.lua").write_text(_LUA)
    _write_animated_model(folder)


def _write_animated_model(folder):
    """A triangle on a node `a`, with a morph target `a` and clips `a` and `b` that move it."""
    corners = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)], "<f4")
    (folder / "a.bin").write_bytes(corners.tobytes() + np.arange(3, dtype="<f4").tobytes())
    floats = {"bufferView": 0, "componentType": 5126, "count": 3}
    clip = {
        "samplers": [{"input": 1, "output": 0}],
        "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}],
    }
    part = {"attributes": {"POSITION": 0}, "targets": [{"POSITION": 0}]}
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "a", "mesh": 0}],
        "meshes": [{"primitives": [part], "extras": {"targetNames": ["a"]}}],
        "animations": [{"name": name, **clip} for name in "ab"],
        "accessors": [{**floats, "type": "VEC3"}, {**floats, "type": "SCALAR", "byteOffset": 36}],
        "bufferViews": [{"buffer": 0, "byteLength": 48}],
        "buffers": [{"uri": "a.bin", "byteLength": 48}],
    }
    (folder / "a.gltf").write_text(json.dumps(document))
