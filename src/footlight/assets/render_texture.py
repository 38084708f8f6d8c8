"""A texture that cameras draw into."""

import secrets
from collections.abc import Mapping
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

    wanted: str = "a render texture, such as {name: monitor, width: 256, height: 256}"

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        if isinstance(value, Mapping):
            value = value if value.get("name") else {**value, "name": UNNAMED}
        elif not isinstance(value, RenderTexture):
            raise ValidationError(self.wanted, resolved(value))
        return super().convert(value, reading)

    def zero(self) -> Record:
        return RenderTexture(name=UNNAMED)
