"""Scene, prefab and material files. Their terms come from components and scripts."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from footlight.assets.files import File
from footlight.assets.inline import Material
from footlight.assets.material_file import MaterialReader
from footlight.assets.scene_file import FORMAT, SceneReader
from footlight.assets.yaml_data import inline_yaml
from footlight.core import kinds
from footlight.core.diagnostics import ContentError
from footlight.core.fields import NOTHING, Nested, Schema, kind_of
from footlight.core.vectors import Color
from footlight.engine.declarations import ClassSource, classes_in
from footlight.engine.engine import Engine
from footlight.lsp.languages.data import analyze_tree
from footlight.lsp.languages.kinds import ENTITY_IDS, ENTITY_KEYS, FieldTerms
from footlight.lsp.languages.tree import parse_yaml
from footlight.lsp.syntax import PLAIN, UNKNOWN, Analysis, Language, Names, Term, Token
from footlight.scene.components import Environment, Overrides
from footlight.scene.properties import Properties
from footlight.scene.scripts import ScriptEntry
from footlight.scripting.catalog import Catalog
from footlight.scripting.language import LANGUAGES, language_of

SCRIPTS = Names("script", files=True, suffixes=tuple(LANGUAGES))
_PLAIN_TYPES = {kind.__name__: kind for kind in (bool, Color)}
_UNTYPED = replace(UNKNOWN, keys=ENTITY_KEYS)


class SceneLanguage(Language):
    def __init__(self, engine: Engine, run_scripts: bool) -> None:
        super().__init__(engine)
        self._run_scripts = run_scripts
        self._catalog = Catalog(self.library, engine.settings)
        self._fields = FieldTerms(self._special)
        self._entity_keys: dict[str, Term] = {}
        self._override_keys: dict[str, Term] = {}
        self._scripts: dict[tuple[str, ...], Term] = {}

    def claims(self, file: File) -> bool:
        return file.name.lower().endswith((*SceneReader.suffixes, *MaterialReader.suffixes))

    def analyze(self, file: File, text: str) -> Analysis:
        self._scripts.clear()
        is_material = file.name.lower().endswith(MaterialReader.suffixes)
        top = self._fields.of_record(Material) if is_material else self._top
        return analyze_tree(parse_yaml(text), top)

    def find(self, owner: File, path: str) -> File | None:
        return self._find(path)

    def _find(self, path: str) -> File | None:
        path = path.removeprefix("lua://")
        if path.endswith(".lua"):
            rooted = self.library.find(posixpath.join(self.engine.settings.lua_root, path))
            return rooted or self.library.find(path)
        for reader in self.library.readers:
            path = reader.redirect(path)
        return self.library.find(path)

    def is_redirected(self, path: str) -> bool:
        names = (reader.redirect(path) for reader in self.library.readers)
        return any(self.library.find(name) != self.library.find(path) for name in names)

    def spell(self, word: str, token: Token) -> str:
        return word if token.quoted or not token.names or word.isdecimal() else inline_yaml(word)

    @cached_property
    def _top(self) -> Term:
        keys = self._entity_keys
        entity = Term("list of entities", "", keys, outlined=True)
        keys["name"] = Term("text", "What scripts find the entity by.")
        keys["id"] = Term(
            "whole number", "What references name it by.", names=ENTITY_IDS, defines=True
        )
        keys["children"] = entity
        for key, component in self.engine.scene.world.component_types.items():
            term = (
                self._custom_properties()
                if component is Properties
                else self._fields.of_kind(component.kind())
            )
            keys[key] = replace(term, doc=self._fields.of_record(component).doc)
        removed = replace(self._fields.of_kind(kinds.Boolean()), doc="Leaves the part out.")
        children = self._fields.of_kind(kinds.ListOf(kinds.Reference()))
        self._override_keys |= {**keys, "removed": removed, "children": children}
        environment = replace(self._fields.of_record(Environment), outlined=True)
        version = Term(f"whole number = {FORMAT}", choices=[str(FORMAT)])
        return Term(keys={"format": version, "environment": environment, "entities": entity})

    def _special(self, kind: kinds.Kind) -> Term | None:
        if isinstance(kind, Overrides):
            return Term("changes by the id of the part", any_key=Term(keys=self._override_keys))
        if isinstance(kind, Nested) and kind.type is ScriptEntry:
            return replace(self._entry, refine=self._script)
        return None

    def _custom_properties(self) -> Term:
        types = self._catalog.property_types() if self._run_scripts else []
        keys = {
            kind.options.id: Term(kind.__name__, kind.__doc__ or "", self._terms(kind.schema))
            for kind in types
        }
        return Term("data by the id of its type", keys=keys)

    @cached_property
    def _entry(self) -> Term:
        term = self._fields.of_record(ScriptEntry)
        files = {key: replace(term.keys[key], names=SCRIPTS) for key in ("path", "header")}
        return replace(term, keys={**term.keys, **files})

    def _script(self, written: Mapping[str, str]) -> Term:
        """Return the term of a script's entry, with its file's classes and its own properties."""
        path, header, name = (written.get(key, "") for key in ("path", "header", "class"))
        if (key := (path, header, name)) not in self._scripts:
            self._scripts[key] = self._entry
            if (header or path) and (file := self._find(header or path)):
                with suppress(ContentError):
                    entry = ScriptEntry(path=path, header=header, class_name=name)
                    keys = {**self._entry.keys, **self._script_keys(file, entry)}
                    self._scripts[key] = replace(self._entry, keys=keys)
        return self._scripts[key]

    def _script_keys(self, file: File, entry: ScriptEntry) -> dict[str, Term]:
        language = language_of(entry)
        sources = classes_in(self.library.read(file)) if language == "python" else {}
        classes = [name for name, source in sources.items() if source.bases]
        chosen = sources.get(entry.class_name or "".join(classes[:1]))
        properties = dict(self._declared(file, sources, chosen)) if chosen else {}
        if self._run_scripts or language == "cpp":  # C++ is only parsed.
            classes = self._catalog.classes(file.name) or classes
            if (schema := self._catalog.schema(entry)) is not None:
                properties = self._terms(schema, properties)
            self._catalog.forget()  # The check reports its faults.
        doc, where = (chosen.doc, file.at(chosen.line)) if chosen else ("", file.at(1))
        return {
            "class": Term("script class", doc, choices=classes, where=where),
            "properties": Term("mapping", "The script's declared fields.", properties),
        }

    def _declared(
        self, file: File, sources: Mapping[str, ClassSource], source: ClassSource
    ) -> Iterator[tuple[str, Term]]:
        """Yield the annotated attributes of a class, after those of its bases in the same file."""
        for base in source.bases:
            if base in sources and sources[base].line < source.line:
                yield from self._declared(file, sources, sources[base])
        for name, (annotation, default, doc, line) in source.fields.items():
            if not name.startswith("_") and "ClassVar" not in annotation:
                plain = _PLAIN_TYPES.get(annotation.rpartition(".")[2])
                term = self._fields.of_kind(kind_of(plain)) if plain else _UNTYPED
                detail = f"{annotation} = {default}" if default else annotation
                yield name, replace(term, detail=detail, doc=doc, where=file.at(line))

    def _terms(self, schema: Schema, declared: Mapping[str, Term] = NOTHING) -> dict[str, Term]:
        """Return a schema's fields, with the docstrings and places that the source gives."""
        terms = {}
        for field in schema:
            source = declared.get(field.name, PLAIN)
            terms[field.key] = replace(self._fields.of_field(field, source.doc), where=source.where)
        return terms
