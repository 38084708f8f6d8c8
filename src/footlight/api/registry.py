"""What features and plug-ins add to an engine."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from inspect import iscoroutinefunction, isgeneratorfunction
from pathlib import Path
from typing import Any, get_args

from footlight.api.entity import EntityHandle, stored
from footlight.api.gizmos import Gizmos
from footlight.api.objects import Camera, Light, Mesh
from footlight.api.views import ComponentView, PluginAttribute, add_attribute
from footlight.assets.pipeline import COLOR, DEPTH, HISTORY, NORMAL, AddedPass, PixelFormat, Target
from footlight.core.diagnostics import caller, suggest
from footlight.core.vectors import Numbers
from footlight.scene.components import Component, Enabled, PrefabComponent, Transform
from footlight.scene.prefab_system import PrefabSystem
from footlight.scene.world import System
from footlight.timing.scheduler import Scheduler

SystemFunction = Callable[[Any, float], object]
GizmoFunction = Callable[[Any, Any, Gizmos], object]


@dataclass(frozen=True)
class SystemEntry:
    system: type[System] | SystemFunction
    phase: str = "update"
    """For a function, the method of `System` that calls it."""
    after: str | None = None
    module: str = ""
    """The project's module whose `setup` added it, if one did."""
    while_paused: bool = False


@dataclass(frozen=True, eq=False)
class GizmoEntry:
    key: str | None
    """Its component's. None is a gizmo of the whole scene."""
    draw: Callable[..., object]
    group: str = ""
    shown: bool = False
    where: Callable[[Any], object] | None = None
    module: str = ""


class Registry:
    """One engine's components, systems, passes and gizmos. It begins with those of the core."""

    def __init__(self) -> None:
        self.components: dict[str, type[Component]] = {}
        """By key, in the order in which they are saved. `properties` and `scripts` follow them."""
        self.wrappers: list[type[EntityHandle]] = []
        """An entity gets the first whose component it has."""
        self.systems = {"prefabs": SystemEntry(PrefabSystem), "timers": SystemEntry(Scheduler)}
        """By name, in the order in which they run."""
        self.gizmo_entries: tuple[GizmoEntry, ...] = ()
        """In the order in which they were added."""
        self.render_passes: tuple[AddedPass, ...] = ()
        """In the order in which they were added."""
        self._module = ""
        self._added_by: dict[str, str] = {}
        """The module that added each component, by key."""
        self.values: dict[str, type] = {}
        """The further classes that a saved game can hold, by their names there."""
        self.components[Enabled.key] = Enabled
        self.components[Transform.key] = Transform
        for wrapper in Mesh, Camera, Light:
            assert wrapper.__component__ is not None
            self.components[wrapper.__component__.key] = wrapper.__component__
        self.components[PrefabComponent.key] = PrefabComponent
        self.wrappers += Camera, Mesh, Light

    def add_component(
        self,
        component: type[Component],
        *,
        wrapper: type[EntityHandle] | None = None,
        view: type[ComponentView] = ComponentView,
        attribute_of: type[EntityHandle] | None = EntityHandle,
    ) -> None:
        """Let scenes have a component: in files, in the editor, and as the attribute `entity.KEY`.

        `view` is that attribute's class, and `attribute_of` the class of the entities that have
        it, if any do. With a `wrapper`, entities that have the component are of that class instead.
        """
        if not (isinstance(component, type) and issubclass(component, Component)):
            raise TypeError(
                f"add_component needs a class derived from fl.Component, not {component!r}"
            )
        name, key = component.__name__, getattr(component, "key", "")
        if not (isinstance(key, str) and key.isidentifier()):
            raise ValueError(f'{name} needs a key of one word, as in key = "{name.lower()}"')
        other = self.components.get(key, component)
        same = other.__module__ == component.__module__ and other.__name__ == name
        if key in ("name", "id", "children", "properties", "scripts") or not same:
            raise ValueError(f"the key {key!r} is taken: give {name} another")
        if wrapper is not None:
            self.wrappers = [*(w for w in self.wrappers if w.__name__ != wrapper.__name__), wrapper]
        elif attribute_of is not None:
            add_attribute(attribute_of, key, view)
        self.components[key], self._added_by[key] = component, self._module
        self._registered()

    def add_system(
        self,
        system: type[System] | SystemFunction,
        *,
        name: str | None = None,
        before: str | None = None,
        after: str | None = None,
        fixed: bool = False,
        while_paused: bool = False,
    ) -> None:
        """Have `system(scene, dt)` called in each frame, after the scripts' `on_update`.

        With `fixed` it is called in each fixed step instead. It runs last, unless `before` or
        `after` names another system. Its own `name` is by default the function's. While the
        scene is paused it is not called, or with `while_paused` is given 0 seconds.
        """
        if not callable(system):
            raise TypeError(f"add_system needs a function of a scene and seconds, not {system!r}")
        if iscoroutinefunction(system) or isgeneratorfunction(system):
            raise TypeError("a system cannot wait: write it with no `async` or `yield`")
        name = name or getattr(system, "__name__", type(system).__name__)
        if name in self.systems:
            raise ValueError(f"a system is named {name!r} already: give this one name=...")
        if before and after:
            raise ValueError("a system runs either before another or after it: give one of the two")
        other, names = before or after, list(self.systems)
        # A default feature that this engine lacks is no misspelling.
        if other is not None and other not in (*names, *DEFAULTS.systems):
            raise ValueError(f"no system is named {other!r}: {suggest(other, names)}")
        place, phase = len(names), "fixed_update" if fixed else "update"
        if before in self.systems:
            place, later = names.index(before), self.systems[before].system
            if (
                not fixed
                and getattr(later, "fixed_update", System.fixed_update) is not System.fixed_update
            ):
                phase = "before_steps"
        elif after in self.systems:
            place = 1 + max(n for n, k in enumerate(names) if after in (k, self.systems[k].after))
        entries = list(self.systems.items())
        entries.insert(place, (name, SystemEntry(system, phase, after, self._module, while_paused)))
        self.systems = dict(entries)
        self._registered()

    def add_render_pass(
        self,
        draw: str | Callable[[Any], object],
        *,
        name: str | None = None,
        reads: Iterable[str] = (),
        writes: str | None = COLOR,
        before: str | None = None,
        after: str | None = None,
        pipeline: str | None = None,
        format: PixelFormat = "RGBA16F",
        scale: float = 1.0,
    ) -> None:
        """Add a pass to every view: a full-screen shader's file, or a function of the `Frame`.

        A shader reads the buffers that its samplers name; a function, those in `reads`. It draws
        into the buffer `writes`, which gets `format` and `scale` if it is new. It runs after the
        pipeline's stages, unless `before` or `after` names another pass. With `pipeline`, it runs
        only for cameras that have that pipeline or effect.
        """
        if not (callable(draw) or isinstance(draw, str)):
            raise TypeError(f"add_render_pass needs a GLSL file's name or a function, not {draw!r}")
        own = Path(draw).stem if isinstance(draw, str) else getattr(draw, "__name__", "pass")
        if (name := name or own) in (added.name for added in self.render_passes):
            raise ValueError(f"a pass is named {name!r} already: give this one name=...")
        if before and after:
            raise ValueError("a pass runs either before another or after it: give one of the two")
        if writes is not None and not (isinstance(writes, str) and writes.isidentifier()):
            raise ValueError(f"writes needs one buffer's name, or None, not {writes!r}")
        if writes in (DEPTH, NORMAL) or (writes or "").startswith(HISTORY):
            raise ValueError(f"{writes!r} can only be read: write {COLOR!r}, or a new name")
        if format not in get_args(PixelFormat):
            raise ValueError(f"no format is {format!r}: {suggest(format, get_args(PixelFormat))}")
        if not 0 < scale <= 4:
            raise ValueError(f"scale needs a number above 0 and up to 4, not {scale}")
        names = (reads,) if isinstance(reads, str) else tuple(reads)
        target = Target((format,), depth=callable(draw), scale=(scale, scale))
        place = before, after, pipeline, caller(), self._module
        self.render_passes += (AddedPass(name, draw, names, writes, target, *place),)

    def add_gizmo(
        self,
        component: type[Component],
        draw: GizmoFunction,
        *,
        group: str = "",
        shown: bool = False,
        where: Callable[[Any], object] | None = None,
    ) -> None:
        """Have the editor call `draw(entity, component, gizmos)` for each selected entity.

        A `group` is a switch in the editor's Gizmos menu, which draws it for the other entities
        too; with `shown` that is on at first. `where(component)` says which components have it.
        """
        self.gizmo_entries += (GizmoEntry(component.key, draw, group, shown, where, self._module),)

    def add_scene_gizmo(self, group: str, draw: Callable[[Any, Gizmos], object]) -> None:
        """Have the editor call `draw(scene, gizmos)` while `group` is on in its Gizmos menu."""
        self.gizmo_entries += (GizmoEntry(None, draw, group, module=self._module),)

    def add_members(self, target: type, members: type, *, shared_names: bool = False) -> None:
        """Give a class, such as `Scene`, the methods and properties that `members` defines.

        They belong to the class, and so are there in every engine of the process. With
        `shared_names`, a game may put a value of its own in the place of a property.
        """
        for name, member in vars(members).items():
            if name.startswith("__"):
                continue
            if _origin(vars(target).get(name, member)) != _origin(member):
                raise ValueError(f"{target.__name__} has a {name!r} already")
            shared = shared_names and isinstance(member, property)
            setattr(target, name, _SharedProperty(member.fget) if shared else member)

    def add_value(self, name: str, kind: type) -> None:
        """Let saved games hold instances of a frozen dataclass or named tuple, by that name."""
        self.values[name] = kind

    def draw_gizmos(
        self, entity: EntityHandle, groups: Container[str] | None = None, focus: Numbers = (0, 0, 0)
    ) -> Gizmos:
        """Return the lines and handles of an entity's gizmos, or of those in some groups."""
        gizmos = Gizmos(focus)
        for entry in self.gizmo_entries:
            kind = self.components.get(entry.key or "")
            if kind is not None and (groups is None or entry.group in groups):
                gizmos.component = component = stored(entity, kind)
                if component is not None and (entry.where is None or entry.where(component)):
                    entry.draw(entity, view_of(entity, kind), gizmos)
        return gizmos

    def run_setup(self, module: str, setup: Callable[[Any], object]) -> None:
        """Call a module's `setup`, in place of what that registered before."""
        self.components = {
            k: c for k, c in self.components.items() if self._added_by.get(k) != module
        }
        self.systems = {name: s for name, s in self.systems.items() if s.module != module}
        self.gizmo_entries = tuple(each for each in self.gizmo_entries if each.module != module)
        self.render_passes = tuple(each for each in self.render_passes if each.module != module)
        self._registered()
        self._module = module
        try:
            setup(self)
        finally:
            self._module = ""

    def replace_classes(self, latest: Callable[[type[Any]], type[Any]]) -> None:
        """Use the latest version of each component and view, after a reload."""
        for key, kind in self.components.items():
            self.components[key] = latest(kind)
            if isinstance(attribute := vars(EntityHandle).get(key), PluginAttribute):
                attribute.view = latest(attribute.view)
        self._registered()

    def _registered(self) -> None:
        """Runs after each new component or system."""


class _SharedProperty(property):
    def __get__(self, owner: Any, kind: type | None = None) -> Any:
        if owner is not None and self._name in vars(owner):
            return vars(owner)[self._name]
        return super().__get__(owner, kind)

    def __set__(self, owner: Any, value: object) -> None:
        vars(owner)[self._name] = value

    @property
    def _name(self) -> str:
        return getattr(self.fget, "__name__", "")


def view_of(entity: EntityHandle, component: type[Component]) -> ComponentView:
    attribute = getattr(type(entity), component.key, None)
    view: type[ComponentView] = getattr(attribute, "view", ComponentView)
    return view(entity, component)


def _origin(member: object) -> object:
    return getattr(getattr(member, "fget", member), "__qualname__", member)


DEFAULTS = Registry()
"""That of scenes which no engine runs yet. `footlight.features` fills it, once."""
