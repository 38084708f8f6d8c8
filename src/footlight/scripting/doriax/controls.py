"""Sliders, checkboxes, dropdowns, text inputs and progress bars."""

from typing import Any

from footlight.scripting.doriax.interface import color_members, element_finder
from footlight.scripting.doriax.model import Class, Function, Signal, alias, event, method, value
from footlight.scripting.doriax.session import Session
from footlight.ui import api as ui


def _control() -> list[Function]:
    disabled = [*value("disabled: bool", "disabled"), *alias("getDisabled() -> bool", "disabled")]
    return [*disabled, *value("focused: bool", "focused")]


def _range() -> list[Function]:
    return [each for name in ("value", "min", "max") for each in value(f"{name}: float", name)]


def _classes(
    name: str, wrapper: type[ui.Widget], signals: list[Signal], *members: Any, about: str = ""
) -> tuple[Class, Class]:
    """Return a handle, and the component that has its events."""
    kind, events = wrapper.__component__, f"{name}Component"
    getter = method(f"get{events}() -> {events}", lambda s, it: it)
    return (
        Class(events, "component", f"A `{name}`'s own events.", [signals], needs=(kind,)),
        Class(
            name,
            "handle",
            about or f"An entity's `{kind.key}`.",
            [*members, getter],
            base="UILayout",
            wrapper=wrapper,
            find=element_finder(kind.key, wrapper),
        ),
    )


def _add_option(s: Session, it: Any, text: str) -> None:
    it.options = (*it.options, text)


def _fraction(slider: Any, value: float) -> float:
    return float((value - slider.min) / (slider.max - slider.min or 1))


def _set_fraction(s: Session, it: Any, fraction: float) -> None:
    it.value = it.min + fraction * (it.max - it.min)


CLASSES = (
    *_classes(
        "Slider",
        ui.Slider,
        event("onChange(value: float)", "change"),
        _range(),
        value("step: float", "step"),
        _control(),
    ),
    *_classes(
        "Scrollbar",
        ui.Slider,
        event("onChange(value: float)", "change"),
        value("step: float", lambda s, it: _fraction(it, it.value), _set_fraction),
        color_members("barColor", "color"),
        about="Doriax's name for a `slider`. Its `step` is how far along it is, from 0 to 1.",
    ),
    *_classes("ProgressBar", ui.ProgressBar, event("onChange(value: float)", "change"), _range()),
    *_classes(
        "Checkbox",
        ui.Checkbox,
        event("onChange(value: bool)", "change"),
        value("value: bool", "value"),
        alias("getValue() -> bool", "value"),
        value("label: string", "text"),
        _control(),
    ),
    *_classes(
        "Dropdown",
        ui.Dropdown,
        event("onChange(value: string)", "change"),
        value("value: string", "value"),
        value("index: int", "index", about="From 0; -1 for none."),
        method("addOption(text: string)", _add_option),
        method("clearOptions()", lambda s, it: setattr(it, "options", ())),
        _control(),
    ),
    *_classes(
        "TextEdit",
        ui.TextInput,
        [*event("onChange(text: string)", "change"), *event("onSubmit(text: string)", "submit")],
        value("text: string", "value"),
        color_members("textColor", "text_color"),
        value("fontSize: int", "size"),
        alias("setTextFont(file: string)", "font"),
        value("maxTextSize: int", "max_length"),
        _control(),
    ),
)
