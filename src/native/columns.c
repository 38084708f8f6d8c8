/* Reading and writing one value of many entities at once, as arrays of doubles. */
#include "native.h"

typedef enum { POSITION, ROTATION, ORIENTATION, SCALE, COLOR, VISIBLE, MATRIX, IS_SHOWN, COLUMNS } Column;
static const char *NAMES[] = {"position", "rotation", "orientation", "scale",
                              "color",    "visible",  "matrix",      "shown"};
static const int WIDTHS[] = {3, 3, 4, 3, 4, 1, 12, 1};

typedef struct {
    Column column;
    Py_ssize_t count;
    Py_buffer keys, values;
} Request;

static bool open_request(Request *request, PyObject *args, bool reading) {
    const char *name;
    PyObject *keys, *values;
    if (!PyArg_ParseTuple(args, "sOO", &name, &keys, &values)) return false;
    Column column = 0, end = reading ? COLUMNS : MATRIX;
    while (column < end && strcmp(name, NAMES[column])) column++;
    if (column == end) return PyErr_Format(PyExc_ValueError, "no column %s", name), false;
    request->column = column;
    if ((request->count = get_records(keys, &request->keys, 8, false)) < 0) return false;
    Py_ssize_t rows = get_records(values, &request->values, 8 * WIDTHS[column], reading);
    if (rows == request->count) return true;
    if (rows >= 0) {
        PyErr_Format(PyExc_ValueError, "%zd rows for %zd entities", rows, request->count);
        PyBuffer_Release(&request->values);
    }
    PyBuffer_Release(&request->keys);
    return false;
}

static PyObject *close_request(Request *request) {
    PyBuffer_Release(&request->keys);
    PyBuffer_Release(&request->values);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

/* The row that a key names, or 0 if its entity is gone. */
static inline int32_t row_of(const Store *store, uint64_t key) {
    uint32_t row = (uint32_t)key;
    return store_holds(store, row) && store->generation[row] == key >> 32 ? row : 0;
}

/* Entities that were created together have consecutive rows, and their positions are copied at once.
 * Tells whether the next STRETCH keys are such, all placed and with no children. */
#define STRETCH 256
static inline bool consecutive(const Store *store, const Request *request, Py_ssize_t i) {
    if (request->column != POSITION || i % STRETCH || i + STRETCH > request->count) return false;
    const uint64_t *keys = (const uint64_t *)request->keys.buf + i;
    const uint32_t first = (uint32_t)keys[0];
    if (first + (int64_t)STRETCH > store->rows) return false;
    const uint32_t *generations = store->generation + first;
    const uint8_t *flags = store->flags + first;
    uint32_t other_key = 0;
    uint8_t other_flags = 0;
    for (uint32_t j = 0; j < STRETCH; j++)
        other_key |= ((uint32_t)keys[j] ^ (first + j)) | ((uint32_t)(keys[j] >> 32) ^ generations[j]);
    for (int j = 0; j < STRETCH; j++) other_flags |= (flags[j] & (ALIVE | PLACED | PARENT)) ^ (ALIVE | PLACED);
    return !other_key && !other_flags;
}

PyObject *store_read(Store *store, PyObject *args) {
    Request request;
    if (!open_request(&request, args, true)) return NULL;
    if (request.column >= MATRIX) store_update(store);
    const uint64_t *keys = request.keys.buf;
    int width = WIDTHS[request.column];
    for (Py_ssize_t i = 0; i < request.count; i++) {
        double *out = (double *)request.values.buf + i * width;
        if (consecutive(store, &request, i)) {
            memcpy(out, store->position + (uint32_t)keys[i], STRETCH * sizeof *store->position);
            i += STRETCH - 1;
            continue;
        }
        int32_t row = row_of(store, keys[i]);
        Local *local = store->local + row;
        switch (row ? request.column : COLUMNS) {
        case POSITION: memcpy(out, store->position[row], 24); break;
        case ROTATION: memcpy(out, local_euler(local), 24); break;
        case ORIENTATION: memcpy(out, local->rotation, 32); break;
        case SCALE: memcpy(out, local->scale, 24); break;
        case COLOR: for (int j = 0; j < 4; j++) out[j] = store->color[row][j]; break;
        case VISIBLE: *out = !local->hidden; break;
        case MATRIX: store_matrix(store, row, out); break;
        case IS_SHOWN: *out = (store->flags[row] & SHOWN) != 0; break;
        case COLUMNS: for (int j = 0; j < width; j++) out[j] = NAN; break;
        }
    }
    return close_request(&request);
}

/* Tells whether all are within MAX_MAGNITUDE. As integers, magnitudes keep their order and NaN is greatest. */
static inline bool all_within_limit(const double *values, Py_ssize_t count) {
    const double limit = MAX_MAGNITUDE;
    uint64_t most, bits, borrow = 0;
    memcpy(&most, &limit, sizeof most);
    for (Py_ssize_t i = 0; i < count; i++) memcpy(&bits, values + i, sizeof bits), borrow |= most - (bits & INT64_MAX);
    return !(borrow >> 63);
}

static bool check_rows(const Store *store, const Request *request, Py_ssize_t first, Py_ssize_t end) {
    const uint64_t *keys = request->keys.buf;
    const int width = WIDTHS[request->column];
    const double *values = (const double *)request->values.buf + first * width;
    if (request->column != ORIENTATION && all_within_limit(values, (end - first) * width)) return true;
    for (Py_ssize_t i = first; i < end; i++, values += width) {
        if (!row_of(store, keys[i])) continue;
        double copy[4];
        memcpy(copy, values, width * sizeof *copy);
        if (all_within_limit(copy, width) && (request->column != ORIENTATION || quat_normalise(copy))) continue;
        PyErr_Format(PyExc_ValueError, "row %zd is no valid %s: it has NaN or infinity%s", i,
                     NAMES[request->column], request->column == ORIENTATION ? ", or is zero" : "");
        return false;
    }
    return true;
}

static void write_rows(Store *store, const Request *request, Py_ssize_t first, Py_ssize_t end) {
    const uint64_t *keys = request->keys.buf;
    for (Py_ssize_t i = first; i < end; i++) {
        const double *in = (const double *)request->values.buf + i * WIDTHS[request->column];
        int32_t row = row_of(store, keys[i]);
        if (!row) continue;
        Local *local = store->local + row;
        switch (request->column) {
        case POSITION:
            if (store->flags[row] & PLACED && !memcmp(store->position[row], in, 24)) continue;
            memcpy(store->position[row], in, 24);
            position_written(store, row);
            continue;
        case ROTATION:
            if (store->flags[row] & PLACED && !local->euler_stale && !memcmp(local->euler, in, 24)) continue;
            memcpy(local->euler, in, 24);
            quat_from_euler(in, local->rotation);
            local->euler_stale = false;
            break;
        case ORIENTATION:
            memcpy(local->rotation, in, 32);
            quat_normalise(local->rotation);
            local->euler_stale = true;
            break;
        case SCALE: memcpy(local->scale, in, 24); break;
        case VISIBLE: local->hidden = !*in; break;
        default:
            for (int j = 0; j < 4; j++) store->color[row][j] = in[j];
            mark_changed(store, COLORS, row);
            continue;
        }
        local_written(store, row);
    }
}

enum { UNCHANGED, AT_ONCE, BY_ROW };

/* All are checked before any is written. What is written back as it was read is not marked as moved. */
PyObject *store_write(Store *store, PyObject *args) {
    Request request;
    if (!open_request(&request, args, false)) return NULL;
    const uint64_t *keys = request.keys.buf;
    const double (*positions)[3] = request.values.buf;
    const Py_ssize_t count = request.count, bytes = STRETCH * sizeof *positions;
    uint8_t *ways = malloc(count / STRETCH + 1);
    bool ok = ways || PyErr_NoMemory();
    for (Py_ssize_t i = 0; ok && i < count; i += STRETCH) {
        ways[i / STRETCH] = !consecutive(store, &request, i) ? BY_ROW
                            : memcmp(store->position + (uint32_t)keys[i], positions + i, bytes) ? AT_ONCE : UNCHANGED;
        if (ways[i / STRETCH] != UNCHANGED) ok = check_rows(store, &request, i, i + STRETCH < count ? i + STRETCH : count);
    }
    for (Py_ssize_t i = 0; ok && i < count; i += STRETCH) {
        if (ways[i / STRETCH] == BY_ROW) write_rows(store, &request, i, i + STRETCH < count ? i + STRETCH : count);
        if (ways[i / STRETCH] != AT_ONCE) continue;
        const uint32_t first = (uint32_t)keys[i];
        memcpy(store->position + first, positions + i, bytes);
        for (int j = 0; store->watchers && j < STRETCH; j++) note_moved(store->watchers, first + j);
        for (uint32_t run = first / RUN; run * RUN < first + STRETCH; run++) mark_stale(store, run * RUN);
    }
    free(ways);
    return close_request(&request);
}
