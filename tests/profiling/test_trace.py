"""Traces, checked against the rules of the trace-event format."""

import errno
import json
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner

import footlight as fl
from footlight.cli import footlight
from footlight.profiling.trace import TraceWriter

from support import flat_scene, needs_signals, quad, write

REQUIRED = {
    "M": {"pid", "name", "args"},
    "X": {"pid", "tid", "ts", "dur", "cat", "name"},
    "C": {"pid", "ts", "name", "args"},
    **{phase: {"pid", "ts", "cat", "name", "id"} for phase in "be"},
}


def read(path):
    """Return a trace's events. Each complete one must nest, and is given its `parents`."""
    events, stacks = json.loads(path.read_text("utf-8")), {}
    for event in events:
        assert REQUIRED[event["ph"]] <= event.keys()
    for event in sorted((e for e in events if e["ph"] == "X"), key=lambda e: e["ts"]):
        stack, event["end"] = stacks.setdefault(event["tid"], []), event["ts"] + event["dur"]
        while stack and stack[-1]["end"] <= event["ts"]:
            stack.pop()
        assert event["dur"] >= 0 and (not stack or event["end"] <= stack[-1]["end"])
        event["parents"] = [outer["name"] for outer in stack]
        stack.append(event)
    begun, ended = ([e["id"] for e in events if e["ph"] == phase] for phase in "be")
    assert begun == ended and len(set(begun)) == len(begun)
    return events


def named(events, name):
    return [event for event in events if event["name"] == name]


def test_spans_have_their_times_and_places(clock, tmp_path):
    class Mover(fl.Object):
        def on_fixed_update(self, dt):
            clock.spend(1)
            with self.scene.profile.span('say "ä"\n'):
                clock.spend(2)

    class Brief(fl.Object):
        def on_update(self, dt):
            clock.spend(0.01)

    scene = fl.Scene()
    scene.add(Mover())
    scene.add(Brief())
    with fl.Engine(scene) as game, game.scene.profile.trace(path := tmp_path / "t.json"):
        game.step(2)
    events = read(path)
    assert [(e["ts"], e["dur"]) for e in named(events, "frame")] == [(0, 3010), (3010, 3010)]
    assert [(e["ts"], e["dur"], e["parents"]) for e in named(events, "Mover")] == [
        (start, 3000, ["frame", "update", "fixed step"]) for start in (0, 3010)
    ]
    assert [e["ts"] for e in named(events, 'say "ä"\n')] == [1000, 3000, 4010, 6010]
    assert named(events, "Brief") == []
    assert named(events, "frame")[1]["args"]["scripts_ms"] == {"Mover": 3, "Brief": 0.01}
    assert [e["args"] for e in named(events, "entities")] == [{"count": 2}]


def test_real_frames_nest_and_the_gpu_has_a_track(tmp_path):
    with fl.Engine(flat_scene(quad())) as game, game.scene.profile.trace(tmp_path / "t.json"):
        for seconds in 0.01, 0.05, 0, 0.02:
            game.advance(seconds)
            game.draw(256, 256)
    spans = [event for event in read(tmp_path / "t.json") if event["ph"] == "X"]
    assert {tuple(e["parents"]) for e in spans if e["cat"] == "passes"} == {("frame", "draw")}
    assert {(e["tid"], len(e["parents"])) for e in spans if e["cat"] == "gpu"} == {(2, 0)}


ENDING = """
    import os, signal
    import footlight as fl
    class Ending(fl.ScriptBase):
        def on_update(self, dt):
            if self.scene.world.runtime.frame == 5:
                os.kill(os.getpid(), {})
"""


@needs_signals
@pytest.mark.parametrize(("name", "frames"), [("SIGKILL", 5), ("SIGINT", 6)])
def test_a_run_that_is_killed_or_interrupted_leaves_a_whole_trace(tmp_path, name, frames):
    script = ENDING.format(int(getattr(signal, name)))
    write(tmp_path, {"main.scene.yaml": "entities: [{scripts: [ending.py]}]", "ending.py": script})
    command = [sys.executable, "-m", "footlight", "run", "--headless", "--frames=99", "--profile"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.returncode != 0 and "Traceback" not in done.stderr
    numbers = [e["args"]["number"] for e in named(read(tmp_path / "trace.json"), "frame")]
    assert numbers == list(range(frames))


def test_on_a_full_disk_the_game_goes_on_and_the_trace_stays_whole(tmp_path, monkeypatch):
    write_all = TraceWriter._write

    def limited(writer, data):
        room = 3000 - writer._length
        write_all(writer, data[:room])
        if len(data) > room:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(TraceWriter, "_write", limited)
    frames, scene = [], fl.Scene()
    scene.events.update.add(frames.append)
    with pytest.raises(OSError, match="cut short: No space"):
        fl.run(scene, headless=True, frames=99, profile=tmp_path / "t.json")
    assert 0 < len(named(read(tmp_path / "t.json"), "frame")) < len(frames) == 99


def test_a_trace_replaces_only_a_trace(tmp_path, monkeypatch):
    files = {"main.scene.yaml": "entities: []", "data.json": "[1]", "empty.py": ""}
    monkeypatch.chdir(write(tmp_path, files))

    def run(*words):
        return CliRunner().invoke(footlight, ["run", "--headless", "--frames=2", *words])

    for name in (*files, "DATA.json"):
        refused = run("--profile", name)
        assert refused.exit_code == 2 and "not a trace" in refused.output
    assert "no such folder" in run("--profile", "a/b.json").exception.strerror
    assert "for the recording" in run("--profile", "a.json", "--record", "a.json").output
    assert {
        path.name: path.read_text("utf-8") for path in tmp_path.glob("*.*") if path.is_file()
    } == files
    for _ in range(2):
        assert run("--profile", "a.json").exit_code == 0
        assert len(named(read(tmp_path / "a.json"), "frame")) == 2
