"""Puts a frame's pictures together from views: the render textures, then the window's."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from footlight.assets.material import MaterialAsset
from footlight.assets.pipeline import Target
from footlight.gpu.textures import Framebuffer
from footlight.render.builtin_passes import OVERLAYS_PASS
from footlight.render.frame import Frame, Services
from footlight.render.history import ViewHistory
from footlight.render.views import ViewRenderer
from footlight.scene.cameras import Placement, Size, placed_views
from footlight.scene.components import CameraComponent
from footlight.scene.framing import default_view
from footlight.scene.mirrors import mirror_view
from footlight.scene.render_data import Overlay
from footlight.scene.screens import Screens, render_textures, sources_first
from footlight.scene.view import View

_PICTURE = Target(depth=False)
_BLACK, _CLEAR = (0.0, 0.0, 0.0, 1.0), (0.0, 0.0, 0.0, 0.0)
_WHOLE, _MIRRORED = (0, 0, 1, 1), (1, 0, -1, 1)


class PictureRenderer:
    """Draws one frame of a world. `size` is that of the window's picture."""

    def __init__(
        self, services: Services, views: ViewRenderer, screens: Screens, size: Size
    ) -> None:
        self._services, self._views, self._screens, self._size = services, views, screens, size
        self._world = world = screens.world
        self._outputs = services.geometry.passes.textures.outputs
        cameras = world.table(CameraComponent).rows
        self._mirrors = [row for row, c in cameras.items() if c.mirror and c.active]
        self._overlays: dict[int, list[Overlay]] = defaultdict(list)
        """Those that no view has taken yet, by camera."""
        for source in list(world.render.overlays.values()):
            for overlay in source(*size):
                self._overlays[overlay.camera].append(overlay)
        if self._outputs:
            self._outputs.keep_only({c.output.name for c in cameras.values() if c.output})

    def draw_textures(self, pictures: Mapping[str, list[Placement]]) -> None:
        """Draw the render textures, each after those that it shows."""
        outputs = {name: placed[0].output for name, placed in pictures.items() if placed[0].output}
        views = {
            name: placed_views(self._world, pictures[name], (output.width, output.height))
            for name, output in outputs.items()
        }
        reads = {name: self._read_by(own) if len(views) > 1 else () for name, own in views.items()}
        for name in sources_first(reads):
            self._compose(views[name], self._outputs.picture(outputs[name]))
            self._outputs.publish(name)

    def draw_window(self, views: list[View], *, alone: bool, interface: bool) -> Framebuffer:
        """Return the window's picture. A view drawn `alone` gets every camera's overlays."""
        if not interface:
            self._overlays.clear()
        elif alone:
            taken = sorted(self._overlays.items(), key=lambda pair: not pair[0])
            self._overlays = {0: [overlay for _, own in taken for overlay in own]}
        window = self._overlays.pop(0, [])
        if len(views) == 1 and views[0].size == self._size:
            overlays = self._take_overlays(views[0]) + window
            frame = self._draw(views[0], overlays, overlays, in_window=True)
            frame.release()
            return frame.picture
        picture = self._views.histories.common.get("", "window", _PICTURE, self._size)
        contexts = self._compose(views, picture, window)
        if window:
            self._draw_window_overlays(views, picture, window, contexts)
        return picture

    def _read_by(self, views: list[View]) -> list[str]:
        views = [each for view in views for each in (view, *view.stack)]
        materials = (o.material for view in views for o in self._overlays.get(view.id, ()))
        shown = (t for m in materials if isinstance(m, MaterialAsset) for t in render_textures(m))
        return [*self._screens.seen_by(views), *(texture.name for texture in shown)]

    def _take_overlays(self, view: View) -> list[Overlay]:
        if not self._overlays:
            return []
        return [o for each in (view, *view.stack) for o in self._overlays.pop(each.id, ())]

    def _compose(
        self, views: list[View], picture: Framebuffer, window: list[Overlay] | None = None
    ) -> set[str]:
        """Draw views into a picture; return the contexts of `window` overlays that they drew."""
        picture.bind()
        clear = self._world.environment.has_clear_background
        picture.clear((0,), _CLEAR if clear else _BLACK, None, None)
        contexts: set[str] = set()
        for view in views:
            own = self._take_overlays(view)
            if view.overlay:
                self._views.draw_over(self._world, view, picture, None, own)
                continue
            # A pipeline can draw the window's overlays only if its view has room for them all.
            shared = window if window and view.size == picture.size else []
            frame = self._draw(view, own + shared, own, in_window=window is not None)
            contexts |= frame.overlay_contexts - {""} if shared else set()
            self._paste(frame, picture)
        return contexts

    def _draw(
        self, view: View, overlays: Sequence[Overlay], last: Sequence[Overlay], *, in_window: bool
    ) -> Frame:
        """Draw a view, after the mirrors as it sees them."""
        world = self._world
        self._outputs.set_viewer(view.camera.tone_map, world.environment.exposure)
        for row in self._mirrors:
            reflected = mirror_view(world, row, view) if world.store.shown(row) else None
            if reflected is not None and (output := reflected.camera.output) is not None:
                frame = self._views.draw(world, reflected, viewer=view.id)
                self._paste(frame, self._outputs.picture(output))
                self._outputs.publish(output.name)
        return self._views.draw(world, view, overlays, last, in_window=in_window)

    def _paste(self, frame: Frame, picture: Framebuffer) -> None:
        view, source = frame.camera, frame.picture.resolve(0)
        (left, top), (width, height) = view.corner, view.size
        picture.bind((left, picture.size[1] - top - height, width, height))
        self._services.fullscreen.draw(
            "crop", source, region=_MIRRORED if view.mirrored else _WHOLE
        )
        frame.release()

    def _draw_window_overlays(
        self, views: list[View], picture: Framebuffer, overlays: list[Overlay], contexts: set[str]
    ) -> None:
        view = views[-1] if views else default_view(self._world, self._size)
        view = replace(view, corner=(0, 0), size=self._size)
        history = ViewHistory(self._views.histories.common)
        frame = Frame(self._services, self._world, view, history, self._views.statistics)
        frame.picture, frame.last_overlays, frame.overlay_contexts = picture, overlays, contexts
        OVERLAYS_PASS.run(frame)
        frame.release()
