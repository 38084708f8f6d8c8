// Fixed-function lighting at each pixel, in gamma space. Every light has its own shadows.

FLAT_SHADED in vec4 v_color;  // the mesh's own

vec3 fl_highlight = vec3(0.0);  // added after the texture stages

void fl_surface_inputs(inout Fragment f) {
    vec3 geometric_normal = f.normal;
    fl_find_parallax(f.view);
#ifdef NORMAL_MAP
    f.normal = fl_mapped_normal(f.normal, NORMAL_MAP.xyz, NORMAL_MAP_UV, fl_material.normal_scale);
#endif
    fl_Terms terms = fl_tracked_terms(v_color);
    vec3 diffuse_sum = vec3(0.0), specular_sum = vec3(0.0);
#ifdef LIT
    int counted = 0, slot;
    fl_LightIterator lights = fl_surface_lights();
    if (fl_next_light(lights, f.position, slot)) do {
        Light light = fl_get_light(slot);
        bool directional = light.type == fl_DIRECTIONAL;
        vec3 offset = directional ? -light.direction : light.position - f.position, L = fl_normalize(offset);
        float attenuation = directional ? 1.0 : fl_attenuation(light, L, length(offset)), NoL = dot(f.normal, L);
        if (attenuation > 0.0 && fl_light_applies(light, counted) && NoL > 0.0) {
            vec3 color = light.display_color * attenuation * fl_shadow_visibility(light, f.position, geometric_normal);
            diffuse_sum += color * NoL;
            specular_sum += color * pow(max(dot(f.normal, fl_normalize(L + f.view)), 1e-6), fl_material.shininess);
        }
    } while (fl_next_light(lights, f.position, slot));
#endif
    vec3 lit = terms.emissive + terms.ambient * fl_ambient + terms.diffuse.rgb * diffuse_sum;
    fl_highlight = min(terms.specular * specular_sum, 1.0);
    f.color = fl_texture_stages(vec4(clamp(lit, 0.0, fl_material.light_limit), terms.diffuse.a), fl_highlight);
}
