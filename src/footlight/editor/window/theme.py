"""Colours, spacing, fonts and icons."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import imgui_bundle
from imgui_bundle import icons_fontawesome_6 as fa
from imgui_bundle import imgui

from footlight.scene.world import World

Rgba = tuple[float, float, float, float]
TEXT_PIXELS = 15.0


def rgba(code: int, alpha: float = 1.0) -> Rgba:
    return (code >> 16) / 255, (code >> 8 & 255) / 255, (code & 255) / 255, alpha


def packed(color: Rgba) -> int:
    """Return a colour as draw lists take it."""
    return imgui.color_convert_float4_to_u32(color)


ACCENT = rgba(0xF2A93B)
TEXT, FAINT = rgba(0xDFE2E8), rgba(0x8D94A3)
ERROR, WARNING, GOOD = rgba(0xFF7B72), rgba(0xE8C35A), rgba(0x6FCF8B)
DARKEST, PANEL, FIELD, RAISED = rgba(0x15171C), rgba(0x20232A), rgba(0x171A1F), rgba(0x30353F)
PREFAB, OVERRIDE = rgba(0x5FC9D6), rgba(0x5B9BF0)
CLEAR = rgba(0, 0.0)
AXES = rgba(0xE5606A), rgba(0x7FC562), rgba(0x5B9BF0), FAINT

_COLORS: dict[Rgba, str] = {
    TEXT: "text input_text_cursor",
    FAINT: "text_disabled scrollbar_grab_active",
    PANEL: "window_bg tab_selected tab_dimmed_selected",
    DARKEST: "title_bg title_bg_active title_bg_collapsed menu_bar_bg tab tab_dimmed "
    "docking_empty_bg",
    FIELD: "frame_bg checkbox_selected_bg",
    RAISED: "button separator tab_hovered table_border_strong table_header_bg",
    ACCENT: "check_mark slider_grab slider_grab_active tab_selected_overline drag_drop_target "
    "separator_active resize_grip_active nav_cursor text_link plot_histogram",
    CLEAR: "child_bg scrollbar_bg border_shadow resize_grip tab_dimmed_selected_overline",
    rgba(0x282C34): "popup_bg",
    rgba(0x0E1013): "border",
    rgba(0x1C2027): "frame_bg_hovered",
    rgba(0x111317): "frame_bg_active",
    rgba(0x3E4451): "button_hovered scrollbar_grab table_border_light",
    rgba(0x4B5262): "button_active scrollbar_grab_hovered",
    rgba(0xF2A93B, 0.24): "header docking_preview",
    rgba(0xFFFFFF, 0.09): "header_hovered",
    rgba(0xF2A93B, 0.34): "header_active text_selected_bg separator_hovered resize_grip_hovered",
    rgba(0xFFFFFF, 0.025): "table_row_bg_alt",
    rgba(0x000000, 0.55): "modal_window_dim_bg",
}

_TINTS = {
    "camera": rgba(0xB99AF5),
    "light": WARNING,
    "prefab": PREFAB,
    "mesh": rgba(0x82AEF5),
    "scripts": GOOD,
}


def component_icon(key: str, world: World, default: str = fa.ICON_FA_PUZZLE_PIECE) -> str:
    """Return the glyph that a component's `icon` names."""
    kind = world.component_types.get(key)
    name = kind.icon if kind else "mountain-sun" if key == "environment" else ""
    return getattr(fa, f"ICON_FA_{name.upper().replace('-', '_')}", default)


def icon_of(keys: Iterable[str], world: World) -> tuple[str, Rgba]:
    """Return the icon, and its colour, for an entity with these components."""
    held = set(keys) - {"transform", "properties"}
    for key in "camera", "light", "prefab", *world.component_types:
        if key in held and (icon := component_icon(key, world, "")):
            return icon, _TINTS.get(key, FAINT)
    return fa.ICON_FA_PUZZLE_PIECE if held else fa.ICON_FA_CIRCLE_DOT, FAINT


class Fonts(NamedTuple):
    text: imgui.ImFont
    bold: imgui.ImFont
    code: imgui.ImFont


def install(scale: float) -> Fonts:
    """Style the current imgui context, and give it the fonts that come with imgui-bundle."""
    style = imgui.get_style()
    for color, names in _COLORS.items():
        for name in names.split():
            style.set_color_(imgui.Col_[name], color)
    style.window_padding, style.frame_padding = imgui.ImVec2(10, 8), imgui.ImVec2(7, 4)
    style.item_spacing, style.item_inner_spacing = imgui.ImVec2(6, 4), imgui.ImVec2(4, 4)
    style.frame_rounding = style.grab_rounding = style.child_rounding = style.tab_rounding = 4
    style.window_rounding = style.popup_rounding = 6
    style.window_border_size = style.tab_bar_border_size = 0
    style.scrollbar_size, style.indent_spacing, style.docking_separator_size = 11, 14, 3
    style.tab_bar_overline_size, style.separator_text_border_size = 2, 1
    style.window_menu_button_position = imgui.Dir.none
    style.docking_node_has_close_button = False
    style.scale_all_sizes(scale)
    style.font_size_base, style.font_scale_dpi = TEXT_PIXELS, scale
    files = "Roboto/Roboto-Regular.ttf", "Roboto/Roboto-Bold.ttf", "Inconsolata-Medium.ttf"
    return Fonts(*map(_font, files))


def _font(name: str) -> imgui.ImFont:
    folder, atlas = Path(imgui_bundle.__file__).parent / "assets" / "fonts", imgui.get_io().fonts
    font = atlas.add_font_from_file_ttf(str(folder / name), TEXT_PIXELS)
    icons = imgui.ImFontConfig()
    icons.merge_mode, icons.glyph_min_advance_x = True, TEXT_PIXELS
    icon_file = folder / "Font_Awesome_6_Free-Solid-900.otf"
    atlas.add_font_from_file_ttf(str(icon_file), TEXT_PIXELS * 0.84, icons)
    return font
