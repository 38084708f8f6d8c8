/* Finding the first chunk of a collider that a query needs and that is not loaded. */
#include "bvh.h"

typedef struct {
    PyObject_HEAD
    Bvh bvh;
} ChunkTree;

typedef struct {
    double start[3], inverse[3], radius, reach;
    const bool *loaded;
    int32_t found;
} Search;

/* Where the ray comes within its radius of a box, or infinity (the slab test). */
static double entry(const Search *s, const Box *box) {
    double enter = 0, leave = s->reach;
    for (int k = 0; k < 3; k++) {
        const double a = (box->low[k] - s->radius - s->start[k]) * s->inverse[k], b = (box->high[k] + s->radius - s->start[k]) * s->inverse[k];
        enter = fmax(enter, fmin(a, b)), leave = fmin(leave, fmax(a, b));
    }
    return enter <= leave ? enter : INFINITY;
}

static void search_node(Search *s, Bvh *tree, Node *node) {
    if (entry(s, &node->box) == INFINITY) return;
    Node *children = bvh_children(tree, node);
    if (children) {
        const int nearer = s->inverse[node->axis] < 0;
        search_node(s, tree, children + nearer), search_node(s, tree, children + !nearer);
        return;
    }
    for (const Item *item = tree->items + node->first; item < tree->items + node->first + node->count; item++) {
        const double distance = s->loaded[item->id] ? INFINITY : entry(s, &item->box);
        if (distance < INFINITY) s->reach = distance, s->found = item->id;
    }
}

static PyObject *first_missing(ChunkTree *self, PyObject *args) {
    PyObject *loaded, *start, *way;
    Search s = {.found = -1};
    if (!PyArg_ParseTuple(args, "OOOdd", &loaded, &start, &way, &s.reach, &s.radius) || !read_numbers(start, s.start, 3, "start") ||
        !read_numbers(way, s.inverse, 3, "direction"))
        return NULL;
    for (int k = 0; k < 3; k++) s.inverse[k] = 1 / s.inverse[k];
    Py_buffer view;
    const Py_ssize_t count = get_records(loaded, &view, sizeof(bool), false);
    if (count < 0) return NULL;
    s.loaded = view.buf;
    if (count == self->bvh.nodes->count) search_node(&s, &self->bvh, self->bvh.nodes);
    else PyErr_Format(PyExc_ValueError, "each chunk needs one flag");
    PyBuffer_Release(&view);
    return PyErr_Occurred() ? NULL : s.found < 0 ? Py_NewRef(Py_None) : PyLong_FromLong(s.found);
}

static PyObject *tree_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    PyObject *boxes;
    int axes;
    Py_ssize_t count;
    Item *items = PyArg_ParseTuple(args, "Oi", &boxes, &axes) ? read_boxes(boxes, axes, &count) : NULL;
    ChunkTree *self = items ? (ChunkTree *)PyType_GenericAlloc(type, 0) : NULL;
    if (!self) return free(items), NULL;
    if (!bvh_init(&self->bvh, items, count)) Py_CLEAR(self);
    return (PyObject *)self;
}

static void tree_dealloc(ChunkTree *self) {
    free(self->bvh.items), free(self->bvh.nodes);
    free_object((PyObject *)self);
}

static PyMethodDef methods[] = {{"first_missing", METHOD(first_missing), METH_VARARGS, NULL}, {0}};
static PyType_Slot slots[] = {{Py_tp_new, tree_new}, {Py_tp_dealloc, tree_dealloc}, {Py_tp_methods, methods}, {0}};
PyType_Spec chunk_tree_spec = {"footlight.core._native.ChunkTree", sizeof(ChunkTree), 0, Py_TPFLAGS_DEFAULT, slots};
