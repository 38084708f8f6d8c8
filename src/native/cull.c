/* Choosing the rows in view: a box around each chunk of rows first, then a sphere around each. */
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

static void refresh_chunk(Store *store, int32_t index) {
    float low[3] = {BOUNDLESS, BOUNDLESS, BOUNDLESS}, high[3] = {-BOUNDLESS, -BOUNDLESS, -BOUNDLESS};
    uint64_t drawn = 0;
    for (int32_t bit = 0, row = index * CHUNK; bit < CHUNK; bit++, row++) {
        int32_t look = store->look[row];
        if ((store->flags[row] & (ALIVE | SHOWN)) != (ALIVE | SHOWN) || look <= 0 ||
            look >= store->look_capacity)
            continue;
        Sphere sphere = world_sphere(store->drawn[row].world, store->stretch[row], store->look_bounds[look]);
        store->spheres[row] = sphere;
        const float centre[3] = {sphere.x, sphere.y, sphere.z};
        for (int axis = 0; axis < 3; axis++) {
            low[axis] = smaller(centre[axis] - sphere.radius, low[axis]);
            high[axis] = larger(centre[axis] + sphere.radius, high[axis]);
        }
        drawn |= (uint64_t)1 << bit;
    }
    Chunk *chunk = store->chunks + index;
    for (int axis = 0; axis < 3; axis++) {
        chunk->centre[axis] = (low[axis] + high[axis]) / 2;
        chunk->extent[axis] = (high[axis] - low[axis]) / 2;
    }
    chunk->drawn = drawn, chunk->stale = false;
}

static bool refresh(Queue *queue) {
    Store *store = queue->store;
    store_update(store);
    for (int32_t index = 0; store->any_stale && index * CHUNK < store->rows; index++)
        if (store->chunks[index].stale || store->all_stale) refresh_chunk(store, index);
    store->any_stale = store->all_stale = false;
    queue->visible_count = 0;
    return reserve(&queue->visible, &queue->visible_capacity, store->capacity, sizeof(int32_t));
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
    int leading = 0; /* The plane that rejected the last chunk will likely reject the next. */
    for (int32_t first = 0; first < store->rows; first += CHUNK) {
        const Chunk *chunk = store->chunks + first / CHUNK;
        const float *c = chunk->centre, *e = chunk->extent, *crossing[MAX_PLANES];
        int crossed = 0;
        bool outside = !chunk->drawn;
        for (int tried = 0, i = leading; tried < plane_count && !outside; tried++) {
            const float *p = planes[i];
            float distance = p[0] * c[0] + p[1] * c[1] + p[2] * c[2] + p[3];
            float reach = fabsf(p[0]) * e[0] + fabsf(p[1]) * e[1] + fabsf(p[2]) * e[2];
            if ((outside = distance < -reach)) leading = i;
            if (!(distance > reach)) crossing[crossed++] = p;
            if (++i == plane_count) i = 0;
        }
        if (outside) continue;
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
    float low[3] = {BOUNDLESS, BOUNDLESS, BOUNDLESS}, high[3] = {-BOUNDLESS, -BOUNDLESS, -BOUNDLESS};
    for (Py_ssize_t i = 0; i < queue->visible_count; i++) {
        if (!store_holds(queue->store, queue->visible[i])) continue;
        Sphere s = queue->store->spheres[queue->visible[i]];
        const float centre[3] = {s.x, s.y, s.z};
        for (int axis = 0; axis < 3 && s.radius < BOUNDLESS / 1e6; axis++) {
            low[axis] = smaller(centre[axis] - s.radius, low[axis]);
            high[axis] = larger(centre[axis] + s.radius, high[axis]);
        }
    }
    if (!(low[0] <= high[0])) Py_RETURN_NONE;
    return Py_BuildValue("NN", vec3_new(low[0], low[1], low[2]), vec3_new(high[0], high[1], high[2]));
}
