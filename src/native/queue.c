/* Plan: the items of each renderable. Queue: sorts the items in view and merges them into draws.
 *
 * Sort keys, most significant bit first. The sort is stable and entries come in the order
 * (object, pass), which therefore settles ties in depth.
 *
 *   unsorted    priority:8  0  pass number:5  program:10  pass:18  geometry:21  mirrored:1
 *   near first  priority:8  0  pass number:5  ...                           depth:32
 *   sorted      priority:8  1  ...                                         ~depth:32
 */
#include "draw.h"

#define PRIORITY 0xFF00000000000000u
#define SORTED_BIT 0x0080000000000000u
#define PASS_NUMBER 0x007C000000000000u
#define BATCH_FLOATS 17 /* A matrix, a colour and a frame number. */

enum { BY_STATE, NEAR_FIRST, FAR_FIRST, UNORDERED };

static void plan_dealloc(Plan *plan) {
    for (Py_ssize_t i = 0; i < plan->capacity; i++) free(plan->renderables[i].items);
    free(plan->renderables);
    free_object((PyObject *)plan);
}

static PyObject *plan_set(Plan *plan, PyObject *args) {
    int renderable;
    const char *bytes;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(args, "iy#", &renderable, &bytes, &size)) return NULL;
    if (renderable <= 0 || size % sizeof(Item)) return PyErr_Format(PyExc_ValueError, "bad renderable or items");
    if (!reserve(&plan->renderables, &plan->capacity, renderable + (Py_ssize_t)1, sizeof(ItemList))) return NULL;
    Item *items = malloc(size + 1);
    if (!items) return PyErr_NoMemory();
    free(plan->renderables[renderable].items);
    ItemList list = {memcpy(items, bytes, size), size / sizeof(Item), true};
    for (const Item *item = items; item < items + list.count; item++)
        list.same_keys &= !item->flags && item->node < 0 && !(item->farthest > 0);
    plan->renderables[renderable] = list;
    Py_RETURN_NONE;
}

typedef struct {
    int row, renderable;
    Py_buffer view;
    Py_ssize_t size;
} InstanceBatch;

typedef struct {
    Queue *queue;
    Plan *plan;
    float eye[3];
    float forward[3]; /* Zero for a perspective view, which sorts by distance. */
    int order;
    const float *palette;
    Py_ssize_t palette_rows, entry_count, instance_count;
    InstanceBatch *batches;
} Build;

static const float *node_matrix(const Build *build, const Item *item, int32_t row) {
    int32_t pose = build->queue->store->pose[row];
    int64_t index = (int64_t)(pose < 0 ? item->rest : pose) + item->node;
    return index >= 0 && index < build->palette_rows ? build->palette + 12 * index : NULL;
}

/* Maps a float to an integer with the same sort order. */
static uint32_t sortable_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 31 ? ~bits : bits | 1u << 31;
}

static float depth_of(const Build *build, const float *world, const float *c) {
    float along = 0, squared = 0;
    for (int i = 0; i < 3; i++, world += 4) {
        float offset = world[0] * c[0] + world[1] * c[1] + world[2] * c[2] + world[3] - build->eye[i];
        along += offset * build->forward[i], squared += offset * offset;
    }
    return build->forward[0] || build->forward[1] || build->forward[2] ? along : sqrtf(squared);
}

static inline ItemList *items_of(const Build *build, int32_t renderable) {
    return renderable > 0 && renderable < build->plan->capacity ? build->plan->renderables + renderable : NULL;
}

/* Adds an entry for each item of a renderable: for rows with equal keys, or for an instance batch. */
static bool add_entries(Build *build, int32_t row, int32_t renderable, const int32_t *rows, int32_t count) {
    Queue *queue = build->queue;
    const Store *store = queue->store;
    if (!items_of(build, renderable)) return true;
    const ItemList list = *items_of(build, renderable);
    if (!reserve(&queue->entries, &queue->entry_capacity, build->entry_count + list.count, sizeof(Entry)))
        return false;
    for (const Item *item = list.items; item < list.items + list.count; item++) {
        bool mirrored = rows && store->flags[row] & MIRRORED;
        const float *node = item->node < 0 ? NULL : node_matrix(build, item, row);
        if (node) mirrored ^= affine_mirrors(node);
        uint64_t key = item->key | mirrored;
        if (build->order != BY_STATE || item->flags & SORTED || item->farthest > 0) {
            float depth = depth_of(build, store->drawn[row].world, item->centre);
            if (item->farthest > 0 && !(fabsf(depth) >= item->nearest && fabsf(depth) < item->farthest))
                continue;
            if (item->flags & SORTED || build->order == FAR_FIRST)
                key = (key & PRIORITY) | SORTED_BIT | (uint32_t)~sortable_bits(depth);
            else if (build->order == NEAR_FIRST) key = (key & (PRIORITY | PASS_NUMBER)) | sortable_bits(depth);
            else if (build->order == UNORDERED) key &= PRIORITY;
        }
        queue->entries[build->entry_count++] = (Entry){key, item, rows, count, mirrored};
        build->instance_count += rows ? count : build->batches[count].size;
    }
    return true;
}

/* Sorts the rows in view into `grouped` by bucket, which is twice the renderable, plus 1 if mirrored.
 * Bucket n then ends at `ends[n]`. Renderables that the plan lacks count as renderable 0. */
static bool group_visible(Queue *queue, uint32_t renderable_count) {
    const Py_ssize_t count = queue->visible_count, bucket_count = 2 * (Py_ssize_t)renderable_count;
    if (!reserve(&queue->grouped, &queue->grouped_capacity, 2 * count, sizeof(int32_t)) ||
        !reserve(&queue->ends, &queue->end_capacity, bucket_count, sizeof(int32_t)))
        return false;
    const int32_t *rows = queue->visible, *renderables = queue->store->renderable;
    const uint8_t *flags = queue->store->flags;
    int32_t *grouped = queue->grouped, *buckets = grouped + count, *ends = queue->ends;
    memset(ends, 0, bucket_count * sizeof *ends);
    for (Py_ssize_t i = 0; i < count; i++) {
        uint32_t renderable = renderables[rows[i]];
        ends[buckets[i] = 2 * (renderable < renderable_count ? renderable : 0) + !!(flags[rows[i]] & MIRRORED)]++;
    }
    for (Py_ssize_t bucket = 0, start = 0; bucket < bucket_count; bucket++)
        start += ends[bucket], ends[bucket] = start - ends[bucket];
    for (Py_ssize_t i = 0; i < count; i++) grouped[ends[buckets[i]]++] = rows[i];
    return true;
}

/* Most renderables need only one entry an item, however many rows have them. The others go row by row. */
static bool add_visible(Build *build) {
    Queue *queue = build->queue;
    const Plan *plan = build->plan;
    if (!queue->visible_count || !plan->capacity) return true;
    if (!group_visible(queue, plan->capacity)) return false;
    const bool by_state = build->order == BY_STATE;
    bool ok = true, any_singly = false;
    for (Py_ssize_t bucket = 2; ok && bucket < 2 * plan->capacity; bucket++) {
        const int32_t *rows = queue->grouped + queue->ends[bucket - 1];
        const int32_t renderable = bucket / 2, count = queue->ends[bucket] - queue->ends[bucket - 1];
        if (!count || !plan->renderables[renderable].count) continue;
        if (by_state && plan->renderables[renderable].same_keys) ok = add_entries(build, *rows, renderable, rows, count);
        else any_singly = true;
    }
    for (Py_ssize_t i = 0; ok && any_singly && i < queue->visible_count; i++) {
        const int32_t *row = queue->visible + i, renderable = queue->store->renderable[*row];
        const ItemList *list = items_of(build, renderable);
        if (list && list->count && !(by_state && list->same_keys)) ok = add_entries(build, *row, renderable, row, 1);
    }
    return ok;
}

/* A radix sort that visits only the bits in which keys differ. */
static const Entry *sort_entries(Entry *from, Entry *to, Py_ssize_t count) {
    uint64_t varying = 0;
    bool in_order = true;
    for (Py_ssize_t i = 1; i < count; i++)
        varying |= from[i].key ^ from[0].key, in_order &= from[i - 1].key <= from[i].key;
    for (int shift = 0; !in_order && shift < 64 && varying >> shift; shift += 8) {
        while (!(varying >> shift & 1)) shift++;
        uint32_t starts[257] = {0};
        for (Py_ssize_t i = 0; i < count; i++) starts[(from[i].key >> shift & 255) + 1]++;
        for (int digit = 1; digit < 256; digit++) starts[digit] += starts[digit - 1];
        for (Py_ssize_t i = 0; i < count; i++) to[starts[from[i].key >> shift & 255]++] = from[i];
        Entry *sorted = to;
        to = from, from = sorted;
    }
    return from;
}

static Py_ssize_t fill_rows(const Build *build, const Entry *entry, Instance *restrict out) {
    const Store *store = build->queue->store;
    const Item item = *entry->item;
    for (const int32_t *at = entry->rows; at < entry->rows + entry->count; at++, out++) {
        int32_t row = *at, pose = store->pose[row] < 0 ? item.rest : store->pose[row];
        out->drawn = store->drawn[row];
        out->row = row, out->morphs = item.morphs;
        out->joints = pose + item.joints, out->weights = pose + item.weights;
        const float *node = item.node < 0 ? NULL : node_matrix(build, entry->item, row);
        if (node) affine_multiply(store->drawn[row].world, node, out->drawn.world);
        if (item.flags & FOLLOWS_EYE)
            for (int axis = 0; axis < 3; axis++) out->drawn.world[4 * axis + 3] += build->eye[axis];
    }
    return entry->count;
}

static Py_ssize_t fill_batch(const InstanceBatch *batch, Instance *out) {
    Py_ssize_t count = batch->size;
    const float *in = batch->view.buf;
    for (Py_ssize_t i = 0; i < count; i++, in += BATCH_FLOATS) {
        out[i] = (Instance){.row = batch->row, .joints = fabsf(in[16]) < 1e9f ? (int32_t)in[16] : 0};
        memcpy(&out[i].drawn, in, sizeof(Drawn));
    }
    return count;
}

static inline bool merges(const Entry *a, const Entry *b) {
    const Item *x = a->item, *y = b->item;
    return a->mirrored == b->mirrored && !(y->flags & SINGLE) &&
           (x == y || !memcmp(&x->pass, &y->pass, offsetof(Item, token) - offsetof(Item, pass)));
}

static bool make_draws(Build *build) {
    Queue *queue = build->queue;
    if (!reserve(&queue->spare, &queue->spare_capacity, build->entry_count, sizeof(Entry)) ||
        !reserve(&queue->instances, &queue->instance_capacity, build->instance_count, sizeof(Instance)))
        return false;
    const Entry *entries = sort_entries(queue->entries, queue->spare, build->entry_count);
    Py_ssize_t filled = 0;
    for (Py_ssize_t i = 0; i < build->entry_count;) {
        Py_ssize_t first = filled;
        const Entry *leader = entries + i;
        do {
            Instance *out = queue->instances + filled;
            filled += entries[i].rows ? fill_rows(build, entries + i, out)
                                      : fill_batch(build->batches + entries[i].count, out);
        } while (++i < build->entry_count && merges(leader, entries + i));
        if (filled == first) continue;
        if (!reserve(&queue->draws, &queue->draw_capacity, queue->draw_count + 1, sizeof(Draw)))
            return false;
        queue->draws[queue->draw_count++] = (Draw){*leader->item, first, filled - first, leader->mirrored};
    }
    queue->instance_count = filled;
    return true;
}

static PyObject *queue_build(Queue *queue, PyObject *args) {
    Build build = {queue};
    Py_buffer palette;
    PyObject *batches;
    float *e = build.eye, *f = build.forward;
    if (!PyArg_ParseTuple(args, "O!(fff)(fff)iy*O!", PlanType, &build.plan, e, e + 1, e + 2, f, f + 1,
                          f + 2, &build.order, &palette, &PyTuple_Type, &batches))
        return NULL;
    build.palette = palette.buf, build.palette_rows = palette.len / (12 * sizeof(float));
    build.batches = calloc(Py_SIZE(batches) + 1, sizeof(InstanceBatch));
    bool ok = build.batches || PyErr_NoMemory();
    Py_ssize_t opened = 0;
    while (ok && opened < Py_SIZE(batches)) {
        InstanceBatch *batch = build.batches + opened;
        ok = PyArg_Parse(PyTuple_GetItem(batches, opened), "(iiy*)", &batch->row, &batch->renderable, &batch->view);
        opened += ok;
    }
    queue->draw_count = queue->instance_count = 0;
    ok = ok && add_visible(&build);
    for (Py_ssize_t i = 0; ok && i < opened; i++) {
        InstanceBatch *batch = build.batches + i;
        batch->size = batch->view.len / (BATCH_FLOATS * sizeof(float));
        if (!batch->row || store_holds(queue->store, batch->row))
            ok = add_entries(&build, batch->row, batch->renderable, NULL, i);
    }
    if (!(ok = ok && make_draws(&build))) queue->draw_count = 0;
    while (opened--) PyBuffer_Release(&build.batches[opened].view);
    free(build.batches);
    PyBuffer_Release(&palette);
    return ok ? PyLong_FromSsize_t(queue->draw_count) : NULL;
}

static PyObject *queue_draws(Queue *queue, PyObject *unused) {
    PyObject *list = PyList_New(queue->draw_count);
    for (Py_ssize_t i = 0; list && i < queue->draw_count; i++) {
        const Draw *draw = queue->draws + i;
        PyObject *item = Py_BuildValue("iiiii", draw->item.pass, draw->item.token,
                                       queue->instances[draw->first].row, draw->count, draw->mirrored);
        if (!item || PyList_SetItem(list, i, item) < 0) Py_CLEAR(list);
    }
    return list;
}

static PyObject *queue_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    PyObject *store;
    if (!PyArg_ParseTuple(args, "O!", StoreType, &store)) return NULL;
    Queue *queue = (Queue *)PyType_GenericAlloc(type, 0);
    if (queue) queue->store = (Store *)Py_NewRef(store);
    return (PyObject *)queue;
}

static void queue_dealloc(Queue *queue) {
    free(queue->visible), free(queue->grouped), free(queue->ends), free(queue->entries), free(queue->spare);
    free(queue->instances), free(queue->draws);
    Py_DECREF((PyObject *)queue->store);
    free_object((PyObject *)queue);
}

static PyMethodDef plan_methods[] = {{"set", METHOD(plan_set), METH_VARARGS, NULL}, {NULL}};
static PyMethodDef queue_methods[] = {
    {"cull", METHOD(queue_cull), METH_VARARGS, NULL},
    {"select", METHOD(queue_select), METH_O, NULL},
    {"extent", METHOD(queue_extent), METH_NOARGS, NULL},
    {"build", METHOD(queue_build), METH_VARARGS, NULL},
    {"draws", METHOD(queue_draws), METH_NOARGS, NULL},
    {NULL},
};
static PyType_Slot plan_slots[] = {{Py_tp_dealloc, plan_dealloc}, {Py_tp_methods, plan_methods}, {0}};
static PyType_Slot queue_slots[] = {
    {Py_tp_new, queue_new}, {Py_tp_dealloc, queue_dealloc}, {Py_tp_methods, queue_methods}, {0},
};

PyType_Spec plan_spec = {"footlight.core._native.Plan", sizeof(Plan), 0, Py_TPFLAGS_DEFAULT, plan_slots};
PyType_Spec queue_spec = {"footlight.core._native.Queue", sizeof(Queue), 0, Py_TPFLAGS_DEFAULT, queue_slots};
