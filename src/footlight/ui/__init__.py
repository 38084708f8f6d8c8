"""The user interface: text, pictures, sprites, panels and buttons."""

from footlight.api.registry import Registry
from footlight.ui.api import Button, ClickHandler, Panel, Picture, Sprite, Text
from footlight.ui.lengths import Rect
from footlight.ui.system import UiSystem


def setup(engine: Registry) -> None:
    for wrapper in Button, Panel, Sprite, Picture, Text:
        engine.add_component(wrapper.__component__, wrapper=wrapper)
    engine.add_system(UiSystem, name="ui")
    engine.add_value("click", ClickHandler)
    engine.add_value("rect", Rect)
