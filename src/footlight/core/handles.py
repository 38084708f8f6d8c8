"""The engine's side of native handles. Their names begin with `_` to leave others to scripts."""

from footlight.core._native import Handle


def row_of(handle: Handle) -> int:
    """Return its row in its store, or 0 if it is in none. Raises `StaleEntityError`."""
    return handle._row


def key_of(handle: Handle) -> int:
    """Return its row together with that row's generation."""
    return handle._key
