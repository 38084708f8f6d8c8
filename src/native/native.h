/* What runs per object per frame. Python hands in numbers and checked buffers; all memory that
 * rows or indices point into is owned here, so no misuse from Python can reach outside it. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The headers of Python 3.12 take None for immortal, which it is not where 3.11 loads the wheel. */
#undef Py_RETURN_NONE
#undef Py_RETURN_NOTIMPLEMENTED
#define Py_RETURN_NONE return Py_NewRef(Py_None)
#define Py_RETURN_NOTIMPLEMENTED return Py_NewRef(Py_NotImplemented)

#ifdef __GNUC__
#define PREFETCH(address) __builtin_prefetch(address)
#else
#define PREFETCH(address) ((void)(address))
#endif

#define METHOD(function) ((PyCFunction)(void (*)(void))(function))

extern PyTypeObject *Vec3Type, *StoreType, *HandleType, *PlacedType, *PlanType, *QueueType;
extern PyObject *StaleEntityError;
extern PyType_Spec vec3_spec, store_spec, handle_spec, placed_spec, plan_spec, queue_spec,
    walker_spec;
extern PyTypeObject *FieldAttributeType, *ViewType;
extern PyType_Spec field_attribute_spec, view_spec, view_attribute_spec;
/* The named tuples of core/vectors.py. Until it hands them over, both are `tuple`. */
extern PyObject *QuatType, *ColorType;

/* The names of the Python attributes that C uses, interned once. */
#define ATTRIBUTES(F)                                                                                  \
    F(systems) F(ready) F(to_tuple) F(index) F(toi) F(normal)                                          \
    F(_scene) F(world) F(runtime) F(thread) F(tables) F(component_types) F(rows) F(kept) F(changed)    \
    F(callbacks) F(read) F(write) F(_read) F(_write) F(_fields_of) F(__views__) F(__weakref__)         \
    F(__dictoffset__) F(_camera_target)
#define ATTRIBUTE_INDEX(name) NAME_##name,
enum { ATTRIBUTES(ATTRIBUTE_INDEX) ATTRIBUTE_COUNT };
extern PyObject *attribute_names[ATTRIBUTE_COUNT];
#define ATTRIBUTE(name) attribute_names[NAME_##name]

/* module.c */
void free_object(PyObject *self);
/* Grows *items to hold `wanted`, zeroing what is new. False with MemoryError set. */
bool reserve(void *items, Py_ssize_t *capacity, Py_ssize_t wanted, size_t size);
/* Gets a contiguous buffer that is a whole number of records; returns their count, or -1. */
Py_ssize_t get_records(PyObject *source, Py_buffer *view, size_t size, bool writable);

/* vec3.c */
PyObject *vec3_new(double x, double y, double z);
bool read_numbers(PyObject *source, double *out, int count, const char *name);

/* convert.c */
PyObject *tuple_new(PyObject *type, const double *v, int count);
bool is_tuple_class(PyObject *type);
/* Reads a number or up to 16, and returns how many, or 0 for anything else. */
int plain_input(PyObject *value, double out[16]);
bool plain_color(PyObject *value, double out[4], bool *floats);
/* Applies a `kinds.Rule`. NULL with no error set leaves the value to Python. */
PyObject *convert_plain(PyObject *rule, PyObject *value);
PyObject *convert(PyObject *module, PyObject *const *args, Py_ssize_t count);

/* fields.c */
PyObject *change_input(PyObject *module, PyObject *const *args, Py_ssize_t count);

/* rotation.c: quaternions are (x, y, z, w); Euler angles are degrees, and X acts first. */
#define DEGREE (3.14159265358979323846 / 180)
void quat_from_euler(const double euler[3], double out[4]);
/* `euler` comes in as the angles to stay near. */
void quat_to_euler(const double q[4], double euler[3]);
void quat_multiply(const double a[4], const double b[4], double out[4]);
void quat_turn(const double q[4], const double v[3], double out[3]);
/* The upright rotation that points -Z along `forward`. */
void quat_facing(const double forward[3], double out[4]);
bool quat_normalise(double q[4]);

PyObject *fill_view_matrix(PyObject *module, PyObject *args);

/* tuples.c: the arithmetic of Quat and Color. */
extern PyMethodDef tuple_functions[];

/* lights.c and clusters.c */
PyObject *place_lights(PyObject *module, PyObject *args);
PyObject *cull_lights(PyObject *module, PyObject *args);
PyObject *build_clusters(PyObject *module, PyObject *table);

/* boxes.c and shapes.c */
extern PyType_Spec box_tree_spec;
PyObject *compare_fields(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *place_glyphs(PyObject *module, PyObject *args);

/* decals.c */

PyObject *cut_decal(PyObject *module, PyObject *args);

/* normals.c */
PyObject *copy_points(PyObject *module, PyObject *args);
PyObject *smooth_normals(PyObject *module, PyObject *args);

/* faces.c */
PyObject *nearest_face(PyObject *module, PyObject *args);

/* sah.c and traced.c, for ray tracing */
PyObject *build_bvh(PyObject *module, PyObject *args);
PyObject *refit_bvh(PyObject *module, PyObject *args);
PyObject *place_instances(PyObject *module, PyObject *args);

/* navmesh.c and avoidance.c */
PyObject *turn_agents(PyObject *module, PyObject *args);
extern PyType_Spec tiled_mesh_spec;

/* simplify.c */
PyObject *simplify(PyObject *module, PyObject *args);

/* bodies.c, chunks.c, poses.c, sweeps.c, rapier.c and rays.c, for physics */
extern PyType_Spec transform_sync_spec, ray_tree_spec, chunk_tree_spec;
extern PyTypeObject *RayTreeType;
PyObject *ready_body(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *move_row(PyObject *module, PyObject *args);
PyObject *split_matrix(PyObject *module, PyObject *numbers);
PyObject *overlapping_boxes(PyObject *module, PyObject *args);
PyObject *measure_sweeps(PyObject *module, PyObject *args);
PyObject *close_pairs(PyObject *module, PyObject *args);
PyObject *vector_to_tuple(PyObject *module, PyObject *vector);
PyObject *vector_from_rapier(PyObject *module, PyObject *vector);
bool read_rapier_vector(PyObject *vector, double out[3]);
PyObject *cast_ray_in_trees(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *cast_ray(PyObject *module, PyObject *const *args, Py_ssize_t count);

/* Lists, once each, the watched rows whose world matrices may have changed. */
enum { WATCHED = 1, MOVED = 2 };
typedef struct Watcher {
    struct Watcher *next;
    uint8_t *state; /* Of each of `rows` rows. */
    int32_t *moved, count;
    Py_ssize_t rows;
} Watcher;

/* Tells a watcher and those after it. */
static inline void note_moved(Watcher *watcher, int32_t row) {
    for (; watcher; watcher = watcher->next)
        if (row < watcher->rows && watcher->state[row] == WATCHED)
            watcher->state[row] |= MOVED, watcher->moved[watcher->count++] = row;
}

/* yaml.c */
PyObject *read_decimals(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *plainly_equal(PyObject *module, PyObject *const *args, Py_ssize_t count);
PyObject *read_yaml(PyObject *module, PyObject *args);

/* store.c */
#define MAX_MAGNITUDE 1e30 /* Still finite as a float. */
#define UNBOUNDED 1e30f
/* Consecutive rows have bounding boxes at three levels. */
#define LEAF 8
#define RUN (8 * LEAF)
#define BLOCK (8 * RUN)

/* A local transform but for its position, which has a column of its own: it changes most. */
typedef struct {
    double rotation[4], scale[3];
    double euler[3]; /* Kept as written, so that saving gives back the user's numbers. */
    bool euler_stale, hidden;
    bool disabled; /* Hides it too, but is no part of its transform. */
    bool camera; /* Whether the entity has one, which may look at a target and never mirrors. */
    bool internal; /* No entity: it only draws for its parent. */
} Local;

typedef float Texel[4];

/* The rotation and scale of a world matrix, by rows. glsl/objects.glsl reads the same layout. */
typedef union {
    Texel rows[3];
    struct {
        float x[3];
        int32_t pose; /* The first row in the matrix palette, or -1 at rest. */
        float y[3];
        int32_t inputs; /* The first of its texels in `Store.inputs`. */
        float z[3];
        uint32_t stamp; /* New whenever the row gets a mesh, so that it then matches no previous frame. */
    };
} Basis;

typedef struct {
    int32_t parent, first, last, next, previous; /* Row 0 is the root, and so also "none". */
} Links;

typedef struct {
    float centre[3], radius;
} Sphere;

typedef struct {
    Sphere bounds;
    float extent[3]; /* Half the size of its box, which has the sphere's centre. */
    int32_t first_user;
    uint64_t layer; /* One bit. */
} Renderable;

typedef struct {
    int32_t next, previous;
} Users;

typedef struct {
    Texel centre, extent; /* The extent is negative if nothing in it is drawn. */
} Bounds;

typedef struct {
    float centre[3][RUN / LEAF], extent[3][RUN / LEAF];
} Leaves;

typedef struct {
    Bounds bounds;
    uint8_t stale;        /* A bit for each run whose offsets and box are out of date. */
    uint8_t stale_leaves; /* Likewise for its leaves, which only a run at the edge of a view needs. */
    int32_t group_count;
    bool regroup, full; /* It is full if every row is drawn. */
} Block;

enum { ALIVE = 1, DIRTY = 2, LISTED = 4, SHOWN = 8, MIRRORED = 16, PLACED = 32, CHILD = 64, PARENT = 128 };
/* Rows of one bucket are drawn alike. It is BUCKETS times the renderable, plus these. */
enum { BUCKET_MIRRORED = 1, BUCKET_POSED = 2, BUCKETS = 4 };
/* The columns that the GPU has a copy of. */
enum { OFFSETS, BASES, COLORS, INPUTS, GPU_COLUMNS };

typedef struct {
    PyObject_HEAD
    int32_t rows, capacity, free_row, dirty_count;
    double (*position)[3];
    Local *local;
    Links *links;
    uint32_t *generation;
    int32_t *dirty;
    uint8_t *flags;
    Watcher *watchers;

    double (*translation)[3]; /* In the world. Kept up only for rows that have children. */
    Basis *basis;
    float *max_scale; /* An upper bound on the world matrix's scale. */
    double origin[3];
    Texel *offset; /* From the origin to the row's place in the world. Kept up only for rows with a mesh. */
    Texel *color;
    Texel *inputs;
    PyObject *input_rows; /* `ObjectInputs.by_row`. Nothing in it may refer to the store. */
    unsigned long thread; /* The one that ran the last frame, or 0. */
    Py_ssize_t input_capacity, input_block_capacity;
    uint64_t version, *changed[GPU_COLUMNS]; /* The version in which each block last changed. */

    uint32_t stamp;
    int32_t *bucket;
    Users *users;
    Renderable *renderables;
    Py_ssize_t renderable_capacity;
    Sphere *spheres; /* About the row's own place. The radius is negative if nothing is drawn. */
    Leaves *leaves;  /* Of each run. */
    Bounds *runs;
    Block *blocks;
    int32_t *grouped;     /* Each block's drawn rows, by bucket and then by row. */
    uint16_t *group_size; /* At the place in `grouped` where a bucket starts. */
} Store;

typedef struct {
    PyObject_HEAD
    Store *store; /* NULL until the entity is created; until then its transform is here. */
    int32_t row;
    uint32_t generation;
    double detached_position[3];
    Local detached;
} Handle;

extern const Local IDENTITY;
void store_update(Store *store);
void store_matrix(const Store *store, int32_t row, double out[12]);
bool check_row(const Store *store, int row, bool or_root);
bool check_values(const double *values, int count, const char *name);
const double *local_euler(Local *local);
PyObject *stored_color(const Store *store, int32_t row);

/* handle.c. Call the first two only once the arguments are read: reading them can run Python
 * code that destroys the entity or moves the columns. NULL with StaleEntityError set. */
Local *local_of(Handle *self, bool writing);
double *position_of(Handle *self, bool writing);
bool read_value(PyObject *value, double *out, int count, const char *name);

/* placement.c */
PyObject *get_world_position(Handle *self, void *unused);
int set_world_position(Handle *self, PyObject *value, void *unused);
PyObject *get_world_orientation(Handle *self, void *unused);
PyObject *get_direction(Handle *self, void *axis);
PyObject *look_at(Handle *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords);
PyObject *distance_to(Handle *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords);

/* columns.c */
PyObject *store_read(Store *store, PyObject *args);
PyObject *store_write(Store *store, PyObject *args);

/* objects.c */
void update_bounds(Store *store, int32_t row);
bool use_renderable(Store *store, int32_t row, int32_t renderable);
void store_refresh(Store *store);
const Texel *gpu_column(const Store *store, int column, Py_ssize_t *texels);
PyObject *store_set_renderable(Store *store, PyObject *args);
PyObject *store_set_pose(Store *store, PyObject *args);
PyObject *store_set_bounds(Store *store, PyObject *args);
PyObject *store_set_origin(Store *store, PyObject *origin);
PyObject *store_reserve_inputs(Store *store, PyObject *texels);
PyObject *store_use_inputs(Store *store, PyObject *args);
PyObject *store_set_input(Store *store, PyObject *const *args, Py_ssize_t count);
PyObject *store_changes(Store *store, PyObject *since);

static inline bool store_holds(const Store *store, int64_t row) {
    return row > 0 && row < store->rows && store->flags[row] & ALIVE;
}

static inline bool handle_alive(const Handle *handle) {
    return handle->store && handle->store->generation[handle->row] == handle->generation;
}

/* Has the world matrices of a row and its descendants calculated again. */
static inline void store_touch(Store *store, int32_t row) {
    if (!(store->flags[row] & LISTED)) store->dirty[store->dirty_count++] = row;
    store->flags[row] |= DIRTY | LISTED;
}

static inline void mark_stale(Store *store, uint32_t row) {
    store->blocks[row / BLOCK].stale |= 1 << row % BLOCK / RUN;
}

static inline void mark_changed(Store *store, int column, uint32_t record) {
    store->changed[column][record / BLOCK] = store->version;
}

/* Call these after writing a row's `local`, or only its position. */
static inline void local_written(Store *store, int32_t row) { store->flags[row] |= PLACED, store_touch(store, row); }

static inline void position_written(Store *store, int32_t row) {
    if (store->flags[row] & PARENT) store_touch(store, row);
    store->flags[row] |= PLACED;
    note_moved(store->watchers, row);
    if (store->bucket[row] >= BUCKETS) mark_stale(store, row);
}

/* Its parent must be up to date. */
static inline void world_translation(const Store *store, int32_t row, double out[3]) {
    const double *p = store->position[row];
    if (!(store->flags[row] & CHILD)) {
        out[0] = p[0], out[1] = p[1], out[2] = p[2];
        return;
    }
    const int32_t parent = store->links[row].parent;
    for (int i = 0; i < 3; i++) {
        const float *m = store->basis[parent].rows[i];
        out[i] = m[0] * p[0] + m[1] * p[1] + m[2] * p[2] + store->translation[parent][i];
    }
}

static inline float larger(float a, float b) { return a > b ? a : b; }
static inline float smaller(float a, float b) { return a < b ? a : b; }
