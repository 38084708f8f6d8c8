import sys
import tempfile
import time
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from footlight.core.diagnostics import ContentError
from footlight.editor import commands, export_job
from footlight.editor.export_job import ExportJob
from footlight.editor.project_settings import SettingsDraft
from footlight.editor.tree import CommandError
from footlight.scene.input import DEFAULT_ACTIONS

from support import write

TOML = """\
# My game.
name   = 'Cave'  # Short.
odd = 1
modules = [
  "a.py",  # First.
  "b.py",  # Second.
]

[input]
# Quick.
dash = ["q"]  # Keyboard.
aim = {x = ["l", "-j"], y = ["i"]}
"""


def test_only_what_was_edited_changes(tmp_path):
    file = tmp_path / "footlight.toml"
    file.write_bytes(("\ufeff" + TOML).replace("\n", "\r\n").encode())
    draft = SettingsDraft(tmp_path)
    draft.set_setting("name", "Ann's \\ é")
    draft.set_setting("width", 99999)
    draft.set_setting("modules", ["b.py", "c.py"])
    draft.bind("dash", "pad_x")
    draft.bind("aim", "-k", "y")
    file.write_bytes(file.read_bytes().replace(b"odd = 1", b"odd = 2"))
    draft.file_edit().apply(None)
    expected = (
        TOML.replace("'Cave'", '"Ann\'s \\\\ é"')
        .replace("odd = 1", "odd = 2")
        .replace('  "a.py",  # First.\n', "")
        .replace("Second.\n]\n", 'Second.\n  "c.py",\n]\nwidth = 16384\n')
        .replace('["q"]', '["q", "pad_x"]')
        .replace('["i"]', '["i", "-k"]')
    )
    assert file.read_bytes().decode() == ("\ufeff" + expected).replace("\n", "\r\n")


LAYOUTS = [
    "",
    TOML,
    'name = "No line end"',
    'input = {dash = ["q"]}\n',
    'input.dash = ["q"]\ninput.aim.x = ["l"]\nname = "Dotted"\n',
    '[input.aim]\nx = ["l"]\n',
    '[input.aim]\nx = ["l"]\n[other]\nname = 1\n[input]\ndash = ["q"]\n',
]
ACTIONS = st.sampled_from(["dash", "aim", "jump", "two words", 'a."é'])
STEPS = st.one_of(
    st.tuples(st.just("bind"), ACTIONS, st.sampled_from(["q", "-q", "l"]), st.sampled_from("xy")),
    st.tuples(st.just("unbind"), ACTIONS, st.sampled_from(["q", "l", "i"]), st.sampled_from("xy")),
    st.tuples(st.just("remove_action"), ACTIONS),
    st.tuples(st.just("set_setting"), st.just("name"), st.text(max_size=4)),
    st.tuples(
        st.just("set_setting"), st.just("modules"), st.lists(st.sampled_from(["a.py", "b.py"]))
    ),
)


@pytest.mark.parametrize("text", LAYOUTS)
@settings(max_examples=25)
@given(steps=st.lists(STEPS, max_size=6))
def test_any_edits_of_any_layout_are_read_back(text, steps):
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "footlight.toml")).write_bytes(text.encode())
        draft = SettingsDraft(file.parent)
        for method, name, *arguments in steps:
            if "bind" in method and name not in draft.actions:
                draft.add_action(name)
            getattr(draft, method)(name, *arguments)
        draft.file_edit().apply(None)
        read = SettingsDraft(file.parent)
        assert (read.values, read.bindings) == (draft.values, draft.bindings)
        assert tomllib.loads(file.read_text("utf-8")).get("other") == tomllib.loads(text).get(
            "other"
        )


def test_a_built_in_action_is_extended_and_reset(editor):
    draft = SettingsDraft(editor.root)
    draft.bind("jump", "j")
    draft.save(editor)
    editor.play()
    assert editor.engine.input.actions["jump"].x == ("space", "pad_a", "j")
    draft.remove_action("jump")
    draft.save(editor)
    assert SettingsDraft(editor.root).actions == DEFAULT_ACTIONS


def test_what_the_game_would_refuse_is_refused(tmp_path):
    draft = SettingsDraft(tmp_path)
    for name, problem in ("jump", "already"), ("space", "name of a key"), ("", "name"):
        with pytest.raises(CommandError, match=problem):
            draft.add_action(name)
    with pytest.raises(CommandError, match="'space'"):
        draft.bind("jump", "spce")
    draft.set_setting("name", "x" * 16_000)
    with pytest.raises(CommandError, match="16,000"):
        draft.file_edit()
    (tmp_path / "footlight.toml").write_text("width = 1\nname = ")
    with pytest.raises(ContentError, match=r"footlight\.toml:\d"):
        draft.file_edit()


PLUGIN = """\
import footlight as fl
class Glow(fl.Component):
    key = "glow"
def setup(engine):
    engine.add_component(Glow)
"""


def test_settings_reach_the_editor_once_no_game_runs(opened, tmp_path):
    write(tmp_path, {"art/tri.obj": "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"})
    editor = opened({"glow.py": PLUGIN})
    id = commands.create(editor, "New", {"glow": {}, "mesh": "tri.obj"})
    editor.live.world.renderables.resolve()
    assert len(editor.diagnostics) == 2
    editor.play()
    before = (editor.root / "footlight.toml").read_bytes()
    draft = SettingsDraft(editor.root)
    draft.set_setting("modules", ["properties.py", "glow.py"])
    draft.set_setting("assets", ["../art"])
    draft.save(editor)
    editor.advance(0.1)
    editor.stop()
    editor.tick()
    editor.live.world.renderables.resolve()
    assert not list(editor.editing.report) and "glow" in editor.editing.components
    assert editor.selection == (id,) and editor.texts.locate("tri.obj").exists()
    editor.undo()
    assert (editor.root / "footlight.toml").read_bytes() == before
    assert "glow" not in editor.editing.components
    editor.undo()
    assert id not in editor.live


def test_a_failed_export_says_why(project):
    pytest.importorskip("PyInstaller")
    write(project, {"main.scene.yaml": "entities:\n- mesh: gône.obj\n"})
    (job := ExportJob(project, Path("-out"))).wait()
    assert job.state == "failed" and "main.scene.yaml:2" in job.log.lines[0]
    assert "gône.obj" in job.log.lines[0] and not (project / "-out").exists()


SLOW_EXPORT = """
import os, signal, subprocess, sys, tempfile
from footlight.cli.progress import Progress
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits none.
tempfile.mkdtemp(prefix=".export-" + os.environ["FOOTLIGHT_JOB"], dir=sys.argv[1])
child = "print('started', flush=True); import time; time.sleep(600)"
Progress("Exporting", 3).advance("bundling", slow=True)
subprocess.run([sys.executable, "-c", child])
"""


def test_cancelling_ends_the_export_and_what_it_started(tmp_path, monkeypatch):
    monkeypatch.setattr(export_job, "COMMAND", (sys.executable, "-c", SLOW_EXPORT))
    job = ExportJob(tmp_path, Path("out"))
    while not job.log.lines and job.state == "running":
        time.sleep(0.02)
    assert (job.state, job.log.step, job.log.fraction) == ("running", "bundling", 0.25)
    job.cancel()
    job.wait()  # The child holds the pipe for as long as it lives.
    assert job.state == "cancelled" and not [*tmp_path.iterdir()]
