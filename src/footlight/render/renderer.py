"""The renderer: it draws the views of a world's cameras, and puts them together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset, Pass
from footlight.assets.program import Program
from footlight.core.diagnostics import Diagnostic
from footlight.core.vectors import Vec3
from footlight.gpu.context import GlContext
from footlight.gpu.device import GpuDevice
from footlight.gpu.textures import Framebuffer
from footlight.render.asset_handles import AssetHandles
from footlight.render.buffers import Buffers
from footlight.render.clear_background import unpremultiplied
from footlight.render.frame import Services
from footlight.render.fullscreen import FullscreenPass
from footlight.render.geometry import GeometryRenderer
from footlight.render.history import Histories
from footlight.render.legacy import auto_uniforms, light_loops
from footlight.render.lights import LightBuffers
from footlight.render.pass_shaders import PassShaders
from footlight.render.passes import PassKey
from footlight.render.pictures import PictureRenderer
from footlight.render.readback import Readback
from footlight.render.selection import FrameFeatures
from footlight.render.shadows import ShadowRenderer
from footlight.render.sky import SkyRenderer
from footlight.render.statistics import Statistics
from footlight.render.surfaces import MeshFeatures
from footlight.render.view_plans import RenderOptions
from footlight.render.views import ViewRenderer
from footlight.scene.cameras import Size, arrange, placed_views
from footlight.scene.framing import default_view
from footlight.scene.object_inputs import NO_INPUTS
from footlight.scene.screens import Screens
from footlight.scene.view import View
from footlight.scene.world import World


class Renderer:
    def __init__(
        self, library: Library, context: GlContext | None = None, *, extensions: bool = True
    ) -> None:
        self.library = library
        self.device = device = GpuDevice(context, extensions=extensions)
        self.options = RenderOptions()
        self.output: Framebuffer | None = None
        """The last frame's picture."""
        providers = auto_uniforms.AUTO_UNIFORMS | light_loops.AUTO_UNIFORMS
        self.geometry = GeometryRenderer(device, library, providers)
        self.passes = self.geometry.passes
        self.fullscreen = FullscreenPass(device, self.passes.programs)
        self.sky = SkyRenderer(self.passes, self.fullscreen)
        self.lights = LightBuffers(device, library.report, lambda: self.sky.light)
        self.shadows = ShadowRenderer(device, self.lights, library.report)
        assets = AssetHandles(library)
        shaders = PassShaders(assets, self.passes.programs, self.passes.textures)
        self._services = Services(
            device, assets, self.geometry, self.fullscreen, shaders, self.lights, self.sky
        )
        self.views = ViewRenderer(self._services, self.shadows, self.options)
        self._readback = Readback(self._services)
        self._screens: Screens | None = None
        self._window_views: list[View] = []
        self._clear_background = False
        self._warnings: list[Diagnostic] = []

    @property
    def statistics(self) -> Statistics:
        """Of the last frame."""
        return self.views.statistics

    @property
    def explain(self) -> bool:
        """Whether to fill `statistics.breaks`."""
        return self.geometry.explain

    @explain.setter
    def explain(self, value: bool) -> None:
        self.geometry.explain = value

    @property
    def outlined(self) -> Sequence[int]:
        """The rows that get a selection outline."""
        return self.options.outline.rows

    @outlined.setter
    def outlined(self, rows: Sequence[int]) -> None:
        self.options.outline.rows = rows

    def draw(
        self,
        world: World,
        what: Size | View,
        *,
        interface: bool = True,
        whole: bool = True,
        settle: bool = False,
    ) -> None:
        """Draw into `output`: the cameras' picture at a size, or one view alone.

        In real time, one that need not be `whole` leaves out what is still being loaded.
        With `settle`, each view is drawn until its passes have nothing more to gather.
        """
        screens, pictures = self._begin(world, whole), arrange(world)
        self.sky.update(world.environment)
        self._clear_background = clear = world.environment.has_clear_background
        if clear and self.output is not None:  # Passes may read it again, and need its alpha.
            self.output.colors[0].read_as_opaque(False)
        window = pictures.pop(None, None)
        if alone := isinstance(what, View):
            shot, size, views = what.id, what.size, [replace(what, corner=(0, 0))]
        else:
            shot, size = None, what
            views = placed_views(world, window, size) if window else [default_view(world, size)]
        self.views.begin_frame(world, shot, settle)
        composer = PictureRenderer(self._services, self.views, screens, size)
        if pictures:
            composer.draw_textures({str(name): placed for name, placed in pictures.items()})
        picture = composer.draw_window(views, alone=alone, interface=interface)
        if clear or picture is not self.output:
            if self.output is not None:
                self.output.colors[0].read_as_opaque(False)
            picture.colors[0].read_as_opaque()
        picture.resolve(0)
        self.output, self._window_views = picture, views
        self._report(screens)
        self._services.assets.end_frame(partial=not interface)
        if interface:
            self._services.shaders.end_frame()
        self.geometry.end_frame()

    def pick(self, world: World, what: Size | View, x: float, y: float) -> int:
        """Return the row of what `draw` draws at a point, from the top left, or 0."""
        self._begin(world)
        if isinstance(what, View):
            views = [what]
        elif window := arrange(world).get(None):
            views = placed_views(world, window, what)
        else:
            views = [default_view(world, what)]
        return self._readback.pick(world, views, x, y)

    def surface_at(self, world: World, view: View, x: float, y: float) -> tuple[int, float, Vec3]:
        """Return the id of what one view draws at a point, or 0, with its depth and normal."""
        self._begin(world)
        return self._readback.surface_at(world, view, x, y)

    def finish(self) -> None:
        self.device.finish()

    def read(self) -> NDArray[np.uint8]:
        """Return the last picture, with the top row first."""
        assert self.output is not None, "nothing has been drawn"
        self.device.begin()
        pixels = self.output.read()
        if self._clear_background:
            return unpremultiplied(pixels)
        pixels[..., 3] = 255
        return pixels

    def read_buffers(self, world: World) -> Buffers:
        """Return the last picture with its depths, normals and ids. The world must be as it was."""
        return self._readback.buffers(world, self._window_views, self.read())

    def present(self) -> None:
        """Copy the last picture to the window."""
        if self.output is not None:
            self.device.bind_window(self.output.size)
            self.fullscreen.draw("copy", self.output.colors[0])

    def check_pass(self, material_pass: Pass, material: MaterialAsset) -> object:
        """Compile a pass's program. Its errors are reported for as long as the result is held."""
        self.device.begin()
        geometry = MeshFeatures(frozenset({"position", "normal", "uv"}))
        key = PassKey(material, material_pass, 0, NO_INPUTS, geometry, "color", FrameFeatures())
        return self.passes.get(key, material.where).compiled

    def check_program(self, program: Program) -> object:
        return self.check_pass(Pass(program=program), MaterialAsset())

    def close(self) -> None:
        if self._screens is not None:
            self._screens.close()
        self.geometry.close()
        self.lights.close()
        self.passes.programs.close()
        self.device.close()

    def _begin(self, world: World, whole: bool = True) -> Screens:
        self.device.begin()
        self.geometry.begin_frame(world, whole=whole)
        if self._screens is None or self._screens.world is not world:
            if self._screens is not None:
                self._screens.close()
            self._screens, self.views.histories = Screens(world), Histories(self.device)
            self.passes.textures.outputs.keep_only(())
        return self._screens

    def _report(self, screens: Screens) -> None:
        if (warnings := list(screens.faults())) != self._warnings:
            for warning in warnings:
                self.library.report.add(warning)
            self.library.report.retract(self._warnings)
            self._warnings = warnings
