/* Vectors to and from rapier's Python objects. It reads tuples three times quicker than
 * its own vectors, and gives them twice as quickly as it iterates. */
#include "native.h"

bool read_rapier_vector(PyObject *vector, double out[3]) {
    PyObject *parts = PyObject_CallMethodObjArgs(vector, ATTRIBUTE(to_tuple), NULL);
    const bool read = parts && read_numbers(parts, out, 3, "a vector");
    Py_XDECREF(parts);
    return read;
}

PyObject *vector_to_tuple(PyObject *module, PyObject *vector) {
    double v[3];
    return read_numbers(vector, v, 3, "a vector") ? tuple_new((PyObject *)&PyTuple_Type, v, 3) : NULL;
}

PyObject *vector_from_rapier(PyObject *module, PyObject *vector) {
    double v[3];
    return read_rapier_vector(vector, v) ? vec3_new(v[0], v[1], v[2]) : NULL;
}
