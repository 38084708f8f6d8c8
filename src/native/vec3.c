/* Vec3: an immutable value that also reads as a sequence of three floats. */
#include "native.h"

typedef struct {
    PyObject_HEAD
    double v[3];
} Vec3;

#define PARTS(object) (((Vec3 *)(object))->v)

PyObject *vec3_new(double x, double y, double z) {
    Vec3 *self = PyObject_Malloc(sizeof *self);
    if (!self) return PyErr_NoMemory();
    self->v[0] = x, self->v[1] = y, self->v[2] = z;
    return PyObject_Init((PyObject *)self, Vec3Type);
}

static void vec3_dealloc(PyObject *self) {
    PyObject_Free(self);
    Py_DECREF(Vec3Type);
}

static bool read_number(PyObject *source, double *out) {
    /* For an int, PyFloat_AsDouble would make a float first. */
    *out = PyLong_CheckExact(source) ? PyLong_AsDouble(source) : PyFloat_AsDouble(source);
    return *out != -1 || !PyErr_Occurred();
}

bool read_numbers(PyObject *source, double *out, int count, const char *name) {
    if (count == 3 && Py_TYPE(source) == Vec3Type) return memcpy(out, PARTS(source), 24), true;
    bool tuple = PyTuple_CheckExact(source) || PyTuple_Check(source);
    Py_ssize_t size = tuple ? Py_SIZE(source) : PySequence_Size(source);
    bool good = size == count;
    for (int i = 0; good && i < count; i++) {
        PyObject *item = tuple ? PyTuple_GetItem(source, i) : PySequence_GetItem(source, i);
        good = item && read_number(item, out + i);
        if (!tuple) Py_XDECREF(item);
    }
    if (good) return true;
    PyErr_Clear();
    PyErr_Format(size < 0 || size == count ? PyExc_TypeError : PyExc_ValueError,
                 "%s needs %d numbers, not %.80R", name, count, source);
    return false;
}

static PyObject *vec3_construct(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    static char *names[] = {"x", "y", "z", NULL};
    double v[3] = {0, 0, 0};
    bool read = !keywords && Py_SIZE(args) == 3
                    ? read_numbers(args, v, 3, "Vec3")
                    : PyArg_ParseTupleAndKeywords(args, keywords, "|ddd:Vec3", names, v, v + 1, v + 2);
    return read ? vec3_new(v[0], v[1], v[2]) : NULL;
}

/* 1: read; 0: not an operand of ours; -1: an error is set. */
static int read_operand(PyObject *source, double out[3], bool scalar) {
    const bool number = PyFloat_CheckExact(source) || PyLong_CheckExact(source);
    if (!number && (Py_TYPE(source) == Vec3Type || PyTuple_Check(source) || PyList_Check(source)))
        return read_numbers(source, out, 3, "a vector") ? 1 : -1;
    if (!scalar || (!number && (PySequence_Check(source) || !PyNumber_Check(source)))) return 0;
    if (!read_number(source, out)) return -1;
    out[1] = out[2] = out[0];
    return 1;
}

static inline PyObject *arithmetic(PyObject *left, PyObject *right, char sign) {
    double a[3], b[3];
    bool scalar = sign == '*' || sign == '/';
    int read = read_operand(left, a, scalar);
    if (read > 0) read = read_operand(right, b, scalar);
    if (read < 0) return NULL;
    if (!read) Py_RETURN_NOTIMPLEMENTED;
    if (sign == '/' && !(b[0] && b[1] && b[2]))
        return PyErr_Format(PyExc_ZeroDivisionError, "Vec3 division by zero");
    for (int i = 0; i < 3; i++)
        a[i] = sign == '+' ? a[i] + b[i] : sign == '-' ? a[i] - b[i]
             : sign == '*' ? a[i] * b[i] : a[i] / b[i];
    return vec3_new(a[0], a[1], a[2]);
}

static PyObject *add(PyObject *a, PyObject *b) { return arithmetic(a, b, '+'); }
static PyObject *subtract(PyObject *a, PyObject *b) { return arithmetic(a, b, '-'); }
static PyObject *multiply(PyObject *a, PyObject *b) { return arithmetic(a, b, '*'); }
static PyObject *divide(PyObject *a, PyObject *b) { return arithmetic(a, b, '/'); }
static PyObject *negative(Vec3 *a) { return vec3_new(0 - a->v[0], 0 - a->v[1], 0 - a->v[2]); }
static int nonzero(Vec3 *a) { return a->v[0] || a->v[1] || a->v[2]; }
static Py_ssize_t size(PyObject *self) { return 3; }
static double norm(const double v[3]) { return sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]); }
static PyObject *as_tuple(Vec3 *a) { return tuple_new((PyObject *)&PyTuple_Type, a->v, 3); }

static PyObject *item(Vec3 *self, Py_ssize_t index) {
    if (index >= 0 && index < 3) return PyFloat_FromDouble(self->v[index]);
    PyErr_SetString(PyExc_IndexError, "Vec3 index out of range");
    return NULL;
}

static PyObject *iterate(Vec3 *self) {
    PyObject *parts = as_tuple(self), *result = parts ? PyObject_GetIter(parts) : NULL;
    Py_XDECREF(parts);
    return result;
}

static PyObject *subscript(Vec3 *self, PyObject *key) {
    int overflow;
    const long index = PyLong_CheckExact(key) ? PyLong_AsLongAndOverflow(key, &overflow) : -1;
    if (index >= 0 && index < 3) return item(self, index);
    PyObject *parts = as_tuple(self), *result = parts ? PyObject_GetItem(parts, key) : NULL;
    Py_XDECREF(parts);
    return result;
}

static PyObject *compare(Vec3 *self, PyObject *other, int operation) {
    double b[3];
    int read = operation == Py_EQ || operation == Py_NE ? read_operand(other, b, false) : 0;
    if (read <= 0) {
        PyErr_Clear();
        Py_RETURN_NOTIMPLEMENTED;
    }
    bool equal = self->v[0] == b[0] && self->v[1] == b[1] && self->v[2] == b[2];
    return PyBool_FromLong(equal == (operation == Py_EQ));
}

static Py_hash_t hash(Vec3 *self) {
    PyObject *parts = as_tuple(self);
    Py_hash_t result = parts ? PyObject_Hash(parts) : -1;
    Py_XDECREF(parts);
    return result;
}

static PyObject *repr(Vec3 *self) {
    PyObject *parts = as_tuple(self), *text = parts ? PyUnicode_FromFormat("Vec3%R", parts) : NULL;
    Py_XDECREF(parts);
    return text;
}

static PyObject *get_part(Vec3 *self, void *index) {
    return PyFloat_FromDouble(self->v[(intptr_t)index]);
}

static int refuse_part(Vec3 *self, PyObject *value, void *index) {
    int name = "xyz"[(intptr_t)index];
    PyErr_Format(PyExc_AttributeError,
                 "a Vec3 cannot be changed: assign a whole one, such as v.replace(%c=...), "
                 "or set an object's own .%c", name, name);
    return -1;
}

static PyObject *length(Vec3 *self, PyObject *unused) { return PyFloat_FromDouble(norm(self->v)); }

static PyObject *normalized(Vec3 *self, PyObject *unused) {
    double n = norm(self->v);
    return n ? vec3_new(self->v[0] / n, self->v[1] / n, self->v[2] / n) : vec3_new(0, 0, 0);
}

static PyObject *dot(Vec3 *self, PyObject *other) {
    double b[3], *a = self->v;
    if (!read_numbers(other, b, 3, "dot")) return NULL;
    return PyFloat_FromDouble(a[0] * b[0] + a[1] * b[1] + a[2] * b[2]);
}

static PyObject *cross(Vec3 *self, PyObject *other) {
    double b[3], *a = self->v;
    if (!read_numbers(other, b, 3, "cross")) return NULL;
    return vec3_new(a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]);
}

static PyObject *distance(Vec3 *self, PyObject *other) {
    double b[3];
    if (!read_numbers(other, b, 3, "distance")) return NULL;
    for (int i = 0; i < 3; i++) b[i] -= self->v[i];
    return PyFloat_FromDouble(norm(b));
}

static PyObject *lerp(Vec3 *self, PyObject *const *args, Py_ssize_t count) {
    double b[3], t, *a = self->v;
    if (count != 2) return PyErr_Format(PyExc_TypeError, "lerp() takes exactly 2 arguments (%zd given)", count);
    if (!read_number(args[1], &t) || !read_numbers(args[0], b, 3, "lerp")) return NULL;
    for (int i = 0; i < 3; i++) b[i] = a[i] * (1 - t) + b[i] * t;
    return vec3_new(b[0], b[1], b[2]);
}

static PyObject *replace(Vec3 *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"x", "y", "z", NULL};
    double x = self->v[0], y = self->v[1], z = self->v[2];
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|$ddd:replace", names, &x, &y, &z)) return NULL;
    return vec3_new(x, y, z);
}

static PyObject *reduce(Vec3 *self, PyObject *unused) {
    return Py_BuildValue("ON", Vec3Type, as_tuple(self));
}

static PyGetSetDef parts[] = {
    {"x", (getter)get_part, (setter)refuse_part, NULL, (void *)0},
    {"y", (getter)get_part, (setter)refuse_part, NULL, (void *)1},
    {"z", (getter)get_part, (setter)refuse_part, NULL, (void *)2},
    {NULL},
};

static PyMethodDef methods[] = {
    {"length", METHOD(length), METH_NOARGS, "Return the distance from the origin."},
    {"normalized", METHOD(normalized), METH_NOARGS, "Return it with length 1; zero stays zero."},
    {"dot", METHOD(dot), METH_O, "Return the dot product."},
    {"cross", METHOD(cross), METH_O, "Return the cross product."},
    {"distance", METHOD(distance), METH_O, "Return the distance to another point."},
    {"lerp", METHOD(lerp), METH_FASTCALL, "Return the point a share t of the way to another."},
    {"replace", METHOD(replace), METH_VARARGS | METH_KEYWORDS, "Return it with another x, y or z."},
    {"__reduce__", METHOD(reduce), METH_NOARGS, NULL},
    {NULL},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "An immutable point or direction. Any three numbers can stand in for one."},
    {Py_tp_new, vec3_construct},  {Py_tp_dealloc, vec3_dealloc}, {Py_tp_repr, repr},
    {Py_tp_hash, hash},           {Py_tp_richcompare, compare},  {Py_tp_getset, parts},
    {Py_tp_methods, methods},     {Py_nb_add, add},              {Py_nb_subtract, subtract},
    {Py_nb_multiply, multiply},   {Py_nb_true_divide, divide},   {Py_nb_negative, negative},
    {Py_nb_bool, nonzero},        {Py_sq_length, size},          {Py_sq_item, item},
    {Py_mp_subscript, subscript}, {Py_tp_iter, iterate},         {0},
};

PyType_Spec vec3_spec = {"footlight.Vec3", sizeof(Vec3), 0, Py_TPFLAGS_DEFAULT, slots};
