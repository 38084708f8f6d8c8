// Adds reflected rays and shadow rays to their histories.

uniform sampler2D reflections, visibilities, normals, previous_visibility, opaque_visibility;
uniform bool translucent;  // whether this is the layer before the opaque one
layout(location = 0) out vec4 light;
layout(location = 1) out vec4 statistics;  // the count of frames, and the mean alpha of the reflected rays
layout(location = 2) out vec4 visibility;  // alpha is the count of frames

// Samples of neighbouring pixels. What a moving thing has left behind is outside their range.
struct Neighbours {
    vec4 sum, low, high;
    float total;
};

void add(inout Neighbours near, vec4 value, float weight) {
    near = Neighbours(near.sum + weight * value, min(near.low, value), max(near.high, value), near.total + weight);
}

vec4 blend(vec4 history, float count, Neighbours near) {
    return mix(changing ? clamp(history, near.low, near.high) : history, near.sum / near.total, 1.0 / (count + 1.0));
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    Point point = read_point(guide, from_clip, pixel);
    light = statistics = vec4(0.0), visibility = vec4(1.0, 1.0, 1.0, 0.0);
    if (translucent && point.depth == 0.0) visibility.rgb = texelFetch(opaque_visibility, pixel, 0).rgb;  // for particles
    bool glossy = texelFetch(reflections, pixel, 0).a >= 0.0;
    if (point.depth == 0.0 || !(glossy || texelFetch(visibilities, pixel, 0).a > 0.0)) return;
    vec4 moved = read_motion(motion, pixel);
    Reprojection past = reproject(point, moved.xyz);
    vec4 known = read_history(previous_statistics, past), known_visibility = read_history(previous_visibility, past);
    float lobe = moved.w * moved.w, count = past.confidence * known.x;
    float shadow_count = min(past.confidence * known_visibility.a, changing ? 8.0 : 1e4);

    Neighbours reflected = Neighbours(vec4(0.0), vec4(1e4), vec4(0.0), 0.0), shadowed = reflected;
    float reach = 0.0;
    for (int i = 0; i < 9; i++) {
        ivec2 offset = ivec2(i % 3, i / 3) - 1, tap = clamp(pixel + offset, ivec2(0), size - 1);
        float weight = i == 4 ? 1.0 : similarity(point, read_point(guide, from_clip, tap)), away = dot(vec2(offset), vec2(offset));
        if (weight < 0.01) continue;
        vec4 ray = texelFetch(visibilities, tap, 0);
        if (ray.a > 0.0) add(shadowed, ray, weight * exp(-(0.3 + 0.05 * shadow_count) * away));
        ray = texelFetch(reflections, tap, 0);
        if (!glossy || ray.a < 0.0) continue;
        weight *= exp(-away / (squared(0.15 * lobe * float(size.y)) + 1e-3) - squared(10.0 * (texelFetch(motion, tap, 0).w - moved.w)));
        add(reflected, vec4(ray.rgb, ray.a == 1.0), weight), reach += weight * ray.a;
    }
    if (shadowed.total > 0.0) visibility = vec4(blend(known_visibility, shadow_count, shadowed).rgb, shadow_count + 1.0);
    if (!glossy) return;

    if (changing) {
        // A reflection slides over its surface as the eye moves, so its history lasts while that is less than the lobe.
        vec2 was = project(to_previous_clip, point.position + moved.xyz).xy / vec2(size) * 2.0 - 1.0;
        float turned = distance(normalize(mat3(from_previous_clip) * vec3(was * perspective, 1.0)), view_direction(pixel));
        count = min(count, min(16.0, (0.25 * lobe + 0.5 / float(size.y)) / max(turned, 1e-6)));
    }
    light = blend(read_history(previous_light, past), count, reflected);
    statistics = vec4(count + 1.0, mix(known.y, reach / reflected.total, 1.0 / (count + 1.0)), 0.0, 0.0);
}
