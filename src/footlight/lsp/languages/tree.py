"""YAML and JSON as a tree with offsets. Any text gives one, so that typing needs no valid file."""

import re
from contextlib import suppress
from dataclasses import dataclass

import yaml

MAX_DEPTH = 160
_QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\n]|'')*+'"""
_BLANK = re.compile(r"(?:\s|(?<!\S)#[^\n]*|^---(?!\S))*+", re.MULTILINE)
_PROPERTIES = re.compile(r"(?:[ \t]|[&!]\S*+|(?<!\S)#[^\n]*)*+")
_DASH = re.compile(r"-(?!\S)")
_PLAIN = r"(?:[^\s:]|:(?=\S)|[ \t]++(?=[^\s#:]))++"
_KEY = re.compile(rf"""({_QUOTED}|(?![\[{{"']){_PLAIN})[ \t]*+:(?!\S)""")
_SCALAR = re.compile(rf"{_QUOTED}|{_PLAIN}|\S")
_FLOW = re.compile(
    r"(?:[ \t]|(?<!\S)#[^\n]*|[&!][^\s,\[\]{}]*+)*+"
    rf"""(?:(\n *+)|([\[\]{{}},:])|({_QUOTED}|["'][^\s,\]}}]*+|"""
    r"(?:[^\s,\[\]{}:]|:(?=[^\s,\[\]{}])|[ \t]++(?=[^\s,\[\]{}:#\"]))++)|\s|\Z)"
)


@dataclass(slots=True, eq=False)
class Node:
    """A mapping, a list or a scalar. A scalar's span leaves out its quotes."""

    start: int
    end: int
    text: str | None = None
    pairs: "list[Pair] | None" = None
    items: "list[Node] | None" = None
    quoted: bool = False
    in_brackets: bool = False
    may_be_key: bool = False
    """Whether a scalar stands where a mapping could begin."""


@dataclass(slots=True, eq=False)
class Pair:
    key: Node
    value: Node | None = None
    has_colon: bool = False


def parse_yaml(text: str) -> list[Node]:
    """Return the top-level nodes: one, unless the indentation is wrong."""
    parser, nodes = _Parser(text), []
    while node := parser.block(-1, 0):
        nodes.append(node)
    return nodes


def parse_json(text: str) -> list[Node]:
    opening = re.search(r"[\[{]", text)
    return [_Parser(text, opening.start()).flow(-1)] if opening else []


def _scalar(written: str, start: int) -> Node:
    if written[0] not in "\"'":
        return Node(start, start + len(written), written)
    inner = written[1:].removesuffix(written[0])
    node = Node(start + 1, start + 1 + len(inner), inner, quoted=True)
    if "\\" in inner or "''" in inner:
        with suppress(yaml.YAMLError, ValueError, OverflowError):
            node.text = str(yaml.safe_load(written))
    return node


class _Parser:
    def __init__(self, text: str, at: int = 0) -> None:
        self.text, self.at = text, at

    def block(self, parent: int, depth: int, in_mapping: bool = False) -> Node | None:
        """Return the node that comes next, if it is indented beyond the column `parent`."""
        column = self._next_column()
        dash = _DASH.match(self.text, self.at)
        if column < 0 or column < parent or (column == parent and not (dash and in_mapping)):
            return None
        if depth > MAX_DEPTH:
            return self._inline(parent)
        if dash:
            return self._list(column, depth)
        start = self.at
        if not _KEY.match(self.text, start):
            node = self._inline(parent)
            node.may_be_key = True
            if node.text is None or self._next_column() != column:
                return node
            self.at = start  # It is the first key of several, and lacks its colon.
        return self._mapping(column, depth)

    def _list(self, column: int, depth: int) -> Node:
        items: list[Node] = []
        node = Node(self.at, self.at + 1, items=items)
        while self._next_column() == column and _DASH.match(self.text, self.at):
            self.at += 1
            self._skip(_PROPERTIES)
            while item := self.block(column, depth + 1):
                items.append(item)
                node.end = item.end
        return node

    def _mapping(self, column: int, depth: int) -> Node:
        pairs: list[Pair] = []
        node = Node(self.at, self.at, pairs=pairs)
        while (found := self._next_column()) >= column:
            if pairs and found == column and _DASH.match(self.text, self.at):
                break
            if key := _KEY.match(self.text, self.at):
                pair, self.at = Pair(_scalar(key[1], key.start()), None, True), key.end()
                self._skip(_PROPERTIES)
                if self.text[self.at : self.at + 1].strip():
                    pair.value = self._inline(found)
                else:
                    pair.value = self.block(found, depth + 1, in_mapping=True)
            else:
                pair = Pair(self._inline(column))
            pairs.append(pair)
            node.end = (pair.value or pair.key).end
        return node

    def _inline(self, parent: int) -> Node:
        start = self.at
        if self.text[start] in "[{":
            return self.flow(parent)
        self._skip(_SCALAR)
        if self.text[start] not in "|>":
            return _scalar(self.text[start : self.at], start)
        self._skip(re.compile(rf"[^\n]*(?:\s*\n {{{parent + 1}}}[^\n]*)*+"))
        return Node(start, self.at)

    def flow(self, parent: int) -> Node:
        """Return a node in brackets. If they are never closed, it ends with its indentation."""
        roots: list[Node] = []
        top = Node(self.at, self.at, items=roots)
        stack, awaiting = [top], False
        for match in _FLOW.finditer(self.text, self.at):
            line, mark, word = match.groups()
            owner, self.at = stack[-1], match.end()
            if line and len(line) <= parent + 1 and self.text[self.at : self.at + 1] not in "]}\n#":
                break
            if mark == ":" and owner.pairs:
                last = owner.pairs[-1]
                if last.value is not None and last.value.text is not None:
                    owner.pairs.append(Pair(last.value))  # The key before it has no value.
                    last.value = None
                owner.pairs[-1].has_colon = awaiting = True
            elif mark == ",":
                awaiting = False
            elif mark in ("]", "}"):
                stack.pop().end, awaiting = self.at, False
                if stack[-1] is top:
                    break
            elif word or mark in ("[", "{"):
                node = _scalar(word, match.start(3)) if word else Node(self.at - 1, self.at)
                if owner.items is not None:
                    owner.items.append(node)
                elif owner.pairs and (awaiting or (mark and owner.pairs[-1].value is None)):
                    owner.pairs[-1].value = node
                elif owner.pairs is not None:
                    owner.pairs.append(Pair(node))
                awaiting = False
                if mark and len(stack) <= MAX_DEPTH:
                    node.pairs, node.items = ([], None) if mark == "{" else (None, [])
                    node.in_brackets = True
                    stack.append(node)
        for node in stack[1:]:
            node.end = self.at
        return roots[0]

    def _skip(self, pattern: re.Pattern[str]) -> None:
        if match := pattern.match(self.text, self.at):
            self.at = match.end()

    def _next_column(self) -> int:
        """Move to the next word, and return its column; -1 at the end."""
        self._skip(_BLANK)
        if self.at >= len(self.text):
            return -1
        return self.at - self.text.rfind("\n", 0, self.at) - 1
