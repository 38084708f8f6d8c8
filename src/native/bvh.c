#include "bvh.h"

Item *new_items(Py_ssize_t count) {
    Item *items = malloc((count + 1) * sizeof *items);
    return items ? items : (Item *)PyErr_NoMemory();
}

Item *read_boxes(PyObject *source, int axes, Py_ssize_t *count) {
    Py_buffer view;
    if (axes < 1 || axes > 3) return (Item *)PyErr_Format(PyExc_ValueError, "a box has 1 to 3 axes");
    if ((*count = get_records(source, &view, 2 * axes * sizeof(double), false)) < 0) return NULL;
    Item *items = new_items(*count);
    const double *corners = view.buf;
    for (Py_ssize_t i = 0; items && i < *count; i++, corners += 2 * axes) {
        items[i] = (Item){.id = (int32_t)i};
        for (int k = 0; k < axes; k++) items[i].box.low[k] = corners[k], items[i].box.high[k] = corners[axes + k];
    }
    PyBuffer_Release(&view);
    return items;
}

static void add_node(Bvh *tree, int32_t first, int32_t count) {
    Box box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    double sum[3] = {0}, squares[3] = {0}, widths[3] = {0}, best = -1;
    for (const Item *item = tree->items + first; item < tree->items + first + count; item++)
        for (int k = 0; k < 3; k++) {
            const double low = item->box.low[k], high = item->box.high[k];
            box.low[k] = low < box.low[k] ? low : box.low[k], box.high[k] = high > box.high[k] ? high : box.high[k];
            sum[k] += low + high, squares[k] += (low + high) * (low + high), widths[k] += high - low;
        }
    int32_t axis = 0;
    /* Split where the boxes are spread widest for their own width. */
    for (int k = 0; k < 3 && count > LEAF_SIZE; k++) {
        const double spread = (squares[k] * count - sum[k] * sum[k]) / (widths[k] * widths[k] + 1e-30);
        if (spread > best) best = spread, axis = k;
    }
    tree->nodes[tree->count++] = (Node){box, sum[axis] / (count ? count : 1), first, count, axis};
}

bool bvh_init(Bvh *tree, Item *items, Py_ssize_t count) {
    *tree = (Bvh){items, count < INT32_MAX / 2 ? malloc((2 * count + 1) * sizeof(Node)) : NULL};
    if (!tree->nodes) return PyErr_NoMemory(), false;
    return add_node(tree, 0, (int32_t)count), true;
}

void bvh_split(Bvh *tree, Node *node) {
    Item *own = tree->items + node->first;
    const int32_t count = node->count, least = count / 16 + 1; /* This bounds the depth. */
    int32_t left = 0;
    for (int32_t i = 0; i < count; i++)
        if (own[i].box.low[node->axis] + own[i].box.high[node->axis] < node->split) {
            const Item item = own[i];
            own[i] = own[left], own[left++] = item;
        }
    left = left < least ? least : left > count - least ? count - least : left;
    node->children = tree->count;
    add_node(tree, node->first, left), add_node(tree, node->first + left, count - left);
}
