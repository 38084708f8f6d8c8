"""An entity's `joint`, and its gizmo."""

import numpy as np

from footlight.api.entity import EntityHandle, stored
from footlight.api.gizmos import Gizmos
from footlight.api.views import ComponentView
from footlight.core.diagnostics import ContentError
from footlight.core.vectors import Quat, Vec3
from footlight.physics.joints.component import ANGULAR, DISTANCE, Joint
from footlight.physics.joints.ends import X, find_ends, frames_in_world
from footlight.physics.joints.link import Link
from footlight.physics.joints.system import Joints
from footlight.scene.world import ROOT

GIZMO_SIZE = 0.4


class JointHandle(ComponentView):
    """An entity's `joint`. The component's fields are attributes of it too."""

    __slots__ = ()

    @property
    def position(self) -> float:
        """Its angle in degrees, a slider's offset, or the length of a spring or rope."""
        return link.position / link.unit if (link := self._link) else 0.0

    @property
    def force(self) -> float:
        """What it bore in the last step; see `break_force`."""
        return self._loads[0]

    @property
    def torque(self) -> float:
        """What it bore in the last step; see `break_torque`."""
        return self._loads[1]

    def reset(self) -> None:
        """Make it anew from where its bodies are, as after moving a door that hangs on nothing."""
        if self._link:
            self._world.system(Joints).reset(self._row)

    @property
    def _link(self) -> Link | None:
        running = self._component and self._row and Joints in self._world.systems
        return self._world.system(Joints).link(self._row) if running else None

    @property
    def _loads(self) -> tuple[float, float]:
        if not ((link := self._link) and link.constraint):
            return 0.0, 0.0
        link.constraint.bodies[0].system.require_idle()
        return link.constraint.loads()


def draw_joint(entity: EntityHandle, view: ComponentView, gizmos: Gizmos) -> None:
    world, row, joint = entity.scene.world, entity.scene.row_of(entity), stored(entity, Joint)
    assert joint is not None
    try:
        *_, other, planar = find_ends(world, row, joint)
    except ContentError:
        other, planar = ROOT, False
    frames = frames_in_world(world, row, joint, other, planar=planar)
    at, axis = frames.own.position, frames.own.orientation * X
    gizmos.sphere(at, GIZMO_SIZE / 4)
    if joint.type in DISTANCE or joint.other_anchor is not None:
        gizmos.line(at, frames.other.position)
    elif other:
        gizmos.line(at, world.matrix(other)[:3, 3].tolist())
    if joint.type == "slider":
        gizmos.line(*(at + axis * end for end in joint.limits or (-1, 1)))
    elif joint.type in ANGULAR:
        gizmos.line(at - axis * GIZMO_SIZE, at + axis * GIZMO_SIZE)
        arm = Vec3(*world.matrix(row)[:3, 3]) - at
        arm = (arm - axis * arm.dot(axis)).normalized() or frames.own.orientation * Vec3(0, 1, 0)
        low, high = np.clip(joint.limits or (-180, 180), -360, 360)
        angles = np.linspace(low, high, 33).tolist()
        gizmos.line(at, *(at + Quat.about(axis, angle) * arm * GIZMO_SIZE for angle in angles), at)
