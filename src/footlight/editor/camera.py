"""The editor's orbit camera, which is not an entity of the scene."""

import math
from dataclasses import dataclass, replace

from footlight.core.vectors import Quat, Vec3
from footlight.scene.components import DEFAULT_LAYER, CameraComponent
from footlight.scene.view import View, framing_distance

DEGREES_PER_PIXEL = 0.3
FOV = 50.0
HEIGHT_PER_DISTANCE = 2 * math.tan(math.radians(FOV) / 2)
FLAT_RANGE = 500.0
"""How far the 2D view sees before and behind its pivot."""


@dataclass
class ViewportCamera:
    """Looks at `pivot` from `distance`, which also sets how fast it pans and flies."""

    pivot: Vec3 = Vec3(0, 0.5, 0)
    distance: float = 10.0
    yaw: float = 30.0
    pitch: float = -25.0
    flat: bool = False
    """The 2D view: orthographic and along -Z. It pans where it would turn."""

    @property
    def rotation(self) -> Quat:
        return Quat() if self.flat else Quat.from_euler(self.pitch, self.yaw)

    @property
    def forward(self) -> Vec3:
        return self.rotation * Vec3(0, 0, -1)

    @property
    def position(self) -> Vec3:
        return self.pivot - self.forward * (FLAT_RANGE if self.flat else self.distance)

    def orbit(self, across: float, down: float) -> None:
        self.yaw -= across * DEGREES_PER_PIXEL
        self.pitch = min(max(self.pitch - down * DEGREES_PER_PIXEL, -89.9), 89.9)

    def look(self, across: float, down: float) -> None:
        """Turn on the spot."""
        position = self.position
        self.orbit(across, down)
        self.pivot = position + self.forward * self.distance

    def pan(self, across: float, down: float, height: float) -> None:
        """Slide so that what is at the pivot's depth follows the mouse."""
        per_pixel = self.distance * HEIGHT_PER_DISTANCE / height
        self.pivot += self.rotation * Vec3(-across, down, 0) * per_pixel

    def fly(self, right: float, up: float, ahead: float) -> None:
        speed = max(self.distance, 2.0)
        self.pivot += (self.rotation * Vec3(right, 0, -ahead) + Vec3(0, up, 0)) * speed

    def zoom(self, notches: float) -> None:
        self.distance = min(max(self.distance * 0.87 ** min(max(notches, -20), 20), 0.01), 1e6)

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
        near, far = self.distance / 100, max(self.distance * 100, 500)
        camera = replace(like or CameraComponent(), fov=FOV, near=near, far=far, size=None)
        camera = replace(camera, layers=layers, target=self.pivot)
        if self.flat:
            height = self.distance * HEIGHT_PER_DISTANCE
            curve = "none" if camera.tone_map == "default" else camera.tone_map
            camera = replace(camera, size=height, near=0.1, far=2 * FLAT_RANGE, tone_map=curve)
        return replace(View.look_to(camera, self.position, self.forward, size), flat=self.flat)
