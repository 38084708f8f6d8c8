"""A scene's elements: their layout, interaction and overlays, each cached until it changes."""

from collections.abc import Sequence

import numpy as np

from footlight.assets.library import Library
from footlight.scene.cameras import ancestors
from footlight.scene.components import CameraComponent
from footlight.scene.render_data import Overlay
from footlight.scene.world import ROOT, World
from footlight.ui.areas import WINDOW, Area, find_areas
from footlight.ui.components import ELEMENTS, ButtonComponent, Element, Key, SpriteComponent
from footlight.ui.interaction import Interaction
from footlight.ui.layout import NO_TRANSFORM, Box, Layout, MeasureCache
from footlight.ui.lengths import Size
from footlight.ui.painter import Painter
from footlight.ui.resources import Resources
from footlight.ui.tessellation import VisualState

MAX_DEPTH = 100
_NORMAL = VisualState()


class Canvas:
    def __init__(self, world: World, library: Library) -> None:
        self._world, self._resources = world, Resources(library)
        self._painter = Painter(self._resources)
        self.interaction = Interaction(world, self.layout)
        self._elements: dict[int, dict[type[Element], Element]] = {}
        self._structure = -1
        self._tree: list[tuple[int, int]] = []
        """Each element's row and its parent element's, parents first."""
        self._rows: list[int] = []
        self._keys = np.empty(0, np.uint64)
        self._transforms = np.empty((3, 0, 3))
        self._state: tuple[bytes, list[bool]] = (b"", [])
        self._ancestors: dict[int, list[int]] = {}
        """Of each top-level element that has any, nearest first."""
        self._areas: dict[int, Area | None] = {}
        self._layouts: dict[Size, Layout] = {}
        self._measured: MeasureCache = {}
        self._played: dict[int, float] = {}
        """By the row of each sprite that plays: how many frames it has played."""
        self._frames_version = 0
        self._overlays: tuple[object, list[Overlay]] = (None, [])

    def close(self) -> None:
        self.interaction.close()
        self._resources.close()

    def reloaded(self) -> None:
        self._layouts, self._measured = {}, {}
        self._painter.clear_cache()

    def element_changed(self, key: Key, element: Element | None) -> None:
        """Record that an element has been set, or with None removed."""
        row, kind = key
        old = self._elements.get(row, {}).get(kind)
        if element == old:
            return
        self._layouts = {}
        self._measured.pop(key, None)
        if old is None or element is None:
            self._structure = -1
        if element is None:
            del self._elements[row][kind]
            self._resources.release(key)
            if not self._elements[row]:
                del self._elements[row]
        else:
            own = self._elements.get(row, {}) | {kind: element}
            self._elements[row] = {each: own[each] for each in ELEMENTS if each in own}
            self._resources.acquire(key, element)
        if kind is SpriteComponent:
            if not isinstance(element, SpriteComponent) or not element.fps:
                self._played.pop(row, None)
            elif (
                not isinstance(old, SpriteComponent) or old.frames != element.frames or not old.fps
            ):
                self.seek(row, 0.0)

    def seek(self, row: int, frames: float) -> None:
        self._played[row] = frames
        self._frames_version += 1

    def progress(self) -> dict[int, float]:
        """Return, by the row of each sprite that has been started, the frames played."""
        return dict(self._played)

    def frame(self, row: int) -> int:
        """Return the cell that a sprite shows now."""
        sprite = self._world.table(SpriteComponent).rows[row]
        if row not in self._played:
            return sprite.frame
        frames, count = _sequence(sprite), int(self._played[row] + 1e-6)
        return frames[count % len(frames) if sprite.loop else min(count, len(frames) - 1)]

    def playing(self, row: int) -> bool:
        sprite = self._world.table(SpriteComponent).rows[row]
        played = self._played.get(row)
        return played is not None and (sprite.loop or played + 1e-6 < len(_sequence(sprite)))

    def update(self, dt: float) -> None:
        for row in list(self._played):
            if row in self._played and self.playing(row):
                before = self.frame(row)
                self._played[row] += self._world.table(SpriteComponent).rows[row].fps * dt
                self._frames_version += self.frame(row) != before
                if not self.playing(row):
                    self._world.emit(row, "sprite_end")
        self.interaction.update()

    def layout(self, view: Size | None = None) -> Layout:
        """Return the current layout, in the scene's view or in one of that size."""
        store, view = self._world.store, view or self._world.runtime.size
        if self._structure != self._world.structure:
            self._rebuild_tree()
        # Scripts change transforms without an event, so they are compared each time.
        for name, out in zip(("position", "rotation", "scale"), self._transforms, strict=True):
            store.read(name, self._keys, out)
        state = self._transforms.tobytes(), list(map(store.shown, self._rows))
        if state != self._state:
            self._state, self._layouts = state, {}
        self._follow_cameras()
        if view not in self._layouts:
            kept = {
                size: old for size, old in self._layouts.items() if size == self._world.runtime.size
            }
            self._layouts = kept | {
                view: Layout(self._boxes(), view, self._resources, self._measured)
            }
        return self._layouts[view]

    def overlays(self, width: int, height: int) -> list[Overlay]:
        """Return the overlays for that size in pixels: the same list while nothing has changed."""
        view_width, view_height = view = self._world.runtime.size
        scale = min(width / max(view_width, 1), height / max(view_height, 1))
        if abs(width - view_width * scale) > 1 or abs(height - view_height * scale) > 1:
            layout = self.layout((width / scale, height / scale))
        else:
            layout = self.layout(view)
        interaction = self.interaction
        state = (
            layout,
            scale,
            self._frames_version,
            interaction.hovered,
            interaction.held,
            interaction.focus,
            interaction.navigating,
        )
        if state != self._overlays[0]:
            self._overlays = state, self._painter.paint(layout, scale, self._visual_state)
        return self._overlays[1]

    def _follow_cameras(self) -> None:
        cameras = self._world.table(CameraComponent).rows.values()
        outputs = {camera.output.name: camera.output for camera in cameras if camera.output}
        areas = find_areas(self._world, self._ancestors) if self._ancestors else {}
        if (outputs, areas) != (self._resources.outputs, self._areas):
            if outputs != self._resources.outputs:
                self._measured = {}
            self._resources.outputs, self._areas, self._layouts = outputs, areas, {}

    def _visual_state(self, box: Box) -> VisualState:
        element, interaction = box.element, self.interaction
        if isinstance(element, SpriteComponent):
            return VisualState(frame=self.frame(box.key[0]))
        if not isinstance(element, ButtonComponent):
            return _NORMAL
        if element.disabled:
            return VisualState("disabled")
        id = self._world.ids[box.key[0]]
        focused = interaction.navigating and interaction.focus == id
        if id not in interaction.hovered:
            return VisualState(focused=focused)
        return VisualState("pressed" if interaction.held == id else "hover", focused)

    def _rebuild_tree(self) -> None:
        world, store = self._world, self._world.store
        self._structure = world.structure
        parents = {row: self._parent_element(row) for row in self._elements}
        roots = sorted((row for row in parents if not parents[row]), key=world.ids.__getitem__)
        self._ancestors = {row: list(ancestors(world, row)) for row in roots if store.parent(row)}
        rows = [row for top in roots for row in (top, *store.descendants(top)) if row in parents]
        if (tree := [(row, parents[row]) for row in rows]) != self._tree:
            self._tree, self._rows, self._layouts = tree, rows, {}
            self._transforms = np.empty((3, len(rows), 3))
        self._keys = np.array(list(map(store.key, rows)), np.uint64)

    def _parent_element(self, row: int) -> int:
        while (row := self._world.store.parent(row)) != ROOT and row not in self._elements:
            pass
        return row

    def _boxes(self) -> list[Box]:
        positions, rotations, scales = self._transforms
        transforms = np.hstack((positions[:, :2], rotations[:, 2:], scales[:, :2])).tolist()
        roots: list[Box] = []
        parents: dict[int, tuple[Box, int]] = {}
        entries = zip(self._tree, self._state[1], map(tuple, transforms), strict=True)
        for (row, parent_row), shown, transform in entries:
            if parent_row and (parent_row not in parents or parents[parent_row][1] >= MAX_DEPTH):
                if parent_row in parents:
                    message = f"elements nested more than {MAX_DEPTH} deep are not shown"
                    key = row, next(iter(self._elements[row]))
                    self._resources.warn(key, "limit", message, "flatten them")
                continue
            parent, depth = parents[parent_row] if parent_row else (None, 0)
            area = parent.area if parent else self._areas.get(row, WINDOW)
            for kind, element in self._elements[row].items():
                own = NO_TRANSFORM if row in parents else transform
                box = Box((row, kind), element, parent, shown and bool(area), own, area or WINDOW)
                (parent.children if parent else roots).append(box)
                parent = parents.setdefault(row, (box, depth + 1))[0]
        return roots


def _sequence(sprite: SpriteComponent) -> Sequence[int]:
    return sprite.frames or range(sprite.columns * sprite.rows)
