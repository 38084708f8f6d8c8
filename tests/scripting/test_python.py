import subprocess
import sys

import pytest

import footlight as fl

COUNTER = """
    import enum
    import footlight as fl

    class Mood(enum.Enum):
        CALM = 1

    class Counter(fl.Object):
        count: int = 0
        step: int = 1

        def on_start(self):
            print("start")
            self.mood = Mood.CALM
            self.every(1 / 60, self.tick)

        def tick(self):
            super().__repr__()
            print("old tick")

        def on_update(self, dt):
            self.count += self.step
            print("old", self.count, self.mood is Mood.CALM)
"""


def run(script, frames):
    scene = fl.Scene()
    scene.add(script)
    with fl.Engine(scene, on_diagnostic=None) as game:
        game.step(frames)
        return game


def test_async_handlers_wait_on_game_time():
    seen = []

    class Patient(fl.Object):
        async def on_start(self):
            for awaited in (
                lambda: fl.wait(0.5),
                fl.next_frame,
                lambda: fl.until(lambda: True),
                lambda: fl.until(lambda: self.scene.time > 0.99),
                lambda: self.tween(y=1, seconds=0.25),
            ):
                await awaited()
                seen.append(round(self.scene.time * 60))
            self.scene.input.tap("k")
            seen.append(await self.scene.events.key_down)

    assert not run(Patient(), 90).diagnostics
    assert seen == [30, 31, 31, 60, pytest.approx(75, abs=1), "k"]


def test_an_async_update_does_not_overlap_itself():
    seen = []

    class Gun(fl.Object):
        async def on_update(self):
            seen.append(round(self.scene.time * 60))
            await fl.wait(0.1)

    run(Gun(), 20)
    assert seen == [1, 8, 15]


def test_a_task_ends_with_its_entity_even_if_it_destroys_that_itself():
    seen = []

    class Brief(fl.Object):
        async def on_start(self):
            self.start_task(self.linger())
            await fl.next_frame()
            self.destroy()
            await fl.next_frame()
            seen.append("went on")

        async def linger(self):
            try:
                await fl.wait(9)
            finally:
                seen.append("cleaned up")

    assert not run(Brief(), 5).diagnostics
    assert seen == ["cleaned up"]


def test_awaiting_something_foreign_says_what_to_await(project):
    project.write(
        "s.py",
        """
        import asyncio
        import footlight as fl

        class S(fl.ScriptBase):
            async def on_start(self):
                await asyncio.sleep(0)
        """,
    )
    [fault] = project.start({"scripts": ["s.py"]}).diagnostics
    assert str(fault.where) == "s.py:6"
    assert "fl.wait" in fault.message


def test_a_traceback_has_only_the_users_frames_and_comes_once(project):
    project.write(
        "s.py",
        """
        import footlight as fl

        class S(fl.Object):
            def on_update(self, dt):
                self.seek()

            def seek(self):
                self.scene.find("Nobody")
        """,
    )
    project.start({"scripts": ["s.py"]}).step(3)
    [fault] = project.heard
    assert (str(fault.where), fault.message.splitlines()[1:]) == (
        "s.py:8",
        ["  called from s.py:5"],
    )


def test_a_reload_keeps_the_object_and_its_fields(project):
    project.write("c.py", COUNTER)
    game = project.start({"name": "C", "scripts": ["c.py"]})
    counter = game.scene.find("C")
    game.step()
    project.edit("c.py", '"old', '"new')
    project.edit("c.py", "step: int = 1", "step: int = 10\n    extra: str = 'x'")
    game.reload()
    game.step()
    assert project.printed() == ["start", "old 1 True", "old tick", "new 11 True", "new tick"]
    assert game.scene.find("C") is counter
    assert (project.saved(game), game.diagnostics) == (
        [{"count": 11, "step": 10, "extra": "x"}],
        [],
    )


def test_an_edited_on_start_runs_again_without_doubling_its_timers(project):
    project.write("c.py", COUNTER)
    game = project.start({"scripts": ["c.py"]})
    project.edit("c.py", '"start"', '"again"')
    project.edit("c.py", "def on_update", "def on_post_update")
    game.reload()
    game.step()
    assert project.printed() == ["start", "again", "old tick", "old 1 True"]


def test_a_renamed_field_keeps_its_value(project):
    project.write("c.py", "import footlight as fl\nclass C(fl.Object):\n  power: int = 1")
    game = project.start({"name": "C", "scripts": ["c.py"]})
    game.scene.find("C").power = 5
    project.edit("c.py", "power: int", "might: Annotated[int, fl.Formerly('power')]")
    project.edit("c.py", "import", "from typing import Annotated\nimport")
    game.reload()
    assert project.saved(game) == [{"might": 5}]


@pytest.mark.parametrize("damage", ["class Counter(:", "Mood = 1 / 0\nclass Counter(fl.Object):"])
def test_a_broken_edit_keeps_the_old_code_until_it_is_mended(project, damage):
    project.write("c.py", COUNTER)
    game = project.start({"scripts": ["c.py"]})
    project.edit("c.py", "class Counter(fl.Object):", damage)
    game.reload()
    game.step()
    assert project.places(game) == ["c.py:7"]
    project.write("c.py", COUNTER)
    game.reload()
    assert (project.printed(), game.diagnostics) == (["start", "old 1 True", "old tick"], [])


def test_an_edit_reaches_the_files_that_import_it(project):
    project.write("tuning.py", "WORD = 'old'")
    project.write(
        "s.py",
        """
        import footlight as fl
        from tuning import WORD

        class S(fl.ScriptBase):
            def on_update(self):
                print(WORD)
        """,
    )
    game = project.start({"scripts": ["s.py"]})
    project.write("tuning.py", "WORD = 'new'")
    game.reload()
    game.step()
    assert project.printed() == ["new"]


def test_custom_properties_move_to_their_reloaded_class(project):
    project.write(
        "s.py",
        """
        import footlight as fl

        class Glow(fl.Property, id="glow"):
            power: float = 1.0

        class S(fl.Object):
            def on_update(self):
                print(self.properties.get(Glow).pack())
        """,
    )
    game = project.start({"scripts": ["s.py"], "properties": {"glow": {"power": 3}}})
    project.edit("s.py", "= 1.0", "= 1.0\n    size: int = 2")
    game.reload()
    game.step()
    assert (project.printed(), game.diagnostics) == (["{'power': 3.0, 'size': 2}"], [])


def test_the_main_programs_classes_reload_without_building_the_scene_again(project):
    project.write(
        "game.py",
        """
        import pathlib
        import footlight as fl

        WORD = "old"
        built = []

        class Coin(fl.Mesh):
            count: int = 0
            color = "red"

            def on_update(self, dt):
                self.count += 1
                print(WORD, self.count, isinstance(self, Coin), self.color.r)

        scene = fl.Scene()
        built.append(scene.add(Coin()))
        with fl.Engine(scene) as game:
            game.step()
            me = pathlib.Path(__file__)
            text = me.read_text().replace("old", "new", 1).replace("+= 1", "+= 5", 1)
            me.write_text(text.replace('"red"', '"blue"', 1))
            game.reload()
            game.step()
            print(len(built), len(scene))
            me.write_text(me.read_text().replace("add(Coin())", "add(Coin(x=1))", 1))
            game.reload()
        """,
    )
    done = subprocess.run(
        [sys.executable, "game.py"], cwd=project.root, capture_output=True, text=True
    )
    assert done.stdout.splitlines() == ["old 1 True 1.0", "new 6 True 0.0", "1 1"]
    assert [line.split(":")[:3] for line in done.stderr.splitlines()] == [
        ["game.py", "16", " warning"],
        ["  fix", " restart to see this edit"],
    ]


def test_references_that_lead_nowhere_are_saved_and_heal(project):
    project.write(
        "s.py",
        """
        import footlight as fl

        class Door(fl.ScriptBase):
            pass

        class Lever(fl.Object):
            door: Door | None = None
            lamps: list[fl.Object] = []
        """,
    )
    given = {"door": {"entity": 2}, "lamps": [{"entity": 99}, {"entity": 2}]}
    entry = {"path": "s.py", "class": "Lever", "properties": given}
    game = project.start({"name": "Lever", "scripts": [entry]}, {"name": "Door"})
    lever, door = game.scene.find("Lever"), game.scene.find("Door")
    assert (lever.door, lever.lamps, len(game.diagnostics)) == (None, [None, door], 2)
    assert project.saved(game) == [given]
    door.attach({"path": "s.py", "class": "Door"})
    assert (lever.door.entity, len(game.diagnostics)) == (door, 1)
    lever.lamps.pop(0)
    assert project.saved(game)[0]["lamps"] == [{"entity": 2}]


def test_a_second_engine_makes_its_own_scripts_with_the_same_fields(project):
    project.write(
        "s.py",
        """
        import footlight as fl
        starts = []

        class S(fl.Object):
            runs: int = 0

            def on_start(self):
                self.runs += 1
                starts.append(self)
                print(self.runs, len(starts), self.scene.find("S") is self)
        """,
    )
    project.scene({"name": "S", "scripts": ["s.py"]})
    scene = fl.Scene.load(project.root / "main.scene.yaml")
    for _ in range(2):
        fl.Engine(scene).close()
    assert project.printed() == ["1 1 True", "2 1 True"]


def test_disabling_an_entry_in_the_file_stops_its_handlers_and_timers(project):
    project.write("c.py", COUNTER)
    game = project.start({"name": "C", "scripts": [{"path": "c.py", "enabled": True}]})
    project.edit("main.scene.yaml", "enabled: true", "enabled: false")
    game.reload()
    game.step(2)
    assert (project.printed(), type(game.scene.find("C"))) == (["start"], fl.Object)


def test_mending_a_path_or_creating_the_file_withdraws_the_fault(project):
    project.write("c.py", COUNTER)
    game = project.start({"scripts": ["typo.py"]}, {"scripts": ["late.py"]})
    assert len(game.diagnostics) == 2
    project.edit("main.scene.yaml", "typo.py", "c.py")
    project.write("late.py", COUNTER)
    game.reload()
    assert (project.printed(), game.diagnostics) == (["start", "start"], [])


def test_a_reference_cannot_hide_a_field_of_the_base_class():
    class Chase(fl.Camera):
        target: fl.Object | None = None

    with pytest.raises(TypeError, match="another name"):
        Chase()


def test_what_a_script_listens_to_ends_with_it():
    heard = []

    class Ear(fl.Object):
        def on_start(self):
            self.listen(self.scene.find("Bell").event("rung"), heard.append)

    scene = fl.Scene()
    bell, ear = scene.add(fl.Object(name="Bell")), scene.add(Ear())
    with fl.Engine(scene):
        bell.event("rung")(bell)
        ear.destroy()
        bell.event("rung")(None)
        assert (heard, len(bell.event("rung"))) == ([bell], 0)


@pytest.mark.parametrize(
    ("member", "line", "words"),
    [
        ("def on_start(self, extra): pass", 3, "'extra'"),
        ("def on_draw(self, extra): pass", 3, "'extra'"),
        ("async def on_update(self, dt, extra): pass", 3, "'extra'"),
        ("def on_start(self): self.after(0, lambda x: x)", 3, "no arguments"),
        ("def on_start(self): self.scene.events.draw.add(lambda x: x)", 3, "'x'"),
        ("def on_start(self): self.listen(self.scene.events.draw, lambda x: x)", 3, "'x'"),
        ("def on_start(self): self.tween(x=1, duration=1)", 3, "'seconds'"),
        ("def on_start(self): self.tween(x=1, ease='in_quad')", 3, "'easing'"),
        ("def on_start(self): yield", 2, "async def"),
        ("def __init__(self): pass", None, "super().__init__()"),
    ],
)
def test_a_mistake_is_explained_at_its_line(project, member, line, words):
    project.write("a.py", f"import footlight as fl\nclass A(fl.Object):\n    {member}")
    game = project.start({"scripts": ["a.py"]})
    game.step(2)
    [fault] = game.diagnostics
    assert words in fault.message
    assert str(fault.where) == f"a.py:{line}" if line else fault.file == "main.scene.yaml"


def test_a_timer_runs_an_async_function():
    times = []

    async def later():
        await fl.wait(0.5)
        times.append(scene.time)

    scene = fl.Scene()
    scene.after(0.25, later)
    with fl.Engine(scene) as game:
        game.step(60)
    assert times == [pytest.approx(0.75)]


SCORER = """
    import footlight as fl

    score = 0

    class Scorer(fl.Object):
        def on_update(self):
            global score
            score += 1
            print("old", score)
"""


def test_a_reload_keeps_a_global_unless_its_start_was_edited(project):
    project.write("a.py", SCORER)
    game = project.start({"scripts": ["a.py"]})
    for old, new in (("", ""), ("old", "new"), ("score = 0", "score = 50")):
        project.edit("a.py", old, new)
        game.reload()
        game.step()
    assert project.printed() == ["old 1", "new 2", "new 51"]


def test_a_renamed_class_is_followed_or_missed(project):
    project.write("a.py", SCORER)
    game = project.start({"scripts": ["a.py"]}, {"scripts": [{"path": "a.py", "class": "Scorer"}]})
    project.edit("a.py", "Scorer", "Scorers")
    project.edit("a.py", "old", "new")
    game.reload()
    assert [fault.fix for fault in game.diagnostics] == ["did you mean 'Scorers'?"]
    game.step()
    project.edit("a.py", "Scorers", "Scorer")
    project.edit("a.py", "on_update", "on_draw")
    project.edit("a.py", "new", "drawn")
    game.reload()
    game.step()
    assert (project.printed(), game.diagnostics) == (["new 1", "new 2", "drawn 3", "drawn 4"], [])


def test_a_value_that_its_field_cannot_save_outlasts_a_reload(project):
    project.write("c.py", "import footlight as fl\nclass C(fl.Object):\n  lives: int = 1")
    game = project.start({"name": "C", "scripts": ["c.py"]})
    game.scene.find("C").lives = 2.5
    project.edit("c.py", "= 1", "= 3")
    game.reload()
    assert (game.scene.find("C").lives, game.diagnostics) == (2.5, [])


def test_what_the_old_on_start_made_goes_when_the_new_one_runs(project):
    project.write(
        "a.py",
        """
        import footlight as fl

        class Board(fl.Object):
            def on_start(self):
                self.parent = self.scene.add(fl.Object(name="Old pivot"))
                self.scene.add(fl.Mesh(name="Old tile"), self)
        """,
    )
    game = project.start({"name": "Board", "scripts": ["a.py"]})
    game.scene.add(fl.Object(name="Later"))
    project.edit("a.py", "Old", "New")
    game.reload()
    assert [it.name for it in game.scene] == ["Later", "New pivot", "Board", "New tile"]


@pytest.mark.parametrize(
    ("members", "entity", "fix"),
    [
        ("def update(self, dt): pass", {}, "on_update"),
        ("def update(self): pass\n    def on_draw(self): self.update()", {}, None),
        ("def on_ready(self): pass", {}, "on_start"),
        ("def on_trigger_enter(self): pass", {}, "body="),
        ("def on_trigger_enter(self): pass", {"body2d": "trigger"}, None),
        ("def on_click(self): pass", {"mesh": {}}, None),
        ("def on_click(self): pass", {"button": "Go"}, None),
    ],
)
def test_a_handler_that_nothing_will_call_gets_a_warning(project, members, entity, fix):
    project.write("a.py", f"import footlight as fl\nclass A(fl.Object):\n    {members}")
    game = project.start(*[{"scripts": ["a.py"], **entity}] * 2)
    game.step()
    found = [(f.severity, str(f.where), fix in f.fix) for f in game.diagnostics]
    assert found == [("warning", "a.py:3", True)] * bool(fix)
