/* The navigation mesh as a graph: what navmesh.c, which keeps it, shares with navpath.c, which searches it. */
#pragma once
#include "navigation.h"

typedef struct Portal Portal;

/* The shortest line through a corridor has come to `apex`, and goes on between two portals' ends. */
typedef struct {
    const double *apex;
    double length;
    Portal *sides[2];
} Funnel;

/* The edge through which a polygon leads to another. Portals are the nodes of the search. */
struct Portal {
    Polygon *to;
    double ends[2][2]; /* Right and left, where a positive `turn` is to the left. */
    int axis;          /* The one that it crosses. */
    uint64_t seen, closed;
    Portal *parent, *child;
    Funnel funnel;
    double estimate;
};

typedef struct {
    double estimate;
    Portal *portal;
} Entry;

typedef struct {
    PyObject_HEAD
    AgentSize agent;
    double cell;
    PyObject *tiles, *source; /* Capsules by `tile_key`; the function that gives a tile's triangles. */
    uint64_t version, query;
    bool building;
    Entry *heap;
    Py_ssize_t heap_count, heap_capacity;
} Mesh;

typedef struct {
    Polygon *polygon;
    double at[2];
} Place;

static inline double distance(const double a[2], const double b[2]) { return sqrt((a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1])); }
static inline int read_point(PyObject *source, void *out) { return read_numbers(source, out, 3, "a point"); }

/* The point of a portal on the shortest line from one point to another by way of it. */
static inline void crossing(const Portal *portal, const double from[2], const double to[2], double out[2]) {
    const int axis = portal->axis;
    const double line = portal->ends[0][axis], before = fabs(from[axis] - line), after = fabs(to[axis] - line);
    const double a = portal->ends[0][!axis], b = portal->ends[1][!axis];
    out[axis] = line, out[!axis] = clamp_to(from[!axis] + (to[!axis] - from[!axis]) * before / (before + after + 1e-12), fmin(a, b), fmax(a, b));
}

/* navmesh.c. False means that an error is set. */
bool link_polygon(Mesh *self, Polygon *p);
bool place_of(Mesh *self, const double point[3], Place *out);
bool append_point(const Mesh *self, PyObject *list, const Polygon *p, const double at[2]);

/* navpath.c */
PyObject *mesh_search(Mesh *self, PyObject *args);
