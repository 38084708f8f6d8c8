"""The renderer: it runs a camera's pipeline and effects over a world."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.library import Library
from footlight.assets.material import PICK, MaterialAsset, Pass
from footlight.assets.pipeline import OUTPUT, PREVIOUS, DrawOverlays, Pipeline, Target
from footlight.assets.program import Program
from footlight.core.diagnostics import Diagnostic, Location
from footlight.core.render_state import ALPHA
from footlight.core.vectors import Color
from footlight.gpu.context import GlContext
from footlight.gpu.device import GpuDevice
from footlight.gpu.textures import Framebuffer
from footlight.render import steps
from footlight.render.frame import EMPTY_PIPELINE, Frame
from footlight.render.fullscreen import FULLSCREEN_STATE, FullscreenPass
from footlight.render.geometry import GeometryRenderer
from footlight.render.legacy import auto_uniforms, light_loops
from footlight.render.lights import LightBuffers
from footlight.render.passes import PassKey
from footlight.render.selection import FrameFeatures, PassSelection
from footlight.render.shadows import ShadowRenderer
from footlight.render.sky import SkyRenderer
from footlight.render.statistics import StageCost, Statistics
from footlight.render.surfaces import MeshFeatures
from footlight.render.targets import RenderTargetPool
from footlight.scene.components import CameraComponent
from footlight.scene.object_inputs import NO_INPUTS
from footlight.scene.view import View
from footlight.scene.world import World

T = TypeVar("T")
DISPLAY = Target()
LINEAR = Target(("RGBA16F",))
PICKING = PassSelection(PICK)


class Renderer:
    def __init__(
        self, library: Library, context: GlContext | None = None, *, extensions: bool = True
    ) -> None:
        self.library = library
        self.device = device = GpuDevice(context, extensions=extensions)
        self.steps = steps.STEPS | light_loops.STEPS
        """The function for each class of step."""
        self.commands: dict[str, Callable[[Frame, Mapping[str, str]], None]] = {}
        self.auto_uniforms = auto_uniforms.AUTO_UNIFORMS | light_loops.AUTO_UNIFORMS
        self.switches: dict[tuple[str, str], bool] = {}
        """Stages turned on or off, by the names of pipeline and stage."""
        self.outlined: list[int] = []
        """The rows that get a selection outline."""
        self.outline_color = Color(1.0, 0.6, 0.1)
        self.statistics = Statistics()
        self.pipelines: list[Pipeline] = []
        """The last frame's pipeline and effects."""
        self.output: Framebuffer | None = None
        """The last frame's picture."""
        self.geometry = GeometryRenderer(device, library, self.auto_uniforms)
        self.passes = self.geometry.passes
        self.fullscreen = FullscreenPass(device, self.passes.programs)
        self.sky = SkyRenderer(self.passes, self.fullscreen)
        self.lights = LightBuffers(device, library.report)
        self.shadows = ShadowRenderer(device, self.lights)
        self.targets = RenderTargetPool(device)
        self._handles: dict[object, CacheHandle[Any]] = {}
        self._used: dict[object, CacheHandle[Any]] = {}
        self._blank_warnings: list[Diagnostic] = []
        self._checked: list[object] = []

    @property
    def explain(self) -> bool:
        """Whether to fill `statistics.breaks`."""
        return self.geometry.explain

    @explain.setter
    def explain(self, value: bool) -> None:
        self.geometry.explain = value

    def asset(self, kind: type[T], given: T | str | None, where: Location) -> T | None:
        """Resolve an asset name. The asset stays loaded as long as every frame asks for it."""
        if not isinstance(given, str):
            return given
        key = kind, given, where
        self._used[key] = handle = self._handles.get(key) or self.library.handle(kind, given, where)
        asset: T | None = handle.value
        return asset

    def draw(self, world: World, view: View) -> None:
        """Draw a frame into `output`."""
        self.statistics = Statistics()
        self.targets.begin_frame(view.camera.max_samples)
        frame, camera = self._begin(world, view), view.camera
        main = (
            self.asset(Pipeline, camera.pipeline, camera.where)
            or self.asset(Pipeline, "forward", camera.where)
            or EMPTY_PIPELINE
        )
        effects = self._effects(main, camera) if main.effects or camera.effects else []
        self.pipelines = [main, *effects]

        format = LINEAR if main.linear else DISPLAY
        scene = image = self._target(
            "scene", replace(format, samples=main.samples) if main.samples else format, view
        )
        self._run(frame, main, {OUTPUT: scene}, main.linear)
        self._report_blank(frame, main)
        linear = main.linear
        for effect in (*effects, EMPTY_PIPELINE):
            if linear and not effect.linear:
                source, image, linear = image, self._target("mapped", DISPLAY, view), False
                texture = source.resolve(0)
                image.bind()
                self.fullscreen.draw("tone_map", texture, exposure=world.environment.exposure)
            if effect is not EMPTY_PIPELINE:
                image = self._apply_effect(frame, effect, image, scene, linear)
        self._finish(frame, image)
        self.statistics.lights = len(frame.draw_context.lighting.lights)
        self.statistics.visible = frame.draw_context.visible
        del frame.draw_context  # Breaks a reference cycle, so that the frame is freed at once.
        self._handles, self._used = self._used, {}
        self.geometry.end_frame()

    def pick(self, world: World, view: View, x: float, y: float) -> int:
        """Return the row of what is drawn at a point of a view, from its top left, or 0."""
        width, height = view.size
        zoom = np.diag([width, height, 1.0, 1.0])
        zoom[:2, 3] = width - 2 * math.floor(x) - 1, 2 * math.floor(y) + 1 - height
        frame = self._begin(world, view)
        pixel = self.targets.get("", "pick", DISPLAY, (1, 1))
        self._draw_ids(frame, pixel, view=replace(view, projection=zoom @ view.projection))
        return int.from_bytes(pixel.read()[0, 0, :3].tobytes(), "little")

    def finish(self) -> None:
        self.device.finish()

    def read(self) -> NDArray[np.uint8]:
        """Return the last picture, opaque, with the top row first."""
        assert self.output is not None, "nothing has been drawn"
        self.device.begin()
        pixels = self.output.read()
        pixels[..., 3] = 255
        return pixels

    def present(self) -> None:
        """Copy the last picture to the window."""
        if self.output is not None:
            self.device.bind_window(self.output.size)
            self.fullscreen.draw("copy", self.output.colors[0])

    def check_pass(self, material_pass: Pass, material: MaterialAsset) -> None:
        """Compile a pass's program, so that its errors are reported."""
        self.device.begin()
        geometry = MeshFeatures(frozenset({"position", "normal", "uv"}))
        key = PassKey(material, material_pass, 0, NO_INPUTS, geometry, "color", FrameFeatures())
        self._checked.append(self.passes.get(key, material.where).compiled)

    def check_program(self, program: Program) -> None:
        self.check_pass(Pass(program=program), MaterialAsset())

    def close(self) -> None:
        self.geometry.close()
        self.lights.close()
        self.device.close()

    def _begin(self, world: World, view: View) -> Frame:
        self.device.begin()
        self.geometry.begin_frame(world)
        self.sky.update(world.environment)
        return Frame(self, world, view)

    def _effects(self, *owners: Pipeline | CameraComponent) -> list[Pipeline]:
        """Return their effects in the order in which they run."""
        found = (self.asset(Pipeline, e, owner.where) for owner in owners for e in owner.effects)
        return sorted(filter(None, found), key=lambda effect: not effect.linear)

    def _report_blank(self, frame: Frame, pipeline: Pipeline) -> None:
        """Warn while the pipeline draws only contexts that no material has."""
        if frame.geometry_found and not self._blank_warnings:
            return
        renderables = frame.world.renderables.by_id.values()
        sizes = (
            part.mesh.triangles.size
            for renderable in renderables
            if renderable.users
            for part in renderable.model.parts
        )
        blank = frame.geometry_requested and not frame.geometry_found and any(sizes)
        outdated, self._blank_warnings = self._blank_warnings, []
        if blank:
            with self.library.report.capture() as self._blank_warnings:
                message = f"no material in the scene has a context that {pipeline.name} draws"
                fix = 'use another pipeline, or add <DrawGeometry context="OPAQUE"/> to this one'
                self.library.report.warning(pipeline.where, "ignored", message, fix=fix)
        self.library.report.retract(outdated)

    def _target(self, name: str, target: Target, view: View) -> Framebuffer:
        return self.targets.get("", name, target, view.size)

    def _run(
        self, frame: Frame, pipeline: Pipeline, given: dict[str, Framebuffer], linear: bool
    ) -> None:
        self.targets.created, size = False, frame.camera.size
        own = {n: self.targets.get(pipeline.name, n, t, size) for n, t in pipeline.targets.items()}
        frame.pipeline, frame.targets = pipeline, own | given
        if linear != frame.features.linear:
            frame.features = frame.features._replace(linear=linear)
        frame.bind_target(OUTPUT)
        ctx, statistics = frame.draw_context, self.statistics
        ctx.bound_textures, ctx.stencil = {}, None
        for stage in pipeline.stages:
            enabled = self.switches.get((pipeline.name, stage.name), stage.enabled)
            if not enabled or (stage.once and not self.targets.created):
                continue
            draws, start = statistics.draw_calls, time.perf_counter()
            link = stage.link and self.asset(MaterialAsset, stage.link, pipeline.where)
            ctx.links = (link,) if link else ()
            for step in stage.steps:
                if function := self.steps.get(type(step)):
                    function(frame, step)
            seconds = time.perf_counter() - start
            statistics.stages.append(
                StageCost(pipeline.name, stage.name, statistics.draw_calls - draws, seconds)
            )
        ctx.bound_textures, ctx.stencil, ctx.links = {}, None, ()

    def _apply_effect(
        self, frame: Frame, effect: Pipeline, image: Framebuffer, scene: Framebuffer, linear: bool
    ) -> Framebuffer:
        """Run an effect on the picture so far, and return the new one."""
        format, view = LINEAR if linear else DISPLAY, frame.camera
        flipped = effect.top_down
        previous = self._target(f"previous {linear}", format, view)
        result = self._target(f"effect {linear}", format, view)
        if image is not scene:
            scene.copy_to(previous, flip=flipped, depth=True)
        image.copy_to(previous, flip=flipped, depth=image is scene)
        output = self._target(f"flipped {linear}", format, view) if flipped else result
        output.bind()
        output.clear((0,), (0.0, 0.0, 0.0, 0.0), 1.0, 0)
        frame.draw_context.flipped = flipped
        self._run(frame, effect, {OUTPUT: output, PREVIOUS: previous}, linear)
        frame.draw_context.flipped = False
        if flipped:
            output.copy_to(result, flip=True)
        return result

    def _finish(self, frame: Frame, image: Framebuffer) -> None:
        """Add the outline and the overlays."""
        frame.targets = {OUTPUT: image}
        if self.outlined:
            mask = self._target("outline", DISPLAY, frame.camera)
            self._draw_ids(frame, mask, rows=self.outlined)
            image.bind()
            blended = replace(FULLSCREEN_STATE, blend=ALPHA)
            self.fullscreen.draw("outline", mask.colors[0], state=blended, color=self.outline_color)
        if frame.world.render.overlays:
            frame.targets = {OUTPUT: image}
            frame.bind_target(OUTPUT)
            steps.draw_overlays(frame, DrawOverlays(""))
        if image is not self.output:
            image.colors[0].read_as_opaque()
        image.resolve(0)
        self.output = image

    def _draw_ids(self, frame: Frame, target: Framebuffer, **what: Any) -> None:
        frame.targets = {OUTPUT: target}
        frame.bind_target(OUTPUT)
        target.clear((0,), (0.0, 0.0, 0.0, 0.0), 1.0, 0)
        ctx = frame.draw_context
        counted, ctx.statistics = ctx.statistics, Statistics()
        frame.draw(PICKING, **what)
        ctx.statistics = counted
