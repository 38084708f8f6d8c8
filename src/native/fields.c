/* Attributes that read and set one field of an entity's component. Each takes the usual case,
 * and leaves every other, and every message, to a method of its subclass in api/. */
#include "native.h"
#include <structmember.h>

/* Steals `owner`, which may be NULL after an error. */
static PyObject *follow(PyObject *owner, PyObject *name) {
    PyObject *value = owner ? PyObject_GetAttr(owner, name) : NULL;
    Py_XDECREF(owner);
    return value;
}

/* Steals `dict`, as above. A missing key gives NULL with no error. */
static PyObject *entry(PyObject *dict, PyObject *key) {
    PyObject *value = dict && key ? Py_XNewRef(PyDict_GetItemWithError(dict, key)) : NULL;
    Py_XDECREF(dict);
    return value;
}

/* The world of a live entity, or NULL. */
static PyObject *world_of(PyObject *entity) {
    if (!PyObject_TypeCheck(entity, HandleType) || !handle_alive((Handle *)entity)) return NULL;
    return follow(PyObject_GetAttr(entity, ATTRIBUTE(_scene)), ATTRIBUTE(world));
}

static bool in_own_thread(PyObject *world) {
    PyObject *thread = follow(PyObject_GetAttr(world, ATTRIBUTE(runtime)), ATTRIBUTE(thread));
    const unsigned long ident = thread ? PyLong_AsUnsignedLong(thread) : 0;
    const bool own = thread && (!ident || ident == PyThread_get_thread_ident());
    Py_XDECREF(thread);
    return own;
}

/* Both types below, and a view, hold these. */
typedef struct {
    PyObject_HEAD
    PyObject *first, *second, *third;
    char direct, color;
} Holder;

static int traverse(Holder *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE((PyObject *)self));
    Py_VISIT(self->first);
    Py_VISIT(self->second);
    Py_VISIT(self->third);
    return 0;
}

static void dealloc(Holder *self) {
    PyObject_GC_UnTrack(self);
    Py_XDECREF(self->first);
    Py_XDECREF(self->second);
    Py_XDECREF(self->third);
    free_object((PyObject *)self);
}

static Holder *holder_new(PyTypeObject *type, PyObject *first, PyObject *second, PyObject *third) {
    Holder *self = (Holder *)PyType_GenericAlloc(type, 0);
    if (self) self->first = Py_NewRef(first), self->second = Py_NewRef(second), self->third = Py_NewRef(third);
    return self;
}

/* FieldAttribute: the component's class, the field's name, and its rule; see convert.c. */

static PyObject *field_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    PyObject *kind, *name, *rule;
    int direct, color;
    if (!PyArg_ParseTuple(args, "O!UOpp", &PyType_Type, &kind, &name, &rule, &direct, &color)) return NULL;
    Holder *self = holder_new(type, kind, name, rule);
    if (self) self->direct = (char)direct, self->color = (char)color;
    return (PyObject *)self;
}

static PyObject *table_of(Holder *field, PyObject *world) {
    return entry(PyObject_GetAttr(world, ATTRIBUTE(tables)), field->first);
}

static PyObject *read_field(Holder *field, PyObject *entity) {
    PyObject *world = field->third == Py_None ? NULL : world_of(entity), *value = NULL;
    if (!world) return NULL;
    const Handle *handle = (Handle *)entity;
    if (!field->color) {
        PyObject *row = PyLong_FromLong(handle->row);
        value = follow(entry(follow(table_of(field, world), ATTRIBUTE(rows)), row), field->second);
        Py_XDECREF(row);
    } else if (handle->store->bucket[handle->row] >= BUCKETS) {
        value = stored_color(handle->store, handle->row);
    }
    Py_DECREF(world);
    return value;
}

/* Steals a component, which a table holds too, and returns one that nobody else can see change:
 * itself if nobody else refers to it, and otherwise a copy. NULL where Python must do it. */
static PyObject *with_value(Holder *field, PyObject *component, PyObject *value) {
    PyObject *values = (PyObject *)Py_TYPE(component) == field->first ? PyObject_GenericGetDict(component, NULL) : NULL;
    PyObject *kept = values ? PyDict_GetItemWithError(values, ATTRIBUTE(kept)) : NULL;
    PyObject *weak = kept && PyDict_Check(kept) && !PyDict_Size(kept) ? PyObject_GetAttr(component, ATTRIBUTE(__weakref__)) : NULL;
    PyObject *result = NULL;
    if (weak == Py_None && Py_REFCNT(component) == 2 && Py_REFCNT(values) == 2) {
        if (PyDict_SetItem(values, field->second, value) == 0) result = Py_NewRef(component);
    } else if (weak) {
        PyObject *copy = PyDict_Copy(values);
        result = copy ? PyType_GenericAlloc((PyTypeObject *)field->first, 0) : NULL;
        if (result && (PyDict_SetItem(copy, field->second, value) < 0 || PyObject_GenericSetDict(result, copy, NULL) < 0))
            Py_CLEAR(result);
        Py_XDECREF(copy);
    }
    Py_XDECREF(weak);
    Py_XDECREF(values);
    Py_DECREF(component);
    return result;
}

static void notify(PyObject *table, PyObject *row) {
    PyObject *callbacks = follow(PyObject_GetAttr(table, ATTRIBUTE(changed)), ATTRIBUTE(callbacks));
    for (Py_ssize_t i = 0, count = callbacks ? PyList_Size(callbacks) : 0; i < count && !PyErr_Occurred(); i++) {
        PyObject *callback = Py_XNewRef(PyList_GetItem(callbacks, i));
        if (callback && callback != Py_None) Py_XDECREF(PyObject_CallFunctionObjArgs(callback, row, NULL));
        Py_XDECREF(callback);
    }
    Py_XDECREF(callbacks);
}

/* Scripts set a field in every frame, mostly to the value that it has. Nobody need hear of that. */
static bool has_value(Holder *field, PyObject *component, PyObject *value) {
    PyObject *values = (PyObject *)Py_TYPE(component) == field->first ? PyObject_GenericGetDict(component, NULL) : NULL;
    PyObject *kept = values ? PyDict_GetItemWithError(values, ATTRIBUTE(kept)) : NULL;
    PyObject *old = kept && PyDict_Check(kept) && !PyDict_Size(kept) ? PyDict_GetItemWithError(values, field->second) : NULL;
    const bool same = old == value || (old && PyUnicode_CheckExact(old) && PyUnicode_CheckExact(value) && !PyUnicode_Compare(old, value));
    Py_XDECREF(values);
    return same;
}

static bool write_row(Holder *field, PyObject *table, PyObject *row, PyObject *given) {
    PyObject *value = convert_plain(field->third, given);
    PyObject *rows = value ? PyObject_GetAttr(table, ATTRIBUTE(rows)) : NULL;
    PyObject *component = entry(Py_XNewRef(rows), row);
    const bool same = component && has_value(field, component, value);
    if (component && !same) component = with_value(field, component, value);
    const bool written = component && !same && PyDict_SetItem(rows, row, component) == 0;
    Py_XDECREF(component);
    Py_XDECREF(rows);
    Py_XDECREF(value);
    if (written) notify(table, row);
    return written || same;
}

/* Turning translucent or opaque changes the renderable, which is for Python. */
static bool write_color(const Handle *handle, PyObject *table, PyObject *given) {
    PyObject *kept = PyObject_GetAttr(table, ATTRIBUTE(kept));
    const bool whole = kept && PyDict_Size(kept) == 0;
    Py_XDECREF(kept);
    double c[4];
    bool floats;
    if (!whole || !plain_color(given, c, &floats) || !handle_alive(handle)) return false;
    Store *store = handle->store;
    float *color = store->color[handle->row];
    if (store->bucket[handle->row] < BUCKETS || (c[3] < 1) != (color[3] < 1)) return false;
    for (int i = 0; i < 4; i++) color[i] = (float)c[i];
    mark_changed(store, COLORS, handle->row);
    return true;
}

static bool write_field(Holder *field, PyObject *entity, PyObject *value) {
    PyObject *world = field->direct ? world_of(entity) : NULL;
    PyObject *table = world && in_own_thread(world) ? table_of(field, world) : NULL;
    PyObject *row = table && !field->color ? PyLong_FromLong(((Handle *)entity)->row) : NULL;
    const bool written = table && (field->color ? write_color((Handle *)entity, table, value)
                                                : row && write_row(field, table, row, value));
    Py_XDECREF(row);
    Py_XDECREF(table);
    Py_XDECREF(world);
    return written;
}

static int status(PyObject *result) {
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static PyObject *field_get(Holder *self, PyObject *entity, PyObject *owner) {
    if (!entity || entity == Py_None) return Py_NewRef((PyObject *)self);
    PyObject *value = read_field(self, entity);
    return value || PyErr_Occurred() ? value : PyObject_CallMethodObjArgs((PyObject *)self, ATTRIBUTE(read), entity, NULL);
}

static int call_write(Holder *self, PyObject *entity, PyObject *value) {
    if (!value) return PyErr_Format(PyExc_AttributeError, "%U cannot be deleted", self->second), -1;
    return status(PyObject_CallMethodObjArgs((PyObject *)self, ATTRIBUTE(write), entity, value, NULL));
}

static int field_set(Holder *self, PyObject *entity, PyObject *value) {
    const bool written = value && write_field(self, entity, value);
    return PyErr_Occurred() ? -1 : written ? 0 : call_write(self, entity, value);
}

/* See `ObjectInputs.rows`, which has values, the first texel and the slots by name. */
PyObject *change_input(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    if (count != 3 || !PyObject_TypeCheck(args[0], HandleType)) return PyErr_Format(PyExc_TypeError, "bad arguments");
    const Handle *handle = (Handle *)args[0];
    PyObject *name = args[1], *value = args[2];
    double v[16];
    const int size = PyUnicode_CheckExact(name) ? plain_input(value, v) : 0, texels = (size + 3) / 4;
    PyObject *rows = size && handle_alive(handle) && handle->store->thread == PyThread_get_thread_ident() ? handle->store->input_rows : NULL;
    PyObject *own = rows && PyList_CheckExact(rows) && handle->row < Py_SIZE(rows) ? PyList_GetItem(rows, handle->row) : Py_None;
    if (!PyTuple_CheckExact(own) || Py_SIZE(own) < 3) return PyErr_Occurred() ? NULL : Py_NewRef(Py_False);
    Py_INCREF(own);
    PyObject *slot = PyDict_GetItemWithError(PyTuple_GetItem(own, 2), name), *values = NULL;
    if (slot && PyTuple_CheckExact(slot) && Py_SIZE(slot) == 2 && PyLong_AsLong(PyTuple_GetItem(slot, 1)) == texels) {
        const int64_t first = (int64_t)(int32_t)PyLong_AsLong(PyTuple_GetItem(own, 1)) + (int32_t)PyLong_AsLong(PyTuple_GetItem(slot, 0));
        Store *store = handle->store;
        for (int i = 0; first >= 0 && first + texels <= store->input_capacity && i < texels; i++) {
            for (int k = 0; k < 4; k++) store->inputs[first + i][k] = 4 * i + k < size ? (float)v[4 * i + k] : 0;
            mark_changed(store, INPUTS, (uint32_t)(first + i));
        }
        values = PyFloat_CheckExact(value) ? Py_NewRef(value) : tuple_new((PyObject *)&PyTuple_Type, v, size);
        if (values) PyDict_SetItem(PyTuple_GetItem(own, 0), name, values);
    }
    PyObject *changed = values ? Py_True : Py_False;
    Py_XDECREF(values);
    Py_DECREF(own);
    return PyErr_Occurred() ? NULL : Py_NewRef(changed);
}

/* View: the entity, the component's class, and the FieldAttributes that are its own attributes. */

static PyObject *make_view(PyObject *type, PyObject *entity, PyObject *kind) {
    PyObject *fields = entry(PyObject_GetAttr(kind, ATTRIBUTE(__views__)), type);
    if (!fields && !PyErr_Occurred()) fields = PyObject_CallMethodObjArgs(type, ATTRIBUTE(_fields_of), kind, NULL);
    Holder *view = fields ? holder_new((PyTypeObject *)type, entity, kind, fields) : NULL;
    Py_XDECREF(fields);
    return (PyObject *)view;
}

static PyObject *view_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    PyObject *entity, *kind;
    return PyArg_UnpackTuple(args, "a view", 2, 2, &entity, &kind) ? make_view((PyObject *)type, entity, kind) : NULL;
}

static Holder *field_named(Holder *view, PyObject *name) {
    PyObject *field = entry(Py_NewRef(view->third), name);
    if (field && !PyObject_TypeCheck(field, FieldAttributeType)) Py_CLEAR(field);
    return (Holder *)field;
}

static PyObject *view_getattr(Holder *self, PyObject *name) {
    Holder *field = field_named(self, name);
    PyObject *value = field ? read_field(field, self->first) : PyErr_Occurred() ? NULL : PyObject_GenericGetAttr((PyObject *)self, name);
    Py_XDECREF((PyObject *)field);
    if (value || (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_AttributeError))) return value;
    PyErr_Clear();
    PyObject *read = PyObject_GenericGetAttr((PyObject *)self, ATTRIBUTE(_read));
    value = read ? PyObject_CallFunctionObjArgs(read, name, NULL) : NULL;
    Py_XDECREF(read);
    return value;
}

static int view_setattr(Holder *self, PyObject *name, PyObject *value) {
    Holder *field = field_named(self, name);
    const bool written = field && value && write_field(field, self->first, value);
    Py_XDECREF((PyObject *)field);
    if (written || PyErr_Occurred()) return PyErr_Occurred() ? -1 : 0;
    if (!value || (!field && PyObject_HasAttr((PyObject *)Py_TYPE((PyObject *)self), name)))
        return PyObject_GenericSetAttr((PyObject *)self, name, value);
    return status(PyObject_CallMethodObjArgs((PyObject *)self, ATTRIBUTE(_write), name, value, NULL));
}

/* ViewAttribute: the view's class and the component's key. Unless `direct`, an entity's own
 * attribute of that name comes first. */

static PyObject *attribute_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    PyObject *key, *view;
    int direct;
    if (!PyArg_ParseTuple(args, "UOp", &key, &view, &direct)) return NULL;
    Holder *self = holder_new(type, view, key, Py_None);
    if (self) self->direct = (char)direct;
    return (PyObject *)self;
}

static bool has_own(PyObject *entity, PyObject *name) {
    PyObject *size = PyObject_GetAttr((PyObject *)Py_TYPE(entity), ATTRIBUTE(__dictoffset__));
    PyObject *own = size && PyObject_IsTrue(size) > 0 ? entry(PyObject_GenericGetDict(entity, NULL), name) : NULL;
    Py_XDECREF(size);
    Py_XDECREF(own);
    return own || PyErr_Occurred();
}

static PyObject *attribute_get(Holder *self, PyObject *entity, PyObject *owner) {
    if (!entity || entity == Py_None) return Py_NewRef((PyObject *)self);
    PyObject *world = self->direct || !has_own(entity, self->second) ? world_of(entity) : NULL;
    PyObject *kind = entry(follow(world, ATTRIBUTE(component_types)), self->second), *view = NULL;
    PyObject *type = Py_XNewRef(self->first);
    if (kind && type && PyType_Check(type) && PyType_IsSubtype((PyTypeObject *)type, ViewType))
        view = make_view(type, entity, kind);
    Py_XDECREF(type);
    Py_XDECREF(kind);
    return view || PyErr_Occurred() ? view : PyObject_CallMethodObjArgs((PyObject *)self, ATTRIBUTE(read), entity, NULL);
}

#define MEMBER(name, place, flags) {name, T_OBJECT_EX, offsetof(Holder, place), flags}
static PyMemberDef field_members[] = {MEMBER("component_type", first, READONLY), MEMBER("name", second, READONLY), {NULL}};
static PyMemberDef view_members[] = {MEMBER("entity", first, READONLY), MEMBER("component_type", second, READONLY), {NULL}};
static PyMemberDef attribute_members[] = {MEMBER("view", first, 0), MEMBER("key", second, READONLY), {NULL}};

#define HOLDER(new, members) {Py_tp_new, new}, {Py_tp_members, members}, {Py_tp_dealloc, dealloc}, {Py_tp_traverse, traverse}
static PyType_Slot field_slots[] = {HOLDER(field_new, field_members), {Py_tp_descr_get, field_get}, {Py_tp_descr_set, field_set}, {0}};
static PyType_Slot view_slots[] = {HOLDER(view_new, view_members), {Py_tp_getattro, view_getattr}, {Py_tp_setattro, view_setattr}, {0}};
static PyType_Slot attribute_slots[] = {HOLDER(attribute_new, attribute_members), {Py_tp_descr_get, attribute_get}, {Py_tp_descr_set, call_write}, {0}};

#define SPEC(name, slots) {"footlight.core._native." name, sizeof(Holder), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, slots}
PyType_Spec field_attribute_spec = SPEC("FieldAttribute", field_slots), view_spec = SPEC("View", view_slots),
            view_attribute_spec = SPEC("ViewAttribute", attribute_slots);
