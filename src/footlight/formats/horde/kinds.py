"""For each kind of file: the assets it holds, and what `inspect` prints of it."""

from collections.abc import Collection
from typing import Any, ClassVar

from footlight.assets.files import File
from footlight.assets.material import MaterialAsset
from footlight.assets.model import Model, Part
from footlight.assets.particles import ParticleEffect
from footlight.assets.pipeline import Pipeline
from footlight.assets.prefab import Prefab
from footlight.assets.program import Program
from footlight.core.render_state import RenderState
from footlight.formats.horde import entities, scenes
from footlight.formats.horde.cubemitter import load_cubemitter
from footlight.formats.horde.geometry import load_geometry
from footlight.formats.horde.lower_cubemitter import lower_cubemitter
from footlight.formats.horde.lower_material import lower_material
from footlight.formats.horde.materials import load_material
from footlight.formats.horde.merging import merged_model
from footlight.formats.horde.paths import Paths
from footlight.formats.horde.pipelines import load_pipeline, lower_pipeline
from footlight.formats.horde.programs import load_program
from footlight.formats.horde.shaders import is_shader, load_shader
from footlight.formats.horde.states import load_state, lower_state


class FileKind:
    """A kind of file that holds one asset, of the class `asset`."""

    section: ClassVar[str]
    asset: ClassVar[type]

    def __init__(self, paths: Paths, commands: Collection[str]) -> None:
        """`commands` are the pipeline commands that the application has registered."""
        self.paths, self.commands = paths, commands

    def lower(self, file: File, part: str) -> object | None:
        raise NotImplementedError

    def describe(self, file: File) -> Any:
        raise NotImplementedError

    def read(self, kind: type, file: File, part: str) -> object | None:
        return self.lower(file, part) if kind is self.asset else None

    def contents(self, file: File) -> list[tuple[type, str]]:
        """Return the class of each asset and the part of its name after `#`."""
        return [(self.asset, "")]

    def inspect(self, file: File) -> Any:
        return self.paths.library.derive((FileKind, file), lambda: self.describe(file))


class Pipelines(FileKind):
    section, asset = "pipelines", Pipeline

    def lower(self, file: File, part: str) -> object | None:
        written = load_pipeline(self.paths, file, self.commands)
        return written and lower_pipeline(self.paths, file.name, written)

    def describe(self, file: File) -> Any:
        written = load_pipeline(self.paths, file, self.commands)
        return written and written.to_json()


class Materials(FileKind):
    section, asset = "materials", MaterialAsset

    def lower(self, file: File, part: str) -> object | None:
        return lower_material(self.paths, file)

    def describe(self, file: File) -> Any:
        if (flat := load_material(self.paths, file)) is None:
            return None
        for context in flat.contexts.values():
            if context.state:
                load_state(self.paths, context.state)  # For its faults, whatever it is named.
        return flat.to_json()


class States(FileKind):
    section, asset = "states", RenderState

    def lower(self, file: File, part: str) -> object | None:
        keys = load_state(self.paths, file)
        return keys and lower_state(keys)

    def describe(self, file: File) -> Any:
        return load_state(self.paths, file)


class Shaders(FileKind):
    section, asset = "shaders", Program

    def lower(self, file: File, part: str) -> object | None:
        return load_program(self.paths, file, part, frozenset())

    def describe(self, file: File) -> Any:
        shader = load_shader(self.paths, file) if is_shader(self.paths, file) else None
        return shader and shader.to_json()

    def contents(self, file: File) -> list[tuple[type, str]]:
        shader = self.inspect(file) and load_shader(self.paths, file)
        names = shader.contexts if shader else ()
        return [(Program, name) for name in names if self.lower(file, name)]


class Scenes(FileKind):
    section, asset = "scene_graphs", Prefab

    def read(self, kind: type, file: File, part: str) -> object | None:
        if kind is Model:
            return (
                scenes.lower_model(self.paths, file, part)
                if part
                else merged_model(self.paths, file)
            )
        return super().read(kind, file, part)

    def lower(self, file: File, part: str) -> object | None:
        return scenes.lower_scene(self.paths, file)

    def describe(self, file: File) -> Any:
        if (root := scenes.load_scene(self.paths, file)) is None:
            return None
        for node in root.walk():
            scenes.referenced_file(self.paths, file, node)
        return root.to_json()

    def contents(self, file: File) -> list[tuple[type, str]]:
        models = enumerate(scenes.model_nodes(self.paths, file) or ())
        return [(Prefab, ""), *((Model, str(n)) for n, node in models if node.values["geometry"])]


class Geometries(FileKind):
    section, asset = "geometries", Model

    def lower(self, file: File, part: str) -> object | None:
        geometry = load_geometry(self.paths, file)
        return geometry and Model((Part(geometry.mesh(0, len(geometry.indices) // 3 * 3)),))

    def describe(self, file: File) -> Any:
        geometry = load_geometry(self.paths, file)
        return geometry and geometry.to_json()


class VoxelFiles(FileKind):
    section, asset = "voxels", Model

    def lower(self, file: File, part: str) -> object | None:
        return entities.lower_voxels(self.paths, file, part)

    def describe(self, file: File) -> Any:
        matrices = entities.read_voxels(self.paths, file).matrices
        return {"matrices": [matrix.to_json() for matrix in matrices]}


class Entities(FileKind):
    section, asset = "entities", Model

    def lower(self, file: File, part: str) -> object | None:
        return entities.lower_entity(self.paths, file, part)

    def describe(self, file: File) -> Any:
        model = entities.lower_entity(self.paths, file, "")
        return model and {
            "parts": [
                {"material": p.material, "triangles": len(p.mesh.triangles)} for p in model.parts
            ]
        }


class Cubemitters(FileKind):
    section, asset = "cubemitters", ParticleEffect

    def lower(self, file: File, part: str) -> object | None:
        return lower_cubemitter(self.paths, file)

    def describe(self, file: File) -> Any:
        emitter = load_cubemitter(self.paths, file)
        return emitter and emitter.document


KINDS: dict[str, type[FileKind]] = {
    ".pipeline.xml": Pipelines,
    ".material.json": Materials,
    ".material.xml": Materials,
    ".state": States,
    ".shader": Shaders,
    ".scene.xml": Scenes,
    ".geo": Geometries,
    ".qb": VoxelFiles,
    ".entity.json": Entities,
    ".cubemitter.json": Cubemitters,
}
