/* The broad phase of continuous collision detection: which boxes overlap, and which bodies need a sweep. */
#include "bvh.h"

typedef struct {
    int64_t (*ids)[2];
    Py_ssize_t count, capacity;
} Pairs;

static inline bool overlap(const Box *a, const Box *b) {
    return (a->low[0] <= b->high[0]) & (a->high[0] >= b->low[0]) & (a->low[1] <= b->high[1]) &
           (a->high[1] >= b->low[1]) & (a->low[2] <= b->high[2]) & (a->high[2] >= b->low[2]);
}

static inline bool add_pair(Pairs *pairs, int32_t first, int32_t second) {
    if (pairs->count == pairs->capacity && !reserve(&pairs->ids, &pairs->capacity, pairs->count + 16, sizeof *pairs->ids)) return false;
    return pairs->ids[pairs->count][0] = first, pairs->ids[pairs->count++][1] = second, true;
}

/* Appends, once each, the overlapping pairs with an item under each of two nodes, or both under one. */
static bool pair_nodes(Bvh *tree, Node *a, Node *b, Pairs *pairs) {
    if (!overlap(&a->box, &b->box)) return true;
    if (a->count < b->count) return pair_nodes(tree, b, a, pairs);
    Node *own = bvh_children(tree, a);
    if (own && a == b) return pair_nodes(tree, own, own, pairs) && pair_nodes(tree, own, own + 1, pairs) && pair_nodes(tree, own + 1, own + 1, pairs);
    if (own) return pair_nodes(tree, own, b, pairs) && pair_nodes(tree, own + 1, b, pairs);
    for (const Item *one = tree->items + a->first; one < tree->items + a->first + a->count; one++)
        for (const Item *other = a == b ? one + 1 : tree->items + b->first; other < tree->items + b->first + b->count; other++)
            if (overlap(&one->box, &other->box) && !add_pair(pairs, one->id, other->id)) return false;
    return true;
}

static bool query_node(Bvh *tree, Node *node, const Item *query, bool swap, Pairs *pairs) {
    for (Node *children; (children = bvh_children(tree, node));) {
        const bool first = overlap(&children[0].box, &query->box), second = overlap(&children[1].box, &query->box);
        if (first && second && !query_node(tree, children, query, swap, pairs)) return false;
        if (!(first || second)) return true;
        node = children + second;
    }
    for (const Item *item = tree->items + node->first, *end = item + node->count; item < end; item++)
        if (overlap(&item->box, &query->box) && !add_pair(pairs, swap ? query->id : item->id, swap ? item->id : query->id))
            return false;
    return true;
}

/* Appends the ids of each pair that overlaps. It reorders the shorter list. False with MemoryError set. */
static bool find_pairs(Item *first, Py_ssize_t firsts, Item *second, Py_ssize_t seconds, Pairs *pairs) {
    const bool swap = firsts > seconds;
    Item *held = swap ? second : first, *asked = swap ? first : second;
    const Py_ssize_t count = swap ? seconds : firsts, queries = swap ? firsts : seconds;
    if (!count) return true;
    Bvh tree;
    bool ok = bvh_init(&tree, held, count);
    for (const Item *query = asked; ok && query < asked + queries; query++)
        ok = !overlap(&tree.nodes->box, &query->box) || query_node(&tree, tree.nodes, query, swap, pairs);
    return free(tree.nodes), ok;
}

static int by_ids(const void *one, const void *other) {
    const int64_t *a = one, *b = other, order = a[0] != b[0] ? a[0] - b[0] : a[1] - b[1];
    return (order > 0) - (order < 0);
}

/* Frees the pairs, and returns them in order and without repeats, unless an error is set. */
static PyObject *take_pairs(Pairs *pairs) {
    Py_ssize_t count = 0;
    if (pairs->count) qsort(pairs->ids, pairs->count, sizeof *pairs->ids, by_ids);
    for (Py_ssize_t i = 0; i < pairs->count; i++)
        if (!count || by_ids(pairs->ids + i, pairs->ids + count - 1)) memmove(pairs->ids + count++, pairs->ids + i, sizeof *pairs->ids);
    PyObject *bytes = PyErr_Occurred() ? NULL : PyByteArray_FromStringAndSize((char *)pairs->ids, count * sizeof *pairs->ids);
    free(pairs->ids);
    return bytes;
}

PyObject *overlapping_boxes(PyObject *module, PyObject *args) {
    PyObject *one, *other;
    int axes;
    if (!PyArg_ParseTuple(args, "OOi", &one, &other, &axes)) return NULL;
    Py_ssize_t firsts, seconds;
    Item *first = read_boxes(one, axes, &firsts), *second = first ? read_boxes(other, axes, &seconds) : NULL;
    Pairs pairs = {0};
    if (second) find_pairs(first, firsts, second, seconds, &pairs);
    free(first), free(second);
    return take_pairs(&pairs);
}

#define SAFE_SHARE 0.6 /* As in sweeps.py. */
#define FARTHEST 1e8
#define SAMPLES 15

typedef struct {
    Py_buffer table, poses;
    BodyRecord *bodies;
    const double (*end)[7];
    int32_t count;
    Item *items; /* Room for two lists of all the bodies. */
} Step;

static void close_step(Step *step) { free(step->items), PyBuffer_Release(&step->table), PyBuffer_Release(&step->poses); }

static bool open_step(Step *step, PyObject *table, PyObject *poses) {
    const Py_ssize_t count = get_records(table, &step->table, sizeof(BodyRecord), true);
    if (count < 0) return false;
    const Py_ssize_t ends = get_records(poses, &step->poses, sizeof *step->end, false);
    if (ends < 0) return PyBuffer_Release(&step->table), false;
    step->bodies = step->table.buf, step->end = step->poses.buf, step->count = (int32_t)count, step->items = NULL;
    if (ends != count || count > INT32_MAX / 2) PyErr_SetString(PyExc_ValueError, "each body needs one pose");
    else if ((step->items = new_items(2 * count))) return true;
    return close_step(step), false;
}

static inline bool finite_motion(const BodyRecord *body) { return body->travel + body->swing < FARTHEST; }

static inline void shift_of(const Step *step, int64_t i, double out[3]) {
    for (int k = 0; k < 3; k++) out[k] = step->end[i][k] - step->bodies[i].start[k];
}

/* The box that another covers as it follows a body's origin along a shift. */
static inline Item path_item(const Step *step, int32_t i, const double shift[3], Box box) {
    for (int k = 0; k < 3; k++) {
        const double start = step->bodies[i].start[k];
        box.low[k] += start + (shift[k] < 0 ? shift[k] : 0), box.high[k] += start + (shift[k] > 0 ? shift[k] : 0);
    }
    return (Item){box, i};
}

PyObject *measure_sweeps(PyObject *module, PyObject *args) {
    PyObject *table, *poses;
    Step step;
    if (!PyArg_ParseTuple(args, "OO", &table, &poses) || !open_step(&step, table, poses)) return NULL;
    Item *fast = step.items, *statics = fast + step.count;
    int32_t fast_count = 0, static_count = 0;
    bool moved = false;
    double shift[3];
    for (int32_t i = 0; i < step.count; i++) {
        BodyRecord *body = step.bodies + i;
        if (body->kind == STATIC) continue;
        double chord = 0;
        for (int k = 3; k < 7; k++) chord += (step.end[i][k] - body->start[k]) * (step.end[i][k] - body->start[k]);
        shift_of(&step, i, shift);
        body->travel = sqrt(dot(shift, shift)), body->swing = 2 * body->lever * sqrt(chord);
        if (!finite_motion(body)) continue;
        moved |= body->travel + body->swing > 0;
        if (body->travel > body->safe) fast[fast_count++] = path_item(&step, i, shift, body->box);
    }
    for (int32_t i = 0; fast_count && i < step.count; i++)
        if (step.bodies[i].kind == STATIC) statics[static_count++] = (Item){step.bodies[i].box, 0};
    Pairs pairs = {0};
    find_pairs(fast, fast_count, statics, static_count, &pairs);
    close_step(&step);
    return Py_BuildValue("ON", moved ? Py_True : Py_False, take_pairs(&pairs));
}

/* The relative motion up to which two bodies' contact shows at the end of a step. */
static double safe_motion(double thickness, double other) { return SAFE_SHARE * (thickness + fmin(thickness, other)); }

static bool may_tunnel(const Step *step, int64_t i, int64_t j) {
    const BodyRecord *a = step->bodies + i, *b = step->bodies + j;
    if (i == j || !(layer_bits(a->layer) & layer_bits(b->mask)) || !(layer_bits(b->layer) & layer_bits(a->mask))) return false;
    double motion[3], other[3], apart[3];
    shift_of(step, i, motion), shift_of(step, j, other);
    for (int k = 0; k < 3; k++) motion[k] -= other[k], apart[k] = a->start[k] - b->start[k];
    const double squared = dot(motion, motion), time = fmin(fmax(-dot(apart, motion) / (squared + 1e-30), 0), 1);
    for (int k = 0; k < 3; k++) apart[k] += motion[k] * time;
    return sqrt(squared) + a->swing + b->swing > safe_motion(a->thickness, b->thickness) &&
           sqrt(dot(apart, apart)) < a->radius + b->radius;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

enum { FIRST = 1, SECOND = 2 };

/* Bodies that fall or fly together are not fast to each other, so motion is taken from a median's. */
static void find_drift(const Step *step, const Item *members, int32_t count, double drift[3]) {
    double samples[3][SAMPLES], shift[3];
    for (int i = 0; i < SAMPLES; i++) {
        shift_of(step, members[(int64_t)i * count / SAMPLES].id, shift);
        for (int k = 0; k < 3; k++) samples[k][i] = fabs(shift[k]) < FARTHEST ? shift[k] : 0;
    }
    for (int k = 0; k < 3; k++) qsort(samples[k], SAMPLES, sizeof(double), by_value), drift[k] = samples[k][SAMPLES / 2];
}

static void find_close_pairs(Step *step, const uint8_t *groups, Pairs *pairs) {
    Item *members = step->items, *fast = members + step->count;
    int32_t count = 0, fast_count = 0, kept = 0;
    double thinnest[2] = {INFINITY, INFINITY}, drift[3], shift[3];
    for (int32_t i = 0; i < step->count; i++) {
        if (!groups[i] || !finite_motion(step->bodies + i)) continue;
        members[count++].id = i;
        for (int g = 0; g < 2; g++)
            if (groups[i] >> g & 1 && step->bodies[i].thickness < thinnest[g]) thinnest[g] = step->bodies[i].thickness;
    }
    if (count < 2) return;
    find_drift(step, members, count, drift);
    const double limit = safe_motion(thinnest[0], thinnest[1]) / 2;
    for (Item *member = members; member < members + count; member++) {
        const BodyRecord *body = step->bodies + member->id;
        const double r = body->radius;
        shift_of(step, member->id, shift);
        for (int k = 0; k < 3; k++) shift[k] -= drift[k];
        *member = path_item(step, member->id, shift, (Box){{-r, -r, -r}, {r, r, r}});
        if (sqrt(dot(shift, shift)) + body->swing > limit) fast[fast_count++] = *member;
    }
    Bvh tree = {0};
    /* If most are fast, listing each pair once is quicker. Two slow ones fail `may_tunnel`. */
    const bool found = 2 * fast_count > count ? bvh_init(&tree, members, count) && pair_nodes(&tree, tree.nodes, tree.nodes, pairs)
                                              : find_pairs(fast, fast_count, members, count, pairs);
    free(tree.nodes);
    if (!found) return;
    for (Py_ssize_t i = 0; i < pairs->count; i++) {
        const int64_t a = pairs->ids[i][0], b = pairs->ids[i][1];
        if ((groups[a] & FIRST && groups[b] & SECOND && may_tunnel(step, a, b)) ||
            (groups[b] & FIRST && groups[a] & SECOND && may_tunnel(step, b, a)))
            pairs->ids[kept][0] = a < b ? a : b, pairs->ids[kept++][1] = a < b ? b : a;
    }
    pairs->count = kept;
}

PyObject *close_pairs(PyObject *module, PyObject *args) {
    PyObject *table, *poses;
    const char *groups;
    Py_ssize_t count;
    Step step;
    if (!PyArg_ParseTuple(args, "OOy#", &table, &poses, &groups, &count) || !open_step(&step, table, poses)) return NULL;
    Pairs pairs = {0};
    if (count == step.count) find_close_pairs(&step, (const uint8_t *)groups, &pairs);
    else PyErr_SetString(PyExc_ValueError, "each body needs a group");
    close_step(&step);
    return take_pairs(&pairs);
}
