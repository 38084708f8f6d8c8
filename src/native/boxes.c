/* BoxTree: placing boxes within their parents, ordering them, and finding those at a point. */
#include "interface.h"

#define MAX_BOX_DEPTH 128
#define RADIANS (3.14159265358979323846 / 180)

bool check_box(const BoxTree *tree, int box) {
    if (box > 0 && box < tree->count && tree->boxes[box].alive) return true;
    return PyErr_Format(PyExc_IndexError, "there is no box %d", box), false;
}

static bool reserve_boxes(BoxTree *tree, Py_ssize_t count) {
    return reserve(&tree->boxes, &tree->box_capacity, count, sizeof *tree->boxes) &&
           reserve(&tree->layouts, &tree->layout_capacity, count, sizeof *tree->layouts) &&
           reserve(&tree->siblings, &tree->sibling_capacity, count, sizeof *tree->siblings) &&
           reserve(&tree->order, &tree->order_capacity, count, sizeof *tree->order);
}

static PyObject *tree_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    PyObject *store;
    if (!PyArg_ParseTuple(args, "O!", StoreType, &store)) return NULL;
    BoxTree *tree = (BoxTree *)PyType_GenericAlloc(type, 0);
    if (tree && !reserve_boxes(tree, 1)) Py_CLEAR(tree);
    if (!tree) return NULL;
    tree->store = (Store *)Py_NewRef(store);
    tree->count = 1, tree->version = 1, tree->boxes->shown = true;
    tree->layouts[0] = (BoxLayout){.matrix = {1, 0, 0, 0, 1, 0}, .total_opacity = 1};
    return (PyObject *)tree;
}

static void tree_dealloc(BoxTree *tree) {
    for (int32_t box = 0; box < tree->count; box++) free_drawing(tree->boxes + box);
    free(tree->boxes), free(tree->layouts), free(tree->siblings), free(tree->order);
    free(tree->entries), free(tree->batches);
    Py_XDECREF((PyObject *)tree->store);
    free_object((PyObject *)tree);
}

static void link_box(BoxTree *tree, int32_t number) {
    Box *box = tree->boxes + number, *parent = tree->boxes + box->parent;
    box->previous = parent->last, box->next = 0;
    *(parent->last ? &tree->boxes[parent->last].next : &parent->first) = number;
    parent->last = number;
    tree->unordered = true, tree->version++;
}

static void unlink_box(BoxTree *tree, int32_t number) {
    Box *box = tree->boxes + number, *parent = tree->boxes + box->parent;
    *(box->previous ? &tree->boxes[box->previous].next : &parent->first) = box->next;
    *(box->next ? &tree->boxes[box->next].previous : &parent->last) = box->previous;
    tree->unordered = true, tree->version++;
}

static PyObject *add(BoxTree *tree, PyObject *args) {
    int parent, row, floating = false;
    if (!PyArg_ParseTuple(args, "ii|p", &parent, &row, &floating) || (parent && !check_box(tree, parent)) ||
        !reserve_boxes(tree, tree->count + 1))
        return NULL;
    const Box above = tree->boxes[parent];
    if (above.depth >= MAX_BOX_DEPTH) return PyErr_Format(PyExc_ValueError, "boxes nest too deeply");
    const int32_t number = tree->free_box ? tree->free_box : tree->count++;
    if (tree->free_box) tree->free_box = tree->boxes[number].next;
    tree->boxes[number] = (Box){.row = row, .parent = parent, .area = parent ? above.area : number,
                                .depth = above.depth + 1, .floating = floating, .alive = true, .visible = true, .stale = true};
    tree->layouts[number] = (BoxLayout){.opacity = 1};
    link_box(tree, number);
    return PyLong_FromLong(number);
}

static PyObject *remove_box(BoxTree *tree, PyObject *args) {
    int number;
    if (!PyArg_ParseTuple(args, "i", &number) || !check_box(tree, number)) return NULL;
    if (tree->boxes[number].first) return PyErr_Format(PyExc_ValueError, "it still has children");
    unlink_box(tree, number);
    const int32_t parent = tree->boxes[number].parent;
    if (!tree->boxes[parent].first) tree->layouts[parent].scroll_range[0] = tree->layouts[parent].scroll_range[1] = 0;
    free_drawing(tree->boxes + number);
    tree->boxes[number] = (Box){.next = tree->free_box};
    tree->free_box = number;
    Py_RETURN_NONE;
}

static PyObject *move_to_end(BoxTree *tree, PyObject *args) {
    int number;
    if (!PyArg_ParseTuple(args, "i", &number) || !check_box(tree, number)) return NULL;
    unlink_box(tree, number), link_box(tree, number);
    Py_RETURN_NONE;
}

/* Returns a box's layout for writing, or NULL. Call it once the arguments are read. */
static BoxLayout *edit(BoxTree *tree, int number) {
    if (!check_box(tree, number)) return NULL;
    tree->boxes[number].stale = true, tree->version++;
    return tree->layouts + number;
}

static PyObject *set_placement(BoxTree *tree, PyObject *const *args, Py_ssize_t count) {
    double v[11];
    if (count != 12) return PyErr_Format(PyExc_TypeError, "set_placement takes a box and 11 numbers");
    const long number = PyLong_AsLong(args[0]);
    for (int i = 0; i < 11; i++)
        if (((v[i] = PyFloat_AsDouble(args[i + 1])) == -1 || number == -1) && PyErr_Occurred()) return NULL;
    BoxLayout *layout = check_values(v + 9, 1, "order") ? edit(tree, (int)number) : NULL;
    if (!layout) return NULL;
    tree->unordered |= layout->order != v[9];
    for (int i = 0; i < 2; i++)
        layout->anchor[i] = v[i], layout->pivot[i] = v[2 + i], layout->offset[i] = v[4 + i], layout->percent[i] = v[6 + i];
    layout->margin = v[8], layout->order = v[9], layout->opacity = v[10];
    Py_RETURN_NONE;
}

static PyObject *set_size(BoxTree *tree, PyObject *args) {
    int number, intrinsic;
    double size[2];
    BoxLayout *layout;
    if (!PyArg_ParseTuple(args, "i(dd)p", &number, size, size + 1, &intrinsic) || !check_box(tree, number)) return NULL;
    if (intrinsic) memcpy(tree->layouts[number].intrinsic, size, sizeof size);
    if (memcmp(tree->layouts[number].size, size, sizeof size) && (layout = edit(tree, number)))
        memcpy(layout->size, size, sizeof size), tree->boxes[number].children_stale = true;
    Py_RETURN_NONE;
}

static PyObject *set_overhang(BoxTree *tree, PyObject *args) {
    int number;
    double overhang;
    if (!PyArg_ParseTuple(args, "id", &number, &overhang) || !check_box(tree, number)) return NULL;
    if (overhang > tree->layouts[number].overhang) tree->boxes[number].unprojected = true, tree->version++;
    tree->layouts[number].overhang = overhang;
    Py_RETURN_NONE;
}

static PyObject *set_container(BoxTree *tree, PyObject *args) {
    int number, flow, fits;
    double padding, gap;
    BoxLayout *layout;
    if (!PyArg_ParseTuple(args, "iiddp", &number, &flow, &padding, &gap, &fits) || !check_box(tree, number)) return NULL;
    layout = tree->layouts + number;
    if (layout->flow != (Flow)flow || layout->padding != padding) tree->boxes[number].children_stale = true;
    layout->flow = flow >= ROW && flow <= GRID ? (Flow)flow : FREE;
    layout->padding = padding, layout->gap = gap, layout->fits = fits;
    Py_RETURN_NONE;
}

static PyObject *set_scroll(BoxTree *tree, PyObject *args) {
    int number, clips, scrolls;
    double scroll[2], inset;
    BoxLayout *layout;
    if (!PyArg_ParseTuple(args, "ipdp(dd)", &number, &clips, &inset, &scrolls, scroll, scroll + 1) || !check_box(tree, number))
        return NULL;
    layout = tree->layouts + number;
    if (layout->clips != clips || layout->scrolls != scrolls || (clips && layout->clip_inset != inset)) edit(tree, number);
    layout->clips = clips, layout->clip_inset = inset, layout->scrolls = scrolls;
    for (int i = 0; i < 2; i++) {
        layout->scroll[i] = scroll[i];
        if (!scrolls) layout->shift[i] = layout->scroll_range[i] = 0;
    }
    Py_RETURN_NONE;
}

static inline double scrolled(const BoxLayout *layout, int axis) {
    return fmax(fmin(layout->scroll[axis], layout->scroll_range[axis]), 0);
}

static PyObject *scroll(BoxTree *tree, PyObject *args) {
    int number;
    if (!PyArg_ParseTuple(args, "i", &number) || !check_box(tree, number)) return NULL;
    const BoxLayout *layout = tree->layouts + number;
    return Py_BuildValue("(dd)(dd)", scrolled(layout, 0), scrolled(layout, 1), layout->scroll_range[0], layout->scroll_range[1]);
}

static PyObject *set_area(BoxTree *tree, PyObject *args) {
    int number, active;
    double texture[2];
    BoxLayout *layout;
    if (!PyArg_ParseTuple(args, "ip(dd)", &number, &active, texture, texture + 1) || !(layout = edit(tree, number)))
        return NULL;
    layout->inactive = !active, tree->boxes[number].children_stale = true;
    memcpy(layout->texture, texture, sizeof texture);
    tree->projection[0] = 0;
    Py_RETURN_NONE;
}

/* Tells whether its entity is visible, and those between it and its parent's. */
static inline bool is_visible(const BoxTree *tree, const Box *box) {
    const Store *store = tree->store;
    const int32_t above = tree->boxes[box->parent].row;
    if (!store_holds(store, box->row)) return !tree->layouts[box - tree->boxes].inactive;
    for (int32_t row = box->row; row && row != above; row = store->links[row].parent)
        if (store->local[row].hidden || store->local[row].disabled) return false;
    return true;
}

/* Returns a box, or the first of its later siblings, that takes room in their parent; or 0. */
static int32_t next_in_flow(const BoxTree *tree, int32_t box) {
    while (box && (tree->boxes[box].floating || !is_visible(tree, tree->boxes + box))) box = tree->boxes[box].next;
    return box;
}

static inline double outer_size(const BoxLayout *layout, int axis) { return layout->intrinsic[axis] + 2 * layout->margin; }

static PyObject *extent(BoxTree *tree, PyObject *args) {
    int number, count = 0;
    double sum[2] = {0, 0}, most[2] = {0, 0};
    if (!PyArg_ParseTuple(args, "i", &number) || !check_box(tree, number)) return NULL;
    for (int32_t child = next_in_flow(tree, tree->boxes[number].first); child; child = next_in_flow(tree, tree->boxes[child].next)) {
        count++;
        for (int i = 0; i < 2; i++) {
            const double side = outer_size(tree->layouts + child, i);
            sum[i] += side, most[i] = fmax(most[i], side);
        }
    }
    return Py_BuildValue("i(dd)(dd)", count, sum[0], sum[1], most[0], most[1]);
}

static PyObject *arrange_grid(BoxTree *tree, PyObject *args) {
    int number, columns;
    double gap, size[2] = {0, 0};
    if (!PyArg_ParseTuple(args, "iid", &number, &columns, &gap) || !check_box(tree, number)) return NULL;
    Sibling *cells = tree->siblings;
    int32_t count = 0;
    for (int32_t child = next_in_flow(tree, tree->boxes[number].first); child; child = next_in_flow(tree, tree->boxes[child].next))
        cells[count++].box = child;
    columns = Py_MAX(Py_MIN(columns, count), 1);
    for (int axis = 0; axis < 2; axis++) {
        /* A track is a column or a row: as large as its largest box. */
        const int32_t track_step = axis ? columns : 1, cell_step = axis ? 1 : columns;
        for (int32_t first = 0; first < (axis ? count : Py_MIN(columns, count)); first += track_step) {
            const int32_t end = axis ? Py_MIN(first + columns, count) : count;
            const double start = first ? size[axis] + gap : 0;
            double side = 0;
            for (int32_t i = first; i < end; i += cell_step) side = fmax(side, outer_size(tree->layouts + cells[i].box, axis));
            for (int32_t i = first; i < end; i += cell_step) {
                BoxLayout *own = tree->layouts + cells[i].box;
                if (own->cell[axis] != start || own->cell_size[axis] != side) edit(tree, cells[i].box);
                own->cell[axis] = start, own->cell_size[axis] = side;
            }
            size[axis] = start + side;
        }
    }
    return Py_BuildValue("dd", size[0], size[1]);
}

static PyObject *cell_size(BoxTree *tree, PyObject *args) {
    int number;
    if (!PyArg_ParseTuple(args, "i", &number) || !check_box(tree, number)) return NULL;
    return Py_BuildValue("dd", tree->layouts[number].cell_size[0], tree->layouts[number].cell_size[1]);
}

static void find_corner(BoxLayout *own, const BoxLayout *parent, double cursor) {
    for (int i = 0; i < 2; i++) {
        const double room = parent->flow == GRID ? own->cell_size[i] : fmax(parent->size[i] - 2 * parent->padding, 0);
        const double offset = own->offset[i] + own->percent[i] * room / 100;
        /* A margin shrinks rather than push the box out at the other side. */
        const double margin = fmin(own->margin, fmax(room - own->size[i], 0) / 2);
        const double anchored = own->anchor[i] * room - own->pivot[i] * own->size[i] + (1 - 2 * own->anchor[i]) * margin;
        own->corner[i] = ((int)parent->flow == ROW + i ? cursor + own->margin : anchored) + offset + parent->padding;
        if (parent->flow == GRID) own->corner[i] += own->cell[i];
    }
}

/* Its transform rotates and scales it about its centre. */
static inline void compose(BoxTree *tree, Box *box, BoxLayout *own) {
    const BoxLayout *parent = tree->layouts + box->parent;
    const double *t = box->transform, *m = parent->matrix;
    const double corner[2] = {box->floating ? own->offset[0] : own->corner[0] - parent->shift[0],
                              box->floating ? own->offset[1] : own->corner[1] - parent->shift[1]};
    double cosine = 1, sine = 0;
    if (t[2]) cosine = cos(t[2] * RADIANS), sine = sin(t[2] * RADIANS);
    const double p = cosine * t[3], q = sine * t[4], r = -sine * t[3], s = cosine * t[4];
    const double half_x = own->size[0] / 2, half_y = own->size[1] / 2;
    const double x = corner[0] + (t[0] + half_x - p * half_x - q * half_y);
    const double y = corner[1] + (t[1] + half_y - r * half_x - s * half_y);
    for (int i = 0; i < 6; i += 3) {
        const double a = m[i], b = m[i + 1], c = m[i + 2];
        own->matrix[i] = a * p + b * r, own->matrix[i + 1] = a * q + b * s, own->matrix[i + 2] = a * x + b * y + c;
    }
    own->total_opacity = parent->total_opacity * own->opacity;
    box->shown = box->visible && tree->boxes[box->parent].shown;
    box->clipper = parent->clips ? box->parent : tree->boxes[box->parent].clipper;
    box->stale = false, box->children_stale = box->unprojected = true;
    tree->version++;
}

/* Scripts change transforms without an event, so they are compared each time. Tells whether the
 * box has been shown or hidden. */
static inline bool place(BoxTree *tree, int32_t number, double cursor) {
    Box *box = tree->boxes + number;
    const Box *parent = tree->boxes + box->parent;
    double x = 0, y = 0, degrees = 0, across = 1, down = 1, *t = box->transform;
    if (box->row != parent->row && store_holds(tree->store, box->row)) {
        Local *local = tree->store->local + box->row;
        const double *position = tree->store->position[box->row];
        x = position[0], y = position[1], across = local->scale[0], down = local->scale[1];
        degrees = (local->euler_stale ? local_euler(local) : local->euler)[2];
    }
    const bool visible = is_visible(tree, box), toggled = visible != box->visible;
    const bool displaced = box->stale | parent->children_stale | (cursor != box->cursor);
    if (!(displaced || toggled) && x == t[0] && y == t[1] && degrees == t[2] && across == t[3] && down == t[4]) return false;
    t[0] = x, t[1] = y, t[2] = degrees, t[3] = across, t[4] = down;
    box->visible = visible, box->cursor = cursor;
    if (displaced) find_corner(tree->layouts + number, tree->layouts + box->parent, cursor);
    compose(tree, box, tree->layouts + number);
    return toggled;
}

/* Finds how far a box can scroll, once its children are placed. Tells whether they must move. */
static bool fit_scroll(BoxTree *tree, int32_t number) {
    BoxLayout *layout = tree->layouts + number;
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    bool moved = false;
    for (int32_t child = tree->boxes[number].first; child; child = tree->boxes[child].next) {
        const BoxLayout *own = tree->layouts + child;
        for (int i = 0; i < 2 && tree->boxes[child].visible && !tree->boxes[child].floating; i++)
            low[i] = fmin(low[i], own->corner[i] - own->margin), high[i] = fmax(high[i], own->corner[i] + own->size[i] + own->margin);
    }
    for (int i = 0; i < 2; i++) {
        /* What reaches only into the padding is seen whole. */
        const bool overflows = low[i] < -0.01 || high[i] > layout->size[i] + 0.01;
        const double start = overflows ? fmin(low[i] - layout->padding, 0) : 0;
        const double range = overflows ? fmax(high[i] + layout->padding - layout->size[i], 0) - start : 0;
        tree->version += range != layout->scroll_range[i];
        layout->scroll_range[i] = range;
        moved |= layout->shift[i] != start + scrolled(layout, i);
        layout->shift[i] = start + scrolled(layout, i);
    }
    return moved;
}

/* Lists in `siblings` the boxes that must be measured again, and returns their new count. */
static int32_t place_children(BoxTree *tree, int32_t number, int32_t listed) {
    const BoxLayout *layout = tree->layouts + number;
    const bool lined_up = layout->flow == ROW || layout->flow == COLUMN;
    bool toggled = false;
    for (bool first_pass = true; first_pass || tree->boxes[number].children_stale; first_pass = false) {
        double cursor = 0;
        for (int32_t child = tree->boxes[number].first; child; child = tree->boxes[child].next) {
            toggled |= place(tree, child, tree->boxes[child].floating ? 0 : cursor);
            if (tree->boxes[child].first) listed = place_children(tree, child, listed);
            if (lined_up && tree->boxes[child].visible && !tree->boxes[child].floating)
                cursor += tree->layouts[child].size[layout->flow - ROW] + 2 * tree->layouts[child].margin + layout->gap;
        }
        tree->boxes[number].children_stale = first_pass && layout->scrolls && fit_scroll(tree, number);
    }
    if (toggled && layout->fits) tree->siblings[listed++].box = number;
    return listed;
}

static void place_path(BoxTree *tree, int32_t number) {
    if (!number) return;
    place_path(tree, tree->boxes[number].parent);
    place(tree, number, tree->boxes[number].cursor);
}

static PyObject *update(BoxTree *tree, PyObject *args) {
    int top;
    if (!PyArg_ParseTuple(args, "i", &top) || (top && !check_box(tree, top))) return NULL;
    PyObject *boxes = PyList_New(0);
    if (top && !check_box(tree, top)) Py_CLEAR(boxes); /* Allocating can run the garbage collector. */
    if (!boxes) return NULL;
    place_path(tree, top);
    const int32_t listed = place_children(tree, top, 0);
    for (int32_t i = 0; i < listed; i++) append_new(&boxes, PyLong_FromLong(tree->siblings[i].box));
    return boxes;
}

static int compare_siblings(const void *first, const void *second) {
    const Sibling *a = first, *b = second;
    return a->order != b->order ? (a->order < b->order ? -1 : 1) : a->place - b->place;
}

static void order_children(BoxTree *tree, int32_t number, Sibling *siblings) {
    int32_t count = 0;
    bool sorted = true;
    for (int32_t child = tree->boxes[number].first; child; child = tree->boxes[child].next, count++) {
        siblings[count] = (Sibling){tree->layouts[child].order, child, count};
        sorted &= !count || siblings[count - 1].order <= siblings[count].order;
    }
    if (!sorted) qsort(siblings, count, sizeof *siblings, compare_siblings);
    for (int32_t i = 0; i < count; i++) {
        const int32_t child = siblings[i].box;
        tree->boxes[child].rank = tree->order_count;
        if (number) tree->order[tree->order_count++] = child;
        if (tree->boxes[child].first) order_children(tree, child, siblings + count);
    }
}

void order_boxes(BoxTree *tree) {
    if (!tree->unordered) return;
    tree->order_count = tree->units = 0, tree->unordered = false;
    order_children(tree, 0, tree->siblings);
}

static inline bool contains(const BoxLayout *layout, double x, double y) {
    const double *m = layout->matrix, determinant = m[0] * m[4] - m[1] * m[3];
    if (!determinant) return false;
    const double across = (m[4] * (x - m[2]) - m[1] * (y - m[5])) / determinant;
    const double down = (m[0] * (y - m[5]) - m[3] * (x - m[2])) / determinant;
    return 0 <= across && across < layout->size[0] && 0 <= down && down < layout->size[1];
}

static PyObject *at(BoxTree *tree, PyObject *args) {
    double x, y;
    PyObject *boxes = PyArg_ParseTuple(args, "dd", &x, &y) ? PyList_New(0) : NULL;
    order_boxes(tree);
    for (int32_t i = tree->order_count; boxes && i--;) {
        const int32_t number = tree->order[i];
        int32_t outside = number;
        while (outside && contains(tree->layouts + outside, x, y)) outside = tree->boxes[outside].clipper;
        if (!outside && tree->boxes[number].shown && !tree->boxes[number].floating) append_new(&boxes, PyLong_FromLong(number));
    }
    return boxes;
}

static PyObject *matrix(BoxTree *tree, PyObject *args) {
    int number;
    if (!PyArg_ParseTuple(args, "i", &number) || !check_box(tree, number)) return NULL;
    const double *m = tree->layouts[number].matrix;
    return Py_BuildValue("dddddd", m[0], m[1], m[2], m[3], m[4], m[5]);
}

static PyObject *state(BoxTree *tree, PyObject *args) {
    int number;
    if (!PyArg_ParseTuple(args, "i", &number) || !check_box(tree, number)) return NULL;
    order_boxes(tree);
    const Box *box = tree->boxes + number;
    return Py_BuildValue("Odi", box->shown ? Py_True : Py_False, tree->layouts[number].total_opacity, box->rank);
}

PyObject *compare_fields(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    if (count != 4 || !PyDict_Check(args[0]) || !PyTuple_Check(args[1]) || !PyList_Check(args[2]) ||
        !PyBytes_Check(args[3]) || PyBytes_Size(args[3]) != Py_SIZE(args[1]))
        return PyErr_Format(PyExc_TypeError, "compare_fields takes a dict, its keys, a list, and a byte for each key");
    const unsigned char *bits = (const unsigned char *)PyBytes_AsString(args[3]);
    long changed = 0;
    for (Py_ssize_t i = 0; i < Py_SIZE(args[1]); i++) {
        PyObject *value = PyDict_GetItemWithError(args[0], PyTuple_GetItem(args[1], i));
        PyObject *seen = value ? PyList_GetItem(args[2], i) : NULL;
        if (!seen) return PyErr_Occurred() ? NULL : PyErr_Format(PyExc_KeyError, "value %zd is missing", i);
        if (value == seen) continue;
        Py_INCREF(value), Py_INCREF(seen);
        const int equal = PyObject_RichCompareBool(value, seen, Py_EQ);
        Py_DECREF(seen);
        if (equal < 0) return Py_DECREF(value), NULL;
        if (PyList_SetItem(args[2], i, value) < 0) return NULL;
        changed |= equal ? 0 : bits[i];
    }
    return PyLong_FromLong(changed);
}

static PyObject *get_version(BoxTree *tree, void *unused) { return PyLong_FromUnsignedLongLong(tree->version); }

#define NAMED(name) {#name, METHOD(name), METH_VARARGS, NULL}
#define EXTERN(name) {#name, METHOD(tree_##name), METH_VARARGS, NULL}
static PyMethodDef methods[] = {
    NAMED(add),           {"remove", METHOD(remove_box), METH_VARARGS, NULL},
    NAMED(move_to_end),   {"set_placement", METHOD(set_placement), METH_FASTCALL, NULL},
    NAMED(set_size),      NAMED(set_container), NAMED(set_scroll),  NAMED(scroll),
    NAMED(arrange_grid),  NAMED(cell_size),     NAMED(set_overhang),
    NAMED(set_area),      NAMED(extent),        NAMED(update),      NAMED(at),
    NAMED(matrix),        NAMED(state),         EXTERN(invalidate), EXTERN(project),
    EXTERN(add_quads),    EXTERN(add_letters),  EXTERN(add_rounded), EXTERN(batch),
    EXTERN(write),        {NULL},
};
static PyGetSetDef properties[] = {{"version", (getter)get_version}, {NULL}};
static PyType_Slot slots[] = {
    {Py_tp_new, tree_new}, {Py_tp_dealloc, tree_dealloc}, {Py_tp_methods, methods}, {Py_tp_getset, properties}, {0},
};

PyType_Spec box_tree_spec = {"footlight.core._native.BoxTree", sizeof(BoxTree), 0, Py_TPFLAGS_DEFAULT, slots};
