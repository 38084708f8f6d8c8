"""Refusing prefabs that would contain themselves."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from footlight.assets.library import Library
from footlight.assets.prefab import Node, Prefab, overrides_of
from footlight.editor.edits import Edit, Insert, SetComponents
from footlight.editor.expanded import ExpandedTree
from footlight.editor.references import source_of
from footlight.editor.tree import CommandError, Components


def sources_in(entities: Iterable[Components]) -> Iterator[str]:
    """Yield the prefabs that entities name, also in their overrides."""
    for components in entities:
        if "prefab" in components:
            if isinstance(source := source_of(components), str):
                yield source
            yield from sources_in(overrides_of(components).values())


def check_edits(
    library: Library, file: Path | None, tree: ExpandedTree, edits: Iterable[Edit]
) -> None:
    """Raise `CommandError` if edits put a prefab into itself: the open `file`, or one in use."""
    sources, inserted = set[str](), list[Node]()
    for edit in edits:
        if isinstance(edit, Insert):
            inserted += edit.node.walk()
        elif isinstance(edit, SetComponents) and "prefab" in edit.components:
            new = {*sources_in([edit.components])} - {*sources_in([tree.components(edit.id)])}
            sources |= new
            for link in tree.links(edit.id) if new else ():
                around = library.find(link.instance.parts.prefab.where.file)
                check_nesting(library, around.path if around else None, new)
    check_nesting(library, file, [*sources, *sources_in(node.components for node in inserted)])


def check_nesting(library: Library, file: Path | None, sources: Iterable[str]) -> None:
    """Raise `CommandError` if any of these prefabs is that file, or contains it at any depth."""
    seen: set[str] = set()
    pending = [(source, source) for source in set(sources)] if file else []
    while pending:
        source, outermost = pending.pop()
        if source in seen or (found := library.find(source)) is None:
            continue
        seen.add(source)
        if file is not None and found.path.resolve() == file.resolve():
            through = "" if source == outermost else f", as {outermost} contains it"
            raise CommandError(f"{file.name} cannot contain itself{through}")
        if (prefab := library.peek(Prefab, source)) is not None:
            inner = sources_in(node.components for node in prefab.walk())
            pending += ((each, outermost) for each in inner)
