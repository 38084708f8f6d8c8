"""The Create menu."""

from imgui_bundle import imgui

from footlight.core.vectors import Vec3
from footlight.editor import commands
from footlight.editor.sections import title_of
from footlight.editor.tree import TOP
from footlight.editor.window import gui, theme
from footlight.editor.window.shell import Shell
from footlight.editor.window.ui_handles import is_element_type
from footlight.editor.window.viewport import Viewport
from footlight.scene.components import Component

Preset = tuple[type[Component], str]
FEATURE_TITLES = {"graphics2d": "2D", "ui": "Interface"}
HEIGHTS = {"camera": 2, "light": 2, "mesh": 0.5, "joint": 2, "body": 0.5, "nav_agent": 1}
HEIGHTS |= {"Plane": 0, "Grid": 0, "Capsule": 1, "Character": 1, "Trigger": 1, "First Person": 1.6}
"""How far above the ground a new entity's origin goes, by its label or else its component."""


class CreateMenu:
    def __init__(self, shell: Shell, viewport: Viewport) -> None:
        self._shell, self._editor, self._viewport = shell, shell.editor, viewport

    def draw(self, parent: int = TOP, ground: Vec3 | None = None) -> None:
        """List the scene's own presets, and then each feature's, in a submenu if it has several.

        At the top, the entity stands on `ground`, or else in the middle of the view.
        """
        features: dict[str, list[Preset]] = {}
        for kind, label in commands.presets(self._editor):
            package = kind.__module__.removeprefix("footlight.").partition(".")[0]
            features.setdefault(package, []).append((kind, label))
        for package, presets in features.items():
            title = FEATURE_TITLES.get(package) or title_of(package)
            if package == "scene" or len(presets) == 1:
                self._items(presets, parent, ground)
            elif imgui.internal.begin_menu_ex(f"{title}##{package}", self._icon(presets[0][0])):
                self._items(presets, parent, ground)
                imgui.end_menu()
            if package == "scene":
                imgui.separator()

    def _items(self, presets: list[Preset], parent: int, ground: Vec3 | None) -> None:
        for kind, label in presets:
            if gui.item(f"{gui.plain(label)}##{kind.key}", self._icon(kind)):
                self._shell.defer(self._create, kind, label, parent, ground)

    def _icon(self, kind: type[Component]) -> str:
        return theme.icon_of([kind.key], self._editor.live.world)[0]

    def _create(self, kind: type[Component], label: str, parent: int, ground: Vec3 | None) -> None:
        at = Vec3()
        if parent == TOP and not is_element_type(kind):
            at = self._viewport.ground() if ground is None else ground
            at += (0, HEIGHTS.get(label, HEIGHTS.get(kind.key, 0)), 0)
        commands.create_preset(self._editor, kind, label, parent, at)
        self._viewport.gizmo.suspended = False
