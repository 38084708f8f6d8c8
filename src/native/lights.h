/* The record that lights.c and clusters.c share with render/light_table.py and glsl/lights.glsl. */
#pragma once
#include "native.h"

enum { LIGHT_OFF, LIGHT_DIRECTIONAL, LIGHT_POINT, LIGHT_SPOT };

/* Six texels of the table on the GPU. */
typedef struct {
    float position[3], range;
    float direction[3];
    int32_t type;
    float cone_scale, cone_offset;
    int32_t shading[14]; /* Only shaders read the rest. */
} Light;

static inline bool is_lamp(const Light *light) { return light->type == LIGHT_POINT || light->type == LIGHT_SPOT; }
