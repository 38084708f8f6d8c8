"""Random sequences of all commands, in several tabs, undo and redo to the very bytes.

`UNDO_SEEDS=100:600` runs those seeds in place of the first few.
"""

import os
import random
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from editor.random_commands import GROUPS, a_file, anyone
from editor.street import FILES, ODD, STREET, files, png, world

from footlight.assets.prefab import Node
from footlight.core.data import resolved
from footlight.editor.brushes.terrain import EditedTerrain, terrains
from footlight.editor.brushes.tiles import TileLayer, tile_maps
from footlight.editor.edits import SetSource
from footlight.editor.file_edits import FileEdit
from footlight.editor.session import Editor
from footlight.editor.tree import TOP, CommandError

STEPS = 30
LAND = """\
  - {name: Land, transform: {}, terrain: builtin:flat}
  - {name: Map, transform: {}, tilemap: {tiles: [0 0 0, 0 1 1]}}
  - {name: Crate, transform: {}, mesh: {material: 'art/oak.material.yaml'}, body: static}
"""
PROJECT = FILES | {
    "land.prefab.yaml": f"entities:\n{LAND}",
    "odd.scene.yaml": ("\ufeff" + ODD.replace("\n", "\r\n")).encode(),
    "art/wood.png": png(),
    "art/oak.material.yaml": "texture: ART/Wood.png  # Grain.\n",
}


def drawn(editor):
    grounds = [EditedTerrain(editor, id).ground for id in terrains(editor)]
    maps = [TileLayer(editor, id).level for id in tile_maps(editor)]
    return {
        "entities": world(editor),
        "environment": resolved(editor.live.components(TOP)),
        "grounds": sorted(
            hash((g.heights.tobytes(), np.any(g.paint) and g.paint.tobytes())) for g in grounds
        ),
        "tiles": sorted([cells.tolist() for cells in level.cells.values()] for level in maps),
        "project": editor.editing.settings,
    }


def fresh_nodes(document, parent):
    """Return what the document's cached nodes must equal."""
    return tuple(
        Node(document.name(id), document.components(id), fresh_nodes(document, id), id)
        for id in document.children(parent)
    )


def writes_files(step):
    return any(isinstance(edit, FileEdit) for edit in step.edits)


def follows(step):
    """Tell whether a tab has a step only because another has changed its file."""
    return any(isinstance(edit, SetSource) for edit in step.edits)


class Machine:
    """Undoing all steps from `first` on, the latest first, must lead back to `start`.

    What no undo takes back, as saving, ends one such stretch and begins the next.
    """

    def __init__(self, editor, rng):
        self.editor, self.rng, self.known = editor, rng, {}
        self.begin()

    def state(self):
        tabs = {tab: (tab.name, tab.document.text(), tab.dirty) for tab in self.editor.tabs}
        return files(self.editor.root), tabs

    def log(self):
        """A failed test shows this: where each history stands."""
        editor = self.editor
        named = [("project", editor.project_history), *((t.title, t.history) for t in editor.tabs)]
        for name, history in named:
            done, undone = ([s.number for s in each] for each in (history.done, history.undone))
            last = history.done[-1].name if done else ""
            print("*" * (history is editor.history) + name, done, last, undone, end="; ")
        print()

    def begin(self):
        histories = [self.editor.project_history, *(tab.history for tab in self.editor.tabs)]
        self.first = max((s.number + 1 for h in histories for s in h.done + h.undone), default=0)
        self.start = self.state()

    def latest(self):
        """Return the last step that the user made, and a tab in which Undo takes it."""
        editor = self.editor
        steps = [(step, editor.tab) for step in editor.project_history.done]
        steps += [(step, tab) for tab in editor.tabs for step in tab.history.done]
        own = (pair for pair in steps if not follows(pair[0]))
        return max(own, key=lambda pair: pair[0].number, default=(None, None))

    def round_trip(self):
        editor, visited = self.editor, []
        editor.stop()
        current, end = editor.tab, self.state()
        while (last := self.latest())[0] and last[0].number >= self.first:
            editor.switch(last[1])
            visited.append((editor.tab, self.state()))
            editor.undo()
            self.log()
            assert self.latest() != last
        folder, tabs = self.start
        opened = {tab: (tab.name, tab.document.text(), False) for tab in editor.tabs}
        self.expect((folder, {tab: tabs.get(tab, held) for tab, held in opened.items()}))
        self.check()
        for tab, state in reversed(visited):
            editor.switch(tab)
            editor.redo()
            self.log()
            self.expect(state)
        editor.switch(current)
        self.expect(end)

    def expect(self, state):
        folder, tabs = self.state()
        assert folder == state[0] and tabs.keys() == state[1].keys()
        for tab, (name, text, dirty) in state[1].items():
            assert (tab.name, tab.dirty) == (name, dirty)
            assert tab.document.text() == text

    def lasting(self, action):
        try:
            self.round_trip()
        except CommandError as error:
            raise AssertionError(f"Undo or Redo was refused: {error}") from error
        try:
            action()
        finally:
            self.begin()

    def check(self):
        editor = self.editor
        for tab in editor.tabs:
            assert tab.document.prefab().entities == fresh_nodes(tab.document, TOP)
            if not tab.needs_saving:
                assert tab.document.text() == tab.path.read_text("utf-8-sig")
        if editor.game is None:
            selection = editor.selection
            editor.select([])
            assert drawn(editor) == self.loaded(editor.document.text())
            editor.select(selection)

    def loaded(self, text):
        """Return what a new editor draws for a scene's text."""
        if (key := (text, frozenset(files(self.editor.root).items()))) not in self.known:
            with Editor(self.editor.root / "none.scene.yaml") as fresh:
                fresh.new(text)
                self.known[key] = drawn(fresh)
        return self.known[key]

    def command(self, groups):
        editor, rng = self.editor, self.rng
        if not editor.selection or rng.random() < 0.6:
            editor.select([anyone(editor, rng) for _ in range(rng.choice([0, 1, 1, 1, 1, 2]))])
        before, playing, last = self.state(), editor.game, self.latest()
        with suppress(CommandError):
            rng.choice(rng.choice(groups))(editor, rng)
        editor.history.end_merge()
        editor.project_history.end_merge()
        if playing and editor.game:
            assert self.state()[1] == before[1]
        elif self.latest() == last:
            assert self.state()[0] == before[0] and before[1].items() <= self.state()[1].items()

    def undo(self):
        self.shift(self.editor.undo, self.editor.to_undo.done)

    def redo(self):
        self.shift(self.editor.redo, self.editor.to_redo.undone)

    def shift(self, action, steps):
        """The steps of one tab commute with those of another, unless they change files."""
        step, last = steps[-1] if steps else None, self.latest()[0]
        if (
            step
            and not self.editor.game
            and (
                step.number < self.first
                or follows(step)
                or (writes_files(step) and last and last.number > step.number)
            )
        ):
            self.lasting(action)
        else:
            action()

    def open(self):
        if self.rng.random() < 0.1:
            self.editor.new()
        else:
            self.editor.open(Path(a_file(self.editor, self.rng, ".scene.yaml", ".prefab.yaml")))

    def switch(self):
        self.editor.switch(self.rng.choice(self.editor.tabs))

    def close(self):
        tab = self.rng.choice(self.editor.tabs)
        if any(map(writes_files, tab.history.done)):
            self.lasting(lambda: self.editor.close_tab(tab))
        else:
            self.editor.close_tab(tab)

    def save(self):
        name = None if self.editor.path else Path(f"new{self.rng.randrange(99)}.scene.yaml")
        self.lasting(lambda: self.editor.save(name))

    def play(self):
        editor, before = self.editor, self.state()
        # A C++ script would be compiled.
        if ".cpp" not in editor.document.text() and not any("cpp" in str(n) for n in before[0]):
            editor.play()
            editor.advance(self.rng.uniform(0.001, 0.05))
        assert self.state() == before

    def step(self, groups):
        editor, rng = self.editor, self.rng
        others = [self.undo] * 5 + [self.redo, self.open, self.switch] * 3
        others += [self.close, self.save, self.play]
        with suppress(CommandError):
            self.command(groups) if rng.random() < 0.65 else rng.choice(others)()
        if editor.game and rng.random() < 0.3:
            editor.stop()
        editor.tick()
        self.log()
        self.check()


@pytest.mark.parametrize("seed", range(*map(int, os.environ.get("UNDO_SEEDS", "6").split(":"))))
def test_any_commands_undo_and_redo_to_the_very_bytes(opened, seed):
    land = "  - {name: Park, prefab: land.prefab.yaml}\n" if seed % 2 else LAND
    editor, rng = opened(PROJECT | {"main.scene.yaml": STREET + land}), random.Random(seed)
    editor.open(Path(rng.choice(["odd.scene.yaml", "house.prefab.yaml"])))
    editor.switch(editor.tabs[seed % 4 == 3])
    # A sequence that keeps to fewer kinds of command gets further with them.
    groups = rng.sample(GROUPS, rng.choice([2, 3, 5]))
    machine = Machine(editor, rng)
    for _ in range(STEPS):
        machine.step(groups)
    machine.round_trip()
    machine.check()
