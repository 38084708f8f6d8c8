"""imgui helpers that the panels share. Sizes are in `em`, the height of the text."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.editor.window import theme
from footlight.editor.window.theme import Rgba

T = TypeVar("T")


def em(count: float = 1.0) -> float:
    return imgui.get_font_size() * count


@contextmanager
def colored(**colors: Rgba) -> Iterator[None]:
    for name, color in colors.items():
        imgui.push_style_color(imgui.Col_[name], color)
    yield
    imgui.pop_style_color(len(colors))


@contextmanager
def scope(id: object) -> Iterator[None]:
    imgui.push_id(str(id))
    yield
    imgui.pop_id()


@contextmanager
def font(face: imgui.ImFont, scale: float = 1.0) -> Iterator[None]:
    imgui.push_font(face, theme.TEXT_PIXELS * scale)
    yield
    imgui.pop_font()


@contextmanager
def enabled(condition: object) -> Iterator[None]:
    imgui.begin_disabled(not condition)
    yield
    imgui.end_disabled()


def plain(text: str) -> str:
    """Return users' text for a label, where `##` would hide the rest."""
    return text.replace("##", "# #").replace("\n", " ")


def write(text: str, color: Rgba = theme.TEXT, *, wrap: bool = False) -> None:
    with colored(text=color):
        imgui.push_text_wrap_pos(0.0 if wrap else -1.0)
        imgui.text_unformatted(text)
        imgui.pop_text_wrap_pos()


def tip(text: str) -> None:
    """Give the last item a tooltip."""
    if imgui.begin_item_tooltip():
        imgui.text_unformatted(text)
        imgui.end_tooltip()


def wrapped_tip(title: str, text: Callable[[], str]) -> None:
    """Like `tip`, for a paragraph that is looked up only when it shows."""
    if imgui.begin_item_tooltip():
        imgui.text_unformatted(title)
        if words := " ".join(text().partition("\n\n")[0].replace("`", "").split()):
            imgui.push_text_wrap_pos(em(24))
            with colored(text=theme.FAINT):
                imgui.text_unformatted(words)
            imgui.pop_text_wrap_pos()
        imgui.end_tooltip()


def icon_button(icon: str, name: str, *, on: bool = False, tint: Rgba = theme.TEXT) -> bool:
    """Draw a square button that is flat until it is hovered or switched on."""
    side = imgui.get_frame_height()
    with colored(button=theme.RAISED if on else theme.CLEAR, text=theme.ACCENT if on else tint):
        imgui.push_style_var(imgui.StyleVar_.frame_padding, (0, imgui.get_style().frame_padding.y))
        pressed = imgui.button(f"{icon}###{name}", (side * 1.1, side))
        imgui.pop_style_var()
    tip(name)
    return pressed


def main_button(label: str, width: float = 0.0) -> bool:
    lighter = theme.rgba(0xFFC063)
    with colored(
        button=theme.ACCENT, button_hovered=lighter, button_active=lighter, text=theme.DARKEST
    ):
        return imgui.button(label, (width, 0))


def item(label: str, icon: str = "", shortcut: str = "", enabled_if: object = True) -> bool:
    """Draw a line of a menu."""
    return imgui.internal.menu_item_ex(label, icon or " ", shortcut, False, bool(enabled_if))


def begin_popup(name: str) -> bool:
    """Like imgui's, but roomier, and Escape closes it."""
    # The viewport's window has no padding, which its popups would inherit.
    imgui.push_style_var(imgui.StyleVar_.window_padding, (em(2 / 3), em(8 / 15)))
    if not imgui.begin_popup(name):
        imgui.pop_style_var()
        return False
    imgui.push_style_var(imgui.StyleVar_.item_spacing, (em(0.6), em(0.45)))
    if imgui.is_key_pressed(imgui.Key.escape):
        imgui.close_current_popup()
    return True


def end_popup() -> None:
    imgui.pop_style_var()
    imgui.end_popup()
    imgui.pop_style_var()


def search(name: str, text: str, width: float = -1.0) -> str:
    imgui.set_next_item_width(width)
    hint, flags = f"{fa.ICON_FA_MAGNIFYING_GLASS}  {name}", imgui.InputTextFlags_.escape_clears_all
    return imgui.input_text_with_hint(f"##{name}", hint, text, flags)[1]


def matching(items: Sequence[T], words: str) -> list[T]:
    wanted = words.casefold().split()
    return [item for item in items if all(word in str(item).casefold() for word in wanted)]


def clicked(items: Sequence[T], chosen: Sequence[T], item: T) -> list[T]:
    """Return the selection after a click on an item: Ctrl toggles it, and Shift takes a range."""
    io = imgui.get_io()
    if io.key_shift and chosen and chosen[0] in items:
        first, last = sorted((items.index(chosen[0]), items.index(item)))
        return list(dict.fromkeys([chosen[0], *items[first : last + 1]]))
    if io.key_ctrl:
        return [each for each in chosen if each != item] if item in chosen else [*chosen, item]
    return [item]


def visible(count: int, height: float = -1.0) -> Iterator[int]:
    """Yield the indices of those rows of a long list that are on the screen."""
    clipper = imgui.ListClipper()
    clipper.begin(count, height)
    while clipper.step():
        yield from range(clipper.display_start, clipper.display_end)


def right_aligned(width: float) -> None:
    """Put the next item at the end of this line."""
    imgui.same_line()
    imgui.set_cursor_pos_x(
        imgui.get_cursor_pos_x() + max(imgui.get_content_region_avail().x - width, 0)
    )


def shortened(text: str, width: float) -> str:
    if imgui.calc_text_size(text).x <= width:
        return text
    text = text[: int(width / em(0.25)) + 1]
    while text and imgui.calc_text_size(f"{text}…").x > width:
        text = text[:-1]
    return f"{text}…"


def picture(texture: int, size: tuple[float, float]) -> None:
    """Draw a GL texture, whose first row is the bottom one."""
    imgui.image(imgui.ImTextureRef(texture), size, (0, 1), (1, 0))
