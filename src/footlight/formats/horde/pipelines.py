"""Pipeline XML: its definition, and the same as the engine's steps."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, get_args

from footlight.assets import pipeline as steps
from footlight.assets.files import File
from footlight.assets.material import MaterialAsset
from footlight.assets.pipeline import (
    DEPTH_BUFFER,
    MAX_TARGET_BYTES,
    MAX_TARGET_SIDE,
    OUTPUT,
    PREVIOUS,
)
from footlight.core.diagnostics import Location, suggest
from footlight.formats.horde.elements import (
    OPTIONAL,
    REQUIRED,
    VECTOR,
    AttributeTable,
    Tag,
    between,
    boolean,
    choice,
    integer,
    known_children,
    load_tag,
    number,
    read_attributes,
)
from footlight.formats.horde.materials import load_material
from footlight.formats.horde.paths import Paths, material_name

_ORDERS: dict[str, steps.Order] = {
    "STATECHANGES": "state",
    "FRONT_TO_BACK": "near_first",
    "BACK_TO_FRONT": "far_first",
    "NONE": "none",
}
_NAME, _TEXT, _OFF = (str, REQUIRED), (str, ""), (boolean, False)
_ORDER = choice(*_ORDERS), "STATECHANGES"
PIPELINE: AttributeTable = {
    "name": (str, None),
    "colorSpace": (choice("linear", "gamma"), OPTIONAL),
    "samples": (integer(0, 64), OPTIONAL),
}
_TARGET: AttributeTable = {
    "id": _NAME,
    "depthBuf": (boolean, REQUIRED),
    "numColBufs": (integer(0, 4), REQUIRED),
    "format": (choice(*get_args(steps.PixelFormat)), "RGBA8"),
    "width": (integer(0, MAX_TARGET_SIDE), 0),
    "height": (integer(0, MAX_TARGET_SIDE), 0),
    "scale": (between(1e-5, 16), 1.0),
    "maxSamples": (integer(0, 64), 0),
}
SETUP: dict[str, AttributeTable] = {
    "RenderTarget": _TARGET,
    "GlobalRenderTarget": {
        **_TARGET,
        "depthBuf": (boolean, True),
        "numColBufs": (integer(0, 4), 1),
    },
    "Effect": {"name": _NAME},
}
STAGE: AttributeTable = {"id": _TEXT, "enabled": (boolean, True), "link": (str, None)}
COMMANDS: dict[str, AttributeTable] = {
    "SwitchTarget": {"target": _NAME},
    "BindBuffer": {"sampler": _NAME, "sourceRT": _NAME, "bufIndex": (integer(0, 32), REQUIRED)},
    "UnbindBuffers": {},
    "ClearTarget": {
        "depthBuf": _OFF,
        **{f"colBuf{index}": _OFF for index in range(4)},
        **{f"col_{channel}": (number, 0.0) for channel in "RGBA"},
        "background": (boolean, OPTIONAL),
    },
    "DrawGeometry": {
        "context": _NAME,
        "class": _TEXT,
        "order": _ORDER,
        "scene": (integer(0, 1 << 30), None),
        "forceLodLevel": (integer(-1, 255), None),
        "cached": (boolean, None),
        "fallback": (boolean, OPTIONAL),
    },
    "DrawQuad": {"material": _NAME, "context": _NAME},
    "DrawOverlays": {"context": _NAME},
    "DoForwardLightLoop": {"context": _TEXT, "class": _TEXT, "noShadows": _OFF, "order": _ORDER},
    "DoDeferredLightLoop": {"context": _TEXT, "noShadows": _OFF},
    "SetUniform": {"material": _NAME, "uniform": _NAME, **VECTOR},
    "DrawShadows": {},
    "DrawSky": {},
    "Copy": {"sourceRT": _NAME},
}


@dataclass(frozen=True, slots=True)
class Entry:
    """An element with its attributes read. One that is not `valid` is listed but not run."""

    name: str
    values: dict[str, Any]
    where: Location
    valid: bool = True
    children: "tuple[Entry, ...]" = ()


@dataclass(slots=True)
class PipelineFile:
    values: dict[str, Any]
    where: Location
    targets: dict[str, Entry] = field(default_factory=dict)
    effects: list[str] = field(default_factory=list)
    stages: list[Entry] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return {
            **self.values,
            **({"effects": self.effects} if self.effects else {}),
            "targets": {
                name: {"global": target.name == "GlobalRenderTarget", **target.values}
                for name, target in self.targets.items()
            },
            "stages": [
                stage.values
                | {"commands": [c.values | {"command": c.name} for c in stage.children]}
                for stage in self.stages
            ],
        }


def load_pipeline(paths: Paths, file: File, registered: Collection[str]) -> PipelineFile | None:
    """Return a pipeline as written. `registered` names the application's own commands."""
    return paths.library.derive(
        (PipelineFile, file), lambda: _PipelineReader(paths, file, registered).pipeline
    )


class _PipelineReader:
    def __init__(self, paths: Paths, file: File, registered: Collection[str]) -> None:
        self.paths, self.report, self.registered = paths, paths.report, registered
        self.bytes_taken = 0.0
        root = load_tag(paths.library, file, "Pipeline")
        self.pipeline = PipelineFile(read_attributes(root, PIPELINE, self.report), root.where)
        parts = known_children(root, ("Setup", "CommandQueue"), self.report)
        for setup in (part for part in parts if part.name == "Setup"):
            for tag in known_children(setup, SETUP, self.report):
                self._declare(tag, read_attributes(tag, SETUP[tag.name], self.report))
        for queue in (part for part in parts if part.name == "CommandQueue"):
            self.pipeline.stages += map(self._stage, known_children(queue, ["Stage"], self.report))

    def _declare(self, tag: Tag, values: dict[str, Any]) -> None:
        if tag.name == "Effect":
            self.pipeline.effects += filter(None, [values["name"]])
        elif (name := values["id"]) in (*self.pipeline.targets, OUTPUT, PREVIOUS):
            message = f"there is already a target {name!r}"
            self.report.error(tag.where, "duplicate-name", message, fix="give it another id")
        elif name is not None:
            valid = None not in values.values() and self._fits(values, tag.where)
            self.pipeline.targets[name] = Entry(tag.name, values, tag.where, valid)

    def _fits(self, target: dict[str, Any], where: Location) -> bool:
        if not (target["numColBufs"] or target["depthBuf"]):
            fix = 'set numColBufs="1" or depthBuf="true"'
            self.report.error(where, "bad-value", "the target has no buffer at all", fix=fix)
            return False
        lowered = _target(Entry("RenderTarget", target, where))
        (width, height), size = lowered.sides((1920, 1080)), lowered.typical_bytes
        if max(width, height) > MAX_TARGET_SIDE or self.bytes_taken + size > MAX_TARGET_BYTES:
            message = (
                f"a target of {width}×{height} takes {size / 2**20:,.0f} MiB; the limits are "
                f"{MAX_TARGET_SIDE} on a side and {MAX_TARGET_BYTES >> 20:,} MiB for all targets"
            )
            self.report.error(where, "limit", message, fix="lower its width, height or scale")
            return False
        self.bytes_taken += size
        return True

    def _stage(self, tag: Tag) -> Entry:
        values = read_attributes(tag, STAGE, self.report)
        link = values["link"]
        values["link"] = material_name(self.paths, link, tag.where) if link else None
        return Entry(tag.name, values, tag.where, children=tuple(map(self._command, tag.children)))

    def _command(self, tag: Tag) -> Entry:
        if (table := COMMANDS.get(tag.name)) is None:
            if tag.name not in self.registered:
                otherwise = "remove it, or register a command of that name with the renderer"
                fix = suggest(tag.name, [*COMMANDS, *self.registered], otherwise)
                message = f"unknown command <{tag.name}> is skipped"
                self.report.warning(tag.where, "unknown-key", message, fix=fix)
            return Entry(tag.name, tag.attributes, tag.where)
        known_children(tag, (), self.report)
        values = read_attributes(tag, table, self.report)
        if values.get("material") is not None:
            values["material"] = material_name(self.paths, values["material"], tag.where)
        valid = all(values[key] is not None for key in table if table[key][1] is REQUIRED)
        if values.get("target"):
            valid &= self._has_buffer(values["target"], None, tag.where)
        if values.get("sourceRT") is not None:
            valid &= self._has_buffer(values["sourceRT"], values.get("bufIndex", 0), tag.where)
        if valid and "material" in values:
            valid = self._material_has(values, tag.where)
        return Entry(tag.name, values, tag.where, valid)

    def _has_buffer(self, name: str, buffer: int | None, where: Location) -> bool:
        targets = self.pipeline.targets
        if name != PREVIOUS and name not in targets:
            fix = suggest(name, targets, "declare it in <Setup>")
            self.report.error(where, "unknown-value", f"no target is named {name!r}", fix=fix)
            return False
        if name != PREVIOUS and not targets[name].valid:
            return False
        values = {"numColBufs": 1, "depthBuf": True} if name == PREVIOUS else targets[name].values
        buffers = [*range(values["numColBufs"]), *[DEPTH_BUFFER] * values["depthBuf"]]
        if buffer is not None and buffer not in buffers:
            fix = f"use {' or '.join(map(str, buffers))} ({DEPTH_BUFFER} is the depth)"
            self.report.error(where, "bad-value", f"{name} has no buffer {buffer}", fix=fix)
            return False
        return True

    def _material_has(self, values: dict[str, Any], where: Location) -> bool:
        """Tell whether a command's material has the input or context that it names."""
        name, library = values["material"], self.paths.library
        if file := library.find(name, exact=True):
            flat = load_material(self.paths, file)
            if flat is None or (flat.written.shader and not flat.contexts):
                return True  # Its own error is already reported.
            inputs, contexts = set(flat.inputs), set(flat.contexts)
        else:
            material = library.get(MaterialAsset, name) or MaterialAsset()
            inputs, contexts = set(material.inputs), {"", *material.contexts}
        kind, known = ("uniform", inputs) if "uniform" in values else ("context", contexts)
        if values[kind] not in known:
            message = f"{name} declares no {kind} {values[kind]!r}; the command does nothing"
            fix = suggest(values[kind], known, "declare it in the material")
            self.report.warning(where, "unknown-value", message, fix=fix)
        return values[kind] in known


def lower_pipeline(paths: Paths, name: str, written: PipelineFile) -> steps.Pipeline:
    stages = tuple(
        steps.Stage(
            stage.values["id"],
            tuple(_step(paths, command) for command in stage.children if command.valid),
            stage.values["enabled"],
            stage.values["link"],
        )
        for stage in written.stages
    )
    return steps.Pipeline(
        name,
        stages,
        {key: _target(target) for key, target in written.targets.items() if target.valid},
        linear=written.values.get("colorSpace") == "linear",
        samples=written.values.get("samples", 0),
        effects=tuple(written.effects),
        where=written.where,
    )


def _target(entry: Entry) -> steps.Target:
    values = entry.values
    return steps.Target(
        colors=(values["format"],) * values["numColBufs"],
        depth=values["depthBuf"],
        size=(values["width"], values["height"]),
        scale=(values["scale"], values["scale"]),
        samples=values["maxSamples"],
        shared=entry.name == "GlobalRenderTarget",
        across_views=entry.name == "GlobalRenderTarget",
        where=entry.where,
    )


def _step(paths: Paths, command: Entry) -> steps.Step:
    values, where = command.values, command.where
    match command.name:
        case "SwitchTarget":
            return steps.SwitchTarget(values["target"], where=where)
        case "BindBuffer":
            source = values["sourceRT"], values["bufIndex"]
            return steps.BindBuffer(values["sampler"], *source, where=where)
        case "UnbindBuffers":
            return steps.UnbindBuffers(where=where)
        case "ClearTarget":
            buffers = tuple(index for index in range(4) if values[f"colBuf{index}"])
            color = None if values.get("background") else tuple(values[f"col_{c}"] for c in "RGBA")
            depth, stencil = (1.0, 0) if values["depthBuf"] else (None, None)
            return steps.Clear(buffers, color, depth, stencil, where=where)
        case "DrawGeometry":
            if values["scene"]:
                message = f"scene {values['scene']} is drawn as the camera's, the only one there is"
                fix = "tell the objects apart by context or class"
                paths.report.warning(where, "ignored", message, fix=fix)
            return steps.DrawGeometry(
                values["context"],
                values["class"],
                _ORDERS[values["order"]],
                values.get("fallback", False),
                detail=None if values["forceLodLevel"] == -1 else values["forceLodLevel"],
                where=where,
            )
        case "DrawQuad":
            return steps.DrawQuad(values["material"], values["context"], where=where)
        case "DrawOverlays":
            return steps.DrawOverlays(values["context"], where=where)
        case "DoForwardLightLoop":
            order, shadows = _ORDERS[values["order"]], not values["noShadows"]
            return steps.ForwardLights(
                values["context"], values["class"], order, shadows, where=where
            )
        case "DoDeferredLightLoop":
            return steps.DeferredLights(values["context"], not values["noShadows"], where=where)
        case "SetUniform":
            value = tuple(values[part] for part in VECTOR)
            return steps.SetInput(values["material"], values["uniform"], value, where=where)
        case "DrawShadows":
            return steps.DrawShadows(where=where)
        case "DrawSky":
            return steps.DrawSky(where=where)
        case "Copy":
            return steps.Copy(values["sourceRT"], where=where)
    return steps.Command(command.name, values, where=where)
