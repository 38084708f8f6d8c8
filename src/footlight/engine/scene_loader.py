"""The running scene's file: opening it, carrying in its edits, and holding its faults."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from footlight.api.registry import Registry
from footlight.api.scene import Scene
from footlight.api.scene_files import read_scene, scene_path
from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.library import Library
from footlight.assets.prefab import Prefab
from footlight.core.diagnostics import (
    ContentError,
    Diagnostic,
    Location,
)


class SceneFile(NamedTuple):
    prefab: Prefab | None
    path: Path | None
    handle: CacheHandle[Prefab | None] | None
    """None for one that is not reloaded."""


class SceneLoader:
    def __init__(self, library: Library, root: Path) -> None:
        self.faults: list[Diagnostic] = []
        """Those of the running scene's file."""
        self._library, self._report, self._root = library, library.report, root
        self._file: CacheHandle[Prefab | None] | None = None
        self._applied: Prefab | None = None
        self._refused: dict[str, CacheHandle[Prefab | None] | None] = {}

    def open(self, name: str, where: Location) -> SceneFile:
        """Read a scene file as it is now, whether or not files are being watched."""
        library, path = self._library, scene_path(self._library, name)
        library.reload_file(path)
        file = library.files.on_disk(path)
        if not path.is_file() or (file and library.reader_of(file)):
            handle, found = library.handle(Prefab, name, where), library.find(name)
            return SceneFile(handle.value, found.path if found else None, handle)
        try:  # A game may be saved anywhere, and under any name.
            return SceneFile(read_scene(path, self._root), path, None)
        except ContentError as error:
            self._report.add(error.diagnostic)
            return SceneFile(None, path, None)

    def refuse(self, name: str, file: SceneFile) -> None:
        """Hold a file that could not be switched to, so that its faults stand."""
        self._refused[name] = file.handle

    def begin(self, source: Scene | SceneFile, registry: Registry) -> Scene:
        """Return the scene that is to run, whose faults now replace the last one's."""
        self._file = self._applied = None
        if isinstance(source, SceneFile):
            self._file, self._applied = source.handle, source.prefab or Prefab()
            scene = Scene.with_registry(registry)
            with self._reporting():
                scene.origin.load(self._applied, source.path, self._report)
            scene.path = source.path
            return scene
        source.use_registry(registry)
        source.origin.share(self._library)
        outdated = self.faults
        self.faults = [fault for fault in source.diagnostics if not _knows_key(registry, fault)]
        for fault in self.faults:
            self._report.add(fault)
        self._report.retract(outdated)
        return source

    def patch(self, scene: Scene) -> bool:
        """Carry the edits of its file into the running scene; tell whether it changed."""
        library, path = self._library, scene.origin.path
        file = library.files.on_disk(path) if path and not self._file else None
        if file and library.reader_of(file):
            self._file = library.handle(Prefab, str(path), Location())
        if self._file is None or (edited := self._file.value) in (None, self._applied):
            return False
        assert edited is not None
        self._applied = edited
        with self._reporting():
            scene.origin.check(edited, self._report)
        return scene.origin.patch(edited)

    def check_again(self, scene: Scene) -> bool:
        """Check the scene's file against the components of now; tell whether it has one."""
        if self._applied is None:
            return False
        with self._reporting():
            scene.origin.check(self._applied, self._report, afresh=True)
        return True

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Have what is reported meanwhile replace the faults of the scene's file."""
        outdated = self.faults
        with self._report.capture() as self.faults:
            yield
        self._report.retract(outdated)


def _knows_key(registry: Registry, fault: Diagnostic) -> bool:
    """Tell whether a fault is only that a scene was loaded without one of the components."""
    return any(
        fault.message.startswith(f"no component is named {key!r}") for key in registry.components
    )
