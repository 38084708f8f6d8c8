/* What the store keeps for drawing: each row's bounds and bucket, and the columns that the GPU copies. */
#include "bounds.h"

/* Changed blocks this near each other are uploaded as one range, which is quicker than two calls. */
#define MAX_GAP 4

void update_bounds(Store *store, int32_t row) {
    const int32_t renderable = store->bucket[row] / BUCKETS;
    const uint8_t flags = store->flags[row];
    Sphere sphere = {.radius = -UNBOUNDED};
    if (renderable && (flags & (ALIVE | SHOWN)) == (ALIVE | SHOWN)) {
        const Sphere local = store->renderables[renderable].bounds;
        for (int i = 0; i < 3; i++) {
            const float *m = store->basis[row].rows[i];
            sphere.centre[i] = m[0] * local.centre[0] + m[1] * local.centre[1] + m[2] * local.centre[2];
        }
        sphere.radius = smaller(fabsf(local.radius * store->max_scale[row]), UNBOUNDED);
    }
    const int32_t bucket = renderable * BUCKETS | (flags & MIRRORED ? BUCKET_MIRRORED : 0) |
                           (store->basis[row].pose < 0 ? 0 : BUCKET_POSED);
    if (bucket != store->bucket[row] || (sphere.radius < 0) != (store->spheres[row].radius < 0))
        store->blocks[row / BLOCK].regroup = true;
    store->bucket[row] = bucket, store->spheres[row] = sphere;
    mark_stale(store, row);
}

static bool reserve_renderable(Store *store, int32_t renderable) {
    if (renderable < 0 || renderable >= INT32_MAX / 8) return PyErr_Format(PyExc_ValueError, "bad renderable"), false;
    return reserve(&store->renderables, &store->renderable_capacity, renderable + (Py_ssize_t)1, sizeof(Renderable));
}

/* A renderable's rows are linked, so that a change of its bounds visits only those. */
bool use_renderable(Store *store, int32_t row, int32_t renderable) {
    if (renderable && !reserve_renderable(store, renderable)) return false;
    const int32_t old = store->bucket[row] / BUCKETS;
    if (old == renderable) return true;
    Users *users = store->users, own = users[row];
    if (old) {
        *(own.previous ? &users[own.previous].next : &store->renderables[old].first_user) = own.next;
        users[own.next].previous = own.previous;
    }
    if (renderable) {
        int32_t *first = &store->renderables[renderable].first_user;
        users[row] = (Users){.next = *first};
        users[*first].previous = row, *first = row;
    }
    if (renderable && !old) store->basis[row].stamp = ++store->stamp, mark_changed(store, BASES, row);
    store->bucket[row] = renderable * BUCKETS;
    store->blocks[row / BLOCK].regroup = true;
    update_bounds(store, row);
    return true;
}

static int compare_keys(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static void regroup(Store *store, int32_t index) {
    const int32_t first = index * BLOCK;
    int64_t keys[BLOCK];
    int count = 0, groups = 0;
    bool in_order = true;
    for (int32_t row = first; row < first + BLOCK; row++) {
        if (store->spheres[row].radius < 0) continue;
        keys[count] = (int64_t)store->bucket[row] << 32 | row;
        in_order &= !count || keys[count - 1] < keys[count];
        count++;
    }
    if (!in_order) qsort(keys, count, sizeof *keys, compare_keys);
    for (int i = 0, start = 0; i < count; i++) {
        if (!i || keys[i] >> 32 != keys[start] >> 32) start = i, groups++;
        store->grouped[first + i] = (int32_t)keys[i];
        store->group_size[first + start] = i - start + 1;
    }
    store->blocks[index].group_count = groups, store->blocks[index].regroup = false;
    store->blocks[index].full = count == BLOCK;
}

static void refresh_run(Store *store, int32_t index) {
    const int32_t first = index * RUN;
    const double origin[3] = {store->origin[0], store->origin[1], store->origin[2]};
    double (*places)[3] = store->position + first, in_world[RUN][3];
    uint8_t flags = 0;
    for (int i = 0; i < RUN; i++) flags |= store->flags[first + i];
    if (flags & CHILD) {
        for (int i = 0; i < RUN; i++) world_translation(store, first + i, in_world[i]);
        places = in_world;
    }
    Texel *offsets = store->offset + first;
    const Sphere *spheres = store->spheres + first;
    Box box = empty_box();
    for (int i = 0; i < RUN; i++) {
        const Float4 offset = difference4(places[i], origin);
        store4(offsets[i], offset);
        box = enclose_sphere(box, offset, spheres + i);
    }
    store->runs[index] = bounds_of(box);
}

/* Brings world matrices, offsets, groups and boxes up to date. */
void store_refresh(Store *store) {
    store_update(store);
    for (int32_t index = 0; index * BLOCK < store->rows; index++) {
        Block *block = store->blocks + index;
        if (!block->stale) continue;
        if (block->regroup) regroup(store, index);
        Box box = empty_box();
        for (int32_t bit = 0, run = index * (BLOCK / RUN); bit < BLOCK / RUN; bit++, run++) {
            if (block->stale >> bit & 1) refresh_run(store, run);
            box = enclose_bounds(box, store->runs + run);
        }
        block->bounds = bounds_of(box), block->stale_leaves |= block->stale, block->stale = 0;
        mark_changed(store, OFFSETS, index * BLOCK);
    }
}

PyObject *store_set_renderable(Store *store, PyObject *args) {
    int row, renderable;
    if (!PyArg_ParseTuple(args, "ii", &row, &renderable) || !check_row(store, row, false)) return NULL;
    return use_renderable(store, row, renderable) ? Py_NewRef(Py_None) : NULL;
}

PyObject *store_set_pose(Store *store, PyObject *args) {
    int row, pose;
    if (!PyArg_ParseTuple(args, "ii", &row, &pose) || !check_row(store, row, false)) return NULL;
    if (store->basis[row].pose != pose) {
        store->basis[row].pose = pose;
        mark_changed(store, BASES, row);
        update_bounds(store, row);
    }
    Py_RETURN_NONE;
}

PyObject *store_set_bounds(Store *store, PyObject *args) {
    int number;
    Sphere bounds;
    float *c = bounds.centre, e[3] = {-1};
    unsigned long long layer = ~0ull;
    if (!PyArg_ParseTuple(args, "iffff|K(fff)", &number, c, c + 1, c + 2, &bounds.radius, &layer, e, e + 1, e + 2)) return NULL;
    if (!number) return PyErr_Format(PyExc_ValueError, "renderables count from 1");
    if (!reserve_renderable(store, number)) return NULL;
    Renderable *renderable = store->renderables + number;
    renderable->layer = layer;
    for (int i = 0; i < 3; i++) renderable->extent[i] = e[0] < 0 ? bounds.radius : e[i];
    if (memcmp(&renderable->bounds, &bounds, sizeof bounds)) {
        renderable->bounds = bounds;
        for (int32_t row = renderable->first_user; row; row = store->users[row].next) update_bounds(store, row);
    }
    Py_RETURN_NONE;
}

PyObject *store_set_origin(Store *store, PyObject *point) {
    double origin[3];
    if (!read_numbers(point, origin, 3, "origin")) return NULL;
    if (memcmp(store->origin, origin, sizeof origin)) {
        memcpy(store->origin, origin, sizeof origin);
        for (int32_t index = 0; index * BLOCK < store->rows; index++) store->blocks[index].stale = UINT8_MAX;
    }
    Py_RETURN_NONE;
}

PyObject *store_reserve_inputs(Store *store, PyObject *number) {
    int texels;
    /* `reserve` adds a half, and the versions must cover all that it gives. */
    bool ok = PyArg_Parse(number, "i", &texels) &&
              reserve(&store->changed[INPUTS], &store->input_block_capacity, texels / (BLOCK / 2) + 1, sizeof(uint64_t)) &&
              reserve(&store->inputs, &store->input_capacity, texels, sizeof(Texel));
    return ok ? Py_NewRef(Py_None) : NULL;
}

PyObject *store_use_inputs(Store *store, PyObject *args) {
    int row, first;
    if (!PyArg_ParseTuple(args, "ii", &row, &first) || !check_row(store, row, false)) return NULL;
    if (first < 0) return PyErr_Format(PyExc_ValueError, "bad texel");
    if (store->basis[row].inputs != first) mark_changed(store, BASES, row);
    store->basis[row].inputs = first;
    Py_RETURN_NONE;
}

PyObject *store_set_input(Store *store, PyObject *const *args, Py_ssize_t count) {
    if (count != 2 || !PyTuple_Check(args[1])) return PyErr_Format(PyExc_TypeError, "set_input takes a texel and a tuple");
    const Py_ssize_t first = PyLong_AsSsize_t(args[0]), size = Py_SIZE(args[1]), texels = (size + 3) / 4;
    if (first == -1 && PyErr_Occurred()) return NULL;
    if (first < 0 || texels > store->input_capacity - first) return PyErr_Format(PyExc_ValueError, "bad range");
    for (Py_ssize_t i = 0; i < 4 * texels; i++) {
        const double value = i < size ? PyFloat_AsDouble(PyTuple_GetItem(args[1], i)) : 0;
        if (value == -1 && PyErr_Occurred()) return NULL;
        store->inputs[first + i / 4][i % 4] = value < -3e38 ? -3e38 : value > 3e38 ? 3e38 : value;
        mark_changed(store, INPUTS, first + i / 4);
    }
    Py_RETURN_NONE;
}

const Texel *gpu_column(const Store *store, int column, Py_ssize_t *texels) {
    switch (column) {
    case OFFSETS: return *texels = store->rows, store->offset;
    case BASES: return *texels = 3 * (Py_ssize_t)store->rows, store->basis->rows;
    case COLORS: return *texels = store->rows, store->color;
    case INPUTS: return *texels = store->input_capacity, store->inputs;
    default: return *texels = 0, NULL;
    }
}

PyObject *store_changes(Store *store, PyObject *number) {
    const uint64_t since = PyLong_AsUnsignedLongLong(number);
    PyObject *ranges = PyErr_Occurred() ? NULL : PyList_New(0);
    store_refresh(store);
    for (int column = 0; column < GPU_COLUMNS; column++) {
        Py_ssize_t texels;
        gpu_column(store, column, &texels);
        const Py_ssize_t size = column == BASES ? 3 * BLOCK : BLOCK, blocks = (texels + size - 1) / size;
        const uint64_t *changed = store->changed[column];
        for (Py_ssize_t first = 0, end; ranges && first < blocks; first = end) {
            end = first + 1;
            if (changed[first] < since) continue;
            for (Py_ssize_t next = end; next < blocks && next <= end + MAX_GAP; next++)
                if (changed[next] >= since) end = next + 1;
            PyObject *range = Py_BuildValue("inn", column, first * size, (end < blocks ? end * size : texels) - first * size);
            if (!range || PyList_Append(ranges, range) < 0) Py_CLEAR(ranges);
            Py_XDECREF(range);
        }
    }
    return ranges ? Py_BuildValue("KN", (unsigned long long)++store->version, ranges) : NULL;
}
