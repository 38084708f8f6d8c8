"""Compiles and caches programs, and maps the driver's errors to the user's source lines."""

import re
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass

from footlight.assets.program import ShaderSource
from footlight.core.diagnostics import Diagnostic, Diagnostics, Location, closest
from footlight.gpu.compiler import CompilerThread
from footlight.gpu.device import GpuDevice
from footlight.gpu.errors import GraphicsError, ShaderError
from footlight.gpu.gl import GlFunctions
from footlight.gpu.shaders import GpuProgram, link
from footlight.render.sources import BLOCKS, MAX_SAMPLERS, UNITS
from footlight.render.streaming import NotReady, Streaming

Stages = Mapping[str, ShaderSource]
Linked = tuple[int, list[Diagnostic]]
"""A program's name, or 0 if none linked, and what to report."""
MAX_ERRORS = 5
FEWER_TEXTURES = "use fewer textures, or split the pass in two"
# Mesa writes `0:12(5): error: ...`, NVIDIA `0(12) : error C1: ...`, others `ERROR: 0:12: ...`.
_LOG_LINE = re.compile(
    r"(?:ERROR: )?\d+[:(](\d+)\)?(?:\(\d+\))? ?: (?!(?:preprocessor )?warning)"
    r"(?:(?:preprocessor )?error[ \w]*: )?(.+)"
)
_UNKNOWN = re.compile(r"[`'](\w+)' ?:? undeclared|(?:field|name|variable) [`'\"](\w+)")


@dataclass(frozen=True)
class CompileAttempt:
    """One version of a program's sources, and the warnings to report if it is the one used."""

    stages: Stages
    warnings: tuple[Diagnostic, ...] = ()


@dataclass(eq=False)
class CompiledProgram:
    """A compilation's result. Its diagnostics are retracted when it is collected."""

    shader: GpuProgram | None = None
    """After a broken edit, the last version that linked."""
    stale: bool = False


class ProgramCache:
    def __init__(self, device: GpuDevice, report: Diagnostics) -> None:
        self._device, self._report = device, report
        self._compiler: CompilerThread | None = None
        self._streaming: Streaming | None = None
        self._jobs: dict[object, Future[Linked]] = {}
        self._compiled: weakref.WeakValueDictionary[object, CompiledProgram] = (
            weakref.WeakValueDictionary()
        )
        self._last_good: dict[object, CompiledProgram] = {}

    @property
    def busy(self) -> bool:
        """Whether the compiler's thread has work."""
        return not all(job.done() for job in self._jobs.values())

    def start_compiler(self, streaming: Streaming) -> None:
        """Compile on a thread, and raise `NotReady` meanwhile, whenever that is deferring."""
        if self._compiler is None and (context := self._device.shared_context()) is not None:
            self._compiler = CompilerThread(context)
            self._streaming = streaming

    def get(
        self,
        key: object,
        reload_key: object,
        where: Location,
        attempts: Callable[[], Iterable[CompileAttempt]],
    ) -> CompiledProgram:
        """Return the first attempt that links. Edits of one program share a `reload_key`."""
        compiled = self._compiled.get(key)
        if compiled is None:
            name, diagnostics = self._linked(key, lambda gl: _link_first(gl, attempts(), where))
            compiled = self._compiled[key] = CompiledProgram(self.link(name) if name else None)
            if compiled.shader is not None:
                diagnostics += _check_samplers(compiled.shader, where)
            report_while(compiled, self._report, diagnostics[:MAX_ERRORS])
            if compiled.shader is None and reload_key in self._last_good:
                compiled.shader, compiled.stale = self._last_good[reload_key].shader, True
        if compiled.shader is not None and not compiled.stale:
            self._last_good[reload_key] = compiled
        return compiled

    def link(self, program: Mapping[str, str] | int) -> GpuProgram:
        """Return a `GpuProgram` with the engine's blocks and samplers bound."""
        shader = GpuProgram(self._device, program)
        shader.use()
        shader.bind_blocks(BLOCKS)
        for name in shader.uniforms:
            if name in UNITS or name.startswith("fl_texture"):
                shader.set(name, UNITS.get(name) or int(name.removeprefix("fl_texture")))
        return shader

    def close(self) -> None:
        if self._compiler is not None:
            self._compiler.close()
        for job in self._jobs.values():
            if not job.cancelled() and not job.exception() and (name := job.result()[0]):
                self._device.adopt("Program", name)  # To be deleted with the device's others.

    def _linked(self, key: object, work: Callable[[GlFunctions], Linked]) -> Linked:
        if self._compiler is not None and self._streaming and self._streaming.deferring:
            if key not in self._jobs:
                self._jobs[key] = self._compiler.submit(work)
            if not self._jobs[key].done():
                raise NotReady(self._jobs[key])
        if (job := self._jobs.pop(key, None)) is not None and not job.cancel():
            with suppress(GraphicsError):
                return job.result()
        return work(self._device.gl)


def _link_first(gl: GlFunctions, attempts: Iterable[CompileAttempt], where: Location) -> Linked:
    diagnostics: list[Diagnostic] = []
    for attempt in attempts:
        texts = {stage: source.text for stage, source in attempt.stages.items()}
        try:
            return link(gl, texts), list(attempt.warnings)
        except ShaderError as error:
            diagnostics = list(_located(error, attempt.stages, where))
    return 0, diagnostics


def report_while(owner: object, report: Diagnostics, diagnostics: Iterable[Diagnostic]) -> None:
    """Report diagnostics, and retract them when `owner` is collected."""
    with report.capture() as reported:
        for diagnostic in diagnostics:
            report.add(diagnostic)
    if reported:
        weakref.finalize(owner, report.retract, reported).atexit = False


def _check_samplers(shader: GpuProgram, where: Location) -> Iterator[Diagnostic]:
    if (count := shader.sampler_count) > MAX_SAMPLERS:
        message = f"the program has {count} samplers, and many drivers allow only {MAX_SAMPLERS}"
        yield Diagnostic("warning", where, "portability", message, FEWER_TEXTURES)


def _located(error: ShaderError, stages: Stages, where: Location) -> Iterator[Diagnostic]:
    source = stages.get(error.stage)
    matches = filter(None, map(_LOG_LINE.match, error.log.splitlines()))
    by_line: dict[Location, str] = {}
    for match in matches if source else ():
        place = source.locate(int(match[1])) if source else where
        # Later errors on a line are usually caused by the first.
        by_line.setdefault(place if place.file else where, match[2])
    own = {place: text for place, text in by_line.items() if place != where}
    for place, text in (own or by_line or {where: " ".join(error.log.split())[:400]}).items():
        message = (
            f"{error.stage} {'shader' if source else 'step'}: {text.replace('fl_main', 'main')}"
        )
        fix = _fix(text, source) if source else "make the stages' inputs and outputs match"
        yield Diagnostic("error", place, "shader", message, fix)


def _fix(message: str, source: ShaderSource) -> str:
    unknown = _UNKNOWN.search(message)
    word = unknown and (unknown[1] or unknown[2])
    meant = word and closest(word, set(re.findall(r"[A-Za-z_]\w*", source.text)) - {word})
    return f"did you mean {meant!r}?" if meant else "fix the GLSL on this line"
