/* Frustum culling: a hierarchy of boxes around runs of consecutive rows, then a sphere per row. */
#include "draw.h"

#define UNBOUNDED 1e30f
#define MAX_PLANES 12

static Sphere world_sphere(const float *m, float max_scale, Sphere local) {
    return (Sphere){
        m[0] * local.x + m[1] * local.y + m[2] * local.z + m[3],
        m[4] * local.x + m[5] * local.y + m[6] * local.z + m[7],
        m[8] * local.x + m[9] * local.y + m[10] * local.z + m[11],
        smaller(local.radius * max_scale, UNBOUNDED),
    };
}

typedef struct {
    float low[3], high[3];
} Box;

static const Box EMPTY = {{UNBOUNDED, UNBOUNDED, UNBOUNDED}, {-UNBOUNDED, -UNBOUNDED, -UNBOUNDED}};

static inline void enclose(Box *box, const float centre[3], const float extent[3]) {
    for (int axis = 0; axis < 3; axis++) {
        box->low[axis] = smaller(centre[axis] - extent[axis], box->low[axis]);
        box->high[axis] = larger(centre[axis] + extent[axis], box->high[axis]);
    }
}

static inline void enclose_sphere(Box *box, Sphere s) {
    enclose(box, (float[]){s.x, s.y, s.z}, (float[]){s.radius, s.radius, s.radius});
}

static void refresh_run(Store *store, int level, int32_t index) {
    Run *run = store->runs[level] + index;
    if (!run->stale && !store->all_stale) return;
    Box box = EMPTY;
    unsigned drawn = 0;
    for (int32_t bit = 0, member = index * FAN; level && bit < FAN; bit++, member++) {
        refresh_run(store, level - 1, member);
        const Run *inner = store->runs[level - 1] + member;
        if (inner->drawn) enclose(&box, inner->centre, inner->extent), drawn |= 1u << bit;
    }
    for (int32_t bit = 0, row = index * FAN; !level && bit < FAN; bit++, row++) {
        int32_t renderable = store->renderable[row];
        if ((store->flags[row] & (ALIVE | SHOWN)) != (ALIVE | SHOWN) || renderable <= 0 ||
            renderable >= store->renderable_capacity)
            continue;
        Sphere sphere = world_sphere(store->drawn[row].world, store->max_scale[row], store->renderable_bounds[renderable]);
        Spheres *s = store->spheres + index;
        s->x[bit] = sphere.x, s->y[bit] = sphere.y, s->z[bit] = sphere.z, s->radius[bit] = sphere.radius;
        enclose_sphere(&box, sphere);
        drawn |= 1u << bit;
    }
    *run = (Run){.drawn = drawn};
    for (int axis = 0; axis < 3; axis++) {
        float low = box.low[axis], high = box.high[axis];
        run->centre[axis] = (low + high) / 2;
        /* Padded for rounding error, or one very distant member would get the others culled. */
        run->extent[axis] = (high - low) / 2 + (fabsf(low) + fabsf(high)) * 1e-6f;
    }
}

typedef struct {
    float normal[3], offset, abs_normal[3];
} Plane;

/* Lists the planes that intersect a run's box and returns their count, or -1 if it is culled. */
static inline int intersecting_planes(const Run *run, const Plane *const *planes, int count, const Plane **found) {
    const float *c = run->centre, *e = run->extent;
    int cut = 0;
    if (!run->drawn) return -1;
    for (int i = 0; i < count; i++) {
        const Plane *p = planes[i];
        float distance = p->normal[0] * c[0] + p->normal[1] * c[1] + p->normal[2] * c[2] + p->offset;
        float radius = p->abs_normal[0] * e[0] + p->abs_normal[1] * e[1] + p->abs_normal[2] * e[2];
        if (distance < -radius) return -1;
        if (!(distance > radius)) found[cut++] = p;
    }
    return cut;
}

static inline int32_t *gather_rows(const Store *store, int32_t index, const Plane *const *planes, int count,
                                   int32_t *out) {
    const int32_t first = index * FAN, drawn = store->runs[0][index].drawn;
    if (!count && drawn == (1 << FAN) - 1) {
        for (int bit = 0; bit < FAN; bit++) out[bit] = first + bit;
        return out + FAN;
    }
    const Spheres s = store->spheres[index];
    int32_t inside[FAN], any = 0;
    for (int bit = 0; bit < FAN; bit++) inside[bit] = 1;
    for (int i = 0; i < count; i++) {
        const float *n = planes[i]->normal, x = n[0], y = n[1], z = n[2], w = planes[i]->offset;
        for (int bit = 0; bit < FAN; bit++)
            inside[bit] &= x * s.x[bit] + y * s.y[bit] + z * s.z[bit] + w >= -s.radius[bit];
    }
    for (int bit = 0; bit < FAN; bit++) any |= inside[bit];
    for (int bit = 0; any && bit < FAN; bit++) *out = first + bit, out += inside[bit] & drawn >> bit;
    return out;
}

/* Writes the visible rows of some runs and returns their end. Planes that miss a box skip its members. */
static int32_t *gather(const Store *store, int level, int32_t first, int32_t end, const Plane *const *planes,
                       int count, int32_t *out) {
    for (int32_t index = first; index < end; index++) {
        const Plane *crossing[MAX_PLANES];
        int crossed = intersecting_planes(store->runs[level] + index, planes, count, crossing);
        if (crossed < 0) continue;
        out = level ? gather(store, level - 1, index * FAN, (index + 1) * FAN, crossing, crossed, out)
                    : gather_rows(store, index, crossing, crossed, out);
    }
    return out;
}

static int add_planes(const double *m, bool skip_near_plane, Plane *planes) {
    int count = 0;
    for (int side = 0; side < 6; side++) {
        double plane[4], sign = side % 2 ? -1 : 1;
        for (int i = 0; i < 4; i++) plane[i] = m[12 + i] + sign * m[side / 2 * 4 + i];
        double length = sqrt(plane[0] * plane[0] + plane[1] * plane[1] + plane[2] * plane[2]);
        if (!(length > 0) || (skip_near_plane && side == 4)) continue;
        Plane *added = planes + count++;
        for (int i = 0; i < 3; i++) added->abs_normal[i] = fabsf(added->normal[i] = plane[i] / length);
        added->offset = plane[3] / length;
    }
    return count;
}

PyObject *queue_cull(Queue *queue, PyObject *args) {
    PyObject *source;
    Py_buffer matrices;
    int skip_near_plane = 0;
    if (!PyArg_ParseTuple(args, "O|p", &source, &skip_near_plane)) return NULL;
    Py_ssize_t volumes = get_records(source, &matrices, 16 * sizeof(double), false);
    if (volumes < 0) return NULL;
    Plane planes[MAX_PLANES];
    int plane_count = 0;
    for (Py_ssize_t i = 0; i < volumes && i < MAX_PLANES / 6; i++)
        plane_count += add_planes((double *)matrices.buf + 16 * i, skip_near_plane, planes + plane_count);
    PyBuffer_Release(&matrices);

    Store *store = queue->store;
    if (!reserve(&queue->visible, &queue->visible_capacity, store->capacity, sizeof(int32_t))) return NULL;
    store_update(store);
    const int32_t top = LEVELS - 1, runs = (store->rows - 1) / RUN_ROWS(top) + 1;
    for (int32_t index = 0; index < runs; index++) refresh_run(store, top, index);
    store->all_stale = false;
    const Plane *all[MAX_PLANES];
    for (int i = 0; i < plane_count; i++) all[i] = planes + i;
    queue->visible_count = gather(store, top, 0, runs, all, plane_count, queue->visible) - queue->visible;
    return PyLong_FromSsize_t(queue->visible_count);
}

PyObject *queue_select(Queue *queue, PyObject *rows) {
    Py_buffer view;
    Py_ssize_t count = get_records(rows, &view, sizeof(int32_t), false);
    if (count < 0) return NULL;
    store_update(queue->store);
    bool room = reserve(&queue->visible, &queue->visible_capacity, count + 1, sizeof(int32_t));
    queue->visible_count = 0;
    for (Py_ssize_t i = 0; room && i < count; i++) {
        int32_t row;
        memcpy(&row, (char *)view.buf + i * sizeof row, sizeof row);
        if (store_holds(queue->store, row)) queue->visible[queue->visible_count++] = row;
    }
    PyBuffer_Release(&view);
    return room ? Py_NewRef(Py_None) : NULL;
}

PyObject *queue_extent(Queue *queue, PyObject *unused) {
    Box box = EMPTY;
    for (Py_ssize_t i = 0; i < queue->visible_count; i++) {
        int32_t row = queue->visible[i];
        const Spheres *s = queue->store->spheres + row / FAN;
        Sphere sphere = {s->x[row % FAN], s->y[row % FAN], s->z[row % FAN], s->radius[row % FAN]};
        if (sphere.radius < UNBOUNDED / 1e6) enclose_sphere(&box, sphere);
    }
    const float *low = box.low, *high = box.high;
    if (!(low[0] <= high[0])) Py_RETURN_NONE;
    return Py_BuildValue("NN", vec3_new(low[0], low[1], low[2]), vec3_new(high[0], high[1], high[2]));
}
