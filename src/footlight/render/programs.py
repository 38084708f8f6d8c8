"""Compiling programs once each, with the driver's complaints moved to the user's own lines."""

import re
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from footlight.assets.program import ShaderSource
from footlight.core.diagnostics import Diagnostic, Diagnostics, Location, closest
from footlight.gpu.device import Device
from footlight.gpu.errors import ShaderError
from footlight.gpu.shaders import Shader
from footlight.render.sources import BLOCKS, UNITS

Stages = Mapping[str, ShaderSource]
MAX_COMPLAINTS = 5
# Mesa writes `0:12(5): error: ...`, NVIDIA `0(12) : error C1: ...`, others `ERROR: 0:12: ...`.
_COMPLAINT = re.compile(
    r"(?:ERROR: )?\d+[:(](\d+)\)?(?:\(\d+\))? ?: (?!(?:preprocessor )?warning)"
    r"(?:(?:preprocessor )?error[ \w]*: )?(.+)"
)
_UNKNOWN = re.compile(r"[`'](\w+)' ?:? undeclared|(?:field|name|variable) [`'\"](\w+)")


@dataclass(frozen=True)
class Attempt:
    """One way to build a program, and what to report if that is the way that works."""

    stages: Stages
    remarks: tuple[Diagnostic, ...] = ()


@dataclass(eq=False)
class Compiled:
    """Its faults stand for as long as it is in use."""

    shader: Shader | None = None
    """After a broken edit, the last that worked."""
    stale: bool = False


class Programs:
    def __init__(self, device: Device, report: Diagnostics) -> None:
        self._device, self._report = device, report
        self._compiled: weakref.WeakValueDictionary[object, Compiled] = (
            weakref.WeakValueDictionary()
        )
        self._last_good: dict[object, Compiled] = {}

    def get(
        self,
        key: object,
        lineage: object,
        where: Location,
        attempts: Callable[[], Iterable[Attempt]],
    ) -> Compiled:
        """Return the first attempt that links. Versions of one program share a `lineage`."""
        compiled = self._compiled.get(key)
        if compiled is None:
            compiled = self._compiled[key] = Compiled()
            compiled.shader, faults = self._build(attempts(), where)
            report_while(compiled, self._report, faults[:MAX_COMPLAINTS])
            if compiled.shader is None and lineage in self._last_good:
                compiled.shader, compiled.stale = self._last_good[lineage].shader, True
        if compiled.shader is not None and not compiled.stale:
            self._last_good[lineage] = compiled
        return compiled

    def own(self, stages: Mapping[str, str]) -> Shader:
        """Return one of Footlight's own programs, or raise `ShaderError`."""
        shader = Shader(self._device, stages)
        shader.use()
        for block, binding in BLOCKS.items():
            shader.bind_block(block, binding)
        for name in shader.uniforms:
            if name in UNITS or name.startswith("fl_texture"):
                shader.set(name, UNITS.get(name) or int(name.removeprefix("fl_texture")))
        return shader

    def _build(
        self, attempts: Iterable[Attempt], where: Location
    ) -> tuple[Shader | None, list[Diagnostic]]:
        faults: list[Diagnostic] = []
        for attempt in attempts:
            texts = {stage: source.text for stage, source in attempt.stages.items()}
            try:
                return self.own(texts), list(attempt.remarks)
            except ShaderError as error:
                faults = list(_located(error, attempt.stages, where))
        return None, faults


def report_while(owner: object, report: Diagnostics, faults: Iterable[Diagnostic]) -> None:
    """Have faults stand for as long as their owner lives."""
    with report.capture() as reported:
        for fault in faults:
            report.add(fault)
    if reported:
        weakref.finalize(owner, report.retract, reported).atexit = False


def _located(error: ShaderError, stages: Stages, where: Location) -> Iterator[Diagnostic]:
    source = stages.get(error.stage)
    matches = filter(None, map(_COMPLAINT.match, error.log.splitlines()))
    by_line: dict[Location, str] = {}
    for match in matches if source else ():
        place = source.locate(int(match[1])) if source else where
        # Later complaints about a line only follow from the first.
        by_line.setdefault(place if place.file else where, match[2])
    own = {place: text for place, text in by_line.items() if place != where}
    for place, text in (own or by_line or {where: " ".join(error.log.split())[:400]}).items():
        message = (
            f"{error.stage} {'shader' if source else 'step'}: {text.replace('fl_main', 'main')}"
        )
        fix = _fix(text, source) if source else "make the stages' inputs and outputs match"
        yield Diagnostic("error", place, "shader", message, fix)


def _fix(complaint: str, source: ShaderSource) -> str:
    unknown = _UNKNOWN.search(complaint)
    word = unknown and (unknown[1] or unknown[2])
    meant = word and closest(word, set(re.findall(r"[A-Za-z_]\w*", source.text)) - {word})
    return f"did you mean {meant!r}?" if meant else "mend the GLSL on this line"
