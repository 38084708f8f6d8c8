import json
import os

import numpy as np
import pytest
from PIL import Image

from support import LINUX, footlight, write

DICE = """
    import random
    import footlight as fl
    class Dice(fl.ScriptBase):
        def on_update(self, dt):
            print(random.random(), self.scene.random.random())
            if self.scene.time < 0.02:
                self.scene.input.tap("space")
        def on_key_down(self, key):
            print(key)
"""
TRIANGLE = "v 1000 0 0\nv 1300 0 0\nv 1000 200 0\nf 1 2 3\n"


@pytest.fixture
def project(tmp_path):
    scene = "entities:\n  - scripts: [dice.py]\n"
    files = {"main.scene.yaml": scene, "dice.py": DICE, "a.obj": TRIANGLE, "a.txt": ""}
    return write(tmp_path, files)


def test_a_recording_repeats_its_run(project):
    first = footlight("run", project, "--headless", "--frames", 4, "--record", project / "run.log")
    again = footlight("run", project, "--headless", "--replay", project / "run.log")
    other = footlight("run", project, "--headless", "--frames", 4)
    assert (first.returncode, first.stderr, first.stdout.count("space")) == (0, "", 1)
    assert first.stdout == again.stdout != other.stdout
    write(project, {"run.log": '{"format": 1, "seed": 1}\n[0.1, ["control", "nokey", 1, 0]]'})
    assert "run.log:2: error" in footlight("run", project, "--replay", project / "run.log").stderr


def test_scripts_start_with_the_size_that_is_asked_for_or_recorded(project):
    script = "import footlight as fl\nclass S(fl.ScriptBase):\n  def on_start(self): print(self.scene.size)"
    log = write(project, {"dice.py": script}) / "run.log"
    for words in (
        ("run", project, "--headless", "--frames", 1, "--size", "50x40", "--record", log),
        ("run", project, "--headless", "--replay", log),
        ("render", project, "--size", "50x40", "-o", project / "a.png"),
    ):
        assert footlight(*words).stdout.startswith("(50, 40)")


def test_render_frames_a_model_by_itself(project):
    done = footlight("render", project / "a.obj", "-o", project / "a.png", "--size", "90x60")
    assert (done.returncode, done.stderr) == (0, "") and done.stdout.startswith("Drawing with ")
    pixels = np.asarray(Image.open(project / "a.png"), int)
    rows, columns = np.nonzero(abs(pixels - pixels[:, :1]).max(axis=2) > 12)
    assert 0 < columns.min() < 12 < 78 < columns.max() < 89
    assert 0 < rows.min() < 10 < 50 < rows.max() < 59


def test_inspect_prints_what_files_resolve_to_and_runs_no_script(project):
    write(project, {"dice.py": "raise SystemExit(7)"})
    done = footlight("inspect", project, "--json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["diagnostics"]) == (0, [])
    assert found["scenes"]["main.scene.yaml"]["entities"][0]["scripts"] == ["dice.py"]


@pytest.mark.parametrize(
    ("words", "status", "text"),
    [
        (["run", "nowhere"], 2, "does not exist"),
        (["render", "a.obj", "-o", "a.png", "--size", "0x5"], 2, "WIDTHxHEIGHT"),
        (["render", "a.obj", "-o", "a.png", "--pipeline", "clasic"], 1, "clasic"),
        (["render", "dice.py", "-o", "a.png"], 2, "a program of its own"),
        (["render", "a.txt", "-o", "a.png"], 1, "no format"),
        pytest.param(
            ["run", "."],
            1,
            "no display",
            marks=pytest.mark.skipif(not LINUX, reason="other systems always have a desktop"),
        ),
    ],
)
def test_faults_give_a_status_and_a_message(project, words, status, text):
    variables = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    done = footlight(*words, cwd=project, env=variables)
    assert (done.returncode, text in done.stderr, "Traceback" in done.stderr) == (
        status,
        True,
        False,
    )
