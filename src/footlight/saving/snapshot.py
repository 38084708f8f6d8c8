"""Saving a running game: its entities as a prefab, with everything else in `state`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from footlight.api.behaviour import BOOKKEEPING, Script
from footlight.api.entity import EntityHandle
from footlight.api.scene import Scene
from footlight.assets.mesh import MeshData
from footlight.assets.prefab import Node, Prefab
from footlight.assets.scene_file import STATE
from footlight.core.data import Scalar
from footlight.core.fields import Nested
from footlight.saving.calls import save_jobs, save_listeners
from footlight.saving.codec import encode_random, is_plain_data
from footlight.saving.encoding import Encoder
from footlight.saving.module_state import ModuleState, global_random
from footlight.saving.program import GameProgram
from footlight.saving.state import DestroyedEntity, SavedGame, SavedScript, UnsavableError
from footlight.scene import prefabs
from footlight.scene.components import MeshComponent
from footlight.scene.input import DEFAULT_ACTIONS
from footlight.scene.scripts import Attachment, StartLog
from footlight.scene.world import World
from footlight.scripting.host import ScriptHost
from footlight.scripting.variables import ABSENT


def snapshot(scene: Scene, host: ScriptHost | None) -> Prefab:
    """Return the scene with its `state`, unless its scripts and its time have yet to start."""
    world = scene.world
    if host is None or not (host.started or world.runtime.time or world.runtime.frame):
        return prefabs.snapshot(world)
    prefab, unsaved = prefabs.snapshot(world, every_id=True), dict[str, tuple[str, ...]]()
    made = {id for item in host.started if item.start_log for id in item.start_log.made}
    reached = {id for item in host.started if item.start_log for id in item.start_log.found}
    reached |= {world.ids[item.row] for item in host.started}
    for node in prefab.walk():
        # Dropping a use's `overrides` would lose all that has happened to its parts.
        remade = node.id in made or (node.id in reached and "prefab" not in node.components)
        if remade and (fields := _drop_unsavable(node)):
            unsaved[Scalar(node.id)] = fields
    state = replace(_state(scene, host), unsaved=unsaved)
    return replace(prefab, settings={**prefab.settings, STATE: Nested(SavedGame).encode(state)})


def program_of(scene: Scene, host: ScriptHost) -> GameProgram:
    classes = host.classes | scene.world.scripts.classes
    return GameProgram(scene.require_running(), host.python.modules, classes)


def script_key(world: World, attachment: Attachment) -> tuple[int, str, int]:
    """Return what identifies a script in a saved game: see `SavedScript`."""
    name, attached = _file_name(attachment), world.scripts.attached[attachment.row]
    earlier = attached[: attached.index(attachment)]
    return world.ids[attachment.row], name, sum(_file_name(item) == name for item in earlier)


def start_digests(
    program: GameProgram, started: Iterable[Attachment]
) -> dict[Attachment, tuple[str, int]]:
    """Return each script's key in `SavedGame.starts`, and a digest of what its start does."""
    digests = {}
    for item in started:
        if isinstance(item.script, Script):
            kind = type(item.script)
            digests[item] = f"{_file_name(item)} {kind.__qualname__}", program.start_digest(kind)
        else:
            path = item.entry.path or item.entry.header
            digests[item] = _file_name(item), program.start_digest(path)
    return digests


def _file_name(attachment: Attachment) -> str:
    return re.split(r"[/\\]", attachment.entry.path or attachment.entry.header)[-1]


def _game_attributes(scene: Scene) -> dict[str, object]:
    own = vars(Scene())
    return {name: value for name, value in vars(scene).items() if name not in own}


def _state(scene: Scene, host: ScriptHost) -> SavedGame:
    world, runtime, program = scene.world, scene.world.runtime, program_of(scene, host)
    started = [item for item in host.started if item in world.scripts.attached.get(item.row, ())]
    scripts = [attachment.script for attachment in started]
    module_state = ModuleState(scene, program)
    encoder = Encoder(scene, program, module_state, scripts)
    fields = [_fields(script, encoder) for script in scripts]
    variables, incomplete = _variables(module_state, encoder)
    scene_class = None
    with suppress(UnsavableError):
        scene_class = None if type(scene) is Scene else encoder.encode(type(scene))
    actions = runtime.input.actions
    languages = {name: language.save_globals() for name, language in host.languages.items()}
    return SavedGame(
        time=runtime.time,
        time_scale=runtime.time_scale,
        paused=runtime.paused,
        unscaled_time=runtime.unscaled_time,
        accumulator=min(runtime.accumulator, 1.0),
        even=runtime.even,
        next_id=world.next_id,
        random=encode_random(runtime.random),
        systems=dict(_systems(world)),
        shared_meshes=_shared_meshes(world),
        scene_class=scene_class,
        scene={k: encoder.encode_partly(v, True) for k, v in _game_attributes(scene).items()},
        variables=variables,
        incomplete=incomplete,
        unchanged={file: tuple(names) for file, names in module_state.unchanged.items()},
        global_random={k: encoder.encode(v) for k, v in global_random(program).items()},
        digests=program.digests(),
        starts=dict(start_digests(program, started).values()),
        actions={k: (a.x, a.y) for k, a in actions.items() if a != DEFAULT_ACTIONS.get(k)},
        rebound=tuple(k for k, a in actions.items() if a != host.initial_actions.get(k)),
        languages={name: data for name, data in languages.items() if data is not None},
        scripts=tuple(_script(world, *pair, encoder) for pair in zip(started, fields, strict=True)),
        jobs=tuple(save_jobs(world, encoder, program, scripts)),
        listeners=tuple(save_listeners(world, encoder, program)),
        objects=tuple(encoder.finish()),
    )


def _variables(
    state: ModuleState, encoder: Encoder
) -> tuple[dict[str, dict[str, object]], dict[str, tuple[str, ...]]]:
    """Return `SavedGame.variables` and `SavedGame.incomplete`."""
    saved: dict[str, dict[str, object]] = {}
    incomplete: dict[str, tuple[str, ...]] = {}
    for file, name, value, reproducible, optional in state.changed:
        losses = encoder.losses
        try:
            data = encoder.encode(value) if optional else encoder.encode_partly(value, reproducible)
            saved.setdefault(file, {})[name] = data
        except UnsavableError:
            losses = -1
        if encoder.losses != losses:
            incomplete[file] = *incomplete.get(file, ()), name
    return saved, incomplete


def _systems(world: World) -> Iterator[tuple[str, Mapping[Any, object]]]:
    for system in world.systems.values():
        if system.state is not None and (states := system.save_state()):
            kind = Nested(system.state)
            by_id = {Scalar(world.ids[row]): kind.encode(state) for row, state in states.items()}
            yield system.state.key, by_id


def _shared_meshes(world: World) -> tuple[tuple[int, ...], ...]:
    users: dict[MeshData, list[int]] = {}
    if any(isinstance(each.source, MeshData) for each in world.renderables.by_id.values()):
        for id, row in world.rows.items():
            if (mesh := world.get(row, MeshComponent)) and isinstance(mesh.source, MeshData):
                users.setdefault(mesh.source, []).append(id)
    return tuple(tuple(ids) for ids in users.values() if len(ids) > 1)


def _script(
    world: World, attachment: Attachment, fields: Mapping[str, object], encoder: Encoder
) -> SavedScript:
    script, log = attachment.script, attachment.start_log or StartLog()
    made: dict[str, Any] = {}
    for id, name in log.made.items():
        made.setdefault(name, []).append(id)
    destroyed = [
        DestroyedEntity(
            id, parent, node.name, {k: v for k, v in node.components.items() if is_plain_data(v)}
        )
        for id, (parent, node) in log.destroyed.items()
    ]
    attributes, initial = {}, attachment.initial or {}
    if isinstance(script, Script) and script.__behaviour__ is not None:
        for name, value in (script.__behaviour__.attributes(script) | dict(fields)).items():
            attributes[name] = encoder.encode_partly(value, initial.get(name, ABSENT) is value)
    deleted = tuple(n for n in initial if n not in vars(script) and n not in BOOKKEEPING)
    data = attachment.running.save_state(attachment)
    key = script_key(world, attachment)
    return SavedScript(*key, made, tuple(destroyed), attributes, deleted, data)


def _fields(script: object, encoder: Encoder) -> dict[str, object]:
    """Return the declared fields that the entity's script entry would not restore exactly."""
    if not isinstance(script, Script) or (behaviour := script.__behaviour__) is None:
        return {}
    fields: dict[str, object] = behaviour.invalid_values(script)
    for field in behaviour.schema:
        if (value := getattr(script, field.name)) is field.default or field.name in fields:
            continue
        plain = type(value) in (bool, int, float, str, tuple)
        retyped = plain and type(field.kind.convert(value)) is not type(value)
        container = isinstance(value, list | dict)
        if (
            retyped
            or _holds_destroyed(value)
            or (container and not encoder.share_field(script, field.name))
        ):
            fields[field.name] = value
    return fields


def _holds_destroyed(value: object) -> bool:
    """Tell whether it holds a destroyed entity."""
    if isinstance(value, list | tuple | dict):
        return any(map(_holds_destroyed, value.values() if isinstance(value, dict) else value))
    entity = getattr(value, "entity", value) if isinstance(value, Script) else None
    return isinstance(entity, EntityHandle) and not entity.alive


def _drop_unsavable(node: Node) -> tuple[str, ...]:
    """Remove from a node the fields that hold assets made in memory, and return their names."""
    dropped = []
    for key, data in node.components.items():
        if key != "transform" and isinstance(data, dict):
            for name in [name for name, item in data.items() if not is_plain_data(item)]:
                del data[name]
                dropped.append(f"{key}.{name}")
    return tuple(dropped)
