"""Lua scripts."""

import posixpath
import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import PurePosixPath
from time import perf_counter
from typing import Any

from footlight.api.scene import Scene
from footlight.assets.files import File
from footlight.assets.library import Library
from footlight.core import kinds
from footlight.core._native import Placed
from footlight.core.data import referenced_id
from footlight.core.diagnostics import ContentError, Diagnostic, as_error, suggest
from footlight.core.fields import Field, Schema
from footlight.scene.scripts import Attachment, ScriptEntry
from footlight.scripting.doriax.bridge import Flat, Stub
from footlight.scripting.doriax.session import Session
from footlight.scripting.doriax.table import CLASSES, FUNCTIONS, handle_class
from footlight.scripting.faults import LimitError, ScriptErrors, script_file
from footlight.scripting.foreign import Foreign, Instance, float32, parts_of
from footlight.scripting.language import carried
from footlight.scripting.lua import saving
from footlight.scripting.lua.declarations import locate, read_declarations
from footlight.scripting.lua.quota import Quota
from footlight.scripting.lua.state import LuaState, runtime_fault, syntax_fault

_MAX_SCHEMAS = 1000
_HANDLES = {name.lower(): kind for name, kind in CLASSES.items() if kind.kind == "handle"}
_HANDLES["animation"] = CLASSES["TimedAction"]


class Lua(Foreign):
    def __init__(self, library: Library, faults: ScriptErrors, session: Session) -> None:
        super().__init__(library, faults, session)
        self._texts: dict[File, str] = {}
        """What was last compiled."""
        self._fresh: dict[File, str] = {}
        """What has been read since the last reload."""
        self._files: dict[Instance, tuple[File, str]] = {}
        """Each instance's file, and the text that it runs."""
        self._modules: dict[File, str] = {}
        self._schemas: dict[object, tuple[Schema, list[Diagnostic]]] = {}
        self._caught: list[Diagnostic] | None = None
        self._quota, self._stubs = Quota(session), cache(self._stub)
        self._limit_error: LimitError | None = None
        """The last quota error, which Lua gets only as text."""
        self._cursor = Placed()
        self._seeded = False
        self._state = LuaState(
            {
                "call": self._call,
                "join": self._host_function(lambda number, id: (self.runs.join(number, id),)),
                "leave": self.runs.leave,
                "require": self._host_function(self._require),
                "place": self._place,
                "turn": self._turn,
                "locate": self._locate,
                "fault": self._fault,
                "print": self._host_function(self._print),
                "suggest": _suggest,
                "clock": perf_counter,
                "seed": lambda: self.session.runtime.random.getrandbits(62),
            }
        )
        self._api = self._state.api

    def begin(self, scene: Scene) -> None:
        super().begin(scene)
        self._rows, self._bind = self.world.rows, self.world.store.bind
        self._quota.begin()
        self._api.begin()
        if not self._seeded:
            self._seeded = True
            self._api.seed()

    def declared(self, entry: ScriptEntry) -> Schema:
        """Run an entry's file for its properties, and start nothing."""
        instance = self._instantiate(entry, 0)
        self._api.stop(instance.number)
        return instance.schema

    def create(self, attachment: Attachment) -> None:
        instance = self._instantiate(attachment.entry, self.world.ids[attachment.row])
        self._seat(attachment, instance)
        self._write_all(instance)
        original, attachment.original = attachment.original, None
        for declared in self._invalid_fields(original) if original in self._files else ():
            self._api.copy(original.number, instance.number, declared.name.encode())

    def start(self, attachment: Attachment) -> None:
        number = attachment.script.number
        with self._starting(attachment):
            if attachment.running is self:
                self._api.start(number, float32(self.world.runtime.dt))

    def suspend(self, attachment: Attachment, suspended: bool) -> None:
        self._api.suspend(attachment.script.number, suspended)

    def stop(self, attachment: Attachment, started: bool) -> None:
        instance = attachment.script
        self._unseat(attachment)
        self._api.stop(instance.number)
        del self._files[instance]

    def reload(self, attachments: list[Attachment]) -> None:
        self._schemas.clear()
        self._fresh.clear()
        self._api.begin_reload()
        for file, text in list(self._modules.items()):
            with self.faults.of(file):
                if self._compile(file) != text:
                    self._loading(self._api.renew_module, file.name.encode())
                    self._modules[file] = self._texts[file]
        for attachment in attachments:
            if attachment.running is self:
                with self.faults.of((attachment, "reload"), attachment.entry.where):
                    self._renew(attachment)
        self._api.renew_handlers()
        for attachment in attachments:
            if attachment.running is self and self._api.restarts(attachment.script.number):
                values, made = attachment.current().properties, self.made.get(attachment, ())
                self.start(attachment)
                if attachment.running is self:
                    kept = {k: v for k, v in values.items() if (referenced_id(v) or 0) not in made}
                    self._restore(attachment, {**attachment.current().properties, **kept})

    def save_state(self, attachment: Attachment) -> object:
        """Return, as plain data, what a script holds beyond its declared properties.

        Raise `ValueError` if that would pass the sandbox's limits.
        """
        instance: Instance = attachment.script
        invalid = [declared.name for declared in self._invalid_fields(instance)]
        graph = self._guarded(self._api.save, instance.number, self._declared(instance, invalid))
        return saving.to_data(graph, self._script_place, invalid)

    def load_state(self, attachment: Attachment, data: object) -> list[str]:
        """Apply the result of `save_state` on top of what `init` made, or raise `ValueError`."""
        instance: Instance = attachment.script
        graph, declared = self._graph(data), self._declared(instance, saving.invalid_fields(data))
        return saving.losses(self._guarded(self._api.load, instance.number, declared, graph))

    def save_globals(self) -> object:
        """Return, as `save_state` does, what the globals, the modules and the API hold."""
        own = saving.to_data(self._guarded(self._api.save_globals), self._script_place)
        return {"lua": own, "api": super().save_globals()}

    def load_globals(self, data: object) -> list[str]:
        """Put back what `save_globals` gave. Call it before any `load_state`."""
        if not isinstance(data, Mapping):
            raise ValueError("Lua's globals must be a mapping")
        super().load_globals(data.get("api"))
        return saving.losses(self._guarded(self._api.load_globals, self._graph(data.get("lua"))))

    def end(self) -> None:
        self.runs.end()
        self._api.collect()
        self._quota.end()
        super().end()

    def close(self) -> None:
        self._api.close()
        del self._api, self._state

    def _declared(self, instance: Instance, besides: list[str]) -> object:
        return self._state.table([name for name in instance.schema.fields if name not in besides])

    def _scripts_of(self, id: int) -> list[Instance]:
        attached = self.world.scripts.attached.get(self.world.rows.get(id, -1), ())
        return [item.script for item in attached if item.running is self]

    def _script_place(self, number: int) -> tuple[int, int]:
        id = self._api.entity(number)
        return id, [script.number for script in self._scripts_of(id)].index(number)

    def _graph(self, data: object) -> object:
        def number(id: int, index: int) -> int:
            scripts = self._scripts_of(id)
            return scripts[index].number if index in range(len(scripts)) else 0

        try:
            return self._state.table(saving.to_graph(data, number, self.world.rows))
        except MemoryError:
            raise ValueError("the saved state is too big for Lua's memory") from None

    def _guarded(self, action: Callable[..., Any], *arguments: object) -> Any:
        try:
            return self._loading(action, *arguments)
        except ContentError as error:
            raise ValueError(error.diagnostic.message) from None

    def _instantiate(self, entry: ScriptEntry, id: int) -> Instance:
        file = script_file(self.library, self._rooted(entry.path), entry.where)
        try:
            text = self._compile(file)
        except ContentError as error:
            if file not in self._texts:
                raise
            self.faults(error)
            text = self._texts[file]
        number, name = next(self._numbers), entry.class_name or PurePosixPath(file.name).stem
        outcome = self._loading(self._api.create, number, file.name.encode(), name.encode(), id)
        instance = Instance(number, name, self._schema(file, name, outcome))
        self._files[instance] = file, text
        return instance

    def _renew(self, attachment: Attachment) -> None:
        instance: Instance = attachment.script
        file, text = self._files[instance]
        if self._compile(file) == text:
            return
        values, old = attachment.current().properties, instance.schema
        outcome = self._loading(self._api.renew, instance.number, file.name.encode())
        instance.schema = self._schema(file, instance.class_name, outcome)
        self._files[instance] = file, self._texts[file]
        self._restore(attachment, carried(values, old, instance.schema, attachment.entry))

    def _rooted(self, path: str) -> str:
        rooted = posixpath.join(self.settings.lua_root, path.removeprefix("lua://"))
        return rooted if self.library.find(rooted) or not self.library.find(path) else path

    def _compile(self, file: File) -> str:
        if file not in self._fresh:
            self._fresh[file] = self.library.text(file)
        text = self._fresh[file]
        if self._texts.get(file) != text:
            if message := self._api.compile(file.name.encode(), text.encode()):
                raise syntax_fault(file, message)
            self._texts[file] = text
        return text

    def _loading(self, action: Callable[..., Any], *arguments: object) -> Any:
        """Run a file, with its fault raised as `ContentError` rather than reported."""
        outer, self._caught = self._caught, []
        try:
            result, caught = action(*arguments), self._caught
        finally:
            self._caught = outer
        failed = result is False or (isinstance(result, tuple) and result[0] == b"failed")
        last = caught.pop() if failed and caught else None
        for fault in caught:
            self.faults.once(fault)
        if last is not None:
            raise as_error(last)
        return result

    def _schema(self, file: File, name: str, outcome: Any) -> Schema:
        word, *flat = (outcome,) if isinstance(outcome, bytes) else outcome
        text = self._texts[file]
        if word == b"properties":
            fix = 'write properties = { { name = "speed", type = "float", default = 1 } }'
            message = "`properties` is no list of up to 1000, with up to 256 kB of text"
            raise ContentError(locate(file, text, "properties"), "script", message, fix=fix)
        if word != b"ok":
            where = file.at(text.rstrip().count("\n") + 1)
            message = f"{file.name} did not return a table"
            raise ContentError(where, "script", message, fix=f"end the file with `return {name}`")
        if (key := (file, name, *flat)) not in self._schemas:
            if len(self._schemas) == _MAX_SCHEMAS:  # Random defaults differ for each entity.
                self._schemas.clear()
            self._schemas[key] = read_declarations(name, flat, file, text)
        schema, faults = self._schemas[key]
        for fault in faults:
            self.library.report.add(fault)
        return schema

    def _read(self, instance: Instance, declared: Field) -> Flat:
        name = declared.name.encode()
        if isinstance(declared.kind, kinds.Reference):
            return (self._api.target(instance.number, name),)
        flat = tuple(self._api.read(instance.number, name, parts_of(declared))[1:])
        if isinstance(text := flat[0], bytes):
            try:
                id = self._api.entity(instance.number)
                self._quota.count_text(id, ("property", instance.number, name), text)
            except LimitError as limit:
                where = locate(*self._files[instance], re.escape(declared.name))
                message = f"{declared.name} is not saved, since {limit.cause}"
                self.faults.once(Diagnostic("error", where, "limit", message, limit.fix))
                return instance.seen.get(declared.name, ())
        return flat

    def _write(self, instance: Instance, declared: Field, flat: Flat) -> Flat:
        flat = tuple(float32(part) if isinstance(part, float) else part for part in flat)
        self._api.write(instance.number, declared.name.encode(), *flat)
        return flat

    def _point(self, attachment: Attachment, declared: Field, id: int) -> str:
        assert isinstance(declared.kind, kinds.Reference)
        wanted, other, kind, problem = declared.kind.target, 0, None, ""
        if id:
            scripts = self._scripts_of(id)
            other = next((s.number for s in scripts if wanted in (None, s.class_name)), 0)
        if id and not other:
            if wanted is None:
                kind = handle_class(self.session, id)
            elif (kind := _HANDLES.get(str(wanted).lower())) is None:
                kind, problem = CLASSES["EntityHandle"], f"has no running Lua script {wanted}"
        name = declared.name.encode()
        self._api.point(attachment.script.number, name, other, kind and kind.name.encode(), id)
        return problem

    def _dispatch(self, run: int, arguments: Flat) -> bool:
        runtime = self.world.runtime
        frame, dt, probe = runtime.frame, float32(runtime.dt), runtime.probe
        if probe is None:
            return not self._api.dispatch(frame, dt, None, run, *arguments)
        times: Any = self._state.table({})
        probe.begin("scripts", "Lua")
        try:
            return not self._api.dispatch(frame, dt, times, run, *arguments)
        finally:
            probe.end({name.decode(errors="replace"): time for name, time in times.items()})

    def _drop_run(self, run: int) -> None:
        self._api.drop_run(run)

    def _host_function(self, action: Callable[..., Flat]) -> Callable[..., Flat]:
        """Lua gets true and the results, or false and a message; never an exception."""

        def answer(*arguments: object) -> Flat:
            try:
                return True, *action(*arguments)
            except Exception as error:
                return self._error_result(error)

        return answer

    def _call(self, number: int, *flat: object) -> Flat:
        try:
            return True, *self._stubs(number)(self.session, flat)
        except Exception as error:
            return self._error_result(error)

    def _stub(self, number: int) -> Stub:
        call = self._quota.stub(number)
        if FUNCTIONS[number][1].result == "any":
            return lambda session, flat: (self._state.table(call(session, flat)[0]),)
        return call

    def _place(self, id: int, x: float, y: float, z: float) -> bool | None:
        try:
            self._bind(cursor := self._cursor, self._rows[id])
            cursor.position = x, y, z
        except Exception:
            return True
        return None

    def _turn(self, id: int, x: float, y: float, z: float) -> bool | None:
        try:
            self._bind(cursor := self._cursor, self._rows[id])
            cursor.rotation = x, y, z
        except Exception:
            return True
        return None

    def _locate(self, id: int) -> tuple[float, ...] | None:
        if id not in self._rows:
            return None
        self._bind(cursor := self._cursor, self._rows[id])
        return cursor.x, cursor.y, cursor.z

    def _require(self, module: bytes) -> Flat:
        self._quota.count_name(module)
        stem = module.decode(errors="replace").replace(".", "/")
        names = [posixpath.join(self.settings.lua_root, f"{top}{stem}.lua") for top in ("lua/", "")]
        for name in names:
            if file := self.library.find(name, exact=True):
                self._modules[file] = self._compile(file)
                return (file.name.encode(),)
        raise LookupError(
            f"module {stem.replace('/', '.')!r} not found: create {' or '.join(names)}"
        )

    def _fault(self, cause: bytes, text: bytes, trace: bytes) -> None:
        fault = runtime_fault(cause, text, trace)
        if (limit := self._limit_error) and fault.message.startswith(str(limit)):
            fault = Diagnostic("error", fault.where, "limit", limit.cause, limit.fix)
        if self._caught is None:
            self.faults.once(fault)
        else:
            self._caught.append(fault)

    def _print(self, text: bytes) -> Flat:
        self._quota.count_output(text)
        if not self.session.silent:
            print(text.decode(errors="replace"))
        return ()

    def _error_result(self, error: Exception) -> Flat:
        if isinstance(error, LimitError):
            self._limit_error = error.with_traceback(None)
        fault = error.diagnostic if isinstance(error, ContentError) else None
        text = f"{fault.where}: {fault.message}" if fault else str(error) or repr(error)
        text += f": {fault.fix}" if fault and fault.fix else ""
        return False, text.encode(errors="replace")


def _suggest(*given: bytes) -> bytes:
    word, choices, otherwise = (text.decode(errors="replace") for text in given)
    return suggest(word, choices.split(), otherwise).encode()
