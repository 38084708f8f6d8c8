"""YAML to and from plain data whose scalars keep their spelling and their line."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from types import NoneType
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from footlight.core._native import read_yaml
from footlight.core.data import BOOLEANS, Scalar
from footlight.core.diagnostics import ContentError, Location

MAX_NESTING = 260
MAX_ALIASED_VALUES = 2_000_000
ITEM = np.dtype(
    [(name, np.int64) for name in ("parent", "depth", "size", "line", "last_line", "start", "end")]
    + [("digest", np.uint64), ("tree_digest", np.uint64)]
)
"""`size` counts an item with its descendants, and `start` and `end` count bytes. `digest` is of
its own keys and values and their lines within it; `tree_digest` is of its descendants' too."""
_BARE = re.compile(r"(?:[\w.~/+]|-[\w.])[\w./+\-]*+(?:[: ][\w.+\-][\w./+\-]*+)*")
_BARE_TEXT = re.compile(r"[^\W\d][\w./\-]*(?: [\w./\-]+)*")
_RESERVED_WORDS = frozenset({*BOOLEANS, "null", "y", "n"})
_LOST_COLOUR = re.compile(r": +#(?:[0-9a-fA-F]{3}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})\b")
_QUOTE_COLOUR = 'put a colour in quotes, as in "#ff8000"'
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


@dataclass(slots=True)
class _Open:
    """A list or mapping being read. A mapping's keys and values alternate in `items`."""

    items: list[Any]
    anchor: str | None
    first_value: int
    height: int = 1


class Outline(NamedTuple):
    """A document whose tree of items has been taken out of it, and numbered depth first."""

    document: object
    items: dict[int, dict[str, object]]
    """Those that were asked for."""
    table: NDArray[np.void]
    """An `ITEM` for each."""


@dataclass(slots=True)
class _Builder:
    """What the native reader leaves to Python."""

    text: str
    file: str
    lost: set[int] | None = None

    def decode(self, scalar: str, indent: int) -> str | None:
        import yaml

        try:
            entry = yaml.load(f"{' ' * indent}key: {scalar}", yaml.CBaseLoader)
        except yaml.YAMLError:
            return None
        return entry["key"] if isinstance(entry["key"], str) else None

    def mapping(self, plain: dict[str, object], special: list[object]) -> dict[str, object]:
        return _mapping([*chain(*plain.items()), *special], Location(self.file))

    def check_empty(self, line: int) -> None:
        if self.lost is None:
            colours = islice(_LOST_COLOUR.finditer(self.text), 100)
            self.lost = {self.text.count("\n", 0, colour.start()) + 1 for colour in colours}
        if line in self.lost:
            message = "this value is empty, since # starts a comment"
            raise ContentError(Location(self.file, line), "syntax", message, fix=_QUOTE_COLOUR)


def parse_yaml(text: str, file: str) -> object:
    """Return dicts, lists and `Scalar`s, or raise `ContentError`."""
    read = read_yaml(text, Scalar, _Builder(text, file))
    return parse_with_libyaml(text, file) if read is None else read[0]


def outline_yaml(text: str, file: str, keys: tuple[str, str], wanted: bytes) -> Outline | None:
    """Return a document's outline, with the items whose byte in `wanted` is not zero.

    `keys` are those of the list of items in the document, and in an item. It is None for a text
    that needs `parse_yaml`. Not all the faults of an item that is not wanted are found.
    """
    read = read_yaml(text, Scalar, _Builder(text, file), *keys, wanted)
    return read and Outline(read[0], read[1], np.frombuffer(read[2], ITEM))


def check_syntax(text: str, file: str) -> None:
    """Raise `ContentError` for broken YAML, much sooner than parsing a long text would."""
    import yaml

    try:
        cast("Any", yaml.CSafeLoader(text)).raw_parse()
    except yaml.YAMLError as error:
        raise _syntax_error(error, text, file) from None


def parse_with_libyaml(text: str, file: str) -> object:
    """Like `parse_yaml`, for all of YAML, and many times slower."""
    import yaml

    stack = [_Open([], None, 0)]
    anchors: dict[str, tuple[object, int, int]] = {}
    values = aliased = 0
    builder = _Builder(text, file)
    try:
        for event in yaml.parse(text, yaml.CSafeLoader):
            line, size, height = event.start_mark.line + 1 if event.start_mark else 0, 1, 0
            if tag := getattr(event, "tag", None):
                message = f"YAML tags such as {tag} are not read"
                raise ContentError(Location(file, line), "syntax", message, fix="remove the tag")
            value: object
            if isinstance(event, yaml.ScalarEvent):
                value = scalar = Scalar(event.value)
                scalar.line, scalar.quoted, anchor = line, bool(event.style), event.anchor
                values += 1
                if not (scalar or scalar.quoted):
                    builder.check_empty(line)
            elif isinstance(event, yaml.CollectionStartEvent):
                stack.append(_Open([], event.anchor, values))
                values += 1
                _check_limits(len(stack), aliased, file, line)
                continue
            elif isinstance(event, yaml.CollectionEndEvent):
                done = stack.pop()
                is_list = isinstance(event, yaml.SequenceEndEvent)
                value = done.items if is_list else _mapping(done.items, Location(file, line))
                anchor, size, height = done.anchor, values - done.first_value, done.height
            elif isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchors:
                    message, fix = f"no anchor &{event.anchor} is complete here", "define it above"
                    raise ContentError(Location(file, line), "syntax", message, fix=fix)
                anchor, (value, size, height) = None, anchors[event.anchor]
                values, aliased = values + size, aliased + size
                _check_limits(len(stack) + height, aliased, file, line)
            elif isinstance(event, yaml.DocumentStartEvent) and stack[0].items:
                message = "the file holds a second YAML document"
                raise ContentError(Location(file, line), "syntax", message, fix="remove the ---")
            else:
                continue
            if anchor:
                anchors[anchor] = value, size, height
            stack[-1].items.append(value)
            stack[-1].height = max(stack[-1].height, height + 1)
    except yaml.YAMLError as error:
        raise _syntax_error(error, text, file) from None
    return stack[0].items[0] if stack[0].items else None


def _check_limits(depth: int, aliased: int, file: str, line: int) -> None:
    if depth > MAX_NESTING:
        message = f"values are nested more than {MAX_NESTING} deep"
        raise ContentError(Location(file, line), "limit", message, fix="flatten them")
    if aliased > MAX_ALIASED_VALUES:
        message = f"aliases expand to more than {MAX_ALIASED_VALUES:,} values"
        raise ContentError(Location(file, line), "limit", message, fix="use a prefab instead")


def _mapping(items: list[Any], end: Location) -> dict[str, object]:
    own: dict[str, object] = {}
    merged: dict[str, object] = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key, Scalar):
            raise ContentError(end, "syntax", "a key must be a word", fix="write `key: value`")
        if key in own:
            where, message = Location(end.file, key.line), f"{str(key)!r} is given twice"
            raise ContentError(where, "duplicate-name", message, fix="remove or rename one")
        sources = value if isinstance(value, list) else [value]
        if key == "<<" and not key.quoted and all(isinstance(item, dict) for item in sources):
            for source in reversed(sources):
                merged |= source
        else:
            own[key] = value
    return merged | own if merged else own


def _syntax_error(error: Exception, text: str, file: str) -> ContentError:
    mark, context = getattr(error, "problem_mark", None), getattr(error, "context_mark", None)
    if mark is None:
        line = text.encode().count(b"\n", 0, getattr(error, "position", 0)) + 1
        message = "the text holds a control character"
        return ContentError(Location(file, line), "syntax", message, fix="remove it")
    lines = text.rstrip().split("\n")
    problem = getattr(error, "problem", "")
    if context is not None and re.search(r"',' or|end of stream|expected ':'", problem):
        mark = context
    written = lines[min(mark.line, len(lines) - 1)]
    tabbed = "\t" in written[: len(written) - len(written.lstrip())]
    fix = "check indentation, brackets and quotes"
    if tabbed:
        fix = "indent with spaces, not tabs"
    elif _LOST_COLOUR.search(written):
        fix = f"# starts a comment: {_QUOTE_COLOUR}"
    elif re.search("mapping values|',' or", problem) and re.search(
        r": [^:,{\['\"]+:(?: |$)", written
    ):
        fix = 'put text that has a colon in quotes, as in "Score: 0"'
    where = Location(file, min(mark.line + 1, len(lines)), mark.column + 1)
    return ContentError(where, "syntax", f"broken YAML: {problem}", fix=fix)


def inline_yaml(data: Any) -> str:
    """Return plain data as one line of YAML; raise TypeError for anything else."""
    return (_WRITERS.get(type(data)) or _writer(data))(data)


def _writer(data: object) -> Callable[[Any], str]:
    for kind, write in (*_WRITERS.items(), (Mapping, _mapping_text)):
        if isinstance(data, kind):
            return write
    raise TypeError(f"a {type(data).__name__} cannot be saved: put it in a file and use its name")


def _scalar_text(data: Scalar) -> str:
    if not data.quoted and (not data or _BARE.fullmatch(data)):
        return str(data) or "null"
    return _text(str(data))


@lru_cache(maxsize=1024)
def _text(data: str) -> str:
    if _BARE_TEXT.fullmatch(data) and data.lower() not in _RESERVED_WORDS:
        return str(data)
    quoted = json.dumps(data, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted)


def _float_text(data: float) -> str:
    text = repr(float(data) + 0.0).removesuffix(".0")
    if "e" in text:  # YAML 1.1 readers take 1e-07 for text.
        return text if "." in text else text.replace("e", ".0e")
    return text.replace("inf", ".inf").replace("nan", ".nan") if "n" in text else text


def _mapping_text(data: Mapping[object, object]) -> str:
    entries = [
        f"{_text(key) if type(key) is str else inline_yaml(key)}: {inline_yaml(item)}"
        for key, item in data.items()
    ]
    return f"{{{', '.join(entries)}}}"


def _list_text(data: Sequence[object]) -> str:
    # Most of a scene is vectors, which are quickest written whole.
    if type(data) is list and {*map(type, data)} == {float}:
        text = repr(data).replace(".0,", ",").replace(".0]", "]")
        if not ("e" in text or "n" in text or "-0," in text or "-0]" in text):
            return text
    return f"[{', '.join([(_WRITERS.get(type(item)) or _writer(item))(item) for item in data])}]"


_WRITERS: dict[type, Callable[[Any], str]] = {
    Scalar: _scalar_text,
    str: _text,
    bool: json.dumps,
    int: int.__repr__,
    NoneType: json.dumps,
    float: _float_text,
    dict: _mapping_text,
    list: _list_text,
    tuple: _list_text,
}
