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
from footlight.core.state import ALPHA
from footlight.core.vectors import Color
from footlight.gpu.buffers import Buffer
from footlight.gpu.context import GlContext
from footlight.gpu.device import Device
from footlight.gpu.textures import Framebuffer
from footlight.render import autos, light_loops, steps
from footlight.render.drawables import Drawables
from footlight.render.feeding import Feeder
from footlight.render.frame import NOTHING, Frame
from footlight.render.lights import Lighting
from footlight.render.meshes import Meshes
from footlight.render.passes import Passes, PassKey
from footlight.render.screen import COVERING, Screen
from footlight.render.selection import Selection, Setting
from footlight.render.shadows import Shadows
from footlight.render.sketch import Sketch
from footlight.render.sky import Sky
from footlight.render.sources import BLOCKS
from footlight.render.statistics import StageCost, Statistics
from footlight.render.surfaces import Geometry
from footlight.render.targets import Targets
from footlight.scene.components import CameraComponent
from footlight.scene.view import View
from footlight.scene.world import World

T = TypeVar("T")
DISPLAY = Target()
LINEAR = Target(("RGBA16F",))
PICKING = Selection(PICK)


class Renderer:
    def __init__(
        self, library: Library, context: GlContext | None = None, *, extensions: bool = True
    ) -> None:
        self.library = library
        self.device = device = Device(context, extensions=extensions)
        self.steps = steps.STEPS | light_loops.STEPS
        """The function for each class of step."""
        self.commands: dict[str, Callable[[Frame, Mapping[str, str]], None]] = {}
        self.autos = autos.AUTOS | light_loops.AUTOS
        self.switches: dict[tuple[str, str], bool] = {}
        """Stages turned on or off, by the names of pipeline and stage."""
        self.outlined: list[int] = []
        """Rows to draw a line around."""
        self.outline_color = Color(1.0, 0.6, 0.1)
        self.explain = False
        """Whether to fill `statistics.breaks`."""
        self.statistics = Statistics()
        self.pipelines: list[Pipeline] = []
        """The last frame's pipeline and effects."""
        self.output: Framebuffer | None = None
        """The last frame's picture."""
        self.passes = Passes(device, library, self.autos)
        self.meshes = Meshes(device)
        self.feeder = Feeder(self.passes, self.meshes)
        self.sketch = Sketch(library, self.passes, self.meshes)
        self.screen = Screen(device, self.passes.programs)
        self.sky = Sky(self.passes, self.screen)
        self.shadows = Shadows(device)
        self.targets = Targets(device)
        self.view_block, self._lighting_block = Buffer(device), Buffer(device)
        self.view_block.serve_block(BLOCKS["View"])
        self._lighting_block.serve_block(BLOCKS["Surroundings"])
        self._lighting: object = None
        self._drawables: Drawables | None = None
        self._posed: dict[int, int] = {}
        self._handles: dict[object, CacheHandle[Any]] = {}
        self._used: dict[object, CacheHandle[Any]] = {}
        self._blank: list[Diagnostic] = []
        self._checked: list[object] = []
        self._version = library.version

    def asset(self, kind: type[T], given: T | str | None, where: Location) -> T | None:
        """Return an asset that a frame names; it stays loaded while frames keep naming it."""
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
            or NOTHING
        )
        effects = self._effects(main, camera) if main.effects or camera.effects else []
        self.pipelines = [main, *effects]

        format = LINEAR if main.linear else DISPLAY
        scene = picture = self._target(
            "scene", replace(format, samples=main.samples) if main.samples else format, view
        )
        self._run(frame, main, {OUTPUT: scene}, main.linear)
        self._report_blank(frame, main)
        linear = main.linear
        for number, effect in enumerate([*effects, NOTHING]):
            if linear and not effect.linear:
                source, picture, linear = picture, self._target("mapped", DISPLAY, view), False
                texture = source.resolve(0)
                picture.bind()
                self.screen.draw("tone_map", texture, exposure=world.environment.exposure)
            if effect is not NOTHING:
                picture = self._apply(frame, effect, number, picture, scene, linear)
        self._finish(frame, picture)
        self.statistics.lights = len(frame.scope.lighting.lights)
        del frame.scope  # It refers back to the frame, and both would wait for the collector.
        self._handles, self._used = self._used, {}
        self.sketch.end_frame()
        self.drawables(world).end_frame()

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
            self.screen.draw("copy", self.output.colors[0])

    def send_lighting(self, lighting: Lighting, shadow_maps: Mapping[int, tuple[int, int]]) -> None:
        if (lighting, shadow_maps) != self._lighting:
            self._lighting = lighting, shadow_maps
            self._lighting_block.replace(lighting.pack(shadow_maps))

    def check_pass(self, drawing: Pass, material: MaterialAsset) -> None:
        """Compile a pass's program, so that its faults are reported."""
        self.device.begin()
        geometry = Geometry(frozenset({"position", "normal", "uv"}))
        key = PassKey(material, drawing, 0, (), geometry, "color", Setting())
        self._checked.append(self.passes.get(key, material.where).compiled)

    def check_program(self, program: Program) -> None:
        self.check_pass(Pass(program=program), MaterialAsset())

    def close(self) -> None:
        if self._drawables is not None:
            self._drawables.close()
        self.device.close()

    def drawables(self, world: World) -> Drawables:
        """Return a world's plans and queue, in place of those of the last world."""
        drawables = self._drawables
        if drawables is None or drawables.store is not world.store:
            if drawables is not None:
                drawables.close()
            drawables = self._drawables = Drawables(
                world.store, world.renderables, self.passes, self.meshes
            )
            self._posed = {}
        return drawables

    def _begin(self, world: World, view: View) -> Frame:
        self.device.begin()
        if self._version != self.library.version:
            self._version = self.library.version
            self.feeder.forget_links()
        drawables = self.drawables(world)
        drawables.refresh()
        for row, id in self._posed.items():
            if row not in world.poses and id in world.rows:
                world.store.set_pose(row, -1)
        self._posed = {row: world.ids[row] for row in world.poses}
        self.meshes.pose(world.store, world.poses)
        self.sky.update(world.environment)
        frame = Frame(self, world, view, drawables)
        self.send_lighting(frame.scope.lighting, {})
        return frame

    def _effects(self, *owners: Pipeline | CameraComponent) -> list[Pipeline]:
        """Return their effects in the order in which they run."""
        found = (self.asset(Pipeline, e, owner.where) for owner in owners for e in owner.effects)
        return sorted(filter(None, found), key=lambda effect: not effect.linear)

    def _report_blank(self, frame: Frame, pipeline: Pipeline) -> None:
        """Say so while a pipeline asks for geometry, and no material has what it asks for."""
        if frame.answered and not self._blank:
            return
        renderables = frame.world.renderables.by_id.values()
        sizes = (
            part.mesh.triangles.size
            for renderable in renderables
            if renderable.users
            for part in renderable.model.parts
        )
        blank = frame.asked and not frame.answered and any(sizes)
        outdated, self._blank = self._blank, []
        if blank:
            with self.library.report.capture() as self._blank:
                message = f"no material in the scene has a context that {pipeline.name} draws"
                fix = 'use another pipeline, or add <DrawGeometry context="OPAQUE"/> to this one'
                self.library.report.warning(pipeline.where, "ignored", message, fix=fix)
        self.library.report.retract(outdated)

    def _target(self, name: str, target: Target, view: View) -> Framebuffer:
        return self.targets.get("", name, target, view.size)

    def _run(
        self, frame: Frame, pipeline: Pipeline, given: dict[str, Framebuffer], linear: bool
    ) -> None:
        self.targets.made, size = False, frame.camera.size
        own = {n: self.targets.get(pipeline.name, n, t, size) for n, t in pipeline.targets.items()}
        frame.pipeline, frame.targets = pipeline, own | given
        if linear != frame.setting.linear:
            frame.setting = frame.setting._replace(linear=linear)
        frame.switch(OUTPUT)
        scope, statistics = frame.scope, self.statistics
        scope.bound, scope.stencil = {}, None
        for stage in pipeline.stages:
            enabled = self.switches.get((pipeline.name, stage.name), stage.enabled)
            if not enabled or (stage.once and not self.targets.made):
                continue
            draws, start = statistics.draw_calls, time.perf_counter()
            link = stage.link and self.asset(MaterialAsset, stage.link, pipeline.where)
            scope.links = (link,) if link else ()
            for step in stage.steps:
                if function := self.steps.get(type(step)):
                    function(frame, step)
            seconds = time.perf_counter() - start
            statistics.stages.append(
                StageCost(pipeline.name, stage.name, statistics.draw_calls - draws, seconds)
            )
        scope.bound, scope.stencil, scope.links = {}, None, ()

    def _apply(
        self,
        frame: Frame,
        effect: Pipeline,
        number: int,
        picture: Framebuffer,
        scene: Framebuffer,
        linear: bool,
    ) -> Framebuffer:
        """Run an effect on the picture so far, and return the new one."""
        format, view = LINEAR if linear else DISPLAY, frame.camera
        flipped = effect.top_down
        previous = self._target(f"previous {linear}", format, view)
        result = self._target(f"effect {linear}", format, view)
        if picture is not scene:
            scene.copy_to(previous, flip=flipped, depth=True)
        picture.copy_to(previous, flip=flipped, depth=picture is scene)
        output = self._target(f"flipped {linear}", format, view) if flipped else result
        output.bind()
        output.clear((0,), (0.0, 0.0, 0.0, 0.0), 1.0, 0)
        frame.scope.flipped = flipped
        self._run(frame, effect, {OUTPUT: output, PREVIOUS: previous}, linear)
        frame.scope.flipped = False
        if flipped:
            output.copy_to(result, flip=True)
        return result

    def _finish(self, frame: Frame, picture: Framebuffer) -> None:
        """Add the outline and the overlays."""
        frame.targets = {OUTPUT: picture}
        if self.outlined:
            mask = self._target("outline", DISPLAY, frame.camera)
            self._draw_ids(frame, mask, rows=self.outlined)
            picture.bind()
            blended = replace(COVERING, blend=ALPHA)
            self.screen.draw("outline", mask.colors[0], state=blended, color=self.outline_color)
        if frame.world.overlays:
            frame.targets = {OUTPUT: picture}
            frame.switch(OUTPUT)
            steps.draw_overlays(frame, DrawOverlays(""))
        if picture is not self.output:
            picture.colors[0].read_as_opaque()
        picture.resolve(0)
        self.output = picture

    def _draw_ids(self, frame: Frame, target: Framebuffer, **what: Any) -> None:
        frame.targets = {OUTPUT: target}
        frame.switch(OUTPUT)
        target.clear((0,), (0.0, 0.0, 0.0, 0.0), 1.0, 0)
        counted, self.statistics = self.statistics, Statistics()
        frame.draw(PICKING, **what)
        self.statistics = counted
