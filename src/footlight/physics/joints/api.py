"""An entity's `joint`."""

from footlight.api.views import ComponentView
from footlight.physics.joints.link import Link
from footlight.physics.joints.system import Joints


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
