"""Binds the uniforms and textures that the native walker cannot, by callback between its draws."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from footlight.assets.dependency_cache import CacheHandle
from footlight.assets.inputs import split_inputs
from footlight.assets.material import MaterialAsset
from footlight.assets.model import Part
from footlight.assets.texture import SHADOW_MAPS
from footlight.core.matrices import affine_inverse
from footlight.gpu.drawlist import INSTANCE
from footlight.gpu.textures import GpuTexture
from footlight.render.draw_context import DrawCall, DrawContext, instance_matrix
from footlight.render.legacy.light_lists import LightQuery, iteration_lights
from footlight.render.light_table import TYPES, LightList
from footlight.render.meshes import GpuMesh, MeshCache
from footlight.render.passes import GpuPass, PassCache
from footlight.render.shared_inputs import SharedInputs, link_chain
from footlight.scene.renderables import Renderable


@dataclass(eq=False, slots=True)
class PlannedDraw:
    """The Python side of a `DrawItem`. It keeps the item's GPU resources alive."""

    renderable: Renderable
    part: Part
    gpu_pass: GpuPass
    mesh: GpuMesh
    first_index: int
    sorted: bool
    rest: object
    record: object
    light_query: LightQuery
    level: object = None


class UniformBinder:
    def __init__(self, passes: PassCache, meshes: MeshCache) -> None:
        self._passes, self._meshes = passes, meshes
        self.set_inputs: dict[str, dict[str, tuple[float, ...]]] = {}
        """Inputs set by pipelines' SetUniform, by material name. They persist across frames."""
        self._linked: dict[object, tuple[list[GpuTexture], list[CacheHandle[Any]]]] = {}

    def forget_links(self) -> None:
        self._linked.clear()

    def shared_inputs(self, ctx: DrawContext) -> SharedInputs:
        return SharedInputs(ctx.world.environment.inputs, ctx.links, self.set_inputs)

    def bind(self, ctx: DrawContext, planned: PlannedDraw, instance: bytes, iteration: int) -> int:
        """Bind uniforms and textures; return the number of iterations left, including this one."""
        gpu_pass, part = planned.gpu_pass, planned.part
        material_pass, material = gpu_pass.material_pass, gpu_pass.key.material
        *floats, row, _, pose, _ = INSTANCE.unpack(instance)
        matrix = instance_matrix(tuple(floats))
        matrix[:3, 3] += ctx.origin
        query = planned.light_query
        lights = query.lights_for(ctx.lighting.shown, matrix)
        lights, iterations = iteration_lights(material_pass, lights, query.capacity, iteration)
        if iteration >= iterations:
            return 0
        if ctx.stencil is not None and material_pass.state.stencil is None:
            self._passes.device.set_state(replace(material_pass.state, stencil=ctx.stencil))
        links = [*ctx.links, *link_chain(material)]
        images = self._bind_textures(ctx, gpu_pass, links, lights)
        if part.order is not None and not iteration:
            eye = (affine_inverse(matrix) @ (*ctx.camera.eye, 1.0))[:3]
            ordered = np.asarray(part.order(eye), np.uint32)
            self._meshes.indices.write(
                planned.first_index, ordered[: len(part.triangles or part.mesh.triangles)]
            )
        if gpu_pass.dynamic_uniforms:
            inputs = self.shared_inputs(ctx).of(material)
            if gpu_pass.reads_own_inputs:
                inputs |= split_inputs(ctx.world.meshes.inputs.get(row))[0]
            joints = pose + planned.renderable.model.slots[part.skin] if part.skin else 0
            joint_count = len(part.skin.nodes) if part.skin else 0
            palette = self._meshes.palette.rows[joints : joints + joint_count]
            draw = DrawCall(
                material_pass, gpu_pass.key.number, inputs, images, lights,
                iteration, matrix, tuple(floats[12:]), row, palette,
            )  # fmt: skip
            _set_uniforms(ctx, gpu_pass, draw)
        return iterations - iteration

    def _bind_textures(
        self, ctx: DrawContext, gpu_pass: GpuPass, links: list[MaterialAsset], lights: LightList
    ) -> list[GpuTexture]:
        images = list(gpu_pass.images)
        for unit, (texture, names) in enumerate(gpu_pass.units):
            image, sampler = images[unit], texture.sampler
            linked = set(names).difference(dict(gpu_pass.key.inputs.images))
            for given in (t for link in links for t in link.textures if t.name in linked):
                key = given, texture.shape
                if key not in self._linked:
                    handles: list[CacheHandle[Any]] = []
                    frames = self._passes.textures.frames(
                        given, texture.shape, given.srgb, gpu_pass.where, handles
                    )
                    self._linked[key] = frames, handles
                image = self._linked[key][0][0]
            drawn = _buffer(ctx, lights, *texture.buffer) if texture.buffer else None
            aliases: list[str | int] = [unit, texture.name, *names]
            for alias in aliases:
                drawn = ctx.bound_textures.get(alias, drawn)
            if drawn is not None and drawn.shape == texture.shape:
                image = drawn
            for name in names:
                image, sampler = ctx.textures.get(name, (image, sampler))
                image, sampler = ctx.textures.get(f"{name}:{texture.shape}", (image, sampler))
                gpu_pass.shader.set(name, unit)
            image.bind(unit, sampler)
            images[unit] = image
        return images


def _buffer(ctx: DrawContext, lights: LightList, target: str, number: int) -> GpuTexture | None:
    if target != SHADOW_MAPS:
        return ctx.buffer(target, number)
    found = ctx.shadow_maps.get(lights[number].row) if number < len(lights) else None
    return None if found is None else found.depth


def _set_uniforms(ctx: DrawContext, gpu_pass: GpuPass, draw: DrawCall) -> None:
    material_pass, values = gpu_pass.material_pass, ctx.values
    for name, auto in gpu_pass.dynamic_uniforms.items():
        given = material_pass.uniforms.get(name)
        value: Any
        if name in values or (auto and auto[1].name in values):
            value = values[auto[1].name if auto and name not in values else name]
        elif auto is not None:
            value = auto[0].value(ctx, draw, auto[1].arguments)
        elif given is not None:
            value = draw.inputs.get(given.input or "", given.value)
        elif name.startswith("fl_"):
            value = _builtin_value(name, draw)
        else:
            value = 0.0 if material_pass.program else draw.inputs.get(name, 0.0)
        gpu_pass.shader.set(name, value)


def _builtin_value(name: str, draw: DrawCall) -> ArrayLike:
    surface, repeat = draw.material_pass.surface, draw.material_pass.repeat
    if name == "fl_pick":
        return [*(byte / 255 for byte in draw.row.to_bytes(3, "little")), 1.0]
    if name == "fl_iteration" and repeat is not None:
        group = draw.iteration // max(repeat.count, 1)
        first = (surface.light_range or (0, 0))[0] + group * repeat.lights
        return first, repeat.lights, TYPES[repeat.light_type] if repeat.light_type else -1
    return surface.alpha_test[1] if name == "fl_reference" and surface.alpha_test else 0.0
