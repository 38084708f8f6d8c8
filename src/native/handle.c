/* Handle: a checked reference to a row. Placed: one with transform accessors. */
#include "native.h"

Local *local_of(Handle *self, bool writing) {
    if (!self->store) return &self->detached;
    if (!handle_alive(self)) {
        PyErr_SetString(StaleEntityError, "the entity has been destroyed; test `.alive` first");
        return NULL;
    }
    if (writing) local_written(self->store, self->row);
    return self->store->local + self->row;
}

double *position_of(Handle *self, bool writing) {
    if (!self->store) return self->detached_position;
    if (!local_of(self, false)) return NULL;
    if (writing) position_written(self->store, self->row);
    return self->store->position[self->row];
}

static PyObject *handle_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    Handle *self = (Handle *)PyType_GenericAlloc(type, 0);
    if (self) self->detached = IDENTITY;
    return (PyObject *)self;
}

static void handle_dealloc(Handle *self) {
    Py_XDECREF((PyObject *)self->store);
    free_object((PyObject *)self);
}

static PyObject *get_alive(Handle *self, void *unused) { return PyBool_FromLong(handle_alive(self)); }

static PyObject *get_row(Handle *self, void *unused) {
    return local_of(self, false) ? PyLong_FromLong(self->row) : NULL;
}

static PyObject *get_key(Handle *self, void *unused) {
    return PyLong_FromUnsignedLongLong((uint64_t)self->generation << 32 | self->row);
}

bool read_value(PyObject *value, double *out, int count, const char *name) {
    if (!value) return PyErr_Format(PyExc_AttributeError, "%s cannot be deleted", name), false;
    return read_numbers(value, out, count, name) && check_values(out, count, name);
}

static PyObject *as_vec3(const double *v) { return vec3_new(v[0], v[1], v[2]); }

#define GETTER(name, result)                             \
    static PyObject *name(Handle *self, void *closure) { \
        Local *local = local_of(self, false);            \
        return local ? (result) : NULL;                  \
    }
GETTER(get_position, as_vec3(position_of(self, false)))
GETTER(get_rotation, as_vec3(local_euler(local)))
GETTER(get_scale, as_vec3(local->scale))
GETTER(get_visible, PyBool_FromLong(!local->hidden))
GETTER(get_axis, PyFloat_FromDouble(position_of(self, false)[(intptr_t)closure]))
GETTER(get_orientation, tuple_new(QuatType, local->rotation, 4))

static int set_position(Handle *self, PyObject *value, void *unused) {
    double v[3];
    double *position = read_value(value, v, 3, "position") ? position_of(self, true) : NULL;
    return position ? (memcpy(position, v, sizeof v), 0) : -1;
}

static int set_axis(Handle *self, PyObject *value, void *axis) {
    double v = value ? PyFloat_AsDouble(value) : NAN;
    if ((v == -1 && PyErr_Occurred()) || !(fabs(v) <= MAX_MAGNITUDE || check_values(&v, 1, "position"))) return -1;
    double *position = position_of(self, true);
    return position ? (position[(intptr_t)axis] = v, 0) : -1;
}

static int set_orientation(Handle *self, PyObject *value, void *unused) {
    double q[4];
    if (!read_value(value, q, 4, "orientation") || !quat_normalise(q)) return -1;
    Local *local = local_of(self, true);
    return local ? (memcpy(local->rotation, q, sizeof q), local->euler_stale = true, 0) : -1;
}

static int set_rotation(Handle *self, PyObject *value, void *unused) {
    if (value && PyTuple_Check(value) && Py_SIZE(value) == 4) return set_orientation(self, value, NULL);
    double v[3];
    Local *local = read_value(value, v, 3, "rotation") ? local_of(self, true) : NULL;
    if (!local) return -1;
    memcpy(local->euler, v, sizeof v);
    quat_from_euler(v, local->rotation);
    local->euler_stale = false;
    return 0;
}

static int set_scale(Handle *self, PyObject *value, void *unused) {
    double v[3];
    if (value && !PySequence_Check(value) && PyNumber_Check(value)) {
        v[0] = v[1] = v[2] = PyFloat_AsDouble(value);
        if (PyErr_Occurred() || !check_values(v, 1, "scale")) return -1;
    } else if (!read_value(value, v, 3, "scale")) {
        return -1;
    }
    Local *local = local_of(self, true);
    return local ? (memcpy(local->scale, v, sizeof v), 0) : -1;
}

static int set_world_orientation(Handle *self, PyObject *value, void *unused) {
    PyObject *result = PyObject_CallMethod((PyObject *)self, "_set_world_orientation", "(O)", value ? value : Py_None);
    return result ? (Py_DECREF(result), 0) : -1;
}

static int set_visible(Handle *self, PyObject *value, void *unused) {
    int visible = value ? PyObject_IsTrue(value) : 1;
    Local *local = visible < 0 ? NULL : local_of(self, true);
    return local ? (local->hidden = !visible, 0) : -1;
}

/* Reads (x=0, y=0, z=0, *, local=...) without building a dictionary. */
static bool read_motion(PyObject *const *args, Py_ssize_t count, PyObject *keywords,
                        const char *name, double v[3], int *local) {
    static const char *names[] = {"x", "y", "z", "local"};
    if (count > 3) return PyErr_Format(PyExc_TypeError, "%s() takes x, y and z", name), false;
    for (Py_ssize_t i = 0; i < count + (keywords ? Py_SIZE(keywords) : 0); i++) {
        Py_ssize_t slot = i;
        if (i >= count) {
            PyObject *word = PyTuple_GetItem(keywords, i - count);
            for (slot = count; slot < 4 && PyUnicode_CompareWithASCIIString(word, names[slot]);) slot++;
            if (slot == 4) {
                PyErr_Format(PyExc_TypeError, "%s() takes x, y, z and local once each, not %R",
                             name, word);
                return false;
            }
        }
        if (slot == 3 ? (*local = PyObject_IsTrue(args[i])) < 0
                      : (v[slot] = PyFloat_AsDouble(args[i])) == -1 && PyErr_Occurred())
            return false;
    }
    return check_values(v, 3, name);
}

static PyObject *rotate(Handle *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    double v[3] = {0, 0, 0}, turn[4];
    int own_axes = 1;
    if (!read_motion(args, count, keywords, "rotate", v, &own_axes)) return NULL;
    Local *local = local_of(self, true);
    if (!local) return NULL;
    quat_from_euler(v, turn);
    if (own_axes) quat_multiply(local->rotation, turn, local->rotation);
    else quat_multiply(turn, local->rotation, local->rotation);
    quat_normalise(local->rotation);
    local->euler_stale = true;
    Py_RETURN_NONE;
}

static PyObject *translate(Handle *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords) {
    double v[3] = {0, 0, 0};
    int own_axes = 0;
    if (!read_motion(args, count, keywords, "translate", v, &own_axes)) return NULL;
    double *position = position_of(self, true);
    if (!position) return NULL;
    if (own_axes) quat_turn(local_of(self, false)->rotation, v, v);
    for (int i = 0; i < 3; i++) v[i] += position[i];
    if (!check_values(v, 3, "position")) return NULL;
    memcpy(position, v, sizeof v);
    Py_RETURN_NONE;
}

static PyGetSetDef handle_properties[] = {
    {"alive", (getter)get_alive, NULL, "Whether the entity is in a scene and not destroyed."},
    {"_row", (getter)get_row},
    {"_key", (getter)get_key},
    {NULL},
};

static PyGetSetDef placed_properties[] = {
    {"position", (getter)get_position, (setter)set_position, "The place within the parent."},
    {"rotation", (getter)get_rotation, (setter)set_rotation, "Degrees about X, then Y, then Z."},
    {"scale", (getter)get_scale, (setter)set_scale, "The size on each axis; one number sets all."},
    {"visible", (getter)get_visible, (setter)set_visible, "False hides its descendants too."},
    {"x", (getter)get_axis, (setter)set_axis, "position.x", (void *)0},
    {"y", (getter)get_axis, (setter)set_axis, "position.y", (void *)1},
    {"z", (getter)get_axis, (setter)set_axis, "position.z", (void *)2},
    {"orientation", (getter)get_orientation, (setter)set_orientation, "`rotation` as a quaternion."},
    {"world_position", (getter)get_world_position, (setter)set_world_position, "Its position in the world."},
    {"world_orientation", (getter)get_world_orientation, (setter)set_world_orientation, "Its rotation in the world."},
    {"right", (getter)get_direction, NULL, "Its X axis in the world.", (void *)0},
    {"up", (getter)get_direction, NULL, "Its Y axis in the world.", (void *)1},
    {"forward", (getter)get_direction, NULL, "The way its own -Z points in the world.", (void *)2},
    {NULL},
};

static PyMethodDef placed_methods[] = {
    {"look_at", METHOD(look_at), METH_FASTCALL | METH_KEYWORDS,
     "look_at($self, target)\n--\n\nTurn, upright, so that `forward` points at an object or a point."},
    {"distance", METHOD(distance_to), METH_FASTCALL | METH_KEYWORDS,
     "distance($self, target)\n--\n\nReturn the distance to an object, or to a point of the world."},
    {"rotate", METHOD(rotate), METH_FASTCALL | METH_KEYWORDS,
     "rotate($self, x=0, y=0, z=0, *, local=True)\n--\n\n"
     "Turn by so many degrees about its own axes, or its parent's."},
    {"translate", METHOD(translate), METH_FASTCALL | METH_KEYWORDS,
     "translate($self, x=0, y=0, z=0, *, local=False)\n--\n\n"
     "Move along its parent's axes, or its own."},
    {NULL},
};

static PyType_Slot handle_slots[] = {
    {Py_tp_new, handle_new}, {Py_tp_dealloc, handle_dealloc}, {Py_tp_getset, handle_properties}, {0},
};
static PyType_Slot placed_slots[] = {
    {Py_tp_dealloc, handle_dealloc}, {Py_tp_getset, placed_properties},
    {Py_tp_methods, placed_methods}, {0},
};

#define BASE (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE)
PyType_Spec handle_spec = {"footlight.core._native.Handle", sizeof(Handle), 0, BASE, handle_slots};
PyType_Spec placed_spec = {"footlight.core._native.Placed", sizeof(Handle), 0, BASE, placed_slots};
