"""Nothing that a script can see depends on addresses or on Lua's hash seed."""

import os
import subprocess
import sys

import pytest
from lupa.lua54 import LuaRuntime

PLAY = """
import sys, footlight as fl
ballast = [bytes(600 + n) for n in range(int(sys.argv[2]))][::2]  # Leaves holes in the heap.
with fl.Engine(sys.argv[1]) as game:
    game.step(700)
    sys.exit(len(game.diagnostics))
"""
EVERYTHING = """
    local function show(set) for _, value in pairs(set) do print(value) end end
    local names, objects, mixed, made, raw = {}, {}, {}, {}, {}
    for i = 1, 60 do
        local object = ({ {}, function() return i end, coroutine.create(print),
            Object(self.scene, self.entity) })[i % 4 + 1]
        names["enemy" .. i], objects[object], mixed[i % 2 == 0 and i / 4 or "k" .. i] = i, i, i
        made[i] = { [{}] = 1, [{}] = 2, [{}] = 3 }
        rawset(raw, {}, i)
    end
    for _, set in ipairs { names, objects, mixed, made[7], raw } do
        show(set)
        for _, value in next, set do print(value) end
    end
    show(load("local t = {} for i = 1, 30 do t[{}] = i end return t")())
    for name in pairs(Input) do print(name) end
    print({}, print, self, coroutine.create(print), ("%p %s %p"):format({}, {}, "a"), Engine.onDraw)
    local list = {}
    for i = 1, 3000 do list[i] = { i, rank = i % 700 == 0 and 0 or math.min(i, 3000 - i) // 3 } end
    table.sort(list, function(a, b) return a.rank < b.rank end)
    for _, item in ipairs(list) do print(item[1]) end
    math.randomseed(os.time())
    print(math.random(1 << 40))
    local frame, weak, late = 0, setmetatable({}, { __mode = "v" }), {}
    local also = setmetatable({}, late)
    late.__mode = "k"
    Engine.onUpdate = function()
        frame = frame + 1
        local at, count = frame, 0
        weak[frame], also[{}] = {}, true
        for i = 1, 20 do names[("x"):rep(30) .. frame .. i] = ("y"):rep(2000) end
        for i = 1, 20 do names[("x"):rep(30) .. frame .. i] = nil end
        setmetatable({}, { __gc = function() print("gone", at, frame) end })
        Object(self.scene).name = "Owned"
        for _ in pairs(also) do count = count + 1 end
        print(weak[1] ~= nil, count, self.scene:findEntity("Owned"))
    end
"""


def test_a_game_prints_the_same_in_every_process(project):
    project.lua(EVERYTHING).close()
    runs = [
        subprocess.run(
            [sys.executable, "-c", PLAY, project.root / "main.scene.yaml", str(ballast)],
            env=os.environ | {"PYTHONHASHSEED": str(ballast)},
            capture_output=True,
            check=True,
        ).stdout.splitlines()
        for ballast in (1, 5000)
    ]
    assert runs[0] == runs[1]
    assert any(line.startswith(b"gone\t1\t") for line in runs[0])
    assert any(line.startswith(b"false\t") for line in runs[0])


def test_keys_come_in_the_documented_order(project):
    project.lua("""
        local late, early = {}, {}
        local t = { 3, 4, b = 7, a = 6, [-1] = 1, [0.5] = 2, [9] = 5, [true] = 9, [false] = 8 }
        t[early] = 10
        t[late] = 11
        for _, value in pairs(t) do print(value) end
        for _, value in next, t do print(value) end
    """)
    assert project.printed() == [str(n) for n in range(1, 12)] * 2


def test_every_traversal_visits_each_key_once_while_keys_come_and_go(project):
    game = project.lua("""
        local t, size, keys = {}, 0, {}
        for i = 1, 40 do keys[i] = ({ i, "k" .. i, {} })[i % 3 + 1] end
        local function put(key, value)
            size = size + (value and 1 or 0) - (t[key] and 1 or 0)
            t[key] = value
        end
        local function walk(depth)
            local seen, count, before = {}, 0, size
            local step, state = next, t
            if math.random(2) == 1 then step, state = pairs(t) end
            for key in step, state do
                assert(t[key] and not seen[key])
                seen[key], count = true, count + 1
                if depth == 1 and math.random(4) == 1 then put(key, nil) end
                if depth == 1 and math.random(4) == 1 then walk(2) end
            end
            assert(count == before)
        end
        for _ = 1, 400 do
            for _ = 1, math.random(0, 12) do put(keys[math.random(40)], true) end
            assert((next(t) == nil) == (size == 0))
            if size > 0 and math.random(2) == 1 then put(next(t), nil) end
            if math.random(2) == 1 then walk(math.random(2)) end
        end
    """)
    assert not game.diagnostics


def test_a_big_set_is_drained_with_next_within_the_time_limit(project):
    game = project.lua("""
        local open, count = {}, 0
        for i = 1, 50000 do open["n" .. i] = true end
        while next(open) do open[next(open)], count = nil, count + 1 end
        print(count)
    """)
    assert (project.printed(), game.diagnostics) == (["50000"], [])


@pytest.mark.parametrize(
    "lines",
    [
        """math.randomseed(42)
        for i = 1, 200 do
            print(math.random(), math.random(i), math.random(-i, 1 << i % 63), math.random(0))
        end
        print(math.randomseed(7, 9), math.random(math.mininteger, math.maxinteger))
        print(math.random(3.0), (pcall(math.random, 2, 1)), (pcall(math.random, 1.5)))""",
        """local t, k, a = { {} }, 1, "x]=" -- t[k] = "
        t[k][ [[a]=]] ], t['\\']='] = 1, 2 --[==[ t[k] = ]] ]==]
        t[ k --]
        ] --[[ ]] [a] --[[ ]] = t[k]["a]="] - -1
        local u = { [k] = t[k], [ [=[]]]=] ] = 5; [t[1][a]] = "\\\\" }
        print(t[1][a], t["']="], u["]]"], u[2], a, u[k] == t[k])
        print(load("local t = {} t[...] = select('#', ...) return t.a, x -- ", "n", "t",
            { x = 3, select = select })("a", nil))
        local parts = { "return ", "1 + ", "2" }
        print(load(function() return table.remove(parts, 1) end)(), load("t[") == nil)""",
        """for size = 0, 3 do for at = -1, 5 do
            local a = { table.unpack({ 1, 2, 3 }, 1, size) }
            local b = table.move(a, 1, size, 1, {})
            local ok, removed = pcall(table.remove, b, at)
            print((pcall(table.insert, a, at, 9)), ok, ok and removed)
            print(table.concat(a, ","), table.concat(b, ","))
        end end
        local proxy = setmetatable({}, { __index = { 4, 5, 6 }, __len = function() return 3 end })
        print(table.concat(proxy, "-", 2), (pcall(table.concat, proxy, "", 1, 4)))
        for _, size in ipairs { 99, 101, 128, 1000 } do
            local list = {}
            for i = 1, size do list[i] = i * 7919 % 257 end
            table.sort(list) print(table.concat(list, " "))
            table.sort(list, function(a, b) return a > b end) print(table.concat(list, " "))
        end""",
        """local named = setmetatable({}, { __tostring = function() return "it" end })
        print(("%5s|%%|%-4d|%.1f%%s"):format(named, 3, 1.25), ("%dpx"):format(4), tostring(named))
        local step, state = pairs({ 7, 8 })
        print(step(state, nil)) print(step(state, nil)) print(step(state, 1))
        for k, v in pairs(setmetatable({}, { __pairs = function() return ipairs { 5 } end })) do
            print(k, v)
        end""",
    ],
    ids=["random", "brackets", "tables", "format and pairs"],
)
def test_the_replaced_functions_give_what_luas_own_do(project, lines):
    game = project.lua(lines)
    expected = LuaRuntime().execute(f"""
        local out = {{}}
        function print(...)
            local words = table.pack(...)
            for i = 1, words.n do words[i] = tostring(words[i]) end
            out[#out + 1] = table.concat(words, "\\t")
        end
        {lines}
        return table.concat(out, "\\n")
    """)
    assert (project.printed(), game.diagnostics) == (expected.splitlines(), [])


def test_weak_tables_and_finalisers_work_when_a_script_collects(project):
    project.lua("""
        local kept, weak = {}, setmetatable({}, { __mode = "v" })
        weak.kept, weak.lost = kept, {}
        setmetatable({}, { __gc = function() print("finalised") end })
        collectgarbage()
        print(weak.kept == kept, weak.lost)
    """)
    assert project.printed() == ["finalised", "true\tnil"]
