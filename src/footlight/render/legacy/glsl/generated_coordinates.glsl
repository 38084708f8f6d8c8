// Fixed-function texture coordinate generation.

vec3 fl_reflection(vec3 position, vec3 normal) { return reflect(fl_normalize(position - fl_camera_position), normal); }

vec3 fl_sphere_map_uv(vec3 position, vec3 normal) {
    vec3 R = mat3(fl_view) * fl_reflection(position, normal);
    return vec3(R.xy / max(2.0 * length(R + vec3(0.0, 0.0, 1.0)), 1e-6) + 0.5, 0.0);
}
