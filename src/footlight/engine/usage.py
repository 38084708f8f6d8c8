"""Which files a game uses: those that its assets load, and those that its scripts and data name."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import NamedTuple

from footlight.assets.files import File, normalise
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model
from footlight.assets.prefab import Prefab
from footlight.assets.project import PROJECT_FILE
from footlight.assets.scene_file import SceneReader
from footlight.core.diagnostics import ContentError, Diagnostics
from footlight.engine import checking, mentions
from footlight.engine.engine import Engine
from footlight.engine.mentions import Mentions
from footlight.engine.readers import standard_library
from footlight.scripting.cpp.project import Project
from footlight.scripting.language import LANGUAGES

DATA_SUFFIXES = (".json", ".yaml", ".yml", ".toml", ".txt", ".csv", ".tsv", ".ini", ".cfg", ".xml")
MAX_NAME_LENGTH = 260


class Certainty(IntEnum):
    GUESSED = 0
    """It fits a pattern, lies in a folder that is named, or is a word in a data file."""
    NAMED = 1
    IMPORTED = 2
    """A script cannot start without it."""


class FileUse(NamedTuple):
    certainty: Certainty
    by: str
    """The name of the file that uses it; empty for one of the entry points."""


class Usage(NamedTuple):
    files: dict[File, FileUse]
    folders: set[str]
    """The project's folders that are named, which the game may write into."""


def find_usage(engine: Engine, starts: Iterable[File]) -> Usage:
    """Return these files and all that they use. The engine must have loaded no asset yet."""
    return _Search(engine).run(starts)


def entry_points(engine: Engine, files: Iterable[File]) -> list[File]:
    """Return those of the files that the engine may load though no other file names them.

    A script may work out any asset's name as it runs, and all C++ scripts are linked together.
    """
    library = engine.library
    code = {library.find(name) for name in (PROJECT_FILE, *engine.settings.modules)}
    with suppress(ContentError):
        code.update(script.file for script in Project(library).classes)
    return [file for file in files if file in code or library.reader_of(file)]


def _language(file: File) -> str | None:
    return LANGUAGES.get(posixpath.splitext(file.name)[1].lower())


@contextmanager
def _reads(library: Library) -> Iterator[list[File]]:
    """Collect the files that the library reads meanwhile."""
    files: list[File] = []
    library.on_read.add(record := files.append)
    try:
        yield files
    finally:
        library.on_read.remove(record)


class _Search:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._library = engine, engine.library
        self._uses: dict[File, list[tuple[FileUse, str]]] = {}
        """Each with the text that named the file; that is empty if it is loaded or imported."""
        self._pending: list[File] = []
        self._words: dict[str, str] = {}
        """Every name seen so far, with the file that has it."""
        self._saved: set[str] = set()
        self._folders: set[str] = set()
        self._linked = False
        self._loader = checking.loader(engine)
        # Readers look into files to claim them, and go through all that may define a material.
        # That is done first, and once, so that it does not count as a use.
        for file in self._library.listing():
            self._library.reader_of(file)
        with _reads(self._library) as scanned:
            for kind in MaterialAsset, Model:
                self._library.names(kind)
        self._scanned = list(dict.fromkeys(scanned))

    def run(self, starts: Iterable[File]) -> Usage:
        self._add(starts, FileUse(Certainty.NAMED, ""))
        definitions = self._definitions([f for f in self._scanned if f not in self._uses])
        while self._pending:
            while self._pending:
                file = self._pending.pop()
                with suppress(ContentError):
                    self._load(file)
                    self._follow(file, self._mentions(file))
                    for other, names in definitions.items():
                        if other not in self._uses and names.search(file.read_untracked()):
                            self._add([other], FileUse(Certainty.GUESSED, file.name))
            self._join_stems()
        files = {}
        for file, uses in self._uses.items():
            # A file that the game saves is the developer's own progress, unless an asset loads it.
            saved = any(text in self._saved for _, text in uses)
            if kept := [use for use, text in uses if not (saved and text)]:
                files[file] = max(kept)
        return Usage(files, self._folders)

    def _add(self, files: Iterable[File], use: FileUse, text: str = "") -> None:
        for file in files:
            if file.root is not self._library.files.builtin and file.name != use.by:
                if file not in self._uses:
                    self._pending.append(file)
                self._uses.setdefault(file, []).append((use, text))

    def _definitions(self, files: list[File]) -> dict[File, re.Pattern[bytes]]:
        """Return a regex for each file that matches its name, or that of anything it defines."""
        # In a library of its own: the files of an asset that this loads would not be read again.
        library = standard_library(Diagnostics())
        library.files.roots = self._library.files.roots
        patterns = {}
        for file in files:
            defined = [name for s in checking.inspect(library, [file]).values() for name in s]
            names = "|".join(map(re.escape, [posixpath.basename(file.name), *defined]))
            patterns[file] = re.compile(rf"(?<!\w)(?:{names})(?!\w)".encode(errors="replace"))
        return patterns

    def _load(self, file: File) -> None:
        use = FileUse(Certainty.NAMED, file.name)
        with _reads(self._library) as read:
            self._loader(file)
        # Every C++ file is read to find one class.
        self._add((other for other in read if _language(other) != "cpp"), use)
        if _language(file) == "cpp" and not self._linked:
            self._linked = True
            for names in Project(self._library).units.values():
                self._add(filter(None, (self._library.find(n, exact=True) for n in names)), use)

    def _mentions(self, file: File) -> Mentions:
        library, language = self._library, _language(file)
        if language == "python":
            return mentions.python_mentions(library.read(file), posixpath.dirname(file.name))
        if language == "lua":
            return mentions.lua_mentions(library.text(file), self._engine.settings.lua_root)
        if language == "cpp":
            return mentions.cpp_mentions(library.text(file))
        if isinstance(library.reader_of(file), SceneReader):
            prefab = library.get(Prefab, file.name) or Prefab()
            data = [prefab.settings, *(node.components for node in prefab.walk())]
            return Mentions({text for text in mentions.strings_in(data) if "*" not in text})
        return mentions.data_mentions(library.text(file)) if self._is_data(file) else Mentions()

    def _is_data(self, file: File) -> bool:
        known = file.name == PROJECT_FILE or self._library.reader_of(file)
        return not known and file.name.lower().endswith(DATA_SUFFIXES)

    def _follow(self, file: File, found: Mentions) -> None:
        guessed = FileUse(Certainty.GUESSED, file.name)
        named = guessed if self._is_data(file) else FileUse(Certainty.NAMED, file.name)
        self._saved |= found.saved - {""}
        for path, required in found.modules.items():
            if "*" in path:
                self._add(self._matching(path), guessed)
            else:
                exact = [f for f in self._library.files.candidates(path) if f.name == path]
                self._add(exact, FileUse(Certainty.IMPORTED, file.name) if required else named)
        for text in found.names:
            if 0 < len(text) < MAX_NAME_LENGTH and "\n" not in text:
                name = re.sub(r"^(?:lua://|\**[/\\])*", "", text.strip())
                self._words.setdefault(name.lower(), file.name)
                folder = normalise(posixpath.dirname(name))
                if folder[0] not in "./" and os.path.isdir(f"{self._engine.root}/{folder}"):
                    self._folders.add(folder)
                if name.lower().endswith(".zip") or name.endswith("/"):
                    self._add(self._matching(f"{name.rstrip('/')}/*"), guessed, text)
                elif "*" in name:
                    self._add(self._matching(name), guessed, text)
                else:
                    self._add(self._named(name, file), named, text)

    def _named(self, name: str, holder: File) -> Iterator[File]:
        files = self._library.files
        yield from files.candidates(holder.sibling(name), exact=True)
        name = re.sub(r"^(\.\./)+", "", name)
        scenes = (name + suffix for suffix in SceneReader.suffixes)
        for spelling in {name, name.partition("#")[0], *scenes}:
            yield from files.candidates(spelling)

    def _matching(self, pattern: str) -> list[File]:
        """Return the files whose paths end so, unless the pattern is one that nearly all fit."""
        pattern = re.sub(r"\*+(?:/\*+(?=/))*", "*", normalise(pattern).removeprefix("../"))
        stem, suffix = posixpath.splitext(pattern)
        if not re.search(r"\w", stem) or (pattern[0] == "*" and not suffix):
            return []
        endings = [""] if suffix or "/" in pattern else SceneReader.suffixes
        body = ".*".join(map(re.escape, pattern.split("*")))
        wanted = re.compile(rf"(?:^|/){body}(?:{'|'.join(map(re.escape, endings))})$", re.I)
        return [file for file in self._library.listing() if wanted.search(file.name)]

    def _join_stems(self) -> None:
        """Add `wolf.glb` if one string is `wolf`, and another adds `.glb` to anything."""
        suffixes = {word.lstrip("*") for word in self._words if word.lstrip("*").startswith(".")}
        for file in self._library.listing():
            stem, dot, suffix = posixpath.basename(file.name).lower().partition(".")
            if file not in self._uses and dot + suffix in suffixes and stem in self._words:
                self._add([file], FileUse(Certainty.GUESSED, self._words[stem]), f"*.{suffix}")
