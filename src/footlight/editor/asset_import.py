"""Copying files from elsewhere into the project, with the files that they need."""

import filecmp
import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

from footlight.assets.files import MAX_FILE_BYTES, is_hidden, normalise
from footlight.assets.glsl import GLSL_SUFFIXES
from footlight.core.atomic_files import case_variants, folded_name
from footlight.editor.asset_commands import add_files, checked_path, suffix_of
from footlight.editor.session import Editor
from footlight.editor.tree import CommandError
from footlight.engine.reference_syntax import (
    Lookup,
    Mention,
    may_mention,
    mentions_in,
    text_of,
    with_text,
)
from footlight.engine.references import respelled

MAX_FILES = 20_000
# A downloaded model must not be able to have any other file of the user's copied into a game.
_COMPANIONS = (".bin", ".ktx2", ".tsx", ".tsj", ".tx", ".tj", *GLSL_SUFFIXES, ".shader")


def import_files(editor: Editor, sources: Iterable[Path], folder: str = "") -> list[str]:
    """Copy files and folders into a folder of the project, as one step, and return their names.

    A name that is taken gets a number, unless the file that has it is the same.
    """
    plan = _Import(editor, checked_path(editor, posixpath.join(folder, "x")).parent)
    targets = [plan.add(Path(os.path.abspath(source))) for source in sources]
    if plan.files:
        add_files(editor, "Import", plan.files)
    names = [target.relative_to(editor.root).as_posix() for target in targets]
    copied = sum(source is not None for source in plan.files.values())
    editor.notice = f"Imported {copied:,} file{'s' * (copied != 1)}"
    if not plan.files:
        editor.notice = "The project has that already"
    if plan.missing:
        editor.notice += f"; {plan.missing[0]} was not found"
    return names


class _Import:
    def __init__(self, editor: Editor, folder: Path) -> None:
        self._editor, self._folder = editor, folder
        self._targets: dict[Path, Path] = {}
        self._taken: set[str] = set()
        self.files: dict[Path, bytes | Path | None] = {}
        self.missing: list[str] = []
        readers = editor.library.readers
        self._companions = (*_COMPANIONS, *(s for reader in readers for s in reader.suffixes))

    def add(self, source: Path) -> Path:
        """Plan the copy of a file or folder, and return where it will be."""
        wanted = self._folder / (re.sub(r'^\.+|[<>:"|?*#\\\x00-\x1f]', "_", source.name) or "_")
        if source.is_file():
            return self._file(source, wanted)
        if not source.is_dir():
            raise CommandError(f"{source} is no file or folder")
        if self._editor.root.is_relative_to(source.resolve()):
            raise CommandError(f"{source} holds this project, and cannot be copied into it")
        top = next(path for path in self._names(wanted) if self._free(path))
        self._claim(top, None)
        members = []
        for folder, folders, names in os.walk(source):
            folders[:] = [name for name in folders if not is_hidden(name)]
            for path in (Path(folder, name) for name in names if name[0] != "."):
                if path.is_file() and not path.is_symlink():
                    self._targets[path] = top / path.relative_to(source)
                    self._claim(self._targets[path], path)
                    members.append(path)
        for path in members:
            self.files[self._targets[path]] = self._contents(path, self._targets[path])
        return top

    def _file(self, source: Path, wanted: Path) -> Path:
        if source not in self._targets:
            self._targets[source] = wanted  # Ends a cycle of references.
            contents = self._contents(source, wanted)
            for target in self._names(wanted):
                if self._free(target):
                    self._claim(target, contents)
                    break
                if _holds(target, contents):
                    break
            self._targets[source] = target
        return self._targets[source]

    def _contents(self, source: Path, target: Path) -> bytes | Path:
        """Plan the copies of what a file needs, and return it with the names that those get."""
        if source.stat().st_size > MAX_FILE_BYTES:
            raise CommandError(f"{source.name} has more than {MAX_FILE_BYTES:,} bytes")
        if not may_mention(source.name):
            return source
        text = text_of(source.name, data := source.read_bytes())
        changes = []
        for mention in mentions_in(source.name, text, self._editor.editing.components):
            if mention.lookup is Lookup.GUESS or not mention.name.lower().endswith(
                self._companions
            ):
                continue
            if (needed := _find(source.parent, mention)) is None:
                if mention.lookup in (Lookup.SIBLING, Lookup.NEAR):
                    self.missing.append(f"{mention.name}, which {source.name} needs,")
                continue
            within = needed.is_relative_to(source.parent)
            wanted = target.parent / (needed.relative_to(source.parent) if within else needed.name)
            name = self._name_of(self._file(needed, wanted), target, mention)
            if name != normalise(mention.name) and mention.spell is not None:
                changes.append((mention, name))
        return with_text(source.name, data, respelled(text, changes)) if changes else source

    def _name_of(self, path: Path, holder: Path, mention: Mention) -> str:
        beside = Path(os.path.relpath(path, holder.parent)).as_posix()
        if mention.lookup not in (Lookup.LIBRARY, Lookup.EXACT):
            return beside
        # OGRE's bare names are kept where they can be, since other engines need them bare.
        alone = mention.name == path.name and not self._editor.library.files.candidates(path.name)
        whole = path.relative_to(self._editor.root).as_posix()
        return path.name if alone and mention.lookup is Lookup.LIBRARY else whole

    def _names(self, wanted: Path) -> Iterator[Path]:
        suffix = suffix_of(self._editor, wanted.name)
        yield wanted
        yield from (
            wanted.with_name(f"{wanted.name.removesuffix(suffix)}_{n}{suffix}") for n in count(2)
        )

    def _free(self, path: Path) -> bool:
        return folded_name(str(path)) not in self._taken and not case_variants(path)

    def _claim(self, path: Path, contents: bytes | Path | None) -> None:
        if len(self.files) >= MAX_FILES:
            raise CommandError(f"That is more than {MAX_FILES:,} files: import fewer at a time")
        self._taken.add(folded_name(str(path)))
        self.files[path] = contents


def _holds(path: Path, contents: bytes | Path) -> bool:
    if not path.is_file():
        return False
    if isinstance(contents, Path):
        return filecmp.cmp(path, contents, shallow=False)
    return path.read_bytes() == contents


def _find(folder: Path, mention: Mention) -> Path | None:
    """Return the file beside a model that a name means, in any letter case."""
    base = posixpath.basename(name := normalise(mention.name))
    for guess in *[name] * (name[0] != "/"), base, f"textures/{base}":
        path: Path | None = folder
        for part in guess.split("/"):
            if path is not None and part == "..":
                path = path.parent
            elif path is not None:
                variants = case_variants(path / part)
                path = path / part if path / part in variants else next(iter(variants), None)
        if path is not None and path.is_file() and not path.is_symlink():
            return path
    return None
