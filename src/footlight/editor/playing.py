"""Play: a copy of the edited scene, run by an engine of its own."""

import io
import os
import secrets
import sys
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import NamedTuple

from footlight.api.scene import Scene
from footlight.assets.prefab import Prefab
from footlight.core.garbage import collection_paused
from footlight.editor import gizmos
from footlight.editor.history import History
from footlight.editor.live import LiveTree
from footlight.engine.engine import Engine
from footlight.profiling.overlay import ProfilerOverlay
from footlight.scene import prefabs
from footlight.scene.runtime import LONGEST_REAL_FRAME

MAX_LINES = 5000


class OutputLine(NamedTuple):
    text: str
    repeats: int = 1


class Output:
    """The last lines that scripts printed, in any language."""

    def __init__(self) -> None:
        self.lines: deque[OutputLine] = deque(maxlen=MAX_LINES)
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._writer = io.TextIOWrapper(self._file, "utf-8", "replace", write_through=True)

    @contextmanager
    def captured(self) -> Iterator[None]:
        """Collect what is printed inside. C++ bypasses `sys.stdout`, so fd 1 is redirected."""
        sys.stdout.flush()
        original = os.dup(1)
        os.dup2(self._file.fileno(), 1)
        try:
            with redirect_stdout(self._writer):
                yield
        finally:
            os.dup2(original, 1)
            os.close(original)
            if self._file.tell():
                self._collect()

    def close(self) -> None:
        self._writer.close()

    def _collect(self) -> None:
        self._file.seek(0)
        for text in self._file.read().decode("utf-8", "replace").splitlines():
            again = self.lines and self.lines[-1].text == text
            self.lines.append(OutputLine(text, self.lines.pop().repeats + 1 if again else 1))
        self._file.seek(0)
        self._file.truncate()


class Game:
    """It starts from a copy of the scene, so nothing that it does can reach the document."""

    def __init__(self, prefab: Prefab, editing: Engine, output: Output, audible: bool) -> None:
        scene = Scene()
        with collection_paused():
            prefabs.load(scene.world, prefab, scene.diagnostics)
        self._paused = False
        self._output, self._file = output, prefab.where.file
        with output.captured():
            self.engine = Engine(
                scene,
                root=editing.root,
                assets=[root.path for root in editing.library.files.roots],
                seed=secrets.randbits(31),
                on_diagnostic=None,
                audible=audible,
                user_data=audible,
            )
        self.engine.context = editing.context
        self.profiler = ProfilerOverlay(self.engine.runtime)
        gizmos.setup(self.engine)
        self.selection: tuple[int, ...] = ()
        self.switched = False
        """Whether it has gone on to another scene."""
        self._follow()

    @property
    def paused(self) -> bool:
        return self._paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        # The pointer goes on moving in the editor meanwhile, which must not turn the game's view.
        self._paused = paused
        self.engine.input.forget_cursor()

    def advance(self, seconds: float) -> None:
        with self._output.captured():
            try:
                self.engine.advance(min(seconds, LONGEST_REAL_FRAME))
            except SystemExit:
                self.engine.runtime.quit = True
        if self.engine.scene.world is not self.tree.world:
            self.switched = True
            self._follow()

    def reload(self) -> None:
        with self._output.captured():
            self.engine.reload()

    def close(self) -> None:
        with self._output.captured():
            self.engine.close()

    def _follow(self) -> None:
        self.tree = LiveTree(self.engine.scene.world, self.engine.report, self._file)
        self.history = History(self.tree)
