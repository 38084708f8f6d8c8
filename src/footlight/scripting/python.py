"""Python scripts."""

import inspect
from collections.abc import Callable, Collection, Mapping
from functools import cache
from types import CodeType
from typing import Any

from footlight.api.behaviour import Behaviour, cancel_jobs, jobs_of
from footlight.api.entity import (
    EntityHandle,
    ScriptBase,
    description,
    is_a,
    is_wrapper,
    join,
    own_copy,
)
from footlight.api.registry import Registry
from footlight.api.timing import arity
from footlight.assets.library import Library
from footlight.assets.project import ProjectSettings
from footlight.core import kinds
from footlight.core.data import EntityRef
from footlight.core.diagnostics import ContentError, is_built_in
from footlight.core.events import Event
from footlight.core.fields import Schema
from footlight.scene.components import Component, Enabled
from footlight.scene.scripts import Attachment, ScriptEntry
from footlight.scripting.faults import ScriptErrors, definition_of, script_file
from footlight.scripting.language import Language, carried
from footlight.scripting.lint import misnamed_handlers, unreachable_handlers, unread_attributes
from footlight.scripting.modules import Modules, script_class
from footlight.scripting.reloading import Reloader
from footlight.timing.scheduler import Job


class Python(Language):
    def __init__(self, library: Library, settings: ProjectSettings, faults: ScriptErrors) -> None:
        super().__init__(library, settings, faults)
        self.modules = Modules(library)
        self._reloader = Reloader(self.modules, library, faults)
        self._setups: dict[str, object] = {}
        """The code of each module's `setup` when it last ran whole."""
        self._registered: object = None
        self._start_failed: set[Attachment] = set()
        """Those whose `on_start` raised."""
        self._notified: set[Attachment] = set()
        """Those whose `on_destroy` has been called, and that have yet to stop."""
        self._linted: set[type] = set()

    def run_modules(self, engine: Registry) -> None:
        """Run the project's `modules`, and each `setup` that is new, has changed, or had failed."""
        self._engine, where = engine, self.settings.where
        for name in self.settings.modules:
            with self.faults.of(("module", name), where):
                file = script_file(self.library, name, where)
                setup = getattr(self.modules.load(file), "setup", id)
                code = _essence(getattr(setup, "__code__", None))
                if self._setups.pop(name, False) != code:
                    if arity(setup) == 0:
                        place = file.at(definition_of(setup).line)
                        fix = "write `def setup(engine):`"
                        raise ContentError(place, "script", "setup takes no engine", fix=fix)
                    with self.modules.defining():
                        engine.run_setup(name, setup)
                self._setups[name] = code

    def register_properties(self) -> None:
        """Tell the scene of the custom property classes in the files that have run."""
        state = id(self.world), self.modules.version
        if self._registered != state:
            self._registered = state
            with self.faults.of("properties", self.settings.where):
                self.world.properties.register(self.modules.property_types(), self.library.report)

    def create(self, attachment: Attachment) -> None:
        if attachment.script is not None and not attachment.loaded:
            return
        entry = attachment.current()
        kind = self._class_of(entry)
        original, attachment.original = attachment.original, None
        script = self._construct(kind, original)
        if not hasattr(script, "_entity" if isinstance(script, ScriptBase) else "_parts"):
            raise TypeError(f"{kind.__name__}.__init__ must call super().__init__()")
        self._join(script, attachment.row)
        attachment.script, attachment.values = script, script.__behaviour__.values
        attachment.loaded = True
        self._take(script, entry.properties, entry)
        if is_a(original, kind):
            for name, value in kind.__behaviour__.invalid_values(original).items():
                setattr(script, name, own_copy(value))

    def _construct(self, kind: Any, original: object) -> Any:
        """A copy, or a saved script, gets its attributes without its constructor's arguments."""
        base = ScriptBase if issubclass(kind, ScriptBase) else EntityHandle
        if not ((original or self.loading) and kind.__behaviour__.needs_arguments):
            script = kind()
        else:
            base.__init__(script := kind.__new__(kind))
        if is_a(original, kind) and not is_built_in(kind.__init__):
            for name, value in kind.__behaviour__.attributes(original).items():
                if not isinstance(value, Job):
                    vars(script)[name] = own_copy(value)
        return script

    def schema(self, attachment: Attachment) -> Schema:
        schema: Schema = attachment.script.__behaviour__.schema
        return schema

    def _class_of(self, entry: ScriptEntry) -> Any:
        if (kind := self.world.scripts.classes.get((entry.path, entry.class_name))) is not None:
            return kind
        file = script_file(self.library, entry.path, entry.where)
        return script_class(self.modules.load(file), file, entry)

    def resolve(self, attachment: Attachment) -> Collection[int]:
        script, missing = attachment.script, list[int]()
        for field in script.__behaviour__.schema:
            if not isinstance(field.kind, kinds.Reference | kinds.ListOf | kinds.DictOf):
                continue
            value, before = getattr(script, field.name), len(missing)
            unresolved = vars(script).get("_unresolved", {})
            placeholder, meant = unresolved.pop(field.name, (value, value))
            meant = meant if value is placeholder or value == placeholder else value
            live = self._resolved(meant, field.kind, field.name, attachment.entry, missing)
            if live is not value:
                setattr(script, field.name, live)
            if len(missing) > before:
                copy = live if live is None else type(live)(live)
                vars(script)["_unresolved"] = unresolved | {field.name: (copy, meant)}
        return missing

    def start(self, attachment: Attachment) -> None:
        for name in attachment.script.__behaviour__.handlers:
            self._subscribe(attachment, name)
        self._call_start(attachment)

    def finish(self, attachment: Attachment) -> bool:
        kind = type(script := attachment.script)
        if kind not in self._linted:
            self._linted.add(kind)
            sources = self.modules.sources()
            if any(source.namespace is script.__behaviour__.namespace for source in sources):
                texts = [source.data for source in sources]
                self.faults.warn([*misnamed_handlers(kind, texts), *unread_attributes(kind, texts)])
        self._check_handlers(attachment)
        return False

    def _check_handlers(self, attachment: Attachment) -> None:
        """Warn of handlers that cannot be called, after a frame: a rig may yet add the body."""
        script, world, tag = attachment.script, self.world, (attachment, "handlers")
        handlers = script.__behaviour__.handlers

        def check() -> None:
            world.events.draw.remove(tag)
            if attachment.running:
                self.faults.warn(
                    unreachable_handlers(type(script), handlers, world, attachment.row)
                )

        if any(unreachable_handlers(type(script), handlers, world, attachment.row)):
            world.events.draw.add(check, tag)

    def apply(self, attachment: Attachment) -> None:
        attachment.script.__behaviour__.initialise(attachment.script, {})
        self._take(attachment.script, attachment.entry.properties, attachment.entry)

    def suspend(self, attachment: Attachment, suspended: bool) -> None:
        for name in attachment.script.__behaviour__.handlers:
            if name not in Enabled.events:
                self._event(attachment, name).suspend(attachment, suspended)

    def notify_of_end(self, attachment: Attachment) -> None:
        """Call a started script's `on_destroy`, unless that has been done."""
        if not (self.loading or attachment in self._notified):
            self._notified.add(attachment)
            self._call(attachment.script, "on_destroy")

    def stop(self, attachment: Attachment, started: bool) -> None:
        script, row = attachment.script, attachment.row
        self._start_failed.discard(attachment)
        for name in script.__behaviour__.handlers if started else ():
            self._event(attachment, name).remove(attachment)
        if started:
            self.notify_of_end(attachment)
        self._notified.discard(attachment)
        cancel_jobs(script)
        if attachment not in self.world.scripts.attached.get(row, ()):
            self.scene.unbind(script, row)

    def reload(self, attachments: list[Attachment]) -> None:
        starts = {kind: _start_code(kind) for kind in {type(a.script) for a in attachments}}
        successors, found = self._reloader.reload(), dict[tuple[str, str], Any]()
        for attachment in attachments:
            if attachment.loaded:
                with self.faults.of((attachment, "reload"), attachment.entry.where):
                    # Its class may have been renamed, or have come back after being away.
                    old, name = (
                        type(attachment.script),
                        (attachment.entry.path, attachment.entry.class_name),
                    )
                    new = found[name] = found.get(name) or self._class_of(attachment.entry)
                    if new is not old:
                        successors.setdefault(old, new)
        invalid_values = {
            a: _set_aside_invalid(a.script) for a in attachments if type(a.script) in successors
        }
        before = {item: (type(item.script), item.current().properties) for item in invalid_values}
        self._reloader.migrate(successors)
        classes = self.world.scripts.classes
        classes.update({key: successors.get(kind, kind) for key, kind in classes.items()})
        for attachment, (old, values) in before.items():
            with self.faults.of(attachment, attachment.entry.where):
                self._renew(attachment, old, successors[old], values)
            vars(attachment.script).update(invalid_values[attachment])
        self._linted.clear()
        start_code: Any = cache(_start_code)
        for attachment in attachments:
            old = before[attachment][0] if attachment in before else type(attachment.script)
            changed = starts[old] != start_code(type(attachment.script))
            if attachment.running and (changed or attachment in self._start_failed):
                cancel_jobs(attachment.script)
                self._call_start(attachment)
            if attachment.running:
                self.finish(attachment)
        self.run_modules(self._engine)

    def end(self) -> None:
        self._registered = None

    def _renew(
        self, attachment: Attachment, old: Any, new: Any, values: Mapping[str, object]
    ) -> None:
        script, entry = attachment.script, attachment.entry
        if type(script) is not new:
            message = f"{new.__name__} has another base class, which takes effect on a restart"
            self.library.report.warning(entry.where, "script", message, fix="restart the game")
            return
        was: Behaviour = old.__behaviour__
        now: Behaviour = new.__behaviour__
        attachment.values = now.values
        kept = carried(values, was.schema, now.schema, entry)
        # The very objects stay where their fields have not changed: others may hold them.
        same = {
            field.name: getattr(script, field.name)
            for field in now.schema
            if field.key in kept
            and getattr(was.schema.fields.get(field.name), "kind", None) == field.kind
            and isinstance(field.kind, kinds.ListOf | kinds.DictOf)
        }
        now.initialise(script, {})
        self._take(script, kept, entry)
        with self.faults.of((attachment, "references"), entry.where):
            self.resolve(attachment)
        for name, value in same.items():
            if value == getattr(script, name):
                setattr(script, name, value)
        for key, value in now.presets.items():
            if was.presets.get(key) != value and inspect.isdatadescriptor(getattr(new, key, None)):
                setattr(script, key, value)
        for name in {*was.handlers} - {*now.handlers}:
            self._event(attachment, name).remove(attachment)
        for name in now.handlers:
            # One whose old function has taken the new code keeps its place in the order.
            if _code(old, f"on_{name}") != _code(new, f"on_{name}") or name not in was.handlers:
                self._subscribe(attachment, name)

    def _subscribe(self, attachment: Attachment, name: str) -> None:
        script = attachment.script
        handler = getattr(script, f"on_{name}")
        count = arity(handler)
        if inspect.iscoroutinefunction(handler):
            handler = _as_task(script, handler, name)
        if count != 1 or name not in ("update", "fixed_update", "post_update"):
            handler = _adapted(handler, count)
        self._event(attachment, name).add(handler, attachment)

    def _event(self, attachment: Attachment, name: str) -> Event[...]:
        shared = self.world.events.by_name().get(name)
        return self.world.signal(attachment.row, name) if shared is None else shared

    def _call_start(self, attachment: Attachment) -> None:
        self._start_failed.discard(attachment)
        with self._starting(attachment):
            began = self._call(attachment.script, "on_start")
            if not (began or self.loading) and attachment.running:
                self._start_failed.add(attachment)
        attachment.initial = vars(attachment.script).copy()

    def _call(self, script: Any, name: str) -> bool:
        try:
            if (handler := getattr(script, name, None)) and inspect.iscoroutine(begun := handler()):
                script.start_task(begun)
        except Exception as error:
            (self.world.events.update.on_error or self.faults)(error)
            return False
        return True

    def _join(self, script: EntityHandle | ScriptBase, row: int) -> None:
        if isinstance(script, ScriptBase):
            join(script, self.scene.wrap(row))
            return
        parts = description(script)
        for other in self.world.scripts.attached.get(row, ()):
            if other.loaded and other.running is None:
                self.scene.unbind(other.script, row)
        self.scene.bind(script, row)
        for part in parts.values():
            if isinstance(part, Component) and self.world.get(row, type(part)) is None:
                self.world.set(row, part)

    def _take(self, script: Any, properties: Mapping[str, object], entry: ScriptEntry) -> None:
        reading = kinds.ReadContext(entry.where, self.library.report)
        values, vars(script)["_kept"] = script.__behaviour__.schema.decode(properties, reading)
        vars(script).pop("_unresolved", None)
        for name, value in values.items():
            setattr(script, name, value)

    def _resolved(
        self, value: Any, kind: kinds.Kind, name: str, entry: ScriptEntry, missing: list[int]
    ) -> Any:
        """Return the value with wrappers and scripts for its references; itself if it has none."""
        if isinstance(kind, kinds.ListOf | kinds.DictOf) and isinstance(value, list | tuple | dict):
            items = list(value.values() if isinstance(value, dict) else value)
            live = [self._resolved(item, kind.item, name, entry, missing) for item in items]
            if all(new is old for new, old in zip(live, items, strict=True)):
                return value
            return type(value)(zip(value, live, strict=True) if isinstance(value, dict) else live)
        if not (isinstance(kind, kinds.Reference) and isinstance(value, EntityRef)):
            return value
        row = self.world.rows.get(value.id)
        target = kind.target if isinstance(kind.target, type) else EntityHandle
        found = None if row is None else self._as(row, target)
        if found is None:
            problem = "does not exist" if row is None else f"is no {target.__name__}"
            self._warn_of_reference(entry, name, value.id, problem)
            missing.append(value.id)
        return found

    def _as(self, row: int, target: type) -> object:
        if is_wrapper(target):
            return self.scene.view_as(row, target)
        scripts = [item.script for item in self.world.scripts.attached.get(row, ())]
        if getattr(target, "__behaviour__", None):
            return next((script for script in scripts if is_a(script, target)), None)
        # The class was not imported, as under `if TYPE_CHECKING`, so only its name is known.
        named = (s for s in scripts if target.__name__ in (b.__name__ for b in type(s).__mro__))
        return next(named, None) or self.scene.wrap(row)


def _adapted(handler: Callable[..., object], count: int | None) -> Callable[..., object]:
    """Give a handler no more arguments than it takes."""
    return lambda *given: handler(*given[:count])


def _set_aside_invalid(script: Any) -> dict[str, object]:
    """Put defaults in place of the values that no longer fit their fields, and return those."""
    invalid_values: dict[str, object] = script.__behaviour__.invalid_values(script)
    for name in invalid_values:
        setattr(script, name, script.__behaviour__.schema.fields[name].default)
    return invalid_values


def _as_task(script: Any, handler: Callable[..., Any], event: str) -> Callable[..., None]:
    """A handler of every frame is not started again while it waits."""
    overlap = not event.endswith(("update", "draw"))

    def launch(*arguments: object) -> None:
        jobs = jobs_of(script)
        if overlap or not any(job.active and name == event for job, name in jobs.items()):
            jobs[script.start_task(handler(*arguments))] = event

    return launch


def _code(kind: type, name: str) -> CodeType | None:
    return getattr(getattr(kind, name, None), "__code__", None)


def _start_code(kind: type) -> object:
    return _essence(_code(kind, "on_start"))


def _essence(code: object) -> object:
    """Return what a function does, whichever lines it stands on."""
    if not isinstance(code, CodeType):
        return code
    return code.co_code, code.co_names, tuple(map(_essence, code.co_consts))
