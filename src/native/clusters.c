/* Light clusters: hierarchical hash grids in world space, which glsl/lights.glsl looks up by position.
 *
 * Each lamp goes into the one grid whose cells are about as wide as its radius, so it lies in at
 * most 4 x 4 x 4 cells however far it reaches. Cells are powers of two wide, so that the CPU and
 * the GPU agree exactly on the cell of a point. The result is one array of integers:
 *
 *     for each bucket of each grid, the index at which its list starts | the end of the last list |
 *     the lists, of rows in the table of lights
 */
#include "lights.h"

#define MAX_GRIDS 12 /* As in render/sources.py. */
#define SPAN 4
#define MAX_CELLS (SPAN * SPAN * SPAN)
#define MAX_RADIUS 1.49f /* In cells. Under (SPAN - 1) / 2, with room for rounding. */
#define PADDING 1.002f   /* Shaders round too. */
#define MAX_COORDINATE (1 << 20) /* In cells, so that floats hold every cell's number exactly. */
#define MIN_LEVEL (-16)
#define LEVEL_COUNT 128
#define MAX_LAMPS (INT32_MAX / 4 / MAX_CELLS)

/* fl_ClusterGrid, in the std140 layout. */
typedef struct {
    float first_cell[3], cells_per_unit;
    float last_cell[3];
    uint32_t first_bucket;
    uint32_t strides[3], bucket_mask;
} Grid;

/* A lamp's bounding sphere: in the world's units, and then in cells of its grid. */
typedef struct {
    float centre[3], radius;
    int32_t row, level, grid, cells;
} Lamp;

/* False for a lamp that lights nothing. */
static bool bound_lamp(const Light *light, Lamp *lamp) {
    float range = light->range < 1e30f ? light->range : 1e30f, ahead = 0, radius = range, farthest = 0;
    if (!is_lamp(light) || !(light->range > 0)) return false;
    float cosine = light->type == LIGHT_SPOT ? -light->cone_offset / light->cone_scale - 1e-3f : 0;
    if (cosine > 0.7072f) ahead = radius = range / (2 * cosine); /* The tip is on the sphere too. */
    else if (cosine > 0) ahead = range * cosine, radius = range * sqrtf(1 - cosine * cosine);
    for (int i = 0; i < 3; i++) {
        lamp->centre[i] = light->position[i] + light->direction[i] * ahead;
        if (!(fabsf(lamp->centre[i]) < 1e36f)) return false;
        if (fabsf(lamp->centre[i]) > farthest) farthest = fabsf(lamp->centre[i]);
    }
    lamp->radius = radius * PADDING + (ahead ? farthest * 2e-7f : 0);
    float by_radius = lamp->radius / MAX_RADIUS, by_distance = farthest / MAX_COORDINATE;
    int exponent;
    frexpf(by_radius > by_distance ? by_radius : by_distance, &exponent);
    lamp->level = exponent > MIN_LEVEL ? exponent - MIN_LEVEL : 0;
    return lamp->level < LEVEL_COUNT;
}

/* Gives each level that has lamps a grid; past MAX_GRIDS, the finest share one. Returns the count. */
static int assign_grids(Lamp *lamps, int32_t count, Grid *grids) {
    bool used[LEVEL_COUNT] = {0};
    int grid_of[LEVEL_COUNT], grid_count = 0;
    for (int32_t i = 0; i < count; i++) used[lamps[i].level] = true;
    for (int level = LEVEL_COUNT - 1; level >= 0; level--) {
        if (used[level] && grid_count < MAX_GRIDS)
            grids[grid_count++] = (Grid){{INFINITY, INFINITY, INFINITY}, ldexpf(1, -(level + MIN_LEVEL)),
                                         {-INFINITY, -INFINITY, -INFINITY}};
        grid_of[level] = grid_count - 1;
    }
    for (Lamp *lamp = lamps; lamp < lamps + count; lamp++) {
        Grid *grid = grids + (lamp->grid = grid_of[lamp->level]);
        lamp->radius *= grid->cells_per_unit;
        for (int i = 0; i < 3; i++) {
            float centre = lamp->centre[i] *= grid->cells_per_unit;
            float first = (float)floor((double)centre - lamp->radius), last = (float)floor((double)centre + lamp->radius);
            if (first < grid->first_cell[i]) grid->first_cell[i] = first;
            if (last > grid->last_cell[i]) grid->last_cell[i] = last;
        }
    }
    return grid_count;
}

/* Gives every cell a bucket of its own where they are few enough, and hashes them otherwise. */
static void size_grid(Grid *grid, int32_t lamps) {
    double size[3];
    for (int i = 0; i < 3; i++) size[i] = grid->last_cell[i] - grid->first_cell[i] + 1;
    double cells = size[0] * size[1] * size[2];
    uint32_t buckets = MAX_CELLS;
    while (buckets < cells && buckets < (uint32_t)lamps * MAX_CELLS / 2) buckets *= 2;
    grid->bucket_mask = buckets - 1;
    grid->strides[0] = 1;
    /* The hash's strides end in SPAN and SPAN^2, so that no two cells of a lamp share a bucket. */
    grid->strides[1] = cells <= buckets ? (uint32_t)size[0] : (uint32_t)(buckets * 0.7548777) / MAX_CELLS * MAX_CELLS + SPAN;
    grid->strides[2] = cells <= buckets ? (uint32_t)(size[0] * size[1])
                                        : (uint32_t)(buckets * 0.5698403) / MAX_CELLS * MAX_CELLS + SPAN * SPAN;
}

/* Writes the bucket of each cell that a lamp touches, and returns their count. */
static int32_t list_buckets(const Lamp *lamp, const Grid *grid, uint32_t *out) {
    float gaps[3][SPAN]; /* Squared distances from the centre to each layer of cells. */
    uint32_t corner = 0;
    for (int i = 0; i < 3; i++) {
        float first = (float)floor((double)lamp->centre[i] - lamp->radius), centre = lamp->centre[i] - first;
        corner += (uint32_t)(first - grid->first_cell[i]) * grid->strides[i];
        for (int j = 0; j < SPAN; j++) {
            float gap = fabsf(centre - (j + 0.5f)) - 0.5f;
            gaps[i][j] = first + j > grid->last_cell[i] ? INFINITY : gap > 0 ? gap * gap : 0;
        }
    }
    /* The subtractions above lose up to a rounding of one cell, which matters to a tiny lamp. */
    float reach = lamp->radius * lamp->radius + 1e-6f;
    uint32_t first_bucket = grid->first_bucket, mask = grid->bucket_mask, up = grid->strides[1], back = grid->strides[2];
    int32_t count = 0;
    for (uint32_t z = 0; z < SPAN; z++) {
        for (uint32_t y = 0; y < SPAN; y++) {
            float left = reach - gaps[2][z] - gaps[1][y];
            if (left < 0) continue;
            for (uint32_t x = 0; x < SPAN; x++) {
                out[count] = first_bucket + ((corner + x + y * up + z * back) & mask);
                count += gaps[0][x] <= left;
            }
        }
    }
    return count;
}

/* A counting sort of the lamps by bucket. */
static PyObject *fill_lists(Lamp *lamps, int32_t count, const Grid *grids, uint32_t bucket_count, uint32_t *buckets) {
    uint32_t *end = buckets;
    for (Lamp *lamp = lamps; lamp < lamps + count; lamp++) end += lamp->cells = list_buckets(lamp, grids + lamp->grid, end);
    /* Whole texels. */
    size_t size = (bucket_count + 1 + (end - buckets) + 3) / 4 * 4 * sizeof(uint32_t);
    PyObject *result = PyBytes_FromStringAndSize(NULL, size);
    if (!result) return NULL;
    uint32_t *words = memset(PyBytes_AsString(result), 0, size), total = bucket_count + 1;
    for (const uint32_t *bucket = buckets; bucket < end; bucket++) words[*bucket]++;
    for (uint32_t i = 0; i <= bucket_count; i++) words[i] = total += words[i];
    /* Filling each list from its end leaves its bucket pointing at its start. */
    for (int32_t i = count - 1; i >= 0; i--)
        for (int32_t left = lamps[i].cells, row = lamps[i].row; left; left--) words[--words[*--end]] = row;
    return result;
}

static PyObject *build(const Light *lights, int32_t rows, Lamp *lamps, uint32_t *buckets) {
    int32_t count = 0, populations[MAX_GRIDS] = {0};
    for (int32_t row = 0; row < rows; row++)
        if (bound_lamp(lights + row, lamps + count)) lamps[count++].row = row;
    Grid grids[MAX_GRIDS];
    int grid_count = assign_grids(lamps, count, grids);
    for (int32_t i = 0; i < count; i++) populations[lamps[i].grid]++;
    uint32_t bucket_count = 0;
    for (int i = 0; i < grid_count; i++) {
        size_grid(grids + i, populations[i]);
        grids[i].first_bucket = bucket_count;
        bucket_count += grids[i].bucket_mask + 1;
    }
    PyObject *lists = fill_lists(lamps, count, grids, bucket_count, buckets);
    return lists ? Py_BuildValue("y#N", grids, (Py_ssize_t)(grid_count * sizeof *grids), lists) : NULL;
}

PyObject *build_clusters(PyObject *module, PyObject *table) {
    Py_buffer view;
    Py_ssize_t rows = get_records(table, &view, sizeof(Light), false);
    if (rows < 0) return NULL;
    Lamp *lamps = rows <= MAX_LAMPS ? malloc((rows + 1) * sizeof *lamps) : NULL;
    uint32_t *buckets = lamps ? malloc((rows * MAX_CELLS + 1) * sizeof *buckets) : NULL;
    PyObject *result = buckets ? build(view.buf, (int32_t)rows, lamps, buckets) : PyErr_NoMemory();
    free(lamps), free(buckets);
    PyBuffer_Release(&view);
    return result;
}
