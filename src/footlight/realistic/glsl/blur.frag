// Denoises reflections, by blurring them less than roughness does at the distance of what they show.
// A pixel that has no reflected ray gives its diffuse light.

uniform sampler2D guide, motion, normals, diffuse, source, statistics;
out vec4 result;

void main() {
    const int TAPS = 16;
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 known = texelFetch(statistics, pixel, 0);
    result = known.x > 0.0 ? texelFetch(source, pixel, 0) : texelFetch(diffuse, pixel, 0);
    float roughness = texelFetch(motion, pixel, 0).w, lobe = roughness * roughness, total = 1.0;
    float radius = min(lobe * known.y * inversesqrt(sqrt(known.x + 1.0)), 0.04) * float(size.y);
    if (radius < 1.0) return;
    Point point = read_point(guide, from_clip, pixel);
    vec3 normal = texelFetch(normals, pixel, 0).xyz;
    float turn = 2.0 * PI * fract(dot(vec2(pixel), vec2(0.7548777, 0.5698403)));
    for (int i = 0; i < TAPS; i++) {
        float angle = turn + 2.3999632 * float(i), away = sqrt((float(i) + 0.5) / float(TAPS));
        ivec2 tap = pixel + ivec2(round(radius * away * vec2(cos(angle), sin(angle))));
        float weight = similarity(point, read_point(guide, from_clip, tap));
        if (weight < 0.01 || texelFetch(statistics, tap, 0).x == 0.0) continue;
        vec3 bent = texelFetch(normals, tap, 0).xyz - normal;
        weight *= exp(-away * away - dot(bent, bent) / (0.25 * lobe * lobe) - squared(10.0 * (texelFetch(motion, tap, 0).w - roughness)));
        result += weight * texelFetch(source, tap, 0), total += weight;
    }
    result /= total;
}
