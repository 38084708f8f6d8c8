// Blinn and metallic-roughness lighting, in linear light. A light's π is folded into its colour.

vec3 mirrored_share(Fragment f, vec3 toward, vec3 straight_on, out vec3 fresnel) {
    vec3 halfway = unit(toward + f.view);
    float nh = max(dot(f.normal, halfway), 0.0);
#ifdef SHADING_BLINN
    fresnel = vec3(0.0);
    return to_linear(fl_specular.rgb) * pow(max(nh, 1e-6), fl_specular.w);
#else
    float nl = max(dot(f.normal, toward), 0.0), nv = max(dot(f.normal, f.view), 1e-4);
    float a2 = pow(max(f.roughness, 0.06), 4.0), spread = nh * nh * (a2 - 1.0) + 1.0;
    float masking = 0.5 / (nl * sqrt(nv * nv * (1.0 - a2) + a2) + nv * sqrt(nl * nl * (1.0 - a2) + a2));
    fresnel = mix(straight_on, vec3(1.0), pow(1.0 - clamp(dot(f.view, halfway), 0.0, 0.9999), 5.0));
    return fresnel * (a2 / (spread * spread) * masking * nl);
#endif
}

// `plain` is the normal before any map or hook bent it.
vec3 light_pixel(Fragment f, vec3 plain, float occlusion) {
    vec3 diffuse = f.color.rgb * (1.0 - f.metallic), straight_on = mix(vec3(0.04), f.color.rgb, f.metallic);
    vec3 ambient = to_linear(fl_ambient.rgb);
    vec3 sum = diffuse * mix(ambient, sky_light(f.normal, 1.0), fl_ambient.w);
#ifdef SHADING_PBR
    // Schlick's Fresnel for the whole lobe: roughness dulls its rise at grazing angles.
    float grazing = pow(1.0 - clamp(dot(f.normal, f.view), 0.0, 0.9999), 5.0), smoothness = 1.0 - f.roughness;
    vec3 share = mix(straight_on, max(vec3(smoothness * smoothness), straight_on), grazing);
    vec3 mirror = unit(mix(reflect(-f.view, f.normal), f.normal, pow(max(f.roughness, 1e-3), 4.0)));
    sum = sum * (1.0 - share) + share * mix(ambient, sky_light(mirror, f.roughness), fl_ambient.w);
#endif
    sum *= occlusion;
    int met = 0;
    for (int i = 0; i < int(fl_counts.x); i++) {
        Light light = fl_lights[i];
        vec3 toward = -light.direction.xyz, fresnel;
        float share = 1.0;
        if (light.position.w != DIRECTIONAL) {
            toward = unit(light.position.xyz - f.position);
            share = arriving(light, toward, distance(light.position.xyz, f.position));
        }
        float facing = dot(f.normal, toward);
        if (share <= 0.0 || !wanted(light, met) || facing <= 0.0) continue;
        vec3 mirrored = mirrored_share(f, toward, straight_on, fresnel);
        share *= unshadowed(light, f.position, plain);
        sum += light.linear.rgb * share * (diffuse * (1.0 - fresnel) * facing + mirrored);
    }
    return sum + f.emissive;
}
