"""Which bodies touch, and the events that tell scripts when that changes."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import permutations

from footlight.core.data import EntityRef
from footlight.core.events import Event
from footlight.physics.space import ContactEvent, PhysicsBody, PreSolveContact, Space
from footlight.scene.world import World

_EVENTS = {
    (False, True): "contact_begin",
    (False, False): "contact_end",
    (True, True): "trigger_enter",
    (True, False): "trigger_exit",
}


class ContactTracker:
    """Keeps each body's `touching` up to date. `bodies` and `by_row` are the system's own."""

    def __init__(
        self, world: World, bodies: Sequence[PhysicsBody], by_row: Mapping[int, PhysicsBody]
    ) -> None:
        self.world, self._bodies, self._by_row = world, bodies, by_row
        self.contact_changed: Event[[int, int, bool, bool]] = Event()
        """Called with two rows, whether they began or ceased to touch, and if one is a trigger."""
        self.pre_solve: Event[[PreSolveContact]] = Event()
        """Called inside a step, when bodies can be read, but not pushed or queried."""
        self.hit: Event[[PreSolveContact]] = Event()
        """Called after a step for each pair that came to touch in it."""
        self.contact_persisted: Event[[int, int, bool]] = Event()
        """Called after a step for each pair that touched before it too; see `contact_changed`."""
        self.activation_changed: Event[[int, bool]] = Event()
        """Called with a row, and whether it has woken or fallen asleep."""
        self._loaded: dict[tuple[PhysicsBody, PhysicsBody], None] = {}
        """Pairs that touched in a saved game, which the first step has yet to confirm."""
        self._separated: list[tuple[PhysicsBody, PhysicsBody]] = []
        self._hits: list[PreSolveContact] = []
        self._awake: dict[PhysicsBody, None] = {}
        self._before: dict[tuple[PhysicsBody, PhysicsBody], bool] = {}

    @property
    def filtering(self) -> bool:
        """Whether the space must call `filter` for each contact."""
        return bool(self.pre_solve or self.hit)

    def begin_step(self) -> None:
        self._before = self._pairs() if self.contact_persisted else {}

    def end_step(self, space: Space, events: list[ContactEvent]) -> None:
        """Apply a step's contact events, and call their handlers."""
        before, self._before = self._before, {}
        separated, self._separated = [*self._separated, *self._unconfirmed(events)], []
        for first, second, began in [*((a, b, False) for a, b in separated), *events]:
            self._set_touching(first, second, began)
        for body, speed in space.landings():
            if self._by_row.get(body.row) is body:
                self.world.emit(body.row, "land", speed)
        if before or self._hits or self.activation_changed:
            with self.world.deferring_destruction():
                self._emit_system_events(space, before)

    def _unconfirmed(self, events: list[ContactEvent]) -> list[tuple[PhysicsBody, PhysicsBody]]:
        """Return the pairs of a saved game that the new space does not find touching."""
        if not self._loaded:
            return []
        loaded, self._loaded = self._loaded, {}
        found = {frozenset((first, second)) for first, second, began in events if began}
        return [pair for pair in loaded if frozenset(pair) not in found]

    def filter(self, contact: PreSolveContact) -> None:
        self.pre_solve(contact)
        new = self._by_row[contact.second] not in self._by_row[contact.first].touching
        if new and contact.allowed and self.hit:
            self._hits.append(contact)

    def _pairs(self) -> dict[tuple[PhysicsBody, PhysicsBody], bool]:
        touching = ((a, b, trigger) for a in self._bodies for b, trigger in a.touching.items())
        return {(a, b): trigger for a, b, trigger in touching if a.row < b.row}

    def _emit_system_events(
        self, space: Space, before: dict[tuple[PhysicsBody, PhysicsBody], bool]
    ) -> None:
        hits, self._hits = self._hits, []
        for hit in hits:
            first, second = map(self._by_row.get, (hit.first, hit.second))
            if first and second in first.touching:
                self.hit(hit)
        for (one, other), trigger in before.items():
            if other in one.touching:
                self.contact_persisted(one.row, other.row, trigger)
        if self.activation_changed:
            was, self._awake = self._awake, dict.fromkeys(space.awake())
            for body in was | self._awake:
                changed = (body in was) != (body in self._awake)
                if changed and self._by_row.get(body.row) is body:
                    self.activation_changed(body.row, body not in was)

    def _set_touching(self, first: PhysicsBody, second: PhysicsBody, began: bool) -> None:
        if began == (second in first.touching):
            return
        world, live = self.world, self._by_row.get
        if not began:
            trigger = first.touching.pop(second)
            del second.touching[first]
        elif live(first.row) is first and live(second.row) is second:
            trigger = "trigger" in (first.component.type, second.component.type)
            first.touching[second] = second.touching[first] = trigger
        else:
            return
        name = _EVENTS[trigger, began]
        if (
            self.contact_changed
            or name in world.signals(first.row)
            or name in world.signals(second.row)
        ):
            calls: list[Callable[[], None]] = [
                partial(world.emit, body.row, name, EntityRef(world.ids[other.row]))
                for body, other in permutations((first, second))
                if name in world.signals(body.row)
            ]
            if first.component.type == "trigger":
                calls.reverse()
            if self.contact_changed:
                # Any of its handlers may be followed by another, so none is the last.
                notify = partial(self.contact_changed, first.row, second.row, began, trigger)
                calls = [notify, *(calls or [lambda: None])]
            self._dispatch(*calls)

    def _dispatch(self, *calls: Callable[[], None]) -> None:
        """Make the calls. What an earlier one destroys lives until the last has returned."""
        *earlier, last = calls
        with self.world.deferring_destruction():
            for call in earlier:
                call()
            if self.world.destruction_pending:
                last()
                return
        last()

    def end(self, body: PhysicsBody) -> None:
        """End all of a body's contacts now."""
        if body.touching:
            with self.world.deferring_destruction():
                for other in list(body.touching):
                    self._set_touching(other, body, False)

    def end_next_step(self, body: PhysicsBody) -> None:
        self._separated += ((body, other) for other in body.touching)

    def restore(self, body: PhysicsBody, other: PhysicsBody) -> None:
        """Take a pair from a saved game as touching, with no event."""
        trigger = "trigger" in (body.component.type, other.component.type)
        body.touching[other] = other.touching[body] = trigger
        self._loaded[body, other] = None
