"""The motion and the contacts of a system's bodies, to and from a saved game."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from footlight.core.data import EntityRef
from footlight.core.vectors import Vec3
from footlight.physics.forces import ForceAccumulator
from footlight.physics.kinematic import KinematicPath
from footlight.physics.poses import PASSIVE
from footlight.physics.space import PhysicsBody
from footlight.physics.state import BodyState, SavedPose

if TYPE_CHECKING:
    from footlight.physics.system import PhysicsSystem

_FIXED = "static", "trigger"


def save_bodies(system: "PhysicsSystem") -> dict[int, BodyState]:
    return {
        body.row: _state_of(system, body)
        for body in system.bodies
        if body.touching or body.component.type not in _FIXED
    }


def _state_of(system: "PhysicsSystem", body: PhysicsBody) -> BodyState:
    driver = system.driver
    path, forces = driver.paths.get(body), driver.forces.get(body) or ForceAccumulator()
    pose = system.poses.pose(body.index) if body.sync_mode > PASSIVE else None
    goal, velocities = driver.interpolation.true_pose(body.row), (Vec3(), Vec3())
    if pose is not None:
        velocities = body.linear_velocity(), body.angular_velocity()
    elif path is not None and body.component.type == "kinematic":
        pose = path.at
    return system.state(
        pose=SavedPose.of(pose) if pose else None,
        heading_for=SavedPose.of(goal) if goal else None,
        behind=path.lag(0 if goal else driver.seconds) if path else 0.0,
        velocity=velocities[0],
        angular_velocity=velocities[1],
        forces=forces.applied if any(forces.applied) else (),
        touching=tuple(EntityRef(system.world.ids[other.row]) for other in body.touching),
        gait=body.save_character(),
    )


def load_bodies(system: "PhysicsSystem", states: Mapping[int, BodyState]) -> None:
    system.sync()
    system.driver.forces.clear()
    system.driver.end_paths()
    loaded = [(body, states[body.row]) for body in system.bodies if body.row in states]
    for body, state in loaded:
        _load_motion(system, body, state)
    system.poses.show()
    system.sync()
    # Restoring a parent moves its children's transforms, which must not count as motion.
    system.driver.end_paths()
    for body, state in loaded:
        _load_progress(system, body, state)


def _load_motion(system: "PhysicsSystem", body: PhysicsBody, state: BodyState) -> None:
    if body.component.type not in _FIXED:
        system.driver.set_velocities(body, state.velocity, state.angular_velocity)
    if state.heading_for is not None:
        system.poses.move(body.index, state.heading_for.numbers)
    if state.pose is not None and body.sync_mode > PASSIVE:
        system.poses.restore(body.index, state.pose.numbers)
        body.place(state.pose.numbers, sweep=False)


def _load_progress(system: "PhysicsSystem", body: PhysicsBody, state: BodyState) -> None:
    driver = system.driver
    if state.pose is not None and body.component.type == "kinematic" and body in driver.followers:
        path = driver.paths[body] = KinematicPath(body, state.pose.numbers)
        body.place(path.at, sweep=False)
        path.resume(system.poses.pose(body.index), state.behind)
    if state.gait is not None:
        body.load_character(state.gait)
    if len(state.forces) == len(ForceAccumulator().applied):
        driver.forces[body] = ForceAccumulator(state.forces)
    for reference in state.touching:
        other = system.find(system.world.rows.get(reference.id, 0))
        if other is not None and other is not body:
            system.contacts.restore(body, other)
