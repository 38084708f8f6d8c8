/* The table of lights: placing them in the world, and finding those in a view. */
#include "lights.h"

#define MAX_GAP 64 /* Uploading so many unchanged lights costs less than starting another range. */

static void place(Light *light, const double *matrix, const double origin[3]) {
    const float *local = light->direction;
    double direction[3], squared = 0;
    for (int i = 0; i < 3; i++) {
        const double *row = matrix + 4 * i;
        light->position[i] = (float)(row[3] - origin[i]);
        direction[i] = row[0] * local[0] + row[1] * local[1] + row[2] * local[2];
        squared += direction[i] * direction[i];
    }
    double scale = squared > 0 ? 1 / sqrt(squared) : 0;
    for (int i = 0; i < 3; i++) light->direction[i] = (float)(direction[i] * scale);
    if (!(scale > 0)) light->direction[0] = 0, light->direction[1] = -1, light->direction[2] = 0;
}

/* Whether both are in the same clusters. Turning changes that only for a spot. */
static bool same_bounds(const Light *a, const Light *b) {
    if (a->type != b->type) return false;
    size_t size = a->type == LIGHT_SPOT ? offsetof(Light, shading) : offsetof(Light, direction);
    return !is_lamp(a) || !memcmp(a, b, size);
}

static bool append_range(PyObject *ranges, Py_ssize_t start, Py_ssize_t stop) {
    PyObject *range = Py_BuildValue("nn", start, stop);
    bool appended = range && PyList_Append(ranges, range) == 0;
    Py_XDECREF(range);
    return appended;
}

static PyObject *place_all(Light *table, const Light *local, const double *matrices, const double *shown,
                           Py_ssize_t count, const double origin[3]) {
    PyObject *ranges = PyList_New(0);
    Py_ssize_t start = 0, stop = 0;
    bool moved = false;
    for (Py_ssize_t i = 0; i < count && ranges; i++) {
        Light light = {0};
        if (shown[i] == 1) light = local[i], place(&light, matrices + 12 * i, origin);
        if (!memcmp(&light, table + i, sizeof light)) continue;
        moved = moved || !same_bounds(&light, table + i);
        table[i] = light;
        if (stop && i > stop + MAX_GAP && !append_range(ranges, start, stop)) Py_CLEAR(ranges);
        if (!stop || i > stop + MAX_GAP) start = i;
        stop = i + 1;
    }
    if (ranges && stop && !append_range(ranges, start, stop)) Py_CLEAR(ranges);
    return ranges ? Py_BuildValue("NN", ranges, PyBool_FromLong(moved)) : NULL;
}

PyObject *place_lights(PyObject *module, PyObject *args) {
    Py_buffer table, local, matrices, shown;
    double origin[3];
    if (!PyArg_ParseTuple(args, "w*y*y*y*(ddd)", &table, &local, &matrices, &shown, origin, origin + 1, origin + 2))
        return NULL;
    Py_ssize_t count = shown.len / sizeof(double), bytes = count * sizeof(Light);
    PyObject *result = table.len < bytes || local.len < bytes || matrices.len < 12 * shown.len
                           ? PyErr_Format(PyExc_ValueError, "the arrays do not hold %zd lights", count)
                           : place_all(table.buf, local.buf, matrices.buf, shown.buf, count, origin);
    PyBuffer_Release(&table), PyBuffer_Release(&local), PyBuffer_Release(&matrices), PyBuffer_Release(&shown);
    return result;
}

/* The six planes of a clip volume, with unit normals, for positions relative to the origin. */
static void frustum_planes(const double *clip, const double origin[3], double planes[6][4]) {
    for (int i = 0; i < 6; i++) {
        double *p = planes[i];
        for (int j = 0; j < 4; j++) p[j] = clip[12 + j] + (i % 2 ? -1 : 1) * clip[i / 2 * 4 + j];
        p[3] += p[0] * origin[0] + p[1] * origin[1] + p[2] * origin[2];
        double length = sqrt(p[0] * p[0] + p[1] * p[1] + p[2] * p[2]);
        for (int j = 0; j < 4; j++) p[j] = length > 0 ? p[j] / length : 0;
    }
}

static PyObject *cull_all(const Light *lights, Py_ssize_t count, const double *clip, const double origin[3]) {
    double planes[6][4];
    frustum_planes(clip, origin, planes);
    int32_t *kept = malloc((count + 1) * sizeof *kept), *next = kept;
    if (!kept) return PyErr_NoMemory();
    for (int32_t i = 0; i < count; i++)
        if (lights[i].type == LIGHT_DIRECTIONAL) *next++ = i;
    for (int32_t i = 0; i < count; i++) {
        const float *at = lights[i].position;
        bool inside = is_lamp(lights + i);
        for (int j = 0; j < 6; j++) {
            const double *p = planes[j];
            inside &= p[0] * at[0] + p[1] * at[1] + p[2] * at[2] + p[3] >= -lights[i].range;
        }
        if (inside) *next++ = i;
    }
    PyObject *result = PyBytes_FromStringAndSize((const char *)kept, (next - kept) * sizeof *kept);
    free(kept);
    return result;
}

PyObject *cull_lights(PyObject *module, PyObject *args) {
    Py_buffer table, clip;
    double origin[3];
    if (!PyArg_ParseTuple(args, "y*y*(ddd)", &table, &clip, origin, origin + 1, origin + 2)) return NULL;
    Py_ssize_t count = table.len / sizeof(Light);
    PyObject *result = clip.len != 16 * sizeof(double) || count > INT32_MAX
                           ? PyErr_Format(PyExc_ValueError, "expected a table of lights and a 4x4 matrix")
                           : cull_all(table.buf, count, clip.buf, origin);
    PyBuffer_Release(&table), PyBuffer_Release(&clip);
    return result;
}
