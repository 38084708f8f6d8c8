"""Saving a scene: which file a name means, what may be replaced, and keeping comments."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from footlight.assets.embedded import move_to_files
from footlight.assets.files import File, Root
from footlight.assets.library import Library, decode_text
from footlight.assets.prefab import Node, Prefab, overrides_of
from footlight.assets.project import open_project, project_root
from footlight.assets.scene_file import (
    FORMAT,
    STATE,
    SceneReader,
    parse_scene,
    scene_text,
)
from footlight.assets.scene_source import SceneText, is_usual, spelled_like
from footlight.core.atomic_files import write_atomically
from footlight.core.diagnostics import NOWHERE, ContentError, Diagnostics, Location
from footlight.core.fields import Nested
from footlight.core.kinds import ReadContext
from footlight.scene.components import Environment, PrefabComponent
from footlight.scene.file_faults import FileFaults
from footlight.scene.merging import respelled
from footlight.scene.patching import WorldPatcher
from footlight.scene.world import World

_SCENE_KEY = re.compile(r"\b(format|entities|environment)\W?\s*:")
_SAVED_GAME = re.compile(rf"format: {FORMAT}\r?\n.*^{STATE}:", re.DOTALL | re.MULTILINE)


def scene_path(library: Library, name: str | os.PathLike[str]) -> Path:
    """Return the file that a running scene's `save` and `switch` mean by a name."""
    found = library.files.candidates(name := os.fspath(name))
    if len(found) == 1 and not found[0].member and found[0].root is not library.files.builtin:
        return found[0].path
    return Path(os.path.normpath(library.files.roots[0].path / name.replace("\\", "/")))


def read_scene(path: Path, root: Path) -> Prefab:
    """Return a scene file's entities, or raise `ContentError`. It is named from the root."""
    path = path.parent.resolve() / path.name
    name = path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)
    data = File(name, Root(root, "", False, Diagnostics()), path).read_untracked()
    return parse_scene(decode_text(data, name, strict=True), name)


def game_text(library: Library, prefab: Prefab) -> str:
    """Return a snapshot of a running game as text that loads wherever the project lies."""
    _shorten_script_paths(prefab, [root.path for root in library.files.roots])
    return scene_text(prefab)


class SceneFiles:
    """The files that one scene has been read from and written to."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.path: Path | None = None
        """The file that it was loaded from."""
        self._origin: WorldPatcher | None = None
        self._faults: FileFaults | None = None
        self._texts: dict[Path, str] = {}
        """What each held when the scene last read or wrote it, saved games apart."""
        self._usual = False
        """Whether its file is known to be as Footlight writes, so that it need not be parsed."""

    def load(self, prefab: Prefab, path: Path | None, report: Diagnostics) -> None:
        """Fill the empty world with a file's entities."""
        self._faults = FileFaults(self._world, prefab, report)
        self._origin, self.path = WorldPatcher(self._world, prefab), path and path.resolve()
        if self.path is not None and STATE not in prefab.settings:
            self._texts[self.path] = prefab.text
        prefab.release()

    def share(self, library: Library) -> None:
        """Let a library read the next version of its file as an edit of the one that it has."""
        if self._faults is not None and (known := self._faults.checked).text:
            library.reader(SceneReader).latest.setdefault(known.where.file, known)

    def check(self, edited: Prefab, report: Diagnostics, *, afresh: bool = False) -> None:
        """Report all the faults in a version of its file; see `FileFaults.check`."""
        assert self._faults is not None
        self._faults.check(edited, report, afresh=afresh)

    def patch(self, edited: Prefab) -> bool:
        """Carry an edit of its file into the world; tell whether anything differed."""
        assert self._origin is not None
        if self.path in self._texts:
            self._texts[self.path] = edited.text
        self._usual = self._usual and self._origin.known(edited) is edited
        changed = self._origin.patch(edited)
        edited.release()
        self._world.flush()
        return changed

    def write_game(self, library: Library, name: str | os.PathLike[str], prefab: Prefab) -> Path:
        """Like `write`, for a running scene and a name. Return the file's path."""
        path, roots = scene_path(library, name), [root.path for root in library.files.roots]
        if path.is_relative_to(roots[0]):
            path.parent.mkdir(parents=True, exist_ok=True)
        self.write(path, prefab, roots, lambda old: self._is_content(library, name, path, old))
        if STATE in prefab.settings or path.resolve() == self.path:
            library.files.forget()  # It is parsed only when it is loaded, or files are reloaded.
        else:
            library.reload_file(path)
        return path

    def _is_content(
        self, library: Library, name: str | os.PathLike[str], path: Path, old: Prefab
    ) -> bool:
        """Tell whether a file with no `state` is the game's own, and not a slot to save in."""
        root, world = library.files.roots[0].path, self._world
        named = Path(os.path.normpath(root / os.fspath(name).replace("\\", "/")))
        if path.parent != named.parent or not is_usual(old):
            return True
        uses = (world.get(row, PrefabComponent) for row in world.instances)
        used = {use.source for use in uses if use and isinstance(use.source, str)}
        used.add(open_project(Library(Diagnostics()), root, recurse=False).scene)
        return path.name.endswith(".prefab.yaml") or any(
            scene_path(library, each).resolve() == path.resolve() for each in used
        )

    def write(
        self,
        path: Path,
        prefab: Prefab,
        locations: Iterable[Path],
        is_content: Callable[[Prefab], bool] = lambda old: False,
    ) -> None:
        """Save a snapshot of the world, or raise `ContentError` if that would lose a file.

        `is_content` tells whether to keep a file that has no `state` and is new to the scene.
        """
        roots, real = [*locations, project_root(path)], path.resolve()
        _shorten_script_paths(prefab, roots)
        before = path.read_bytes() if path.is_file() else b""
        if before.strip():
            self._check_replaceable(real, before, str(path), is_content)
        if real.is_relative_to(root := roots[0].resolve()):
            move_to_files(prefab, real.parent, root)
        own = real == self.path
        if self._origin is not None and not self._usual and (own or STATE not in prefab.settings):
            text = self._rewritten(prefab, read := self._origin.known(), self._origin.ids.tolist())
            read.release()
        else:
            text = scene_text(prefab)
        write_atomically(path, spelled_like(before, text))
        if self._origin is not None and own:
            self._origin.saved(text, [node.id or 0 for node in prefab.walk()])
        if real in self._texts or STATE not in prefab.settings:
            self._texts[real] = text

    def _check_replaceable(
        self, path: Path, data: bytes, name: str, is_content: Callable[[Prefab], bool]
    ) -> None:
        known = self._texts.get(path)
        try:
            text = decode_text(data, name, strict=True)
            if text == known or (known is None and _SAVED_GAME.match(text)):
                return
            old = parse_scene(text, name)
        except ContentError as error:
            fault = error.diagnostic
            message = f"it was not saved over, since it cannot be read: {fault.message}"
            fix = f"{fault.fix}; or delete it, or save under another name"
            raise ContentError(fault.where, "not-saved", message, fix=fix) from None
        if not _SCENE_KEY.search(text):
            message = "it was not saved over, since it is not a scene"
            raise ContentError(Location(name), "not-saved", message, fix="save under another name")
        if known is not None:
            message = "it was not saved over, since it has changed on disk"
            fix = "load it again, or save under another name"
            raise ContentError(Location(name), "not-saved", message, fix=fix)
        if STATE not in old.settings and is_content(old):
            message = "it was not saved over, since it is part of the game, and no saved game"
            fix = "save under another name, such as one in a folder `saves/`"
            raise ContentError(Location(name), "not-saved", message, fix=fix)

    def _rewritten(self, prefab: Prefab, read: Prefab, ids: list[int]) -> str:
        """Return the scene as a change to the text that it was read from."""
        source = SceneText(read, ids)
        if (text := source.as_usual(prefab) if read.text else scene_text(prefab)) is not None:
            self._usual = True
            return text
        written = {id: node.components for id, node in zip(ids, read.walk(), strict=True)}
        kinds = {key: kind.kind() for key, kind in self._world.component_types.items()}
        quiet = ReadContext(NOWHERE, Diagnostics())

        def as_written(node: Node) -> Node:
            components = respelled(kinds, written.get(node.id or 0, {}), node.components, quiet)
            below = tuple(map(as_written, node.children)) if node.children else ()
            return Node(node.name, components, below, node.id)

        settings = respelled(
            {"environment": Nested(Environment)}, read.settings, prefab.settings, quiet
        )
        entities = tuple(map(as_written, prefab.entities))
        return source.rewritten(Prefab(entities, settings), same_ids=True)


def _script_entries(components: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    entries = components.get("scripts")
    yield from (e for e in (entries if isinstance(entries, list) else ()) if isinstance(e, dict))
    for override in overrides_of(components).values():
        yield from _script_entries(override)


def _shorten_script_paths(prefab: Prefab, roots: list[Path]) -> None:
    users = (n for n in prefab.walk() if "scripts" in n.components or "prefab" in n.components)
    for entry in (entry for node in users for entry in _script_entries(node.components)):
        if os.path.isabs(str(entry.get("path", ""))):
            path = Path(entry["path"]).resolve()
            if root := next((root for root in roots if path.is_relative_to(root)), None):
                entry["path"] = path.relative_to(root).as_posix()
