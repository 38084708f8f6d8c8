"""Each way of installing gives a whole Footlight that works outside the checkout.

These take minutes and need a package index, so they run only with FOOTLIGHT_TEST_INSTALL=1.
"""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import virtual_display

ROOT = Path(__file__).parent.parent.parent
pytestmark = pytest.mark.skipif(
    not os.environ.get("FOOTLIGHT_TEST_INSTALL"), reason="set FOOTLIGHT_TEST_INSTALL=1"
)


def run(folder, *command):
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the files as they are now, with its packages built in `dist`."""
    folder = tmp_path_factory.mktemp("source")
    for name in run(ROOT, "git", "ls-files", "-coz", "--exclude-standard").split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    run(folder, "git", "init")
    run(folder, "git", "add", ".")
    run(folder, "git", "-c", "user.name=test", "-c", "user.email=test@invalid", "commit", "-m.")
    (folder / "src/footlight/core/_native.abi3.so").write_text("left by an editable install")
    run(folder, sys.executable, "-m", "build", "--sdist", "--wheel")
    return folder


def test_the_wheel_holds_the_whole_package_and_serves_every_python(source):
    (wheel,) = source.glob("dist/*-cp311-abi3-*.whl")
    tracked = {name.removeprefix("src/") for name in run(source, "git", "ls-files").splitlines()}
    for test in ROOT.glob("examples/*/test_game.py"):
        example = f"examples/{test.parent.name}/"
        tracked |= {f"footlight/editor/{name}" for name in tracked if name.startswith(example)}
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    (extension,) = held - tracked
    assert extension.startswith("footlight/core/_native.")
    assert held - {extension} == {name for name in tracked if name.startswith("footlight/")}


@pytest.mark.parametrize("way", ["*.whl", "*.tar.gz", "git"])
def test_it_installs_and_makes_draws_and_runs_a_game(source, tmp_path, way):
    package = f"git+{source.as_uri()}" if way == "git" else next(source.glob(f"dist/{way}"))
    run(tmp_path, sys.executable, "-m", "venv", "--without-pip", "venv")
    tools = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    pip = sys.executable, "-m", "pip", "--python", tmp_path / "venv"
    run(tmp_path, *pip, "install", "--no-compile", package)
    run(tmp_path, tools / "footlight", "new", "game")
    run(tmp_path, tools / "footlight", "check", "game", "--strict")
    run(tmp_path, tools / "footlight", "run", "game", "--headless", "--frames", "60")
    run(tmp_path, tools / "footlight", "render", "game", "--size", "160x90", "-o", "game.png")
    red, green, blue = np.asarray(Image.open(tmp_path / "game.png"), int)[70, 80]
    assert green > max(red, blue), "the ground is green"
    run(tmp_path, *pip, "install", "--no-compile", "pytest")
    run(tmp_path, tools / "footlight", "new", "blocks", "--template", "voxel")
    run(tmp_path, tools / "pytest", "blocks")


@pytest.fixture(scope="module", params=["*.whl", "git"])
def installed(request, source, tmp_path_factory):
    """The folder of commands of an environment that can export, with the examples' plug-in."""
    folder, way = tmp_path_factory.mktemp("installed"), request.param
    url = f"git+{source.as_uri()}" if way == "git" else next(source.glob(f"dist/{way}")).as_uri()
    run(folder, sys.executable, "-m", "venv", "--without-pip", "venv")
    pip = sys.executable, "-m", "pip", "--python", folder / "venv", "install"
    run(folder, *pip, url, "pyinstaller")
    run(folder, *pip, "--no-deps", shutil.copytree(ROOT / "examples/flocking", folder / "flocking"))
    return folder / "venv" / ("Scripts" if os.name == "nt" else "bin")


@pytest.mark.skipif(not os.environ.get("FOOTLIGHT_TEST_EXPORTS"), reason="a minute for each")
@pytest.mark.parametrize("example", sorted(path.name for path in ROOT.glob("examples/[a-z]*/")))
def test_each_example_runs_and_exports(installed, tmp_path, example):
    folder = shutil.copytree(ROOT / "examples" / example, tmp_path / example)
    projects = [path.parent for path in folder.rglob("footlight.toml")]
    (game,) = projects or folder.glob("*.py")
    if projects:
        run(tmp_path, installed / "footlight", "run", game, "--headless", "--frames", "30")
    made = run(tmp_path, installed / "footlight", "export", game, "-o", "dist").splitlines()[-1]
    print(example, made)
    shutil.rmtree(folder)
    with virtual_display() as display:
        (program,) = (p for p in (tmp_path / "dist").iterdir() if p.is_file() and not p.suffix)
        command = program, "--frames", "3", "--size", "160x90"
        variables = {"DISPLAY": display, "HOME": str(tmp_path)}
        done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
