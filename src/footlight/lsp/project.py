"""One project's engine, with its open documents laid over its files."""

import re
from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.files import File
from footlight.assets.glsl import GLSL_SUFFIXES
from footlight.assets.image import Image
from footlight.assets.library import decode_text
from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model
from footlight.assets.sound import Audio
from footlight.core.diagnostics import ContentError, Diagnostic
from footlight.core.garbage import collection_paused
from footlight.engine.checking import check
from footlight.engine.engine import Engine
from footlight.formats.ogre.reader import ScriptReader
from footlight.lsp.document import Document
from footlight.lsp.languages.genmesh import GenmeshLanguage
from footlight.lsp.languages.horde import HordeJsonLanguage, HordeXmlLanguage
from footlight.lsp.languages.material_uses import MaterialUses
from footlight.lsp.languages.ogre import OgreLanguage
from footlight.lsp.languages.scene import SceneLanguage
from footlight.lsp.languages.shader import ShaderLanguage
from footlight.lsp.syntax import Analysis, Language

T = TypeVar("T")
_NEVER_ESCAPED = re.compile(r"[\w ./#$()+-]*", re.ASCII)
_UNKNOWN_BLOCK = re.compile(r"no block .* is called '(.+)'")


@dataclass(frozen=True)
class Options:
    """What the client sets. No file of a project can."""

    run_scripts: bool = False
    assets: tuple[str, ...] = ()
    encoding: str = "utf-16"
    """The code units of positions."""

    def engine(self, root: Path) -> Engine:
        """Return an engine that starts no script, and loads `modules` only if that is allowed."""
        folders = (root / Path(name).expanduser() for name in self.assets)
        assets = [folder for folder in folders if folder.exists()]
        engine = Engine(
            root=root, assets=assets, scripts=False, modules=self.run_scripts, on_diagnostic=None
        )
        engine.library.keep_good = False
        return engine


class Project:
    """The check of each open document is a result in the library, which redoes it when needed."""

    def __init__(self, root: Path, options: Options) -> None:
        self.root, self.options = root, options
        self.engine = options.engine(root)
        self.library = self.engine.library
        self.documents: dict[File, Document] = {}
        self.version = 0
        """Grows with each change of a text or on disk."""
        self.disk_version = 0
        self.languages: list[Language] = [
            SceneLanguage(self.engine, options.run_scripts),
            *(kind(self.engine) for kind in (OgreLanguage, HordeXmlLanguage, HordeJsonLanguage)),
            *(kind(self.engine) for kind in (ShaderLanguage, MaterialUses, GenmeshLanguage)),
        ]
        self._languages: dict[File, Language] = {}
        self._checks: dict[File, list[CacheHandle[Any]]] = {}
        self._held: list[CacheHandle[Any]] = []
        self._unsynced: dict[File, None] = {}
        self._kept: dict[Hashable, CacheHandle[Any]] = {}
        self._analyses = WeakKeyDictionary[Document, Analysis]()

    def file_at(self, path: Path) -> File | None:
        """Return the file at a resolved path in one of its locations, even if it is not saved."""
        roots = (root for root in self.library.files.roots if path.is_relative_to(root.path))
        return next((File(path.relative_to(r.path).as_posix(), r, path) for r in roots), None)

    def set_text(self, document: Document) -> None:
        """Open or change a document. The library learns of it at the next `sync`."""
        self.documents[document.file] = document
        self._unsynced[document.file] = None
        self.version += 1
        if document.file not in self._languages:  # Its text may be what tells its language.
            self._overlay(document.file)

    def close_document(self, file: File) -> None:
        del self.documents[file]
        self._checks.pop(file, None)
        self._languages.pop(file, None)
        self._held.clear()
        self.library.collect()
        self._overlay(file)
        self.version += 1

    def sync(self, users: Callable[[File], Collection[File]]) -> None:
        """Bring the checks up to date. `users` gives further files to check for an open one."""
        # Text that is broken for a keystroke names nothing, and these are slow to read again.
        self._held = self.library.hold(Image, Model, Audio)
        for file in list(self._unsynced):
            self._overlay(file)
        # A check that failed has not recorded all that it depends on.
        failed = {fault.file for fault in self.engine.report if fault.code == "internal"}
        if failed:
            self._checks = {f: own for f, own in self._checks.items() if f.name not in failed}
            self.library.collect()
        for file in self.documents.keys() - self._checks.keys():
            self._checks[file] = [self._check(each) for each in (file, *users(file))]
        self.library.collect()

    def reload(self, paths: Collection[Path] | None) -> None:
        """Take up changes on disk: within those files, or with None any."""
        self.library.collect()
        if paths is None:
            self.library.reload()
        else:
            self.library.reload_contents(paths)
        self._analyses.clear()
        for file, checks in list(self._checks.items()):
            if len(checks) == 1 and file.name.lower().endswith(GLSL_SUFFIXES):
                del self._checks[file]  # Another file may use it by now.
        self.disk_version += 1
        self.version += 1

    def faults(self) -> dict[File, list[Diagnostic]]:
        """Return the faults of the open documents, and of the files that they use."""
        by_name: dict[str, list[Diagnostic]] = {}
        for fault in self.engine.report:
            if fault.file and not self._needs_scripts(fault):
                by_name.setdefault(fault.file, []).append(fault)
        found = {file: by_name.pop(file.name, []) for file in self.documents}
        for name, faults in by_name.items():
            files = self.library.files.candidates(name, exact=True)
            # OGRE's scripts are compiled together, and all report, used or not.
            if files and not files[0].member and not name.lower().endswith(ScriptReader.suffixes):
                found[files[0]] = faults
        return found

    def query(self, ask: Callable[[], T]) -> T | None:
        """Return an answer from the library, which forgets what it built for it at `sync`."""
        return self.library.derive_handle(object(), ask).value

    def kept(self, key: Hashable, build: Callable[[], T]) -> T | None:
        """Like `query`, for an answer that is kept and follows changes."""
        if key not in self._kept:
            self._kept[key] = self.library.derive_handle((Project, key), build)
        return cast("T | None", self._kept[key].value)

    def contents(self, file: File) -> list[tuple[type, str]]:
        """Return the kind and name of each asset in a file."""

        def listed() -> list[tuple[type, str]]:
            reader = self.library.reader_of(file)
            return list(reader.contents(file)) if reader else []

        return self.query(listed) or []

    def language_of(self, file: File) -> Language | None:
        """An open document keeps its language while what told it is being retyped."""
        if (language := self._languages.get(file)) is None:
            language = next((each for each in self.languages if each.claims(file)), None)
            if language and file in self.documents:
                self._languages[file] = language
        return language

    def analysis(self, document: Document) -> Analysis:
        if document not in self._analyses:
            self._analyses[document] = self.analyze(document.file, document.text)
        return self._analyses[document]

    def analyze(self, file: File, text: str) -> Analysis:
        def analyze() -> Analysis | None:
            if (language := self.language_of(file)) is None:
                return None
            analysis = language.analyze(file, text)
            analysis.split_parts(text, partial(language.find, file))
            return analysis

        with collection_paused():
            return self.query(analyze) or Analysis()

    def document(self, file: File) -> Document | None:
        """Return a file's open document, or else its text on disk."""
        return next(self.documents_with("", [file]), None)

    def documents_with(self, word: str, files: Collection[File]) -> Iterator[Document]:
        """Yield those of the files that hold a word, in any letter case."""
        wanted = word.encode().lower() if _NEVER_ESCAPED.fullmatch(word) else b""
        for file in files:
            if file in self.documents:
                yield self.documents[file]
                continue
            try:
                if wanted in (data := file.read_untracked()).lower():
                    yield Document(file, decode_text(data, file.name), self.options.encoding)
            except ContentError:
                continue

    def close(self) -> None:
        self.engine.close()

    def _overlay(self, file: File) -> None:
        self._unsynced.pop(file, None)
        document = self.documents.get(file)
        self.library.overlay(
            file.path, document.text.encode(errors="replace") if document else None
        )

    def _check(self, file: File) -> CacheHandle[None]:
        def run() -> None:
            check(self.engine, [file], run_scripts=self.options.run_scripts)
            if isinstance(reader := self.library.reader_of(file), ScriptReader):
                # An abstract block's faults are found in the scripts that inherit from it.
                reader.names(MaterialAsset)

        return self.library.derive_handle((check, file), run)

    def _needs_scripts(self, fault: Diagnostic) -> bool:
        """Tell whether a fault is about a block that the project's own translator may take."""
        unknown = _UNKNOWN_BLOCK.fullmatch(fault.message)
        return bool(unknown and unknown[1] in self._words_of_translators)

    @cached_property
    def _words_of_translators(self) -> set[str]:
        """The quoted words of the Python files that add translators, and have not been run."""
        words: set[str] = set()
        if not self.library.reader(ScriptReader).extensions[0]:
            scripts = [file for file in self.library.files if file.name.endswith(".py")]
            for document in self.documents_with("add_manager", scripts):
                words.update(re.findall(r"""["'](\w+)["']""", document.text))
        return words
