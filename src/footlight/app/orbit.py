"""Orbit and fly controls for viewing a scene."""

import math
from dataclasses import replace

from footlight.core.vectors import Quat, Vec3
from footlight.scene.input import Input
from footlight.scene.view import View

DEGREES_PER_PIXEL = 0.3


class OrbitController:
    """Drag to turn, drag with another button to pan, scroll to zoom, WASD with Q and E to move.

    It turns about the camera's target, or on the spot where there is none.
    """

    def __init__(self, start: View, reach: float) -> None:
        self._start, self._reach = start, reach
        self._eye, self._forward = start.eye, start.forward
        target = start.camera.target
        self._distance = 0.0 if target is None else start.eye.distance(target)

    def update(self, input: Input, seconds: float) -> None:
        pivot = self._eye + self._forward * self._distance
        scale = self._distance or self._reach / 4
        across, down = input.mouse_motion
        if input.down("mouse_left"):
            x, y, z = self._forward
            pitch = math.degrees(math.atan2(y, math.hypot(x, z))) - down * DEGREES_PER_PIXEL
            yaw = math.degrees(math.atan2(-x, -z)) - across * DEGREES_PER_PIXEL
            self._forward = Quat.from_euler(min(max(pitch, -89), 89), yaw) * Vec3(0, 0, -1)
        turned = Quat.facing(self._forward)
        if input.down("mouse_right") or input.down("mouse_middle"):
            pivot += turned * Vec3(-across, down, 0) * (scale / 800)
        right, ahead = input.vector("move")
        motion = turned * Vec3(right, 0, -ahead) + Vec3(0, input.down("e") - input.down("q"), 0)
        pivot += motion * (scale * seconds * (2 if input.down("run") else 0.5))
        if self._distance:
            self._distance *= 0.88 ** min(max(input.mouse_scroll.y, -20), 20)
        else:
            pivot += self._forward * (input.mouse_scroll.y * scale / 10)
        self._eye = pivot - self._forward * self._distance

    def view(self, size: tuple[int, int]) -> View:
        camera = self._start.camera
        if self._distance:
            near, far = min(camera.near, self._distance / 100), max(camera.far, self._distance * 4)
            camera = replace(camera, near=near, far=far)
        return View.look_to(camera, self._eye, self._forward, size)
