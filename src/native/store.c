/* Store: the rows of a scene, their hierarchy and their world matrices. */
#include "native.h"
#include <structmember.h>

#define MAX_ROWS (1 << 24)

const Local IDENTITY = {.rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}};

bool check_values(const double *values, int count, const char *name) {
    for (int i = 0; i < count; i++) {
        if (fabs(values[i]) <= MAX_MAGNITUDE) continue;
        const char *what = isnan(values[i]) ? "NaN" : isinf(values[i]) ? "infinity" : "over 1e30";
        PyErr_Format(PyExc_ValueError, "%s must be finite, not %s", name, what);
        return false;
    }
    return true;
}

const double *local_euler(Local *local) {
    if (local->euler_stale) quat_to_euler(local->rotation, local->euler);
    local->euler_stale = false;
    return local->euler;
}

void store_matrix(const Store *store, int32_t row, double out[12]) {
    double translation[3];
    world_translation(store, row, translation);
    for (int i = 0; i < 3; i++, out += 4) {
        const float *m = store->basis[row].rows[i];
        out[0] = m[0], out[1] = m[1], out[2] = m[2], out[3] = translation[i];
    }
}

static void update_row(Store *store, int32_t row) {
    const Local *local = store->local + row;
    const float x = local->rotation[0], y = local->rotation[1], z = local->rotation[2];
    const float w = local->rotation[3], sx = local->scale[0], sy = local->scale[1], sz = local->scale[2];
    const float own[3][3] = {
        {(1 - 2 * (y * y + z * z)) * sx, 2 * (x * y - z * w) * sy, 2 * (x * z + y * w) * sz},
        {2 * (x * y + z * w) * sx, (1 - 2 * (x * x + z * z)) * sy, 2 * (y * z - x * w) * sz},
        {2 * (x * z - y * w) * sx, 2 * (y * z + x * w) * sy, (1 - 2 * (x * x + y * y)) * sz},
    };
    const uint8_t flags = store->flags[row];
    const int32_t parent = flags & CHILD ? store->links[row].parent : 0;
    for (int i = 0; i < 3; i++) {
        const float *above = store->basis[parent].rows[i];
        for (int j = 0; j < 3; j++)
            store->basis[row].rows[i][j] =
                parent ? above[0] * own[0][j] + above[1] * own[1][j] + above[2] * own[2][j] : own[i][j];
    }
    note_moved(store->watchers, row);
    if (flags & PARENT) world_translation(store, row, store->translation[row]);
    store->max_scale[row] = store->max_scale[parent] * larger(fabsf(sx), larger(fabsf(sy), fabsf(sz)));
    uint8_t inherited = store->flags[parent] & (SHOWN | MIRRORED);
    if (local->hidden || local->disabled) inherited &= ~SHOWN;
    if ((sx < 0) ^ (sy < 0) ^ (sz < 0)) inherited ^= MIRRORED;
    store->flags[row] = (flags & ~(DIRTY | SHOWN | MIRRORED)) | inherited;
    if (store->bucket[row] >= BUCKETS) mark_changed(store, BASES, row), update_bounds(store, row);
}

/* The row after `row` in a depth-first walk of the tree under `top`, or 0. */
static int32_t next_preorder(const Store *store, int32_t row, int32_t top) {
    if (store->links[row].first) return store->links[row].first;
    for (; row != top; row = store->links[row].parent)
        if (store->links[row].next) return store->links[row].next;
    return 0;
}

/* That row or its first later sibling that is an entity, or 0. */
static int32_t skip_internal(const Store *store, int32_t row) {
    while (row && store->local[row].internal) row = store->links[row].next;
    return row;
}

static int32_t first_child(const Store *store, int32_t row) { return skip_internal(store, store->links[row].first); }
static int32_t next_child(const Store *store, int32_t row) { return skip_internal(store, store->links[row].next); }

/* Like `next_preorder`, without the internal rows and what lies under them. */
static int32_t next_entity(const Store *store, int32_t row, int32_t top) {
    int32_t next = first_child(store, row);
    for (; !next && row != top; row = store->links[row].parent) next = next_child(store, row);
    return next;
}

void store_update(Store *store) {
    for (int32_t i = 0; i < store->dirty_count; i++) {
        int32_t top = store->dirty[i];
        store->flags[top] &= ~LISTED;
        if (!(store->flags[top] & DIRTY)) continue;
        for (int32_t above = store->links[top].parent; above; above = store->links[above].parent)
            if (store->flags[above] & DIRTY) top = above;
        for (int32_t row = top; row; row = next_preorder(store, row, top)) update_row(store, row);
    }
    store->dirty_count = 0;
}

/* Each with the number of rows that share one of its records. */
#define COLUMNS(F)                                                                                \
    F(position, 1) F(local, 1) F(links, 1) F(generation, 1) F(dirty, 1) F(flags, 1)               \
    F(translation, 1) F(basis, 1) F(max_scale, 1) F(offset, 1) F(color, 1) F(bucket, 1) F(users, 1) \
    F(spheres, 1) F(leaves, RUN) F(runs, RUN) F(blocks, BLOCK) F(grouped, 1) F(group_size, 1)

static bool grow(Store *store, int64_t wanted) {
    if (wanted <= store->capacity) return true;
    if (wanted > MAX_ROWS) {
        PyErr_Format(PyExc_ValueError, "a scene holds at most %d entities", MAX_ROWS - 1);
        return false;
    }
    size_t old = store->capacity, rows = (wanted + wanted / 4) / BLOCK * BLOCK + BLOCK;
#define GROW(column, per)                                                              \
    {                                                                                  \
        void *grown = realloc(store->column, rows / per * sizeof *store->column);      \
        if (!grown) return PyErr_NoMemory(), false;                                    \
        store->column = grown;                                                         \
        memset(store->column + old / per, 0, (rows - old) / per * sizeof *store->column); \
    }
    COLUMNS(GROW)
    for (int column = 0; column < INPUTS; column++) GROW(changed[column], BLOCK)
    for (size_t row = old; row < rows; row++) store->spheres[row].radius = -UNBOUNDED;
    for (size_t block = old / BLOCK; block < rows / BLOCK; block++) store->blocks[block].stale = UINT8_MAX;
    store->capacity = rows;
    return true;
}

static void link_row(Store *store, int32_t row, int32_t parent, int32_t before) {
    Links *links = store->links;
    int32_t previous = before ? links[before].previous : links[parent].last;
    links[row].parent = parent, links[row].previous = previous, links[row].next = before;
    *(previous ? &links[previous].next : &links[parent].first) = row;
    *(before ? &links[before].previous : &links[parent].last) = row;
    store->flags[row] = parent ? store->flags[row] | CHILD : store->flags[row] & ~CHILD;
    if (parent && !(store->flags[parent] & PARENT)) store->flags[parent] |= PARENT, store_touch(store, parent);
    store_touch(store, row);
}

static void unlink_row(Store *store, int32_t row) {
    Links *links = store->links, own = links[row];
    *(own.previous ? &links[own.previous].next : &links[own.parent].first) = own.next;
    *(own.next ? &links[own.next].previous : &links[own.parent].last) = own.previous;
    if (!links[own.parent].first) store->flags[own.parent] &= ~PARENT;
}

bool check_row(const Store *store, int row, bool or_root) {
    if (store_holds(store, row) || (or_root && !row)) return true;
    PyErr_SetString(StaleEntityError, "the entity has been destroyed");
    return false;
}

static int parse_row(const Store *store, PyObject *number, bool or_root) {
    const long row = PyLong_AsLong(number);
    if (row == -1 && PyErr_Occurred()) return -1;
    return check_row(store, row == (int)row ? (int)row : -1, or_root) ? (int)row : -1;
}

static PyObject *store_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    Store *store = (Store *)PyType_GenericAlloc(type, 0);
    if (store && !grow(store, 1)) Py_CLEAR(store);
    if (store) store->rows = 1, store->flags[0] = SHOWN, store->basis->pose = -1, store->max_scale[0] = 1;
    if (store) store->version = 1;
    return (PyObject *)store;
}

static void store_dealloc(Store *store) {
#define FREE(column, per) free(store->column);
    COLUMNS(FREE)
    free(store->renderables), free(store->inputs);
    Py_XDECREF(store->input_rows);
    for (int column = 0; column < GPU_COLUMNS; column++) free(store->changed[column]);
    free_object((PyObject *)store);
}

static PyObject *create(Store *store, PyObject *args) {
    int parent;
    Handle *place = NULL;
    if (!PyArg_ParseTuple(args, "i|O!", &parent, HandleType, &place) ||
        !check_row(store, parent, true) || !grow(store, store->rows + 1))
        return NULL;
    int32_t row = store->free_row ? store->free_row : store->rows++;
    if (store->free_row) store->free_row = store->links[row].next;
    store->local[row] = place ? place->detached : IDENTITY;
    for (int i = 0; i < 3; i++) store->position[row][i] = place ? place->detached_position[i] : 0;
    for (int i = 0; i < 4; i++) store->color[row][i] = 1;
    mark_changed(store, COLORS, row);
    store->links[row] = (Links){0};
    store->basis[row] = (Basis){.pose = -1};
    store->flags[row] |= ALIVE | (place && PyObject_TypeCheck((PyObject *)place, PlacedType) ? PLACED : 0);
    link_row(store, row, parent, 0);
    return PyLong_FromLong(row);
}

static PyObject *bind(Store *store, PyObject *args) {
    Handle *handle;
    int row;
    if (!PyArg_ParseTuple(args, "O!i", HandleType, &handle, &row) || !check_row(store, row, false))
        return NULL;
    Store *old = handle->store;
    handle->store = (Store *)Py_NewRef((PyObject *)store);
    handle->row = row, handle->generation = store->generation[row];
    Py_XDECREF((PyObject *)old);
    Py_RETURN_NONE;
}

static PyObject *destroy(Store *store, PyObject *number) {
    int row = parse_row(store, number, false);
    if (row < 0) return NULL;
    if (store->links[row].first) return PyErr_Format(PyExc_ValueError, "it still has children");
    unlink_row(store, row);
    store->flags[row] &= LISTED;
    store->generation[row]++;
    use_renderable(store, row, 0);
    store->links[row] = (Links){.next = store->free_row};
    store->free_row = row;
    Py_RETURN_NONE;
}

static PyObject *set_parent(Store *store, PyObject *args) {
    int row, parent, before = 0;
    if (!PyArg_ParseTuple(args, "ii|i", &row, &parent, &before) || !check_row(store, row, false) ||
        !check_row(store, parent, true) || !check_row(store, before, true))
        return NULL;
    /* A leaf is nobody's ancestor, so a chain grows in constant time a link. */
    for (int32_t above = parent; above; above = store->links[row].first ? store->links[above].parent : 0)
        if (above == row)
            return PyErr_Format(PyExc_ValueError, "an entity cannot become its own descendant");
    if (before && store->links[before].parent != parent)
        return PyErr_Format(PyExc_ValueError, "the entity to go before has another parent");
    if (before != row) unlink_row(store, row), link_row(store, row, parent, before);
    Py_RETURN_NONE;
}

static PyObject *list_rows(Store *store, PyObject *number, bool deep) {
    int top = parse_row(store, number, true);
    PyObject *rows = top < 0 ? NULL : PyList_New(0);
    for (int32_t row = rows ? first_child(store, top) : 0; row && rows;
         row = deep ? next_entity(store, row, top) : next_child(store, row)) {
        PyObject *item = PyLong_FromLong(row);
        if (!item || PyList_Append(rows, item) < 0) Py_CLEAR(rows);
        Py_XDECREF(item);
    }
    return rows;
}

static PyObject *children(Store *store, PyObject *row) { return list_rows(store, row, false); }
static PyObject *descendants(Store *store, PyObject *row) { return list_rows(store, row, true); }

/* Counts a row's descendants, but stops at `most`. */
static PyObject *count_descendants(Store *store, PyObject *args) {
    int top, most, count = 0;
    if (!PyArg_ParseTuple(args, "ii", &top, &most) || !check_row(store, top, true)) return NULL;
    for (int32_t row = first_child(store, top); row && count < most; row = next_entity(store, row, top)) count++;
    return PyLong_FromLong(count);
}

static PyObject *depth_first(Store *store, PyObject *given) {
    PyObject *rows = PySequence_List(given);
    if (!rows || PyList_Size(rows) < 2) return rows;
    const int32_t known = store->rows;
    bool *wanted = calloc(known, sizeof *wanted);
    PyObject *sorted = wanted ? PyList_New(0) : PyErr_NoMemory();
    Py_ssize_t left = 0;
    for (Py_ssize_t i = 0; sorted && i < PyList_Size(rows); i++) {
        const int row = parse_row(store, PyList_GetItem(rows, i), false);
        if (row < 0) Py_CLEAR(sorted);
        else if (row < known) left += !wanted[row], wanted[row] = true;
    }
    for (int32_t row = first_child(store, 0); sorted && row && left; row = next_entity(store, row, 0)) {
        if (row >= known || !wanted[row]) continue;
        PyObject *item = PyLong_FromLong(row);
        if (!item || PyList_Append(sorted, item) < 0) Py_CLEAR(sorted);
        Py_XDECREF(item);
        left--;
    }
    free(wanted);
    Py_DECREF(rows);
    return sorted;
}

#define ROW_GETTER(name, result)                                 \
    static PyObject *name(Store *store, PyObject *number) {      \
        int row = parse_row(store, number, false);               \
        return row < 0 ? NULL : (result);                        \
    }
ROW_GETTER(parent, PyLong_FromLong(store->links[row].parent))
ROW_GETTER(next_sibling, PyLong_FromLong(next_child(store, row)))
ROW_GETTER(has_children, PyBool_FromLong(first_child(store, row)))
ROW_GETTER(renderable, PyLong_FromLong(store->bucket[row] / BUCKETS))
ROW_GETTER(placed, PyBool_FromLong(store->flags[row] & PLACED))
ROW_GETTER(key, PyLong_FromUnsignedLongLong((uint64_t)store->generation[row] << 32 | row))
ROW_GETTER(shown, (store_update(store), PyBool_FromLong(store->flags[row] & SHOWN)))

static PyObject *unplace(Store *store, PyObject *number) {
    int row = parse_row(store, number, false);
    if (row < 0) return NULL;
    const bool camera = store->local[row].camera, disabled = store->local[row].disabled;
    store->local[row] = IDENTITY, store->local[row].camera = camera, store->local[row].disabled = disabled;
    memset(store->position + row, 0, sizeof *store->position);
    store->flags[row] &= ~PLACED;
    store_touch(store, row);
    Py_RETURN_NONE;
}

static PyObject *matrix(Store *store, PyObject *number) {
    int row = parse_row(store, number, false);
    if (row < 0) return NULL;
    store_update(store);
    double m[12];
    store_matrix(store, row, m);
    return Py_BuildValue("dddddddddddd", m[0], m[1], m[2], m[3], m[4], m[5], m[6], m[7], m[8],
                         m[9], m[10], m[11]);
}

PyObject *stored_color(const Store *store, int32_t row) {
    double c[4];
    /* Rounding gives back the decimals that were stored, not a float's nearest. */
    for (int i = 0; i < 4; i++) c[i] = round(store->color[row][i] * 1e6) / 1e6;
    return tuple_new(ColorType, c, 4);
}
ROW_GETTER(color, stored_color(store, row))

static PyObject *set_color(Store *store, PyObject *const *args, Py_ssize_t count) {
    double c[4];
    if (count != 2) return PyErr_Format(PyExc_TypeError, "set_color takes a row and a colour");
    const int row = read_numbers(args[1], c, 4, "color") && check_values(c, 4, "color") ? parse_row(store, args[0], false) : -1;
    if (row < 0) return NULL;
    for (int i = 0; i < 4; i++) store->color[row][i] = c[i];
    mark_changed(store, COLORS, row);
    Py_RETURN_NONE;
}

static PyObject *mark_camera(Store *store, PyObject *args) {
    int row, camera;
    if (!PyArg_ParseTuple(args, "ip", &row, &camera) || !check_row(store, row, false)) return NULL;
    store->local[row].camera = camera;
    Py_RETURN_NONE;
}

static PyObject *mark_disabled(Store *store, PyObject *args) {
    int row, disabled;
    if (!PyArg_ParseTuple(args, "ip", &row, &disabled) || !check_row(store, row, false)) return NULL;
    store->local[row].disabled = disabled;
    store_touch(store, row);
    Py_RETURN_NONE;
}

static PyObject *mark_internal(Store *store, PyObject *number) {
    int row = parse_row(store, number, false);
    if (row < 0) return NULL;
    store->local[row].internal = true;
    Py_RETURN_NONE;
}

static PyObject *capacity(Store *store, PyObject *unused) {
    return Py_BuildValue("in", store->capacity, store->input_capacity);
}

#define EXTERN(name, kind) {#name, METHOD(store_##name), kind, NULL}
#define NAMED(name, kind) {#name, METHOD(name), kind, NULL}
static PyMethodDef methods[] = {
    NAMED(create, METH_VARARGS),     NAMED(bind, METH_VARARGS),     NAMED(destroy, METH_O),
    NAMED(set_parent, METH_VARARGS), NAMED(children, METH_O),       NAMED(descendants, METH_O),
    NAMED(mark_internal, METH_O),
    NAMED(parent, METH_O),           NAMED(next_sibling, METH_O),   NAMED(has_children, METH_O),
    NAMED(renderable, METH_O),       NAMED(placed, METH_O),         NAMED(unplace, METH_O),
    NAMED(key, METH_O),              NAMED(shown, METH_O),          NAMED(matrix, METH_O),
    NAMED(color, METH_O),            NAMED(set_color, METH_FASTCALL), NAMED(capacity, METH_NOARGS),
    EXTERN(read, METH_VARARGS),      EXTERN(write, METH_VARARGS),   EXTERN(set_renderable, METH_VARARGS),
    EXTERN(set_pose, METH_VARARGS),  EXTERN(set_bounds, METH_VARARGS), EXTERN(set_origin, METH_O),
    EXTERN(use_inputs, METH_VARARGS), EXTERN(set_input, METH_FASTCALL), EXTERN(changes, METH_O),
    EXTERN(reserve_inputs, METH_O),  NAMED(mark_camera, METH_VARARGS), NAMED(depth_first, METH_O),
    NAMED(count_descendants, METH_VARARGS), NAMED(mark_disabled, METH_VARARGS),
    {NULL},
};

static PyMemberDef members[] = {
    {"input_rows", T_OBJECT, offsetof(Store, input_rows)}, {"thread", T_ULONG, offsetof(Store, thread)}, {NULL},
};

static PyType_Slot slots[] = {
    {Py_tp_new, store_new}, {Py_tp_dealloc, store_dealloc}, {Py_tp_methods, methods}, {Py_tp_members, members}, {0},
};

PyType_Spec store_spec = {"footlight.core._native.Store", sizeof(Store), 0, Py_TPFLAGS_DEFAULT, slots};
