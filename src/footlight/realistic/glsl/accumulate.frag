// Adds the paths that start near a pixel to its history.

uniform sampler2D samples, sky_samples, change;
const float PATHS_PER_FRAME = 2.0;  // the sum of the weights below, on a plane
const float MAX_FRAMES = 200.0;     // of history, while anything changes
layout(location = 0) out vec4 light;
layout(location = 1) out vec4 statistics;  // the count of paths, their mean squared luminance, and their motion

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    Point point = read_point(guide, from_clip, pixel);
    light = OPEN_SKY, statistics = vec4(0.0);
    if (point.depth == 0.0) return;

    vec4 mean = vec4(0.0), sky = vec4(0.0);
    vec3 seen_sky = vec3(0.0);
    float total = 1e-20, total_squared = 0.0, energy = 0.0;
    for (int i = 0; i < 9; i++) {
        ivec2 cell = pixel / stride + ivec2(i % 3, i / 3) - 1, from = sampled_pixel(cell, sequence);
        Point other = read_point(guide, from_clip, from);
        if (other.depth == 0.0) continue;
        vec2 offset = vec2(from - pixel) / float(stride);
        // A thing too thin to have a path of its own borrows one.
        float weight = exp(-1.5 * dot(offset, offset)) * max(similarity(point, other), 1e-5);
        vec4 found = texelFetch(samples, cell, 0), in_sky = texelFetch(sky_samples, cell, 0);
        mean += weight * found, sky += weight * in_sky, seen_sky += weight * found.a * in_sky.rgb;
        energy += weight * squared(luminance(found.rgb + found.a * in_sky.rgb));
        total += weight, total_squared += weight * weight;
    }
    mean /= total, sky /= total, seen_sky /= total, energy /= total;
    // Surfaces multiply the share of sky by its exact irradiance, so open ground has no noise. The
    // covariance makes up for the part that is seen being brighter or darker than the whole.
    mean.rgb += (seen_sky - mean.a * sky.rgb) / max(1.0 - total_squared / (total * total), 0.25);

    Reprojection past = reproject(point, read_motion(motion, pixel).xyz);
    vec4 history = read_history(previous_light, past), known = read_history(previous_statistics, past);
    float count = past.confidence * known.x;
    float speed = mix(known.z, sky.a, total / (total + min(count, 4.0)));
    if (changing) {
        vec4 changed = textureLod(change, uv, 0.0);
        float scale = luminance(changed.rgb);
        history *= vec4(changed.rgb, min(scale, 1.0 / max(history.a, 1e-6))), known.y *= scale * scale;
        float frames = min(2.0 * squared(1.0 - changed.a) / max(changed.a, 1e-6), 0.025 / max(speed, 1e-6));
        count = min(count, min(frames, MAX_FRAMES) * PATHS_PER_FRAME);
    }
    float share = total / (total + count);
    light = mix(history, mean, share);
    statistics = vec4(count + total, mix(known.y, energy, share), speed, 0.0);
}
