"""Identifying a function across edits of its file, by digests of its code."""

from collections.abc import Sequence
from types import CodeType, FunctionType
from typing import Any, NamedTuple
from zlib import crc32


class FunctionKey(NamedTuple):
    """Identifies a function in a saved game. A file may have many of one name, such as lambdas."""

    file: str
    name: str
    nth: int
    digest: int
    """Of its bytecode, names and constants."""
    names_digest: int | None
    """A digest of the names that it uses, if no other of its name uses the same."""


def function_key(file: str, code: CodeType, codes: Sequence[CodeType]) -> FunctionKey | None:
    """Return the key of running code, given the file's current functions of the same name."""
    if not codes:
        return None
    # The file may have been edited since the function was made.
    digest, names_digest, line = _digest(code), _names_digest(code), code.co_firstlineno
    distances = [(c != code, _digest(c) != digest, abs(c.co_firstlineno - line)) for c in codes]
    nth = distances.index(min(distances))
    if code.co_name == "<lambda>" and _names_digest(codes[nth]) != names_digest:
        return None
    digest, names_digest = _digest(codes[nth]), _names_digest(codes[nth])
    unique = sum(_names_digest(other) == names_digest for other in codes) == 1
    return FunctionKey(file, code.co_qualname, nth, digest, names_digest if unique else None)


def find_code(key: FunctionKey, codes: Sequence[CodeType]) -> CodeType:
    """Return the one of a name's `codes` that a key means; raise LookupError if it is unclear."""
    for code in *codes[key.nth : key.nth + 1], *codes:
        if _digest(code) == key.digest:
            return code
    if len(codes) > 1 or key.name.endswith("<lambda>"):
        codes = [code for code in codes if _names_digest(code) == key.names_digest]
    if len(codes) != 1:
        raise LookupError(f"{key.file} no longer has this {key.name}")
    return codes[0]


def start_digest(script: type) -> int:
    """Return a digest of a class's `on_start` and of the functions that it names."""
    codes, names, namespace = [], ["on_start"], dict[str, Any]()
    for name in names:
        function = getattr(script, name, None) or namespace.get(name)
        if isinstance(function, FunctionType) and function.__module__.split(".")[0] != "footlight":
            codes.append(function.__code__)
            namespace = namespace or function.__globals__
            names += [used for used in function.__code__.co_names if used not in names]
    return _digest(tuple(codes))


def _digest(code: object) -> int:
    """Return a digest of what code does, ignoring its line numbers."""

    def text(item: object) -> str:
        if isinstance(item, CodeType):
            return text((item.co_code, item.co_names, item.co_freevars, item.co_consts))
        if isinstance(item, tuple | frozenset):
            parts = map(text, item)
            return f"({','.join(sorted(parts) if isinstance(item, frozenset) else parts)})"
        return ascii(item)

    return crc32(text(code).encode())


def _names_digest(code: CodeType) -> int:
    """Like `_digest`, but unaffected by edited numbers and by Python's version."""
    words = tuple(item for item in code.co_consts if isinstance(item, str))
    return _digest((frozenset(code.co_names), code.co_freevars, words))
