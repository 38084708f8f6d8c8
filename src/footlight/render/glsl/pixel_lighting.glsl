// Blinn-Phong and metallic-roughness (Cook-Torrance) lighting, in linear light.
// A light's colour includes a factor of pi, so neither the Lambert term nor D divides by it.
// N, V, L and H are the normal, view, light and half vectors; a2 is roughness to the fourth power.

// The GGX (Trowbridge-Reitz) normal distribution.
// Walter et al. 2007, "Microfacet Models for Refraction through Rough Surfaces".
float fl_D_GGX(float NoH, float a2) {
    float d = NoH * NoH * (a2 - 1.0) + 1.0;
    return a2 / (d * d);
}

// Height-correlated Smith masking and shadowing, divided by 4 NoL NoV.
// Heitz 2014, "Understanding the Masking-Shadowing Function in Microfacet-Based BRDFs".
float fl_V_SmithGGXCorrelated(float NoV, float NoL, float a2) {
    return 0.5 / (NoL * sqrt(NoV * NoV * (1.0 - a2) + a2) + NoV * sqrt(NoL * NoL * (1.0 - a2) + a2));
}

// Fresnel reflectance, from f0 at normal incidence to f90 at grazing angles.
// Schlick 1994, "An Inexpensive BRDF Model for Physically-based Rendering".
vec3 fl_F_Schlick(vec3 f0, vec3 f90, float cosine) {
    return mix(f0, f90, pow(1.0 - clamp(cosine, 0.0, 0.9999), 5.0));
}

// One light's specular term; for PBR, the BRDF times NoL.
vec3 fl_specular_lobe(Fragment f, vec3 L, vec3 f0, out vec3 fresnel) {
    vec3 H = fl_normalize(L + f.view);
    float NoH = max(dot(f.normal, H), 0.0);
#ifdef SHADING_BLINN
    fresnel = vec3(0.0);
    return to_linear(fl_specular.rgb) * pow(max(NoH, 1e-6), fl_specular.w);
#else
    float NoL = max(dot(f.normal, L), 0.0), NoV = max(dot(f.normal, f.view), 1e-4);
    float a2 = pow(max(f.roughness, 0.06), 4.0);
    fresnel = fl_F_Schlick(f0, vec3(1.0), dot(f.view, H));
    return fresnel * (fl_D_GGX(NoH, a2) * fl_V_SmithGGXCorrelated(NoV, NoL, a2) * NoL);
#endif
}

// `geometric_normal` is the normal before any normal map or hook changed it.
vec3 fl_shade_pixel(Fragment f, vec3 geometric_normal, float occlusion) {
    vec3 diffuse = f.color.rgb * (1.0 - f.metallic), f0 = mix(vec3(0.04), f.color.rgb, f.metallic);
    vec3 ambient = to_linear(fl_ambient.rgb);
    vec3 sum = diffuse * mix(ambient, fl_sky_radiance(f.normal, 1.0), fl_ambient.w);
#ifdef SHADING_PBR
    // Specular image-based lighting. Roughness lowers f90, and bends the reflection toward N.
    float smoothness = 1.0 - f.roughness;
    vec3 reflectance = fl_F_Schlick(f0, max(vec3(smoothness * smoothness), f0), dot(f.normal, f.view));
    vec3 R = fl_normalize(mix(reflect(-f.view, f.normal), f.normal, pow(max(f.roughness, 1e-3), 4.0)));
    sum = sum * (1.0 - reflectance) + reflectance * mix(ambient, fl_sky_radiance(R, f.roughness), fl_ambient.w);
#endif
    sum *= occlusion;
    int counted = 0;
    for (int i = 0; i < int(fl_counts.x); i++) {
        Light light = fl_lights[i];
        vec3 L = -light.direction.xyz, fresnel;
        float attenuation = 1.0;
        if (light.position.w != DIRECTIONAL) {
            L = fl_normalize(light.position.xyz - f.position);
            attenuation = fl_attenuation(light, L, distance(light.position.xyz, f.position));
        }
        float NoL = dot(f.normal, L);
        if (attenuation <= 0.0 || !fl_light_applies(light, counted) || NoL <= 0.0) continue;
        vec3 specular = fl_specular_lobe(f, L, f0, fresnel);
        attenuation *= fl_shadow_visibility(light, f.position, geometric_normal);
        sum += light.linear.rgb * attenuation * (diffuse * (1.0 - fresnel) * NoL + specular);
    }
    return sum + f.emissive;
}
