"""A running game as a file holds it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from footlight.api.behaviour import Script
from footlight.api.entity import EntityHandle
from footlight.api.scene import Scene
from footlight.assets.mesh import MeshData
from footlight.assets.prefab import Node, Prefab
from footlight.assets.scene_file import STATE
from footlight.assets.yaml_data import inline_yaml
from footlight.core.data import Scalar
from footlight.core.fields import Nested
from footlight.saving.calls import save_jobs, save_listeners
from footlight.saving.encoding import Encoder, encode_random
from footlight.saving.program import GameCode
from footlight.saving.state import Destroyed, SavedGame, SavedScript
from footlight.scene import prefabs
from footlight.scene.components import MeshComponent
from footlight.scene.scripts import Attachment, StartLog
from footlight.scene.world import World
from footlight.scripting.host import ScriptHost


def snapshot(scene: Scene, host: ScriptHost | None) -> Prefab:
    """Return the scene with its `state`, unless its scripts and its time have yet to start."""
    world = scene.world
    if host is None or not (host.started or world.runtime.time or world.runtime.frame):
        return prefabs.snapshot(world)
    prefab, unsaved = prefabs.snapshot(world, every_id=True), dict[str, tuple[str, ...]]()
    made = {id for item in host.started if item.start_log for id in item.start_log.made}
    for node in prefab.walk():
        if node.id in made and (fields := _drop_unsavable(node)):
            unsaved[Scalar(node.id)] = fields
    state = replace(_state(scene, host), unsaved=unsaved)
    return replace(prefab, settings={**prefab.settings, STATE: Nested(SavedGame).encode(state)})


def program_of(scene: Scene, host: ScriptHost) -> GameCode:
    classes = host.classes | scene.world.scripts.classes
    return GameCode(scene.require_running(), host.python.modules, classes)


def script_key(world: World, attachment: Attachment) -> tuple[int, str, int]:
    """Return what a saved game knows a script by: see `SavedScript`."""

    def name(item: Attachment) -> str:
        return PurePath(item.entry.path or item.entry.header).name

    alike = [
        item for item in world.scripts.attached[attachment.row] if name(item) == name(attachment)
    ]
    return world.ids[attachment.row], name(attachment), alike.index(attachment)


def _game_attributes(scene: Scene) -> dict[str, object]:
    own = vars(Scene())
    return {name: value for name, value in vars(scene).items() if name not in own}


def _state(scene: Scene, host: ScriptHost) -> SavedGame:
    world, runtime, program = scene.world, scene.world.runtime, program_of(scene, host)
    started = [item for item in host.started if item in world.scripts.attached.get(item.row, ())]
    scripts = [attachment.script for attachment in started]
    encoder, variables = Encoder(scene, program, scripts), dict[str, dict[str, object]]()
    for file, name, value in encoder.variables:
        if saved := encoder.encode_each({name: value})[0]:
            variables.setdefault(file, {}).update(saved)
    kind = {} if type(scene) is Scene else encoder.encode_each({"": type(scene)})[0]
    languages = {name: language.save_globals() for name, language in host.languages.items()}
    return SavedGame(
        time=runtime.time,
        time_scale=runtime.time_scale,
        unstepped=min(runtime.unstepped, 1.0),
        even=runtime.even,
        next_id=world.next_id,
        random=encode_random(runtime.random),
        systems=dict(_systems(world)),
        shared_meshes=_shared_meshes(world),
        scene_class=kind.get(""),
        scene=encoder.encode_each(_game_attributes(scene))[0],
        variables=variables,
        languages={name: data for name, data in languages.items() if data is not None},
        scripts=tuple(_script(world, attachment, encoder) for attachment in started),
        jobs=tuple(save_jobs(world, encoder, program, scripts)),
        listeners=tuple(save_listeners(world, encoder, program)),
        objects=tuple(encoder.finish()),
    )


def _systems(world: World) -> Iterator[tuple[str, Mapping[str, object]]]:
    for system in world.systems.values():
        if system.state is not None and (states := system.save_state()):
            kind = Nested(system.state)
            yield (
                system.state.key,
                {Scalar(world.ids[r]): kind.encode(s) for r, s in states.items()},
            )


def _shared_meshes(world: World) -> tuple[tuple[int, ...], ...]:
    users: dict[MeshData, list[int]] = {}
    if any(
        isinstance(renderable.source, MeshData) for renderable in world.renderables.by_id.values()
    ):
        for id, row in world.rows.items():
            if (mesh := world.get(row, MeshComponent)) and isinstance(mesh.source, MeshData):
                users.setdefault(mesh.source, []).append(id)
    return tuple(tuple(ids) for ids in users.values() if len(ids) > 1)


def _script(world: World, attachment: Attachment, encoder: Encoder) -> SavedScript:
    script, log = attachment.script, attachment.start_log or StartLog()
    made: dict[str, Any] = {}
    for id, name in log.made.items():
        made.setdefault(name, []).append(id)
    destroyed = [
        Destroyed(id, parent, node.name, {k: v for k, v in node.components.items() if _savable(v)})
        for id, (parent, node) in log.destroyed.items()
    ]
    attributes, unsaved = encoder.encode_each(_attributes(script))
    data = attachment.running.save_state(attachment)
    key = script_key(world, attachment)
    return SavedScript(*key, made, tuple(destroyed), attributes, tuple(unsaved), data)


def _attributes(script: object) -> dict[str, Any]:
    """A field that holds a destroyed entity is among them, since the entity's file has None."""
    if not isinstance(script, Script) or (behaviour := script.__behaviour__) is None:
        return {}

    def is_stale(value: object) -> bool:
        if isinstance(value, list | tuple | dict):
            return any(map(is_stale, value.values() if isinstance(value, dict) else value))
        entity = getattr(value, "entity", value) if isinstance(value, Script) else None
        return isinstance(entity, EntityHandle) and not entity.alive

    fields = ((field.name, getattr(script, field.name)) for field in behaviour.schema)
    stale = {name: item for name, item in fields if is_stale(item)}
    return behaviour.attributes(script) | stale | behaviour.invalid_values(script)


def _drop_unsavable(node: Node) -> tuple[str, ...]:
    """Take out of a node the fields that hold assets made in memory, and return their names."""
    dropped = []
    for key, data in node.components.items():
        if key != "transform" and isinstance(data, dict):
            for name in [name for name, item in data.items() if not _savable(item)]:
                del data[name]
                dropped.append(f"{key}.{name}")
    return tuple(dropped)


def _savable(data: object) -> bool:
    try:
        inline_yaml(data)
    except TypeError:
        return False
    return True
