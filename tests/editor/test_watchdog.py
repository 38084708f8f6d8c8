"""A script in an endless loop is stopped at its line, and the editor goes on."""

import sys
import textwrap

import pytest

from footlight.editor import commands, watchdog
from footlight.editor.session import Editor
from footlight.scripting.lua import state

from support import write

HEAD = "import contextlib, time, footlight as fl\n"
CLASS = "class Spin(fl.Object):\n    degrees_per_second: float = 0\n"
LOOPS = {
    "plain": "while True: pass  # loop",
    "long": "while True:  # loop\n" + " x = 1  # loop\n" * 300,
    "recursive": "f = lambda n: n and f(n - 1) + f(n - 1)  # loop\nf(99)",
    "in the engine": "while True: fl.Scene()  # loop",
    "except Exception": "while True:  # loop\n try: time.sleep(0)  # loop\n except Exception: pass",
    "bare excepts": textwrap.dedent("""\
        while True:
         try:
          while True:
           with contextlib.suppress(BaseException):
            try:
             while True: pass  # loop
            except: continue
         except: pass
         finally: continue"""),
    "in a helper": "def spin():\n while True: pass  # loop\nwhile True:\n try: spin()\n except: pass",
}
PLACES = {
    "on_update": (CLASS + "    def on_update(self, dt):\n", 8),
    "on_start": (CLASS + "    def on_start(self):\n", 8),
    "task": (CLASS + "    async def on_start(self):\n        await self.scene.events.update\n", 8),
    "top level": (CLASS, 0),
}


def source(place, loop):
    head, indent = PLACES[place]
    return HEAD + head + textwrap.indent(loop, " " * indent) + "\n"


@pytest.fixture
def watched(project, monkeypatch):
    """Opens the project with a user who stops every stalled script, or answers as told."""
    monkeypatch.setattr(watchdog, "STALL_SECONDS", 0.0)
    monkeypatch.setattr(watchdog, "SAMPLE_SECONDS", 0.002)
    editors, trace = [], sys.gettrace()

    def open_it(files, on_stall=None):
        def stop_loops(stall):
            lines = (project / stall.where.file).read_text("utf-8").split("\n")
            if stop := "# loop" in lines[stall.where.line - 1]:
                open_it.stops += 1
            return stop

        editors.append(Editor(write(project, files), on_stall=on_stall or stop_loops))
        return editors[-1]

    open_it.stops = 0
    yield open_it
    editors[-1].close()
    assert sys.gettrace() is trace


def assert_stopped_at_the_loop(editor, name):
    [fault] = [fault for fault in editor.diagnostics if fault.code == "limit"]
    assert fault.file == name and "was stopped" in fault.message
    assert " loop" in (editor.root / name).read_text("utf-8").split("\n")[fault.line - 1]


@pytest.mark.parametrize(
    ("place", "loop"),
    [
        *(("on_update", loop) for loop in LOOPS),
        *((place, "bare excepts") for place in [*PLACES][1:]),
    ],
)
@pytest.mark.filterwarnings("ignore:'continue' in a 'finally' block")  # From Python 3.14.
def test_python_is_stopped_and_plays_again_once_mended(watched, place, loop):
    editor = watched({"scripts/spin.py": source(place, LOOPS[loop])})
    commands.rename(editor, 3, "Floor")
    editor.step()
    editor.advance(0)
    assert editor.game is None and editor.tree.name(3) == "Floor"
    assert_stopped_at_the_loop(editor, "scripts/spin.py")
    write(editor.root, {"scripts/spin.py": source(place, "pass")})
    editor.reload()
    editor.step()
    assert editor.game is not None and not editor.diagnostics


def test_a_stopped_script_cleans_up(watched):
    loop = "try:\n while True: pass  # loop\nfinally: print('tidy')"
    editor = watched({"scripts/spin.py": source("on_start", loop)})
    editor.play()
    assert list(editor.output.lines) == [("tidy", 3)] and sys.exception() is None


def test_the_user_is_asked_once_for_a_thousand_entities(watched):
    scene = "entities:\n" + "- {transform: {}, scripts: [{path: scripts/spin.py}]}\n" * 1000
    files = {"scripts/spin.py": source("on_update", LOOPS["plain"]), "main.scene.yaml": scene}
    watched(files).step()
    assert watched.stops == 1


@pytest.mark.parametrize("head", ["", "def setup(engine): "])
def test_a_module_that_loops_as_the_project_opens_is_asked_about_once(watched, head):
    editor = watched({"properties.py": f"{head.strip()}\n{' ' * bool(head)}{LOOPS['plain']}\n"})
    for _ in range(2):
        editor.tick()
        write(editor.root, {"other.txt": "Saved."})
        editor.reload()
    assert watched.stops == 1
    assert_stopped_at_the_loop(editor, "properties.py")


def test_a_slow_script_goes_on_while_the_user_waits(watched):
    asked = []
    slow = "while self.scene.input.clipboard != 'go': pass\nprint('loaded')"

    def wait(stall):
        if editor and editor.game and stall.where.file == "scripts/spin.py":
            asked.append(stall.seconds)
            editor.engine.input.clipboard = "go" * (len(asked) >= 3)
        return False

    editor = None
    editor = watched({"scripts/spin.py": source("on_update", slow)}, wait)
    editor.step()
    assert len(asked) >= 3 and asked == sorted(asked) and not editor.diagnostics
    assert list(editor.output.lines) == [("loaded", 3)]


LUA_LOOP = "while true do pcall(function() while true do end end) end -- loop"
LUA = {
    "init": f"function T:init()\n{LUA_LOOP}\nend",
    "update": f"function T:init() RegisterEngineEvent(self, 'onUpdate') end\nfunction T:onUpdate()\n{LUA_LOOP}\nend",
    "coroutine": f"function T:init() coroutine.wrap(function()\n{LUA_LOOP}\nend)() end",
    "top level": LUA_LOOP,
}


@pytest.mark.parametrize("place", LUA)
def test_lua_is_stopped_by_its_time_limit(watched, monkeypatch, place):
    monkeypatch.setattr(state, "MAX_SECONDS", 0.05)
    scene = "entities: [{transform: {}, scripts: [{path: loop.lua}]}]"
    editor = watched(
        {"loop.lua": f"local T = {{}}\n{LUA[place]}\nreturn T", "main.scene.yaml": scene}
    )
    editor.step()
    editor.stop()
    assert_stopped_at_the_loop(editor, "loop.lua")
    monkeypatch.setattr(state, "MAX_SECONDS", 4)
    editor.reload()
    assert all("0.05 s" in fault.message for fault in editor.diagnostics), "it has run again"
    write(editor.root, {"loop.lua": "return {}"})
    editor.reload()
    editor.step()
    assert not editor.diagnostics
