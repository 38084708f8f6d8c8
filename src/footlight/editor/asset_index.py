"""The project's assets, listed and thumbnailed incrementally so that the editor never stalls."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.api.objects import Camera, Mesh
from footlight.api.scene import Scene
from footlight.assets.files import EXPORT_MARK, File, is_hidden
from footlight.assets.image import Image
from footlight.assets.inline import Material
from footlight.assets.model import Model
from footlight.assets.particles import ParticleEffect
from footlight.assets.prefab import MAX_DEPTH, Prefab
from footlight.assets.project import PROJECT_FILE
from footlight.assets.scene_file import SceneReader
from footlight.core.diagnostics import ContentError
from footlight.editor.nesting import sources_in
from footlight.engine.engine import Engine
from footlight.engine.previews import thumbnail
from footlight.scene.scripts import ScriptEntry
from footlight.terrain.maps import Grid

SCRIPT_SUFFIXES = (".py", ".lua", ".cpp")
MAX_THUMBNAIL_BYTES = 300_000
"""About 2,000 entities. A thumbnail loads the whole scene, and again after every save."""


class AssetEntry(NamedTuple):
    kind: type
    """An asset's class, `ScriptEntry`, or `File` for any other."""
    name: str
    file: File | None = None

    @property
    def caption(self) -> str:
        name = self.name.removeprefix("builtin:").rpartition("/")[2].rpartition("#")[2]
        return re.sub(r"\.(yaml|(material|cubemitter)\.(json|xml|yaml))$", "", name)

    @property
    def folder(self) -> str:
        """With a slash at its end, unless it is the top one."""
        return "Built-in/" if self.file is None else self.file.name[: self.file.name.rfind("/") + 1]

    def path_within(self, root: Path) -> str:
        """Return its file's path in a project's folder; empty if it is elsewhere, or zipped."""
        own = self.file and not self.file.member and self.file.path.is_relative_to(root)
        return self.file.path.relative_to(root).as_posix() if self.file and own else ""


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
        self.folders: set[str] = set()
        """The project's own, empty ones too, each with a slash at its end."""
        self.version = 0
        self._found: list[AssetEntry] = []
        self._preview: Scene | None = None
        self._sphere: Any = None
        self._scan: Iterator[list[AssetEntry]] | None = self._each_file()

    def reload(self) -> bool:
        """Reload changed files, and tell whether there were any."""
        if (changed := self._engine.reload()) or self._folders() != self.folders:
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
            self.folders, self.version = self._folders(), self.version + 1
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
        """Return a square thumbnail, if that kind of asset has one and is not a large scene."""
        if item.kind is Prefab and self._scene_bytes(item.name, {}) > MAX_THUMBNAIL_BYTES:
            return None
        return thumbnail(self._engine, item.kind, item.name, side)

    def material_preview(self, material: Material, size: tuple[int, int]) -> NDArray[np.uint8]:
        """Return a picture of a sphere in daylight, above a chequered floor."""
        engine = self._engine
        if self._preview is not engine.scene:
            scene, squares = Scene(), Image.from_array(np.array([[90, 150], [150, 90]], np.uint8))
            floor = Material(texture=squares, tiling=(40, 40), filter="pixels", roughness=1)
            scene.add(Mesh(source="builtin:plane", y=-0.5, scale=40, material=floor))
            scene.add(Camera(position=(0, 0.55, 2.4), target=(0, 0, 0), fov=30))
            self._preview, self._sphere = scene, scene.add(Mesh(source="builtin:sphere"))
            engine.load(scene)
        self._sphere.material = material
        return engine.render(*size)

    def close(self) -> None:
        self._engine.close()

    def _scene_bytes(self, name: str, known: dict[str, int], depth: int = 0) -> int:
        """Return how long a scene file would be with its prefabs written out, or stop too long."""
        library = self._engine.library
        if name not in known and depth < MAX_DEPTH:
            file, known[name] = library.find(name), 0  # A cycle counts as nothing.
            if file is not None and isinstance(library.reader_of(file), SceneReader):
                with suppress(ContentError):
                    known[name] = len(library.read(file))
            if 0 < known[name] <= MAX_THUMBNAIL_BYTES and (scene := library.get(Prefab, name)):
                inner = sources_in(node.components for node in scene.walk())
                known[name] += sum(self._scene_bytes(each, known, depth + 1) for each in inner)
        return known.get(name, 0)

    def _folders(self) -> set[str]:
        root, found = self._engine.root, set()
        for folder, folders, names in os.walk(root):
            folders[:] = [name for name in folders if not is_hidden(name)]
            if Path(folder) == root:
                continue
            if "pyvenv.cfg" in names or EXPORT_MARK in names:
                folders.clear()
            else:
                found.add(f"{Path(folder).relative_to(root).as_posix()}/")
        return found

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
                continue
            items, reader = [], library.reader_of(file)
            with suppress(ContentError):
                items = [
                    AssetEntry(*each, file) for each in (reader.contents(file) if reader else ())
                ]
            if file.name != PROJECT_FILE:
                yield self._useful(items) or [AssetEntry(File, file.name, file)]
        for kind in Model, ParticleEffect:
            yield [
                AssetEntry(kind, name)
                for name in library.names(kind)
                if name.startswith("builtin:")
            ]
