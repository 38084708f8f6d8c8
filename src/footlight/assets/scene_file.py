"""The scene file: a prefab as YAML."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from footlight.assets.files import File
from footlight.assets.library import Library, Reader
from footlight.assets.matching import TOP
from footlight.assets.prefab import MAX_DEPTH, Node, Prefab, overrides_of
from footlight.assets.scene_diff import SceneDiff
from footlight.assets.yaml_data import (
    Outline,
    check_syntax,
    inline_yaml,
    outline_yaml,
    parse_yaml,
)
from footlight.core.data import Scalar, resolved
from footlight.core.diagnostics import ContentError, Diagnostics, Location, Revision

FORMAT = 1
MAX_ID = 2**31 - 1
LONG_LINE = 1000
STATE = "state"
"""The top-level key under which a saved game has all that is not in its components."""
_TREE_KEYS = "entities", "children"


class SceneReader(Reader):
    suffixes = (".scene.yaml", ".scene.yml", ".prefab.yaml")
    threaded = True

    def __init__(self, library: Library) -> None:
        super().__init__(library)
        self.latest = WeakValueDictionary[str, Prefab]()
        """By file name. The next version is read as an edit of this one."""

    def read(self, kind: type, file: File, part: str) -> Prefab | None:
        if kind is not Prefab:
            return None
        text, old = self.library.text(file, strict=True), self.latest.get(file.name)
        new = self.latest[file.name] = parse_scene(text, file.name, old)
        if old is not None:
            follow_edit(old, new, self.library.report)
        return new

    def contents(self, file: File) -> list[tuple[type, str]]:
        return [(Prefab, file.name)]

    def inspect(self, files: Sequence[File]) -> dict[str, dict[str, object]]:
        prefabs = {file.name: self.library.get(Prefab, file.name) for file in files}
        return {"scenes": {name: _described(p) for name, p in prefabs.items() if p is not None}}


def _described(item: Prefab | Node) -> object:
    if isinstance(item, Prefab):
        return resolved({**item.settings, "entities": [_described(n) for n in item.entities]})
    children = [_described(child) for child in item.children]
    return {"name": item.name, "id": item.id, **item.components, "children": children}


class _Irregular(Exception):
    """An outline does not tell all about the entities, as where an alias brings some."""


class SceneFile(Prefab):
    """A scene file that parses its entities when they are asked for."""

    ids: NDArray[np.int64]
    """Each entity's, or 0."""

    def __init__(self, text: str, outline: Outline, top: Location, old: Prefab | None) -> None:
        self._table = outline.table
        self._entities: tuple[Node, ...] | None = None
        self._diff: tuple[Location, SceneDiff] | None = None
        vars(self).update(settings=_settings(outline.document, top), where=top, text=text)
        _check_regular(outline.document, "entities")
        if self._table["depth"].max(initial=0) > MAX_DEPTH:
            raise _Irregular
        if isinstance(old, SceneFile):
            diff = compare(old, self)
            self.ids = np.append(old.ids, 0)[diff.sources]
            self.ids[list(diff.pairs)] = [node.id or 0 for _, node in diff.pairs.values()]
        else:
            self.ids = np.array([node.id or 0 for node in self.walk()], np.int64)
        if (np.diff(np.sort(self.ids[self.ids != 0])) == 0).any():
            distinct, counts = np.unique(self.ids[self.ids != 0], return_counts=True)
            repeated, lines = np.isin(self.ids, distinct[counts > 1]), dict[int, int]()
            for data in self._items(np.flatnonzero(repeated).tolist()):
                _claim_id(data, top, lines)

    @property
    def entities(self) -> tuple[Node, ...]:
        if self._entities is None:
            self._entities = self.subset(range(len(self._table))).entities
        return self._entities

    @property
    def outline(self) -> NDArray[np.void]:
        return self._table

    def subset(self, numbers: Sequence[int]) -> Prefab:
        if self._entities is not None and len(numbers) == len(self._table):
            return Prefab(self._entities, self.settings, self.where)
        chosen, (file, _, _, revision) = self._table[np.array(numbers, np.int64)], self.where
        parents = chosen["parent"].tolist()
        closed = np.isin(chosen["parent"], [TOP, *numbers]).all()
        items, fields = self._items(numbers), []
        for data, line in zip(items, chosen["line"].tolist(), strict=True):
            where = Location(file, next(iter(data)).line if data else line, 0, revision)
            if "children" in data:
                _check_regular(data, "children")
            fields.append((*_own_fields(data, where), where))
        children: dict[int, list[Node]] = {}
        for index in reversed(range(len(items))):
            name, components, id, where = fields[index]
            below = children.pop(numbers[index], None)
            node = Node(name, components, tuple(reversed(below)) if below else (), id, where)
            children.setdefault(parents[index] if closed else TOP, []).append(node)
        return Prefab(tuple(reversed(children.get(TOP, ()))), self.settings, self.where)

    def release(self) -> None:
        self._entities = self._diff = None

    def diff_from(self, old: Prefab) -> SceneDiff:
        if self._diff is None or self._diff[0] is not old.where:
            self._diff = old.where, SceneDiff(old, self)
        return self._diff[1]

    def _items(self, numbers: Sequence[int]) -> list[dict[Any, object]]:
        if not numbers:
            return []
        wanted = np.zeros(len(self._table), np.uint8)
        wanted[np.array(numbers)] = 1
        outline = outline_yaml(self.text, self.where.file, _TREE_KEYS, wanted.tobytes())
        if outline is None:
            raise _Irregular
        return list(map(outline.items.__getitem__, numbers))


def parse_scene(text: str, file: str, old: Prefab | None = None) -> Prefab:
    """Return a scene file's entities, or raise `ContentError` if saving them would lose some.

    What is the same in `old`, an earlier version, is not parsed now.
    """
    top = Location(file, 1, 0, Revision())
    if (outline := outline_yaml(text, file, _TREE_KEYS, b"")) is not None:
        with suppress(_Irregular):
            return SceneFile(text, outline, top, old)
    check_syntax(text, file)
    data: Any = parse_yaml(text, file)
    settings = _settings(data, top)
    return Prefab(_nodes(data, "entities", top, {}, 1), settings, top, text)


def written_ids(prefab: Prefab) -> NDArray[np.int64]:
    """Return each entity's id, or 0, depth first. A scene file parses nothing for it."""
    if isinstance(prefab, SceneFile):
        return prefab.ids
    return np.array([node.id or 0 for node in prefab.walk()], np.int64)


def compare(old: Prefab, new: Prefab) -> SceneDiff:
    """Return what differs between two versions."""
    return new.diff_from(old) if isinstance(new, SceneFile) and old.text else SceneDiff(old, new)


def follow_edit(old: Prefab, new: Prefab, report: Diagnostics) -> None:
    """Have the places that were read from one version of a file become those in the next."""
    was, now = old.where.revision, new.where.revision
    if was and now and was is not now and was.successor is now.successor is None:
        was.successor = now, compare(old, new).line_map()
        report.relocate()


def _settings(data: object, top: Location) -> dict[str, object]:
    if not isinstance(data, dict):
        fix = "start it with `format: 1` and `entities:`"
        raise ContentError(top, "syntax", "this is not a scene", fix=fix)
    version = resolved(data.get("format", FORMAT))
    if type(version) is not int or version != FORMAT:
        newer = type(version) is int and version > FORMAT
        fix = "upgrade Footlight" if newer else f"write `format: {FORMAT}`"
        message = f"scene format {version!r} cannot be read; this Footlight reads format {FORMAT}"
        raise ContentError(_place(data, "format", top), "unsupported", message, fix=fix)
    return {key: value for key, value in data.items() if key not in ("format", "entities")}


def _check_regular(owner: Any, key: str) -> None:
    if (items := owner.get(key)) != [] and resolved(items) is not None:
        raise _Irregular


def _place(data: Mapping[str, object], key: str | None, where: Location) -> Location:
    written = next((word for word in data if key in (None, word)), None)
    return where._replace(line=written.line) if isinstance(written, Scalar) else where


def _nodes(
    owner: Mapping[str, object], key: str, where: Location, ids: dict[int, int], depth: int
) -> tuple[Node, ...]:
    items = owner.get(key)
    if not isinstance(items, list) and resolved(items) is None:
        return ()
    where = _place(owner, key, where)
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        fix = "start each entity with `- name: ...`"
        raise ContentError(where, "bad-value", f"{key} must be a list of entities", fix=fix)
    if depth > MAX_DEPTH:
        message = f"entities are nested more than {MAX_DEPTH} deep"
        raise ContentError(where, "limit", message, fix="flatten the hierarchy")
    return tuple([_node(item, _place(item, None, where), ids, depth) for item in items])


def _node(data: dict[str, object], where: Location, ids: dict[int, int], depth: int) -> Node:
    name, components, id = _own_fields(data, where)
    _claim_id(data, where, ids)
    return Node(name, components, _nodes(data, "children", where, ids, depth + 1), id, where)


def _own_fields(data: dict[str, object], where: Location) -> tuple[str, dict[str, object], Any]:
    """Return an entity's name, components and id."""
    components = data.copy()
    name, id = components.pop("name", ""), components.pop("id", None)
    components.pop("children", None)
    if not isinstance(name, str):
        fix = "put it in quotes"
        raise ContentError(_place(data, "name", where), "bad-value", "name must be text", fix=fix)
    if (id := resolved(id)) is not None and (type(id) is not int or not 0 < id <= MAX_ID):
        message = f"id needs a whole number from 1 to {MAX_ID}, not {id!r}"
        fix = "remove it to be given one"
        raise ContentError(_place(data, "id", where), "bad-value", message, fix=fix)
    return str(name), components, id


def _claim_id(data: Mapping[str, object], where: Location, lines: dict[int, int]) -> None:
    if type(id := resolved(data.get("id"))) is int:
        here = _place(data, "id", where)
        if id in lines:
            message = f"id {id} is already used on line {lines[id]}"
            raise ContentError(here, "duplicate-name", message, fix="remove it to be given one")
        lines[id] = here.line


def scene_text(prefab: Prefab) -> str:
    """Return a prefab as a scene file, with a line for each component and each script."""
    return "\n".join([*_scene_lines(prefab, _node_text), ""])


class SceneWriter:
    """Like `scene_text`, for versions of one scene. It formats only the nodes that are new."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Node, int, str]] = {}
        """The last version's nodes by their identities, each with its depth and its text."""

    def __call__(self, prefab: Prefab) -> str:
        known, used = self._known, {}

        def node_text(node: Node, depth: int) -> str:
            if (entry := known.get(key := id(node))) is None or entry[1] != depth:
                entry = node, depth, _node_text(node, depth)
            used[key] = entry
            return entry[2]

        text = "\n".join([*_scene_lines(prefab, node_text), ""])
        self._known = used
        return text


def _scene_lines(prefab: Prefab, node_text: Callable[[Node, int], str]) -> Iterator[str]:
    yield f"format: {FORMAT}"
    for key, value in prefab.settings.items():
        if key != STATE:
            yield f"{inline_yaml(key)}: {inline_yaml(value)}"
    yield "entities:" if prefab.entities else "entities: []"
    pending = [(node, 1) for node in reversed(prefab.entities)]
    while pending:
        node, depth = pending.pop()
        yield node_text(node, depth)
        if node.children:
            pending += [(child, depth + 1) for child in reversed(node.children)]
    if STATE in prefab.settings:
        yield from block_lines(STATE, prefab.settings[STATE], "", 3)


def block_lines(key: str, value: object, indent: str, levels: int) -> Iterator[str]:
    """Yield an entry of a mapping, with a line for each item down to so many levels.

    So has whatever would make a `LONG_LINE`, as a terrain's patches would.
    """
    head = f"{indent}{inline_yaml(key)}:"
    if levels and value and isinstance(value, Mapping):
        yield head
        for name, item in value.items():
            yield from block_lines(name, item, f"{indent}  ", levels - 1)
    elif levels and value and isinstance(value, list) and all(isinstance(i, dict) for i in value):
        yield head
        yield from (f"{indent}  - {inline_yaml(item)}" for item in value)
    elif len(line := f"{head} {inline_yaml(value)}") <= LONG_LINE:
        yield line
    elif value and isinstance(value, Mapping):
        yield from block_lines(key, value, indent, 1)
    elif isinstance(value, list) and value and all(isinstance(i, str) and " " in i for i in value):
        yield head
        yield from (f"{indent}  - {inline_yaml(item)}" for item in value)
    else:
        yield line


def _node_text(node: Node, depth: int) -> str:
    if depth > MAX_DEPTH:
        raise ValueError(f"entities nested more than {MAX_DEPTH} deep cannot be saved")
    indent = "    " * depth
    lines = [f"{indent[2:]}- name: {inline_yaml(node.name)}"]
    if node.id is not None:
        lines.append(f"{indent}id: {node.id}")
    for key, value in node.components.items():
        try:
            if key == "prefab" and overrides_of(node.components):
                lines += block_lines(key, value, indent, 2)
            elif (
                isinstance(value, list)
                or len(line := f"{indent}{inline_yaml(key)}: {inline_yaml(value)}") > LONG_LINE
            ):
                lines += block_lines(key, value, indent, 1)
            else:
                lines.append(line)
        except TypeError as error:
            raise TypeError(f"{key} of entity {node.name or node.id!r}: {error}") from None
    if node.children:
        lines.append(f"{indent}children:")
    return "\n".join(lines)
