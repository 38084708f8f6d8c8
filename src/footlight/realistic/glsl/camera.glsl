// What all the passes of indirect light share. views.py fills the block.

// "Clip" coordinates here are x and y times w, and the depth along the view's axis.
layout(std140) uniform fl_Indirect {
    mat4 to_clip, from_clip, to_previous_clip, from_previous_clip;
    vec2 depth_terms;    // of the projection
    float perspective;   // 1, or 0 for an orthographic view
    float pixel_spread;  // a pixel's side in the world, where w is 1
    ivec2 size;          // of the G-buffer
    int stride;          // the side of a cell, in pixels; each cell traces one path at a time
    int layer_mask;
    int tlas, instances, emitters, emitter_count;  // texels of fl_bvh, and a count
    bool changing;       // whether the camera or the scene is other than in the last frame
    float motion_scale;  // 0 if objects' displacements are not since this view's last frame, else 1
};
uniform int sequence;  // counts the batches of paths

float luminance(vec3 color) { return dot(color, fl_LUMINANCE); }
float squared(float x) { return x * x; }
float clip_w(float depth) { return mix(1.0, abs(depth), perspective); }

// A point of the G-buffer. See prepass.glsl for `guide`.
struct Point {
    vec3 position, normal;
    float depth;  // negative on a mirror; 0 where there is nothing to light
};

vec2 pixel_ndc(ivec2 pixel) { return (vec2(pixel) + 0.5) / vec2(size) * 2.0 - 1.0; }

Point read_point(sampler2D guide, mat4 unproject, ivec2 pixel) {
    vec4 texel = texelFetch(guide, clamp(pixel, ivec2(0), size - 1), 0);
    vec3 position = (unproject * vec4(pixel_ndc(pixel) * clip_w(texel.w), abs(texel.w), 1.0)).xyz;
    bool lit = texel.xyz != vec3(0.0) && pixel == clamp(pixel, ivec2(0), size - 1);
    return Point(position, texel.xyz, lit ? texel.w : 0.0);
}

vec4 read_motion(sampler2D motion, ivec2 pixel) { return texelFetch(motion, pixel, 0) * vec4(vec3(motion_scale), 1.0); }

// Returns the pixel coordinates of a position, and its depth.
vec3 project(mat4 matrix, vec3 position) {
    vec3 clip = (matrix * vec4(position, 1.0)).xyz;
    return vec3((clip.xy / max(clip_w(clip.z), 1e-20) * 0.5 + 0.5) * vec2(size), clip.z);
}

vec3 view_direction(ivec2 pixel) { return normalize(mat3(from_clip) * vec3(pixel_ndc(pixel) * perspective, 1.0)); }
float footprint(Point point) { return pixel_spread * clip_w(point.depth); }

// From 1 for two points on one smooth surface, to 0 for unrelated ones.
float similarity(Point a, Point b) {
    vec3 offset = b.position - a.position;
    float off_plane = dot(offset, a.normal + b.normal) / (2.0 * footprint(a) + 0.1 * length(offset));
    float near = length(offset) / max(clip_w(a.depth), footprint(a) * float(size.y));
    return a.depth * b.depth > 0.0 ? exp(12.0 * (dot(a.normal, b.normal) - 1.0) - squared(off_plane) - 8.0 * near * near) : 0.0;
}

// Jarzynski and Olano 2020, "Hash Functions for GPU Rendering".
uint pcg(uint value) {
    uint state = value * 747796405u + 2891336453u, word = ((state >> ((state >> 28u) + 4u)) ^ state) * 277803737u;
    return (word >> 22u) ^ word;
}

uint hash(ivec2 cell, int number) { return pcg(uint(cell.x) + pcg(uint(cell.y) + pcg(uint(number)))); }

// The pixel from which a cell's path starts. They take turns.
ivec2 sampled_pixel(ivec2 cell, int number) {
    int turn = int((uint(number) + (hash(cell, 0) >> 8u)) % uint(stride * stride));
    return cell * stride + ivec2(turn % stride, (turn + turn / stride) % stride);
}

// The sky, or the ambient colour that replaces it.
vec3 sky_radiance(vec3 direction, float roughness) { return fl_sky_or_ambient(fl_sky_radiance(direction, roughness)); }
vec3 sky_irradiance(vec3 normal) { return fl_sky_or_ambient(fl_sky_irradiance(normal)); }

// Indirect light is kept as the share of the sky that is seen, in alpha, and all the rest.
const vec4 OPEN_SKY = vec4(0.0, 0.0, 0.0, 1.0);
