// Fixed-function lighting, in display values.

struct VertexLight {
    vec4 color;
    vec3 specular;
    vec3 shadowed;  // the part of `color` that the first light with shadows can take away
};

// Unlike inverse(), it gives zero and not NaN for an object that is scaled flat.
mat3 inverted(mat3 m) {
    mat3 cofactors = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    float volume = dot(cofactors[0], m[0]);
    return transpose(cofactors) * (abs(volume) > 1e-30 ? 1.0 / volume : 0.0);
}

// `position` and `normal` are in the world; `v` is as the mesh has it.
VertexLight light_vertex(Vertex v, vec3 position, vec3 normal, vec4 painted) {
    vec4 diffuse = fl_color;
    vec3 ambient = fl_ambient_color.rgb, emissive = fl_emissive.rgb, specular = fl_specular.rgb;
#ifdef PAINT_DIFFUSE
    diffuse *= painted;
#endif
#ifdef PAINT_AMBIENT
    ambient *= painted.rgb;
#endif
#ifdef PAINT_SPECULAR
    specular *= painted.rgb;
#endif
#ifdef PAINT_EMISSIVE
    emissive += painted.rgb;
#endif
#if defined(PAINT_ALPHA) && !defined(PAINT_DIFFUSE)
    diffuse.a *= painted.a;
#endif
#ifdef HAS_tint
    vec3 tint = a_tint.rgb;
#else
    vec3 tint = vec3(1.0);
#endif
#ifdef SHADING_UNLIT
    vec3 color = min(diffuse.rgb + emissive, fl_lighting.y) * tint;
    return VertexLight(vec4(color, diffuse.a), vec3(0.0), vec3(0.0));
#else
    vec3 sum = vec3(0.0), shine = vec3(0.0), first = vec3(0.0);
    vec3 view = unit(fl_eye.xyz - position);
#ifndef LIGHT_SPACE_WORLD
    mat3 to_object = inverted(mat3(v.world));
#endif
#ifdef LIGHT_SPACE_OBJECT_ORIGIN
    position = v.world[3].xyz;
#endif
    int met = 0, count = int(fl_counts.x);
#if defined(RANGED) && !defined(REPEATED)
    if (fl_light_range.y == 0.0) count = 0;
#endif
    for (int i = 0; i < count; i++) {
        Light light = fl_lights[i];
#if defined(BAKED) && defined(HAS_light_weights)
        int channel = int(light.linear.w);
        if (channel > 0 && in_zone(light)) sum += light.display.rgb * a_light_weights[channel - 1];
#endif
        bool distant = light.position.w == DIRECTIONAL;
        vec3 offset = distant ? -light.direction.xyz : light.position.xyz - position;
        vec3 toward = unit(offset);
#ifdef LIGHT_SPACE_WORLD
        float facing = max(dot(normal, toward), 0.0);
#else
        // The normal's length is kept: it scales the light.
        offset = to_object * offset;
        float facing = clamp(dot(v.normal, unit(offset)), 0.0, 1.0);
        if (!distant && length(offset) < 0.001) facing = 1.0;
#endif
        float share = distant ? 1.0 : arriving(light, toward, length(offset));
        if (share <= 0.0 || !wanted(light, met)) continue;
        sum += light.display.rgb * share * facing;
        if (float(i) == fl_counts.z) first = light.display.rgb * share * facing;
#ifdef SPECULAR
        float highlight = pow(max(dot(normal, unit(toward + view)), 1e-6), fl_specular.w);
        if (facing > 0.0) shine += light.display.rgb * share * highlight;
#endif
    }
    // The sun of a scene with no light is as bright on every surface.
    float scale = fl_counts.w == 1.0 ? 1.0 : fl_lighting.x;
    vec3 lit = emissive + ambient * fl_ambient.rgb + diffuse.rgb * sum * scale;
    vec3 color = clamp(lit, 0.0, fl_lighting.y) * tint;
    vec3 dark = clamp(lit - diffuse.rgb * first * scale, 0.0, fl_lighting.y) * tint;
    return VertexLight(vec4(color, diffuse.a), min(specular * shine, 1.0), color - dark);
#endif
}
