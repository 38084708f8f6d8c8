"""Keeping other files' overrides on their parts while a prefab is edited.

They name a part by its id, which must never be given out again; or by its path, which a new name,
a new order or a deletion changes. Saving such a change has them name the part by an id.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any

from footlight.assets.files import File
from footlight.assets.library import Library, decode_text
from footlight.assets.prefab import Node, Prefab, overrides_of
from footlight.assets.scene_diff import NEW
from footlight.assets.scene_file import SceneReader, compare, parse_scene
from footlight.assets.scene_source import spelled_like
from footlight.core.atomic_files import folded_name
from footlight.core.data import Scalar
from footlight.core.diagnostics import ContentError
from footlight.editor.document import SceneDocument
from footlight.editor.edits import Edit, Insert, SetComponents, SetTransforms, written_components
from footlight.editor.files import read_if_present
from footlight.editor.journal import Rewrites
from footlight.editor.references import source_of
from footlight.editor.tab import Tab
from footlight.editor.tree import Components
from footlight.scene.instances import PrefabParts


class PrefabUsers:
    """Finds the overrides of one prefab's parts, also through the prefabs that it is nested in."""

    def __init__(self, library: Library, path: Path) -> None:
        self._library, self._path = library, path
        self._parts: dict[str, PrefabParts] = {}

    def files(self) -> Iterator[tuple[File, Prefab]]:
        """Yield the other scene files that may have some. No other is parsed."""
        texts = {}
        for file in self._library.listing(*SceneReader.suffixes):
            with suppress(ContentError):
                if file.path != self._path:
                    texts[file] = decode_text(file.read_untracked(), file.name, strict=True)
        waiting = {file: folded_name(text) for file, text in texts.items() if "prefab" in text}
        names = [self._path.name]
        for name in map(folded_name, names):
            # A name may be written with escapes.
            for file in [
                f for f, text in waiting.items() if name in text or "\\" in text or "'" in name
            ]:
                names.append(PurePosixPath(file.name).name)
                with suppress(ContentError):
                    if "overrides" in waiting.pop(file):
                        yield file, parse_scene(texts[file], file.name)

    def keys(self, entities: Iterable[Components]) -> set[str]:
        """Return what these entities' overrides call the prefab's parts."""
        found: dict[str, str] = {}
        for components in entities:
            self.rekeyed(components, lambda key: found.setdefault(key, key))
        return set(found)

    def rekeyed(
        self,
        components: Components,
        new_key: Callable[[str], str],
        below: Sequence[Components] = (),
    ) -> Components:
        """Return components with other keys for its parts. An override lies over those `below`."""
        if "prefab" not in components or not (overrides := overrides_of(components)):
            return components
        source = next(filter(None, map(source_of, (components, *below))), None)
        if not isinstance(source, str) or (file := self._library.find(source)) is None:
            return components
        use: Any = components["prefab"]
        changed: dict[str, Any] = {}
        for key, override in use["overrides"].items():
            if key in overrides and file.path == self._path:
                key = new_key(key)
                override = {**changed[key], **override} if key in changed else override
            elif key in overrides and overrides_of(override):
                override = self.rekeyed(override, new_key, self._under(file, key, below))
            changed[key] = override
        return {**components, "prefab": {**use, "overrides": changed}}

    def _under(self, file: File, key: str, below: Sequence[Components]) -> list[Components]:
        """Return what outer prefabs override in a part, and last its own components."""
        if file.name not in self._parts:
            self._parts[file.name] = PrefabParts(self._library.peek(Prefab, file.name) or Prefab())
        parts = self._parts[file.name]
        if (number := parts.numbers.get(key, len(parts.nodes))) >= len(parts.nodes):
            return []
        layers = (parts.overrides(overrides_of(each)).get(number, {}) for each in below)
        return [*layers, parts.nodes[number].components]


def overridden_ids(library: Library, tabs: Iterable[Tab], path: Path) -> set[int]:
    """Return the ids by which overrides name a file's parts, whether it still has those or not."""
    users = PrefabUsers(library, path)
    saved = (node.components for _, scene in users.files() for node in scene.walk())
    keys = users.keys(chain(saved, *map(_held, tabs)))
    return {int(key) for key in map(str, keys) if key.isdecimal()}


class Rekeying:
    """What saving a tab over its file must change in the other files and tabs."""

    def __init__(self, library: Library, tabs: Iterable[Tab], tab: Tab) -> None:
        assert tab.path is not None
        self._tab, self._path, self._others = tab, tab.path, [t for t in tabs if t is not tab]
        self._users, self._old = PrefabUsers(library, tab.path), read_if_present(tab.path) or b""

    def rewrites(self) -> Rewrites:
        """Return the files to write, the tab's among them; none if no override is concerned."""
        users, files = self._users, list(self._users.files())
        named = {f: users.keys(node.components for node in scene.walk()) for f, scene in files}
        keys = set[str]().union(*named.values(), *(users.keys(_held(t)) for t in self._others))
        paths = {key for key in keys if not str(key).isdecimal()}
        if not (paths := paths and paths & self._moved.keys()):
            return {}
        self._tab.document.written_ids.update(self._moved[path] for path in paths)
        rewrites = {self._path: (self._old, self._tab.encoded())}
        for file in (file for file in named if named[file] & paths and not file.member):
            old = file.read_untracked()
            self._rekey(document := SceneDocument(decode_text(old, file.name), file.name))
            rewrites[file.path] = old, spelled_like(old, document.text())
        return rewrites

    def update_tabs(self, rewrites: Rewrites) -> None:
        """Their histories change too, or an undo would bring a path back."""
        self._tab.mark_saved(rewrites[self._path][1])
        self._tab.relocations += 1
        for tab in self._others:
            self._rekey(tab.document)
            for step in *tab.history.done, *tab.history.undone:
                step.edits = list(map(self._rekeyed_edit, step.edits))
            tab.history.revision += 1
            if tab.path and tab.path in rewrites:
                tab.file_rewritten(*rewrites[tab.path])

    @cached_property
    def _moved(self) -> Mapping[str, int]:
        """The paths that will no longer lead to their parts, each with the part's id."""
        tab, document = self._tab, self._tab.document
        try:
            old = parse_scene(decode_text(self._old, tab.name, strict=True), tab.name)
        except ContentError:
            return {}
        new = PrefabParts(document.reread(tab.name))
        if (ids := tab.ids_in_file(self._old)) is None:
            # After a recovery, or over another's version, parts can be told only by their looks.
            sources = compare(old, parse_scene(document.text(), tab.name)).sources.tolist()
            kept = {n: id for n, id in zip(sources, document.walk(), strict=True) if n != NEW}
            ids = [kept.get(n) or node.id or document.new_id() for n, node in enumerate(old.walk())]
        now = {key: new.file_ids[number] for key, number in new.numbers.items()}
        was = {key: ids[n] for key, n in PrefabParts(old).numbers.items() if not key.isdecimal()}
        return {path: id for path, id in was.items() if now.get(path) != id}

    def _rekeyed(self, components: Components) -> Components:
        moved = self._moved
        return self._users.rekeyed(
            components, lambda key: Scalar(moved[key]) if key in moved else key
        )

    def _rekey(self, document: SceneDocument) -> None:
        for id in document.walk():
            if (new := self._rekeyed(old := document.components(id))) != old:
                document.set_components(id, new)

    def _rekeyed_edit(self, edit: Edit) -> Edit:
        def node(old: Node) -> Node:
            children = tuple(map(node, old.children))
            return replace(old, components=self._rekeyed(old.components), children=children)

        if isinstance(edit, SetComponents):
            return replace(edit, components=self._rekeyed(edit.components))
        if isinstance(edit, SetTransforms):
            changed = {id: self._rekeyed(each) for id, each in edit.components.items()}
            return replace(edit, components=changed)
        return replace(edit, node=node(edit.node)) if isinstance(edit, Insert) else edit


def _held(tab: Tab) -> Iterator[Components]:
    """Yield the components that a tab's entities have, or may get by undo and redo."""
    yield from map(tab.document.components, tab.document.walk())
    for step in *tab.history.done, *tab.history.undone:
        yield from written_components(step.edits)
