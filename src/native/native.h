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

#define METHOD(function) ((PyCFunction)(void (*)(void))(function))

extern PyTypeObject *Vec3Type, *StoreType, *HandleType, *PlacedType, *PlanType, *QueueType;
extern PyObject *StaleEntityError;
extern PyType_Spec vec3_spec, store_spec, handle_spec, placed_spec, plan_spec, queue_spec,
    walker_spec;

/* module.c */
void free_object(PyObject *self);
/* Grows *items to hold `wanted`, zeroing what is new. False with MemoryError set. */
bool reserve(void *items, Py_ssize_t *capacity, Py_ssize_t wanted, size_t size);
/* Gets a contiguous buffer that is a whole number of records; returns their count, or -1. */
Py_ssize_t get_records(PyObject *source, Py_buffer *view, size_t size, bool writable);

/* vec3.c */
PyObject *vec3_new(double x, double y, double z);
bool read_numbers(PyObject *source, double *out, int count, const char *name);

/* rotation.c: quaternions are (x, y, z, w); Euler angles are degrees, and X acts first. */
void quat_from_euler(const double euler[3], double out[4]);
/* `euler` comes in as the angles to stay near. */
void quat_to_euler(const double q[4], double euler[3]);
void quat_multiply(const double a[4], const double b[4], double out[4]);
void quat_rotate(const double q[4], const double v[3], double out[3]);
bool quat_normalise(double q[4]);

/* lights.c and clusters.c */
PyObject *place_lights(PyObject *module, PyObject *args);
PyObject *cull_lights(PyObject *module, PyObject *args);
PyObject *build_clusters(PyObject *module, PyObject *table);

/* simplify.c */
PyObject *simplify(PyObject *module, PyObject *args);

/* store.c */
#define MAX_MAGNITUDE 1e30 /* Still finite as a float. */
#define FAN_BITS 3
#define FAN (1 << FAN_BITS) /* A run of level 0 is so many rows; one above, so many runs. */
#define LEVELS 3
#define RUN_ROWS(level) (FAN << FAN_BITS * (level))

typedef struct {
    double position[3], rotation[4], scale[3];
    double euler[3]; /* Kept as written, so that saving gives back the user's numbers. */
    bool euler_stale, hidden, placed;
} Local;

typedef struct {
    float world[12]; /* The top three rows. */
    float color[4];
} Drawn;

typedef struct {
    int32_t parent, first, last, next, previous; /* Row 0 is the root, and so also "none". */
} Links;

typedef struct {
    float x, y, z, radius;
} Sphere;

/* The bounding spheres of a run's rows, laid out for SIMD. */
typedef struct {
    float x[FAN], y[FAN], z[FAN], radius[FAN];
} Spheres;

typedef struct {
    float centre[3], extent[3];
    uint32_t drawn; /* A bit for each member that has something to draw. */
    bool stale;
} Run;

enum { ALIVE = 1, DIRTY = 2, LISTED = 4, SHOWN = 8, MIRRORED = 16 };

typedef struct {
    PyObject_HEAD
    int32_t rows, capacity, free_row, dirty_count;
    Local *local;
    Drawn *drawn;
    Links *links;
    Spheres *spheres;
    float *max_scale; /* An upper bound on the world matrix's scale. */
    uint32_t *generation;
    int32_t *renderable, *pose, *dirty;
    uint8_t *flags;
    Run *runs[LEVELS];
    bool all_stale;
    Sphere *renderable_bounds;
    Py_ssize_t renderable_capacity;
} Store;

typedef struct {
    PyObject_HEAD
    Store *store; /* NULL until the entity is created; `detached` holds its transform until then. */
    int32_t row;
    uint32_t generation;
    Local detached;
} Handle;

extern const Local IDENTITY;
void store_update(Store *store);
bool check_values(const double *values, int count, const char *name);
const double *local_euler(Local *local);
PyObject *store_read(Store *store, PyObject *args);
PyObject *store_write(Store *store, PyObject *args);

static inline bool store_holds(const Store *store, int64_t row) {
    return row > 0 && row < store->rows && store->flags[row] & ALIVE;
}

static inline void store_touch(Store *store, int32_t row) {
    if (!(store->flags[row] & LISTED)) store->dirty[store->dirty_count++] = row;
    store->flags[row] |= DIRTY | LISTED;
}

static inline void mark_stale(Store *store, int32_t row) {
    for (int level = 0; level < LEVELS; level++) store->runs[level][(uint32_t)row / RUN_ROWS(level)].stale = true;
}

static inline float larger(float a, float b) { return a > b ? a : b; }
static inline float smaller(float a, float b) { return a < b ? a : b; }

static inline void affine_multiply(const float *a, const float *b, float *restrict out) {
    for (int i = 0; i < 12; i += 4) {
        for (int j = 0; j < 4; j++)
            out[i + j] = a[i] * b[j] + a[i + 1] * b[4 + j] + a[i + 2] * b[8 + j];
        out[i + 3] += a[i + 3];
    }
}

static inline bool affine_mirrors(const float *m) {
    return m[0] * (m[5] * m[10] - m[6] * m[9]) - m[1] * (m[4] * m[10] - m[6] * m[8]) +
               m[2] * (m[4] * m[9] - m[5] * m[8]) < 0;
}
