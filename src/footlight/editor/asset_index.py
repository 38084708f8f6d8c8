"""The project's assets, listed and thumbnailed incrementally so that the editor never stalls."""

import re
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.assets.files import File
from footlight.assets.image import Image
from footlight.assets.model import Model
from footlight.assets.particles import ParticleEffect
from footlight.assets.prefab import Prefab
from footlight.core.diagnostics import ContentError
from footlight.engine.engine import Engine
from footlight.engine.previews import thumbnail
from footlight.scene.scripts import ScriptEntry
from footlight.terrain.maps import Grid

SCRIPT_SUFFIXES = (".py", ".lua", ".cpp")


class AssetEntry(NamedTuple):
    kind: type
    """An asset's class, or `ScriptEntry`."""
    name: str
    file: File | None = None

    @property
    def caption(self) -> str:
        name = self.name.removeprefix("builtin:").rpartition("/")[2].rpartition("#")[2]
        return re.sub(r"\.(yaml|(material|cubemitter)\.(json|xml))$", "", name)

    @property
    def folder(self) -> str:
        """With a slash at its end, unless it is the top one."""
        return "Built-in/" if self.file is None else self.file.name[: self.file.name.rfind("/") + 1]


class AssetIndex:
    """It has an engine of its own, so the faults of files that the scene does not use stay out."""

    def __init__(self, editing: Engine) -> None:
        roots = editing.library.files.roots
        self._engine = Engine(
            root=editing.root,
            assets=[root.path for root in roots],
            recurse=roots[0].recurse,
            scripts=False,
            on_diagnostic=None,
        )
        self._engine.context = editing.context
        self.items: list[AssetEntry] = []
        """Replaced as a whole when a scan ends."""
        self._found: list[AssetEntry] = []
        self._scan: Iterator[list[AssetEntry]] | None = self._each_file()

    def reload(self) -> bool:
        """Reload changed files, and tell whether there were any."""
        if changed := self._engine.reload():
            self._found, self._scan = [], self._each_file()
        return changed

    def scan(self, seconds: float) -> bool:
        """List files for about that long, and tell whether there are more."""
        deadline = time.perf_counter() + seconds
        for items in self._scan or ():
            self._found += items
            if time.perf_counter() > deadline:
                return True
        if self._scan is not None:
            self.items, self._scan = self._found, None
        return False

    def top_level(self) -> list[AssetEntry]:
        """Return one item for each name. A file's parts are left out if it can be used whole."""
        first = {item.name: item for item in reversed(self.items)}
        return [
            item
            for item in self.items
            if first[item.name] is item
            and not ("#" in item.name and item.name.partition("#")[0] in first)
        ]

    def names(self, kind: type) -> list[str]:
        fitting = (kind, Image) if issubclass(kind, Grid) else (kind,)
        own = (item.name for item in self.items if item.kind in fitting)
        return list(dict.fromkeys([*own, *self._engine.library.names(kind)]))

    def thumbnail(self, item: AssetEntry, side: int) -> NDArray[np.uint8] | None:
        """Return a square thumbnail, if that kind of asset has one."""
        return thumbnail(self._engine, item.kind, item.name, side)

    def close(self) -> None:
        self._engine.close()

    def _useful(self, items: list[AssetEntry]) -> list[AssetEntry]:
        """Return a file's items, without the empty prefab of a mesh library."""
        models = [item.name for item in items if item.kind is Model]
        if not models or not all("#" in name for name in models):
            return items
        prefabs = {i: self._engine.library.get(Prefab, i.name) for i in items if i.kind is Prefab}
        empty = [item for item, prefab in prefabs.items() if prefab and not prefab.entities]
        return [item for item in items if item not in empty]

    def _each_file(self) -> Iterator[list[AssetEntry]]:
        library = self._engine.library
        for file in sorted(library.listing(), key=lambda file: file.name.casefold()):
            if file.name.lower().endswith(SCRIPT_SUFFIXES):
                yield [AssetEntry(ScriptEntry, file.name, file)]
            elif (reader := library.reader_of(file)) is not None:
                try:
                    yield self._useful([AssetEntry(*each, file) for each in reader.contents(file)])
                except ContentError:
                    continue
        for kind in Model, ParticleEffect:
            yield [
                AssetEntry(kind, name)
                for name in library.names(kind)
                if name.startswith("builtin:")
            ]
