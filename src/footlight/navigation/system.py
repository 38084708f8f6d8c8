"""The system that keeps the meshes up to date and moves the walkers."""

from collections.abc import Iterator, Mapping
from typing import Any, cast

import numpy as np

from footlight.assets.library import Library
from footlight.core.data import EntityRef
from footlight.core.diagnostics import Diagnostic
from footlight.core.events import Event
from footlight.core.libraries import missing_library
from footlight.core.matrices import Matrix
from footlight.navigation.components import NavAgent, NavMesh, Order, WalkerState
from footlight.navigation.drawing import draw_debug
from footlight.navigation.level import Level
from footlight.navigation.steering import Steering
from footlight.navigation.walker import DEFAULT_AGENT, STEPS_PER_TICK, STILL, TICK_SECONDS, Walker
from footlight.physics.components import Body, Body2D
from footlight.physics.system import Physics
from footlight.rigs.components import target_reference
from footlight.scene.standing_faults import StandingFaults
from footlight.scene.world import System, World

_EVENTS = {"arrived": "arrive", "blocked": "blocked"}


class NavigationSystem(System):
    components, state, while_paused = (NavAgent, NavMesh), WalkerState, True

    def __init__(self, world: World, library: Library) -> None:
        super().__init__(world, library)
        self.level = Level(world)
        self.walkers: dict[int, Walker] = {}
        """By row, every character that has ever been told to walk to something."""
        self._agents = world.table(NavAgent).rows
        self._changed_agents: dict[int, None] = {}
        self._steering: Steering | None = None
        self._phase = 0
        self._faults = StandingFaults(library.report)
        self._hooks: list[tuple[Event[Any], Any]] = []

    def woken(self) -> None:
        world = self.world
        self._changed_agents = dict.fromkeys(self._agents)
        self._hooks = [
            (world.table(NavAgent).changed, self._changed_agents.setdefault),
            (world.destroyed, self._forget),
            (self.level.changed, self._level_changed),
        ]
        if Physics in world.systems:
            self._hooks.append((world.system(Physics).body_changed, self._body_changed))
        for event, callback in self._hooks:
            event.add(callback)

    def close(self) -> None:
        self._faults.clear()
        for event, callback in self._hooks:
            event.remove(callback)

    @staticmethod
    def faults_in(world: World) -> Iterator[Diagnostic]:
        agents = world.table(NavAgent).rows
        yield from missing_library("rapier3d", (it.where for it in agents.values()))
        yield from filter(None, (_fault(world, row) for row in agents))
        for extra in list(world.enabled_rows(NavMesh).values())[1:]:
            message, fix = "a scene uses only its first nav_mesh", "remove this one"
            yield Diagnostic("warning", extra.where, "ignored", message, fix)

    def walk_to(self, row: int, order: Order) -> Walker:
        if row in self._changed_agents:
            self._take_agents()
        walker = self.walker(row) or self.walkers.setdefault(row, Walker(row, self.world.ids[row]))
        walker.agent = self._agents.get(row, DEFAULT_AGENT)
        walker.begin(order, self.level.footprint(row).feet if walker.status == "arrived" else STILL)
        self.level.character(row).navigating = True
        return walker

    def walker(self, row: int) -> Walker | None:
        """Return a character's walker, which is idle if `walk` has been called since."""
        if row in self._changed_agents:
            self._take_agents()
        if (walker := self.walkers.get(row)) and walker.status != "idle":
            character = self.level.character(row)
            if character is None or not character.navigating:
                walker.halt("idle")
        return walker

    def stop(self, row: int) -> None:
        if walker := self.walkers.get(row):
            walker.halt("idle")
        if character := self.level.character(row):
            character.target_velocity = STILL

    def before_steps(self) -> None:
        self._take_agents()

    def fixed_update(self, dt: float) -> None:
        if all(it.at_rest for it in self.walkers.values()) or self.world.system(Physics).paused:
            return
        self.level.refresh()
        steering = self._steering = self._steering or Steering(self.level, self.walkers)
        steering.refresh()
        self._phase = phase = (self._phase + 1) % STEPS_PER_TICK
        due, events = [], []
        for walker in [it for it in self.walkers.values() if it.id % STEPS_PER_TICK == phase]:
            if walker.at_rest or (index := steering.indices.get(walker.row)) is None:
                continue
            if not steering.characters[index].navigating:
                walker.halt("idle")
            elif (target := walker.order.target) and target.id not in self.world.rows:
                self.stop(walker.row)
                events.append((walker.id, "blocked"))
            elif walker.cruising and not walker.stale:
                walker.cruising = False
                walker.cooldown -= TICK_SECONDS
            else:
                due.append(walker)
        statuses = [walker.status for walker in due]
        steering.step(due, dt)
        for walker, old in zip(due, statuses, strict=True):
            if walker.status != old and walker.status in _EVENTS:
                events.append((walker.id, _EVENTS[walker.status]))
        for id, name in sorted(events):
            if id in self.world.rows:
                self.world.emit(self.world.rows[id], name)

    def update(self, dt: float) -> None:
        if self.level.settings.debug:
            draw_debug(self.level, self.walkers.values())

    def save_state(self) -> Mapping[int, WalkerState]:
        self._take_agents()
        return {row: cast("Walker", self.walker(row)).save(self._phase) for row in self.walkers}

    def load_state(self, states: Mapping[int, WalkerState]) -> None:
        self._take_agents()
        self.walkers.clear()
        self._steering = None
        if states:
            self.world.schedule.wake(self)
            self.level.refresh()
        for row, state in states.items():
            walker = self.walkers[row] = Walker(row, self.world.ids[row])
            walker.load(state)
            self._phase = state.phase
            if character := self.level.character(row):
                character.navigating = True
            walker.agent = self._agents.get(row, DEFAULT_AGENT)

    def _take_agents(self) -> None:
        """Act on the `nav_agent` components that have been added, changed or removed."""
        world, rows = self.world, list(self._changed_agents)
        self._changed_agents.clear()
        for row in rows:
            agent, walker = self._agents.get(row), self.walkers.get(row)
            self._faults.set(row, fault := _fault(world, row) if agent else None)
            if fault:
                continue
            if agent and not world.get(row, Body):
                world.set(row, Body(type="character", where=agent.where))
            old, new = walker.agent if walker else DEFAULT_AGENT, agent or DEFAULT_AGENT
            if walker:
                walker.agent = new
            if (target := _target_of(new)) == _target_of(old):
                continue
            if target and self.level.character(row):
                self.walk_to(row, Order(target))
            else:
                self.stop(row)

    def _body_changed(self, row: int) -> None:
        body, steering = self.world.get(row, Body), self._steering
        if steering and (row in steering.indices or (body and body.type == "character")):
            steering.changed.add(row)
        if row in self._faults.by_key:
            self._changed_agents[row] = None

    def _forget(self, row: int) -> None:
        self.walkers.pop(row, None)

    def _level_changed(self, boxes: Matrix) -> None:
        """Have those walkers plan again whose way may have closed, or a shorter one opened."""
        for walker in self.walkers.values():
            walker.stale |= walker.status == "blocked"
        walking = [it for it in self.walkers.values() if it.corners and not it.stale]
        matrix, low, high = self.world.store.matrix, boxes[:, 0, ::2], boxes[:, 1, ::2]
        for start in range(0, len(walking), step := 1 + 100_000 // max(len(boxes), 1)):
            some = walking[start : start + step]  # So many at once bound the memory.
            ends = np.array([(matrix(it.row)[3::8], it.corners[-1][::2]) for it in some])[
                :, :, None
            ]
            gaps = np.linalg.norm(ends.clip(low, high) - ends, axis=3).sum(axis=1).min(axis=1)
            for walker, gap in zip(some, gaps.tolist(), strict=True):
                walker.stale = gap <= 1.1 * walker.remaining + 2


def _target_of(agent: NavAgent) -> EntityRef | None:
    return None if agent.target is None else target_reference(agent.target)


def _fault(world: World, row: int) -> Diagnostic | None:
    agent, body = world.table(NavAgent).rows[row], world.get(row, Body)
    if body.type != "character" if body else world.get(row, Body2D):
        message = f"a nav_agent needs a character's body, not a {body.type if body else '2D'} one"
        return Diagnostic("error", agent.where, "bad-value", message, "write `body: character`")
    if _target_of(agent) == EntityRef(world.ids[row]):
        message, fix = "a nav_agent cannot follow itself", "give it another target"
        return Diagnostic("error", agent.where, "bad-value", message, fix)
    return None
