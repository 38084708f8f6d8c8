"""The nodes of a layout. Their places and triangles are kept by the native `BoxTree`."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from footlight.core._native import BoxTree
from footlight.text.typesetting import TextBlock
from footlight.ui.areas import WINDOW, Area
from footlight.ui.components import Element, Key
from footlight.ui.lengths import Rect, Size
from footlight.ui.theme import DEFAULT_STYLE, Style

AvailableSize = tuple[float | None, float | None]
"""A parent's inner size; None on an axis where it depends on the children."""
NO_SIZE = (0.0, 0.0)


class Container:
    """A box's children, in the order of the hierarchy, and the sizes they were measured within."""

    __slots__ = ("available", "children", "flows", "relative", "room", "stale")

    def __init__(self) -> None:
        self.children: dict[Box, None] = {}
        self.stale: dict[Box, None] = {}
        self.relative: tuple[dict[Box, None], dict[Box, None]] = {}, {}
        """Those whose width, and those whose height, is a percentage of it."""
        self.available: AvailableSize = None, None
        self.room = NO_SIZE
        """Its inner size in the end."""
        self.flows = False
        """Whether it lines them up, or fits them: either depends on which are visible."""


class Box:
    """An element in one layout, or with the row 0 an area."""

    __slots__ = (
        *("area", "block", "constraints", "container", "depth", "key", "kind", "number", "parent"),
        *("row", "size", "stale", "style", "table", "text_size", "textures", "tree", "unwrapped"),
    )
    if TYPE_CHECKING:
        area: "AreaBox"

    floating = False

    def __init__(
        self, tree: BoxTree, key: Key, table: Mapping[int, Any], parent: "Box | None"
    ) -> None:
        self.tree, self.key, self.table, self.parent = tree, key, table, parent
        self.row, self.kind = key
        self.number: int = tree.add(parent.number if parent else 0, self.row, self.floating)
        self.style: Style = parent.style if parent else DEFAULT_STYLE
        self.depth: int = parent.depth + 1 if parent else 0
        if parent is not None:
            self.area = parent.area
        self.container: Container | None = None
        self.stale = False
        """Whether it must be measured again. Its ancestors then must too."""
        self.constraints: object = None
        self.size: Size = NO_SIZE
        self.block: TextBlock | None = None
        self.unwrapped: TextBlock | None = None
        self.text_size = 0.0
        self.textures: list[object] = []
        """Those that its triangles name, which live as long as a box has them."""

    @property
    def element(self) -> Any:
        return self.table[self.row]

    @property
    def shown(self) -> bool:
        return self.tree.state(self.number)[0]

    @property
    def opacity(self) -> float:
        """With its ancestors'."""
        return self.tree.state(self.number)[1]

    @property
    def rank(self) -> int:
        """Its place in the order of drawing."""
        return self.tree.state(self.number)[2]

    @property
    def rect(self) -> Rect:
        """Its axis-aligned bounding rectangle in the window."""
        return self.bounds.scaled(self.area.zoom)

    @property
    def bounds(self) -> Rect:
        """Like `rect`, in the layout's units."""
        (a, b, c, d, e, f), (width, height) = self.tree.matrix(self.number), self.size
        x = c + min(a * width, 0) + min(b * height, 0)
        y = f + min(d * width, 0) + min(e * height, 0)
        return Rect(x, y, abs(a) * width + abs(b) * height, abs(d) * width + abs(e) * height)

    def contains(self, x: float, y: float) -> bool:
        return self.number in self.tree.at(x / self.area.zoom, y / self.area.zoom)

    def local(self, x: float, y: float) -> tuple[float, float]:
        """Return a point of the window in its own units, from its top left."""
        (a, b, c, d, e, f), zoom = self.tree.matrix(self.number), self.area.zoom
        x, y, determinant = x / zoom - c, y / zoom - f, a * e - b * d or 1.0
        return (e * x - b * y) / determinant, (a * y - d * x) / determinant

    def path_to_root(self) -> "Iterator[Box]":
        """Yield it, and then each of its ancestors that is an element."""
        box = self
        while box.parent is not None:
            yield box
            box = box.parent

    def invalidate(self) -> None:
        """Have it measured again."""
        box = self
        while not box.stale:
            box.stale = True
            if (parent := box.parent) is None or parent.container is None:
                return
            parent.container.stale[box] = None
            box = parent


class AreaBox(Box):
    """The parent of the top-level elements of the window or of a camera."""

    __slots__ = ("host", "region", "zoom")

    def __init__(self, tree: BoxTree, host: int) -> None:
        super().__init__(tree, (0, Element), {}, None)
        self.area, self.host = self, host
        """The camera's row; 0 for the window."""
        self.region: Area = WINDOW
        self.zoom = 1.0
        """The window's units for each of its own."""


class Part(Box):
    """What is drawn for an element in front of others: scroll bars, a list or a tooltip.

    Its `element` says all that decides its triangles.
    """

    __slots__ = ("owner",)
    floating = True

    def __init__(self, owner: Box, parent: Box, look: Any) -> None:
        super().__init__(owner.tree, (0, type(look)), {0: look}, parent)
        self.owner = owner
