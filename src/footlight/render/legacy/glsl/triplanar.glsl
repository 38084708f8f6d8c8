// Blends the texels of three projections, along the object's axes, by its own normal.
vec4 fl_triplanar(vec4 x, vec4 y, vec4 z, vec3 normal) {
    vec3 facing = max(abs(fl_normalize(normal)) - fl_material.triplanar.x, 1e-6);
    vec3 weights = pow(facing / max(facing.x, max(facing.y, facing.z)), fl_material.triplanar.yyy);
    return vec4(mat3(x.rgb, y.rgb, z.rgb) * weights / dot(weights, vec3(1.0)), 1.0);
}
