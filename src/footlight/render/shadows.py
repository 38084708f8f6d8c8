"""Shadow mapping: cascades for the sun, and perspective maps for spot and point lights (lamps)."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from footlight.assets.material import SHADOW
from footlight.assets.pipeline import Target
from footlight.core.matrices import Matrix, look_to, orthographic, perspective, transform_points
from footlight.core.render_state import Sampler
from footlight.core.vectors import Vec3
from footlight.gpu.buffers import UniformBuffer
from footlight.gpu.device import GpuDevice
from footlight.gpu.textures import GpuTexture, LayeredTarget
from footlight.render.draw_context import ShadowMap
from footlight.render.frame import Frame
from footlight.render.lights import LightBuffers, LightInstance
from footlight.render.selection import PassSelection
from footlight.render.sources import BLOCKS, MAX_CASCADES, MAX_SHADOW_MAPS, UNITS
from footlight.scene.view import View

SHADOW_DISTANCE = 120.0
"""Measured from the nearest visible object, and extended when that is itself far away."""
CASTERS = PassSelection(SHADOW, state=(("depth_bias", (-2.0, -1.0)),), casters=True)
COMPARISON_SAMPLER = Sampler(wrap=("clamp", "clamp", "clamp"), mipmap=None, compare="less_equal")
TO_TEXTURE = np.array([[0.5, 0, 0, 0.5], [0, 0.5, 0, 0.5], [0, 0, 0.5, 0.5], [0, 0, 0, 1]])
TO_MAP = np.vstack([TO_TEXTURE[:2], np.eye(4)[2:]])
MAX_SINGLE_MAPS = 4
MAX_SPOT_ANGLE = 75.0
CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T
CUBE_FACES = [Vec3(*axis * sign) for axis in np.eye(3) for sign in (1, -1)]
UP = (0.0, 1.0, 0.0)


class ShadowRenderer:
    def __init__(self, device: GpuDevice, lights: LightBuffers) -> None:
        self._device, self._lights = device, lights
        self._sides = {
            "sun": 1024 if device.software else 2048,
            "lamp": 512 if device.software else 1024,
        }
        self._layers: dict[str, LayeredTarget] = {}
        self.drawn: list[tuple[str, GpuTexture, int]] = []
        """The last frame's maps, each as (kind, array texture, layer)."""
        self._block = UniformBuffer(device, *BLOCKS["Shadows"])

    def draw(self, frame: Frame) -> None:
        """Draw the maps of the frame's view, and have its surfaces read them from now on."""
        maps, lighting = self._draw_maps(frame), frame.draw_context.lighting
        lamps = any(lighting.lights[number].component.type != "directional" for number in maps)
        frame.features = frame.features._replace(shadows=bool(maps), lamp_shadows=lamps)
        self._lights.upload(lighting, maps)
        frame.bind_target(frame.target)

    # A scene that overflows floats gets empty maps.
    @np.errstate(all="ignore")
    def _draw_maps(self, frame: Frame) -> dict[int, tuple[int, int]]:
        """Draw the maps; return each shadowed light's first map and count, by its number."""
        camera, self.drawn = frame.draw_context.camera, []
        lights = enumerate(frame.draw_context.lighting.lights)
        casting = [(number, light) for number, light in lights if light.component.casts_shadows]
        box = frame.extent() if casting and frame.draws_any(CASTERS) else None
        if box is None:
            return {}
        maps: dict[int, tuple[int, int]] = {}
        views: dict[str, list[tuple[View, float]]] = {"sun": [], "lamp": []}
        near, far = _depth_range(camera, box)
        # The sun comes first, and then the nearest lamps, for as long as there are maps.
        for number, light in sorted(
            casting, key=lambda pair: pair[1].position.distance(camera.eye)
        ):
            if light.component.type != "directional":
                own = list(_lamp_views(light, camera, self._sides["lamp"]))
                if MAX_CASCADES + len(views["lamp"]) + len(own) <= MAX_SHADOW_MAPS:
                    maps[number] = MAX_CASCADES + len(views["lamp"]), len(own)
                    views["lamp"] += own
            elif not views["sun"]:
                views["sun"] = list(_cascades(light, camera, box, near, far, self._sides["sun"]))
                maps[number] = 0, len(views["sun"])
        block = np.zeros((MAX_SHADOW_MAPS, 20), np.float32)
        cut_short = far < _depths(camera, box).max() and far < camera.camera.far
        for kind, first in (("sun", 0), ("lamp", MAX_CASCADES)):
            layers = self._array(kind, len(views[kind]))
            self._device.clamp_depth(kind == "sun")
            for layer, (view, texel) in enumerate(views[kind]):
                layers.begin(layer)
                self.drawn.append((kind, layers.texture, layer))
                frame.draw(CASTERS, view=view, skip_near_plane=kind == "sun")
                sizes = texel, 1 / self._sides[kind], far if cut_short else 1e30, 0
                block[first + layer] = *(TO_TEXTURE @ view.view_projection).T.ravel(), *sizes
        self._block.replace(block.tobytes())
        if frame.geometry.planner.shadow_readers:
            frame.draw_context.shadow_maps = {
                number: self._single_map(frame, light, number, box, near, far)
                for number, light in casting[:MAX_SINGLE_MAPS]
            }
        return maps

    def _single_map(
        self,
        frame: Frame,
        light: LightInstance,
        number: int,
        box: tuple[Vec3, Vec3],
        near: float,
        far: float,
    ) -> ShadowMap:
        """Draw a light's shadows into a single map, as users' programs expect."""
        camera, lamp, side = frame.camera, light.component, self._sides["sun"]
        if sun := lamp.type == "directional":
            [(view, _)] = _cascades(light, camera, box, near, far, side, 1)
        else:
            if lamp.type == "point" or lamp.outer_angle >= MAX_SPOT_ANGLE:
                toward = ((box[0] + box[1]) / 2 - light.position).normalized()
                light = replace(
                    light, direction=toward if lamp.type == "point" else light.direction
                )
                light = replace(light, component=replace(lamp, type="spot", outer_angle=60.0))
            [(view, _)] = _lamp_views(light, camera, side)
        buffers = frame.pool.get("", f"shadow {number}", Target(()), (side, side))
        buffers.bind()
        buffers.clear((), (), 1.0, 0)
        self._device.clamp_depth(sun)
        frame.draw(CASTERS, view=view, skip_near_plane=sun)
        self._device.clamp_depth(False)
        ends = np.linalg.solve(view.projection, np.array([[0.0, 0], [0, 0], [-1, 1], [1, 1]]))
        assert buffers.depth is not None
        return ShadowMap(buffers.depth, TO_MAP @ view.view_projection, *(-ends[2] / ends[3]))

    def _array(self, kind: str, count: int) -> LayeredTarget:
        layers = self._layers.get(kind)
        side = self._sides[kind] if count else 1
        if layers is None or layers.texture.size[2] < count or layers.texture.size[0] < side:
            layers = self._layers[kind] = LayeredTarget(
                self._device, (side, side, max(count, 1)), "depth"
            )
            layers.texture.keep_bound(UNITS[f"fl_{kind}_shadows"], COMPARISON_SAMPLER)
        return layers


def box_corners(box: tuple[Vec3, Vec3]) -> Matrix:
    return np.where(CORNERS, np.array(box[1]), np.array(box[0]))


def frustum_corners(camera: View, depths: tuple[float, float]) -> Matrix:
    """Return the world-space corners of the view frustum between two distances."""
    clipped = camera.projection @ [[0, 0], [0, 0], np.negative(depths), [1, 1]]
    corners = np.c_[CORNERS[:, :2] * 2 - 1, (clipped[2] / clipped[3])[CORNERS[:, 2]], np.ones(8)]
    points = corners @ np.linalg.inv(camera.view_projection).T
    return np.asarray(points[:, :3] / points[:, 3:])


def _depths(camera: View, box: tuple[Vec3, Vec3]) -> Matrix:
    return -transform_points(camera.matrix, box_corners(box))[:, 2]


def _depth_range(camera: View, box: tuple[Vec3, Vec3]) -> tuple[float, float]:
    depths = _depths(camera, box)
    near = max(float(depths.min()), camera.camera.near)
    far = min(float(depths.max()), camera.camera.far, near + max(SHADOW_DISTANCE, 4 * near))
    return near, max(far, near * 1.01)


def _cascades(
    light: LightInstance,
    camera: View,
    box: tuple[Vec3, Vec3],
    near: float,
    far: float,
    side: int,
    most: int = MAX_CASCADES,
) -> Iterator[tuple[View, float]]:
    """Yield each cascade's view and texel size, nearest first."""
    start = max(near, far / 40)
    count = min(max(math.ceil(math.log(far / start, 3)), 1), most)
    count = count if camera.camera.size is None else 1
    ends = [near, *(start * (far / start) ** (n / count) for n in range(1, count + 1))]
    to_light = look_to((0, 0, 0), light.direction, UP)
    bounds = transform_points(to_light, box_corners(box))
    for depths in itertools.pairwise(ends):
        points = transform_points(to_light, frustum_corners(camera, depths))
        low = np.maximum(points.min(axis=0), bounds.min(axis=0))
        high = np.minimum(points.max(axis=0), bounds.max(axis=0))
        # Quantised sizes and texel snapping stop edges from shimmering as the camera moves.
        size = 1.25 ** math.ceil(
            math.log(max((high - low)[:2].max(), far * 1e-4) * (1 + 16 / side), 1.25)
        )
        texel = size / side
        x, y = np.round((low + high)[:2] / 2 / texel) * texel - size / 2
        front, back = -high[2] - size / 16, max(-low[2], -high[2]) + size / 16
        projection = orthographic(x, x + size, y, y + size, front, back)
        view = replace(camera, forward=light.direction, matrix=to_light, projection=projection)
        yield view, texel


def _lamp_views(light: LightInstance, camera: View, side: int) -> Iterator[tuple[View, float]]:
    lamp = light.component
    cone = lamp.type == "spot" and lamp.outer_angle < MAX_SPOT_ANGLE
    slope = max(math.tan(math.radians(lamp.outer_angle if cone else 45)), 1e-3) * (1 + 16 / side)
    far = max(lamp.range, 1e-3)
    projection = perspective(2 * math.degrees(math.atan(slope)), 1, far / 200, far)
    for forward in [light.direction] if cone else CUBE_FACES:
        matrix = look_to(light.position, forward, UP)
        view = replace(
            camera, eye=light.position, forward=forward, matrix=matrix, projection=projection
        )
        yield view, 2 * slope / side
