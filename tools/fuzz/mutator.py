"""Mutations of whole numbers, words and lines, which get further into a parser than bytes do."""

import ast
import random
import re
import struct
from collections.abc import Iterable, Sequence
from math import inf, nan
from pathlib import Path

_TOKEN = re.compile(rb'"[^"\n]*"|\[[^][\n]*\]|\{[^{}\n]*\}|-?[\w.]+')
_WORD = re.compile(rb"-?[\w.]+")
_NUMBER = re.compile(rb"-?\b[0-9][0-9.]*")
_ODD = "0 1 2 -1 0.5 65536 99999999 4294967296 1e-40 1e11 -1e9 -1e38 1e308 1e999 nan .nan .inf ²"
_VALUES = [*f'{_ODD} null true [] {{}} [0] [[]] "" "\\ud800"'.encode().split(), b"9" * 5000, b""]
_BINARY = [
    *(struct.pack(code, n) for code in ("<f", "<d") for n in (0, 1e-40, 1e11, -3e38, inf, nan)),
    *(struct.pack("<i", n) for n in (-1, 1, 2, 3, 255, 1 << 20, (1 << 31) - 1)),
    *(bytes([n]) for n in (0, 1, 2, 255)),
    b"\1\0\x80\x7f",  # A signalling NaN.
]


def dictionary(sources: Iterable[Path]) -> list[bytes]:
    """Return the strings of one word in Python files, among which are their formats' keywords."""
    nodes = (node for path in sources for node in ast.walk(ast.parse(path.read_bytes())))
    values = (node.value for node in nodes if isinstance(node, ast.Constant))
    encoded = (v.encode(errors="surrogatepass") if isinstance(v, str) else v for v in values)
    words = {word for word in encoded if isinstance(word, bytes)}
    return sorted(filter(_WORD.fullmatch, words))


def mutate(text: bytes, words: Sequence[bytes], chance: random.Random) -> bytes:
    if chance.random() < 0.03:  # Deep nesting, long lists and long words.
        at, size = chance.randint(0, len(text)), chance.choice([1, 1, 2, 4, 12, 40])
        return text[:at] + text[at : at + size] * (5000 // size) + text[at:]
    if b"\0" in text:
        at, number = chance.randrange(len(text)), chance.choice(_BINARY)
        return text[:at] + number + text[at + len(number) :]
    if chance.random() < 0.2:
        lines = text.split(b"\n")
        at = chance.randrange(len(lines))
        lines[at : at + chance.randrange(2)] = chance.choices(lines, k=chance.randrange(2))
        return b"\n".join(lines)
    if not (tokens := list(chance.choice([_NUMBER, _WORD, _TOKEN]).finditer(text))):
        return text
    old = chance.choice(tokens)
    choices = [_VALUES, [chance.choice(tokens)[0]]]
    choices.append(list(words) if old[0][:1].isalpha() else _VALUES)
    return text[: old.start()] + chance.choice(chance.choice(choices)) + text[old.end() :]
