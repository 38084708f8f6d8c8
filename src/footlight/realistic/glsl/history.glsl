// Reprojects what the last frame gathered.

uniform sampler2D guide, motion, previous_guide, previous_light, previous_statistics;

// Where a point was in the last frame.
struct Reprojection {
    ivec2 corner;      // of four pixels
    vec4 weights;      // theirs
    float confidence;  // 1 if it was in sight, and less where it was partly or wholly hidden
};

Reprojection reproject(Point point, vec3 displacement) {
    Reprojection found = Reprojection(ivec2(gl_FragCoord.xy), vec4(1.0, 0.0, 0.0, 0.0), 1.0);
    if (!changing) return found;
    point.position += displacement;
    vec2 place = clamp(project(to_previous_clip, point.position).xy, vec2(-2.0), vec2(size + 2)) - 0.5;
    // Rounding must not blur a history that stands still.
    place = mix(place, round(place), lessThan(abs(place - round(place)), vec2(0.01)));
    found.corner = ivec2(floor(place));
    for (int i = 0; i < 4; i++) {
        ivec2 tap = found.corner + ivec2(i & 1, i >> 1);
        vec2 nearness = 1.0 - abs(place - vec2(tap));
        found.weights[i] = nearness.x * nearness.y * smoothstep(0.05, 0.4, similarity(point, read_point(previous_guide, from_previous_clip, tap)));
    }
    float total = dot(found.weights, vec4(1.0));
    found.weights /= max(total, 1e-6), found.confidence = smoothstep(0.01, 0.2, total);
    return found;
}

vec4 read_history(sampler2D history, Reprojection past) {
    vec4 sum = vec4(0.0);
    for (int i = 0; i < 4; i++)
        if (past.weights[i] > 0.0) sum += past.weights[i] * texelFetch(history, past.corner + ivec2(i & 1, i >> 1), 0);
    return sum;
}
