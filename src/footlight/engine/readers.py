"""A library that reads every format that Footlight knows."""

from footlight.assets.font import FontReader
from footlight.assets.hooks import HookReader
from footlight.assets.library import Library
from footlight.assets.particle_presets import PresetReader
from footlight.assets.scene_file import SceneReader
from footlight.assets.shapes import ShapeReader
from footlight.core.diagnostics import Diagnostics
from footlight.formats.crystal import reader as crystal
from footlight.formats.gltf import reader as gltf
from footlight.formats.horde import reader as horde
from footlight.formats.images import reader as images
from footlight.formats.obj import reader as obj
from footlight.formats.ogre import mesh_reader as ogre_meshes
from footlight.formats.ogre import reader as ogre
from footlight.formats.sounds import reader as sounds


def standard_library(report: Diagnostics | None = None) -> Library:
    library = Library(report)
    for module in (crystal, horde, ogre, ogre_meshes, obj, gltf, images, sounds):
        for reader in module.READERS:
            library.register(reader)
    for own in (HookReader, FontReader, PresetReader, SceneReader, ShapeReader):
        library.register(own)
    return library
