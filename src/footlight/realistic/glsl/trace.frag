// Traces a path for each cell of the picture.
// With `replay`, it traces some of the last frame's paths again, and gives how their light has changed.
// Schied et al. 2018, "Gradient Estimation for Real-Time Adaptive Temporal Filtering".

uniform sampler2D guide, motion, previous_guide, previous_motion, previous_samples;
uniform bool replay;
layout(location = 0) out vec4 first;
layout(location = 1) out vec4 second;

void main() {
    first = second = vec4(0.0);
    ivec2 cell = ivec2(gl_FragCoord.xy), pixel = replay ? ivec2(uv * vec2(size)) : sampled_pixel(cell, sequence);
    Point point = read_point(guide, from_clip, pixel);
    if (point.depth == 0.0) return;
    vec4 moved = read_motion(motion, pixel);
    vec3 incoming = view_direction(pixel);
    if (replay) {
        point.position += moved.xyz;
        cell = ivec2(max(project(to_previous_clip, point.position).xy, 0.0)) / stride;
        pixel = sampled_pixel(cell, sequence - 1);
        Point then = read_point(previous_guide, from_previous_clip, pixel);
        if (similarity(point, then) < 0.1) return;
        point = Point(then.position - moved.xyz, then.normal, then.depth);
        incoming = normalize(mat3(from_previous_clip) * vec3(pixel_ndc(pixel) * perspective, 1.0));
        moved.w = texelFetch(previous_motion, pixel, 0).w;
    }
    Sample found = trace_path(point, incoming, moved.w, moved.xyz, cell, sequence - int(replay));
    first = vec4(found.bounced, found.sees_sky), second = vec4(found.sky, found.motion);
    if (replay) {
        vec4 old = texelFetch(previous_samples, cell, 0);
        vec3 change = found.bounced - old.rgb + (first.a - old.a) * found.sky;
        first = vec4(change, dot(change, change)), second = vec4(old.rgb + old.a * found.sky, 0.0);
    }
}
