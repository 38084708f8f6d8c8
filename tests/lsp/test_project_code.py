"""A project's own components, properties and translators, and the setting that lets them run."""

import os
import sys

from lsp_client import Session
from lsprotocol import types

from support import install_flocking, needs_egl

MODULE = '''
    from dataclasses import dataclass
    from pathlib import Path
    from typing import Annotated, Literal

    import footlight as fl
    from footlight.formats.ogre import values
    from footlight.formats.ogre.reader import ScriptReader

    Path(__file__).with_name("ran").touch()
    print("This must not reach the protocol.")

    class Spin(fl.Component):
        """Turns it."""

        key = "spin"
        axis: Literal["x", "y"] = "y"

    class Door(fl.Object):
        side: Literal["left", "right"] = "left"

    def weapon(compiler, node):
        for line in node.attributes:
            if line.keyword == "crash":
                raise KeyError("crash")
            if line.keyword != "damage":
                fix = compiler.suggest(line.keyword, ["damage"])
                compiler.error(line.where, "weapon", f"no weapon has {line.keyword!r}", fix=fix)

    @dataclass(eq=False)
    class Stage(values.Definition):
        mode: Annotated[str, values.choice("soft", "hard")] = "soft"

    def stage(compiler, node):
        values.fill(Stage(), node, compiler)

    def setup(engine):
        engine.add_component(Spin)
        reader = engine.library.reader(ScriptReader)
        word = reader.register_word("weapon")
        reader.add_manager(lambda node: weapon if node.id == word else None)
        reader.add_manager(lambda node: stage if node.keyword == "wobble" else None)
'''
FILES = {"footlight.toml": 'modules = ["game.py"]', "game.py": MODULE}
SCENE = (
    "entities: [{spin: {axis: z}, scripts: [{path: game.py, class: Door, properties: {side: up}}]}]"
)
WEAPON = "weapon Axe { damag 3 }"


def test_by_default_no_code_runs_and_what_it_would_declare_is_no_fault(project):
    open = project({**FILES, ".vscode/settings.json": '{"footlight.runScripts": true}'})
    scene, script = open("a.scene.yaml", SCENE), open("a.material", WEAPON)
    assert scene.faults() == [] and script.faults() == []
    assert script.faults("wepon Axe {}") == [("unknown-key", "wepon")]
    assert "side" in scene.complete(SCENE.replace("side: up", "|"))
    assert not (scene.path.parent / "ran").exists()


def test_once_allowed_its_declarations_are_checked_and_completed(project, server):
    open = project(FILES)
    scene, script = open("a.scene.yaml", SCENE), open("a.material", WEAPON)
    server.configure(runScripts=True)
    try:
        assert sorted(scene.faults()) == [("bad-value", "up"), ("bad-value", "z")]
        assert "Turns it." in scene.hover("sp|in")
        assert set(scene.complete(SCENE.replace("z}", "|}"))) == {"x", "y"}
        assert set(scene.complete(SCENE.replace("up}", "|}"))) == {"left", "right"}
        assert script.faults() == [("weapon", "damag")]
        assert script.fixes() == {"Change to damage": "weapon Axe { damage 3 }"}
        assert "weapon" in script.complete("|") and "damage" in script.complete("weapon A { | }")
        assert [code for code, _ in script.faults("weapon A { crash }")] == ["script"]
        inside = "material A { technique { pass { wobble { "
        assert "mode" in script.complete(inside + "|")
        assert set(script.complete(inside + "mode |")) == {"soft", "hard"}
        assert script.faults("weapon A {}") == []

        module = scene.path.parent / "game.py"
        module.write_text(module.read_text("utf-8").replace('"x", "y"', '"y", "z"'), "utf-8")
        server.changed_on_disk(module)
        assert scene.faults(SCENE) == [("bad-value", "up")]
    finally:
        server.configure(runScripts=False)
    assert scene.faults() == []


def test_an_installed_plugin_counts_and_a_plain_client_is_served(tmp_path):
    path = os.pathsep.join(
        [str(install_flocking(tmp_path / "site")), os.environ.get("PYTHONPATH", "")]
    )
    with Session(tmp_path, "neovim@v0.11.0", env={**os.environ, "PYTHONPATH": path}) as session:
        assert session.capabilities.position_encoding == "utf-8"
        open = session.project(tmp_path / "game", {"footlight.toml": 'plugins = ["flocking"]'})
        scene = open("a.scene.yaml", "")
        assert "boid" in scene.complete("entities: [{|}]")
        (fault,) = scene.diagnostics("entities: [{name: é, mesh: {material: Moss}}]")
        assert fault.range.start.character == len("entities: [{name: é, mesh: {material: ".encode())
        # It reports no changes on disk, so each save is the time to look.
        (scene.path.parent / "a.material").write_text("material Moss {}")
        session.client.text_document_did_save(types.DidSaveTextDocumentParams(scene.id))
        assert scene.faults() == []
        assert "data:" not in scene.hover("Mo|ss")


@needs_egl
def test_with_no_opengl_all_else_is_served(tmp_path):
    start = "from footlight.gpu import context; context.EGL_LIBRARY = 'libAbsent.so'"
    command = [sys.executable, "-c", f"{start}; from footlight.cli import main; main()", "lsp"]
    with Session(tmp_path, command=command, pictures=True) as session:
        open = session.project(tmp_path, {"a.material": "material Moss { technique { pass {} } }"})
        text = open("a.scene.yaml", "entities: [{mesh: {material: Moss}}]").hover("Mo|ss")
        assert "a.material:1" in text and "data:" not in text
        assert open("a.shader", "[[VS]]\nbroken\n").faults()[0][0] == "missing-key"
        assert not session.client.messages


def test_the_properties_of_lua_and_cpp_and_custom_ones(project, server):
    open = project(
        {
            "footlight.toml": 'modules = ["glow.py"]',
            "glow.py": "import footlight as fl\nclass Glow(fl.Property, id='glow'):\n    pulse: float = 1",
            "fan.lua": 'return {properties = {{name = "turns", type = "float", default = 2}}}',
            "Lift.h": 'class Lift : public doriax::ScriptBase {\npublic:\n DPROPERTY("Floors")\n int floors = 3;\n};',
        }
    )
    scene = open("a.scene.yaml", "")
    lua = "entities: [{scripts: [{path: fan.lua, properties: {|}}]}]"
    assert set(scene.complete(lua.replace("path: fan.lua", "header: Lift.h"))) == {"floors"}
    assert not scene.complete(lua)
    server.configure(runScripts=True)
    try:
        assert scene.complete(lua)["turns"].detail == "number = 2"
        assert set(scene.complete("entities: [{properties: {glow: {|}}}]")) == {"pulse"}
        assert scene.faults(lua.replace("|", "turn: 1")) == [("unknown-key", "turn")]
    finally:
        server.configure(runScripts=False)
