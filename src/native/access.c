/* One entity's transform for C++ scripts, which call these without passing through Python.
 * Both return false, and do nothing, where Python would raise. */
#include "native.h"

enum { POSITION, ORIENTATION, SCALE, ANGLES };

static Local *find(Store *store, uint64_t key) {
    uint32_t row = (uint32_t)key;
    return store_holds(store, row) && store->generation[row] == key >> 32 ? store->local + row : NULL;
}

Py_EXPORTED_SYMBOL bool footlight_read(Store *store, uint64_t key, int part, float *out) {
    const Local *local = find(store, key);
    if (!local) return false;
    const double *v = part == POSITION ? store->position[(uint32_t)key] : part == SCALE ? local->scale : local->rotation;
    for (int i = 0; i < 3 + (part == ORIENTATION); i++) out[i] = v[i];
    return true;
}

Py_EXPORTED_SYMBOL bool footlight_write(Store *store, uint64_t key, int part, const float *in) {
    Local *local = find(store, key);
    const int32_t row = (uint32_t)key;
    double v[4] = {in[0], in[1], in[2], part == ORIENTATION ? in[3] : 0};
    if (!local || !(fabs(v[0]) + fabs(v[1]) + fabs(v[2]) + fabs(v[3]) <= MAX_MAGNITUDE)) return false;
    if (part == ORIENTATION) {
        if (v[0] * v[0] + v[1] * v[1] + v[2] * v[2] + v[3] * v[3] < 1e-12) return false;
        quat_normalise(v);
        memcpy(local->rotation, v, sizeof v);
        local->euler_stale = true;
    } else if (part == ANGLES) {
        memcpy(local->euler, v, sizeof local->euler);
        quat_from_euler(v, local->rotation);
        local->euler_stale = false;
    } else {
        memcpy(part == POSITION ? store->position[row] : local->scale, v, sizeof local->scale);
    }
    (part == POSITION ? position_written : local_written)(store, row);
    return true;
}
