/* Bounding volume hierarchies for ray tracing on the GPU; realistic/glsl/bvh.glsl walks them. */
#include "native.h"

#define BINS 12
/* From this depth on, boxes are split in halves, which keeps a tree within the shader's stack. */
#define SAH_DEPTH 20
#define MAX_LEAF 4

typedef struct {
    float low[3], high[3];
} Aabb;

/* A child is a later node's index, or ~(MAX_LEAF * its first box + its count of boxes - 1). */
typedef struct {
    struct {
        float low[3];
        int32_t index;
        float high[3];
        int32_t unused;
    } child[2];
} Node;

typedef struct {
    const Aabb *boxes;
    int32_t *order, leaf_size, node_count;
    Node *nodes;
} Builder;

static const Aabb EMPTY = {{UNBOUNDED, UNBOUNDED, UNBOUNDED}, {-UNBOUNDED, -UNBOUNDED, -UNBOUNDED}};

static inline void grow(Aabb *box, const float low[3], const float high[3]) {
    for (int i = 0; i < 3; i++) box->low[i] = smaller(box->low[i], low[i]), box->high[i] = larger(box->high[i], high[i]);
}

static inline float half_area(const Aabb *box) {
    const float x = box->high[0] - box->low[0], y = box->high[1] - box->low[1], z = box->high[2] - box->low[2];
    return x * y + y * z + z * x;
}

/* `centres` encloses the sums of the boxes' corners. */
static inline int bin_of(const Aabb *box, const Aabb *centres, int axis, float scale) {
    const float place = (box->low[axis] + box->high[axis] - centres->low[axis]) * scale;
    return place >= BINS ? BINS - 1 : place > 0 ? (int)place : 0;
}

/* Reorders boxes about the plane that the surface area heuristic prefers, and returns how many are before it.
 * Wald 2007, "On fast Construction of SAH-based Bounding Volume Hierarchies". */
static int32_t split(const Aabb *boxes, int32_t *order, int32_t count, int depth) {
    Aabb centres = EMPTY;
    for (int32_t i = 0; i < count; i++) {
        const Aabb *box = boxes + order[i];
        const float sum[3] = {box->low[0] + box->high[0], box->low[1] + box->high[1], box->low[2] + box->high[2]};
        grow(&centres, sum, sum);
    }
    float least = INFINITY, scales[3];
    int best_axis = -1, best_bin = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (!(centres.high[axis] > centres.low[axis])) continue;
        scales[axis] = BINS / (centres.high[axis] - centres.low[axis]);
        Aabb bins[BINS], side = EMPTY;
        int32_t counts[BINS] = {0}, sum = 0;
        float cost_after[BINS];
        for (int bin = 0; bin < BINS; bin++) bins[bin] = EMPTY;
        for (int32_t i = 0; i < count; i++) {
            const Aabb *box = boxes + order[i];
            const int bin = bin_of(box, &centres, axis, scales[axis]);
            grow(bins + bin, box->low, box->high), counts[bin]++;
        }
        for (int bin = BINS - 1; bin > 0; bin--)
            grow(&side, bins[bin].low, bins[bin].high), sum += counts[bin], cost_after[bin] = sum * half_area(&side);
        side = EMPTY, sum = 0;
        for (int bin = 1; bin < BINS; bin++) {
            grow(&side, bins[bin - 1].low, bins[bin - 1].high), sum += counts[bin - 1];
            const float cost = sum * half_area(&side) + cost_after[bin];
            if (sum && sum < count && cost < least) least = cost, best_axis = axis, best_bin = bin;
        }
    }
    int32_t before = 0;
    for (int32_t i = 0; best_axis >= 0 && i < count; i++) {
        const int32_t box = order[i];
        if (bin_of(boxes + box, &centres, best_axis, scales[best_axis]) < best_bin) order[i] = order[before], order[before++] = box;
    }
    return before && before < count && depth < SAH_DEPTH ? before : count / 2;
}

static int32_t build(Builder *builder, int32_t first, int32_t count, int depth) {
    if (depth && count <= builder->leaf_size) return ~(MAX_LEAF * first + count - 1);
    const int32_t index = builder->node_count++;
    /* The root is a node even for one box, which is then both of its children. */
    const int32_t before = count > 1 ? split(builder->boxes, builder->order + first, count, depth) : 0;
    builder->nodes[index].child[0].index = build(builder, first, before ? before : 1, depth + 1);
    builder->nodes[index].child[1].index = build(builder, first + before, count - before, depth + 1);
    return index;
}

/* Sets the nodes' boxes, and returns the sum of their areas; negative if the nodes are no tree over the boxes. */
static double fit(Node *nodes, Py_ssize_t node_count, const Aabb *boxes, const int32_t *order, Py_ssize_t count) {
    double area = 0;
    for (Py_ssize_t index = node_count - 1; index >= 0; index--)
        for (int side = 0; side < 2; side++) {
            const int32_t child = nodes[index].child[side].index;
            Aabb box = EMPTY;
            if (child >= 0) {
                if (child <= index || child >= node_count) return -1;
                for (int i = 0; i < 2; i++) grow(&box, nodes[child].child[i].low, nodes[child].child[i].high);
            } else {
                for (int32_t i = ~child / MAX_LEAF, last = i + ~child % MAX_LEAF; i <= last; i++) {
                    if (i >= count || order[i] < 0 || order[i] >= count) return -1;
                    grow(&box, boxes[order[i]].low, boxes[order[i]].high);
                }
            }
            memcpy(nodes[index].child[side].low, box.low, sizeof box.low);
            memcpy(nodes[index].child[side].high, box.high, sizeof box.high);
            area += half_area(&box);
        }
    return area;
}

PyObject *build_bvh(PyObject *module, PyObject *args) {
    PyObject *source, *result = NULL;
    Py_buffer view;
    Builder builder = {0};
    if (!PyArg_ParseTuple(args, "Oi", &source, &builder.leaf_size)) return NULL;
    const Py_ssize_t count = get_records(source, &view, sizeof(Aabb), false);
    if (count < 0) return NULL;
    if (!count || count > INT32_MAX / MAX_LEAF || builder.leaf_size < 1 || builder.leaf_size > MAX_LEAF)
        PyErr_Format(PyExc_ValueError, "a tree needs boxes, and leaves of 1 to %d", MAX_LEAF);
    else if (!(builder.order = malloc(count * sizeof(int32_t))) || !(builder.nodes = calloc(count, sizeof(Node))))
        PyErr_NoMemory();
    else {
        Py_BEGIN_ALLOW_THREADS
        builder.boxes = view.buf;
        for (int32_t i = 0; i < count; i++) builder.order[i] = i;
        build(&builder, 0, (int32_t)count, 0);
        fit(builder.nodes, builder.node_count, builder.boxes, builder.order, count);
        Py_END_ALLOW_THREADS
        result = Py_BuildValue("y#y#", builder.nodes, (Py_ssize_t)(builder.node_count * sizeof(Node)), builder.order,
                               (Py_ssize_t)(count * sizeof(int32_t)));
    }
    free(builder.order), free(builder.nodes), PyBuffer_Release(&view);
    return result;
}

PyObject *refit_bvh(PyObject *module, PyObject *args) {
    Py_buffer nodes, order, boxes;
    if (!PyArg_ParseTuple(args, "w*y*y*", &nodes, &order, &boxes)) return NULL;
    const Py_ssize_t count = boxes.len / sizeof(Aabb);
    const bool matches = order.len == count * (Py_ssize_t)sizeof(int32_t);
    const double area = matches ? fit(nodes.buf, nodes.len / sizeof(Node), boxes.buf, order.buf, count) : -1;
    PyBuffer_Release(&nodes), PyBuffer_Release(&order), PyBuffer_Release(&boxes);
    return area < 0 ? PyErr_Format(PyExc_ValueError, "the nodes are no tree over these boxes") : PyFloat_FromDouble(area);
}
