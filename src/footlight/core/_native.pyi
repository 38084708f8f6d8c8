from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self, final, overload

from numpy.typing import NDArray

from footlight.core.vectors import Color, Quat

_Numbers = Sequence[float] | NDArray[Any]
_Buffer = bytes | NDArray[Any]

GL_FUNCTIONS: str

class StaleEntityError(RuntimeError):
    """Raised by a use of an entity that has been destroyed."""

def use_types(quat: type, color: type, /) -> None:
    """Hand over the named tuples that rotations and colours are returned as."""

def convert(rule: tuple[Any, ...] | None, value: object, /) -> Any:
    """Return a value as its field stores it, or NotImplemented if the `kinds.Rule` cannot tell."""

def change_input(mesh: Handle, name: str, value: object, /) -> bool:
    """Set an input to plain numbers if that leaves its layout as it is; tell whether it does."""

def fill_view_matrix(
    out: NDArray[Any], eye: _Numbers, forward: _Numbers, up: _Numbers, /
) -> None: ...
def turn_agents(
    store: Store, keys: _Buffer, crowd: _Buffer, faces: _Buffer, share: float, /
) -> None:
    """Turn entities about their parents' Y axes, by a share of the way to their agents' headings.

    A face is the angle from an entity's front to its +Z; one that is NaN does not turn.
    """

def color_lerp(start: _Numbers, end: _Numbers, t: float, /) -> Color: ...
def quat_about(axis: _Numbers, degrees: float, /) -> Quat: ...
def quat_facing(forward: _Numbers, /) -> Quat: ...
def quat_multiply(first: _Numbers, second: _Numbers, /) -> Quat: ...
def quat_slerp(start: _Numbers, end: _Numbers, t: float, /) -> Quat: ...
def quat_turn(rotation: _Numbers, vector: _Numbers, /) -> Vec3: ...
def from_euler(angles: _Numbers, /) -> Quat: ...
def to_euler(rotation: _Numbers, /) -> Vec3: ...
def place_lights(
    table: NDArray[Any], local: _Buffer, matrices: _Buffer, shown: _Buffer, origin: Vec3, /
) -> tuple[list[tuple[int, int]], bool]:
    """Fill the table from lights in their entities' own axes, and the store's two columns.

    Return the ranges of rows that changed, and whether the clusters are out of date.
    """

def cull_lights(table: _Buffer, view_projection: _Buffer, origin: Vec3, /) -> bytes:
    """Return the int32 rows of the directional lights, then of the lamps that reach into view."""

def build_clusters(table: _Buffer, /) -> tuple[bytes, bytes]:
    """Return the grids, and their buckets and lists; see clusters.c."""

def ready_body(entity: Handle, system: type, /) -> Any:
    """Return a live entity's entry in a running system's `ready`; None in any unusual case."""

def move_row(arrays: tuple[NDArray[Any] | memoryview, ...], source: int, target: int, /) -> None:
    """In each array, copy one row to another, and then set the first to zeros."""

def split_matrix(rows: _Numbers, /) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Return the pose of a matrix's top three rows, and the 3×3 scale and shear that is left."""

def overlapping_boxes(first: _Buffer, second: _Buffer, axes: int, /) -> bytearray:
    """Return the int64 indices of each pair of boxes that overlap, in order."""

def measure_sweeps(table: NDArray[Any], poses: NDArray[Any], /) -> tuple[bool, bytearray]:
    """Fill in `travel` and `swing`; see physics/dim3/sweeps.py.

    Return whether anything moved, and int64 (index, 0) for each fast body near a static one.
    """

def close_pairs(table: NDArray[Any], poses: NDArray[Any], sides: bytes, /) -> bytearray:
    """Return the int64 indices of each pair that could have passed through each other, in order."""

def vector_to_tuple(vector: _Numbers, /) -> Any:
    """Return three floats. Rapier's stubs do not say that its setters take them."""

def vector_from_rapier(vector: Any, /) -> Vec3: ...

@final
class ChunkTree:
    def __new__(cls, boxes: NDArray[Any], axes: int, /) -> Self: ...
    def first_missing(
        self, loaded: NDArray[Any], start: object, direction: object, reach: float, radius: float, /
    ) -> int | None:
        """Return the first box that is not loaded, and that a ray comes within a radius of."""

@final
class RayTree:
    """The static bodies, or else the kinematic and dynamic ones, as a sweeper's table has them."""

    def __new__(cls, table: NDArray[Any], static: bool, /) -> Self: ...
    def update(self, table: NDArray[Any], indices: list[int], /) -> bool:
        """Take in these bodies anew. False means that they are too many: make a new tree."""
    def remove(self, row: int, /) -> None: ...

def cast_ray_in_trees(
    start: object,
    direction: object,
    reach: float,
    wrap: Callable[[int], object] | None,
    hit_type: type[tuple[Any, ...]],
    static: RayTree,
    moving: RayTree,
    layers: int,
    ignored_row: int,
    /,
) -> Any:
    """Like `cast_ray`. It gives False if the first thing may be neither a box nor a sphere."""

def cast_ray(
    start: object,
    direction: object,
    reach: float,
    wrap: Callable[[int], object] | None,
    hit_type: type[tuple[Any, ...]],
    cast: Callable[..., Any],
    ray_type: type,
    rows: dict[int, int],
    query_filter: object,
    /,
) -> Any:
    """Return None, or the collider's wrapped entry in `rows`, a point, a normal and a distance.

    Vectors that need converting, or a message, give NotImplemented.
    """

def plainly_equal(written: object, data: object, scalar_type: type, /) -> bool:
    """Tell whether a file has the same keys, words and decimals, which takes no converting."""

def read_decimals(value: object, scalar: type[str], /) -> object: ...
def read_yaml(
    text: str,
    scalar: type[str],
    builder: object,
    top_key: str = ...,
    child_key: str = ...,
    wanted: bytes = ...,
    /,
) -> tuple[object, dict[int, dict[str, object]], bytes] | None: ...
def copy_points(source: _Buffer, target: NDArray[Any], /) -> tuple[_Numbers, _Numbers] | None:
    """Copy float32 points. Return the box around them, or None unless all are finite."""

def nearest_face(
    points: _Buffer,
    triangles: _Buffer,
    first: int,
    end: int,
    boxes: _Buffer,
    leaf: int,
    matrix: _Buffer,
    ray: _Buffer,
    side: float,
    /,
) -> tuple[float, Vec3] | None:
    """Return the distance to the nearest of a run of triangles, and its normal toward the ray.

    `boxes` may have a float32 centre and half size for each `leaf` of them. `matrix` and `ray` are
    float64. `side` is 1 for fronts, -1 for backs, or 0.
    """

def cut_decal(
    positions: _Buffer,
    normals: _Buffer,
    triangles: _Buffer,
    to_box: bytes,
    to_world: bytes,
    up: Sequence[float],
    reach: float,
    cosines: Sequence[float],
    two_sided: bool,
    clips: bool,
    /,
) -> bytes:
    """Return the corners of the triangles that face a decal; see decals/projection.py."""

def smooth_normals(positions: _Buffer, triangles: _Buffer, /) -> bytes:
    """Return float32 normals for float32 positions and uint32 triangles."""

def simplify(
    rows: bytes, triangles: _Buffer, welded: int, lengths: int, width: int, /
) -> list[tuple[float, bytes]]: ...

@final
class Vec3(Sequence[float]):
    """An immutable point or direction, with `+ - * /`. Any three numbers can stand in for one."""
    def __new__(cls, x: float = 0.0, y: float = 0.0, z: float = 0.0) -> Vec3: ...
    @property
    def x(self) -> float:
        """The first component."""
    @property
    def y(self) -> float:
        """The second component."""
    @property
    def z(self) -> float:
        """The third component."""
    def length(self) -> float:
        """Return its Euclidean length."""
    def normalized(self) -> Vec3:
        """Return it with length 1; zero stays zero."""
    def dot(self, other: _Numbers, /) -> float:
        """Return the dot product."""
    def cross(self, other: _Numbers, /) -> Vec3:
        """Return the cross product."""
    def distance(self, other: _Numbers, /) -> float:
        """Return the distance to another point."""
    def lerp(self, other: _Numbers, t: float, /) -> Vec3:
        """Return the point a fraction `t` of the way to another."""
    def replace(self, *, x: float = ..., y: float = ..., z: float = ...) -> Vec3:
        """Return a copy with these components changed."""
    def __add__(self, other: Sequence[float], /) -> Vec3: ...
    def __radd__(self, other: Sequence[float], /) -> Vec3: ...
    def __sub__(self, other: Sequence[float], /) -> Vec3: ...
    def __rsub__(self, other: Sequence[float], /) -> Vec3: ...
    def __mul__(self, other: Sequence[float] | float, /) -> Vec3: ...
    def __rmul__(self, other: Sequence[float] | float, /) -> Vec3: ...
    def __truediv__(self, other: Sequence[float] | float, /) -> Vec3: ...
    def __neg__(self) -> Vec3: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[float]: ...
    @overload
    def __getitem__(self, index: int, /) -> float: ...
    @overload
    def __getitem__(self, index: slice, /) -> tuple[float, ...]: ...

class Handle:
    """A row of a store, checked by generation. Before `Store.bind` it is in none."""

    @property
    def alive(self) -> bool:
        """Whether it has been added to a scene, and not destroyed."""
    @property
    def _row(self) -> int:
        """0 before it is bound; raises StaleEntityError once the entity is destroyed."""
    @property
    def _key(self) -> int: ...

class Placed(Handle):
    x: float
    """The first component of `position`."""
    y: float
    """The second component of `position`."""
    z: float
    """The third component of `position`."""
    visible: bool
    """False hides it and its descendants."""
    orientation: Quat
    """`rotation` as a quaternion."""
    @property
    def position(self) -> Vec3:
        """Within its parent."""
    @position.setter
    def position(self, value: _Numbers) -> None: ...
    @property
    def rotation(self) -> Vec3:
        """Degrees about X, then Y, then Z."""
    @rotation.setter
    def rotation(self, value: _Numbers) -> None: ...
    @property
    def scale(self) -> Vec3:
        """Along its own axes; one number sets all three. A negative one mirrors."""
    @scale.setter
    def scale(self, value: _Numbers | float) -> None: ...
    @property
    def world_position(self) -> Vec3:
        """Its position in the world."""
    @world_position.setter
    def world_position(self, point: _Numbers) -> None: ...
    @property
    def world_orientation(self) -> Quat:
        """The rotation that takes -Z to `forward` and Y to `up`."""
    @world_orientation.setter
    def world_orientation(self, orientation: Quat) -> None: ...
    @property
    def forward(self) -> Vec3:
        """The way its own -Z points in the world."""
    @property
    def right(self) -> Vec3:
        """Its X axis in the world, made perpendicular to the others. A camera's never mirrors."""
    @property
    def up(self) -> Vec3:
        """Its Y axis in the world, made perpendicular to `forward`."""
    def look_at(self, target: Placed | _Numbers) -> None:
        """Turn, upright, so that `forward` points at an object or a point of the world."""
    def distance(self, target: Placed | _Numbers) -> float:
        """Return the distance to an object, or to a point of the world."""
    def rotate(self, x: float = 0, y: float = 0, z: float = 0, *, local: bool = True) -> None:
        """Turn by these degrees, about its own axes if `local` and otherwise its parent's."""
    def translate(self, x: float = 0, y: float = 0, z: float = 0, *, local: bool = False) -> None:
        """Move by this much, along its own axes if `local` and otherwise its parent's."""

class FieldAttribute:
    """One field of an entity's component. A subclass's `read` and `write` do the rest.

    It sets the field only if `direct`. With `color`, the field is the store's column of colours.
    """

    def __new__(
        cls, kind: type, name: str, rule: tuple[Any, ...] | None, direct: bool, color: bool, /
    ) -> Self: ...
    @property
    def component_type(self) -> Any: ...
    @property
    def name(self) -> str: ...
    def __get__(self, entity: object, owner: type | None = None, /) -> Any: ...
    def __set__(self, entity: object, value: object, /) -> None: ...

class View:
    """Its attributes are a subclass's `_fields_of(kind)`, its own, then `_read` and `_write`."""

    def __new__(cls, entity: Any, component_type: Any, /) -> Self: ...
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: object, /) -> None: ...

class ViewAttribute:
    """Gives a view of a component. A subclass's `read` and `write` do the rest.

    Unless it is `direct`, that includes an entity with an attribute of its own by that key.
    """

    view: Any
    def __new__(cls, key: str, view: type[View], direct: bool, /) -> Self: ...
    @property
    def key(self) -> str: ...
    def __get__(self, entity: object, owner: type | None = None, /) -> Any: ...
    def __set__(self, entity: object, value: object, /) -> None: ...

@final
class TiledMesh:
    """A navigation mesh. `source` gives a tile's float64 triangles, and an int32 body for each."""

    def __new__(
        cls,
        source: Callable[[int, int], tuple[NDArray[Any], NDArray[Any]]],
        cell: float,
        radius: float,
        height: float,
        step: float,
        slope: float,
        /,
    ) -> Self: ...
    def locate(
        self, point: Iterable[float], reach: float, rise: float, drop: float, drop_weight: float, /
    ) -> Vec3 | None:
        """Return the nearest point within these limits across, above and below."""
    def sees(self, start: Vec3, end: Vec3, crossings: list[Vec3] = ..., /) -> bool:
        """Tell whether a straight walk joins two of its points. Append where it changes polygon."""
    def is_level(self, point: Vec3, reach: float, /) -> bool:
        """Tell whether all of its floor within that reach is at this point's height."""
    def steer(
        self,
        crowd: NDArray[Any],
        index: int,
        ignored: int,
        here: Vec3,
        seconds: float,
        stalled: float,
        rank: int,
        intent: Vec3,
        on_path: bool,
        /,
    ) -> tuple[Vec3, tuple[int, ...]]:
        """Update an agent's record; return its velocity, and the others that it nearly touches."""
    def search(
        self, start: Vec3, goal: Vec3, budget: int, detour: float, greed: float, /
    ) -> tuple[list[Vec3] | None, int]:
        """Return a path's corners, and how many nodes of the budget were expanded."""
    def flood(self, start: Vec3, radius: float, /) -> bytearray:
        """Return the (n, 4, 3) float64 corners of the polygons reached within a circle."""
    def polygons(self, x: int, z: int, /) -> bytearray:
        """Return those of one tile."""
    def outline(self, x: int, z: int, /) -> list[Vec3]:
        """Return pairs of points along the edges of a tile's walkable area."""
    def forget(self, x: int, z: int, /) -> None: ...

class Store:
    """Rows count from 1; 0 is the root, and "none". A dead row raises StaleEntityError."""

    input_rows: list[object] | None
    """`ObjectInputs.by_row`, for `change_input`."""
    thread: int
    """The one that ran the last frame, or 0. `change_input` leaves other threads to Python."""
    def create(self, parent: int, place: Handle = ..., /) -> int: ...
    def bind(self, handle: Handle, row: int, /) -> None: ...
    def destroy(self, row: int, /) -> None: ...
    def set_parent(self, row: int, parent: int, before: int = 0, /) -> None: ...
    def parent(self, row: int, /) -> int: ...
    def next_sibling(self, row: int, /) -> int: ...
    def has_children(self, row: int, /) -> bool: ...
    def children(self, row: int, /) -> list[int]: ...
    def descendants(self, row: int, /) -> list[int]:
        """Depth first."""
    def count_descendants(self, row: int, most: int, /) -> int: ...
    def depth_first(self, rows: Iterable[int], /) -> list[int]:
        """Return these rows in the order of `descendants(0)`."""
    def key(self, row: int, /) -> int:
        """The row with its generation, as `read` and `write` take it."""
    def placed(self, row: int, /) -> bool:
        """Whether it has a transform."""
    def mark_camera(self, row: int, camera: bool, /) -> None:
        """Tell whether it has a camera, whose directions are not always its transform's."""
    def mark_disabled(self, row: int, disabled: bool, /) -> None:
        """A disabled row is not `shown`, whatever its `visible`."""
    def mark_internal(self, row: int, /) -> None:
        """Leave a row, and those under it, out of every listing of children and descendants."""
    def unplace(self, row: int, /) -> None: ...
    def shown(self, row: int, /) -> bool:
        """Whether it and all its ancestors are visible."""
    def matrix(self, row: int, /) -> tuple[float, ...]:
        """The top three rows of its current world matrix."""
    def color(self, row: int, /) -> Color: ...
    def set_color(self, row: int, color: Sequence[float], /) -> None: ...
    def renderable(self, row: int, /) -> int: ...
    def set_renderable(self, row: int, renderable: int, /) -> None: ...
    def set_pose(self, row: int, palette_row: int, /) -> None: ...
    def set_bounds(
        self,
        renderable: int,
        x: float,
        y: float,
        z: float,
        radius: float,
        layer_bit: int = ...,
        half_size: Sequence[float] = ...,
        /,
    ) -> None:
        """Set its bounding sphere and, if it has one, a box with the same centre."""
    def set_origin(self, origin: Sequence[float], /) -> None:
        """Set the point of the world that offsets, instances and bounds are relative to."""
    def reserve_inputs(self, texels: int, /) -> None: ...
    def use_inputs(self, row: int, first: int, /) -> None:
        """Give a row the inputs from this texel on."""
    def set_input(self, texel: int, values: tuple[float, ...], /) -> None:
        """Write inputs from a texel on, filling the last with zeros."""
    def capacity(self) -> tuple[int, int]:
        """How many rows, and texels of inputs, there is room for."""
    def changes(self, since: int, /) -> tuple[int, list[tuple[int, int, int]]]:
        """Return the version to give next time, and each changed column, first texel and count.

        The columns are offsets, bases, colours and inputs. All has changed since version 0.
        """
    def read(self, column: str, keys: NDArray[Any], out: NDArray[Any], /) -> None:
        """Fill float64 rows for uint64 keys, with NaN for destroyed entities.

        Columns: position, rotation, orientation, scale, color, visible; read only: matrix, shown.
        """
    def write(self, column: str, keys: NDArray[Any], values: NDArray[Any], /) -> None:
        """Set all, skipping destroyed entities, or raise ValueError and set none."""

def build_bvh(boxes: NDArray[Any], leaf_size: int, /) -> tuple[bytes, bytes]:
    """Return the nodes over float32 boxes, and the int32 order in which leaves number those."""

def refit_bvh(nodes: bytearray, order: bytes, boxes: NDArray[Any], /) -> float:
    """Fit nodes to boxes that have moved, and return the sum of their areas."""

def place_instances(
    store: Store,
    starts: NDArray[Any],
    parts: NDArray[Any],
    palette: NDArray[Any],
    eye: Sequence[float],
    instances: NDArray[Any],
    boxes: NDArray[Any],
    /,
) -> int:
    """Fill the last two with the parts of the rows that look largest, and return how many."""

def compare_fields(
    values: dict[str, Any], names: tuple[str, ...], seen: list[object], bits: bytes, /
) -> int:
    """Bring `seen` up to date with the named values, and return the bits of those that differed."""

def place_glyphs(
    glyphs: dict[int, bytes],
    steps: int,
    stretch: float,
    ids: list[int],
    xs: list[float],
    ys: list[float],
    size: float,
    left: float,
    top: float,
    baseline: float,
    /,
) -> bytes:
    """Return the quads of a run. `glyphs` is keyed by id times `steps`, plus the subpixel step."""

@final
class BoxTree:
    """The interface's boxes, by number; see interface.h. A box under 0 is an area."""

    def __new__(cls, store: Store, /) -> BoxTree: ...
    @property
    def version(self) -> int:
        """Grows whenever a box changes its place or its look."""
    def add(self, parent: int, row: int, floating: bool = False, /) -> int:
        """A `floating` box lies at its offset, takes no room, and is at no point."""
    def remove(self, box: int, /) -> None: ...
    def move_to_end(self, box: int, /) -> None: ...
    def set_placement(
        self,
        box: int,
        anchor_x: float,
        anchor_y: float,
        pivot_x: float,
        pivot_y: float,
        x: float,
        y: float,
        percent_x: float,
        percent_y: float,
        margin: float,
        order: float,
        opacity: float,
        /,
    ) -> None: ...
    def set_size(self, box: int, size: Sequence[float], intrinsic: bool, /) -> None:
        """An `intrinsic` size is also the one that `extent` counts."""
    def set_container(self, box: int, flow: int, padding: float, gap: float, fits: bool, /) -> None:
        """`flow` is 0 for free, 1 for a row, 2 for a column and 3 for a grid."""
    def set_scroll(
        self, box: int, clips: bool, inset: float, scrolls: bool, offset: Sequence[float], /
    ) -> None: ...
    def scroll(self, box: int, /) -> tuple[tuple[float, float], tuple[float, float]]:
        """How far it is scrolled, and how far it can be."""
    def arrange_grid(self, box: int, columns: int, gap: float, /) -> tuple[float, float]:
        """Give its visible children their cells, and return the size of them all."""
    def cell_size(self, box: int, /) -> tuple[float, float]: ...
    def set_area(self, box: int, active: bool, texture: Sequence[float], /) -> None: ...
    def set_overhang(self, box: int, overhang: float, /) -> None:
        """How far its triangles may reach beyond it, apart from shadows and outlines."""
    def extent(self, box: int, /) -> tuple[int, tuple[float, float], tuple[float, float]]:
        """The count of its visible children, and the sums and maxima of their outer sizes."""
    def update(self, top: int, /) -> list[int]:
        """Place a box, its ancestors and its descendants, or with 0 all.

        Return those that fit their children and have had one shown or hidden.
        """
    def at(self, x: float, y: float, /) -> list[int]:
        """Those that show at a point, from front to back."""
    def matrix(self, box: int, /) -> tuple[float, float, float, float, float, float]: ...
    def state(self, box: int, /) -> tuple[bool, float, int]:
        """Whether it shows, its opacity with its ancestors', and its place in the drawing order."""
    def invalidate(self, box: int, /) -> None:
        """Have `project` ask for its triangles again."""
    def project(self, scale: float, width: float, height: float, /) -> list[Any]:
        """Snap boxes to a picture's pixels, and cull them.

        Return the number, width and height of each box that needs triangles, in one flat list.
        """
    def add_quads(
        self, box: int, texture: int, quads: bytes, color: Sequence[float], shift: float = 0, /
    ) -> None: ...
    def add_letters(
        self,
        box: int,
        texture: int,
        quads: bytes,
        top_color: Sequence[float],
        bottom_color: Sequence[float],
        line_height: float,
        /,
    ) -> None: ...
    def add_rounded(
        self,
        box: int,
        radius: float,
        rings: bytes,
        filled: bool,
        drop: float,
        rect: Sequence[float] = ...,
        angle: float = 0.0,
        /,
    ) -> None:
        """It fills the box, or a `rect` that is turned clockwise by `angle` radians."""
    def batch(self, units: int, /) -> list[tuple[int, int, list[int], int, int]]:
        """Return each batch's number, area, textures by unit, and count of vertices and indices."""
    def write(
        self,
        batch: int,
        vertices: NDArray[Any],
        indices: NDArray[Any],
        atlas_size: Sequence[float],
        fresh: bool,
        /,
    ) -> tuple[list[tuple[int, int]], list[tuple[int, int]], int]:
        """Bring a batch's buffers up to date. Return what changed in each, and its triangles."""

@final
class TransformSync:
    """Bodies by index, each with the row of its entity; see physics/poses.py."""

    def __new__(cls, store: Store, /) -> TransformSync: ...
    def add(self, row: int, /) -> None: ...
    def swap_remove(self, index: int, /) -> None: ...
    def set_mode(self, index: int, mode: int, /) -> None: ...
    def stretch(self, index: int, /) -> bytes: ...
    def any_moved(self) -> bool:
        """Whether `take_moves` may find anything."""
    def take_moves(
        self, previous: NDArray[Any], current: NDArray[Any], /
    ) -> list[tuple[int, tuple[float, ...], tuple[float, ...], bool]]: ...
    def show(self, previous: NDArray[Any], current: NDArray[Any], alpha: float, /) -> None: ...
    def move(self, index: int, pose: Sequence[float], /) -> None:
        """Set a body's transform to a world pose."""

@final
class Plan:
    def set(self, renderable: int, items: bytes, /) -> None: ...

@final
class Queue:
    def __new__(cls, store: Store, /) -> Queue: ...
    def cull(self, volumes: NDArray[Any], skip_near_plane: bool = False, /) -> int:
        """Keep the rows inside the clip volumes of up to two float64 4×4 matrices."""
    def select(self, rows: _Buffer, /) -> None:
        """Keep these int32 rows."""
    def rows(self) -> list[int]:
        """Those that `cull` kept."""
    def extent(self) -> tuple[Vec3, Vec3] | None:
        """The box around the bounding spheres of the rows that `cull` kept."""
    def occupied(self, view: _Buffer, projection: _Buffer, slices: bytes, layers: int, /) -> bytes:
        """Tell which slices of a frustum hold a row that `cull` kept and that is in these layers.

        Slices are float32 pairs of distances from the eye, in order; of depths, if it is parallel.
        """
    def last_change(self) -> int:
        """The last version in which any of the store's columns changed; see `Store.changes`."""
    def digest(self, texture_version: int, /) -> int | None:
        """A hash of the shapes and places of what `build` listed, or None if any is animated.

        The version counts only if any is cut out.
        """
    def build(
        self,
        plan: Plan,
        eye: Sequence[float],
        forward: Sequence[float],
        tolerance: tuple[float, float],
        order: int,
        palette: _Buffer,
        instance_batches: tuple[
            tuple[int, int, Sequence[float], _Buffer]
            | tuple[int, int, Sequence[float], _Buffer, bytes],
            ...,
        ],
        screen: tuple[NDArray[Any], tuple[int, int]] | None = None,
        /,
    ) -> int:
        """Make the draws and return their count.

        Given a float64 view-projection matrix and the target's size, find `overlaps` too.
        """
    def overlaps(self) -> list[tuple[tuple[int, int, int, int], int, int, int, int, int]]:
        """See `Overlap` in render/depth_peeling.py."""
    def draws(self) -> list[tuple[int, int, int]]:
        """Each draw's token, first entity row and mirroring."""

@final
class Walker:
    def __new__(
        cls, addresses: bytes, instance_buffer: int, row_buffer: int, command_buffer: int, /
    ) -> Walker: ...
    def define(
        self,
        id: int,
        program: int,
        state: bytes,
        bindings: bytes,
        calls: int,
        /,
    ) -> None: ...
    def submit(
        self,
        queue: Queue,
        callback: Callable[[int, bytes, int], int],
        call_every_pass: bool,
        flipped: bool,
        start: int = 0,
        end: int = ...,
        depth_only: bool = False,
        /,
    ) -> tuple[int, int, int, int]:
        """Draw; return the counts of draw calls, instances, triangles and pass changes.

        A range of draws that starts at 0 uploads the instances for all the others.
        """
    def stage(self, store: Store, column: int, first: int, count: int, /) -> None:
        """Fill the bound GL_COPY_READ_BUFFER with texels of a column; see `Store.changes`."""
    def apply(self, state: bytes, /) -> None: ...
    def forget(self) -> None:
        """Invalidate the cached GL state and program."""
