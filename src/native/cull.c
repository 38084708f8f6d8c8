/* Frustum culling: a hierarchy of boxes around runs of consecutive rows, then a sphere per row. */
#include "bounds.h"
#include "draw.h"

#define MAX_PLANES 12
/* A block in view is listed as its groups, unless they are so many that its rows would do as well. */
#define MAX_GROUPS (BLOCK / 4)

typedef struct {
    float normal[3], offset, abs_normal[3];
} Plane;

/* Lists the planes that intersect a run's box and returns their count, or -1 if it is culled. */
static inline int intersecting_planes(const Run *run, const Plane *const *planes, int count, const Plane **found) {
    const float *c = run->centre, *e = run->extent;
    int cut = 0;
    for (int i = 0; i < count; i++) {
        const Plane *p = planes[i];
        float distance = p->normal[0] * c[0] + p->normal[1] * c[1] + p->normal[2] * c[2] + p->offset;
        float radius = p->abs_normal[0] * e[0] + p->abs_normal[1] * e[1] + p->abs_normal[2] * e[2];
        if (distance < -radius) return -1;
        if (!(distance > radius)) found[cut++] = p;
    }
    return cut;
}

static inline Span *gather_rows(const Store *store, int32_t index, const Plane *const *planes, int count, Span *out) {
    const int32_t first = index * FAN, drawn = store->drawn[0][index];
    if (!count && drawn == (1 << FAN) - 1) {
        for (int bit = 0; bit < FAN; bit++) out[bit] = first + bit;
        return out + FAN;
    }
    const Sphere *spheres = store->spheres + first;
    const Texel *offsets = store->offset + first;
    float centres[3][FAN], radii[FAN];
    int32_t inside[FAN], any = 0;
    for (int bit = 0; bit < FAN; bit++) {
        for (int axis = 0; axis < 3; axis++) centres[axis][bit] = offsets[bit][axis] + spheres[bit].centre[axis];
        radii[bit] = spheres[bit].radius, inside[bit] = 1;
    }
    for (int i = 0; i < count; i++) {
        const float *n = planes[i]->normal, x = n[0], y = n[1], z = n[2], w = planes[i]->offset;
        for (int bit = 0; bit < FAN; bit++)
            inside[bit] &= x * centres[0][bit] + y * centres[1][bit] + z * centres[2][bit] + w >= -radii[bit];
    }
    for (int bit = 0; bit < FAN; bit++) any |= inside[bit];
    for (int bit = 0; any && bit < FAN; bit++) *out = first + bit, out += inside[bit] & drawn >> bit;
    return out;
}

/* Writes the spans in view of some runs and returns their end. Planes that miss a box skip its members.
 * `extra` counts the rows beyond one for each span. */
static Span *gather(const Store *store, int level, int32_t first, int32_t end, const Plane *const *planes,
                    int count, Span *out, Py_ssize_t *extra) {
    for (int32_t index = first; index < end; index++) {
        if (!store->drawn[level][index]) continue;
        const Plane *crossing[MAX_PLANES];
        int crossed = intersecting_planes(store->runs[level] + index, planes, count, crossing);
        if (crossed < 0) continue;
        if (level == LEVELS - 1 && !crossed && store->blocks[index].group_count <= MAX_GROUPS) {
            for (int32_t group = 0, at = index * BLOCK; group < store->blocks[index].group_count; group++)
                *out++ = ~at, *extra += store->group_size[at] - 1, at += store->group_size[at];
        } else {
            out = level ? gather(store, level - 1, index * FAN, (index + 1) * FAN, crossing, crossed, out, extra)
                        : gather_rows(store, index, crossing, crossed, out);
        }
    }
    return out;
}

static int add_planes(const double *m, const double *origin, bool skip_near_plane, Plane *planes) {
    int count = 0;
    for (int side = 0; side < 6; side++) {
        double plane[4], sign = side % 2 ? -1 : 1;
        for (int i = 0; i < 4; i++) plane[i] = m[12 + i] + sign * m[side / 2 * 4 + i];
        double length = sqrt(plane[0] * plane[0] + plane[1] * plane[1] + plane[2] * plane[2]);
        if (!(length > 0) || (skip_near_plane && side == 4)) continue;
        Plane *added = planes + count++;
        for (int i = 0; i < 3; i++) added->abs_normal[i] = fabsf(added->normal[i] = plane[i] / length);
        added->offset = (plane[3] + plane[0] * origin[0] + plane[1] * origin[1] + plane[2] * origin[2]) / length;
    }
    return count;
}

PyObject *queue_cull(Queue *queue, PyObject *args) {
    Store *store = queue->store;
    PyObject *source;
    Py_buffer matrices;
    int skip_near_plane = 0;
    if (!PyArg_ParseTuple(args, "O|p", &source, &skip_near_plane)) return NULL;
    Py_ssize_t volumes = get_records(source, &matrices, 16 * sizeof(double), false);
    if (volumes < 0) return NULL;
    Plane planes[MAX_PLANES];
    int plane_count = 0;
    for (Py_ssize_t i = 0; i < volumes && i < MAX_PLANES / 6; i++)
        plane_count += add_planes((double *)matrices.buf + 16 * i, store->origin, skip_near_plane, planes + plane_count);
    PyBuffer_Release(&matrices);

    if (!RESERVE(queue->visible, store->capacity)) return NULL;
    store_refresh(store);
    const Plane *all[MAX_PLANES];
    for (int i = 0; i < plane_count; i++) all[i] = planes + i;
    Py_ssize_t extra = 0;
    const int32_t blocks = (store->rows - 1) / BLOCK + 1;
    queue->visible.count = gather(store, LEVELS - 1, 0, blocks, all, plane_count, queue->visible.at, &extra) - queue->visible.at;
    queue->ends.count = 0;
    return PyLong_FromSsize_t(queue->visible.count + extra);
}

PyObject *queue_select(Queue *queue, PyObject *rows) {
    Py_buffer view;
    Py_ssize_t count = get_records(rows, &view, sizeof(int32_t), false);
    if (count < 0) return NULL;
    store_refresh(queue->store);
    bool room = RESERVE(queue->visible, count + 1);
    queue->visible.count = queue->ends.count = 0;
    for (Py_ssize_t i = 0; room && i < count; i++) {
        int32_t row;
        memcpy(&row, (char *)view.buf + i * sizeof row, sizeof row);
        if (store_holds(queue->store, row)) queue->visible.at[queue->visible.count++] = row;
    }
    PyBuffer_Release(&view);
    return room ? Py_NewRef(Py_None) : NULL;
}

PyObject *queue_extent(Queue *queue, PyObject *unused) {
    const Store *store = queue->store;
    Box box = empty_box();
    for (const Span *span = queue->visible.at; span < queue->visible.at + queue->visible.count; span++) {
        if (*span < 0) box = enclose_run(box, store->runs[LEVELS - 1] + ~*span / BLOCK);
        else if (store->spheres[*span].radius < UNBOUNDED / 1e6)
            box = enclose_sphere(box, load4(store->offset[*span]), store->spheres + *span);
    }
    Texel low, high;
    store4(low, box.low), store4(high, box.high);
    const double *o = store->origin;
    if (!(low[0] <= high[0])) Py_RETURN_NONE;
    return Py_BuildValue("NN", vec3_new(low[0] + o[0], low[1] + o[1], low[2] + o[2]),
                         vec3_new(high[0] + o[0], high[1] + o[1], high[2] + o[2]));
}
