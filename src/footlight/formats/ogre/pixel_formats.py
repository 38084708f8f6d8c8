"""The names of OGRE's uncompressed pixel formats."""

from footlight.formats.ogre.values import pick

_ALIASES = {
    "PF_BYTE_RGB": "PF_B8G8R8",
    "PF_BYTE_BGR": "PF_R8G8B8",
    "PF_BYTE_RGBA": "PF_A8B8G8R8",
    "PF_BYTE_BGRA": "PF_A8R8G8B8",
}
_PACKED = """
    L8 L16 A8 BYTE_LA R8 R8G8 R3G3B2 R5G6B5 B5G6R5 A4R4G4B4 A1R5G5B5 R8G8B8 B8G8R8 A8R8G8B8 A8B8G8R8
    B8G8R8A8 R8G8B8A8 X8R8G8B8 X8B8G8R8 A2R10G10B10 A2B10G10R10 SHORT_GR SHORT_RGB SHORT_RGBA
    R11G11B10_FLOAT R9G9B9E5_SHAREDEXP DEPTH16 DEPTH32 DEPTH32F DEPTH24_STENCIL8
"""
FORMATS = frozenset(
    {
        *_ALIASES,
        *(f"PF_{name}" for name in _PACKED.split()),
        *(f"PF_FLOAT{bits}_{parts}" for bits in (16, 32) for parts in ("R", "GR", "RGB", "RGBA")),
        *(
            f"PF_{''.join(f'{channel}{bits}' for channel in 'RGBA'[:channels])}_{kind}"
            for kind in ("UINT", "SINT", "SNORM")
            for bits in ((8, 16) if kind == "SNORM" else (8, 16, 32))
            for channels in (1, 2, 3, 4)
        ),
    }
)


def pixel_format(word: str, others: tuple[str, ...]) -> str:
    """Return a format's own name; `others` are the words that could also have stood there."""
    name = word.upper()
    if name not in FORMATS:
        pick(word, FORMATS if name.startswith("PF") else others)
    return _ALIASES.get(name, name)
