// Averages reflected rays over neighbouring pixels, as far as roughness blurs them anyway, and over time.

uniform sampler2D rays, normals;
layout(location = 0) out vec4 light;
layout(location = 1) out vec4 statistics;  // the count of frames

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    light = OPEN_SKY, statistics = vec4(0.0);
    if (texelFetch(rays, pixel, 0).a < 0.0) return;
    Point point = read_point(guide, from_clip, pixel);
    vec4 moved = texelFetch(motion, pixel, 0), history, known;
    float count = reproject(point, moved.xyz, history, known), lobe = moved.w * moved.w;
    count *= known.x;

    // A reflection slides over its surface as the eye moves, so its history lasts while that is less than the lobe.
    vec3 was = mat3(from_previous_clip) * vec3((project(to_previous_clip, point.position + moved.xyz).xy / vec2(size) * 2.0 - 1.0) * perspective, 1.0);
    if (changing) count = min(count, min(32.0, (0.25 * lobe + 0.5 / float(size.y)) / max(distance(normalize(was), view_direction(pixel)), 1e-6)));

    float radius = min(0.15 * lobe * float(size.y) / sqrt(1.0 + 0.5 * count), 6.0), total = 0.0;
    vec3 normal = texelFetch(normals, pixel, 0).xyz;
    vec4 mean = vec4(0.0), low = vec4(1e4), high = vec4(0.0);
    float turn = float(hash(pixel, sequence) >> 8u);
    for (int i = 0; i < 13; i++) {
        float angle = 2.3999632 * float(i) + mod(turn, 6.28), away = sqrt(float(i) / 12.0) * max(radius, 1.4);
        ivec2 tap = clamp(pixel + ivec2(round(away * vec2(cos(angle), sin(angle)))), ivec2(0), size - 1);
        vec4 ray = texelFetch(rays, tap, 0);
        float weight = ray.a < 0.0 ? 0.0 : similarity(point, read_point(guide, from_clip, tap));
        if (weight > 0.01 || i == 0) low = min(low, ray), high = max(high, ray);
        vec3 bent = texelFetch(normals, tap, 0).xyz - normal;
        weight *= exp(-squared(away / (radius + 1e-3)) - dot(bent, bent) / (0.25 * lobe * lobe + 1e-6)
                      - squared(10.0 * (texelFetch(motion, tap, 0).w - moved.w)));
        weight = i == 0 ? 1.0 : weight;
        mean += weight * ray, total += weight;
    }
    // What a moving thing has left behind is not among the new rays.
    if (changing) history = clamp(history, low, high);
    light = mix(history, mean / total, 1.0 / (count + 1.0));
    statistics = vec4(count + 1.0, 0.0, 0.0, 0.0);
}
