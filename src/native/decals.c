/* Cutting a mesh's triangles to a decal's box, which is the unit cube in its own axes. */
#include "native.h"

#include "dot.h"

enum { PLACE, OPACITY = 3, POSITION, NORMAL = 7, SIDE = 10, VERTEX, WIDTH };
enum { MOST_CORNERS = 32 }; /* Six planes leave at most 9 of a triangle, and rounding adds few. */
typedef struct {
    double at[WIDTH];
} Corner;

typedef struct {
    double to_box[4][4], to_normal[3][3], up[3], reach, least, full;
    int two_sided, clips;
    Corner *out;
    Py_ssize_t count, capacity;
} Cutter;

/* The cosine between the decal's axis and a normal of the mesh. */
static double facing(const Cutter *c, const double normal[3]) {
    const double turned[3] = {dot(c->to_normal[0], normal), dot(c->to_normal[1], normal), dot(c->to_normal[2], normal)};
    return dot(turned, c->up) / fmax(sqrt(dot(turned, turned) * dot(c->up, c->up)), 1e-60);
}

/* Sutherland and Hodgman's algorithm, for one side of the box. Returns how many corners are left. */
static int clip(Corner *polygon, int count, int axis, double sign, double limit) {
    Corner kept[MOST_CORNERS];
    int left = 0;
    for (int n = 0; n < count && left + 2 <= MOST_CORNERS; n++) {
        const double *at = polygon[n].at, *last = polygon[(n + count - 1) % count].at;
        const double height = limit - sign * at[axis], last_height = limit - sign * last[axis];
        if ((height > 0) != (last_height > 0)) {
            for (int i = 0; i < WIDTH; i++) kept[left].at[i] = at[i] + (last[i] - at[i]) * (height / (height - last_height));
            left++;
        }
        if (height > 0) kept[left++] = polygon[n];
    }
    memcpy(polygon, kept, left * sizeof *kept);
    return left;
}

static bool add_triangle(Cutter *c, const float (*positions)[3], const float (*normals)[3], const uint32_t vertices[3]) {
    Corner polygon[MOST_CORNERS];
    int outside = 63, count = 3;
    bool large = false;
    for (int n = 0; n < 3; n++) {
        double *at = polygon[n].at;
        int beyond = 0;
        for (int i = 0; i < 3; i++) at[POSITION + i] = positions[vertices[n]][i];
        for (int i = 0; i < 3; i++) {
            const double place = at[PLACE + i] = dot(c->to_box[i], at + POSITION) + c->to_box[i][3];
            beyond |= (place > c->reach) << i | (place < -c->reach) << (i + 3);
            large |= fabs(place) > 1.5 * c->reach;
        }
        outside &= beyond;
    }
    if (outside) return true;
    double u[3], v[3], normal[3];
    for (int i = POSITION; i < NORMAL; i++) u[i - POSITION] = polygon[1].at[i] - polygon[0].at[i], v[i - POSITION] = polygon[2].at[i] - polygon[0].at[i];
    cross(u, v, normal);
    const double face = facing(c, normal), side = c->two_sided && face < 0 ? -1 : 1;
    if (!(face * side > c->least)) return true;
    for (int n = 0; n < 3; n++) {
        double *at = polygon[n].at;
        for (int i = 0; i < 3; i++) at[NORMAL + i] = normals[vertices[n]][i] * side;
        at[OPACITY] = (facing(c, at + NORMAL) - c->least) / (c->full - c->least), at[SIDE] = side, at[VERTEX] = vertices[n];
    }
    /* The shader cuts off the rest. Cutting here only keeps large triangles from being shaded. */
    for (int plane = 0; c->clips && large && plane < 6; plane++) count = clip(polygon, count, plane / 2, plane % 2 ? -1 : 1, 1.25 * c->reach);
    if (!reserve(&c->out, &c->capacity, c->count + 3 * count, sizeof *c->out)) return false;
    for (int n = 2; n < count; n++)
        c->out[c->count++] = polygon[0], c->out[c->count++] = polygon[n - (side > 0)], c->out[c->count++] = polygon[n - (side < 0)];
    return true;
}

PyObject *cut_decal(PyObject *module, PyObject *args) {
    Py_buffer positions, normals, triangles;
    const char *to_box, *to_world;
    Py_ssize_t sizes[2];
    Cutter c = {0};
    double basis[3][3];
    if (!PyArg_ParseTuple(args, "y*y*y*y#y#(ddd)d(dd)pp", &positions, &normals, &triangles, &to_box, sizes, &to_world, sizes + 1, c.up,
                          c.up + 1, c.up + 2, &c.reach, &c.least, &c.full, &c.two_sided, &c.clips))
        return NULL;
    const uint32_t *indices = triangles.buf;
    bool fits = sizes[0] == sizeof c.to_box && sizes[1] == sizeof basis && normals.len == positions.len;
    for (Py_ssize_t i = 0; fits && i < triangles.len / 4; i++) fits = indices[i] < positions.len / 12;
    bool ok = fits || PyErr_Format(PyExc_ValueError, "the arrays of a decal's mesh do not fit together");
    if (ok) {
        memcpy(c.to_box, to_box, sizeof c.to_box), memcpy(basis, to_world, sizeof basis);
        /* The cofactors are the inverse transpose, but for a factor whose sign alone matters. */
        for (int i = 0; i < 3; i++) cross(basis[(i + 1) % 3], basis[(i + 2) % 3], c.to_normal[i]);
        if (dot(basis[0], c.to_normal[0]) < 0)
            for (int i = 0; i < 3; i++) c.up[i] = -c.up[i];
    }
    for (Py_ssize_t i = 0; ok && i < triangles.len / 12; i++) ok = add_triangle(&c, positions.buf, normals.buf, indices + 3 * i);
    PyObject *result = ok ? PyBytes_FromStringAndSize((const char *)c.out, c.count * (Py_ssize_t)sizeof *c.out) : NULL;
    free(c.out), PyBuffer_Release(&positions), PyBuffer_Release(&normals), PyBuffer_Release(&triangles);
    return result;
}
