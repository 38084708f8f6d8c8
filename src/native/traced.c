/* Places the parts of a store's rows for ray tracing. realistic/parts.py and scene.py have the same records. */
#include "native.h"

/* Rows are ranked by their apparent size, in this many steps of a quarter of a power of two. */
#define SIZES 128

typedef struct {
    float low[3], high[3];
    int32_t node, rest_pose; /* Rows of the palette; no node is -1. */
    float emission;          /* Negative if it is that of the row's own material. */
    int32_t numbers[4];      /* For the shader. */
} Part;

typedef struct {
    Texel to_object[3];
    int32_t numbers[4], row, inputs, posed;
    float emission, centre[3], radius;
} Instance;

static int apparent_size(const Store *store, int32_t row, const float eye[3]) {
    const Sphere *sphere = store->spheres + row;
    float squared = 1e-30f;
    for (int i = 0; i < 3; i++) {
        const float along = store->offset[row][i] + sphere->centre[i] - eye[i];
        squared += along * along;
    }
    const float sine = smaller(sphere->radius * sphere->radius / squared, 1);
    int32_t bits; /* Those of a float are nearly its logarithm. */
    memcpy(&bits, &sine, sizeof bits);
    const int size = (bits >> 22) - (0x3f800000 >> 22) + SIZES - 1;
    return size < 0 ? 0 : size;
}

static void cross(const float a[3], const float b[3], float out[3]) {
    for (int i = 0; i < 3; i++) out[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

/* `m` is by columns. False if it has no inverse. */
static bool place(const Part *part, float m[4][3], Instance *instance, float box[6]) {
    for (int i = 0; i < 3; i++) /* A plane may be scaled to no thickness. */
        if (!m[i][0] && !m[i][1] && !m[i][2]) {
            cross(m[(i + 1) % 3], m[(i + 2) % 3], m[i]);
            for (int j = 0; j < 3; j++) m[i][j] *= 1e-6f;
        }
    float squared = 0, sum = 0;
    for (int i = 0; i < 3; i++) {
        float *row = instance->to_object[i], centre = m[3][i], extent = 0;
        cross(m[(i + 1) % 3], m[(i + 2) % 3], row);
        const float determinant = row[0] * m[i][0] + row[1] * m[i][1] + row[2] * m[i][2];
        row[3] = 0;
        for (int j = 0; j < 3; j++) {
            row[j] /= determinant, row[3] -= row[j] * m[3][j];
            centre += m[j][i] * (part->high[j] + part->low[j]) / 2, extent += fabsf(m[j][i]) * (part->high[j] - part->low[j]) / 2;
        }
        extent += 1e-6f * (fabsf(centre) + extent);
        box[i] = centre - extent, box[3 + i] = centre + extent;
        instance->centre[i] = centre, squared += extent * extent, sum += row[3] + centre;
    }
    instance->radius = sqrtf(squared);
    return isfinite(sum + squared);
}

static bool place_part(const Store *store, int32_t row, const Part *part, const Py_buffer *palette, Instance *instance, float box[6]) {
    static const float IDENTITY_ROWS[12] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};
    const Basis *basis = store->basis + row;
    const int64_t node = (int64_t)(basis->pose < 0 ? part->rest_pose : basis->pose) + part->node;
    if (part->node >= 0 && (node < 0 || node >= palette->len / (Py_ssize_t)sizeof IDENTITY_ROWS)) return false;
    const float *local = part->node < 0 ? IDENTITY_ROWS : (const float *)palette->buf + 12 * node;
    float m[4][3];
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++) {
            const float *b = basis->rows[i];
            m[j][i] = b[0] * local[j] + b[1] * local[4 + j] + b[2] * local[8 + j] + (j == 3 ? store->offset[row][i] : 0);
        }
    memcpy(instance->numbers, part->numbers, sizeof part->numbers);
    instance->row = row, instance->inputs = basis->inputs, instance->posed = part->node >= 0 && basis->pose >= 0;
    instance->emission = larger(part->emission, 0);
    if (part->emission < 0 && basis->inputs < store->input_capacity - 1) {
        const float *emissive = store->inputs[basis->inputs + 1]; /* See assets/material_values.py. */
        instance->emission = (emissive[0] + emissive[1] + emissive[2]) / 3 * emissive[3];
    }
    return place(part, m, instance, box);
}

/* The parts of a row, if it is drawn. `starts` has each renderable's first part, and then the end. */
static int32_t parts_of(const Store *store, int32_t row, const Py_buffer *starts, const Py_buffer *parts, const Part **first) {
    const int32_t renderable = store->bucket[row] / BUCKETS, *start = starts->buf;
    if (store->spheres[row].radius < 0 || renderable + 1 >= starts->len / (Py_ssize_t)sizeof *start) return 0;
    start += renderable;
    if (start[0] < 0 || start[1] < start[0] || start[1] > parts->len / (Py_ssize_t)sizeof(Part)) return 0;
    return *first = (const Part *)parts->buf + start[0], start[1] - start[0];
}

PyObject *place_instances(PyObject *module, PyObject *args) {
    Store *store;
    Py_buffer starts, parts, palette, instances, boxes;
    float eye[3];
    if (!PyArg_ParseTuple(args, "O!y*y*y*(fff)w*w*", StoreType, &store, &starts, &parts, &palette, eye, eye + 1, eye + 2, &instances, &boxes))
        return NULL;
    store_refresh(store);
    Py_ssize_t room = instances.len / sizeof(Instance), count = 0, counts[SIZES] = {0};
    if (room > boxes.len / (Py_ssize_t)sizeof(float[6])) room = boxes.len / sizeof(float[6]);
    const Part *first = NULL;
    for (int32_t row = 1, own; row < store->rows; row++)
        if ((own = parts_of(store, row, &starts, &parts, &first))) counts[apparent_size(store, row, eye)] += own;
    /* All that look larger than `least` fit, and leave `spare` places to those of that size. */
    int least = SIZES - 1;
    Py_ssize_t spare = room;
    while (least && counts[least] <= spare) spare -= counts[least--];
    for (int32_t row = 1; row < store->rows; row++) {
        const int32_t own = parts_of(store, row, &starts, &parts, &first);
        const int size = own ? apparent_size(store, row, eye) : -1;
        for (int32_t i = 0; i < own && count < room && (size > least || (size == least && spare-- > 0)); i++)
            count += place_part(store, row, first + i, &palette, (Instance *)instances.buf + count, (float *)boxes.buf + 6 * count);
    }
    PyBuffer_Release(&starts), PyBuffer_Release(&parts), PyBuffer_Release(&palette), PyBuffer_Release(&instances), PyBuffer_Release(&boxes);
    return PyLong_FromSsize_t(count);
}
