"""Text, pictures, sprites, panels and buttons."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, overload

from footlight.api.entity import EntityHandle
from footlight.api.objects import Object
from footlight.core.vectors import Color, Vec4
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

T = TypeVar("T")


class _Own(Generic[T]):
    """A field of whichever component makes the wrapper what it is."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, widget: None, owner: type) -> Self: ...
    @overload
    def __get__(self, widget: EntityHandle, owner: type) -> T: ...
    def __get__(self, widget: Any, owner: type) -> Any:
        return self if widget is None else getattr(widget._element, self._name)

    def __set__(self, widget: Any, value: object) -> None:
        widget._set(widget._element.changed(**{self._name: value}))


@dataclass(frozen=True)
class ClickHandler:
    """Waits among a widget's scripts until the widget is in a scene."""

    call: Callable[[], object]

    def clicked(self, x: float, y: float) -> None:
        self.call()


class Widget(Object):
    """What all elements have. `on_click` is a function to call, with no arguments.

    After its layout, `x` and `y` move it, `scale` scales it and `rotation.z` turns it.
    """

    __slots__ = ()
    _primary: ClassVar[type[Element]]
    anchor = _Own[str]()
    offset = _Own[Any]()
    width = _Own[Any]()
    height = _Own[Any]()
    pivot = _Own[str | None]()
    margin = _Own[float | None]()
    order = _Own[float]()
    opacity = _Own[float]()
    solid = _Own[bool | None]()
    color = _Own[Any]()

    def __init__(
        self,
        content: Any = None,
        /,
        *,
        on_click: Callable[[], object] | None = None,
        **keywords: Any,
    ) -> None:
        if content is not None:
            keywords[self._primary.shorthand] = content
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
        return self.get(self._primary) or self._primary()

    @property
    def _canvas(self) -> "Canvas":
        return self._world.system(UiSystem).canvas

    @property
    def rect(self) -> Rect:
        """Where it lies in the view now, in the units of the mouse's position."""
        return self._canvas.layout().by_row[self._row].rect

    @property
    def hovered(self) -> bool:
        """Whether the pointer is on it, or on something in it."""
        return self.id in self._canvas.interaction.hovered

    @staticmethod
    def under_mouse(scene: "Scene") -> EntityHandle | None:
        """Return the element that stops the pointer where it is now, if any."""
        box = scene.world.system(UiSystem).canvas.interaction.under_pointer()
        return None if box is None else scene.wrap(box.key[0])


class Text(Widget):
    """Shows words, in a font, a size and a colour."""

    __slots__ = ()
    _primary = TextComponent
    text = _Own[str]()
    font = _Own[Any]()
    size = _Own[Any]()
    bottom_color = _Own[Any]()
    bold = _Own[bool]()
    align = _Own[str | None]()
    wrap = _Own[bool]()
    line_spacing = _Own[float]()
    space_width = _Own[Any]()
    shadow = _Own[Color]()
    outline = _Own[float]()
    outline_color = _Own[Color]()


class Picture(Widget):
    """Shows an image, or with none a rectangle of its colour."""

    __slots__ = ()
    _primary = PictureComponent
    source = _Own[Any]()
    region = _Own[Vec4]()
    filter = _Own[str]()
    flip_x = _Own[bool]()


class Sprite(Picture):
    """Shows one cell of a sheet; with `fps`, one after another."""

    __slots__ = ()
    _primary = SpriteComponent
    columns = _Own[int]()
    rows = _Own[int]()
    frames = _Own[tuple[int, ...]]()
    fps = _Own[float]()
    loop = _Own[bool]()

    @property
    def frame(self) -> int:
        """The cell that it shows now. Setting it stops the animation."""
        running = self._row and self.scene.library
        return self._canvas.frame(self._row) if running else int(self._element.frame)

    @frame.setter
    def frame(self, frame: int) -> None:
        self._set(self._element.changed(frame=frame, fps=0))

    @property
    def playing(self) -> bool:
        return self._canvas.playing(self._row)

    def play(self, frames: Iterable[int] = (), fps: float = 12.0, *, loop: bool = True) -> None:
        """Show these cells, or all, in turn. Asking for what is under way changes nothing."""
        self._set(self._element.changed(frames=tuple(frames), fps=fps, loop=loop))
        if self._row and self.scene.library and fps and not self.playing:
            self._canvas.seek(self._row, 0.0)

    def stop(self) -> None:
        """Stay on the present cell."""
        self.frame = self.frame


class Panel(Widget):
    """A box around its children. With `layout="column"` or `"row"` it lines them up."""

    __slots__ = ()
    _primary = PanelComponent
    radius = _Own[float]()
    border = _Own[float]()
    border_color = _Own[Color]()
    shadow = _Own[Color]()
    padding = _Own[float]()
    layout = _Own[str]()
    gap = _Own[float]()
    image = _Own[Any]()
    material = _Own[Any]()
    region = _Own[Vec4]()
    slices = _Own[Any]()
    slice_material = _Own[Any]()
    slice_regions = _Own[tuple[Vec4, ...]]()
    filter = _Own[str]()


class Button(Panel):
    """A panel with a label, which can be clicked."""

    __slots__ = ()
    _primary = ButtonComponent
    text = _Own[str]()
    font = _Own[Any]()
    size = _Own[Any]()
    text_color = _Own[Color]()
    hover_color = _Own[Any]()
    pressed_color = _Own[Any]()
    disabled_color = _Own[Any]()
    hover_image = _Own[Any]()
    pressed_image = _Own[Any]()
    disabled = _Own[bool]()
    autofocus = _Own[bool]()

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
