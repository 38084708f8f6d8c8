"""What a saved game keeps of Python's and Lua's values, and what it says of the rest."""

import subprocess
import sys
from textwrap import dedent, indent

import pytest
from saved_games import SLOT

from support import write

HEAD = """import collections, contextlib, dataclasses, datetime, decimal, fractions, itertools
import pathlib, types
import numpy as np
import footlight as fl
"""
MAIN = "entities: [{name: G, transform: {}, scripts: [{path: game.py, class: Game}]}]"


def game(top="", start="pass", update="pass", body=""):
    """Return the files of a game with one script. Its `on_start` is async if it awaits."""
    start, update = (indent(dedent(text), " " * 8) for text in (start, update))
    code = f"""{HEAD}{dedent(top)}\nclass Game(fl.Object):\n{indent(body, "    ")}
    {"async " * ("await " in start)}def on_start(self):\n{start}
    def on_update(self, dt):\n{update}\n"""
    return {"main.scene.yaml": MAIN, "game.py": code}


def lua(top="", init="", update="", properties="", **modules):
    code = f"""local G = {{properties = {{{properties}}}}} {top}
        function G:init()
            self.o, self.t = Object(self.scene, self.entity), 0
            RegisterEngineEvent(self, 'onUpdate') {init}
        end
        function G:show(x) self.o.position = Vector3(x, 0, 0) end
        function G:onUpdate() self.t = self.t + 1 {update} end
        return G"""
    level = "entities: [{name: G, transform: {}, scripts: [g.lua]}]"
    return {"main.scene.yaml": level, "g.lua": code} | {f"{k}.lua": v for k, v in modules.items()}


def seen(engine):
    places = [(e.name, *(round(v, 3) for v in e.position)) for e in engine.scene]
    return places, [fault.message for fault in engine.diagnostics]


def stepped(engine, frames):
    engine.step(frames)
    return seen(engine)


def cases(**named):
    return pytest.mark.parametrize("files", named.values(), ids=named)


def counting(value):
    """A value beside a counter, in one container."""
    start = f"self.d = {{'n': 0, 'other': {value}}}"
    return game("", start, "self.d['n'] += 1; self.x = self.d['n']; assert self.d['other']")


WAVES = "for n in %s:\n self.x += 1\n self.scene.add(fl.Object(name=f'{n}'))\n await fl.wait(0.1)"
LUA_HEALTH = "{name = 'hp', type = 'int', default = 100}"
SAME = {
    "float in int": game(body="hp: int = 9", update="self.hp -= 0.26; self.x = self.hp"),
    "int in float": game(body="n: float = 0.5", start="self.n = 2", update="range(self.n)"),
    "none in text": game(body="a: str = 'a'", update="self.x += self.a is None; self.a = None"),
    "number in list": game(body="a: list[int] = []", update="self.x += self.a == 5; self.a = 5"),
    "out of range": game(
        "from typing import Annotated",
        body="v: Annotated[float, fl.Range(0, 9)] = 5",
        update="self.v += 1; self.x = self.v",
    ),
    "alias of field": game(
        body="bag: list[int] = []",
        start="self.view = self.bag",
        update="self.bag.append(1); self.x = len(self.view)",
    ),
    "deleted": game("", "self.a = 1", "if hasattr(self, 'a'): del self.a; self.y += 1"),
    "namespace": game("s = types.SimpleNamespace(n=0)", update="s.n += 1; self.x = s.n"),
    "array": game("GRID = [np.zeros(3)]", update="GRID[0][1] += 1; self.x = GRID[0][1]"),
    "generator": game("import random\nR = random.Random(1)", update="self.x = R.random()"),
    "global random": game("import random", "random.seed(3)", "self.x += random.random()"),
    "numpy random": game("", "np.random.seed(3)", "self.x += np.random.rand()"),
    "counter": game("IDS = itertools.count()", update="self.x = next(IDS)"),
    "changed after the save": game(
        "LATE, n = {'a': []}, 0",
        update="""
            global n
            self.x += n + len(LATE['a'])
            if self.scene.time > 0.4: LATE['a'].append(self); n += 1""",
    ),
    "emptied since the start": game(
        "TODO = []", "TODO.append(1)", "self.x += len(TODO); TODO.clear()"
    ),
    "class variable": game(
        "class C:\n n = 0\n def hit(self): type(self).n += 1", update="C().hit(); self.x = C.n"
    ),
    "singleton": game(
        """
        class M:
            one = None
            def __new__(cls):
                if cls.one is None:
                    cls.one = super().__new__(cls)
                    cls.one.n = 0
                return cls.one""",
        update="M().n += 1; self.x = M().n",
    ),
    "closure": game(
        "def make(n):\n def f():\n  nonlocal n\n  n += 1\n  return n\n return f\nF = make(0)",
        update="self.x = F()",
    ),
    "function as state": game(
        "def walk(): return 1\ndef run(): return 9\nmove = walk",
        update="global move\nself.x += move()\nmove = run",
    ),
    "event": game("RUNG = fl.Event()", "RUNG.add(lambda: self.translate(x=1))", "RUNG()"),
    "item of constant": game(
        "class Item: pass\nITEMS = {'key': [Item()]}",
        "self.bag = [ITEMS['key'][0]]",
        "self.x += ITEMS['key'][0] in self.bag",
    ),
    "registry": game("import table", update="import plug; self.x += len(table.ALL)")
    | {"table.py": "ALL = []", "plug.py": "import table\ntable.ALL.append(open)"},
    "alias in later module": game(
        "import table",
        update="""
            table.S['bag'].append(1)
            if self.scene.time > 0.4:
                import late
                late.SEEN.append(1)
                self.x = len(late.bag) + len(late.SEEN)""",
    )
    | {"table.py": "S = {'bag': []}", "late.py": "from table import S\nbag, SEEN = S['bag'], []"},
    "alias of what play made": game(
        "import table",
        update="""
            table.hero = table.hero or [self.scene.time]
            import late
            self.x = late.hero[0] + (late.hero is table.hero)""",
    )
    | {"table.py": "hero = None", "late.py": "from table import hero"},
    "standard values": game(
        """
        class Name(str): pass
        def values(n):
            day = datetime.datetime(2020, 1, n, tzinfo=datetime.UTC)
            return [pathlib.Path('1' * n), day, day.date(), day.time(), datetime.timedelta(n),
                fractions.Fraction(n), decimal.Decimal(n), bytearray(n), Name(n)]""",
        "self.v = None; self.after(0, lambda: setattr(self, 'v', values(2)))",
        "self.x += [(type(v), v) for v in self.v or ()] == [(type(v), v) for v in values(2)]",
    ),
    "container subclass": game(
        "class Bag(dict):\n def __init__(self, n): self.n = n",
        "self.b = Bag(0)",
        "self.b.n += 1; self.b[self.b.n] = 1; self.x = len(self.b) + self.b.n",
    ),
    "detached property": game(
        "class Item(fl.Property, id='item'):\n worth: int = 0",
        "self.bag = []; self.c = self.scene.add(fl.Mesh(properties=[Item(3)]))",
        """
        if self.c.alive: self.bag.append(self.c.properties.get(Item)); self.c.destroy()
        self.x += self.bag[0].worth""",
    ),
    "description": game(
        """
        class Rise(fl.ScriptBase):
            by: int = 0
            def on_update(self, dt): self.entity.y += self.by""",
        "self.next = None",
        """
        if self.next: self.x += self.scene.add(self.next).color.g
        self.next = fl.Mesh(name='a', color='lime', x=self.x, scripts=[Rise(by=2)])""",
    ),
    "beside a picture": counting("[fl.Image.from_array(np.zeros((2, 2), np.uint8))][0]"),
    "beside a generator": counting("(n for n in ())"),
    "loop over count": game(start=WAVES % "itertools.count(1, 2)"),
    "loop over crowd": game(start=WAVES % "self.scene.spawn(fl.Mesh(), np.zeros((9, 3)))"),
    "shared cell": game(
        start="""
            hits: int = 0
            def hit():
                nonlocal hits
                hits += 1
            self.every(0.05, hit)
            while hits < 8:
                await fl.until(lambda: hits % 2)
                await fl.next_frame()
            self.x = hits"""
    ),
    "action": game(
        "",
        "self.after(0.1, lambda: self.scene.input.bind('dash', 'q'))",
        "if self.scene.time > 0.2: self.scene.input.down('dash')",
    ),
    "lua float in int": lua(
        update="self.hp = self.hp - 0.26 self:show(self.hp)", properties=LUA_HEALTH
    ),
    "lua nil in int": lua(
        update="self:show(self.hp or self.t) self.hp = nil", properties=LUA_HEALTH
    ),
    "lua local": lua(
        "local S = require('s')",
        update="if self.t == 25 then S.add() end self:show(S.get())",
        s="local n = 0 return {add = function() n = n + 9 end, get = function() return n end}",
    ),
}
if sys.version_info < (3, 14):
    SAME["cycle"] = game("", "self.c = itertools.cycle(range(7))", "self.x = next(self.c)")


@cases(**SAME)
def test_it_goes_on_the_same(start, files):
    same = start(files)
    same.step(16)
    same.scene.save(SLOT)
    expected = stepped(same, 20)
    assert expected[1] == []
    same.load(SLOT)
    same.scene.save(SLOT)
    assert stepped(same, 20) == expected
    assert stepped(start(scene=SLOT), 20) == expected


@cases(
    reassigned=game("", "self.g = (n for n in ())", "self.g = (n for n in ())"),
    in_a_container=game("", "self.d = {}", "self.d['g'] = (n for n in ())"),
    variable=game("g = (n for n in ())", update="global g; g = (n for n in ())"),
    loop_over_generator=game(start=WAVES % "(n for n in range(9))"),
    with_block=game(start="with contextlib.nullcontext():\n await fl.wait(1)"),
    lua_function=lua(update="self.later = {function() end}"),
    lua_coroutine=lua("", "self.c = coroutine.wrap(function() coroutine.yield() end)", "self.c()"),
)
def test_a_loss_is_reported(start, files):
    first = start(files)
    first.step()
    first.scene.save(SLOT)
    assert [fault.code for fault in start(scene=SLOT).diagnostics] == ["not-restored"]


@cases(python=SAME["float in int"], lua=SAME["lua float in int"])
def test_a_duplicate_has_a_value_that_does_not_fit_its_field(start, files):
    engine = start(files)
    engine.step(3)
    copy = engine.scene.find("G").duplicate()
    engine.step()
    assert (copy.x, engine.diagnostics) == (engine.scene.find("G").x, [])


MOVE = "self.every(0.1, lambda: self.translate(x=1))"
STATS = "@dataclasses.dataclass\nclass S:\n gold: int = 0\n"
CHANGES = {
    "a lambda in front": (
        game(start=MOVE),
        game(start=f"self.after(60, lambda: self.destroy())\n{MOVE}"),
        4,
    ),
    "a number in a lambda": (game(start=MOVE), game(start=MOVE.replace("=1", "=10")), 22),
    "a constant": (
        game("STEP = {'x': 1}", "self.step = STEP", "self.x = self.step['x']"),
        game("STEP = {'x': 2}", "self.step = STEP", "self.x = self.step['x']"),
        2,
    ),
    "a new entity": (
        game(),
        game(
            "class Hud(fl.Object):\n def on_start(self): self.every(0.1, lambda: self.translate(x=1))",
            "self.hud = self.scene.add(Hud())",
            "self.x = self.hud.x",
        ),
        2,
    ),
    "a new field": (
        game(STATS, update="self.s = S(5)"),
        game(
            STATS + " quests: list = dataclasses.field(default_factory=lambda: [1])",
            update="self.x = self.s.gold + len(self.s.quests)",
        ),
        6,
    ),
    "a new attribute": (
        game("class S: pass", "self.s = S()"),
        game("class S:\n def __init__(self): self.n = 7", "self.s = S()", "self.x = self.s.n"),
        7,
    ),
}


@pytest.mark.parametrize(("old", "new", "x"), CHANGES.values(), ids=CHANGES)
def test_a_save_follows_changed_code(start, old, new, x):
    first = start(old)
    first.step(13)
    first.scene.save(SLOT)
    places, faults = stepped(start(new, SLOT), 13)
    assert (places[0], faults) == (("G", x, 0, 0), [])


def test_a_function_does_not_become_the_one_in_its_place(start):
    start(game(start=MOVE)).scene.save(SLOT)
    later = start(game(start="self.every(60, lambda: self.destroy())"), SLOT)
    later.step(13)
    assert later.scene.find("G") and [f.code for f in later.diagnostics] == ["not-restored"]


def test_what_play_assigned_is_still_state_after_a_reload(start):
    files = game("n = 0\nSTEP = [1]", update="global n; n += STEP[0]; self.x = n")
    engine = start(files)
    engine.step(5)
    write(engine.root, {"game.py": files["game.py"].replace("[1]", "[10]")})
    assert engine.reload()
    engine.scene.save(SLOT)
    later = start({"game.py": files["game.py"].replace("[1]", "[100]")}, SLOT)
    assert stepped(later, 1) == ([("G", 105, 0, 0)], [])


def test_a_save_while_an_entity_is_destroyed_is_whole(start):
    boss = f"class Boss(fl.Mesh):\n def on_destroy(self): self.scene.time < 1 and self.scene.save('{SLOT}')"
    first = start(game(boss, "self.after(0.1, self.scene.add(Boss()).destroy)"))
    assert stepped(first, 9) == seen(start(scene=SLOT)) == ([("G", 0, 0, 0)], [])


def test_a_save_at_quit_is_whole(start):
    saver = f"class Saver(fl.Object):\n def on_destroy(self): self.scene.save('{SLOT}')"
    first = start(game(saver, f"self.n = 0; self.scene.add(Saver()); {MOVE}", "self.n += 1"))
    first.step(7)
    first.close()
    later = start(scene=SLOT)
    later.step(6)
    assert (later.scene.find("G").n, later.scene.find("G").x) == (13, 2)


PROGRAM = """
scene, score = fl.Scene(), 0
ship, add = scene.add(fl.Mesh(name="ship")), scene.add
class Pet(fl.Mesh):
    def on_update(self, dt):
        SCOPE score
        score += 1
        ship.x += 1
        add(fl.Object(name="trail"))
scene.add(Pet())
with fl.Engine(scene, root=".") as game:
    game.step(3)
    loads = 0
    game.scene.save("slot.scene.yaml")
    while loads < 2:
        loads += 1
        game.step(2)
        game.load("slot.scene.yaml")
    game.step(4)
    print(game.scene.find("ship").x, score, len(list(game.scene)), game.diagnostics)
"""


@pytest.mark.parametrize(
    "program",
    [
        PROGRAM.replace("SCOPE", "global"),
        f"def main():{indent(PROGRAM.replace('SCOPE', 'nonlocal'), '  ')}main()",
    ],
    ids=["at the top", "in a function"],
)
def test_a_programs_variables_go_on_with_the_loaded_scene(tmp_path, program):
    write(tmp_path, {"p.py": f"import footlight as fl\n{program}"})
    done = subprocess.run(
        [sys.executable, "p.py"], cwd=tmp_path, capture_output=True, text=True, timeout=60
    )
    assert (done.stdout, done.stderr) == ("7.0 7 9 []\n", "")
