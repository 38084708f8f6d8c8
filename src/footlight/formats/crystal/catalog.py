"""The Crystal Space files of all locations: which they are, what includes them, what they name."""

import posixpath
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from footlight.assets.files import File
from footlight.assets.library import Library, derived
from footlight.core.diagnostics import ContentError
from footlight.formats.crystal.definitions import Item, LibraryRef, ParsedFile
from footlight.formats.crystal.document import DocumentReader, read_include, read_plugins
from footlight.formats.crystal.source import XmlSource, parse


class IncludeContext(NamedTuple):
    """What a file inherits from those that include it."""

    folder: str
    plugins: tuple[tuple[str, str], ...] = ()

    def within(self, include: LibraryRef, plugins: Mapping[str, str]) -> "IncludeContext":
        return IncludeContext(include.folder, tuple((dict(self.plugins) | dict(plugins)).items()))


@dataclass(frozen=True, slots=True)
class FileSummary:
    """A file's plugins, includes and names. Building one reports nothing, as it may be unused."""

    plugins: Mapping[str, str] = field(default_factory=dict)
    includes: tuple[LibraryRef, ...] = ()
    names: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class NameIndex:
    contexts: dict[File, IncludeContext] = field(default_factory=dict)
    plugins: dict[str, str] = field(default_factory=dict)
    definers: dict[tuple[str, str], File] = field(default_factory=dict)
    """The first file that defines each (tag, name)."""


class FileCatalog:
    """Parses and indexes files on demand. A self-contained world is read without the index."""

    def __init__(self, library: Library, root_tag: Callable[[File], str | None]) -> None:
        self.library, self.root_tag = library, root_tag

    def document(self, file: File, context: IncludeContext | None = None) -> ParsedFile | None:
        """Return a file's own items, or None if it is not XML."""
        folder, plugins = context or self.context(file)

        def read() -> ParsedFile:
            source = XmlSource(self.library, file, folder)
            return DocumentReader(source, dict(plugins), self._plugin).read()

        return self.library.derive(("crystal document", file, folder, plugins), read)

    def context(self, file: File) -> IncludeContext:
        alone = IncludeContext(posixpath.dirname(file.name))
        return alone if self.root_tag(file) == "world" else self.index().contexts.get(file, alone)

    def walk(self, file: File) -> Iterator[ParsedFile | Item]:
        """Yield a file and then its items, with each included file, once, where it is named."""
        seen: set[File] = set()
        stack: list[tuple[Iterator[Item], IncludeContext, Mapping[str, str]]] = []
        context = self.context(file)
        stack.append((iter([LibraryRef(file, context.folder)]), context, {}))
        while stack:
            items, context, plugins = stack[-1]
            item = next(items, None)
            if item is None:
                stack.pop()
            elif not isinstance(item, LibraryRef):
                yield item
            elif item.file not in seen:
                seen.add(item.file)
                context = context.within(item, plugins)
                if document := self.document(item.file, context):
                    yield document
                    stack.append((iter(document.items), context, document.plugins))

    def index(self) -> NameIndex:
        return self.library.derive("crystal index", self._index) or NameIndex()

    @derived
    def _plugin(self, name: str) -> str | None:
        return self.index().plugins.get(name)

    def _index(self) -> NameIndex:
        files = [file for file in self.library.listing() if self.root_tag(file)]
        files.sort(key=lambda file: (self.root_tag(file) != "world", file.name.count("/")))
        index = NameIndex()
        for outermost in files:
            pending = [(outermost, IncludeContext(posixpath.dirname(outermost.name)))]
            # One that was taken for an outermost file may turn out to be included by this one.
            fresh = outermost not in index.contexts
            seen: set[File] = set()
            while fresh and pending:
                file, context = pending.pop()
                if file in seen or not self._may_adopt(index, file):
                    continue
                seen.add(file)
                index.contexts[file] = context
                summary = self._summary(file, context.folder) or FileSummary()
                for name, plugin in summary.plugins.items():
                    index.plugins.setdefault(name, plugin)
                for key in summary.names:
                    index.definers.setdefault(key, file)
                for include in reversed(summary.includes):
                    pending.append((include.file, context.within(include, summary.plugins)))
        return index

    def _may_adopt(self, index: NameIndex, file: File) -> bool:
        alone = IncludeContext(posixpath.dirname(file.name))
        return index.contexts.get(file, alone) == alone

    @derived
    def _summary(self, file: File, folder: str) -> FileSummary:
        try:
            root = parse(self.library, file)
        except ContentError:
            return FileSummary()
        includes = []
        for element in root.iterchildren("library"):
            with suppress(ContentError):
                includes.append(read_include(XmlSource(self.library, file, folder), element))
        names = [
            (tag, element.get("name", posixpath.basename(file.name)))
            for tag in ("meshfact", "material", "texture")
            for element in root.iter(tag)
            if tag == "meshfact" or "name" in element.attrib
        ]
        return FileSummary(read_plugins(root), tuple(includes), tuple(names))
