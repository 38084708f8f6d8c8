"""The exported program: its libraries, layout, icon, log and trial run."""

import ctypes
import json
import os
import runpy
import subprocess
import sys
import types
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import footlight as fl
from footlight.app.icon import default_icon, game_icon
from footlight.cli import export_launcher, exporting
from footlight.export import elf, freezing, trial
from footlight.export.errors import ExportError
from footlight.export.layout import Layout, resource_folder
from footlight.export.libraries import OPTIONAL

from support import write

SMALL = {"footlight.toml": 'name = "Small"', "main.scene.yaml": "entities: [{mesh: {}}]"}
PHYSICS = {"rapier3d", "pymunk"}
posix = pytest.mark.skipif(os.name == "nt", reason="a script stands in for the program")


@pytest.mark.parametrize(
    ("files", "words", "kept"),
    [
        ({"README.md": "body lua webp"}, (), set()),
        ({"level3.scene.yaml": "entities: [{body: dynamic}]"}, (), {"rapier3d"}),
        ({"a.py": "def level3(e):\n  e.body = 'dynamic'"}, (), {"rapier3d"}),
        ({"a.py": "from footlight import Body"}, (), {"rapier3d"}),
        ({"a.py": "def f(e):\n  'A body.'\n  body = e.body2d  # body\n  body.walk(1)"}, (), {"pymunk"}),
        ({"a.py": "def f(e, n):\n  setattr(e, f'body{n}', 'static')"}, (), PHYSICS),
        ({"a.scene.yaml": "entities: [{transform: {}, rig: first_person}]"}, (), {"rapier3d"}),
        ({"a.py": "import footlight as fl\nfl.NavAgent()"}, (), {"rapier3d"}),
        ({"a.py": "import footlight as fl\nfl.Terrain"}, (), {"rapier3d"}),
        ({"kinds.csv": "name,body\n".encode("utf-16")}, (), {"rapier3d"}),
        ({"a.lua": "return {}"}, (), {"lupa", *PHYSICS}),
        ({"a.h": ""}, (), PHYSICS),
        ({"a.py": "import hashlib\nshot = 'a' + '.WEBP'"}, (), {"ssl", "PIL._webp"}),
        ({"a.py": "eval(input())"}, (), {*OPTIONAL}),
        ({"a.py": "import gzip"}, (), {*OPTIONAL}),
        ({"a.py": "from urllib.request import urlopen"}, (), {*OPTIONAL}),
        ({"a.py": "import hypothesis"}, (), {*OPTIONAL}),
        ({"a.py": "import pymunk.util"}, (), {"pymunk"}),
        ({}, ("--include-module", "rapier3d"), {"rapier3d"}),
        ({}, ("--include-module", "PIL._webp"), {"PIL._webp"}),
        ({}, ("--include-module", "ssl"), {*OPTIONAL}),
    ],
)  # fmt: skip
def test_a_library_stays_if_the_game_could_reach_it(cli, tmp_path, frozen, files, words, kept):
    write(tmp_path, SMALL | files)
    result = cli("export", "-o", "dist", *words)
    assert result.exit_code == 0, result.output
    assert {name for name in OPTIONAL if f"{name} (" not in result.stdout} == kept


def test_the_player_is_told_which_library_was_left_out(monkeypatch):
    monkeypatch.setattr(sys, "meta_path", [export_launcher.LeftOut({"absent": "3D physics"})])
    with pytest.raises(ModuleNotFoundError, match=r"3D physics.*--include-module absent"):
        import absent.part  # noqa: F401


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has ELF libraries")
def test_a_stripped_library_is_smaller_and_works(tmp_path):
    write(tmp_path, {"a.c": "int n = 40; int answer(void) { return n + 2; }"})
    subprocess.run(["cc", "-shared", "-fPIC", "-g3", "a.c", "-o", "a.so"], cwd=tmp_path, check=True)
    whole = (tmp_path / "a.so").read_bytes()
    (tmp_path / "b.so").write_bytes(small := elf.stripped(whole))
    assert b"__GNUC__" in whole and b"__GNUC__" not in small and len(small) < len(whole)
    assert ctypes.CDLL(tmp_path / "b.so").answer() == 42
    assert (elf.stripped(small), elf.stripped(b"INPUT(a.so)")) == (small, b"INPUT(a.so)")


def spec_calls(work, platform, monkeypatch):
    """Run the spec as for a system, and return what it gives to each of PyInstaller's targets."""
    recipe = freezing.Recipe(
        Layout("Été", platform), "Été?", "été_1", lambda _: default_icon(256), [], [], [], ["ssl"]
    )
    freezing.write_spec(recipe, work)
    calls = {}

    def target(name):
        def call(*_, **options):
            calls[name] = options
            return types.SimpleNamespace(pure=[], scripts=[], binaries=[], datas=[])

        return call

    monkeypatch.setattr("importlib.metadata.packages_distributions", dict)
    names = {name: target(name) for name in ("Analysis", "PYZ", "EXE", "COLLECT", "BUNDLE")}
    runpy.run_path(str(work / "game.spec"), names | {"SPECPATH": str(work)})
    return calls


def test_on_windows_it_has_an_icon_and_no_console(tmp_path, monkeypatch):
    calls = spec_calls(tmp_path, "win32", monkeypatch)
    assert calls["EXE"]["console"] is False and "BUNDLE" not in calls
    assert {"ssl", "_ssl", "_hashlib"} <= {*calls["Analysis"]["excludes"]}
    with Image.open(tmp_path / calls["EXE"]["icon"]) as icon:
        assert icon.format == "ICO" and {(16, 16), (256, 256)} <= icon.info["sizes"]


@pytest.mark.parametrize("python", ["3.11", "3.12"])
def test_distutils_is_excluded_only_where_python_has_it(tmp_path, monkeypatch, python):
    """From 3.12 PyInstaller makes it an alias, and fails if that is excluded."""
    own = {"distutils"} if python == "3.11" else set()
    monkeypatch.setattr(sys, "stdlib_module_names", sys.stdlib_module_names - {"distutils"} | own)
    excludes = spec_calls(tmp_path, "linux", monkeypatch)["Analysis"]["excludes"]
    assert {"distutils"} & {*excludes} == own


def test_on_macos_it_is_a_bundle(tmp_path, monkeypatch):
    calls = spec_calls(tmp_path, "darwin", monkeypatch)
    # PyInstaller makes the bundle of a console program a background process.
    assert (calls["EXE"]["console"], calls["EXE"]["name"]) == (False, "Été")
    bundle = calls["BUNDLE"]
    assert (bundle["name"], bundle["bundle_identifier"]) == ("Été.app", "footlight.-t--1")
    with Image.open(tmp_path / bundle["icon"]) as icon:
        assert icon.format == "ICNS"


def test_an_app_holds_its_content_before_it_is_signed(cli, tmp_path, monkeypatch):
    def freeze(recipe, work, built):
        parts = "MacOS/Small", "Resources/icon.icns", "Frameworks/Python"
        write(work / "dist/Small.app/Contents", dict.fromkeys(parts, ""))
        write(work / "dist/game", {"Small": ""})
        freezing.gather(work / "dist", recipe.layout, built)
        return []

    signed = []
    monkeypatch.setattr(exporting, "Layout", lambda name: Layout(name, "darwin"))
    monkeypatch.setattr(freezing, "freeze", freeze)
    monkeypatch.setattr(freezing, "sign", lambda app: signed.extend(p.name for p in app.rglob("*")))
    write(tmp_path, SMALL)
    assert "Small.app" in cli("export", "-o", "dist", "--no-trial").stdout
    assert {*os.listdir(tmp_path / "dist")} == {"Small.app", "footlight-export.json"}
    contents = tmp_path / "dist/Small.app/Contents"
    assert resource_folder(contents / "MacOS/Small") == contents / "Resources"
    assert {*os.listdir(contents / "Resources")} == {"content", "icon.icns"}
    assert {"main.scene.yaml", "Python", "Small"} <= {*signed}


def test_missing_libraries_are_told_once_each():
    line = "9 WARNING: Library not found: could not resolve {!r}, dependency of {!r}.\r\n".format
    log = line("ffi-8.dll", r"C:\py\_ctypes.pyd") + line("ffi-8.dll", r"C:\py\a.pyd")
    (warning,) = freezing.missing_libraries(log + '9 WARNING: Hidden import "a.b" not found!')
    assert warning.startswith("warning: the export lacks ffi-8.dll, needed by _ctypes.pyd, a.pyd")


def test_the_dlls_of_an_inactive_conda_environment_are_searched(tmp_path):
    (dlls := tmp_path / "Library" / "bin").mkdir(parents=True)
    assert os.get_exec_path(freezing.build_environment(tmp_path))[0] == str(dlls)


def test_the_icon_is_the_projects_own_in_a_square(tmp_path):
    write(tmp_path, SMALL | {"footlight.toml": 'icon = "a.png"'})
    Image.new("RGB", (8, 4), "red").save(tmp_path / "a.png")
    with fl.Engine(tmp_path) as game:
        pixels = game_icon(game, 128)
    assert (pixels[32:96] == (255, 0, 0, 255)).all() and not pixels[:32].any()


def test_an_icon_of_linear_light_is_encoded_as_srgb(tmp_path):
    pixel = bytes([128, 8, 0, 125])  # 1/16, 1/256 and 0.
    radiance = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n" + pixel
    write(tmp_path, SMALL | {"footlight.toml": 'icon = "a.hdr"', "a.hdr": radiance})
    with fl.Engine(tmp_path) as game:
        assert game_icon(game, 128)[64, 64] == pytest.approx((71, 13, 0, 255), abs=1)


def test_an_icon_is_checked_and_shipped_though_git_ignores_it(cli, check, tmp_path, frozen):
    files = SMALL | {"footlight.toml": 'name = "A"\nicon = "a.png"', ".gitignore": "*.png"}
    assert check(files) == [("footlight.toml", 2, "missing-asset")]
    with fl.Engine(tmp_path, on_diagnostic=None) as game:
        assert np.array_equal(game_icon(game, 16), default_icon(16))
    Image.new("RGB", (8, 4)).save(tmp_path / "a.png")
    assert cli("export", "-o", "dist").exit_code == 0
    assert (tmp_path / "dist/content/project/a.png").exists()


def try_script(tmp_path, code):
    program = write(tmp_path / "built", {"game": f"#!{sys.executable} -I\nimport os, sys\n{code}"})
    (program / "game").chmod(0o755)
    trial.try_out(program, Layout("game", "linux"), tmp_path)


@posix
def test_the_trial_has_a_clean_environment_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", "mine")
    try_script(
        tmp_path, "assert 'LD_LIBRARY_PATH' not in os.environ\nopen(__file__ + '.save', 'w')"
    )
    assert os.listdir(tmp_path / "built") == ["game"]


@posix
def test_a_failed_trial_names_the_cause(tmp_path):
    with pytest.raises(ExportError, match=r"(?s)named 'absent'.*--include-module"):
        try_script(tmp_path, "import absent")


@pytest.fixture
def launch(tmp_path):
    """Runs code as the game, in a process of its own, with message boxes written to a file."""

    def run(code, *words, before=""):
        settings = {"title": "Small", "id": "small", "version": "1", "left_out": {}}
        script = f"""import faulthandler, json, pathlib, sys
sys.path.insert(0, {str(Path(export_launcher.__file__).parent)!r})
import export_launcher as launcher
launcher.show_error = lambda title, text: pathlib.Path("box").write_text(json.dumps(text))
launcher.parent_console = lambda: None
{before}
sys.exit(launcher.launch({settings}, lambda: exec({code!r})))"""
        (box := tmp_path / "box").write_text("null")
        variables = os.environ | {"FOOTLIGHT_LOG": str(tmp_path / "logs" / "a.log")}
        command = sys.executable, "-c", script, *words
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True)
        done.box = json.loads(box.read_text("utf-8"))
        done.log = (tmp_path / "logs/a.log").read_text("utf-8")
        return done

    return run


def test_output_reaches_both_the_pipe_and_the_log(launch, tmp_path):
    done = launch("print('ol\\xe9'); sys.exit(3)")
    assert (done.returncode, done.stdout.strip(), done.box) == (3, "olé".encode(), None)
    assert "olé" in done.log and "olé" not in launch("").log
    assert "olé" in (tmp_path / "logs/a.previous.log").read_text("utf-8")


def test_a_crash_with_no_console_tells_where_the_log_is(launch, tmp_path):
    done = launch("print('before'); 1 / 0", before="sys.stdout = sys.stderr = None")
    assert done.returncode == 1 and "before\nTraceback" in done.log
    assert "ZeroDivisionError" in done.box and str(tmp_path / "logs" / "a.log") in done.box
    assert launch("1 / 0", "--headless").box is None


def test_a_native_crash_is_told_at_the_next_start(launch):
    assert "Fatal Python error" in launch("faulthandler._sigabrt()").log
    assert "a.previous.log" in launch("").box
    assert launch("").box is None


def test_a_full_log_still_takes_the_crash(launch):
    done = launch("for n in range(999): print(n)\n1 / 0", before="launcher.MAX_LOG_BYTES = 1000")
    assert len(done.log) < 2000 and "ZeroDivisionError" in done.log and b"998" in done.stdout
