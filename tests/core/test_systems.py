"""What differs between systems. Each test runs everywhere, and has most to show on Windows."""

import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from click import get_app_dir
from platformdirs import user_data_path, user_log_path

import footlight as fl
from footlight.assets.library import Library
from footlight.core import command_lines
from footlight.core.atomic_files import write_atomically
from footlight.editor import texts
from footlight.scripting.cpp.build import find_compiler

from support import LINUX, WINDOWS, eventually, footlight, write


@pytest.mark.skipif(not os.environ.get("CI"), reason="only CI must have every program")
def test_ci_skips_nothing_for_want_of_a_program():
    x11 = ["Xvfb", "xdotool", "xprop", "openbox", "weston"] if LINUX else []
    assert [name for name in ("git", *x11) if not shutil.which(name)] == []
    assert find_compiler()


def test_tests_keep_out_of_the_users_folders(tmp_path_factory):
    for folder in user_data_path(roaming=True), user_log_path(), Path(get_app_dir("footlight")):
        assert folder.is_relative_to(tmp_path_factory.getbasetemp())


@pytest.fixture
def program(tmp_path, monkeypatch):
    """A command on the path, in a folder with a space, that writes down its arguments."""
    folder = tmp_path / "Program Files"
    record = "import json, sys; open(sys.argv[0] + '.json', 'w').write(json.dumps(sys.argv[1:]))"
    call = f'"{sys.executable}" "{folder / "record.py"}"'
    name, text = ("code.cmd", f"@{call} %*") if WINDOWS else ("code", f'#!/bin/sh\n{call} "$@"')
    write(folder, {"record.py": record, name: text})
    (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    return folder / name


def test_a_file_name_reaches_the_users_editor_as_one_word(program, monkeypatch):
    monkeypatch.delenv(texts.COMMAND_VARIABLE, raising=False)
    assert not texts.open_elsewhere(path := program.parent / "it's; $HOME/a&b{line}.py", 7)
    monkeypatch.setenv(texts.COMMAND_VARIABLE, "code -g {file}:{line}")
    assert texts.open_elsewhere(path, 7)
    record = program.with_name("record.py.json")
    assert json.loads(eventually(lambda: record.exists() and record.read_text("utf-8"))) == [
        "-g",
        f"{path}:7",
    ]


def test_a_batch_file_is_given_nothing_that_cmd_would_expand(program, monkeypatch):
    monkeypatch.setattr(command_lines, "WINDOWS", True)
    write(program.parent, {"edit.cmd": ""}).joinpath("edit.cmd").chmod(0o755)
    with pytest.raises(OSError, match="cannot take %"):
        command_lines.launch(["edit.cmd", "%PATH%.py"])


@pytest.mark.parametrize("form", ["{} -O1", '"{}" -O1'])
def test_the_compilers_path_may_have_spaces(program, monkeypatch, form):
    monkeypatch.setenv("CXX", form.format(program))
    assert find_compiler() == [str(program), "-O1"]


def test_words_are_split_and_quoted_as_cmd_does(monkeypatch):
    monkeypatch.setattr(command_lines, "WINDOWS", True)
    words = [r"C:\games\a.exe", r"C:\Anne's game", "a&b", "#1", "洞窟"]
    line = " ".join(map(command_lines.quoted, words))
    assert line == r"""C:\games\a.exe "C:\Anne's game" "a&b" "#1" 洞窟"""
    assert command_lines.split_words(line) == words


def test_a_zip_in_use_can_be_replaced(tmp_path):
    def pack(name, text):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("a.txt", text)
        return tmp_path / name

    (library := Library()).files.add(pack("mod.zip", "old" * 9000))
    assert library.text(library.find("a.txt")) == "old" * 9000
    os.replace(pack("next.zip", "new"), tmp_path / "mod.zip")
    library.reload()
    assert library.text(library.find("a.txt")) == "new"


def test_a_file_is_saved_while_another_program_reads_it(tmp_path):
    path = write(tmp_path, {"a.txt": "old and long"}) / "a.txt"
    with path.open():
        write_atomically(path, b"new")
    assert {p.name: p.read_text("utf-8") for p in tmp_path.iterdir()} == {"a.txt": "new"}


def test_piped_output_keeps_japanese_names(tmp_path):
    write(tmp_path, {"洞窟.scene.yaml": "entities: [{mesh: 岩.obj}]"})
    checked = footlight("check", tmp_path)
    ran = footlight("run", tmp_path / "洞窟.scene.yaml", "--headless", "--frames", 1)
    assert "洞窟.scene.yaml:1" in checked.stdout + checked.stderr and "岩.obj" in ran.stderr


@pytest.fixture
def ignoring_case(tmp_path, monkeypatch):
    """Make a disk that heeds case answer as one that does not."""

    def isfile(path, real=os.path.isfile):
        return real(path) or str(path).lower() in (str(p).lower() for p in tmp_path.rglob("*.*"))

    if not os.path.exists(str(tmp_path).swapcase()):
        monkeypatch.setattr(os.path, "isfile", isfile)


def test_two_spellings_are_one_script_and_a_file_shadows_no_other_spelling(tmp_path, ignoring_case):
    script = """
        import footlight as fl
        from PIL import Image
        class Spin(fl.Object):
            size = Image.new("L", (2, 3)).size
    """
    scene = "entities: [{name: A, scripts: [code/spin.py]}, {name: B, scripts: [Code/SPIN.py]}]"
    write(tmp_path, {"main.scene.yaml": scene, "code/spin.py": script, "pil.py": ""})
    with fl.Engine(tmp_path) as game:
        game.step()
        first, second = map(game.scene.find, "AB")
        assert type(first) is type(second) and first.size == (2, 3)


@pytest.mark.skipif(not WINDOWS, reason="only Windows has drive letters")
def test_a_module_imported_through_a_small_drive_letter_reloads(tmp_path, monkeypatch):
    write(tmp_path, {"lettered.py": "def speed(): return 1"})
    monkeypatch.syspath_prepend(str(tmp_path)[0].lower() + str(tmp_path)[1:])
    module = __import__("lettered")
    with fl.Engine(fl.Scene(), root=tmp_path) as game:
        game.step()
        write(tmp_path, {"lettered.py": "def speed(): return 22"})
        game.reload()
        assert module.speed() == 22


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are lazy from Python 3.14")
def test_a_script_may_name_a_later_class_unquoted(tmp_path):
    script = """
        import footlight as fl
        class Mark(fl.Property, id="mark"):
            by: Prey | None = None
        class Hunter(fl.Object):
            prey: Prey | None = None
            pack: list[Hunter] = []
            def __init__(self, first: Unknown = None):
                super().__init__()
            def on_update(self, dt: Unknown): pass
        class Prey(fl.Object):
            pass
    """
    scene = """
        entities:
        - {name: Fox, scripts: [{path: a.py, class: Hunter, properties: {prey: {entity: 2}}}]}
        - {id: 2, name: Hen, scripts: [{path: a.py, class: Prey}]}
    """
    with fl.Engine(write(tmp_path, {"main.scene.yaml": scene, "a.py": script})) as game:
        game.step()
        assert game.diagnostics == [] and game.scene.find("Fox").prey is game.scene.find("Hen")
        assert game.scene.find("Fox").duplicate().pack == []
