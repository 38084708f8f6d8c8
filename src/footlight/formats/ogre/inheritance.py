"""Merging parents into the objects that name them."""

from collections import deque
from collections.abc import Iterator
from typing import Protocol

from footlight.core.diagnostics import ContentError
from footlight.formats.ogre.diagnostics import ScriptReport
from footlight.formats.ogre.syntax import MAX_DEPTH, Attribute, Object, ParsedScript

MAX_OBJECT_NODES = 50_000
"""What inheritance may copy or compare for one top-level object."""
FILE_NODES, FILE_NODES_PER_OBJECT = 250_000, 1_000
ELEMENT_KEYWORDS = frozenset({"overlay_element", "container", "element", "template"})
"""A parent of these that is not abstract is left in `bases`: they copy what was built."""


class ExternalParents(Protocol):
    """The parents that other files offer."""

    def parent(self, name: str) -> Object | None: ...

    def advice(self, name: str, local: dict[str, list[Object]]) -> str: ...


def inherit(script: ParsedScript, outside: ExternalParents, faults: ScriptReport) -> list[Object]:
    """Return a script's top-level objects with all parents merged in. The script is unchanged."""
    return _Resolver(script, outside, faults).run() if script.bases else script.objects


def matches(name: str, pattern: str) -> bool:
    """Tell whether a name fits a pattern in which `*` stands for any text."""
    if not name:
        return pattern == "*"
    first, *middle, last = pattern.split("*")
    at, end = len(first), len(name) - len(last)
    if at > end or not (name.startswith(first) and name.endswith(last)):
        return False
    for part in middle:
        if (at := name.find(part, at, end)) < 0:
            return False
        at += len(part)
    return True


class _Resolver:
    def __init__(
        self, script: ParsedScript, outside: ExternalParents, faults: ScriptReport
    ) -> None:
        self.script, self.outside, self.faults = script, outside, faults
        self.local: dict[str, list[Object]] = {}
        for node in script.objects:
            self.local.setdefault(node.name, []).append(node)
        self.done: dict[Object, Object | None] = {}
        self.waiting: dict[Object, Iterator[str]] = {}
        self.file_nodes = FILE_NODES + FILE_NODES_PER_OBJECT * len(script.objects)
        self.nodes = 0
        self.top = script.objects[0] if script.objects else None
        self.queued: dict[Object, list[Attribute]] = {}
        self.patterns: dict[Object, list[Object]] = {}

    def run(self) -> list[Object]:
        # Parents further down come first; a chain of any length must not use the call stack.
        for first in self.script.objects:
            if first not in self.done:
                self._wait(first)
            while self.waiting:
                node, names = next(reversed(self.waiting.items()))
                parents = filter(None, map(self._local, names))
                if parent := next((one for one in parents if one not in self.done), None):
                    self._wait(parent)
                else:
                    self.done[node] = self._top_level(node)
                    self.waiting.popitem()
        return [done for node in self.script.objects if (done := self.done[node])]

    def _wait(self, node: Object) -> None:
        self.waiting[node] = iter(self.script.bases.get(node, ()))

    def _local(self, name: str) -> Object | None:
        return next((n for n in reversed(self.local.get(name, ())) if n not in self.waiting), None)

    def _top_level(self, node: Object) -> Object | None:
        if node not in self.script.bases:
            return node
        self.top, self.nodes, self.queued, self.patterns = node, 0, {}, {}
        try:
            copy = self._copy(node, None, 0, inherited=False)
            self._resolve(copy, 0)
        except ContentError as error:
            self.faults.add(error.diagnostic)
            return None
        finally:
            self.file_nodes -= self.nodes
        return copy

    def _spend(self, nodes: int, depth: int) -> None:
        self.nodes += nodes
        allowed = min(MAX_OBJECT_NODES, self.file_nodes)
        if self.top and (self.nodes > allowed or depth > MAX_DEPTH):
            if depth > MAX_DEPTH:
                outcome = f"nests more than {MAX_DEPTH} deep"
            elif allowed < MAX_OBJECT_NODES:
                outcome = "takes this file past its limit of inherited blocks and attributes"
            else:
                outcome = f"grows past {MAX_OBJECT_NODES:,} blocks and attributes"
            message = f"through its parents, {self.top.keyword} {self.top.name} {outcome}"
            fix = "look for a parent that is inherited many times over"
            raise ContentError(self.top.where, "limit", message, fix=fix)

    def _copy(self, node: Object, around: Object | None, depth: int, *, inherited: bool) -> Object:
        self._spend(1 + len(node.children) + len(node.variables), depth)
        copy = Object(
            node.keyword, node.id, node.name, node.values, node.file, node.line,
            [], node.variables.copy(), node.bases, node.abstract, around,
        )  # fmt: skip
        for child in node.children:
            if isinstance(child, Attribute):
                copy.children.append(child)
            elif inherited and "*" in child.name:
                self.patterns.setdefault(copy, []).append(child)
            else:
                copy.children.append(self._copy(child, copy, depth + 1, inherited=inherited))
        return copy

    def _resolve(self, node: Object, depth: int) -> None:
        if node.bases:
            node.bases = [name for name in node.bases if not self._take_parent(node, name, depth)]
        for child in node.children:
            if isinstance(child, Object):
                self._resolve(child, depth + 1)
        node.children[:0] = self.queued.pop(node, ())
        for pattern in self.patterns.pop(node, ()):
            self._apply_pattern(pattern, node, depth)

    def _take_parent(self, node: Object, name: str, depth: int) -> bool:
        """Merge a parent in, or report it; False leaves it to the translator."""
        local = self._local(name)
        parent = self.done.get(local) if local else self.outside.parent(name)
        if node.keyword in ELEMENT_KEYWORDS and not (parent and parent.abstract):
            return False
        if parent:
            self._merge(parent, node, depth, own_only=False)
        elif local and local in self.done:
            message = f"the parent {name!r} could not be made"
            self.faults.error(node.where, "missing-asset", message, fix="correct it first")
        elif name in self.local:
            message = f"{name!r} would inherit from itself"
            self.faults.error(node.where, "cycle", message, fix="remove this parent")
        else:
            fix = self.outside.advice(name, self.local)
            self.faults.error(node.where, "missing-asset", f"no parent is named {name!r}", fix=fix)
        return True

    def _apply_pattern(self, pattern: Object, node: Object, depth: int) -> None:
        """Let a parent's pattern block override each finished block that it matches."""
        self._spend(len(node.children), depth)
        for index, block in enumerate(node.children):
            if isinstance(block, Attribute) or block.keyword != pattern.keyword:
                continue
            if matches(block.name, pattern.name):
                copy = self._copy(pattern, node, depth + 1, inherited=False)
                copy.name, copy.values = block.name, block.values
                copy.file, copy.line = block.file, block.line
                self._merge(block, copy, depth + 1, own_only=True)
                self._resolve(copy, depth + 1)
                node.children[index] = copy

    def _merge(self, parent: Object, child: Object, depth: int, *, own_only: bool) -> None:
        self._spend(len(parent.children) + len(parent.variables) + len(child.children), depth)
        for name, value in parent.variables.items():
            if name not in child.variables and (own_only or not _has(child.parent, name)):
                child.variables[name] = value
        blocks: list[Object] = []
        for item in parent.children:
            if isinstance(item, Attribute):
                self.queued.setdefault(child, []).append(item)
            elif "*" in item.name:
                self.patterns.setdefault(child, []).append(item)
            else:
                blocks.append(item)
        pairs = self._pair(blocks, child, depth)
        after: dict[object, list[Object]] = {}
        anchor: Object | None = None
        for index, block in enumerate(blocks):
            if partner := pairs.get(index):
                self._merge(block, partner, depth + 1, own_only=own_only)
                anchor = partner
            else:
                copy = self._copy(block, child, depth + 1, inherited=True)
                after.setdefault(anchor, []).append(copy)
        if after:
            own, child.children = child.children, [*after.get(None, ())]
            for item in own:
                child.children += (item, *after.get(item, ()))

    def _pair(self, blocks: list[Object], child: Object, depth: int) -> dict[int, Object]:
        """Return the child's block for each of the parent's, by index; expand its patterns."""
        places: dict[tuple[str, str], deque[int]] = {}
        for index, block in enumerate(blocks):
            places.setdefault((block.keyword, block.name), deque()).append(index)
        units = (n for n, block in enumerate(blocks) if block.keyword == "texture_unit")
        by_place = {str(place): n for place, n in enumerate(units) if not blocks[n].name}
        numbered: dict[int, Object] = {}
        pairs: dict[int, Object] = {}
        unnamed: list[tuple[Object, int]] = []
        furthest = 0
        own, child.children = child.children, []
        for item in own:
            if isinstance(item, Attribute):
                child.children.append(item)
                continue
            if pattern := "*" in item.name:
                self._spend(len(blocks), depth)
                kin = (n for n, block in enumerate(blocks) if block.keyword == item.keyword)
                wanted = [n for n in kin if matches(blocks[n].name, item.name)]
            else:
                child.children.append(item)
                namesakes = places.get((item.keyword, item.name))
                wanted = [namesakes[0]] if namesakes and item.name else []
                if not item.name:
                    unnamed.append((item, furthest))
                elif not wanted and item.keyword == "texture_unit" and item.name in by_place:
                    wanted = [by_place[item.name]]
                    numbered[len(child.children) - 1] = item
            for index in wanted:
                if index in pairs:
                    self._claimed_twice(item, pairs[index])
                    continue
                pairs[index], furthest = item, max(furthest, index)
                if pattern:
                    pairs[index] = self._copy(item, child, depth + 1, inherited=False)
                    pairs[index].name = blocks[index].name
                    child.children.append(pairs[index])
        # A numbered unit keeps its place, in whatever order the child lists them.
        in_order = sorted(numbered.values(), key=lambda unit: int(unit.name))
        for position, unit in zip(numbered, in_order, strict=True):
            child.children[position] = unit
        for item, earliest in unnamed:
            free = places.get((item.keyword, ""))
            while free and (free[0] < earliest or free[0] in pairs):
                free.popleft()
            if free:
                pairs[free[0]] = item
        return pairs

    def _claimed_twice(self, block: Object, first: Object) -> None:
        message = f"the inherited {block.keyword} {first.name} is already overridden"
        fix = f"join this block with the one at {first.where}, or rename it"
        self.faults.error(block.where, "duplicate-name", message, fix=fix)


def _has(block: Object | None, variable: str) -> bool:
    while block and variable not in block.variables:
        block = block.parent
    return block is not None
