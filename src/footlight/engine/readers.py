"""A library that reads every format that Footlight knows."""

from footlight.assets.font import FontReader
from footlight.assets.hooks import HookReader
from footlight.assets.library import Library
from footlight.assets.material_file import MaterialReader
from footlight.assets.particle_presets import PresetReader
from footlight.assets.scene_file import SceneReader
from footlight.assets.shapes import ShapeReader
from footlight.core.diagnostics import Diagnostics
from footlight.formats.collada.reader import ColladaReader
from footlight.formats.crystal.reader import CrystalReader
from footlight.formats.fbx.reader import FbxReader
from footlight.formats.gltf.reader import GltfReader
from footlight.formats.horde.reader import HordeReader
from footlight.formats.images.reader import ImageReader
from footlight.formats.obj.reader import ObjReader
from footlight.formats.ogre.mesh_reader import MeshReader
from footlight.formats.ogre.reader import ScriptReader
from footlight.formats.ply.reader import PlyReader
from footlight.formats.sounds.reader import SoundReader
from footlight.formats.stl.reader import StlReader
from footlight.formats.tiled.reader import TiledReader
from footlight.formats.vox.reader import VoxReader
from footlight.terrain.reader import TerrainReader

# A later reader is asked before an earlier one.
READERS = (
    *(CrystalReader, HordeReader, ScriptReader, MeshReader, ObjReader, GltfReader, ImageReader),
    *(ColladaReader, FbxReader, PlyReader, StlReader, VoxReader),
    *(
        SoundReader,
        TiledReader,
        TerrainReader,
        HookReader,
        FontReader,
        MaterialReader,
        PresetReader,
        SceneReader,
        ShapeReader,
    ),
)


def standard_library(report: Diagnostics | None = None) -> Library:
    """Return a library with every built-in reader registered, and no locations yet."""
    library = Library(report)
    for reader in READERS:
        library.register(reader)
    return library
