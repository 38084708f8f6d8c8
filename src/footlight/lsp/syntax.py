"""What a language tells about a text: its tokens, each with what may stand there."""

import math
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from footlight.assets.files import File
from footlight.core.diagnostics import NOWHERE, Location
from footlight.engine.engine import Engine

CURSOR = "\u01c2"
"""A letter that completion inserts, so that there is a token even where nothing is typed yet."""


@dataclass(frozen=True)
class Names:
    """A namespace: the things that a value may name."""

    kind: type | str
    """The class of an asset or a definition, or else a word for it."""
    files: bool = False
    """Whether a path is such a name."""
    suffixes: tuple[str, ...] = ()
    """The endings of those files, where `kind` does not tell them."""
    local: bool = False
    """Whether a name holds only within its file."""
    renamable: bool = True


ANY_FILE = Names("file", files=True)
"""For a value that no table describes: it is a reference if there is such a file."""
ANY_OBJECT = Names("object")
"""Matches a name of any kind."""


@dataclass(eq=False)
class Term:
    """A keyword, key, element or attribute: what it means, and what it holds."""

    detail: str = ""
    """Its type and default, in one line."""
    doc: str = ""
    keys: "Mapping[str, Term]" = field(default_factory=dict)
    """The keys or elements inside it."""
    any_key: "Term | None" = None
    """For the keys that the author names."""
    key_names: Names | None = None
    """For such a term, what its key names."""
    attributes: "Mapping[str, Term]" = field(default_factory=dict)
    choices: Collection[str] = ()
    names: Names | None = None
    defines: bool = False
    """Whether its value defines a name, and does not refer to one."""
    color: bool = False
    channels: Sequence[str] = ()
    """The attributes that make up a colour."""
    outlined: bool = False
    refine: "Callable[[Mapping[str, str]], Term] | None" = None
    """Gives the term to use instead, for the plain values or attributes that it holds."""
    where: Location = NOWHERE
    """Where the project's code declares it."""


PLAIN = Term()
UNKNOWN = Term(names=ANY_FILE)
"""Data that no table describes."""


@dataclass(slots=True, eq=False)
class Token:
    """A key with its own term, or a value with the term of its key. Quotes are no part of it."""

    start: int
    end: int
    text: str
    """With its escapes undone."""
    term: Term
    is_key: bool = False
    quoted: bool = False
    keys: Mapping[str, Term] | None = None
    """The keys that may stand here."""
    taken: Collection[str] = ()
    """Those of `keys` that are written already, and may be written only once."""
    suffix: str = ""
    """What a key here still lacks, as a snippet: `: ` or `="$1"`."""
    within: str = ""
    """The file that holds what it names: that before `#`, or that of an import."""
    closing: "Token | None" = None
    """For an element's name, that in its end tag."""
    label: str = ""
    """What its text stands for: an id's entity, or the name or pattern in another format."""

    @property
    def names(self) -> Names | None:
        return None if self.is_key else self.term.names


@dataclass(slots=True)
class Symbol:
    """An entry of the outline."""

    name: str
    detail: str
    start: int
    end: int
    selection: tuple[int, int]
    children: "list[Symbol]" = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Swatch:
    start: int
    end: int
    color: tuple[float, ...]
    numbers: tuple[tuple[int, int], ...] = ()
    """The span of each channel; none if it is a name or hexadecimal."""
    separator: str = ""
    """What joins an alpha to three numbers, if they may have one."""


@dataclass
class Analysis:
    """Everything is in the order of the text."""

    tokens: list[Token] = field(default_factory=list)
    symbols: list[Symbol] = field(default_factory=list)
    swatches: list[Swatch] = field(default_factory=list)

    def split_parts(self, text: str, exists: Callable[[str], object]) -> None:
        """Make two tokens of each `FILE#PART`. A file's or an asset's own name may have a `#`."""
        whole, self.tokens = self.tokens, []
        for token in whole:
            self.tokens.append(token)
            names = token.names if "#" in token.text else None
            if names and names.files and isinstance(names.kind, type) and not exists(token.text):
                path, _, part = token.text.rpartition("#")
                mark = text.rfind("#", token.start, token.end)
                if path and mark >= 0 and (CURSOR in path or exists(path)):
                    term = Term(token.term.detail, token.term.doc, names=Names(names.kind))
                    self.tokens.append(
                        Token(mark + 1, token.end, part, term, quoted=True, within=path)
                    )
                    token.end, token.text, token.quoted = mark, path, True

    def add_color(self, channels: Sequence[Any], separator: str = "") -> None:
        """Add a swatch, if these tokens or nodes are three or four numbers."""
        try:
            color = tuple(float(channel.text) for channel in channels)
        except (TypeError, ValueError):
            return
        if len(color) in (3, 4) and all(map(math.isfinite, color)):
            spans = tuple((channel.start, channel.end) for channel in channels)
            self.swatches.append(Swatch(min(spans)[0], max(spans)[1], color, spans, separator))

    def at(self, offset: int) -> Token | None:
        """Return the token that holds an offset, or ends there."""
        index = bisect_right(self.tokens, offset, key=lambda token: token.start) - 1
        return self.tokens[index] if index >= 0 and offset <= self.tokens[index].end else None

    def between(self, start: int, end: int) -> list[Token]:
        """Return the tokens that start in a span."""
        first, last = (
            bisect_right(self.tokens, n, key=lambda t: t.start) for n in (start - 1, end)
        )
        return self.tokens[first:last]


class Language:
    """One family of files. It takes any text, however broken, and reports nothing."""

    defines_names = False
    """Whether its files define names that other files use."""
    knows_paths = True
    """Whether its tokens hold all of its references to files."""
    names_builtins = False
    """Whether its paths reach the built-in files."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self.library = engine, engine.library

    def claims(self, file: File) -> bool:
        raise NotImplementedError

    def analyze(self, file: File, text: str) -> Analysis:
        raise NotImplementedError

    def find(self, owner: File, path: str) -> File | None:
        """Return the file that a path in `owner` means."""
        return self.library.find(path)

    def known(self, names: Names, owner: File, analysis: Analysis) -> Iterable[str]:
        """Return the names that other files give a namespace which is no kind of asset."""
        return ()

    def is_redirected(self, path: str) -> bool:
        """Tell whether a path leads to a file that has been put in its place."""
        return False

    def base_of(self, owner: File) -> str:
        """Return the folder on which the paths in a file depend, if they depend on one."""
        return ""

    def path_of(self, owner: File, file: File) -> str:
        """Return the path by which `owner` would name a file."""
        return file.name

    def spell(self, word: str, token: Token) -> str:
        """Return a word as it is written in place of a token."""
        return word
