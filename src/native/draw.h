/* The draw list, between the front end (cull.c, queue.c) and the back end (walker.c). */
#pragma once

#include "dot.h"
#include "native.h"

enum {
    SORTED = 1,
    SINGLE = 2,
    FOLLOWS_EYE = 4,
    EXPANDED = 8,    /* Its program reads an `Instance`, and not the tables. */
    SAME_INPUTS = 16, /* Its rows' inputs become uniforms, so only those with equal ones share a draw. */
    PEELABLE = 32,    /* Depth peeling may reorder it. Only then do the flags below, and its box, count. */
    DEFORMED = 64,    /* Its vertices move, so its row's sphere stands for its box. */
    ADDS = 128,       /* Draws that both add, or both multiply, commute. */
    MULTIPLIES = 256,
    STRAYS = 512,    /* It may draw outside its box. */
    ANIMATED = 1024, /* A shadow caster whose shape may change with nothing in the store changing. */
    CUT_OUT = 2048   /* A shadow caster whose shape depends on its rows' colours and inputs. */
};

#define PRIORITY 0xFF00000000000000u /* Of a sort key. */
#define BATCH_FLOATS 17              /* A matrix, a colour and a frame number. */

/* One pass over one part of a renderable. gpu/drawlist.py packs it. */
typedef struct {
    uint64_t key; /* Priority in the top byte, then the state sort key. */
    int32_t pass, vertex_array, mode, first_index, index_count, base_vertex;
    int32_t token, flags;
    int32_t record;     /* The texel at which shaders find its material and its place in the model. */
    int32_t rest, node; /* Palette rows; `node` counts from the pose. */
    int32_t input_texels;
    float centre[3];
    float nearest, farthest;       /* The distances at which it is drawn; all, if both are 0. */
    float least_error, most_error; /* Likewise, the errors that the view tolerates in the model. */
    int32_t layers;                /* The most surfaces of it that one ray can meet. */
    float box_centre[3], box_half[3]; /* In the mesh's space. */
    uint32_t revision;                /* New whenever it is planned. */
} Item;

typedef struct {
    Item *items;
    int32_t count;
    bool row_keys, nodes, levels; /* Whether any item has a sort key for each row; a node; errors. */
} ItemList;

typedef struct {
    PyObject_HEAD
    ItemList *renderables;
    Item *items; /* All the lists' items, together so that reading them in order seldom waits for memory. */
    Py_ssize_t capacity, used, room;
} Plan;

/* The per-instance vertex attributes: numbers into the tables, or else the values themselves. */
typedef struct {
    int32_t row, record;
} RowInstance;

typedef struct {
    float matrix[12]; /* The top three rows, relative to the store's origin. */
    float color[4];
    int32_t row, record, pose, frame;
} Instance;

/* One row, or if negative the complement of where a group of rows starts in `Store.grouped`. */
typedef int32_t Span;

static inline const int32_t *span_rows(const Store *store, const Span *span, int32_t *count) {
    *count = *span < 0 ? store->group_size[~*span] : 1;
    return *span < 0 ? store->grouped + ~*span : span;
}

enum { ONE_ROW = 0, ONE_BATCH = -1 };

typedef struct {
    uint64_t key;
    const Item *item;
    int32_t first, count; /* A range of `Queue.spans`; or a row or batch, if `count` says so. */
    int32_t mirrored;
} Entry;

/* It copies what it needs of its item, which Python may replace while the draws are walked. */
typedef struct {
    int32_t pass, vertex_array, mode, first_index, index_count, base_vertex, token, flags, input_texels;
    uint32_t revision;
    int32_t first, count, mirrored, row;
} Draw;

/* For overlaps.c. */
typedef struct {
    float low[2], high[2]; /* On the screen, from -1 to 1. */
} Rect;

typedef struct {
    float centre[3], half[3], axes[3][3];
} OrientedBox;

typedef struct {
    OrientedBox box;
    Rect rect;
    float nearest, farthest;
    int32_t tested_by; /* The last entry that was compared with it. */
} Footprint;

typedef struct {
    int32_t entry, next;
    float nearest; /* Of this entry and all that follow in the cell. */
} CellLink;

/* render/depth_peeling.py describes it. */
typedef struct {
    int32_t region[4];
    int32_t first, meshes, batches, end, layers;
} Overlap;

#define ARRAY(type) struct { type *at; Py_ssize_t count, capacity; }
#define RESERVE(array, wanted) \
    ((wanted) <= (array).capacity || reserve(&(array).at, &(array).capacity, wanted, sizeof *(array).at))

typedef struct {
    PyObject_HEAD
    Store *store;
    ARRAY(Span) visible; /* In the order of rows. */
    ARRAY(Span) spans;   /* Those by bucket, and then the rows chosen for each level of detail. */
    ARRAY(int32_t) ends; /* Where each bucket ends in `spans`. Empty until they are grouped. */
    ARRAY(uint64_t) singles; /* A bit for each row that needs entries of its own. */
    ARRAY(float) tolerances;
    ARRAY(Entry) entries, spare, touching;
    ARRAY(Footprint) footprints;
    ARRAY(CellLink) links;
    ARRAY(Overlap) overlaps;
    ARRAY(RowInstance) row_instances;
    ARRAY(Instance) instances;
    ARRAY(Draw) draws;
} Queue;

typedef struct {
    int row, renderable;
    double origin[3]; /* What its matrices are relative to. */
    Py_buffer view;
    bool divided;       /* Whether only its runs are drawn, each as a batch that borrows some of `view`. */
    const float *depth; /* Of a run. Other batches are sorted by their entity's place. */
} InstanceBatch;

typedef struct {
    int32_t row, renderable, first, count;
    float depth;
} InstanceRun;

/* The arguments of Queue.build. */
typedef struct {
    Queue *queue;
    Plan *plan;
    double eye[3];
    float forward[3];   /* Zero for a perspective view, which sorts by distance. */
    float tolerance[2]; /* The error in the world that goes unseen: a constant, and per unit of distance. */
    int order;
    const float *palette;
    Py_ssize_t palette_rows;
    InstanceBatch *batches;
    float to_screen[3][4]; /* From a point relative to the eye to x, y and w in clip space. */
    int size[2];           /* Of the target, in pixels. */
} Build;

static inline int32_t pose_of(const Store *store, const Item *item, int32_t row) {
    return store->basis[row].pose < 0 ? item->rest : store->basis[row].pose;
}

static inline const float *node_matrix(const Build *build, const Item *item, int32_t pose) {
    int64_t index = (int64_t)pose + item->node;
    return item->node >= 0 && index >= 0 && index < build->palette_rows ? build->palette + 12 * index : NULL;
}

/* Returns NULL if they do not all exist. */
static inline const Texel *inputs_of(const Store *store, int32_t texels, int32_t row) {
    int64_t first = store->basis[row].inputs;
    return texels > 0 && first + texels <= store->input_capacity ? store->inputs + first : NULL;
}

bool make_draws(const Build *build, const Entry *entries, Py_ssize_t count);
/* Likewise, and lists the overlaps among them. */
bool make_ordered_draws(const Build *build, const Entry *entries, Py_ssize_t count);
PyObject *queue_overlaps(Queue *queue, PyObject *unused);
PyObject *queue_cull(Queue *queue, PyObject *args);
PyObject *queue_select(Queue *queue, PyObject *rows);
PyObject *queue_rows(Queue *queue, PyObject *unused);
PyObject *queue_extent(Queue *queue, PyObject *unused);
PyObject *queue_occupied(Queue *queue, PyObject *args);
PyObject *queue_last_change(Queue *queue, PyObject *unused);
PyObject *queue_digest(Queue *queue, PyObject *texture_version);
PyObject *gl_function_names(void);
