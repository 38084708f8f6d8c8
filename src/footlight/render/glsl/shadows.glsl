// Shadow map lookups. render/shadows.py draws the maps.
//
// Casters are drawn with no bias. Each texel is compared with the receiver's own plane at that
// texel's centre (receiver plane depth bias), so shadows neither detach nor shrink.

#ifdef SHADOWS
struct ShadowMap {
    mat4 matrix;             // from positions to 0..1, with depth reversed: 1 is nearest the light
    float layer, side;
    vec2 unused;
    float world_texel;       // a texel's size in the world; for a lamp, per unit of distance
    float strength;          // of a lamp's shadows, which fade when it gets or loses its maps
    float blend_start, end;  // the distances over which a cascade fades into the next
};
layout(std140) uniform Shadows {
    vec3 fl_cascade_eye;
    vec3 fl_cascade_axis;  // along which distances count; zero for a perspective view
    ShadowMap fl_shadow_maps[MAX_SHADOW_MAPS];
};
uniform sampler2DArray fl_sun_shadows;
uniform sampler2DArray fl_lamp_shadows;

// The triangle being shaded. Derivatives are undefined in the loop over lights, so they are taken first.
vec3 fl_facet_normal = vec3(0.0);
float fl_facet_noise = 1.0;  // 1 where rounding has spoiled that normal
float fl_pixel_size = 0.0;   // on the surface
float fl_curvature = 0.0;

void fl_find_shadow_receiver(vec3 position, vec3 normal) {
    vec3 dx = dFdx(position), dy = dFdy(position), area = cross(dx, dy);
    fl_pixel_size = sqrt(max(dot(dx, dx), dot(dy, dy)));
    fl_facet_normal = fl_normalize(area);
    fl_facet_noise = min(2e-6 * length(position) * fl_pixel_size / max(length(area), 1e-30), 1.0);
    fl_curvature = max(length(fwidth(normal)) - 1e-6, 0.0) / max(fl_pixel_size, 1e-30);
}

struct fl_Receiver {
    vec3 position, normal, L;
};

// How a point of the map, whose clip w is given, moves for a small move in the world.
vec3 fl_map_motion(ShadowMap map, vec3 coord, float w, vec3 motion) {
    vec4 moved = map.matrix * vec4(motion, 0.0);
    return (moved.xyz - coord * moved.w) / w * vec3(map.side, map.side, 1.0);
}

float fl_map_depth(sampler2DArray maps, ShadowMap map, vec2 texel) {
    return 1.0 - texelFetch(maps, ivec3(clamp(texel, 0.0, map.side - 1.0), map.layer), 0).r;
}

// The share of light that reaches a receiver, or -1 if that is outside the map.
float fl_shadow_lookup(sampler2DArray maps, ShadowMap map, fl_Receiver receiver, float world_texel) {
    // The facets of a smooth surface would shadow each other in steps, so that gets a normal offset.
    float curved = min(fl_facet_noise + 5e3 * fl_curvature * world_texel, 1.0), NoL = dot(receiver.normal, receiver.L);
    vec3 facet = dot(fl_facet_normal, receiver.L) < 0.0 ? -fl_facet_normal : fl_facet_normal;
    facet = fl_normalize(mix(facet, receiver.normal, curved));
    facet = normalize(facet + receiver.L * max(0.01 - dot(facet, receiver.L), 0.0));
    float offset = 0.05 + curved * (0.5 + 1.5 * sqrt(max(1.0 - NoL * NoL, 0.0)));
    vec3 position = receiver.position + facet * (offset * world_texel + 4e-7 * length(receiver.position));
    vec4 clip = map.matrix * vec4(position, 1.0);
    vec3 coord = clip.xyz / clip.w;
    if (clip.w <= 0.0 || any(greaterThan(abs(coord - 0.5), vec3(0.5)))) return -1.0;
    vec3 tangent = world_texel * normalize(cross(facet, abs(facet.x) < 0.7 ? vec3(1.0, 0.0, 0.0) : vec3(0.0, 1.0, 0.0)));
    vec3 plane = cross(fl_map_motion(map, coord, clip.w, tangent), fl_map_motion(map, coord, clip.w, cross(facet, tangent)));
    vec2 slope = -plane.xy / (abs(plane.z) > 1e-6 ? plane.z : 1e-6);
    vec2 at = coord.xy * map.side, first = floor(at - 0.5) - 0.5, f = at - first - 1.0, g = 1.0 - f;
    float depth = coord.z + 2.4e-7;  // four steps of a 24-bit map

    // Percentage-closer filtering (PCF) of 4x4 texels, with a cubic B-spline.
    vec2 weights[4] = vec2[4](g * g * g, 4.0 + f * f * (3.0 * f - 6.0), 4.0 + g * g * (3.0 * g - 6.0), f * f * f);
    float shade = 0.0, height = 0.0;  // of the highest blocker over the receiver's plane
    vec2 highest = vec2(0.0);
    for (int y = 0; y < 4; y++) for (int x = 0; x < 4; x++) {
        vec2 tap = first + vec2(x, y);
        float rise = dot(slope, tap - at), above = fl_map_depth(maps, map, tap) - depth - rise;
        // What is no nearer the light than the receiver cannot shade it.
        shade += above > max(-rise, 0.0) ? weights[x].x * weights[y].y : 0.0;
        if (above > height) height = above, highest = tap;
    }
    float lit = shade > 35.999 ? 0.0 : 1.0 - shade / 36.0;

    // Where a wall meets the receiver, the filter straddles it: light would leak under the wall, and
    // its lit side would get a dark line. With multisampling, a pixel's centre may even lie beyond it.
    // So if the blocker is such a plane, the side of it that the camera sees decides.
    vec3 to_camera = fl_normalize(fl_camera_position - position) * fl_pixel_size;
    if (height == 0.0) {
        highest = floor(at + fl_map_motion(map, coord, clip.w, to_camera - facet * dot(facet, to_camera)).xy) + 0.5;
        height = fl_map_depth(maps, map, highest) - depth - dot(slope, highest - at);
    }
    if (height <= 0.0 || curved == 1.0) return lit;
    vec2 beyond = highest - at, away = step(0.0, beyond) * 2.0 - 1.0;
    float blocker = height + depth + dot(slope, beyond);
    vec2 gradient = away * (vec2(fl_map_depth(maps, map, highest + vec2(away.x, 0.0)),
                                 fl_map_depth(maps, map, highest + vec2(0.0, away.y))) - blocker);
    float bend = fl_map_depth(maps, map, highest + 2.0 * away) - blocker - 2.0 * dot(gradient, away);
    float steepness = length(gradient - slope), behind = height - dot(gradient - slope, beyond);
    if (abs(bend) >= 0.05 * steepness || behind > (3.0 + fl_pixel_size / world_texel) * steepness) return lit;
    vec3 seen = fl_map_motion(map, coord, clip.w, to_camera);
    vec2 check = floor(at + seen.xy) + 0.5 - at;
    bool expected = behind + dot(gradient - slope, check) > 0.1 * steepness;
    if (expected && fl_map_depth(maps, map, at + check) < depth + dot(slope, check)) return lit;  // past the wall's end
    return mix(float(behind + dot(gradient, seen.xy) - seen.z < 0.0), lit, curved);
}

float fl_sun_visibility(int cascade, int end, fl_Receiver receiver) {
    vec3 from_eye = receiver.position - fl_cascade_eye;
    float distance = fl_cascade_axis == vec3(0.0) ? length(from_eye) : dot(from_eye, fl_cascade_axis);
    while (cascade < end - 1 && distance >= fl_shadow_maps[cascade].end) cascade++;
    float shade = 0.0, left = 1.0;
    do {
        ShadowMap map = fl_shadow_maps[cascade++];
        float lit = fl_shadow_lookup(fl_sun_shadows, map, receiver, map.world_texel);
        float share = lit < 0.0 ? 0.0 : cascade == end ? left : left * (1.0 - smoothstep(map.blend_start, map.end, distance));
        shade += share * (1.0 - lit);
        left -= share;
    } while (left > 0.0 && cascade < end);
    return 1.0 - shade;
}

float fl_shadow_visibility(Light light, vec3 position, vec3 normal) {
    int first = light.first_shadow_map, count = light.shadow_map_count;
    if (count == 0) return 1.0;
    vec3 from_light = light.type == fl_DIRECTIONAL ? light.direction : position - light.position;
    fl_Receiver receiver = fl_Receiver(position, normal, -fl_normalize(from_light));
    if (light.type == fl_DIRECTIONAL) return fl_sun_visibility(first, first + count, receiver);
#ifdef LAMP_SHADOWS
    vec3 size = abs(from_light);
    if (count == 6) {
        int axis = size.x >= max(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
        first += 2 * axis + int(from_light[axis] < 0.0);
    }
    ShadowMap map = fl_shadow_maps[first];
    float lit = fl_shadow_lookup(fl_lamp_shadows, map, receiver, map.world_texel * length(from_light));
    return lit < 0.0 ? 1.0 : mix(1.0, lit, map.strength);
#else
    return 1.0;
#endif
}
#else
void fl_find_shadow_receiver(vec3 position, vec3 normal) {}
float fl_shadow_visibility(Light light, vec3 position, vec3 normal) { return 1.0; }
#endif
