/* BoxTree: the interface's rectangles (boxes.c), their triangles (shapes.c, clipping.c) and the
 * batches that draw them (batches.c). Python measures elements and describes their looks when they
 * change; what must be done for every box in every frame is here. */
#pragma once

#include "native.h"

#define MAX_PIECES 4
#define MAX_UNITS 15

typedef struct {
    float x, y, u, v, color[4], bounds[4]; /* `bounds`: the part of the texture that may be read. */
} BoxVertex;

/* Triangles with one texture. Texture 0 is the glyph atlas, and a negative one shares no batch. */
typedef struct {
    long long texture;
    int32_t first_vertex, vertices, first_index, indices; /* Indices count from its first vertex. */
} Piece;

/* A box's triangles at one size, in pixels from its top left. */
typedef struct {
    double size[2];
    float low[2], high[2];
    bool valid;
    int32_t piece_count, vertex_count, index_count;
    Piece pieces[MAX_PIECES];
    BoxVertex *vertices;
    uint32_t *indices;
    Py_ssize_t vertex_capacity, index_capacity;
} Shape;

/* Where a piece lies in a batch's buffers, if `stamp` is that of the batch's last write. */
typedef struct {
    uint64_t stamp;
    long long texture;
    int32_t vertex_at, vertex_room, index_at, index_room, unit, entry;
    int32_t indices; /* Those of its room that are in use. */
    bool moved, reshaped;
} Allocation;

typedef struct {
    float matrix[6], opacity; /* The matrix leads to pixels. */
    int32_t piece_count; /* When it was last put in batches. */
    bool culled;
    /* Snapping to pixels gives a moving box two widths and two heights, so each has its shape. */
    Shape *whole, *shapes[4];
    Shape *current, *clipped; /* What is drawn: `whole`, or `clipped` if that crosses a panel's edge. */
    Allocation allocations[MAX_PIECES];
} Drawing;

typedef enum { FREE, ROW, COLUMN, GRID } Flow;

/* Pairs are across and down. */
typedef struct {
    double matrix[6], total_opacity; /* The results. The matrix leads from its top left to the view. */
    double corner[2];                /* In its parent, before its transform. */
    double opacity, size[2];
    double shift[2]; /* How far its children are scrolled. */
    double intrinsic[2]; /* The size that counts for a parent that fits its children. */
    double anchor[2], pivot[2], offset[2], percent[2], margin, order;
    double padding, gap;
    double texture[2]; /* Of an area whose unit is a render texture's pixel: that one's size. */
    Flow flow;
    bool fits, inactive, clips, scrolls;
    double cell[2], cell_size[2];      /* In a grid. */
    double scroll[2], scroll_range[2]; /* As it was asked for, and the most that it can be. */
    double clip_inset;
    double overhang; /* How far its text may reach beyond it. */
} BoxLayout;

/* What every frame reads, kept small. Box 0 is the root, and so also "none"; its children are areas. */
typedef struct {
    int32_t row, parent, first, last, next, previous, area, depth, rank;
    int32_t clipper; /* Its nearest ancestor that clips. */
    bool floating;   /* Drawn only: it takes no room, does not scroll, and is at no point. */
    bool alive, visible, shown, stale, children_stale;
    bool unprojected, projected, drawn; /* The first is for `project` to do, and the second for `batch`. */
    double transform[5], cursor; /* Its entity's x, y, degrees and scales; its place in a flow. */
    Drawing *drawing;
} Box;

typedef struct {
    int32_t box, piece;
    bool changed;
} BatchEntry;

typedef struct {
    long long textures[MAX_UNITS]; /* Kept from frame to frame, so that its material is too. */
    int32_t area, texture_count, first_entry, end_entry, vertex_end, index_end;
    int64_t vertex_room, index_room, indices;
    uint32_t used; /* A bit for each unit. */
    bool single;   /* Whether it takes no second texture. */
    bool written;  /* Whether its entries have their places in its buffers. */
    uint64_t stamp;
} Batch;

typedef struct {
    double order;
    int32_t box, place;
} Sibling;

typedef struct {
    PyObject_HEAD
    Store *store;
    Box *boxes;
    BoxLayout *layouts;
    Sibling *siblings;
    int32_t *order; /* From back to front. */
    BatchEntry *entries;
    Batch *batches;
    Py_ssize_t box_capacity, layout_capacity, sibling_capacity, order_capacity, entry_capacity, batch_capacity;
    int32_t count, free_box, order_count, batch_count;
    int units; /* What the batches were made with, or 0 once they are out of date. */
    bool unordered;
    double projection[3];
    uint64_t version, batched_version, stamp;
} BoxTree;

/* boxes.c */
bool check_box(const BoxTree *tree, int box);
void order_boxes(BoxTree *tree);

/* shapes.c */
void free_drawing(Box *box);
PyObject *tree_invalidate(BoxTree *tree, PyObject *args);
PyObject *tree_project(BoxTree *tree, PyObject *args);
PyObject *tree_add_quads(BoxTree *tree, PyObject *args);
PyObject *tree_add_letters(BoxTree *tree, PyObject *args);
PyObject *tree_add_rounded(BoxTree *tree, PyObject *args);

/* clipping.c */
/* Cuts or culls a box's whole shape, which `m` leads to pixels. False with no memory. */
bool clip_drawing(const BoxTree *tree, const Box *box, const double m[6], double scale);

/* batches.c */
PyObject *tree_batch(BoxTree *tree, PyObject *args);
PyObject *tree_write(BoxTree *tree, PyObject *args);

/* Gives a box's matrix and size in pixels. */
static inline void to_pixels(const BoxLayout *layout, double scale, double m[6], double size[2]) {
    memcpy(m, layout->matrix, sizeof layout->matrix);
    const bool upright = m[0] == 1 && m[1] == 0 && m[3] == 0 && m[4] == 1;
    for (int i = 0; i < 2; i++) {
        double *start = m + 3 * i + 2;
        *start *= scale, size[i] = layout->size[i] * scale;
        /* Whole pixels keep edges sharp, and leave no gap between neighbours. Halves all
           round up: to even, a box between two of them would gain or lose a pixel. */
        const double first = floor(*start + 0.5);
        if (upright) size[i] = floor(*start + size[i] + 0.5) - first, *start = first;
    }
}

static inline bool is_drawn(const BoxTree *tree, int32_t number) {
    const Box *box = tree->boxes + number;
    return box->shown && tree->layouts[number].total_opacity && box->drawing && box->drawing->current && !box->drawing->culled;
}

/* Appends an item, which it steals and which may be NULL after an error; then clears the list. */
static inline void append_new(PyObject **list, PyObject *item) {
    if (*list && (!item || PyList_Append(*list, item) < 0)) Py_CLEAR(*list);
    Py_XDECREF(item);
}

/* A loop over boxes would wait for each one's drawing, and then for its shape. This asks for the
 * drawing of a box that comes later, and the shape of one that comes sooner. */
#define LOOKAHEAD 8
static inline void prefetch_boxes(const Box *later, const Box *sooner) {
    if (later->drawing) PREFETCH(later->drawing), PREFETCH(later->drawing->allocations);
    if (sooner->drawing && sooner->drawing->current) PREFETCH(sooner->drawing->current), PREFETCH(sooner->drawing->current->pieces + 1);
}
