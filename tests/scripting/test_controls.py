"""The interface's controls from Lua and C++."""

import pytest

from footlight.scripting.cpp.build import find_compiler

LUA = """
    local S = {}
    function S:init()
        local slider, box = Slider(self.scene, 2), Checkbox(self.scene, 3)
        local menu, name = Dropdown(self.scene, 4), TextEdit(self.scene, 5)
        local bar = ProgressBar(self.scene, 6)
        slider.max, slider.step, slider.focused, name.maxTextSize = 8, 2, true, 3
        menu:addOption("Low")
        menu:addOption("High")
        slider:getSliderComponent().onChange = function(value) bar.value = value / 8 end
        box:getCheckboxComponent().onChange = function(on) box.label = on and "On" or "Off" end
        menu:getDropdownComponent().onChange = function(text) name.text = text:sub(1, 1) end
        name:getTextEditComponent().onSubmit = function(text)
            self.scene:setEntityName(1, text)
            Scrollbar(self.scene, 2).step = 0.75
        end
    end
    return S
"""
CPP = """
    #pragma once
    #include "Doriax.h"
    using namespace doriax;
    class Form : public ScriptBase {
    public:
        Form(Scene* scene, Entity entity) : ScriptBase(scene, entity) {
            Slider slider(scene, 2);
            Dropdown menu(scene, 4);
            slider.setMax(8), slider.setStep(2), slider.setFocused(true);
            TextEdit(scene, 5).setMaxTextSize(3);
            menu.addOption("Low"), menu.addOption("High");
            REGISTER_EVENT(slider.getSliderComponent().onChange, slid);
            REGISTER_EVENT(Checkbox(scene, 3).getCheckboxComponent().onChange, checked);
            REGISTER_EVENT(menu.getDropdownComponent().onChange, chosen);
            REGISTER_EVENT(TextEdit(scene, 5).getTextEditComponent().onSubmit, submitted);
        }
        void slid(float value) { ProgressBar(scene, 6).setValue(value / 8); }
        void checked(bool on) { Checkbox(scene, 3).setLabel(on ? "On" : "Off"); }
        void chosen(std::string text) { TextEdit(scene, 5).setText(text.substr(0, 1)); }
        void submitted(std::string text) {
            scene->setEntityName(1, text);
            Scrollbar(scene, 2).setStep(0.75);
        }
    };
"""


@pytest.mark.parametrize("file", ["form.lua", "Form.h"])
def test_a_form_is_built_and_heard(project, file):
    if file == "Form.h" and not find_compiler():
        pytest.skip("no C++ compiler")
    project.write(file, LUA if file == "form.lua" else CPP)
    keys = "slider", "checkbox", "dropdown", "text_input", "progress_bar"
    game = project.start({"scripts": [file]}, *({"name": key, key: {}} for key in keys))
    for key in "right", "tab", "space", "tab", "enter", "down", "enter", "tab", "end":
        game.input.tap(key)
        game.step(2)
    game.input.type("éllo")
    game.input.tap("enter")
    game.step()
    assert not game.diagnostics and game.scene.find("Hél").id == 1
    assert [game.scene.find(key).value for key in keys] == [6, True, "High", "Hél", 0.75]
    assert game.scene.find("checkbox").text == "On"
