/* The way from an entity to its body, which every call of `entity.body` takes; see physics/api.py. */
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
