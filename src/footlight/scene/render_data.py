"""What systems give the renderer to draw, besides the meshes of entities."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from footlight.assets.material import MaterialAsset
from footlight.assets.mesh import MeshData
from footlight.assets.model import Model
from footlight.core.matrices import Floats, Matrix
from footlight.core.vectors import Vec3
from footlight.scene.renderables import Renderable
from footlight.scene.view import View

RUN = np.dtype(
    [("row", "i4"), ("renderable", "i4"), ("first", "i4"), ("count", "i4"), ("depth", "f4")]
)


@dataclass(frozen=True, slots=True)
class InstanceBatch:
    """Many instances of a renderable that are not entities, such as particles.

    `instances` returns float32 rows of 17: the top three rows of a world matrix, an sRGB colour
    and a frame number. They are drawn in that order, and sorted as a whole by the entity's place.
    One whose row is ROOT belongs to no entity, and cannot be picked.
    """

    row: int
    renderable: Renderable
    """One that was acquired as `batched`."""
    instances: Callable[[View], Floats]
    origin: Callable[[], Vec3] = Vec3
    """Returns the point of the world that the matrices last returned are relative to."""


@dataclass(frozen=True, slots=True)
class InstanceRuns:
    """The instances of many entities in one array, with rows as an `InstanceBatch` has them."""

    instances: Floats
    origin: Vec3
    runs: NDArray[Any]
    """Records of `RUN`. Each is picked as its row, and sorted by its depth: the distance from the
    eye, or in an orthographic view along its axis. Equals keep their order, and neighbours with
    one renderable are drawn together."""


@dataclass(frozen=True, slots=True)
class Overlay:
    """Flat geometry drawn over the picture, in pixels from its top left."""

    mesh: MeshData
    material: MaterialAsset | str
    camera: int = 0
    """The id of the camera whose view it is drawn in and clipped to; 0 for the whole window."""


@dataclass
class RenderData:
    poses: dict[int, Floats] = field(default_factory=dict)
    """Palettes (see `Model`) of the rows that are not at rest."""
    instance_batches: dict[Hashable, InstanceBatch] = field(default_factory=dict)
    instance_runs: dict[Hashable, Callable[[View], InstanceRuns | None]] = field(
        default_factory=dict
    )
    view_filters: dict[int, Callable[[View], View]] = field(default_factory=dict)
    """By the row of a camera: what its views pass through, once their size is known."""
    overlays: dict[Hashable, Callable[[int, int], Sequence[Overlay]]] = field(default_factory=dict)
    """Each is given the picture's size in pixels."""
    preview_sun: bool = False
    """Whether only a sun of its own, and not any light, takes the default sun's place."""
    framed: tuple[Vec3, Vec3, Vec3] | None = None
    """The default camera's box and direction, once there has been something to see."""
    boxes: dict[Model, Matrix] = field(default_factory=dict)
    """What that camera frames of a model, where that is not its box at rest."""
    extents: dict[int, Matrix] = field(default_factory=dict)
    """By row, and in its own axes, the box around what an entity draws other than as a mesh."""
    picture: tuple[int, int] | View = (1280, 720)
    """For `System.prepare`, what is being drawn or last was: the window's size, or one view."""
    pointed_at: bool = False
    """Whether entities listen for the pointer, whose events tell the surface's normal."""
    whole: bool = True
    """Whether that must show everything, or may leave what is new for a later frame."""
