"""What is fuzzed: each target's seeds, and how a user's program would take up a damaged one."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from footlight.app import play
from footlight.assets.decoders import Decoders
from footlight.assets.model import Model
from footlight.core.arithmetic import calculate
from footlight.core.diagnostics import Diagnostic, Diagnostics
from footlight.engine.engine import Engine
from footlight.engine.previews import show
from footlight.engine.readers import standard_library
from footlight.importer.project import convert
from footlight.lsp import faults, outline
from footlight.lsp.completion import complete
from footlight.lsp.hover import hover
from footlight.lsp.project import Options
from footlight.lsp.workspace import Workspace
from tools.fuzz import seeds

Use = Callable[[str], Iterable[Diagnostic]]
"""Takes up the file of that name, which has just been rewritten, and returns the faults."""


class Target(NamedTuple):
    seeds: Callable[[], seeds.Seeds]
    suffixes: str
    """Of the files that are mutated."""
    modules: str
    """Within `footlight`. Their branches guide the fuzzer, and their strings are its dictionary."""
    open: Callable[[Path], AbstractContextManager[Use]]


@contextmanager
def load(folder: Path) -> Iterator[Use]:
    def use(name: str) -> Iterable[Diagnostic]:
        library = standard_library()
        library.decoders = decoders
        library.files.add(folder)
        for file in list(library.files):
            if reader := library.reader_of(file):
                json.dumps(reader.inspect([file]), allow_nan=False)
                for kind, asset_name in reader.contents(file):
                    asset: object = library.require(kind, asset_name, file.at())
                    assert asset is not None or library.report.errors
                    if isinstance(asset, Model):
                        _assert_drawable(asset)
        return library.report

    with closing(Decoders()) as decoders:
        yield use


def _assert_drawable(model: Model) -> None:
    assert (bounds := model.bounds()) is None or np.isfinite(bounds).all()
    for part in model.all_parts:
        mesh = part.mesh
        assert mesh.triangles.max(initial=0) < max(len(mesh.positions), 1)
        assert all(np.isfinite(values).all() for values in mesh.attributes.values())


@contextmanager
def draw(folder: Path) -> Iterator[Use]:
    def use(name: str) -> Iterable[Diagnostic]:
        game.reload()
        file = game.library.find(name, exact=True)
        assert file
        show(game, file)
        game.advance(0.3)
        game.render(8, 8)
        assert not game.renderer.device.error()
        return game.diagnostics

    with Engine(root=folder, on_diagnostic=None) as game:
        game.library.keep_good = False
        yield use


@contextmanager
def import_and_play(folder: Path) -> Iterator[Use]:
    def use(name: str) -> Iterable[Diagnostic]:
        project = convert(folder, report := Diagnostics())
        with TemporaryDirectory() as parent:
            project.output.write(output := Path(parent, "new"))
            with Engine(output, scripts=False, on_diagnostic=None) as game:
                game.step()
                return [*report, *game.diagnostics]

    yield use


@contextmanager
def type_in_field(folder: Path) -> Iterator[Use]:
    def use(name: str) -> Iterable[Diagnostic]:
        with suppress(ValueError):
            assert np.isfinite(calculate((folder / name).read_text("utf-8", "replace")))
        return ()

    yield use


@contextmanager
def type_in_editor(folder: Path) -> Iterator[Use]:
    def use(name: str) -> Iterable[Diagnostic]:
        path = folder / name
        workspace.set_text(path.as_uri(), text := path.read_bytes().decode(errors="replace"))
        opened = workspace.get(path.as_uri())
        assert opened
        project, document = opened
        analysis = project.analysis(document)
        outline.symbols(document, analysis.symbols)
        for swatch in analysis.swatches:
            outline.color_of(document, swatch)
        complete(project, document, offset := sum(map(ord, text)) % (len(text) + 1), True)
        if token := analysis.at(offset):
            hover(project, document, token)
        project.sync(lambda file: ())
        found = project.faults()[document.file]
        for fault in found[:3]:
            list(faults.fixes(project, document, faults.locate(project, document, fault)))
        return found

    with closing(Workspace(Options(), [folder])) as workspace:
        yield use


@contextmanager
def replay(folder: Path) -> Iterator[Use]:
    def use(name: str) -> Iterable[Diagnostic]:
        play.run(folder / "main.scene.yaml", headless=True, watch=False, replay=folder / name)
        return ()

    yield use


@contextmanager
def load_and_step(folder: Path) -> Iterator[Use]:
    def use(name: str) -> Iterable[Diagnostic]:
        with Engine(folder / name, on_diagnostic=None) as game:
            for seconds in 0.01, 0.25, 0.25:
                game.advance(seconds)
            return game.diagnostics

    yield use


_STATIC = "assets.static_models assets.repairs assets.polygons assets.imported_materials"
_SCRIPTS = ".material .particle .compositor .overlay .program"
_SCRIPT_MODULES = "compiler inheritance loader lower_ materials rtss syntax textures values"
TARGETS = {
    "stl": Target(seeds.static_models, ".stl", "formats.stl assets.repairs", load),
    "ply": Target(seeds.static_models, ".ply", f"formats.ply {_STATIC}", load),
    "dae": Target(seeds.static_models, ".dae", f"formats.collada {_STATIC}", load),
    "fbx": Target(seeds.static_models, ".fbx", f"formats.fbx {_STATIC}", load),
    "vox": Target(seeds.static_models, ".vox", "formats.vox assets.voxel_model", load),
    "ktx2": Target(seeds.ktx2, ".ktx2", "assets.ktx2 formats.images", load),
    "gltf": Target(seeds.gltf, ".gltf .glb .bin", "formats.gltf assets.repairs", load),
    "obj": Target(seeds.obj, ".obj .mtl", f"formats.obj {_STATIC}", load),
    "ogre-mesh": Target(
        seeds.ogre_meshes, ".mesh .skeleton .xml", "formats.ogre.mesh formats.ogre.skeleton", load
    ),
    "ogre-script": Target(
        seeds.ogre_scripts,
        _SCRIPTS,
        " ".join(f"formats.ogre.{name}" for name in _SCRIPT_MODULES.split()),
        load,
    ),
    "stonehearth": Target(
        seeds.stonehearth,
        ".material.json .state",
        "formats.horde.material formats.horde.located formats.horde.sniffing formats.horde.states",
        load,
    ),
    "material": Target(
        seeds.materials, ".yaml", "assets.material_file assets.inline assets.yaml core.kinds", load
    ),
    "drawing": Target(
        seeds.drawables,
        ".gltf .obj .mesh.xml .material .yaml .dae .fbx .ply .vox",
        "assets.model assets.mesh assets.inline render.surfaces render.passes render.legacy.fixed",
        draw,
    ),
    "doriax": Target(seeds.doriax, ".yaml .scene .bundle", "importer", import_and_play),
    "arithmetic": Target(seeds.sums, ".txt", "core.arithmetic", type_in_field),
    "lsp": Target(
        seeds.documents,
        f"{_SCRIPTS} .yaml .material.json .cubemitter.json .xml .shader .state world",
        "lsp.languages lsp.syntax lsp.completion lsp.faults",
        type_in_editor,
    ),
    "recording": Target(seeds.recordings, ".log", "app.recording scene.input", replay),
    "scene": Target(
        seeds.scenes, seeds.SLOT, "assets.scene_file core.kinds scene.prefab", load_and_step
    ),
    "saved-game": Target(seeds.saved_games, seeds.SLOT, "saving", load_and_step),
}
