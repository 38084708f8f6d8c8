"""Loading a saved game.

Only a script's start can recreate what no file can hold, such as a picture made in memory or a
Lua function. So every script starts again, and then the saved state overwrites the result.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from footlight.api.behaviour import Script
from footlight.api.scene import Scene
from footlight.assets.prefab import Node, Prefab
from footlight.core.data import resolved
from footlight.core.diagnostics import ContentError, Diagnostics, Location
from footlight.core.fields import Nested, with_values
from footlight.core.kinds import ReadContext, ValidationError
from footlight.saving.calls import CallRestorer
from footlight.saving.codec import decode_random
from footlight.saving.decoding import Decoder
from footlight.saving.entities import EntitySnapshot
from footlight.saving.module_state import (
    GLOBAL_RANDOM,
    in_other_engine,
    other_variables,
    reset_variables,
    reusable_objects,
)
from footlight.saving.snapshot import program_of, script_key, start_digests
from footlight.saving.state import SavedCall, SavedGame, SavedScript
from footlight.scene import prefabs
from footlight.scene.components import MeshComponent
from footlight.scene.overrides import destroy_parts
from footlight.scene.scripts import Attachment, StartLog
from footlight.scene.world import ROOT
from footlight.scripting.host import ScriptHost
from footlight.scripting.variables import ABSENT

HIERARCHY_PASSES = 3
"""Restoring entities starts their scripts, which may make or destroy entities in turn."""


def load_state(scene: Scene, host: ScriptHost, data: object, replacing: bool) -> None:
    """Start the scripts of a scene whose systems exist, and restore the `state` of its file.

    `replacing` tells whether its engine has run a scene before.
    """
    reading = ReadContext(Location(scene.world.file, 1), scene.diagnostics)
    try:
        saved = Nested(SavedGame).convert(data, reading)
    except ValidationError as invalid:
        reading.report.error(reading.where, "bad-value", f"state {invalid}", fix="remove it")
        saved = SavedGame()
    runtime = scene.world.runtime
    runtime.loading = True
    try:
        _Loader(scene, host, saved, reading).load(replacing)
    finally:
        runtime.loading = False
    host.start_the_rest()
    scene.world.events.game_loaded()


class _Loader:
    def __init__(
        self, scene: Scene, host: ScriptHost, saved: SavedGame, reading: ReadContext
    ) -> None:
        self._scene, self._world, self._host = scene, scene.world, host
        self._saved, self._reading = saved, reading
        self._program = program_of(scene, host)
        self._decoder = Decoder(
            scene, self._program, saved.objects, reading, self._report_attribute
        )
        self._restorer = CallRestorer(
            scene.world, saved.jobs, self._report_call, self._report_restart
        )
        self._scripts = {(s.entity, s.script, s.nth): s for s in saved.scripts}
        self._incomplete = False

    def load(self, replacing: bool) -> None:
        self._spare_callers_variables(replacing)
        world, saved, runtime = self._world, self._saved, self._world.runtime
        world.reserve_id(saved.next_id - 1)
        first_free = world.next_id
        world.scripts.classes |= self._program.classes
        requests = runtime.next_scene, runtime.quit
        self._set_clock()
        if saved.scene_class is not None:
            with self._restoring("the scene's class", saved.where):
                self._scene.__class__ = self._decoder.decode(saved.scene_class)
        entities = EntitySnapshot(world)
        self._prepare_variables()
        self._bind_actions(saved.actions.keys() - runtime.input.actions.keys())
        self._start_scripts()
        self._restorer.new_entities = new = self._new_entities(first_free)
        if new:
            entities.include(new)
        for _ in range(HIERARCHY_PASSES):
            entities.restore_hierarchy()
            world.flush()
            self._restorer.cancel_started()
        entities.restore_components({int(i): f for i, f in saved.unsaved.items() if i.isdecimal()})
        self._share_meshes()
        attachments = self._attachments()
        self._restore_fields(attachments, entities)
        self._restore_systems()
        self._restore_values(attachments)
        self._restorer.resume_jobs(self._decoder)
        self._restorer.replace_listeners(saved.listeners, self._decoder)
        self._decoder.finish()
        self._bind_actions(saved.rebound)
        self._set_clock()
        world.next_id = first_free
        for id in world.rows:
            world.reserve_id(id)
        runtime.next_scene, runtime.quit = requests
        # A start may fail in a world that has moved on. That matters only if something was lost.
        for error in self._host.suppressed if self._incomplete else ():
            self._host.faults(error)
        self._host.suppressed.clear()

    def _spare_callers_variables(self, replacing: bool) -> None:
        """Leave the main program's own variables alone, unless this replaces their game."""
        saved, program = self._saved, self._program
        variables, incomplete = dict(saved.variables), dict(saved.incomplete)
        for file in variables.keys() & program.sources().keys():
            spared = [
                name
                for name in variables[file]
                if program.is_main_only(file, name)
                and (not replacing or in_other_engine(program, file, name, self._scene))
            ]
            variables[file] = {k: v for k, v in variables[file].items() if k not in spared}
            incomplete[file] = *incomplete.get(file, ()), *spared
        self._saved = with_values(saved, {"variables": variables, "incomplete": incomplete})

    def _set_clock(self) -> None:
        runtime, saved = self._world.runtime, self._saved
        runtime.time, runtime.time_scale = saved.time, saved.time_scale
        runtime.paused, runtime.unscaled_time = saved.paused, saved.unscaled_time
        runtime.accumulator, runtime.even = saved.accumulator, saved.even
        if saved.random is not None:
            with self._restoring("the random numbers", saved.where):
                decode_random(runtime.random, saved.random)

    def _bind_actions(self, names: Iterable[str]) -> None:
        for name in names:
            with self._restoring(f"the action {name}", self._saved.where):
                x, y = self._saved.actions[name]
                self._scene.input.bind(str(name), x=x, y=y)

    def _prepare_variables(self) -> None:
        """Reset the unchanged variables, and point those that held the old scene at this one."""
        saved, program = self._saved, self._program
        files = saved.variables.keys() | saved.incomplete.keys()
        kept = {f: {*saved.variables.get(f, ()), *saved.incomplete.get(f, ())} for f in files}
        reset_variables(program, other_variables(program, kept))
        for file in saved.variables.keys() & program.sources().keys():
            for name, data in saved.variables[file].items():
                if resolved(data) == {"scene": None}:
                    with suppress(LookupError, AttributeError, ValueError):  # Reported later.
                        program.assign(str(file), str(name), self._scene)

    def _new_entities(self, first_free: int) -> set[int]:
        """Return the ids of the entities that starts have made only since their code changed."""
        world, new = self._world, list[int]()
        makers = (item for item in self._host.started if item.start_log)
        for attachment, (key, digest) in start_digests(self._program, makers).items():
            known = script_key(world, attachment) in self._scripts
            if known and attachment.start_log and self._saved.starts.get(key, digest) != digest:
                new += (id for id in attachment.start_log.made if id >= first_free)
        for id in new:
            for attachment in world.scripts.attached.get(world.rows.get(id, -1), ()):
                new += attachment.start_log.made if attachment.start_log else ()
        return set(new)

    def _start_scripts(self) -> None:
        """Start the scripts that had started, in a world without what those starts made."""
        world, scripts = self._world, self._saved.scripts
        made = {id for script in scripts for ids in script.made.values() for id in ids}
        destroy_parts(world, ROOT, made)
        present = self._attachments()
        destroyed = {gone.id: gone for script in scripts for gone in script.destroyed}
        for id in sorted(destroyed.keys() - made - world.rows.keys() - {0}):
            node = Node(destroyed[id].name, destroyed[id].components, id=id)
            parent = world.rows.get(destroyed[id].parent, ROOT)
            prefabs.create_nodes(world, Prefab((node,)), Diagnostics(), parent)
        rows = (world.rows[id] for id in sorted(destroyed) if id in world.rows)
        first = [item for row in rows for item in world.scripts.attached.get(row, ())]
        self._host.begin(self._scene, [*first, *filter(None, present)], self._former_start)
        world.events.scene_loaded()

    def _former_start(self, attachment: Attachment) -> StartLog:
        saved = self._scripts.get(script_key(self._world, attachment), SavedScript())
        return StartLog({id: name for name, ids in saved.made.items() for id in ids})

    def _attachments(self) -> list[Attachment | None]:
        """Return each saved script's current attachment, or None."""
        world = self._world
        every = (item for attached in world.scripts.attached.values() for item in attached)
        by_key = {script_key(world, item): item for item in every}
        return [by_key.get((s.entity, s.script, s.nth)) for s in self._saved.scripts]

    def _share_meshes(self) -> None:
        world = self._world
        for ids in self._saved.shared_meshes:
            rows = [world.rows[id] for id in ids if id in world.rows]
            meshes = [(row, mesh) for row in rows if (mesh := world.get(row, MeshComponent))]
            for row, mesh in meshes[1:]:
                world.set(row, replace(mesh, source=meshes[0][1].source))

    def _restore_fields(
        self, attachments: list[Attachment | None], entities: EntitySnapshot
    ) -> None:
        for attachment in filter(None, attachments):
            if (entry := entities.entry(attachment)) is not None:
                attachment.entry = replace(attachment.entry, properties=entry.properties)
                self._host.apply(attachment)
        self._decoder.scripts = [a.script if a and a.running else None for a in attachments]

    def _restore_systems(self) -> None:
        world = self._world
        for system in list(world.systems.values()):
            if system.state is None:
                continue
            states = {}
            for id, data in self._saved.systems.get(system.state.key, {}).items():
                here = self._reading.at(id)
                row = ROOT if id == "0" else world.rows.get(int(id) if id.isdecimal() else -1)
                if row is not None:
                    with self._restoring(f"the {system.state.key} of entity {id}", here.where):
                        states[row] = Nested(system.state).convert(data, here)
            with self._restoring(f"the state of {system.state.key}", self._saved.where):
                if states:
                    world.schedule.wake(system)
                system.load_state(states)

    def _restore_variables(self) -> None:
        saved, decoder, program = self._saved, self._decoder, self._program
        for file in saved.variables:
            with suppress(Exception):  # Each of its variables reports that.
                program.namespace(str(file))
        digests, sources = program.digests(), program.sources()
        decoder.edited = any(digests.get(file, d) != d for file, d in saved.digests.items())
        reset_variables(program, saved.unchanged)
        decoder.reusable = reusable_objects(program, saved.variables)
        for file, variables in saved.variables.items():
            for name, data in variables.items():
                with self._restoring(f"the variable {name}", self._reading.at(name).where):
                    existing = program.variable(str(file), str(name))
                    initial = sources[file].initial.get(name) if file in sources else None
                    if initial and name not in saved.incomplete.get(file, ()):
                        existing = initial.value
                    if (value := decoder.decode_named(name, data, existing)) is not ABSENT:
                        program.assign(str(file), str(name), value)
        decoder.reusable = {}
        for name, data in saved.global_random.items():
            with self._restoring("the random numbers", self._reading.at(name).where):
                GLOBAL_RANDOM[name].set_state(decoder.decode(data))

    def _restore_values(self, attachments: list[Attachment | None]) -> None:
        saved, decoder = self._saved, self._decoder
        self._restore_variables()
        own = vars(Scene())
        attributes = {name: data for name, data in saved.scene.items() if name not in own}
        decoder.set_attributes(self._scene, attributes, self._scene)
        for name, data in saved.languages.items():
            if name in self._host.languages:
                with self._restoring(f"the globals of {name}", self._reading.at(name).where):
                    for lost in self._host.languages[name].load_globals(data):
                        self._report_loss(f"{name}'s {lost}", self._reading.at(name).where, None)
        for script, attachment in zip(saved.scripts, attachments, strict=True):
            if attachment is not None and attachment.running is not None:
                with self._restoring(f"{script.script} of entity {script.entity}", script.where):
                    self._restore_script(attachment, script)

    def _restore_script(self, attachment: Attachment, saved: SavedScript) -> None:
        script = attachment.script
        if not isinstance(script, Script):
            for lost in attachment.running.load_state(attachment, saved.data):
                self._report_loss(f"{lost} in {saved.script}", attachment.entry.where, None)
            return
        self._decoder.set_attributes(script, saved.attributes, script)
        for name in saved.deleted:
            vars(script).pop(name, None)
        # Their unsaved parts came from this start, so the next save counts them as reproducible.
        attachment.initial = {k: vars(script).get(k) for k in attachment.initial or ()}

    @contextmanager
    def _restoring(self, what: str, where: Location) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._report_loss(what, where, error)

    def _report_attribute(self, name: str, error: Exception | None) -> None:
        what = f"the value of {name}" if name else "a value"
        self._report_loss(what, self._reading.at(name).where, error)

    def _report_call(self, call: SavedCall, error: Exception | None) -> None:
        self._report_loss(f"the {call.name or 'call'}", _place(call), error)

    def _report_restart(self, call: SavedCall) -> None:
        message = f"the {call.name} could not be saved where it was waiting, and has begun again"
        fix = "await outside `with`, `except` and `finally`, and loop over a list, not a generator"
        self._reading.report.warning(_place(call), "not-restored", message, fix=fix)

    def _report_loss(self, what: str, where: Location, error: Exception | None) -> None:
        self._incomplete = True
        if error is None:
            message = f"{what} holds what a saved game cannot, and on_start does not make the same"
            fix = "make it in on_start, or of values that can be saved"
        else:
            cause = error.diagnostic.message if isinstance(error, ContentError) else repr(error)
            message = f"{what} of this saved game cannot be restored: {cause}"
            fix = "the file or the game's code has changed since; save the game again"
        self._reading.report.warning(where, "not-restored", message, fix=fix)


def _place(call: SavedCall) -> Location:
    file, _, line = call.place.rpartition(":")
    return Location(file, int(line)) if line.isdigit() else call.where
