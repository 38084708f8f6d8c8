/* Levels of detail by half-edge collapse, so that every level indexes the mesh's own vertices.
 *
 * Errors are measured, where quadrics would only estimate their mean. A removed vertex stays on as
 * a sample of the original surface, listed under the triangle nearest to it, and a collapse is made
 * only if all the samples of its fan remain within the error limit. The limit doubles each round.
 *
 * A *wedge* is a row of attributes, and a *vertex* is all the wedges at one place. A row's columns:
 *
 *     | position | deformation | texture coordinates | normal, colour, ... |
 *     0          3           welded               lengths               width
 *
 * Up to `lengths` they are distances, and the largest deviation counts. The others change the
 * shading, so their squared deviation is integrated over the fan's area. The mesh is one unit across.
 */
#include "native.h"

#define NONE (-1)
#define MAX_WIDTH 64
#define MAX_FAN 24
#define MAX_VALENCE 1024 /* Of a collapse's target, which bounds the time that it takes. */
#define MAX_LEVELS 16
#define FIRST_LIMIT (1.0f / 16384)
#define LAST_LIMIT (1.0f / 16) /* Errors larger than this would add up over a field of tiny objects. */
#define FEWEST_TRIANGLES 48
#define LEVEL_RATIO 0.65       /* A level has at most this share of the triangles of the one before; */
#define LAST_LEVEL_RATIO 0.85  /* the coarsest, at most this. */
#define MIN_TURN_COSINE 0.25f  /* A collapse turns no triangle further than this. */
#define MAX_CONTRAST 0.3f      /* Beyond this a change is plain to see, and only its area matters. */
#define MAX_SHELL_LOSS 0.05    /* A shell shrinks by no more of its own coverage, */
#define MAX_MESH_LOSS 0.04     /* unless all of them together have lost less than this. */

typedef struct {
    float x, y, z;
} Point;

typedef struct {
    int32_t corners;     /* The first of a list through `Face.next`. */
    int32_t next_wedge;  /* A vertex is numbered as its first wedge, which starts this list. */
    int32_t next_sample;
    int32_t shell;       /* The connected component, by one of its vertices. */
    int32_t pass;        /* The last one that changed its fan. */
    float area;          /* Its share of the original surface. */
    float least_error;   /* Squared: no collapse of it costs less, while its fan stays as it is. */
} Vertex;

typedef struct {
    int32_t vertex[3], wedge[3], next[3]; /* vertex[0] is NONE once it has collapsed. */
    int32_t samples;
} Face;

typedef struct {
    float area, volume;
} Extent;

typedef struct {
    Extent original, lost;
} Shell;

typedef struct {
    float error;
    int32_t count;
    uint32_t *indices;
} Level;

typedef struct {
    const float *rows;
    int width, welded, lengths;
    int32_t row_count, face_count, alive, pass;
    Vertex *vertices;
    Face *faces;
    int32_t *remaining, remaining_count; /* The vertices that have not collapsed. */
    int32_t *samples; /* Those of the fan in hand, */
    uint8_t *nearest; /* and the new triangle that each would be listed under. */
    Shell *shells;
    double area, lost_coverage;
    float error; /* Squared. */
    Level levels[MAX_LEVELS];
    int level_count;
} Mesh;

/* The triangles around a vertex, in order: triangle i is (centre, ring[i], ring[i + 1]). */
typedef struct {
    int32_t centre, sample_count;
    int count;
    int32_t corner[MAX_FAN], ring[MAX_FAN];
    const float *rows[MAX_FAN][3];
    Point normal[MAX_FAN]; /* As long as twice the area. */
    float area[MAX_FAN];
} Fan;

/* A triangle of a fan as a collapse would leave it. */
typedef struct {
    int32_t corner, wedge;
    const float *rows[3];
    Point normal, inward[3]; /* Unit vectors: of the plane, and of the edge opposite each corner. */
    float area, offset[3], per_height[3];
} Moved;

static inline Point point(const float *row) { return (Point){row[0], row[1], row[2]}; }
static inline Point minus(Point a, Point b) { return (Point){a.x - b.x, a.y - b.y, a.z - b.z}; }
static inline Point scaled(Point a, float s) { return (Point){a.x * s, a.y * s, a.z * s}; }
static inline float dot(Point a, Point b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline Point cross(Point a, Point b) {
    return (Point){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
static inline Point normal_of(const float *a, const float *b, const float *c) {
    return cross(minus(point(b), point(a)), minus(point(c), point(a)));
}
static inline const float *row(const Mesh *m, int32_t wedge) { return m->rows + (size_t)wedge * m->width; }
static inline int32_t *next_corner(Mesh *m, int32_t corner) { return m->faces[corner / 3].next + corner % 3; }
static inline int32_t wedge_at(const Mesh *m, int32_t corner, int turn) {
    return m->faces[corner / 3].wedge[(corner + turn) % 3];
}
static inline int32_t vertex_at(const Mesh *m, int32_t corner, int turn) {
    return m->faces[corner / 3].vertex[(corner + turn) % 3];
}

/* Connectivity */

/* Returns, for each row, the first row that starts with the same `columns`; or NULL. */
static int32_t *weld(const Mesh *m, int columns) {
    size_t size = 2;
    while (size < (size_t)m->row_count * 2) size *= 2;
    int32_t *table = malloc(size * sizeof *table), *first = malloc(m->row_count * sizeof *first);
    if (!table || !first) return free(table), free(first), NULL;
    memset(table, NONE, size * sizeof *table);
    for (int32_t i = 0; i < m->row_count; i++) {
        uint64_t hash = 0;
        for (int c = 0; c < columns; c++) {
            uint32_t bits;
            memcpy(&bits, row(m, i) + c, sizeof bits);
            hash = (hash ^ hash >> 29 ^ bits) * 0x9E3779B97F4A7C15u;
        }
        size_t slot = hash >> 32 & (size - 1);
        while (table[slot] != NONE && memcmp(row(m, table[slot]), row(m, i), columns * sizeof(float)))
            slot = (slot + 1) & (size - 1);
        if (table[slot] == NONE) table[slot] = i;
        first[i] = table[slot];
    }
    free(table);
    return first;
}

static int32_t find_shell(Vertex *vertices, int32_t v) {
    while (vertices[v].shell != v) v = vertices[v].shell = vertices[vertices[v].shell].shell;
    return v;
}

/* Welds the faces, whose wedges are as given, and leaves out the degenerate ones. */
static bool connect_faces(Mesh *m) {
    int32_t *vertex = weld(m, m->welded), *wedge = weld(m, m->width);
    if (!vertex || !wedge) return free(vertex), free(wedge), false;
    Vertex *vertices = m->vertices;
    for (int32_t i = 0; i < m->row_count; i++) {
        vertices[i] = (Vertex){.corners = NONE, .next_wedge = NONE, .shell = i};
        if (vertex[i] == i) m->remaining[m->remaining_count++] = i;
        if (wedge[i] != i || vertex[i] == i) continue;
        vertices[i].next_wedge = vertices[vertex[i]].next_wedge;
        vertices[vertex[i]].next_wedge = i;
    }
    for (int32_t f = 0; f < m->face_count; f++) {
        Face *face = m->faces + f;
        int32_t *v = face->vertex;
        for (int k = 0; k < 3; k++) v[k] = vertex[face->wedge[k]], face->wedge[k] = wedge[face->wedge[k]];
        face->samples = NONE;
        if (v[0] == v[1] || v[1] == v[2] || v[2] == v[0]) {
            v[0] = NONE;
            continue;
        }
        m->alive++;
        Point normal = normal_of(row(m, v[0]), row(m, v[1]), row(m, v[2]));
        int32_t shell = find_shell(vertices, v[0]);
        for (int k = 0; k < 3; k++) {
            face->next[k] = vertices[v[k]].corners;
            vertices[v[k]].corners = 3 * f + k;
            vertices[v[k]].area += sqrtf(dot(normal, normal)) / 6;
            vertices[find_shell(vertices, v[k])].shell = shell;
        }
    }
    free(vertex), free(wedge);
    return true;
}

/* Returns the corner that `link` leads to, having unlinked those of collapsed faces. */
static inline int32_t live_corner(Mesh *m, int32_t *link) {
    while (*link != NONE && m->faces[*link / 3].vertex[0] == NONE) *link = *next_corner(m, *link);
    return *link;
}

/* False unless the vertex's triangles form one closed disc. So open borders, where another mesh
 * may join on, and non-manifold vertices never move. */
static bool gather_fan(Mesh *m, int32_t centre, Fan *fan) {
    int32_t corners[MAX_FAN], starts[MAX_FAN], corner;
    int count = 0;
    for (int32_t *link = &m->vertices[centre].corners; (corner = live_corner(m, link)) != NONE;
         link = next_corner(m, corner)) {
        if (count == MAX_FAN) return false;
        starts[count] = vertex_at(m, corner, 1);
        for (int i = 0; i < count; i++)
            if (starts[i] == starts[count]) return false;
        corners[count++] = corner;
    }
    if (count < 3) return false;
    for (int i = 0, at = 0; i < count; i++) {
        fan->corner[i] = corner = corners[at];
        fan->ring[i] = starts[at];
        for (int k = 0; k < 3; k++) fan->rows[i][k] = row(m, wedge_at(m, corner, k));
        fan->normal[i] = normal_of(fan->rows[i][0], fan->rows[i][1], fan->rows[i][2]);
        fan->area[i] = sqrtf(dot(fan->normal[i], fan->normal[i])) / 2;
        int32_t end = vertex_at(m, corner, 2);
        for (at = 0; at < count && starts[at] != end;) at++;
        if (at == count || (at == 0) != (i == count - 1)) return false;
    }
    fan->centre = centre, fan->count = count, fan->sample_count = 1;
    return true;
}

static void gather_samples(Mesh *m, Fan *fan) {
    for (int i = 0; i < fan->count; i++)
        for (int32_t s = m->faces[fan->corner[i] / 3].samples; s != NONE; s = m->vertices[s].next_sample)
            m->samples[fan->sample_count++] = s;
}

/* The link condition: a collapse must not pinch a tube shut, or flatten a tetrahedron. */
static bool keeps_topology(Mesh *m, const Fan *fan, int target) {
    int32_t corner;
    int valence = 0;
    for (int32_t *link = &m->vertices[fan->ring[target]].corners; (corner = live_corner(m, link)) != NONE;
         link = next_corner(m, corner)) {
        if (++valence > MAX_VALENCE) return false;
        int32_t a = vertex_at(m, corner, 1), b = vertex_at(m, corner, 2);
        for (int step = 2; step < fan->count - 1; step++) {
            int32_t opposite = fan->ring[(target + step) % fan->count];
            if (opposite == a || opposite == b) return false;
        }
    }
    return fan->count > 3 || valence > 3;
}

/* The error of a collapse */

static inline float squared_difference(const float *a, const float *b, int from, int to) {
    float sum = 0;
    for (int c = from; c < to; c++) sum += (a[c] - b[c]) * (a[c] - b[c]);
    return sum;
}

static inline bool same_chart(const Mesh *m, int32_t a, int32_t b) {
    return squared_difference(row(m, a), row(m, b), m->welded, m->lengths) < 1e-11f;
}

/* Returns the target's wedge that replaces one of the centre's, or NONE. A texture's seam can only
 * collapse along itself. Creases and facets take the most similar wedge, and pay for it in error. */
static int32_t matching_wedge(const Mesh *m, const Fan *fan, int target, int32_t wedge) {
    int32_t after = fan->corner[target], before = fan->corner[(target ? target : fan->count) - 1];
    if (wedge == wedge_at(m, after, 0)) return wedge_at(m, after, 1);
    if (wedge == wedge_at(m, before, 0)) return wedge_at(m, before, 2);
    int32_t chart = same_chart(m, wedge, wedge_at(m, after, 0))    ? wedge_at(m, after, 1)
                    : same_chart(m, wedge, wedge_at(m, before, 0)) ? wedge_at(m, before, 2)
                                                                   : NONE;
    if (chart == NONE) return NONE;
    int32_t best = chart, other = fan->ring[target];
    float least = INFINITY;
    for (int tried = 0; other != NONE && tried < MAX_FAN; other = m->vertices[other].next_wedge, tried++) {
        float difference = squared_difference(row(m, other), row(m, wedge), m->lengths, m->width);
        if (difference < least && same_chart(m, other, chart)) least = difference, best = other;
    }
    return best;
}

/* Places the triangles that remain when the centre moves to ring[target], and returns a lower bound
 * on the squared error: infinity if one of them would fold over or lose its area. */
static float move_fan(const Fan *fan, int target, Moved *moved) {
    const float *to = fan->rows[target][1];
    Point step = minus(point(fan->rows[0][0]), point(to));
    float least = INFINITY;
    for (int n = 0, i = target; n < fan->count - 2; n++) {
        Moved *t = moved + n;
        if (++i == fan->count) i = 0;
        t->corner = fan->corner[i], t->rows[1] = fan->rows[i][1], t->rows[2] = fan->rows[i][2];
        Point normal = normal_of(to, t->rows[1], t->rows[2]);
        float length = sqrtf(dot(normal, normal));
        if (!(length > 1e-13f) || dot(normal, fan->normal[i]) < MIN_TURN_COSINE * 2 * fan->area[i] * length)
            return INFINITY;
        t->normal = scaled(normal, 1 / length), t->area = length / 2;
        least = smaller(least, fabsf(dot(t->normal, step)));
    }
    return least * least;
}

/* Completes the moved triangles. False if one of them would cross a seam. */
static bool attach_fan(const Mesh *m, const Fan *fan, int target, Moved *moved) {
    for (Moved *t = moved; t < moved + fan->count - 2; t++) {
        t->wedge = matching_wedge(m, fan, target, wedge_at(m, t->corner, 0));
        if (t->wedge == NONE) return false;
        t->rows[0] = row(m, t->wedge);
        for (int k = 0; k < 3; k++) {
            Point start = point(t->rows[(k + 1) % 3]), edge = minus(point(t->rows[(k + 2) % 3]), start);
            float edge_length = sqrtf(dot(edge, edge));
            t->inward[k] = scaled(cross(t->normal, edge), 1 / edge_length);
            t->offset[k] = k ? 0 : dot(t->inward[0], minus(start, point(t->rows[0])));
            t->per_height[k] = edge_length / (2 * t->area);
        }
    }
    return true;
}

typedef struct {
    float distance, shading; /* Both squared. */
} Deviation;

/* Compares a sample with the nearest point of a triangle, given how far inside each edge it is. */
static inline Deviation deviation_from(const Mesh *m, const Moved *t, const float *inside, const float *sample) {
    float weight[3];
    int k = inside[1] < inside[0];
    if (inside[2] < inside[k]) k = 2;
    if (inside[k] >= 0) {
        weight[1] = inside[1] * t->per_height[1], weight[2] = inside[2] * t->per_height[2];
    } else {
        int from = (k + 1) % 3, to = (k + 2) % 3;
        Point start = point(t->rows[from]), edge = minus(point(t->rows[to]), start);
        weight[to] = smaller(larger(dot(minus(point(sample), start), edge) / dot(edge, edge), 0), 1);
        weight[from] = 1 - weight[to], weight[k] = 0;
    }
    const float *a = t->rows[0], *b = t->rows[1], *c = t->rows[2];
    Deviation sum = {0, 0};
    for (int i = 0; i < m->width; i++) {
        float difference = a[i] - sample[i] + weight[1] * (b[i] - a[i]) + weight[2] * (c[i] - a[i]);
        if (i < m->lengths) sum.distance += difference * difference;
        else sum.shading += difference * difference;
    }
    sum.shading = smaller(MAX_CONTRAST * MAX_CONTRAST, sum.shading);
    return sum;
}

/* Finds the triangle that best stands for a sample of that area, and adds to `total`. */
static int add_sample(const Mesh *m, const Moved *moved, int count, const float *sample, float area,
                      Deviation *total) {
    float inside[MAX_FAN][3], bound[MAX_FAN];
    Point p = minus(point(sample), point(moved[0].rows[0]));
    int first = 0, n = 0;
    do {
        float height = dot(moved[n].normal, p), outside = 0;
        for (int k = 0; k < 3; k++) {
            inside[n][k] = dot(moved[n].inward[k], p) - moved[n].offset[k];
            outside = smaller(outside, inside[n][k]);
        }
        bound[n] = height * height + outside * outside;
        if (bound[n] < bound[first]) first = n;
    } while (++n < count);
    int nearest = first;
    Deviation best = deviation_from(m, moved + first, inside[first], sample);
    for (n = 0; n < count; n++) {
        float least = best.distance + best.shading * area;
        if (n == first || bound[n] >= least) continue;
        Deviation other = deviation_from(m, moved + n, inside[n], sample);
        if (other.distance + other.shading * area < least) best = other, nearest = n;
    }
    total->distance = larger(total->distance, best.distance);
    total->shading += best.shading * area;
    return nearest;
}

static inline float error_of(Deviation d) { return larger(d.distance, d.shading); }

/* Returns the squared error of a collapse, or as much of it as first passes the limit. */
static float measure(Mesh *m, Fan *fan, const Moved *moved, float limit) {
    Deviation total = {0, 0}, step = {0, 0};
    m->samples[0] = fan->centre;
    for (int32_t i = 0; i < fan->sample_count; i++) {
        int32_t s = m->samples[i];
        m->nearest[i] = (uint8_t)add_sample(m, moved, fan->count - 2, row(m, s), m->vertices[s].area, &total);
        if (!(error_of(total) <= limit)) return error_of(total);
        if (fan->sample_count == 1) gather_samples(m, fan); /* Most collapses fail at the centre. */
    }
    /* Large triangles can move while no vertex does, most of all where old and new edges cross. So
     * each old triangle gives a sample too, just inside the middle of its edge from the centre. */
    for (int i = 0; i < fan->count && error_of(step) <= limit; i++) {
        const float *const *corners = fan->rows[i];
        float sample[MAX_WIDTH];
        for (int c = 0; c < m->width; c++) sample[c] = (corners[0][c] + corners[1][c]) * 0.45f + corners[2][c] * 0.1f;
        add_sample(m, moved, fan->count - 2, sample, fan->area[i], &step);
    }
    return larger(error_of(total), error_of(step));
}

/* Coverage. Thousands of needles or pebbles can each shrink by less than a pixel, and together fade
 * away. A shell has shrunk if it has lost both area and volume: a rough one that is smoothed loses
 * only area. */

static void measure_shells(Mesh *m) {
    for (int32_t i = 0; i < m->row_count; i++) m->vertices[i].shell = find_shell(m->vertices, i);
    for (int32_t f = 0; f < m->face_count; f++) {
        const int32_t *v = m->faces[f].vertex;
        if (v[0] == NONE) continue;
        int32_t shell = m->vertices[v[0]].shell;
        Point normal = normal_of(row(m, v[0]), row(m, v[1]), row(m, v[2]));
        float area = sqrtf(dot(normal, normal)) / 2;
        m->area += area, m->shells[shell].original.area += area;
        m->shells[shell].original.volume += dot(normal, minus(point(row(m, v[0])), point(row(m, shell)))) / 6;
    }
}

static float lost_coverage(Shell s) {
    if (!s.original.volume) return 0;
    return larger(smaller(s.lost.area, s.original.area * s.lost.volume / s.original.volume), 0);
}

/* Charges a collapse to its shell, or returns false if the shell cannot afford it. */
static bool spend_coverage(Mesh *m, const Fan *fan, const Moved *moved) {
    Shell *shell = m->shells + m->vertices[fan->centre].shell, after = *shell;
    Point step = minus(point(fan->rows[0][0]), point(moved[0].rows[0]));
    float area = 0;
    for (int i = 0; i < fan->count; i++) {
        area += fan->area[i] - (i < fan->count - 2 ? moved[i].area : 0);
        after.lost.volume += dot(fan->normal[i], step) / 6;
    }
    after.lost.area += fabsf(area); /* Area that is gained by crumpling covers nothing. */
    float lost = lost_coverage(after), more = lost - lost_coverage(*shell);
    if (more > 0 && lost > MAX_SHELL_LOSS * shell->original.area && m->lost_coverage + more > MAX_MESH_LOSS * m->area)
        return false;
    *shell = after, m->lost_coverage += more;
    return true;
}

/* Collapsing */

static void collapse(Mesh *m, const Fan *fan, int target, const Moved *moved) {
    Vertex *to = m->vertices + fan->ring[target];
    m->faces[fan->corner[target] / 3].vertex[0] = NONE;
    m->faces[fan->corner[(target ? target : fan->count) - 1] / 3].vertex[0] = NONE;
    m->alive -= 2;
    for (int n = 0; n < fan->count - 2; n++) {
        Face *face = m->faces + moved[n].corner / 3;
        int k = moved[n].corner % 3;
        face->vertex[k] = fan->ring[target], face->wedge[k] = moved[n].wedge, face->samples = NONE;
        face->next[k] = to->corners, to->corners = moved[n].corner;
    }
    for (int32_t i = 0; i < fan->sample_count; i++) {
        Face *face = m->faces + moved[m->nearest[i]].corner / 3;
        m->vertices[m->samples[i]].next_sample = face->samples, face->samples = m->samples[i];
    }
    for (int i = 0; i < fan->count; i++) {
        Vertex *neighbour = m->vertices + fan->ring[i];
        neighbour->least_error = 0, neighbour->pass = m->pass;
    }
    m->vertices[fan->centre].corners = NONE;
}

/* Collapses a vertex along its shortest edge that stays within the limit, if one does. */
static void try_vertex(Mesh *m, int32_t centre, float limit) {
    Fan fan;
    Moved moved[MAX_FAN];
    float lengths[MAX_FAN], *least_error = &m->vertices[centre].least_error;
    *least_error = INFINITY;
    if (!gather_fan(m, centre, &fan)) return;
    for (int i = 0; i < fan.count; i++) lengths[i] = squared_difference(fan.rows[i][0], fan.rows[i][1], 0, 3);
    for (int tried = 0; tried < fan.count; tried++) {
        int target = 0;
        for (int i = 1; i < fan.count; i++)
            if (lengths[i] < lengths[target]) target = i;
        lengths[target] = INFINITY;
        float error = move_fan(&fan, target, moved);
        if (error <= limit) error = attach_fan(m, &fan, target, moved) ? measure(m, &fan, moved, limit) : INFINITY;
        if (!(error <= limit)) {
            *least_error = smaller(error, *least_error);
        } else if (keeps_topology(m, &fan, target) && spend_coverage(m, &fan, moved)) {
            m->error = larger(m->error, error);
            collapse(m, &fan, target, moved);
            return;
        }
    }
}

/* A pass changes no fan twice, which keeps the triangles even in size. */
static void collapse_within(Mesh *m, float limit) {
    int32_t before;
    do {
        before = m->alive;
        m->pass++;
        int32_t kept = 0;
        for (int32_t i = 0; i < m->remaining_count; i++) {
            int32_t centre = m->remaining[i];
            const Vertex *v = m->vertices + centre;
            if (v->pass != m->pass && v->least_error <= limit && m->alive > FEWEST_TRIANGLES)
                try_vertex(m, centre, limit);
            if (v->corners != NONE) m->remaining[kept++] = centre;
        }
        m->remaining_count = kept;
    } while (before - m->alive > before / 16);
}

/* Levels */

static bool add_level(Mesh *m) {
    uint32_t *out = malloc((size_t)m->alive * 3 * sizeof *out);
    if (!out) return false;
    m->levels[m->level_count++] = (Level){sqrtf(m->error), m->alive, out};
    for (int32_t f = 0; f < m->face_count; f++)
        for (int k = 0; k < 3 && m->faces[f].vertex[0] != NONE; k++) *out++ = m->faces[f].wedge[k];
    return true;
}

/* Calls nothing of Python's. False if memory ran out. */
static bool build_levels(Mesh *m) {
    size_t count = m->row_count;
    m->vertices = malloc(count * sizeof(Vertex)), m->remaining = malloc(count * sizeof(int32_t));
    m->samples = malloc(count * sizeof(int32_t)), m->nearest = malloc(count);
    m->shells = calloc(count, sizeof(Shell));
    bool ok = m->vertices && m->remaining && m->samples && m->nearest && m->shells && connect_faces(m);
    if (ok) measure_shells(m);
    int32_t last = m->face_count;
    for (float limit = FIRST_LIMIT; ok && m->alive && limit <= LAST_LIMIT && m->level_count < MAX_LEVELS; limit *= 2) {
        collapse_within(m, limit * limit);
        if (m->alive <= (limit < LAST_LIMIT ? LEVEL_RATIO : LAST_LEVEL_RATIO) * last) ok = add_level(m), last = m->alive;
    }
    free(m->vertices), free(m->remaining), free(m->samples), free(m->nearest), free(m->shells);
    return ok;
}

/* Copies the triangles, so that another thread cannot change them once they are checked. */
static bool read_faces(Mesh *m, PyObject *triangles) {
    Py_buffer view;
    Py_ssize_t count = get_records(triangles, &view, 3 * sizeof(int32_t), false), capacity = 0;
    if (count < 0) return false;
    bool ok = count < INT32_MAX / 4 ? reserve(&m->faces, &capacity, count, sizeof(Face)) : (PyErr_NoMemory(), false);
    for (; ok && m->face_count < count; m->face_count++) {
        int32_t *wedges = m->faces[m->face_count].wedge;
        memcpy(wedges, (char *)view.buf + (size_t)m->face_count * 3 * sizeof *wedges, 3 * sizeof *wedges);
        for (int k = 0; k < 3; k++) ok = ok && wedges[k] >= 0 && wedges[k] < m->row_count;
        if (!ok) PyErr_SetString(PyExc_ValueError, "a triangle names a row that is not there");
    }
    PyBuffer_Release(&view);
    return ok;
}

static PyObject *list_levels(const Mesh *m) {
    PyObject *list = PyList_New(m->level_count);
    for (int i = 0; list && i < m->level_count; i++) {
        const Level *level = m->levels + i;
        PyObject *pair = Py_BuildValue("dy#", (double)level->error, (const char *)level->indices,
                                       (Py_ssize_t)(level->count * 3 * sizeof(uint32_t)));
        if (!pair || PyList_SetItem(list, i, pair) < 0) Py_CLEAR(list);
    }
    return list;
}

PyObject *simplify(PyObject *module, PyObject *args) {
    Mesh m = {0};
    PyObject *rows, *triangles, *levels = NULL;
    if (!PyArg_ParseTuple(args, "O!Oiii", &PyBytes_Type, &rows, &triangles, &m.welded, &m.lengths, &m.width))
        return NULL;
    if (m.welded < 3 || m.lengths < m.welded || m.width < m.lengths || m.width > MAX_WIDTH)
        return PyErr_Format(PyExc_ValueError, "the columns need 3 <= welded <= lengths <= width <= %d", MAX_WIDTH);
    size_t row_count = PyBytes_Size(rows) / (m.width * sizeof(float));
    if (row_count > INT32_MAX / 4) return PyErr_NoMemory();
    m.rows = (const float *)PyBytes_AsString(rows), m.row_count = (int32_t)row_count;
    if (read_faces(&m, triangles)) {
        bool ok;
        Py_BEGIN_ALLOW_THREADS
        ok = !m.face_count || build_levels(&m);
        Py_END_ALLOW_THREADS
        levels = ok ? list_levels(&m) : PyErr_NoMemory();
    }
    for (int i = 0; i < m.level_count; i++) free(m.levels[i].indices);
    free(m.faces);
    return levels;
}
