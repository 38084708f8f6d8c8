"""Doriax's collision categories, which are bits, as the names of layers."""

import re

_NAME = re.compile(r"category_([0-9]{1,5})")


def layer_of(category: int) -> str:
    return "default" if category == 1 else f"category_{category}"


def category_of(layer: str) -> int:
    """A layer of any other name is in the first category."""
    return int(found[1]) if (found := _NAME.fullmatch(layer)) else 1
