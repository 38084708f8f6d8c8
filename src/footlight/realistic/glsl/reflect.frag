// Casts a reflected ray from each glossy pixel. Alpha is 1 if it reaches the sky, and -1 if there is none.

uniform sampler2D guide, motion, normals, diffuse;
out vec4 result;

// Returns the indirect light at a hit: that of its pixel if it is in sight, and else that of the
// reflecting pixel, whose paths start from such hits if it is a mirror's.
vec4 indirect_light(Surface s, ivec2 pixel) {
    vec3 place = project(to_clip, s.position);
    ivec2 seen_at = ivec2(clamp(place.xy, vec2(-2.0), vec2(size + 2)));
    float in_sight = smoothstep(0.1, 0.5, similarity(Point(s.position, s.shading_normal, place.z), read_point(guide, from_clip, seen_at)));
    return mix(texelFetch(diffuse, pixel, 0), texelFetch(diffuse, clamp(seen_at, ivec2(0), size - 1), 0), place.z > 0.0 ? in_sight : 0.0);
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    Point point = read_point(guide, from_clip, pixel);
    float roughness = texelFetch(motion, pixel, 0).w;
    result = vec4(0.0, 0.0, 0.0, -1.0);
    if (point.depth == 0.0 || roughness >= fl_MAX_GLOSSY) return;

    vec3 incoming = view_direction(pixel), throughput = vec3(1.0);
    vec3 position = point.position + (point.normal - incoming) * 0.05 * footprint(point);
    vec3 direction = above(sample_ggx(incoming, normalize(texelFetch(normals, pixel, 0).xyz), roughness, begin_path(pixel, sequence)), point.normal);
    float clearance = 3.0 * footprint(point);
    result = OPEN_SKY;
    for (int bounce = 0; bounce < 3; bounce++) {
        Hit hit = cast_ray(position, direction, FAR, clearance, false);
        if (hit.instance < 0) {
            if (bounce > 0) result.rgb += throughput * mix(to_linear(fl_ambient), fl_sky_reflection(direction, 0.1), fl_sky_lighting);
            break;
        }
        Surface s = read_surface(hit, position, direction);
        result = vec4(result.rgb + throughput * s.emissive, 0.0);
        position = leave(s, hit.distance), throughput *= s.color, clearance = 0.0;
        if (!s.mirror || bounce == 2) {
            vec4 indirect = indirect_light(s, pixel);
            vec3 light = max(indirect.rgb + indirect.a * sky_irradiance(s.shading_normal), 0.0);
            result.rgb += throughput * (light + direct_light(position, s.shading_normal, true, false, 0.0));
            break;
        }
        direction = above(sample_ggx(direction, s.shading_normal, fl_material.roughness, vec2(random(), random())), s.normal);
    }
    result.rgb = any(isnan(result.rgb)) ? vec3(0.0) : min(result.rgb, 1e3);
}
