"""The Crystal Space files of all locations: which they are, what includes them, what they name."""

import posixpath
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from footlight.assets.files import File
from footlight.assets.library import Library
from footlight.core.diagnostics import ContentError
from footlight.formats.crystal.definitions import Document, Include, Item
from footlight.formats.crystal.document import DocumentReader, read_include, read_plugins
from footlight.formats.crystal.source import Source, parse


class Context(NamedTuple):
    """What a file takes from those that include it."""

    folder: str
    plugins: tuple[tuple[str, str], ...] = ()

    def within(self, include: Include, plugins: Mapping[str, str]) -> "Context":
        return Context(include.folder, tuple((dict(self.plugins) | dict(plugins)).items()))


@dataclass(frozen=True, slots=True)
class Outline:
    """What a file offers to others. Making one reports nothing, so unused files stay silent."""

    plugins: Mapping[str, str] = field(default_factory=dict)
    includes: tuple[Include, ...] = ()
    names: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class Index:
    contexts: dict[File, Context] = field(default_factory=dict)
    plugins: dict[str, str] = field(default_factory=dict)
    homes: dict[tuple[str, str], File] = field(default_factory=dict)
    """The first file that defines each (tag, name)."""


class Catalog:
    """A world that has all it needs is read without a look at any other file."""

    def __init__(self, library: Library, root_tag: Callable[[File], str | None]) -> None:
        self.library, self.root_tag = library, root_tag

    def document(self, file: File, context: Context | None = None) -> Document | None:
        """Return a file's own items, or None if it is not XML."""
        folder, plugins = context or self.context(file)

        def read() -> Document:
            source = Source(self.library, file, folder)
            return DocumentReader(source, dict(plugins), self._plugin).read()

        return self.library.derive(("crystal document", file, folder, plugins), read)

    def context(self, file: File) -> Context:
        alone = Context(posixpath.dirname(file.name))
        return alone if self.root_tag(file) == "world" else self.index().contexts.get(file, alone)

    def walk(self, file: File) -> Iterator[Document | Item]:
        """Yield a file and then its items, with each included file, once, where it is named."""
        seen: set[File] = set()
        stack: list[tuple[Iterator[Item], Context, Mapping[str, str]]] = []
        context = self.context(file)
        stack.append((iter([Include(file, context.folder)]), context, {}))
        while stack:
            items, context, plugins = stack[-1]
            item = next(items, None)
            if item is None:
                stack.pop()
            elif not isinstance(item, Include):
                yield item
            elif item.file not in seen:
                seen.add(item.file)
                context = context.within(item, plugins)
                if document := self.document(item.file, context):
                    yield document
                    stack.append((iter(document.items), context, document.plugins))

    def index(self) -> Index:
        return self.library.derive("crystal index", self._index) or Index()

    def _plugin(self, name: str) -> str | None:
        return self.library.derive(("crystal plugin", name), lambda: self.index().plugins.get(name))

    def _index(self) -> Index:
        files = [file for file in self.library.listing() if self.root_tag(file)]
        files.sort(key=lambda file: (self.root_tag(file) != "world", file.name.count("/")))
        index = Index()
        for outermost in files:
            pending = [(outermost, Context(posixpath.dirname(outermost.name)))]
            # One that was taken for an outermost file may turn out to be included by this one.
            fresh = outermost not in index.contexts
            seen: set[File] = set()
            while fresh and pending:
                file, context = pending.pop()
                if file in seen or not self._may_adopt(index, file):
                    continue
                seen.add(file)
                index.contexts[file] = context
                outline = self._outline(file, context.folder)
                for name, plugin in outline.plugins.items():
                    index.plugins.setdefault(name, plugin)
                for key in outline.names:
                    index.homes.setdefault(key, file)
                for include in reversed(outline.includes):
                    pending.append((include.file, context.within(include, outline.plugins)))
        return index

    def _may_adopt(self, index: Index, file: File) -> bool:
        alone = Context(posixpath.dirname(file.name))
        return index.contexts.get(file, alone) == alone

    def _outline(self, file: File, folder: str) -> Outline:
        def outline() -> Outline:
            try:
                root = parse(self.library, file)
            except ContentError:
                return Outline()
            includes = []
            for element in root.iterchildren("library"):
                with suppress(ContentError):
                    includes.append(read_include(Source(self.library, file, folder), element))
            names = [
                (tag, element.get("name", posixpath.basename(file.name)))
                for tag in ("meshfact", "material", "texture")
                for element in root.iter(tag)
                if tag == "meshfact" or "name" in element.attrib
            ]
            return Outline(read_plugins(root), tuple(includes), tuple(names))

        return self.library.derive(("crystal outline", file, folder), outline) or Outline()
