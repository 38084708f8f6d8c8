/* The draw list, between the front end (cull.c, queue.c) and the back end (walker.c). */
#pragma once

#include "native.h"

enum { SORTED = 1, SINGLE = 2, FOLLOWS_EYE = 4 };

/* One pass over one part of a renderable. gpu/drawlist.py packs it. */
typedef struct {
    uint64_t key; /* Priority in the top byte, then the state sort key. */
    int32_t pass, vertex_array, mode, first_index, index_count, base_vertex;
    int32_t token, flags;
    int32_t rest, node, joints, weights; /* Palette rows; all but `rest` count from the pose. */
    int32_t morphs;
    float centre[3], nearest, farthest;
} Item;

typedef struct {
    Item *items;
    int32_t count;
    bool same_keys; /* Whether its items' sort keys are the same for every row. */
} ItemList;

typedef struct {
    PyObject_HEAD
    ItemList *renderables;
    Py_ssize_t capacity;
} Plan;

/* The per-instance vertex attributes. */
typedef struct {
    Drawn drawn;
    int32_t row, joints, weights, morphs;
} Instance;

typedef struct {
    uint64_t key;
    const Item *item;
    const int32_t *rows; /* NULL for a batch. */
    int32_t count;       /* Of rows; or the batch's number. */
    int32_t mirrored;
} Entry;

typedef struct {
    Item item;
    int32_t first, count, mirrored;
} Draw;

typedef struct {
    PyObject_HEAD
    Store *store;
    int32_t *visible; /* Rows that were alive when chosen, so all lie within the store. */
    int32_t *grouped, *ends;
    Entry *entries, *spare;
    Instance *instances;
    Draw *draws;
    Py_ssize_t visible_count, instance_count, draw_count;
    Py_ssize_t visible_capacity, grouped_capacity, end_capacity, entry_capacity, spare_capacity;
    Py_ssize_t instance_capacity, draw_capacity;
} Queue;

PyObject *queue_cull(Queue *queue, PyObject *args);
PyObject *queue_select(Queue *queue, PyObject *rows);
PyObject *queue_extent(Queue *queue, PyObject *unused);
PyObject *gl_function_names(void);
