"""Trees of entities as plain data: scene files, imported worlds, clipboards and snapshots."""

from collections.abc import Iterator, Mapping
from dataclasses import field

from footlight.core.classes import dataclass
from footlight.core.diagnostics import NOWHERE, Location

MAX_DEPTH = 100


@dataclass(frozen=True, slots=True)
class Node:
    """One entity. `components` is shaped as in a scene file: `{"mesh": {"source": ...}}`.

    An asset may be given by value in place of its name.
    """

    name: str = ""
    components: Mapping[str, object] = field(default_factory=dict)
    children: "tuple[Node, ...]" = ()
    id: int | None = None
    where: Location = field(default=NOWHERE, compare=False)


@dataclass(frozen=True, slots=True, eq=False)
class Prefab:
    """Entities, and a scene file's other top-level keys, such as `environment`.

    No two are equal, so an edit that only moves lines still reloads, and their faults move too.
    """

    entities: tuple[Node, ...] = ()
    settings: Mapping[str, object] = field(default_factory=dict)
    where: Location = NOWHERE

    def walk(self) -> Iterator[Node]:
        """Yield every node, depth first."""
        pending = list(reversed(self.entities))
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.children)
