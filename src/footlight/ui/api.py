"""The classes of the interface's elements."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Any, ClassVar

from footlight.api.entity import ComponentField, EntityHandle, converted, write_field
from footlight.api.objects import Object
from footlight.api.scene import Scene
from footlight.api.views import ComponentView
from footlight.core.diagnostics import suggest
from footlight.core.fields import schema_of
from footlight.core.handles import row_of
from footlight.core.vectors import Numbers, Vec2
from footlight.ui.components import (
    ButtonComponent,
    CheckboxComponent,
    ControlComponent,
    DropdownComponent,
    Element,
    PanelComponent,
    PictureComponent,
    ProgressBarComponent,
    SliderComponent,
    SpriteComponent,
    TextComponent,
    TextInputComponent,
    Valued,
)
from footlight.ui.lengths import Rect
from footlight.ui.system import UiSystem
from footlight.ui.theme import DEFAULT_STYLE, Theme, scene_theme

if TYPE_CHECKING:
    from footlight.ui.canvas import Canvas

_THEMED = "radius", "border", "border_color", "size", "text_color"


@dataclass(frozen=True)
class ClickHandler:
    """An `on_click` function, kept with a widget's scripts until the widget is in a scene."""

    call: Callable[[], object]

    def clicked(self, x: float, y: float) -> None:
        self.call()


@dataclass(frozen=True)
class Handler:
    """Like `ClickHandler`, for an event whose function takes the element's value."""

    event: str
    call: Callable[[Any], object]


class ThemedField(ComponentField):
    """Reads as the theme's value while it is None."""

    __slots__ = ()

    def __get__(self, entity: Any, owner: Any = None) -> Any:
        if (value := super().__get__(entity, owner)) is not None:
            return value
        style, kind = DEFAULT_STYLE, entity.__component__
        if entity.alive and entity.scene.library:
            style = entity.scene.world.system(UiSystem).canvas.style(row_of(entity))
        return style.of(entity.get(kind) or kind(), self.name)


class Widget(Object, component=Element):
    """The base class of all elements. `on_click` is a function to call, with no arguments.

    After its layout, `x` and `y` move it, `scale` scales it and `rotation.z` turns it.
    """

    __slots__ = ()
    __shared_names__ = (*Object.__shared_names__, "tooltip", "ui_scale")
    __component__: ClassVar[type[Element]]
    offset: Any
    width: Any
    height: Any

    def __init_subclass__(cls, *, component: type[Element] | None = None) -> None:
        super().__init_subclass__(component=component)
        for field in schema_of(component) if component else ():
            themed = field.name in _THEMED or (component, field.name) == (TextComponent, "color")
            if component and themed and field.default is None:
                setattr(cls, field.name, ThemedField(component, field.name))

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
            elif isinstance(script, Handler):
                self.event(script.event).add(script.call)
            else:
                super()._attach([script])

    @property
    def _element(self) -> Any:
        return self.get(self.__component__) or self.__component__()

    @property
    def _running(self) -> bool:
        return bool(self._row and self.scene.library)

    @property
    def _canvas(self) -> "Canvas":
        return self._world.system(UiSystem).canvas

    @property
    def rect(self) -> Rect:
        """Its current rectangle in the view, in the same units as the mouse position."""
        return self._canvas.box(self._row).rect

    @property
    def ui_scale(self) -> float:
        """The mouse position's units for each of its own; 1 with no `reference_size`."""
        return self._canvas.box(self._row).area.zoom

    @property
    def tooltip_shown(self) -> bool:
        """Whether its tooltip is on the screen."""
        return self._canvas.interaction.tooltip.shown == self.id

    def scroll_into_view(self) -> None:
        """Scroll the panels that it lies in as little as shows it."""
        self._canvas.interaction.scrolling.reveal(self._canvas.box(self._row))

    @property
    def hovered(self) -> bool:
        """Whether the pointer is on it, or on one of its descendants."""
        return self.id in self._canvas.interaction.hovered

    @staticmethod
    def under_mouse(scene: Scene) -> EntityHandle | None:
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
        return (
            self._canvas.flipbooks.frame(self._row) if self._running else int(self._element.frame)
        )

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
        if self._running and fps and not self.playing:
            self._canvas.flipbooks.seek(self._row, 0.0)

    def stop(self) -> None:
        """Stop on the current cell."""
        self.frame = self.frame


class Panel(Widget, component=PanelComponent):
    """A box around its children. With a `layout` it lines them up, and it may scroll."""

    __slots__ = ()
    __shared_names__ = (*Widget.__shared_names__, "clip", "columns", "scroll", "scroll_offset")

    @property
    def scroll_offset(self) -> Vec2:
        """How far it is scrolled, right and down. Set past the end, it stays at the end."""
        return Vec2(*self._scroll[0] if self._running else self._element.scroll_offset)

    @scroll_offset.setter
    def scroll_offset(self, offset: Numbers) -> None:
        self._set(self._element.changed(scroll_offset=offset))

    @property
    def scroll_range(self) -> Vec2:
        """How far it can be scrolled."""
        return Vec2(*self._scroll[1])

    @property
    def _scroll(self) -> tuple[Numbers, Numbers]:
        box = self._canvas.box(self._row)
        return box.tree.scroll(box.number)


class Control(Widget, component=ControlComponent):
    """The base class of the elements that take the focus."""

    __slots__ = ()

    @property
    def pressed(self) -> bool:
        """Whether the pointer is holding it down."""
        return self._canvas.interaction.held == self.id

    @property
    def focused(self) -> bool:
        """Whether it has the focus. Set it to give it the keyboard and gamepad."""
        return self._canvas.interaction.focus.id == self.id

    @focused.setter
    def focused(self, focused: bool) -> None:
        if focused or self.focused:
            self._canvas.interaction.focus.move_to(self.id if focused else 0)


class Button(Panel, Control, component=ButtonComponent):
    """A panel with a label, which can be clicked."""

    __slots__ = ()


class ValueWidget(Widget, component=Valued):
    """The base class of the elements with a `value`. They send `change` whenever that changes."""

    __slots__ = ()

    def __init__(
        self,
        content: Any = None,
        /,
        *,
        on_change: Callable[[Any], object] | None = None,
        **keywords: Any,
    ) -> None:
        """Called with each new value."""
        super().__init__(content, **keywords)
        self._handle("change", on_change)

    def _handle(self, event: str, function: Callable[[Any], object] | None) -> None:
        if function is not None:
            if not callable(function):
                raise TypeError(f"on_{event} needs a function, not {function!r}")
            self.attach(Handler(event, function))

    @property
    def value(self) -> Any:
        """Its number, state or text. A number is kept within `min` and `max`."""
        return self._element.current()

    @value.setter
    def value(self, value: Any) -> None:
        if not write_field(self, self.__component__, "value", value):
            self._set(self._element.changed(value=value))
        if self._running:
            self._canvas.values.announce((self._row, self.__component__))


class ProgressBar(ValueWidget, component=ProgressBarComponent):
    """Shows a number as a bar, such as health or loading."""

    __slots__ = ()


class Slider(ValueWidget, Control, component=SliderComponent):
    """Chooses a number, by dragging or with the arrows."""

    __slots__ = ()


class Checkbox(ValueWidget, Control, component=CheckboxComponent):
    """Switches something on and off."""

    __slots__ = ()


class Dropdown(ValueWidget, Control, component=DropdownComponent):
    """Chooses one of its `options`. Its `value` is that text."""

    __slots__ = ()
    options: tuple[str, ...]

    @property
    def index(self) -> int:
        """The place of its value among the options, from 0; -1 for none."""
        return self.options.index(self.value) if self.value in self.options else -1

    @index.setter
    def index(self, index: int) -> None:
        if not -1 <= index < len(self.options):
            raise IndexError(f"{self} has {len(self.options)} options, so none at {index}")
        self.value = "" if index < 0 else self.options[index]

    @property
    def open(self) -> bool:
        """Whether its list is shown."""
        focus = self._canvas.interaction.focus
        return focus.id == self.id and focus.list is not None

    def option_rect(self, option: str) -> Rect:
        """Scroll an option of the open list into view, and return where to click it."""
        if not self.open or (options := self._canvas.interaction.focus.list) is None:
            raise RuntimeError(f"{self} is not open: click it, and let a frame pass")
        if option not in self.options:
            raise ValueError(f"{self} has no option {option!r}: {suggest(option, self.options)}")
        options.highlight(index := self.options.index(option))
        return options.rect(index)


class TextInput(ValueWidget, Control, component=TextInputComponent):
    """One line of text that the player edits. Enter sends `submit`."""

    __slots__ = ()

    def __init__(
        self,
        content: Any = None,
        /,
        *,
        on_change: Callable[[str], object] | None = None,
        on_submit: Callable[[str], object] | None = None,
        **keywords: Any,
    ) -> None:
        """Called with its text: `on_change` at each change, and `on_submit` at Enter."""
        super().__init__(content, on_change=on_change, **keywords)
        self._handle("submit", on_submit)

    @property
    def selection(self) -> tuple[int, int]:
        """The selected slice of `value`; with none, the caret twice. Setting it gives the focus."""
        if not (self.focused and (field := self._canvas.interaction.focus.field)):
            return len(self.value), len(self.value)
        start, end = (sum(map(len, field.editor.clusters[:place])) for place in field.editor.span)
        return start, end

    @selection.setter
    def selection(self, selection: tuple[int, int]) -> None:
        if not self.focused:
            self.focused = True
        if self.focused and (field := self._canvas.interaction.focus.field):
            ends = [*accumulate(map(len, field.editor.clusters))]
            field.editor.select(*(bisect_right(ends, index) for index in selection))


class SceneTheme:
    """What the interface adds to `Scene`."""

    @property
    def theme(self: Any) -> ComponentView:
        """The theme of its interface, whose fields can be set. It takes an `fl.Theme`.

        It is kept on an entity named `Theme`, which is added if the scene has none.
        """
        row = scene_theme(self.world)
        entity = self.wrap(row) if row else self.add(EntityHandle(name="Theme", theme=Theme()))
        return ComponentView(entity, Theme)

    @theme.setter
    def theme(self: Any, theme: Any) -> None:
        new = converted(Theme, {} if theme is None else theme)
        self.theme.entity.set(new)
