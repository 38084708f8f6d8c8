"""The contents of Crystal Space files, in their own terms and left-handed coordinates."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from footlight.assets.files import File
from footlight.core.diagnostics import NOWHERE, Diagnostic, Location
from footlight.core.matrices import Matrix
from footlight.core.render_state import Sampler

Triple = tuple[float, float, float]
Indices = NDArray[np.int64]
ZERO: Triple = (0.0, 0.0, 0.0)
FLIP_Z = np.array([1.0, 1.0, -1.0])
FLAGS = ("lighting", "manualcolors", "localshadows", "noshadows")


@dataclass(frozen=True, slots=True)
class Name:
    """A reference, and where it was written."""

    text: str
    where: Location = field(default=NOWHERE, compare=False)


@dataclass(frozen=True, slots=True)
class Mixmode:
    """How a mesh is blended. `alpha` is transparency; `source` and `destination` are blendop's."""

    name: str = "copy"
    """The mode, such as `copy`, `add` or `alpha`."""
    alpha: float = 0.0
    """Transparency: 0 is opaque."""
    source: str = "one"
    """For `blendop`: the source's blend factor."""
    destination: str = "zero"
    """For `blendop`: the destination's blend factor."""
    alphatest: str = "auto"
    """`auto`, `enable` or `disable`: whether pixels under half alpha are cut out."""


@dataclass(frozen=True)
class DrawOptions:
    """The drawing options of a factory, an object or a submesh. None inherits the value."""

    material: Name | None = None
    mixmode: Mixmode | None = None
    color: Triple | None = None
    lighting: bool | None = None
    manualcolors: bool | None = None
    localshadows: bool | None = None
    noshadows: bool | None = None
    back2front: bool | None = None
    lightmap: Name | None = None
    depth: str | None = None
    priority: str | None = None
    camera: bool | None = None

    def over(self, base: "DrawOptions") -> "DrawOptions":
        """Return `base`, overridden by the options that this one sets."""
        given = {key: value for key, value in vars(self).items() if value is not None}
        return DrawOptions(**vars(base) | given) if given else base


COPY = Mixmode()
DEFAULT_OPTIONS = DrawOptions(
    mixmode=COPY,
    color=ZERO,
    lighting=True,
    manualcolors=False,
    localshadows=False,
    noshadows=False,
    back2front=False,
    depth="zuse",
    priority="object",
    camera=False,
)


@dataclass(frozen=True, eq=False)
class GenmeshData:
    positions: Matrix
    uvs: Matrix
    normals: Matrix
    colors: Matrix
    triangles: Indices

    @classmethod
    def from_rows(cls, rows: Matrix, triangles: Indices) -> "GenmeshData":
        """Return geometry from rows of x y z u v nx ny nz red green blue alpha."""
        return cls(rows[:, :3], rows[:, 3:5], rows[:, 5:8], rows[:, 8:], triangles)

    def mirrored(self) -> "GenmeshData":
        """Return it in the other handedness."""
        return replace(
            self,
            positions=self.positions * FLIP_Z,
            normals=self.normals * FLIP_Z,
            triangles=self.triangles[:, ::-1],
        )


def mirrored(matrix: Matrix) -> Matrix:
    """Return a 4×4 transform in the other handedness."""
    flip = np.append(FLIP_Z, 1.0)
    return np.asarray(matrix * flip * flip[:, None])


@dataclass(frozen=True, eq=False)
class RenderBuffer:
    """A render buffer: `values` has a row per element, in the type that the file names."""

    values: NDArray[Any]
    normalised: bool = False
    per_vertex: bool = True
    where: Location = NOWHERE

    def floats(self, *, normalise: bool = False) -> Matrix:
        values = self.values.astype(np.float64)
        if self.values.dtype.kind != "f" and (normalise or self.normalised):
            return np.asarray(np.maximum(values / np.iinfo(self.values.dtype).max, -1))
        return values


@dataclass(frozen=True, eq=False)
class SubmeshData:
    """Some of a factory's triangles, by number; with None, a change to the submesh of that name."""

    name: str | None
    options: DrawOptions
    triangles: Indices | None
    where: Location = NOWHERE
    lines: tuple[int, ...] = ()
    """The line of each `<t>`."""


class VertexRange(NamedTuple):
    """Vertices `first` to `last`, inclusive, of an animation group."""

    first: int
    last: int
    weight: float
    color_weight: float
    where: Location = NOWHERE


class VertexGroup(NamedTuple):
    parent: str | None
    spans: tuple[VertexRange, ...]


class AnimStep(NamedTuple):
    tag: str
    group: str = ""
    milliseconds: float = 0.0
    values: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class AnimControl:
    """An `animcontrol`. Parents come before their groups."""

    plugin: str
    groups: Mapping[str, VertexGroup] = field(default_factory=dict)
    scripts: Mapping[str, tuple[AnimStep, ...]] = field(default_factory=dict)
    run: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class MeshWrapper:
    """A `meshfact` or a `meshobj`. One that cannot be drawn still places its children."""

    name: str
    where: Location = NOWHERE
    geometry: GenmeshData | None = None
    """A factory's own; an object has it once it is linked to its factory."""
    factory: Name | None = None
    options: DrawOptions = DrawOptions()
    submeshes: tuple[SubmeshData, ...] = ()
    buffers: Mapping[str, RenderBuffer] = field(default_factory=dict)
    animation: AnimControl | None = None
    move: Matrix = field(default_factory=lambda: np.eye(4))
    children: "tuple[MeshWrapper, ...]" = ()
    is_factory: bool = False
    foreign_plugin: str = ""
    is_reference: bool = False
    """A `meshref`, whose options also apply to the factory's children."""
    detail: int | None = None
    """Its `lodlevel`: of siblings that have one, only those with the highest are drawn."""
    repaired: Diagnostic | None = None
    """The first bad number of its geometry, which lacks what that spoilt."""

    @property
    def data(self) -> GenmeshData:
        """The `geometry` of a mesh that is known to have one."""
        assert self.geometry is not None
        return self.geometry


@dataclass(frozen=True, slots=True)
class SectorLight:
    name: str = ""
    center: Triple = ZERO
    color: Triple = (1.0, 1.0, 1.0)
    radius: float = 1.0
    influence: float = 1.0
    attenuation: str = "linear"
    terms: Triple = (1.0, 0.0, 0.0)
    """Unless linear: the constant, linear and quadratic terms that divide its colour."""
    dynamic: bool = False
    where: Location = NOWHERE


@dataclass(eq=False)
class Sector:
    """Objects outside any sector are in one whose name is None."""

    name: str | None
    ambient: Triple | None = None
    lights: list[SectorLight] = field(default_factory=list)
    meshes: list[MeshWrapper] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class CameraStart:
    name: str
    sector: str
    position: Triple
    forward: Triple
    up: Triple
    where: Location


@dataclass(frozen=True, slots=True)
class CrystalTexture:
    """An image file, or a colour; with neither, its image is missing."""

    name: str
    where: Location
    file: File | None = None
    color: tuple[float, ...] | None = None
    key_color: Triple | None = None
    sampler: Sampler = field(default_factory=Sampler)
    alpha: str | None = None
    """`none`, `binary` or `smooth`, in place of what the image's pixels suggest."""


@dataclass(frozen=True, slots=True)
class CrystalMaterial:
    name: str
    where: Location
    texture: Name | None = None
    color: Triple | None = None
    fullbright: bool = False


class LibraryRef(NamedTuple):
    file: File
    folder: str
    """Where the paths in that file start."""


class Ambient(NamedTuple):
    color: Triple


Item = MeshWrapper | Sector | CameraStart | CrystalTexture | CrystalMaterial | LibraryRef | Ambient


@dataclass(frozen=True, eq=False)
class ParsedFile:
    """One file's items in order, and the locations of what it contains that is ignored."""

    file: File
    items: tuple[Item, ...]
    plugins: Mapping[str, str]
    ignored: Mapping[str, list[Location]]
