"""Unchanged scripts get Doriax's units and rules in an imported project, and only there."""

import math

import pytest
from doriax_files import box2d, entity, layout, lua, script

import footlight as fl

SLIDE = {
    "timedaction": {"duration": 1},
    "positionaction": {"startPosition": [0, 0, 0], "endPosition": [60, 0, 0]},
}


def numbers(capfd):
    return [float(word) for word in capfd.readouterr().out.split()]


def test_a_scripts_light_equals_a_saved_one(doriax, play, capfd):
    lines = """print(Light(self.scene, 1).intensity)
        self.made = Light(self.scene); self.made.name = "Made"; self.made.intensity = 4"""
    doriax.scene(
        entity(1, "Saved", light={"type": "point", "intensity": 4}, script=lua(doriax, lines))
    )
    saved, made = map(play().scene.find, ("Saved", "Made"))
    assert numbers(capfd) == pytest.approx([4], abs=1e-3)
    assert made.intensity == pytest.approx(saved.intensity, abs=1e-4) == 4 / math.pi
    assert (made.falloff, made.falloff_terms) == (saved.falloff, saved.falloff_terms)

    settings = doriax.output / "footlight.toml"
    settings.write_text(settings.read_text().partition("[doriax]")[0])
    with fl.Engine(doriax.output) as own:
        assert own.scene.find("Made").intensity == 4


def test_a_2d_body_has_kilograms_and_metres(doriax, play, capfd):
    lines = """local body, physics = Body2D(self.scene, 1), self.scene:getPhysicsSystem()
        print(body.mass, body.shapeDensity, physics.gravity.y)
        physics:setGravity(0, 0)
        body:applyAngularImpulse(1); body:applyLinearImpulseToCenter(Vector2(4, 0))
        Engine.onShutdown = function() print(body.angularVelocity, body.linearVelocity.x) end"""
    square = {"type": "dynamic", "shapes": [box2d(-64, -64, 64, 64, density=2)]}
    doriax.scene(entity(1, "Box", body2d=square, script=lua(doriax, lines)), kind="scene_2d")
    assert doriax.convert() == []
    with fl.Engine(doriax.output) as game:
        game.step()
    inertia = 8 * (2**2 + 2**2) / 12
    assert numbers(capfd) == pytest.approx([8, 2, -9.81, 1 / inertia, 4 / 8 * 64], rel=0.01)


def test_showing_an_entity_shows_all_under_it(doriax, play, capfd):
    lines = """local top, below = Object(self.scene, 1), Object(self.scene, 2)
        top.visible = false; print(below.visible)
        below.visible = false; top.visible = true; print(below.visible)
        below.visible = false; top.visible = true; print(below.visible)"""
    doriax.scene(entity(1, "Top", children=[entity(2, "Below")], script=lua(doriax, lines)))
    play()
    assert capfd.readouterr().out.split() == ["false", "true", "false"]


def test_an_elements_alpha_is_its_own_and_its_place_is_on_the_canvas(doriax, capfd):
    lines = """local bar = Image(self.scene, 1); bar.alpha = 1
        Text(self.scene, 4):setColor(1, 0, 0)
        Engine.onPostUpdate = function() print(bar.worldPosition.x, bar.worldPosition.y) end"""
    clear = {"color": [1, 1, 1, 0]}
    bar = entity(1, "Bar", ui=clear, uilayout=layout(40, 20, (1, 1)), image={})
    button = entity(4, "Go", uilayout=layout(9, 9), image={}, button={"disabled": False})
    doriax.scene(bar, button, entity(3, "Game", script=lua(doriax, lines)), kind="scene_ui")
    assert doriax.convert() == []
    with fl.Engine(doriax.output, size=(320, 240)) as game:
        game.step()
        assert game.scene.find("Bar").color.a == 1
        button = game.scene.find("Go")
        assert (button.color, button.text_color) == ((1, 1, 1, 1), (1, 0, 0, 1))
    assert numbers(capfd) == [120, 100]


def test_an_animation_property_sets_its_actions_speed(doriax, play):
    doriax.write(
        "S.lua",
        """return { properties = {{name="spin", type="Animation"}},
            init = function(self) self.spin.speed = 4 * self.spin.duration end }""",
    )
    doriax.scene(
        entity(1, "Star", script=script("S.lua", spin=("EntityReference", 2))),
        entity(2, "Turn", None, action={"state": "Running", "target": 1}, **SLIDE),
    )
    (game := play()).step(6)
    assert game.scene.find("Star").x == pytest.approx(24)


def test_a_menu_moves_over_a_paused_level(doriax, play):
    lines = 'self.scene:getActionSystem().paused = true; SceneManager.addChildScene("Menu")'
    slide = entity(2, "Slide", None, action={"state": "Running", "target": 1}, **SLIDE)
    once = f"Engine.onKeyDown = function() {lines} end"
    doriax.scene(entity(1, "Enemy", script=lua(doriax, once)), slide)
    doriax.scene(entity(1, "Title"), slide, name="Menu", kind="scene_ui")
    (game := play()).input.tap("p")
    game.step(30)
    assert (game.scene.find("Enemy").x, round(game.scene.find("Title").x)) == (0, 30)


@pytest.mark.parametrize("paused", [False, True])
def test_the_loading_scene_is_up_for_its_delay(doriax, play, capfd, paused):
    lines = 'SceneManager.loadScene("Next"); print(SceneManager.loading)'
    doriax.scene(entity(1, "Game", script=lua(doriax, lines)))
    doriax.scene(entity(1, "Level"), name="Next")
    doriax.scene(entity(1, "Bar", uilayout=layout(9, 9), image={}), name="Wait", kind="scene_ui")
    doriax.settings["loading"] = {"sceneId": 3, "delay": 0.25}
    game = play()
    game.scene.paused = paused
    game.step(14)
    assert game.scene.find("Bar") and capfd.readouterr().out == "true\n"
    game.step(2)
    assert game.scene.path.name == "Next.scene.yaml"


def test_touch_is_reported_once(doriax):
    lines = """Input.isTouch(); Input.numTouches()
        Engine.onTouchStart = function() end; Engine.onTouchEnd = function() end"""
    doriax.scene(entity(1, "Game", script=lua(doriax, lines)))
    [polled] = doriax.convert()
    assert (polled.code, polled.where.line) == ("not-imported", 2)
    with fl.Engine(doriax.output) as game:
        assert [fault.code for fault in game.diagnostics] == ["ignored"]


def test_a_reference_leads_into_the_first_use_of_a_bundle(doriax, play):
    doriax.bundle("Door.bundle", entity(101, "Frame", children=[entity(102, "Leaf")]))
    door = {"path": "Door.bundle"}
    opener = lua(doriax, "self.leaf.name = 'Chosen'", leaf=("EntityReference", 102))
    doriax.scene(
        entity(1001, "Game", script=opener),
        entity(1002, "First", bundle=door),
        entity(1003, "Second", (0, 5, 0), bundle=door),
        entity(1004, "Open", None, action={"state": "Running", "target": 102}, **SLIDE),
    )
    (game := play()).step(10)
    assert game.scene.find("Chosen").world_position == pytest.approx((10, 0, 0))
    assert game.scene.find("Leaf").world_position == (0, 5, 0)
