"""Breaking text into lines, and placing its glyphs. Lengths are relative to the font size."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple, TypeVar

from PIL import ImageFont

from footlight.assets.font import Font
from footlight.core.libraries import has_library
from footlight.text.bidi import embedding_levels, visual_order
from footlight.text.faces import Face, GlyphRun, ShapedGlyph, is_blank, script_of
from footlight.text.segmentation import graphemes, is_emoji, line_breaks
from footlight.text.system_fonts import SystemFonts

T = TypeVar("T")
MAX_CHARACTERS = 50_000
SOFT_HYPHEN = "\xad"
_COMPLEX = "complex"
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
# Spaces that take no room at the end of a wrapped line: all but the no-break ones.
_HANGING = " \u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2008\u2009\u200a\u205f\u3000"


@dataclass(slots=True)
class Line:
    text: str
    runs: list[GlyphRun]
    width: float


@dataclass(eq=False, slots=True)
class TextBlock:
    font: Font
    lines: list[Line]
    width: float
    baseline: float
    line_height: float
    missing: str
    """The characters that no face has."""


class _SimpleScripts(dict[str, str | None]):
    """The script of each character that a face shows alone, left to right; else `_COMPLEX`."""

    def __init__(self, face: Face) -> None:
        self.face = face

    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__

    def __missing__(self, character: str) -> str | None:
        simple = (
            (character == " " or unicodedata.category(character)[0] in "LNPS")
            and unicodedata.bidirectional(character) not in ("R", "AL", "AN")
            and not is_emoji(character)
            and self.face.has_glyph(character)
        )
        script = self[character] = script_of(character) if simple else _COMPLEX
        return script


class _Run(NamedTuple):
    """What the characters that are shaped together have in common."""

    face: Face | None
    script: str | None
    level: int


class Typesetter:
    def __init__(self) -> None:
        self.blank = not has_library("uharfbuzz")
        """Without HarfBuzz, every text is one empty line."""
        self._face = lru_cache(32)(Face)
        self._system_fonts = SystemFonts()
        self._shaper = lru_cache(32)(_Shaper)
        self._scripts = lru_cache(32)(self._simple_scripts)
        self.layout = _cached(self._layout, count=1024, longest=1000)
        # When a long text changes, most of its paragraphs do not.
        self._simple_line = _cached(_simple_line, count=2048, longest=250)
        self._paragraph = _cached(_paragraph, count=4096, longest=250)

    @cached_property
    def _built_in(self) -> Face:
        font = ImageFont.load_default(12)
        assert isinstance(font, ImageFont.FreeTypeFont)
        return Face(font.font_bytes)

    def _layout(self, text: str, font: Font, limit: float | None, space: float | None) -> TextBlock:
        """Return text in lines no wider than `limit`; `space` is the width of a space."""
        if self.blank:
            return TextBlock(font, [Line(text, [], 0.0)], 0.0, 1.0, 1.0, "")
        if limit is None and space is None and (block := self._simple(text, font)):
            return block
        text = unicodedata.normalize("NFC", text[:MAX_CHARACTERS]).expandtabs(4) + "\n"
        paragraphs = [graphemes(_CONTROLS.sub("", each)) for each in text.splitlines()]
        clusters = set[str]().union(*paragraphs)
        own = [] if font.image else [*map(self._face, font.faces)] or [self._built_in]
        faces = self._choose_faces(sorted(clusters | {"-"}), own, font) if own else {}
        breaker, lines = _LineBreaker(self._shaper(font, space), faces), list[Line]()
        for each in paragraphs:
            keys = *each, "-"
            lines += self._paragraph(keys, (*map(faces.get, keys),), breaker.shaper, limit)
        missing = "".join(sorted({c for cluster in clusters for c in breaker.missing_in(cluster)}))
        metrics = font.line or (own[0].line if own else (1.0, 1.0))
        return TextBlock(font, lines, max(line.width for line in lines), *metrics, missing)

    def edges(self, clusters: Sequence[str], font: Font) -> list[tuple[float, float]]:
        """Return the X at which each grapheme cluster of one line begins, and that at which it
        ends, which is the lesser in right-to-left text. The line has no control characters."""
        if self.blank:
            return [(0.0, 0.0)] * len(clusters)
        clusters = [unicodedata.normalize("NFC", cluster) for cluster in clusters]
        own = [] if font.image else [*map(self._face, font.faces)] or [self._built_in]
        faces = self._choose_faces(sorted({*clusters, "-"}), own, font) if own else {}
        return _LineBreaker(self._shaper(font, None), faces).edges(clusters)

    def _simple_scripts(self, font: Font) -> _SimpleScripts:
        return _SimpleScripts(self._face(font.faces[0]) if font.faces else self._built_in)

    def _simple(self, text: str, font: Font) -> TextBlock | None:
        """Return text that needs no fallback, reordering or wrapping, as most labels; else None."""
        if font.image or len(text) > MAX_CHARACTERS or not unicodedata.is_normalized("NFC", text):
            return None
        known, lines, width = self._scripts(font), [], 0.0
        shape = self._simple_line if "\n" in text else _simple_line
        for paragraph in text.split("\n"):
            if (line := shape(paragraph, known, font.em)) is None:
                return None
            lines.append(line)
            width = line.width if line.width > width else width
        baseline, line_height = font.line or known.face.line
        return TextBlock(font, lines, width, baseline, line_height, "")

    def _choose_faces(self, clusters: list[str], own: list[Face], font: Font) -> dict[str, Face]:
        """Return the face of each grapheme cluster: the font's own, or else an installed one."""
        find, chosen = self._system_fonts.find, {}
        if not font.faces:
            # A word in one face looks better than one with a fallback letter.
            absent = next((c for c in clusters if c[0].isalpha() and not own[0].has(c)), None)
            face = find(absent, False) if absent else None
            if face and all(face.has(c) for c in clusters if own[0].has(c)):
                own = [face]
        tried = list(own)
        for cluster in clusters:
            emoji = is_emoji(cluster)
            first = (own if font.faces else []) if emoji else tried
            face = next((f for f in first if f.has(cluster)), None) or find(cluster, emoji)
            if face and not emoji and not face.colored and face not in tried:
                tried.append(face)
            # With no face for the whole cluster, its base character at least can show.
            face = face or next((f for f in tried if f.has(cluster[0])), None)
            chosen[cluster] = face or find(cluster[0], emoji) or own[0]
        return chosen


def _cached(function: Callable[..., T], *, count: int, longest: int) -> Callable[..., T]:
    """Cache its results for short texts, which are its first argument. Long ones fill memory."""
    cached = lru_cache(count)(function)
    return lambda text, *rest: (function if len(text) > longest else cached)(text, *rest)


def _simple_line(text: str, known: _SimpleScripts, em: float) -> Line | None:
    scripts = {*map(known.__getitem__, text)}
    scripts.discard(None)
    if len(scripts) > 1 or _COMPLEX in scripts:
        return None
    run: GlyphRun = known.face, [], [], []
    # What comes before the first letter is a run of its own, as in `_LineBreaker`.
    start, pen = 0, 0.0
    while scripts and known[text[start]] is None:
        start += 1
    if start:
        pen = known.face.extend(run, text, 0, start, em, pen)
    if text:
        pen = known.face.extend(run, text, start, len(text), em, pen)
    return Line(text, [run], pen)


def _paragraph(
    clusters: Sequence[str], faces: Sequence[Face | None], shaper: "_Shaper", limit: float | None
) -> list[Line]:
    """Return its lines. The last of the clusters is a hyphen, which is no part of it."""
    chosen = {cluster: face for cluster, face in zip(clusters, faces, strict=True) if face}
    return list(_LineBreaker(shaper, chosen).wrapped(list(clusters[:-1]), limit))


class _Shaper:
    """Places the glyphs of lines. `space` is the width of a space, if not the font's."""

    def __init__(self, font: Font, space: float | None) -> None:
        self.font, self.space = font, space
        # When a long paragraph changes, most of its lines do not.
        self.line = lru_cache(512)(self._line)

    def _line(self, text: str, runs: Sequence[_Run], base: int) -> Line:
        runs = _with_trailing_spaces(text, runs, base)
        placed: list[GlyphRun] = []
        pen = 0.0
        for face, (id, cluster, advance, x, y) in self.shaped(text, runs):
            if (face and id) or not is_blank(text[cluster]):
                if not placed or placed[-1][0] is not face:
                    placed.append((face, [], [], []))
                _, ids, xs, ys = placed[-1]
                ids.append(id)
                xs.append(pen + x)
                ys.append(y)
            pen += advance
        return Line(text, placed, pen)

    def shaped(self, text: str, runs: Sequence[_Run]) -> Iterator[tuple[Face | None, ShapedGlyph]]:
        """Yield the glyphs of a line from left to right."""
        spans, start, em = [], 0, self.font.em
        for run, characters in groupby(runs):
            spans.append((run, start, start := start + len(list(characters))))
        for index in visual_order([run.level for run, _, _ in spans]):
            (face, _, level), start, end = spans[index]
            if face is None:
                for at in range(start, end)[:: -1 if level % 2 else 1]:
                    yield None, (ord(text[at]), at, self._cell_advance(text[at]), 0, 0)
                continue
            for id, at, advance, x, y in face.shape(text, start, end, bool(level % 2)):
                spaced = self.space if text[at] in " \xa0" and advance else None
                yield face, (id, at, advance * em if spaced is None else spaced, x * em, y * em)

    def _cell_advance(self, character: str) -> float:
        if character in " \xa0" and self.space is not None:
            return self.space
        if is_blank(character) and not character.isspace():
            return 0.0
        return cell_width(self.font, character if character in self.font.cells else "0") or 0.5


@dataclass
class _LineBreaker:
    shaper: _Shaper
    faces: dict[str, Face]
    """By grapheme cluster. An image font has none."""

    def missing_in(self, cluster: str) -> list[str]:
        if face := self.faces.get(cluster):
            return [character for character in cluster if not face.has(character)]
        return [c for c in cluster if c not in self.shaper.font.cells and not is_blank(c)]

    def wrapped(self, clusters: list[str], limit: float | None) -> Iterator[Line]:
        paragraph = "".join(clusters)
        base, levels = embedding_levels(paragraph)
        runs = self._runs(clusters, levels)
        if limit is None:
            yield self.shaper.line(paragraph, tuple(runs), base)
            return
        start = 0
        for end, hyphenated in self._line_ends(clusters, runs, limit):
            text = paragraph[start:end].rstrip(_HANGING)
            own = runs[start : start + len(text)]
            if hyphenated:
                text = text[:-1] + "-"
                own[-1] = own[-1]._replace(face=self.faces.get("-"))
            yield self.shaper.line(text, tuple(own), base)
            start = end

    def edges(self, clusters: list[str]) -> list[tuple[float, float]]:
        base, levels = embedding_levels(text := "".join(clusters))
        runs = _with_trailing_spaces(text, self._runs(clusters, levels), base)
        starts, pen = [0, *accumulate(map(len, clusters))], 0.0
        spans: dict[int, tuple[float, float]] = {}
        for _, (_, at, advance, _, _) in self.shaper.shaped(text, runs):
            number = bisect_right(starts, at) - 1
            spans[number] = spans.get(number, (pen,))[0], (pen := pen + advance)
        edges = []
        # The clusters of a ligature get equal shares of it.
        for first, end in pairwise([*sorted(spans), len(clusters)]):
            start, stop = spans[first][:: -1 if runs[starts[first]].level % 2 else 1]
            share = (stop - start) / (end - first)
            edges += [(start + n * share, start + (n + 1) * share) for n in range(end - first)]
        return [(0.0, 0.0)] * (len(clusters) - len(edges)) + edges

    def _runs(self, clusters: list[str], levels: list[int]) -> list[_Run]:
        """Return each character's run. A cluster is never split between two."""
        runs: list[_Run] = []
        run = _Run(None, None, 0)
        for cluster in clusters:
            own = self.faces.get(cluster), script_of(cluster[0]) or run.script, levels[len(runs)]
            run = run if own == run else _Run(*own)
            runs += [run] * len(cluster)
        return runs

    def _line_ends(
        self, clusters: list[str], runs: list[_Run], limit: float
    ) -> Iterator[tuple[int, bool]]:
        """Yield where each line of a paragraph ends, and whether it ends in a soft hyphen."""
        text = "".join(clusters)
        advances = [0.0] * len(text)
        for _, (_, cluster, advance, _, _) in self.shaper.shaped(text, runs):
            advances[cluster] += advance
        pens = [0.0, *accumulate(advances)]
        hyphen = self.shaper.line("-", (_Run(self.faces.get("-"), None, 0),), 0).width
        boundaries = set(accumulate(map(len, clusters)))

        def hyphenated(end: int) -> bool:
            return end < len(text) and text[end - 1] == SOFT_HYPHEN

        def fits(start: int, end: int) -> bool:
            inked = start + len(text[start:end].rstrip(_HANGING))
            return pens[inked] - pens[start] + hyphen * hyphenated(end) <= limit + 1e-9

        start = last = 0
        for end in line_breaks(text) if pens[-1] > limit else ():
            if last > start and not fits(start, end):
                yield last, hyphenated(last)
                start = last
            if not fits(start, end):  # A word that is wider than a line breaks between clusters.
                for inner in filter(boundaries.__contains__, range(start + 1, end + 1)):
                    inked = not all(map(is_blank, text[last:inner]))
                    if last > start and inked and not fits(start, inner):
                        yield last, False
                        start = last
                    last = inner
            last = end
        yield len(text), False


def _with_trailing_spaces(text: str, runs: Sequence[_Run], base: int) -> list[_Run]:
    """Return the runs with the spaces at the end at the paragraph's own level (rule L1)."""
    inked = len(text.rstrip())
    return [*runs[:inked], *(run._replace(level=base) for run in runs[inked:])]


def cell_width(font: Font, character: str) -> float:
    """Return how wide a letter of an image font is for its height."""
    left, top, right, bottom = font.cells.get(character, (0, 0, 0, 0))
    if font.image is None or bottom == top:
        return 0.0
    return abs((right - left) * font.image.width / ((bottom - top) * font.image.height))
