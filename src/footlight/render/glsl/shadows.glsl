// Shadow map lookups. render/shadows.py draws the maps.

#ifdef SHADOWS
struct ShadowMap {
    mat4 matrix;          // from positions to 0..1
    float world_texel;    // a texel's size in the world; for a lamp, per unit of distance
    float texel;          // and in the map
    float fade_distance;  // from the camera, at which the sun's shadows end
};
layout(std140) uniform Shadows { ShadowMap fl_shadow_maps[MAX_SHADOW_MAPS]; };
uniform sampler2DArrayShadow fl_sun_shadows;
uniform sampler2DArrayShadow fl_lamp_shadows;

// Percentage-closer filtering (PCF): a 3x3 tent filter from four bilinear comparisons.
float fl_shadow_pcf(sampler2DArrayShadow maps, vec3 coord, int layer, float texel) {
    vec2 texel_coord = coord.xy / texel + 0.5, fraction = fract(texel_coord), corner = floor(texel_coord) - 0.5;
    vec2 low = 3.0 - 2.0 * fraction, high = 1.0 + 2.0 * fraction;
    vec2 a = (corner + (2.0 - fraction) / low - 1.0) * texel, b = (corner + fraction / high + 1.0) * texel;
    return (low.x * low.y * texture(maps, vec4(a.x, a.y, layer, coord.z))
          + high.x * low.y * texture(maps, vec4(b.x, a.y, layer, coord.z))
          + low.x * high.y * texture(maps, vec4(a.x, b.y, layer, coord.z))
          + high.x * high.y * texture(maps, vec4(b.x, b.y, layer, coord.z))) / 16.0;
}

float fl_shadow_visibility(Light light, vec3 position, vec3 normal) {
    int first = light.first_shadow_map, count = light.shadow_map_count;
    if (count == 0) return 1.0;
    vec3 from_light = light.type == fl_DIRECTIONAL ? light.direction : position - light.position;
    float cosine = dot(normal, fl_normalize(from_light));
    // Normal offset bias, in texels: enough for the whole PCF kernel to clear a sloped surface.
    vec3 normal_offset = normal * (0.6 + 2.4 * sqrt(max(1.0 - cosine * cosine, 0.0)));
    if (light.type == fl_DIRECTIONAL) {
        vec3 coord = vec3(0.0);
        int cascade = -1;
        for (int i = count - 1; i >= 0; i--) {
            vec3 biased = position + normal_offset * fl_shadow_maps[i].world_texel;
            vec3 projected = (fl_shadow_maps[i].matrix * vec4(biased, 1.0)).xyz;
            vec3 from_centre = abs(projected - 0.5);
            if (max(max(from_centre.x, from_centre.y) + 2.0 * fl_shadow_maps[i].texel, from_centre.z) < 0.5) coord = projected, cascade = i;
        }
        float lit = fl_shadow_pcf(fl_sun_shadows, coord, max(cascade, 0), fl_shadow_maps[0].texel);
        float fade = distance(position, fl_camera_position) / fl_shadow_maps[0].fade_distance;
        return cascade < 0 ? 1.0 : mix(lit, 1.0, smoothstep(0.85, 1.0, fade));
    }
#ifdef LAMP_SHADOWS
    vec3 size = abs(from_light);
    if (count == 6) {
        int axis = size.x >= max(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
        first += 2 * axis + int(from_light[axis] < 0.0);
    }
    ShadowMap map = fl_shadow_maps[first];
    vec4 coord = map.matrix * vec4(position + normal_offset * map.world_texel * length(from_light), 1.0);
    return fl_shadow_pcf(fl_lamp_shadows, coord.xyz / coord.w, first - MAX_CASCADES, map.texel);
#else
    return 1.0;
#endif
}
#else
float fl_shadow_visibility(Light light, vec3 position, vec3 normal) { return 1.0; }
#endif
