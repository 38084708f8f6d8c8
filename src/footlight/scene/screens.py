"""Which entities show render textures: for the order of cameras, and for finding mistakes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from footlight.assets.inline import Material
from footlight.assets.material import MaterialAsset
from footlight.assets.render_texture import RenderTexture
from footlight.core.diagnostics import Diagnostic, closest
from footlight.core.matrices import box_corners
from footlight.scene.components import DEFAULT_LAYER, CameraComponent
from footlight.scene.framing import bounds
from footlight.scene.renderables import Renderable
from footlight.scene.view import View
from footlight.scene.world import World


def render_textures(material: MaterialAsset) -> Iterator[RenderTexture]:
    """Yield those that a material reads."""
    textures = material.every_texture()
    return (texture.image for texture in textures if isinstance(texture.image, RenderTexture))


class Screens:
    """Follows a world's renderables that read render textures, or have a layer of their own."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.textures: dict[Renderable, list[RenderTexture]] = {}
        self.layered: dict[Renderable, None] = {}
        self._rows: dict[Renderable, tuple[int, list[int]]] = {}
        for renderable in world.renderables.by_id.values():
            self._changed(renderable)
        world.renderables.changed.add(self._changed, self)
        world.renderables.loaded.add(self._changed, self)
        world.renderables.dropped.add(self._dropped, self)

    def close(self) -> None:
        self.world.renderables.changed.remove(self)
        self.world.renderables.loaded.remove(self)
        self.world.renderables.dropped.remove(self)

    def seen_by(self, views: Sequence[View]) -> Iterator[str]:
        """Yield the names of the render textures that are in any of these views."""
        for renderable, textures in self.textures.items():
            able = [view for view in views if renderable.layer in view.camera.layers]
            for row in self._users(renderable) if able else ():
                box = bounds(self.world, [row])
                if box and any(view.sees(box_corners(box)) for view in able):
                    yield from (texture.name for texture in textures)
                    break

    def faults(self) -> Iterator[Diagnostic]:
        """Yield a warning for each name of a layer or a render texture that looks misspelt."""
        if not (self.layered or self.textures):
            return
        cameras = self.world.table(CameraComponent).rows.values()
        listed = frozenset([layer for camera in cameras for layer in camera.layers])
        for renderable in self.layered:
            layer = renderable.layer
            if renderable.users and layer not in listed and (meant := _meant(layer, listed)):
                message = f"no camera has {layer!r} among its layers, so this is not drawn"
                fix = f"did you mean {meant!r}?"
                yield Diagnostic("warning", renderable.where, "unknown-value", message, fix)
        for renderable, textures in self.textures.items():
            outputs = frozenset(camera.output.name for camera in cameras if camera.output)
            for texture in textures if renderable.users else ():
                if texture.name not in outputs and (meant := _meant(texture.name, outputs)):
                    message = f"no camera has {texture.name!r} as its output, so it stays black"
                    fix = f"did you mean {meant!r}?"
                    yield Diagnostic("warning", texture.where, "unknown-value", message, fix)
        for camera in cameras:
            for layer in camera.layers if DEFAULT_LAYER not in camera.layers else ():
                if _meant(layer, frozenset({DEFAULT_LAYER})) and not self._has_layer(layer):
                    message, fix = f"nothing is in the layer {layer!r}", "did you mean 'default'?"
                    yield Diagnostic("warning", camera.where, "unknown-value", message, fix)
            if camera.mirror and camera.output is None:
                message = "a mirror with no output draws nothing"
                fix = "give it an output, and the glass's material that as its texture"
                yield Diagnostic("warning", camera.where, "missing-key", message, fix)

    def _has_layer(self, layer: str) -> bool:
        return any(renderable.layer == layer for renderable in self.layered)

    def _users(self, renderable: Renderable) -> list[int]:
        """Return the rows that draw it. The store has no index of them, so the answer is kept."""
        id_at = self.world.store.renderable
        users, rows = self._rows.get(renderable, (0, []))
        current = (self.world.ids[row] in self.world.rows and id_at(row) for row in rows)
        if users != renderable.users or any(id != renderable.id for id in current):
            rows = [row for row in self.world.rows.values() if id_at(row) == renderable.id]
            self._rows[renderable] = renderable.users, rows
        return rows

    def _changed(self, renderable: Renderable) -> None:
        if renderable.loading:
            return
        found = [image for _, image in renderable.inputs.images if isinstance(image, RenderTexture)]
        materials = renderable.materials
        if not materials and isinstance(renderable.material, Material):  # Its scene is not running.
            materials = (renderable.material.lower(),)
        if found := found + [each for m in materials for each in render_textures(m)]:
            self.textures[renderable] = found
        else:
            self.textures.pop(renderable, None)
        if renderable.layer != DEFAULT_LAYER:
            self.layered[renderable] = None

    def _dropped(self, renderable: Renderable) -> None:
        for kept in self.textures, self.layered, self._rows:
            kept.pop(renderable, None)


@lru_cache(maxsize=256)
def _meant(name: str, known: frozenset[str]) -> str | None:
    """Return the name that one misspells. Numbered and generated names are no misspellings."""
    stem = name.rstrip("0123456789")
    siblings = {
        other for other in known if other != stem != name and other.rstrip("0123456789") == stem
    }
    return None if name.startswith("texture-") else closest(name, known - siblings, cutoff=0.65)


def sources_first(reads: Mapping[str, Iterable[str]]) -> list[str]:
    """Return the names so that each follows those that it reads, as far as cycles allow."""
    order: dict[str, None] = {}
    started: set[str] = set()

    def visit(name: str) -> None:
        if name in reads and name not in started:
            started.add(name)
            for source in reads[name]:
                visit(source)
            order[name] = None

    for name in reads:
        visit(name)
    return list(order)
