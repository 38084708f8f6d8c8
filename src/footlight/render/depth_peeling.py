"""Draws translucent things in the right order at every sample, where sorting objects cannot.

The queue finds the regions of the screen where its order may be wrong (overlaps.c). There the
depths of the nearest surfaces are peeled off, front to back. These layers cut space into slabs,
which are then drawn back to front, straight into the target and with each pass's own blend.
Every fragment lies in exactly one slab, so what is beyond the last layer merely keeps its sorted
order. Particles make no layers: they are already sorted, and each falls into its slab.
"""

import struct
from typing import NamedTuple

from footlight.assets.pipeline import Order, Target
from footlight.gpu.depth_layers import DepthLayers, copy_depth, scissor
from footlight.gpu.gl import floats
from footlight.gpu.textures import Framebuffer
from footlight.render.frame import Frame
from footlight.render.geometry import Submit
from footlight.render.selection import PassSelection
from footlight.render.sources import BLOCKS, MAX_PEELED_SAMPLES, UNITS

MAX_BYTES, MIN_LAYERS = 256 << 20, 3
"""A target whose layers would take more memory gets fewer than its camera asks, down to so many."""
_BLOCK_BYTES = BLOCKS["fl_Peeling"][1]


class Overlap(NamedTuple):
    """Draws that need peeling. From `first` come all of them, in sorted order.

    Those that touch the region then come again: the `meshes`, and the `batches` of particles.
    """

    region: tuple[int, int, int, int]
    """Left, bottom, right and top, in pixels."""
    first: int
    meshes: int
    batches: int
    end: int
    layers: int
    """The most surfaces of those meshes that one ray can meet."""


def draw_translucent(frame: Frame, selection: PassSelection, order: Order) -> None:
    """Draw a selection into the bound target, with depth peeling where it is needed."""
    target, ctx, history = frame.targets[frame.target], frame.draw_context, frame.history
    if not (history.peeling or frame.draws_any(selection)):
        return
    if not _can_peel(frame, target):
        history.peeling = False
        frame.draw(selection, order)
        return
    geometry = frame.geometry
    peeled = selection._replace(features=selection.features._replace(peeled=target.samples))

    def draw_if_in_order(submit: Submit, count: int) -> None:
        history.peeling = bool(geometry.planner.queue.overlaps())
        if not history.peeling:
            submit(0, count, False)

    def draw_peeled(submit: Submit, count: int) -> None:
        overlaps = [Overlap(*found) for found in geometry.planner.queue.overlaps()]
        history.peeling, drawn = bool(overlaps), 0
        ready = planned.features.peeled == target.samples
        for overlap in overlaps:
            submit(drawn, overlap.first, False)
            if not (ready and _peel(frame, overlap, submit)):
                submit(overlap.first, overlap.meshes, False)
            drawn = overlap.end
        submit(drawn, count, False)

    # Only frames with overlaps pay for the programs that can peel.
    if not history.peeling:
        geometry.draw(ctx, selection, order, walk=draw_if_in_order)
    if history.peeling:
        history.peeling = False
        if frame.draws_any(peeled):
            # While its programs compile, the plan is that of other features.
            planned = geometry.planner.cached_plan(peeled).selection
            geometry.draw(ctx, planned, order, walk=draw_peeled)


def _can_peel(frame: Frame, target: Framebuffer) -> bool:
    ctx = frame.draw_context
    return (
        frame.camera.camera.translucent_layers > 1
        and target.depth is not None
        and target.samples <= min(frame.device.max_depth_samples, MAX_PEELED_SAMPLES)
        and not (ctx.flipped or ctx.stencil)
    )


def _peel(frame: Frame, overlap: Overlap, submit: Submit) -> bool:
    """Draw an overlap; or nothing, and return False, if the GPU has no room for its layers."""
    device, target, block = frame.device, frame.targets[frame.target], frame.geometry.peeling_block
    (width, height), particles = target.size, overlap.end > overlap.batches
    affordable = max(MAX_BYTES // (4 * width * height * target.samples), MIN_LAYERS)
    # The last surface needs no layer, unless particles may lie on either side of it.
    needed = max(overlap.layers - (not particles), 1)
    count = min(needed, frame.camera.camera.translucent_layers - 1, affordable)
    # A texture that is being read cannot be drawn into, so each layer is found here and copied.
    scratch = frame.pool.get("", "peeling", Target((), samples=target.samples), target.size)
    layers = _layers(frame, scratch, count)
    if not layers.complete:
        target.bind()
        return False
    left, bottom, right, top = region = overlap.region
    # The shader keeps to the region. Mesa's scissor cuts through the samples of pixels at its edge.
    around = left - 1, bottom - 1, right + 1, top + 1
    positions = b"".join(floats(x, y, 0, 0) for x, y in layers.sample_positions)

    def select_slab(near: int, far: int, finding: bool = False) -> None:
        values = struct.pack("7i4x", *region, near, far, finding) + positions
        block.replace(values.ljust(_BLOCK_BYTES, b"\0"))

    layers.bind(UNITS["fl_depth_layers"])
    with scissor(device, *around):
        for layer in range(1, count + 1):
            with layers.finding(layer), layers.if_found(layer - 1):
                # From the opaque depth, so that hidden surfaces make no layers.
                copy_depth(device, target, scratch.name)
                scratch.bind()
                select_slab(layer - 1, 0, finding=True)
                submit(overlap.meshes, overlap.batches, True)
            # The last slab is drawn whatever was found, so its layer must be valid.
            with layers.if_found(layer - 1 if layer < count else 0):
                layers.store(scratch, layer)
    target.bind()
    select_slab(count, 0)
    submit(overlap.first, overlap.meshes, False)
    with scissor(device, *around):
        for near in reversed(range(count)):
            with layers.if_found(near):
                select_slab(near, near + 1)
                # The one mesh surface in a slab is its far side, so particles come after it.
                submit(overlap.meshes, overlap.end, False)
    block.replace(bytes(_BLOCK_BYTES))
    return True


def _layers(frame: Frame, scratch: Framebuffer, count: int) -> DepthLayers:
    """Return at least so many layers, which last for as long as the pool keeps `scratch`."""
    kept = frame.history.depth_layers
    if scratch not in kept or kept[scratch].count < count:
        kept[scratch] = DepthLayers(frame.device, scratch, count)
    return kept[scratch]
