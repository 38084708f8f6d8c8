/* TransformSync: keeps the bodies of physics/poses.py and their entities' transforms alike.
 * A pose is a world position and a quaternion. The caller owns the arrays of them. */
#include "native.h"

enum { PASSIVE, POSITION_ONLY, FULL_POSE };
typedef double Pose[7];

typedef struct {
    int32_t row, mode, depth;
    uint32_t generation;
    double seen[12];   /* The world matrix that was last read or written. */
    double stretch[9]; /* The scale and shear that its shape was fitted to. */
    Pose shown;        /* What was last written. */
} Body;

typedef struct {
    PyObject_HEAD
    Store *store;
    Watcher watcher;
    int32_t *index; /* By watched row: that of its body. */
    Body *bodies;
    Py_ssize_t count, capacity, index_capacity, moved_capacity;
} Poses;

/* Returns the determinant, which is what the cofactors need to be divided by. */
static double cofactors(const double m[9], double out[9]) {
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            const int a = (i + 1) % 3 * 3, b = (i + 2) % 3 * 3, c = (j + 1) % 3, d = (j + 2) % 3;
            out[3 * i + j] = m[a + c] * m[b + d] - m[a + d] * m[b + c];
        }
    return m[0] * out[0] + m[1] * out[1] + m[2] * out[2];
}

/* Splits the top three rows of a matrix into a pose, and the scale and shear that are left. */
static void split(const double matrix[12], Pose pose, double stretch[9]) {
    double a[9], unused[9];
    for (int j = 0; j < 3; j++) {
        const double *m = matrix + j, length = fmax(sqrt(m[0] * m[0] + m[4] * m[4] + m[8] * m[8]), 1e-30);
        for (int i = 0; i < 3; i++) a[3 * i + j] = m[4 * i] / length;
        pose[j] = matrix[4 * j + 3];
    }
    if (cofactors(a, unused) < 0) a[0] = -a[0], a[3] = -a[3], a[6] = -a[6];
    /* Each row is the quaternion times one of its own parts; the largest is the best conditioned. */
    const double products[4][4] = {
        {1 + a[0] - a[4] - a[8], a[1] + a[3], a[2] + a[6], a[7] - a[5]},
        {a[1] + a[3], 1 - a[0] + a[4] - a[8], a[5] + a[7], a[2] - a[6]},
        {a[2] + a[6], a[5] + a[7], 1 - a[0] - a[4] + a[8], a[3] - a[1]},
        {a[7] - a[5], a[2] - a[6], a[3] - a[1], 1 + a[0] + a[4] + a[8]},
    };
    int best = 0;
    for (int i = 1; i < 4; i++) best = products[i][i] > products[best][best] ? i : best;
    const double *p = products[best], length = sqrt(p[0] * p[0] + p[1] * p[1] + p[2] * p[2] + p[3] * p[3]);
    for (int i = 0; i < 4; i++) pose[3 + i] = p[i] / length;
    const double back[4] = {-pose[3], -pose[4], -pose[5], pose[6]};
    for (int j = 0; j < 3; j++) {
        double column[3] = {matrix[j], matrix[4 + j], matrix[8 + j]};
        quat_turn(back, column, column);
        for (int i = 0; i < 3; i++) stretch[3 * i + j] = column[i];
    }
}

/* Takes a world pose into a parent's axes. Along a flattened axis it gets 0: a damped least-squares fit. */
static void within_parent(const Store *store, int32_t parent, Pose pose) {
    double matrix[12], m[9], inverse[9], unused[9], v[3], size = 0;
    Pose above;
    store_matrix(store, parent, matrix);
    split(matrix, above, unused);
    for (int i = 0; i < 3; i++) above[3 + i] = -above[3 + i], v[i] = pose[i] - above[i];
    quat_multiply(above + 3, pose + 3, pose + 3);
    for (int i = 0; i < 9; i++) m[i] = matrix[i + i / 3], size += m[i] * m[i];
    double determinant = cofactors(m, inverse);
    if (!determinant) {
        double normal[9] = {0}, projected[3] = {0};
        for (int k = 0; k < 3; k++) {
            for (int i = 0; i < 9; i++) normal[i] += m[3 * k + i / 3] * m[3 * k + i % 3];
            for (int i = 0; i < 3; i++) projected[i] += m[3 * k + i] * v[k];
            normal[4 * k] += 1e-10 * size + 1e-60;
        }
        memcpy(v, projected, sizeof v);
        determinant = cofactors(normal, inverse);
    }
    for (int i = 0; i < 3; i++) pose[i] = (inverse[i] * v[0] + inverse[3 + i] * v[1] + inverse[6 + i] * v[2]) / determinant;
}

static bool within_limit(const double *v, int count) {
    bool within = true;
    for (int i = 0; i < count; i++) within &= fabs(v[i]) <= MAX_MAGNITUDE;
    return within;
}

/* The parent must be up to date. A part of the pose that has overflowed is not written. */
static void write_pose(Store *store, int32_t row, const Pose world, bool turn) {
    Pose pose;
    memcpy(pose, world, sizeof pose);
    if (store->links[row].parent) within_parent(store, store->links[row].parent, pose);
    if (within_limit(pose, 3)) memcpy(store->position[row], pose, 24), position_written(store, row);
    const double *q = pose + 3, length = turn ? sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]) : 0;
    if (!(length > 0 && length <= MAX_MAGNITUDE)) return;
    for (int i = 0; i < 4; i++) store->local[row].rotation[i] = q[i] / length;
    store->local[row].euler_stale = true;
    local_written(store, row);
}

static bool lives(const Store *store, const Body *body) { return store->generation[body->row] == body->generation; }

static void forget(Poses *self, Body *body) {
    body->seen[0] = body->seen[3] = body->shown[0] = body->shown[3] = NAN;
    note_moved(self->store->watchers, body->row);
}

static PyObject *poses_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    Store *store;
    Poses *self = PyArg_ParseTuple(args, "O!", StoreType, &store) ? (Poses *)PyType_GenericAlloc(type, 0) : NULL;
    if (self) self->store = (Store *)Py_NewRef((PyObject *)store);
    return (PyObject *)self;
}

static void stop_watching(Poses *self) {
    Watcher **link = &self->store->watchers;
    while (*link && *link != &self->watcher) link = &(*link)->next;
    if (*link) *link = self->watcher.next;
}

static void poses_dealloc(Poses *self) {
    stop_watching(self);
    free(self->watcher.state), free(self->watcher.moved), free(self->index), free(self->bodies);
    Py_DECREF(self->store);
    free_object((PyObject *)self);
}

static Body *body_at(Poses *self, Py_ssize_t index) {
    if (index >= 0 && index < self->count) return self->bodies + index;
    if (!PyErr_Occurred()) PyErr_SetString(PyExc_IndexError, "no body has this index");
    return NULL;
}

static PyObject *add(Poses *self, PyObject *number) {
    Watcher *watcher = &self->watcher;
    int row;
    if (!PyArg_Parse(number, "i", &row) || !check_row(self->store, row, false) ||
        !reserve(&self->bodies, &self->capacity, self->count + 1, sizeof(Body)) ||
        !reserve(&self->index, &self->index_capacity, row + 1, sizeof(int32_t)) ||
        !reserve(&watcher->moved, &self->moved_capacity, row + 1, sizeof(int32_t)) ||
        !reserve(&watcher->state, &watcher->rows, row + 1, 1))
        return NULL;
    if (watcher->state[row] & WATCHED) return PyErr_Format(PyExc_ValueError, "the row has a body already");
    if (!self->count) watcher->next = self->store->watchers, self->store->watchers = watcher;
    Body *body = self->bodies + self->count;
    *body = (Body){.row = row, .generation = self->store->generation[row], .stretch = {NAN}};
    watcher->state[row] |= WATCHED, self->index[row] = (int32_t)self->count++;
    forget(self, body);
    Py_RETURN_NONE;
}

static PyObject *swap_remove(Poses *self, PyObject *number) {
    Body *body = body_at(self, PyLong_AsSsize_t(number));
    if (!body) return NULL;
    self->watcher.state[body->row] &= ~WATCHED;
    *body = self->bodies[--self->count];
    self->index[body->row] = (int32_t)(body - self->bodies);
    if (!self->count) stop_watching(self);
    Py_RETURN_NONE;
}

static PyObject *set_mode(Poses *self, PyObject *args) {
    int index, mode;
    Body *body = PyArg_ParseTuple(args, "ii", &index, &mode) ? body_at(self, index) : NULL;
    if (!body) return NULL;
    /* One that ceases to move stops where it is drawn, between two steps. */
    if (body->mode > PASSIVE && mode <= PASSIVE) forget(self, body);
    if (body->mode != mode) body->mode = mode, body->shown[0] = body->shown[3] = NAN;
    Py_RETURN_NONE;
}

static PyObject *stretch(Poses *self, PyObject *number) {
    const Body *body = body_at(self, PyLong_AsSsize_t(number));
    return body ? PyBytes_FromStringAndSize((const char *)body->stretch, sizeof body->stretch) : NULL;
}

static PyObject *any_moved(Poses *self, PyObject *unused) {
    if (self->count) store_update(self->store);
    return PyBool_FromLong(self->watcher.count);
}

/* Opens the arrays of the previous and the current poses. */
static bool open_poses(const Poses *self, PyObject *const sources[2], Py_buffer views[2]) {
    for (int i = 0; i < 2; i++) {
        const Py_ssize_t count = get_records(sources[i], views + i, sizeof(Pose), true);
        if (count >= self->count) continue;
        if (count >= 0) PyBuffer_Release(views + i), PyErr_SetString(PyExc_ValueError, "too few poses");
        if (i) PyBuffer_Release(views);
        return false;
    }
    return true;
}

typedef struct {
    int32_t index, resized;
    Pose from, to;
} Move;

/* Tells whether someone else has changed the body's matrix, whose move then wins. */
static bool take_move(const Store *store, Body *body, Pose previous, Pose current, Move *move) {
    double now[12], stretch[9], error = 0, size = 0;
    bool shifted[3] = {false}, turned = false;
    store_matrix(store, body->row, now);
    for (int i = 0; i < 12; i++) *(i % 4 == 3 ? shifted + i / 4 : &turned) |= now[i] != body->seen[i];
    if (!(turned || shifted[0] || shifted[1] || shifted[2])) return false;
    const bool whole = body->mode <= PASSIVE || isnan(body->seen[0]);
    split(now, move->to, stretch);
    memcpy(move->from, current, sizeof(Pose));
    /* Setting x must not put back a y that was only drawn, from between two steps. */
    for (int i = 0; i < 7; i++)
        if (whole || (i < 3 ? shifted[i] : turned)) previous[i] = current[i] = move->to[i];
    memcpy(move->to, current, sizeof(Pose));
    for (int i = 0; i < 9; i++) error = fmax(error, fabs(stretch[i] - body->stretch[i])), size = fmax(size, fabs(stretch[i]));
    move->resized = isnan(body->stretch[0]) || !(error <= 1e-4 * size);
    if (move->resized) memcpy(body->stretch, stretch, sizeof stretch);
    memcpy(body->seen, now, sizeof now);
    body->shown[0] = body->shown[3] = NAN;
    return true;
}

static int by_first_int(const void *a, const void *b) {
    return (*(const int32_t *)a > *(const int32_t *)b) - (*(const int32_t *)a < *(const int32_t *)b);
}

static PyObject *take_moves(Poses *self, PyObject *args) {
    PyObject *sources[2], *tuple = (PyObject *)&PyTuple_Type;
    Py_buffer views[2];
    if (!PyArg_UnpackTuple(args, "take_moves", 2, 2, sources, sources + 1) || !open_poses(self, sources, views)) return NULL;
    Watcher *watcher = &self->watcher;
    store_update(self->store);
    /* Making objects can run a finaliser, so none is made until all has been read. */
    Move *moves = malloc((watcher->count + 1) * sizeof *moves);
    Py_ssize_t count = 0, listed = 0;
    for (int32_t i = 0; moves && i < watcher->count; i++) {
        const int32_t row = watcher->moved[i];
        if ((watcher->state[row] &= ~MOVED)) watcher->moved[listed++] = self->index[row];
    }
    if (moves) watcher->count = 0;
    if (listed) qsort(watcher->moved, listed, sizeof(int32_t), by_first_int);
    for (Py_ssize_t i = 0; i < listed; i++) {
        const int32_t index = moves[count].index = watcher->moved[i];
        Body *body = self->bodies + index;
        count += lives(self->store, body) &&
                 take_move(self->store, body, ((Pose *)views[0].buf)[index], ((Pose *)views[1].buf)[index], moves + count);
    }
    PyBuffer_Release(views), PyBuffer_Release(views + 1);
    PyObject *list = moves ? PyList_New(count) : PyErr_NoMemory();
    for (Py_ssize_t i = 0; list && i < count; i++) {
        PyObject *move = Py_BuildValue("iNNO", moves[i].index, tuple_new(tuple, moves[i].from, 7),
                                       tuple_new(tuple, moves[i].to, 7), moves[i].resized ? Py_True : Py_False);
        if (!move || PyList_SetItem(list, i, move) < 0) Py_CLEAR(list);
    }
    free(moves);
    return list;
}

static void show_body(Poses *self, Body *body, const Pose from, const Pose to, double alpha) {
    Pose pose;
    const double sign = from[3] * to[3] + from[4] * to[4] + from[5] * to[5] + from[6] * to[6] < 0 ? -1 : 1;
    for (int i = 0; i < 7; i++) {
        const double start = i < 3 ? from[i] : from[i] * sign;
        pose[i] = alpha == 1 ? to[i] : start + (to[i] - start) * alpha;
    }
    /* What sleeps, or does not turn, costs the renderer nothing for that. */
    const bool disturbed = self->watcher.state[body->row] & MOVED;
    const bool turn = body->mode == FULL_POSE && (disturbed || memcmp(pose + 3, body->shown + 3, 32));
    if (!(turn || disturbed || memcmp(pose, body->shown, 24))) return;
    write_pose(self->store, body->row, pose, turn);
    memcpy(body->shown, pose, sizeof pose);
}

static PyObject *show(Poses *self, PyObject *args) {
    PyObject *sources[2];
    Py_buffer views[2];
    double alpha;
    if (!PyArg_ParseTuple(args, "OOd", sources, sources + 1, &alpha) || !open_poses(self, sources, views)) return NULL;
    Store *store = self->store;
    const Pose *previous = views[0].buf, *current = views[1].buf;
    /* Ancestors come first. The first round finds each body's depth, and the later ones skip to the next. */
    for (int32_t depth = 0, next; depth < INT32_MAX; depth = next) {
        store_update(store), next = INT32_MAX;
        for (Py_ssize_t i = 0; i < self->count; i++) {
            Body *body = self->bodies + i;
            if (body->mode <= PASSIVE || !lives(store, body)) continue;
            if (!depth) body->depth = 0;
            for (int32_t row = body->row; !depth && (row = store->links[row].parent);) body->depth++;
            if (body->depth == depth) show_body(self, body, previous[i], current[i], alpha);
            else if (body->depth > depth && body->depth < next) next = body->depth;
        }
    }
    PyBuffer_Release(views), PyBuffer_Release(views + 1);
    store_update(store);
    /* Passive bodies stay listed, so that a body's children count as moved. */
    Watcher *watcher = &self->watcher;
    int32_t kept = 0;
    for (int32_t i = 0; i < watcher->count; i++) {
        const int32_t row = watcher->moved[i];
        Body *body = watcher->state[row] & WATCHED ? self->bodies + self->index[row] : NULL;
        if (body && body->mode > PASSIVE) store_matrix(store, row, body->seen), watcher->state[row] = WATCHED;
        else watcher->moved[kept++] = row;
    }
    watcher->count = kept;
    Py_RETURN_NONE;
}

static PyObject *move(Poses *self, PyObject *args) {
    PyObject *numbers;
    int index;
    Pose pose;
    const bool read = PyArg_ParseTuple(args, "iO", &index, &numbers) && read_numbers(numbers, pose, 7, "a pose");
    const Body *body = read ? body_at(self, index) : NULL;
    if (!body) return NULL;
    store_update(self->store);
    if (lives(self->store, body)) write_pose(self->store, body->row, pose, true);
    Py_RETURN_NONE;
}

PyObject *split_matrix(PyObject *module, PyObject *numbers) {
    double matrix[12], stretch[9];
    Pose pose;
    if (!read_numbers(numbers, matrix, 12, "a matrix")) return NULL;
    split(matrix, pose, stretch);
    PyObject *tuple = (PyObject *)&PyTuple_Type;
    return Py_BuildValue("NN", tuple_new(tuple, pose, 7), tuple_new(tuple, stretch, 9));
}

#define NAMED(name, kind) {#name, METHOD(name), kind, NULL}
static PyMethodDef methods[] = {
    NAMED(add, METH_O),            NAMED(swap_remove, METH_O),    NAMED(set_mode, METH_VARARGS),
    NAMED(stretch, METH_O),        NAMED(any_moved, METH_NOARGS), NAMED(take_moves, METH_VARARGS),
    NAMED(show, METH_VARARGS),     NAMED(move, METH_VARARGS),     {NULL},
};

static PyType_Slot slots[] = {{Py_tp_new, poses_new}, {Py_tp_dealloc, poses_dealloc}, {Py_tp_methods, methods}, {0}};

PyType_Spec transform_sync_spec = {"footlight.core._native.TransformSync", sizeof(Poses), 0, Py_TPFLAGS_DEFAULT, slots};
