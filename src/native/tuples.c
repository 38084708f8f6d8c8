/* The arithmetic of Quat and Color, which are named tuples; see core/vectors.py. */
#include "native.h"

/* Reads arguments of these many numbers each into one array. A size of 1 is a number alone. */
static bool read_arguments(PyObject *const *args, Py_ssize_t count, const char *sizes, double *out, const char *name) {
    if (count != (Py_ssize_t)strlen(sizes)) return PyErr_Format(PyExc_TypeError, "%s has the wrong arguments", name), false;
    for (int i = 0, size; i < count; i++, out += size) {
        size = sizes[i] - '0';
        if (size > 1 ? !read_numbers(args[i], out, size, name) : (*out = PyFloat_AsDouble(args[i])) == -1 && PyErr_Occurred())
            return false;
    }
    return true;
}

static void about(const double axis[3], double radians, double out[4]) {
    const double length = sqrt(axis[0] * axis[0] + axis[1] * axis[1] + axis[2] * axis[2]), sine = sin(radians / 2);
    for (int i = 0; i < 3; i++) out[i] = length ? axis[i] / length * sine : 0;
    out[3] = cos(radians / 2);
}

static void slerp(const double a[4], const double b[4], double t, double out[4]) {
    double d[4];
    quat_multiply((double[]){-a[0], -a[1], -a[2], a[3]}, b, d);
    const double angle = 2 * t * atan2(sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]), fabs(d[3]));
    about(d, copysign(1, d[3]) * angle, d);
    quat_multiply(a, d, out);
}

static void mix(const double a[4], const double b[4], double t, double out[4]) {
    for (int i = 0; i < 4; i++) out[i] = a[i] * (1 - t) + b[i] * t;
}

#define FUNCTION(name, subject, sizes, work, result)                                    \
    static PyObject *name(PyObject *module, PyObject *const *args, Py_ssize_t count) { \
        double v[9], out[4];                                                            \
        return read_arguments(args, count, sizes, v, subject) ? ((work), (result)) : NULL; \
    }
#define QUAT tuple_new(QuatType, out, 4)
FUNCTION(py_from_euler, "rotation", "3", quat_from_euler(v, out), QUAT)
FUNCTION(py_about, "about", "31", about(v, v[3] * DEGREE, out), QUAT)
FUNCTION(py_facing, "facing", "3", quat_facing(v, out), QUAT)
FUNCTION(py_multiply, "a rotation", "44", quat_multiply(v, v + 4, out), QUAT)
FUNCTION(py_slerp, "slerp", "441", slerp(v, v + 4, v[8], out), QUAT)
FUNCTION(py_turn, "a vector", "43", quat_turn(v, v + 4, out), vec3_new(out[0], out[1], out[2]))
FUNCTION(py_mix, "lerp", "441", mix(v, v + 4, v[8], out), tuple_new(ColorType, out, 4))

static PyObject *to_euler(PyObject *module, PyObject *rotation) {
    double euler[3] = {0, 0, 0}, q[4];
    if (!read_numbers(rotation, q, 4, "orientation") || !quat_normalise(q)) return NULL;
    quat_to_euler(q, euler);
    return vec3_new(euler[0], euler[1], euler[2]);
}

static PyObject *use_types(PyObject *module, PyObject *args) {
    PyObject *quat, *color;
    if (!PyArg_ParseTuple(args, "OO", &quat, &color)) return NULL;
    if (!is_tuple_class(quat) || !is_tuple_class(color)) return PyErr_Format(PyExc_TypeError, "both must be tuples");
    QuatType = Py_NewRef(quat), ColorType = Py_NewRef(color);
    Py_RETURN_NONE;
}

#define FAST(name, function) {name, METHOD(function), METH_FASTCALL, NULL}
PyMethodDef tuple_functions[] = {
    FAST("from_euler", py_from_euler),  FAST("quat_about", py_about), FAST("quat_facing", py_facing),
    FAST("quat_multiply", py_multiply), FAST("quat_slerp", py_slerp), FAST("quat_turn", py_turn),
    FAST("color_lerp", py_mix),         {"to_euler", to_euler, METH_O, NULL},
    {"use_types", use_types, METH_VARARGS, NULL},
    {NULL},
};
