"""The user interface: text, pictures, sprites, panels and controls."""

from footlight.api.registry import Registry
from footlight.api.scene import Scene
from footlight.ui import api
from footlight.ui.lengths import Rect
from footlight.ui.system import UiSystem
from footlight.ui.theme import Theme


def setup(engine: Registry) -> None:
    controls = api.Button, api.Slider, api.Checkbox, api.Dropdown, api.TextInput
    for wrapper in *controls, api.Panel, api.ProgressBar, api.Sprite, api.Picture, api.Text:
        engine.add_component(wrapper.__component__, wrapper=wrapper)
    engine.add_component(Theme, attribute_of=api.Panel)
    engine.add_members(Scene, api.SceneTheme)
    engine.add_system(UiSystem, name="ui")
    engine.add_value("click", api.ClickHandler)
    engine.add_value("handler", api.Handler)
    engine.add_value("rect", Rect)
