"""Compositor definitions as pipeline effects."""

from collections.abc import Iterator
from typing import Any

from footlight.assets import pipeline as steps
from footlight.assets.library import Library
from footlight.assets.material import OPAQUE, TRANSLUCENT, MaterialAsset
from footlight.assets.pipeline import Pipeline, PixelFormat, Stage, Step, Target
from footlight.core.diagnostics import ContentError, Location, suggest
from footlight.core.render_state import Stencil
from footlight.formats.ogre.compositors import (
    CompositorDefinition,
    CompositorPass,
    CompositorTechnique,
    TargetDefinition,
    TextureDefinition,
    TextureReference,
)
from footlight.formats.ogre.lower_materials import why_material_unsupported
from footlight.formats.ogre.lower_programs import Unsupported
from footlight.formats.ogre.lower_textures import compare, target_name
from footlight.formats.ogre.materials import DEFAULT_SCHEME, MaterialDefinition

MAIN_QUEUE = 50
"""The render queue of objects whose material has priority 0."""
SKY_QUEUE = 5


def lower_compositor(definition: CompositorDefinition, library: Library) -> Pipeline:
    """Return the effect of the first supported technique; failing that, a pass-through."""
    problems: list[Unsupported] = []
    for technique in sorted(definition.techniques, key=lambda each: each.scheme is not None):
        if found := _why_unsupported(technique, library):
            problems.append(found)
            continue
        try:
            return _Lowering(definition, technique, library).pipeline()
        except ContentError as error:
            library.report.add(error.diagnostic)
            return _passthrough(definition)
    reasons = "; ".join(dict.fromkeys(found.reason for found in problems)) or "it has none"
    message = f"compositor {definition.name!r} does nothing, as no technique can be used: {reasons}"
    fix = problems[0].fix if problems else "add a technique with a target_output"
    library.report.warning(definition.where, "unsupported", message, fix=fix)
    return _passthrough(definition)


def _passthrough(definition: CompositorDefinition) -> Pipeline:
    idle = Stage("output", (steps.SwitchTarget(), steps.Copy()))
    return Pipeline(definition.name, (idle,), top_down=True, where=definition.where)


def _why_unsupported(technique: CompositorTechnique, library: Library) -> Unsupported | None:
    for name, texture in technique.textures.items():
        if isinstance(texture, TextureDefinition) and texture.type not in ("2d", "2d_ms"):
            return Unsupported(f"texture {name!r} is {texture.type}", "draw into 2D textures")
    for target in (*technique.targets, technique.target_output):
        for each in target.passes:
            if each.type == "compute":
                return Unsupported("compute passes need more than OpenGL 3.3", "use render_quad")
            material = library.get(MaterialDefinition, each.material) if each.material else None
            if material and (found := why_material_unsupported(material, library)):
                return found
    return None


class _Lowering:
    def __init__(
        self, definition: CompositorDefinition, technique: CompositorTechnique, library: Library
    ) -> None:
        self.definition, self.technique, self.library = definition, technique, library
        self.textures: dict[str, tuple[str, TextureDefinition]] = {}
        """By the script's name: the target's name, and how it is declared."""

    def pipeline(self) -> Pipeline:
        technique, report = self.technique, self.library.report
        technique.report_ignored(report)
        for name, texture in technique.textures.items():
            if isinstance(texture, TextureReference):
                self.textures[name] = self._referenced(texture)
            else:
                self.textures[name] = target_name(self.definition.name, name), texture
        stages = tuple(
            Stage(target.name or "output", tuple(self._target(target)), once=target.only_initial)
            for target in (*technique.targets, technique.target_output)
        )
        targets = {name: _target(texture) for name, texture in self.textures.values()}
        if (size := sum(t.typical_bytes for t in targets.values())) > steps.MAX_TARGET_BYTES:
            largest = max(targets.values(), key=lambda target: target.typical_bytes)
            most = steps.MAX_TARGET_BYTES >> 20
            message = f"the textures take {size >> 20:,} MiB; the limit is {most:,}"
            raise ContentError(largest.where, "limit", message, fix="make this one smaller")
        name, where = self.definition.name, self.definition.where
        return Pipeline(name, stages, targets, top_down=True, where=where)

    def _referenced(self, reference: TextureReference) -> tuple[str, TextureDefinition]:
        owner, name = reference.ref
        other = self.library.require(CompositorDefinition, owner, reference.where)
        declared = {
            key: texture
            for technique in reversed(other.techniques if other else [])
            for key, texture in technique.textures.items()
            if isinstance(texture, TextureDefinition)
        }
        if name not in declared:
            message = f"compositor {owner!r} declares no texture {name!r}"
            fix = suggest(name, declared, "declare it there, with chain_scope")
            raise ContentError(reference.where, "missing-asset", message, fix=fix)
        if declared[name].scope == "local_scope":
            message = f"the texture {name!r} of {owner!r} is local"
            fix = f"add chain_scope at {declared[name].where}"
            raise ContentError(reference.where, "bad-value", message, fix=fix)
        return target_name(owner, name), declared[name]

    def _texture(self, name: str, where: Location) -> tuple[str, TextureDefinition]:
        if name not in self.textures:
            fix = suggest(name, self.textures, f"add texture {name} ... to the technique")
            raise ContentError(where, "missing-asset", f"no texture {name!r} is declared", fix=fix)
        return self.textures[name]

    def _target(self, target: TargetDefinition) -> Iterator[Step]:
        where = target.where
        target.report_ignored(self.library.report)
        name = self._texture(target.name, where)[0] if target.name else steps.OUTPUT
        yield steps.SwitchTarget(name, where=where)
        previous = target.input == "previous" and target.material_scheme == DEFAULT_SCHEME
        # A compositor that only fills textures for later ones leaves the picture as it is.
        if previous or not (target.name or target.passes or target.input == "previous"):
            yield steps.Copy(where=target.at("input"))
        elif target.input == "previous":
            # The scene so far was drawn in another scheme.
            yield steps.Clear(where=where)
            yield from _scene(CompositorPass(where), target)
        for each in target.passes:
            each.report_ignored(self.library.report)
            yield from self._pass(each, target)
        if any(each.type == "stencil" for each in target.passes):
            yield steps.SetStencil(None, where=where)

    def _pass(self, definition: CompositorPass, target: TargetDefinition) -> Iterator[Step]:
        where = definition.where
        if definition.type == "clear":
            texture = self.textures[target.name][1] if target.name else None
            yield _clear(definition, len(_colors(texture)) if texture else 1)
        elif definition.type == "stencil":
            yield steps.SetStencil(_stencil(definition) if definition.check else None, where=where)
        elif definition.type == "render_scene":
            yield from _scene(definition, target)
        else:
            yield from self._inputs(definition)
            if definition.custom_type:
                message = f"render_custom {definition.custom_type} is skipped unless registered"
                fix = f"register it with engine.add_command({definition.custom_type!r}, function)"
                self.library.report.warning(where, "ignored", message, fix=fix)
                yield steps.Command(definition.custom_type, where=where)
            elif material := self.library.get(MaterialAsset, definition.material or ""):
                self._declare_read_by(definition.material or "")
                yield steps.DrawQuad(material, flip=True, where=where)
            elif "material" not in definition.written:
                message, fix = "render_quad draws nothing", "give it a material that exists"
                self.library.report.warning(where, "missing-key", message, fix=fix)
            yield steps.UnbindBuffers(where=where)

    def _declare_read_by(self, name: str) -> None:
        """Declare the other compositors' textures that a material reads by `content_type`."""
        material = self.library.get(MaterialDefinition, name)
        passes = (each for one in (material.techniques if material else ()) for each in one.passes)
        for unit in (unit for each in passes for unit in each.texture_units):
            if unit.compositor and unit.compositor[0] != self.definition.name:
                reference = TextureReference(unit.at("content_type"), ref=unit.compositor[:2])
                self.textures[target_name(*reference.ref)] = self._referenced(reference)

    def _inputs(self, definition: CompositorPass) -> Iterator[Step]:
        for unit, (name, buffer, attribute) in definition.inputs.items():
            target, texture = self._texture(name, attribute.where)
            if buffer >= len(texture.formats):
                message = f"texture {name!r} has no buffer {buffer}"
                fix = f"use a number below {len(texture.formats)}"
                raise ContentError(attribute.where, "bad-value", message, fix=fix)
            colors_before = sum("DEPTH" not in each for each in texture.formats[:buffer])
            index = steps.DEPTH_BUFFER if "DEPTH" in texture.formats[buffer] else colors_before
            yield steps.BindBuffer(unit, target, index, where=attribute.where)


def _colors(texture: TextureDefinition) -> tuple[PixelFormat, ...]:
    return tuple(_format(name) for name in texture.formats if "DEPTH" not in name)


def _format(name: str) -> PixelFormat:
    if "32" in name or "SHORT" in name or name == "PF_L16":
        return "RGBA32F"
    return "RGBA16F" if any(mark in name for mark in ("16", "10", "E5", "SNORM")) else "RGBA8"


def _target(texture: TextureDefinition) -> Target:
    if max(texture.size) > steps.MAX_TARGET_SIDE or not all(0 < f <= 16 for f in texture.factor):
        message = f"a texture's side is up to {steps.MAX_TARGET_SIDE:,}, or 16 times the target's"
        raise ContentError(
            texture.where, "limit", message, fix="give a size above 0 and within that"
        )
    own_depth = any("DEPTH" in name for name in texture.formats)
    return Target(
        _colors(texture),
        depth=bool(texture.depth_pool) or own_depth,
        depth_pool=0 if own_depth else texture.depth_pool,
        size=(texture.size[0], texture.size[1]),
        scale=(texture.factor[0], texture.factor[1]),
        samples=texture.fsaa if texture.fsaa > 1 else 0,
        shared=texture.scope != "local_scope",
        across_views=texture.scope == "global_scope",
        where=texture.where,
    )


def _clear(definition: CompositorPass, colors: int) -> Step:
    buffers, value = definition.buffers, definition.colour_value
    return steps.Clear(
        tuple(range(colors)) if "colour" in buffers else (),
        None if isinstance(value, str) else value,
        definition.depth_value if "depth" in buffers else None,
        definition.stencil_value & 0xFF if "stencil" in buffers else None,
        where=definition.where,
    )


def _stencil(definition: CompositorPass) -> Stencil:
    actions: Any = definition.fail_op, definition.depth_fail_op, definition.pass_op
    test = compare(definition.comp_func)
    return Stencil(test, definition.ref_value & 0xFF, definition.mask & 0xFF, *actions)


def _scene(definition: CompositorPass, target: TargetDefinition) -> Iterator[Step]:
    where = definition.where
    first, last = definition.first_render_queue, definition.last_render_queue
    priorities = (first - MAIN_QUEUE if first else -128, min(last - MAIN_QUEUE, 127))
    scheme = definition.material_scheme or target.material_scheme
    if target.shadows and first <= MAIN_QUEUE <= last:
        yield steps.DrawShadows(where=where)
    if first <= SKY_QUEUE <= last:
        yield steps.DrawSky(where=where)
    if scheme == DEFAULT_SCHEME:
        yield steps.DrawGeometry(OPAQUE, priorities=priorities, where=where)
        yield steps.DrawGeometry(TRANSLUCENT, priorities=priorities, where=where)
    else:
        yield steps.DrawGeometry(scheme, fallback=True, priorities=priorities, where=where)
