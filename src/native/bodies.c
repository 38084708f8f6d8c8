/* The way from an entity to its body, which every call of `entity.body` takes (physics/api.py),
 * and the removal of a body's rows (physics/columns.py). */
#include "native.h"

/* These steal their first argument, which may be NULL. */
static PyObject *attribute(PyObject *owner, PyObject *name) {
    PyObject *value = owner ? PyObject_GetAttr(owner, name) : NULL;
    Py_XDECREF(owner);
    return value;
}

static PyObject *item(PyObject *dict, PyObject *key) {
    PyObject *value = dict && key ? Py_XNewRef(PyDict_GetItemWithError(dict, key)) : NULL;
    Py_XDECREF(dict);
    return value;
}

PyObject *ready_body(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    if (count != 2) return PyErr_Format(PyExc_TypeError, "ready_body takes an entity and a class of system");
    if (!PyObject_TypeCheck(args[0], HandleType) || !handle_alive((Handle *)args[0])) Py_RETURN_NONE;
    PyObject *row = PyLong_FromLong(((Handle *)args[0])->row), *body = NULL;
    PyObject *world = row ? attribute(PyObject_GetAttr(args[0], ATTRIBUTE(_scene)), ATTRIBUTE(world)) : NULL;
    PyObject *thread = attribute(attribute(Py_XNewRef(world), ATTRIBUTE(runtime)), ATTRIBUTE(thread));
    if (thread && PyLong_AsUnsignedLong(thread) == PyThread_get_thread_ident())
        body = item(attribute(item(PyObject_GetAttr(world, ATTRIBUTE(systems)), args[1]), ATTRIBUTE(ready)), row);
    Py_XDECREF(thread);
    Py_XDECREF(world);
    Py_XDECREF(row);
    return body || PyErr_Occurred() ? body : Py_NewRef(Py_None);
}

PyObject *move_row(PyObject *module, PyObject *args) {
    PyObject *arrays;
    Py_ssize_t source, target;
    if (!PyArg_ParseTuple(args, "O!nn", &PyTuple_Type, &arrays, &source, &target)) return NULL;
    for (Py_ssize_t i = 0; i < Py_SIZE(arrays); i++) {
        Py_buffer view;
        if (PyObject_GetBuffer(PyTuple_GetItem(arrays, i), &view, PyBUF_CONTIG) < 0) return NULL;
        const bool within = view.ndim && Py_MIN(source, target) >= 0 && Py_MAX(source, target) < view.shape[0];
        const Py_ssize_t size = within ? view.len / view.shape[0] : 0;
        char *rows = view.buf;
        if (size) memmove(rows + target * size, rows + source * size, size), memset(rows + source * size, 0, size);
        PyBuffer_Release(&view);
        if (!within) return PyErr_Format(PyExc_IndexError, "an array has no such row");
    }
    Py_RETURN_NONE;
}
