/* The usual values of fields, checked without running Python. All else is left to core/kinds.py. */
#include "native.h"

enum { NUMBER, WHOLE, EXACT, VECTOR, COLOR, CHOICE, NUMBERS };

PyObject *tuple_new(PyObject *type, const double *v, int count) {
    PyObject *parts = PyTuple_New(count);
    for (int i = 0; parts && i < count; i++) {
        PyObject *part = PyFloat_FromDouble(v[i]);
        if (!part || PyTuple_SetItem(parts, i, part) < 0) Py_CLEAR(parts);
    }
    if (!parts || type == (PyObject *)&PyTuple_Type) return parts;
    /* As `tuple.__new__(type, parts)`, which skips a named tuple's constructor in Python. */
    PyObject *args = PyTuple_Pack(1, parts);
    newfunc construct = (newfunc)PyType_GetSlot(&PyTuple_Type, Py_tp_new);
    PyObject *result = args ? construct((PyTypeObject *)type, args, NULL) : NULL;
    Py_DECREF(parts);
    Py_XDECREF(args);
    return result;
}

bool is_tuple_class(PyObject *type) {
    return PyType_Check(type) && PyType_IsSubtype((PyTypeObject *)type, &PyTuple_Type);
}

static bool plain_number(PyObject *value, double *out) {
    int overflow = 0;
    if (PyLong_CheckExact(value)) *out = (double)PyLong_AsLongLongAndOverflow(value, &overflow);
    else if (PyFloat_CheckExact(value) || PyFloat_Check(value)) *out = PyFloat_AsDouble(value);
    else return false;
    return !overflow && fabs(*out) <= MAX_MAGNITUDE;
}

/* Reads up to `most` numbers, and returns how many, or 0. `floats` tells whether all are floats. */
static int plain_numbers(PyObject *value, double *out, int most, bool *floats) {
    *floats = true;
    if (Py_TYPE(value) == Vec3Type) {
        if (most < 3 || !read_numbers(value, out, 3, "")) return 0;
        return fabs(out[0]) + fabs(out[1]) + fabs(out[2]) <= MAX_MAGNITUDE ? 3 : 0;
    }
    const bool list = PyList_CheckExact(value);
    if (!(list || PyTuple_CheckExact(value) || PyTuple_Check(value)) || Py_SIZE(value) > most) return 0;
    for (int i = 0; i < Py_SIZE(value); i++) {
        PyObject *item = list ? PyList_GetItem(value, i) : PyTuple_GetItem(value, i);
        if (!plain_number(item, out + i)) return 0;
        *floats &= PyFloat_CheckExact(item);
    }
    return (int)Py_SIZE(value);
}

int plain_input(PyObject *value, double out[16]) {
    bool floats;
    return plain_number(value, out) ? 1 : plain_numbers(value, out, 16, &floats);
}

bool plain_color(PyObject *value, double out[4], bool *floats) {
    out[3] = 1;
    /* Whole numbers from 64 up are likely to be bytes, which kinds.py refuses. */
    return plain_numbers(value, out, 4, floats) >= 3 &&
           (*floats || (out[0] < 64 && out[1] < 64 && out[2] < 64 && out[3] < 64));
}

PyObject *convert_plain(PyObject *rule, PyObject *value) {
    if (!PyTuple_Check(rule) || Py_SIZE(rule) != 5) return NULL;
    if (value == Py_None) return PyTuple_GetItem(rule, 4) == Py_True ? Py_NewRef(value) : NULL;
    PyObject *type = PyTuple_GetItem(rule, 1);
    const bool typed = (PyObject *)Py_TYPE(value) == type;
    double v[16], low, high;
    bool floats;
    int count;
    const long form = PyLong_AsLong(PyTuple_GetItem(rule, 0));
    switch (form) {
    case NUMBER:
    case WHOLE:
        low = PyFloat_AsDouble(PyTuple_GetItem(rule, 2)), high = PyFloat_AsDouble(PyTuple_GetItem(rule, 3));
        if (!plain_number(value, v) || v[0] < low || v[0] > high) return NULL;
        return typed ? Py_NewRef(value) : form == NUMBER ? PyFloat_FromDouble(v[0]) : NULL;
    case EXACT: return typed ? Py_NewRef(value) : NULL;
    case CHOICE: return PyUnicode_CheckExact(value) ? Py_XNewRef(PyDict_GetItemWithError(type, value)) : NULL;
    case VECTOR:
        count = plain_numbers(value, v, 4, &floats);
        if (!count || count != PyLong_AsLong(PyTuple_GetItem(rule, 2))) return NULL;
        high = PyFloat_AsDouble(PyTuple_GetItem(rule, 3));
        for (int i = 0; high && i < count; i++)
            if (fabs(v[i]) > high) return NULL;
        break;
    case COLOR:
        if (!plain_color(value, v, &floats)) return NULL;
        count = 4;
        break;
    case NUMBERS:
        floats = false;
        if (!(count = plain_input(value, v))) return NULL;
        break;
    default: return NULL;
    }
    if (typed && floats) return Py_NewRef(value);
    if (type == (PyObject *)Vec3Type && count == 3) return vec3_new(v[0], v[1], v[2]);
    return is_tuple_class(type) ? tuple_new(type, v, count) : NULL;
}

PyObject *convert(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    if (count != 2) return PyErr_Format(PyExc_TypeError, "convert takes a rule and a value");
    PyObject *result = convert_plain(args[0], args[1]);
    if (!PyErr_Occurred()) return result ? result : Py_NewRef(Py_NotImplemented);
    Py_XDECREF(result);
    return NULL;
}
