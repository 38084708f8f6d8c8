/* One pass over a mesh's new positions, which for a large point cloud is most of a frame's work. */
#include "native.h"
#include "simd.h"

/* Copies float32 points, and returns their lowest and highest corner, or None unless all are finite. */
PyObject *copy_points(PyObject *module, PyObject *args) {
    Py_buffer source, target;
    if (!PyArg_ParseTuple(args, "y*w*", &source, &target)) return NULL;
    const Py_ssize_t size = source.len;
    const bool fits = size == target.len && size > 0 && size % 12 == 0;
    /* Four points at a time, so that each lane keeps to one axis. */
    float points[12], low[12], high[12], zeros[12];
    Float4 least[3], most[3], zero[3];
    for (int i = 0; i < 3; i++) least[i] = splat4(INFINITY), most[i] = splat4(-INFINITY), zero[i] = splat4(0);
    for (Py_ssize_t at = 0; fits && at < size; at += sizeof points) {
        const char *in = (const char *)source.buf + at;
        if (size - at >= (Py_ssize_t)sizeof points) {
            memcpy(points, in, sizeof points), memcpy((char *)target.buf + at, points, sizeof points);
        } else {
            for (int i = 0; i < 4; i++) memcpy(points + 3 * i, in + 12 * i % (size - at), 12);
            memcpy((char *)target.buf + at, points, size - at);
        }
        for (int i = 0; i < 3; i++) {
            const Float4 values = load4(points + 4 * i);
            least[i] = min4(values, least[i]), most[i] = max4(values, most[i]);
            zero[i] = add4(zero[i], sub4(values, values)); /* NaN after NaN or infinity. */
        }
    }
    PyBuffer_Release(&source), PyBuffer_Release(&target);
    if (!fits) return PyErr_Format(PyExc_ValueError, "bad points");
    for (int i = 0; i < 3; i++) store4(low + 4 * i, least[i]), store4(high + 4 * i, most[i]), store4(zeros + 4 * i, zero[i]);
    for (int i = 0; i < 12; i++) {
        if (zeros[i] != 0) Py_RETURN_NONE;
        low[i % 3] = fminf(low[i % 3], low[i]), high[i % 3] = fmaxf(high[i % 3], high[i]);
    }
    return Py_BuildValue("(fff)(fff)", low[0], low[1], low[2], high[0], high[1], high[2]);
}
