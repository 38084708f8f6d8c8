"""Voxel models: a `.qb` alone, or with the `render_info` of a Stonehearth entity applied."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from footlight.assets.files import File
from footlight.assets.library import derived
from footlight.assets.model import Model
from footlight.assets.voxel_model import VOXEL_SIZE, ColorOverride, Voxels, voxel_model
from footlight.core.diagnostics import Severity
from footlight.formats.horde.located_json import Checker, Value, parse_json
from footlight.formats.horde.paths import (
    Paths,
    closes_cycle,
    material_name,
    mod_target,
)
from footlight.formats.horde.qubicle import parse_qubicle

VOXEL_MATERIAL = "materials/voxel.material.json"
_RENDER_KEYS = ("scale", "color_map", "material_maps", "material")


def read_voxels(paths: Paths, file: File) -> Voxels:
    return parse_qubicle(paths.library.read(file), file.at(), paths.report)


def lower_voxels(paths: Paths, file: File, matrix: str) -> Model | None:
    """Return a `.qb` file's model, or that of its matrices with one name."""
    voxels = read_voxels(paths, file)
    if matrix:
        voxels = replace(voxels, matrices=tuple(m for m in voxels.matrices if m.name == matrix))
        if not voxels.matrices:
            return None
    return voxel_model(voxels, material_name(paths, VOXEL_MATERIAL, file.at()))


@derived
def _load_json(paths: Paths, file: File) -> Value:
    return parse_json(paths.library.text(file), file, paths.report)


def linked_path(paths: Paths, owner: File, text: str) -> str:
    """Return the path meant by `file(beside the owner)`, `mod:alias` or a path."""
    namespace, _, alias = text.partition(":")
    mod = paths.mods.by_name.get(namespace.casefold())
    if mod and alias in mod.aliases:
        text = f"/{mod.aliases[alias][0]}"
    elif text.startswith("file("):
        folder = posixpath.dirname(paths.mod_path(owner)) or "."
        text = f"/{mod_target(text, folder)}"
    elif paths.resolve(f"/{text}"):
        text = f"/{text}"
    if "." not in (base := posixpath.basename(text)) and "/" in text:
        text = f"{text}/{base}.json"  # A folder stands for the file named after it.
    return text


def _linked(
    paths: Paths, owner: File, value: Value, what: str, severity: Severity | None = "error"
) -> File | None:
    if not (text := Checker(paths.report).text(value)):
        return None
    text = linked_path(paths, owner, text)
    return paths.require(text, value.where, what, severity) if severity else paths.resolve(text)


def _mixins(paths: Paths, file: File, severity: Severity | None) -> Iterator[tuple[File, Value]]:
    mixins = (root := _load_json(paths, file)) and root.get("mixins")
    for value in () if not mixins else mixins.data if isinstance(mixins.data, list) else [mixins]:
        if mixin := _linked(paths, file, value, "mixin", severity):
            yield mixin, value


@derived
def _render_info(paths: Paths, file: File) -> dict[str, tuple[File, Value]]:
    """Return the render settings of an entity and its mixins, each with the file that sets it."""
    info: dict[str, tuple[File, Value]] = {}

    def mixed_in(owner: File) -> Iterator[File]:
        return (mixin for mixin, _ in _mixins(paths, owner, None))

    for mixin, value in _mixins(paths, file, "warning"):
        if not closes_cycle(paths, file, mixin, value.where, mixed_in):
            info |= _render_info(paths, mixin) or {}
    if root := _load_json(paths, file):
        own = {key: root.get("components", "render_info", key) for key in _RENDER_KEYS}
        own["models"] = root.get("components", "model_variants", "default", "models")
        info |= {key: (file, value) for key, value in own.items() if value}
    return info


def lower_entity(paths: Paths, file: File, variant: str) -> Model | None:
    """Return an entity's model. `variant` is a number that picks from each `one_of` in turn."""
    info = _render_info(paths, file) or {}
    if "models" not in info or not re.fullmatch(r"\d{0,18}", variant):
        return None
    check, number = Checker(paths.report), int(variant or 0)

    def chosen(key: str, what: str, severity: Severity = "error") -> Iterator[File]:
        nonlocal number
        owner, listed = info.get(key, (file, None))
        for item in [listed] if listed and key == "color_map" else check.items(listed):
            if options := check.items(item.get("items")):
                number, index = divmod(number, len(options))
                item = options[index]
            if linked := _linked(paths, owner, item, what, severity):
                yield linked

    files = [read_voxels(paths, model) for model in chosen("models", "model")]
    by_tag: dict[str, ColorOverride] = {}
    for material_map in chosen("material_maps", "material map", "warning"):
        for tag, entry in check.members(_load_json(paths, material_map)).items():
            by_tag[tag] = _color_override(paths, check, entry, by_tag.get(tag, ColorOverride()))
    overrides = {}
    for color_map in chosen("color_map", "colour map", "warning"):
        for text, entry in check.members(_load_json(paths, color_map)).items():
            color = _color(check, replace(entry, data=text, key="a colour", where=entry.key_where))
            if color is not None and (override := by_tag.get(check.text(entry))):
                overrides[color] = override
    scale = check.number(info["scale"][1] if "scale" in info else None, VOXEL_SIZE, 1e-6, 1e6)
    named = info["material"][1] if "material" in info else None
    material = material_name(
        paths, check.text(named, VOXEL_MATERIAL), named.where if named else file.at(1)
    )
    models = (voxel_model(voxels, material, overrides, scale) for voxels in files)
    return Model(tuple(part for model in models for part in model.parts))


def _color_override(
    paths: Paths, check: Checker, entry: Value, override: ColorOverride
) -> ColorOverride:
    keys = check.members(entry, ("color", "render_material"))
    if "color" in keys:
        override = replace(override, color=_color(check, keys["color"]))
    if reference := check.text(keys.get("render_material")):
        where = keys["render_material"].where
        override = replace(override, material=material_name(paths, reference, where))
    return override


def _color(check: Checker, value: Value) -> int | None:
    if isinstance(value.data, str) and re.fullmatch(r"#[0-9a-fA-F]{6}", value.data):
        return int(value.data[1:], 16)
    check.wrong(value, '"#RRGGBB"')
    return None
