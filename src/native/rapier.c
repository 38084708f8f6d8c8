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

static PyObject *read_hit(PyObject *found, PyObject *rows, const double start[3], const double way[3]) {
    PyObject *handle = PyTuple_GetItem(found, 0), *hit = handle ? PyTuple_GetItem(found, 1) : NULL;
    PyObject *index = hit ? PyObject_GetAttr(handle, ATTRIBUTE(index)) : NULL;
    PyObject *row = index ? PyObject_GetItem(rows, index) : NULL, *toi = row ? PyObject_GetAttr(hit, ATTRIBUTE(toi)) : NULL;
    PyObject *normal = toi ? PyObject_GetAttr(hit, ATTRIBUTE(normal)) : NULL, *result = NULL;
    double n[3];
    const double t = normal && read_vector(normal, n) ? PyFloat_AsDouble(toi) : 0;
    if (!PyErr_Occurred()) {
        /* A ray that starts inside has no normal, and a triangle's may face away. */
        if (!(n[0] || n[1] || n[2])) memcpy(n, way, sizeof n);
        if (n[0] * way[0] + n[1] * way[1] + n[2] * way[2] > 0) n[0] = 0 - n[0], n[1] = 0 - n[1], n[2] = 0 - n[2];
        PyObject *point = vec3_new(start[0] + way[0] * t, start[1] + way[1] * t, start[2] + way[2] * t);
        PyObject *facing = point ? vec3_new(n[0], n[1], n[2]) : NULL;
        result = facing ? PyTuple_Pack(4, row, point, facing, toi) : NULL;
        Py_XDECREF(point);
        Py_XDECREF(facing);
    }
    Py_XDECREF(index);
    Py_XDECREF(row);
    Py_XDECREF(toi);
    Py_XDECREF(normal);
    return result;
}

PyObject *cast_ray(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    if (count != 7) return PyErr_Format(PyExc_TypeError, "cast_ray takes 7 arguments");
    double start[3], way[3];
    if (!read_numbers(args[2], start, 3, "start") || !read_numbers(args[3], way, 3, "direction")) return NULL;
    PyObject *from = triple(start), *along = from ? triple(way) : NULL;
    PyObject *ray = along ? PyObject_CallFunctionObjArgs(args[1], from, along, NULL) : NULL;
    PyObject *found = ray ? PyObject_CallFunctionObjArgs(args[0], ray, args[4], Py_True, args[5], NULL) : NULL;
    PyObject *result = found && found != Py_None ? read_hit(found, args[6], start, way) : Py_XNewRef(found);
    Py_XDECREF(from);
    Py_XDECREF(along);
    Py_XDECREF(ray);
    Py_XDECREF(found);
    return result;
}
