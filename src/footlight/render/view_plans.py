"""Works out a view's list of passes, and keeps it until what it depends on changes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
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
from footlight.render import steps
from footlight.render.added_passes import with_added_passes
from footlight.render.builtin_passes import OVERLAYS_PASS, TONE_MAP_PASS, Outline
from footlight.render.frame import Frame, Services
from footlight.render.graph import RenderPass
from footlight.render.history import ViewHistory
from footlight.render.legacy import light_loops
from footlight.render.lowering import lower_effect, lower_pipeline, uses_depth
from footlight.render.pass_shaders import PassShader
from footlight.render.programs import report_while
from footlight.render.shadows import ShadowRenderer
from footlight.scene.view import View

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


class Recipe(NamedTuple):
    """Everything that a view's passes depend on."""

    pipeline: Pipeline
    effects: tuple[Pipeline, ...]
    stacked_effects: tuple[Pipeline, ...] | None
    """Those of the overlay cameras within it; None if it has none of these."""
    over_linear: bool | None
    """For an overlay view, whether the picture below it is linear."""
    outlined: bool
    added: tuple[AddedPass, ...]
    shaders: tuple[PassShader, ...]
    """Those of `added`, whose samplers say what they read."""


@dataclass(eq=False)
class ViewPlan:
    recipe: Recipe
    passes: list[RenderPass]
    blank_warning: object = None
    """The owner of the warning that the pipeline draws nothing, while that stands."""


class _Owner:
    """Its diagnostics are retracted when it is dropped."""


STACK_PASS = RenderPass("overlay cameras", lambda frame: None, (COLOR,), (COLOR,))
"""Marks where a view's overlay cameras draw."""


class ViewPlanner:
    def __init__(self, services: Services, shadows: ShadowRenderer, options: RenderOptions) -> None:
        self._services, self._options = services, options
        self._library = services.assets.library
        self._plans: WeakKeyDictionary[ViewHistory, ViewPlan] = WeakKeyDictionary()

        def command(frame: Frame, step: Command) -> None:
            if (function := options.commands.get(step.name)) is not None:
                function(frame, step.attributes)

        self._steps = steps.STEPS | light_loops.STEPS
        self._steps |= {DrawShadows: lambda frame, _: shadows.draw(frame), Command: command}

    def recipe(self, view: View, *, in_window: bool = False, linear: bool | None = None) -> Recipe:
        """For an overlay view, `linear` tells whether the picture below it is."""
        options, overlay = self._options, linear is not None
        main, effects = self._pipelines(view, None if overlay else options.pipeline)
        stacked = None
        if view.stack:
            stacked = tuple(e for above in view.stack for e in self._pipelines(above, None)[1])
        added = () if overlay else options.added
        shaders: tuple[PassShader, ...] = ()
        for each in added:
            if isinstance(each.draw, str):
                shaders += (self._services.shaders.get(each.draw, each.where),)
        outlined = in_window and bool(options.outline.rows)
        return Recipe(main, effects, stacked, linear, outlined, added, shaders)

    def plan(self, frame: Frame, recipe: Recipe) -> ViewPlan:
        """Return a frame's plan, which is the last frame's while the recipe stays the same."""
        plan = self._plans.get(frame.history)
        if plan is None or plan.recipe != recipe:
            plan = self._plans[frame.history] = self._build(recipe, frame.camera.camera.mirror)
        return plan

    def draws_sky(self, view: View) -> bool:
        """Tell whether a view's pipeline has a step that draws the sky."""
        return self._pipelines(view, self._options.pipeline)[0].draws_sky

    def report_blank(self, frame: Frame, plan: ViewPlan) -> None:
        """Warn while the pipeline draws only contexts that no material in its layers has."""
        sizes = (
            part.mesh.triangles.size
            for renderable in frame.world.renderables.by_id.values()
            if renderable.users and not renderable.fresh and renderable.layer in frame.layers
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

    def _build(self, recipe: Recipe, mirror: bool) -> ViewPlan:
        overlay, faults = recipe.over_linear is not None, list[Diagnostic]()
        linear = recipe.pipeline.linear if recipe.over_linear is None else recipe.over_linear
        passes = lower_pipeline(recipe.pipeline, self._steps, linear)
        stages_end, effects = len(passes), list(recipe.effects)
        for effect in recipe.stacked_effects or ():
            effects += [] if effect in effects or uses_depth(effect) else [effect]
        for in_linear in True, False:
            for effect in (each for each in effects if each.linear == in_linear):
                passes += lower_effect(effect, self._steps)
            if in_linear and not overlay:
                passes.append(TONE_MAP_PASS if linear else _absent("tone_map"))
        outline = RenderPass("outline", self._options.outline.draw, writes=(COLOR,))
        passes += outline if recipe.outlined else _absent("outline"), OVERLAYS_PASS
        last_stage = passes[stages_end - 1]
        if recipe.added:
            passes = with_added_passes(
                passes, stages_end, recipe.added, self._services, self._options.on_error, faults,
                mirror=mirror,
            )  # fmt: skip
        if recipe.stacked_effects is not None:
            passes.insert(_stack_place(passes, passes.index(last_stage)), STACK_PASS)
        passes = [each for each in passes if each.run is not _nothing]
        report_while(plan := ViewPlan(recipe, passes), self._library.report, faults)
        return plan


def _nothing(frame: Frame) -> None:
    pass


def _absent(name: str) -> RenderPass:
    """Return a pass that does nothing, but by which added passes can still be placed."""
    return RenderPass(name, _nothing, listed=False)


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
