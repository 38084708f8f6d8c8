"""What each block of an OGRE script takes, found by asking its translator.

A translator is given a block that holds one unknown word. The choices that it suggests for that
word, and the resources that it looks up or defines under it, tell what may stand there.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from footlight.assets.glsl import GLSL_SUFFIXES
from footlight.assets.image import Image
from footlight.assets.material import MaterialAsset
from footlight.core.diagnostics import display_name
from footlight.engine.declarations import field_doc
from footlight.formats.ogre import kinds
from footlight.formats.ogre.auto_parameters import SUPPLIED
from footlight.formats.ogre.compiler import Attribute, Compiler, Manager, Object
from footlight.formats.ogre.compositors import CompositorPass, CompositorTechnique
from footlight.formats.ogre.diagnostics import ScriptReport, Suggester
from footlight.formats.ogre.overlays import FontDefinition
from footlight.formats.ogre.programs import ProgramDefinition, SharedParameters
from footlight.formats.ogre.reader import LOWERINGS, ScriptReader
from footlight.formats.ogre.values import Definition
from footlight.lsp.syntax import ANY_FILE, Names, Term

T = TypeVar("T")
UNKNOWN_WORD = "unknownword"
MAX_VALUES = 8
_IMAGES = Names(Image, files=True)
_TARGETS = Names("compositor texture", local=True, renamable=False)
# The names that are looked up only when an asset is built, by keyword and position.
_LATE_NAMES: dict[tuple[type | None, str, int | None], Names] = {
    **{(None, word, 0): _IMAGES for word in ("texture", "cubic_texture", "anim_texture", "image")},
    (None, "set_texture_alias", 1): _IMAGES,
    **{(None, "triplanarTexturing", index): _IMAGES for index in (3, 4, 5)},
    (None, "image_based_lighting", 1): _IMAGES,
    **{(None, "lighting_stage", index): _IMAGES for index in (1, 2)},
    **{
        (None, word, 0): Names(MaterialAsset)
        for word in ("material", "shadow_caster_material", "shadow_receiver_material")
    },
    (None, "delegate", 0): Names(ProgramDefinition),
    (None, "attach", None): Names(ProgramDefinition),
    (None, "shared_params_ref", 0): Names(SharedParameters),
    (ProgramDefinition, "source", 0): Names("source", True, GLSL_SUFFIXES),
    (FontDefinition, "source", 0): Names("source", True, (".ttf", ".otf", ".png")),
    (CompositorTechnique, "texture", 0): _TARGETS,
    (CompositorTechnique, "texture_ref", 0): _TARGETS,
    (CompositorPass, "input", 1): _TARGETS,
}


def names_of(kind: type) -> Names:
    """Return the namespace of a class of definitions: that of the assets made of them, if any."""
    return Names(next((asset for asset, sources in LOWERINGS.items() if kind in sources), kind))


class Header(NamedTuple):
    keyword: str
    values: tuple[str, ...]
    """After the name, if the block has one."""
    named: bool


class _Probe(Compiler):
    """Records what translators ask about the unknown word. Every resource exists."""

    def __init__(self, managers: Sequence[Manager]) -> None:
        self.faults = ScriptReport(Suggester())
        super().__init__("", "", managers, {}, self.faults)
        self.suggest = self._suggest
        self.choices: dict[str, None] = {}
        self.looked_up: type | None = None
        self.made: type | None = None
        self.owner: Any = None

    def translate(self, node: Object, parent: Object | None = None) -> None:
        if node.keyword == UNKNOWN_WORD and parent:
            self.owner = parent.context
        super().translate(node, parent)

    def define(self, name: str, resource: T, node: Object, kind: type | None = None) -> T:
        if name == UNKNOWN_WORD:
            self.made = kind or type(resource)
        return resource

    def exists(self, kind: type, name: str) -> bool:
        self.find(kind, name)
        return True

    def find(self, kind: type[T], name: str) -> T | None:
        if name == UNKNOWN_WORD:
            self.looked_up = kind
        return None

    def _suggest(self, word: str, choices: Collection[str], otherwise: str = "") -> str:
        if word == UNKNOWN_WORD:
            self.choices.update(dict.fromkeys(choices))
        return ""


class Block:
    """The vocabulary inside the blocks with these headers, the outermost first."""

    def __init__(self, reader: ScriptReader, headers: tuple[Header, ...] = ()) -> None:
        self._reader, self._headers = reader, headers
        self._inner: dict[Header, Block] = {}
        self._values: dict[tuple[str, int], Term] = {}

    def inner(self, header: Header) -> "Block":
        if header not in self._inner:
            self._inner[header] = Block(self._reader, (*self._headers, header))
        return self._inner[header]

    def home_of(self, keyword: str) -> "Block":
        """Return the nearest block, this or one within, that may hold one with that keyword."""
        level = [self]
        for _ in range(4):
            if home := next((block for block in level if keyword in block.blocks), None):
                return home
            level = [
                block.inner(Header(word, (), True)) for block in level for word in block.blocks
            ]
        return self

    @cached_property
    def blocks(self) -> list[str]:
        """The keywords of the blocks that it may hold."""
        return [*self._contents.choices, *(() if self._headers else self._reader.extensions[1])]

    @cached_property
    def keys(self) -> Mapping[str, Term]:
        """Its attributes and blocks."""
        words = [*self._run(self._attribute(UNKNOWN_WORD, ["1"])).choices] if self._headers else []
        if isinstance(self._contents.owner, Definition):
            words = [*self._contents.owner.keywords()]
        if isinstance(self._contents.owner, ProgramDefinition):
            words.append("preprocessor_defines")  # It takes any word, and only this one counts.
        return {
            **{word: Term("block") for word in self.blocks},
            **{w: self._term(w) for w in words},
        }

    @cached_property
    def name(self) -> Term:
        """The term of the word after its keyword."""
        probe = self._run(None, UNKNOWN_WORD)
        if kind := probe.made or probe.looked_up:
            return Term(_described(kind), names=names_of(kind), defines=bool(probe.made))
        return Term(names=_TARGETS if self._headers[-1].keyword == "target" else None)

    def header_choices(self, before: Sequence[str]) -> Collection[str]:
        """Return what may follow these values in its header."""
        *outer, last = self._headers
        if self.name.defines and self.name.names == Names(ProgramDefinition):
            return "glsl", "unified"
        asked = last._replace(values=(*before, UNKNOWN_WORD))
        return self._run(None, headers=(*outer, asked)).choices

    def value(self, keyword: str, index: int) -> Term:
        """Return the term of an attribute's value, without its choices."""
        if (keyword, index) not in self._values:
            own, kind = self.keys.get(keyword) or Term(), type(self._contents.owner)
            places = ((k, keyword, n) for k in (kind, None) for n in (index, None))
            names = next((_LATE_NAMES[place] for place in places if place in _LATE_NAMES), None)
            if names is None and keyword in self.keys:
                values = [*["1"] * index, UNKNOWN_WORD]
                looked_up = self._run(self._attribute(keyword, values)).looked_up
                names = names_of(looked_up) if looked_up else None
            defines = names is _TARGETS and kind is CompositorTechnique
            self._values[keyword, index] = Term(
                own.detail, own.doc, names=names or ANY_FILE, defines=defines
            )
        return self._values[keyword, index]

    def choices(self, keyword: str, before: Sequence[str]) -> Collection[str]:
        """Return the words that may follow these values of an attribute."""
        if keyword.endswith("_auto"):  # They are checked when the program is built.
            return SUPPLIED if len(before) == 1 else ()
        found: dict[str, None] = {}
        for after in range(MAX_VALUES):
            values = [*before, UNKNOWN_WORD, *["1"] * after]
            found |= self._run(self._attribute(keyword, values)).choices
        return found

    @cached_property
    def _contents(self) -> _Probe:
        return self._run(Object(UNKNOWN_WORD, 0, "", (), "", 1, [], {}))

    def _term(self, keyword: str) -> Term:
        """Its complaint about too many values says which it takes."""
        faults = self._run(self._attribute(keyword, ["1"] * 99)).faults
        form = next((f.fix.removeprefix("give ") for f in faults if "cannot take" in f.message), "")
        owner = self._contents.owner
        default = _written(getattr(owner, keyword, None))
        choices = self.choices(keyword, ())
        doc = field_doc(type(owner), keyword)
        if any(word not in form for word in choices) and not form.startswith("on or off"):
            doc = f"{doc}\n\nTakes {', '.join(f'`{word}`' for word in choices)}.".lstrip()
        if isinstance(owner, Definition) and keyword in owner.IGNORED:
            doc = f"{doc}\n\nIgnored: {owner.IGNORED[keyword]}.".lstrip()
        detail = f"{form}; by default {default}" if form and default else form or "attribute"
        return Term(detail, doc, color=form.startswith("red green blue"))

    def _attribute(self, keyword: str, values: list[str]) -> Attribute:
        return Attribute(keyword, self._reader.extensions[1].get(keyword, 0), values, "", 1)

    def _run(
        self, child: Attribute | Object | None, name: str = "name", headers: Sequence[Header] = ()
    ) -> _Probe:
        """Translate these blocks around one child. `name` is that of the innermost."""
        managers, ids = self._reader.extensions
        for keyword, values, named in reversed(headers or self._headers):
            children = [] if child is None else [child]
            child = Object(keyword, ids.get(keyword, 0), name * named, values, "", 1, children, {})
            name = "name"
        probe = _Probe([*managers, kinds.manager])
        if isinstance(child, Object):
            with suppress(Exception):  # An application's translator may expect more in its block.
                probe.translate(child)
        return probe


def _described(kind: type) -> str:
    return display_name(kind).removesuffix(" definition")


def _written(default: object) -> str:
    """Return a default as a script would write it, or nothing."""
    if isinstance(default, bool):
        return "on" if default else "off"
    if isinstance(default, float):
        return f"{default:g}"
    if type(default) is tuple:
        return " ".join(map(_written, default))
    return str(default) if isinstance(default, str | int) else ""
