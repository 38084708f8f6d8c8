/* Finds where a back-to-front order of whole objects may be wrong, for depth peeling to mend.
 *
 * Two entries are in the right order if they are apart on the screen, if their blends commute, or if
 * a plane parts their boxes and the eye is on the later one's side. A grid over the screen finds the
 * pairs to test. Changes of priority, and entries that cannot be peeled but lie where others must be,
 * divide the list into runs that keep their order. */
#include "draw.h"

#define MAX_GRID 64
#define MAX_TESTS 256 /* An entry with more neighbours is taken to be out of order. */

static const Rect SCREEN = {{-1, -1}, {1, 1}}, NO_RECT = {{1, 1}, {-1, -1}};

static inline bool is_peelable(const Entry *entry) { return entry->item->flags & PEELABLE && entry->count <= ONE_ROW; }
static inline bool is_empty(Rect r) { return !(r.low[0] < r.high[0] && r.low[1] < r.high[1]); }

static inline Rect intersection(Rect a, Rect b) {
    for (int i = 0; i < 2; i++) a.low[i] = larger(a.low[i], b.low[i]), a.high[i] = smaller(a.high[i], b.high[i]);
    return a;
}

static inline Rect joined(Rect a, Rect b) {
    for (int i = 0; i < 2; i++) a.low[i] = smaller(a.low[i], b.low[i]), a.high[i] = larger(a.high[i], b.high[i]);
    return a;
}

static inline bool contains(Rect a, Rect b) {
    return a.low[0] <= b.low[0] && a.low[1] <= b.low[1] && a.high[0] >= b.high[0] && a.high[1] >= b.high[1];
}

static OrientedBox aligned_box(const float *centre, const float *half) {
    return (OrientedBox){{centre[0], centre[1], centre[2]}, {half[0], half[1], half[2]}, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
}

/* Applies the top three rows of a matrix. */
static inline OrientedBox transformed(const float *m, const OrientedBox *box) {
    OrientedBox out;
    for (int i = 0; i < 3; i++) {
        out.centre[i] = dotf(m + 4 * i, box->centre) + m[4 * i + 3], out.half[i] = box->half[i];
        for (int k = 0; k < 3; k++) out.axes[k][i] = dotf(m + 4 * i, box->axes[k]);
    }
    return out;
}

/* Half of a box's length along a direction. */
static inline float reach(const OrientedBox *box, const float *direction) {
    float sum = 0;
    for (int k = 0; k < 3; k++) sum += box->half[k] * fabsf(dotf(box->axes[k], direction));
    return sum;
}

static OrientedBox batch_box(const Build *build, const InstanceBatch *batch, const OrientedBox *own) {
    float low[3] = {UNBOUNDED, UNBOUNDED, UNBOUNDED}, high[3] = {-UNBOUNDED, -UNBOUNDED, -UNBOUNDED}, extent[3], centre[3];
    for (int i = 0; i < 3; i++) extent[i] = reach(own, (float[3]){i == 0, i == 1, i == 2});
    const float *m = batch->view.buf;
    for (Py_ssize_t n = batch->view.len / (BATCH_FLOATS * sizeof(float)); n--; m += BATCH_FLOATS)
        for (int i = 0; i < 3; i++) {
            const float *row = m + 4 * i, middle = dotf(row, own->centre) + row[3];
            const float size = fabsf(row[0]) * extent[0] + fabsf(row[1]) * extent[1] + fabsf(row[2]) * extent[2];
            low[i] = smaller(middle - size, low[i]), high[i] = larger(middle + size, high[i]);
        }
    for (int i = 0; i < 3; i++)
        centre[i] = (low[i] + high[i]) / 2 + (float)(batch->origin[i] - build->eye[i]), extent[i] = (high[i] - low[i]) / 2;
    return aligned_box(centre, extent);
}

/* The box is relative to the eye. */
static OrientedBox box_of(const Build *build, const Entry *entry) {
    const Store *store = build->queue->store;
    const Item *item = entry->item;
    const bool batch = entry->count == ONE_BATCH;
    OrientedBox box = aligned_box(item->box_centre, item->box_half);
    const float *node = node_matrix(build, item, batch ? item->rest : pose_of(store, item, entry->first));
    if (node) box = transformed(node, &box);
    if (batch) return batch_box(build, build->batches + entry->first, &box);
    const Sphere *sphere = store->spheres + entry->first;
    float matrix[12];
    double place[3];
    memcpy(matrix, store->basis + entry->first, sizeof matrix);
    matrix[3] = matrix[7] = matrix[11] = 0;
    const float r = fabsf(sphere->radius);
    const bool boxless = item->flags & DEFORMED || !is_peelable(entry);
    box = boxless ? aligned_box(sphere->centre, (float[3]){r, r, r}) : transformed(matrix, &box);
    world_translation(store, entry->first, place);
    for (int i = 0; i < 3; i++) box.centre[i] += (float)(place[i] - build->eye[i]);
    return box;
}

static Rect rect_of(const Build *build, const OrientedBox *box) {
    float corners[3][8];
    for (int i = 0; i < 3; i++) {
        corners[i][0] = dotf(build->to_screen[i], box->centre) + build->to_screen[i][3];
        for (int k = 0; k < 3; k++) {
            const float step = box->half[k] * dotf(build->to_screen[i], box->axes[k]);
            for (int n = 0; n < 1 << k; n++) corners[i][n + (1 << k)] = corners[i][n] + step, corners[i][n] -= step;
        }
    }
    Rect rect = NO_RECT;
    int behind = 0;
    for (int n = 0; n < 8; n++) {
        const float scale = 1 / larger(corners[2][n], 1e-20f), x = corners[0][n] * scale, y = corners[1][n] * scale;
        rect = joined((Rect){{x, y}, {x, y}}, rect), behind += !(corners[2][n] > 0);
    }
    return behind == 8 ? NO_RECT : behind ? SCREEN : intersection(rect, SCREEN);
}

static Footprint footprint_of(const Build *build, const Entry *entry) {
    if (entry->count == ONE_BATCH && !build->batches[entry->first].view.len) return (Footprint){.rect = NO_RECT};
    if (entry->count != ONE_ROW && !is_peelable(entry)) return (Footprint){.rect = SCREEN};
    Footprint f = {box_of(build, entry), .tested_by = -1};
    const float *centre = f.box.centre, distance = sqrtf(dotf(centre, centre));
    f.rect = rect_of(build, &f.box);
    if (dotf(build->forward, build->forward)) {
        const float depth = dotf(centre, build->forward), size = reach(&f.box, build->forward);
        f.nearest = depth - size, f.farthest = depth + size;
    } else {
        float radius = 0;
        for (int k = 0; k < 3; k++) radius += f.box.half[k] * sqrtf(dotf(f.box.axes[k], f.box.axes[k]));
        const float size = distance > 0 ? reach(&f.box, centre) / distance : radius;
        f.nearest = distance - size, f.farthest = sqrtf(distance * (distance + 2 * size) + radius * radius);
    }
    return f;
}

/* Whether a plane with this normal shows that no part of `first` hides any of `second`. They may touch. */
static bool parted(const Build *build, const OrientedBox *first, const OrientedBox *second, const float *normal) {
    const float a = dotf(first->centre, normal), b = dotf(second->centre, normal), size = reach(first, normal);
    const float length = sqrtf(dotf(normal, normal));
    const float slack = 1e-6f * (length * sqrtf(dotf(first->centre, first->centre)) + size);
    const float gap = fabsf(b - a) - size - reach(second, normal);
    if (!(length > 0 && gap >= -slack)) return false;
    if (fabsf(b - a) <= slack) return true; /* They are flat, and in one plane. */
    const float side = b > a ? 1.0f : -1.0f;
    return dotf(build->forward, build->forward) ? side * dotf(build->forward, normal) <= 0 : side * a + size <= 0;
}

static bool in_order(const Build *build, const OrientedBox *first, const OrientedBox *second) {
    float between[3];
    for (int i = 0; i < 3; i++) between[i] = second->centre[i] - first->centre[i];
    if (parted(build, first, second, between)) return true;
    for (int face = 0; face < 6; face++) {
        const OrientedBox *box = face < 3 ? first : second;
        const float *u = box->axes[(face + 1) % 3], *v = box->axes[(face + 2) % 3];
        const float normal[3] = {u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]};
        if (parted(build, first, second, normal)) return true;
    }
    return false;
}

/* Whether peeling would leave two entries' pixels as they are, wherever they lie. */
static bool order_is_settled(const Entry *a, const Entry *b) {
    const bool passes = a->count == b->count && a->first == b->first && a->item->first_index == b->item->first_index;
    return passes || a->item->flags & b->item->flags & (ADDS | MULTIPLIES) || (a->count == ONE_BATCH && b->count == ONE_BATCH);
}

static inline bool overlaps_itself(const Entry *entry) {
    return entry->count == ONE_ROW && entry->item->layers > 1 && !(entry->item->flags & (ADDS | MULTIPLIES));
}

static inline int cell_of(float place, int side) { return (int)smaller((place + 1) / 2 * side, side - 1.0f); }

/* Grows `region` to cover where an entry may be out of order with those before it, and tells whether it
 * is anywhere. Each cell lists its entries from the last to the first. */
static bool test_entry(const Build *build, const Entry *entries, int32_t index, const int32_t *cells, int side, Rect *region) {
    const Queue *queue = build->queue;
    const Footprint *own = queue->footprints.at + index;
    const Rect rect = own->rect;
    bool found = false;
    int tests = 0;
    for (int y = cell_of(rect.low[1], side); y <= cell_of(rect.high[1], side); y++)
        for (int x = cell_of(rect.low[0], side); x <= cell_of(rect.high[0], side); x++)
            for (const CellLink *link = queue->links.at + cells[y * side + x]; link->nearest < own->farthest;
                 link = queue->links.at + link->next) {
                Footprint *other = queue->footprints.at + link->entry;
                if (other->tested_by == index) continue;
                other->tested_by = index;
                const Rect shared = intersection(rect, other->rect);
                if (is_empty(shared) || other->nearest >= own->farthest) continue;
                if (order_is_settled(entries + link->entry, entries + index)) continue;
                if (++tests > MAX_TESTS) return *region = joined(*region, rect), true;
                if (in_order(build, &other->box, &own->box)) continue;
                *region = joined(*region, shared), found = true;
                if (contains(*region, rect)) return true;
            }
    return found;
}

/* Returns how many of a run's entries reach to the last that is out of order; -1 on failure. */
static Py_ssize_t test_run(const Build *build, const Entry *entries, Py_ssize_t count, Rect *region) {
    Queue *queue = build->queue;
    /* Most runs need no boxes: a lone object, particles alone, or only additive things. */
    bool meshes = false;
    int32_t shared_flags = ADDS | MULTIPLIES;
    for (Py_ssize_t i = 0; i < count; i++) meshes |= entries[i].count == ONE_ROW, shared_flags &= entries[i].item->flags;
    if (!meshes || shared_flags || (count == 1 && !overlaps_itself(entries))) return 0;

    if (!RESERVE(queue->footprints, count) || !RESERVE(queue->links, 1)) return -1;
    float area = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        const Rect r = (queue->footprints.at[i] = footprint_of(build, entries + i)).rect;
        if (!is_empty(r)) area += (r.high[0] - r.low[0]) * (r.high[1] - r.low[1]);
    }
    /* A cell is about as large as the mean entry. */
    const int side = (int)larger(smaller(2 * sqrtf(count / larger(area, 1e-6f)), smaller((float)count, MAX_GRID)), 1);
    int32_t cells[MAX_GRID * MAX_GRID];
    memset(cells, 0, side * side * sizeof *cells);
    queue->links.at[0] = (CellLink){.nearest = INFINITY}, queue->links.count = 1;
    Py_ssize_t end = 0;
    for (int32_t i = 0; i < count; i++) {
        const Footprint *own = queue->footprints.at + i;
        const Rect rect = own->rect;
        if (is_empty(rect) || !is_peelable(entries + i)) continue;
        if (overlaps_itself(entries + i)) *region = joined(*region, rect), end = i + 1;
        else if (test_entry(build, entries, i, cells, side, region)) end = i + 1;
        if (!RESERVE(queue->links, queue->links.count + side * side)) return -1;
        for (int y = cell_of(rect.low[1], side); y <= cell_of(rect.high[1], side); y++)
            for (int x = cell_of(rect.low[0], side); x <= cell_of(rect.high[0], side); x++) {
                int32_t *cell = cells + y * side + x;
                queue->links.at[queue->links.count] = (CellLink){i, *cell, smaller(own->nearest, queue->links.at[*cell].nearest)};
                *cell = (int32_t)queue->links.count++;
            }
    }
    return end;
}

/* Appends the draws of those entries of a kind that touch the region. Returns their most layers, or -1. */
static int32_t add_touching(const Build *build, const Entry *entries, Py_ssize_t count, int32_t kind, Rect region) {
    Queue *queue = build->queue;
    int32_t layers = 0;
    if (!RESERVE(queue->touching, count)) return -1;
    queue->touching.count = 0;
    for (Py_ssize_t i = 0; i < count; i++)
        if (entries[i].count == kind && is_peelable(entries + i) &&
            (entries[i].item->flags & STRAYS || !is_empty(intersection(queue->footprints.at[i].rect, region)))) {
            queue->touching.at[queue->touching.count++] = entries[i];
            layers = (int32_t)smaller((float)layers + larger((float)entries[i].item->layers, 1), 1e6f);
        }
    return make_draws(build, queue->touching.at, queue->touching.count) ? layers : -1;
}

/* Appends the draws of entries that need peeling, and then again those of them that its passes draw. */
static bool add_overlap(const Build *build, const Entry *entries, Py_ssize_t count, Rect region) {
    Queue *queue = build->queue;
    Overlap overlap = {.first = (int32_t)queue->draws.count};
    for (int i = 0; i < 2; i++) {
        const float scale = build->size[i] / 2.0f;
        overlap.region[i] = (int32_t)floorf((region.low[i] + 1) * scale);
        overlap.region[2 + i] = (int32_t)ceilf((region.high[i] + 1) * scale);
        /* Whatever reaches those whole pixels must be drawn with the layers. */
        region.low[i] -= 2 / scale, region.high[i] += 2 / scale;
    }
    if (!make_draws(build, entries, count) || !RESERVE(queue->overlaps, queue->overlaps.count + 1)) return false;
    overlap.meshes = (int32_t)queue->draws.count;
    if ((overlap.layers = add_touching(build, entries, count, ONE_ROW, region)) < 0) return false;
    overlap.batches = (int32_t)queue->draws.count;
    if (add_touching(build, entries, count, ONE_BATCH, region) < 0) return false;
    overlap.end = (int32_t)queue->draws.count;
    queue->overlaps.at[queue->overlaps.count++] = overlap;
    return true;
}

static bool is_obstructed(const Queue *queue, const Entry *entries, Py_ssize_t count, Rect region) {
    for (Py_ssize_t i = 0; i < count; i++)
        if (!is_peelable(entries + i) && !is_empty(intersection(queue->footprints.at[i].rect, region))) return true;
    return false;
}

bool make_ordered_draws(const Build *build, const Entry *entries, Py_ssize_t count) {
    Py_ssize_t drawn = 0, obstructed_until = 0;
    for (Py_ssize_t first = 0, end; first < count; first = end) {
        end = first + 1;
        if (!is_peelable(entries + first)) continue;
        while (end < count && !((entries[end].key ^ entries[first].key) & PRIORITY) &&
               (first >= obstructed_until || is_peelable(entries + end)))
            end++;
        Rect region = NO_RECT;
        const Py_ssize_t length = test_run(build, entries + first, end - first, &region);
        if (length < 0) return false;
        if (!length) continue;
        if (is_obstructed(build->queue, entries + first, length, region)) {
            obstructed_until = end, end = first; /* Try again, in shorter runs. */
            continue;
        }
        if (!make_draws(build, entries + drawn, first - drawn) || !add_overlap(build, entries + first, length, region)) return false;
        drawn = first + length;
    }
    return make_draws(build, entries + drawn, count - drawn);
}

PyObject *queue_overlaps(Queue *queue, PyObject *unused) {
    PyObject *list = PyList_New(queue->overlaps.count);
    for (Py_ssize_t i = 0; list && i < queue->overlaps.count; i++) {
        const Overlap *o = queue->overlaps.at + i;
        const int32_t *r = o->region;
        PyObject *item = Py_BuildValue("(iiii)iiiii", r[0], r[1], r[2], r[3], o->first, o->meshes, o->batches, o->end, o->layers);
        if (!item || PyList_SetItem(list, i, item) < 0) Py_CLEAR(list);
    }
    return list;
}
