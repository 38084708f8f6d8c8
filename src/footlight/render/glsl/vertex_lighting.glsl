// Fixed-function lighting, in display values.

struct VertexLight {
    vec4 color;
    vec3 specular;
    vec3 shadowed;  // the part of `color` that the first light with shadows can take away
};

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
#ifdef SHADING_UNLIT
    return VertexLight(vec4(min(diffuse.rgb + emissive, fl_lighting.y), diffuse.a), vec3(0.0), vec3(0.0));
#else
    vec3 sum = vec3(0.0), shine = vec3(0.0), first = vec3(0.0);
    vec3 view = unit(fl_eye.xyz - position);
    int met = 0;
    for (int i = 0; i < int(fl_counts.x); i++) {
        Light light = fl_lights[i];
        vec3 toward = -light.direction.xyz;
        float share = 1.0;
        if (light.position.w != DIRECTIONAL) {
            toward = unit(light.position.xyz - position);
            share = arriving(light, toward, distance(light.position.xyz, position));
        }
        if (share <= 0.0 || !wanted(light, met)) continue;
        float facing = max(dot(normal, toward), 0.0);
        sum += light.display.rgb * share * facing;
        if (float(i) == fl_counts.z) first = light.display.rgb * share * facing;
#ifdef SPECULAR
        float highlight = pow(max(dot(normal, unit(toward + view)), 1e-6), fl_specular.w);
        if (facing > 0.0) shine += light.display.rgb * share * highlight;
#endif
    }
    vec3 lit = emissive + ambient * fl_ambient.rgb + diffuse.rgb * sum * fl_lighting.x;
    vec3 color = clamp(lit, 0.0, fl_lighting.y);
    vec3 dark = clamp(lit - diffuse.rgb * first * fl_lighting.x, 0.0, fl_lighting.y);
    return VertexLight(vec4(color, diffuse.a), min(specular * shine, 1.0), color - dark);
#endif
}
