"""Genmesh from Python, public as `footlight.genmesh`. Coordinates are the engine's.

A `Factory` holds geometry and an `Object` overrides its settings. Either is a `source` for
`fl.Mesh`, and whatever is assigned to it shows in the next frame.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from footlight.assets.inline import MaterialSource
from footlight.assets.library import Library
from footlight.assets.model import Model
from footlight.core.atomic_files import write_atomically
from footlight.core.diagnostics import ContentError, Location, as_error, suggest
from footlight.core.events import Event
from footlight.core.matrices import Matrix
from footlight.formats.crystal import primitives
from footlight.formats.crystal.animcontrol import check_groups
from footlight.formats.crystal.buffers import STANDARD_BUFFERS, apply_buffers, padded
from footlight.formats.crystal.definitions import (
    FLIP_Z,
    ZERO,
    GenmeshData,
    Indices,
    MeshWrapper,
    Mixmode,
    SectorLight,
    Triple,
    mirrored,
)
from footlight.formats.crystal.lighting import SectorLighting
from footlight.formats.crystal.models import precompute, sections
from footlight.formats.crystal.params import check_coverage
from footlight.formats.crystal.patching import patched
from footlight.formats.crystal.playback import Control
from footlight.formats.crystal.reader import CrystalReader
from footlight.formats.crystal.settings import (
    Forwarded,
    GivenMaterial,
    Settings,
    Submesh,
    checked_buffer,
    checked_options,
    checked_rows,
    checked_submesh,
    frozen,
    public_value,
)
from footlight.formats.crystal.shapes import vertex_arrays
from footlight.formats.crystal.state import GenmeshState
from footlight.formats.crystal.world import with_factory
from footlight.formats.crystal.writer import to_xml

__all__ = ["Control", "Factory", "Mixmode", "Object", "Submesh", "bake"]

ARRAYS = {"positions": (3,), "normals": (3,), "uvs": (2,), "colors": (3, 4)}


class _Genmesh:
    """What factories and objects share. Reading a setting gives the value that is in effect."""

    material = Forwarded[MaterialSource]()
    """The name of a material of any format or of an image, or a `Material`."""
    mixmode = Forwarded[Mixmode]()
    """How it is blended: a mode's name, or a `Mixmode`."""
    color = Forwarded[Triple]()
    """The base colour, which is added to each vertex's."""
    lighting = Forwarded[bool]()
    """Whether lights reach it."""
    manualcolors = Forwarded[bool]()
    """Whether its vertex colours are shown as they are."""
    localshadows = Forwarded[bool]()
    """Whether it is lit from each vertex, with baked shadows."""
    noshadows = Forwarded[bool]()
    """Whether it casts no baked shadows."""
    back2front = Forwarded[bool]()
    """Whether its triangles are drawn from far to near."""
    depth = Forwarded[str]()
    """The depth mode: `zuse`, `ztest`, `zfill` or `znone`."""
    priority = Forwarded[str]()
    """The name of its render priority."""
    camera = Forwarded[bool]()
    """Whether it is centred on the camera, as a sky is."""
    submeshes = Forwarded[tuple[Submesh, ...]]()
    """Groups of its triangles, each with a material and mixmode."""
    buffers = Forwarded[Mapping[str, Matrix]]()
    """Arrays with a row per vertex that shaders read as attributes of the same names."""
    animation = Forwarded[Control | None]()
    """`control(time, rest)`, called each frame; it returns the arrays that it changes."""

    def __init__(self, state: GenmeshState) -> None:
        self.state = state

    @property
    def model(self) -> Model:
        """What is drawn now."""
        return self.state.model

    @property
    def changed(self) -> Event[[]]:
        """Fires when `model` is replaced."""
        return self.state.changed

    def __setattr__(self, name: str, value: object) -> None:
        if not (name[0] == "_" or name == "state" or hasattr(type(self), name)):
            known = [each for each in dir(self) if each[0] != "_"]
            raise AttributeError(f"a genmesh has no {name!r}: {suggest(name, known)}")
        super().__setattr__(name, value)

    def get(self, key: str) -> Any:
        """Return the value that is in effect for a keyword, as the attribute of that name does."""
        if key == "animation":
            return self.state.animation
        mesh = self.state.resolved()
        if key == "buffers":
            return {name: frozen(buffer.values) for name, buffer in mesh.buffers.items()}
        if key == "submeshes":
            return tuple(
                Submesh(s.name, s.triangles, public_value(s.options.material), s.options.mixmode)
                for s in mesh.submeshes
            )
        return public_value(getattr(mesh.options, key))

    def _with_settings(self, settings: Mapping[str, Any], *other_keys: str) -> MeshWrapper:
        known = (*Settings.__annotations__, *other_keys)
        for key in settings.keys() - known:
            raise TypeError(f"a genmesh has no {key!r}: {suggest(key, known)}")
        if not (settings.get("animation") is None or callable(settings["animation"])):
            raise TypeError("animation must be a function of the time and the arrays at rest")
        apart = ("submeshes", "buffers", "animation", *other_keys)
        changes = {k: v for k, v in settings.items() if k not in apart}
        mesh = replace(self.state.own, options=checked_options(self.state.own.options, changes))
        if "submeshes" in settings:
            mesh = replace(mesh, submeshes=tuple(map(checked_submesh, settings["submeshes"] or ())))
        if "buffers" in settings:
            given = (settings["buffers"] or {}).items()
            mesh = replace(mesh, buffers={name: checked_buffer(name, v) for name, v in given})
        return replace(mesh, animation=None) if "animation" in settings else mesh


class Factory(_Genmesh):
    """Geometry and its default settings. Front faces are counter-clockwise.

    Without `triangles`, vertices are taken in order. Without `normals`, they are generated, and
    follow the positions. Without `colors`, vertices are black: light is added to them. The arrays
    are read-only: assign to one, or call `update` to change several together.
    """

    positions = Forwarded[Matrix]()
    """A row for each vertex."""
    triangles = Forwarded[Indices]()
    """Three vertex numbers a row."""
    normals = Forwarded[Matrix]()
    """A row for each vertex."""
    uvs = Forwarded[Matrix]()
    """Texture coordinates, a row for each vertex."""
    colors = Forwarded[Matrix]()
    """A row for each vertex."""
    normalnocompress = Forwarded[bool]()
    """Whether generated normals differ for vertices that share a position, for hard edges."""
    name = Forwarded[str]()
    """Its name in a file."""

    def __init__(
        self,
        positions: ArrayLike,
        triangles: ArrayLike | None = None,
        *,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        normalnocompress: bool = False,
        name: str = "factory",
        **settings: Unpack[Settings],
    ) -> None:
        super().__init__(GenmeshState(MeshWrapper(name, is_factory=True)))
        self._given: dict[str, Any] = {}
        self._stored: dict[tuple[Path, str], MeshWrapper] = {}
        """What each file held under a name when this was last loaded from it or saved to it."""
        self.update(
            positions=positions,
            triangles=triangles,
            normals=normals,
            uvs=uvs,
            colors=colors,
            normalnocompress=normalnocompress,
            **settings,
        )

    @classmethod
    def box(
        cls,
        low: Sequence[float] = (-0.5, -0.5, -0.5),
        high: Sequence[float] = (0.5, 0.5, 0.5),
        **keywords: Any,
    ) -> "Factory":
        """Return the box between two corners, with flat faces unless `normals` are given."""
        corners = checked_rows("the corners", [tuple(low), tuple(high)], 3) * FLIP_Z
        arrays = vars(primitives.box(corners.min(axis=0), corners.max(axis=0)).mirrored())
        return cls(
            **{**arrays, "normals": None, "colors": None, "normalnocompress": True, **keywords}
        )

    @classmethod
    def sphere(
        cls,
        radius: float | Sequence[float] = 1.0,
        center: Sequence[float] = ZERO,
        *,
        rimvertices: int = 8,
        cylindrical: bool = False,
        toponly: bool = False,
        reversed: bool = False,
        **keywords: Any,
    ) -> "Factory":
        """Return what `<sphere>` makes. Three radii give an ellipsoid."""
        if not 2 <= rimvertices <= primitives.MAX_RIM_VERTICES:
            raise ValueError(f"rimvertices must be from 2 to {primitives.MAX_RIM_VERTICES}")
        sphere = primitives.sphere(
            radius,
            FLIP_Z * tuple(center),
            rimvertices,
            cylindrical=cylindrical,
            top_only=toponly,
            inside_out=reversed,
        )
        return cls(**{**vars(sphere.mirrored()), "colors": None, **keywords})

    @classmethod
    def load(cls, path: str | os.PathLike[str], name: str | None = None) -> "Factory":
        """Return a copy of the first, or the named, factory of a file, or raise `ContentError`."""
        found = _read_factory(Path(path), name)
        factory = cls(**vars(found.data.mirrored()))
        buffers = {k: v for k, v in found.buffers.items() if k not in STANDARD_BUFFERS}
        factory.state.own = replace(
            found, geometry=factory.state.own.data, buffers=buffers, children=()
        )
        factory._stored[Path(path).resolve(), found.name] = found
        return factory

    def update(self, **changes: Any) -> None:
        """Change any of the constructor's keywords. If one is invalid, raise and change nothing."""
        mesh = self._with_settings(changes, *ARRAYS, "triangles", "normalnocompress", "name")
        mesh = replace(mesh, name=str(changes.get("name", mesh.name)))
        arrays = {key: changes[key] for key in (*ARRAYS, "triangles") if key in changes}
        given = self._given | {key: _checked_array(key, values) for key, values in arrays.items()}
        given["separate"] = bool(changes.get("normalnocompress", given.get("separate")))
        if arrays or "normalnocompress" in changes:
            mesh = replace(mesh, geometry=_assembled(given).mirrored())
        self._check(mesh)
        self._given, self.state.control = given, changes.get("animation", self.state.control)
        everyone = (self.state, *self.state.objects)
        old, new = self.state.own.geometry, mesh.data
        resized = old is None or len(old.positions) != len(new.positions)
        for each in everyone if resized else ():
            each.bake = None
        if resized or changes.keys() - ARRAYS or not all(each.is_plain() for each in everyone):
            self.state.own = mesh
            for each in everyone:
                each.invalidate()
        else:
            self._refill(new)

    def object(self, **overrides: Unpack[Settings]) -> "Object":
        """Return a new object of this factory."""
        return Object(self, **overrides)

    def to_xml(self) -> str:
        """Return a Crystal Space library that holds this factory. A Python control is left out."""
        for _, options, _ in (("", self.state.own.options, None), *sections(self.state.own)):
            if isinstance(options.material, GivenMaterial):
                raise ValueError("XML holds a material's name only: assign a name before saving")
        return to_xml(self.state.own).decode()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a new library, or replace the factory of this name in a file and keep the rest.

        Raises `FileExistsError`, and changes nothing, where anything else would be lost.
        """
        target, data = Path(path).resolve(), self.to_xml().encode()
        key = target, self.name
        if target.is_file() and target.stat().st_size:
            try:
                current = to_xml(_read_factory(target, self.name))
                if key in self._stored and to_xml(self._stored[key]) != current:
                    raise ValueError(f"{self.name!r} was changed there after it was read")
                data = patched(target, self.state.own)
            except (ContentError, ValueError) as error:
                cause = error.diagnostic.message if isinstance(error, ContentError) else error
                fix = "save to another file, or delete this one first"
                raise FileExistsError(f"{path} is left as it is: {cause}; {fix}") from None
        write_atomically(path, data)
        self._stored[key] = replace(self.state.own, geometry=replace(self.state.own.data))

    def __repr__(self) -> str:
        sizes = f"{len(self.positions)} vertices, {len(self.triangles)} triangles"
        return f"<genmesh.Factory {self.name!r}: {sizes}>"

    def get(self, key: str) -> Any:
        if key in (*ARRAYS, "triangles"):
            return frozen(getattr(self.state.own.data.mirrored(), key).copy())
        own = {"name": self.state.own.name, "normalnocompress": self._given["separate"]}
        return own[key] if key in own else super().get(key)

    def _check(self, mesh: MeshWrapper) -> None:
        if any(submesh.triangles is None for submesh in mesh.submeshes):
            raise ValueError("each submesh of a factory needs triangles")
        with _as_value_error():
            apply_buffers(mesh.data, mesh.buffers)
            check_coverage(mesh.submeshes, len(mesh.data.triangles))
            check_groups(mesh.animation, len(mesh.data.positions))
            for each in self.state.objects:
                with_factory(each.own, mesh)

    def _refill(self, geometry: GenmeshData) -> None:
        """Write new vertex values into the meshes that are drawn, keeping the models."""
        vars(self.state.own.data).update(vars(geometry))
        arrays = vertex_arrays(replace(self.state.own, buffers={}), Library().report)
        for shape in list(self.state.shapes.values()):
            shape.mesh.update(**{"colors": None, **arrays})


class Object(_Genmesh):
    """An instance of a factory. It inherits every setting that it does not override."""

    def __init__(self, factory: Factory, **overrides: Unpack[Settings]) -> None:
        super().__init__(GenmeshState(MeshWrapper(factory.name), factory.state))
        self._factory = factory
        self.update(**overrides)
        factory.state.objects.add(self.state)

    @property
    def factory(self) -> Factory:
        """The factory whose geometry it has."""
        return self._factory

    def update(self, **overrides: Unpack[Settings]) -> None:
        """Change overrides; None removes one. If one is invalid, raise and change nothing."""
        mesh = self._with_settings(overrides)
        with _as_value_error():
            with_factory(mesh, self._factory.state.own)
        self.state.own, self.state.control = mesh, overrides.get("animation", self.state.control)
        self.state.invalidate()

    def __repr__(self) -> str:
        return f"<genmesh.Object of {self._factory.name!r}>"


def bake(meshes: Iterable[Any], lights: Iterable[Any]) -> None:
    """Precompute light and shadow for the `localshadows` genmeshes among some `fl.Mesh`es.

    All the genmeshes among them cast shadows, from where they stand now. The point lights among
    `lights` are marked `baked`; one with a `bake_channel` may still change its colour. A mesh
    whose source is a factory is given an object of its own.
    """
    entities = [mesh for mesh in meshes if isinstance(mesh.source, _Genmesh)]
    placed = [(mesh.source.state.resolved(), mirrored(mesh.world_matrix)) for mesh in entities]
    receivers = {e: pair for e, pair in zip(entities, placed, strict=True) if e.source.localshadows}
    objects = [entity.source for entity in receivers if isinstance(entity.source, Object)]
    if len(set(objects)) < len(objects):
        raise ValueError("an object holds one mesh's light: give each mesh its own object()")
    lamps = [light for light in lights if light.type == "point"]
    lighting = SectorLighting([_as_light(lamp) for lamp in lamps], placed)
    results = precompute(lighting, list(receivers.values()), [lamp.bake_channel for lamp in lamps])
    for entity, result in zip(receivers, results, strict=True):
        if isinstance(entity.source, Factory):
            entity.source = entity.source.object()
        entity.source.state.bake = result
        entity.source.state.invalidate()
    for lamp in lamps:
        lamp.baked = True


def _read_factory(path: Path, name: str | None) -> MeshWrapper:
    with closing(Library()) as library:
        library.files.add(path.parent)
        if (file := library.files.on_disk(path)) is None:
            raise FileNotFoundError(f"there is no file {os.fspath(path)!r}")
        every = library.register(CrystalReader).world(file).factories
    factories = {key: mesh for key, mesh in every.items() if not mesh.foreign_plugin}
    found = next(iter(factories.values()), None) if name is None else factories.get(name)
    if found is None or found.geometry is None:
        for fault in library.report.errors:
            raise as_error(fault)
        message = "holds no genmesh factory" + ("" if name is None else f" named {name!r}")
        fix = suggest(name or "", factories, "name a file that has a <meshfact>")
        raise ContentError(Location(file.name), "missing-asset", message, fix=fix)
    if found.repaired:  # A copy that may be saved must lack nothing.
        raise as_error(found.repaired)
    return found


def _as_light(lamp: Any) -> SectorLight:
    x, y, z = lamp.world_position
    red, green, blue = (lamp.intensity * channel for channel in lamp.color[:3])
    constant, linear, quadratic = (*(lamp.falloff_terms or [1.0]), 0.0, 0.0)[:3]
    terms = constant, linear, quadratic
    radius = terms[0] if lamp.falloff == "linear" and lamp.falloff_terms else lamp.range
    return SectorLight("", (x, y, -z), (red, green, blue), radius, lamp.range, lamp.falloff, terms)


@contextmanager
def _as_value_error() -> Iterator[None]:
    try:
        yield
    except ContentError as error:
        raise ValueError(error.diagnostic.message) from None


def _checked_array(key: str, values: ArrayLike | None) -> Any:
    if values is None:
        return None
    if key != "triangles":
        return checked_rows(key, values, *ARRAYS[key])
    numbers = np.asarray(values)
    if numbers.size and numbers.dtype.kind not in "iu":
        raise ValueError(f"triangles must be whole numbers, not {numbers.dtype}")
    flat = numbers.ndim == 1 and not numbers.size % 3
    return checked_rows(key, numbers.reshape(-1, 3) if flat else numbers, 3).astype(np.int64)


def _assembled(given: Mapping[str, Any]) -> GenmeshData:
    """Return right-handed geometry, with what was not given filled in."""
    positions, triangles, normals = given["positions"], given["triangles"], given["normals"]
    if positions is None:
        raise ValueError("a factory needs positions")
    count = len(positions)
    for key in ARRAYS:
        if given[key] is not None and len(given[key]) != count:
            raise ValueError(f"{key} has {len(given[key])} rows for {count} positions")
    if triangles is None:
        if count % 3:
            raise ValueError(f"without triangles, positions must come in threes, not {count}")
        triangles = np.arange(count).reshape(-1, 3)
    for number in triangles[(triangles < 0) | (triangles >= count)]:
        raise ValueError(f"triangles names vertex {number}, but the mesh has {count} vertices")
    if normals is None:
        normals = primitives.automatic_normals(positions, triangles, compress=not given["separate"])
    uvs = np.zeros((count, 2)) if given["uvs"] is None else given["uvs"]
    colors = np.zeros((count, 3)) if given["colors"] is None else given["colors"]
    return GenmeshData(positions, uvs, normals, padded(colors, (0, 0, 0, 1)), triangles)
