"""The rectangles that top-level elements are laid out in: the window, or a camera's viewport."""

from typing import NamedTuple

from footlight.core.vectors import Vec4
from footlight.scene.cameras import arrange, every
from footlight.scene.components import WHOLE_VIEWPORT, CameraComponent
from footlight.scene.world import World
from footlight.ui.lengths import Rect, Size


class Area(NamedTuple):
    """Its rectangles run from 0 to 1 over the window, or over a render texture."""

    camera: int = 0
    """The id of the camera that it belongs to; 0 for the window."""
    viewport: Vec4 = WHOLE_VIEWPORT
    texture: Size | None = None
    """The size of the camera's output, whose pixels are then the unit."""
    depth: int = 0
    """A lower one is further back."""
    covers: tuple[Vec4, ...] = ()
    """The viewports in front of it."""
    active: bool = True

    def rect(self, window: Size) -> Rect:
        (x, y, width, height), (across, down) = self.viewport, self.texture or window
        return Rect(x * across, y * down, width * across, height * down)

    def has_pointer(self, window: Size, x: float, y: float) -> bool:
        """Tell whether it shows at a point of the window."""
        if not self.camera:
            return True
        x, y = x / max(window[0], 1), y / max(window[1], 1)
        own, *others = (
            0 <= x - left < width and 0 <= y - top < height
            for left, top, width, height in (self.viewport, *self.covers)
        )
        return own and not any(others) and self.texture is None


WINDOW = Area()
INACTIVE = Area(active=False)
"""That of a camera that does not draw."""


def find_areas(world: World) -> dict[int, Area]:
    """Return the areas of the cameras that have a viewport or an output, by row."""
    cameras = world.table(CameraComponent).rows
    areas = {row: INACTIVE for row, camera in cameras.items() if camera.viewport or camera.output}
    placed = list(every(arrange(world))) if areas else []
    for number, each in enumerate(placed):
        if each.row in areas:
            size = (each.output.width, each.output.height) if each.output else None
            covers = (p.viewport for p in placed[number + 1 :] if not (p.output or p.overlay))
            id, depth = world.ids[each.row], number - len(placed)
            areas[each.row] = Area(id, each.viewport, size, depth, tuple(covers))
    return areas
