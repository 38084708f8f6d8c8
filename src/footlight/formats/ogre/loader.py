"""Compiling scripts in order, and incrementally.

Resolving a file and translating it each record what they used from other files. A result is reused
while the file's parse tree is the same object and those dependencies are unchanged. Within a file
that has changed, so is each material that is on the same lines.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from footlight.core.diagnostics import Diagnostic
from footlight.formats.ogre.compiler import NOTHING, Compiler, Manager, Resources, Translation
from footlight.formats.ogre.diagnostics import ChainedNames, ScriptReport, Suggester
from footlight.formats.ogre.inheritance import inherit
from footlight.formats.ogre.sources import ScriptUnit, Sources
from footlight.formats.ogre.syntax import MAX_DEPTH, Import, Object, ParsedScript
from footlight.formats.ogre.variables import Expander

_SELF_CONTAINED = ("material", "_program", "sampler")
"""The endings of the keywords of blocks whose translation changes nothing that others defined."""


@dataclass(eq=False)
class CompiledScripts:
    """Everything that the scripts define, and the faults of each, by the script's name."""

    resources: Resources = field(default_factory=dict)
    faults: dict[str, list[Diagnostic]] = field(default_factory=dict)
    by_script: dict[str, Resources] = field(default_factory=dict)


@dataclass(eq=False)
class _Resolved:
    """A file with its imports and inheritance done."""

    script: ParsedScript
    imported: "list[_Resolved | Diagnostic]"
    """For each import, its file or why there is none."""
    earlier: Mapping[str, Object]
    faults: ScriptReport
    offers: "dict[tuple[_Resolved, str], None]" = field(default_factory=dict)
    """The files and names (or `*`) that imports provide, highest precedence first."""
    borrowed: dict[str, Object | None] = field(default_factory=dict)
    objects: list[Object] = field(default_factory=list)
    named: dict[str, Object] = field(default_factory=dict)

    def parent(self, name: str) -> Object | None:
        for file, target in self.offers:
            if target in ("*", name) and name in file.named:
                return file.named[name]
        found = self.borrowed[name] = self.earlier.get(name)
        return found

    def advice(self, name: str, local: dict[str, list[Object]]) -> str:
        for file, _ in self.offers:
            if name in file.named:
                return f'add import {name} from "{file.named[name].file}"'
        known = ChainedNames(local, self.earlier, *(file.named for file, _ in self.offers))
        otherwise = f'define it in this file, or add import {name} from "FILE"'
        return self.faults.suggester.fix(name, known, otherwise)


@dataclass(eq=False)
class _Translated:
    resolved: _Resolved
    compiler: Compiler
    faults: list[Diagnostic]
    blocks: dict[tuple[str, str], Translation]
    """Those that a later version of the file may reuse, by keyword and name."""

    @property
    def errors(self) -> int:
        return len({(f.code, f.message) for f in self.faults if f.severity == "error"})

    def is_current(self, resources: Resources) -> bool:
        tested, fetched = self.compiler.tested.items(), self.compiler.fetched.items()
        return all(
            (name in resources.get(kind, NOTHING)) is was for (kind, name), was in tested
        ) and all(resources.get(kind, NOTHING).get(name) is was for (kind, name), was in fetched)


class ScriptLoader:
    """Compiles a list of scripts, reusing the unchanged results of the previous call."""

    def __init__(self, managers: Sequence[Manager]) -> None:
        self._managers = managers
        self._resolved: dict[object, _Resolved] = {}
        self._latest: dict[object, _Translated] = {}
        self._good: dict[object, _Translated] = {}

    def load(self, units: Sequence[ScriptUnit], sources: Sources) -> CompiledScripts:
        """Return what the scripts define. One that has gained errors gives its last good state."""
        catalog, suggester = CompiledScripts(), Suggester()
        groups: dict[str, dict[str, Object]] = {}
        resolved: dict[object, _Resolved] = {}
        latest: dict[object, _Translated] = {}
        good: dict[object, _Translated] = {}
        for unit in units:
            earlier = groups.setdefault(unit.group, {})
            imports = _Imports(sources, earlier, suggester, self._resolved)
            file = imports.resolve(unit)
            resolved.update(imports.done)
            result = self._latest.get(unit.key)
            if not (result and result.resolved is file and result.is_current(catalog.resources)):
                result = self._translate(unit, file, catalog.resources, ScriptReport(suggester))
            latest[unit.key] = result
            catalog.faults.setdefault(unit.name, []).extend(result.faults)
            before = self._good.get(unit.key, result)
            worse = sources.library.keep_good and result.errors > before.errors
            good[unit.key] = shown = before if worse else result
            earlier.update(shown.resolved.named)
            for kind, named in shown.compiler.defined.items():
                known = catalog.resources.setdefault(kind, {})
                fresh = {name: each for name, each in named.items() if name not in known}
                known.update(fresh)
                catalog.by_script.setdefault(unit.name, {}).setdefault(kind, {}).update(fresh)
        self._resolved, self._latest, self._good = resolved, latest, good
        return catalog

    def _translate(
        self, unit: ScriptUnit, file: _Resolved, resources: Resources, faults: ScriptReport
    ) -> _Translated:
        files = list(dict.fromkeys((file, *(offered for offered, _ in file.offers))))
        for each in files:
            for fault in (*each.script.faults, *each.faults):
                faults.add(fault)
        compiler = Compiler(unit.name, unit.group, self._managers, resources, faults)
        expander = Expander([each.script.variables for each in files], faults)
        plain = not file.script.uses_variables and not file.script.bases
        earlier, blocks = self._latest.get(unit.key), dict[tuple[str, str], Translation]()
        for node in file.objects:
            if not node.abstract:
                old = earlier.blocks.get((node.keyword, node.name)) if earlier else None
                done = compiler.translate_top(node if plain else expander.expand(node), old)
                if node.keyword.endswith(_SELF_CONTAINED):
                    blocks[node.keyword, node.name] = done
        found = list(faults)
        # An application's translators may do more than define, and faults are found only anew.
        return _Translated(file, compiler, found, {} if found or self._managers[1:] else blocks)


@dataclass
class _Imports:
    """Resolves one script and the files that it imports, each once."""

    sources: Sources
    earlier: Mapping[str, Object]
    suggester: Suggester
    kept: dict[object, _Resolved]
    done: dict[object, _Resolved] = field(default_factory=dict)
    open: dict[object, str] = field(default_factory=dict)

    def resolve(self, unit: ScriptUnit) -> _Resolved:
        if unit.key in self.done:
            return self.done[unit.key]
        self.open[unit.key] = unit.name
        imported = [self._import(request, unit) for request in unit.script.imports]
        del self.open[unit.key]
        file = self.kept.get(unit.key)
        if not (
            file
            and file.script is unit.script
            and file.imported == imported
            and all(self.earlier.get(name) is was for name, was in file.borrowed.items())
        ):
            file = self.kept[unit.key] = self._inherit(unit.script, imported)
        self.done[unit.key] = file
        return file

    def _import(self, request: Import, unit: ScriptUnit) -> _Resolved | Diagnostic:
        found = self.sources.find(request.source, unit)
        if found is None:
            return self.sources.missing(request, unit)
        if found.key in self.open:
            message = f"imports form a cycle: {' > '.join((*self.open.values(), found.name))}"
            fix = "remove this import; move what both need into a third file"
            return Diagnostic("error", request.where, "cycle", message, fix)
        if len(self.open) > MAX_DEPTH:
            message = f"imports nest more than {MAX_DEPTH} deep"
            return Diagnostic("error", request.where, "limit", message, "import files side by side")
        return self.resolve(found)

    def _inherit(self, script: ParsedScript, imported: list[_Resolved | Diagnostic]) -> _Resolved:
        file = _Resolved(script, imported, self.earlier, ScriptReport(self.suggester))
        direct: list[tuple[Import, _Resolved]] = []
        for request, result in zip(script.imports, imported, strict=True):
            if isinstance(result, Diagnostic):
                file.faults.add(result)
                continue
            direct.append((request, result))
            file.offers.update(result.offers)
            if request.target != "*" and request.target not in result.named:
                message = f"{request.source} has no object {request.target!r}"
                fix = self.suggester.fix(request.target, result.named)
                file.faults.error(request.where, "missing-asset", message, fix=fix)
        # As in OGRE: what an import's own imports bring wins, then the first file by name.
        for request, result in sorted(direct, key=lambda pair: pair[0].source):
            file.offers[result, request.target] = None
        file.objects = inherit(script, file, file.faults)
        file.named = {node.name: node for node in file.objects}
        file.earlier = {}
        return file
