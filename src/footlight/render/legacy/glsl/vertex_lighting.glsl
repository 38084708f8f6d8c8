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

// `position` and `normal` are in world space; `v` is in object space.
VertexLight fl_shade_vertex(Vertex v, vec3 position, vec3 normal, vec4 vertex_color) {
    vec4 diffuse = fl_material.color;
    vec3 ambient = fl_material.ambient, emissive = fl_material.emissive, specular = fl_material.specular;
#ifdef VERTEX_COLOR_DIFFUSE
    diffuse *= vertex_color;
#endif
#ifdef VERTEX_COLOR_AMBIENT
    ambient *= vertex_color.rgb;
#endif
#ifdef VERTEX_COLOR_SPECULAR
    specular *= vertex_color.rgb;
#endif
#ifdef VERTEX_COLOR_EMISSIVE
    emissive += vertex_color.rgb;
#endif
#if defined(VERTEX_COLOR_ALPHA) && !defined(VERTEX_COLOR_DIFFUSE)
    diffuse.a *= vertex_color.a;
#endif
#ifdef HAS_tint
    vec3 tint = a_tint.rgb;
#else
    vec3 tint = vec3(1.0);
#endif
#ifdef SHADING_UNLIT
    vec3 color = min(diffuse.rgb + emissive, fl_material.light_limit) * tint;
    return VertexLight(vec4(color, diffuse.a), vec3(0.0), vec3(0.0));
#else
    vec3 diffuse_sum = vec3(0.0), specular_sum = vec3(0.0), shadow_light = vec3(0.0);
    vec3 view = fl_normalize(fl_camera_position - position);
#ifndef LIGHT_SPACE_WORLD
    mat3 to_object = fl_safe_inverse(mat3(v.world));
#endif
#ifdef LIGHT_SPACE_OBJECT_ORIGIN
    position = v.world[3].xyz;
#endif
    int counted = 0, count = int(fl_counts.x);
#if defined(RANGED) && !defined(REPEATED)
    if (fl_material.light_count == 0.0) count = 0;
#endif
    for (int i = 0; i < count; i++) {
        Light light = fl_lights[i];
#if defined(BAKED) && defined(HAS_light_weights)
        int channel = int(light.linear.w);
        if (channel > 0 && fl_in_zone(light)) diffuse_sum += light.display.rgb * a_light_weights[channel - 1];
#endif
        bool directional = light.position.w == DIRECTIONAL;
        vec3 offset = directional ? -light.direction.xyz : light.position.xyz - position;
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
        if (attenuation <= 0.0 || !fl_light_applies(light, counted)) continue;
        diffuse_sum += light.display.rgb * attenuation * NoL;
        if (float(i) == fl_counts.z) shadow_light = light.display.rgb * attenuation * NoL;
#ifdef SPECULAR
        float highlight = pow(max(dot(normal, fl_normalize(L + view)), 1e-6), fl_material.shininess);
        if (NoL > 0.0) specular_sum += light.display.rgb * attenuation * highlight;
#endif
    }
    // The default sun ignores the surface's light scale.
    float scale = fl_counts.w == 1.0 ? 1.0 : fl_material.light_scale;
    vec3 lit = emissive + ambient * fl_ambient.rgb + diffuse.rgb * diffuse_sum * scale;
    vec3 color = clamp(lit, 0.0, fl_material.light_limit) * tint;
    vec3 in_shadow = clamp(lit - diffuse.rgb * shadow_light * scale, 0.0, fl_material.light_limit) * tint;
    return VertexLight(vec4(color, diffuse.a), min(specular * specular_sum, 1.0), color - in_shadow);
#endif
}
