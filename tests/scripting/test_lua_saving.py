"""What `init` made is overwritten with what was saved, in a second engine."""

import json

import pytest

from footlight.scripting.lua import state

SCRIPT = """
    local S = {{ properties = {{ {{ name = "speed", default = 1 }} }} }}
    {top}
    function S:init()
        {init}
        Engine.onKeyDown:add("play" .. self.entity, function() self:play() end)
        Engine.onKeyUp:add("show" .. self.entity, function() self:show() end)
    end
    function S:play() {play} end
    function S:show() {show} end
    return S
"""


def attachments(game):
    return [item for items in game.scene.world.scripts.attached.values() for item in items]


def save(game):
    items = attachments(game)
    lua = items[0].running
    data = [lua.save_globals(), *map(lua.save_state, items)]
    return json.loads(json.dumps(data, allow_nan=False))


def load(game, data):
    items = attachments(game)
    lua = items[0].running
    lua.load_globals(data[0])
    for item, saved in zip(items, data[1:], strict=True):
        lua.load_state(item, saved)


def shown(project, game):
    game.step()
    game.scene.world.events.key_up("a")
    assert not game.diagnostics
    return project.printed()


def played(project, count=1, top="", init="", play="", show=""):
    project.write("s.lua", SCRIPT.format(top=top, init=init, play=play, show=show))
    game = project.start(*[{"scripts": ["s.lua"]}] * count, {"name": "Spare"})
    game.scene.world.events.key_down("a")
    return game


CASES = {
    "scalars": (
        {
            "init": "self.n, self.gone = 1, true",
            "play": r"""self.n, self.gone, self.f, self.no = 2, nil, 3.0, false
                self.text, self.raw, self.far, self.low = 'é', '\xff\0', -1 / 0, math.mininteger""",
            "show": "print(self.n, self.gone, self.f, self.no, self.text, #self.raw, self.far, "
            "self.low)",
        },
        ["2 nil 3.0 false é 2 -inf -9223372036854775808"],
    ),
    "shared and cyclic tables": (
        {
            "init": "self.a, self.b = { 1, 2, 3 }, {}",
            "play": "self.a = { 5, [2.5] = 'x', entity = 9 } self.b = self.a self.a.me = self.a",
            "show": "print(#self.a, self.b[2.5], self.b.entity, self.b.me == self.a)",
        },
        ["1 x 9 true"],
    ),
    "a table that a closure holds": (
        {
            "init": "local t = { n = 1 } self.t = t function t.get() return t.n end",
            "play": "self.t.n = 7",
            "show": "print(self.t.get())",
        },
        ["7"],
    ),
    "a long chain": (
        {
            "play": "for i = 1, 3000 do self.head = { next = self.head } end",
            "show": "local n, at = 0, self.head while at do n, at = n + 1, at.next end print(n)",
        },
        ["3000"],
    ),
    "vectors and handles": (
        {
            "play": """self.v, self.q = Vector3(3, 4, 0), Quaternion()
                self.it = Object(self.scene, 2)
                self.seen, self.physics = { [self.it] = 5 }, self.scene:getPhysicsSystem()""",
            "show": "print(self.v:length(), self.q.w, self.it.name, self.seen[self.it], "
            "self.physics == self.scene:getPhysicsSystem())",
        },
        ["5.0 1.0 Spare 5 true"],
    ),
    "objects of a class": (
        {
            "top": "local B = {} B.__index = B function B:twice() return 2 * self.n end",
            "play": "self.all = { setmetatable({ n = 4 }, B), setmetatable({}, { __index = B }) }",
            "show": "print(self.all[1]:twice(), self.all[2].twice == B.twice)",
        },
        ["8 true"],
    ),
    "a state machine of functions": (
        {
            "top": "function S:idle() return 'idle' end\nfunction S:run() return 'run' end",
            "init": "self.state = self.idle",
            "play": "self.state = self.run",
            "show": "print(self:state())",
        },
        ["run"],
    ),
    "locals, the file's table and globals": (
        {
            "top": "local n, gone, zero, late = 0, 1, 0 S.hits = 0",
            "init": "Score, Bag, zero = 0, {}, 5",
            "play": "n, gone, zero, late, S.hits, Score, Bag[1] = 1, nil, 0, 2, 3, 4, 5 "
            "self.bag = Bag",
            "show": "print(n, gone, zero, late, S.hits, Score, Bag[1], self.bag == Bag)",
        },
        ["1 nil 0 2 3 4 5 true"],
    ),
    "other scripts, and a table that they share": (
        {
            "count": 2,
            "init": "All = All or {} All[self.entity] = self",
            "play": "self.other = All[3 - self.entity] self.pot = self.other.pot or {}",
            "show": "print(self.other.entity, self.other.pot == self.pot)",
        },
        ["2 true", "1 true"],
    ),
    "points and pauses": (
        {
            "init": "self.dots = Points(self.scene, self.entity) self.dots:addPoint(0, 0, 0)",
            "play": """self.dots:addPoint(1, 2, 3) self.scene:getPhysicsSystem().paused = true
                self.scene:getAudioSystem().paused = true""",
            "show": """print(self.dots.numPoints, self.scene:getPhysicsSystem().paused,
                self.scene:getAudioSystem().paused, self.scene:getActionSystem().paused)""",
        },
        ["2 true true false"],
    ),
    "chance": (
        {
            "play": "math.randomseed(5) self.next = math.random(0) math.randomseed(5)",
            "show": "print(math.random(0) == self.next)",
        },
        ["true"],
    ),
    "subscriptions": (
        {
            "top": "function S:onUpdate() print('update') end function S:onDraw() print(1) end",
            "init": "RegisterEngineEvent(self, 'onDraw')",
            "play": "UnregisterEngineEvent(self, 'onDraw') RegisterEngineEvent(self, 'onUpdate')",
        },
        ["update"],
    ),
}


@pytest.mark.parametrize(("script", "expected"), CASES.values(), ids=CASES)
def test_a_loaded_script_holds_what_the_saved_one_did(project, script, expected):
    first = played(project, **script)
    data = save(first)
    load(second := project.start(), data)
    assert save(second) == data
    for game in (first, second):
        assert [" ".join(line.split()) for line in shown(project, game)] == expected


def test_a_module_is_saved_once_and_required_again(project):
    project.write(
        "kit.lua",
        "local K, n = { bag = {} }, 0\nfunction K.add() n = n + 1 return n end return K",
    )
    play = "self.kit = require('kit') self.kit.add() self.kit.bag[self.entity] = 'sword'"
    data = save(played(project, 2, play=play, show="print(self.kit.add(), #self.kit.bag)"))
    assert json.dumps(data).count("sword") == 2
    load(game := project.start(), data)
    assert shown(project, game) == ["3\t2", "4\t2"]


def test_an_edited_constant_holds_in_an_old_save(project):
    data = save(played(project, top="local TOP, n = 5, 0", play="n = 1", show="print(TOP, n)"))
    project.edit("s.lua", "5, 0", "6, 0")
    load(game := project.start(), data)
    assert shown(project, game) == ["6\t1"]


def test_a_handle_that_init_made_again_does_not_take_a_saved_entity_with_it(project):
    init, play = "self.made = Object(self.scene)", "self.made.entityOwned, self.made = false, nil"
    data = save(played(project, init=init, play=play, show="collectgarbage()"))
    load(game := project.start(), data)
    shown(project, game)
    assert len(list(game.scene)) == 3


@pytest.mark.parametrize(
    "data",
    [
        [],
        {"self": 1},
        {"self": {"fields": {"a": {"table": 4}}}},
        {"self": {"fields": {"a": 1 << 70}}},
        {"self": {"pairs": [[{"float": "nan"}, 1]]}},
        {"self": {"pairs": [[1]]}},
        {"tables": [{"id": 1, "handle": "Engine", "of": {"entity": 1}}]},
        {"handlers": [{"method": "play"}]},
    ],
)
def test_state_that_does_not_fit_is_refused(project, data):
    [item] = attachments(played(project))
    with pytest.raises(ValueError, match=r"\w"):
        item.running.load_state(item, data)


def test_state_that_passes_the_memory_limit_is_refused(project, monkeypatch):
    monkeypatch.setattr(state, "MAX_BYTES", 4 << 20)
    [item] = attachments(played(project))
    with pytest.raises(ValueError, match="memory"):
        item.running.load_state(item, {"self": {"items": [f"{n:999}" for n in range(10_000)]}})
