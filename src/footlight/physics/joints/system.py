"""The system that makes, drives and breaks joints. It runs just before the bodies' step."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from operator import attrgetter
from typing import Any

from footlight.assets.library import Library
from footlight.core.diagnostics import ContentError, Diagnostic
from footlight.core.events import Event
from footlight.core.fields import schema_of, with_values
from footlight.physics.joints.component import Frames, Joint, JointState
from footlight.physics.joints.ends import find_ends, referenced_row
from footlight.physics.joints.link import Constraint, Link
from footlight.physics.space import DISABLED, DYNAMIC
from footlight.physics.state import SavedPose
from footlight.physics.system import Physics, Physics2D, PhysicsSystem
from footlight.scene.components import PrefabComponent
from footlight.scene.standing_faults import StandingFaults
from footlight.scene.world import System, World

MOVED = 0.05
"""If a reload leaves a joint's anchors so far apart, the file has moved one of its bodies."""
_ANCHORS = attrgetter("anchor", "other_anchor")
_SETTINGS = attrgetter(*sorted(schema_of(Joint).fields.keys() - {"motor", "target"}))


class Joints(System):
    components, state = (Joint,), JointState

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self._joints = world.table(Joint).rows
        self._links: dict[int, Link] = {}
        self._by_end: dict[int, dict[int, None]] = {}
        """The rows of the links that depend on each entity."""
        self._pending: dict[int, None] = {}
        """The joints whose constraints are not up to date, and those that link nothing."""
        self._watched: dict[int, Link] = {}
        """The links that can break, or that have a motor."""
        self._orphans: dict[int, int] = {}
        """By id: the joints that have lost an end, each with that end's id."""
        self._released: list[Constraint] = []
        """What a contact filter has let go of, which cannot be removed inside the step."""
        self._physics: list[PhysicsSystem] = []
        self._faults = StandingFaults(library.report)
        self._hooks: list[tuple[Event[Any], Any]] = []

    def woken(self) -> None:
        world = self.world
        self._pending = dict.fromkeys(self._joints)
        self._hooks = [
            (world.table(Joint).changed, self._changed),
            (world.destroying, self._on_destroying),
            (world.moved, self._on_moved),
        ]
        self._physics = [it for it in world.systems.values() if isinstance(it, PhysicsSystem)]
        self._hooks += ((system.body_changed, self._body_changed) for system in self._physics)
        for event, callback in self._hooks:
            event.add(callback)

    def close(self) -> None:
        self._faults.clear()
        for event, callback in self._hooks:
            event.remove(callback)

    @staticmethod
    def faults_in(world: World) -> Iterator[Diagnostic]:
        for row, joint in world.table(Joint).rows.items():
            if warning := _unused(joint):
                yield warning
            try:
                find_ends(world, row, joint)
            except ContentError as error:
                if not _involves_prefab(world, row, joint):
                    yield error.diagnostic

    def link(self, row: int) -> Link | None:
        """Return a joint's link, once it has been made."""
        return self._links.get(row)

    def reset(self, row: int) -> None:
        """Have a joint start anew from where its bodies are."""
        self._drop(row)
        self._pending[row] = None

    def fixed_update(self, dt: float) -> None:
        self._remove_released()
        if self._orphans:
            self._release_orphans()
        if self._watched:
            self._break_overloaded()
        if self._links or self._pending:
            for system in self._physics:
                system.sync()
            self._update_pending()
        for link in self._watched.values():
            assert link.constraint is not None
            link.constraint.before_step()

    def toggled(self, row: int) -> None:
        if row in self._links:
            self._release(row)

    def reloaded(self) -> None:
        for row in [row for row, link in self._links.items() if link.error > MOVED]:
            self.reset(row)

    def save_state(self) -> Mapping[int, JointState]:
        return {row: JointState(link.frames) for row, link in self._links.items()}

    def load_state(self, states: Mapping[int, JointState]) -> None:
        self._orphans.clear()
        for row in self._joints:
            self.reset(row)
            if row in states and (link := self._make_link(row)):
                saved = states[row].frames
                own, other = (SavedPose.of(it.numbers) for it in (saved.own, saved.other))
                link.frames = Frames(own, other, saved.length)

    @property
    def _solving(self) -> bool:
        return any(system.solving for system in self._physics)

    def _remove_released(self) -> None:
        while self._released and not self._solving:
            self._released.pop().remove()

    def _update_pending(self) -> None:
        for row in list(self._pending):
            if link := self._make_link(row):
                self._constrain(link)
                del self._pending[row]

    def _make_link(self, row: int) -> Link | None:
        """Bring a joint's link up to date; report it if it links nothing."""
        joint, link = self._joints[row], self._links.get(row)
        try:
            ends = find_ends(self.world, row, joint)
        except ContentError as error:
            self._drop(row)
            self._faults.set(row, error.diagnostic)
            return None
        self._faults.set(row, _unused(joint))
        if link is None or (link.ends, link.joint.type, link.joint.axis) != (
            ends,
            joint.type,
            joint.axis,
        ):
            self._drop(row)
            link = self._links[row] = Link(self.world, row, joint, ends)
            for end in ends[:3]:
                self._by_end.setdefault(end, {})[row] = None
        old, link.joint = link.joint, joint
        if _ANCHORS(old) != _ANCHORS(joint):  # It keeps its zero and its length.
            was, now = link.frames, link.frames_now()
            own = SavedPose(now.own.position, was.own.orientation)
            other = SavedPose(now.other.position, was.other.orientation)
            link.frames = with_values(was, {"own": own, "other": other})
        return link

    def _constrain(self, link: Link) -> None:
        self._release(link.row)
        system = self.world.system(Physics2D if link.ends.planar else Physics)
        body, other = system.body(link.ends.body), system.find(link.ends.other_body)
        kinds = body.kind, other and other.kind
        if DYNAMIC not in kinds or DISABLED in kinds or link.row in self.world.disabled:
            return
        link.constraint, joint = system.opened.join(link, body, other), link.joint
        link.constraint.before_step()
        breakable = joint.break_force is not None or joint.break_torque is not None
        if breakable or joint.motor is not None:
            self._watched[link.row] = link

    def _release(self, row: int) -> None:
        """Remove a link's constraint until the next step."""
        if (link := self._links[row]).constraint is not None:
            self._released.append(link.constraint)
            self._remove_released()
        link.constraint, self._pending[row] = None, None
        self._watched.pop(row, None)

    def _drop(self, row: int) -> None:
        if row in self._links:
            self._release(row)
            for end in {*self._links.pop(row).ends[:3]}:
                del (rows := self._by_end[end])[row]
                if not rows:
                    del self._by_end[end]

    def _changed(self, row: int) -> None:
        joint, link = self._joints.get(row), self._links.get(row)
        if joint is None:
            self._drop(row)
            self._pending.pop(row, None)
            self._faults.set(row, None)
        elif link and link.constraint and not self._solving and _only_driven(link.joint, joint):
            link.joint = joint
            if row not in self._watched:
                link.constraint.before_step()
        else:
            self._pending[row] = None

    def _body_changed(self, row: int) -> None:
        self._remove_released()
        for dependant in self._by_end.get(row, ()):
            self._release(dependant)

    def _on_moved(self, row: int, former: int) -> None:
        for member in (row, *self.world.store.descendants(row)) if self._links else ():
            self._pending |= self._by_end.get(member, {})
            if member in self._links:
                self._pending[member] = None

    def _on_destroying(self, row: int) -> None:
        world, table = self.world, self.world.table(Joint)
        for dependant in [*self._by_end.get(row, ()), *self._pending]:
            if (joint := self._joints.get(dependant)) and self._names(joint, row):
                self._orphans[world.ids[dependant]] = world.ids[row]
                if world.schedule.stepping is not None:  # Or it is being edited, or loaded.
                    table.remove(dependant)

    def _names(self, joint: Joint, row: int) -> bool:
        for reference in joint.other, joint.body:
            with suppress(ContentError):
                if reference is not None and referenced_row(self.world, joint, reference) == row:
                    return True
        return False

    def _release_orphans(self) -> None:
        world = self.world
        orphans, self._orphans = self._orphans, {}
        for id, end in orphans.items():
            if (row := world.rows.get(id)) and end not in world.rows:
                if (joint := self._joints.get(row)) and not self._resolves(row, joint):
                    world.table(Joint).remove(row)
                world.emit(row, "joint_break")

    def _resolves(self, row: int, joint: Joint) -> bool:
        with suppress(ContentError):
            return bool(find_ends(self.world, row, joint))
        return False

    def _break_overloaded(self) -> None:
        world = self.world
        broken = [row for row, link in self._watched.items() if _overloaded(link)]
        with world.deferring_destruction():
            for row in broken:
                world.table(Joint).remove(row)
            for row in broken:
                world.emit(row, "joint_break")


def _involves_prefab(world: World, row: int, joint: Joint) -> bool:
    """Tell whether a prefab that is not filled yet may bring a joint's missing body."""
    uses = world.table(PrefabComponent).rows
    ends = [world.rows.get(it.id) for it in (joint.other, joint.body) if it is not None]
    return any(
        end is None or end == use or world.descends(end, use)
        for use in uses
        for end in (row, *ends)
    )


def _only_driven(old: Joint, new: Joint) -> bool:
    """Tell whether two joints differ only in their motor's speed or their spring's target."""
    return _SETTINGS(old) == _SETTINGS(new) and (old.motor is None) == (new.motor is None)


def _overloaded(link: Link) -> bool:
    assert link.constraint is not None
    most = link.joint.break_force, link.joint.break_torque
    loads = link.constraint.loads() if most != (None, None) else (0, 0)
    return any(limit is not None and load > limit for load, limit in zip(loads, most, strict=True))


def _unused(joint: Joint) -> Diagnostic | None:
    schema, values = schema_of(Joint), vars(joint)
    if names := [it for it in schema.unused(values) if values[it] != schema.fields[it].default]:
        message = f"a {joint.type} joint has no {' or '.join(names)}"
        return Diagnostic("warning", joint.where, "ignored", message, "remove it, or change `type`")
    return None
