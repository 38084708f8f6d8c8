"""Materials as the older model formats describe them: Phong values, and images by path."""

import posixpath
from dataclasses import replace

import numpy as np

from footlight.assets.files import File, normalise
from footlight.assets.image import Image
from footlight.assets.library import Library
from footlight.assets.material import MaterialAsset, Pass, Surface
from footlight.assets.mesh import MeshData
from footlight.assets.texture import Combine, Texture, TextureStage
from footlight.core.diagnostics import Location
from footlight.core.render_state import ALPHA, RenderState
from footlight.core.vectors import BLACK, WHITE, Color

POINT_PIXELS = 2.0


def find_near(library: Library, user: File, reference: str) -> str:
    """Return a referenced file's name, falling back on its base name for another machine's path."""
    names = user.sibling(reference), posixpath.basename(normalise(reference))
    return next((file.name for name in names if (file := library.find(name))), names[0])


def alpha_mask(image: Image | None) -> Image | None:
    """Return a white image whose alpha is the image's alpha or, if it is opaque, its grey."""
    if image is None:
        return None
    pixels = np.full_like(image.pixels, 255 if image.pixels.dtype == np.uint8 else 1)
    pixels[..., 3] = image.pixels[..., 1 if image.opaque else 3]
    return Image(pixels[:1])


def point_material(mesh: MeshData) -> MaterialAsset:
    """Return the material of a point cloud. A scan's colours hold its light already."""
    lit = mesh.has_own_normals and mesh.colors is None
    return MaterialAsset((Pass(Surface("pbr" if lit else "unlit", point_size=POINT_PIXELS)),))


def phong_material(
    library: Library,
    surface: Surface,
    name: str,
    where: Location,
    *,
    diffuse: Texture | None = None,
    mask: Texture | None = None,
    opacity: float = 1.0,
) -> MaterialAsset:
    """Return a surface as a material in which each map takes the place of its value."""
    masked = mask is not None
    # The diffuse map's alpha counts only where it is named as the mask too.
    shared = mask is not None and diffuse is not None and mask.image == diffuse.image
    alpha = Combine("modulate" if shared else "second")
    stages = [TextureStage(diffuse, alpha=alpha)] if diffuse else []
    if mask and not shared:
        image = mask.image
        image = library.require(Image, image, mask.where) if isinstance(image, str) else image
        stored = image.as_stored if isinstance(image, Image) else None
        stages.append(TextureStage(replace(mask, image=alpha_mask(stored))))
    opacity = 1.0 if masked or (diffuse and opacity <= 0) else min(max(opacity, 0.0), 1.0)
    surface = replace(
        surface,
        color=Color(*(WHITE if diffuse else surface.color)[:3], opacity),
        specular=surface.specular if surface.shininess > 0 else BLACK,
        shininess=max(surface.shininess, 1.0),
        emissive=WHITE if surface.emissive_map else surface.emissive,
        stages=tuple(stages),
        alpha_test=("greater_equal", 0.5) if masked else None,
        transparency="cutout" if masked else "blend" if opacity < 1 else None,
    )
    state = RenderState(ALPHA, depth_write=False) if opacity < 1 else RenderState()
    state = replace(state, cull="none" if surface.two_sided else "back")
    return MaterialAsset((Pass(surface, state),), auto_blend=masked, name=name, where=where)
