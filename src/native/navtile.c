/* Builds a tile of the navigation mesh, as Recast does: rasterise a heightfield, erode it by the agent's
 * radius, and merge what is left into polygons. Erosion measures to the walls' triangles and not to their
 * voxels, so that a doorway is not narrowed by two cells. Here a cell's centre has whole coordinates. */
#include "navigation.h"

#define FLUSH 0.05     /* Surfaces that are nearer than this are one. */
#define WALL_REACH 1.6 /* A wall is within this of the last floor cell before it. */
#define FAR 1e9f

/* Where a triangle crosses a column. Index 0 is none. */
typedef struct {
    double y;
    float slope[2];
    int32_t above, body;
    bool up, gentle, central; /* It faces up; is flat enough to stand on; covers the cell's centre. */
} Surface;

/* A surface with room to stand on. Index 0 is none. */
typedef struct {
    double y;
    float slope[2], obstacle[2], clearance; /* The nearest wall or ledge, and its squared distance. */
    int32_t neighbours[4], next_queued;     /* Toward -X, +X, -Z and +Z. */
    int16_t at[2];
    bool queued, open; /* Open: it has survived erosion, and is in no polygon yet. */
} Floor;

typedef struct {
    const AgentSize *agent;
    int side;
    int32_t *lowest, *first; /* By column: its lowest surface, and its first floor. */
    Surface *surfaces;
    Floor *floors;
    Py_ssize_t surface_count, surface_capacity, floor_count, floor_capacity;
} Heightfield;

typedef struct {
    double v[3][3], low[3], high[3], normal[3];
    double edges[3][3]; /* Seen from above: a x + b z + c is the distance inside each edge. */
    bool gentle;
} Triangle;

static bool prepare(Triangle *t, const double corners[3][3], const double origin[3], double cell, const Heightfield *field) {
    for (int k = 0; k < 3; k++) {
        for (int i = 0; i < 3; i++)
            if (!(fabs(t->v[i][k] = corners[i][k] / cell - origin[k]) < 1e12)) return false;
        t->low[k] = fmin(t->v[0][k], fmin(t->v[1][k], t->v[2][k])), t->high[k] = fmax(t->v[0][k], fmax(t->v[1][k], t->v[2][k]));
        if (k != 1 && (t->high[k] < -2 || t->low[k] > field->side + 1)) return false;
    }
    double *n = t->normal, (*v)[3] = t->v;
    for (int k = 0; k < 3; k++) {
        const int a = (k + 1) % 3, b = (k + 2) % 3;
        n[k] = (v[1][a] - v[0][a]) * (v[2][b] - v[0][b]) - (v[1][b] - v[0][b]) * (v[2][a] - v[0][a]);
    }
    const double area = sqrt(n[0] * n[0] + n[1] * n[1] + n[2] * n[2]);
    if (!(area > 1e-12)) return false;
    for (int k = 0; k < 3; k++) n[k] /= area;
    t->gentle = fabs(n[1]) >= field->agent->min_normal_y - 1e-6;
    for (int i = 0; i < 3; i++) {
        const double *p = v[i], *q = v[(i + 1) % 3], dx = q[0] - p[0], dz = q[2] - p[2], length = sqrt(dx * dx + dz * dz);
        const double scale = length > 1e-9 ? (n[1] < 0 ? -1 : 1) / length : 0;
        t->edges[i][0] = dz * scale, t->edges[i][1] = -dx * scale, t->edges[i][2] = (dx * p[2] - dz * p[0]) * scale;
    }
    return true;
}

static int first_cell(double from, int side) { return (int)ceil(clamp_to(from, 0, side)); }
static int last_cell(double to, int side) { return (int)floor(clamp_to(to, -1, side - 1)); }

/* The cells of a row whose centres are within `reach`, along each axis, of a triangle. */
static void row_range(const Triangle *t, int z, double reach, int side, int *first, int *last) {
    double from = t->low[0] - reach, to = t->high[0] + reach;
    for (int i = 0; i < 3; i++) {
        const double *e = t->edges[i], rest = e[1] * z + e[2] + reach * (fabs(e[0]) + fabs(e[1]));
        if (e[0] > 1e-12) from = fmax(from, -rest / e[0]);
        else if (e[0] < -1e-12) to = fmin(to, -rest / e[0]);
        else if (rest < 0) to = -1;
    }
    *first = first_cell(from, side), *last = last_cell(to, side);
}

/* A gentle triangle counts in every cell that it touches, which closes cracks and covers bevels. */
static bool rasterise(Heightfield *field, const Triangle *t, int32_t body) {
    const double *n = t->normal, reach = t->gentle ? 0.499 : 0;
    if (fabs(n[1]) < 1e-4) return true;
    const double slope[2] = {-n[0] / n[1], -n[2] / n[1]};
    for (int z = first_cell(t->low[2] - reach, field->side), end = last_cell(t->high[2] + reach, field->side); z <= end; z++) {
        int x, last, inner, last_inner;
        row_range(t, z, reach, field->side, &x, &last), row_range(t, z, 1e-6, field->side, &inner, &last_inner);
        if (z < t->low[2] - 1e-6 || z > t->high[2] + 1e-6) last_inner = -1;
        if (!reserve(&field->surfaces, &field->surface_capacity, field->surface_count + field->side, sizeof(Surface))) return false;
        for (Surface *all = field->surfaces; x <= last; x++) {
            const double y = clamp_to(t->v[0][1] + slope[0] * (x - t->v[0][0]) + slope[1] * (z - t->v[0][2]), t->low[1], t->high[1]);
            int32_t *link = field->lowest + z * field->side + x;
            /* Of two that are flush, the one that faces down comes first. */
            while (*link && all[*link].y < y + (all[*link].up == (n[1] > 0) ? 0 : n[1] > 0 ? FLUSH : -FLUSH)) link = &all[*link].above;
            all[field->surface_count] = (Surface){y, {(float)slope[0], (float)slope[1]}, *link, body, n[1] > 0, t->gentle, x >= inner && x <= last_inner};
            *link = (int32_t)field->surface_count++;
        }
    }
    return true;
}

/* The next surface of the same body over a cell's centre. */
static const Surface *next_of_body(const Surface *all, const Surface *s) {
    for (int32_t i = s->above; i; i = all[i].above)
        if (all[i].body == s->body && all[i].central) return all + i;
    return NULL;
}

/* Physics stops bodies on both sides of a triangle, so a body's top is a floor whichever way it faces. */
static bool can_bear(const Surface *all, const Surface *s) { return s->gentle && (s->up || (s->central && !next_of_body(all, s))); }

static bool is_floor(const Heightfield *field, int32_t lowest, const Surface *s) {
    const Surface *all = field->surfaces;
    if (!can_bear(all, s)) return false;
    for (int32_t i = s->above; i && all[i].y < s->y + field->agent->height - FLUSH; i = all[i].above)
        if (all[i].y > s->y + field->agent->step || can_bear(all, all + i)) return false;
    /* Inside a solid: between its underside and its top. */
    for (int32_t i = lowest; i && all[i].y <= s->y + FLUSH; i = all[i].above) {
        const Surface *top = !all[i].up && all[i].central ? next_of_body(all, all + i) : NULL;
        if (top && top->up && top->y > s->y + field->agent->step) return false;
    }
    return true;
}

static bool find_floors(Heightfield *field) {
    const int side = field->side;
    const double cosine = field->agent->min_normal_y;
    const double climb = fmax(field->agent->step + FLUSH, fmin(1.5 * sqrt(1 - cosine * cosine) / cosine, field->agent->height / 2));
    for (int z = 0, column = 0; z < side; z++)
        for (int x = 0; x < side; x++, column++) {
            field->first[column] = (int32_t)field->floor_count;
            for (int32_t i = field->lowest[column]; i; i = field->surfaces[i].above) {
                const Surface *s = field->surfaces + i;
                if (!is_floor(field, field->lowest[column], s)) continue;
                if (!reserve(&field->floors, &field->floor_capacity, field->floor_count + 1, sizeof(Floor))) return false;
                const int32_t own = (int32_t)field->floor_count++;
                Floor *all = field->floors;
                all[own] = (Floor){.y = s->y, .slope = {s->slope[0], s->slope[1]}, .clearance = FAR, .at = {(int16_t)x, (int16_t)z}};
                for (int axis = 0; axis < 2; axis++) {
                    if (!(axis ? z : x)) continue;
                    const int before = column - (axis ? side : 1);
                    for (int32_t j = field->first[before]; j < field->first[before + 1]; j++)
                        if (fabs(all[j].y - s->y) <= climb) all[own].neighbours[2 * axis] = j, all[j].neighbours[2 * axis + 1] = own;
                }
            }
        }
    field->first[side * side] = (int32_t)field->floor_count;
    return true;
}

/* Keeps the part of a convex polygon that is above a height, or with `sign` -1 below it. */
static int clip(double (*in)[3], int count, double (*out)[3], double y, double sign) {
    int kept = 0;
    for (int i = 0; i < count; i++) {
        const double *p = in[i], *q = in[(i + 1) % count], a = (p[1] - y) * sign, b = (q[1] - y) * sign;
        if (a >= 0) memcpy(out[kept++], p, sizeof *out);
        if ((a >= 0) == (b >= 0)) continue;
        for (int k = 0; k < 3; k++) out[kept][k] = p[k] + (q[k] - p[k]) * a / (a - b);
        kept++;
    }
    return kept;
}

static bool offer_obstacle(Floor *f, float x, float z, float reach) {
    const float dx = x - f->at[0], dz = z - f->at[1], squared = dx * dx + dz * dz;
    if (!(squared < f->clearance && squared <= reach * reach)) return false;
    f->obstacle[0] = x, f->obstacle[1] = z, f->clearance = squared;
    return true;
}

/* Tells the floors beside a steep triangle its nearest point between an agent's step and its head. */
static void mark_wall(Heightfield *field, Triangle *t) {
    for (int z = first_cell(t->low[2] - WALL_REACH, field->side), end = last_cell(t->high[2] + WALL_REACH, field->side); z <= end; z++) {
        int x, last;
        row_range(t, z, WALL_REACH, field->side, &x, &last);
        for (int32_t i = field->first[z * field->side + x]; i < field->first[z * field->side + last + 1]; i++) {
            Floor *f = field->floors + i;
            const double low = f->y + field->agent->step + WALL_REACH * hypot(f->slope[0], f->slope[1]) + FLUSH;
            const double high = f->y + field->agent->height - FLUSH;
            if (t->high[1] <= low || t->low[1] >= high) continue;
            double upper[6][3], part[12][3];
            const int count = clip(upper, clip(t->v, 3, upper, low, 1), part, high, -1);
            for (int j = 0; j < count; j++) {
                const double *p = part[j], *q = part[(j + 1) % count], dx = q[0] - p[0], dz = q[2] - p[2];
                const double along = clamp_to(((f->at[0] - p[0]) * dx + (f->at[1] - p[2]) * dz) / (dx * dx + dz * dz + 1e-18), 0, 1);
                offer_obstacle(f, (float)(p[0] + dx * along), (float)(p[2] + dz * along), (float)WALL_REACH);
            }
        }
    }
}

static void enqueue(Floor *all, int32_t *tail, int32_t i) {
    if (all[i].queued) return;
    all[i].queued = true, all[i].next_queued = 0;
    *tail = all[*tail].next_queued = i;
}

/* Spreads each obstacle over connected floors, and opens those whose whole cell is a radius from it. */
static void erode(Heightfield *field) {
    Floor *all = field->floors;
    const double radius = field->agent->radius + 0.05;
    int32_t tail = 0;
    for (int32_t i = 1; i < field->floor_count; i++) {
        const int32_t *n = all[i].neighbours;
        if (all[i].clearance == FAR && !(n[0] && n[1] && n[2] && n[3])) offer_obstacle(all + i, all[i].at[0], all[i].at[1], 1);
        if (all[i].clearance < FAR) enqueue(all, &tail, i);
    }
    for (int32_t i = all[0].next_queued; i; all[i].queued = false, i = all[i].next_queued)
        for (const int32_t *n = all[i].neighbours; n < all[i].neighbours + 4; n++)
            if (*n && offer_obstacle(all + *n, all[i].obstacle[0], all[i].obstacle[1], (float)radius + 1)) enqueue(all, &tail, *n);
    for (Floor *f = all + 1; f < all + field->floor_count; f++)
        f->open = f->clearance == FAR ||
                  hypot(fmax(fabs(f->obstacle[0] - f->at[0]) - 0.5, 0), fmax(fabs(f->obstacle[1] - f->at[1]) - 0.5, 0)) >= radius;
}

/* Level floors keep their exact heights. Rolling ground may be a cell off, for fewer polygons. */
static bool joins(const Floor *seed, const Floor *f, int end) {
    const double y = seed->y + seed->slope[0] * (f->at[0] - seed->at[0]) + seed->slope[1] * (f->at[1] - seed->at[1]);
    const bool level = fabs(seed->slope[0]) + fabs(seed->slope[1]) < 1e-4;
    return f->open && f->at[0] < end && f->at[1] < end && fabs(f->y - y) <= (level ? FLUSH : 1);
}

static bool merge(Heightfield *field, Tile *tile, const int32_t origin[2]) {
    Floor *all = field->floors;
    const int border = tile_border(field->agent), end = border + TILE;
    for (int32_t i = 1; i < field->floor_count; i++) {
        const Floor *seed = all + i;
        if (seed->at[0] < border || seed->at[1] < border) continue;
        int32_t row[TILE], width = 0, depth = 0;
        for (int32_t j = i; width < TILE && joins(seed, all + j, end); j = all[j].neighbours[1]) row[width++] = j;
        if (!width) continue;
        for (bool whole = true; whole; depth++) {
            for (int k = 0; k < width; k++) all[row[k]].open = false, row[k] = all[row[k]].neighbours[3];
            for (int k = 0; k < width; k++) whole = whole && joins(seed, all + row[k], end);
        }
        if (!reserve(&tile->polygons, &tile->capacity, tile->count + 1, sizeof(Polygon))) return false;
        const int32_t x = origin[0] + seed->at[0] - border, z = origin[1] + seed->at[1] - border;
        tile->polygons[tile->count++] = (Polygon){.low = {x, z}, .high = {x + width, z + depth},
            .y = seed->y - (seed->slope[0] + seed->slope[1]) / 2, .slope = {seed->slope[0], seed->slope[1]}};
    }
    return true;
}

bool build_tile(Tile *tile, const int32_t origin[2], const AgentSize *agent, double cell,
                const double (*triangles)[3][3], const int32_t *bodies, Py_ssize_t count) {
    if (!count) return true;
    const int border = tile_border(agent), side = TILE + 2 * border;
    const double corner[3] = {origin[0] - border + 0.5, 0, origin[1] - border + 0.5};
    Heightfield field = {agent, side, calloc(2 * side * side + 1, sizeof(int32_t)), .surface_count = 1, .floor_count = 1};
    if (!field.lowest) return PyErr_NoMemory(), false;
    field.first = field.lowest + side * side;
    Triangle t;
    bool ok = reserve(&field.floors, &field.floor_capacity, side * side, sizeof(Floor));
    for (Py_ssize_t i = 0; ok && i < count; i++)
        if (prepare(&t, triangles[i], corner, cell, &field)) ok = rasterise(&field, &t, bodies[i]);
    if (ok && (ok = find_floors(&field))) {
        for (Py_ssize_t i = 0; i < count; i++)
            if (prepare(&t, triangles[i], corner, cell, &field) && !t.gentle) mark_wall(&field, &t);
        erode(&field);
        ok = merge(&field, tile, origin);
    }
    return free(field.lowest), free(field.surfaces), free(field.floors), ok;
}
