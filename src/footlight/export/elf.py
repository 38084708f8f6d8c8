"""Stripping a shared library down to what the loader maps.

`strip` lays a file out anew by its sections, which can break the libraries of wheels, since
patchelf has rearranged them. Here every segment keeps its bytes, address and alignment.
"""

import struct

_MAGIC = b"\x7fELF\x02\x01"  # 64 bits, little-endian.
_SEGMENT = struct.Struct("<8xQ16xQ8xQ")  # p_offset, p_filesz, p_align.
_HEADER_BYTES = 64


def stripped(library: bytes) -> bytes:
    """Return it without symbol tables and debugging data. Any other kind of file stays as it is."""
    if not library.startswith(_MAGIC):
        return library
    table, entry_bytes, count = struct.unpack_from("<Q14xHH", library, 32)
    entries = range(table, table + count * entry_bytes, entry_bytes)
    segments = [_SEGMENT.unpack_from(library, entry) for entry in entries]
    alignment = max(4096, *(align for _, _, align in segments))
    spans = [(0, _HEADER_BYTES), (table, count * entry_bytes)]
    spans += [(offset, size) for offset, size, _ in segments]
    kept, moved, end = bytearray(), {}, 0
    for offset, size in sorted(spans):
        if offset > end:
            kept += bytes((offset - end) % alignment)
            end = offset
        moved[offset] = offset - (end - len(kept))
        kept += library[end : offset + size]
        end = max(end, offset + size)
    struct.pack_into("<QQ", kept, 32, moved[table], 0)  # e_phoff, e_shoff.
    struct.pack_into("<HH", kept, 60, 0, 0)  # e_shnum, e_shstrndx.
    for entry, (offset, _, _) in zip(entries, segments, strict=True):
        struct.pack_into("<Q", kept, moved[table] + entry - table + 8, moved[offset])
    return bytes(kept)
