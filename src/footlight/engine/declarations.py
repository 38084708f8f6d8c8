"""Python classes as their source declares them, which takes running nothing."""

import ast
import inspect
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from footlight.engine.mentions import parse_python


class Declaration(NamedTuple):
    """An annotated attribute, with its type and default as they are written."""

    annotation: str
    default: str
    doc: str
    line: int


class ClassSource(NamedTuple):
    bases: list[str]
    doc: str
    line: int
    fields: dict[str, Declaration]


@lru_cache(maxsize=256)
def classes_in(source: bytes) -> dict[str, ClassSource]:
    """Return a module's top-level classes by name; none if it does not parse."""
    tree = parse_python(source)
    return {n.name: _class(n) for n in (tree.body if tree else ()) if isinstance(n, ast.ClassDef)}


def _class(node: ast.ClassDef) -> ClassSource:
    fields = {}
    for statement, following in zip(node.body, [*node.body[1:], None], strict=True):
        if isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name):
            match following:
                case ast.Expr(ast.Constant(str(text))):
                    doc = inspect.cleandoc(text)
                case _:
                    doc = ""
            default = ast.unparse(statement.value) if statement.value else ""
            annotation = ast.unparse(statement.annotation)
            fields[statement.target.id] = Declaration(annotation, default, doc, statement.lineno)
    bases = [ast.unparse(base) for base in node.bases]
    return ClassSource(bases, ast.get_docstring(node) or "", node.lineno, fields)


@cache
def own_class(kind: type) -> ClassSource | None:
    """Return the source of a class from an imported module."""
    try:
        return classes_in(Path(inspect.getfile(kind)).read_bytes()).get(kind.__name__)
    except (OSError, TypeError):
        return None


def field_doc(kind: type, name: str) -> str:
    """Return the docstring under a field of a class, or of its bases."""
    sources = filter(None, map(own_class, kind.__mro__))
    return next((source.fields[name].doc for source in sources if name in source.fields), "")
