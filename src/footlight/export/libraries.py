"""Choosing the libraries that a game cannot need.

A run shows only what its first frames use, so the shipped files are searched instead, for any
word by which a library could be reached. A false match costs megabytes; a miss would cost a crash.
"""

import ast
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from importlib.util import find_spec
from typing import NamedTuple

from footlight.assets.decoder_process import DECODERS
from footlight.assets.files import File
from footlight.engine.mentions import parse_python


class OptionalLibrary(NamedTuple):
    purpose: str
    words: tuple[bytes, ...]
    """Regular expressions, for the files' names and contents in lower case."""
    companions: tuple[str, ...] = ()
    """Further modules that come and go with it."""


# The classes of Lua and C++ scripts make bodies under many names.
_OTHER_LANGUAGES = rb"\.lua\b", rb"\.cpp\b", rb"\.hpp\b", rb"\.h\n"
_ANY_BODY = rb"""body["'{%]""", rb"physics", rb"collider", *_OTHER_LANGUAGES
_MAKE_3D_BODIES = rb"vehicle", rb"nav_?agent", rb"walk_?to", rb"first_?person", rb"terrain"
OPTIONAL = {
    "rapier3d": OptionalLibrary("3D physics", (rb"body(?!2d)", *_MAKE_3D_BODIES, *_ANY_BODY)),
    "pymunk": OptionalLibrary("2D physics", (rb"body_?2d", rb"tile_?map", rb"tileset", *_ANY_BODY)),
    "lupa": OptionalLibrary("Lua", (rb"\.lua\b", rb"lua://", rb"""["']lua["']""")),
    "PIL._webp": OptionalLibrary("WebP images", (rb"webp",)),
    "PIL._avif": OptionalLibrary("AVIF images", (rb"avif",)),
    "ssl": OptionalLibrary("OpenSSL", (rb"hashlib", rb"hmac"), ("_ssl", "_hashlib")),
}
OWN_PACKAGES = frozenset({"footlight", "numpy", "PIL", "lxml", "yaml"})
# With these a game gets code or data that no search can see.
OPAQUE_MODULES = frozenset(
    {"asyncio", "ftplib", "http", "imaplib", "poplib", "smtplib", "socket", "socketserver", "ssl"}
    | {"urllib", "xmlrpc", "wsgiref", "multiprocessing", "subprocess", "code", "runpy"}
    | {"base64", "bz2", "compression", "gzip", "lzma", "marshal", "tarfile", "zipfile", "zlib"}
)
_OPAQUE_NAMES = frozenset({"eval", "exec"})
_PROSE = ".md", ".rst"


def foreign_packages(modules: Iterable[str]) -> set[str]:
    """Return the top-level packages that are neither Python's nor Footlight's."""
    return {name.partition(".")[0] for name in modules} - sys.stdlib_module_names - OWN_PACKAGES


def unused_libraries(files: Iterable[File], modules: Collection[str]) -> list[str]:
    """Return keys of `OPTIONAL`. `modules` are those that the game imports or its author adds."""
    tops = {name.partition(".")[0] for name in modules}
    if foreign_packages(modules) - {*DECODERS, *OPTIONAL} or tops & OPAQUE_MODULES:
        return []
    unused = [name for name in OPTIONAL if name not in modules and name not in tops]
    # Some systems' Pythons have no SHA-256 but OpenSSL's.
    if "ssl" in unused and not (find_spec("_sha2") or find_spec("_sha256")):
        unused.remove("ssl")
    for file in files:
        if (text := _searchable(file)) is None:
            return []
        unused = [n for n in unused if not any(re.search(w, text) for w in OPTIONAL[n].words)]
    return unused


def _searchable(file: File) -> bytes | None:
    """Return a file's name and words, or None for a script that runs code made at run time."""
    data = b"" if file.name.lower().endswith(_PROSE) else file.read_untracked()
    if file.name.endswith(".py") and (tree := parse_python(data)):
        if any(isinstance(n, ast.Name) and n.id in _OPAQUE_NAMES for n in ast.walk(tree)):
            return None
        data = " ".join(_python_words(tree)).encode(errors="replace")
    elif data[:2] in (b"\xff\xfe", b"\xfe\xff"):
        data = data.replace(b"\0", b"")
    return (file.name.encode(errors="replace") + b"\n" + data).lower()


def _python_words(tree: ast.Module) -> Iterator[str]:
    """Yield its names and strings, but for docstrings and the variables of functions."""
    skipped: set[ast.AST] = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for function in ast.walk(tree):
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
            local = {name.id for name in names if isinstance(name.ctx, ast.Store)}
            skipped.update(name for name in names if name.id in local)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            if node not in skipped and isinstance(node.value, str | bytes):
                yield repr(node.value)
        elif not (isinstance(node, ast.Name) and node in skipped):
            for _, value in ast.iter_fields(node):
                values = value if isinstance(value, list) else [value]
                yield from (word for word in values if isinstance(word, str))
