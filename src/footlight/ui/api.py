"""Text, pictures, sprites, panels and buttons."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from footlight.api.entity import EntityHandle
from footlight.api.objects import Object
from footlight.ui.components import (
    ButtonComponent,
    Element,
    PanelComponent,
    PictureComponent,
    SpriteComponent,
    TextComponent,
)
from footlight.ui.lengths import Rect
from footlight.ui.system import UiSystem

if TYPE_CHECKING:
    from footlight.api.scene import Scene
    from footlight.ui.canvas import Canvas


@dataclass(frozen=True)
class ClickHandler:
    """An `on_click` function, kept with a widget's scripts until the widget is in a scene."""

    call: Callable[[], object]

    def clicked(self, x: float, y: float) -> None:
        self.call()


class Widget(Object, component=Element):
    """The base class of all elements. `on_click` is a function to call, with no arguments.

    After its layout, `x` and `y` move it, `scale` scales it and `rotation.z` turns it.
    """

    __slots__ = ()
    __component__: ClassVar[type[Element]]
    offset: Any
    width: Any
    height: Any

    def __init__(
        self,
        content: Any = None,
        /,
        *,
        on_click: Callable[[], object] | None = None,
        **keywords: Any,
    ) -> None:
        """Called with no arguments when it is clicked."""
        if content is not None:
            keywords[self.__component__.shorthand] = content
        super().__init__(**keywords)
        if on_click is not None:
            if not callable(on_click):
                raise TypeError(f"on_click needs a function, not {on_click!r}")
            self.attach(ClickHandler(on_click))

    def _attach(self, scripts: Iterable[object]) -> None:
        for script in scripts:
            if isinstance(script, ClickHandler):
                self.event("click").add(script.clicked)
            else:
                super()._attach([script])

    @property
    def _element(self) -> Any:
        return self.get(self.__component__) or self.__component__()

    @property
    def _canvas(self) -> "Canvas":
        return self._world.system(UiSystem).canvas

    @property
    def rect(self) -> Rect:
        """Its current rectangle in the view, in the same units as the mouse position."""
        return self._canvas.rect(self._row)

    @property
    def hovered(self) -> bool:
        """Whether the pointer is on it, or on one of its descendants."""
        return self.id in self._canvas.interaction.hovered

    @staticmethod
    def under_mouse(scene: "Scene") -> EntityHandle | None:
        """Return the frontmost solid element under the pointer, if any."""
        box = scene.world.system(UiSystem).canvas.interaction.under_pointer()
        return None if box is None else scene.wrap(box.row)


class Text(Widget, component=TextComponent):
    """Shows text, in a font, a size and a colour."""

    __slots__ = ()


class Picture(Widget, component=PictureComponent):
    """Shows an image, or with none a rectangle of its colour."""

    __slots__ = ()


class Sprite(Picture, component=SpriteComponent):
    """Shows one cell of a sprite sheet, or with `fps` a flipbook animation."""

    __slots__ = ()
    frames: tuple[int, ...]
    fps: float
    loop: bool

    @property
    def frame(self) -> int:
        """The cell that it shows now. Setting it stops the animation."""
        running = self._row and self.scene.library
        return self._canvas.flipbooks.frame(self._row) if running else int(self._element.frame)

    @frame.setter
    def frame(self, frame: int) -> None:
        self._set(self._element.changed(frame=frame, fps=0))

    @property
    def playing(self) -> bool:
        """Whether its animation is running."""
        return self._canvas.flipbooks.playing(self._row)

    def play(self, frames: Iterable[int] = (), fps: float = 12.0, *, loop: bool = True) -> None:
        """Animate these cells, or all. The animation that is already playing continues."""
        self._set(self._element.changed(frames=tuple(frames), fps=fps, loop=loop))
        if self._row and self.scene.library and fps and not self.playing:
            self._canvas.flipbooks.seek(self._row, 0.0)

    def stop(self) -> None:
        """Stop on the current cell."""
        self.frame = self.frame


class Panel(Widget, component=PanelComponent):
    """A box around its children. With `layout="column"` or `"row"` it lines them up."""

    __slots__ = ()


class Button(Panel, component=ButtonComponent):
    """A panel with a label, which can be clicked."""

    __slots__ = ()

    @property
    def pressed(self) -> bool:
        """Whether the pointer is holding it down."""
        return self._canvas.interaction.held == self.id

    @property
    def focused(self) -> bool:
        """Whether it has the focus. Set it to give it the keyboard and gamepad."""
        return self._canvas.interaction.focus == self.id

    @focused.setter
    def focused(self, focused: bool) -> None:
        if focused or self.focused:
            self._canvas.interaction.set_focus(self.id if focused else 0)
