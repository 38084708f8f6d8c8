/* Vectors to and from rapier's Python objects, and its ray cast. It reads tuples three times
 * quicker than its own vectors, and gives them twice as quickly as it iterates. */
#include "native.h"

static bool read_vector(PyObject *vector, double out[3]) {
    PyObject *parts = PyObject_CallMethodObjArgs(vector, ATTRIBUTE(to_tuple), NULL);
    const bool read = parts && read_numbers(parts, out, 3, "a vector");
    Py_XDECREF(parts);
    return read;
}

static PyObject *triple(const double v[3]) { return tuple_new((PyObject *)&PyTuple_Type, v, 3); }

PyObject *vector_to_tuple(PyObject *module, PyObject *vector) {
    double v[3];
    return read_numbers(vector, v, 3, "a vector") ? triple(v) : NULL;
}

PyObject *vector_from_rapier(PyObject *module, PyObject *vector) {
    double v[3];
    return read_vector(vector, v) ? vec3_new(v[0], v[1], v[2]) : NULL;
}

/* The arguments of cast_ray. */
enum { CAST, RAY_TYPE, ROWS, START, DIRECTION, REACH, FILTER, WRAP, HIT_TYPE, ARGUMENTS };

static PyObject *make_hit(PyObject *const *args, PyObject *found, const double start[3], const double way[3]) {
    PyObject *handle = PyTuple_GetItem(found, 0), *intersection = handle ? PyTuple_GetItem(found, 1) : NULL;
    PyObject *index = intersection ? PyObject_GetAttr(handle, ATTRIBUTE(index)) : NULL;
    PyObject *row = index ? PyObject_GetItem(args[ROWS], index) : NULL;
    PyObject *normal = row ? PyObject_GetAttr(intersection, ATTRIBUTE(normal)) : NULL;
    double n[3];
    PyObject *toi = normal && read_vector(normal, n) ? PyObject_GetAttr(intersection, ATTRIBUTE(toi)) : NULL;
    const double t = toi ? PyFloat_AsDouble(toi) : 0;
    PyObject *parts[4] = {NULL, NULL, NULL, toi}, *hit = NULL;
    if (!PyErr_Occurred()) {
        /* A ray that starts inside has no normal, and a triangle's may face away. */
        if (!(n[0] || n[1] || n[2])) memcpy(n, way, sizeof n);
        if (n[0] * way[0] + n[1] * way[1] + n[2] * way[2] > 0) n[0] = 0 - n[0], n[1] = 0 - n[1], n[2] = 0 - n[2];
        parts[0] = args[WRAP] == Py_None ? Py_NewRef(row) : PyObject_CallFunctionObjArgs(args[WRAP], row, NULL);
        if (parts[0]) parts[1] = vec3_new(start[0] + way[0] * t, start[1] + way[1] * t, start[2] + way[2] * t);
        if (parts[1]) parts[2] = vec3_new(n[0], n[1], n[2]);
        if (parts[2]) hit = PyType_GenericAlloc((PyTypeObject *)args[HIT_TYPE], 4);
    }
    for (int i = 0; i < 4; i++)
        if (hit) PyTuple_SetItem(hit, i, parts[i]);
        else Py_XDECREF(parts[i]);
    Py_XDECREF(index);
    Py_XDECREF(row);
    Py_XDECREF(normal);
    return hit;
}

/* Only what physics/arguments.py would pass as it is. */
static bool read_usual(PyObject *value, double out[3]) {
    const bool tuple = PyTuple_CheckExact(value) && Py_SIZE(value) == 3;
    for (int i = 0, overflow = 0; tuple && i < 3; i++) {
        PyObject *part = PyTuple_GetItem(value, i);
        if (PyLong_CheckExact(part)) PyLong_AsLongAndOverflow(part, &overflow);
        if (overflow || !(PyFloat_CheckExact(part) || PyLong_CheckExact(part))) return false;
    }
    return (tuple || Py_TYPE(value) == Vec3Type) && read_numbers(value, out, 3, "") &&
           fabs(out[0]) <= MAX_MAGNITUDE && fabs(out[1]) <= MAX_MAGNITUDE && fabs(out[2]) <= MAX_MAGNITUDE;
}

PyObject *cast_ray(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    if (count != ARGUMENTS || !is_tuple_class(args[HIT_TYPE]))
        return PyErr_Format(PyExc_TypeError, "cast_ray takes %d arguments, and last a class of tuple", ARGUMENTS);
    double start[3], way[3];
    if (!read_usual(args[START], start) || !read_usual(args[DIRECTION], way)) Py_RETURN_NOTIMPLEMENTED;
    const double length = sqrt(way[0] * way[0] + way[1] * way[1] + way[2] * way[2]);
    if (!length) Py_RETURN_NOTIMPLEMENTED;
    for (int i = 0; i < 3; i++) way[i] /= length;
    PyObject *from = triple(start), *along = from ? triple(way) : NULL;
    PyObject *ray = along ? PyObject_CallFunctionObjArgs(args[RAY_TYPE], from, along, NULL) : NULL;
    PyObject *found = ray ? PyObject_CallFunctionObjArgs(args[CAST], ray, args[REACH], Py_True, args[FILTER], NULL) : NULL;
    PyObject *hit = found && found != Py_None ? make_hit(args, found, start, way) : Py_XNewRef(found);
    Py_XDECREF(from);
    Py_XDECREF(along);
    Py_XDECREF(ray);
    Py_XDECREF(found);
    return hit;
}
