"""A `.scene.xml` as a mesh source: all of its models as one."""

from dataclasses import replace
from typing import Any

from footlight.assets.files import File
from footlight.assets.importing import checked_skeleton
from footlight.assets.model import Joint, Model, Part, Skeleton, Skin
from footlight.assets.prefab import Node, Prefab
from footlight.core.diagnostics import ContentError
from footlight.formats.horde.paths import Paths
from footlight.formats.horde.scenes import lower_scene

MAX_NODES = 100_000


def merged_model(paths: Paths, file: File) -> Model | None:
    """Return the scene's models with their transforms; a single model, without its transform."""
    prefab = lower_scene(paths, file) or Prefab()
    models: dict[str, Model | None] = {}
    joints: list[Joint] = []
    parts: list[Part] = []

    def gather(node: Node, parent: int) -> None:
        components: Any = node.components
        index = len(joints)
        if index > MAX_NODES:
            message = f"as one mesh, the scene has over {MAX_NODES:,} nodes"
            raise ContentError(node.where, "limit", message, fix="use it as a prefab")
        joints.append(Joint(node.name, parent, **components["transform"]))
        if "mesh" in components and (model := models[components["mesh"]["source"]]):
            # A model's first node stands for the <Model> itself, which has just been added.
            joints.extend(replace(j, parent=j.parent + index) for j in model.skeleton.joints[1:])
            skins = {
                skin: Skin(tuple(number + index for number in skin.nodes), skin.inverse_binds)
                for skin in {part.skin for part in model.parts if part.skin}
            }
            parts.extend(
                replace(part, node=part.node + index, skin=part.skin and skins[part.skin])
                for part in model.parts
            )
        for child in node.children:
            gather(child, index)

    meshes: list[Any] = [n.components["mesh"] for n in prefab.walk() if "mesh" in n.components]
    for mesh in meshes:
        models[mesh["source"]] = paths.library.get(Model, mesh["source"])
    if len(meshes) < 2:
        return next(iter(models.values()), None)
    gather(prefab.entities[0], -1)
    return Model(tuple(parts), checked_skeleton(Skeleton(tuple(joints)), file.at()))
