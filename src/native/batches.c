/* Gathering boxes' triangles into few draws, and writing only those that have changed.
 *
 * A piece's vertices stay where they were first put in its batch's buffer, whatever happens to
 * its neighbours. Only the indices are in the order of drawing. Both have some room to grow. */
#include "interface.h"

#define MAX_RANGES 8
#define RANGE_GAP 2048 /* Uploading so many records again costs less than another call. */
#define MAX_PIXEL 1e9f

/* In the order of a mesh's attributes on the GPU. The third texture coordinate is the unit. */
typedef struct {
    float color[4], normal[3], position[3], uv[3], uv_bounds[4];
} BatchVertex;

typedef struct {
    int32_t count, spans[MAX_RANGES][2];
} Ranges;

/* Returns the unit at which a batch has a texture, given one that is unused if need be; or -1. */
static int find_unit(Batch *batch, long long texture, int units, bool alone) {
    int unit = 0;
    if (batch->texture_count > units) batch->texture_count = 0;
    while (unit < batch->texture_count && batch->textures[unit] != texture) unit++;
    if (batch->used && (alone || batch->single) && batch->used != 1u << unit) return -1;
    if (unit == units)
        for (unit = 0; unit < units && batch->used >> unit & 1;) unit++;
    if (unit == units) return -1;
    batch->texture_count += unit == batch->texture_count;
    batch->textures[unit] = texture, batch->used |= 1u << unit, batch->single |= alone;
    return unit;
}

static Batch *open_batch(BoxTree *tree, int32_t area, int32_t entry) {
    if (!reserve(&tree->batches, &tree->batch_capacity, tree->batch_count + 1, sizeof *tree->batches)) return NULL;
    Batch *batch = tree->batches + tree->batch_count++;
    batch->area = area, batch->first_entry = batch->end_entry = entry;
    batch->vertex_room = batch->index_room = batch->used = 0, batch->written = batch->single = false;
    return batch;
}

static bool has_room(const Allocation *allocation, const Piece *piece) {
    return piece->vertices <= allocation->vertex_room && piece->indices <= allocation->index_room &&
           piece->vertices >= allocation->vertex_room / 8;
}

static void fit_allocation(Allocation *allocation, const Piece *piece, int unit, int32_t entry) {
    allocation->moved |= allocation->unit != unit;
    allocation->texture = piece->texture, allocation->unit = unit, allocation->entry = entry;
    if (has_room(allocation, piece)) return;
    /* What has changed its size once will again. */
    const bool again = allocation->vertex_room;
    allocation->vertex_room = piece->vertices + again * (piece->vertices / 4);
    allocation->index_room = piece->indices + again * (piece->indices / 12 * 3);
    allocation->stamp = 0;
}

/* Marks the entries of boxes that have changed. False if any no longer fits its batches as they are. */
static bool keep_batches(BoxTree *tree) {
    for (int32_t number = 1; number < tree->count; number++) {
        Box *box = tree->boxes + number;
        if (!box->projected) continue;
        box->projected = false;
        if (box->drawn != is_drawn(tree, number)) return false;
        if (!box->drawn) continue;
        const Shape *shape = box->drawing->current;
        if (shape->piece_count != box->drawing->piece_count) return false;
        for (int p = 0; p < shape->piece_count; p++) {
            const Allocation *allocation = box->drawing->allocations + p;
            if (allocation->texture != shape->pieces[p].texture || !has_room(allocation, shape->pieces + p)) return false;
            tree->entries[allocation->entry].changed = true;
        }
    }
    return true;
}

static bool make_batches(BoxTree *tree, int units) {
    Batch *batch = NULL;
    int32_t entry = 0;
    tree->batch_count = tree->units = 0;
    if (!reserve(&tree->entries, &tree->entry_capacity, (Py_ssize_t)tree->order_count * MAX_PIECES, sizeof *tree->entries))
        return false;
    for (int32_t i = 0; i < tree->order_count; i++) {
        const int32_t number = tree->order[i];
        Box *box = tree->boxes + number;
        Drawing *drawing = box->drawing;
        box->drawn = is_drawn(tree, number), box->projected = false;
        if (!drawing || !drawing->current) continue;
        drawing->piece_count = drawing->current->piece_count;
        /* Choosing among textures costs at each pixel, so a large box is better off with a draw. */
        const bool large = drawing->current->size[0] * drawing->current->size[1] > tree->projection[1] * tree->projection[2] / 8;
        for (int p = 0; p < drawing->piece_count; p++) {
            const Piece *piece = drawing->current->pieces + p;
            const bool alone = large || piece->texture < 0;
            int unit = batch && batch->area == box->area ? find_unit(batch, piece->texture, units, alone) : -1;
            if (unit < 0 && !(batch = open_batch(tree, box->area, entry))) return false;
            if (unit < 0) unit = find_unit(batch, piece->texture, units, alone);
            /* Its texture has a unit even so, or a blinking box would shift all later batches. */
            if (!box->drawn) continue;
            Allocation *allocation = drawing->allocations + p;
            fit_allocation(allocation, piece, unit, entry);
            batch->vertex_room += allocation->vertex_room, batch->index_room += allocation->index_room;
            tree->entries[entry++] = (BatchEntry){number, p};
            batch->end_entry = entry;
        }
    }
    tree->units = units;
    return true;
}

PyObject *tree_batch(BoxTree *tree, PyObject *args) {
    int units;
    if (!PyArg_ParseTuple(args, "i", &units)) return NULL;
    if (units < 1 || units > MAX_UNITS) return PyErr_Format(PyExc_ValueError, "a batch has 1 to %d units", MAX_UNITS);
    order_boxes(tree);
    if (!(tree->units == units && keep_batches(tree)) && !make_batches(tree, units)) return NULL;
    tree->batched_version = tree->version;
    PyObject *batches = PyList_New(0);
    for (int32_t i = 0; batches && i < tree->batch_count; i++) {
        const Batch batch = tree->batches[i];
        if (batch.first_entry == batch.end_entry) continue;
        PyObject *textures = PyList_New(0);
        for (int unit = 0; unit < batch.texture_count; unit++)
            if (batch.used >> unit & 1 || batch.used & (batch.used - 1)) append_new(&textures, PyLong_FromLongLong(batch.textures[unit]));
        append_new(&batches, Py_BuildValue("iiNLL", i, batch.area, textures, (long long)batch.vertex_room, (long long)batch.index_room));
    }
    return batches;
}

static inline void mark(Ranges *ranges, int32_t first, int32_t end) {
    int32_t *nearest = NULL, least = INT32_MAX;
    for (int i = 0; i < ranges->count; i++) {
        int32_t *span = ranges->spans[i];
        const int32_t gap = first > span[1] ? first - span[1] : span[0] - end;
        if (gap < least) least = gap, nearest = span;
    }
    if (least > RANGE_GAP && ranges->count < MAX_RANGES)
        nearest = ranges->spans[ranges->count++], nearest[0] = first, nearest[1] = end;
    if (first < nearest[0]) nearest[0] = first;
    if (end > nearest[1]) nearest[1] = end;
}

static PyObject *range_list(const Ranges *ranges) {
    PyObject *list = PyList_New(0);
    for (int i = 0; i < ranges->count; i++) append_new(&list, Py_BuildValue("ii", ranges->spans[i][0], ranges->spans[i][1]));
    return list;
}

static inline float pixel(float value) { return smaller(larger(value, -MAX_PIXEL), MAX_PIXEL); }

typedef struct {
    BatchVertex *vertices;
    uint32_t *indices;
    int32_t vertex_capacity, index_capacity;
    float texel[2]; /* Of the atlas. */
    Ranges changed_vertices, changed_indices;
} Buffers;

static void write_entry(const BoxTree *tree, Batch *batch, BatchEntry *entry, Buffers *buffers) {
    Drawing *drawing = tree->boxes[entry->box].drawing;
    Allocation *own = drawing->allocations + entry->piece;
    const Piece piece = drawing->current->pieces[entry->piece];
    if (own->moved) {
        const BoxVertex *in = drawing->current->vertices + piece.first_vertex;
        BatchVertex *out = buffers->vertices + own->vertex_at;
        float m[6];
        memcpy(m, drawing->matrix, sizeof m);
        const float across = piece.texture ? 1 : buffers->texel[0], down = piece.texture ? 1 : buffers->texel[1];
        const float opacity = drawing->opacity, unit = piece.texture < 0 ? 0 : (float)own->unit;
        for (int32_t i = 0; i < piece.vertices; i++, in++)
            out[i] = (BatchVertex){
                {in->color[0], in->color[1], in->color[2], in->color[3] * opacity},
                {0, 0, 1},
                {pixel(m[0] * in->x + m[1] * in->y + m[2]), pixel(m[3] * in->x + m[4] * in->y + m[5]), 0},
                {in->u * across, in->v * down, unit},
                {in->bounds[0], in->bounds[1], in->bounds[2], in->bounds[3]},
            };
        mark(&buffers->changed_vertices, own->vertex_at, own->vertex_at + piece.vertices);
    }
    if (own->reshaped) {
        const uint32_t *in = drawing->current->indices + piece.first_index, first = own->vertex_at;
        const int32_t room = own->index_room;
        uint32_t *out = buffers->indices + own->index_at, differs = 0;
        for (int32_t i = 0; i < piece.indices; i++) differs |= out[i] ^ (in[i] + first), out[i] = in[i] + first;
        for (int32_t i = piece.indices; i < room; i++) differs |= out[i], out[i] = 0;
        batch->indices += piece.indices - own->indices, own->indices = piece.indices;
        if (differs) mark(&buffers->changed_indices, own->index_at, own->index_at + room);
    }
    own->moved = own->reshaped = entry->changed = false;
}

/* Gives a batch's entries their places in buffers that have room. With `fresh`, nothing in those is known. */
static void allocate(BoxTree *tree, Batch *batch, Buffers *buffers, bool fresh) {
    BatchEntry *first = tree->entries + batch->first_entry, *end = tree->entries + batch->end_entry;
    int64_t needed = batch->vertex_end;
    for (const BatchEntry *entry = first; entry < end; entry++) {
        const Allocation *own = tree->boxes[entry->box].drawing->allocations + entry->piece;
        if (!own->stamp || own->stamp != batch->stamp) needed += own->vertex_room;
    }
    if (fresh || needed > buffers->vertex_capacity) batch->stamp = 0, batch->vertex_end = 0;
    if (fresh || batch->index_end > buffers->index_capacity) batch->index_end = buffers->index_capacity;
    const uint64_t stamp = ++tree->stamp;
    int32_t cursor = 0;
    batch->indices = 0;
    for (BatchEntry *entry = first; entry < end; entry++) {
        Allocation *own = tree->boxes[entry->box].drawing->allocations + entry->piece;
        if (!own->stamp || own->stamp != batch->stamp) {
            own->vertex_at = batch->vertex_end, own->moved = own->reshaped = true;
            batch->vertex_end += own->vertex_room;
        }
        own->reshaped |= own->index_at != cursor;
        own->index_at = cursor, own->stamp = stamp, entry->changed = own->moved || own->reshaped;
        cursor += own->index_room, batch->indices += own->indices;
    }
    if (cursor < batch->index_end) {
        memset(buffers->indices + cursor, 0, (batch->index_end - cursor) * sizeof *buffers->indices);
        mark(&buffers->changed_indices, cursor, batch->index_end);
    }
    batch->index_end = cursor, batch->stamp = stamp, batch->written = true;
}

static void write_batch(BoxTree *tree, int number, Buffers *buffers, bool fresh) {
    Batch *batch = number >= 0 && number < tree->batch_count ? tree->batches + number : NULL;
    if (!batch || tree->batched_version != tree->version) {
        PyErr_Format(PyExc_ValueError, "batch %d is out of date", number);
    } else if (batch->vertex_room > buffers->vertex_capacity || batch->index_room > buffers->index_capacity) {
        PyErr_Format(PyExc_ValueError, "the buffers are too small for batch %d", number);
    } else {
        if (fresh || !batch->written || batch->vertex_end > buffers->vertex_capacity) allocate(tree, batch, buffers, fresh);
        for (int32_t i = batch->first_entry; i < batch->end_entry; i++) {
            BatchEntry *entry = tree->entries + i;
            if (!entry->changed) continue;
            if (i + LOOKAHEAD < batch->end_entry) {
                prefetch_boxes(tree->boxes + entry[LOOKAHEAD].box, tree->boxes + entry[LOOKAHEAD / 2].box);
                const BoxVertex *next = tree->boxes[entry[2].box].drawing->current->vertices;
                if (next) PREFETCH(next), PREFETCH(next + 1), PREFETCH(next + 3);
            }
            write_entry(tree, batch, entry, buffers);
        }
    }
}

PyObject *tree_write(BoxTree *tree, PyObject *args) {
    int number, fresh;
    float width, height;
    PyObject *vertex_source, *index_source;
    Py_buffer vertices, indices;
    if (!PyArg_ParseTuple(args, "iOO(ff)p", &number, &vertex_source, &index_source, &width, &height, &fresh)) return NULL;
    const Py_ssize_t vertex_count = get_records(vertex_source, &vertices, sizeof(BatchVertex), true);
    if (vertex_count < 0) return NULL;
    const Py_ssize_t index_count = get_records(index_source, &indices, sizeof(uint32_t), true);
    if (index_count < 0) return PyBuffer_Release(&vertices), NULL;
    Buffers buffers = {vertices.buf, indices.buf, (int32_t)Py_MIN(vertex_count, INT32_MAX),
                       (int32_t)Py_MIN(index_count, INT32_MAX), {1 / width, 1 / height}};
    write_batch(tree, number, &buffers, fresh);
    PyBuffer_Release(&vertices), PyBuffer_Release(&indices);
    if (PyErr_Occurred()) return NULL;
    return Py_BuildValue("NNL", range_list(&buffers.changed_vertices), range_list(&buffers.changed_indices),
                         (long long)tree->batches[number].indices / 3);
}
