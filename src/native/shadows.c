/* What shadow mapping asks of a queue: which cascades have receivers, and whether casters changed. */
#include "draw.h"

/* Past these sizes, whole blocks of rows are looked at in place of each row. */
#define MAX_EXACT_ROWS (16 * BLOCK)
#define MAX_HASHED_INSTANCES 2048

typedef struct {
    float near, far;
} Range;

typedef struct {
    float eye[3], forward[3];
    float origins[4][3], rays[4][3]; /* The frustum's edges, from the eye; a ray is one unit of depth long. */
    float secant;                    /* The longest ray's length. */
    bool parallel;
    const Range *slices;
    Py_ssize_t count;
    char *occupied;
    Range marked; /* A range that touches no slice but those already marked. */
} Slicing;

static inline bool is_marked(const Slicing *s, Range range) { return range.near >= s->marked.near && range.far <= s->marked.far; }

static void mark(Slicing *s, Range range) {
    if (!(range.near <= range.far) || is_marked(s, range)) return;
    Py_ssize_t first = 0, end;
    for (Py_ssize_t last = s->count; first < last;) {
        const Py_ssize_t middle = (first + last) / 2;
        if (s->slices[middle].far < range.near) first = middle + 1;
        else last = middle;
    }
    for (end = first; end < s->count && (s->slices[end].near <= range.far || s->occupied[end]); end++) s->occupied[end] = true;
    while (first && s->occupied[first - 1]) first--;
    s->marked = (Range){first ? s->slices[first - 1].far : -UNBOUNDED, end < s->count ? s->slices[end].near : UNBOUNDED};
}

static inline Range sphere_range(const Slicing *s, const float *centre, float radius) {
    const float distance = s->parallel ? dotf(centre, s->forward) : sqrtf(dotf(centre, centre));
    return (Range){distance - radius, distance + radius};
}

/* Narrows `depths` to those at which start + slope * depth <= limit. */
static inline void clip(Range *depths, float start, float slope, float limit) {
    if (slope > 0) depths->far = smaller((limit - start) / slope, depths->far);
    else if (slope < 0) depths->near = larger((limit - start) / slope, depths->near);
    else if (start > limit) depths->far = -UNBOUNDED;
}

/* Marks the distances of the part of a box that is in the frustum. A wide floor's sphere would span them all. */
static void mark_box(Slicing *s, const float *centre, const float halves[3][3], Range sphere) {
    Range depths = {0, UNBOUNDED};
    float gap = 0;
    for (int side = 0; side < 4; side++) {
        const float *axis = side < 3 ? halves[side] : s->forward, *a = halves[(side + 1) % 3], *b = halves[(side + 2) % 3];
        const float across[3] = {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
        if (side < 3 && dotf(across, across) > 0) axis = across;
        const float length = sqrtf(dotf(axis, axis));
        if (!(length > 0 && length < UNBOUNDED)) continue;
        const float n[3] = {axis[0] / length, axis[1] / length, axis[2] / length}, middle = dotf(n, centre);
        const float half = fabsf(dotf(n, halves[0])) + fabsf(dotf(n, halves[1])) + fabsf(dotf(n, halves[2])) +
                           (sphere.far - sphere.near) * 1e-6f;
        Range origins = {UNBOUNDED, -UNBOUNDED}, rays = origins;
        for (int i = 0; i < 4; i++) {
            const float origin = dotf(n, s->origins[i]), ray = dotf(n, s->rays[i]);
            origins = (Range){smaller(origin, origins.near), larger(origin, origins.far)};
            rays = (Range){smaller(ray, rays.near), larger(ray, rays.far)};
        }
        clip(&depths, origins.near, rays.near, middle + half);
        clip(&depths, -origins.far, -rays.far, half - middle);
        if (!s->parallel) gap = larger(fabsf(middle) - half, gap);
    }
    if (depths.near <= depths.far)
        mark(s, (Range){larger(larger(depths.near, gap), sphere.near), smaller(depths.far * s->secant, sphere.far)});
}

static inline bool in_layers(const Store *store, int32_t row, uint64_t layers) {
    return store->renderables[store->bucket[row] / BUCKETS].layer & layers;
}

static inline void mark_row(Slicing *s, const Store *store, int32_t row) {
    const Sphere *sphere = store->spheres + row;
    float centre[3], halves[3][3];
    for (int i = 0; i < 3; i++) centre[i] = store->offset[row][i] + sphere->centre[i] - s->eye[i];
    const Range range = sphere_range(s, centre, sphere->radius);
    if (is_marked(s, range) || !(sphere->radius >= 0 && sphere->radius < UNBOUNDED / 1e6)) return;
    const float *extent = store->renderables[store->bucket[row] / BUCKETS].extent;
    for (int i = 0; i < 3; i++)
        for (int axis = 0; axis < 3; axis++) halves[axis][i] = store->basis[row].rows[i][axis] * extent[axis];
    mark_box(s, centre, halves, range);
}

static void mark_block(Slicing *s, const Bounds *bounds) {
    float centre[3], halves[3][3] = {{0}};
    for (int i = 0; i < 3; i++) centre[i] = bounds->centre[i] - s->eye[i], halves[i][i] = bounds->extent[i];
    const Range range = sphere_range(s, centre, sqrtf(dotf(bounds->extent, bounds->extent)));
    if (!is_marked(s, range)) mark_box(s, centre, halves, range);
}

/* Sets the frustum's edges from its view matrix and projection. */
static void set_frustum(Slicing *s, const double *view, const double *projection, const double *origin) {
    const double *p = projection;
    s->parallel = p[14] == 0, s->secant = 1;
    for (int i = 0; i < 3; i++) {
        s->eye[i] = -(view[i] * view[3] + view[4 + i] * view[7] + view[8 + i] * view[11]) - origin[i];
        s->forward[i] = -view[8 + i];
    }
    for (int corner = 0; corner < 4; corner++) {
        const double x = corner & 1 ? 1 : -1, y = corner & 2 ? 1 : -1;
        for (int i = 0; i < 3; i++) {
            const double right = view[i] / p[0], up = view[4 + i] / p[5];
            s->origins[corner][i] = (x * p[15] - p[3]) * right + (y * p[15] - p[7]) * up;
            s->rays[corner][i] = s->forward[i] + (p[2] - x * p[14]) * right + (p[6] - y * p[14]) * up;
        }
        if (!s->parallel) s->secant = larger(sqrtf(dotf(s->rays[corner], s->rays[corner])), s->secant);
    }
}

static bool read_matrix(PyObject *source, double out[16]) {
    Py_buffer view;
    const Py_ssize_t count = get_records(source, &view, 16 * sizeof(double), false);
    if (count < 0) return false;
    if (count) memcpy(out, view.buf, 16 * sizeof(double));
    PyBuffer_Release(&view);
    return count || PyErr_Format(PyExc_ValueError, "a matrix has 16 numbers");
}

PyObject *queue_occupied(Queue *queue, PyObject *args) {
    PyObject *view_source, *projection_source, *slices;
    unsigned long long layers;
    double view[16], projection[16];
    if (!PyArg_ParseTuple(args, "OOSK", &view_source, &projection_source, &slices, &layers) ||
        !read_matrix(view_source, view) || !read_matrix(projection_source, projection))
        return NULL;
    const Store *store = queue->store;
    Slicing s = {.slices = (Range *)PyBytes_AsString(slices), .count = PyBytes_Size(slices) / sizeof(Range), .marked = {1, 0}};
    if (!(s.occupied = calloc(s.count + 1, 1))) return PyErr_NoMemory();
    set_frustum(&s, view, projection, store->origin);
    int32_t block = -1, count;
    for (const Span *span = queue->visible.at; span < queue->visible.at + queue->visible.count; span++) {
        const int32_t *rows = span_rows(store, span, &count);
        if (store->bucket[*rows] < BUCKETS || !in_layers(store, *rows, layers)) continue;
        const int32_t own = *rows / BLOCK;
        if (store->rows <= MAX_EXACT_ROWS || !store->blocks[own].full)
            while (count--) mark_row(&s, store, rows[count]);
        else if (own != block) mark_block(&s, &store->blocks[block = own].bounds);
    }
    PyObject *occupied = PyBytes_FromStringAndSize(s.occupied, s.count);
    free(s.occupied);
    return occupied;
}

static inline uint64_t hash_word(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15u;
    return hash ^ hash >> 32;
}

/* `size` is a multiple of 8. */
static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (uint64_t word, at = 0; at < size; at += sizeof word) {
        memcpy(&word, (const char *)bytes + at, sizeof word);
        hash = hash_word(hash, word);
    }
    return hash;
}

/* The last version in which any row's transform, colour or inputs changed. */
static uint64_t last_change(const Store *store) {
    uint64_t last = 0;
    for (int column = 0; column < GPU_COLUMNS; column++) {
        const Py_ssize_t records = column == INPUTS ? store->input_capacity : store->rows;
        for (Py_ssize_t block = 0; block * BLOCK < records; block++)
            if (store->changed[column][block] > last) last = store->changed[column][block];
    }
    return last;
}

PyObject *queue_last_change(Queue *queue, PyObject *unused) { return PyLong_FromUnsignedLongLong(last_change(queue->store)); }

static uint64_t hash_row(uint64_t hash, const Store *store, const Draw *draw, int32_t row) {
    const Texel *inputs = inputs_of(store, draw->input_texels, row);
    hash = hash_bytes(hash, store->offset + row, sizeof(Texel));
    hash = hash_bytes(hash, store->basis + row, sizeof(Basis));
    if (!(draw->flags & CUT_OUT)) return hash;
    hash = hash_bytes(hash, store->color + row, sizeof(Texel));
    return inputs ? hash_bytes(hash, inputs, draw->input_texels * sizeof(Texel)) : hash;
}

PyObject *queue_digest(Queue *queue, PyObject *texture_version) {
    const uint64_t textures = PyLong_AsUnsignedLongLong(texture_version);
    if (PyErr_Occurred()) return NULL;
    const Store *store = queue->store;
    const bool exact = queue->row_instances.count + queue->instances.count <= MAX_HASHED_INSTANCES;
    if (!exact && queue->instances.count) Py_RETURN_NONE;
    uint64_t hash = hash_word(1, exact ? 0 : last_change(store));
    for (const Draw *draw = queue->draws.at; draw < queue->draws.at + queue->draws.count; draw++) {
        if (draw->flags & ANIMATED) Py_RETURN_NONE;
        if (draw->flags & CUT_OUT) hash = hash_word(hash, textures);
        hash = hash_word(hash_word(hash, draw->revision), (uint64_t)draw->first_index << 32 | draw->count);
        for (int32_t i = draw->first; exact && i < draw->first + draw->count; i++) {
            const int32_t row = draw->flags & EXPANDED ? queue->instances.at[i].row : queue->row_instances.at[i].row;
            if (draw->flags & EXPANDED) hash = hash_bytes(hash, queue->instances.at + i, sizeof(Instance));
            else hash = hash_bytes(hash, queue->row_instances.at + i, sizeof(RowInstance));
            if (store->basis[row].pose >= 0) Py_RETURN_NONE;
            hash = hash_row(hash, store, draw, row);
        }
    }
    /* Poses are not among the store's columns. */
    for (const Span *span = queue->visible.at; !exact && span < queue->visible.at + queue->visible.count; span++)
        if (store->bucket[*span < 0 ? store->grouped[~*span] : *span] & BUCKET_POSED) Py_RETURN_NONE;
    return PyLong_FromUnsignedLongLong(hash);
}
