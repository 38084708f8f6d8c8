/* Smooth normals, for meshes that are rebuilt in every frame. */
#include "native.h"

static bool add_faces(const float (*positions)[3], Py_ssize_t count, const uint32_t (*triangles)[3],
                      Py_ssize_t faces, double (*sums)[3]) {
    for (Py_ssize_t face = 0; face < faces; face++) {
        const uint32_t corners[3] = {triangles[face][0], triangles[face][1], triangles[face][2]};
        if (corners[0] >= count || corners[1] >= count || corners[2] >= count) return false;
        double u[3], v[3];
        for (int i = 0; i < 3; i++) {
            u[i] = (double)positions[corners[1]][i] - positions[corners[0]][i];
            v[i] = (double)positions[corners[2]][i] - positions[corners[0]][i];
        }
        const double normal[3] = {u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]};
        for (int corner = 0; corner < 3; corner++)
            for (int i = 0; i < 3; i++) sums[corners[corner]][i] += normal[i];
    }
    return true;
}

PyObject *smooth_normals(PyObject *module, PyObject *args) {
    Py_buffer positions, triangles;
    if (!PyArg_ParseTuple(args, "y*y*", &positions, &triangles)) return NULL;
    const Py_ssize_t count = positions.len / 12;
    double (*sums)[3] = calloc(count + 1, sizeof *sums);
    PyObject *result = sums ? PyBytes_FromStringAndSize(NULL, count * 12) : PyErr_NoMemory();
    if (result && !add_faces(positions.buf, count, triangles.buf, triangles.len / 12, sums)) {
        Py_CLEAR(result);
        PyErr_SetString(PyExc_ValueError, "a triangle names a vertex that the mesh lacks");
    }
    float (*normals)[3] = result ? (void *)PyBytes_AsString(result) : NULL;
    for (Py_ssize_t n = 0; normals && n < count; n++) {
        const double *sum = sums[n], length = sqrt(sum[0] * sum[0] + sum[1] * sum[1] + sum[2] * sum[2]);
        for (int i = 0; i < 3; i++) normals[n][i] = (float)(length ? sum[i] / length : i == 1);
    }
    free(sums);
    PyBuffer_Release(&positions);
    PyBuffer_Release(&triangles);
    return result;
}
