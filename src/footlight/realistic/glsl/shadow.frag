// Gives the share of the light from lamps without shadow maps that reaches a pixel, by one ray to
// one of them. Heitz et al. 2018, "Combining Analytic Direct Illumination and Stochastic Shadows".

uniform sampler2D guide;
out vec4 result;  // alpha is 0 where no such lamp shines

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    Point point = read_point(guide, from_clip, pixel);
    result = vec4(1.0, 1.0, 1.0, 0.0);
    if (point.depth == 0.0) return;
    vec3 position = point.position + (point.normal - view_direction(pixel)) * 0.5 * footprint(point), unshadowed = vec3(0.0);
    LightRay chosen;
    float choice = begin_path(pixel, sequence).x, total = 0.0;
    int slot;
    fl_LightIterator lights = fl_nearby_lights();
    while (fl_next_light(lights, position, slot)) {
        Light light = fl_get_light(slot);
        if (!fl_has_traced_shadows(light)) continue;
        LightRay ray = ray_to(light, position, point.normal);
        unshadowed += ray.color;
        if (is_chosen(choice, luminance(ray.color), total)) chosen = ray;
    }
    if (total == 0.0) return;
    bool lit = cast_ray(position, chosen.direction, chosen.reach, 3.0 * footprint(point), true).instance < 0;
    result = vec4(float(lit) * (chosen.color * total / luminance(chosen.color) + 1e-12) / (unshadowed + 1e-12), 1.0);
}
