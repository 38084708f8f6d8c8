/* Frustum culling: boxes around blocks, runs and leaves of consecutive rows, then a sphere per row. */
#include "bounds.h"
#include "draw.h"

#define MAX_PLANES 12
/* A block in view is listed as its groups, unless they are so many that its rows would do as well. */
#define MAX_GROUPS (BLOCK / 4)

typedef struct {
    float normal[3], offset, abs_normal[3];
} Plane;

/* Lists the planes that intersect a box and returns their count, or -1 if it is culled. */
static inline int intersecting_planes(const Bounds *bounds, const Plane *const *planes, int count, const Plane **found) {
    const float *c = bounds->centre, *e = bounds->extent;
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

static inline Float4 dot4(const float *n, const Float4 *v) {
    return add4(add4(mul4(splat4(n[0]), v[0]), mul4(splat4(n[1]), v[1])), mul4(splat4(n[2]), v[2]));
}

/* Writes the rows of a leaf that are in view, and returns their end. */
static inline Span *gather_leaf(const Store *store, int32_t first, const Plane *const *planes, int count, Span *out) {
    if (!count && store->blocks[first / BLOCK].full) {
        for (int i = 0; i < LEAF; i++) out[i] = first + i;
        return out + LEAF;
    }
    for (int32_t row = first; row < first + LEAF; row += 4) {
        Float4 centre[4], sphere[4];
        load_transposed(store->offset[row], centre);
        load_transposed((const float *)(store->spheres + row), sphere);
        for (int axis = 0; axis < 3; axis++) centre[axis] = add4(centre[axis], sphere[axis]);
        Float4 inside = splat4(0);
        for (int i = 0; i < count; i++)
            inside = min4(add4(dot4(planes[i]->normal, centre), splat4(planes[i]->offset)), inside);
        const Float4 margin = add4(inside, sphere[3]);
        uint32_t signs[4];
        memcpy(signs, &margin, sizeof signs);
        for (int i = 0; i < 4; i++) *out = row + i, out += ~signs[i] >> 31;
    }
    return out;
}

static void refresh_leaves(Store *store, int32_t run) {
    for (int leaf = 0; leaf < RUN / LEAF; leaf++) {
        Box box = empty_box();
        for (int32_t i = 0, row = run * RUN + leaf * LEAF; i < LEAF; i++, row++)
            box = enclose_sphere(box, load4(store->offset[row]), store->spheres + row);
        const Bounds bounds = bounds_of(box);
        for (int axis = 0; axis < 3; axis++) {
            store->leaves[run].centre[axis][leaf] = bounds.centre[axis];
            store->leaves[run].extent[axis][leaf] = bounds.extent[axis];
        }
    }
}

static Span *gather_run(Store *store, int32_t run, const Plane *const *planes, int count, Span *out) {
    uint8_t *stale = &store->blocks[run / (BLOCK / RUN)].stale_leaves, bit = 1 << run % (BLOCK / RUN);
    if (count && *stale & bit) refresh_leaves(store, run), *stale &= ~bit;
    const Leaves *leaves = store->leaves + run;
    for (int first = 0; first < RUN / LEAF; first += 4) {
        Float4 centre[3], extent[3], most = splat4(0), least = most;
        for (int axis = 0; axis < 3; axis++)
            centre[axis] = load4(leaves->centre[axis] + first), extent[axis] = load4(leaves->extent[axis] + first);
        for (int i = 0; i < count; i++) {
            const Float4 distance = add4(dot4(planes[i]->normal, centre), splat4(planes[i]->offset));
            const Float4 radius = dot4(planes[i]->abs_normal, extent);
            most = min4(add4(distance, radius), most), least = min4(sub4(distance, radius), least);
        }
        Texel reach, clearance;
        store4(reach, most), store4(clearance, least);
        for (int i = 0; i < 4; i++)
            if (reach[i] >= 0) out = gather_leaf(store, run * RUN + (first + i) * LEAF, planes, clearance[i] < 0 ? count : 0, out);
    }
    return out;
}

/* Writes a block's spans in view and returns their end. Planes that miss a box skip what is in it.
 * `extra` counts the rows beyond one for each span. */
static Span *gather(Store *store, int32_t index, const Plane *const *planes, int count, Span *out, Py_ssize_t *extra) {
    const Block *block = store->blocks + index;
    const Plane *crossing[MAX_PLANES], *inner[MAX_PLANES];
    const int crossed = block->group_count ? intersecting_planes(&block->bounds, planes, count, crossing) : -1;
    if (!crossed && block->group_count <= MAX_GROUPS) {
        for (int32_t group = 0, at = index * BLOCK; group < block->group_count; group++)
            *out++ = ~at, *extra += store->group_size[at] - 1, at += store->group_size[at];
    } else if (crossed >= 0) {
        for (int32_t first = index * BLOCK; first < (index + 1) * BLOCK; first += RUN)
            if ((count = intersecting_planes(store->runs + first / RUN, crossing, crossed, inner)) >= 0)
                out = gather_run(store, first / RUN, inner, count, out);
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
    Span *end = queue->visible.at;
    for (int32_t index = 0; index * BLOCK < store->rows; index++) end = gather(store, index, all, plane_count, end, &extra);
    queue->visible.count = end - queue->visible.at;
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

PyObject *queue_rows(Queue *queue, PyObject *unused) {
    PyObject *list = PyList_New(0);
    for (Py_ssize_t at = 0; list && at < queue->visible.count; at++) {
        int32_t count;
        const int32_t *rows = span_rows(queue->store, queue->visible.at + at, &count);
        for (int32_t i = 0; list && i < count; i++) {
            PyObject *row = PyLong_FromLong(rows[i]);
            if (!row || PyList_Append(list, row) < 0) Py_CLEAR(list);
            Py_XDECREF(row);
        }
    }
    return list;
}

PyObject *queue_extent(Queue *queue, PyObject *unused) {
    const Store *store = queue->store;
    Box box = empty_box();
    for (const Span *span = queue->visible.at; span < queue->visible.at + queue->visible.count; span++) {
        if (*span < 0) box = enclose_bounds(box, &store->blocks[~*span / BLOCK].bounds);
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
