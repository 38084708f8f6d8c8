"""Model formats that no reader knows, and how to convert them."""

import posixpath

from footlight.core.diagnostics import Diagnostic, Location, Severity

_MODELLERS = {
    ".blend": "Blender",
    ".max": "3ds Max",
    ".ma": "Maya",
    ".mb": "Maya",
    ".c4d": "Cinema 4D",
    ".skp": "SketchUp",
    ".bbmodel": "Blockbench",
}
_ASSIMP = ".3ds .3mf .amf .b3d .dxf .iqm .lwo .md2 .md3 .md5mesh .ms3d .off .smd .x .x3d .zae"
_CONVERSIONS = {
    **{
        suffix: f"export it from {name} as glTF (.glb) or OBJ"
        for suffix, name in _MODELLERS.items()
    },
    **dict.fromkeys(_ASSIMP.split(), "convert it to glTF, as with: assimp export FILE model.glb"),
    **dict.fromkeys((".usd", ".usda", ".usdc", ".usdz"), "import it in Blender and export a .glb"),
    **dict.fromkeys(
        (".step", ".stp", ".iges", ".igs"), "open it in FreeCAD and export glTF or STL"
    ),
    ".wrl": "open it in MeshLab and export OBJ or PLY",
    ".egg": "convert it with Panda3D's egg2obj, or export its source as glTF",
    ".bam": "convert it with Panda3D's bam2egg and egg2obj, or export its source as glTF",
}


def conversion(name: str) -> str | None:
    """Return how to convert a file, if its name is that of a model in one of these formats."""
    return _CONVERSIONS.get(posixpath.splitext(name.lower())[1])


def is_source_file(name: str) -> bool:
    """Tell whether it is a modeller's own file, which projects keep beside their exports."""
    return name.lower().endswith(tuple(_MODELLERS))


def unread_model(name: str, severity: Severity = "error") -> Diagnostic | None:
    """Return the fault of a file that has no reader, if it is a model."""
    message, fix = "is a model in a format that Footlight does not read", conversion(name)
    return Diagnostic(severity, Location(name), "unsupported", message, fix) if fix else None
