"""Finding the standard and installed modules that a project's Python files import."""

import ast
import sys
from collections.abc import Iterator, Sequence
from importlib.util import find_spec

from footlight.assets.files import File
from footlight.assets.library import Library
from footlight.engine.mentions import parse_python


def imported_modules(library: Library, files: Sequence[File]) -> set[str]:
    """Return their dotted names, some of which may name attributes. Warn of missing ones."""
    sources = [file for file in files if file.name.endswith(".py")]
    # A file's imports are looked up beside it and at the top, as `scripting.modules` does.
    own = {
        "/".join(parts[:length])
        for parts in (file.name.removesuffix(".py").split("/") for file in sources)
        for length in range(1, len(parts) + 1)
    }
    modules: set[str] = set()
    for file in sources:
        for name, line in _imports(library.read(file)):
            top = name.partition(".")[0]
            local = top in own or file.sibling(top) in own
            if top in sys.stdlib_module_names or (not local and is_installed(top)):
                modules.add(name)
            elif not local:
                message = f"{top!r} is not installed, so the exported game cannot import it"
                fix = "install it, or leave this file out with --exclude"
                library.report.warning(file.at(line), "missing-module", message, fix=fix)
    return modules


def is_installed(top: str) -> bool:
    return top.isidentifier() and (top in sys.modules or find_spec(top) is not None)


def _imports(source: bytes) -> Iterator[tuple[str, int]]:
    for node in ast.walk(tree) if (tree := parse_python(source)) else ():
        match node:
            case ast.Import(names):
                yield from ((alias.name, node.lineno) for alias in names)
            case ast.ImportFrom(str(module), names, level=0):
                yield from ((f"{module}.{a.name}".removesuffix(".*"), node.lineno) for a in names)
            case ast.Call(
                ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"),
                [ast.Constant(str(name)), *_],
            ) if all(map(str.isidentifier, name.split("."))):
                yield name, node.lineno
