"""Mutations of whole words and lines, which get past a text format's syntax where bytes do not."""

import ast
import random
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

_TOKEN = re.compile(rb'"[^"\n]*"|\[[^][\n]*\]|\{[^{}\n]*\}|-?[\w.]+')
_WORD = re.compile(rb"-?[\w.]+")
_ODD = "0 1 2 -1 0.5 255 65536 99999999 4294967296 1e-40 1e17 -1e38 1e308 1e999 nan .nan .inf ²"
_VALUES = [*f'{_ODD} null true [] {{}} [0] [[]] "" "\\ud800"'.encode().split(), b"9" * 5000, b""]


def dictionary(sources: Iterable[Path]) -> list[bytes]:
    """Return the strings of one word in Python files, among which are their formats' keywords."""
    nodes = (node for path in sources for node in ast.walk(ast.parse(path.read_bytes())))
    values = (node.value for node in nodes if isinstance(node, ast.Constant))
    words = {v.encode() if isinstance(v, str) else v for v in values if isinstance(v, str | bytes)}
    return sorted(filter(_WORD.fullmatch, words))


def mutate(text: bytes, words: Sequence[bytes], chance: random.Random) -> bytes:
    if chance.random() < 0.2:
        lines = text.split(b"\n")
        at = chance.randrange(len(lines))
        lines[at : at + chance.randrange(2)] = chance.choices(lines, k=chance.randrange(2))
        return b"\n".join(lines)
    if not (tokens := list(chance.choice([_WORD, _WORD, _TOKEN]).finditer(text))):
        return text
    old = chance.choice(tokens)
    choices = [_VALUES, [chance.choice(tokens)[0]]]
    choices.append(list(words) if old[0][:1].isalpha() else _VALUES)
    return text[: old.start()] + chance.choice(chance.choice(choices)) + text[old.end() :]
