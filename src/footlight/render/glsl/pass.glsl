// Included in users' full-screen shaders. `place` runs from 0 to 1 as `uv` does, and `depth` is a
// texel of the depth buffer.

uniform mat4 fl_inverse_projection, fl_reprojection;

// Returns a point in view space, where the camera looks along -Z.
vec3 view_position(vec2 place, float depth) {
    vec4 point = fl_inverse_projection * vec4(vec3(place, depth) * 2.0 - 1.0, 1.0);
    return point.xyz / point.w;
}

// Returns where a point that stands still showed in the view's last frame.
vec2 previous_uv(vec2 place, float depth) {
    vec4 point = fl_reprojection * vec4(vec3(place, depth) * 2.0 - 1.0, 1.0);
    return point.xy / point.w * 0.5 + 0.5;
}
