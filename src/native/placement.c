/* Where an object is in the world, and which way it faces. What is rare goes to api/objects.py. */
#include "dot.h"
#include "native.h"

static bool normalise(double v[3], double least) {
    const double length = sqrt(dot(v, v));
    for (int i = 0; i < 3; i++) v[i] /= length;
    return length > least;
}

/* Gets the rows of the parent's world matrix, without its translation. False if it has no parent. */
static bool parent_basis(const Handle *self, double m[3][3]) {
    Store *store = self->store;
    if (!store || !(store->flags[self->row] & CHILD)) return false;
    store_update(store);
    const Basis *basis = store->basis + store->links[self->row].parent;
    for (int i = 0; i < 9; i++) m[i / 3][i % 3] = basis->rows[i / 3][i % 3];
    return true;
}

static bool world_position(Handle *self, double out[3]) {
    const double *position = position_of(self, false);
    if (!position) return false;
    if (self->store && self->store->flags[self->row] & CHILD) store_update(self->store), world_translation(self->store, self->row, out);
    else memcpy(out, position, 24);
    return true;
}

static bool read_target(PyObject *const *args, Py_ssize_t count, PyObject *keywords, double out[3], const char *name) {
    if (count + (keywords ? Py_SIZE(keywords) : 0) != 1 ||
        (!count && PyUnicode_CompareWithASCIIString(PyTuple_GetItem(keywords, 0), "target")))
        return PyErr_Format(PyExc_TypeError, "%s() takes one target: an object, or a point such as (0, 1, 0)", name), false;
    PyObject *target = args[0];
    if (Py_TYPE(target) != Vec3Type && PyObject_TypeCheck(target, PlacedType)) return world_position((Handle *)target, out);
    return read_numbers(target, out, 3, name);
}

static bool read_result(PyObject *result, double *out, int count) {
    const bool read = result && read_numbers(result, out, count, "a result");
    Py_XDECREF(result);
    return read;
}

/* Turns a point of the world into a position within the parent. */
static bool within_parent(Handle *self, double point[3]) {
    double m[3][3], columns[3][3], offset[3];
    if (!local_of(self, false)) return false;
    if (!parent_basis(self, m)) return true;
    for (int i = 0; i < 3; i++) {
        offset[i] = point[i] - self->store->translation[self->store->links[self->row].parent][i];
        cross(m[(i + 1) % 3], m[(i + 2) % 3], columns[i]);
    }
    const double determinant = dot(m[0], columns[0]), size = dot(m[0], m[0]) + dot(m[1], m[1]) + dot(m[2], m[2]);
    if (!(fabs(determinant) > 1e-9 * size * sqrt(size)))
        return read_result(PyObject_CallMethod((PyObject *)self, "_within_flat_parent", "((ddd))", point[0], point[1], point[2]), point, 3);
    for (int i = 0; i < 3; i++)
        point[i] = (columns[0][i] * offset[0] + columns[1][i] * offset[1] + columns[2][i] * offset[2]) / determinant;
    return true;
}

/* Each row is the quaternion times one of its own parts; the largest is the best conditioned. */
static void quat_from_axes(const double x[3], const double y[3], const double z[3], double q[4]) {
    const double products[4][4] = {
        {1 + x[0] - y[1] - z[2], y[0] + x[1], z[0] + x[2], y[2] - z[1]},
        {y[0] + x[1], 1 - x[0] + y[1] - z[2], z[1] + y[2], z[0] - x[2]},
        {z[0] + x[2], z[1] + y[2], 1 - x[0] - y[1] + z[2], x[1] - y[0]},
        {y[2] - z[1], z[0] - x[2], x[1] - y[0], 1 + x[0] + y[1] + z[2]},
    };
    int best = 0;
    for (int i = 1; i < 4; i++) best = products[i][i] > products[best][best] ? i : best;
    memcpy(q, products[best], sizeof products[best]);
    quat_normalise(q);
}

/* As `matrices.transform_rotation`: Z goes exactly where the parent takes it, and Y as nearly as it can. */
static bool world_orientation(Handle *self, double q[4]) {
    double m[3][3], own_y[3], own_z[3], x[3], y[3], z[3], target[3];
    const Local *local = local_of(self, false);
    if (local && (!self->store || local->camera)) {
        PyObject *aim = PyObject_CallMethodObjArgs((PyObject *)self, ATTRIBUTE(_camera_target), NULL);
        if (aim != Py_None) {
            if (!read_result(aim, target, 3) || !world_position(self, z)) return false;
            return quat_facing((double[]){target[0] - z[0], target[1] - z[1], target[2] - z[2]}, q), true;
        }
        Py_DECREF(aim);
        local = local_of(self, false);
    }
    if (!local) return false;
    memcpy(q, local->rotation, sizeof local->rotation);
    if (!parent_basis(self, m)) return true;
    quat_turn(q, (double[]){0, 1, 0}, own_y), quat_turn(q, (double[]){0, 0, 1}, own_z);
    for (int i = 0; i < 3; i++) y[i] = dot(m[i], own_y), z[i] = dot(m[i], own_z);
    if (!(normalise(y, 0) && normalise(z, 0) && (cross(y, z, x), normalise(x, 1e-6))))
        return read_result(PyObject_CallMethod((PyObject *)self, "_orientation_in_flat_parent", NULL), q, 4);
    cross(z, x, y);
    quat_from_axes(x, y, z, q);
    return !PyErr_Occurred();
}

PyObject *get_world_position(Handle *self, void *unused) {
    double v[3];
    return world_position(self, v) ? vec3_new(v[0], v[1], v[2]) : NULL;
}

int set_world_position(Handle *self, PyObject *value, void *unused) {
    double v[3];
    if (!read_value(value, v, 3, "position") || !within_parent(self, v) || !check_values(v, 3, "position")) return -1;
    double *position = position_of(self, true);
    return position ? (memcpy(position, v, sizeof v), 0) : -1;
}

PyObject *get_world_orientation(Handle *self, void *unused) {
    double q[4];
    return world_orientation(self, q) ? tuple_new(QuatType, q, 4) : NULL;
}

/* Axis 0 is right, 1 is up and 2 is forward. */
PyObject *get_direction(Handle *self, void *axis) {
    double q[4], v[3] = {0, 0, 0}, m[3][3], normal[3];
    v[(intptr_t)axis] = (intptr_t)axis == 2 ? -1 : 1;
    if (!world_orientation(self, q) || !local_of(self, false)) return NULL;
    quat_turn(q, v, v);
    if (!axis && parent_basis(self, m) && !local_of(self, false)->camera && (cross(m[1], m[2], normal), dot(m[0], normal) < 0))
        return vec3_new(0 - v[0], 0 - v[1], 0 - v[2]);
    return vec3_new(v[0], v[1], v[2]);
}

PyObject *look_at(Handle *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    double v[3];
    const double *position = read_target(args, count, keywords, v, "look_at") && within_parent(self, v) ? position_of(self, false) : NULL;
    if (!position) return NULL;
    for (int i = 0; i < 3; i++) v[i] -= position[i];
    if (!(v[0] || v[1] || v[2])) Py_RETURN_NONE;
    double q[4];
    quat_facing(v, q);
    if (!check_values(q, 4, "orientation")) return NULL;
    Local *local = local_of(self, true);
    memcpy(local->rotation, q, sizeof q);
    local->euler_stale = true;
    Py_RETURN_NONE;
}

PyObject *distance_to(Handle *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    double a[3], b[3];
    if (!read_target(args, count, keywords, b, "distance") || !world_position(self, a)) return NULL;
    for (int i = 0; i < 3; i++) b[i] -= a[i];
    return PyFloat_FromDouble(sqrt(dot(b, b)));
}
