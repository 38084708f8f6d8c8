"""Setting what only Python knows, between the walker's draws."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.material import MaterialAsset
from footlight.assets.model import Part
from footlight.assets.texture import SHADOW_MAPS
from footlight.gpu.drawlist import INSTANCE
from footlight.gpu.textures import GpuTexture
from footlight.render.lights import TYPES
from footlight.render.meshes import GpuMesh, Meshes
from footlight.render.passes import GpuPass, Passes
from footlight.render.scope import Scope, Subject, instance_matrix
from footlight.scene.renderables import Renderable

MAX_TURNS = 256
Inputs = Mapping[str, tuple[float, ...]]


@dataclass(eq=False, slots=True)
class Planned:
    """What stands behind one item of a plan, which it keeps alive."""

    renderable: Renderable
    part: Part
    ready: GpuPass
    mesh: GpuMesh
    first_index: int
    sorted: bool
    rest: object


class Feeder:
    def __init__(self, passes: Passes, meshes: Meshes) -> None:
        self._passes, self._meshes = passes, meshes
        self.set_inputs: dict[str, dict[str, tuple[float, ...]]] = {}
        """What pipelines have lastingly set, by the name of the material."""
        self._linked: dict[object, tuple[list[GpuTexture], list[CacheHandle[Any]]]] = {}

    def forget_links(self) -> None:
        self._linked.clear()

    def feed(self, scope: Scope, planned: Planned, instance: bytes, turn: int) -> int:
        """Set the pass's uniforms and textures; return how many turns are left, this one too."""
        ready, part = planned.ready, planned.part
        drawing, material = ready.drawing, ready.key.material
        turns = _turns(scope, ready)
        if turn >= len(turns):
            return 0
        if scope.stencil is not None and drawing.state.stencil is None:
            self._passes.device.set_state(replace(drawing.state, stencil=scope.stencil))
        links = [*scope.links, *_chain(material.link)]
        images = self._bind_textures(scope, ready, links, turns[turn])
        *floats, row, joints, _, _ = INSTANCE.unpack(instance)
        matrix = instance_matrix(tuple(floats))
        if part.order is not None and not turn:
            eye = (np.linalg.pinv(matrix) @ (*scope.camera.eye, 1.0))[:3]
            ordered = np.asarray(part.order(eye), np.uint32)
            self._meshes.indices.write(
                planned.first_index, ordered[: len(part.triangles or part.mesh.triangles)]
            )
        if ready.fed:
            inputs = dict(scope.world.environment.inputs)
            for source in (material, *links):
                inputs |= {**source.inputs, **self.set_inputs.get(source.name, {})}
            inputs.update(ready.key.inputs)
            palette = self._meshes.palette[
                joints : joints + (len(part.skin.nodes) if part.skin else 0)
            ]
            subject = Subject(
                material, drawing, ready.key.number, inputs, images, turns[turn], turn,
                planned.renderable.model, part, matrix, tuple(floats[12:]), row, palette,
            )  # fmt: skip
            _set_uniforms(scope, ready, subject)
        return len(turns) - turn

    def _bind_textures(
        self, scope: Scope, ready: GpuPass, links: list[MaterialAsset], lights: list[int]
    ) -> list[GpuTexture]:
        images = list(ready.images)
        for unit, (texture, names) in enumerate(ready.units):
            image, sampler = images[unit], texture.sampler
            for given in (t for link in links for t in link.textures if t.name in names):
                key = given, texture.shape
                if key not in self._linked:
                    handles: list[CacheHandle[Any]] = []
                    frames = self._passes.textures.frames(
                        given, texture.shape, given.srgb, ready.where, handles
                    )
                    self._linked[key] = frames, handles
                image = self._linked[key][0][0]
            drawn = _buffer(scope, lights, *texture.buffer) if texture.buffer else None
            aliases: list[str | int] = [unit, texture.name, *names]
            for alias in aliases:
                drawn = scope.bound.get(alias, drawn)
            if drawn is not None and drawn.shape == texture.shape:
                image = drawn
            for name in names:
                image, sampler = scope.textures.get(name, (image, sampler))
                ready.shader.set(name, unit)
            image.bind(unit, sampler)
            images[unit] = image
        return images


def _buffer(scope: Scope, lights: list[int], target: str, number: int) -> GpuTexture | None:
    if target != SHADOW_MAPS:
        return scope.buffer(target, number)
    found = scope.shadow_maps.get(lights[number]) if number < len(lights) else None
    return None if found is None else found.depth


def _chain(link: MaterialAsset | None) -> Iterator[MaterialAsset]:
    while link is not None:
        yield link
        link = link.link


def _turns(scope: Scope, ready: GpuPass) -> list[list[int]]:
    """Return the numbers of the lights for each time that the pass is drawn."""
    repeat, lights = ready.drawing.repeat, scope.lighting.lights
    wanted = repeat.light_type if repeat else None
    numbers = [n for n, light in enumerate(lights) if wanted in (None, light.component.type)]
    first, count = ready.drawing.surface.light_range or (0, len(numbers))
    numbers = numbers[first : first + count]
    if repeat is None:
        return [numbers]
    size = repeat.lights
    groups = [numbers[n : n + size] for n in range(0, len(numbers), size)] if size else [numbers]
    return [group for group in groups for _ in range(min(repeat.count, MAX_TURNS))][:MAX_TURNS]


def _set_uniforms(scope: Scope, ready: GpuPass, subject: Subject) -> None:
    drawing, values = ready.drawing, scope.values
    for name, auto in ready.fed.items():
        given = drawing.uniforms.get(name)
        value: Any
        if name in values or (auto and auto[1].name in values):
            value = values[auto[1].name if auto and name not in values else name]
        elif auto is not None:
            value = auto[0].value(scope, subject, auto[1].arguments)
        elif given is not None:
            value = subject.inputs.get(given.input or "", given.value)
        elif name.startswith("fl_"):
            value = _own_value(name, subject)
        else:
            value = 0.0 if drawing.program else subject.inputs.get(name, 0.0)
        ready.shader.set(name, value)


def _own_value(name: str, subject: Subject) -> ArrayLike:
    surface, repeat = subject.drawing.surface, subject.drawing.repeat
    if name == "fl_pick":
        return [*(byte / 255 for byte in subject.row.to_bytes(3, "little")), 1.0]
    if name == "fl_turn" and repeat is not None:
        first = (surface.light_range or (0, 0))[0] + subject.turn // max(
            repeat.count, 1
        ) * repeat.lights
        return first, repeat.lights, TYPES[repeat.light_type] if repeat.light_type else -1
    return surface.alpha_test[1] if name == "fl_reference" and surface.alpha_test else 0.0
