// Temporal anti-aliasing: blends a jittered picture with the reprojected mean of those before it.
// Karis 2014, "High Quality Temporal Supersampling".
//
// Sprites, text, particles, limbs and scrolling textures move with no motion vector. Where a pixel has
// stood still for a cycle of the jitter, that shows as a difference from the last cycle. Elsewhere
// the history is short, and is dropped on animated models and wherever translucent things make the
// detail (a reactive mask).

uniform sampler2D color, opaque, depth, motion, normals, previous_light, previous_statistics, early_phases, late_phases;
uniform int phase;   // of the jitter, from 0 to 7; -1 for none
uniform bool still;  // whether it is certain that only the jitter has changed
layout(location = 0) out vec4 result;
layout(location = 1) out vec4 statistics;  // the count of frames, how many of the last it stood still in, and the mask
layout(location = 2) out vec4 early;       // the luminance when the jitter last had each phase
layout(location = 3) out vec4 late;
const float PHASES = 8.0;

// Catmull-Rom, from five bilinear taps; bilinear alone would blur more with each frame.
vec4 read_history(vec2 place, vec2 extent) {
    vec2 centre = floor(place * extent - 0.5) + 0.5, f = place * extent - centre;
    vec2 w0 = f * (f * (1.0 - 0.5 * f) - 0.5), w3 = f * f * (0.5 * f - 0.5), w12 = 1.0 - w0 - w3;
    vec2 before = (centre - 1.0) / extent, after = (centre + 2.0) / extent, middle = (centre + f * (0.5 + f * (2.0 - 1.5 * f)) / w12) / extent;
    vec4 sum = w12.x * w12.y * textureLod(previous_light, middle, 0.0)
             + w0.x * w12.y * textureLod(previous_light, vec2(before.x, middle.y), 0.0) + w3.x * w12.y * textureLod(previous_light, vec2(after.x, middle.y), 0.0)
             + w12.x * w0.y * textureLod(previous_light, vec2(middle.x, before.y), 0.0) + w12.x * w3.y * textureLod(previous_light, vec2(middle.x, after.y), 0.0);
    return sum / (w12.x + w12.y - w12.x * w12.y);
}

float last_cycle(ivec2 pixel) { return (phase < 4 ? texelFetch(early_phases, pixel, 0) : texelFetch(late_phases, pixel, 0))[phase & 3]; }

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy), extent = textureSize(color, 0);
    vec4 now = clamp(texelFetch(color, pixel, 0), 0.0, 6e4), past = texelFetch(previous_light, pixel, 0);
    vec4 known = texelFetch(previous_statistics, pixel, 0);
    float count = known.x, rested = known.y, reactive = 0.0, level = luminance(now.rgb);
    early = texelFetch(early_phases, pixel, 0), late = texelFetch(late_phases, pixel, 0);
    vec4 least = min(early, late), most = max(early, late);
    float range = max(max(most.x, most.y), max(most.z, most.w)) - min(min(least.x, least.y), min(least.z, least.w));
    early = mix(early, vec4(level), equal(ivec4(0, 1, 2, 3), ivec4(phase))), late = mix(late, vec4(level), equal(ivec4(4, 5, 6, 7), ivec4(phase)));
    if (!still) {
        vec4 low = now, high = now;
        vec3 nearest = vec3(uv, texelFetch(depth, pixel, 0).r), least_added = vec3(1e9), most_added = vec3(-1e9);
        float drift = 0.0;
        for (int i = 0; i < 9; i++) {
            ivec2 tap = clamp(pixel + ivec2(i % 3, i / 3) - 1, ivec2(0), extent - 1);
            vec4 other = clamp(texelFetch(color, tap, 0), 0.0, 6e4);
            vec3 added = other.rgb - clamp(texelFetch(opaque, tap, 0).rgb, 0.0, 6e4);
            float z = texelFetch(depth, tap, 0).r;
            low = min(low, other), high = max(high, other), least_added = min(least_added, added), most_added = max(most_added, added);
            drift = max(drift, abs(luminance(other.rgb) - last_cycle(tap)));
            if (z < nearest.z) nearest = vec3((vec2(tap) + 0.5) / vec2(extent), z);
        }
        float contrast = luminance(high.rgb - low.rgb + 0.1 * high.rgb) + 1e-6;
        reactive = smoothstep(0.1, 0.4, luminance(most_added - least_added) / contrast);
        reactive = max(reactive, texelFetch(normals, ivec2(nearest.xy * vec2(size)), 0).w);
        // The nearest neighbour's motion carries a silhouette's blended edge along with it.
        float z = nearest.z * 2.0 - 1.0, away = perspective > 0.0 ? depth_terms.y / min(z + depth_terms.x, -1e-9) : (depth_terms.y - z) / depth_terms.x;
        vec3 point = (from_clip * vec4((nearest.xy * 2.0 - 1.0) * clip_w(away), away, 1.0)).xyz;
        point = project(to_previous_clip, point + read_motion(motion, ivec2(nearest.xy * vec2(size))).xyz);
        vec2 velocity = point.xy / vec2(size) - nearest.xy, place = uv + velocity;
        float speed = length(velocity * vec2(extent));
        if (speed > 0.01) past = read_history(place, vec2(extent)), known = textureLod(previous_statistics, place, 0.0), count = min(known.x, 3.0 + 1.0 / speed);
        if (!(point.z > 0.0) || place != clamp(place, 0.0, 1.0)) past = now, count = 0.0;
        // With no jitter, only motion brings new samples.
        if (phase < 0) count = min(count, min(10.0 * speed, 3.0));
        if (phase < 0 || speed > 0.01) rested = -1.0;
        // A history outside its neighbours' range is of something that has changed. But a detail thinner
        // than a pixel is missing from some phases, and is known by repeating itself in each cycle.
        bool repeats = rested >= PHASES && abs(level - last_cycle(pixel)) <= 0.25 * range;
        vec4 kept = repeats ? past : clamp(past, low, high);
        float stale = length(kept - past) / (length(high - low) + 0.01 * length(kept) + 1e-6), mean = dot(early + late, vec4(1.0 / PHASES));
        // On a texture the neighbours' range hides a small change, which the last cycle's mean shows.
        if (rested >= PHASES) stale = max(stale, min(1.5 * abs(luminance(past.rgb) - mean) / (range + mean + 1e-6), 0.125));
        if (rested >= PHASES) reactive = smoothstep(0.2, 0.5, drift / max(contrast, 0.5 * range));
        float changed = max(reactive, known.z);  // What was there in the last frame may have left.
        past = kept, count = min(min(count, 256.0), min(1.0 / (stale + 1e-6), 1.0 / (changed + 1e-6) - 1.0));
    }
    count = max(count, 0.0);
    result = count > 0.0 ? mix(past, now, 1.0 / (count + 1.0)) : now;
    statistics = vec4(count + 1.0, min(rested + 1.0, PHASES), reactive, 0.0);
}
