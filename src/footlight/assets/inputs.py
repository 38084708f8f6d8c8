"""The value of a material's or an object's input: numbers, or an image."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from footlight.assets.image import Image
from footlight.assets.render_texture import RENDER_TEXTURE, RenderTexture
from footlight.core._native import convert
from footlight.core.data import Scalar
from footlight.core.kinds import (
    Asset,
    ColorKind,
    Kind,
    ListOf,
    Number,
    ReadContext,
    ValidationError,
)

Numbers = tuple[float, ...]
AnyImage = str | Image | RenderTexture
_NUMBERS = ListOf(Number())
_RULE = _NUMBERS.rule()


@dataclass(frozen=True)
class InputKind(Asset):
    """Numbers, or a colour's name for its four; or an image, or its name."""

    type: type = Image
    inline: Kind | None = _NUMBERS

    def convert(self, value: object, reading: ReadContext | None = None) -> Any:
        if (numbers := convert(_RULE, value)) is not NotImplemented:
            return numbers
        plain = value.resolve() if isinstance(value, Scalar) else value
        if isinstance(plain, str):
            with suppress(ValidationError):
                return tuple(ColorKind().convert(plain))
        if isinstance(plain, bool) or (
            isinstance(plain, np.ndarray) and plain.dtype.kind in "biuf"
        ):
            return _NUMBERS.convert((np.ravel(plain) + 0).tolist())
        if isinstance(plain, str | Image | os.PathLike):
            return super().convert(value, reading)
        if isinstance(plain, Mapping | RenderTexture):
            return RENDER_TEXTURE.convert(value, reading)
        return _NUMBERS.convert(value, reading)

    def encode(self, value: Any) -> object:
        drawn = isinstance(value, RenderTexture)
        return RENDER_TEXTURE.encode(value) if drawn else super().encode(value)

    def zero(self) -> Numbers:
        return ()


InputValue = Annotated[Any, InputKind()]


def split_inputs(inputs: Mapping[str, Any]) -> tuple[dict[str, Numbers], dict[str, AnyImage]]:
    """Return those that are numbers, and those that are images."""
    numbers = {name: value for name, value in inputs.items() if isinstance(value, tuple)}
    return numbers, {name: value for name, value in inputs.items() if name not in numbers}
