"""A sandboxed Lua state, and the diagnostics for its errors."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from lupa.lua54 import LuaRuntime

from footlight.assets.files import File
from footlight.core.diagnostics import ContentError, Diagnostic, Location
from footlight.core.vectors import Color, Quat, Vec2, Vec3, Vec4
from footlight.scripting.lua.definitions import description

MAX_BYTES = 256 << 20
MAX_SECONDS = 5.0
MAX_STEPS = 3e8
"""Of one call into Lua's C library, which cannot be interrupted: about a second's worth."""
_STOPPABLE = ("library", "tables", "ordering", "rewriting", "random", "math", "json", "saving")
"""The guard never stops the other parts, which do the engine's bookkeeping."""
_PARTS = (
    *("sandbox", "library", "tables", "ordering", "rewriting", "collection", "random", "math"),
    *("json", "events", "bindings", "reloading", "instances", "saving"),
)
_VECTORS = {
    Vec2: b"Vector2",
    Vec3: b"Vector3",
    Vec4: b"Vector4",
    Color: b"Vector4",
    Quat: b"Quaternion",
}
_CLASSES = description()
"""Made on import, which a preload has a worker do."""
_LOCATED = re.compile(rf"(footlight|{'|'.join(_STOPPABLE)}|[^\n]*?\.lua):(\d+): ", re.IGNORECASE)


def _deny(holder: object, name: object, setting: bool) -> None:
    raise AttributeError("Lua has no access to Python's objects")


def _runtime() -> Any:
    # The guard checks memory periodically; the allocator's own cap stops a single huge request.
    return LuaRuntime(
        encoding=None,
        register_eval=False,
        register_builtins=False,
        attribute_filter=_deny,
        unpack_returned_tuples=True,
        max_memory=2 * MAX_BYTES,
    )


class LuaState:
    """`api` holds the functions of instances.lua. Scripts cannot reach those of `host`."""

    def __init__(self, host: Mapping[str, Callable[..., object]]) -> None:
        self._lua = lua = _runtime()
        limits = {
            "max_kilobytes": MAX_BYTES >> 10,
            "max_seconds": MAX_SECONDS,
            "max_steps": MAX_STEPS,
        }
        table = lua.table_from({name.encode(): item for name, item in {**host, **limits}.items()})
        core, classes, api = lua.table(), lua.execute(_CLASSES), dict[bytes, Any]()
        for part in _PARTS:
            text = Path(__file__).with_name(f"{part}.lua").read_bytes()
            name = part.encode() if part in _STOPPABLE else b"footlight"
            api.update(lua.execute(text, core, table, classes, name=b"=" + name) or {})
        self._metatables, self._setmetatable = core[b"values"], core[b"setmetatable"]
        self.api: Any = type("Api", (), {k.decode(): staticmethod(f) for k, f in api.items()})

    def table(self, data: object) -> object:
        """Convert plain data and vectors to Lua values; raise `MemoryError` if they do not fit."""
        lua = self._lua
        # Lua aborts the process if an allocation fails outside a protected call.
        lua.set_max_memory(0)
        try:
            converted = self._converted(data)
            if lua.get_memory_used() > (most := 1.5 * MAX_BYTES):
                lua.gccollect()
            if lua.get_memory_used() <= most:
                return converted
            del converted
            lua.gccollect()
            raise MemoryError(f"Lua's memory would pass {MAX_BYTES >> 20} MB: keep less")
        finally:
            lua.set_max_memory(2 * MAX_BYTES)

    def _converted(self, data: Any) -> object:
        if name := _VECTORS.get(type(data)):
            parts = dict(zip((b"x", b"y", b"z", b"w"), map(float, data), strict=False))
            return self._setmetatable(self._lua.table_from(parts), self._metatables[name])
        if isinstance(data, Mapping):
            pairs = {self._converted(key): self._converted(item) for key, item in data.items()}
            return self._lua.table_from(pairs)
        if isinstance(data, list | tuple):
            return self._lua.table_from([self._converted(item) for item in data])
        if isinstance(data, int) and not -(2**63) <= data < 2**63:
            return float(data)
        return data if isinstance(data, int | float | bytes | None) else str(data).encode()


def syntax_fault(file: File, syntax_error: bytes) -> ContentError:
    text = syntax_error.decode(errors="replace")
    text = text.partition("\nstack traceback")[0]
    if "C stack overflow" in text:
        return ContentError(file.at(1), "limit", "it nests more than 200 deep", fix="nest less")
    found = re.search(r":(\d+): ", text)
    line, cause = (int(found[1]), text[found.end() :]) if found else (1, text)
    return ContentError(file.at(line), "syntax", cause, fix="mend the line; this is Lua 5.4")


def check_syntax(file: File, text: str) -> None:
    """Raise `ContentError` if a file does not compile. Nothing of it runs."""
    check = _runtime().eval(
        b"function(s) return select(2, load(s:gsub('^#', '--#'), '=', 't')) end"
    )
    if syntax_error := check(text.encode()):
        raise syntax_fault(file, syntax_error)


def frames(trace: bytes) -> list[Location]:
    """Return the places in a trace from sandbox.lua, innermost first."""
    lines = (line[1:].rpartition(":") for line in trace.decode(errors="replace").splitlines())
    return [Location(file, max(int(line), 1)) for file, _, line in lines if line.isdigit()]


def runtime_fault(cause: bytes, text: bytes, trace: bytes) -> Diagnostic:
    places, message = frames(trace) or [Location()], text[:2000].decode(errors="replace")
    if cause == b"time":
        message = f"the script ran for {MAX_SECONDS:g} s without returning, and was stopped"
        return Diagnostic("error", places[0], "limit", message, "end the loop, or spread its work")
    if cause == b"memory":
        message = f"Lua's memory would pass {MAX_BYTES >> 20} MB, so the script was stopped"
        return Diagnostic("error", places[0], "limit", message, "keep less")
    untimed = re.search(r"nil value \(local '(dt|delta\w*)'", message)
    fix = "a handler is not given the frame's length: use Engine.deltatime" if untimed else ""
    if placed := _LOCATED.match(message):
        message, line = message[placed.end() :], int(placed[2])
        # Lua shortens a long name to `...` and its end.
        name = placed[1].removeprefix("...")
        named = [i for i, p in enumerate(places) if p.line == line and p.file.endswith(name)]
        if name == "math" and (kind := re.search(r"^attempt to .* a (\w+) value", message)):
            message = f"a vector or quaternion cannot take a {kind[1]} value here"
            fix = "give all its parts, add only its like, and call its methods with a colon"
        if name not in ("footlight", *_STOPPABLE):
            places = places[named[0] :] if named else [Location(name, line), *places]
    callers = "".join(f"\n  called from {place}" for place in places[1:])
    return Diagnostic("error", places[0], "script", message + callers, fix)
