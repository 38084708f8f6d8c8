/* The navigation mesh, and queries on it: the nearest point, straight lines, steering and outlines.
 * Tiles are built, and polygons linked, when a query first comes to them. */
#include "navmesh.h"

#define INSET 0.01  /* Corners are kept this far from vertices, where a line could slip between polygons. */
#define INSIDE 1e-5 /* And the ends of a path this far from edges. */
#define FARTHEST 1e9

static int32_t tile_of(double v) { return (int32_t)floor(clamp_to(v, -FARTHEST, FARTHEST) / TILE); }
static PyObject *tile_key(int32_t x, int32_t z) { return PyLong_FromLongLong(x * 3000000019LL + z); }

/* The source of triangles runs in the middle of a query, and must not start another. */
static bool is_idle(const Mesh *self) {
    if (self->building) PyErr_SetString(PyExc_RuntimeError, "a navigation mesh was used while it was being built");
    return !self->building;
}

static void free_tile(PyObject *capsule) {
    Tile *tile = PyCapsule_GetPointer(capsule, NULL);
    for (Py_ssize_t i = 0; i < tile->count; i++) free(tile->polygons[i].portals);
    free(tile->polygons), free(tile);
}

static bool fill_tile(Mesh *self, Tile *tile, int32_t x, int32_t z) {
    PyObject *given = PyObject_CallFunction(self->source, "ii", x, z);
    Py_buffer triangles, bodies;
    if (!given || !PyArg_ParseTuple(given, "y*y*", &triangles, &bodies)) return Py_XDECREF(given), false;
    const Py_ssize_t count = triangles.len / (Py_ssize_t)sizeof(double[3][3]);
    const int32_t origin[2] = {x * TILE, z * TILE};
    bool ok = bodies.len == count * (Py_ssize_t)sizeof(int32_t);
    if (ok) ok = build_tile(tile, origin, &self->agent, self->cell, triangles.buf, bodies.buf, count);
    else PyErr_SetString(PyExc_ValueError, "each triangle needs a body");
    return PyBuffer_Release(&triangles), PyBuffer_Release(&bodies), Py_DECREF(given), ok;
}

/* NULL with an error set. */
static Tile *get_tile(Mesh *self, int32_t x, int32_t z) {
    static Tile beyond;
    if (fmax(fabs((double)x), fabs((double)z)) > FARTHEST / TILE) return &beyond;
    PyObject *key = tile_key(x, z);
    if (!key) return NULL;
    PyObject *capsule = PyDict_GetItem(self->tiles, key);
    Tile *tile = capsule ? PyCapsule_GetPointer(capsule, NULL) : calloc(1, sizeof(Tile));
    if (!capsule) {
        if (!tile || !(capsule = PyCapsule_New(tile, NULL, free_tile))) return free(tile), Py_DECREF(key), (Tile *)PyErr_NoMemory();
        self->building = true;
        if (!fill_tile(self, tile, x, z) || PyDict_SetItem(self->tiles, key, capsule) < 0) tile = NULL;
        self->building = false;
        Py_DECREF(capsule);
    }
    return Py_DECREF(key), tile;
}

/* Erosion leaves no wall or ledge between polygons that abut, unless they are on different floors. */
bool link_polygon(Mesh *self, Polygon *p) {
    if (p->linked == self->version) return true;
    Py_ssize_t capacity = 0;
    free(p->portals), p->portals = NULL, p->portal_count = 0;
    for (int side = 0; side < 4; side++) {
        const int axis = side / 2, along = !axis, forward = side % 2;
        const int32_t line = forward ? p->high[axis] : p->low[axis];
        double beyond[2] = {p->low[0], p->low[1]};
        beyond[axis] = line - !forward;
        const Tile *tile = get_tile(self, tile_of(beyond[0]), tile_of(beyond[1]));
        if (!tile) return false;
        for (Py_ssize_t i = 0; i < tile->count; i++) {
            Polygon *q = tile->polygons + i;
            if ((forward ? q->low[axis] : q->high[axis]) != line) continue;
            const double from = fmax(p->low[along], q->low[along]), to = fmin(p->high[along], q->high[along]);
            double middle[2];
            middle[axis] = line, middle[along] = (from + to) / 2;
            if (from >= to || fabs(height_on(p, middle) - height_on(q, middle)) > fmax(self->agent.height / 2, self->agent.step + 2)) continue;
            if (!reserve(&p->portals, &capacity, p->portal_count + 1, sizeof(Portal))) return false;
            Portal *portal = p->portals + p->portal_count++;
            const int greater = forward != axis;
            portal->to = q, portal->axis = axis, portal->ends[0][axis] = portal->ends[1][axis] = line;
            portal->ends[!greater][along] = from + INSET, portal->ends[greater][along] = to - INSET;
        }
    }
    return p->linked = self->version, true;
}

/* Finds the nearest place within `reach` across, `rise` above and `drop` below a point. A drop counts for
 * `drop_weight` of its length. Its polygon is NULL if there is none. False with an error set. */
static bool locate(Mesh *self, const double point[3], double reach, double rise, double drop, double drop_weight, Place *out) {
    const double at[2] = {point[0] / self->cell, point[2] / self->cell}, y = point[1] / self->cell;
    double best = INFINITY;
    out->polygon = NULL;
    if (!is_idle(self)) return false;
    for (int32_t z = tile_of(at[1] - reach), last_z = tile_of(at[1] + reach); z <= last_z; z++)
        for (int32_t x = tile_of(at[0] - reach), last_x = tile_of(at[0] + reach); x <= last_x; x++) {
            const Tile *tile = get_tile(self, x, z);
            if (!tile) return false;
            for (Py_ssize_t i = 0; i < tile->count; i++) {
                Polygon *p = tile->polygons + i;
                if (at[1] < p->low[1] - reach) break; /* They are in order of this. */
                if (at[1] > p->high[1] + reach) continue;
                const Place place = {p, {clamp_to(at[0], p->low[0] + INSIDE, p->high[0] - INSIDE), clamp_to(at[1], p->low[1] + INSIDE, p->high[1] - INSIDE)}};
                const double across = distance(at, place.at), up = height_on(p, place.at) - y;
                const double weighed = up < 0 ? up * drop_weight : up, cost = across * across + weighed * weighed;
                if (across <= reach && up <= rise && -up <= drop && cost < best) best = cost, *out = place;
            }
        }
    return true;
}

/* Locates a point that is on the mesh already. */
bool place_of(Mesh *self, const double point[3], Place *out) {
    return locate(self, point, 0.1, self->agent.height / 2, self->agent.height / 2, 1, out);
}

static PyObject *point_on(const Mesh *self, const Polygon *p, const double at[2]) {
    return vec3_new(at[0] * self->cell, height_on(p, at) * self->cell, at[1] * self->cell);
}

bool append_point(const Mesh *self, PyObject *list, const Polygon *p, const double at[2]) {
    PyObject *point = point_on(self, p, at);
    const bool ok = point && PyList_Append(list, point) == 0;
    return Py_XDECREF(point), ok;
}

/* Follows a straight line over the mesh. Returns the share of it that is clear, or -1 with an error set.
 * `place->polygon` becomes the last one, and `crossings`, if given, gets the points where it changes. */
static double follow(Mesh *self, Place *place, const double way[2], PyObject *crossings) {
    for (;;) {
        Polygon *p = place->polygon, *next = NULL;
        double lines[2], exits[2];
        for (int k = 0; k < 2; k++) {
            lines[k] = way[k] > 0 ? p->high[k] : p->low[k];
            exits[k] = fabs(way[k]) > 1e-9 ? (lines[k] - place->at[k]) / way[k] : INFINITY;
        }
        const int axis = exits[1] < exits[0];
        const double share = exits[axis], at[2] = {place->at[0] + way[0] * share, place->at[1] + way[1] * share};
        if (!(share < 1 - 1e-9)) return 1;
        if (!link_polygon(self, p)) return -1;
        const double ahead = at[!axis] + copysign(1e-6, way[!axis]);
        for (Py_ssize_t i = 0; i < p->portal_count && !next; i++) {
            const Portal *portal = p->portals + i;
            const double a = portal->ends[0][!axis], b = portal->ends[1][!axis];
            const double kept = clamp_to(ahead, p->low[!axis] + 1e-6, p->high[!axis] - 1e-6);
            if (portal->axis == axis && portal->ends[0][axis] == lines[axis] && fabs(kept - (a + b) / 2) <= fabs(a - b) / 2 + INSET) next = portal->to;
        }
        if (!next) return fmax(share, 0);
        if (crossings && !(append_point(self, crossings, p, at) && append_point(self, crossings, next, at))) return -1;
        place->polygon = next;
    }
}

static PyObject *mesh_locate(Mesh *self, PyObject *args) {
    double a[3], reach, rise, drop, weight;
    Place place;
    if (!PyArg_ParseTuple(args, "O&dddd", read_point, a, &reach, &rise, &drop, &weight) ||
        !locate(self, a, reach / self->cell, rise / self->cell, drop / self->cell, weight, &place))
        return NULL;
    return place.polygon ? point_on(self, place.polygon, place.at) : Py_NewRef(Py_None);
}

static PyObject *mesh_sees(Mesh *self, PyObject *args) {
    double a[3], b[3];
    PyObject *crossings = NULL;
    Place place;
    if (!PyArg_ParseTuple(args, "O&O&|O!", read_point, a, read_point, b, &PyList_Type, &crossings) || !place_of(self, a, &place)) return NULL;
    if (!place.polygon) return Py_NewRef(Py_False);
    const double to[2] = {b[0] / self->cell, b[2] / self->cell}, way[2] = {to[0] - place.at[0], to[1] - place.at[1]};
    const double share = follow(self, &place, way, crossings);
    return share < 0 ? NULL : PyBool_FromLong(share == 1 && fabs(height_on(place.polygon, to) - b[1] / self->cell) < self->agent.height / 2);
}

typedef struct {
    Mesh *mesh;
    const double *point;
    Place place;
} Origin;

static double clearance(void *context, const double move[2]) {
    Origin *origin = context;
    if (!origin->place.polygon && !place_of(origin->mesh, origin->point, &origin->place)) return -1;
    Place place = origin->place;
    const double way[2] = {move[0] / origin->mesh->cell, move[1] / origin->mesh->cell};
    return place.polygon ? follow(origin->mesh, &place, way, NULL) : 1;
}

static PyObject *mesh_steer(Mesh *self, PyObject *args) {
    PyObject *source, *close = NULL;
    Py_ssize_t index, ignored;
    double point[3], intent[3], seconds, stalled, rank, velocity[2];
    int on_path;
    Py_buffer view;
    if (!PyArg_ParseTuple(args, "OnnO&dddO&p", &source, &index, &ignored, read_point, point, &seconds, &stalled, &rank, read_point, intent, &on_path))
        return NULL;
    const Py_ssize_t count = get_records(source, &view, sizeof(Agent), true);
    if (count < 0) return NULL;
    if (index < 0 || index >= count) return PyBuffer_Release(&view), PyErr_Format(PyExc_IndexError, "there is no such agent");
    Agent *crowd = view.buf, *own = crowd + index;
    own->intent[0] = velocity[0] = intent[0], own->intent[1] = velocity[1] = intent[2], own->stalled = stalled, own->rank = rank;
    Neighbour near[NEIGHBOURS];
    Origin origin = {self, point};
    const int found = find_neighbours(crowd, count, own, ignored, near);
    if ((on_path && !found) || choose_velocity(own, near, found, seconds, on_path, clearance, &origin, velocity)) {
        int close_count = 0;
        while (close_count < found && near[close_count].gap < own->radius / 2) close_count++;
        close = PyTuple_New(close_count);
        for (int i = 0; close && i < close_count; i++) {
            PyObject *number = PyLong_FromSsize_t(near[i].agent - crowd);
            if (!number || PyTuple_SetItem(close, i, number) < 0) Py_CLEAR(close);
        }
    }
    PyBuffer_Release(&view);
    return close ? Py_BuildValue("NN", vec3_new(velocity[0], 0, velocity[1]), close) : NULL;
}

static PyObject *mesh_is_level(Mesh *self, PyObject *args) {
    double point[3], reach;
    if (!PyArg_ParseTuple(args, "O&d", read_point, point, &reach) || !is_idle(self)) return NULL;
    const double at[2] = {point[0] / self->cell, point[2] / self->cell}, y = point[1] / self->cell;
    reach /= self->cell;
    for (int32_t z = tile_of(at[1] - reach), last_z = tile_of(at[1] + reach); z <= last_z; z++)
        for (int32_t x = tile_of(at[0] - reach), last_x = tile_of(at[0] + reach); x <= last_x; x++) {
            const Tile *tile = get_tile(self, x, z);
            if (!tile) return NULL;
            for (const Polygon *p = tile->polygons; p && p < tile->polygons + tile->count; p++) {
                if (at[0] < p->low[0] - reach || at[0] > p->high[0] + reach || at[1] < p->low[1] - reach || at[1] > p->high[1] + reach) continue;
                const double rise = height_on(p, at) - y;
                const bool flat = fabs(p->slope[0]) + fabs(p->slope[1]) <= 1e-4;
                if (flat && rise > self->agent.step + 2) continue; /* A crate's top: from down here it is a wall. */
                if (fabs(rise) < self->agent.height - 1 && (fabs(rise) > 0.05 || !flat)) return Py_NewRef(Py_False);
            }
        }
    return Py_NewRef(Py_True);
}

/* Returns each polygon's four corners, as doubles. */
static PyObject *pack(const Mesh *self, Polygon **listed, Polygon *adjacent, Py_ssize_t count) {
    PyObject *bytes = PyByteArray_FromStringAndSize(NULL, count * (Py_ssize_t)sizeof(double[4][3]));
    double *out = bytes ? (double *)PyByteArray_AsString(bytes) : NULL;
    for (Py_ssize_t i = 0; bytes && i < 4 * count; i++) {
        const Polygon *p = listed ? listed[i / 4] : adjacent + i / 4;
        const double at[2] = {i % 4 < 2 ? p->low[0] : p->high[0], i % 4 % 3 ? p->high[1] : p->low[1]};
        *out++ = at[0] * self->cell, *out++ = height_on(p, at) * self->cell, *out++ = at[1] * self->cell;
    }
    return bytes;
}

static PyObject *mesh_flood(Mesh *self, PyObject *args) {
    double a[3], radius;
    Place start;
    if (!PyArg_ParseTuple(args, "O&d", read_point, a, &radius) || !place_of(self, a, &start)) return NULL;
    Polygon **found = NULL;
    Py_ssize_t count = 0, capacity = 0;
    bool ok = reserve(&found, &capacity, 1, sizeof *found);
    if (ok && start.polygon) (found[count++] = start.polygon)->visited = ++self->query;
    for (Py_ssize_t i = 0; ok && i < count; i++) {
        ok = link_polygon(self, found[i]) && reserve(&found, &capacity, count + found[i]->portal_count, sizeof *found);
        for (Py_ssize_t j = 0; ok && j < found[i]->portal_count; j++) {
            const Portal *portal = found[i]->portals + j;
            double at[2];
            crossing(portal, start.at, start.at, at);
            if (portal->to->visited != self->query && distance(at, start.at) <= radius / self->cell) (found[count++] = portal->to)->visited = self->query;
        }
    }
    PyObject *bytes = ok ? pack(self, found, NULL, count) : NULL;
    return free(found), bytes;
}

static bool read_tile_index(Mesh *self, PyObject *args, int *x, int *z) {
    return PyArg_ParseTuple(args, "ii", x, z) && is_idle(self);
}

static PyObject *mesh_polygons(Mesh *self, PyObject *args) {
    int x, z;
    const Tile *tile = read_tile_index(self, args, &x, &z) ? get_tile(self, x, z) : NULL;
    return tile ? pack(self, NULL, tile->polygons, tile->count) : NULL;
}

/* Appends the ends of each stretch of a polygon's side that leads nowhere, or lies on the tile's edge. */
static bool outline_side(const Mesh *self, const Polygon *p, int axis, int32_t line, PyObject *ends) {
    const int along = !axis, length = p->high[along] - p->low[along];
    bool drawn[TILE + 2] = {false};
    memset(drawn + 1, true, length);
    for (Py_ssize_t i = 0; i < p->portal_count && line % TILE; i++) {
        const Portal *portal = p->portals + i;
        const double a = portal->ends[0][along] - p->low[along], b = portal->ends[1][along] - p->low[along];
        if (portal->axis == axis && portal->ends[0][axis] == line) memset(drawn + 1 + (int)fmin(a, b), false, (size_t)ceil(fabs(a - b)));
    }
    for (int i = 0; i <= length; i++) {
        double at[2];
        at[axis] = line, at[along] = p->low[along] + i;
        if (drawn[i] != drawn[i + 1] && !append_point(self, ends, p, at)) return false;
    }
    return true;
}

static PyObject *mesh_outline(Mesh *self, PyObject *args) {
    int x, z;
    const Tile *tile = read_tile_index(self, args, &x, &z) ? get_tile(self, x, z) : NULL;
    PyObject *ends = tile ? PyList_New(0) : NULL;
    for (Py_ssize_t i = 0; ends && i < 4 * tile->count; i++) {
        Polygon *p = tile->polygons + i / 4;
        const int axis = i % 2;
        if (!link_polygon(self, p) || !outline_side(self, p, axis, (i % 4 < 2 ? p->low : p->high)[axis], ends)) Py_CLEAR(ends);
    }
    return ends;
}

static PyObject *mesh_forget(Mesh *self, PyObject *args) {
    int x, z;
    PyObject *key = read_tile_index(self, args, &x, &z) ? tile_key(x, z) : NULL;
    if (!key) return NULL;
    self->version++; /* Portals that lead into the tile are found again before they are next followed. */
    const bool ok = !PyDict_GetItem(self->tiles, key) || PyDict_DelItem(self->tiles, key) == 0;
    return Py_DECREF(key), ok ? Py_NewRef(Py_None) : NULL;
}

static PyObject *mesh_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    double cell, radius, height, step, slope;
    PyObject *source;
    if (!PyArg_ParseTuple(args, "Oddddd", &source, &cell, &radius, &height, &step, &slope)) return NULL;
    if (!(cell > 0 && radius / cell >= 1.5 && radius / cell <= 64 && height > 0 && step >= 0 && slope >= 0 && slope <= 89))
        return PyErr_Format(PyExc_ValueError, "no navigation mesh can have these sizes");
    Mesh *self = (Mesh *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    self->agent = (AgentSize){radius / cell, height / cell, fmin(step, 0.75 * height) / cell, cos(slope * DEGREE)};
    self->cell = cell, self->version = 1, self->source = Py_NewRef(source);
    if (!(self->tiles = PyDict_New())) Py_CLEAR(self);
    return (PyObject *)self;
}

/* The tiles are left out, so that nothing can find and free them through the collector. */
static int mesh_traverse(Mesh *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE((PyObject *)self));
    Py_VISIT(self->source);
    return 0;
}

static void mesh_dealloc(Mesh *self) {
    PyObject_GC_UnTrack(self);
    Py_XDECREF(self->tiles), Py_XDECREF(self->source), free(self->heap);
    free_object((PyObject *)self);
}

static PyMethodDef mesh_methods[] = {
    {"locate", METHOD(mesh_locate), METH_VARARGS, NULL},
    {"sees", METHOD(mesh_sees), METH_VARARGS, NULL},
    {"steer", METHOD(mesh_steer), METH_VARARGS, NULL},
    {"is_level", METHOD(mesh_is_level), METH_VARARGS, NULL},
    {"search", METHOD(mesh_search), METH_VARARGS, NULL},
    {"flood", METHOD(mesh_flood), METH_VARARGS, NULL},
    {"polygons", METHOD(mesh_polygons), METH_VARARGS, NULL},
    {"outline", METHOD(mesh_outline), METH_VARARGS, NULL},
    {"forget", METHOD(mesh_forget), METH_VARARGS, NULL},
    {NULL},
};

static PyType_Slot mesh_slots[] = {
    {Py_tp_new, (void *)mesh_new},
    {Py_tp_traverse, (void *)mesh_traverse},
    {Py_tp_dealloc, (void *)mesh_dealloc},
    {Py_tp_methods, mesh_methods},
    {0, NULL},
};

PyType_Spec tiled_mesh_spec = {"footlight.core._native.TiledMesh", sizeof(Mesh), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC, mesh_slots};
