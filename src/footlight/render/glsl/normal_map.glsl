// Normal mapping and parallax mapping.

in vec4 v_tangent;  // with the handedness in w

// The tangent of a mesh that has none, from screen-space derivatives.
vec4 fl_derived_tangent(vec3 position, vec3 normal, vec2 uv) {
    vec3 px = dFdx(position), py = dFdy(position);
    vec2 tx = dFdx(uv), ty = dFdy(uv);
    float mirrored = tx.x * ty.y - ty.x * tx.y < 0.0 ? -1.0 : 1.0;
    vec3 T = fl_normalize(px * ty.y - py * tx.y) * mirrored, B = fl_normalize(px * ty.x - py * tx.x) * mirrored;
    return vec4(T, dot(cross(normal, T), B) < 0.0 ? -1.0 : 1.0);
}

// The tangent, bitangent and normal.
mat3 fl_tangent_frame(vec2 uv) {
    vec3 geometric_normal = fl_normalize(v_normal);
#ifdef HAS_tangent
    vec4 tangent = v_tangent;
#else
    vec4 tangent = fl_derived_tangent(v_position, geometric_normal, uv);
#endif
    vec3 T = fl_normalize(tangent.xyz - geometric_normal * dot(geometric_normal, tangent.xyz));
    return mat3(T, cross(geometric_normal, T) * tangent.w, geometric_normal);
}

// Returns `normal` turned by a normal map's texel.
vec3 fl_mapped_normal(vec3 normal, vec3 texel, vec2 uv, float scale) {
    vec3 mapped = texel * 2.0 - 1.0;
    // A back face flips the whole tangent frame.
    float side = dot(normal, v_normal) < 0.0 ? -1.0 : 1.0;
#ifdef OBJECT_SPACE_NORMALS
    return fl_normalize(v_normal_matrix * mapped) * side;
#else
    mat3 frame = fl_tangent_frame(uv);
    // A map of two channels, such as BC5, leaves z to be reconstructed.
    if (mapped.z < 0.01) mapped.z = sqrt(max(1.0 - dot(mapped.xy, mapped.xy), 0.0));
    return fl_normalize((frame[0] * mapped.x + frame[1] * mapped.y) * scale * side + normal * mapped.z);
#endif
}

#if defined(PARALLAX) && defined(NORMAL_MAP)
// Sets fl_parallax, which every later texel is shifted by. NORMAL_MAP reads at its current value.
void fl_find_parallax(vec3 view) {
    vec3 eye = view * fl_tangent_frame(NORMAL_MAP_UV);
    vec2 deepest = vec2(-eye.x, eye.y) * fl_material.parallax_depth;  // v runs against the bitangent
#ifdef PARALLAX_OCCLUSION
    // The ray goes down in layers. All are read, since a sampler's derivatives allow no early exit.
    const int LAYERS = 32;
    float above = 1.0 - NORMAL_MAP.a, depth = 0.0;
    for (int i = 1; i <= LAYERS; i++) {
        float layer = float(i) / float(LAYERS);
        fl_parallax.xy = deepest * layer;
        float next = 1.0 - NORMAL_MAP.a - layer;
        if (above > 0.0) depth += min(above / max(above - next, 1e-6), 1.0) / float(LAYERS), above = next;
    }
    fl_parallax.xy = deepest * depth;
#else
    fl_parallax.xy = deepest / max(abs(eye.z), 0.05) * (1.0 - NORMAL_MAP.a);
#endif
}
#else
void fl_find_parallax(vec3 view) {}
#endif
