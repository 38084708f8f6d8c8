// Reprojects what the last frame gathered.

uniform sampler2D guide, motion, previous_guide, previous_light, previous_statistics;

// Returns 1 if the point was in sight, and less where it was partly or wholly hidden.
float reproject(Point point, vec3 displacement, out vec4 light, out vec4 statistics) {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    light = texelFetch(previous_light, pixel, 0), statistics = texelFetch(previous_statistics, pixel, 0);
    if (!changing) return 1.0;
    point.position += displacement;
    vec2 place = clamp(project(to_previous_clip, point.position).xy, vec2(-2.0), vec2(size + 2)) - 0.5;
    // Rounding must not blur a history that stands still.
    place = mix(place, round(place), lessThan(abs(place - round(place)), vec2(0.01)));
    float total = 0.0;
    light = statistics = vec4(0.0);
    for (int i = 0; i < 4; i++) {
        ivec2 tap = ivec2(floor(place)) + ivec2(i & 1, i >> 1), inside = clamp(tap, ivec2(0), size - 1);
        vec2 nearness = 1.0 - abs(place - vec2(tap));
        float weight = nearness.x * nearness.y * smoothstep(0.05, 0.4, similarity(point, read_point(previous_guide, from_previous_clip, tap)));
        light += weight * texelFetch(previous_light, inside, 0), statistics += weight * texelFetch(previous_statistics, inside, 0);
        total += weight;
    }
    light /= max(total, 1e-6), statistics /= max(total, 1e-6);
    return smoothstep(0.01, 0.2, total);
}
