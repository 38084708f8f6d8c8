"""Draws one view: it makes the list of its passes, and runs them."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import starmap
from typing import NamedTuple
from weakref import WeakKeyDictionary

from footlight.assets.pipeline import (
    COLOR,
    DEPTH,
    NORMAL,
    AddedPass,
    Command,
    DrawShadows,
    Pipeline,
)
from footlight.core.diagnostics import Diagnostic
from footlight.core.events import ErrorHandler
from footlight.gpu.textures import Framebuffer
from footlight.render import steps
from footlight.render.added_passes import with_added_passes
from footlight.render.builtin_passes import OVERLAYS_PASS, TONE_MAP_PASS, Outline
from footlight.render.frame import Frame, Services
from footlight.render.graph import RenderPass
from footlight.render.history import Histories, ViewHistory
from footlight.render.legacy import light_loops
from footlight.render.lowering import lower_effect, lower_pipeline, uses_depth
from footlight.render.pass_shaders import PassShader
from footlight.render.programs import report_while
from footlight.render.shadows import ShadowRenderer
from footlight.render.statistics import StageCost, Statistics
from footlight.render.targets import RenderTargetPool
from footlight.scene.render_data import Overlay
from footlight.scene.view import View
from footlight.scene.world import World

EMPTY_PIPELINE = Pipeline("", ())


def _raise(error: Exception) -> None:
    raise error


@dataclass
class RenderOptions:
    """What an engine, its plug-ins and the editor change about every view."""

    pipeline: str | None = None
    """In place of the cameras' own, but for overlay cameras'."""
    commands: Mapping[str, Callable[[Frame, Mapping[str, str]], None]] = field(default_factory=dict)
    added: tuple[AddedPass, ...] = ()
    on_error: ErrorHandler = _raise
    """Gets the exceptions of added passes."""
    switches: dict[tuple[str, str], bool] = field(default_factory=dict)
    """Passes turned on or off, by the names of pipeline and pass."""
    outline: Outline = field(default_factory=Outline)


class DrawnView(NamedTuple):
    """A view of the last frame, for tools."""

    view: View
    passes: Sequence[RenderPass]
    targets: RenderTargetPool


class _Recipe(NamedTuple):
    """Everything that a view's passes depend on."""

    pipeline: Pipeline
    effects: tuple[Pipeline, ...]
    stacked_effects: tuple[Pipeline, ...] | None
    """Those of the overlay cameras within it; None if it has none of these."""
    over_linear: bool | None
    """For an overlay view, whether the picture below it is linear."""
    in_window: bool
    added: tuple[AddedPass, ...]
    shaders: tuple[PassShader, ...]
    """Those of `added`, whose samplers say what they read."""


@dataclass(eq=False)
class _Plan:
    recipe: _Recipe
    passes: list[RenderPass]
    blank_warning: object = None
    """The owner of the warning that the pipeline draws nothing, while that stands."""


class _Owner:
    """Its diagnostics are retracted when it is dropped."""


_STACK_PASS = RenderPass("overlay cameras", lambda frame: None, (COLOR,), (COLOR,))


class ViewRenderer:
    def __init__(self, services: Services, shadows: ShadowRenderer, options: RenderOptions) -> None:
        self._services, self._options = services, options
        self._library = services.assets.library
        self.histories = Histories(services.device)
        self.statistics = Statistics()
        self.drawn: list[DrawnView] = []
        self._plans: WeakKeyDictionary[ViewHistory, _Plan] = WeakKeyDictionary()

        def command(frame: Frame, step: Command) -> None:
            if (function := options.commands.get(step.name)) is not None:
                function(frame, step.attributes)

        self._steps = steps.STEPS | light_loops.STEPS
        self._steps |= {DrawShadows: lambda frame, _: shadows.draw(frame), Command: command}

    def begin_frame(self, world: World, shot: int | None) -> None:
        self.statistics, self.drawn = Statistics(), []
        self.histories.begin_frame(world, shot)

    def draw(
        self,
        world: World,
        view: View,
        overlays: Sequence[Overlay] = (),
        last_overlays: Sequence[Overlay] = (),
        *,
        in_window: bool = False,
        viewer: int = 0,
    ) -> Frame:
        """Draw a view and return its frame, which has the `picture` and must be released."""
        frame = self._frame(world, view, viewer)
        frame.overlays, frame.last_overlays = overlays, last_overlays
        self._run(frame, self._recipe(view, None, in_window))
        return frame

    def draw_over(
        self,
        world: World,
        view: View,
        picture: Framebuffer,
        base: Frame | None,
        overlays: Sequence[Overlay] = (),
    ) -> None:
        """Draw an overlay view into its viewport of a picture: its base view's, or a whole one."""
        (left, top), (width, height), (across, down) = view.corner, view.size, picture.size
        if base is not None:
            left, top = left - base.camera.corner[0], top - base.camera.corner[1]
        bottom, below = down - top - height, picture.resolve(0)
        assert below is not None
        frame = self._frame(world, view)
        frame.overlays = frame.last_overlays = overlays
        frame.below = below, (left / across, bottom / down, width / across, height / down)
        if base is not None:
            # The world shades a gun, though the gun casts no shadow on the world.
            frame.caster_layers = (*base.layers, *frame.layers)
        recipe = self._recipe(view, base is not None and base.features.linear, False)
        if base is not None:
            # The others work on the whole picture, so the base view runs them.
            recipe = recipe._replace(effects=tuple(filter(uses_depth, recipe.effects)))
        self._run(frame, recipe)
        result = frame.picture.resolve(0)
        picture.bind((left, bottom, width, height))
        self._services.fullscreen.draw("copy", result)
        frame.release()

    def _frame(self, world: World, view: View, viewer: int = 0) -> Frame:
        history = self.histories.begin_view(view, viewer)
        frame = Frame(self._services, world, view, history, self.statistics)
        history.previous, history.frames = view, history.frames + 1
        return frame

    def _recipe(self, view: View, over_linear: bool | None, in_window: bool) -> _Recipe:
        options, overlay = self._options, over_linear is not None
        main, effects = self._pipelines(view, None if overlay else options.pipeline)
        stacked = None
        if view.stack:
            stacked = tuple(e for above in view.stack for e in self._pipelines(above, None)[1])
        added = () if overlay else options.added
        named = [(each.draw, each.where) for each in added if isinstance(each.draw, str)]
        shaders = tuple(starmap(self._services.shaders.get, named))
        return _Recipe(main, effects, stacked, over_linear, in_window, added, shaders)

    def _pipelines(self, view: View, name: str | None) -> tuple[Pipeline, tuple[Pipeline, ...]]:
        get, camera = self._services.assets.get, view.camera
        main = (
            get(Pipeline, name or camera.pipeline, camera.where)
            or get(Pipeline, "forward", camera.where)
            or EMPTY_PIPELINE
        )
        if not (main.effects or camera.effects):
            return main, ()
        named = [(e, main.where) for e in main.effects], [(e, camera.where) for e in camera.effects]
        found = (get(Pipeline, *each) for effects in named for each in effects)
        return main, tuple(filter(None, found))

    def _plan(self, recipe: _Recipe, mirror: bool) -> _Plan:
        overlay, faults = recipe.over_linear is not None, list[Diagnostic]()
        linear = recipe.pipeline.linear if recipe.over_linear is None else recipe.over_linear
        passes = lower_pipeline(recipe.pipeline, self._steps, linear)
        stages_end, effects = len(passes), list(recipe.effects)
        for effect in recipe.stacked_effects or ():
            effects += [] if effect in effects or uses_depth(effect) else [effect]
        for in_linear in True, False:
            for effect in (each for each in effects if each.linear == in_linear):
                passes += lower_effect(effect, self._steps)
            passes += [TONE_MAP_PASS] if in_linear and not overlay else []
        outline = self._options.outline.draw if recipe.in_window else lambda frame: None
        passes += RenderPass("outline", outline, writes=(COLOR,)), OVERLAYS_PASS
        last_stage = passes[stages_end - 1]
        if recipe.added:
            passes = with_added_passes(
                passes, stages_end, recipe.added, self._services, self._options.on_error, faults,
                mirror=mirror,
            )  # fmt: skip
        if recipe.stacked_effects is not None:
            passes.insert(_stack_place(passes, passes.index(last_stage)), _STACK_PASS)
        report_while(plan := _Plan(recipe, passes), self._library.report, faults)
        return plan

    def _run(self, frame: Frame, recipe: _Recipe) -> None:
        plan, view = self._plans.get(frame.history), frame.camera
        if plan is None or plan.recipe != recipe:
            plan = self._plans[frame.history] = self._plan(recipe, view.camera.mirror)
        statistics, switches, clock = self.statistics, self._options.switches, time.perf_counter
        number, costs = len(self.drawn), statistics.stages
        self.drawn.append(DrawnView(view, plan.passes, frame.pool))
        for each in plan.passes:
            if not each.listed:
                each.run(frame)
            elif switches.get((each.pipeline, each.name), each.enabled):
                if each is _STACK_PASS:
                    self._draw_stack(frame)
                    continue
                draws, start = statistics.draw_calls, clock()
                each.run(frame)
                draws, seconds = statistics.draw_calls - draws, clock() - start
                costs.append(StageCost(each.pipeline, each.name, draws, seconds, number))
        statistics.views += 1
        statistics.visible += frame.draw_context.visible
        statistics.lights = max(statistics.lights, len(frame.draw_context.lighting.lights))
        if not frame.geometry_found or plan.blank_warning:
            self._report_blank(frame, plan)

    def _draw_stack(self, frame: Frame) -> None:
        for view in frame.camera.stack:
            self.draw_over(frame.world, view, frame.picture, frame)
        frame.draw_context.origin = frame.resume()

    def _report_blank(self, frame: Frame, plan: _Plan) -> None:
        """Warn while the pipeline draws only contexts that no material in its layers has."""
        sizes = (
            part.mesh.triangles.size
            for renderable in frame.world.renderables.by_id.values()
            if renderable.users and renderable.layer in frame.layers
            for part in renderable.model.parts
        )
        if frame.geometry_found or not frame.geometry_requested or not any(sizes):
            plan.blank_warning = None
        elif plan.blank_warning is None:
            plan.blank_warning, pipeline = _Owner(), plan.recipe.pipeline
            message = f"no material in the scene has a context that {pipeline.name} draws"
            fix = 'use another pipeline, or add <DrawGeometry context="OPAQUE"/> to this one'
            warning = Diagnostic("warning", pipeline.where, "ignored", message, fix)
            report_while(plan.blank_warning, self._library.report, [warning])


def _stack_place(passes: list[RenderPass], stages_end: int) -> int:
    """Return where overlay cameras draw: after the last pass that needs the scene's own depth.

    Ambient occlusion then leaves a gun alone, while bloom and tone mapping still take it in.
    """
    last = stages_end
    for number, each in enumerate(passes):
        needs_depth = not {DEPTH, NORMAL}.isdisjoint((*each.reads, *each.writes))
        same_effect = each.pipeline and last > stages_end and each.pipeline == passes[last].pipeline
        if number > stages_end and (needs_depth or (same_effect and number == last + 1)):
            last = number
    # What that pass has measured may be applied by the next ones.
    measured = {
        name for each in passes[stages_end : last + 1] if each.added for name in each.writes
    }
    for number, each in enumerate(passes[last + 1 :], last + 1):
        if each.added and (measured - {COLOR}).intersection(each.reads):
            last = number
            measured.update(each.writes)
    return last + 1
