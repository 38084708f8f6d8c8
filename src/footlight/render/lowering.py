"""Pipelines and effects as render passes."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from footlight.assets import pipeline as steps
from footlight.assets.material import MaterialAsset
from footlight.assets.pipeline import COLOR, DEPTH, DEPTH_BUFFER, OUTPUT, PREVIOUS, Pipeline, Stage
from footlight.gpu.textures import Framebuffer
from footlight.render.frame import Frame
from footlight.render.graph import RenderPass
from footlight.render.steps import StepFunction
from footlight.render.targets import DISPLAY, LINEAR

StepTable = Mapping[type[steps.Step], StepFunction]
_GEOMETRY = steps.DrawGeometry, steps.ForwardLights, steps.Command
_ONLY_STATE = steps.UnbindBuffers, steps.SetStencil, steps.SetInput, steps.DrawShadows
_CLEAR_COLOR = 0.0, 0.0, 0.0, 0.0


def lower_pipeline(pipeline: Pipeline, table: StepTable, linear: bool) -> list[RenderPass]:
    """Return the passes that draw the scene into `Frame.scene`, in linear light or not."""
    output = replace(LINEAR if linear else DISPLAY, samples=pipeline.samples)

    def begin(frame: Frame) -> None:
        frame.scene = frame.picture = frame.pool.get("", "scene", output, frame.camera.size)
        if linear:
            frame.features = frame.features._replace(linear=True)
        _enter(frame, pipeline, {OUTPUT: frame.scene})
        if frame.below is not None:
            frame.draw_below()

    stages = _stages(pipeline, table, (COLOR, DEPTH))
    return [RenderPass.unlisted(begin, pipeline.name), *stages, RenderPass.unlisted(_leave)]


def lower_effect(effect: Pipeline, table: StepTable) -> list[RenderPass]:
    """Return the passes that replace `Frame.picture` with an effect's result."""
    stages, flipped = list(_stages(effect, table, (COLOR,))), effect.top_down
    with_depth = any(DEPTH in stage.reads for stage in stages)

    def begin(frame: Frame) -> None:
        previous = frame.picture
        if flipped or (with_depth and previous is not frame.scene):
            previous = _scratch(frame, "previous")
            frame.picture.copy_to(previous, flip=flipped)
            if with_depth:
                frame.scene.copy_to(previous, flip=flipped, color=False, depth=True)
        output = _scratch(frame, "flipped") if flipped else _next_picture(frame)
        output.bind()
        output.clear((0,), _CLEAR_COLOR, 1.0, 0)
        frame.draw_context.flipped = flipped
        _enter(frame, effect, {OUTPUT: output, PREVIOUS: previous})

    def end(frame: Frame) -> None:
        _leave(frame)
        frame.draw_context.flipped, result = False, frame.targets[OUTPUT]
        if flipped:
            result.copy_to(result := _next_picture(frame), flip=True)
        frame.picture = result

    return [
        RenderPass.unlisted(begin, effect.name),
        *stages,
        RenderPass.unlisted(end, effect.name),
    ]


def uses_depth(effect: Pipeline) -> bool:
    """Tell whether an effect reads the scene's depth, or draws the scene again."""
    return any(DEPTH in reads for _, reads, _ in _declarations(effect, (COLOR,)))


def _scratch(frame: Frame, name: str) -> Framebuffer:
    linear = frame.features.linear
    name = f"{name}, linear" if linear else name
    return frame.pool.get("", name, LINEAR if linear else DISPLAY, frame.camera.size)


def _next_picture(frame: Frame) -> Framebuffer:
    """Return the one of two targets that does not hold the picture so far."""
    first = _scratch(frame, "effect 1")
    return _scratch(frame, "effect 2") if first is frame.picture else first


def _enter(frame: Frame, pipeline: Pipeline, given: dict[str, Framebuffer]) -> None:
    own = {}
    for name, target in pipeline.targets.items():
        own[name] = frame.pool.get(pipeline.name, name, target, frame.camera.size)
    frame.targets = own | given
    frame.bind_target(OUTPUT)


def _leave(frame: Frame) -> None:
    ctx = frame.draw_context
    ctx.bound_textures, ctx.stencil, ctx.links = {}, None, ()


def _stages(pipeline: Pipeline, table: StepTable, output: tuple[str, ...]) -> Iterator[RenderPass]:
    for stage, reads, writes in _declarations(pipeline, output):
        calls = tuple((table[type(step)], step) for step in stage.steps if type(step) in table)
        own = [name for name in pipeline.targets if _qualified(pipeline, name) in writes]
        run = partial(_run_stage, pipeline, stage, calls, own or list(pipeline.targets))
        yield RenderPass(stage.name, run, reads, writes, pipeline.name, stage.enabled)


def _run_stage(
    pipeline: Pipeline,
    stage: Stage,
    calls: tuple[tuple[StepFunction, steps.Step], ...],
    filled: list[str],
    frame: Frame,
) -> None:
    if stage.once and frame.pool.created.isdisjoint(frame.targets[name] for name in filled):
        return
    link = stage.link and frame.services.assets.get(MaterialAsset, stage.link, pipeline.where)
    frame.draw_context.links = (link,) if link else ()
    for function, step in calls:
        function(frame, step)


def _qualified(pipeline: Pipeline, name: str) -> str:
    target = pipeline.targets.get(name)
    return f"{'shared' if target is None or target.shared else pipeline.name}/{name}"


def _declarations(
    pipeline: Pipeline, output: tuple[str, ...]
) -> Iterator[tuple[Stage, tuple[str, ...], tuple[str, ...]]]:
    """Yield each stage with what it reads and writes. `output` is what drawing to OUTPUT writes."""
    bound = output
    for stage in pipeline.stages:
        reads: list[str] = []
        writes: list[str] = []
        for step in stage.steps:
            if isinstance(step, steps.SwitchTarget):
                own = step.target in pipeline.targets
                bound = (_qualified(pipeline, step.target),) if own else output
            elif isinstance(step, steps.BindBuffer) and step.target == PREVIOUS:
                reads.append(DEPTH if step.buffer == DEPTH_BUFFER else COLOR)
            elif isinstance(step, steps.BindBuffer):
                reads.append(_qualified(pipeline, step.target))
            elif not isinstance(step, _ONLY_STATE):
                writes += bound
            if isinstance(step, steps.Copy):
                reads.append(
                    COLOR if step.source == PREVIOUS else _qualified(pipeline, step.source)
                )
            elif isinstance(step, _GEOMETRY) and DEPTH not in output:
                reads.append(DEPTH)  # It draws the scene again, or may.
        yield stage, tuple(dict.fromkeys(reads)), tuple(dict.fromkeys(writes))
