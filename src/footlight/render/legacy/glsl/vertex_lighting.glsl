// Fixed-function (Gouraud) lighting, in gamma space.

struct VertexLight {
    vec4 color;
    vec3 specular;
    vec3 shadowed;  // the first shadow-casting light's contribution to `color`
};

// Unlike inverse(), it gives zero and not NaN for a singular matrix.
mat3 fl_safe_inverse(mat3 m) {
    mat3 cofactors = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    float det = dot(cofactors[0], m[0]);
    return transpose(cofactors) * (abs(det) > 1e-30 ? 1.0 / det : 0.0);
}

// False only if it makes no vector longer, by Gershgorin's bound. A singular one counts as true.
bool fl_enlarges(mat3 m) {
    mat3 gram = transpose(m) * m;
    vec3 sums = abs(gram[0]) + abs(gram[1]) + abs(gram[2]);
    return max(sums.x, max(sums.y, sums.z)) > 1.001 || abs(determinant(m)) <= 1e-30;
}

bool fl_casts_vertex_shadows(Light light) {
#ifdef SHADOWS
    return light.shadow_map_count > 0 && light.first_shadow_map == fl_vertex_shadow_light.first_shadow_map;
#else
    return false;
#endif
}

// `position` and `normal` are in world space; `v` is in object space.
VertexLight fl_shade_vertex(Vertex v, vec3 position, vec3 normal, vec4 vertex_color) {
    fl_Terms terms = fl_tracked_terms(vertex_color);
    vec4 diffuse = terms.diffuse;
    vec3 ambient = terms.ambient, emissive = terms.emissive, specular = terms.specular;
#ifdef HAS_tint
    vec3 tint = a_tint.rgb;
#else
    vec3 tint = vec3(1.0);
#endif
#ifndef LIT
    vec3 color = min(diffuse.rgb + emissive, fl_material.light_limit) * tint;
    return VertexLight(vec4(color, diffuse.a), vec3(0.0), vec3(0.0));
#else
    vec3 diffuse_sum = vec3(0.0), specular_sum = vec3(0.0), shadow_light = vec3(0.0);
    vec3 view = fl_normalize(fl_camera_position - position);
    fl_LightIterator lights = fl_surface_lights();
#ifndef LIGHT_SPACE_WORLD
    mat3 to_object = fl_safe_inverse(mat3(v.world));
    // Ranges are then in the object's units, so an enlarged one is lit from farther away.
    if (fl_enlarges(mat3(v.world))) lights = fl_counted_lights(true);
#endif
#if defined(BAKED) && defined(HAS_light_weights)
    lights = fl_counted_lights(true);  // A baked channel has no range.
#endif
#ifdef LIGHT_SPACE_OBJECT_ORIGIN
    position = v.world[3].xyz;
#endif
    int counted = 0, slot;
    if (fl_next_light(lights, position, slot)) do {
        Light light = fl_get_light(slot);
#if defined(BAKED) && defined(HAS_light_weights)
        int channel = light.bake_channel;
        if (channel > 0 && fl_in_zone(light)) diffuse_sum += light.display_color * a_light_weights[channel - 1];
#endif
        bool directional = light.type == fl_DIRECTIONAL;
        vec3 offset = directional ? -light.direction : light.position - position;
        vec3 L = fl_normalize(offset);
#ifdef LIGHT_SPACE_WORLD
        float NoL = max(dot(normal, L), 0.0);
#else
        // The normal's length is kept: it scales the light.
        offset = to_object * offset;
        float NoL = clamp(dot(v.normal, fl_normalize(offset)), 0.0, 1.0);
        if (!directional && length(offset) < 0.001) NoL = 1.0;
#endif
        float attenuation = directional ? 1.0 : fl_attenuation(light, L, length(offset));
        if (attenuation <= 0.0 || !fl_light_applies(light, counted)) attenuation = NoL = 0.0;
        diffuse_sum += light.display_color * attenuation * NoL;
        if (fl_casts_vertex_shadows(light)) shadow_light = light.display_color * attenuation * NoL;
#ifdef SPECULAR
        float highlight = pow(max(dot(normal, fl_normalize(L + view)), 1e-6), fl_material.shininess);
        if (NoL > 0.0) specular_sum += light.display_color * attenuation * highlight;
#endif
    } while (fl_next_light(lights, position, slot));
    // The default sun ignores the surface's light scale.
    float scale = fl_default_sun ? 1.0 : fl_material.light_scale;
    vec3 lit = emissive + ambient * fl_ambient + diffuse.rgb * diffuse_sum * scale;
    vec3 color = clamp(lit, 0.0, fl_material.light_limit) * tint;
    vec3 in_shadow = clamp(lit - diffuse.rgb * shadow_light * scale, 0.0, fl_material.light_limit) * tint;
    return VertexLight(vec4(color, diffuse.a), min(specular * specular_sum, 1.0), color - in_shadow);
#endif
}
