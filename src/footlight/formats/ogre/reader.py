"""OGRE's scripts as assets of the library."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from footlight.assets.files import DEFAULT_GROUP, File
from footlight.assets.font import Font
from footlight.assets.library import Library, Reader, derived
from footlight.assets.material import MaterialAsset
from footlight.assets.particles import ParticleEffect
from footlight.assets.pipeline import Pipeline
from footlight.assets.prefab import Prefab
from footlight.core.diagnostics import Location
from footlight.formats.ogre import kinds
from footlight.formats.ogre.compiler import Manager, Resource
from footlight.formats.ogre.compositors import CompositorDefinition
from footlight.formats.ogre.loader import CompiledScripts, ScriptLoader
from footlight.formats.ogre.lower_compositors import lower_compositor
from footlight.formats.ogre.lower_materials import lower_material
from footlight.formats.ogre.lower_overlays import lower_element, lower_font, lower_overlay
from footlight.formats.ogre.lower_particles import lower_system
from footlight.formats.ogre.materials import MaterialDefinition, stock_definition
from footlight.formats.ogre.overlays import ElementDefinition, FontDefinition, OverlayDefinition
from footlight.formats.ogre.particles import ParticleSystemDefinition
from footlight.formats.ogre.sources import Sources
from footlight.formats.ogre.values import Definition

Lower = Callable[[Any, Library], object]
LOWERINGS: dict[type, dict[type, Lower]] = {
    MaterialAsset: {MaterialDefinition: lower_material},
    Pipeline: {CompositorDefinition: lower_compositor},
    ParticleEffect: {ParticleSystemDefinition: lower_system},
    Prefab: {OverlayDefinition: lower_overlay, ElementDefinition: lower_element},
    Font: {FontDefinition: lower_font},
}
"""For each asset class: the definitions that it is built from, and the function that builds it."""
# A file's other objects usually depend on these, so `contents` lists them last, in this order.
_LISTING_RANK: dict[type, int] = {ElementDefinition: 1, FontDefinition: 2, MaterialDefinition: 3}


class ScriptReader(Reader):
    """Compiles the scripts of all locations when something in them is first asked for.

    `register_word`, `add_manager`, `add_suffix` and `parse` take effect at once.
    """

    suffixes = (".program", ".material", ".particle", ".compositor", ".os", ".fontdef", ".overlay")

    def __init__(self, library: Library) -> None:
        super().__init__(library)
        self._words: dict[str, int] = {}
        self._managers: list[Manager] = []
        self._own_suffixes: list[str] = []
        self._manual: dict[str, tuple[str | None, str]] = {}

    def register_word(self, word: str) -> int:
        """Return the `id` that nodes with this keyword have: the same for the same word."""
        if word not in self._words:
            self._words[word] = len(self._words) + 1
            self.library.reload()
        return self._words[word]

    def add_manager(self, manager: Manager) -> None:
        """Add a translator manager. They are asked in this order, and the built-in one last."""
        self._managers.append(manager)
        self.library.reload()

    def add_suffix(self, suffix: str) -> None:
        """Also load the files with this ending, such as `.weapon`, after all others."""
        self._own_suffixes.append(suffix.lower())
        self.library.reload()

    def parse(self, name: str, text: str | None = None, group: str = DEFAULT_GROUP) -> None:
        """Load one more script, after the others: a file with any ending, or `text` so named."""
        self._manual[name] = text, group
        self.library.reload()
        self._report(name if text is not None or not (f := self.library.find(name)) else f.name)

    @property
    def extensions(self) -> tuple[list[Manager], dict[str, int]]:
        """The application's own managers, and its registered words with their ids."""
        return list(self._managers), dict(self._words)

    def origin(self, kind: type, name: str) -> Location | None:
        """Return where a resource, or the definition behind an asset, is written."""
        resources = (self._resource(each, name) for each in LOWERINGS.get(kind, [kind]))
        return next((resource.origin for resource in resources if resource), None)

    def claims(self, file: File) -> bool:
        return file.name.lower().endswith(self._setting("suffixes", self._own_suffixes))

    def lookup(self, kind: type, name: str) -> object | None:
        if name.startswith("builtin:"):
            return None
        if lowering := LOWERINGS.get(kind):
            if not self._in_use() and not name.startswith("BaseWhite"):
                return None
            for source, lower in lowering.items():
                if (definition := self.library.get(source, name)) is not None:
                    return lower(definition, self.library)
            return None
        if not self._may_define(kind):
            return None
        resource = self._resource(kind, name)
        if resource is None and (stock := stock_definition(kind, name)):
            return stock
        if resource:
            self._report(resource.script)
        return resource.value if resource else None

    def read(self, kind: type, file: File, part: str) -> object | None:
        held = (name for each, name, _ in self._assets(file) if each is kind)
        name = next((name for name in held if part in ("", name)), None)
        return None if name is None else self.lookup(kind, name)

    def names(self, kind: type) -> Iterable[str]:
        """Also reports every script's diagnostics, since any error may explain a missing name."""
        if not self._in_use() or not (kind in LOWERINGS or self._may_define(kind)):
            return ()
        self._report(None)
        resources = self._compiled().resources
        return [name for each in LOWERINGS.get(kind, [kind]) for name in resources.get(each, ())]

    def contents(self, file: File) -> Iterable[tuple[type, str]]:
        # Children copied from a template are part of the copy, so they are not listed.
        held = self._assets(file)
        return [(kind, name) for kind, name, made in held if not getattr(made, "copied", False)]

    def inspect(self, files: Sequence[File]) -> Mapping[str, Mapping[str, Any]]:
        compiled = self._compiled()
        sections: dict[str, dict[str, Any]] = {section: {} for section in kinds.SECTIONS}
        for file in files:
            self._report(file.name)
            made = compiled.by_script.get(file.name, {})
            for section, kind in kinds.SECTIONS.items():
                for name, resource in made.get(kind, {}).items():
                    sections[section][name] = resource.value.to_json()
        return sections

    def _assets(self, file: File) -> list[tuple[type, str, object]]:
        """Return the kind, name and definition of each asset that a script gives."""
        self._report(file.name)
        made = self._compiled().by_script.get(file.name, {})
        found = [
            ((_LISTING_RANK.get(source, 0), resource.origin.line), kind, name, resource)
            for kind, sources in LOWERINGS.items()
            for source in sources
            for name, resource in made.get(source, {}).items()
        ]
        found.sort(key=lambda item: item[0])
        return [(kind, name, resource.value) for _, kind, name, resource in found]

    def _setting(self, name: str, values: Iterable[Any]) -> tuple[Any, ...]:
        """Return one of this reader's collections, tracked so that a change triggers a rebuild."""
        return self.library.derive((self, name), lambda: tuple(values), probe=True) or ()

    def _files(self) -> tuple[tuple[str, ...], tuple[File, ...]]:
        suffixes = (*self.suffixes, *self._setting("suffixes", self._own_suffixes))
        return suffixes, self.library.listing(*suffixes)

    @derived
    def _in_use(self) -> bool:
        return bool(self._files()[1] or self._setting("manual", self._manual.items()))

    def _may_define(self, kind: type) -> bool:
        ours = issubclass(kind, Definition)
        return ours or bool(self._setting("managers", self._managers) and self._in_use())

    def _resource(self, kind: type, name: str) -> Resource[Any] | None:
        return self._compiled().resources.get(kind, {}).get(name)

    @derived
    def _report(self, script: str | None) -> None:
        """Report the faults of one script, or of all."""
        faults = self._compiled().faults
        for name in faults if script is None else [script]:
            for fault in faults.get(name, ()):
                self.library.report.add(fault)

    def _compiled(self) -> CompiledScripts:
        return self._compile() or CompiledScripts()

    @derived
    def _compile(self) -> CompiledScripts:
        sources = Sources(self.library, lambda: dict(self._setting("words", self._words.items())))
        loader, manual = self._loader(), self._setting("manual", self._manual.items())
        assert loader
        return loader.load(sources.in_order(*self._files(), manual), sources)

    @derived
    def _loader(self) -> ScriptLoader:
        return ScriptLoader([*self._setting("managers", self._managers), kinds.manager])
