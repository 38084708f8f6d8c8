"""Collects the driver's KHR_debug messages from every GL context of this process."""

import ctypes
from ctypes import c_char_p, c_int, c_uint, c_void_p

from footlight.gpu import gl as G
from footlight.gpu.device import GpuDevice

EGL_CONTEXT_OPENGL_DEBUG = 0x31B0
DEBUG_OUTPUT, DEBUG_OUTPUT_SYNCHRONOUS, SOURCE_SHADER_COMPILER = 0x92E0, 0x8242, 0x8248
FAULT_TYPES = {
    0x824C: "error",
    0x824D: "deprecated behaviour",
    0x824E: "undefined behaviour",
    0x824F: "portability",
}
PROTOTYPE = getattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE)

faults = []
"""Misuses of GL, which fail the test."""
notes = []
"""Other messages, such as performance hints, which differ from driver to driver."""


@PROTOTYPE(None, c_uint, c_uint, c_uint, c_uint, c_int, c_char_p, c_void_p)
def _receive(source, kind, id, severity, length, message, user):
    text = message.decode(errors="replace")
    # Compile errors become diagnostics, and many tests provoke them.
    if kind in FAULT_TYPES and source != SOURCE_SHADER_COMPILER:
        faults.append(f"{FAULT_TYPES[kind]}: {text}")
    else:
        notes.append(text)


def install(monkeypatch):
    """Have each new device report its messages, if its driver has KHR_debug."""
    create = GpuDevice.__init__

    def create_and_listen(device, *arguments, **keywords):
        create(device, *arguments, **keywords)
        gl = device.gl
        count = gl.integer("GetIntegerv", G.NUM_EXTENSIONS)
        if any(gl.GetStringi(G.EXTENSIONS, n) == b"GL_KHR_debug" for n in range(count)):
            gl.DebugMessageCallback(_receive, None)
            gl.Enable(DEBUG_OUTPUT)
            gl.Enable(DEBUG_OUTPUT_SYNCHRONOUS)

    monkeypatch.setattr(GpuDevice, "__init__", create_and_listen)
    # A driver may stay silent unless the context is a debug context.
    monkeypatch.setattr(G, "EGL_CORE_3_3", (EGL_CONTEXT_OPENGL_DEBUG, 1, *G.EGL_CORE_3_3))
