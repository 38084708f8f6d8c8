/* Bounding boxes, as they are built and as they are kept. The fourth float of a point is unused. */
#pragma once

#include "simd.h"

typedef struct {
    Float4 low, high;
} Box;

static inline Box empty_box(void) { return (Box){splat4(UNBOUNDED), splat4(-UNBOUNDED)}; }

static inline Box enclose(Box box, Float4 centre, Float4 extent) {
    return (Box){min4(sub4(centre, extent), box.low), max4(add4(centre, extent), box.high)};
}

static inline Box enclose_sphere(Box box, Float4 offset, const Sphere *sphere) {
    return enclose(box, add4(offset, load4((const float *)sphere)), splat4(sphere->radius));
}

static inline Box enclose_bounds(Box box, const Bounds *b) { return enclose(box, load4(b->centre), load4(b->extent)); }

static inline Bounds bounds_of(Box box) {
    const Float4 half = splat4(0.5f), size = max4(sub4(splat4(0), box.low), box.high);
    Bounds bounds;
    store4(bounds.centre, mul4(add4(box.low, box.high), half));
    /* Padded for rounding error, or one very distant member would get the others culled. */
    store4(bounds.extent, add4(mul4(sub4(box.high, box.low), half), mul4(size, splat4(1e-6f))));
    return bounds;
}
