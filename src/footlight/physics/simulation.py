"""The systems that run bodies. They load their library when the first body appears."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from itertools import permutations
from typing import Any, ClassVar

from footlight.assets.library import Library
from footlight.core.data import EntityRef
from footlight.core.events import Event
from footlight.core.vectors import Vec3
from footlight.physics.components import Body, Body2D, Physical
from footlight.physics.fitting import Fitter
from footlight.physics.forces import Thrust
from footlight.physics.kinematic import Path
from footlight.physics.layers import Layers
from footlight.physics.poses import GLIDES, STILL, Poses
from footlight.physics.space import Actor, Approach, Space
from footlight.physics.state import Body2DState, BodyState, Pose
from footlight.scene.components import MeshComponent
from footlight.scene.renderables import Renderable
from footlight.scene.runtime import STEP_SECONDS
from footlight.scene.world import System, World


class Simulation(System):
    """Keeps a space in step with one kind of body component and with the transforms."""

    component: ClassVar[type[Physical]]
    state: ClassVar[type[BodyState]]

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self.met: Event[[int, int, bool, bool]] = Event()
        """Called with two rows, whether they began or ceased to touch, and whether as a trigger."""
        self.pressing: Event[[Approach]] = Event()
        """Called inside a step, when bodies can be read but not pushed or asked about."""
        self.struck: Event[[Approach]] = Event()
        """Called after a step for each pair that came to touch in it."""
        self.persisted: Event[[int, int, bool]] = Event()
        """Called after a step for each pair that touched before it too; see `met`."""
        self.stirred: Event[[int, bool]] = Event()
        """Called with a row, and whether it has woken or fallen asleep."""
        self.solving = False
        self._table = world.table(self.component)
        self._space: Space | None = None
        self._actors: list[Actor] = []
        self._by_row: dict[int, Actor] = {}
        self._poses = Poses(world)
        self._fitter = Fitter(world, self._table.rows)
        self._pending = dict.fromkeys(self._table.rows)
        self._renderables: set[int] = set()
        self.layers = Layers(library.report)
        self._paths: dict[Actor, Path] = {}
        self._followers: set[Actor] = set()
        """The bodies that travel where their transforms go."""
        self._thrusts: dict[Actor, Thrust] = {}
        self._frame_seconds = STEP_SECONDS
        """The length of the frame whose scripts ran last."""
        self._loaded: dict[tuple[Actor, Actor], None] = {}
        """Pairs that touched in a saved game, which the first step has yet to confirm."""
        self._parted: list[tuple[Actor, Actor]] = []
        self._strikes: list[Approach] = []
        self._awake: dict[Actor, None] = {}
        self._late: list[int] = []
        """Rows whose component changed inside a step."""
        self._stepping = self._interpolated = False
        self._hooks: list[tuple[Event[Any], Any]] = [
            (self._table.changed, self._changed),
            (world.table(MeshComponent).changed, self._mesh_changed),
            (world.renderables.changed, self._renderable_changed),
            (world.destroying, self._doomed),
        ]
        for event, callback in self._hooks:
            event.add(callback)

    def open(self) -> Space:
        raise NotImplementedError

    def actor(self, row: int) -> Actor:
        """Return the entity's body, as its component and transform stood when it was last due."""
        if row in self._pending or row not in self._by_row:
            self.settle()
        return self._by_row[row]

    def space(self) -> Space | None:
        """Return the space, ready to be asked, or None if there has never been a body."""
        self.settle()
        return self._space

    @property
    def seconds(self) -> float:
        """The time that the running handler stands for: a step, or a frame."""
        return STEP_SECONDS if self._stepping else self._frame_seconds

    def apply_force(self, actor: Actor, force: Vec3, torque: Vec3, point: Vec3 | None) -> None:
        """Push a body for the present step or frame."""
        if self._stepping:
            actor.push(force, torque, point, sudden=False)
            return
        thrust = self._thrusts.get(actor) or self._thrusts.setdefault(actor, Thrust())
        if point is not None:
            torque += (point - Vec3(*self.world.store.matrix(actor.row)[3::4])).cross(force)
        thrust.apply(force, torque, central=point is None)

    def before_steps(self) -> None:
        if self._interpolated:
            self._end_interpolation()
        if self._actors:
            self._poses.begin_frame()
            self._end_frame(self._frame_seconds)
        self._stepping = True

    def _end_interpolation(self) -> None:
        self.settle()
        self._poses.end_glide()
        self._poses.show()
        self._interpolated = False

    def _end_frame(self, seconds: float) -> None:
        """Take up the moves and forces of the last frame's scripts."""
        if self._followers:
            self.settle()
        if seconds:
            unstepped = self.world.runtime.between % 1 * STEP_SECONDS
            for path in self._paths.values():
                if not path.stepped:
                    path.sample(seconds, STEP_SECONDS + unstepped)
        for thrust in self._thrusts.values():
            thrust.end_frame(0 if self.paused else seconds)

    def _drive(self) -> None:
        """Give the space what moves and pushes its bodies in the coming step."""
        for actor, path in list(self._paths.items()):
            if path.stepped and path.sample(STEP_SECONDS, STEP_SECONDS):
                self._poses.skip_glide(actor.index)
            path.advance()
            if path.over:
                del self._paths[actor]
        for actor, thrust in list(self._thrusts.items()):
            if thrust.over or actor.body.type not in ("dynamic", "character"):
                del self._thrusts[actor]
            else:
                central, eccentric, torque = thrust.take()
                actor.push(central, torque, None, sudden=False)
                if eccentric:
                    origin = Vec3(*self._poses.current[actor.index, :3])
                    actor.push(eccentric, Vec3(), origin, sudden=False)

    def fixed_update(self, dt: float) -> None:
        if not (self._actors or self._pending) or self.paused:
            return
        space, poses = self.space(), self._poses
        assert space is not None
        poses.begin_step()
        self._drive()
        before = self._pairs() if self.persisted else {}
        if (judged := bool(self.pressing or self.struck)) != (space.judge is not None):
            space.consult(self._judge if judged else None)
        if (self._step_judged if judged else self._step)(space, dt):
            poses.show()
        meetings = list(space.meetings())
        for path in self._paths.values():
            meetings = path.without_repeats(meetings)
        parted, self._parted = [*self._parted, *self._unconfirmed(meetings)], []
        for first, second, began in [*((a, b, False) for a, b in parted), *meetings]:
            self._meet(first, second, began)
        for actor, name, value in space.happenings():
            if self._by_row.get(actor.row) is actor:
                self.world.emit(actor.row, name, value)
        if before or self._strikes or self.stirred:
            with self.world.deferring_destruction():
                self._tell_onlookers(space, before)

    def _unconfirmed(self, meetings: list[tuple[Actor, Actor, bool]]) -> list[tuple[Actor, Actor]]:
        """Return the pairs of a saved game that the new space does not find touching."""
        if not self._loaded:
            return []
        loaded, self._loaded = self._loaded, {}
        found = {frozenset((first, second)) for first, second, began in meetings if began}
        return [pair for pair in loaded if frozenset(pair) not in found]

    def _step(self, space: Space, dt: float) -> bool:
        return space.step(dt, self.world.environment.gravity, self._actors, self._poses.current)

    def _step_judged(self, space: Space, dt: float) -> bool:
        """Step, putting off what handlers do to entities and components until that is over."""
        with self.world.deferring_destruction():
            self.solving = True
            try:
                moved = self._step(space, dt)
            finally:
                self.solving = False
            while self._late:
                self._changed(self._late.pop())
            self.settle()
        return moved

    def _judge(self, approach: Approach) -> None:
        self.pressing(approach)
        new = self._by_row[approach.second] not in self._by_row[approach.first].touching
        if new and approach.allowed and self.struck:
            self._strikes.append(approach)

    def _pairs(self) -> dict[tuple[Actor, Actor], bool]:
        touching = ((a, b, trigger) for a in self._actors for b, trigger in a.touching.items())
        return {(a, b): trigger for a, b, trigger in touching if a.row < b.row}

    def _tell_onlookers(self, space: Space, before: dict[tuple[Actor, Actor], bool]) -> None:
        strikes, self._strikes = self._strikes, []
        for strike in strikes:
            first, second = map(self._by_row.get, (strike.first, strike.second))
            if first and second in first.touching:
                self.struck(strike)
        for (one, other), trigger in before.items():
            if other in one.touching:
                self.persisted(one.row, other.row, trigger)
        if self.stirred:
            was, self._awake = self._awake, dict.fromkeys(space.awake())
            for actor in was | self._awake:
                changed = (actor in was) != (actor in self._awake)
                if changed and self._by_row.get(actor.row) is actor:
                    self.stirred(actor.row, actor not in was)

    def after_steps(self) -> None:
        interpolating = self._actors and self.world.runtime.between != 1 and not self.paused
        if interpolating or self._followers:
            self.settle()
        self._stepping, self._frame_seconds = False, self.world.runtime.dt
        if interpolating:
            self._poses.glide(self.world.runtime.between)
            self._poses.show(self.world.runtime.between)
            self._interpolated = True

    def save_state(self) -> Mapping[int, BodyState]:
        if not self.solving and (self._actors or self._pending):
            self.settle()
        states = ((actor.row, self._state_of(actor)) for actor in self._actors)
        return {
            row: state
            for row, state in states
            if state.touching or self._by_row[row].body.type not in ("static", "trigger")
        }

    def _state_of(self, actor: Actor) -> BodyState:
        path, thrust = self._paths.get(actor), self._thrusts.get(actor) or Thrust()
        pose = self._poses.current[actor.index].tolist() if actor.freedom > STILL else None
        goal, velocities = self._poses.true_pose(actor.index), (Vec3(), Vec3())
        if pose is not None:
            velocities = actor.velocities()
        elif path is not None and actor.body.type == "kinematic":
            pose = path.at
        return self.state(
            pose=Pose.of(pose) if pose else None,
            heading_for=Pose.of(goal) if goal else None,
            behind=path.lag(0 if goal else self.seconds) if path else 0.0,
            velocity=velocities[0],
            angular_velocity=velocities[1],
            forces=thrust.applied if any(thrust.applied) else (),
            touching=tuple(EntityRef(self.world.ids[other.row]) for other in actor.touching),
            gait=actor.save_gait(),
        )

    def load_state(self, states: Mapping[int, BodyState]) -> None:
        if not (self._actors or self._pending):
            return
        self.settle()
        self._thrusts.clear()
        for actor in list(self._paths):
            self._drop_path(actor)
        loaded = [(actor, states[actor.row]) for actor in self._actors if actor.row in states]
        for actor, state in loaded:
            self._load_motion(actor, state)
        self._poses.show()
        self.settle()
        # What that did to bodies under others is no motion.
        for actor in list(self._paths):
            self._drop_path(actor)
        for actor, state in loaded:
            self._load_progress(actor, state)

    def _load_motion(self, actor: Actor, state: BodyState) -> None:
        if actor.body.type not in ("static", "trigger"):
            self.set_velocities(actor, state.velocity, state.angular_velocity)
        if state.heading_for is not None:
            self._poses.move(actor.index, state.heading_for.numbers)
        if state.pose is not None and actor.freedom > STILL:
            self._poses.restore(actor.index, state.pose.numbers)
            actor.place(state.pose.numbers, sweep=False)

    def _load_progress(self, actor: Actor, state: BodyState) -> None:
        if state.pose is not None and actor.body.type == "kinematic" and actor in self._followers:
            path = self._paths[actor] = Path(actor, state.pose.numbers)
            actor.place(path.at, sweep=False)
            path.resume(self._poses.current[actor.index].tolist(), state.behind)
        if state.gait is not None:
            actor.load_gait(state.gait)
        if len(state.forces) == len(Thrust().applied):
            self._thrusts[actor] = Thrust(state.forces)
        for reference in state.touching:
            other = self._by_row.get(self.world.rows.get(reference.id, 0))
            if other is not None and other is not actor:
                trigger = "trigger" in (actor.body.type, other.body.type)
                actor.touching[other] = other.touching[actor] = trigger
                self._loaded[actor, other] = None

    def close(self) -> None:
        if self._interpolated:
            self._end_interpolation()
        if self._space is not None and self._space.judge is not None:
            self._space.consult(None)  # Rapier's hold on its hooks is hidden from the collector.
        for event, callback in self._hooks:
            event.remove(callback)

    def reconsult(self) -> None:
        """Have the next step ask anew about the pairs that sleep."""
        if self._space is not None and self._space.judge is not None and not self.solving:
            self._space.consult(None)

    def require_idle(self) -> None:
        if self.solving:
            raise RuntimeError(
                "a contact filter runs inside the physics step, and can only read bodies: "
                "do this when the contact begins"
            )

    def settle(self) -> None:
        """Take up every change to components, meshes and transforms."""
        self.require_idle()
        world, poses, actors = self.world, self._poses, self._actors
        world.renderables.resolve()
        if self._renderables:
            changed, self._renderables = self._renderables, set()
            for row in self._table.rows:
                members = [row] if world.store.renderable(row) else world.store.descendants(row)
                if not changed.isdisjoint(map(world.store.renderable, members)):
                    self._pending[row] = None
        pending, self._pending = self._pending, {}
        for row in pending:
            if row not in self._by_row:
                self._add(row)
        # One that has only now been made or enabled did not travel to its place.
        arrived = {self._by_row[row] for row in pending} - self._followers
        moved, resized = poses.take_moves()
        refit = {*resized, *(self._by_row[row].index for row in pending if self._configure(row))}
        for index in sorted(refit):
            actors[index].fit(poses.stretch[index])
        for index, (old, pose) in moved.items():
            actor = actors[index]
            if actor in self._followers and actor not in arrived:
                path = self._paths.get(actor) or self._paths.setdefault(actor, Path(actor, old))
                path.aim(pose, in_step=self._stepping)
            else:
                actor.place(pose, sweep=False)
        self.layers.check()

    def _drop_path(self, actor: Actor) -> None:
        """Put a body where its transform is at once."""
        if (path := self._paths.pop(actor, None)) is not None:
            self._poses.restore(actor.index, path.goal)
            actor.place(path.goal, sweep=False)

    def _add(self, row: int) -> None:
        self._space = self._space or self.open()
        actor = self._by_row[row] = self._space.add(row, self._table.rows[row])
        actor.index = self._poses.add(row)
        self._actors.append(actor)

    def _configure(self, row: int) -> bool:
        """Give an actor its component and geometry; tell whether either is new."""
        actor, body, geometry = self._by_row[row], self._table.rows[row], self._fitter.geometry(row)
        old: Any = actor.body
        if old is body and actor.geometry is geometry:
            return False
        actor.geometry = geometry
        if old is not body:
            actor.configure(body, *self.layers.of_body(body))
            self.set_velocities(actor, *(_started(old, body, name) for name in _VELOCITIES))
            if not body.enabled:
                self._parted += ((actor, other) for other in actor.touching)
        return True

    def set_velocities(self, actor: Actor, linear: Vec3 | None, angular: Vec3 | None) -> None:
        self.require_idle()
        actor.set_velocities(linear, angular)
        glides = actor.body.type == "kinematic" and actor.freedom == STILL
        self._poses.set_freedom(actor.index, GLIDES if glides else actor.freedom)
        if actor.body.enabled and (glides or actor.body.type == "trigger"):
            self._followers.add(actor)
        else:
            self._followers.discard(actor)
            self._drop_path(actor)

    def _meet(self, first: Actor, second: Actor, began: bool) -> None:
        world, live = self.world, self._by_row.get
        if began == (second in first.touching):
            return
        if not began:
            trigger = first.touching.pop(second)
            del second.touching[first]
        elif live(first.row) is first and live(second.row) is second:
            trigger = "trigger" in (first.body.type, second.body.type)
            first.touching[second] = second.touching[first] = trigger
        else:
            return
        name = _EVENTS[trigger, began]
        if self.met or name in world.signals(first.row) or name in world.signals(second.row):
            calls: list[Callable[[], None]] = [
                partial(world.emit, actor.row, name, EntityRef(world.ids[other.row]))
                for actor, other in permutations((first, second))
                if name in world.signals(actor.row)
            ]
            if first.body.type == "trigger":
                calls.reverse()
            if self.met:
                # Any of its handlers may be followed by another, so none is the last.
                told = partial(self.met, first.row, second.row, began, trigger)
                calls = [told, *(calls or [lambda: None])]
            self._tell(*calls)

    def _tell(self, *calls: Callable[[], None]) -> None:
        """Make the calls, putting off destruction only while a later one has yet to hear."""
        *earlier, last = calls
        with self.world.deferring_destruction():
            for call in earlier:
                call()
            if self.world.destruction_pending:
                last()
                return
        last()

    def _part(self, actor: Actor) -> None:
        if actor.touching:
            with self.world.deferring_destruction():
                for other in list(actor.touching):
                    self._meet(other, actor, False)

    def _doomed(self, row: int) -> None:
        if (actor := self._by_row.get(row)) is not None:
            self._part(actor)

    def _changed(self, row: int) -> None:
        if self.solving:
            self._late.append(row)
            return
        body, actor = self._table.rows.get(row), self._by_row.get(row)
        self._pending.pop(row, None)
        if body is not None:
            self._pending[row] = None
        if actor is None or (body is not None and _family(body) == _family(actor.body)):
            return
        assert self._space is not None
        del self._by_row[row]
        self._followers.discard(actor)
        self._paths.pop(actor, None)
        self._thrusts.pop(actor, None)
        self._space.remove(actor)
        self._poses.remove(actor.index)
        if (last := self._actors.pop()) is not actor:
            self._actors[actor.index], last.index = last, actor.index
        self._part(actor)

    def _mesh_changed(self, row: int) -> None:
        if self._table.rows and (owner := self._fitter.owner(row)):
            self._pending[owner] = None

    def _renderable_changed(self, renderable: Renderable) -> None:
        if self._actors:
            self._renderables.add(renderable.id)


class Physics(Simulation):
    component, state = Body, BodyState

    def open(self) -> Space:
        from footlight.physics.rapier import RapierSpace

        return RapierSpace(self.library.report)


class Physics2D(Simulation):
    component, state = Body2D, Body2DState

    def open(self) -> Space:
        from footlight.physics.planar import PlanarSpace

        return PlanarSpace()


_VELOCITIES = ("velocity", "angular_velocity")
_EVENTS = {
    (False, True): "contact_begin",
    (False, False): "contact_end",
    (True, True): "trigger_enter",
    (True, False): "trigger_exit",
}


def _family(body: Physical) -> str:
    """A body that changes its type within a family stays itself, and keeps its contacts."""
    return body.type if body.type in ("trigger", "character") else "rigid"


def _started(old: Physical | None, new: Physical, name: str) -> Vec3 | None:
    """Return a starting velocity in the space's terms, or None if it has not changed."""
    value = getattr(new, name)
    if old is not None and value == getattr(old, name):
        return None
    return Vec3(*value) if name == "velocity" else angular_of(value)


def angular_of(degrees: Any) -> Vec3:
    """Return radians about each axis; one number is a turn about Z."""
    return (Vec3(0, 0, degrees) if isinstance(degrees, float) else degrees) * math.radians(1)
