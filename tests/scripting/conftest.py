from contextlib import ExitStack
from textwrap import dedent

import pytest
import yaml

import footlight as fl

from support import write


class Project:
    def __init__(self, root, stack, capfd):
        self.root, self._stack, self._capfd = root, stack, capfd
        self.heard = []

    def write(self, name, text):
        write(self.root, {name: text})

    def edit(self, name, old, new):
        text = (self.root / name).read_text("utf-8")
        assert old in text
        (self.root / name).write_text(text.replace(old, new), "utf-8")

    def scene(self, *entities, name="main"):
        numbered = [{"id": n, "transform": {}, **entity} for n, entity in enumerate(entities, 1)]
        self.write(f"{name}.scene.yaml", yaml.safe_dump({"format": 1, "entities": numbered}))

    def start(self, *entities, **options):
        if entities:
            self.scene(*entities)
        game = fl.Engine(self.root / "main.scene.yaml", on_diagnostic=self.heard.append, **options)
        return self._stack.enter_context(game)

    def lua(self, text, /, *others, **entity):
        """Run some lines as the `init` of a script on the first entity; they begin at line 2."""
        lines = dedent(text).strip()
        self.write("s.lua", f"local S = {{}} function S:init()\n{lines}\nend return S")
        return self.start({"name": "Own", "scripts": ["s.lua"], **entity}, *others)

    def printed(self):
        return self._capfd.readouterr().out.splitlines()

    def saved(self, game):
        """Return each entity's first script's properties, as a save writes them."""
        game.scene.save(path := self.root / "saved.yaml")
        entities = yaml.safe_load(path.read_text("utf-8"))["entities"]
        return [e["scripts"][0].get("properties", {}) for e in entities if "scripts" in e]

    @staticmethod
    def places(game):
        return [str(fault.where) for fault in game.diagnostics]


@pytest.fixture
def project(tmp_path, capfd):
    with ExitStack() as stack:
        yield Project(tmp_path, stack, capfd)
