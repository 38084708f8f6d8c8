"""The whole description, and the numbers by which its functions and events are called."""

from collections.abc import Iterator

from footlight.scripting.doriax import (
    components,
    contacts,
    effects,
    engine,
    entities,
    interface,
    physics,
    rays,
    values,
)
from footlight.scripting.doriax.model import Class

CLASSES = {
    kind.name: kind
    for part in (values, entities, components, engine, physics, contacts, rays, interface, effects)
    for kind in part.CLASSES
}
"""Each comes after its base."""
FUNCTIONS = [(kind, f) for kind in CLASSES.values() for f in kind.functions if f.run is not None]
SIGNALS = [(kind, signal) for kind in CLASSES.values() for signal in kind.signals]
NUMBERS: dict[object, int] = {
    member: number for table in (FUNCTIONS, SIGNALS) for number, (_, member) in enumerate(table)
}


def lineage(kind: Class) -> Iterator[Class]:
    """Yield a class and its bases."""
    yield kind
    if kind.base:
        yield from lineage(CLASSES[kind.base])
