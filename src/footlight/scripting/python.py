"""Python scripts."""

from collections.abc import Callable
from typing import Any

from footlight.api.behaviour import SCENE_EVENTS, Behaviour, Script
from footlight.api.entity import EntityHandle, ScriptBase
from footlight.api.scene import Scene
from footlight.api.wrappers import WRAPPERS
from footlight.assets.library import Library
from footlight.core import kinds
from footlight.core.data import EntityRef
from footlight.core.diagnostics import ContentError, suggest
from footlight.core.events import Event
from footlight.scene.scripts import Attachment, ScriptEntry
from footlight.scripting.faults import Faults
from footlight.scripting.language import Language
from footlight.scripting.modules import Modules


class Python(Language):
    def __init__(self, scene: Scene, library: Library, modules: Modules, faults: Faults) -> None:
        super().__init__(scene, library)
        self._modules, self._faults = modules, faults

    def create(self, attachment: Attachment) -> bool:
        if attachment.script is not None:
            return True
        try:
            script = self._class(attachment.entry)()
            self._join(script, attachment.row)
        except Exception as error:
            self._faults(error, attachment.entry.where)
            return False
        attachment.script, attachment.values = script, script._behaviour.values
        self._take_properties(attachment, reset=False)
        return True

    def resolve(self, attachment: Attachment) -> None:
        script = attachment.script
        for field in script._behaviour.schema:
            if isinstance(field.kind, kinds.Reference | kinds.Many | kinds.Named):
                value = getattr(script, field.name)
                if (live := self._resolved(value, field.kind, attachment.entry)) is not value:
                    setattr(script, field.name, live)

    def start(self, attachment: Attachment) -> None:
        script = attachment.script
        for name in script._behaviour.handlers:
            handler = getattr(script, f"on_{name}")
            wrapped = handler if name in SCENE_EVENTS else self._with_wrappers(handler)
            self._event(attachment, name).add(wrapped, attachment)
        self._call(script, "on_start")

    def apply(self, attachment: Attachment) -> None:
        self._take_properties(attachment, reset=True)
        self.resolve(attachment)

    def stop(self, attachment: Attachment) -> None:
        for name in attachment.script._behaviour.handlers:
            self._event(attachment, name).remove(attachment)
        self._call(attachment.script, "on_destroy")

    def _event(self, attachment: Attachment, name: str) -> Event[...]:
        shared = self.world.events.by_name().get(name)
        return self.world.signal(attachment.row, name) if shared is None else shared

    def _call(self, script: Script, handler: str) -> None:
        try:
            if hasattr(script, handler):
                getattr(script, handler)()
        except Exception as error:
            self._faults(error)

    def _with_wrappers(self, handler: Callable[..., object]) -> Callable[..., object]:
        by_id = self.scene.by_id
        return lambda *given: handler(*(by_id(a.id) if type(a) is EntityRef else a for a in given))

    def _class(self, entry: ScriptEntry) -> Any:
        if known := self.world.scripts.classes.get((entry.path, entry.class_name)):
            return known
        file = self.library.find(entry.path)
        if file is None:
            fault = self.library.missing_file(entry.path, entry.where, what="script")
            raise ContentError(fault.where, fault.code, fault.message, fix=fault.fix)
        module = self._modules.load(file)
        own = {
            name: value
            for name, value in vars(module).items()
            if isinstance(value, type) and isinstance(vars(value).get("_behaviour"), Behaviour)
        }
        defined = [name for name, value in own.items() if value.__module__ == module.__name__]
        name = entry.class_name or (defined[0] if len(defined) == 1 else "")
        found: object = module
        for part in name.split("."):
            found = getattr(found, part, None)
        if not (isinstance(found, type) and getattr(found, "_behaviour", None)):
            fix = suggest(name, own) if own else "derive a class from fl.Object or fl.ScriptBase"
            message = f"{file.name} has no script class {name!r}" if name else "`class` is missing"
            raise ContentError(entry.where, "script", message, fix=fix)
        return found

    def _join(self, script: EntityHandle | ScriptBase, row: int) -> None:
        if isinstance(script, ScriptBase):
            script._join(self.scene.wrap(row))
            return
        parts = script._parts
        self.scene.bind(script, row)
        for kind, component in parts.items():
            if type(kind) is not str and self.world.get(row, kind) is None:
                self.world.set(row, component)

    def _take_properties(self, attachment: Attachment, *, reset: bool) -> None:
        script, entry = attachment.script, attachment.entry
        reading = kinds.Reading(entry.where, self.library.report)
        values, script._kept = script._behaviour.schema.decode(entry.properties, reading)
        if reset:
            script._behaviour.initialise(script, {})
        for name, value in values.items():
            setattr(script, name, value)

    def _resolved(self, value: Any, kind: kinds.Kind, entry: ScriptEntry) -> Any:
        """Return the value with wrappers and scripts for its references; itself if it has none."""
        if isinstance(kind, kinds.Many | kinds.Named) and value:
            items = list(value.values() if isinstance(value, dict) else value)
            live = [self._resolved(item, kind.item, entry) for item in items]
            if all(new is old for new, old in zip(live, items, strict=True)):
                return value
            return (
                dict(zip(value, live, strict=True))
                if isinstance(value, dict)
                else type(value)(live)
            )
        if not (isinstance(kind, kinds.Reference) and isinstance(value, EntityRef)):
            return value
        row = self.world.rows.get(value.id)
        target = kind.target if isinstance(kind.target, type) else None
        known = target in WRAPPERS or getattr(target, "_behaviour", None)
        found = None if row is None else self.scene.view_as(row, target if known else None)
        if found is None:
            problem = "does not exist" if row is None else f"is no {target and target.__name__}"
            message = f"entity {value.id} {problem}, so the reference is None"
            self.library.report.warning(
                entry.where, "bad-value", message, fix="name another entity"
            )
        return found
