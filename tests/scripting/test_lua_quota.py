"""Lua's limits hold through the engine's API."""

import pytest

from footlight.scripting.doriax import costs, session
from footlight.scripting.lua import quota, state
from footlight.timing.scheduler import Scheduler

NEW = "local function new(Kind) local it = Kind(self.scene) it.entityOwned = false return it end"
NEW += " local function field(key) return Component(self.scene, new(Object).entity, key) end"


@pytest.fixture(autouse=True)
def _small_limits(monkeypatch):
    monkeypatch.setattr(quota, "MAX_HELD_BYTES", 200_000)
    monkeypatch.setattr(quota, "MAX_NAMES", 50)
    monkeypatch.setattr(costs, "MAX_RECORDS", 20)
    monkeypatch.setattr(session, "MAX_SETTINGS_BYTES", 10_000)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("new(Object).name = ('x'):rep(2e7)", "a name has 20,000,000 bytes"),
        ("self.scene:setEntityName(1, ('x'):rep(2e7))", "a name has"),
        ("new(Text).text = ('x'):rep(2e7)", "a text has"),
        ("for i = 1, 9 do new(Button).label = ('x'):rep(500) end", "engine hold"),
        ("while true do self.scene:createEntity() end", "engine hold"),
        ("for i = 1, 50 do new(Body3D) end", "engine hold"),
        ("for i = 1, 50 do Body2D(self.scene, new(Object).entity):load() end", "engine hold"),
        ("for i = 1, 40 do BundleManager.createBundle('three', self.scene) end", "engine hold"),
        ("local it = new(Points) while true do it:addPoint(0, 0, 0) end", "engine hold"),
        ("for i = 1, 50 do new(Particles):burst(1e15) end", "engine hold"),
        ("local it = new(Body3D) while true do it:createSphereShape(1) end", "20 shapes"),
        ("new(Sprite):startAnimation(0, 1 << 40, 1, true)", "10,000 cells"),
        ("local it = new(Mesh) for i = 1, 99 do it:setMaterial('m' .. i) end", "50 different"),
        ("for i = 1, 99 do pcall(require, 'm' .. i) end require('n')", "50 different"),
        ("for i = 1, 50 do field('body'):add() end", "engine hold"),
        ("for i = 1, 9 do field('text'):add({ text = ('x'):rep(500) }) end", "engine hold"),
        ("field('text'):add(('x'):rep(5e6))", "a text has"),
        ("field('particles'):add({ capacity = 2e6 })", "engine hold"),
        ("local m = field('mesh') m:add() for i = 1, 99 do m.source = 'm' .. i end", "50 diff"),
        ("local m = field('mesh') m:add() for i = 1, 99 do m['inputs.i' .. i] = 1 end", "50 diff"),
        ("local b = field('body') b:add() for i = 0, 99 do b['shapes.' .. i] = {} end", "20 items"),
        ("local t = {} for i = 1, 1e4 + 1 do t[i] = 0 end field('sprite'):add{frames=t}", "10,000"),
        ("field('prefab'):add('three')", "cannot change a prefab"),
        ("while true do print(('x'):rep(1e5)) end", "print more than 1 MB"),
        ("while true do Log.error(('x'):rep(1e5)) end", "print more than 1 MB"),
        ("UserSettings.setStringForKey('a', ('x'):rep(5e7))", "a text has"),
        ("for i = 1, 1e9 do UserSettings.setBoolForKey('k' .. i, true) end", "UserSettings would"),
    ],
)
def test_asking_for_too_much_is_refused_at_its_line(project, line, words):
    project.scene({}, {}, {}, name="three")
    [fault] = [f for f in project.lua(f"{NEW} {line}").diagnostics if f.code != "missing-asset"]
    assert (str(fault.where), fault.code) == ("s.lua:2", "limit")
    assert words in fault.message
    assert fault.fix


def test_long_play_reaches_no_limit(project):
    project.scene({"body": {}}, name="bullet")
    game = project.lua("""
        local label, own, n = Text(self.scene), Object(self.scene, self.entity), 0
        Engine.onUpdate = function()
            n = n + 1
            if self.bullet then BundleManager.destroyBundle(self.scene, self.bullet) end
            self.bullet = BundleManager.createBundle("bullet", self.scene)
            self.scene:setEntityName(self.bullet, ("bullet "):rep(100) .. n)
            label.text = "Score " .. n
            own:tweenPosition(Vector3(n, 0, 0), 1000)
            UserSettings.setIntegerForKey("score", n)
            local note = Component(self.scene, self.entity, "text")
            if note:exists() then note:remove() else note:add(("x"):rep(500)) end
            print(("x"):rep(5000))
        end
    """)
    game.step(400)
    assert not game.diagnostics


def test_tweens_do_not_pile_up_while_actions_are_paused(project):
    game = project.lua("""
        self.scene:getActionSystem().paused = true
        for i = 1, 500 do Object(self.scene, self.entity):tweenPosition(Vector3(i, 0, 0), 0.1) end
    """)
    schedule = game.scene.world.system(Scheduler)
    assert len(schedule._waiting) < 100
    schedule.paused = False
    game.step(10)
    assert game.scene.find("Own").x == 500


def test_a_huge_property_is_reported_and_not_copied_into_the_scene(project):
    project.write(
        "s.lua",
        """
        return { properties = { { name = "note", type = "string", default = "hi" } },
            init = function(self) self.note = ("x"):rep(1e7) end }
        """,
    )
    game = project.start({"scripts": ["s.lua"]})
    assert project.saved(game) == [{"note": "hi"}]
    assert [(str(f.where), f.code) for f in game.diagnostics] == [("s.lua:1", "limit")]


def test_an_endless_list_of_properties_is_refused(project):
    meta = "{ __len = function() return 1 end, __index = type }"
    project.write("s.lua", f"return {{ properties = setmetatable({{}}, {meta}) }}")
    [fault] = project.start({"scripts": ["s.lua"]}).diagnostics
    assert "up to 1000" in fault.message


def test_slow_engine_calls_are_stopped_at_the_next_one(project, monkeypatch):
    monkeypatch.setattr(state, "MAX_SECONDS", 1e-9)
    game = project.lua("for i = 1, 50 do self.scene:createEntity() end")
    assert len(list(game.scene)) <= 3
    assert [fault.code for fault in game.diagnostics] == ["limit"]
