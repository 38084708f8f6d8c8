/* Reciprocal velocity obstacles (van den Berg, Lin and Manocha), by sampling velocities. */
#include "navigation.h"

#define HORIZON 1.2 /* Collisions that are more seconds away are ignored. */
#define WALL_HORIZON 0.25
#define MARGIN 1.1 /* Times the sum of two radii. */
#define JAM_SECONDS 0.6

/* Multiples of the preferred velocity, ahead and to the right, in order of how far they are from it. */
static const double SAMPLES[][2] = {
    {1, 0},        {0.98, 0.21},  {0.98, -0.21}, {0.6, 0},     {0.91, 0.42},  {0.91, -0.42},
    {0.45, 0.21},  {0.45, -0.21}, {0.3, 0},      {0.35, 0.35}, {0.35, -0.35}, {0.71, 0.71},
    {0.71, -0.71}, {0.17, 0.47},  {0.17, -0.47}, {0, 0},       {0.34, 0.94},  {0.34, -0.94},
    {-0.09, 0.49}, {-0.09, -0.49}, {-0.17, 0.98}, {-0.17, -0.98},
};

static inline double dot2(const double a[2], const double b[2]) { return a[0] * b[0] + a[1] * b[1]; }
static inline double length2(const double a[2]) { return sqrt(dot2(a, a)); }

int find_neighbours(const Agent *crowd, Py_ssize_t count, const Agent *own, Py_ssize_t ignored, Neighbour *out) {
    const double sight = 2 * own->radius + HORIZON * length2(own->intent);
    int found = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        const Agent *other = crowd + i;
        const double offset[2] = {other->feet[0] - own->feet[0], other->feet[2] - own->feet[2]}, reach = sight + other->radius;
        if (!(dot2(offset, offset) < reach * reach) || other == own || i == ignored) continue;
        if (other->feet[1] > own->feet[1] + own->height || own->feet[1] > other->feet[1] + other->height) continue;
        if (!(own->layer & other->mask && other->layer & own->mask)) continue;
        const Neighbour new = {other, {offset[0], offset[1]}, length2(offset) - own->radius - other->radius};
        int place = found < NEIGHBOURS ? found++ : NEIGHBOURS;
        for (; place && out[place - 1].gap > new.gap; place--)
            if (place < NEIGHBOURS) out[place] = out[place - 1];
        if (place < NEIGHBOURS) out[place] = new;
    }
    return found;
}

/* In a jam, backs off from one of lower rank, and takes on that rank so that those behind do too. */
static void give_way(Agent *own, const Neighbour *near, int count) {
    const Neighbour *leader = NULL;
    for (const Neighbour *n = near; n < near + count && n->gap < own->radius; n++) {
        const Agent *other = n->agent;
        const bool in_its_way = -dot2(other->intent, n->offset) > 0.3 * length2(other->intent) * length2(n->offset);
        if (in_its_way && fmax(own->stalled, other->stalled) > JAM_SECONDS && dot2(own->intent, other->intent) < 0 && other->rank < own->rank)
            leader = n, own->rank = other->rank;
    }
    if (!leader) return;
    double way[2];
    for (int k = 0; k < 2; k++)
        way[k] = leader->agent->intent[k] / length2(leader->agent->intent) - 0.7 * leader->offset[k] / length2(leader->offset);
    const double scale = length2(own->intent) / length2(way);
    own->intent[0] = way[0] * scale, own->intent[1] = way[1] * scale;
}

static double threat(const Agent *own, const Neighbour *n, const double velocity[2], double speed, double seconds) {
    const Agent *other = n->agent;
    const bool steers = other->intent[0] || other->intent[1]; /* Then it is trusted with half of the change. */
    double relative[2];
    for (int k = 0; k < 2; k++) relative[k] = velocity[k] - other->velocity[k] + steers * (velocity[k] - own->velocity[k]);
    const double reach = MARGIN * (own->radius + other->radius), closing = dot2(relative, n->offset);
    const double outside = fmax(dot2(n->offset, n->offset) - reach * reach, 0), discriminant = closing * closing - dot2(relative, relative) * outside;
    if (closing <= 0 || discriminant <= 0) return 0;
    const double root = sqrt(discriminant), impact = outside / (closing + root);
    if (impact >= fmin(seconds, HORIZON)) return 0;
    /* A glancing blow matters less than one head on. */
    return sqrt(fmin(root / (reach * speed), 1)) * (1 / (impact + 0.25) - 1 / (HORIZON + 0.25));
}

bool choose_velocity(Agent *own, const Neighbour *near, int count, double seconds, bool on_path, Clearance clearance, void *context, double out[2]) {
    const double rank = own->rank;
    give_way(own, near, count);
    const double *intent = own->intent, speed = length2(intent) + 1e-9, patience = clamp_to(1.5 - own->stalled, 0.1, 1);
    double best = INFINITY;
    out[0] = out[1] = 0;
    for (size_t i = 0; i < sizeof SAMPLES / sizeof *SAMPLES; i++) {
        const double ahead = SAMPLES[i][0], right = SAMPLES[i][1], departure[2] = {ahead - 1, right};
        const double v[2] = {intent[0] * ahead - intent[1] * right, intent[1] * ahead + intent[0] * right};
        const double change[2] = {v[0] - own->velocity[0], v[1] - own->velocity[1]}, move[2] = {v[0] * WALL_HORIZON, v[1] * WALL_HORIZON};
        if (length2(departure) >= best) break;
        double worst = 0;
        for (int n = 0; n < count; n++) worst = fmax(worst, threat(own, near + n, v, speed, seconds));
        /* All would rather keep right, so that two who meet choose opposite ways. */
        double cost = length2(departure) + 0.15 * (right < 0) + 0.25 * length2(change) / speed + patience * worst;
        if (!(cost < best)) continue;
        /* Its own path bends around corners, so no wall is in the way of that. */
        const double clear = right || own->rank != rank || !on_path ? clearance(context, move) : 1;
        if (clear < 0) return false;
        if ((cost += 1.5 * (1 - clear)) < best) best = cost, out[0] = v[0] * fmin(3 * clear, 1), out[1] = v[1] * fmin(3 * clear, 1);
    }
    return true;
}

static void turn_agent(Store *store, int32_t row, const Agent *agent, double face, double share) {
    const double *v = agent->velocity, circle = 360 * DEGREE;
    /* One that is only being jostled does not turn. */
    if (!(dot2(v, agent->intent) > 0.2 * dot2(agent->intent, agent->intent))) return;
    const Basis *basis = store->basis + row;
    const double error = remainder(atan2(v[0], v[1]) + face - atan2(basis->x[2], basis->z[2]), circle);
    if (!(fabs(error) > 0.03)) return;
    Local *local = store->local + row;
    quat_multiply((double[]){0, sin(error * share / 2), 0, cos(error * share / 2)}, local->rotation, local->rotation);
    quat_normalise(local->rotation);
    local->euler_stale = true;
    local_written(store, row);
}

PyObject *turn_agents(PyObject *module, PyObject *args) {
    Store *store;
    Py_buffer keys, crowd, faces;
    double share;
    if (!PyArg_ParseTuple(args, "O!y*y*y*d", StoreType, &store, &keys, &crowd, &faces, &share)) return NULL;
    const Py_ssize_t count = keys.len / 8;
    const bool good = crowd.len == count * (Py_ssize_t)sizeof(Agent) && faces.len == count * 8 && fabs(share) <= 1;
    store_update(store);
    for (Py_ssize_t i = 0; good && i < count; i++) {
        const uint64_t key = ((const uint64_t *)keys.buf)[i];
        const uint32_t row = (uint32_t)key;
        if (store_holds(store, row) && store->generation[row] == key >> 32)
            turn_agent(store, row, (const Agent *)crowd.buf + i, ((const double *)faces.buf)[i], share);
    }
    PyBuffer_Release(&keys), PyBuffer_Release(&crowd), PyBuffer_Release(&faces);
    return good ? Py_NewRef(Py_None) : PyErr_Format(PyExc_ValueError, "each key needs an agent and a face, and the share is up to 1");
}
