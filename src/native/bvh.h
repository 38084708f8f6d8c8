/* A bounding volume hierarchy. A node is split only when a query first enters it, so a tree that
 * serves one query costs a few passes over its items, and not a sort. */
#pragma once

#include "dot.h"
#include "native.h"

typedef struct {
    double low[3], high[3];
} Box;

typedef struct {
    Box box;
    int32_t id;
} Item;

typedef struct {
    Box box;
    double split; /* The mean of low + high along `axis`. */
    int32_t first, count, axis;
    int32_t children; /* The first of two nodes, or 0 until it is split. */
} Node;

typedef struct {
    Item *items; /* The caller's, which it reorders. */
    Node *nodes; /* The root is first. The caller frees them. */
    int32_t count;
} Bvh;

#define LEAF_SIZE 4

/* The caller frees these. NULL with an error set. */
Item *new_items(Py_ssize_t count);
Item *read_boxes(PyObject *source, int axes, Py_ssize_t *count);

/* False with MemoryError set. A box with NaN in it enlarges nothing, and overlaps nothing. */
bool bvh_init(Bvh *tree, Item *items, Py_ssize_t count);
void bvh_split(Bvh *tree, Node *node);

/* Returns NULL for a leaf. */
static inline Node *bvh_children(Bvh *tree, Node *node) {
    if (node->count <= LEAF_SIZE) return NULL;
    if (!node->children) bvh_split(tree, node);
    return tree->nodes + node->children;
}

/* A row of the table in physics/dim3/sweeps.py, which describes it. */
enum { STATIC = 1, TRIGGER, KINEMATIC, DYNAMIC };
enum { OTHER_SHAPE, CUBOID, BALL };
typedef struct {
    double kind, layer, mask, thickness, radius, lever, safe;
    Box box;
    double row, shape, centre[3], half[3];
    double start[7], travel, swing;
} BodyRecord;

static inline uint32_t layer_bits(double value) { return value >= 0 && value <= UINT32_MAX ? (uint32_t)value : 0; }
