"""The format of Python values in a saved game, which `encoding` writes and `decoding` reads.

Numbers, text, booleans and None are written as they are, and a tuple as a list. Any other value is
a mapping whose one key is a type tag, as in `{vec3: [0, 1, 0]}`. A mutable value goes in the object
table and is `{object: N}` wherever it is used, which preserves sharing and cycles. A value that
cannot be saved is `{unsaved: [TYPE, REPRODUCIBLE]}`, also within a container or an instance.
"""

import base64
import itertools
import zlib
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePosixPath, PureWindowsPath
from random import Random
from types import SimpleNamespace
from typing import Any
from uuid import UUID

import numpy as np

from footlight.api.entity import EntityHandle
from footlight.api.objects import Object
from footlight.api.preload import Preload
from footlight.api.registry import DEFAULTS
from footlight.api.scene import Scene
from footlight.api.timing import Callback
from footlight.assets.files import MAX_FILE_BYTES
from footlight.assets.inline import Material
from footlight.assets.render_texture import RenderTexture
from footlight.assets.yaml_data import inline_yaml
from footlight.core.data import resolved
from footlight.core.fields import Nested, Record
from footlight.core.kinds import Kind
from footlight.core.vectors import Color, Quat, Vec2, Vec3, Vec4
from footlight.debug.api import Debug
from footlight.navigation.api import Navigation
from footlight.scene.components import Component
from footlight.timing.scheduler import Timer
from footlight.timing.tasks import Subscription, Task, Wait
from footlight.timing.tween import Tween
from footlight.user_data.settings import UserSettings

# The keys of these tables are part of the file format.
VECTORS = {"vec2": Vec2, "vec3": Vec3, "vec4": Vec4, "quat": Quat, "color": Color}
SEQUENCES = {"list": list, "set": set, "deque": deque}
MAPPINGS = {"dict": dict, "defaultdict": defaultdict, "counter": Counter, "ordered": OrderedDict}
TEXTS: dict[str, tuple[type, Callable[[str], object]]] = {
    "path": (type(Path()), Path),
    "posix_path": (PurePosixPath, PurePosixPath),
    "windows_path": (PureWindowsPath, PureWindowsPath),
    "date": (date, date.fromisoformat),
    "time": (time, time.fromisoformat),
    "datetime": (datetime, datetime.fromisoformat),
    "fraction": (Fraction, Fraction),
    "decimal": (Decimal, Decimal),
    "uuid": (UUID, UUID),
}
"""The types that are written as text, each with its parser."""
IMMUTABLE_BASES = (tuple, frozenset, str, bytes, int, float)
OBJECT_FIELDS = ("position", "rotation", "scale", "visible")
"""What is saved, besides its components, of an `Object` that has not been added."""
JOBS = {"timer": Timer, "tween": Tween, "task": Task, "subscription": Subscription}
VALUES: dict[str, type] = {
    "wait": Wait,
    "preload": Preload,
    "callback": Callback,
    "material": Material,
    "render_texture": RenderTexture,
}
SCENE_MEMBERS: dict[type, str] = {
    UserSettings: "user_settings",
    Debug: "debug",
    Navigation: "navigation",
}
"""Classes of attributes of the scene that are no part of the game's state."""
ITERATORS = (enumerate, iter, reversed, zip, itertools.count, itertools.cycle)
"""The only functions that loading calls to rebuild an iterator."""
_STANDARD = (bool, dict, float, int, list, set, str, tuple, print, SimpleNamespace)
_BUILT_INS: tuple[Any, ...] = (*DEFAULTS.wrappers, Object, EntityHandle, *_STANDARD, *ITERATORS)
BUILT_IN = {value.__name__: value for value in _BUILT_INS}
TAGS = {kind: tag for table in (VECTORS, SEQUENCES, MAPPINGS, JOBS) for tag, kind in table.items()}
TEXT_TAGS = {kind: tag for tag, (kind, _) in TEXTS.items()}
MAX_DEPTH = 40
"""Nested instances are handled recursively to this depth. Deeper ones are deferred."""


def compress(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data, 1)).decode()


def decompress(text: str) -> bytes:
    return zlib.decompressobj().decompress(base64.b64decode(text), MAX_FILE_BYTES)


def encode_random(random: Random) -> list[object]:
    _, words, spare = random.getstate()
    return [base64.b64encode(np.array(words, "<u4").tobytes()).decode(), spare]


def decode_random(random: Random, data: Any) -> Random:
    words, spare = map(resolved, data)
    random.setstate((3, tuple(np.frombuffer(base64.b64decode(str(words)), "<u4").tolist()), spare))
    return random


def value_types(scene: Scene) -> dict[str, Any]:
    """Return the records, dataclasses and named tuples that are saved under a name."""
    return {**VALUES, **scene.registry.values, **scene.world.component_types}


def record_kind(kind: type[Record]) -> Kind:
    return kind.kind() if issubclass(kind, Component) else Nested(kind)


def is_plain_data(data: object) -> bool:
    """Tell whether a file can hold it. An asset made in memory, for example, is not plain data."""
    try:
        inline_yaml(data)
    except TypeError:
        return False
    return True
