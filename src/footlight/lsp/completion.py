"""What may be typed at a place."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

from lsprotocol import types

from footlight.assets.files import File
from footlight.formats.ogre.reader import ScriptReader
from footlight.lsp.document import Document
from footlight.lsp.names import file_before
from footlight.lsp.project import Project
from footlight.lsp.syntax import ANY_FILE, CURSOR, Analysis, Language, Names, Token

MAX_ITEMS = 150
SAMPLED_FILES = 3
Kind = types.CompletionItemKind


class Candidate(NamedTuple):
    word: str
    kind: Kind
    detail: str = ""
    doc: str = ""


def complete(
    project: Project, document: Document, offset: int, snippets: bool
) -> types.CompletionList:
    text = document.text
    analysis = project.analyze(document.file, f"{text[:offset]}{CURSOR}{text[offset:]}")
    token, language = analysis.at(offset), project.language_of(document.file)
    if token is None or language is None or token.end <= offset:
        return types.CompletionList(False, [])
    typed = text[token.start : offset]
    candidates = _candidates(project, language, document, analysis, token)
    found, incomplete = _best(candidates, typed)
    # Within a phrase that has no end yet, only the word at the cursor is replaced.
    rest = text[offset : token.end - 1]
    replaced = document.range(
        token.start, offset + len(rest if token.quoted else rest.split(" ")[0])
    )
    items = []
    for number, (word, kind, detail, doc) in enumerate(found):
        written = language.spell(word, token)
        suffix = token.suffix if kind is Kind.Property else ""
        as_snippet = snippets and "$1" in suffix
        if not as_snippet:
            suffix = suffix.partition("$1")[0].removesuffix('"')
        items.append(
            types.CompletionItem(
                word,
                kind=kind,
                detail=detail or None,
                documentation=types.MarkupContent(types.MarkupKind.Markdown, doc) if doc else None,
                sort_text=f"{number:04}",
                filter_text=word,
                insert_text_format=types.InsertTextFormat.Snippet if as_snippet else None,
                text_edit=types.TextEdit(replaced, written + suffix),
            )
        )
    return types.CompletionList(incomplete, items)


def prepare(project: Project, document: Document) -> None:
    """List the assets of the kinds that a document names, before its first completion asks."""
    if language := project.language_of(document.file):
        for names in {token.names for token in project.analysis(document).tokens}:
            if names and names != ANY_FILE and not names.local:
                _assets(project, language, document.file, names)


def _best(candidates: Iterable[Candidate], typed: str) -> tuple[list[Candidate], bool]:
    """Return all if they are few, for the client to filter; else the best, and that more exist."""
    unique = list({candidate.word: candidate for candidate in candidates}.values())
    if len(unique) <= MAX_ITEMS:
        return unique, False
    wanted = typed.lower()
    letters = re.compile("".join(f"[^{re.escape(c)}]*+{re.escape(c)}" for c in wanted[:80]))
    starting = (c for c in unique if f"/{wanted}" in f"/{c.word.lower()}")
    holding = (c for c in unique if wanted in c.word.lower())
    best: dict[Candidate, None] = {}
    for candidate in chain(starting, holding, (c for c in unique if letters.match(c.word.lower()))):
        best[candidate] = None
        if len(best) == MAX_ITEMS:
            break
    return list(best), True


def _candidates(
    project: Project, language: Language, document: Document, analysis: Analysis, token: Token
) -> Iterator[Candidate]:
    for key, term in (token.keys or {}).items():
        if key not in token.taken:
            yield Candidate(key, Kind.Property, term.detail, term.doc)
    if asked := token.term.key_names if token.is_key else token.names:
        known = project.query(lambda: sorted(language.known(asked, document.file, analysis)))
        yield from (
            Candidate(name, Kind.Reference) for name in known or () if name not in token.taken
        )
    if token.is_key:
        return
    kind = Kind.Color if token.term.color else Kind.EnumMember
    yield from (Candidate(word, kind) for word in token.term.choices)
    if (names := token.names) is None or names == ANY_FILE or token.term.defines:
        return
    if file := file_before(project, document, token):
        parts = (name.rpartition("#") for k, name in project.contents(file) if k is names.kind)
        yield from (Candidate(part, Kind.Reference) for _, mark, part in parts if mark)
        return
    for other in analysis.tokens:
        if other.term.defines and other.names and other.names.kind == names.kind and other.text:
            yield Candidate(other.text, Kind.Reference, other.label)
    if not names.local:
        yield from _assets(project, language, document.file, names)


def _assets(project: Project, language: Language, owner: File, names: Names) -> list[Candidate]:
    """Return the project's names and files in a namespace, as `owner` would write them."""
    library = project.library

    def gather() -> list[Candidate]:
        defined = library.names(names.kind) if isinstance(names.kind, type) else []
        files: Iterable[File] = ()
        if names.files and (suffixes := names.suffixes or _suffixes_of(project, names.kind)):
            builtin = library.files.builtin.files.values() if language.names_builtins else ()
            files = *library.listing(*suffixes), *(f for f in builtin if f.name.endswith(suffixes))
        paths = (Candidate(language.path_of(owner, file), Kind.File) for file in files)
        return [*(Candidate(name, Kind.Reference) for name in defined), *paths]

    return project.kept((_assets, language, language.base_of(owner), names), gather) or []


def _suffixes_of(project: Project, kind: type | str) -> tuple[str, ...]:
    """Return the endings of the files that give a kind of asset, as the first few of each tell."""
    library = project.library

    def gives(suffix: str) -> bool:
        files = library.listing(suffix)[:SAMPLED_FILES]
        return any(each is kind for file in files for each, _ in project.contents(file))

    readers = (reader for reader in library.readers if not isinstance(reader, ScriptReader))
    return tuple(s for r in readers for s in r.suffixes if project.query(partial(gives, s)))
