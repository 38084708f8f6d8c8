"""Which files name which, with exact places, and what moving files does to those names."""

import os
import posixpath
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from footlight.assets.files import File, Files, Root, is_hidden, normalise
from footlight.core.atomic_files import folded_name
from footlight.core.diagnostics import ContentError, Diagnostics, Location
from footlight.engine.engine import Engine
from footlight.engine.reference_syntax import (
    Lookup,
    Mention,
    may_mention,
    mentions_in,
    text_of,
    with_text,
)

# With more names than this, searching a text for each takes longer than reading it.
MAX_SEARCHED_NAMES = 50


class Reference(NamedTuple):
    """A place in one file that names another."""

    holder: File
    mention: Mention
    target: File
    where: Location


def references_in(engine: Engine, holder: File, text: str) -> list[Reference]:
    """Return the references in a file's text, which need not be what is on disk."""
    resolver = _Resolver(engine.library.files, engine.settings.lua_root)
    found: list[Reference] = []
    line, counted = 1, 0
    for mention in sorted(mentions_in(holder.name, text, engine.components), key=lambda m: m.start):
        if targets := resolver.targets(holder, mention.name, mention.lookup):
            line, counted = line + text.count("\n", counted, mention.start), mention.start
            where = holder.at(line, counted - text.rfind("\n", 0, counted))
            found += (Reference(holder, mention, target, where) for target in targets)
    return found


def texts_of(engine: Engine) -> Iterator[tuple[File, bytes, str]]:
    """Yield each of the users' files that can name others, with its bytes and its text."""
    for file in engine.library.files:
        if may_mention(file.name):
            try:
                data = file.read_untracked()
            except ContentError:
                continue
            yield file, data, text_of(file.name, data)


def respelled(text: str, changes: Iterable[tuple[Mention, str]]) -> str:
    """Return a text with other names in these places, and all else as it was."""
    pieces, done = [], 0
    for mention, name in sorted(changes, key=lambda change: change[0].start):
        assert mention.spell is not None
        pieces += [text[done : mention.start], mention.spell(name)]
        done = mention.end
    return "".join(pieces) + text[done:]


@dataclass
class Outcome:
    """What becomes of the references in some files."""

    changed: list[tuple[Reference, str]] = field(default_factory=list)
    """Each with the name that keeps it."""
    broken: list[Reference] = field(default_factory=list)
    """Those that cannot be kept: their file is deleted, or their place cannot be rewritten."""
    files: dict[Path, tuple[bytes, bytes]] = field(default_factory=dict)
    """By the present path of each file that changes: its bytes before and after."""
    sums: dict[Path, int] = field(default_factory=dict)
    """The checksum of each file that was searched."""


class Renaming:
    """A plan to move files and folders. It writes nothing.

    A move out of the locations, or into a hidden folder, is a deletion; the reverse, an arrival.
    A bare name changes only if it would no longer lead to its file, as when it becomes ambiguous.
    """

    def __init__(self, engine: Engine, moves: Mapping[Path, Path]) -> None:
        self._engine, self._moves = engine, moves
        files = engine.library.files
        files.forget()
        moved = {path: self.moved(path) for source in moves for path in files_at(source)}
        self._files = Files(Diagnostics())
        self._files.roots = [_PlannedRoot(root, moved) for root in files.roots]
        self._resolver = _Resolver(self._files, engine.settings.lua_root)
        self._names = {folded_name(path.name) for pair in moved.items() for path in pair}

    def moved(self, path: Path) -> Path:
        """Return where a file or folder will be."""
        source = next((each for each in (path, *path.parents) if each in self._moves), None)
        return path if source is None else self._moves[source] / path.relative_to(source)

    def on_disk(self) -> Outcome:
        """Return the outcome for all files as they are saved."""
        outcome = Outcome()
        for file, data, text in texts_of(self._engine):
            outcome.sums[file.path] = zlib.crc32(data)
            if (new := self.rewritten(file, text, outcome)) != text:
                outcome.files[file.path] = data, with_text(file.name, data, new)
        return outcome

    def rewritten(self, holder: File, text: str, outcome: Outcome) -> str:
        """Return a file's text with its references kept, and add those to an outcome."""
        after = holder if self.moved(holder.path) == holder.path else self._after(holder)
        if after is None or (after is holder and not self._may_concern(holder, text)):
            return text
        changes, seen = [], set()
        for reference in references_in(self._engine, holder, text):
            mention = reference.mention
            name = self._name_for(reference, after)
            if name == mention.name:
                continue
            if name is not None and mention.spell is not None and not holder.member:
                changes.append((mention, name))
                outcome.changed.append((reference, name))
            elif reference.where.line not in seen:
                seen.add(reference.where.line)
                outcome.broken.append(reference)
        return respelled(text, changes)

    def _may_concern(self, holder: File, text: str) -> bool:
        if len(self._names) > MAX_SEARCHED_NAMES or holder.name.lower().endswith((".py", ".lua")):
            return True
        folded = folded_name(text)
        # A name with any but the plainest characters may be written with escapes.
        return any(name in folded or quote(name) != name for name in self._names)

    def _after(self, file: File) -> File | None:
        path = self.moved(file.path)
        if file.member:
            path /= file.member
        roots = sorted(self._files.roots, key=lambda root: root.path != file.root.path)
        names = ((root, _name_within(root, path)) for root in roots)
        return next((root.files.get(name) for root, name in names if name), None)

    def _name_for(self, reference: Reference, holder: File) -> str | None:
        """Return the name most like the present one that will lead to its file."""
        old, lookup = reference.mention.name, reference.mention.lookup
        if (target := self._after(reference.target)) is None:
            return None
        if "*" in old and target.path.name != reference.target.path.name:
            return None
        options = []
        # Horde3D's includes never start at their own file, so one that did not must not begin to.
        beside = normalise(old) != reference.holder.sibling(old) == reference.target.name
        if lookup in (Lookup.SIBLING, Lookup.NEAR) or (lookup is Lookup.INCLUDE and beside):
            options.append(
                posixpath.relpath(f"/{target.name}", f"/{posixpath.dirname(holder.name)}")
            )
        if "/" not in normalise(old.partition("#")[0]):
            options.append(posixpath.basename(target.name))
        lua_folder = f"{normalise(self._engine.settings.lua_root)}/"
        options += [target.name.removeprefix(lua_folder), target.name]
        has_part = "#" in old and "#" not in reference.target.name
        part = old[old.rindex("#") :] if has_part else ""
        names = [option + part for option in options]
        # A whole path stays whole, even where the old one would still match the new one's end.
        path, was = normalise(old.removesuffix(part)), reference.target.name
        outdated = "/" in path and folded_name(path) == folded_name(was) and was != target.name
        for name in (*names, old) if outdated else (old, *names):
            found = self._resolver.targets(holder, name, lookup)
            if any((file.path, file.member) == (target.path, target.member) for file in found):
                return name
        return None


def files_at(path: Path) -> Iterator[Path]:
    """Yield a file, or all the files within a folder."""
    if not path.is_dir():
        yield path
    for folder, _, names in os.walk(path):
        yield from (Path(folder, name) for name in names)


def _name_within(root: Root, path: Path) -> str:
    """Return the name that a location would list a path under, if any."""
    if not path.is_relative_to(root.path):
        return ""
    name = "/".join(path.relative_to(root.path).parts)
    return "" if is_hidden(name) else name


class _PlannedRoot(Root):
    """A location as it will be once files have moved."""

    def __init__(self, now: Root, moved: Mapping[Path, Path]) -> None:
        super().__init__(now.path, now.group, now.recurse, Diagnostics())
        files = {name: file for name, file in now.files.items() if file.path not in moved}
        zipped = [file for file in now.files.values() if file.member and file.path in moved]
        for path, member in (
            *((path, "") for path in moved.values()),
            *((moved[file.path], file.member) for file in zipped),
        ):
            if name := _name_within(self, path / member):
                files[name] = File(name, self, path, member)
        vars(self)["files"] = files

    def at(self, name: str) -> File | None:
        alike = (file for file in self.ending(name) if folded_name(file.name) == folded_name(name))
        return self.files.get(name) or next(alike, None)


class _Resolver:
    """Finds the users' files that names mean, as the readers do."""

    def __init__(self, files: Files, lua_root: str) -> None:
        self._files, self._lua_root = files, lua_root
        self._known: dict[tuple[str, str, Lookup], list[File]] = {}

    def targets(self, holder: File, name: str, lookup: Lookup) -> list[File]:
        """Return one file or none; for a pattern, any number."""
        key = posixpath.dirname(holder.name), name, lookup
        if key not in self._known:
            self._known[key] = self._targets(holder, name, lookup)
        return self._known[key]

    def _targets(self, holder: File, name: str, lookup: Lookup) -> list[File]:
        if lookup is Lookup.GUESS and "*" in name:
            pattern = f"*/{folded_name(name).lstrip('*/').replace('[', '[[]')}"
            pattern = "*" + pattern[2:] if name.startswith("*") else pattern
            return [
                file for file in self._files if fnmatchcase(f"/{folded_name(file.name)}", pattern)
            ]
        beside, base = holder.sibling(name), posixpath.basename(normalise(name))
        whole = [(name, False), (name.rpartition("#")[0], False)]
        if self._lua_root and name.lower().endswith(".lua"):
            whole.insert(0, (f"{self._lua_root}/{name}", True))
        tries = {
            Lookup.LIBRARY: whole,
            Lookup.EXACT: [(name, True), *whole[:-2]],
            Lookup.SIBLING: [(beside, True)],
            Lookup.INCLUDE: [(beside, True), (name, False)],
            Lookup.NEAR: [(beside, False), (base, False)],
            Lookup.GUESS: [*whole, (beside, True), *_tails(name)],
        }[lookup]
        for each, exact in tries:
            found = self._files.candidates(each, exact=exact) if each else []
            if len(found) == 1 and found[0].root is not self._files.builtin:
                return found
        return []


def _tails(name: str) -> list[tuple[str, bool]]:
    """Return what a path in a mod or a virtual file system, `/mod/a/b.png`, may be within that."""
    parts = normalise(name).split("/") if name.startswith("/") else []
    return [("/".join(parts[start:]), False) for start in range(1, min(len(parts), 4))]
