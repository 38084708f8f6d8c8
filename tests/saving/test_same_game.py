"""A game that is saved and loaded goes on just as the one that was not."""

import re
from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from saved_games import SLOT, save_and_load

import footlight as fl

from support import faults, write

HEAD = """
import collections, dataclasses, enum, functools, random
import numpy as np
import footlight as fl
"""
LEVEL = """
    entities:
      - {name: Game, transform: {}, scripts: [{path: game.py, class: Game}]}
      - {name: Door, transform: {}, children: [{name: Knob, transform: {}}]}
      - {name: Dock, transform: {}, prefab: dock.prefab.yaml}
"""
DOCK = "entities: [{name: Coin, mesh: {}, transform: {}}, {name: Raft, transform: {}}]"
GAMES = {
    "what on_start made": """
        class Guard(fl.Mesh):
            def __init__(self, health):
                super().__init__(name="Guard", color="red")
                self.health = health
            def on_start(self):
                self.hat = self.scene.add(fl.Mesh(name="Hat"))
            def on_update(self, dt):
                self.health -= 1
                self.hat.x = self.x = self.health
                if not self.health:
                    self.destroy()
            def on_destroy(self):
                self.hat.destroy()
                self.scene.add(fl.Object(name="Grave"))
        class Game(fl.Object):
            def on_start(self):
                self.guards = [self.scene.add(Guard(n), self) for n in (10, 40, 70, 200)]
            def on_update(self, dt):
                self.y = sum(g.health for g in self.guards if g.alive) + self.guards[0].health
                if self.scene.random.random() < 0.1:
                    self.scene.add(Guard(self.scene.random.randint(5, 50)))
    """,
    "timers and closures": """
        class Game(fl.Object):
            def on_start(self):
                count = 0
                def tick():
                    nonlocal count
                    count += 1
                    self.x = count
                    self.after(0.4, lambda n=count: self.scene.add(fl.Object(name=f"Late {n}")))
                    self.after(0.3, functools.partial(self.rise, count))
                    if count == 7:
                        ticking.cancel()
                ticking = self.every(0.17, tick)
                self.once = self.after(0.1, lambda: self.rise(100))
                self.doomed = self.after(1.2, self.destroy)
                self.scene.after(0.8, self.doomed.cancel)
            def rise(self, by):
                self.y += by + self.once.active
    """,
    "tweens": """
        class Game(fl.Object):
            glow: float = 0.0
            def on_start(self):
                self.tween(x=9, seconds=1.2, easing="in_out_sine").then(self.back)
                self.tween(glow=1, seconds=0.3, yoyo=True, loop=True, easing=lambda t: t * t)
                self.tween(x=-1, delay=1.4, seconds=2)
                self.scene.add(fl.Mesh(tween={"position": (5, 0, 0), "seconds": 0.7, "yoyo": True}))
                self.scene.add(fl.Mesh(tween={"scale": 3, "seconds": 0.1, "yoyo": True}))
                self.set(fl.Alarm(0.22, loop=True))
            def back(self):
                self.tween(z=4, seconds=0.5)
            def on_alarm(self):
                self.y += 1 + self.glow
    """,
    "coroutines": """
        class Game(fl.Object):
            opening = False
            async def on_start(self):
                self.start_task(self.count())
                self.every(0.2, self.open)
                for number, (kind, many) in enumerate([("Rat", 2), ("Rat", 2), ("Ogre", 3)]):
                    for _ in range(many):
                        self.scene.add(fl.Object(name=kind, x=number))
                        self.z += await self.rest(0.21)
                else:
                    await fl.until(lambda: self.y > 60)
                    self.name = "Done"
            async def rest(self, seconds):
                try:
                    await fl.wait(seconds)
                finally:
                    self.rotate(y=1)
                return 2
            async def count(self):
                total = 0
                while True:
                    match total % 2:
                        case 0:
                            await fl.next_frame()
                        case _:
                            total and await fl.wait(0.03)
                    total += 1
                    self.y = total * 2
            async def open(self):
                if self.opening:
                    return
                self.opening = True
                door = self.scene.find("Door")
                await door.tween(y=door.y + 3, seconds=0.7)
                self.opening = False
            async def on_update(self, dt):
                self.x += 1
                await self.event("alarm") if self.get(fl.Alarm) else await fl.wait(0.33)
                self.set(fl.Alarm(0.1, loop=True))
    """,
    "what on_start found is gone": """
        class Game(fl.Object):
            target: fl.Object | None = None
            def on_start(self):
                self.knob = self.scene.find("Knob")
                self.target = self.scene.find("Coin")
                self.first = self.scene.find("Door").children[0]
                self.scene.input.bind("dash", "q")
                self.after(0.2, self.scene.find("Door").destroy)
                self.after(0.3, self.target.destroy)
            def on_update(self, dt):
                self.x += self.knob.alive + self.target.alive + self.scene.input.down("dash")
    """,
    "parts of prefabs": """
        class Game(fl.Object):
            def on_start(self):
                self.dock = self.scene.add(fl.Object(name="Second", prefab="dock.prefab.yaml"))
                self.raft = self.dock.find("Raft")
                self.after(0.1, self.scene.find("Coin").destroy)
                self.after(0.2, self.board)
            def board(self):
                self.scene.find("Door").parent = self.raft
                self.dock.find("Coin").parent = self
                self.scene.add(fl.Object(name="Flag"), self.dock)
            def on_update(self, dt):
                self.raft.x += 1
    """,
    "events": """
        RUNG = fl.Event()
        class Game(fl.Object):
            def on_start(self):
                self.hurt = fl.Event()
                self.listen(RUNG, self.ring)
                self.scene.events.update.add(self.early)
                self.every(0.1, RUNG)
                self.after(0.2, self.change)
            def change(self):
                self.scene.events.update.remove(self.early)
                self.scene.events.update.add(lambda dt: self.hurt(2), "pain")
                self.hurt.add(lambda much: self.translate(z=much))
                self.after(1, lambda: self.scene.events.update.remove("pain"))
            def early(self, dt):
                self.x += 1
            def ring(self):
                self.y += 1
    """,
    "variables": """
        score, bag, ALL, TABLE = 0, [], [], [1, 2]
        class Game(fl.Object):
            made = 0
            def on_start(self):
                Game.made += 1
                ALL.append(self)
                self.scene.level = 1
                self.table = TABLE
            def on_update(self, dt):
                global score
                score += 1
                bag.append(score)
                self.scene.level += 1
                ALL[0].position = score + len(ALL), sum(bag) + self.scene.level, Game.made
                assert self.table is TABLE
    """,
    "data": """
        class Mood(enum.Enum):
            CALM, WILD = range(2)
        @dataclasses.dataclass(frozen=True, slots=True)
        class Key:
            number: int
        class Room:
            def __init__(self, before):
                self.before, self.visits, self.lock = before, 0, (n for n in ())
        Pair = collections.namedtuple("Pair", "a b")
        class Game(fl.Object):
            def on_start(self):
                self.mood, self.recent = Mood.CALM, collections.deque(maxlen=3)
                self.seen = collections.defaultdict(list)
                self.grid, self.chance = np.zeros((2, 2)), random.Random(1)
                self.rng, self.room = np.random.default_rng(1), Room(None)
                self.room.before = self.same = self.room
                self.crowd = self.scene.spawn(fl.Mesh(), np.zeros((4, 3)))
                self.after(0.1, self.crowd[1].destroy)
                self.chain = None
                for n in range(3000):
                    self.chain = [Key(n), Key(self.chain)][1]
            def on_update(self, dt):
                self.mood = Mood(1 - self.mood.value)
                self.recent.append(Pair(self.chance.random(), fl.Vec3(self.rng.random(), 0, 1.0)))
                self.seen[Key(self.mood.value)].append({self, 1.0, b"x"})
                self.grid += 1
                self.room.before.visits += 1
                self.crowd.positions += (1, 0, 0)
                self.x = sum(a + b.x for a, b in self.recent) + self.grid.sum() + self.same.visits
                self.name = f"{self.mood} {len(self.seen[Key(0)])} {list(self.room.lock)}"
    """,
    "a picture that a start gave to the file's entities": """
        from footlight.scene.components import MeshComponent
        class Game(fl.Object):
            def on_start(self):
                self.image = fl.Image.from_array(np.zeros((2, 2), np.uint8))
                self.painted = self, self.scene.find("Door")
                for entity in self.painted:
                    entity.set(MeshComponent(material=fl.Material(texture=self.image)))
            def on_update(self, dt):
                for entity in self.painted:
                    entity.x += 1
                    assert entity.get(MeshComponent).material.texture is self.image
    """,
    "assets made in memory": """
        class Game(fl.Object):
            def on_start(self):
                self.image = fl.Image.from_array(np.zeros((2, 2), np.uint8))
                self.data = fl.MeshData([(0, 0, 0), (1, 0, 0), (0, 1, 0)])
                material = fl.Material(texture=self.image)
                self.meshes = [self.scene.add(fl.Mesh(self.data, material=material)) for _ in "ab"]
            def on_update(self, dt):
                self.data.positions = self.data.positions + 1
                self.x = sum(mesh.source.positions.sum() for mesh in self.meshes)
                assert self.meshes[1].material.texture is self.image
    """,
}


def project(code):
    return {"main.scene.yaml": LEVEL, "dock.prefab.yaml": DOCK, "game.py": HEAD + dedent(code)}


def seen(game):
    """Return all that can be seen of a game."""
    assert game.diagnostics == []
    return [
        (e.id, e.name, type(e).__name__, e.parent and e.parent.id, *map(rounded, transform(e)))
        for e in game.scene
    ], round(game.scene.time, 6)


def transform(entity):
    return [*entity.position, *entity.rotation, *entity.scale] if hasattr(entity, "x") else []


def rounded(number):
    return round(number, 4)


@pytest.mark.parametrize("name", GAMES)
def test_it_goes_on_the_same_in_this_engine_and_in_another(start, name):
    kept, loaded = start(project(GAMES[name])), start()
    for frames in 0, 1, 29, 17, 43, 30:
        save_and_load(loaded)
        fresh = start(scene=SLOT)
        assert seen(loaded) == seen(fresh) == seen(kept)
        for game in kept, loaded, fresh:
            game.step(frames)
        assert seen(loaded) == seen(fresh) == seen(kept)


@settings(max_examples=15)
@given(
    st.sampled_from(["timers and closures", "tweens", "coroutines", "what on_start made"]),
    st.lists(st.tuples(st.floats(0.001, 0.2), st.booleans()), min_size=5, max_size=25),
)
def test_it_goes_on_the_same_in_uneven_frames(tmp_path_factory, name, frames):
    folder = write(tmp_path_factory.mktemp("game"), project(GAMES[name]))
    with fl.Engine(folder) as kept, fl.Engine(folder) as loaded:
        for seconds, saving in frames:
            if saving:
                save_and_load(loaded)
            kept.advance(seconds)
            loaded.advance(seconds)
            assert seen(loaded) == seen(kept)


def test_loading_goes_back(start):
    game = start(project(GAMES["variables"]))
    game.step(5)
    game.scene.save(SLOT)
    game.step(10)
    expected = seen(game)
    game.load(SLOT)
    game.step(10)
    assert seen(game) == expected


@pytest.mark.parametrize(
    "saving",
    [
        "async def on_start(self):\n  for n in range(3):\n   self.x += n + 1\n"
        "   if n == 1: self.scene.save('slot.scene.yaml')\n   self.y += 1\n   await fl.wait(0.1)",
        "async def on_start(self):\n  await fl.wait(0.1)\n  self.x += 6\n  await self.keep()\n"
        "  self.y += 2\n async def keep(self):\n  self.scene.save('slot.scene.yaml')\n  self.y += 1",
        "def on_start(self):\n  self.x = 6\n  self.scene.save('slot.scene.yaml')\n  self.y += 3",
        "def on_start(self):\n  self.tween(x=6, y=3, seconds=0.3)\n"
        "  self.after(0.1, lambda: self.scene.save('slot.scene.yaml'))",
    ],
    ids=["a task", "a task within a task", "on_start", "a timer"],
)
def test_a_game_that_saves_itself_goes_on_from_there(start, saving):
    start(project(f"class Game(fl.Object):\n {saving}")).step(30)
    game = start(scene=SLOT)
    before = (game.root / SLOT).read_text("utf-8")
    game.step(30)
    assert (game.scene.find("Game").position, faults(game)) == ((6, 3, 0), [])
    assert (game.root / SLOT).read_text("utf-8") == before


def test_a_timer_keeps_its_time_when_saved_from_on_update(start):
    code = """
        class Game(fl.Object):
            def on_start(self):
                self.after(0.5, lambda: setattr(self, "x", self.scene.time))
            def on_update(self, dt):
                if self.scene.input.pressed("f5"):
                    self.scene.save("slot.scene.yaml")
    """
    game = start(project(code))
    game.input.tap("f5")
    game.step(9)
    game.load(SLOT)
    game.step(60)
    assert game.scene.find("Game").x == pytest.approx(0.5)


def test_a_button_made_in_play_still_works(start):
    code = """
        class Game(fl.Object):
            def on_key_down(self, key):
                self.scene.add(fl.Button("Go", name="Go", on_click=lambda: self.translate(x=1)))
    """
    game = start(project(code))
    game.input.tap("p")
    game.step()
    scene = save_and_load(game)
    game.input.click(*scene.find("Go").rect.center)
    game.step(2)
    assert scene.find("Game").x == 1


def test_lua_goes_on_though_what_it_found_is_gone(start):
    lua = """
        local Clock = {}
        function Clock:init()
            self.knob = Object(self.scene, self.scene:findEntity("Knob"))
            self.home = self.knob.position
            self.hand = Object(self.scene)
            self.ticks = 0
            RegisterEngineEvent(self, "onUpdate")
        end
        function Clock:onUpdate()
            self.ticks = self.ticks + 1
            self.hand.position = Vector3(self.ticks, 0, 0)
        end
        return Clock
    """
    level = "entities: [{name: Knob, transform: {}}, {scripts: [clock.lua]}]"
    game = start({"main.scene.yaml": level, "clock.lua": lua})
    game.step(5)
    game.scene.find("Knob").destroy()
    for _ in range(2):
        scene = save_and_load(game)
        game.step(5)
    assert [entity.x for entity in scene.find_all(fl.Object)] == [15]


def test_a_programs_own_classes_and_scene_are_saved(tmp_path):
    heard = []

    class Level(fl.Scene):
        pass

    class Bell(fl.Object):
        def on_start(self):
            self.every(0.1, lambda: heard.append(self.scene.time))

    scene = Level()
    scene.add(Bell(name="Bell"))
    with fl.Engine(scene, root=tmp_path, on_diagnostic=None) as game:
        game.step(9)
        game.scene.save(SLOT)
        game.load(SLOT)
        game.step(9)
        assert type(game.scene.find("Bell")) is Bell
    assert heard == pytest.approx([0.1, 0.2, 0.3])


def test_what_cannot_be_saved_is_made_again_or_named(start):
    code = """
        class Game(fl.Object):
            def on_start(self):
                steps = (n for n in range(99))
                self.every(0.25, lambda: self.translate(x=1 + 0 * next(steps)))
            def on_key_down(self):
                self.lines = (n for n in ())
    """
    game = start(project(code))
    game.step(20)
    save_and_load(game)
    game.step(11)
    assert game.scene.find("Game").x == 2
    game.input.tap("a")
    game.step()
    game.scene.save(SLOT)
    game.load(SLOT)
    [fault] = game.diagnostics
    assert (fault.code, "lines" in fault.message) == ("not-restored", True)


def test_a_save_loads_after_the_game_has_changed(start):
    game = start(project(GAMES["timers and closures"]))
    game.step(30)
    game.scene.save(SLOT)
    later = "class Game(fl.Object):\n def on_start(self): self.new = 1"
    dock = "entities: [{name: Crab, scripts: [crab.py]}, {name: Raft, transform: {}}]"
    crab = "import footlight as fl\nclass Crab(fl.ScriptBase):\n def on_start(self): self.scene.add(fl.Object(name='Egg'))"
    game = start({**project(later), "dock.prefab.yaml": dock, "crab.py": crab}, SLOT)
    assert {code for _, _, code in faults(game)} == {"not-restored"}
    assert (game.scene.find("Game").new, game.scene.find("Game").x) == (1, 2)
    assert len(game.scene.find_all(fl.Object, "Egg")) == 1


@pytest.fixture(scope="module")
def saves(tmp_path_factory):
    folders = []
    for name in "coroutines", "timers and closures", "events", "tweens":
        folders.append(write(tmp_path_factory.mktemp("game"), project(GAMES[name])))
        with fl.Engine(folders[-1]) as game:
            game.step(30)
            game.scene.save(SLOT)
    return folders


@given(st.data(), st.sampled_from(["null", "-1", "7", "x", "[]", "{}", "{object: 0}", "[1, 2]"]))
def test_a_damaged_state_gives_diagnostics_only(saves, data, word):
    folder = data.draw(st.sampled_from(saves))
    text = (folder / SLOT).read_text("utf-8")
    values = [
        m
        for m in re.finditer(r"(?<=[:,] )[\w.-]+(?=[,}\]\n])", text)
        if m.start() > text.index("state:")
    ]
    place = data.draw(st.sampled_from(values))
    write(folder, {"bad.scene.yaml": text[: place.start()] + word + text[place.end() :]})
    with fl.Engine(folder / "bad.scene.yaml", on_diagnostic=None) as game:
        game.step(30)
        assert game.scene.time > 0
