// Blinn-Phong and metallic-roughness lighting of one fragment, in linear light.

// One light's specular term; for PBR, the BRDF times NoL.
vec3 fl_specular_lobe(Fragment f, vec3 L, vec3 f0, out vec3 fresnel) {
    vec3 H = fl_normalize(L + f.view);
    float NoH = max(dot(f.normal, H), 0.0);
#ifdef SHADING_BLINN
    fresnel = vec3(0.0);
    return to_linear(fl_material.specular) * pow(max(NoH, 1e-6), fl_material.shininess);
#else
    float NoL = max(dot(f.normal, L), 0.0), NoV = max(dot(f.normal, f.view), 1e-4);
    float a2 = pow(max(f.roughness, 0.06), 4.0);
    fresnel = fl_F_Schlick(f0, vec3(1.0), dot(f.view, H));
    return fresnel * (fl_D_GGX(NoH, a2) * fl_V_SmithGGXCorrelated(NoV, NoL, a2) * NoL);
#endif
}

// The radiance that one light adds.
vec3 fl_direct_light(Light light, Fragment f, vec3 geometric_normal, vec3 diffuse, vec3 f0, inout int counted) {
    vec3 L = -light.direction, fresnel;
    float attenuation = 1.0;
    if (light.type != fl_DIRECTIONAL) {
        L = fl_normalize(light.position - f.position);
        attenuation = fl_attenuation(light, L, distance(light.position, f.position));
    }
    float NoL = dot(f.normal, L);
    if (attenuation <= 0.0 || !fl_light_applies(light, counted) || NoL <= 0.0) return vec3(0.0);
    vec3 specular = fl_specular_lobe(f, L, f0, fresnel);
    attenuation *= fl_shadow_visibility(light, f.position, geometric_normal);
    return light.color * attenuation * (diffuse * (1.0 - fresnel) * NoL + specular);
}

// `geometric_normal` is the normal before any normal map or hook changed it.
vec3 fl_shade_pixel(Fragment f, vec3 geometric_normal, float occlusion) {
    vec3 diffuse = f.color.rgb * (1.0 - f.metallic), f0 = mix(vec3(0.04), f.color.rgb, f.metallic);
    vec3 ambient = to_linear(fl_ambient);
    vec3 sum = diffuse * mix(ambient, fl_sky_irradiance(f.normal), fl_sky_lighting);
#ifdef SHADING_PBR
    // Specular image-based lighting. Roughness lowers f90, and bends the reflection toward N.
    float smoothness = 1.0 - f.roughness;
    vec3 reflectance = fl_F_Schlick(f0, max(vec3(smoothness * smoothness), f0), dot(f.normal, f.view));
    vec3 R = fl_normalize(mix(reflect(-f.view, f.normal), f.normal, pow(max(f.roughness, 1e-3), 4.0)));
    sum = sum * (1.0 - reflectance) + reflectance * fl_indirect_specular(f, R, f.roughness);
#endif
    sum *= occlusion;
    int counted = 0, slot;
    fl_LightIterator lights = fl_surface_lights();
    // With its test at the top, a software driver would run the loop's body once more, masked.
    if (fl_next_light(lights, f.position, slot)) do {
        sum += fl_direct_light(fl_get_light(slot), f, geometric_normal, diffuse, f0, counted);
    } while (fl_next_light(lights, f.position, slot));
    return sum + f.emissive;
}
