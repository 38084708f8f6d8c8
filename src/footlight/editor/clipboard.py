"""Copied entities as text, and what their ids mean in the scene where they are pasted.

The text is a scene file. Its last line is a comment that says where it came from, since an id
means an entity only in its own scene, and even there may be given out again in a later session.
"""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from footlight.assets.prefab import Node, Prefab, part_ids, referenced_ids
from footlight.assets.scene_file import parse_scene, scene_text
from footlight.core.data import resolved
from footlight.core.diagnostics import ContentError
from footlight.editor.files import digest_of
from footlight.editor.references import ids_in
from footlight.editor.session import Editor
from footlight.editor.tree import TOP, CommandError

_ORIGIN = "# Copied from: "


def clipboard_text(editor: Editor, nodes: Sequence[Node]) -> str:
    copied = Prefab(tuple(nodes))
    inside = set(ids_in(nodes))
    outside = {id for node in copied.walk() for id in referenced_ids(node.components)} - inside
    origin = {
        "token": editor.history.tree.token,
        "scene": _scene(editor),
        "targets": {id: found for id in sorted(outside) if (found := _fingerprint(editor, id))},
        "referrers": sorted(pair for pair in _referrers(editor) if pair[1] in inside),
    }
    return f"{scene_text(copied)}{_ORIGIN}{json.dumps(origin)}\n"


class Clipboard:
    """Text that is about to be pasted. Raises `CommandError` if it holds no entities."""

    def __init__(self, editor: Editor, text: str) -> None:
        try:
            self.nodes = parse_scene(text, editor.name).entities
        except ContentError:
            self.nodes = ()
        if not self.nodes:
            raise CommandError("The clipboard holds no entities")
        self._editor = editor
        self._same_ids = False
        self._targets: dict[int, str] = {}
        self._referenced: set[int] = set()
        """The copied ids that the same entities refer to now as when they were copied."""
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            origin = json.loads(text.rpartition(_ORIGIN)[2])
            self._same_ids = origin["token"] == editor.history.tree.token
            if not self._same_ids and origin["scene"] and origin["scene"] == _scene(editor):
                self._targets = {int(id): found for id, found in origin["targets"].items()}
                referrers = set(map(tuple, origin["referrers"]))
                self._referenced = {pair[1] for pair in _referrers(editor) if pair in referrers}

    def resolves(self, id: int) -> bool:
        """Tell whether a reference to an entity that was not copied still means that entity."""
        if self._same_ids:
            return True
        return id in self._targets and self._targets[id] == _fingerprint(self._editor, id)

    def cut_ids(self) -> set[int]:
        """Return the ids of the entities that were cut from this scene. Pasting restores them."""
        cut: set[int] = set()
        for node in self.nodes:
            if node.id is not None and node.id in self._editor.live:
                continue
            ids = set(ids_in([node]))
            if not any(id in self._editor.live for id in ids):
                cut |= ids if self._same_ids else ids & self._referenced
        return cut


def _scene(editor: Editor) -> str:
    if editor.path is None or not editor.shows_document:
        return ""
    return digest_of(os.fsencode(editor.path))[:16]


def _fingerprint(editor: Editor, id: int) -> str:
    """Return a hash that tells an entity apart from a later one that reuses its id."""
    document, live = editor.document, editor.live
    if id == TOP or id not in live:
        return ""
    if id not in document:  # A prefab's part is identified by the instance that names its id.
        owners = (owner for owner in live.ancestors(id) if owner in document)
        id = next((owner for owner in owners if id in part_ids(document.components(owner))), TOP)
    if id == TOP or live.name(id) != document.name(id):
        return ""
    described = [document.name(id), resolved(document.components(id))]
    return digest_of(json.dumps(described, sort_keys=True, default=str).encode())[:16]


def _referrers(editor: Editor) -> Iterator[tuple[str, int]]:
    """Yield each reference in the document, as the name of its holder and its target."""
    document = editor.document
    for holder in TOP, *document.walk():
        for target in referenced_ids(document.components(holder)):
            yield document.name(holder), target
