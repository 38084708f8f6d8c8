"""The editor's orbit camera, which is not an entity of the scene."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from footlight.core.vectors import Numbers, Quat, Vec3
from footlight.scene.components import DEFAULT_LAYER, CameraComponent
from footlight.scene.view import View, framing_distance

DEGREES_PER_PIXEL = 0.3
FOV = 50.0
HEIGHT_PER_DISTANCE = 2 * math.tan(math.radians(FOV) / 2)
ORTHOGRAPHIC_RANGE = 500.0
"""The least that an orthographic view sees before and behind its pivot."""
PARALLEL = 1 - 1e-9
"""The least cosine between two directions that count as one."""
SIDES = {
    "Front": (0, 0),
    "Back": (0, 180),
    "Right": (0, 90),
    "Left": (0, -90),
    "Top": (-90, 0),
    "Bottom": (90, 0),
}
"""The pitch and yaw from which each is seen."""


@dataclass
class ViewportCamera:
    """Looks at `pivot` from `distance`, which also sets how fast it pans and flies."""

    pivot: Vec3 = Vec3(0, 0.5, 0)
    distance: float = 10.0
    yaw: float = 30.0
    pitch: float = -25.0
    flat: bool = False
    """The 2D view: orthographic and along -Z. It pans where it would turn."""
    projection: Literal["perspective", "orthographic", "until turned"] = "perspective"
    """The last is orthographic until the camera turns, as after `view_side`."""

    @property
    def orthographic(self) -> bool:
        return self.flat or self.projection != "perspective"

    @property
    def side(self) -> str:
        """Which of `SIDES` it looks at, or nothing."""
        return next(
            (side for side in SIDES if side_direction(side).dot(self.forward) < -PARALLEL), ""
        )

    @property
    def rotation(self) -> Quat:
        return Quat() if self.flat else Quat.from_euler(self.pitch, self.yaw)

    @property
    def forward(self) -> Vec3:
        return self.rotation * Vec3(0, 0, -1)

    @property
    def position(self) -> Vec3:
        return self.pivot - self.forward * self.distance

    def view_side(self, side: str) -> None:
        """Look along an axis at one of `SIDES`, orthographically."""
        self.flat, (self.pitch, self.yaw) = False, SIDES[side]
        if self.projection == "perspective":
            self.projection = "until turned"

    def view_opposite(self) -> None:
        if self.side in ("Top", "Bottom"):
            self.pitch = -self.pitch
        elif not self.flat:
            self.pitch, self.yaw = -self.pitch, self.yaw + 180

    def switch_projection(self) -> None:
        self.projection = "perspective" if self.orthographic else "orthographic"
        self.flat = False

    def orbit(self, across: float, down: float) -> None:
        """Turn about the pivot, by a drag of so many pixels."""
        self.turn(-across * DEGREES_PER_PIXEL, -down * DEGREES_PER_PIXEL)

    def turn(self, yaw: float, pitch: float) -> None:
        """Turn about the pivot, by degrees."""
        if (yaw or pitch) and not self.flat:
            self.yaw, self.pitch = self.yaw + yaw, min(max(self.pitch + pitch, -90), 90)
            if self.projection == "until turned":
                self.projection = "perspective"

    def look(self, across: float, down: float) -> None:
        """Turn on the spot."""
        position = self.position
        self.orbit(across, down)
        self.pivot = position + self.forward * self.distance

    def look_from(self, eye: Vec3, forward: Vec3) -> None:
        """Look from a point along a unit direction, in perspective unless it is the 2D view."""
        if not self.flat:
            self.projection = "perspective"
            self.pitch = math.degrees(math.atan2(forward.y, math.hypot(forward.x, forward.z)))
            self.yaw = math.degrees(math.atan2(0 - forward.x, 0 - forward.z))
        self.pivot = eye.replace(z=0) if self.flat else eye + forward * self.distance

    def pan(self, across: float, down: float, height: float) -> None:
        """Slide so that what is at the pivot's depth follows the mouse."""
        per_pixel = self.distance * HEIGHT_PER_DISTANCE / height
        self.pivot += self.rotation * Vec3(-across, down, 0) * per_pixel

    def fly(self, right: float, up: float, ahead: float) -> None:
        speed = max(self.distance, 2.0)
        self.pivot += (self.rotation * Vec3(right, 0, -ahead) + Vec3(0, up, 0)) * speed

    def zoom(self, notches: float, towards: Numbers = (0, 0)) -> None:
        """If orthographic, keep a point still: so many heights right of and below the middle."""
        before = self.distance
        self.distance = min(max(before * 0.87 ** min(max(notches, -20), 20), 0.01), 1e6)
        if self.orthographic:
            across, down = (part * (1 - before / self.distance) for part in towards)
            self.pan(across, down, 1)

    def frame(self, low: Vec3, high: Vec3, aspect: float) -> None:
        """Show a whole box, keeping the view direction."""
        self.pivot = (low + high) / 2
        self.distance = framing_distance(high - low, self.forward, FOV, aspect) * 1.1

    def match(self, view: View) -> None:
        """Show what a game's 2D camera does, with a margin."""
        self.flat, self.pivot = True, view.eye.replace(z=0)
        self.distance = (view.camera.size or 1) * 1.25 / HEIGHT_PER_DISTANCE

    def view(
        self,
        size: tuple[int, int],
        like: CameraComponent | None = None,
        layers: tuple[str, ...] = (DEFAULT_LAYER,),
    ) -> View:
        """Return what it sees of `layers`, through a camera's pipeline and effects."""
        near, far, eye = self.distance / 100, max(self.distance * 100, 500), self.position
        camera = replace(like or CameraComponent(), fov=FOV, near=near, far=far, size=None)
        camera = replace(camera, layers=layers, target=self.pivot)
        if self.orthographic:
            # From far back, so that zooming in cuts nothing away.
            reach = max(ORTHOGRAPHIC_RANGE, 0 if self.flat else 4 * self.distance)
            height, eye = self.distance * HEIGHT_PER_DISTANCE, self.pivot - self.forward * reach
            camera = replace(camera, size=height, near=0.1, far=2 * reach)
        if self.flat and camera.tone_map == "default":
            camera = replace(camera, tone_map="none")
        view = View.look_to(camera, eye, self.forward, size, self.rotation * Vec3(0, 1, 0))
        return replace(view, flat=self.flat)


def side_direction(side: str) -> Vec3:
    """Return the axis that points from the pivot to the eye."""
    return Quat.from_euler(*SIDES[side]) * Vec3(0, 0, 1)


def facing_axis(view: View) -> int | None:
    """Return the axis of the world along which an orthographic view looks, if there is one."""
    along = (axis for axis, part in enumerate(view.forward) if abs(part) > PARALLEL)
    return None if view.camera.size is None else next(along, None)
