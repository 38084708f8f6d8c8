/* Plan: the items of each renderable. Queue: sorts the items in view, for instances.c to merge.
 *
 * Sort keys, most significant bit first. The sort is stable and entries come in the order
 * (object, pass), which therefore settles ties in depth.
 *
 *   unsorted    priority:8  0  pass number:5  program:10  pass:18  geometry:21  mirrored:1
 *   near first  priority:8  0  pass number:5  ...                           depth:32
 *   sorted      priority:8  1  ...                                         ~depth:32
 */
#include "draw.h"

#define SORTED_BIT 0x0080000000000000u
#define PASS_NUMBER 0x007C000000000000u
#define GEOMETRY 0x00000000003FFFFEu

enum { BY_STATE, NEAR_FIRST, FAR_FIRST, UNORDERED };

static void plan_dealloc(Plan *plan) {
    free(plan->items), free(plan->renderables);
    free_object((PyObject *)plan);
}

/* Makes room at the end of `items`, and drops those that have been replaced. */
static bool compact(Plan *plan, Py_ssize_t more) {
    Py_ssize_t live = more;
    for (Py_ssize_t i = 0; i < plan->capacity; i++) live += plan->renderables[i].count;
    const Py_ssize_t room = live + live / 2 + plan->capacity / 16 + 1;
    Item *items = malloc(room * sizeof *items), *end = items;
    if (!items) return PyErr_NoMemory(), false;
    for (ItemList *list = plan->renderables; list < plan->renderables + plan->capacity; end += list++->count)
        list->items = list->count ? memcpy(end, list->items, list->count * sizeof *items) : end;
    free(plan->items);
    plan->items = items, plan->used = end - items, plan->room = room;
    return true;
}

static PyObject *plan_set(Plan *plan, PyObject *args) {
    int renderable;
    const char *bytes;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(args, "iy#", &renderable, &bytes, &size)) return NULL;
    if (renderable <= 0 || size % sizeof(Item)) return PyErr_Format(PyExc_ValueError, "bad renderable or items");
    if (!reserve(&plan->renderables, &plan->capacity, renderable + (Py_ssize_t)1, sizeof(ItemList))) return NULL;
    const Py_ssize_t count = size / sizeof(Item);
    if (plan->used + count >= plan->room && !compact(plan, count)) return NULL;
    Item *items = memcpy(plan->items + plan->used, bytes, size);
    ItemList list = {items, (int32_t)count};
    plan->used += count;
    for (const Item *item = items; item < items + list.count; item++) {
        list.row_keys |= item->flags & (SORTED | SINGLE | SAME_INPUTS) || item->farthest > 0;
        list.nodes |= item->node >= 0, list.levels |= item->most_error > 0;
    }
    plan->renderables[renderable] = list;
    Py_RETURN_NONE;
}

/* Maps a float to an integer with the same sort order. */
static uint32_t sortable_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 31 ? ~bits : bits | 1u << 31;
}

static bool mirrors(const float *m) {
    return m[0] * (m[5] * m[10] - m[6] * m[9]) - m[1] * (m[4] * m[10] - m[6] * m[8]) +
               m[2] * (m[4] * m[9] - m[5] * m[8]) < 0;
}

static float depth_of(const Build *build, int32_t row, const float *centre) {
    const Texel *basis = build->queue->store->basis[row].rows;
    double place[3];
    float offset[3];
    world_translation(build->queue->store, row, place);
    for (int i = 0; i < 3; i++) offset[i] = (float)(place[i] - build->eye[i]) + dotf(basis[i], centre);
    return dotf(build->forward, build->forward) ? dotf(offset, build->forward) : sqrtf(dotf(offset, offset));
}

/* The error, in the model's units, that goes unseen even at the nearest point of a row's bounds. */
static inline float tolerance_of(const Build *build, int32_t row) {
    const Store *store = build->queue->store;
    float offset[3];
    for (int i = 0; i < 3; i++)
        offset[i] = store->offset[row][i] + store->spheres[row].centre[i] - (float)(build->eye[i] - store->origin[i]);
    float distance = larger(sqrtf(dotf(offset, offset)) - fabsf(store->spheres[row].radius), 0);
    return smaller((build->tolerance[0] + build->tolerance[1] * distance) / store->max_scale[row], UNBOUNDED);
}

static inline bool is_level(const Item *item, float tolerance) {
    return !(item->most_error > 0) || (item->least_error <= tolerance && tolerance < item->most_error);
}

/* FNV-1a, so that rows with equal inputs sort together. */
static uint32_t hash_inputs(const Store *store, const Item *item, int32_t row) {
    const uint8_t *bytes = (const uint8_t *)inputs_of(store, item->input_texels, row);
    uint32_t hash = 2166136261u;
    for (size_t i = 0; bytes && i < item->input_texels * sizeof(Texel); i++) hash = (hash ^ bytes[i]) * 16777619u;
    return hash;
}

static inline const ItemList *items_of(const Build *build, int32_t renderable) {
    static const ItemList NONE;
    return renderable > 0 && renderable < build->plan->capacity ? build->plan->renderables + renderable : &NONE;
}

/* Adds an entry. `row` stands for all of its rows, or is the entity of its batch. */
static inline bool add_entry(const Build *build, const Item *item, int32_t row, int32_t first, int32_t count) {
    Queue *queue = build->queue;
    const Store *store = queue->store;
    if (!RESERVE(queue->entries, queue->entries.count + 1)) return false;
    bool mirrored = count != ONE_BATCH && store->flags[row] & MIRRORED;
    if (item->node >= 0) {
        const float *node = node_matrix(build, item, count == ONE_BATCH ? item->rest : pose_of(store, item, row));
        mirrored ^= node && mirrors(node);
    }
    uint64_t key = item->key | mirrored;
    if (item->flags & SAME_INPUTS) key ^= hash_inputs(store, item, row) & GEOMETRY;
    if (build->order != BY_STATE || item->flags & SORTED || item->farthest > 0) {
        const float *given = count == ONE_BATCH ? build->batches[first].depth : NULL;
        float depth = given ? *given : depth_of(build, row, item->centre);
        if (item->farthest > 0 && !(fabsf(depth) >= item->nearest && fabsf(depth) < item->farthest)) return true;
        if (item->flags & SORTED || build->order == FAR_FIRST)
            key = (key & PRIORITY) | SORTED_BIT | (uint32_t)~sortable_bits(depth);
        else if (build->order == NEAR_FIRST) key = (key & (PRIORITY | PASS_NUMBER)) | sortable_bits(depth);
        else if (build->order == UNORDERED) key &= PRIORITY;
    }
    queue->entries.at[queue->entries.count++] = (Entry){key, item, first, count, mirrored};
    return true;
}

/* Adds the entries of one row, or of an instance batch, which has the finest level of detail. */
static bool add_one(const Build *build, const ItemList *list, int32_t row, int32_t which, int32_t kind) {
    const float tolerance = list->levels && kind == ONE_ROW ? tolerance_of(build, row) : 0;
    for (const Item *item = list->items; item < list->items + list->count; item++)
        if (is_level(item, tolerance) && !add_entry(build, item, row, which, kind)) return false;
    return true;
}

static inline int32_t first_row(const Store *store, Span span) { return span < 0 ? store->grouped[~span] : span; }

/* Adds an entry for each level of detail that some rows of a bucket have, with those rows. */
static bool add_levels(const Build *build, const ItemList *list, int32_t first, int32_t end) {
    Queue *queue = build->queue;
    const Py_ssize_t all = queue->spans.count;
    Py_ssize_t count = 0;
    float least = UNBOUNDED, most = 0;
    for (int32_t i = first, size; i < end; i++) {
        const Span span = queue->spans.at[i];
        const int32_t *rows = span_rows(queue->store, &span, &size);
        if (!RESERVE(queue->spans, all + count + size) || !RESERVE(queue->tolerances, count + size)) return false;
        for (int32_t j = 0; j < size; j++, count++) {
            const float tolerance = queue->tolerances.at[count] = tolerance_of(build, rows[j]);
            queue->spans.at[all + count] = rows[j];
            least = smaller(tolerance, least), most = larger(tolerance, most);
        }
    }
    queue->spans.count += count;
    for (const Item *item = list->items; count && item < list->items + list->count; item++) {
        Py_ssize_t from = all, to = all + count;
        if (!is_level(item, least) || !is_level(item, most)) {
            if (item->least_error > most || item->most_error <= least) continue;
            from = to = queue->spans.count;
            if (!RESERVE(queue->spans, from + count + 1)) return false;
            Span *spans = queue->spans.at;
            for (Py_ssize_t i = 0; i < count; i++) spans[to] = spans[all + i], to += is_level(item, queue->tolerances.at[i]);
            queue->spans.count = to;
        }
        if (to > from && !add_entry(build, item, queue->spans.at[from], from, to - from)) return false;
    }
    return true;
}

/* Sorts the spans in view into `spans` by bucket, keeping their order. Bucket n then ends at `ends[n]`. */
static bool group_visible(Queue *queue) {
    const Store *store = queue->store;
    const Py_ssize_t count = queue->visible.count, bucket_count = BUCKETS * (store->renderable_capacity + 1);
    if (!RESERVE(queue->spans, 2 * count) || !RESERVE(queue->ends, bucket_count)) return false;
    const Span *visible = queue->visible.at;
    int32_t *spans = queue->spans.at, *buckets = spans + count, *ends = queue->ends.at;
    memset(ends, 0, bucket_count * sizeof *ends);
    for (Py_ssize_t i = 0; i < count; i++) buckets[i] = store->bucket[first_row(store, visible[i])];
    /* Neighbours are mostly of one bucket, and counting them one by one would wait for each store. */
    for (Py_ssize_t i = 0, next; i < count; ends[buckets[i]] += next - i, i = next)
        for (next = i + 1; next < count && buckets[next] == buckets[i];) next++;
    for (int32_t bucket = 0, start = 0; bucket < bucket_count; bucket++) {
        const int32_t size = ends[bucket];
        ends[bucket] = start, start += size;
    }
    for (Py_ssize_t i = 0; i < count;) {
        int32_t bucket = buckets[i], at = ends[bucket];
        do spans[at++] = visible[i++];
        while (i < count && buckets[i] == bucket);
        ends[bucket] = at;
    }
    queue->ends.count = bucket_count;
    return true;
}

static bool mark_singles(Queue *queue, int32_t first, int32_t end) {
    if (!queue->singles.count) {
        if (!RESERVE(queue->singles, queue->store->capacity / 64)) return false;
        memset(queue->singles.at, 0, (queue->singles.count = queue->store->capacity / 64) * sizeof(uint64_t));
    }
    for (int32_t i = first, size; i < end; i++) {
        const int32_t *rows = span_rows(queue->store, queue->spans.at + i, &size);
        while (size--) queue->singles.at[rows[size] / 64] |= (uint64_t)1 << rows[size] % 64;
    }
    return true;
}

/* Most buckets need only one entry an item, however many rows they have. The others go row by row. */
static bool add_visible(const Build *build) {
    Queue *queue = build->queue;
    const Store *store = queue->store;
    if (!queue->visible.count || !build->plan->capacity) return true;
    if (!queue->ends.count && !group_visible(queue)) return false;
    queue->spans.count = queue->visible.count, queue->singles.count = 0;
    bool ok = true;
    for (int32_t bucket = BUCKETS; ok && bucket < queue->ends.count; bucket++) {
        const int32_t first = queue->ends.at[bucket - 1], end = queue->ends.at[bucket];
        if (first == end) continue;
        const ItemList *list = items_of(build, bucket / BUCKETS);
        if (!list->count) continue;
        if (build->order != BY_STATE || list->row_keys || (list->nodes && bucket & BUCKET_POSED))
            ok = mark_singles(queue, first, end);
        else if (list->levels) ok = add_levels(build, list, first, end);
        else
            for (const Item *item = list->items; ok && item < list->items + list->count; item++)
                ok = add_entry(build, item, first_row(store, queue->spans.at[first]), first, end - first);
    }
    for (int32_t word = 0; word < queue->singles.count; word++) {
        uint64_t bits = queue->singles.at[word];
        for (int32_t row = word * 64; ok && bits; row++, bits >>= 1)
            if (bits & 1) ok = add_one(build, items_of(build, store->bucket[row] / BUCKETS), row, row, ONE_ROW);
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

static bool read_screen(Build *build, PyObject *screen) {
    PyObject *source;
    if (!PyArg_Parse(screen, "(O(ii))", &source, build->size, build->size + 1)) return false;
    Py_buffer view;
    double m[4][4];
    const Py_ssize_t count = get_records(source, &view, sizeof m, false);
    if (count < 0) return false;
    if (count) memcpy(m, view.buf, sizeof m);
    PyBuffer_Release(&view);
    if (!count || build->size[0] < 1 || build->size[1] < 1) return PyErr_Format(PyExc_ValueError, "bad screen"), false;
    for (int i = 0; i < 3; i++) {
        const double *row = m[i < 2 ? i : 3], *eye = build->eye;
        for (int j = 0; j < 3; j++) build->to_screen[i][j] = (float)row[j];
        build->to_screen[i][3] = (float)(row[0] * eye[0] + row[1] * eye[1] + row[2] * eye[2] + row[3]);
    }
    return true;
}

/* Returns how many runs follow a batch's four values, as bytes. */
static Py_ssize_t runs_of(PyObject *batch, const InstanceRun **runs) {
    PyObject *bytes = PyTuple_Check(batch) && Py_SIZE(batch) == 5 ? PyTuple_GetItem(batch, 4) : NULL;
    if (!bytes || !PyBytes_Check(bytes)) return 0;
    *runs = (const InstanceRun *)PyBytes_AsString(bytes);
    return PyBytes_Size(bytes) / sizeof **runs;
}

/* Appends a batch, and one for each of its runs. */
static bool open_batch(Build *build, PyObject *given, Py_ssize_t *opened) {
    InstanceBatch *batch = build->batches + *opened;
    double *o = batch->origin;
    PyObject *bytes = NULL;
    if (!PyTuple_Check(given)) return PyErr_Format(PyExc_TypeError, "a batch is a tuple"), false;
    if (!PyArg_ParseTuple(given, "ii(ddd)y*|S", &batch->row, &batch->renderable, o, o + 1, o + 2, &batch->view, &bytes))
        return false;
    batch->divided = bytes != NULL, ++*opened;
    const Py_ssize_t size = BATCH_FLOATS * sizeof(float);
    const InstanceRun *run;
    for (Py_ssize_t left = runs_of(given, &run); left--; run++) {
        if (run->first < 0 || run->count < 0 || run->count > batch->view.len / size - run->first)
            return PyErr_Format(PyExc_ValueError, "a run lies outside its batch"), false;
        const Py_buffer part = {.buf = (char *)batch->view.buf + run->first * size, .len = run->count * size};
        build->batches[(*opened)++] = (InstanceBatch){run->row, run->renderable, {o[0], o[1], o[2]}, part, false, &run->depth};
    }
    return true;
}

static PyObject *queue_build(Queue *queue, PyObject *args) {
    Build build = {queue};
    Py_buffer palette;
    PyObject *given[3], *batches, *screen = NULL;
    double forward[3], tolerance[2];
    if (!PyArg_ParseTuple(args, "O!OOOiy*O!|O", PlanType, &build.plan, given, given + 1, given + 2, &build.order, &palette,
                          &PyTuple_Type, &batches, &screen))
        return NULL;
    if (!read_numbers(given[0], build.eye, 3, "eye") || !read_numbers(given[1], forward, 3, "forward") ||
        !read_numbers(given[2], tolerance, 2, "tolerance"))
        return PyBuffer_Release(&palette), NULL;
    for (int i = 0; i < 3; i++) build.forward[i] = (float)forward[i];
    for (int i = 0; i < 2; i++) build.tolerance[i] = (float)tolerance[i];
    if (screen == Py_None) screen = NULL;
    build.palette = palette.buf, build.palette_rows = palette.len / (12 * sizeof(float));
    Py_ssize_t room = 1;
    const InstanceRun *runs;
    for (Py_ssize_t i = 0; i < Py_SIZE(batches); i++) room += 1 + runs_of(PyTuple_GetItem(batches, i), &runs);
    build.batches = calloc(room, sizeof(InstanceBatch));
    bool ok = build.batches || PyErr_NoMemory();
    ok = ok && (!screen || read_screen(&build, screen));
    Py_ssize_t opened = 0;
    for (Py_ssize_t i = 0; ok && i < Py_SIZE(batches); i++) ok = open_batch(&build, PyTuple_GetItem(batches, i), &opened);
    queue->entries.count = queue->draws.count = queue->instances.count = queue->row_instances.count = 0;
    queue->overlaps.count = 0;
    ok = ok && add_visible(&build);
    for (Py_ssize_t i = 0; ok && i < opened; i++) {
        const InstanceBatch *batch = build.batches + i;
        if (!batch->divided && (!batch->row || store_holds(queue->store, batch->row)))
            ok = add_one(&build, items_of(&build, batch->renderable), batch->row, i, ONE_BATCH);
    }
    const Py_ssize_t count = queue->entries.count;
    if ((ok = ok && RESERVE(queue->spare, count))) {
        const Entry *sorted = sort_entries(queue->entries.at, queue->spare.at, count);
        ok = screen ? make_ordered_draws(&build, sorted, count) : make_draws(&build, sorted, count);
    }
    if (!ok) queue->draws.count = queue->overlaps.count = 0;
    while (opened--) PyBuffer_Release(&build.batches[opened].view);
    free(build.batches);
    PyBuffer_Release(&palette);
    return ok ? PyLong_FromSsize_t(queue->draws.count) : NULL;
}

static PyObject *queue_draws(Queue *queue, PyObject *unused) {
    PyObject *list = PyList_New(queue->draws.count);
    for (Py_ssize_t i = 0; list && i < queue->draws.count; i++) {
        const Draw *draw = queue->draws.at + i;
        PyObject *item = Py_BuildValue("iii", draw->token, draw->row, draw->mirrored);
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
    free(queue->visible.at), free(queue->spans.at), free(queue->ends.at), free(queue->singles.at);
    free(queue->tolerances.at), free(queue->entries.at), free(queue->spare.at);
    free(queue->row_instances.at), free(queue->instances.at), free(queue->draws.at);
    free(queue->touching.at), free(queue->footprints.at), free(queue->links.at), free(queue->overlaps.at);
    Py_DECREF((PyObject *)queue->store);
    free_object((PyObject *)queue);
}

static PyMethodDef plan_methods[] = {{"set", METHOD(plan_set), METH_VARARGS, NULL}, {NULL}};
static PyMethodDef queue_methods[] = {
    {"cull", METHOD(queue_cull), METH_VARARGS, NULL},
    {"select", METHOD(queue_select), METH_O, NULL},
    {"rows", METHOD(queue_rows), METH_NOARGS, NULL},
    {"extent", METHOD(queue_extent), METH_NOARGS, NULL},
    {"occupied", METHOD(queue_occupied), METH_VARARGS, NULL},
    {"last_change", METHOD(queue_last_change), METH_NOARGS, NULL},
    {"digest", METHOD(queue_digest), METH_O, NULL},
    {"build", METHOD(queue_build), METH_VARARGS, NULL},
    {"draws", METHOD(queue_draws), METH_NOARGS, NULL},
    {"overlaps", METHOD(queue_overlaps), METH_NOARGS, NULL},
    {NULL},
};
static PyType_Slot plan_slots[] = {{Py_tp_dealloc, plan_dealloc}, {Py_tp_methods, plan_methods}, {0}};
static PyType_Slot queue_slots[] = {
    {Py_tp_new, queue_new}, {Py_tp_dealloc, queue_dealloc}, {Py_tp_methods, queue_methods}, {0},
};

PyType_Spec plan_spec = {"footlight.core._native.Plan", sizeof(Plan), 0, Py_TPFLAGS_DEFAULT, plan_slots};
PyType_Spec queue_spec = {"footlight.core._native.Queue", sizeof(Queue), 0, Py_TPFLAGS_DEFAULT, queue_slots};
