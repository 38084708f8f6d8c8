"""Texture units as neutral textures and stages."""

import itertools
import posixpath
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from footlight.assets.image import Image, Shape
from footlight.assets.library import Library, derived
from footlight.assets.texture import (
    SHADOW_MAPS,
    UV_IDENTITY,
    Channel,
    Combine,
    Texture,
    TextureStage,
    UvMatrix,
    UvTransform,
    Wave,
)
from footlight.core.diagnostics import Location
from footlight.core.render_state import Compare, Filter, Sampler
from footlight.core.vectors import WHITE, Color
from footlight.formats.ogre.sources import find_near
from footlight.formats.ogre.textures import Operation, TextureUnit
from footlight.formats.ogre.values import ignored

_SHAPES: dict[str, Shape] = {"cubic": "cube", "3d": "3d", "2d_array": "array"}
_COORDINATES = {
    "spherical": "sphere",
    "planar": "planar",
    "cubic_reflection": "reflection",
    "cubic_normal": "normal",
}
_CHANNELS: dict[str, Channel] = {
    "scroll_x": "scroll_u",
    "scroll_y": "scroll_v",
    "scale_x": "scale_u",
    "scale_y": "scale_v",
    "rotate": "rotate",
}
_OPERATIONS = {
    "source1": "first",
    "source2": "second",
    "blend_manual": "blend_constant",
    "blend_diffuse_colour": "blend_diffuse_color",
    "dotproduct": "dot",
}
_FACE_SUFFIXES = (
    ("_rt", "_lf", "_up", "_dn", "_fr", "_bk"),
    ("_px", "_nx", "_py", "_ny", "_pz", "_nz"),
)


def compare(word: str) -> Compare:
    return cast("Compare", {"always_fail": "never", "always_pass": "always"}.get(word, word))


def target_name(compositor: str, texture: str) -> str:
    """Return the name that a compositor's texture has among the targets of pipelines."""
    return f"{compositor}/{texture}"


def lower_stage(unit: TextureUnit, library: Library) -> TextureStage:
    """Return a unit of a pass without programs."""
    if unit.content_type == "shadow":
        reason = "a pass without programs takes shadows by itself, so the unit is white"
        ignored(library.report, unit.at("content_type"), "content_type shadow", reason)
    texture = lower_texture(unit, library)
    if texture.shape == "cube" and unit.env_map == "off":
        # Such a cube is a skybox, to which OGRE gives directions as texture coordinates.
        texture = replace(texture, coordinates="direction")
    color, alpha = (_combine(unit, word, library) for word in ("colour_op_ex", "alpha_op_ex"))
    return TextureStage(texture, color, alpha)


def lower_units(units: Sequence[TextureUnit], library: Library) -> tuple[Texture, ...]:
    """Return a program's textures. Its shadow units get the maps of its lights, in order."""
    lights = itertools.count()
    textures = [lower_texture(unit, library) for unit in units]
    for number, unit in enumerate(units):
        if unit.content_type == "shadow":
            lit_outside = replace(textures[number].sampler, wrap=("border",) * 3, border=WHITE)
            buffer = SHADOW_MAPS, next(lights)
            textures[number] = replace(textures[number], sampler=lit_outside, buffer=buffer)
    return tuple(textures)


def lower_texture(unit: TextureUnit, library: Library) -> Texture:
    """Return a unit's texture."""
    _report_ignored(unit, library)
    where = unit.at("texture", "anim_texture", "cubic_texture")
    image: str | Image | None = None
    frames: tuple[str, ...] = ()
    seconds, buffer = 0.0, None
    if unit.content_type == "compositor" and unit.compositor:
        buffer = target_name(*unit.compositor[:2]), unit.compositor[2]
    elif unit.content_type == "named" and unit.anim_texture:
        frames = tuple(_file_name(library, frame, where) for frame in unit.anim_texture.frames)
        image, seconds = frames[0], max(unit.anim_texture.duration, 0.0) / len(frames)
    elif unit.content_type == "named" and unit.texture:
        image = _file_name(library, unit.texture, where)
        if unit.texture_type == "cubic":
            image = _cube(library, unit, where) or image
    own_set = f"uv{unit.tex_coord_set or ''}"
    return Texture(
        image,
        _sampler(unit),
        shape=_SHAPES.get(unit.texture_type, "2d"),
        srgb=unit.gamma,
        frames=frames,
        frame_seconds=seconds,
        buffer=buffer,
        coordinates=_COORDINATES.get(unit.env_map, own_set),
        transform=_transform(unit),
        where=where,
    )


def _report_ignored(unit: TextureUnit, library: Library) -> None:
    report = library.report
    unit.report_ignored(report)
    if unit.rtshader_system:
        unit.rtshader_system.report_ignored(report)
    for block in unit.skipped:
        ignored(report, block.where, block.keyword, "it configures a plug-in of OGRE")
    if unit.alpha:
        ignored(report, unit.at("texture"), "alpha", "grey images are read as colour")
    if unit.format:
        ignored(report, unit.at("texture"), unit.format, "an image is stored as its file has it")
    if unit.mipmaps and unit.mipmaps > 0:
        ignored(report, unit.at("texture"), "the number of mipmaps", "there are all, or for 0 none")
    if unit.transform and (unit.wave_xform or any(unit.scroll_anim) or unit.rotate_anim):
        ignored(report, unit.at("transform"), "transform", "the unit's animation replaces it")
    elif unit.transform:
        reason = "the unit's transform replaces it"
        unit.report_ignored(report, dict.fromkeys(("scroll", "scale", "rotate"), reason))


def _file_name(library: Library, name: str, where: Location) -> str:
    file = find_near(library, name, where.file)
    return name if file is None or library.find(name) else file.name


def _sampler(unit: TextureUnit) -> Sampler:
    filters: list[Filter] = [
        "nearest" if word in ("none", "point") else "linear" for word in unit.filtering
    ]
    wrap: Any = tuple("repeat" if mode == "wrap" else mode for mode in unit.tex_address_mode)
    return Sampler(
        wrap,
        filters[0],
        filters[1],
        None if unit.filtering[2] == "none" or unit.mipmaps == 0 else filters[2],
        float(max(unit.max_anisotropy, 1)),
        unit.tex_border_colour,
        unit.mipmap_bias,
        compare(unit.comp_func) if unit.compare_test else None,
    )


def _transform(unit: TextureUnit) -> UvTransform | UvMatrix:
    # A steady scroll or turn moves the picture one way, and so the coordinates the other.
    speeds = zip(
        ("scroll_u", "scroll_v", "rotate"), (*unit.scroll_anim, unit.rotate_anim), strict=True
    )
    waves = [
        Wave(cast("Channel", channel), frequency=-speed, amplitude=_unit(channel))
        for channel, speed in speeds
        if speed
    ]
    for wave in unit.wave_xform:
        shape: Any = wave.shape
        base, amplitude = wave.base * _unit(wave.target), wave.amplitude * _unit(wave.target)
        waves.append(
            Wave(_CHANNELS[wave.target], shape, base, wave.frequency, wave.phase, amplitude)
        )
    if (matrix := unit.transform) and not waves:
        return matrix[0], matrix[1], matrix[3], matrix[4], matrix[5], matrix[7]
    transform = UvTransform(*unit.scroll, *unit.scale, unit.rotate, tuple(waves))
    return UV_IDENTITY if transform == UvTransform() else transform


def _unit(channel: str) -> float:
    return 360.0 if channel == "rotate" else 1.0


def _combine(unit: TextureUnit, word: str, library: Library) -> Combine:
    operation: Operation = getattr(unit, word)
    name: Any = _OPERATIONS.get(operation.op, operation.op)
    operands: list[Any] = [
        "constant" if source == "src_manual" else source.removeprefix("src_")
        for source in (operation.source1, operation.source2)
    ]
    first, second = _constant(operation.manual1), _constant(operation.manual2)
    factor = operation.factor
    if name == "blend_constant" and "constant" in operands:
        # Fixed-function hardware has one constant a unit, whose alpha is also the factor.
        factor = (second if operands[1] == "constant" else first).a
        message = f"the factor of blend_manual is ignored: with src_manual it is {factor:g} in OGRE"
        fix = "set the manual value in a unit of its own, and blend with src_current"
        library.report.warning(unit.at(word), "ignored", message, fix=fix)
    return Combine(name, operands[0], operands[1], first, second, factor)


def _constant(manual: tuple[float, ...] | float | None) -> Color:
    if manual is None:
        return WHITE
    return Color(*manual) if isinstance(manual, tuple) else Color(a=manual)


def _cube(library: Library, unit: TextureUnit, where: Location) -> Image | None:
    """Return a cube map joined from six files, or None to load it by name instead."""
    names = unit.faces or _face_names(library, unit.texture or "", where)
    if not names:
        return None
    files = tuple(_file_name(library, name, where) for name in names)
    cube = _joined(library, files)
    if cube is None and all([library.require(Image, name, where, "warning") for name in files]):  # noqa: C419
        message = f"{unit.texture} is no cube: that takes six square pictures of one size"
        library.report.warning(where, "bad-value", message, fix="resize them, or write 2d")
    return cube


@derived
def _joined(library: Library, files: tuple[str, ...]) -> Image | None:
    images = [image.as_stored for name in files if (image := library.get(Image, name))]
    if len(images) < len(files) or len({image.pixels.shape for image in images}) > 1:
        return None
    layers = np.concatenate([image.pixels for image in images])
    if len(layers) != 6 or layers.shape[1] != layers.shape[2]:
        return None
    return Image(layers, "cube")


def _face_names(library: Library, name: str, where: Location) -> tuple[str, ...]:
    if find_near(library, name, where.file):
        return ()
    stem, extension = posixpath.splitext(name)
    for suffixes in _FACE_SUFFIXES:
        names = tuple(f"{stem}{suffix}{extension}" for suffix in suffixes)
        if find_near(library, names[0], where.file):
            return names
    return ()
