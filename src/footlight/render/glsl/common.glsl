// Included in every generated stage.
// Hooks share this namespace, so functions that are not for them start with fl_.

#if defined(CUTOUT) && defined(FRAGMENT) && defined(GL_ARB_sample_shading)
#extension GL_ARB_sample_shading : enable
#endif

// Matrices in blocks are column-major: macOS reads a dynamically indexed row-major one as zero.
layout(std140) uniform View {
    // Positions are relative to `fl_origin`, a point near the camera, unless named as the world's.
    mat4 fl_view_projection;
    mat4 fl_view;
    vec3 fl_camera_position;
    float fl_time;
    vec2 fl_target_size;
    float fl_mirror_depth;  // of the glass, in a mirror's view; otherwise 0
    vec3 fl_origin;
};
#define fl_eye vec4(fl_origin + fl_camera_position, fl_time)  // for hooks: in the world

const float PI = 3.14159265;
const vec3 fl_LUMINANCE = vec3(0.2126, 0.7152, 0.0722);  // of linear red, green and blue

vec3 to_linear(vec3 color) {
    vec3 curve = pow((max(color, 0.0) + 0.055) / 1.055, vec3(2.4));
    return mix(color / 12.92, curve, step(0.04045, color));
}

vec3 to_display(vec3 color) {
    vec3 curve = 1.055 * pow(max(color, 1e-6), vec3(1.0 / 2.4)) - 0.055;
    return mix(color * 12.92, curve, step(0.0031308, color));
}

// Unlike normalize(), it gives zero and not NaN for a zero vector.
vec3 fl_normalize(vec3 vector) { return vector * inversesqrt(max(dot(vector, vector), 1e-30)); }
