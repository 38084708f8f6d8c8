"""The built-in translator manager: which blocks are valid inside which."""

from collections.abc import Callable, Mapping

from footlight.core.diagnostics import ContentError
from footlight.formats.ogre import (
    compositors,
    materials,
    overlays,
    particles,
    programs,
    rtss,
    textures,
)
from footlight.formats.ogre.compiler import Compiler, Object, Translator
from footlight.formats.ogre.inheritance import ELEMENT_KEYWORDS
from footlight.formats.ogre.values import Definition, fill


def _listed(kind: Callable[..., Definition], field: str) -> Translator:
    """Return the translator of a block that joins a list of the definition around it."""

    def translate(compiler: Compiler, node: Object) -> None:
        definition = kind(name=node.name)
        getattr(node.owner, field).append(definition)
        fill(definition, node, compiler)

    return translate


def _typed(kinds: Mapping[str, Callable[..., Definition]], field: str) -> Translator:
    """Like `_listed`, for a block whose first value names its class."""

    def translate(compiler: Compiler, node: Object) -> None:
        word = node.values[0] if node.values else ""
        if word not in kinds:
            fault = f"has no type {word!r}" if word else "needs a type"
            fix = compiler.suggest(word, kinds)
            raise ContentError(node.where, "unknown-value", f"{node.keyword} {fault}", fix=fix)
        definition = kinds[word](type=word)
        getattr(node.owner, field).append(definition)
        fill(definition, node, compiler)

    return translate


def _shading(kind: Callable[..., Definition]) -> Translator:
    """Return the translator of `rtshader_system`. Several such blocks add up."""

    def translate(compiler: Compiler, node: Object) -> None:
        if node.name not in rtss.DEFAULT_SCHEMES:
            materials.skip_block(compiler, node)
        else:
            node.owner.rtshader_system = node.owner.rtshader_system or kind()
            fill(node.owner.rtshader_system, node, compiler)

    return translate


_PROGRAMS = {f"{stage}_program": programs.translate_program for stage in programs.STAGES}
_REFERENCES = [
    *(f"{stage}_program_ref" for stage in programs.STAGES),
    *(
        f"shadow_{role}_{stage}_program_ref"
        for role in ("caster", "receiver")
        for stage in ("vertex", "fragment")
    ),
]
_ELEMENTS = dict.fromkeys(sorted(ELEMENT_KEYWORDS), overlays.translate_element)
_TOP_LEVEL: dict[str, Translator] = {
    "material": materials.translate_material,
    "sampler": textures.translate_sampler,
    "shared_params": programs.translate_shared_params,
    "particle_system": particles.translate_system,
    "compositor": compositors.translate_compositor,
    "font": overlays.translate_font,
    "overlay": overlays.translate_overlay,
    **_PROGRAMS,
    **_ELEMENTS,
}
_INSIDE: dict[type, dict[str, Translator]] = {
    materials.MaterialDefinition: {
        "technique": _listed(materials.TechniqueDefinition, "techniques")
    },
    materials.TechniqueDefinition: {"pass": _listed(materials.PassDefinition, "passes")},
    materials.PassDefinition: {
        "texture_unit": _listed(textures.TextureUnit, "texture_units"),
        "rtshader_system": _shading(rtss.PassShading),
        **_PROGRAMS,
        **dict.fromkeys(_REFERENCES, programs.translate_reference),
    },
    textures.TextureUnit: {
        "rtshader_system": _shading(rtss.UnitShading),
        "texture_source": materials.skip_block,
    },
    programs.ProgramDefinition: {"default_params": programs.translate_default_params},
    particles.ParticleSystemDefinition: {
        "emitter": _typed(particles.EMITTERS, "emitters"),
        "affector": _typed(particles.AFFECTORS, "affectors"),
    },
    compositors.CompositorDefinition: {
        "technique": _listed(compositors.CompositorTechnique, "techniques")
    },
    compositors.CompositorTechnique: {
        "target": compositors.translate_target,
        "target_output": compositors.translate_output,
    },
    compositors.TargetDefinition: {"pass": compositors.translate_pass},
    overlays.OverlayDefinition: {**_ELEMENTS},
    overlays.OverlayPanel: {**_ELEMENTS},
    overlays.BorderPanel: {**_ELEMENTS},
}
_KEYWORDS = frozenset(_TOP_LEVEL).union(*_INSIDE.values())
_WITHOUT_KEYWORD = {"fontdef": overlays.translate_font, "overlay": overlays.translate_overlay}

SECTIONS: dict[str, type] = {
    "materials": materials.MaterialDefinition,
    "programs": programs.ProgramDefinition,
    "samplers": textures.SamplerDefinition,
    "shared_params": programs.SharedParameters,
    "particle_systems": particles.ParticleSystemDefinition,
    "compositors": compositors.CompositorDefinition,
    "overlays": overlays.OverlayDefinition,
    "overlay_elements": overlays.ElementDefinition,
    "fonts": overlays.FontDefinition,
}
"""The kinds of resource by their key in `inspect`."""


def manager(node: Object) -> Translator:
    if node.parent is None and node.keyword not in _KEYWORDS and not node.id:
        return _WITHOUT_KEYWORD.get(node.file.rpartition(".")[2].lower(), _misplaced)
    return _allowed(node).get(node.keyword, _misplaced)


def _misplaced(compiler: Compiler, node: Object) -> None:
    """Report a block for which no manager has a translator."""
    word = node.keyword[:80]
    place = f"in {node.parent.keyword}" if node.parent else "at the top level"
    if word in _KEYWORDS or node.id:
        message = f"{word} cannot stand {place}"
        fix = "move it into the block it belongs in, or look for a missing brace"
        if node.parent is None and node.name:
            fix = f"write abstract {word} if it is only a parent; else {fix}"
    else:
        message = f"no block {place} is called {word!r}"
        fix = compiler.suggest(word, _allowed(node))
    raise ContentError(node.where, "unknown-key", message, fix=fix)


def _allowed(node: Object) -> dict[str, Translator]:
    return _INSIDE.get(type(node.owner), {}) if node.parent else _TOP_LEVEL
