// Tangent-space normal mapping.

in vec4 v_tangent;  // with the handedness in w

// The tangent of a mesh that has none, from screen-space derivatives.
vec4 fl_derived_tangent(vec3 position, vec3 normal, vec2 uv) {
    vec3 px = dFdx(position), py = dFdy(position);
    vec2 tx = dFdx(uv), ty = dFdy(uv);
    float mirrored = tx.x * ty.y - ty.x * tx.y < 0.0 ? -1.0 : 1.0;
    vec3 T = fl_normalize(px * ty.y - py * tx.y) * mirrored, B = fl_normalize(px * ty.x - py * tx.x) * mirrored;
    return vec4(T, dot(cross(normal, T), B) < 0.0 ? -1.0 : 1.0);
}

// Returns `normal` turned by a normal map's texel.
vec3 fl_mapped_normal(vec3 normal, vec3 texel, vec2 uv, float scale) {
    vec3 geometric_normal = fl_normalize(v_normal);
#ifdef HAS_tangent
    vec4 tangent = v_tangent;
#else
    vec4 tangent = fl_derived_tangent(v_position, geometric_normal, uv);
#endif
    vec3 T = fl_normalize(tangent.xyz - geometric_normal * dot(geometric_normal, tangent.xyz));
    vec3 B = cross(geometric_normal, T) * tangent.w;
    vec3 mapped = texel * 2.0 - 1.0;
    // A map of two channels, such as BC5, leaves z to be reconstructed.
    if (mapped.z < 0.01) mapped.z = sqrt(max(1.0 - dot(mapped.xy, mapped.xy), 0.0));
    // A back face flips the whole tangent frame.
    float side = dot(normal, geometric_normal) < 0.0 ? -1.0 : 1.0;
    return fl_normalize((T * mapped.x + B * mapped.y) * scale * side + normal * mapped.z);
}
