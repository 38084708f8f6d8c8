"""What `footlight inspect` prints for Crystal Space files, in the files' own coordinates."""

from collections import Counter
from typing import Any

import numpy as np

from footlight.core.matrices import Matrix, transform_points
from footlight.formats.crystal.buffers import TYPE_NAMES
from footlight.formats.crystal.definitions import (
    DEFAULT_OPTIONS,
    FLAGS,
    ZERO,
    AnimControl,
    DrawOptions,
    MeshWrapper,
    Sector,
)
from footlight.formats.crystal.lighting import SectorLighting
from footlight.formats.crystal.world import LinkedWorld, placed_meshes

MAX_LISTED_VERTICES = 64
Json = dict[str, Any]


class Inspection:
    """Gathers worlds. What two of them include is listed once; other namesakes get `#2`, `#3`."""

    def __init__(self) -> None:
        self.sections: dict[str, Json] = {"meshfact": {}, "meshobj": {}, "sector": {}, "start": {}}
        self._repeats: Counter[tuple[str, str]] = Counter()
        self._listed: set[str] = set()

    def add(self, world: LinkedWorld) -> None:
        for factory in world.factories.values():
            if factory.geometry and factory.where.file not in self._listed:
                self._put("meshfact", factory.name, _factory(factory))
        for sector in world.sectors.values():
            self._add_sector(world, sector)
        for start in world.starts:
            if start.where.file not in self._listed:
                places = {key: list(getattr(start, key)) for key in ("position", "forward", "up")}
                self._put("start", start.name, {"sector": start.sector, **places})
        self._listed.update(document.file.name for document in world.documents)

    def _add_sector(self, world: LinkedWorld, sector: Sector) -> None:
        if sector.name is not None:
            blank = {"ambient": list(ZERO), "lights": []}
            entry = self.sections["sector"].setdefault(sector.name, blank)
            entry["ambient"] = list(sector.ambient or entry["ambient"])
            entry["lights"] += [
                {
                    "name": light.name,
                    "center": list(light.center),
                    "color": list(light.color),
                    "radius": light.radius,
                    "attenuation": light.attenuation,
                    "dynamic": light.dynamic,
                }
                for light in sector.lights
                if light.where.file not in self._listed
            ]
        everything = placed_meshes(sector)
        objects = [(m, x) for m, x in everything if m.factory and m.where.file not in self._listed]
        small = [(mesh, matrix) for mesh, matrix in objects if _is_small(mesh)]
        ambient = np.add(world.ambient, sector.ambient or ZERO).tolist()
        colors = iter(SectorLighting(sector.lights, everything).colors(small, ambient))
        for mesh, matrix in objects:
            assert mesh.factory is not None
            entry = {
                "factory": mesh.factory.text,
                "sector": sector.name,
                "transform": matrix[:3].tolist(),
                "bounds": _bounds(transform_points(matrix, mesh.data.positions)),
                "color": list(mesh.options.color or ZERO),
                **_shared(mesh, mesh.options, mesh.options),
            }
            if _is_small(mesh):
                entry["lit_colors"] = next(colors).tolist()
            self._put("meshobj", mesh.name, entry)

    def _put(self, section: str, name: str, entry: Json) -> None:
        key = name
        while key in self.sections[section]:
            self._repeats[section, name] += 1
            key = f"{name}#{self._repeats[section, name] + 1}"
        self.sections[section][key] = entry


def _is_small(mesh: MeshWrapper) -> bool:
    return mesh.geometry is not None and len(mesh.geometry.positions) <= MAX_LISTED_VERTICES


def _factory(factory: MeshWrapper) -> Json:
    geometry, options = factory.data, factory.options.over(DEFAULT_OPTIONS)
    arrays = vars(geometry) if _is_small(factory) else {}
    return {
        "vertex_count": len(geometry.positions),
        "triangle_count": len(geometry.triangles),
        "bounds": _bounds(geometry.positions),
        "defaultcolor": list(options.color or ZERO),
        "back2front": options.back2front,
        **_shared(factory, options, DrawOptions()),
        **{name: array.tolist() for name, array in arrays.items()},
    }


def _shared(mesh: MeshWrapper, options: DrawOptions, under_submeshes: DrawOptions) -> Json:
    return {
        **_blending(options),
        **{flag: getattr(options, flag) for flag in FLAGS},
        "submeshes": [
            {
                "name": submesh.name,
                **_blending(submesh.options.over(under_submeshes)),
                "triangle_count": 0 if submesh.triangles is None else len(submesh.triangles),
            }
            for submesh in mesh.submeshes
        ],
        "renderbuffers": {
            name: {
                "type": TYPE_NAMES[buffer.values.dtype],
                "components": buffer.values.shape[1],
                "count": len(buffer.values),
            }
            for name, buffer in mesh.buffers.items()
        },
        "animcontrol": mesh.animation and _animation(mesh.animation),
    }


def _blending(options: DrawOptions) -> Json:
    return {
        "material": options.material and options.material.text,
        "mixmode": options.mixmode and options.mixmode.name,
        "alpha": options.mixmode and options.mixmode.alpha,
    }


def _animation(animation: AnimControl) -> Json:
    return {
        "plugin": animation.plugin,
        "groups": {
            name: {
                "parent": group.parent,
                "vertex_count": sum(span.last - span.first + 1 for span in group.spans),
            }
            for name, group in animation.groups.items()
        },
        "scripts": {name: [s.tag for s in steps] for name, steps in animation.scripts.items()},
        "run": list(animation.run),
    }


def _bounds(points: Matrix) -> Json | None:
    if not len(points):
        return None
    return {"min": points.min(axis=0).tolist(), "max": points.max(axis=0).tolist()}
