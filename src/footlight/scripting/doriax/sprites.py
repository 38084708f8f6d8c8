"""Doriax's `Sprite`, which is a `sprite3d` in the world or a `sprite` of the interface."""

from types import SimpleNamespace
from typing import Any

from footlight.assets.image import Image
from footlight.core.diagnostics import suggest
from footlight.graphics2d.sprites.api import Sprite3D
from footlight.graphics2d.sprites.components import Sprite3DComponent
from footlight.graphics2d.sprites.sheets import cell_of
from footlight.scripting.doriax.interface import color_members, element_finder, side_of
from footlight.scripting.doriax.model import Class, Function, alias, method, parameters, value
from footlight.scripting.doriax.session import Session
from footlight.ui import api as ui
from footlight.ui.components import SpriteComponent

Rect = tuple[float, float, float, float]


def _in_world(it: Any) -> Sprite3DComponent | None:
    sprite: Sprite3DComponent | None = it.get(Sprite3DComponent)
    return sprite


def _image(s: Session, sprite: Sprite3DComponent) -> Image:
    image = s.library.get(Image, sprite.source) if isinstance(sprite.source, str) else sprite.source
    return image or Image.from_array([[255]])


def _size(s: Session, it: Any) -> list[float]:
    if (sprite := _in_world(it)) is None:
        return [side_of(it, "width"), side_of(it, "height")]
    cell = cell_of(sprite, _image(s, sprite), it.frame)
    return list(sprite.size or (side / sprite.pixels_per_unit for side in cell[2:]))


def _resize(s: Session, it: Any, width: float, height: float) -> None:
    if _in_world(it):
        it.size = width, height
    else:
        it.width, it.height = width, height


def _side(name: str, axis: int) -> list[Function]:
    def put(s: Session, it: Any, length: int) -> None:
        if _in_world(it):
            it.size = [length if at == axis else old for at, old in enumerate(_size(s, it))]
        else:
            setattr(it, name, length)

    return value(f"{name}: int", lambda s, it: round(_size(s, it)[axis]), put)


def _set_alpha(s: Session, it: Any, alpha: float) -> None:
    if _in_world(it):
        it.color = it.color._replace(a=alpha)
    else:
        it.opacity = alpha


def _flip(it: Any, sprite: Sprite3DComponent, x: bool, y: bool, **more: object) -> None:
    """Mirror the picture within its rectangle, as Doriax does, and not about the pivot."""
    turned = x != sprite.flip_x, y != sprite.flip_y
    pivot = [1 - part if turn else part for part, turn in zip(sprite.pivot, turned, strict=True)]
    it.set(sprite.changed(flip_x=x, flip_y=y, pivot=pivot, playing="", **more))


def _set_frame(s: Session, it: Any, frame: int | str) -> None:
    sprite = _in_world(it)
    if isinstance(frame, str):
        if frame not in (names := list(sprite.cells) if sprite else []):
            fix = suggest(frame, names, "add it to the `cells` of its sprite3d")
            raise LookupError(f"{it} has no frame {frame!r}: {fix}")
        frame = names.index(frame)
    if sprite and sprite.cells:
        _flip(it, sprite, False, False, frame=frame, region=None)
    else:
        it.frame = frame


def _rect(s: Session, it: Any) -> Rect:
    if (sprite := _in_world(it)) is None:
        left, top, right, bottom = it.region
        return left, top, right - left, bottom - top
    image = _image(s, sprite)
    x, y, width, height = cell_of(sprite, image, it.frame)
    x, width = (x + width, -width) if sprite.flip_x else (x, width)
    y, height = (y + height, -height) if sprite.flip_y else (y, height)
    return x / image.width, y / image.height, width / image.width, height / image.height


def _set_rect(s: Session, it: Any, rect: SimpleNamespace) -> None:
    x, y, width, height = rect.x, rect.y, rect.width, rect.height
    if (sprite := _in_world(it)) is None:
        it.region = x, y, x + width, y + height
        return
    image = _image(s, sprite)
    shares = min(x, x + width), min(y, y + height), abs(width), abs(height)
    cell = tuple(round(part * (image.width, image.height)[n % 2]) for n, part in enumerate(shares))
    other = {"region": cell, "columns": 1, "rows": 1, "margin": 0, "frame": 0}
    same = cell == cell_of(sprite, image, it.frame)
    _flip(it, sprite, width < 0, height < 0, **({"frame": it.frame} if same else other))


def _animate(s: Session, it: Any, first: int, last: int, interval: int, loop: bool) -> None:
    step, fps = 1 if last >= first else -1, 1000 / max(interval, 1)
    frames = range(first, last + step, step)
    if _in_world(it):
        clip = {"frames": list(frames), "fps": fps, "loop": loop}
        it.animations = {**it.animations, "script": clip}
        it.play("script", restart=True)
    else:
        it.play(frames, fps, loop=loop)


def resume(s: Session, it: Any) -> None:
    if _in_world(it):
        it.speed = it.speed or s.note(it).get("speed", 1.0)
    else:
        it.play(it.frames, it.fps or s.note(it).get("fps", 12.0), loop=it.loop)


def hold(s: Session, it: Any) -> None:
    if _in_world(it):
        s.note(it)["speed"], it.speed = it.speed or s.note(it).get("speed", 1.0), 0
        return
    if it.fps:
        s.note(it)["fps"] = it.fps
    it.stop()


def _cells(it: Any) -> list[tuple[str, Any]]:
    return list(sprite.cells.items()) if (sprite := _in_world(it)) else []


_SPRITE = element_finder("sprite", ui.Sprite, Sprite3D)

CLASSES = (
    Class(
        "Rect",
        "struct",
        "A corner and a size.",
        [alias(f"get{name.title()}() -> float", name) for name in ("x", "y", "width", "height")],
        fields=parameters("x y width height: float"),
    ),
    Class(
        "SpriteFrameData",
        "struct",
        "One of a sprite's named `cells`, in pixels.",
        fields=parameters("name: string, rect: Rect"),
    ),
    Class(
        "SpriteComponent",
        "component",
        "Its fields can only be read. C++ has the list `framesRect` too.",
        [
            value("numFramesRect: int", lambda s, it: len(_cells(it))),
            method("getFrameRect(index: int) -> SpriteFrameData", lambda s, it, at: _cells(it)[at]),
        ],
        needs=(Sprite3DComponent, SpriteComponent),
        find=_SPRITE,
        lists={"framesRect": ("numFramesRect", "getFrameRect")},
    ),
    Class(
        "Sprite",
        "handle",
        "An entity's `sprite` on the view, or its `sprite3d` in the world.",
        [
            value("frame: int", "frame", _set_frame),
            method("setFrame(name: string)", _set_frame, "One of the `cells` of a `sprite3d`."),
            _side("width", 0),
            _side("height", 1),
            method("setSize(width height: int)", _resize),
            color_members("color", "color"),
            value(
                "alpha: float",
                lambda s, it: it.color.a if _in_world(it) else it.opacity,
                _set_alpha,
            ),
            alias("setTexture(file: string)", "source"),
            value("textureRect: Rect", _rect, _set_rect, "From 0 to 1. A negative size mirrors."),
            method(
                "startAnimation(first last milliseconds: int, loop: bool)",
                _animate,
                "Each cell shows for so many milliseconds.",
            ),
            method("pauseAnimation()", hold),
            method("resumeAnimation()", resume),
            method("stopAnimation()", lambda s, it: it.stop() if _in_world(it) else hold(s, it)),
        ],
        base="Image",
        wrapper=ui.Sprite,
        needs=(SpriteComponent, Sprite3DComponent),
        find=_SPRITE,
    ),
)
