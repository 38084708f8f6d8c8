"""C++ scripts."""

import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from footlight.api.scene import Scene
from footlight.assets.files import normalise
from footlight.assets.library import Library
from footlight.core import kinds
from footlight.core.diagnostics import ContentError, Diagnostic, Location
from footlight.core.fields import Field, Schema
from footlight.scene.scripts import Attachment
from footlight.scripting.cpp.build import BuildError, library_bytes
from footlight.scripting.cpp.parsing import ClassDeclaration
from footlight.scripting.cpp.project import Project
from footlight.scripting.cpp.runtime import (
    ScriptLibrary,
    Slots,
    Spent,
    make_host,
    read_slots,
    write_slots,
)
from footlight.scripting.doriax import bridge
from footlight.scripting.doriax.bridge import Flat
from footlight.scripting.doriax.session import Session
from footlight.scripting.doriax.table import FUNCTIONS
from footlight.scripting.faults import ScriptErrors
from footlight.scripting.foreign import Foreign, Instance, parts_of
from footlight.scripting.language import carried


@dataclass(frozen=True)
class _BuiltClass:
    number: int
    declared: ClassDeclaration
    schema: Schema
    members: dict[str, int]


class Cpp(Foreign):
    def __init__(self, library: Library, faults: ScriptErrors, session: Session) -> None:
        super().__init__(library, faults, session)
        self._host = make_host(self._call, self._join, self.runs.leave, self._fault, self._key)
        self._latest: Project | None = None
        self._built: Project | None = None
        self._runtime: ScriptLibrary | None = None
        self._failure: tuple[Project | None, list[Diagnostic]] = None, []
        """The last build that failed, and why."""
        self._kinds: dict[str, _BuiltClass] = {}
        self._classes: dict[Instance, _BuiltClass] = {}
        self._unfinished: set[Instance] = set()
        self._results: Flat = ()
        self._exit: BaseException | None = None
        """What a call from C++ raised to end the program, such as `SystemExit`."""

    def begin(self, scene: Scene) -> None:
        super().begin(scene)
        self._host.store = id(self.world.store)
        self.world.destroyed.add(self._forget)
        if self._runtime is not None:
            self._runtime.attach(self._host)

    def create(self, attachment: Attachment) -> None:
        project = self._project()
        declared = project.find(attachment.entry)
        if self._built is None:
            self._switch(project, self._build(project))
        if (kind := self._kinds.get(declared.name)) is None:
            message = f"{declared.name} is new, and the C++ scripts have not been built with it"
            raise ContentError(declared.where, "script", message, fix="mend their other faults")
        instance = Instance(next(self._numbers), declared.short_name, kind.schema)
        self._classes[instance] = kind
        self._unfinished.add(instance)
        self._seat(attachment, instance)

    def resolve(self, attachment: Attachment) -> Collection[int]:
        return () if attachment.script in self._unfinished else super().resolve(attachment)

    def start(self, attachment: Attachment) -> None:
        instance, world = attachment.script, self.world
        kind = self._classes[instance]
        where = kind.declared.where
        given = world.ids[attachment.row], world.runtime.dt, where.file.encode(), where.line
        with self._starting(attachment):
            constructible = self._run(self._enter().create, instance.number, kind.number, *given)
        if not constructible:
            message = f"{instance.class_name} cannot be constructed from a scene and an entity"
            fix = f"give it a public {instance.class_name}(Scene* scene, Entity entity)"
            self.faults.once(Diagnostic("error", where, "script", message, fix))

    def finish(self, attachment: Attachment) -> bool:
        instance: Instance = attachment.script
        self._unfinished.discard(instance)
        self._write_saved(instance, attachment.entry.properties)
        return True

    def suspend(self, attachment: Attachment, suspended: bool) -> None:
        self._enter().suspend(attachment.script.number, suspended)

    def stop(self, attachment: Attachment, started: bool) -> None:
        instance = attachment.script
        self._unseat(attachment)
        del self._classes[instance]
        self._unfinished.discard(instance)
        self._run(self._enter().destroy, instance.number)

    def reload(self, attachments: list[Attachment]) -> None:
        self._latest = None
        with self.faults.of("C++ build"):
            project = self._project()
            if self._built is None or not project.classes or project.units == self._built.units:
                return
            for attachment in attachments:
                project.find(attachment.entry)
            self._replace(project, self._build(project), attachments)

    def load_state(self, attachment: Attachment, data: object) -> list[str]:
        """There is none: only the members that `DPROPERTY` declares can be reached."""
        if data is not None:
            raise ValueError("a C++ script saves only its declared properties")
        return []

    def end(self) -> None:
        if self._runtime is not None:
            self._runtime.attach(None)
        self.runs.end()
        self.world.destroyed.remove(self._forget)
        super().end()

    def close(self) -> None:
        if self._runtime is not None:
            self._enter().close()
        self._runtime = self._built = None

    def _project(self) -> Project:
        self._latest = self._latest or Project(self.library)
        return self._latest

    def _build(self, project: Project) -> ScriptLibrary:
        """Return the loaded library; or else report the build's errors, and raise `BuildError`."""
        if self._failure[0] is not project:
            try:
                return ScriptLibrary(library_bytes(project, self.library))
            except BuildError as error:
                self._failure = project, error.faults
        for fault in self._failure[1]:
            self.library.report.add(fault)
        raise BuildError(self._failure[1])

    def _switch(self, project: Project, runtime: ScriptLibrary) -> None:
        self.close()
        self._built, self._runtime, self._kinds = project, runtime, {}
        for number, declared in enumerate(project.classes):
            schema = project.schema(declared)
            members = {name: index for index, name in enumerate(schema.fields)}
            self._kinds[declared.name] = _BuiltClass(number, declared, schema, members)
        runtime.attach(self._host)

    def _replace(
        self, project: Project, runtime: ScriptLibrary, attachments: list[Attachment]
    ) -> None:
        """Destroy every instance and construct it anew, with the values that it had."""
        before = {item: (item.script, item.current().properties) for item in attachments}
        for instance, _ in before.values():
            self._enter().destroy(instance.number)
        self._switch(project, runtime)
        kept = {}
        for attachment, (instance, values) in before.items():
            if attachment.running is self:
                kind = self._classes[instance] = self._kinds[project.find(attachment.entry).name]
                kept[attachment] = carried(values, instance.schema, kind.schema, attachment.entry)
                instance.schema = kind.schema
                with self.faults.of(attachment, attachment.entry.where):
                    self._take(instance, kept[attachment], attachment.entry)
        for attachment in kept:
            if attachment.running is self:
                self.start(attachment)
        for attachment, values in kept.items():
            if attachment.running is self:
                self._write_saved(attachment.script, values)
                with self.faults.of((attachment, "references"), attachment.entry.where):
                    self.resolve(attachment)

    def _write_saved(self, instance: Instance, saved: Collection[str]) -> None:
        """The other members keep what the compiled header and the constructor gave them."""
        for declared in instance.value_fields():
            if declared.name in saved and declared.name not in instance.kept:
                self._give(instance, declared)
            else:
                instance.seen[declared.name] = ()

    def _enter(self) -> ScriptLibrary:
        """Return the library after flushing Python's stdout, since C++ has a separate buffer."""
        assert self._runtime is not None
        if sys.stdout is not None:
            sys.stdout.flush()
        return self._runtime

    def _run(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Call the library, then raise any exception that could not propagate through it."""
        result = function(*arguments)
        if (error := self._exit) is not None:
            self._exit = None
            raise error
        return result

    def _access(self, instance: Instance, declared: Field, slots: Any, writing: bool) -> int:
        assert self._runtime is not None
        kind = self._classes[instance]
        index = kind.members[declared.name]
        return int(self._runtime.access(instance.number, kind.number, index, slots, writing))

    def _read(self, instance: Instance, declared: Field) -> Flat:
        if self._access(instance, declared, slots := Slots(), False) < 0:
            return instance.seen.get(declared.name, ())
        flat = read_slots(
            slots, "s" if isinstance(declared.kind, kinds.String) else "n" * parts_of(declared)
        )
        return (bool(flat[0]),) if isinstance(declared.kind, kinds.Boolean) else flat

    def _write(self, instance: Instance, declared: Field, flat: Flat) -> Flat:
        self._access(instance, declared, write_slots(Slots(), flat), True)
        return self._read(instance, declared)

    def _point(self, attachment: Attachment, declared: Field, id: int) -> str:
        assert isinstance(declared.kind, kinds.Reference)
        fits = self._access(attachment.script, declared, write_slots(Slots(), (id,)), True)
        return "" if fits else f"has no running C++ script {declared.kind.target}"

    def _dispatch(self, run: int, arguments: Flat) -> bool:
        slots = write_slots(Slots(), arguments) if arguments else None
        dispatch, dt, probe = (
            self._enter().dispatch,
            self.world.runtime.dt,
            self.world.runtime.probe,
        )
        if probe is None:
            return bool(self._run(dispatch, run, slots, dt, None))
        times: dict[bytes, float] = {}
        spent = Spent(times.__setitem__)
        probe.begin("scripts", "C++")
        try:
            return bool(self._run(dispatch, run, slots, dt, spent))
        finally:
            probe.end({name.decode(errors="replace"): time for name, time in times.items()})

    def _drop_run(self, run: int) -> None:
        if self._runtime is not None:
            self._runtime.drop_run(run)

    def _forget(self, row: int) -> None:
        if self._runtime is not None:
            self._runtime.forget(self.world.ids[row])

    def _call(self, number: int, slots: Any, file: bytes | None, line: int) -> None:
        try:
            flat = read_slots(slots, bridge.layout(*bridge.argument_types(number)))
            results = bridge.stub(number)(self.session, flat)
        except BaseException as error:
            kind, function = FUNCTIONS[number]
            if not isinstance(error, Exception):
                self._exit = error
            elif file is not None:
                self._fault(f"{kind.name}::{function.name}: {error}".encode(), file, line)
            results = [b"" if letter == "s" else 0 for letter in bridge.layout(function.result)]
        self._results = results  # Its text must outlive this call.
        write_slots(slots, results)
        self._enter()

    def _join(self, number: int, entity: int, file: bytes, line: int) -> int:
        try:
            return self.runs.join(number, entity)
        except Exception as error:
            self._fault(str(error).encode(), file, line)
            return 0

    def _fault(self, text: bytes, file: bytes, line: int) -> None:
        message, _, fix = text.decode(errors="replace").partition(": test ")
        where = Location(normalise(file.decode(errors="replace")) if file else "", line)
        self.faults.once(Diagnostic("error", where, "script", message, fix and f"test {fix}"))

    def _key(self, entity: int) -> int:
        row = self.world.rows.get(entity)
        return 0 if row is None else self.world.store.key(row)
