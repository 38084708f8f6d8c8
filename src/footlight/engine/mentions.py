"""The strings in scripts and data that may name files. No script is run, and comments are skipped.

A name that is put together as the game runs becomes a pattern, with `*` for each unknown part.
"""

import ast
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%[-+0-9.]*[dsifxg]")
_LISTING_CALLS = frozenset({"glob", "rglob", "iglob", "iterdir", "listdir", "scandir", "walk"})
_QUOTED = r'"((?:[^"\\\n]|\\.)*)"' + r"|'((?:[^'\\\n]|\\.)*)'"
_LUA = re.compile(rf"--\[(?P<level>=*)\[(?s:.*?)\](?P=level)\]|--.*|{_QUOTED}|\[\[(.*?)\]\]")
_CPP = re.compile(rf"/\*(?s:.*?)\*/|//.*|{_QUOTED}")
_DATA = re.compile(rf"(?<!\S)#.*|{_QUOTED}|([^\s\"',;:=<>\[\]{{}}]+)")
_JOINING = r"(?:\.\.|\+|<<)"
_JOINED = re.compile(rf"\)?\s*{_JOINING}")
_BETWEEN = re.compile(rf"\)?\s*{_JOINING}(?:[^\n;,]*{_JOINING})?\s*")
_MAX_FOLDING = 20


@dataclass
class Mentions:
    names: set[str] = field(default_factory=set)
    """Paths, file names or patterns. One that ends in `/` is a whole folder."""
    modules: dict[str, bool] = field(default_factory=dict)
    """The paths that its imports may mean, and whether it cannot start without each."""
    saved: set[str] = field(default_factory=set)
    """The names that it passes to `scene.save`."""


def parse_python(source: bytes) -> ast.Module | None:
    """Return a file's syntax tree, or None for a syntax error, which `check` reports."""
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def python_mentions(source: bytes, folder: str) -> Mentions:
    """`folder` is the file's, within its location."""
    found = Mentions()
    if (tree := parse_python(source)) is None:
        return found
    nodes = list(ast.walk(tree))
    variables = _variables(nodes)
    # Docstrings name nothing, and nor do the pieces of an f-string.
    skipped: set[ast.AST] = {node.value for node in nodes if isinstance(node, ast.Expr)}
    lists_folders = any(isinstance(n, ast.Attribute) and n.attr in _LISTING_CALLS for n in nodes)
    operands = {part for n in nodes if isinstance(n, ast.BinOp) for part in (n.left, n.right)}
    for node in nodes:
        for stem in _imported(node, folder, variables):
            for path in f"{stem}.py", f"{stem}/__init__.py", f"{stem}.*so", f"{stem}.*pyd":
                found.modules[path] = found.modules.get(path, False) or node in tree.body
        if isinstance(node, ast.JoinedStr):
            skipped.update(node.values)
        if node not in skipped and (name := _folded(node, variables)) != "*":
            found.names.add(name)
            if lists_folders and node not in operands:
                found.names.add(f"{name}/")
        match node:
            case ast.Call(
                ast.Attribute(ast.Name("scene") | ast.Attribute(attr="scene"), "save"), [path_to]
            ):
                found.saved.update(_folded(part, variables) for part in ast.walk(path_to))
    return found


def lua_mentions(text: str, lua_root: str) -> Mentions:
    found = Mentions()
    for start, name in _literals(_LUA, text):
        found.names.add(name)
        if required := re.search(r"require\s*([(,]?)\s*$", text[max(start - 20, 0) : start]):
            for top in "lua/", "":
                path = posixpath.join(lua_root, f"{top}{name.replace('.', '/')}.lua")
                # After a comma it is an argument of `pcall`.
                found.modules[path] = required[1] != ","
    return found


def cpp_mentions(text: str) -> Mentions:
    return Mentions({name for _, name in _literals(_CPP, text)})


def data_mentions(text: str) -> Mentions:
    """Return the words, quoted strings and lines of JSON, CSV, a list of files and the like."""
    words = {match[match.lastindex] for match in _DATA.finditer(text) if match.lastindex}
    return Mentions({word for word in (*words, *text.split("\n")) if "*" not in word})


def strings_in(data: object) -> Iterator[str]:
    """Yield the text in plain data, at any depth."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, Mapping | list | tuple):
        for item in data.values() if isinstance(data, Mapping) else data:
            yield from strings_in(item)


def _literals(syntax: re.Pattern[str], text: str) -> Iterator[tuple[int, str]]:
    """Yield where each string starts, and its text with all that is joined on after it."""
    matches = [match for match in syntax.finditer(text) if match[0][0] in "\"'["]
    rest, following = "", len(text)
    for match in reversed(matches):
        name = _PLACEHOLDER.sub("*", match[match.lastindex or 0]).replace("\\\\", "/")
        if _JOINED.match(text, match.end()):
            name += "*" + (rest if _BETWEEN.fullmatch(text, match.end(), following) else "")
        yield match.start(), name
        rest, following = name, match.start()


def _variables(nodes: list[ast.AST]) -> dict[str, ast.expr]:
    """Return the values of the names that are assigned only once."""
    values: dict[str, list[ast.expr]] = {}
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                ast.Name(name), _, ast.expr() as value
            ):
                values.setdefault(name, []).append(value)
    return {name: found[0] for name, found in values.items() if len(found) == 1}


def _folded(node: ast.AST, variables: Mapping[str, ast.expr], depth: int = 0) -> str:
    """Return the text or path that an expression gives, with `*` for what only a run can tell."""
    parts: list[ast.expr] = []
    separator = ""
    match node:
        case ast.Constant(str(text)):
            return _PLACEHOLDER.sub("*", text)
        case ast.Name(name) if name in variables:
            parts = [variables[name]]
            variables = {other: value for other, value in variables.items() if other != name}
        case (
            ast.FormattedValue(value)
            | ast.BinOp(value, ast.Mod())
            | ast.Call(ast.Attribute(value, "format"))
        ):
            parts = [value]
        case ast.JoinedStr(values):
            parts = values
        case ast.BinOp(left, ast.Add() | ast.Div() as operator, right):
            parts, separator = [left, right], "/" * isinstance(operator, ast.Div)
        case ast.Call(ast.Name("Path" | "str") | ast.Attribute(attr="Path" | "join"), arguments):
            parts, separator = arguments, "/"
    if not parts or depth == _MAX_FOLDING:
        return "*"
    return separator.join(_folded(part, variables, depth + 1) for part in parts)


def _imported(node: ast.AST, folder: str, variables: Mapping[str, ast.expr]) -> Iterator[str]:
    """Yield the paths, without a suffix, of the modules and packages that a node may import."""
    bases, names = [folder, ""], []
    match node:
        case ast.Import(aliases):
            names = [alias.name for alias in aliases]
        case ast.ImportFrom(module, aliases, level):
            names = [f"{module or ''}.{alias.name.strip('*')}" for alias in aliases]
            bases = [posixpath.join(folder, *[".."] * (level - 1))] if level else bases
        case ast.Call(
            ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"),
            [argument, *_],
        ):
            names = [_folded(argument, variables)]
    for parts in (name.strip(".").split(".") for name in names if name.strip(".*")):
        for length in range(1, len(parts) + 1):
            yield from (posixpath.normpath(posixpath.join(b, *parts[:length])) for b in bases)
