"""The profiler, which Doriax lacks."""

from footlight.core.diagnostics import suggest
from footlight.profiling.api import profile_of
from footlight.profiling.frames import TABLES
from footlight.scripting.doriax.model import Class, Run, method, value
from footlight.scripting.doriax.session import Session


def _figure(s: Session, table: str, name: str | None = None) -> float:
    if table not in TABLES:
        fix = suggest(table, TABLES, f"use one of {', '.join(TABLES)}")
        raise ValueError(f"a profile has no table {table!r}: {fix}")
    frames = profile_of(s.runtime).frames
    frames = frames if table == "gpu" else frames[-1:]
    # The GPU answers some frames late.
    tables: list[dict[str, float]] = [getattr(frame, table) for frame in frames]
    figures = next(filter(None, reversed(tables)), {})
    return float(sum(figures.values()) if name is None else figures.get(name, 0.0))


def _getter(name: str) -> Run:
    return lambda s: getattr(profile_of(s.runtime), name)


def _setter(name: str) -> Run:
    return lambda s, on: setattr(profile_of(s.runtime), name, on)


CLASSES = (
    Class(
        "Profiler",
        "static",
        "The [profile](profiling.md) of the last frame. Reading a figure enables it.",
        [
            value("enabled: bool", _getter("enabled"), _setter("enabled")),
            value("visible: bool", _getter("visible"), _setter("visible"), "Of the panel."),
            value("frameTime: double", lambda s: profile_of(s.runtime).last.seconds),
            value("cpuTime: double", lambda s: profile_of(s.runtime).last.cpu_seconds),
            value("gpuTime: double", lambda s: _figure(s, "gpu")),
            method(
                "get(table: string, name?: string) -> double",
                _figure,
                "A row of a table such as `scripts`, `systems` or `counts`, or the table's sum.",
            ),
            method("beginSpan(name: string)", lambda s, name: profile_of(s.runtime).begin(name)),
            method("endSpan(name: string)", lambda s, name: profile_of(s.runtime).end(name)),
        ],
    ),
)
