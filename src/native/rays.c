/* Ray casts. Boxes and spheres are answered here, and any other shape by rapier, whose binding
 * alone costs several times as much. */
#include "bvh.h"

/* A body's shape, or for OTHER_SHAPE a box around it. It is as precise as rapier's copy. */
typedef struct {
    float position[3], rotation[4], centre[3], half[3];
    int32_t row, shape;
    uint32_t layer;
} Target;

/* Bodies that change after it is built follow the hierarchy's own items, and every ray tests them all. */
typedef struct {
    PyObject_HEAD
    Bvh bvh;
    Target *targets; /* One that is out of date has no layer. */
    int32_t count, capacity;
    int32_t *places, rows; /* For each row, 1 + its index in `targets`, or 0. Made at the first change. */
    bool statics;
} RayTree;

typedef struct {
    double start[3], way[3], inverse[3];
    uint32_t layers;
    long ignored;
    double distance, normal[3]; /* To the nearest target so far. The normal is in its axes. */
    const Target *target;
} Ray;

/* Neighbouring tiles must leave no crack where their numbers were rounded. */
static inline double rounding(const Target *t) {
    const float *p = t->position, *h = t->half;
    return 2e-7 * (fabsf(p[0]) + fabsf(p[1]) + fabsf(p[2]) + h[0] + h[1] + h[2]);
}

static void turn(const Target *target, double sign, double v[3]) {
    const float *q = target->rotation;
    if (q[0] || q[1] || q[2]) quat_turn((double[]){q[0], q[1], q[2], sign * q[3]}, v, v);
}

static Box box_around(const Target *target) {
    double centre[3], extent[3] = {0};
    for (int k = 0; k < 3; k++) {
        double axis[3] = {0};
        axis[k] = target->half[k] + rounding(target), centre[k] = target->centre[k];
        if (target->shape != BALL) turn(target, 1, axis);
        for (int i = 0; i < 3; i++) extent[i] += fabs(axis[i]);
    }
    turn(target, 1, centre);
    Box box;
    for (int k = 0; k < 3; k++)
        box.low[k] = target->position[k] + centre[k] - extent[k], box.high[k] = target->position[k] + centre[k] + extent[k];
    return box;
}

/* These take a ray in the shape's axes, and return its distance, or else infinity. One that starts inside has no normal. */
static double meet_cuboid(const Target *target, const double at[3], const double way[3], double normal[3]) {
    const double slack = rounding(target);
    double enter = -INFINITY, leave = INFINITY, distance = 0;
    int face = 0;
    for (int k = 0; k < 3; k++) {
        const double half = target->half[k], ahead = way[k] < 0 ? at[k] : -at[k], rate = 1 / fabs(way[k]);
        if (ahead + half + (fabs(way[k]) < 1e-6 ? slack : 0) < 0) return INFINITY;
        if ((ahead - half - slack) * rate > enter) enter = (ahead - half - slack) * rate, distance = (ahead - half) * rate, face = k;
        leave = fmin(leave, (ahead + half + slack) * rate);
    }
    if (enter > leave) return INFINITY;
    if (distance >= 0) normal[face] = way[face] < 0 ? 1 : -1;
    return distance > 0 ? distance : 0;
}

static double meet_ball(double radius, const double at[3], const double way[3], double normal[3]) {
    if (dot(at, at) < radius * radius) return 0;
    const double middle = -dot(at, way) / dot(way, way);
    const double nearest[3] = {at[0] + way[0] * middle, at[1] + way[1] * middle, at[2] + way[2] * middle};
    const double squared = radius * radius - dot(nearest, nearest);
    if (!(middle >= 0 && squared >= 0)) return INFINITY;
    const double depth = sqrt(squared);
    for (int k = 0; k < 3; k++) normal[k] = (nearest[k] - way[k] * depth) / radius;
    return fmax(middle - depth, 0);
}

static void meet_target(Ray *ray, const Target *target) {
    if (!(target->layer & ray->layers) || target->row == ray->ignored) return;
    double at[3], way[3], normal[3] = {0};
    for (int k = 0; k < 3; k++) at[k] = ray->start[k] - target->position[k], way[k] = ray->way[k];
    turn(target, -1, at), turn(target, -1, way);
    for (int k = 0; k < 3; k++) at[k] -= target->centre[k];
    const double distance = target->shape == BALL ? meet_ball(target->half[0], at, way, normal) : meet_cuboid(target, at, way, normal);
    /* A tie must not depend on the tree's order. */
    if (distance < ray->distance || (distance == ray->distance && (!ray->target || target->row < ray->target->row)))
        ray->distance = distance, ray->target = target, memcpy(ray->normal, normal, sizeof normal);
}

static inline bool crosses(const Ray *ray, const Box *box) {
    double enter = 0, leave = ray->distance;
    for (int k = 0; k < 3; k++) {
        const double a = (box->low[k] - ray->start[k]) * ray->inverse[k], b = (box->high[k] - ray->start[k]) * ray->inverse[k];
        enter = fmax(enter, fmin(a, b)), leave = fmin(leave, fmax(a, b));
    }
    return enter <= leave;
}

static inline void meet_items(Ray *ray, const RayTree *tree, int32_t first, int32_t end) {
    for (const Item *item = tree->bvh.items + first; item < tree->bvh.items + end; item++)
        if (crosses(ray, &item->box)) meet_target(ray, tree->targets + item->id);
}

static void meet_node(Ray *ray, RayTree *tree, Node *node) {
    for (Node *children; (children = bvh_children(&tree->bvh, node));) {
        const int nearer = ray->way[node->axis] < 0;
        const bool first = crosses(ray, &children[nearer].box), second = crosses(ray, &children[!nearer].box);
        if (first && second) meet_node(ray, tree, children + nearer);
        else if (!(first || second)) return;
        node = children + (nearer ^ second);
    }
    meet_items(ray, tree, node->first, node->first + node->count);
}

static bool belongs(const RayTree *tree, const BodyRecord *body) { return tree->statics ? body->kind == STATIC : body->kind >= KINEMATIC; }

/* Returns whether it has a finite place. */
static bool put_target(RayTree *tree, int32_t index, const BodyRecord *body) {
    Target *target = tree->targets + index;
    target->row = (int32_t)layer_bits(body->row), target->shape = (int32_t)layer_bits(body->shape), target->layer = layer_bits(body->layer);
    for (int k = 0; k < 4; k++) target->rotation[k] = (float)body->start[3 + k];
    for (int k = 0; k < 3; k++)
        target->position[k] = (float)body->start[k], target->centre[k] = (float)body->centre[k], target->half[k] = (float)body->half[k];
    tree->bvh.items[index] = (Item){box_around(target), index};
    return isfinite(tree->bvh.items[index].box.high[0] + rounding(target));
}

static PyObject *tree_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    PyObject *table;
    Py_buffer view;
    int statics;
    const Py_ssize_t all = PyArg_ParseTuple(args, "Op", &table, &statics) ? get_records(table, &view, sizeof(BodyRecord), false) : -1;
    if (all < 0) return NULL;
    /* So many changes cost the rays about as much as building anew would. */
    const int32_t spare = 16 + 2 * (int32_t)sqrt((double)all);
    RayTree *self = (RayTree *)PyType_GenericAlloc(type, 0);
    bool ok = self && (self->targets = malloc((all + spare) * sizeof(Target))) && (self->bvh.items = malloc((all + spare) * sizeof(Item)));
    if (ok) self->statics = statics;
    for (const BodyRecord *body = view.buf; ok && body < (BodyRecord *)view.buf + all; body++)
        self->count += belongs(self, body) && put_target(self, self->count, body);
    PyBuffer_Release(&view);
    if (ok && bvh_init(&self->bvh, self->bvh.items, self->count)) return self->capacity = self->count + spare, (PyObject *)self;
    Py_XDECREF((PyObject *)self);
    return PyErr_NoMemory();
}

/* Hides the row's target, and returns its entry in `places`; NULL with an error set. */
static int32_t *withdraw(RayTree *self, long row) {
    if (row < 0 || row >= INT32_MAX / 2) return PyErr_Occurred() ? NULL : (int32_t *)PyErr_Format(PyExc_ValueError, "no row is %ld", row);
    if (row >= self->rows) {
        for (int32_t i = 0; i < self->count; i++) self->rows = self->targets[i].row > self->rows ? self->targets[i].row : self->rows;
        const size_t rows = 2 * (size_t)(row > self->rows ? row : self->rows) + 1;
        free(self->places);
        self->places = rows < INT32_MAX ? calloc(rows, sizeof(int32_t)) : NULL, self->rows = self->places ? (int32_t)rows : 0;
        if (!self->places) return (int32_t *)PyErr_NoMemory();
        for (int32_t i = 0; i < self->count; i++)
            if (self->targets[i].row >= 0) self->places[self->targets[i].row] = i + 1;
    }
    if (self->places[row]) self->targets[self->places[row] - 1].layer = 0;
    return self->places + row;
}

static PyObject *tree_remove(RayTree *self, PyObject *row) { return withdraw(self, PyLong_AsLong(row)) ? Py_NewRef(Py_None) : NULL; }

static PyObject *tree_update(RayTree *self, PyObject *args) {
    PyObject *table, *indices;
    Py_buffer view;
    const Py_ssize_t all = PyArg_ParseTuple(args, "OO!", &table, &PyList_Type, &indices) ? get_records(table, &view, sizeof(BodyRecord), false) : -1;
    if (all < 0) return NULL;
    bool fits = true;
    for (Py_ssize_t i = 0; fits && i < PyList_Size(indices); i++) {
        const Py_ssize_t index = PyLong_AsSsize_t(PyList_GetItem(indices, i));
        if (index < 0 || index >= all) return PyBuffer_Release(&view), PyErr_Format(PyExc_IndexError, "the table has no such body");
        const BodyRecord *body = (BodyRecord *)view.buf + index;
        int32_t *place = withdraw(self, (int32_t)layer_bits(body->row));
        if (!place) return PyBuffer_Release(&view), NULL;
        if (!belongs(self, body)) continue;
        if (*place <= self->bvh.nodes->count && (fits = self->count < self->capacity)) *place = ++self->count;
        if (fits && !put_target(self, *place - 1, body)) self->targets[*place - 1].layer = 0;
    }
    PyBuffer_Release(&view);
    return PyBool_FromLong(fits);
}

static void tree_dealloc(RayTree *self) {
    free(self->targets), free(self->places), free(self->bvh.items), free(self->bvh.nodes);
    free_object((PyObject *)self);
}

static PyMethodDef methods[] = {{"update", METHOD(tree_update), METH_VARARGS, NULL}, {"remove", METHOD(tree_remove), METH_O, NULL}, {0}};
static PyType_Slot slots[] = {{Py_tp_new, tree_new}, {Py_tp_dealloc, tree_dealloc}, {Py_tp_methods, methods}, {0}};
PyType_Spec ray_tree_spec = {"footlight.core._native.RayTree", sizeof(RayTree), 0, Py_TPFLAGS_DEFAULT, slots};

/* The arguments that both casts begin with, and then those of each. */
enum { START, DIRECTION, REACH, WRAP, HIT_TYPE, COMMON };
enum { STATIC_TREE = COMMON, MOVING_TREE, LAYERS, IGNORED_ROW };
enum { CAST = COMMON, RAY_TYPE, ROWS, FILTER, ARGUMENTS };

/* Only what physics/arguments.py would pass as it is. */
static bool read_usual(PyObject *value, double out[3]) {
    const bool tuple = PyTuple_CheckExact(value) && Py_SIZE(value) == 3;
    for (int i = 0, overflow = 0; tuple && i < 3; i++) {
        PyObject *part = PyTuple_GetItem(value, i);
        if (PyLong_CheckExact(part)) PyLong_AsLongAndOverflow(part, &overflow);
        if (overflow || !(PyFloat_CheckExact(part) || PyLong_CheckExact(part))) return false;
    }
    return (tuple || Py_TYPE(value) == Vec3Type) && read_numbers(value, out, 3, "") &&
           fabs(out[0]) <= MAX_MAGNITUDE && fabs(out[1]) <= MAX_MAGNITUDE && fabs(out[2]) <= MAX_MAGNITUDE;
}

/* False with no error set leaves the vectors to Python. */
static bool read_ray(PyObject *const *args, Py_ssize_t count, Ray *ray) {
    if (count != ARGUMENTS || !is_tuple_class(args[HIT_TYPE]))
        return PyErr_Format(PyExc_TypeError, "a cast takes %d arguments, the fifth a class of tuple", ARGUMENTS), false;
    if (!read_usual(args[START], ray->start) || !read_usual(args[DIRECTION], ray->way)) return false;
    const double length = sqrt(dot(ray->way, ray->way));
    for (int k = 0; length && k < 3; k++) ray->way[k] /= length;
    return length;
}

/* Steals `row`, which may be NULL. */
static PyObject *make_hit(PyObject *const *args, Ray *ray, PyObject *row) {
    const double *s = ray->start, *way = ray->way, t = ray->distance;
    double *n = ray->normal;
    /* A ray that starts inside has no normal, and a triangle's may face away. */
    if (!(n[0] || n[1] || n[2])) memcpy(n, way, sizeof ray->normal);
    if (dot(n, way) > 0) n[0] = 0 - n[0], n[1] = 0 - n[1], n[2] = 0 - n[2];
    PyObject *parts[4] = {row}, *hit = NULL;
    if (row && args[WRAP] != Py_None) parts[0] = PyObject_CallFunctionObjArgs(args[WRAP], row, NULL), Py_DECREF(row);
    if (parts[0]) parts[1] = vec3_new(s[0] + way[0] * t, s[1] + way[1] * t, s[2] + way[2] * t);
    if (parts[1]) parts[2] = vec3_new(n[0], n[1], n[2]);
    if (parts[2]) parts[3] = PyFloat_FromDouble(t);
    if (parts[3]) hit = PyType_GenericAlloc((PyTypeObject *)args[HIT_TYPE], 4);
    for (int i = 0; i < 4; i++)
        if (hit) PyTuple_SetItem(hit, i, parts[i]);
        else Py_XDECREF(parts[i]);
    return hit;
}

PyObject *cast_ray_in_trees(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    Ray ray = {0};
    if (!read_ray(args, count, &ray)) return PyErr_Occurred() ? NULL : Py_NewRef(Py_NotImplemented);
    ray.distance = fmin(PyFloat_AsDouble(args[REACH]), MAX_MAGNITUDE);
    ray.layers = (uint32_t)PyLong_AsUnsignedLongMask(args[LAYERS]), ray.ignored = PyLong_AsLong(args[IGNORED_ROW]);
    if (PyErr_Occurred()) return NULL;
    for (int k = 0; k < 3; k++) ray.inverse[k] = 1 / ray.way[k];
    for (int i = STATIC_TREE; i <= MOVING_TREE; i++) {
        if (Py_TYPE(args[i]) != RayTreeType) return PyErr_Format(PyExc_TypeError, "a cast needs two trees");
        RayTree *tree = (RayTree *)args[i];
        if (tree->bvh.nodes->count && crosses(&ray, &tree->bvh.nodes->box)) meet_node(&ray, tree, tree->bvh.nodes);
        meet_items(&ray, tree, tree->bvh.nodes->count, tree->count);
    }
    if (!ray.target) Py_RETURN_NONE;
    if (ray.target->shape == OTHER_SHAPE) return Py_NewRef(Py_False);
    turn(ray.target, 1, ray.normal);
    return make_hit(args, &ray, PyLong_FromLong(ray.target->row));
}

static PyObject *take_rapier_hit(PyObject *const *args, Ray *ray, PyObject *found) {
    PyObject *handle = PyTuple_GetItem(found, 0), *intersection = handle ? PyTuple_GetItem(found, 1) : NULL;
    PyObject *index = intersection ? PyObject_GetAttr(handle, ATTRIBUTE(index)) : NULL;
    PyObject *normal = index ? PyObject_GetAttr(intersection, ATTRIBUTE(normal)) : NULL;
    PyObject *toi = normal && read_rapier_vector(normal, ray->normal) ? PyObject_GetAttr(intersection, ATTRIBUTE(toi)) : NULL;
    if (toi) ray->distance = PyFloat_AsDouble(toi);
    PyObject *hit = PyErr_Occurred() ? NULL : make_hit(args, ray, PyObject_GetItem(args[ROWS], index));
    Py_XDECREF(index);
    Py_XDECREF(normal);
    Py_XDECREF(toi);
    return hit;
}

PyObject *cast_ray(PyObject *module, PyObject *const *args, Py_ssize_t count) {
    Ray ray = {0};
    if (!read_ray(args, count, &ray)) return PyErr_Occurred() ? NULL : Py_NewRef(Py_NotImplemented);
    PyObject *tuple = (PyObject *)&PyTuple_Type, *from = tuple_new(tuple, ray.start, 3), *along = from ? tuple_new(tuple, ray.way, 3) : NULL;
    PyObject *own = along ? PyObject_CallFunctionObjArgs(args[RAY_TYPE], from, along, NULL) : NULL;
    PyObject *found = own ? PyObject_CallFunctionObjArgs(args[CAST], own, args[REACH], Py_True, args[FILTER], NULL) : NULL;
    PyObject *hit = found && found != Py_None ? take_rapier_hit(args, &ray, found) : Py_XNewRef(found);
    Py_XDECREF(from);
    Py_XDECREF(along);
    Py_XDECREF(own);
    Py_XDECREF(found);
    return hit;
}
