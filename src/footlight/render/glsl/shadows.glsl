// How much of a light reaches a point. render/shadows.py draws the maps.

#ifdef SHADOWS
struct ShadowMap {
    mat4 matrix;  // from the world to 0..1
    vec4 texel;   // its size in the world (per unit of distance for a lamp), and in the map
};
layout(std140, row_major) uniform Shadows { ShadowMap fl_shadow_maps[MAX_SHADOW_MAPS]; };
uniform sampler2DArrayShadow fl_sun_shadows;
uniform sampler2DArrayShadow fl_lamp_shadows;

// A 3x3 tent from four bilinear comparisons.
float softened(sampler2DArrayShadow maps, vec3 at, int layer, float texel) {
    vec2 place = at.xy / texel + 0.5, part = fract(place), corner = floor(place) - 0.5;
    vec2 low = 3.0 - 2.0 * part, high = 1.0 + 2.0 * part;
    vec2 a = (corner + (2.0 - part) / low - 1.0) * texel, b = (corner + part / high + 1.0) * texel;
    return (low.x * low.y * texture(maps, vec4(a.x, a.y, layer, at.z))
          + high.x * low.y * texture(maps, vec4(b.x, a.y, layer, at.z))
          + low.x * high.y * texture(maps, vec4(a.x, b.y, layer, at.z))
          + high.x * high.y * texture(maps, vec4(b.x, b.y, layer, at.z))) / 16.0;
}

float unshadowed(Light light, vec3 position, vec3 normal) {
    int first = int(light.cone.z), count = int(light.cone.w);
    if (first < 0) return 1.0;
    vec3 away = light.position.w == DIRECTIONAL ? light.direction.xyz : position - light.position.xyz;
    float cosine = dot(normal, unit(away));
    // Far enough off the surface that the whole tent clears it, however it slopes.
    vec3 lift = normal * (0.6 + 2.4 * sqrt(max(1.0 - cosine * cosine, 0.0)));
    if (light.position.w == DIRECTIONAL) {
        vec3 at = vec3(0.0);
        int chosen = -1;
        for (int i = count - 1; i >= 0; i--) {
            vec3 lifted = position + lift * fl_shadow_maps[i].texel.x;
            vec3 inside = (fl_shadow_maps[i].matrix * vec4(lifted, 1.0)).xyz;
            vec3 off = abs(inside - 0.5);
            if (max(max(off.x, off.y) + 2.0 * fl_shadow_maps[i].texel.y, off.z) < 0.5) at = inside, chosen = i;
        }
        float lit = softened(fl_sun_shadows, at, max(chosen, 0), fl_shadow_maps[0].texel.y);
        float far = distance(position, fl_eye.xyz) / fl_shadow_maps[0].texel.z;
        return chosen < 0 ? 1.0 : mix(lit, 1.0, smoothstep(0.85, 1.0, far));
    }
#ifdef LAMP_SHADOWS
    vec3 size = abs(away);
    if (count == 6) {
        int axis = size.x >= max(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
        first += 2 * axis + int(away[axis] < 0.0);
    }
    vec4 texel = fl_shadow_maps[first].texel;
    vec4 at = fl_shadow_maps[first].matrix * vec4(position + lift * texel.x * length(away), 1.0);
    return softened(fl_lamp_shadows, at.xyz / at.w, first - MAX_CASCADES, texel.y);
#else
    return 1.0;
#endif
}
#else
float unshadowed(Light light, vec3 position, vec3 normal) { return 1.0; }
#endif
