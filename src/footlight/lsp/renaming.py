"""Renaming a file or a name, with all that refers to it; or refusing, if something would break."""

import html
import json
import re
from dataclasses import replace
from fnmatch import fnmatch

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from footlight.assets.files import File
from footlight.assets.material import MaterialAsset
from footlight.core.atomic_files import case_variants
from footlight.engine.references import Renaming
from footlight.lsp.document import Document
from footlight.lsp.names import Name, Place, Target, definitions, meaning_of, references
from footlight.lsp.project import Project
from footlight.lsp.syntax import Token

# What needs no quotes and no escapes in any of the formats.
_NEW_NAME = re.compile(r"\$?\w[\w./+-]*")


class Refusal(JsonRpcException):
    """Why something cannot be renamed. The client shows it."""

    CODE = types.LSPErrorCodes.RequestFailed


def prepare(project: Project, document: Document, token: Token) -> tuple[Target, int, int]:
    """Return what a token would rename, and the span of its name. Of a path, the last part."""
    target = meaning_of(project, document, token)
    if isinstance(target, File):
        if target.member or target.root is project.library.files.builtin:
            raise Refusal(f"{target.name} is {'in a zip' if target.member else 'built in'}")
        if (span := _file_name_span(project, Place(document, token), target)) is None:
            raise Refusal(f"this is an alias or an override of {target.name}; rename its own path")
        return target, *span
    if target is None or not (token.names and token.names.renamable):
        raise Refusal("only files, and the names that files define, can be renamed")
    if not (definitions(project, document, token)):
        raise Refusal(f"no file that can be edited defines {target.text!r}")
    return target, token.start, token.end


def rename(project: Project, document: Document, token: Token, new: str) -> types.WorkspaceEdit:
    target, _, _ = prepare(project, document, token)
    is_variable = isinstance(target, Name) and target.text.startswith("$")
    if new.lower() == "null":
        raise Refusal("in YAML, null means no value")
    if not _NEW_NAME.fullmatch(new) or new.startswith("$") != is_variable:
        start = "$, then " * is_variable
        raise Refusal(
            f"{new!r} is not valid in every format; use {start}letters, digits and _ . + -"
        )
    if isinstance(target, File):
        _check_file(project, target, new)
    else:
        _check_name(project, target, new)
    edits: dict[Document, list[types.TextEdit]] = {}
    for place in references(project, target):
        span: tuple[int, int] | None = place.token.start, place.token.end
        if isinstance(target, File):
            span = _file_name_span(project, place, target)
            if span is None and not place.token.names:
                _check_pattern(place, new)
        if span and place.document.file.member:
            raise Refusal(f"{place.document.file.name} names it too, and is in a zip")
        if span:
            edits.setdefault(place.document, []).append(
                types.TextEdit(place.document.range(*span), new)
            )
    changes: list[types.TextDocumentEdit | types.RenameFile] = [
        types.TextDocumentEdit(
            types.OptionalVersionedTextDocumentIdentifier(each.uri, each.version), own
        )
        for each, own in edits.items()
    ]
    if isinstance(target, File):
        changes.append(
            types.RenameFile(
                old_uri=target.path.as_uri(), new_uri=target.path.with_name(new).as_uri()
            )
        )
    return types.WorkspaceEdit(document_changes=changes)


def _file_name_span(project: Project, place: Place, file: File) -> tuple[int, int] | None:
    """Return where a path has the file's own name; None if it reaches the file by another."""
    language, token = project.language_of(place.document.file), place.token
    name = file.name.rpartition("/")[2]
    if not _ending(token.text, name) or (
        language and project.query(lambda: language.is_redirected(token.text))
    ):
        return None
    written = place.document.text[token.start : token.end]
    if not (found := _ending(written, name, json.dumps(name)[1:-1], html.escape(name))):
        raise Refusal(
            f"{place.document.file.name} names it as {written}; write that without escapes"
        )
    return token.start + found.start(), token.start + found.end()


def _ending(path: str, *names: str) -> re.Match[str] | None:
    either = "|".join(map(re.escape, names))
    return re.search(rf"""(?:{either})(?=(?:#.*)?[)"']?$)""", path, re.IGNORECASE)


def _check_pattern(place: Place, new: str) -> None:
    """Refuse a place that cannot be edited, unless it is a pattern that the new name fits too."""
    pattern = place.token.label.rpartition("/")[2]
    if not ("*" in pattern and fnmatch(new, pattern)):
        raise Refusal(
            f"{place.document.file.name} names it as {place.token.label!r}, which is not editable"
        )


def _check_file(project: Project, file: File, new: str) -> None:
    if "/" in new:
        raise Refusal("give the file a new name in the same folder, without /")
    if (
        set(case_variants(file.path.with_name(new))) - {file.path}
        or file.path.with_name(new) == file.path
    ):
        raise Refusal(f"{new} exists already")
    reader = project.query(lambda: project.library.reader_of(file))
    own = [end for end in (reader.suffixes if reader else ()) if file.name.lower().endswith(end)]
    ending = own[0] if own else file.path.suffix.lower()
    if not new.lower().endswith(reader.suffixes if reader and own else ending):
        raise Refusal(f"its ending tells what kind of file it is; keep {ending}")
    if others := set(project.library.files.candidates(new)) - {file}:
        plan = Renaming(project.engine, {file.path: file.path.with_name(new)}).on_disk()
        # Where a path has to grow to stay unambiguous, its last part is not enough to change.
        longer = (r for r, name in plan.changed if name.count("/") > r.mention.name.count("/"))
        for reference in (*longer, *(r for r in plan.broken if r.target != file)):
            other = min(each.name for each in others)
            raise Refusal(f"{reference.where} would not tell it from {other}")


def _check_name(project: Project, name: Name, new: str) -> None:
    if taken := [p for p in references(project, replace(name, text=new)) if p.token.term.defines]:
        raise Refusal(f"{taken[0].document.file.name} defines {new!r} already")
    if name.kind is MaterialAsset:
        for file in project.library.files:
            if (
                file.name.lower().endswith(".mesh")
                and f"{name.text}\n".encode() in file.read_untracked()
            ):
                raise Refusal(
                    f"{file.name} names it too, and is binary; export that with the new name"
                )
