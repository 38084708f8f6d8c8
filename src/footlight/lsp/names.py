"""What a token names, and every place that names the same: across files and formats."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from posixpath import commonpath
from typing import NamedTuple
from urllib.parse import quote

from footlight.assets.files import File
from footlight.assets.glsl import GLSL_SUFFIXES
from footlight.assets.material import MaterialAsset
from footlight.core.diagnostics import ContentError
from footlight.engine.reference_syntax import may_mention, text_of
from footlight.engine.references import references_in
from footlight.formats.images.reader import ImageReader
from footlight.lsp.document import Document
from footlight.lsp.project import Project
from footlight.lsp.syntax import ANY_FILE, ANY_OBJECT, PLAIN, Language, Token

MAX_PATH = 1024


@dataclass(frozen=True)
class Name:
    kind: type | str
    text: str
    scope: File | None = None
    """The one file in which it holds, if it is local."""

    def matches(self, other: object) -> bool:
        return (
            isinstance(other, Name)
            and (self.text, self.scope) == (other.text, other.scope)
            and (self.kind == other.kind or ANY_OBJECT.kind in (self.kind, other.kind))
        )


Target = File | Name


class Place(NamedTuple):
    document: Document
    token: Token


def target_of(project: Project, document: Document, token: Token) -> Target | None:
    """Return the file or the name that a token stands for."""
    if (names := token.names) is None or not token.text:
        return None
    if names.files and (file := _file(project, document.file, token)):
        # Exporters name a material after its image.
        is_image = file.name.lower().endswith(ImageReader.suffixes)
        if not (names.kind is MaterialAsset and is_image):
            return file
    if names.files and isinstance(names.kind, str):
        return None
    holder = file_before(project, document, token)
    if holder and not getattr(project.language_of(holder), "defines_names", False):
        return Name(names.kind, token.text, holder)  # Such as a glTF's material.
    return Name(names.kind, token.text, document.file if names.local else None)


def file_before(project: Project, document: Document, token: Token) -> File | None:
    """Return the file of the part in `FILE#PART`."""
    language = project.language_of(document.file)
    return (
        project.query(lambda: language.find(document.file, token.within))
        if language and token.within
        else None
    )


def definitions(project: Project, document: Document, token: Token) -> list[Place]:
    """Return where the name at a token is defined, the nearest first."""
    if not isinstance(name := target_of(project, document, token), Name):
        return []
    files = [name.scope] if name.scope else _searched(project, only_defining=True)
    found = [place for place in _places(project, name, files) if place.token.term.defines]
    near = (file_before(project, document, token) or document.file).name
    found.sort(key=lambda place: -len(commonpath([near, place.document.file.name])))
    own = [place for place in found if place.document.file.name == near]
    return own or found


def meaning_of(project: Project, document: Document, token: Token) -> Target | None:
    """Like `target_of`. A name that may be of any kind gets that of its definition."""
    if token.names != ANY_OBJECT or not (found := definitions(project, document, token)):
        return target_of(project, document, token)
    # Of namesakes, a variable's value most often means the material.
    material = (p for p in found if p.token.names and p.token.names.kind is MaterialAsset)
    return target_of(project, *next(material, found[0]))


def references(project: Project, target: Target) -> list[Place]:
    """Return every token that stands for a file or a name, its definitions included."""
    if isinstance(target, Name) and target.scope:
        return list(_places(project, target, [target.scope]))
    found = list(_places(project, target, _searched(project, only_defining=False)))
    if isinstance(target, File):
        return [*found, *_mentions(project, target)]
    return [place for place in found if target.matches(meaning_of(project, *place))]


def users(project: Project, file: File, limit: int = 2) -> list[File]:
    """Return a few files whose checks compile a file of GLSL, through includes if need be."""
    found: list[File] = []
    seen, pending = {file}, [file]
    while pending and len(found) < limit:
        if _is_glsl(included := pending.pop()):
            places = _places(project, included, _searched(project, only_defining=False))
            for user in (place.document.file for place in places):
                if user not in seen and not user.member:
                    seen.add(user)
                    (pending if _is_glsl(user) else found).append(user)
    return found[:limit]


def _mentions(project: Project, target: File) -> Iterator[Place]:
    """Yield where the formats that have no language here name a file, as the editor finds that."""
    known = {f for each in project.languages if each.knows_paths for f in _claimed(project, each)}
    # A pattern that a script builds has at least the folder.
    words = {target.path.name.partition(".")[0], target.name.rpartition("/")[0].rpartition("/")[2]}
    hints = [each.lower().encode() for word in words if word for each in (word, quote(word))]
    for file in project.library.files:
        if file in known or not may_mention(file.name):
            continue
        with suppress(ContentError):
            folded = (data := file.read_untracked()).lower()
            if any(hint in folded for hint in hints) or not target.name.isascii():
                yield from _mentions_in(project, file, data, target)


def _mentions_in(project: Project, file: File, data: bytes, target: File) -> Iterator[Place]:
    """No range can point into a binary file, so its document is empty."""
    is_text = b"\0" not in data
    document = (is_text and project.document(file)) or Document(file, "", project.options.encoding)
    text = document.text if is_text else text_of(file.name, data)
    for _, mention, named, _ in references_in(project.engine, file, text):
        if named == target:
            start, end = (mention.start, mention.end) if is_text else (0, 0)
            yield Place(document, Token(start, end, text[start:end], PLAIN, label=mention.name))


def _is_glsl(file: File) -> bool:
    return file.name.lower().endswith(GLSL_SUFFIXES)


def _file(project: Project, owner: File, token: Token) -> File | None:
    looks_like_one = token.names != ANY_FILE or any(mark in token.text for mark in "./:")
    if not looks_like_one or len(token.text) > MAX_PATH or not token.text.isprintable():
        return None
    language = project.language_of(owner)
    return project.query(lambda: language.find(owner, token.text)) if language else None


def _searched(project: Project, only_defining: bool) -> list[File]:
    languages = [each for each in project.languages if each.defines_names or not only_defining]
    claimed = (file for language in languages for file in _claimed(project, language))
    return list(dict.fromkeys([*project.documents, *claimed]))


def _claimed(project: Project, language: Language) -> list[File]:
    def gather() -> list[File]:
        return [file for file in project.library.listing() if language.claims(file)]

    return project.kept((_claimed, language), gather) or []


def _places(project: Project, target: Target, files: list[File]) -> Iterator[Place]:
    word = target.text if isinstance(target, Name) else target.name.rpartition("/")[2]
    folded = word.casefold()
    for document in project.documents_with(word, files):
        for token in project.analysis(document).tokens:
            if token.names and folded in token.text.casefold():
                found = target_of(project, document, token)
                if target.matches(found) if isinstance(target, Name) else target == found:
                    yield Place(document, token)
