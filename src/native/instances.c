/* Merges sorted entries into instanced draws, and writes their per-instance attributes. */
#include "draw.h"

/* Moves an instance to its item's node in the model. */
static void apply_node(const Build *build, const Item *item, Instance *instance) {
    const float *node = node_matrix(build, item, instance->pose);
    for (float *m = instance->matrix; node && m < instance->matrix + 12; m += 4) {
        const float x = m[0], y = m[1], z = m[2];
        for (int j = 0; j < 4; j++) m[j] = x * node[j] + y * node[4 + j] + z * node[8 + j] + (j == 3 ? m[3] : 0);
    }
}

static bool add_expanded(const Build *build, const Item *item, const int32_t *rows, int32_t count) {
    Queue *queue = build->queue;
    const Store *store = queue->store;
    if (!RESERVE(queue->instances, queue->instances.count + count)) return false;
    for (const int32_t *row = rows; row < rows + count; row++) {
        Instance *out = queue->instances.at + queue->instances.count++;
        memcpy(out->matrix, store->basis + *row, sizeof out->matrix);
        for (int i = 0; i < 3; i++) out->matrix[4 * i + 3] = store->offset[*row][i];
        if (item->flags & FOLLOWS_EYE) {
            double place[3];
            world_translation(store, *row, place);
            for (int i = 0; i < 3; i++) out->matrix[4 * i + 3] = place[i] + (build->eye[i] - store->origin[i]);
        }
        memcpy(out->color, store->color[*row], sizeof out->color);
        out->row = *row, out->record = item->record, out->pose = pose_of(store, item, *row), out->frame = 0;
        apply_node(build, item, out);
    }
    return true;
}

static bool add_batch(const Build *build, const Item *item, const InstanceBatch *batch) {
    Queue *queue = build->queue;
    const Py_ssize_t count = batch->view.len / (BATCH_FLOATS * sizeof(float));
    if (!(item->flags & EXPANDED)) return PyErr_Format(PyExc_ValueError, "the renderable is not for batches"), false;
    if (!RESERVE(queue->instances, queue->instances.count + count)) return false;
    float shift[3];
    for (int i = 0; i < 3; i++) shift[i] = batch->origin[i] - queue->store->origin[i];
    const float *in = batch->view.buf;
    for (Py_ssize_t n = 0; n < count; n++, in += BATCH_FLOATS) {
        Instance *out = queue->instances.at + queue->instances.count++;
        memcpy(out, in, offsetof(Instance, row));
        for (int i = 0; i < 3; i++) out->matrix[4 * i + 3] = in[4 * i + 3] + shift[i];
        out->row = batch->row, out->record = item->record, out->pose = item->rest;
        out->frame = fabsf(in[16]) < 1e9f ? (int32_t)in[16] : 0;
        apply_node(build, item, out);
    }
    return true;
}

static bool add_instances(const Build *build, const Entry *entry) {
    Queue *queue = build->queue;
    const Item *item = entry->item;
    if (entry->count == ONE_BATCH) return add_batch(build, item, build->batches + entry->first);
    const Span *span = entry->count == ONE_ROW ? &entry->first : queue->spans.at + entry->first;
    const Span *end = span + (entry->count == ONE_ROW ? 1 : entry->count);
    while (span < end) {
        int32_t count;
        const int32_t *rows = span_rows(queue->store, span++, &count), record = item->record;
        if (span[-1] >= 0) /* Spans that are single rows are a list of rows as they stand. */
            while (span < end && *span >= 0) span++, count++;
        if (item->flags & EXPANDED) {
            if (!add_expanded(build, item, rows, count)) return false;
            continue;
        }
        if (!RESERVE(queue->row_instances, queue->row_instances.count + count)) return false;
        RowInstance *restrict out = queue->row_instances.at + queue->row_instances.count;
        for (int32_t i = 0; i < count; i++) out[i].row = rows[i], out[i].record = record;
        queue->row_instances.count += count;
    }
    return true;
}

static bool same_inputs(const Store *store, const Entry *a, const Entry *b) {
    if (a->count != ONE_ROW || b->count != ONE_ROW || a->item != b->item) return false;
    const Texel *x = inputs_of(store, a->item->input_texels, a->first), *y = inputs_of(store, b->item->input_texels, b->first);
    return x && y && !memcmp(x, y, a->item->input_texels * sizeof(Texel));
}

static inline bool merges(const Store *store, const Entry *a, const Entry *b) {
    const Item *x = a->item, *y = b->item;
    if (a->mirrored != b->mirrored || (x->flags | y->flags) & SINGLE || (x->flags ^ y->flags) & (EXPANDED | ANIMATED)) return false;
    if ((x->flags | y->flags) & SAME_INPUTS) return same_inputs(store, a, b);
    if (x->first_index != y->first_index) return false;
    return x == y || !memcmp(&x->pass, &y->pass, offsetof(Item, token) - offsetof(Item, pass));
}

bool make_draws(const Build *build, const Entry *entries, Py_ssize_t count) {
    Queue *queue = build->queue;
    for (const Entry *entry = entries; entry < entries + count;) {
        const Entry *leader = entry;
        const bool expanded = leader->item->flags & EXPANDED;
        const Py_ssize_t *filled = expanded ? &queue->instances.count : &queue->row_instances.count, first = *filled;
        do {
            if (!add_instances(build, entry)) return false;
        } while (++entry < entries + count && merges(queue->store, leader, entry));
        if (*filled == first) continue;
        if (!RESERVE(queue->draws, queue->draws.count + 1)) return false;
        const int32_t row = expanded ? queue->instances.at[first].row : queue->row_instances.at[first].row;
        const Item *item = leader->item;
        queue->draws.at[queue->draws.count++] = (Draw){
            item->pass, item->vertex_array, item->mode, item->first_index, item->index_count, item->base_vertex, item->token,
            item->flags, item->input_texels, item->revision, (int32_t)first, (int32_t)(*filled - first), leader->mirrored, row,
        };
    }
    return true;
}
