/* Paths over the navigation mesh: A* through portals, with the funnel algorithm. */
#include "navmesh.h"

static double turn(const double o[2], const double a[2], const double b[2]) { return (a[0] - o[0]) * (b[1] - o[1]) - (a[1] - o[1]) * (b[0] - o[0]); }

/* Narrows a funnel to the corridor that ends with `last`. Where one side crosses the other, the line bends
 * and the portals since that corner are taken again. `corners`, if given, gets those points. */
static bool narrow(const Mesh *self, Funnel *f, Portal *last, PyObject *corners) {
    for (Portal *portal = last;; portal = portal->child) {
        for (int side = 0; side < 2; side++) {
            const double sign = side ? -1 : 1, *end = portal->ends[side];
            if (f->sides[side] && sign * turn(f->apex, f->sides[side]->ends[side], end) < 0) continue;
            Portal *other = f->sides[!side];
            if (!other || other == portal || sign * turn(f->apex, other->ends[!side], end) <= 0) {
                f->sides[side] = portal;
                continue;
            }
            *f = (Funnel){other->ends[!side], f->length + distance(f->apex, other->ends[!side]), {NULL, NULL}};
            if (corners && !append_point(self, corners, other->to, f->apex)) return false;
            for (portal = last; portal != other; portal = portal->parent) portal->parent->child = portal;
            break;
        }
        if (portal == last) return true;
    }
}

static double estimate(const Funnel *f, const Portal *portal, const double goal[2], double greed) {
    const double *from = f->apex;
    double at[2];
    crossing(portal, from, goal, at);
    if (turn(f->apex, f->sides[0]->ends[0], at) < 0) crossing(portal, from = f->sides[0]->ends[0], goal, at);
    else if (turn(f->apex, f->sides[1]->ends[1], at) > 0) crossing(portal, from = f->sides[1]->ends[1], goal, at);
    return f->length + distance(f->apex, from) + distance(from, at) + greed * distance(at, goal);
}

/* Queues a portal, if the corridor through `parent` is its best yet. */
static bool relax(Mesh *self, Portal *portal, Portal *parent, const double start[2], const double goal[2], double greed) {
    Portal *former = portal->parent;
    Funnel funnel = parent ? parent->funnel : (Funnel){.apex = start};
    portal->parent = parent;
    narrow(self, &funnel, portal, NULL);
    const Entry entry = {estimate(&funnel, portal, goal, greed), portal};
    if (portal->seen == self->query && portal->estimate <= entry.estimate) return portal->parent = former, true;
    portal->seen = self->query, portal->funnel = funnel, portal->estimate = entry.estimate;
    if (!reserve(&self->heap, &self->heap_capacity, self->heap_count + 1, sizeof(Entry))) return false;
    Py_ssize_t i = self->heap_count++;
    for (; i && self->heap[(i - 1) / 2].estimate > entry.estimate; i = (i - 1) / 2) self->heap[i] = self->heap[(i - 1) / 2];
    return self->heap[i] = entry, true;
}

static Portal *take_best(Mesh *self) {
    while (self->heap_count) {
        Entry *heap = self->heap;
        const Entry best = heap[0], last = heap[--self->heap_count];
        Py_ssize_t i = 0;
        for (Py_ssize_t child; (child = 2 * i + 1) < self->heap_count; heap[i] = heap[child], i = child) {
            child += child + 1 < self->heap_count && heap[child + 1].estimate < heap[child].estimate;
            if (heap[child].estimate >= last.estimate) break;
        }
        heap[i] = last;
        if (best.portal->closed != self->query) return best.portal->closed = self->query, best.portal;
    }
    return NULL;
}

static PyObject *corners_of(Mesh *self, const Place *start, Portal *end) {
    Portal *first = end;
    for (; first->parent; first = first->parent) first->parent->child = first;
    PyObject *corners = PyList_New(0);
    Funnel funnel = {.apex = start->at};
    bool ok = corners && append_point(self, corners, start->polygon, start->at);
    for (Portal *portal = first; ok; portal = portal->child)
        if (!(ok = narrow(self, &funnel, portal, corners)) || portal == end) break;
    if (!(ok && append_point(self, corners, end->to, end->ends[0]))) Py_CLEAR(corners);
    return corners;
}

PyObject *mesh_search(Mesh *self, PyObject *args) {
    double a[3], b[3], range, greed;
    Py_ssize_t budget, spent = 0;
    Place start, goal;
    if (!PyArg_ParseTuple(args, "O&O&ndd", read_point, a, read_point, b, &budget, &range, &greed) ||
        !place_of(self, a, &start) || !place_of(self, b, &goal))
        return NULL;
    if (!start.polygon || !goal.polygon) return Py_BuildValue("On", Py_None, spent);
    const double longest = distance(start.at, goal.at) + 2 * range / self->cell;
    Portal end = {.to = goal.polygon, .ends = {{goal.at[0], goal.at[1]}, {goal.at[0], goal.at[1]}}}, *last = NULL;
    self->query++, self->heap_count = 0;
    do {
        if (last == &end) return Py_BuildValue("Nn", corners_of(self, &start, &end), spent);
        Polygon *p = last ? last->to : start.polygon, *from = !last ? NULL : last->parent ? last->parent->to : start.polygon;
        if (p == goal.polygon && !relax(self, &end, last, start.at, goal.at, greed)) return NULL;
        double at[2];
        if (last && (crossing(last, start.at, goal.at, at), distance(start.at, at) + distance(at, goal.at) > longest)) continue;
        if (!link_polygon(self, p)) return NULL;
        for (Py_ssize_t i = 0; i < p->portal_count; i++)
            if (p->portals[i].to != from && p->portals[i].closed != self->query && !relax(self, p->portals + i, last, start.at, goal.at, greed)) return NULL;
    } while (++spent < budget && (last = take_best(self)));
    return Py_BuildValue("On", Py_None, spent);
}
