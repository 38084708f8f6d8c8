"""The scene file: a prefab as YAML."""

from collections.abc import Iterator, Mapping, Sequence

from footlight.assets.files import File
from footlight.assets.library import Reader
from footlight.assets.prefab import MAX_DEPTH, Node, Prefab, overrides_of
from footlight.assets.yaml_data import inline_yaml, parse_yaml
from footlight.core.data import Scalar, resolved
from footlight.core.diagnostics import ContentError, Location

FORMAT = 1
MAX_ID = 2**31 - 1
STATE = "state"
"""The top-level key under which a saved game has all that is not in its components."""
_OWN_KEYS = ("name", "id", "children")


class SceneReader(Reader):
    suffixes = (".scene.yaml", ".scene.yml", ".prefab.yaml")
    threaded = True

    def read(self, kind: type, file: File, part: str) -> Prefab | None:
        return (
            parse_scene(self.library.text(file, strict=True), file.name) if kind is Prefab else None
        )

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


def parse_scene(text: str, file: str) -> Prefab:
    """Return a scene file's entities, or raise `ContentError` if saving them would lose some."""
    data = parse_yaml(text, file)
    top = Location(file, 1)
    if not isinstance(data, dict):
        fix = "start it with `format: 1` and `entities:`"
        raise ContentError(top, "syntax", "this is not a scene", fix=fix)
    version = resolved(data.get("format", FORMAT))
    if type(version) is not int or version != FORMAT:
        newer = type(version) is int and version > FORMAT
        fix = "upgrade Footlight" if newer else f"write `format: {FORMAT}`"
        message = f"scene format {version!r} cannot be read; this Footlight reads format {FORMAT}"
        raise ContentError(_place(data, "format", top), "unsupported", message, fix=fix)
    settings = {key: value for key, value in data.items() if key not in ("format", "entities")}
    return Prefab(_nodes(data, "entities", top, {}, 1), settings, top, text)


def _place(data: Mapping[str, object], key: str | None, where: Location) -> Location:
    written = next((word for word in data if key in (None, word)), None)
    return Location(where.file, written.line) if isinstance(written, Scalar) else where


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
    name, number = data.get("name", ""), resolved(data.get("id"))
    if not isinstance(name, str):
        fix = "put it in quotes"
        raise ContentError(_place(data, "name", where), "bad-value", "name must be text", fix=fix)
    if number is not None:
        here = _place(data, "id", where)
        if type(number) is not int or not 0 < number <= MAX_ID:
            message = f"id needs a whole number from 1 to {MAX_ID}, not {number!r}"
            raise ContentError(here, "bad-value", message, fix="remove it to be given one")
        if number in ids:
            message = f"id {number} is already used on line {ids[number]}"
            raise ContentError(here, "duplicate-name", message, fix="remove it to be given one")
        ids[number] = here.line
    components = {key: value for key, value in data.items() if key not in _OWN_KEYS}
    return Node(
        str(name), components, _nodes(data, "children", where, ids, depth + 1), number, where
    )


def scene_text(prefab: Prefab) -> str:
    """Return a prefab as a scene file, with a line for each component and each script."""
    lines = [f"format: {FORMAT}"]
    settings = ((key, value) for key, value in prefab.settings.items() if key != STATE)
    lines += (f"{inline_yaml(key)}: {inline_yaml(value)}" for key, value in settings)
    lines.append("entities:" if prefab.entities else "entities: []")
    for node in prefab.entities:
        lines += _node_lines(node, 1)
    if STATE in prefab.settings:
        lines += block_lines(STATE, prefab.settings[STATE], "", 3)
    return "\n".join(lines) + "\n"


def block_lines(key: str, value: object, indent: str, levels: int) -> Iterator[str]:
    """Yield an entry of a mapping, with a line for each item down to so many levels."""
    head = f"{indent}{inline_yaml(key)}:"
    if levels and value and isinstance(value, Mapping):
        yield head
        for name, item in value.items():
            yield from block_lines(name, item, f"{indent}  ", levels - 1)
    elif levels and value and isinstance(value, list) and all(isinstance(i, dict) for i in value):
        yield head
        yield from (f"{indent}  - {inline_yaml(item)}" for item in value)
    else:
        yield f"{head} {inline_yaml(value)}"


def _node_lines(node: Node, depth: int) -> Iterator[str]:
    if depth > MAX_DEPTH:
        raise ValueError(f"entities nested more than {MAX_DEPTH} deep cannot be saved")
    indent = "    " * depth
    yield f"{indent[2:]}- name: {inline_yaml(node.name)}"
    if node.id is not None:
        yield f"{indent}id: {node.id}"
    for key, value in node.components.items():
        overridden = key == "prefab" and overrides_of(node.components)
        try:
            yield from block_lines(key, value, indent, 2 if overridden else isinstance(value, list))
        except TypeError as error:
            raise TypeError(f"{key} of entity {node.name or node.id!r}: {error}") from None
    if node.children:
        yield f"{indent}children:"
        for child in node.children:
            yield from _node_lines(child, depth + 1)
