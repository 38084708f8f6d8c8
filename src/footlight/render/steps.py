"""The implementations of pipeline steps."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from footlight.assets import pipeline as steps
from footlight.assets.material import REFRACTION, TRANSLUCENT, MaterialAsset
from footlight.assets.mesh import MeshData
from footlight.core.matrices import Matrix, orthographic
from footlight.core.vectors import BLACK, Color
from footlight.render.clear_background import WHERE_DRAWN, premultiplied
from footlight.render.depth_peeling import draw_translucent
from footlight.render.frame import Frame
from footlight.render.geometry import FLIP
from footlight.render.refraction import draw_refraction
from footlight.render.selection import PassSelection
from footlight.scene.view import View

StepFunction = Callable[[Frame, Any], None]
_CORNERS = np.array([(0, 0), (2, 0), (0, 2)])
_FULLSCREEN_TRIANGLE = MeshData(np.column_stack([_CORNERS, (1, 1, 1)]), uvs=_CORNERS)
_SQUARE = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])
_FLIPPED_QUAD = MeshData(
    np.column_stack([_SQUARE * (2, -2) + (-1, 1), [-1] * 4]), [0, 1, 2, 0, 2, 3], uvs=_SQUARE
)
_IDENTITY = np.eye(4)
_UNIT_SQUARE = orthographic(0, 1, 0, 1, -1, 1)
_UNCULLED = (("cull", "none"), ("depth_test", "always"))
_NO_DEPTH = (*_UNCULLED, ("depth_write", False))
_selection = lru_cache(256)(PassSelection)


def switch_target(frame: Frame, step: steps.SwitchTarget) -> None:
    frame.draw_context.bound_textures = {}
    frame.bind_target(step.target if step.target in frame.targets else steps.OUTPUT)


def bind_buffer(frame: Frame, step: steps.BindBuffer) -> None:
    if (texture := frame.buffer(step.target, step.buffer)) is not None:
        frame.draw_context.bound_textures[step.sampler] = texture


def unbind_buffers(frame: Frame, step: steps.UnbindBuffers) -> None:
    frame.draw_context.bound_textures = {}


@lru_cache(16)
def _clear_color(background: Color | None, linear: bool) -> tuple[float, ...]:
    color = background or BLACK
    return premultiplied(color.linear() if linear else color)


def clear(frame: Frame, step: steps.Clear) -> None:
    color = step.color or _clear_color(frame.world.environment.background, frame.features.linear)
    target, buffers = frame.targets[frame.target], step.buffers
    # An overlay view's background is the picture below it.
    if frame.below is not None and frame.target == steps.OUTPUT:
        buffers = ()
    target.clear(buffers, color, step.depth, step.stencil)
    if frame.below is not None and step.color is None and buffers and len(target.colors) == 1:
        frame.draw_below()


def copy(frame: Frame, step: steps.Copy) -> None:
    if step.source != frame.target and (texture := frame.buffer(step.source, 0)) is not None:
        frame.services.fullscreen.draw("copy", texture)


def set_stencil(frame: Frame, step: steps.SetStencil) -> None:
    frame.draw_context.stencil = step.stencil


def draw_geometry(frame: Frame, step: steps.DrawGeometry) -> None:
    frame.geometry_requested = True
    if step.fallback or step.context in frame.contexts:
        selection = _selection(
            step.context, frame.features, step.category, step.fallback, step.priorities,
            step.detail, layers=frame.layers,
        )  # fmt: skip
        if step.context == TRANSLUCENT and REFRACTION in frame.contexts:
            draw_refraction(frame, selection)
        # Pipelines in display space emulate other engines, which sort whole objects.
        if step.context == TRANSLUCENT and frame.features.linear:
            draw_translucent(frame, selection, step.order)
        else:
            frame.draw(selection, step.order)


def draw_quad(frame: Frame, step: steps.DrawQuad) -> None:
    # Its program reads and writes the buffers as they are, whatever their colour space.
    selection = PassSelection(step.context, state=_NO_DEPTH if step.flip else _UNCULLED[:1])
    view = replace(frame.camera, matrix=np.eye(4), projection=FLIP if step.flip else _UNIT_SQUARE)
    mesh = _FLIPPED_QUAD if step.flip else _FULLSCREEN_TRIANGLE
    frame.draw_meshes([(mesh, step.material)], selection, view, where=step.where)


def draw_overlays(frame: Frame, step: steps.DrawOverlays) -> None:
    """Draw the overlays whose material has the context; for an empty one, all that are left."""
    immediate, shapes, renderables = frame.geometry.immediate, [], []
    for overlay in frame.overlays:
        renderable = immediate.renderable(overlay.mesh, overlay.material, step.where)
        materials = renderable.materials
        if not materials or frame.overlay_contexts.isdisjoint(materials[0].contexts):
            shapes.append((overlay.mesh, overlay.material))
            renderables.append(renderable)
    frame.overlay_contexts.add(step.context)
    if shapes:
        camera, selection = frame.camera, _overlay_selection(step.context)
        projection = _pixel_projection(camera.corner, camera.size)
        view = View(
            camera.eye,
            camera.forward,
            _IDENTITY,
            projection,
            camera.size,
            camera.camera,
            camera.corner,
        )
        frame.draw_context.statistics.triangles -= immediate.upload_changes(renderables, selection)
        frame.draw_meshes(shapes, selection, view, where=step.where)


@lru_cache(16)
def _overlay_selection(context: str) -> PassSelection:
    return PassSelection(context or "OVERLAY", fallback=not context, state=_NO_DEPTH)


@lru_cache(16)
def _pixel_projection(corner: tuple[int, int], size: tuple[int, int]) -> Matrix:
    (left, top), (width, height) = corner, size
    return orthographic(left, left + width, top + height, top, -1, 1)


def draw_sky(frame: Frame, step: steps.DrawSky) -> None:
    if frame.world.environment.background is None and frame.below is None:
        stars = frame.draw_context.lighting.sky.stars
        frame.services.sky.draw(frame.camera, frame.features.linear, stars)
    elif frame.features.clear_background:
        frame.services.fullscreen.draw("opaque", None, state=WHERE_DRAWN)


def set_input(frame: Frame, step: steps.SetInput) -> None:
    material = frame.services.assets.get(MaterialAsset, step.material, step.where)
    if material is not None:
        frame.history.set_inputs.setdefault(material.name, {})[step.input] = step.value


STEPS: dict[type[steps.Step], StepFunction] = {
    steps.SwitchTarget: switch_target,
    steps.BindBuffer: bind_buffer,
    steps.UnbindBuffers: unbind_buffers,
    steps.Clear: clear,
    steps.Copy: copy,
    steps.SetStencil: set_stencil,
    steps.DrawGeometry: draw_geometry,
    steps.DrawQuad: draw_quad,
    steps.DrawOverlays: draw_overlays,
    steps.DrawSky: draw_sky,
    steps.SetInput: set_input,
}
