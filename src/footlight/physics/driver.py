"""Carrying into the fixed steps the moves and the forces that scripts give bodies at any time."""

from footlight.core.vectors import Vec3
from footlight.physics.forces import ZERO, ForceAccumulator
from footlight.physics.interpolation import KinematicInterpolation
from footlight.physics.kinematic import KinematicPath
from footlight.physics.poses import PASSIVE, Pose, Poses
from footlight.physics.space import TRIGGER, PhysicsBody
from footlight.scene.runtime import STEP_SECONDS
from footlight.scene.world import World


class BodyDriver:
    def __init__(self, world: World, poses: Poses) -> None:
        self._world, self._poses = world, poses
        self.interpolation = KinematicInterpolation(world)
        self.followers: set[PhysicsBody] = set()
        """The kinematic bodies and triggers that follow their transforms."""
        self.paths: dict[PhysicsBody, KinematicPath] = {}
        """Of the followers that are on their way."""
        self.forces: dict[PhysicsBody, ForceAccumulator] = {}
        self.stepping = False
        """Whether the frame is in its fixed steps."""
        self.frame_seconds = STEP_SECONDS
        """The length of the frame whose scripts ran last."""

    @property
    def seconds(self) -> float:
        """The time step of the running handler: a fixed step, or a frame."""
        return STEP_SECONDS if self.stepping else self.frame_seconds

    def apply_force(self, body: PhysicsBody, force: Vec3, torque: Vec3, point: Vec3 | None) -> None:
        """Push a body for the present step or frame."""
        if self.stepping:
            body.push(force, torque, point, as_impulse=False)
            return
        forces = self.forces.get(body) or self.forces.setdefault(body, ForceAccumulator())
        if point is not None:
            torque += (point - Vec3(*self._world.store.matrix(body.row)[3::4])).cross(force)
        forces.apply(force, torque, central=point is None)

    def set_velocities(self, body: PhysicsBody, linear: Vec3 | None, angular: Vec3 | None) -> None:
        """Set one velocity or both, outside the solver's step."""
        body.set_velocities(linear, angular)
        if body.component.type == "kinematic":
            self.classify(body)

    def classify(self, body: PhysicsBody) -> None:
        """Note whether a body moves its transform, or follows it."""
        mode, component = body.sync_mode, body.component
        self._poses.set_sync_mode(body.index, mode)
        if follows := component.type == "kinematic" and mode == PASSIVE:
            self.interpolation.add(body.row)
        else:
            self.interpolation.discard(body.row)
        if component.enabled and (follows or component.type == "trigger"):
            self.followers.add(body)
        elif body in self.followers:
            self.followers.remove(body)
            self._arrive(body)

    def follow(self, body: PhysicsBody, old: Pose, pose: Pose) -> None:
        """Have a body go where its transform has been put."""
        if (path := self.paths.get(body)) is not None:
            path.aim(pose, in_step=self.stepping)
        elif body not in self.followers:
            body.turn(pose) if old[:3] == pose[:3] else body.place(pose, sweep=False)
        elif body.kind == TRIGGER and old[:3] == pose[:3]:
            body.place(pose, sweep=True)  # It only turns, which is never a teleport.
        else:
            path = self.paths[body] = KinematicPath(body, old)
            path.aim(pose, in_step=self.stepping)

    def remove(self, body: PhysicsBody) -> None:
        self.followers.discard(body)
        self.paths.pop(body, None)
        self.forces.pop(body, None)
        self.interpolation.discard(body.row)

    def end_paths(self) -> None:
        """Put every body where its transform is at once."""
        for body in list(self.paths):
            self._arrive(body)

    def _arrive(self, body: PhysicsBody) -> None:
        if (path := self.paths.pop(body, None)) is not None:
            self._poses.restore(body.index, path.goal)
            body.place(path.goal, sweep=False)

    def end_frame(self, *, paused: bool) -> None:
        """Sample the moves and forces that the last frame's scripts made."""
        if seconds := self.frame_seconds:
            ahead = self._world.runtime.interpolation % 1 * STEP_SECONDS
            for path in self.paths.values():
                if not path.stepped:
                    path.sample(seconds, STEP_SECONDS + ahead)
        for forces in self.forces.values():
            forces.end_frame(0 if paused else seconds)

    def begin_step(self) -> None:
        """Set the kinematic targets and the forces for the coming step."""
        self.interpolation.begin_step()
        for path in list(self.paths.values()):
            if path.stepped and path.sample(STEP_SECONDS, STEP_SECONDS):
                self.interpolation.skip(path.body.row)
            path.advance()
            if path.over:
                del self.paths[path.body]
        for body, forces in list(self.forces.items()):
            if forces.over or body.component.type not in ("dynamic", "character"):
                del self.forces[body]
            else:
                central, eccentric, torque = forces.take()
                body.push(central, torque, None, as_impulse=False)
                if eccentric:
                    origin = Vec3(*self._poses.pose(body.index)[:3])
                    body.push(eccentric, ZERO, origin, as_impulse=False)
