"""Actions, and the animations of sprites."""

from footlight.animation.actions import Action, Actions
from footlight.api.entity import EntityHandle
from footlight.core.handles import row_of
from footlight.scripting.doriax.model import Class, Run, method, value
from footlight.scripting.doriax.session import Session
from footlight.scripting.doriax.sprites import hold, resume
from footlight.ui import api as ui
from footlight.ui.components import SpriteComponent


def _action(it: EntityHandle) -> Action:
    if (action := it.get(Action)) is None:
        raise LookupError(f"{it} is no action: give it that component")
    return action


def _find(s: Session, id: int) -> EntityHandle:
    """Return the entity, which is a `Sprite` of the interface if that plays its own frames."""
    it = s.wrap(id, EntityHandle)
    return s.wrap(id, ui.Sprite) if it.get(Action) is None and it.get(SpriteComponent) else it


def _plays_itself(it: EntityHandle) -> bool:
    return isinstance(it, ui.Sprite) and it.get(Action) is None


def _start(s: Session, it: EntityHandle) -> None:
    if _plays_itself(it):
        resume(s, it)
    else:
        it.set(_action(it).changed(playing=True))


def _pause(s: Session, it: EntityHandle) -> None:
    if _plays_itself(it):
        hold(s, it)
    else:
        it.set(_action(it).changed(playing=False))


def _stop(s: Session, it: EntityHandle) -> None:
    _pause(s, it)
    if not _plays_itself(it):
        s.world.system(Actions).played.pop(row_of(it), None)


def _restart(s: Session, it: EntityHandle) -> None:
    _stop(s, it)
    _start(s, it)


def _running(s: Session, it: EntityHandle) -> bool:
    return bool(
        it.playing if isinstance(it, ui.Sprite) and _plays_itself(it) else _action(it).playing
    )


def action_field(name: str) -> tuple[Run, Run]:
    """Return the getter and the setter of a field of an entity's `action`."""
    return (
        lambda s, it: getattr(_action(it), name),
        lambda s, it, new: it.set(_action(it).changed(**{name: new})),
    )


def _target(s: Session, it: EntityHandle) -> int:
    action = it.get(Action)
    return action.target.id if action and action.target else it.id


def _set_target(s: Session, it: EntityHandle, id: int) -> None:
    it.set(_action(it).changed(target={"entity": id}))


TIMELINE = {"start": _start, "stop": _stop, "restart": _restart, "isRunning": _running}
"""What an `Animation` does when it is an entity's `action`."""

CLASSES = (
    Class(
        "ActionComponent",
        "component",
        "Its fields can only be read.",
        [value("target: Entity", _target), value("speed: float", lambda s, it: _action(it).speed)],
        needs=(Action,),
    ),
    Class(
        "Action",
        "handle",
        "An entity's `action`, or the `frames` of its `sprite`.",
        [
            method("start()", _start, "One that is paused goes on."),
            method("pause()", _pause),
            method("stop()", _stop),
            method("restart()", _restart),
            method("isRunning() -> bool", _running),
            value("target: Entity", _target, _set_target),
            value("speed: float", *action_field("speed")),
        ],
        base="EntityHandle",
        needs=(Action, SpriteComponent),
        find=_find,
        make=lambda s: EntityHandle(action={"playing": False}),
    ),
    Class(
        "TimedAction",
        "handle",
        "An `action` that moves, turns, scales or tints its target.",
        [
            value("duration: float", *action_field("seconds")),
            value("loop: bool", *action_field("loop")),
        ],
        base="Action",
        needs=(Action,),
        make=lambda s: EntityHandle(action={"playing": False}),
    ),
    Class(
        "SpriteAnimation",
        "handle",
        "An `Action` that shows a sprite's frames.",
        base="Action",
        needs=(SpriteComponent, Action),
        find=_find,
        make=lambda s: ui.Sprite(),
    ),
)
