"""Finding an entity's model, and checking the names of clips, morphs and nodes against it."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from footlight.animation.components import Animation, clip_weights
from footlight.assets.library import Library
from footlight.assets.model import Model, ModelPrefab
from footlight.assets.prefab import Prefab
from footlight.core.diagnostics import Diagnostic, Location, suggest
from footlight.scene.components import MeshComponent, PrefabComponent
from footlight.scene.renderables import PLACEHOLDER
from footlight.scene.world import World


class NamedModel(NamedTuple):
    model: Model
    name: str
    """What messages call it."""


def animated_model(world: World, row: int) -> tuple[Model, ModelPrefab | None]:
    """Return the model whose clips an entity plays: its mesh's, or else its prefab's, with that."""
    own = renderable.model if (renderable := world.renderable(row)) else Model(())
    prefab = instance.parts.prefab if (instance := world.instances.get(row)) else None
    if isinstance(prefab, ModelPrefab) and not own.slots[None]:
        return prefab.model, prefab
    return own, None


def running_model(world: World, row: int) -> NamedModel | None:
    """Return an entity's model, or None if its file is missing, which is reported already."""
    (model, prefab), use = animated_model(world, row), world.get(row, PrefabComponent)
    unfilled = use and use.source and row not in world.instances
    if unfilled or any(part.material is PLACEHOLDER for part in model.parts):
        return None
    named_by = use if prefab else world.renderable(row)
    source = named_by and named_by.source
    return NamedModel(model, source if isinstance(source, str) else "the entity")


def model_in_files(world: World, row: int, library: Library) -> NamedModel | None:
    """Like `running_model`, for a scene that is not running. None if it names no model."""
    mesh, use = world.get(row, MeshComponent), world.get(row, PrefabComponent)
    if use and isinstance(use.source, str):
        prefab = None if mesh else library.peek(Prefab, use.source)
        return NamedModel(prefab.model, use.source) if isinstance(prefab, ModelPrefab) else None
    if mesh and isinstance(mesh.source, str) and (model := library.peek(Model, mesh.source)):
        return NamedModel(model, mesh.source)
    return None


def unknown_names(animation: Animation, owner: NamedModel | None) -> list[Diagnostic]:
    """Return an error for each clip, morph and node that it names and the model lacks."""
    if owner is None:
        return []
    model, layers, where = owner.model, (animation, *animation.layers), animation.where
    clips = [name for layer in layers for name in clip_weights(layer)]
    nodes = [*filter(None, [animation.root_node]), *(n for layer in layers for n in layer.mask)]
    errors = list(_unknown("clip", clips, {it.name for it in model.skeleton.clips}, owner, where))
    if animation.morphs:
        morphs = {morph.name for part in model.parts for morph in part.mesh.morphs}
        errors += _unknown("morph", animation.morphs, morphs, owner, where)
    if nodes:
        errors += _unknown("node", nodes, model.skeleton.numbers, owner, where)
    return errors


def unknown_node(name: str, owner: NamedModel | None, where: Location) -> Diagnostic | None:
    """Return an error if the model has no such node."""
    if owner is None:
        return None
    return next(_unknown("node", [name], owner.model.skeleton.numbers, owner, where), None)


def _unknown(
    what: str, names: Iterable[str], known: Collection[str], owner: NamedModel, where: Location
) -> Iterator[Diagnostic]:
    advice = "" if known else f"use an entity whose mesh or prefab is a model with {what}s"
    for name in (name for name in names if name not in known):
        message, fix = f"{owner.name} has no {what} {name!r}", suggest(name, set(known), advice)
        yield Diagnostic("error", where, "unknown-value", message, fix)
