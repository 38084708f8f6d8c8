/* Where a ray meets a mesh's triangles. All is placed relative to the ray's start, so that it is
 * precise far from the origin, and needs no inverse of a matrix that may flatten the mesh. */
#include "dot.h"
#include "native.h"

#define EDGE 1e-9 /* In barycentric units, so that no ray slips between two triangles. */

typedef struct {
    double matrix[3][4], way[3], side; /* `side` is the sign of the faces that count, or 0. */
    double distance, normal[3];
} Cast;

static void place(const Cast *cast, const float point[3], double out[3]) {
    const double p[3] = {point[0], point[1], point[2]};
    for (int i = 0; i < 3; i++) out[i] = dot(cast->matrix[i], p) + cast->matrix[i][3];
}

/* The slab test, on the box around a placed one that is given by its centre and half size. */
static bool meets_box(const Cast *cast, const float box[2][3]) {
    double centre[3], enter = 0, leave = cast->distance;
    place(cast, box[0], centre);
    for (int i = 0; i < 3; i++) {
        const double *m = cast->matrix[i], half = fabs(m[0]) * box[1][0] + fabs(m[1]) * box[1][1] + fabs(m[2]) * box[1][2];
        if (cast->way[i] == 0) {
            if (fabs(centre[i]) > half) return false;
            continue;
        }
        const double middle = centre[i] / cast->way[i], reach = half / fabs(cast->way[i]);
        if (middle - reach > enter) enter = middle - reach;
        if (middle + reach < leave) leave = middle + reach;
    }
    return enter <= leave;
}

/* Möller and Trumbore's test, as triple products about the ray's start. */
static void try_face(Cast *cast, const float (*points)[3], const uint32_t corners[3]) {
    double a[3], ab[3], ac[3], normal[3], sweep[3];
    place(cast, points[corners[0]], a), place(cast, points[corners[1]], ab), place(cast, points[corners[2]], ac);
    for (int i = 0; i < 3; i++) ab[i] -= a[i], ac[i] -= a[i];
    cross(ab, ac, normal), cross(cast->way, a, sweep);
    const double facing = dot(normal, cast->way);
    if (facing == 0 || facing * cast->side > 0) return;
    const double u = -dot(sweep, ac) / facing, v = dot(sweep, ab) / facing, distance = dot(normal, a) / facing;
    if (!(u >= -EDGE && v >= -EDGE && u + v <= 1 + EDGE && distance >= 0 && distance < cast->distance)) return;
    cast->distance = distance;
    for (int i = 0; i < 3; i++) cast->normal[i] = normal[i] / copysign(sqrt(dot(normal, normal)), -facing);
}

PyObject *nearest_face(PyObject *module, PyObject *args) {
    Py_buffer points, triangles, boxes, matrix, ray;
    Py_ssize_t first, end, leaf;
    Cast cast = {.distance = INFINITY};
    if (!PyArg_ParseTuple(args, "y*y*nny*ny*y*d", &points, &triangles, &first, &end, &boxes, &leaf, &matrix, &ray, &cast.side)) return NULL;
    bool valid = matrix.len >= (Py_ssize_t)sizeof cast.matrix && ray.len == 6 * sizeof(double) && leaf > 0 && first >= 0 && end <= triangles.len / 12;
    if (valid) {
        double start[3], normal[3];
        memcpy(cast.matrix, matrix.buf, sizeof cast.matrix);
        memcpy(start, ray.buf, sizeof start), memcpy(cast.way, (char *)ray.buf + sizeof start, sizeof start);
        for (int i = 0; i < 3; i++) cast.matrix[i][3] -= start[i];
        cross(cast.matrix[0], cast.matrix[1], normal);
        if (dot(normal, cast.matrix[2]) < 0) cast.side = -cast.side;
    }
    for (Py_ssize_t face = first; valid && face < end;) {
        const Py_ssize_t box = face / leaf, left = leaf - face % leaf, stop = end - face < left ? end : face + left;
        if (box < boxes.len / 24 && !meets_box(&cast, ((const float (*)[2][3])boxes.buf)[box])) face = stop;
        for (; valid && face < stop; face++) {
            const uint32_t *corners = (const uint32_t *)triangles.buf + 3 * face;
            for (int i = 0; i < 3; i++) valid &= corners[i] < points.len / 12;
            if (valid) try_face(&cast, points.buf, corners);
        }
    }
    Py_buffer *held[] = {&points, &triangles, &boxes, &matrix, &ray};
    for (size_t i = 0; i < sizeof held / sizeof *held; i++) PyBuffer_Release(held[i]);
    if (!valid) return PyErr_Format(PyExc_ValueError, "the ray, the matrix or the triangles do not fit");
    if (cast.distance == INFINITY) Py_RETURN_NONE;
    return Py_BuildValue("dN", cast.distance, vec3_new(cast.normal[0], cast.normal[1], cast.normal[2]));
}
