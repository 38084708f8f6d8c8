// Averages shadow rays over neighbouring pixels and over time.

uniform sampler2D rays;
out vec4 result;  // alpha is the count of frames

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    Point point = read_point(guide, from_clip, pixel);
    result = vec4(1.0, 1.0, 1.0, 0.0);
    if (point.depth == 0.0) return;
    vec4 history, unused, mean = vec4(0.0);
    float count = reproject(point, texelFetch(motion, pixel, 0).xyz, history, unused);
    count = min(count * history.a, changing ? 8.0 : 1e4);
    vec3 low = vec3(1e4), high = vec3(0.0);
    for (int i = 0; i < 9; i++) {
        ivec2 offset = ivec2(i % 3, i / 3) - 1;
        vec4 ray = texelFetch(rays, clamp(pixel + offset, ivec2(0), size - 1), 0);
        float weight = ray.a * similarity(point, read_point(guide, from_clip, pixel + offset));
        if (weight < 0.01) continue;
        low = min(low, ray.rgb), high = max(high, ray.rgb);
        mean += ray * weight * exp(-(0.3 + 0.05 * count) * dot(vec2(offset), vec2(offset)));
    }
    if (mean.a <= 0.0) return;
    // A shadow that has moved on is not among the new rays.
    if (changing) history.rgb = clamp(history.rgb, low, high);
    result = vec4(mix(history.rgb, mean.rgb / mean.a, 1.0 / (count + 1.0)), count + 1.0);
}
