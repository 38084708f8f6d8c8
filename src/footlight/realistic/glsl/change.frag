// Sums the replayed paths around a tile. It gives the factor by which the light there has changed
// since the last frame, and in alpha that change as a share from 0 to 1.

uniform sampler2D gradients, replayed;
out vec4 result;

// A few paths that happen to meet a moving thing prove nothing, so a sum is shrunk by its own noise.
vec4 estimate(vec4 change, vec3 old) {
    vec3 certain = change.rgb * max(1.0 - 3.0 * change.a / max(dot(change.rgb, change.rgb), 1e-30), 0.0);
    float share = length(certain) / max(max(length(old), length(old + change.rgb)), 1e-20);
    return vec4(clamp(1.0 + certain / max(old, 1e-20), 0.0, 2.0), min(share, 1.0));
}

void main() {
    const int NEAR = 4, WIDE = 12;
    ivec2 end = textureSize(gradients, 0), centre = ivec2(uv * vec2(end) + 0.5);
    vec4 near = vec4(0.0), wide = vec4(0.0);
    vec3 near_old = vec3(0.0), wide_old = vec3(0.0);
    for (int y = max(centre.y - WIDE, 0); y < min(centre.y + WIDE, end.y); y++)
        for (int x = max(centre.x - WIDE, 0); x < min(centre.x + WIDE, end.x); x++) {
            vec4 change = texelFetch(gradients, ivec2(x, y), 0);
            vec3 old = texelFetch(replayed, ivec2(x, y), 0).rgb;
            float is_near = float(all(lessThan(abs(vec2(x, y) + 0.5 - vec2(centre)), vec2(NEAR))));
            wide += change, wide_old += old, near += is_near * change, near_old += is_near * old;
        }
    near = estimate(near, near_old), wide = estimate(wide, wide_old);
    // Where nothing has changed nearby, a change elsewhere is a reason to look again, but not to scale.
    result = vec4(near.rgb, max(near.a, wide.a));
}
