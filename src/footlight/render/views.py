"""Draws one view by running its passes."""

import time
from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

from footlight.gpu.textures import Framebuffer
from footlight.render.frame import Frame, Services
from footlight.render.graph import RenderPass
from footlight.render.history import Histories
from footlight.render.lowering import uses_depth
from footlight.render.shadows import ShadowRenderer
from footlight.render.statistics import StageCost, Statistics
from footlight.render.targets import RenderTargetPool
from footlight.render.view_plans import STACK_PASS, RenderOptions, ViewPlan, ViewPlanner
from footlight.scene.render_data import Overlay
from footlight.scene.view import View
from footlight.scene.world import World

MAX_REPEATS = 256


class DrawnView(NamedTuple):
    """A view of the last frame, for tools."""

    view: View
    passes: Sequence[RenderPass]
    targets: RenderTargetPool


class ViewRenderer:
    def __init__(self, services: Services, shadows: ShadowRenderer, options: RenderOptions) -> None:
        self._services, self._options = services, options
        self._planner = ViewPlanner(services, shadows, options)
        self.histories = Histories(services.device)
        self.statistics = Statistics()
        self.drawn: list[DrawnView] = []
        self.settled = True
        """Whether drawing the last frame again would leave its picture as it is."""
        self._settle = False

    def begin_frame(self, world: World, shot: int | None, settle: bool) -> None:
        self.statistics, self.drawn, self._settle = Statistics(), [], settle
        self.settled = True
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
        before = (deepcopy(self.statistics), self.drawn.copy()) if self._settle else None
        for repeats in range(MAX_REPEATS):
            recipe = self._planner.recipe(view, in_window=in_window)
            frame = self._frame(world, view, recipe.pipeline.draws_sky, viewer)
            frame.overlays, frame.last_overlays = overlays, last_overlays
            frame.repeats = repeats if before else None
            self._run(frame, self._planner.plan(frame, recipe))
            if not before or frame.settled or repeats == MAX_REPEATS - 1:
                break
            frame.release()
            self.statistics, self.drawn = deepcopy(before[0]), before[1].copy()
        self.settled &= frame.settled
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
        recipe = self._planner.recipe(view, linear=base is not None and base.features.linear)
        frame = self._frame(world, view, self._planner.draws_sky(view))
        frame.overlays = frame.last_overlays = overlays
        frame.below = below, (left / across, bottom / down, width / across, height / down)
        if base is not None:
            # The other effects work on the whole picture, so the base view runs them.
            recipe = recipe._replace(effects=tuple(filter(uses_depth, recipe.effects)))
            # The world shades a gun, though the gun casts no shadow on the world.
            frame.caster_layers = (*base.layers, *frame.layers)
            if base.features.indirect:
                frame.features = frame.features._replace(indirect="mean")
        self._run(frame, self._planner.plan(frame, recipe))
        result = frame.picture.resolve(0)
        picture.bind((left, bottom, width, height))
        self._services.fullscreen.draw("copy", result)
        frame.release()

    def _frame(self, world: World, view: View, sky_drawn: bool, viewer: int = 0) -> Frame:
        history = self.histories.begin_view(view, viewer)
        self._services.lights.sky_drawn = sky_drawn
        frame = Frame(self._services, world, view, history, self.statistics)
        history.previous, history.frames = view, history.frames + 1
        return frame

    def _run(self, frame: Frame, plan: ViewPlan) -> None:
        statistics, switches, clock = self.statistics, self._options.switches, time.perf_counter
        number, costs = len(self.drawn), statistics.stages
        probe = frame.world.runtime.probe
        self.drawn.append(DrawnView(frame.camera, plan.passes, frame.pool))
        for each in plan.passes:
            if not each.listed:
                each.run(frame)
            elif switches.get((each.pipeline, each.name), each.enabled):
                if each is STACK_PASS:
                    self._draw_stack(frame)
                    continue
                if probe is not None:
                    probe.begin_pass(each.pipeline, each.name, number)
                draws, start = statistics.draw_calls, clock()
                each.run(frame)
                draws, seconds = statistics.draw_calls - draws, clock() - start
                costs.append(StageCost(each.pipeline, each.name, draws, seconds, number))
                if probe is not None:
                    probe.end_pass()
        statistics.views += 1
        statistics.visible += frame.draw_context.visible + frame.draw_context.visible_in_runs
        statistics.lights = max(statistics.lights, len(frame.draw_context.lighting.lights.slots))
        if plan.blank_warning or (not frame.geometry_found and frame.world.renderables.by_id):
            self._planner.report_blank(frame, plan)

    def _draw_stack(self, frame: Frame) -> None:
        for view in frame.camera.stack:
            self.draw_over(frame.world, view, frame.picture, frame)
        frame.draw_context.origin = frame.resume()
