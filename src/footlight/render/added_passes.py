"""Plug-ins' passes: their places among a view's others, their buffers, and their history."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import PurePosixPath

from footlight.assets.library import Library
from footlight.assets.pipeline import (
    COLOR,
    DEPTH,
    HISTORY,
    NORMAL,
    OUTPUT,
    AddedPass,
    Pipeline,
    Target,
)
from footlight.core.diagnostics import Diagnostic, suggest
from footlight.core.events import ErrorHandler
from footlight.gpu.textures import Framebuffer
from footlight.render.builtin_passes import NORMAL_TARGET, NORMALS_PASS
from footlight.render.frame import Frame, Services
from footlight.render.graph import RenderPass, schedule
from footlight.render.targets import DISPLAY, LINEAR

_DEPTH_TARGET = Target(())
_CLEAR_COLOR = 0.0, 0.0, 0.0, 0.0


def short_name(name: str) -> str:
    """Return a pass's name, or a pipeline's without its folder and endings, as they are matched."""
    return PurePosixPath(name).name.partition(".pipeline")[0].casefold()


def with_added_passes(
    passes: list[RenderPass],
    stages_end: int,
    added: Sequence[AddedPass],
    services: Services,
    on_error: ErrorHandler,
    faults: list[Diagnostic],
    *,
    mirror: bool,
) -> list[RenderPass]:
    """Return a view's passes with those added to it that can run and have an effect.

    `passes[:stages_end]` are its pipeline's. A mirror's picture is part of its viewer's scene, so
    it gets none of those that change the picture after that.
    """
    pipelines = {short_name(each.pipeline) for each in passes}
    wanted = [a for a in added if a.pipeline is None or short_name(a.pipeline) in pipelines]
    faults += _misspelt(added, wanted, services.assets.library)
    if not wanted:
        return passes
    targets = {a.writes: a.target for a in reversed(wanted) if a.writes and a.writes != COLOR}
    runner = _Runner({**targets, NORMAL: NORMAL_TARGET, DEPTH: _DEPTH_TARGET}, on_error)
    lowered = {each: runner.lower(each, services) for each in wanted}
    placed = _place(passes, stages_end, lowered, added, services, faults)
    end = placed.index(passes[stages_end - 1])
    if mirror:
        placed[end:] = (
            p for p in placed[end:] if not p.added or (p.writes and COLOR not in p.writes)
        )
    placed = schedule(placed, faults)
    readers = (n for n, p in enumerate(placed) if {NORMAL, HISTORY + NORMAL} & {*p.reads})
    if (first := next(readers, None)) is not None:
        placed.insert(first, NORMALS_PASS)
    kept = {n.removeprefix(HISTORY) for p in placed for n in p.reads if n.startswith(HISTORY)}
    return [
        RenderPass.unlisted(runner.begin),
        *placed,
        RenderPass.unlisted(partial(runner.keep, kept - {COLOR})),
    ]


def _misspelt(
    added: Sequence[AddedPass], wanted: Sequence[AddedPass], library: Library
) -> Iterator[Diagnostic]:
    """Yield a warning for each pass that is left out for what looks like a misspelling."""
    for each in added:
        if each not in wanted and each.pipeline and library.peek(Pipeline, each.pipeline) is None:
            message = f"no pipeline is named {each.pipeline!r}, so {each.name!r} never runs"
            fix = "name a pipeline or an effect, such as forward"
            yield Diagnostic("warning", each.where, "unknown-value", message, fix)
        elif each.writes and each.writes.casefold() in ("colour", COLOR) and each.writes != COLOR:
            message = f"{each.name!r} writes a new buffer {each.writes!r}, and not the picture"
            yield Diagnostic("warning", each.where, "unknown-value", message, "write 'color'")


def _place(
    passes: list[RenderPass],
    stages_end: int,
    lowered: Mapping[AddedPass, RenderPass],
    added: Sequence[AddedPass],
    services: Services,
    faults: list[Diagnostic],
) -> list[RenderPass]:
    main = passes[0].pipeline
    spans: dict[str, list[RenderPass]] = defaultdict(list)
    for number, each in enumerate(passes):
        name = each.pipeline if number >= stages_end and each.pipeline else each.name
        if name:
            spans[short_name(name)].append(each)
    spans |= {short_name(each.name): [each] for each in lowered.values()}
    before: dict[RenderPass, list[RenderPass]] = defaultdict(list)
    after: dict[RenderPass, list[RenderPass]] = defaultdict(list)
    for given, render_pass in lowered.items():
        anchor = given.before or given.after or ""
        if span := spans.get(short_name(anchor)):
            (before[span[0]] if given.before else after[span[-1]]).append(render_pass)
            continue
        after[passes[stages_end - 1]].append(render_pass)
        # An effect or an added pass that only other cameras have is no misspelling.
        elsewhere = any(short_name(other.name) == short_name(anchor) for other in added)
        if anchor and not elsewhere and services.assets.library.peek(Pipeline, anchor) is None:
            message = f"{main} has no pass {anchor!r}, so {given.name!r} runs after its stages"
            fix = suggest(anchor, (span[0].name or name for name, span in spans.items()))
            faults.append(Diagnostic("warning", given.where, "unknown-value", message, fix))

    def expand(render_pass: RenderPass) -> Iterator[RenderPass]:
        for other in before[render_pass]:
            yield from expand(other)
        yield render_pass
        for other in after[render_pass]:
            yield from expand(other)

    placed = [each for render_pass in passes for each in expand(render_pass)]
    for each in lowered.values():
        if each not in placed:
            message = (
                f"the pass {each.name!r} has no place: its `before` or `after` leads in a circle"
            )
            fix = "place one of those passes by a stage of the pipeline"
            faults.append(Diagnostic("error", each.where, "cycle", message, fix))
    return placed


class _Runner:
    """Runs the added passes of one view. `targets` has the format of each buffer but COLOR."""

    def __init__(self, targets: Mapping[str, Target], on_error: ErrorHandler) -> None:
        self._targets, self._on_error = targets, on_error
        self._written: set[str] = set()

    def lower(self, added: AddedPass, services: Services) -> RenderPass:
        reads, writes = added.reads, tuple(filter(None, [added.writes]))
        if isinstance(added.draw, str):
            samplers = services.shaders.get(added.draw, added.where).samplers
            reads = tuple(dict.fromkeys((*reads, *samplers)))
        elif added.writes == COLOR and COLOR not in reads:
            writes += (DEPTH,)  # It may draw geometry, against the scene's depth.
        run = partial(self._run, added, reads, DEPTH in writes)
        return RenderPass(added.name, run, reads, writes, added=True, where=added.where)

    def begin(self, frame: Frame) -> None:
        self._written.clear()

    def keep(self, names: set[str], frame: Frame) -> None:
        """Copy buffers for the next frame to read."""
        for name in names:
            _copy(name, self._buffer(frame, name), self._own(frame, HISTORY + name, name))

    def _run(self, added: AddedPass, reads: tuple[str, ...], depth: bool, frame: Frame) -> None:
        ctx = frame.draw_context
        outer = frame.targets, frame.target, ctx.bound_textures, ctx.stencil, ctx.links
        ctx.bound_textures, ctx.stencil, ctx.links = {}, None, ()
        output = self._buffer(frame, added.writes or COLOR)
        frame.targets = {name: self._input(frame, added, name, output) for name in reads}
        frame.targets[OUTPUT], frame.declared = output, reads
        if depth and output is not frame.scene:
            frame.scene.copy_to(output, color=False, depth=True)
        frame.bind_target(OUTPUT)
        if added.writes and added.writes != COLOR and added.writes not in self._written:
            self._written.add(added.writes)
            output.clear((0,), _CLEAR_COLOR, 1.0, 0)
        try:
            if isinstance(added.draw, str):
                frame.run_shader(frame.services.shaders.get(added.draw, added.where), "opaque", {})
            else:
                added.draw(frame)
        except Exception as error:
            self._on_error(error)
        if HISTORY + COLOR in reads:
            _copy(COLOR, frame.picture, self._previous_color(frame, added))
        frame.declared = None
        frame.targets, frame.target, ctx.bound_textures, ctx.stencil, ctx.links = outer
        frame.bind_target(frame.target)

    def _input(self, frame: Frame, added: AddedPass, name: str, output: Framebuffer) -> Framebuffer:
        if name == HISTORY + COLOR:
            return self._previous_color(frame, added)
        if name.startswith(HISTORY):
            return self._own(frame, name, name.removeprefix(HISTORY))
        if (source := self._buffer(frame, name)) is not output:
            return source
        # A texture cannot be read while it is drawn into.
        _copy(name, source, copy := self._own(frame, f"copy of {name}", name))
        return copy

    def _previous_color(self, frame: Frame, added: AddedPass) -> Framebuffer:
        """Return the picture as a pass left it in the last frame, or else as it is now."""
        buffers = self._own(frame, f"{HISTORY}{COLOR} of {added.name}", COLOR)
        if buffers in frame.pool.created:
            frame.pool.created.remove(buffers)
            _copy(COLOR, frame.picture, buffers)
        return buffers

    def _buffer(self, frame: Frame, name: str) -> Framebuffer:
        if name in (COLOR, DEPTH):
            return frame.picture if name == COLOR else frame.scene
        return self._own(frame, name, name)

    def _own(self, frame: Frame, name: str, like: str) -> Framebuffer:
        """Return the view's target of that name, with the format of the buffer `like`."""
        target = self._targets.get(like) or (LINEAR if frame.features.linear else DISPLAY)
        return frame.pool.get("" if name == NORMAL else "added", name, target, frame.camera.size)


def _copy(name: str, source: Framebuffer, target: Framebuffer) -> None:
    source.copy_to(target, color=name != DEPTH, depth=name == DEPTH)
