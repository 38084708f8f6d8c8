"""The whole description, and the numbers by which its functions and events are called."""

from footlight.scripting.doriax import (
    actions,
    cameras,
    components,
    contacts,
    controls,
    debug,
    effects,
    engine,
    entities,
    graphics2d,
    interface,
    joints,
    lights,
    meshes,
    navigation,
    objects,
    physics,
    profiler,
    rays,
    scenes,
    shapes,
    sprites,
    terrain,
    values,
)
from footlight.scripting.doriax.model import Class
from footlight.scripting.doriax.session import Session

CLASSES = {
    kind.name: kind
    for part in (
        values,
        entities,
        objects,
        cameras,
        lights,
        meshes,
        components,
        engine,
        scenes,
        physics,
        joints,
        navigation,
        contacts,
        rays,
        interface,
        sprites,
        actions,
        controls,
        effects,
        shapes,
        graphics2d,
        terrain,
        profiler,
        debug,
    )
    for kind in part.CLASSES
}
"""Each comes after its base."""
FUNCTIONS = [(kind, f) for kind in CLASSES.values() for f in kind.functions if f.run is not None]
SIGNALS = [(kind, signal) for kind in CLASSES.values() for signal in kind.signals]
NUMBERS: dict[object, int] = {
    member: number for table in (FUNCTIONS, SIGNALS) for number, (_, member) in enumerate(table)
}


# Of handles that share a wrapper the first is the general one, except that a `Model` is a `Mesh`
# that can do more.
_BY_WRAPPER: dict[type, Class] = {
    kind.wrapper: kind
    for kind in reversed(CLASSES.values())
    if kind.kind == "handle" and kind.name != "Mesh"
}


def handle_class(s: Session, id: int) -> Class:
    """Return the most specific class of handle for an entity."""
    wrapper = s.scene.wrapper_class(s.row(id))
    kind = next(_BY_WRAPPER[base] for base in wrapper.__mro__ if base in _BY_WRAPPER)
    bare = () if kind.base else (CLASSES["Sound"], CLASSES["TimedAction"])
    return next((other for other in bare if other.fits(s, id)), kind)
