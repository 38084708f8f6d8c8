// One step of an edge-avoiding a-trous filter, which blurs only differences that noise can explain.
// After Schied et al. 2017, "Spatiotemporal Variance-Guided Filtering".

uniform sampler2D guide, source, statistics;
uniform int step_number;
// For each step: how many cells apart its taps are, and the share of the noise that is left before it.
const int SPACINGS[4] = int[](1, 2, 5, 11);
const float NOISE_LEFT[4] = float[](1.0, 0.5, 0.25, 0.12);
out vec4 result;

// The variance of a pixel's mean. That of few paths cannot be known, and is taken to be large.
float variance(vec4 known, float level) {
    return (max(known.y - level * level, 0.0) + level * level * 200.0 / (known.x + 0.01)) / (known.x + 0.01);
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    Point point = read_point(guide, from_clip, pixel);
    result = texelFetch(source, pixel, 0);
    if (point.depth == 0.0) return;
    vec4 to_level = vec4(fl_LUMINANCE, luminance(sky_irradiance(point.normal))), known = texelFetch(statistics, pixel, 0);
    float level = dot(result, to_level), own_variance = variance(known, level), total = min(known.x, 4.0) + 1e-20;
    result *= total;
    // Beside a moving thing the history is short, but a wide blur would take its contact shadow away.
    int spacing = int(ceil(float(SPACINGS[step_number] * stride) * mix(1.0, 0.25, smoothstep(0.002, 0.02, known.z))));
    for (int i = 0; i < 9; i++) {
        if (i == 4) continue;
        ivec2 offset = ivec2(i % 3, i / 3) - 1, tap = pixel + offset * spacing;
        Point other = read_point(guide, from_clip, tap);
        if (other.depth == 0.0) continue;
        vec4 light = texelFetch(source, tap, 0), theirs = texelFetch(statistics, tap, 0);
        float their_level = dot(light, to_level), noise = (own_variance + variance(theirs, their_level)) * squared(NOISE_LEFT[step_number]);
        float weight = similarity(point, other) * min(theirs.x, 4.0)
                     * exp(-0.35 * dot(vec2(offset), vec2(offset)) - squared(level - their_level) / (16.0 * noise + 1e-20));
        result += weight * light, total += weight;
    }
    result /= total;
}
