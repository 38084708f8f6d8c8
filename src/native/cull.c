/* Choosing the rows in view: by a box around each region of rows, then each chunk, then spheres. */
#include "draw.h"

#define BOUNDLESS 1e30f
#define MAX_PLANES 12

static Sphere world_sphere(const float *m, float stretch, Sphere own) {
    return (Sphere){
        m[0] * own.x + m[1] * own.y + m[2] * own.z + m[3],
        m[4] * own.x + m[5] * own.y + m[6] * own.z + m[7],
        m[8] * own.x + m[9] * own.y + m[10] * own.z + m[11],
        smaller(own.radius * stretch, BOUNDLESS),
    };
}

typedef struct {
    float low[3], high[3];
} Box;

static const Box EMPTY = {{BOUNDLESS, BOUNDLESS, BOUNDLESS}, {-BOUNDLESS, -BOUNDLESS, -BOUNDLESS}};

static inline void enclose(Box *box, const float centre[3], const float extent[3]) {
    for (int axis = 0; axis < 3; axis++) {
        box->low[axis] = smaller(centre[axis] - extent[axis], box->low[axis]);
        box->high[axis] = larger(centre[axis] + extent[axis], box->high[axis]);
    }
}

static inline void enclose_sphere(Box *box, Sphere s) {
    enclose(box, (float[]){s.x, s.y, s.z}, (float[]){s.radius, s.radius, s.radius});
}

static Chunk chunk_of(Box box, uint64_t drawn) {
    Chunk chunk = {.drawn = drawn};
    for (int axis = 0; axis < 3; axis++) {
        chunk.centre[axis] = (box.low[axis] + box.high[axis]) / 2;
        chunk.extent[axis] = (box.high[axis] - box.low[axis]) / 2;
    }
    return chunk;
}

static void refresh_chunk(Store *store, int32_t index) {
    Box box = EMPTY;
    uint64_t drawn = 0;
    for (int32_t bit = 0, row = index * CHUNK; bit < CHUNK; bit++, row++) {
        int32_t look = store->look[row];
        if ((store->flags[row] & (ALIVE | SHOWN)) != (ALIVE | SHOWN) || look <= 0 ||
            look >= store->look_capacity)
            continue;
        Sphere sphere = world_sphere(store->drawn[row].world, store->stretch[row], store->look_bounds[look]);
        enclose_sphere(&box, store->spheres[row] = sphere);
        drawn |= (uint64_t)1 << bit;
    }
    store->chunks[index] = chunk_of(box, drawn);
}

static void refresh_region(Store *store, int32_t first) {
    Box box = EMPTY;
    uint64_t drawn = 0;
    for (int32_t index = first / CHUNK; index < (first + REGION) / CHUNK; index++) {
        if (store->chunks[index].stale || store->all_stale) refresh_chunk(store, index);
        if (store->chunks[index].drawn) enclose(&box, store->chunks[index].centre, store->chunks[index].extent);
        drawn |= store->chunks[index].drawn;
    }
    store->regions[first / REGION] = chunk_of(box, drawn);
}

static bool refresh(Queue *queue) {
    Store *store = queue->store;
    store_update(store);
    for (int32_t first = 0; first < store->rows; first += REGION)
        if (store->regions[first / REGION].stale || store->all_stale) refresh_region(store, first);
    store->all_stale = false;
    queue->visible_count = 0;
    return reserve(&queue->visible, &queue->visible_capacity, store->capacity, sizeof(int32_t));
}

/* Lists the planes that cut a box and returns their count, or -1 if nothing in it can be seen. */
static inline int cutting(const Chunk *box, float (*planes)[4], int count, const float **found) {
    const float *c = box->centre, *e = box->extent;
    int cut = 0;
    if (!box->drawn) return -1;
    for (int i = 0; i < count; i++) {
        const float *p = planes[i];
        float distance = p[0] * c[0] + p[1] * c[1] + p[2] * c[2] + p[3];
        float reach = fabsf(p[0]) * e[0] + fabsf(p[1]) * e[1] + fabsf(p[2]) * e[2];
        if (distance < -reach) return -1;
        if (!(distance > reach)) found[cut++] = p;
    }
    return cut;
}

static int add_planes(const double *m, bool open_near, float (*planes)[4]) {
    int count = 0;
    for (int side = 0; side < 6; side++) {
        double plane[4], sign = side % 2 ? -1 : 1;
        for (int i = 0; i < 4; i++) plane[i] = m[12 + i] + sign * m[side / 2 * 4 + i];
        double length = sqrt(plane[0] * plane[0] + plane[1] * plane[1] + plane[2] * plane[2]);
        if (!(length > 0) || (open_near && side == 4)) continue;
        for (int i = 0; i < 4; i++) planes[count][i] = plane[i] / length;
        count++;
    }
    return count;
}

PyObject *queue_cull(Queue *queue, PyObject *args) {
    PyObject *source;
    Py_buffer matrices;
    int open_near = 0;
    if (!PyArg_ParseTuple(args, "O|p", &source, &open_near)) return NULL;
    Py_ssize_t volumes = get_records(source, &matrices, 16 * sizeof(double), false);
    if (volumes < 0) return NULL;
    float planes[MAX_PLANES][4];
    int plane_count = 0;
    for (Py_ssize_t i = 0; i < volumes && i < MAX_PLANES / 6; i++)
        plane_count += add_planes((double *)matrices.buf + 16 * i, open_near, planes + plane_count);
    PyBuffer_Release(&matrices);
    if (!refresh(queue)) return NULL;

    const Store *store = queue->store;
    int32_t *out = queue->visible;
    for (int32_t first = 0; first < store->rows; first += CHUNK) {
        const float *crossing[MAX_PLANES];
        if (first % REGION == 0 && cutting(store->regions + first / REGION, planes, plane_count, crossing) < 0) {
            first += REGION - CHUNK;
            continue;
        }
        const Chunk *chunk = store->chunks + first / CHUNK;
        int crossed = cutting(chunk, planes, plane_count, crossing);
        if (crossed < 0) continue;
        if (!crossed && chunk->drawn == UINT64_MAX) {
            for (int bit = 0; bit < CHUNK; bit++) *out++ = first + bit;
            continue;
        }
        const Sphere *s = store->spheres + first;
        int32_t inside[CHUNK];
        for (int bit = 0; bit < CHUNK; bit++) inside[bit] = 1;
        for (int i = 0; i < crossed; i++) {
            const float x = crossing[i][0], y = crossing[i][1], z = crossing[i][2], w = crossing[i][3];
            for (int bit = 0; bit < CHUNK; bit++)
                inside[bit] &= x * s[bit].x + y * s[bit].y + z * s[bit].z + w >= -s[bit].radius;
        }
        for (int bit = 0; bit < CHUNK; bit++) *out = first + bit, out += inside[bit] & chunk->drawn >> bit;
    }
    queue->visible_count = out - queue->visible;
    return PyLong_FromSsize_t(queue->visible_count);
}

PyObject *queue_select(Queue *queue, PyObject *rows) {
    Py_buffer view;
    Py_ssize_t count = get_records(rows, &view, sizeof(int32_t), false);
    if (count < 0) return NULL;
    store_update(queue->store);
    bool room = reserve(&queue->visible, &queue->visible_capacity, count + 1, sizeof(int32_t));
    if (room) memcpy(queue->visible, view.buf, view.len), queue->visible_count = count;
    PyBuffer_Release(&view);
    return room ? Py_NewRef(Py_None) : NULL;
}

PyObject *queue_extent(Queue *queue, PyObject *unused) {
    Box box = EMPTY;
    for (Py_ssize_t i = 0; i < queue->visible_count; i++) {
        int32_t row = queue->visible[i];
        if (store_holds(queue->store, row) && queue->store->spheres[row].radius < BOUNDLESS / 1e6)
            enclose_sphere(&box, queue->store->spheres[row]);
    }
    const float *low = box.low, *high = box.high;
    if (!(low[0] <= high[0])) Py_RETURN_NONE;
    return Py_BuildValue("NN", vec3_new(low[0], low[1], low[2]), vec3_new(high[0], high[1], high[2]));
}
