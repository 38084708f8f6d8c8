"""A loaded script library; sdk/runtime.cpp is the other side."""

import _ctypes
import ctypes
import os
import shutil
import tempfile
import weakref
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_float, c_int, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from footlight.core import _native
from footlight.scripting.cpp.build import SUFFIX
from footlight.scripting.doriax.bridge import Flat

MAX_SLOTS = 24


class Slot(ctypes.Structure):
    _fields_ = (("number", ctypes.c_double), ("text", c_char_p))


Slots = Slot * MAX_SLOTS
Spent = CFUNCTYPE(None, c_char_p, ctypes.c_double)
"""Is told the name of a class, and the seconds that its handlers have taken."""


class Host(ctypes.Structure):
    """The table of functions that the library calls."""

    _fields_ = (
        ("call", CFUNCTYPE(None, c_int, POINTER(Slot), c_char_p, c_int)),
        ("join", CFUNCTYPE(c_int, c_int, c_uint32, c_char_p, c_int)),
        ("leave", CFUNCTYPE(None, c_int)),
        ("fault", CFUNCTYPE(None, c_char_p, c_char_p, c_int)),
        ("key", CFUNCTYPE(c_uint64, c_uint32)),
        ("read", c_void_p),
        ("write", c_void_p),
        ("store", c_void_p),
    )


def make_host(*callbacks: Any) -> Host:
    """Return a table with Python's functions, in order, and the store's `read` and `write`."""
    native = ctypes.PyDLL(_native.__file__)
    direct = (ctypes.cast(f, c_void_p) for f in (native.footlight_read, native.footlight_write))
    fields: Any = Host._fields_
    return Host(*(field[1](f) for field, f in zip(fields, callbacks, strict=False)), *direct)


def write_slots(slots: Any, flat: Flat) -> Any:
    for index, value in enumerate(flat):
        if isinstance(value, bytes):
            slots[index].text = value
        else:
            slots[index].number = value
    return slots


def read_slots(slots: Any, layout: str) -> Flat:
    return tuple(
        slots[i].text if letter == "s" else slots[i].number for i, letter in enumerate(layout)
    )


class ScriptLibrary:
    """Each is loaded from a copy of its own, so that engines share no globals."""

    def __init__(self, data: bytes) -> None:
        folder = tempfile.mkdtemp(prefix="footlight-")
        try:
            (path := Path(folder, f"scripts{SUFFIX}")).write_bytes(data)
            library = ctypes.PyDLL(str(path))
        finally:
            shutil.rmtree(folder, ignore_errors=True)  # Windows allows it only after `close`.

        def function(name: str, result: Any, *parameters: Any) -> Any:
            found = library[f"footlight_{name}"]
            found.restype, found.argtypes = result, parameters
            return found

        self.attach = function("attach", None, POINTER(Host))
        self.create = function("create", c_int, c_int, c_int, c_uint32, c_float, c_char_p, c_int)
        self.suspend = function("suspend", None, c_int, c_int)
        self.destroy = function("destroy", None, c_int)
        self.access = function("access", c_int, c_int, c_int, c_int, POINTER(Slot), c_int)
        self.dispatch = function("dispatch", c_int, c_int, POINTER(Slot), c_float, c_void_p)
        self.drop_run = function("drop_run", None, c_int)
        self.forget = function("forget", None, c_uint32)
        # At exit too, or the destructors of its globals would call a Python that has ended.
        self.close = weakref.finalize(self, _unload, library, self.attach, folder)


def _unload(library: ctypes.PyDLL, attach: Any, folder: str) -> None:
    attach(None)
    getattr(_ctypes, "FreeLibrary" if os.name == "nt" else "dlclose")(library._handle)  # noqa: SLF001
    shutil.rmtree(folder, ignore_errors=True)
