"""Keeping rapier's queries right while bodies change between steps.

Rapier can only refresh its whole tree, so a loop that moves a body and then casts would cost by the
square of the scene. Instead, the bodies that have changed are hidden in that tree and copied into a
small world, which is searched too. Once that has cost as much as a refresh, the tree gets one.
"""

from typing import TYPE_CHECKING

import rapier3d as rp

if TYPE_CHECKING:
    from footlight.physics.dim3.body import RapierBody

COPY_COST, SEARCH_COST = 200, 200
"""Of copying a collider, and of a second search: how many colliders are refreshed in that time."""

Search = tuple[rp.QueryPipeline, rp.QueryFilter, dict[int, int]]
"""What to ask, and for the index of each collider there the row of its body."""


class QueryIndex:
    def __init__(self, world: rp.PhysicsWorld) -> None:
        self._world = world
        self.pipeline = world.query_pipeline
        """As fresh as rapier's last step, or the last call of `refreshed`."""
        self.rows: dict[int, int] = {}
        """The row of each collider's body."""
        self.changed: dict[RapierBody, None] = {}
        """The bodies that queries would not find as they are now."""
        self.moved_triggers: dict[RapierBody, None] = {}
        """Likewise. Most queries skip these."""
        self._copies: dict[int, list[rp.ColliderHandle]] = {}
        """The colliders of the small world, by row."""
        self._recent, self._recent_rows = rp.PhysicsWorld(), dict[int, int]()
        self._spent = 0

    def remove(self, body: "RapierBody") -> None:
        self.changed.pop(body, None)
        self.moved_triggers.pop(body, None)
        for handle in self._copies.pop(body.row, ()):
            self._recent.remove_collider(handle)

    def reset(self) -> None:
        """Note that rapier's own tree is up to date."""
        self.changed, self.moved_triggers, self._copies, self._spent = {}, {}, {}, 0
        if self._recent_rows:  # Only a step would free what a world keeps of removed colliders.
            self._recent, self._recent_rows = rp.PhysicsWorld(), {}

    def refreshed(self) -> rp.QueryPipeline:
        """Return one pipeline that finds all the solid bodies. That costs by the scene's size."""
        if self.changed or self._copies:
            self._refresh()
        return self.pipeline

    def searches(
        self, only: rp.QueryFilter, ignore: "RapierBody | None", *, triggers: bool
    ) -> list[Search]:
        """Return the searches that together find each body once, as it is now."""
        if triggers and self.moved_triggers:
            self.changed |= self.moved_triggers
            self.moved_triggers = {}
        if self.changed or self._copies:
            self._catch_up()
        own = only if ignore is None else only.exclude_rigid_body(ignore.handle)
        if not (copies := self._copies):
            return [(self.pipeline, own, self.rows)]
        own = own.predicate(lambda handle, _: self.rows[handle.index] not in copies)
        if ignore is not None and ignore.row in copies:
            only = only.predicate(lambda handle, _: handle not in copies[ignore.row])
        recent = self._recent.query_pipeline
        return [(self.pipeline, own, self.rows), (recent, only, self._recent_rows)]

    def _catch_up(self) -> None:
        self._spent += SEARCH_COST + (len(self._copies) if self.changed else 0)
        for body in self.changed:
            self._spent += COPY_COST * len(body.handles)
            if self._spent > len(self.rows):
                break
        if self._spent > len(self.rows):
            self._refresh()
        elif self.changed:
            while self.changed:
                self._copy(self.changed.popitem()[0])
            self._recent.update_query_pipeline()

    def _refresh(self) -> None:
        self._world.update_query_pipeline()
        self.reset()

    def _copy(self, body: "RapierBody") -> None:
        self.remove(body)
        copies = self._copies[body.row] = []
        for collider in map(self._world.colliders.__getitem__, body.handles):
            if collider.is_enabled:
                builder = rp.Collider.new(collider.shape).sensor(collider.is_sensor)
                builder = builder.position(body.rigid.position * collider.position_wrt_parent)
                builder = builder.collision_groups(collider.collision_groups)
                copies.append(self._recent.add_collider(builder))
                self._recent_rows[copies[-1].index] = body.row
