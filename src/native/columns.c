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

PyObject *store_read(Store *store, PyObject *args) {
    Request request;
    if (!open_request(&request, args, true)) return NULL;
    if (request.column >= MATRIX) store_update(store);
    const uint64_t *keys = request.keys.buf;
    double *out = request.values.buf;
    int width = WIDTHS[request.column];
    for (Py_ssize_t i = 0; i < request.count; i++, out += width) {
        int32_t row = row_of(store, keys[i]);
        Local *local = store->local + row;
        switch (row ? request.column : COLUMNS) {
        case POSITION: memcpy(out, local->position, 24); break;
        case ROTATION: memcpy(out, local_euler(local), 24); break;
        case ORIENTATION: memcpy(out, local->rotation, 32); break;
        case SCALE: memcpy(out, local->scale, 24); break;
        case COLOR: for (int j = 0; j < 4; j++) out[j] = store->drawn[row].color[j]; break;
        case VISIBLE: *out = !local->hidden; break;
        case MATRIX: for (int j = 0; j < 12; j++) out[j] = store->drawn[row].world[j]; break;
        case IS_SHOWN: *out = (store->flags[row] & SHOWN) != 0; break;
        case COLUMNS: for (int j = 0; j < width; j++) out[j] = NAN; break;
        }
    }
    return close_request(&request);
}

static bool check_request(const Store *store, const Request *request) {
    const uint64_t *keys = request->keys.buf;
    const double *values = request->values.buf;
    int width = WIDTHS[request->column];
    int64_t needs_check = request->column == ORIENTATION;
    for (Py_ssize_t i = 0; i < request->count * width; i++)
        needs_check |= !(fabs(values[i]) <= MAX_MAGNITUDE);
    for (Py_ssize_t i = 0; needs_check && i < request->count; i++, values += width) {
        if (!row_of(store, keys[i])) continue;
        double copy[4];
        memcpy(copy, values, width * sizeof *copy);
        if (check_values(copy, width, "") && (request->column != ORIENTATION || quat_normalise(copy)))
            continue;
        PyErr_Format(PyExc_ValueError, "row %zd is no valid %s: it has NaN or infinity%s", i,
                     NAMES[request->column], request->column == ORIENTATION ? ", or is zero" : "");
        return false;
    }
    return true;
}

PyObject *store_write(Store *store, PyObject *args) {
    Request request;
    if (!open_request(&request, args, false)) return NULL;
    if (!check_request(store, &request)) return close_request(&request);
    const uint64_t *keys = request.keys.buf;
    const double *in = request.values.buf;
    for (Py_ssize_t i = 0; i < request.count; i++, in += WIDTHS[request.column]) {
        int32_t row = row_of(store, keys[i]);
        if (!row) continue;
        Local *local = store->local + row;
        switch (request.column) {
        case POSITION: memcpy(local->position, in, 24); break;
        case ROTATION:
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
            for (int j = 0; j < 4; j++) store->drawn[row].color[j] = in[j];
            continue;
        }
        local->placed = true;
        store_touch(store, row);
    }
    return close_request(&request);
}
