/* The navigation mesh's tiles. Lengths here are in cells; X and Z are the two axes of the ground. */
#pragma once
#include "native.h"

#define TILE 96

typedef struct {
    double radius, height, step, min_normal_y;
} AgentSize;

/* A rectangle of cells, on which an agent's centre can be. */
typedef struct Polygon {
    int32_t low[2], high[2];
    double y, slope[2]; /* Its plane: the height at `low`, and the rise along each axis. */
    struct Portal *portals;
    Py_ssize_t portal_count;
    uint64_t linked, visited; /* The mesh's version when its portals were found, and the last flood to reach it. */
} Polygon;

typedef struct {
    Polygon *polygons;
    Py_ssize_t count, capacity;
} Tile;

static inline double clamp_to(double v, double low, double high) { return v > low ? (v < high ? v : high) : low; }

static inline double height_on(const Polygon *p, const double at[2]) {
    return p->y + p->slope[0] * (at[0] - p->low[0]) + p->slope[1] * (at[1] - p->low[1]);
}

/* How many cells around a tile can affect it. */
static inline int tile_border(const AgentSize *agent) { return (int)agent->radius + 4; }

/* Fills the tile whose least corner is `origin`, from triangles in world units and the body that each is
 * part of. False with MemoryError set. */
bool build_tile(Tile *tile, const int32_t origin[2], const AgentSize *agent, double cell,
                const double (*triangles)[3][3], const int32_t *bodies, Py_ssize_t count);

/* avoidance.c, in world units */
#define NEIGHBOURS 6

/* As AGENT in navigation/walker.py. */
typedef struct {
    double feet[3], radius, height, velocity[2], intent[2], stalled, rank;
    uint32_t layer, mask;
} Agent;

typedef struct {
    const Agent *agent;
    double offset[2], gap;
} Neighbour;

/* Returns the share of a move that stays on the mesh, or -1 with an error set. */
typedef double (*Clearance)(void *context, const double move[2]);

/* Lists the nearest others on an agent's floor, nearest first, and returns their number. */
int find_neighbours(const Agent *crowd, Py_ssize_t count, const Agent *own, Py_ssize_t ignored, Neighbour *out);
/* Finds the best velocity for an agent that will have arrived in so many seconds. False with an error set. */
bool choose_velocity(Agent *own, const Neighbour *near, int count, double seconds, bool on_path, Clearance clearance, void *context, double out[2]);
