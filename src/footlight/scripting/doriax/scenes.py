"""The managers of scenes and bundles."""

from footlight.api.entity import EntityHandle
from footlight.api.objects import Object
from footlight.assets.files import File
from footlight.assets.prefab import Prefab
from footlight.core.diagnostics import suggest
from footlight.scene.components import PrefabComponent
from footlight.scene.world import ROOT
from footlight.scripting.doriax.entities import destroy
from footlight.scripting.doriax.model import (
    Class,
    Function,
    method,
    value,
)
from footlight.scripting.doriax.session import PREFAB_SUFFIX, SCENE_SUFFIX, Session


def scene_file(s: Session, name: str) -> File:
    """Return the file of a scene or prefab, whose name may lack its suffix."""
    for suffix in SCENE_SUFFIX, "", PREFAB_SUFFIX:
        if file := s.library.find(name + suffix):
            return file
    known = (_stem(file.name) for file in s.library.listing(SCENE_SUFFIX))
    fix = suggest(name, known, f"create {name}{SCENE_SUFFIX}")
    raise LookupError(f"no scene or prefab is named {name!r}: {fix}")


def _stem(name: str) -> str:
    return name.rpartition("/")[2].removesuffix(SCENE_SUFFIX).removesuffix(PREFAB_SUFFIX)


def _spawn(s: Session, name: str, scene: None = None, parent: int = 0) -> int:
    file, id = scene_file(s, name), s.world.next_id
    if s.library.get(Prefab, file.name) is None:
        raise LookupError(f"{file.name} cannot be read as a prefab: name a scene or a model")
    above = s.wrap(parent, EntityHandle) if parent else None
    if s.library.find(name + PREFAB_SUFFIX) == file:
        # Doriax's bundle has a root above its members, as a prefab's use has.
        s.scene.add(Object(name=_stem(file.name), prefab=file.name), above)
    else:
        s.scene.instantiate(file.name, above)
    return id


def _spawn_at(s: Session, name: str, scene: None, parent: str) -> int:
    if not (row := next(iter(s.world.named(parent, ROOT)), 0)):
        raise LookupError(f"no entity is named {parent!r}: give the name or the id of the parent")
    return _spawn(s, name, scene, s.world.ids[row])


class _Transition:
    """Reads the next scene while the loading scene is up, and then switches to it."""

    def __init__(self, s: Session, name: str, seconds: float) -> None:
        self._scene, self._name, self._left = s.scene, name, seconds
        self.preload = s.scene.preload(name)
        self._frames = s.world.events.draw
        self._frames.add(self._frame, self)

    def _frame(self) -> None:
        self._left -= self._scene.unscaled_dt
        if self._left <= 0 and self.preload.done:
            self._scene.switch(self._name)

    def close(self) -> None:
        self._frames.remove(self)


def _transition(s: Session) -> _Transition | None:
    return s.notes.get(ROOT, {}).get(_Transition)


def _load_scene(s: Session, name: str) -> bool:
    file = scene_file(s, name)
    if not (screen := s.preferences.get("loadingScene")):
        s.scene.switch(file.name)
        return True
    _add_child(s, screen)
    if earlier := _transition(s):
        earlier.close()
    transition = _Transition(s, file.name, s.preferences.get("loadingDelay", 0.0))
    s.notes.setdefault(ROOT, {})[_Transition] = transition
    return True


def _progress(s: Session) -> float:
    transition = _transition(s)
    return transition.preload.progress if transition else float(s.runtime.next_scene is None)


def _placed_child(s: Session, file: File) -> EntityHandle | None:
    """Return the top entity, named as a child scene, that has it as its prefab."""
    for row in s.world.named(_stem(file.name), ROOT):
        use = s.world.get(row, PrefabComponent)
        if use and isinstance(use.source, str) and s.library.find(use.source) == file:
            return s.wrap(s.world.ids[row], EntityHandle)
    return None


def _add_child(s: Session, name: str) -> bool:
    key = (file := scene_file(s, name)).name
    if placed := _placed_child(s, file):
        placed.enabled = True
    elif key not in s.children or not s.children[key].alive:
        s.children[key] = holder = s.scene.add(Object(name=_stem(key)))
        _spawn(s, key, None, holder.id)
    return True


def _remove_child(s: Session, name: str) -> bool:
    if placed := _placed_child(s, file := scene_file(s, name)):
        shown, placed.enabled = placed.enabled, False
        return bool(shown)
    holder = s.children.pop(file.name, None)
    return holder is not None and holder.alive and destroy(s, holder.id)


def preference(declaration: str, default: object, about: str) -> list[Function]:
    """Describe a value that lasts from scene to scene."""
    name = declaration.partition(":")[0]
    return value(
        declaration,
        lambda s: s.preferences.get(name, default),
        lambda s, new: s.preferences.update({name: new}),
        about,
    )


CLASSES = (
    Class(
        "BundleManager",
        "static",
        "Prefabs: scene files and models. A name may lack its `.scene.yaml`. One that lacks "
        "its `.prefab.yaml` is a bundle, and gets a root above the file's entities.",
        [
            method(
                "createBundle(name: string, scene: Scene, parent?: Entity) -> Entity",
                _spawn,
                "Returns the top entity, whose scripts have started.",
            ),
            method("createBundle(name: string, scene: Scene, parent: string) -> Entity", _spawn_at),
            method(
                "destroyBundle(scene: Scene, root: Entity) -> bool", lambda s, _, e: destroy(s, e)
            ),
        ],
    ),
    Class(
        "SceneManager",
        "static",
        "Scene files. A child scene's entities join the running scene, under one of its name. "
        "If the scene has that entity, with the child as its `prefab`, it is enabled and disabled.",
        [
            method(
                "loadScene(name: string) -> bool",
                _load_scene,
                "When this frame ends; or with a `loadingScene`, once its files are read.",
            ),
            value("loading: bool", lambda s: bool(_transition(s) or s.runtime.next_scene)),
            value("loadingProgress: float", _progress, about="From 0 to 1."),
            method(
                "holdLoading() -> bool",
                lambda s: False,
                "False: the loading scene goes with the scene that it covers.",
            ),
            method("releaseLoading()", lambda s: None),
            preference("loadingScene: string", "", "A child scene that `loadScene` shows."),
            preference("loadingDelay: float", 0.0, "The least seconds for which it is shown."),
            method("addChildScene(name: string) -> bool", _add_child),
            method("removeChildScene(name: string) -> bool", _remove_child),
            value(
                "currentSceneName: string",
                lambda s: _stem(s.scene.path.name) if s.scene.path else "",
            ),
        ],
    ),
)
