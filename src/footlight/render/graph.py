"""Render passes that declare what they read and write, and the choice of which of them run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from footlight.assets.pipeline import COLOR, DEPTH, HISTORY, NORMAL
from footlight.core.diagnostics import NOWHERE, Diagnostic, Location, suggest
from footlight.render.frame import Frame


@dataclass(frozen=True, slots=True, eq=False)
class RenderPass:
    """One step of a view's frame. A pipeline's own targets are named `pipeline/target`."""

    name: str
    run: Callable[[Frame], None]
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    pipeline: str = ""
    """The pipeline or effect that it is part of."""
    enabled: bool = True
    added: bool = False
    """Whether it comes from outside the pipeline's files, so that its declarations are checked."""
    where: Location = NOWHERE
    listed: bool = True
    """False for one that only prepares or tidies up, which is neither timed nor turned off."""

    @classmethod
    def unlisted(cls, run: Callable[[Frame], None], pipeline: str = "") -> "RenderPass":
        return cls("", run, pipeline=pipeline, listed=False)


def schedule(passes: Iterable[RenderPass], faults: list[Diagnostic]) -> list[RenderPass]:
    """Return the passes that can run and that the picture depends on, in their order.

    A pipeline's stages always run, since their targets last and any material may read them.
    """
    valid = list(passes)
    while (refused := _first_bad_read(valid)) is not None:
        valid.remove(refused[0])
        faults.append(refused[1])
    history: set[str] = set()
    while True:
        live, needed = [], {COLOR, *history}
        for each in reversed(valid):
            if not (each.added and each.writes) or needed.intersection(each.writes):
                live.append(each)
                needed.update(each.reads)
        # What a live pass reads from the last frame keeps that buffer's writers alive too.
        wanted = {name.removeprefix(HISTORY) for name in needed if name.startswith(HISTORY)}
        if wanted <= history:
            return live[::-1]
        history |= wanted


def _first_bad_read(passes: list[RenderPass]) -> tuple[RenderPass, Diagnostic] | None:
    writers = {name: each for each in reversed(passes) for name in each.writes}
    written = {COLOR, DEPTH, NORMAL}
    lasting = {f"{HISTORY}{name}" for name in (*written, *writers) if "/" not in name}
    for each in passes:
        for name in each.reads if each.added else ():
            if name in written or name in lasting:
                continue
            if (later := writers.get(name)) is None:
                known = (other for other in (*written, *lasting) if "/" not in other)
                fix = suggest(name, known, f"add a pass with writes={name!r} before it")
            elif later is each:
                fix = f"read {HISTORY}{name} for the last frame's"
            else:
                fix = f"give it after={later.name!r}, or read {HISTORY}{name} for the last frame's"
            message = f"the pass {each.name!r} reads {name!r}, which no pass before it writes"
            return each, Diagnostic("error", each.where, "unknown-value", message, fix)
        written.update(each.writes)
    return None
