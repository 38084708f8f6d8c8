// Completes a buffer of normals and depths. A user's program writes neither, so its pixels get them
// from the depth buffer.

uniform sampler2D source, depth;
uniform mat4 inverse_projection;
uniform mat3 to_world;

float depth_at(ivec2 pixel) { return texelFetch(depth, pixel, 0).r; }

vec3 view_position(ivec2 pixel, float z) {
    vec2 place = (vec2(pixel) + 0.5) / vec2(textureSize(depth, 0));
    vec4 point = inverse_projection * vec4(vec3(place, z) * 2.0 - 1.0, 1.0);
    return point.xyz / point.w;
}

// The position's derivative, taken toward the neighbour whose depth differs less.
vec3 derivative(ivec2 pixel, ivec2 axis) {
    float here = depth_at(pixel), least = 2.0;
    vec3 position = view_position(pixel, here), found = view_position(pixel + axis, here) - position;
    for (int side = -1; side <= 1; side += 2) {
        ivec2 other = pixel + axis * side;
        if (other != clamp(other, ivec2(0), textureSize(depth, 0) - 1)) continue;
        float there = depth_at(other);
        if (there == 1.0 || abs(there - here) >= least) continue;
        least = abs(there - here);
        found = (view_position(other, there) - position) * float(side);
    }
    return found;
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    result = texelFetch(source, pixel, 0);
    if (result.xyz != vec3(0.0) || result.w == 0.0) return;
    vec3 across = fl_normalize(derivative(pixel, ivec2(1, 0))), up = fl_normalize(derivative(pixel, ivec2(0, 1)));
    result = vec4(to_world * fl_normalize(cross(across, up)), -view_position(pixel, depth_at(pixel)).z);
}
