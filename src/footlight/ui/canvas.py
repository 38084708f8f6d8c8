"""A scene's elements: it passes each change on to their layouts, and gives their overlays."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter

from footlight.assets.library import Library
from footlight.core._native import compare_fields
from footlight.scene.cameras import ancestors
from footlight.scene.components import CameraComponent
from footlight.scene.render_data import Overlay
from footlight.scene.world import ROOT, World
from footlight.ui.areas import find_areas
from footlight.ui.boxes import Box
from footlight.ui.changes import ANIMATION, ASSETS, EVERYTHING, GLYPH_SIZE, field_effects
from footlight.ui.components import CONTROLS, ELEMENTS, Element, Key, SpriteComponent
from footlight.ui.flipbooks import Flipbooks
from footlight.ui.interaction import Interaction
from footlight.ui.layout import Layout
from footlight.ui.lengths import Size
from footlight.ui.painter import Painter
from footlight.ui.parts import show_parts
from footlight.ui.resizing import Resizing
from footlight.ui.resources import Resources
from footlight.ui.tessellation import VisualState
from footlight.ui.theme import Style, Theme, Themes
from footlight.ui.values import Values


class Canvas:
    def __init__(self, world: World, library: Library) -> None:
        self._world, self._resources = world, Resources(library)
        self._cameras_changed, self._any_areas = True, False
        self._themes, self._themes_changed = Themes(world, library), True
        self._layouts = [Layout(world, self._resources, self._themes)]
        """That of the scene's view, and once one is drawn, that of pictures of another shape."""
        self._painters: dict[Layout, Painter] = {}
        self.values = Values(world, library)
        self.interaction = Interaction(world, self.layout, self._resources, self.values)
        self.flipbooks = Flipbooks(world, partial(self._repaint, SpriteComponent))
        self._resizing = Resizing(self._repaint)
        self._states: dict[int, VisualState] = {}
        """By id, for the controls that are not in the normal state."""
        world.moved.add(self._moved, self)
        world.toggled.add(self._touched, self)
        world.table(Theme).changed.add(self._theme_changed, self)
        world.table(CameraComponent).changed.add(self._camera_changed, self)
        for kind in ELEMENTS:
            world.table(kind).changed.add(changed := self._listener(kind), self)
            for row in world.table(kind).rows:
                changed(row)

    def close(self) -> None:
        self._world.moved.remove(self)
        self._world.toggled.remove(self)
        for kind in *ELEMENTS, CameraComponent, Theme:
            self._world.table(kind).changed.remove(self)
        self.interaction.close()
        self.values.close()
        self._resources.close()

    def reloaded(self) -> None:
        self._themes_changed = True
        for layout in self._layouts:
            layout.reset(layout.by_number.values())

    def update(self, dt: float) -> None:
        self.flipbooks.update(dt)
        self._resizing.next_frame()
        self.values.update()
        self.interaction.update(self._world.runtime.unscaled_dt)

    def layout(self) -> Layout:
        """Return the current layout of the scene's view."""
        return self._updated(self._layouts[0], self._world.runtime.size)

    def box(self, row: int) -> Box:
        """Return an entity's first box, in its current place."""
        return self._updated(self._layouts[0], self._world.runtime.size, row).by_row[row]

    def style(self, row: int) -> Style:
        """Return an entity's style, with no need for a layout."""
        self._follow_themes()
        style, world = self._themes.of_scene, self._world
        if world.table(Theme).rows:
            for each in reversed([row, *ancestors(world, row)]):
                if any(world.get(each, kind) for kind in ELEMENTS):
                    style = self._themes.at(each, style)
        return style

    def overlays(self, width: int, height: int) -> list[Overlay]:
        """Return the overlays for that size in pixels: the same list while nothing has changed."""
        view_width, view_height = self._world.runtime.size
        scale = min(width / max(view_width, 1), height / max(view_height, 1))
        if abs(width - view_width * scale) > 1 or abs(height - view_height * scale) > 1:
            if len(self._layouts) == 1:
                self._layouts.append(Layout(self._world, self._resources, self._themes))
            layout = self._updated(self._layouts[1], (width / scale, height / scale))
        else:
            layout = self.layout()
        self._follow_controls()
        show_parts(layout, self._world, self.interaction, self._resources)
        if (painter := self._painters.get(layout)) is None:
            painter = Painter(
                layout, self._resources, self._state, self.flipbooks.frame, self._resizing.animated
            )
            self._painters[layout] = painter
        return painter.paint(scale * layout.zoom, width, height)

    def _listener(self, kind: type[Element]) -> Callable[[int], None]:
        """Return what to call with a row whose element of this kind has been set or removed."""
        elements, layouts = self._world.table(kind).rows, self._layouts
        (names, bits), seen = field_effects(kind), dict[int, list[object]]()
        values_of = attrgetter(*names)

        def changed(row: int) -> None:
            element, values = elements.get(row), seen.get(row)
            if element is not None and values is not None:
                effects = compare_fields(element.__dict__, names, values, bits)
            else:
                effects = EVERYTHING
                if element is None:
                    del seen[row]
                else:
                    seen[row] = list(values_of(element))
                for layout in layouts:
                    layout.restructured[row] = None
                self._touched(row)
            if effects & (ASSETS | ANIMATION):
                self._apply_now((row, kind), element, effects)
            if effects & GLYPH_SIZE:
                self._resizing.note((row, kind))
            for layout in layouts:
                pending = layout.changed[kind]
                pending[row] = pending.get(row, 0) | effects

        return changed

    def _apply_now(self, key: Key, element: Element | None, effects: int) -> None:
        """Do what cannot wait until a layout is needed."""
        if element is None:
            self._resources.release(key)
        elif effects & ASSETS:
            self._resources.acquire(key, element)
        if key[1] is SpriteComponent:
            self.flipbooks.follow(key[0])

    def _moved(self, row: int, former_parent: int) -> None:
        for layout in self._layouts:
            if self._world.store.parent(row) == former_parent:
                layout.reordered.add(row)
            else:
                layout.restructured[row] = None

    def _updated(self, layout: Layout, view: Size, row: int = ROOT) -> Layout:
        if self._cameras_changed:
            self._follow_cameras()
        if self._themes_changed:
            self._follow_themes()
        # A camera is also hidden, or moved under another, without an event.
        layout.set_view(view, find_areas(self._world) if self._any_areas else {})
        layout.update(row)
        return layout

    def _theme_changed(self, row: int) -> None:
        self._themes_changed = True

    def _touched(self, row: int) -> None:
        """Whether a theme is the scene's depends on its entity being enabled, and no element."""
        self._themes_changed |= row in self._world.table(Theme).rows

    def _follow_themes(self) -> None:
        if self._themes_changed:
            self._themes_changed = False
            self._themes.refresh()
            for layout in self._layouts:
                layout.apply_themes()

    def _camera_changed(self, row: int) -> None:
        self._cameras_changed = True

    def _follow_cameras(self) -> None:
        cameras = self._world.table(CameraComponent).rows.values()
        self._cameras_changed = False
        self._any_areas = any(camera.viewport or camera.output for camera in cameras)
        outputs = {camera.output.name: camera.output for camera in cameras if camera.output}
        if outputs != self._resources.outputs:
            self._resources.outputs = outputs
            self.reloaded()

    def _repaint(self, kind: type[Element], row: int) -> None:
        for layout in self._layouts:
            if (box := layout.boxes[kind].get(row)) is not None:
                layout.tree.invalidate(box.number)

    def _follow_controls(self) -> None:
        """Have the controls drawn again whose hover, focus or caret has changed."""
        interaction, before, states = self.interaction, self._states, {}
        focus, held = interaction.focus, interaction.held
        if focus.id:
            caret = field.caret() if (field := focus.field) else None
            states[focus.id] = VisualState(
                "normal", focus.navigating, caret or bool(focus.list) or None
            )
        for id in interaction.hovered:
            state = states.get(id, VisualState())
            states[id] = state._replace(state="pressed" if held == id else "hover")
        if states != before:
            self._states = states
            for id, _ in states.items() ^ before.items():
                for kind in CONTROLS:
                    self._repaint(kind, self._world.rows.get(id, ROOT))

    def _state(self, box: Box) -> VisualState:
        if box.element.disabled:
            return VisualState("disabled")
        return self._states.get(self._world.ids[box.row], VisualState())
