"""Shadow maps for surfaces: cascades fitted to what is in view for the sun, and lamps' own."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from footlight.assets.material import SHADOW
from footlight.assets.pipeline import Target
from footlight.core.matrices import Matrix, looking, orthographic, perspective, transform_points
from footlight.core.state import Sampler
from footlight.core.vectors import Vec3
from footlight.gpu.buffers import Buffer
from footlight.gpu.device import Device
from footlight.gpu.textures import GpuTexture, Layers
from footlight.render.lights import PlacedLight
from footlight.render.scope import ShadowMap
from footlight.render.selection import Selection
from footlight.render.sources import BLOCKS, MAX_CASCADES, MAX_SHADOW_MAPS, UNITS
from footlight.scene.view import View

if TYPE_CHECKING:
    from footlight.render.frame import Frame

SHADOW_DISTANCE = 120.0
"""Past the nearest thing in view; further still where that is itself far away."""
CASTERS = Selection(SHADOW, state=(("depth_bias", (-2.0, -1.0)),), casters=True)
COMPARING = Sampler(wrap=("clamp", "clamp", "clamp"), mipmap=None, compare="less_equal")
TO_TEXTURE = np.array([[0.5, 0, 0, 0.5], [0, 0.5, 0, 0.5], [0, 0, 0.5, 0.5], [0, 0, 0, 1]])
TO_MAP = np.vstack([TO_TEXTURE[:2], np.eye(4)[2:]])
MAX_SINGLE_MAPS = 4
WIDEST_CONE = 75.0
CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T
CUBE_FACES = [Vec3(*axis * sign) for axis in np.eye(3) for sign in (1, -1)]
UP = (0.0, 1.0, 0.0)


class Shadows:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._sides = {
            "sun": 1024 if device.software else 2048,
            "lamp": 512 if device.software else 1024,
        }
        self._layers: dict[str, Layers] = {}
        self.drawn: list[tuple[str, GpuTexture, int]] = []
        """The last maps: a kind, an array texture and a layer each."""
        self._block = Buffer(device)
        self._block.serve_block(BLOCKS["Shadows"])

    # A scene too large for floats gets maps that hold nothing.
    @np.errstate(all="ignore")
    def draw(self, frame: "Frame") -> dict[int, tuple[int, int]]:
        """Draw the maps; return each shadowed light's first map and count, by its number."""
        camera, self.drawn = frame.scope.camera, []
        casting = [
            pair
            for pair in enumerate(frame.scope.lighting.lights)
            if pair[1].component.casts_shadows
        ]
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
                frame.draw(CASTERS, view=view, open_near=kind == "sun")
                sizes = texel, 1 / self._sides[kind], far if cut_short else 1e30, 0
                block[first + layer] = *(TO_TEXTURE @ view.view_projection).ravel(), *sizes
        self._block.replace(block.tobytes())
        if frame.renderer.drawables(frame.world).shadow_readers:
            frame.scope.shadow_maps = {
                number: self._single_map(frame, light, number, box, near, far)
                for number, light in casting[:MAX_SINGLE_MAPS]
            }
        return maps

    def _single_map(
        self,
        frame: "Frame",
        light: PlacedLight,
        number: int,
        box: tuple[Vec3, Vec3],
        near: float,
        far: float,
    ) -> ShadowMap:
        """Draw one map for all that a light reaches in view, as users' programs expect."""
        camera, lamp, side = frame.camera, light.component, self._sides["sun"]
        if sun := lamp.type == "directional":
            [(view, _)] = _cascades(light, camera, box, near, far, side, 1)
        else:
            if lamp.type == "point" or lamp.outer_angle >= WIDEST_CONE:
                toward = ((box[0] + box[1]) / 2 - light.position).normalized()
                light = replace(
                    light, direction=toward if lamp.type == "point" else light.direction
                )
                light = replace(light, component=replace(lamp, type="spot", outer_angle=60.0))
            [(view, _)] = _lamp_views(light, camera, side)
        buffers = frame.renderer.targets.get("", f"shadow {number}", Target(()), (side, side))
        buffers.bind()
        buffers.clear((), (), 1.0, 0)
        self._device.clamp_depth(sun)
        frame.draw(CASTERS, view=view, open_near=sun)
        self._device.clamp_depth(False)
        ends = np.linalg.solve(view.projection, np.array([[0.0, 0], [0, 0], [-1, 1], [1, 1]]))
        assert buffers.depth is not None
        return ShadowMap(buffers.depth, TO_MAP @ view.view_projection, *(-ends[2] / ends[3]))

    def _array(self, kind: str, count: int) -> Layers:
        layers = self._layers.get(kind)
        side = self._sides[kind] if count else 1
        if layers is None or layers.texture.size[2] < count or layers.texture.size[0] < side:
            layers = self._layers[kind] = Layers(self._device, (side, side, max(count, 1)), "depth")
            layers.texture.serve(UNITS[f"fl_{kind}_shadows"], COMPARING)
        return layers


def _corners(box: tuple[Vec3, Vec3]) -> Matrix:
    return np.where(CORNERS, np.array(box[1]), np.array(box[0]))


def _depths(camera: View, box: tuple[Vec3, Vec3]) -> Matrix:
    return -transform_points(camera.matrix, _corners(box))[:, 2]


def _depth_range(camera: View, box: tuple[Vec3, Vec3]) -> tuple[float, float]:
    depths = _depths(camera, box)
    near = max(float(depths.min()), camera.camera.near)
    far = min(float(depths.max()), camera.camera.far, near + max(SHADOW_DISTANCE, 4 * near))
    return near, max(far, near * 1.01)


def _cascades(
    light: PlacedLight,
    camera: View,
    box: tuple[Vec3, Vec3],
    near: float,
    far: float,
    side: int,
    most: int = MAX_CASCADES,
) -> Iterator[tuple[View, float]]:
    """Yield a view and its texel size for each slice of the camera's view, the nearest first."""
    start = max(near, far / 40)
    count = min(max(math.ceil(math.log(far / start, 3)), 1), most)
    count = count if camera.camera.size is None else 1
    ends = [near, *(start * (far / start) ** (n / count) for n in range(1, count + 1))]
    to_light = looking((0, 0, 0), light.direction, UP)
    seen = transform_points(to_light, _corners(box))
    from_clip = to_light @ np.linalg.inv(camera.view_projection)
    for slice_depths in itertools.pairwise(ends):
        clipped = camera.projection @ [[0, 0], [0, 0], np.negative(slice_depths), [1, 1]]
        depths = (clipped[2] / clipped[3])[CORNERS[:, 2]]
        points = np.column_stack([CORNERS[:, :2] * 2 - 1, depths, np.ones(8)]) @ from_clip.T
        points = points[:, :3] / points[:, 3:]
        low = np.maximum(points.min(axis=0), seen.min(axis=0))
        high = np.minimum(points.max(axis=0), seen.max(axis=0))
        # Sizes in coarse steps and places in whole texels keep edges still as the camera moves.
        size = 1.25 ** math.ceil(
            math.log(max((high - low)[:2].max(), far * 1e-4) * (1 + 16 / side), 1.25)
        )
        texel = size / side
        x, y = np.round((low + high)[:2] / 2 / texel) * texel - size / 2
        front, back = -high[2] - size / 16, max(-low[2], -high[2]) + size / 16
        projection = orthographic(x, x + size, y, y + size, front, back)
        yield (
            replace(camera, forward=light.direction, matrix=to_light, projection=projection),
            texel,
        )


def _lamp_views(light: PlacedLight, camera: View, side: int) -> Iterator[tuple[View, float]]:
    lamp = light.component
    cone = lamp.type == "spot" and lamp.outer_angle < WIDEST_CONE
    slope = max(math.tan(math.radians(lamp.outer_angle if cone else 45)), 1e-3) * (1 + 16 / side)
    reach = max(lamp.range, 1e-3)
    projection = perspective(2 * math.degrees(math.atan(slope)), 1, reach / 200, reach)
    for forward in [light.direction] if cone else CUBE_FACES:
        matrix = looking(light.position, forward, UP)
        view = replace(
            camera, eye=light.position, forward=forward, matrix=matrix, projection=projection
        )
        yield view, 2 * slope / side
