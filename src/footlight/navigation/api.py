"""`scene.navigation`."""

import math
from typing import Any

from footlight.api.entity import EntityHandle
from footlight.api.gizmos import Gizmos
from footlight.api.objects import Object
from footlight.api.scene import Scene
from footlight.core.matrices import Matrix
from footlight.core.vectors import Numbers, Vec3
from footlight.navigation.components import NavMesh
from footlight.navigation.drawing import MESH_COLOR, mesh_lines
from footlight.navigation.level import Level, settings_of
from footlight.navigation.mesh import Mesh, flat_distance
from footlight.navigation.system import NavigationSystem
from footlight.physics.arguments import checked_distance


class Navigation:
    """Paths over the static bodies. Wherever it takes a point, it takes an entity too."""

    __slots__ = ("_scene",)

    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    def path(
        self, start: EntityHandle | Numbers, goal: EntityHandle | Numbers
    ) -> list[Vec3] | None:
        """Return points on the ground from `start` to `goal`, or None if there is no way.

        If `start` is a character, the path suits its size and layers.
        """
        level, mesh = self._mesh(start)
        first, last = self._on(level, mesh, "start", start), self._on(level, mesh, "goal", goal)
        if first is None or last is None:
            return None
        corners = mesh.corners(first, last, level.settings.search_range)
        return corners and mesh.draped(corners)

    def nearest(
        self,
        point: EntityHandle | Numbers,
        distance: float | None = None,
        *,
        start: EntityHandle | Numbers | None = None,
    ) -> Vec3 | None:
        """Return the nearest place to stand, or None if there is none within `distance`.

        With `start`, it is the nearest that can be reached from there.
        """
        level, mesh = self._mesh(point if start is None else start)
        search_range = level.settings.search_range
        distance = search_range if distance is None else checked_distance("distance", distance)
        wanted = self._point(level, "point", point)
        found = mesh.nearest(wanted, distance)
        if start is None or found is None:
            return found
        if (first := self._on(level, mesh, "start", start)) is None:
            return None
        if mesh.corners(first, found, search_range):
            return found
        # Room to go around whatever encloses it.
        found = mesh.nearest_from(
            first, wanted, 2 * flat_distance(first, wanted) + 20 * mesh.size.radius
        )
        return found if found is not None and found.distance(wanted) <= distance else None

    def random_point(self, start: EntityHandle | Numbers, distance: float = 10.0) -> Vec3 | None:
        """Return a place that can be reached from `start` without going farther from it.

        It follows the engine's seed. It is None if `start` is not on the mesh.
        """
        level, mesh = self._mesh(start)
        distance = min(checked_distance("distance", distance), level.settings.search_range)
        first = self._on(level, mesh, "start", start)
        return None if first is None else mesh.random_point(first, distance, self._scene.random)

    def polygons(
        self, center: EntityHandle | Numbers = (0, 0, 0), distance: float = 50.0
    ) -> Matrix:
        """Build the mesh around a point now, and return its rectangles, in shape (n, 4, 3)."""
        level, mesh = self._mesh(center)
        middle = self._point(level, "center", center)
        return mesh.polygons(middle, checked_distance("distance", distance))

    @property
    def radius(self) -> float:
        """How far paths stay from walls and ledges."""
        return settings_of(self._scene.world).radius

    @radius.setter
    def radius(self, value: float) -> None:
        self._change(radius=value)

    @property
    def height(self) -> float:
        """The headroom that paths need."""
        return settings_of(self._scene.world).height

    @height.setter
    def height(self, value: float) -> None:
        self._change(height=value)

    @property
    def step_height(self) -> float:
        """The highest step that paths go up or down."""
        return settings_of(self._scene.world).step_height

    @step_height.setter
    def step_height(self, value: float) -> None:
        self._change(step_height=value)

    @property
    def max_slope(self) -> float:
        """The steepest ground that paths cross, in degrees."""
        return settings_of(self._scene.world).max_slope

    @max_slope.setter
    def max_slope(self, value: float) -> None:
        self._change(max_slope=value)

    @property
    def search_range(self) -> float:
        """How far beyond its start and its goal a path is looked for."""
        return settings_of(self._scene.world).search_range

    @search_range.setter
    def search_range(self, value: float) -> None:
        self._change(search_range=value)

    @property
    def debug(self) -> bool:
        """Whether the mesh near the camera, and the characters' paths, are drawn."""
        return settings_of(self._scene.world).debug

    @debug.setter
    def debug(self, value: bool) -> None:
        self._change(debug=value)

    def _change(self, **values: object) -> None:
        scene = self._scene
        settings = settings_of(scene.world).changed(**values)
        row = next(iter(scene.world.enabled_rows(NavMesh)), 0)
        (scene.wrap(row) if row else scene.add(Object(name="Navigation"))).set(settings)

    def _mesh(self, agent: object) -> tuple[Level, Mesh]:
        level = self._scene.world.system(NavigationSystem).level
        level.refresh()
        character = isinstance(agent, EntityHandle) and level.character(self._scene.row_of(agent))
        return level, level.mesh_for(character) if character else level.default_mesh()

    def _point(self, level: Level, name: str, given: object) -> Vec3:
        if isinstance(given, EntityHandle):
            return level.footprint(self._scene.row_of(given)).feet
        return checked_point(name, given)

    def _on(self, level: Level, mesh: Mesh, name: str, given: object) -> Vec3 | None:
        if not isinstance(given, EntityHandle):
            return mesh.snap(checked_point(name, given))
        footprint = level.footprint(self._scene.row_of(given))
        return mesh.under(footprint.feet, footprint.reach)


class SceneNavigation(Scene):
    """Members of `Scene`."""

    @property
    def navigation(self) -> Navigation:
        """Finds paths over the static bodies."""
        return Navigation(self)


def checked_point(name: str, given: Any) -> Vec3:
    try:
        x, y, z = map(float, () if isinstance(given, str) else given)
    except (TypeError, ValueError):
        x = y = z = math.nan
    if not math.isfinite(x + y + z):
        raise ValueError(f"{name} needs an entity or three finite numbers, not {given!r}")
    return Vec3(x, y, z)


def draw_mesh(scene: Scene, gizmos: Gizmos) -> None:
    """Draw the mesh around the gizmos' focus."""
    level = scene.world.system(NavigationSystem).level
    gizmos.segments(mesh_lines(level, gizmos.focus), color=MESH_COLOR)


def draw_settings(entity: Any, settings: Any, gizmos: Gizmos) -> None:
    """Draw the mesh, and at the entity an agent of the size that it is for."""
    draw_mesh(entity.scene, gizmos)
    feet = Vec3(*entity.scene.world.matrix(entity.scene.row_of(entity))[:3, 3])
    up = Vec3(0, 1, 0)
    for height in 0, settings.step_height, settings.height:
        gizmos.circle(feet + up * height, settings.radius)
    for side in Vec3(1, 0, 0), Vec3(0, 0, 1), Vec3(-1, 0, 0), Vec3(0, 0, -1):
        rim = feet + side * settings.radius
        gizmos.line(rim, rim + up * settings.height)
    gizmos.length_handle("radius", feet + up * settings.height, (1, 0, 0))
    gizmos.length_handle("height", feet, up)
    gizmos.length_handle("step_height", feet - (settings.radius, 0, 0), up)
