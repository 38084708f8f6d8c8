"""Writing a scene as a change to the text that it was read from, so that all else stays as it is.

In block style, a value's text runs from just after its `:` or `-` to the end of its last line. An
entry's text begins at the end of the one before, so it has the comments and blank lines above it.
"""

import codecs
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress, count
from typing import Any, NamedTuple

import numpy as np

from footlight.assets.folding import Folding
from footlight.assets.matching import TOP, FlatTree
from footlight.assets.prefab import Node, Prefab, mentioned_ids, overrides_of
from footlight.assets.scene_diff import Indices
from footlight.assets.scene_file import (
    FORMAT,
    LONG_LINE,
    STATE,
    block_lines,
    parse_scene,
    scene_text,
    written_ids,
)
from footlight.assets.yaml_data import inline_yaml, parse_yaml
from footlight.core.data import resolved
from footlight.core.diagnostics import ContentError

_DASH = re.compile(r"(?:\s|#.*|[&!]\S*)*-")
_ENTITY = re.compile(r"\n(?= *- name: )")
_COLON = re.compile(r"\s*:?")
Writer = Callable[[Prefab], str]
"""`scene_text`, or a `SceneWriter`."""


@dataclass(slots=True)
class _Span:
    """Where a YAML node lies. A mapping's parts are its keys and values in turn."""

    start: int
    end: int
    kind: type = str
    block: bool = False
    aliased: bool = False
    """Whether it is or holds an alias."""
    word: str = ""
    parts: list["_Span"] = field(default_factory=list)


class _Entry(NamedTuple):
    """Of a block. `after` is just past its `:` or `-`, and `column` is that of its key or dash."""

    key: str
    start: int
    after: int
    column: int
    value: _Span


class _Entity(dict[str, Any]):
    id: int | None


def spelled_like(model: bytes, text: str) -> bytes:
    """Return a text with the byte order mark and the line endings of a file."""
    mark = codecs.BOM_UTF8 if model.startswith(codecs.BOM_UTF8) else b""
    return mark + (text.replace("\n", "\r\n") if b"\r\n" in model else text).encode()


def patched_yaml(text: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> str:
    """Return the text of a mapping, which reads as `old`, changed so that it reads as `new`."""
    if old and new:
        with suppress(ContentError):
            patched = _Patcher(text, old).patched(new, expanding=True)
            if _same(parse_yaml(patched, ""), new):
                return patched
    comments = "".join(re.findall(r"(?m)^#.*\n", f"{text}\n"))
    return comments + "".join(f"{inline_yaml(k)}: {inline_yaml(v)}\n" for k, v in new.items())


class SceneText:
    """A scene file as it was `read`. `ids` has an id for each of its entities, depth first."""

    def __init__(self, read: Prefab, ids: Sequence[int]) -> None:
        self.read, self._ids = read, ids
        self._last: tuple[object, str] | None = None
        self._usual: bool | None = None

    def as_usual(self, prefab: Prefab, write: Writer = scene_text) -> str | None:
        """Return `scene_text` of a scene, unless that would lose how this file is written."""
        if self._usual is not None:
            return write(prefab) if self._usual else None
        text = _if_usual(self.read, prefab, write)
        self._usual = text is not None
        return text

    def rewritten(
        self,
        prefab: Prefab,
        write: Writer = scene_text,
        *,
        same_ids: bool = False,
        named: Iterable[int] = (),
    ) -> str:
        """Return the text, changed so that it reads as this scene.

        An id that it leaves out is written only if it is `named`, if something refers to it or,
        with `same_ids`, if loading would give another.
        """
        # Equal data may have its keys in another order, and so another text.
        data = [id(prefab.settings), *map(id, prefab.entities)]
        asked = data, prefab.entities, prefab.settings, set(named)
        if self._last is None or self._last[0] != asked:
            self._last = asked, self._written(prefab, write, same_ids, asked[-1])
        return self._last[1]

    def _written(self, prefab: Prefab, write: Writer, same_ids: bool, named: set[int]) -> str:
        read = self.read
        omitted = set(compress(self._ids, (written_ids(read) == 0).tolist()))
        if not omitted and (text := self.as_usual(prefab, write)) is not None:
            return text
        olds = list(read.walk())
        unwritten = _still_omitted(prefab, omitted - named, same_ids) if omitted else omitted

        def same(number: int, node: Node) -> bool:
            old = olds[number]
            return old.name == node.name and _same(old.components, node.components)

        folding = Folding(read, self._ids, prefab, same)
        if (folding.sources == np.arange(len(folding.sources))).all() and (
            len(olds) == len(folding.sources)
            and omitted == unwritten
            and _same(read.settings, prefab.settings)
        ):
            return read.text
        text = self.as_usual(prefab, write) or self._patched(prefab, folding, omitted, unwritten)
        if text is None and folding.stand_ins:
            whole = Folding(read, self._ids, prefab, lambda *_: False)
            text = self._patched(prefab, whole, omitted, unwritten)
        return write(prefab) if text is None else text

    def _patched(
        self, prefab: Prefab, folding: Folding, omitted: set[int], unwritten: set[int]
    ) -> str | None:
        """Return the changed text, unless reading it back shows a difference."""
        wanted = _data(folding.scene, unwritten | folding.stand_ins)
        named = omitted - unwritten
        ids = {number: id for number, id in enumerate(self._ids) if id in named} if named else {}
        copied = np.where(np.isin(folding.sources, list(ids)), -1, folding.sources)
        # Comparing with the old file pays only if much of it is left as it was.
        old = self.read if 2 * np.count_nonzero(copied >= 0) > len(copied) else None
        with suppress(ContentError):
            parse_yaml(folding.text, "")  # An anchor may have been folded away from its alias.
            patcher = _Patcher(folding.text, _data(folding.read, omitted | folding.stand_ins))
            # A change under an anchor would reach its aliases, unless those are written out.
            for expanding in False, True:
                with suppress(ContentError):
                    text = folding.unfolded(patcher.patched(wanted, expanding), ids)
                    if self._holds(parse_scene(text, "", old), prefab, copied, unwritten):
                        return text
        return None

    def _holds(self, file: Prefab, prefab: Prefab, copied: Indices, unwritten: set[int]) -> bool:
        """`copied` has the old number of each entity whose text was left alone, and else -1."""
        if file.outline is None or self.read.outline is None:
            return _same(_data(file, {None}), _data(prefab, unwritten))
        tree, folded = FlatTree(prefab), copied >= 0
        if file.outline["parent"].tolist() != tree.parents:
            return False
        digests = self.read.outline["digest"][copied[folded]]
        if (file.outline["digest"][folded] != digests).any():
            return False
        others = np.flatnonzero(~folded).tolist()
        pairs = zip(file.subset(others).walk(), (tree.nodes[n] for n in others), strict=True)
        return _same(file.settings, prefab.settings) and all(
            (read.name, read.id) == (node.name, None if node.id in unwritten else node.id)
            and _same(read.components, node.components)
            for read, node in pairs
        )


def is_usual(read: Prefab) -> bool:
    """Tell whether a scene file is just as Footlight writes, so that it has nothing to keep."""
    return read.text == scene_text(read)


def _if_usual(read: Prefab, prefab: Prefab, write: Writer) -> str | None:
    """Return `scene_text(prefab)` if the file `is_usual`, parsing only what they do not share."""
    if not read.text.startswith(f"format: {FORMAT}\n"):
        return None
    outline, written = read.outline, _ENTITY.split(read.text)
    if outline is None or len(written) != len(outline) + 1 or not len(outline):
        return write(prefab) if is_usual(read) else None
    shared = set(_ENTITY.split(text := write(prefab)))
    parents: list[int] = outline["parent"].tolist()
    others = [number for number, lines in enumerate(written[1:]) if lines not in shared]
    needed, last = {TOP}, len(parents) - 1
    # With the next, which may be a child, and with their ancestors, for the indentation.
    for number in (*others, *(min(other + 1, last) for other in others), last):
        while number not in needed:
            needed.add(number)
            number = parents[number]
    usual = set(_ENTITY.split(scene_text(read.subset(sorted(needed)[1:]))))
    return text if usual.issuperset([written[0], *(written[n + 1] for n in others)]) else None


def _still_omitted(prefab: Prefab, omitted: set[int], same_ids: bool) -> set[int]:
    holders = [prefab.settings, *(node.components for node in prefab.walk())]
    named = {id for each in holders for id in mentioned_ids(each)}
    unwritten = omitted - named
    if same_ids:
        ids = [node.id or 0 for node in prefab.walk()]
        given = count(max(named | {id for id in ids if id not in unwritten}, default=0) + 1)
        if STATE in prefab.settings or any(id != next(given) for id in ids if id in unwritten):
            unwritten.clear()
    return unwritten


class _Patcher:
    def __init__(self, text: str, old: Mapping[str, Any]) -> None:
        self._text, self._old = f"\n{text}", old
        self._root = _spans(self._text)
        self._expanding = False
        self._entities: dict[int | None, tuple[_Entry, _Entity]] = {}
        self._find_entities(self._root, 0, old)

    def patched(self, new: Mapping[str, Any], expanding: bool) -> str:
        self._expanding = expanding
        text = self._value(_Entry("", 0, 0, -2, self._root), self._old, new)
        return (text + self._text[self._line_end(self._root.end) :]).removeprefix("\n")

    def _line_end(self, place: int) -> int:
        return found if (found := self._text.find("\n", place)) >= 0 else len(self._text)

    def _entries(self, span: _Span, after: int) -> Iterator[_Entry]:
        text, start = self._text, after
        keys = span.parts[::2] if span.kind is dict else [None] * len(span.parts)
        for key, value in zip(keys, span.parts[1::2] if keys[0] else span.parts, strict=True):
            mark = _COLON.match(text, key.end) if key else _DASH.match(text, start)
            past = mark.end() if mark else start
            first = key.start if key else past - 1
            column = first - text.rfind("\n", 0, first) - 1
            yield _Entry(
                key.word if key else "", min(self._line_end(start), first), past, column, value
            )
            start = value.end

    def _find_entities(self, span: _Span, after: int, old: Any) -> None:
        for number, entry in enumerate(self._entries(span, after) if span.block else ()):
            if isinstance(old, list):
                self._entities[old[number].id] = entry, old[number]
                self._find_entities(entry.value, entry.after, old[number])
            elif entry.key == ("children" if isinstance(old, _Entity) else "entities"):
                self._find_entities(entry.value, entry.after, old.get(entry.key, []))

    def _kept(self, span: _Span, old: Any, new: Any) -> bool:
        return not (self._expanding and span.aliased) and _same(old, new)

    def _value(self, entry: _Entry, old: Any, new: Any) -> str:
        text, span = self._text, entry.value
        tail = text[span.end : self._line_end(span.end)]
        if self._kept(span, old, new):
            return text[entry.after : span.end] + tail
        if span.block and new and _kind(old) is _kind(new) is span.kind:
            entries = list(self._entries(span, entry.after))
            body = (self._mapping if span.kind is dict else self._list)(entries, old, new)
            head = text[entry.after : entries[0].start]
            # The first entry may have begun on the line of a dash.
            return head + (body if text[entries[0].start] == "\n" else body.lstrip())
        if not (span.block or _counts(old) != _counts(new) or _overrides(new) > _overrides(old)):
            flow = self._flow(span, old, new)
            if not span.end - span.start <= LONG_LINE < len(flow):
                return (text[entry.after : span.start] or " ") + flow + tail
        first, line, rest = self._fresh(new, entry.column).partition("\n")
        return first + tail * (not span.block) + line + rest

    def _entry(self, entry: _Entry, old: Any, new: Any, column: int) -> str:
        text = self._text[entry.start : entry.after] + self._value(entry, old, new)
        text = text if text[0] == "\n" else f"\n{' ' * entry.column}{text}"
        if not (shift := column - entry.column):
            return text
        return re.sub(r"\n( *)(?=\S)", lambda line: "\n" + " " * (len(line[1]) + shift), text)

    def _mapping(self, entries: Sequence[_Entry], old: Any, new: Any) -> str:
        column, lines = entries[0].column, {}
        # An override that has come to name its part by an id keeps its comments.
        pairs = zip(old, new, strict=True) if len(old) == len(new) else ()
        ids = {
            was: id for was, id in pairs if was not in new and id not in old and str(id).isdigit()
        }
        for entry in entries:
            if (key := entry.key) in ids:
                above = self._text[entry.start : entry.after].rpartition("\n")[0]
                value = self._value(entry, old[key], new[ids[key]])
                lines[ids[key]] = f"{above}\n{' ' * column}{ids[key]}:{value}"
            elif key in new:
                lines[key] = self._entry(entry, old.get(key), new[key], column)
            elif key not in old and not (self._expanding and key == "<<"):
                lines[key] = self._entry(entry, None, None, column)
        order = list(lines)
        # The first entry of a file has all that heads it, and stays first.
        place = int(not column)
        for key, value in new.items():
            if key in lines:
                place = order.index(key) + 1
            elif self._expanding or key not in old or not _same(old[key], value):
                order.insert(place, key)
                lines[key], place = self._fresh_entry(key, value, column), place + 1
        return "".join(lines[key] for key in order)

    def _list(self, entries: Sequence[_Entry], old: Any, new: Any) -> str:
        column, unused = entries[0].column, list(zip(entries, old, strict=True))
        lines = []
        # A tile map's rows are too many to search for each.
        rows = {item: entry for entry, item in unused if isinstance(item, str) and " " in item}
        for number, item in enumerate(new):
            if isinstance(item, _Entity):
                lines.append(self._item(item, column))
            elif isinstance(item, str) and " " in item and (item in rows or len(old) != len(new)):
                kept = rows.pop(item, None)
                lines.append(
                    self._entry(kept, item, item, column) if kept else self._item(item, column)
                )
            elif pair := next((pair for pair in unused if _same(pair[1], item)), None):
                unused.remove(pair)
                lines.append(self._entry(*pair, item, column))
            elif len(old) == len(new):
                lines.append(self._entry(entries[number], old[number], item, column))
            else:
                lines.append(self._item(item, column))
        return "".join(lines)

    def _flow(self, span: _Span, old: Any, new: Any) -> str:
        text = self._text
        if self._kept(span, old, new):
            return text[span.start : span.end]
        if span.aliased or span.kind is str or not (_kind(old) is _kind(new) is span.kind):
            return inline_yaml(new)
        if span.kind is dict and old.keys() == new.keys():
            pairs = zip(span.parts[::2], span.parts[1::2], strict=True)
            parts = [(part, old.get(key.word), new.get(key.word)) for key, part in pairs]
        elif span.kind is list and len(old) == len(new):
            parts = list(zip(span.parts, old, new, strict=True))
        else:
            return inline_yaml(new)
        pieces: list[str] = []
        place = span.start
        for part, before, now in parts:
            pieces += text[place : part.start], self._flow(part, before, now)
            place = part.end
        return "".join(pieces) + text[place : span.end]

    def _item(self, item: Any, column: int) -> str:
        """Return an entry of a list: a known entity as it was written, wherever that was."""
        if not isinstance(item, _Entity):
            return f"\n{' ' * column}- {inline_yaml(item)}"
        if item.id in self._entities:
            return self._entry(*self._entities[item.id], item, column)
        return f"\n{' ' * column}-{self._fresh(item, column)}"

    def _fresh_entry(self, key: str, value: Any, column: int) -> str:
        if key == STATE and not column:
            return "".join(f"\n{line}" for line in block_lines(key, value, "", 3))
        return f"\n{' ' * column}{inline_yaml(key)}:{self._fresh(value, column)}"

    def _fresh(self, value: Any, column: int) -> str:
        if isinstance(value, _Entity) and value:
            return " " + "".join(self._fresh_entry(*p, column + 2) for p in value.items()).lstrip()
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            return "".join(self._item(item, column + 2) for item in value)
        lines = block_lines("key", value, " " * column, 2 * _overrides(value))
        return "\n".join(lines).partition(":")[2]


def _data(prefab: Prefab, unwritten: Container[int | None]) -> dict[str, Any]:
    """Return a scene as plain data, without these ids."""

    def entity(node: Node) -> _Entity:
        data = _Entity(name=node.name) if node.name else _Entity()
        data.id = node.id
        data |= {} if node.id in unwritten else {"id": node.id}
        data |= node.components
        data |= {"children": list(map(entity, node.children))} if node.children else {}
        return data

    settings = {key: value for key, value in prefab.settings.items() if key != STATE}
    return {**settings, "entities": list(map(entity, prefab.entities)), **prefab.settings}


def _kind(data: object) -> type:
    return dict if isinstance(data, Mapping) else list if isinstance(data, list | tuple) else str


def _counts(data: Any) -> int:
    """Return how many entities lie directly in a list or an entity."""
    items = data.get("children", ()) if isinstance(data, _Entity) else data
    return sum(isinstance(item, _Entity) for item in items) if isinstance(items, list) else 0


def _overrides(data: Any) -> bool:
    """Tell whether an entity or its `prefab` has overrides, which get a line for each part."""
    return bool(overrides_of(data if isinstance(data, _Entity) else {"prefab": data}))


def _same(old: Any, new: Any) -> bool:
    """Tell whether they mean the same, as `0.50` in a file and 0.5 do."""
    if old is new or old == new:
        return True
    if (kind := _kind(old)) is not _kind(new):
        return False
    if kind is dict:
        return old.keys() == new.keys() and all(_same(old[key], new[key]) for key in old)
    if kind is list:
        return len(old) == len(new) and all(map(_same, old, new))
    return inline_yaml(resolved(old)) == inline_yaml(resolved(new))


def _spans(text: str) -> _Span:
    import yaml

    around = [_Span(0, 0)]
    events: Iterator[Any] = yaml.parse(text, yaml.CSafeLoader)
    for event in events:
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.CollectionStartEvent):
            kind = dict if isinstance(event, yaml.MappingStartEvent) else list
            around.append(_Span(start, end, kind, block=not event.flow_style))
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            span = around.pop()
            span.end = span.parts[-1].end if span.block else end
        elif isinstance(event, yaml.NodeEvent):
            end = start + len(text[start:end].rstrip())
            alias = isinstance(event, yaml.AliasEvent)
            span = _Span(start, end, aliased=alias, word=getattr(event, "value", ""))
        else:
            continue
        around[-1].parts.append(span)
        around[-1].aliased |= span.aliased
    return around[0].parts[0]
