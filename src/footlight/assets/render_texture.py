"""A texture that cameras draw into."""

import secrets
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from footlight.assets.image import MAX_IMAGE_SIDE
from footlight.core.data import resolved
from footlight.core.diagnostics import caller
from footlight.core.fields import Nested, Range, Record, schema_of
from footlight.core.kinds import ReadContext, ValidationError

UNNAMED = "output"
"""The name of one that a file writes with none."""
Side = Annotated[int, Range(1, MAX_IMAGE_SIDE)]


@dataclass(frozen=True)
class RenderTexture(Record):
    """A camera's `output`. Materials and pictures take it wherever they take an image."""

    checks_itself = True
    width: Side = 256
    """In pixels."""
    height: Side = 256
    """In pixels."""
    name: str = ""
    """Those of one name are one texture, of the size that its camera gives. Empty: a new name."""

    def __post_init__(self) -> None:
        schema = schema_of(RenderTexture)
        for name in schema.fields:
            object.__setattr__(self, name, schema.convert(name, getattr(self, name)))
        if not self.name:
            # A counter would give the name of another texture in a game that is loaded later.
            object.__setattr__(self, "name", f"texture-{secrets.token_hex(4)}")
        if not self.where.file:
            object.__setattr__(self, "where", caller())


@dataclass(frozen=True)
class RenderTextureKind(Nested):
    """Gives the same value each time that it reads the same data."""

    wanted: str = "a render texture, such as fl.RenderTexture(256, 256) or {name: monitor}"

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        if isinstance(value, Mapping):
            value = value if value.get("name") else {**value, "name": UNNAMED}
        elif not isinstance(value, RenderTexture):
            raise ValidationError(self.wanted, resolved(value))
        return super().convert(value, reading)

    def zero(self) -> Record:
        return RenderTexture(name=UNNAMED)


RENDER_TEXTURE = RenderTextureKind(RenderTexture)


def private_outputs(entities: Sequence[Mapping[str, object]]) -> set[str]:
    """Return the names of the render textures that these entities both draw into and show.

    Each copy of the entities needs textures of its own in their place. `entities` are plain data.
    """
    cameras = (components.get("camera") for components in entities)
    outputs = Counter(_name(c.get("output")) for c in cameras if isinstance(c, Mapping))
    if not outputs.keys() - {None}:
        return set()
    mentions = Counter(name for data in entities for own in data.values() for name in _names(own))
    return {name for name, count in outputs.items() if name and mentions[name] > count}


def with_private_outputs(
    components: Mapping[str, object], names: Collection[str], copy: int
) -> Mapping[str, object]:
    """Return an entity's components with those render textures renamed for the copy of that id."""

    def renamed(data: object) -> object:
        if isinstance(data, dict) and (name := _name(data)) in names:
            return {**data, "name": f"{name}#{copy}"}
        return within(data)

    def within(data: object) -> object:
        if isinstance(data, dict):
            return {key: renamed(item) for key, item in data.items()}
        return [renamed(item) for item in data] if isinstance(data, list) else data

    return {key: within(data) for key, data in components.items()} if names else components


def _name(data: object) -> str | None:
    """Return its name, if the data has the form of a render texture."""
    if isinstance(data, Mapping) and data and data.keys() <= {"name", "width", "height"}:
        return str(data.get("name") or UNNAMED)
    return None


def _names(data: object) -> Iterator[str]:
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from [name] if (name := _name(item)) else _names(item)
