"""mypy and pyright accept every sample, and refuse mistakes; the generated files are current.

Each checker runs once, on a copy of the samples in which each page or example is a package.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import write

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")]
PROJECTS = [*ROOT.glob("examples/*/"), ROOT / "src/footlight/editor/template"]
BLOCK = re.compile(r"^(?:<!-- file: (\S+) -->\n+)?```python\n(.*?)^```", re.M | re.S)
USAGE = """\
from pathlib import Path
from typing import assert_type

import numpy as np

import footlight as fl


class Spin(fl.Component):
    key = "spin"
    speed: float = 90.0


class Player(fl.Mesh):
    body = "character"
    color = "red"
    position = (0, 1, 0)
    scale = 2
    animation = "Run"
    speed: float = 5.0
    friend: fl.Object | None = None

    def on_start(self) -> None:
        self.camera = self.scene.camera
        self.text = "A script may use a keyword's name for itself."
        self.body.walk((1, 0), face="+z")
        self.position += (1, 0, 0)
        self.color = "blue"
        self.color.lerp("red", self.position.x)
        self.body = {"type": "static"}
        self.body.mass = 3
        self.play("Run")
        self.tween(y=1).then(self.follow)
        self.scene.raycast(self.position, (0, -1, 0), ignore=self)
        self.scene.navigation.path(self, (0, 0, 0))
        self.body.run()  # refused
        self.scene.raycats  # refused

    def follow(self) -> None: ...


class Quit(fl.Button):
    def on_click(self) -> None: ...


class Fan(fl.Object, component=Spin): ...


class Rules(fl.ScriptBase):
    lives: int = 3


scene = fl.Scene(background="navy", fog={"density": 0.1}, gravity=(0, -1, 0))
mesh = scene.add(fl.Mesh(Path("ship.glb"), spin=Spin(speed=45), position=np.zeros(3), scale=2))
player = scene.add(Player("fox.glb", speed=2, friend=mesh, color="tan", light={"range": 3}))
assert_type(player.duplicate(), Player)
assert_type(scene.spawn(fl.Light(), np.zeros((9, 3)))[0], fl.Light)
assert {player, mesh}
fl.Mesh(spin={"speed": 45}, scripts=[Rules(lives=2), "a.lua"], material=fl.Material(tiling=2))
fl.Camera(follow=player, fly=8, effects=["bloom"])
fl.Body("static", size=2, shapes=[fl.Shape("sphere", center=(0, 1, 0))], lock_rotation=["x"])
fl.Text("Hi", size="5vh", offset=(4, "10%"), color=(1, 0, 0))
Quit("Quit", color="red")
fl.Engine(scene).add_component(Spin, wrapper=Fan)
scene.ambient = "gray"
scene.play_sound("a.ogg", at=mesh, pitch=2).stop()
for entity, spin in scene.each(Spin):
    spin.speed += 1
    spin.sped = 1  # refused
for entity, spin, body in scene.each(Spin, fl.Body):
    body.velocity = (spin.speed, 0, 0)
    body.friction = "high"  # refused

fl.Mesh(colour="red")  # refused
fl.Mesh(body="statik")  # refused
fl.Mesh(position="up")  # refused
fl.Light(range="far")  # refused
fl.Light("sun")  # refused
fl.Text(anchor="middle")  # refused
fl.Body(mas=3)  # refused
fl.Material(metalic=1)  # refused
fl.Scene(backgrond="red")  # refused
fl.Mash()  # refused
Spin(sped=1)  # refused
Player(sped=1)  # refused
Player(speed="fast")  # refused
Rules(lives="many")  # refused
mesh.body.mas  # refused
mesh.colour = "red"  # refused
mesh.color = 3  # refused
mesh.position.x = 1  # refused
mesh.intensity  # refused
mesh.follow  # refused
mesh.spin  # refused
scene.input.presed("jump")  # refused
scene.play_sound("a.ogg", pich=2)  # refused
"""


def package(name, files):
    """Return the files within a package, and importing each other through it."""
    name, stems = re.sub(r"\W", "_", name), "|".join(Path(file).stem for file in files)
    sibling = re.compile(rf"^from (?:scripts\.)?({stems}) import", re.M)
    return {f"{name}/__init__.py": ""} | {
        f"{name}/{Path(file).name}": sibling.sub(rf"from {name}.\1 import", text)
        for file, text in files.items()
    }


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    files = {"usage.py": USAGE}
    for page in PAGES:
        blocks = enumerate(BLOCK.findall(page.read_text(encoding="utf-8")), 1)
        if programs := {name or f"sample{n}.py": text for n, (name, text) in blocks}:
            files |= package(str(page.relative_to(ROOT)), programs)
    for project in PROJECTS:
        # An example's `tools` only made its assets.
        paths = (path for path in project.rglob("*.py") if path.parent.name != "tools")
        programs = {str(path): path.read_text(encoding="utf-8") for path in paths}
        files |= package(f"project_{project.name}", programs) if programs else {}
    assert len(files) > 80
    files["pyrightconfig.json"] = json.dumps({"typeCheckingMode": "standard"})
    write(folder := tmp_path_factory.mktemp("samples"), {k: v.encode() for k, v in files.items()})
    return folder


def output(folder, *arguments):
    done = subprocess.run(
        [sys.executable, "-m", *arguments], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 1, done.stdout + done.stderr
    return done.stdout


def mypy(folder):
    cache = f"--cache-dir={ROOT / '.mypy_cache/samples'}"
    text = output(folder, "mypy", "--check-untyped-defs", cache, ".")
    return [(f, int(n), m) for f, n, m in re.findall(r"^(.+?):(\d+): error: (.*)", text, re.M)]


def pyright(folder):
    text = output(folder, "basedpyright", "--outputjson", "--pythonpath", sys.executable)
    errors = (d for d in json.loads(text)["generalDiagnostics"] if d["severity"] == "error")
    return [(d["file"], d["range"]["start"]["line"] + 1, d["message"]) for d in errors]


@pytest.mark.parametrize("checker", [mypy, pyright])
def test_only_the_mistakes_are_refused(checker, samples):
    mistakes = {n: line for n, line in enumerate(USAGE.splitlines(), 1) if "# refused" in line}
    errors = checker(samples)
    found = [
        error for error in errors if Path(error[0]).name == "usage.py" and error[1] in mistakes
    ]
    unexpected = [":".join(map(str, error)) for error in errors if error not in found]
    assert not unexpected, "\n".join(unexpected)
    assert [line for n, line in mistakes.items() if n not in {error[1] for error in found}] == []


def test_the_stub_and_the_reference_are_current_and_everything_has_a_docstring():
    command = [sys.executable, "-m", "tools.apigen", "--check"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
