import pytest

from footlight.scripting.lua import state

PULSE = """
    local P = {}
    function P:init() RegisterEngineEvent(self, "onUpdate") end
    function P:onUpdate() print("pulse") end
    return P
"""
LIAR = "setmetatable({}, { __len = function() return 1 << 60 end, __index = rawlen })"
COUNTER = """
    local C = { properties = {
        { name = "count", type = "int" },
        { name = "step", type = "int", default = 1 },
    } }
    local frames = 0
    function C:init()
        print("init")
        RegisterEngineEvent(self, "onUpdate")
    end
    function C:onUpdate()
        self.count, frames = self.count + self.step, frames + 1
        print("old", self.count, frames)
    end
    return C
"""


def test_scripts_reach_no_files_processes_or_python(project):
    game = project.lua("""
        print(io, python, dofile, loadfile, os.execute, os.remove, os.getenv, os.exit)
        print(package.loadlib, package.searchers, package.loaded.io,
            debug.sethook, debug.getupvalue)
        print((pcall(require, "io")), (pcall(require, "python")),
            (load(string.dump(function() end))))
        local _, fault = pcall(function() return Object(self.scene, 99).name end)
        print(type(fault), load("return 1 + 1")(), load("return io")())
    """)
    assert [line.split() for line in project.printed()] == [
        ["nil"] * 8,
        ["nil"] * 5,
        ["false", "false", "nil"],
        ["string", "2", "nil"],
    ]
    assert not game.diagnostics


def test_require_stays_inside_the_project(project):
    project.write("secret.lua", "return 1")
    secret = (project.root / "secret").as_posix()
    project.write("game/s.lua", f'print((pcall(require, "{secret}"))) return {{}}')
    project.root /= "game"
    project.start({"scripts": ["s.lua"]})
    assert project.printed() == ["false"]


@pytest.mark.parametrize(
    "loop",
    [
        "while true do end",
        "while true do pcall(function() while true do end end) end",
        "local function spin() while true do end end while true do xpcall(spin, spin) end",
        "while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
        "coroutine.wrap(function() while true do pcall(error) end end)()",
        "setmetatable({}, { __gc = function() while true do end end }) collectgarbage()",
        "local _ <close> = setmetatable({}, { __close = function() repeat until nil end }) error()",
        "while true do Object(self.scene, self.entity):getWorldPosition() end",
        "Engine.onDraw = function() end while true do Engine.onDraw:call() end",
        "local _ = ('a'):rep(40):find(('a*'):rep(40) .. 'b')",
        "local _ = ('a'):rep(50):match(('a?'):rep(50) .. ('a'):rep(50))",
        "local _ = ('a'):rep(1e6):gsub('.-b', '')",
        "for _ in ('('):rep(1e6):gmatch('%b()') do end",
        "local _ = ('a'):rep(4e6):find(('a'):rep(2e6) .. 'b', 1, true)",
        "local text = ('a'):rep(3000) while true do text:find('.-b') end",
        "while true do local _ = ('a'):rep(3e7) .. (''):rep(1 << 60) end",
        "table.move({}, 1, 1 << 60, 2)",
        f"table.insert({LIAR}, 1, 0)",
        f"table.remove({LIAR}, 1)",
        f"table.sort({LIAR}, rawequal)",
        "local t = {} for i = 60, 0, -1 do t[1 << i] = 1 end while true do table.remove(t, 1) end",
        "for _ in pairs(setmetatable({}, { __pairs = function() return math.abs, 1 end })) do end",
        "local s = 'x' for i = 1, 24 do s = s .. s end while true do local _ = s:upper() end",
        "while true do table.unpack({}, 1, 9e5) end",
    ],
)
def test_a_runaway_loop_is_stopped_at_its_line(project, monkeypatch, loop):
    monkeypatch.setattr(state, "MAX_SECONDS", 0.03)
    project.write("pulse.lua", PULSE)
    game = project.lua(f"Engine.onUpdate = function()\n{loop}\nend", {"scripts": ["pulse.lua"]})
    game.step(2)
    [fault] = game.diagnostics
    assert (str(fault.where), fault.code) == ("s.lua:3", "limit")
    assert project.printed() == ["pulse", "pulse"]


@pytest.mark.parametrize(
    "growth",
    [
        "while true do self[#self + 1] = {} end",
        "self.text = ('x'):rep(1 << 30)",
        "table.concat(setmetatable({}, { __index = tostring }), '', 1, 1 << 60)",
    ],
)
def test_memory_is_capped_and_the_others_go_on(project, monkeypatch, growth):
    monkeypatch.setattr(state, "MAX_BYTES", 8 << 20)
    project.write("pulse.lua", PULSE)
    game = project.lua(f"Engine.onUpdate = function() {growth} end", {"scripts": ["pulse.lua"]})
    game.step(2)
    [fault] = game.diagnostics
    assert (str(fault.where), fault.code) == ("s.lua:2", "limit")
    assert project.printed() == ["pulse", "pulse"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("Object(self.scene, self.entity).postion = 1", "did you mean 'position'"),
        ("Object(self.scene, self.entity).position = 1", "takes (Vector3), not (number)"),
        ("Object(self.scene, self.entity):setPosition(0 / 0, 0, 0)", "finite"),
        ("Object(self.scene, self.entity).setVisible(true)", "with a colon"),
        ("print(Object(self.scene, self.scene:findEntity('No')).position)", "NULL_ENTITY"),
        ("Object(self.entity)", "write Object(self.scene"),
        ("RegisterEngineEvent(self, 'onUpdaet')", "did you mean 'onUpdate'"),
        ("RegisterEngineEvent(self, 'onUpdate')", "has no method 'onUpdate'"),
        ("Text(self.scene, self.entity).text = 'a'", "is no text"),
        ("SceneManager.loadScene('mian')", "did you mean 'main'"),
        ("require('kit')", "create lua/kit.lua or kit.lua"),
        ("local v = Vector3() + nil", "cannot take a nil value"),
        ("local v = Vector3().length()", "cannot take a nil value"),
        ("Engine.onUpdate:add(print)", "needs a tag"),
        ("string.find(nil, 'a')", "bad argument #1 to 'find'"),
        ("local function f() return 1 + f() end f()", "stack overflow"),
        ("error({})", "the error is a table"),
    ],
)
def test_a_mistake_is_explained_at_its_line(project, line, words):
    [fault] = project.lua(line).diagnostics
    assert str(fault.where) == "s.lua:2"
    assert words in fault.message
    assert "footlight" not in fault.message


def test_a_fault_in_every_frame_is_reported_once(project):
    project.lua("local n = 0 Engine.onUpdate = function() n = n + 1 error(n) end").step(5)
    assert len(project.heard) == 1


def test_a_file_with_a_bom_crlf_and_a_long_accented_name_runs(project):
    name = f"{'très long ' * 8}/Script.LUA"
    project.write(name, "")
    (project.root / name).write_bytes(b"\xef\xbb\xbfprint('\xc3\xa9')\r\n\r\nerror('x')\r\n")
    game = project.start({"scripts": [name.replace("/", "\\").lower()]})
    assert project.printed() == ["é"]
    assert project.places(game) == [f"{name}:3"]


def test_a_reload_keeps_fields_and_file_locals(project):
    project.write("c.lua", COUNTER)
    game = project.start({"scripts": ["c.lua"]})
    game.step(2)
    project.edit("c.lua", '"old"', '"new"')
    project.edit("c.lua", "default = 1", "default = 10")
    game.reload()
    game.step()
    assert project.printed() == ["init", "old\t1\t1", "old\t2\t2", "new\t12\t3"]


def test_a_broken_edit_keeps_the_old_code_until_it_is_mended(project):
    project.write("c.lua", COUNTER)
    game = project.start({"scripts": ["c.lua"]})
    for old, new in (("local frames", "local local"), ("local local = 0", "error('no')")):
        project.edit("c.lua", old, new)
        game.reload()
        game.step()
        assert project.places(game) == ["c.lua:5"]
    project.edit("c.lua", "error('no')", "local frames = 0")
    game.reload()
    game.step()
    assert project.printed()[1:] == ["old\t1\t1", "old\t2\t2", "old\t3\t3"]
    assert not game.diagnostics


def test_an_edited_init_runs_again(project):
    project.write("c.lua", COUNTER)
    game = project.start({"scripts": ["c.lua"]})
    game.step()
    project.edit("c.lua", 'print("init")', 'print("again") self.count = 0')
    game.reload()
    game.step()
    assert project.printed() == ["init", "old\t1\t1", "again", "old\t2\t2"]


def test_a_required_module_reloads_in_place(project):
    project.write("kit.lua", "local K = { n = 0 } function K.add() K.n = K.n + 1 end return K")
    game = project.lua(
        "local K = require('kit') Engine.onUpdate = function() K.add() print(K.n) end"
    )
    game.step()
    project.edit("kit.lua", "+ 1", "+ 10")
    game.reload()
    game.step()
    assert project.printed() == ["1", "11"]


def test_creating_a_missing_script_or_module_heals_it(project):
    game = project.start({"scripts": ["late.lua"]})
    assert [fault.code for fault in game.diagnostics] == ["missing-asset"]
    project.write("late.lua", "require('kit') return {}")
    game.reload()
    assert project.places(game) == ["late.lua:1"]
    project.write("kit.lua", "print('here')")
    game.reload()
    assert (project.printed(), game.diagnostics) == (["here"], [])


def test_saving_writes_live_values_and_loses_nothing(project):
    project.write(
        "s.lua",
        """
        return { properties = {
            { name = "exact" }, { name = "moved" }, { name = "spoilt", default = 2 },
            { name = "at", type = "vec3" }, { name = "tint", type = "Color4", default = { 1 } },
            { name = "lost", type = "Object" }, { name = "set", type = "entity" },
        }, init = function(self)
            self.moved, self.spoilt, self.at.y = 0.25, "text", 5
            self.set = Object(self.scene, self.entity)
        end }
        """,
    )
    given = {"exact": 0.123456789012, "lost": {"entity": 99}, "unknown": [1, "a"]}
    game = project.start({"scripts": [{"path": "s.lua", "properties": given}]})
    changed = {"moved": 0.25, "spoilt": 2, "at": [0, 5, 0], "tint": [1, 0, 0], "set": {"entity": 1}}
    assert project.saved(game) == [given | changed]
    assert {fault.severity for fault in game.diagnostics} == {"warning"}


def test_an_owned_entity_goes_with_its_handle(project):
    game = project.lua("""
        Object(self.scene).name = "Dropped"
        local kept = Object(self.scene)
        kept.name, kept.entityOwned, kept = "Kept", false, nil
        collectgarbage()
    """)
    assert [entity.name for entity in game.scene] == ["Own", "Kept"]


def test_handlers_may_come_and_go_during_a_call(project):
    game = project.lua("""
        for _, tag in ipairs { "a", "b", "c", "d", "e" } do
            Engine.onUpdate:add(tag, function()
                print(tag)
                for _, other in ipairs { "a", "b", "c", "d" } do Engine.onUpdate:remove(other) end
            end)
        end
    """)
    game.step(2)
    assert project.printed() == ["a", "e", "e"]


def test_engines_share_no_globals_and_the_seed_decides_chance(project):
    project.lua("Runs = (Runs or 0) + 1 print(Runs, math.random(1 << 40))")
    project.start()
    project.start(seed=5)
    first, second, third = project.printed()
    assert first == second != third
    assert third.startswith("1\t")


@pytest.mark.parametrize(
    "call", ["f()", "pcall(f)", "xpcall(f, type)", "coroutine.resume(coroutine.create(f))"]
)
def test_ctrl_c_passes_through_lua(project, call):
    lines = "local function f() self.scene:destroyEntity(2) end"
    game = project.lua(f"{lines} Engine.onUpdate = function() {call} end", {})

    def interrupt(row):
        raise KeyboardInterrupt

    game.scene.world.destroying.add(interrupt)
    with pytest.raises(KeyboardInterrupt):
        game.step()


def test_a_script_that_overwrites_the_library_does_not_break_the_engine(project):
    project.write("pulse.lua", PULSE)
    project.write("c.lua", COUNTER)
    project.write("s.lua", "type, next, table, math, pairs, ipairs, select = 1 return {}")
    game = project.start(*({"scripts": [name]} for name in ("s.lua", "pulse.lua", "c.lua")))
    game.step()
    assert (project.printed(), game.diagnostics) == (["init", "pulse", "old\t1\t1"], [])


def test_a_script_that_has_destroyed_itself_subscribes_to_nothing(project):
    game = project.lua("""
        self.scene:destroyEntity(self.entity)
        function S:onUpdate() print("method") end
        RegisterEngineEvent(self, "onUpdate")
        Engine.onDraw = function() print("function") end
    """)
    game.step()
    assert (project.printed(), game.diagnostics) == ([], [])


def test_a_modules_handlers_outlast_the_script_that_required_it_and_its_scene(project):
    project.write("clock.lua", "Engine.onUpdate:add('clock', function() print('tick') end)")
    game = project.lua("require('clock')")
    game.scene.find("Own").destroy()
    game.step()
    game.load("main.scene.yaml")
    game.step()
    assert project.printed() == ["tick", "tick"]


def test_a_broken_edit_still_lets_the_old_code_be_spawned(project):
    project.write("pulse.lua", PULSE)
    game = project.start({"name": "One", "scripts": ["pulse.lua"]})
    project.edit("pulse.lua", "return P", "return return")
    game.reload()
    game.scene.find("One").duplicate()
    game.step()
    assert (project.printed(), project.places(game)) == (["pulse"] * 2, ["pulse.lua:4"])


def test_a_runaway_loop_on_many_entities_gets_its_full_time_once(project, monkeypatch):
    monkeypatch.setattr(state, "MAX_SECONDS", 0.2)
    project.write(
        "s.lua",
        """
        return { init = function(self)
            Turns[self.entity] = 0
            while true do Turns[self.entity] = Turns[self.entity] + 1 end
        end }
        """,
    )
    project.write("first.lua", "Turns = {} return {}")
    project.write("last.lua", "return { init = function() print(Turns[2] // Turns[3]) end }")
    project.start(*({"scripts": [f"{name}.lua"]} for name in ("first", "s", "s", "last")))
    assert int(*project.printed()) > 20


def test_patterns_matched_in_steps_give_what_luas_own_do(project, monkeypatch):
    lines = """
        math.randomseed(1)
        local function some(words, most)
            local parts = {}
            for i = 1, math.random(0, most) do parts[i] = words[math.random(#words)] end
            return table.concat(parts)
        end
        local function show(ok, ...) if ok then print(...) else print("error") end end
        local SIGNS = { "a", "b", ".", "%a", "%s", "[ab]", "[^a]", "[]%-]", "*", "+", "-", "?",
            "(a(.))", ")", "(.-)", "(a*)", "()", "^", "$", "%b()", "%f[%w]", "%1", "%(", "%", "[" }
        for _ = 1, 3000 do
            local text = some({ "a", "a", "b", " ", "(", ")", "$", "^", "-" }, 7)
            local pattern, init = some(SIGNS, 4), math.random(-3, 4)
            local with = some({ "x", "%0", "%1", "%2", "%%" }, 2)
            show(pcall(string.find, text, pattern, init, init == 2))
            show(pcall(string.match, text, pattern, init))
            show(pcall(string.gsub, text, pattern, with, init + 2))
            show(pcall(string.gsub, text, pattern, init > 0 and { a = 1 } or string.upper))
            show(pcall(function() for a, b in text:gmatch(pattern, init) do print(a, b) end end))
            print(table.unpack(table.move({ 1, 2, 3, 4 }, 2, 3, init % 3 + 1)))
        end
    """
    assert not project.lua(lines).diagnostics
    direct = project.printed()
    monkeypatch.setattr(state, "MAX_STEPS", 0)
    project.start()
    assert project.printed() == direct
    assert direct.count("error") < len(direct) / 3


def test_what_the_old_init_made_goes_when_the_new_one_runs(project):
    project.write(
        "s.lua",
        """
        return { properties = { { name = "tile", type = "Object" } }, init = function(self)
            self.tile = Object(self.scene)
            self.tile.name, self.tile.entityOwned = "Old", false
        end }
        """,
    )
    game = project.start({"name": "Own", "scripts": ["s.lua"]})
    project.edit("s.lua", "Old", "New")
    game.reload()
    assert [entity.name for entity in game.scene] == ["Own", "New"]
    assert (project.saved(game), game.diagnostics) == ([{"tile": {"entity": 3}}], [])


def test_habits_from_python_are_explained(project):
    project.write("idle.lua", PULSE.replace('RegisterEngineEvent(self, "onUpdate")', ""))
    project.write("eager.lua", PULSE.replace('onUpdate() print("pulse")', "onUpdate(dt) x = -dt"))
    game = project.start({"scripts": ["idle.lua", "eager.lua"]})
    game.step()
    assert project.places(game) == ["idle.lua:3", "eager.lua:3"]
    assert "RegisterEngineEvent" in game.diagnostics[0].fix
    assert "Engine.deltatime" in game.diagnostics[1].fix


def test_a_file_nested_too_deep_is_refused(project):
    project.write("s.lua", "return " + "{" * 1000)
    [fault] = project.start({"scripts": ["s.lua"]}).diagnostics
    assert (str(fault.where), fault.code) == ("s.lua:1", "limit")


def test_a_disabled_entitys_handlers_are_skipped(project):
    game = project.lua("""
        Engine.onUpdate:add("tick", function() print(Engine.paused, Engine.deltatime > 0) end)
        Engine.onKeyDown:add("off", function() Object(self.scene, self.entity).enabled = false end)
    """)
    game.input.tap("a")
    game.step(3)
    assert not game.scene.find("Own").enabled and project.printed() == []
    game.scene.find("Own").enabled = game.scene.paused = True
    game.step()
    assert project.printed() == ["true\tfalse"]


def test_the_window_saved_games_and_buses(project):
    game = project.lua("""
        System.setWindowSize(64, 32) System.requestFullscreen() System.vsync = false
        System.setMouseCursor(CursorType.POINTING_HAND)
        self.scene:getAudioSystem():setBusVolume("music", 0.5)
        self.count = 0
        Engine.onKeyDown:add("keys", function(key)
            self.count = self.count + 1
            if key == Input.KEY_S then SavedGames.save("one", "Cave") end
            if key == Input.KEY_L then SavedGames.load(SavedGames.getName(0)) end
            print(self.count, SavedGames.getCount(), SavedGames.getLabel(0))
        end)
    """)
    for key in "sala":
        game.input.tap(key)
        game.step(2)
    assert project.printed() == [f"{count}\t1\tCave" for count in (1, 2, 3, 2)]
    window = game.scene.window
    assert (window.size, window.fullscreen, window.vsync, window.cursor) == (
        (64, 32),
        True,
        False,
        "hand",
    )
    assert game.scene.bus("music").volume == 0.5 and game.diagnostics == []


def test_debug_drawing(project):
    game = project.lua("""
        Debug.line(Vector3(0, 0, 0), Vector3(1, 2, 3))
        Debug.box(Vector3(0, 0, 0), Vector3(1, 1, 1), Vector4(1, 0, 0, 1), 5)
        Debug.text("corner")
    """)
    assert game.scene.debug.segments[0].tolist() == [[0, 0, 0], [1, 2, 3]]
    game.step(2)
    assert len(game.scene.debug.segments) == 12 and game.diagnostics == []


def test_shapes_lines_trails_and_decals(project):
    game = project.lua("""
        local ring = Shape(self.scene)
        ring.name = "Ring"
        ring:createTorus(2, 0.5)
        local lines = Lines(self.scene)
        lines.name, lines.lineWidth = "Lines", 3
        for n = 1, 3 do lines:addLine(Vector3(0, 0, 0), Vector3(n, 0, 0), Vector4(1, 0, 0, 1)) end
        lines:removeLine(0)
        lines:updateLine(1, Vector3(0, 1, 0), Vector3(0, 2, 0))
        local trail = Trail(self.scene)
        trail.name = "Trail"
        trail:setWidth(1, 0)
        trail:setColor(Vector4(1, 0, 0, 1), Vector4(0, 0, 1, 0))
        local decal = Decal(self.scene)
        decal.name, decal.lifetime = "Decal", 5
        decal:place(Vector3(2, 0.5, 0), Vector3(0, 1, 0), ring.entity)
    """)
    ring, lines, trail, decal = map(game.scene.find, ("Ring", "Lines", "Trail", "Decal"))
    assert game.diagnostics == [] and ring.source.positions.max(axis=0).tolist() == [2.5, 0.5, 2.5]
    assert lines.source.positions[1:].tolist() == [[2, 0, 0], [0, 1, 0], [0, 2, 0]]
    assert (lines.material.line_width, trail.width, trail.color[1]) == (3, (1, 0), (0, 0, 1, 0))
    assert decal.receivers == [ring] and decal.parent == ring
