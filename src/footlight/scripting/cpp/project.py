"""Which of a project's C++ files make up its scripts."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from footlight.assets.files import File, escapes, normalise
from footlight.assets.library import Library
from footlight.core.diagnostics import ContentError, suggest
from footlight.core.fields import Schema
from footlight.scene.scripts import ScriptEntry
from footlight.scripting.cpp.headers import FORWARDING_HEADER, HEADER_NAMES
from footlight.scripting.cpp.parsing import ClassDeclaration, includes, parse, strip_literals
from footlight.scripting.doriax.table import CLASSES
from footlight.scripting.faults import script_file
from footlight.scripting.language import CPP_HEADERS, CPP_SOURCES

GLUE = "footlight-glue.cpp"
_BASES = frozenset({"ScriptBase", *(k.name for k in CLASSES.values() if k.kind == "handle")})


class Project:
    """The C++ files as they are now. All script classes link together, whichever a scene uses."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self.texts = {f: library.text(f) for f in library.listing(*CPP_HEADERS, *CPP_SOURCES)}
        self._forwards: dict[File, dict[str, File | None]] = {}
        declared = [
            c for file, text in self.texts.items() if "{" in text for c in parse(file, text)
        ]
        self._by_name = {c.short_name: c for c in declared}
        self.classes = [c for c in declared if any(_BASES & {*b.bases} for b in self._lineage(c))]

    def schema(self, script: ClassDeclaration) -> Schema:
        bases = reversed(list(self._lineage(script)))
        return Schema(script.short_name, (field for base in bases for field in base.fields))

    def classes_of(self, file: File) -> list[ClassDeclaration]:
        """Return the script classes of a header, or of a source and the header of its name."""
        files = [file, *(other for other in self._included(file) if _stem(other) == _stem(file))]
        return [script for script in self.classes if script.file in files]

    def find(self, entry: ScriptEntry) -> ClassDeclaration:
        """Return the class that an entry means, or raise `ContentError`."""
        files = [
            script_file(self._library, p, entry.where) for p in (entry.header, entry.path) if p
        ]
        near = [script for file in files for script in self.classes_of(file)]
        name = entry.class_name or (near[0].name if len({c.name for c in near}) == 1 else "")
        for script in (*near, *self.classes):
            if name in (script.name, script.short_name):
                for fault in (fault for base in self._lineage(script) for fault in base.faults):
                    self._library.report.add(fault)
                return script
        message = f"{files[0].name} has no script class {name!r}" if name else "`class` is missing"
        advice = "derive a class from doriax::ScriptBase or a handle, such as doriax::Object"
        fix = suggest(name, (script.name for script in near)) if near else advice
        raise ContentError(entry.where, "script", message, fix=fix)

    @cached_property
    def units(self) -> dict[str, dict[str, str]]:
        """By the name of each source to compile, the text of all the files that it needs.

        Those are the sources that share a project header with the scripts, and have no `main`.
        """
        roots = list(dict.fromkeys(script.file for script in self.classes))
        reached = {file for root in roots for file in self._closure(root)}
        sources = [file for file in self.texts if file.name.lower().endswith(CPP_SOURCES)]
        others = {
            file: self._closure(file)
            for file in sources
            if file not in reached
            and not re.search(r"\bint\s+main\s*\(", strip_literals(self.texts[file]))
        }
        units = {GLUE: self._staged([f for root in roots for f in self._closure(root)])}
        units[GLUE][GLUE] = self._glue(roots)
        folders = {posixpath.dirname(root.name) for root in roots} - {""}
        while joining := [
            file
            for file, needed in others.items()
            if reached.intersection(needed) or posixpath.dirname(file.name) in folders
        ]:
            for file in joining:
                reached.update(others[file])
                units[file.name] = self._staged(others.pop(file))
        return units

    def _glue(self, roots: list[File]) -> str:
        lines = ['#include "glue.h"', *(f'#include "{root.name}"' for root in roots)]
        lines += [
            "const std::vector<doriax::detail::ScriptClass>& doriax::detail::script_classes() {",
            "    static const std::vector<ScriptClass> classes = {",
        ]
        for script in self.classes:
            name = f"::{script.name}"
            members = ", ".join(f"member<{name}, &{name}::{f.name}>()" for f in self.schema(script))
            lines += [
                f'#line {script.where.line} "{script.file.name}"',
                f'{{"{script.short_name}", create<{name}>, {{{members}}}}},',
            ]
        return "\n".join([*lines, "    };", "    return classes;", "}", ""])

    def _lineage(self, script: ClassDeclaration) -> Iterator[ClassDeclaration]:
        found = [script]
        for known in found:
            yield known
            bases = (self._by_name.get(name) for name in known.bases)
            found += [base for base in bases if base and not any(base is other for other in found)]

    def _includes(self, file: File) -> dict[str, File | None]:
        """Return a file's includes by where the compiler seeks them; None is an engine header."""
        if file not in self._forwards:
            self._forwards[file] = found = {}
            if file not in self.texts:
                self.texts[file] = self._library.text(file)
            for name, quoted in includes(self.texts[file]):
                place = posixpath.normpath(
                    posixpath.join(posixpath.dirname(file.name) * quoted, name)
                )
                engine = posixpath.basename(normalise(name)) in HEADER_NAMES
                own = self._library.find(file.sibling(name), exact=True) if quoted else None
                if quoted and own is None and not engine:
                    own = self._library.find(name)
                if (own or engine) and not escapes(place) and not posixpath.isabs(place):
                    found[place] = own
        return self._forwards[file]

    def _included(self, file: File) -> list[File]:
        return [own for own in self._includes(file).values() if own is not None]

    def _closure(self, first: File) -> list[File]:
        files = [first]
        for file in files:
            files += [own for own in dict.fromkeys(self._included(file)) if own not in files]
        return files

    def _staged(self, files: list[File]) -> dict[str, str]:
        """Return the files, preceded by forwarding headers that resolve their includes."""
        staged = {}
        for file in files:
            for place, own in self._includes(file).items():
                route = own and posixpath.relpath(own.name, posixpath.dirname(place) or ".")
                if own is None or own.name != place:
                    staged[place] = f'#include "{route}"\n' if own else FORWARDING_HEADER
        return staged | {file.name: self.texts[file] for file in files}


def _stem(file: File) -> str:
    return posixpath.splitext(posixpath.basename(file.name))[0].lower()
