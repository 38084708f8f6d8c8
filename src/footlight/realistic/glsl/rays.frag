// Casts each pixel's reflected ray and its shadow rays.

uniform sampler2D guide, motion, normals, diffuse, diffuse_guide;
layout(location = 0) out vec4 reflection;
layout(location = 1) out vec4 visibility;

// Returns the indirect light at a hit: that of its pixel if it is in sight, and else that of the
// reflecting pixel, whose paths start from such hits if it is a mirror's.
vec4 indirect_light(Surface s, ivec2 pixel) {
    vec3 place = project(to_clip, s.position);
    ivec2 seen_at = ivec2(clamp(place.xy, vec2(-2.0), vec2(size + 2)));
    float in_sight = smoothstep(0.1, 0.5, similarity(Point(s.position, s.shading_normal, place.z), read_point(diffuse_guide, from_clip, seen_at)));
    return mix(texelFetch(diffuse, pixel, 0), texelFetch(diffuse, clamp(seen_at, ivec2(0), size - 1), 0), place.z > 0.0 ? in_sight : 0.0);
}

// Returns the light that a ray finds, but for the sky. Alpha is its share of the way from the eye
// to the hit, which is 1 for the sky.
vec4 trace_reflection(Point point, ivec2 pixel, float roughness, vec2 pair) {
    vec3 incoming = view_direction(pixel), throughput = vec3(1.0);
    vec3 position = point.position + (point.normal - incoming) * 0.05 * footprint(point);
    vec3 direction = above(sample_ggx(incoming, normalize(texelFetch(normals, pixel, 0).xyz), roughness, pair), point.normal);
    float clearance = 3.0 * footprint(point), travelled = abs(point.depth);
    vec4 found = OPEN_SKY;
    for (int bounce = 0; bounce < 3; bounce++) {
        Hit hit = cast_ray(position, direction, FAR, clearance, false);
        if (hit.instance < 0) {
            if (bounce > 0) found.rgb += throughput * fl_sky_or_ambient(fl_sky_reflection(direction, 0.1));
            break;
        }
        if (bounce == 0) found.a = min(hit.distance / (hit.distance + footprint(point) * float(size.y)), 0.99);
        // The surface's own fog covers the way from the eye.
        float clear = min(fl_fog_transmittance(travelled + hit.distance) / max(fl_fog_transmittance(travelled), 1e-6), 1.0);
        found.rgb += throughput * (1.0 - clear) * to_linear(fl_fog_color.rgb);
        throughput *= clear, travelled += hit.distance;
        Surface s = read_surface(hit, position, direction);
        found.rgb += throughput * s.emissive;
        position = leave(s, hit.distance), throughput *= s.color, clearance = 0.0;
        if (!s.mirror || bounce == 2) {
            vec4 indirect = indirect_light(s, pixel);
            vec3 light = max(indirect.rgb + indirect.a * sky_irradiance(s.shading_normal), 0.0);
            found.rgb += throughput * (light + direct_light(position, s.shading_normal, true, false, 0.0));
            break;
        }
        direction = above(sample_ggx(direction, s.shading_normal, fl_material.roughness, vec2(random(), random())), s.normal);
    }
    return vec4(any(isnan(found.rgb)) ? vec3(0.0) : min(found.rgb, 1e3), found.a);
}

// One that is behind the surface counts a little, as a neighbour that faces it may read this pixel.
LightRay ray_to_lamp(int slot, vec3 position, vec3 normal) {
    Light light = fl_get_light(slot);
    return fl_has_traced_shadows(light) ? ray_to(light, position, normal, 0.01) : LightRay(vec3(0.0), normal, 0.0);
}

// Returns the share of the light from lamps without shadow maps that arrives. Alpha is 0 if none shines
// here. It is exact for up to four lamps. Of more, four are chosen by systematic sampling.
// Heitz et al. 2018, "Combining Analytic Direct Illumination and Stochastic Shadows".
vec4 trace_shadows(Point point, ivec2 pixel, float choice) {
    vec3 position = point.position + (point.normal - view_direction(pixel)) * 0.5 * footprint(point), unshadowed = vec3(0.0);
    vec3 brightest = vec3(0.0);  // the three greatest luminances, falling
    float rest = 0.0;
    int slot;
    fl_LightIterator lights = fl_nearby_lights();
    while (fl_next_light(lights, position, slot)) {
        vec3 color = ray_to_lamp(slot, position, point.normal).color;
        float level = luminance(color);
        unshadowed += color, rest += min(level, brightest.z);
        brightest = max(brightest, min(vec3(level), vec3(FAR, brightest.xy)));
    }
    if (brightest.x == 0.0) return vec4(0.0);
    // A lamp's chance is its share of this, and at most 1. The chances add up to four.
    float certain = min(min(rest, (rest + brightest.z) / 2.0), min((rest + brightest.z + brightest.y) / 3.0, luminance(unshadowed) / 4.0));
    ivec4 slots = ivec4(-1);
    lights = fl_nearby_lights();
    while (fl_next_light(lights, position, slot)) {
        float level = luminance(ray_to_lamp(slot, position, point.normal).color);
        if (level < certain * 0.999) choice += level / certain;
        if (level > 0.0 && (level >= certain * 0.999 || choice >= 1.0)) slots = ivec4(slot, slots.xyz), choice = fract(choice);
    }
    vec3 tried = vec3(0.0), arrived = vec3(0.0);
    for (; slots.x >= 0; slots = ivec4(slots.yzw, -1)) {
        LightRay ray = ray_to_lamp(slots.x, position, point.normal);
        vec3 color = ray.color * max(certain / luminance(ray.color), 1.0);
        tried += color;
        if (cast_ray(position, ray.direction, ray.reach, 3.0 * footprint(point), true).instance < 0) arrived += color;
    }
    // The lamps that were not tried are taken to be like the rest, so full light and full shadow have no noise.
    float share = luminance(arrived) / max(luminance(tried), 1e-30);
    return vec4(share + (arrived - share * tried) / (unshadowed + 1e-12), 1.0);
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    Point point = read_point(guide, from_clip, pixel);
    reflection = vec4(-1.0), visibility = vec4(0.0);
    if (point.depth == 0.0) return;
    vec2 pair = begin_path(pixel, sequence);
    float roughness = texelFetch(motion, pixel, 0).w;
    if (roughness < fl_MAX_GLOSSY) reflection = trace_reflection(point, pixel, roughness, pair);
    visibility = trace_shadows(point, pixel, pair.x);
}
